"""The options of `noise-sweep` and `capacity`, each of which takes a value or a list of them."""

from dataclasses import dataclass, fields, make_dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, get_args

from ..errors import flag_for
from ..registry import MODELS, OPTIONS, RuleOption, any_takes_targets
from . import values
from .inputs import Pairing, Reading
from .options import (
    CORRUPTING,
    DAMAGING,
    OUTPUT,
    RUNNING,
    TUNING,
    UPDATE_NAMES,
    Asymmetric,
    option,
    refuse,
)
from .output import Output

if TYPE_CHECKING:
    from ..experiments.methods import TrainingSet
    from ..network import Network
    from ..patterns import Patterns


def listing(help: str, kind: Any = float, panel: str | None = None, *flags: str) -> Any:
    """Annotate an option that is typed as text, and holds a list of items of this `kind`."""
    metavar = "LIST" if kind in (int, float) else "A,B"
    return Annotated[str | None, option(help, *flags, metavar=metavar, panel=panel), kind]


def parsed(*groups: Any) -> dict[str, Any]:
    """Return the options of these groups that were given, as the library takes them."""
    return {
        each.name: _parsed(each.name, text, get_args(each.type)[-1])
        for options in groups
        for each in fields(options)
        if (text := getattr(options, each.name)) not in (None, False)
    }


def _parsed(name: str, text: str | bool, kind: Any) -> Any:
    if isinstance(text, bool):
        return text
    flag = flag_for(name)
    if kind is float:
        return values.numbers(flag, text)
    if kind is not int:
        return values.names(text)
    # A seed may have more digits than a float holds.
    is_long = text.isascii() and text.isdigit() and 15 < len(text) < 30
    return [int(text)] if is_long else values.whole_numbers(flag, text)


def group(name: str, **options: Any) -> Any:
    """Make a group from its options' annotations. A switch is off by default, and a list absent."""
    own = [
        (key, each, False if get_args(each)[0] is bool else None) for key, each in options.items()
    ]
    return make_dataclass(name, own, frozen=True)


def _rule_option(name: str, each: RuleOption) -> Any:
    flag = flag_for(name)
    if each.kind is bool:
        return Annotated[bool, option(each.help, flag, panel=TUNING)]
    return listing(each.help, each.kind, TUNING, flag)


MODEL = listing(f"Choose from {', '.join(MODELS)}.", str)

Tunings = group("Tunings", **{name: _rule_option(name, each) for name, each in OPTIONS.items()})
Conditions = group(
    "Conditions",
    flips=listing("Flip these numbers of cells.", int, CORRUPTING),
    erase=listing("Make these shares of the cells unknown.", float, CORRUPTING),
    cover=listing("Make a band of these shares of the rows unknown.", float, CORRUPTING),
    cut=listing("Cut these shares of the links.", float, DAMAGING),
    weight_noise=listing("Add noise of this many typical weights.", float, DAMAGING),
    asymmetric=Asymmetric,
    update=listing(f"Override each network's update order: {UPDATE_NAMES}.", str, RUNNING),
    tie=listing(
        "Say what a field that equals its threshold does: keep, plus or minus.", str, RUNNING
    ),
    max_steps=listing("Stop after this many steps.", int, RUNNING),
    temperature=listing("Update by chance, for 1,000 sweeps by default.", float, RUNNING),
    seed=listing("Seed all that is random (0).", int, OUTPUT),
)


def y_option(columns: str) -> Any:
    """Declare --y."""
    return option(
        f"Draw this, with its error bars: {columns}.", "--y", metavar="COLUMN", panel=OUTPUT
    )


@dataclass(frozen=True)
class Files:
    """The files that an experiment was given to store, and how to read them."""

    sources: list[str]
    only: str | None
    pairing: Pairing
    reading: Reading

    def networks(self) -> list["Network"]:
        """Open those that are weight files."""
        from ..formats.weights import is_weight_file, load

        return [load(source) for source in self.sources if is_weight_file(source)]

    def read(
        self, models: list[str] | None, networks: list["Network"], out: Output
    ) -> "TrainingSet":
        """Read the patterns, with their targets if one of the models takes any."""
        from ..experiments.methods import TrainingSet

        paired = any_takes_targets(*models or [network.model for network in networks])

        @cache
        def read(cutoff: Any) -> "Patterns":
            reading = replace(self.reading, cutoff=cutoff)
            patterns = self.pairing.read(self.sources, reading, self.only, paired)
            out.notes(patterns.notes)
            return patterns

        if not {",", ":"} & set(text := self.reading.cutoff or ""):
            return TrainingSet(read(self.reading.cutoff), networks)
        cutoffs: list[Any] = []
        for item in values.names(text) or ():
            cutoffs += [item] if item == "mean" else values.numbers("--cutoff", item) or ()
        return TrainingSet(lambda point: read(point["cutoff"]), networks, {"cutoff": cutoffs})

    def refuse_reading(self, where: str) -> None:
        """Refuse the options that read pattern files, where there are none."""
        refuse(where, **vars(self.pairing), **vars(self.reading) | {"encoding": None})

    def settings(self) -> dict[str, Any]:
        """Return the options that choose and read the patterns."""
        return {"only": self.only, **vars(self.pairing), **vars(self.reading)}
