"""Every option, declared once. To add one, give it a line in `PANELS` and name it in a command."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, get_args

from .. import registry
from ..dynamics.settings import Tie, Update
from ..errors import flag_for
from ..report import HANDOUTS
from . import values

DEFAULT_WEIGHTS = "weights.npz"


@dataclass(frozen=True)
class Kind:
    """What an option takes.

    Attributes:
        metavar: what stands for the value in the help.
        parse: makes the value from the flag and the text.
        parse_list: the same for an experiment's list of values, if it is not just comma-separated.
        choices: the words that a shell can complete.
        path: whether it names something that the command reads, or writes.
        form: how it is typed: a flag with a value, a switch, a flag that may be repeated, or the
            command's arguments.
        names_code: tells whether a text would run a file, which only a flag may ask for.
        is_recorded_as_typed: whether JSON's `settings` hold the text, and not the value.
    """

    metavar: str
    parse: Callable[[str, str], Any] = values.verbatim
    parse_list: Callable[[str, str], list[Any]] | None = None
    choices: Sequence[str] = ()
    path: Literal["input", "output"] | None = None
    form: Literal["value", "switch", "repeated", "arguments"] = "value"
    names_code: Callable[[str], bool] = lambda text: False
    is_recorded_as_typed: bool = False

    @property
    def takes_many(self) -> bool:
        """Whether it arrives as a list of texts, each of which is parsed on its own."""
        return self.form in ("repeated", "arguments")

    def as_list(self) -> "Kind":
        """Return the kind that takes a list of these values, as an experiment's grid does."""
        if self.form == "switch":
            return self
        if self.parse_list:
            return replace(self, metavar="LIST", parse=self.parse_list)

        def parse_each(flag: str, text: str) -> list[Any]:
            return [self.parse(flag, item) for item in values.names(flag, text)]

        return replace(self, metavar="A,B", parse=parse_each)


def number(metavar: str) -> Kind:
    return Kind(metavar, values.number, values.numbers)


def whole(metavar: str) -> Kind:
    return Kind(metavar, values.whole_number, values.whole_numbers)


def choice(metavar: str, *choices: str) -> Kind:
    return Kind(metavar, partial(values.choice, choices), choices=choices)


def figure(*more_suffixes: str) -> Kind:
    return Kind("FILE", partial(values.figure, (*values.FIGURES, *more_suffixes)), path="output")


SWITCH = Kind("", values.boolean, form="switch")
SHARE = number("SHARE")
NAME = Kind("NAME")
RULE = Kind("NAME", values.rule, names_code=values.names_python_file)
NAMES = Kind("A,B", values.names, is_recorded_as_typed=True)
SHAPE = Kind("RxC", values.shape, is_recorded_as_typed=True)
CUTOFF = Kind("N|mean", values.cutoff, values.cutoffs, is_recorded_as_typed=True)
CELLS = Kind("CELLS", form="repeated")
INPUT = Kind("FILE", path="input")
FILES = Kind("FILES", path="input", form="arguments")


@dataclass(frozen=True)
class Option:
    """An option's declaration. Its name is its key in `PANELS`.

    Attributes:
        help: a sentence, with any default in brackets.
        default: its value when it is not given. Most leave that to the library.
        rivals: options that say the same thing in another way. A flag for either one overrides a
            config's setting for the other.
    """

    kind: Kind
    help: str
    short: str | None = None
    default: Any = None
    rivals: tuple[str, ...] = ()


def _rule_option(option: registry.RuleOption) -> Option:
    if option.kind is bool:
        kind = SWITCH
    elif option.kind is float:
        kind = number(option.metavar)
        kind = replace(kind, parse=values.number_or_numbers) if option.is_list else kind
    elif option.kind is int:
        kind = whole(option.metavar)
        kind = replace(kind, parse=values.whole_numbers) if option.is_list else kind
    else:
        kind = choice(option.metavar, *get_args(option.kind))
    return Option(kind, option.help)


FORMATS = ("table", "json", "csv", *HANDOUTS)
UPDATES = ", ".join(get_args(Update))
RULES = "or FILE.py:FUNCTION. Defaults are first. " + " ".join(
    f"{model}: {', '.join(rules)}."
    for model in registry.MODELS
    if len(rules := registry.rules_of(model)) > 1
)

# The keys are the headings under which the help lists a command's less common options.
PANELS = {
    "The network": {
        "weights": Option(
            INPUT, f"A weight file ({DEFAULT_WEIGHTS}) or a typed matrix.", "-w", DEFAULT_WEIGHTS
        ),
        "model": Option(NAME, f"{', '.join(registry.MODELS)}."),
        "rule": Option(RULE, f"A learning rule, {RULES}"),
        "neurons": Option(whole("N"), "The number of neurons (100)."),
        "outputs": Option(whole("M"), "The size of a BAM's Y layer (the same as X)."),
        "textbook": Option(SWITCH, "Hebb's rule without 1/N, and the textbook's update order."),
        "matrix": Option(INPUT, "Take the weights from this typed matrix."),
    },
    "Patterns": {
        "patterns": Option(FILES, "Files, folders or bundled sets; - is stdin."),
        "probes": Option(FILES, "Files or folders; - is stdin. By default, the stored patterns."),
        "only": Option(NAMES, "Use just these patterns or classes. 1:15 is a range."),
        "state": Option(CELLS, 'Type a pattern, as in "1 -1 1". Repeat for more.'),
        "y_state": Option(CELLS, "Type a BAM's target for each --state."),
        "random": Option(
            whole("COUNT"),
            "Make this many random patterns of --shape (10x10).",
            rivals=("patterns", "probes"),
        ),
        "on": Option(SHARE, "The share of a random pattern's cells that are on."),
        "load": Option(number("X"), "Try these loads, P/N, and do not search.", rivals=("count",)),
        "count": Option(whole("P"), "Try these numbers of patterns, and do not search."),
        "text": Option(Kind("ABC"), "Draw each character as a pattern."),
        "font": Option(INPUT, "The font for --text: TTF, OTF, BDF or PCF."),
        "mix": Option(NAMES, "Make a mixture, as in A,-B,C: the sign of their sum."),
        "invert": Option(SWITCH, "Swap on and off."),
    },
    "Corruption": {
        "noise": Option(SHARE, "Flip exactly this share of the cells.", rivals=("flips",)),
        "flips": Option(whole("K"), "Flip exactly this many cells."),
        "erase": Option(SHARE, "Make this share of the cells unknown."),
        "cover": Option(SHARE, "Make a band of this share of the rows unknown."),
        "gaussian": Option(number("SD"), "Add Gaussian noise to shades: black is 0, white is 1."),
        "mask": Option(INPUT, "A picture that marks the probe's unknown cells."),
    },
    "Dynamics": {
        "update": Option(choice("ORDER", *get_args(Update)), f"The update order: {UPDATES}."),
        "order": Option(
            Kind("3,1,2", values.whole_numbers), "Update the neurons in this order, counted from 1."
        ),
        "tie": Option(
            choice("RULE", *get_args(Tie)),
            "What a neuron does when its field equals its threshold: keep, plus or minus.",
        ),
        "max_steps": Option(whole("N"), "Stop after this many steps."),
        "temperature": Option(
            number("T"), "Stochastic neurons at this temperature, for 1,000 sweeps by default."
        ),
        "gain": Option(number("G"), "Continuous neurons, which take tanh(G h) and not its sign."),
        "clamp": Option(SWITCH, "Hold the probe's known cells fixed."),
        "reverse": Option(SWITCH, "Present the probes to a BAM's Y layer."),
    },
    "Damage to the network": {
        "cut": Option(SHARE, "Set this share of the weights to zero."),
        "weight_noise": Option(
            number("SD"), "Add Gaussian noise to the weights, in units of their root mean square."
        ),
        "asymmetric": Option(SWITCH, "Damage w_ij and w_ji independently."),
    },
    "Scoring": {
        "require": Option(SHARE, "Exit 1 unless this share is recalled."),
        "expect": Option(
            NAMES,
            "The right pattern or class: one for all probes, or one for each in order.",
            rivals=("no_expect",),
        ),
        "no_expect": Option(SWITCH, "Do not expect a probe to recall the pattern of its name."),
        "reject": Option(SHARE, "Reject a result that differs from its probe by more than this."),
        "trials": Option(whole("N"), "Noisy probes of each pattern (100)."),
        "samples": Option(whole("K"), "Random starts (up to 10,000, or all if N <= 22)."),
        "success": Option(SHARE, "The share of the patterns that must be recalled (0.5)."),
        "max_error": Option(SHARE, "The share of wrong bits that still counts as recalled (0.01)."),
    },
    "What to show": {
        "trace": Option(SWITCH, "Show every step of every probe."),
        "every": Option(whole("K"), "Show the state after every K single-neuron updates."),
        "explain": Option(SWITCH, "Show the working: W, and the field at each update."),
        "watch": Option(SWITCH, "Animate the recall in the terminal."),
        "numbers": Option(SWITCH, "Show states as 1 and -1, or 1 and 0 for binary units."),
        "per_pattern": Option(SWITCH, "Show each pattern's rate, and what it is mistaken for."),
        "transitions": Option(SWITCH, "Add the state table: where each start goes next."),
        "plot": Option(figure(), "Also draw a figure: .png, .svg or .pdf."),
        "y": Option(Kind("COLUMN"), "The column to draw."),
    },
    "Options of some rules": {name: _rule_option(each) for name, each in registry.OPTIONS.items()},
    "Reading files": {
        "shape": Option(SHAPE, "Rows x columns of a pattern. It cuts tables and resizes images."),
        "ink": Option(Kind("CHARS"), "What means on: characters, a number, black or white."),
        "cutoff": Option(CUTOFF, "Binarise shades at this value, or at each picture's mean."),
        "fit": Option(SWITCH, "Crop each picture to its ink, and scale it to the shape."),
        "layout": Option(
            choice("KIND", "picture", "rows", "columns", "tiles"),
            "How a table holds its patterns: picture, rows, columns or tiles.",
        ),
        "encoding": Option(NAME, "The encoding of text files (UTF-8)."),
        "targets": Option(INPUT, "Take a BAM's targets from this file."),
        "target_shape": Option(SHAPE, "The --shape of --targets."),
    },
    "Scaling out": {
        "jobs": Option(whole("N"), "Use this many cores (all)."),
        "scheduler": Option(Kind("ADDRESS"), "Run on this Dask cluster."),
    },
    "Output": {
        "output": Option(Kind("PATH", path="output"), "Write them to this file or folder.", "-o"),
        "force": Option(SWITCH, "Let -o replace a file, or an earlier run's PNGs in a folder."),
        "format": Option(
            choice("KIND", *FORMATS), "Print a table (default), json, csv, markdown or latex."
        ),
        "quiet": Option(SWITCH, "Hide notes and progress.", "-q"),
        "seed": Option(whole("N"), "The random seed (0).", default=0),
        "config": Option(INPUT, "Take options from a YAML file. Flags override it."),
    },
}

OPTIONS = {name: option for panel in PANELS.values() for name, option in panel.items()}
PANEL_OF = {name: heading for heading, panel in PANELS.items() for name in panel}

# Options that go together, under the names of the library's parameters.
CORRUPTION = ("noise", "flips", "erase", "cover", "gaussian")
DAMAGE = ("cut", "weight_noise", "asymmetric")
DYNAMICS = ("update", "order", "tie", "max_steps", "seed")
RULE_OPTIONS = tuple(registry.OPTIONS)
TRAINING = ("model", "rule", "textbook", *RULE_OPTIONS)
PAIRING = ("targets", "target_shape")
READING = ("shape", "ink", "cutoff", "fit", "layout", "encoding")
SCALING = ("jobs", "scheduler")
EVERYWHERE = ("format", "quiet", "config")

CONDITIONS = (*CORRUPTION, *DAMAGE, "update", "tie", "max_steps", "temperature", "seed")
"""What both experiments can vary about a recall."""


def spelling(name: str, option: Option) -> str:
    """Return what a message calls an option: its flag, or the name of the arguments."""
    return name if option.kind.form == "arguments" else flag_for(name)
