"""assoc noise-sweep"""

from typing import TYPE_CHECKING, Annotated, Any

from ..errors import check_choice
from ..registry import any_takes_targets
from . import values
from .inputs import Pairing, Reading, open_network
from .lists import (
    MODEL,
    Conditions,
    Files,
    Tunings,
    group,
    listing,
    parsed,
    y_option,
)
from .options import (
    DEFAULT_WEIGHTS,
    RULE_NAMES,
    Only,
    Reverse,
    Scaling,
    Weights,
    files,
    option,
    refuse,
)
from .output import Gate, Output, Plot, check_plot

if TYPE_CHECKING:
    from ..experiments.methods import TrainingSet
    from ..experiments.sweep import Sweep
    from ..network import Network

EXAMPLES = [
    "assoc noise-sweep alphabet.yaml --rule hebb,projection,robust --plot sweep.png",
    "assoc noise-sweep digits.yaml --noise 0.25 --per-pattern",
    "assoc noise-sweep digits.yaml --noise 0:0.4:0.1 --cut 0:0.8:0.2 --plot map.png",
]

Methods = group("Methods", model=MODEL, rule=listing(f"Compare these rules. {RULE_NAMES}", str))
Probing = group(
    "Probing",
    noise=listing("Flip these shares of cells (0:0.5:0.05)."),
    trials=listing("Probe each pattern this often (100).", int),
)
RandomSets = group(
    "RandomSets",
    random=listing("Train on so many random patterns of --shape.", int),
    on=listing("Turn on this share of their cells."),
)


def command(
    *,
    patterns: Annotated[
        list[str] | None, files("Train on these, or measure a weight file.")
    ] = None,
    weights: Weights = None,
    methods: Methods,  # type: ignore[valid-type]
    probing: Probing,  # type: ignore[valid-type]
    per_pattern: Annotated[
        bool, option("Show each pattern, and its mistakes.", "--per-pattern")
    ] = False,
    only: Only = None,
    random_sets: RandomSets,  # type: ignore[valid-type]
    require: Annotated[
        float | None, option("Exit 1 if any rate is below this.", metavar="SHARE")
    ] = None,
    conditions: Conditions,
    reverse: Reverse = False,
    tunings: Tunings,
    pairing: Pairing,
    reading: Reading,
    scaling: Scaling,
    plot: Plot = None,
    y: Annotated[str | None, y_option("rate, overlap, bit_error, ceiling, or an outcome")] = None,
    out: Output,
) -> None:
    """Measure recall against noise, damage or any other option. Lists make a grid."""
    from ..experiments.sweep import noise_sweep
    from ..report.sweep import SweepReport

    gate, y = Gate(require), y and y.replace("-", "_")
    check_choice("y", y, SweepReport.drawable)
    check_plot(plot)
    training, random = parsed(methods, tunings), parsed(random_sets)
    asked = training | parsed(probing, conditions) | vars(scaling)
    asked |= {"per_pattern": per_pattern, "reverse": reverse}
    inputs = Files(patterns or [], only, pairing, reading)
    subjects: list[Network] | TrainingSet
    if "random" not in random:
        refuse("without --random", **random)
    if patterns:
        refuse("together with patterns to train on", weights=weights, **random)
        subjects = _from_files(inputs, training, out)
    elif random:
        refuse("together with --random", weights=weights)
        subjects = _random(inputs, random, training)
    else:
        refuse("without patterns to train on", **training)
        inputs.refuse_reading("without patterns to train on")
        subjects, weights = [open_network(weights, reading.encoding)], weights or DEFAULT_WEIGHTS
    if isinstance(subjects, list):  # they stay as they are, so --only can choose just the probes
        asked["only"] = values.names(only)

    def describe(sweep: "Sweep") -> tuple[SweepReport, dict[str, Any]]:
        out.notes(sweep.notes)
        options = {each.training.rule: dict(each.training.options) for each in sweep.networks}
        for own in options.values():
            own |= {name: sweep.settings[name] for name in sweep.axes if name in own}
        sources = {"patterns": patterns, "weights": weights, "random": None, "on": None}
        settings = {"options": options, **sources, **inputs.settings(), **sweep.settings}
        return SweepReport(sweep, y), settings | {"only": only}

    sweep = out.experiment(
        "Sweeping",
        lambda progress: noise_sweep(subjects, progress=progress, **asked),
        describe,
        plot,
    )
    gate.judge(min(row.rate for row in sweep.rows), "The lowest rate")
    if any(row.stores_nothing for row in sweep.rows):
        gate.judge(0, "The rate of a network that stores nothing")


def _from_files(
    inputs: Files, training: dict[str, Any], out: Output
) -> "list[Network] | TrainingSet":
    """Take weight files as they stand, unless an option asks for other patterns or training."""
    from ..experiments.sweep import store_the_same

    networks = inputs.networks()
    is_plain = not (training or inputs.pairing.targets or inputs.reading.shape)
    if is_plain and len(networks) == len(inputs.sources) and store_the_same(networks):
        inputs.refuse_reading("to a weight file")
        return networks
    return inputs.read(training.get("model"), networks, out)


def _random(inputs: Files, random: dict[str, Any], training: dict[str, Any]) -> "TrainingSet":
    from ..experiments.methods import TrainingSet

    def make(point: Any) -> Any:
        made = inputs.reading.random(point["random"], point.get("on"), point["seed"])
        paired = any_takes_targets(*training.get("model") or ())
        return inputs.pairing.select(made, inputs.reading, inputs.only, paired)

    return TrainingSet(make, options=random)
