"""`assoc noise-sweep`: measure recall over a grid of conditions."""

from typing import TYPE_CHECKING, Any

from ..errors import AssocError, check_choice, check_count
from ..registry import all_take_shades, any_takes_targets
from .command import Options, command
from .inputs import open_network, random_set, select
from .options import CONDITIONS, PAIRING, READING, SCALING, TRAINING
from .output import Gate, note, run_experiment

if TYPE_CHECKING:
    from ..experiments.methods import TrainingSet
    from ..experiments.sweep import Sweep
    from ..network import Network
    from ..patterns import Patterns

GRID = (*TRAINING, "trials", *CONDITIONS, "gain")
RANDOM = ("random", "neurons", "on")


@command(
    examples=(
        "assoc noise-sweep alphabet.yaml --rule hebb,projection,robust --plot sweep.png",
        "assoc noise-sweep digits.yaml --noise 0.25 --per-pattern",
        "assoc noise-sweep digits.yaml --noise 0:0.4:0.1 --cut 0:0.8:0.2 --plot map.png",
    ),
    common=("patterns", "weights", "model", "rule", "noise", "trials", "per_pattern", "require"),
    more=(*GRID, *RANDOM, "only", "reverse", *PAIRING, *READING, *SCALING, "plot", "y"),
    lists=(*GRID, *RANDOM, "cutoff"),
    adapted={
        "patterns": "Patterns to train on, or weight files to measure.",
        "weights": {"rivals": ("patterns", "random")},
        "noise": "Flip these shares of the cells (0:0.5:0.05).",
        "random": "Train on fresh sets of this many random patterns, of --neurons or --shape.",
        "trials": "Noisy probes of each pattern (100, or fewer for many patterns).",
        "require": "Exit 1 if any rate is below this.",
        "y": "The column to draw: rate, overlap, bit_error, wrong_bits, ceiling, or an outcome.",
    },
)
def run(options: Options) -> None:
    """Measure recall against noise, damage or any other option. Lists make a grid."""
    from ..experiments.sweep import noise_sweep
    from ..report.sweep import SweepReport

    gate, y = Gate(options.require), options.y and options.y.replace("-", "_")
    check_choice("y", y, SweepReport.drawable)
    subjects = _subjects(options)
    asked = options.given(*GRID) | options.pick(*SCALING, "per_pattern", "reverse")
    if isinstance(subjects, list):  # they stay as they are, so --only can choose just the probes
        asked["only"] = options.only

    stored = subjects if isinstance(subjects, list) else subjects.networks
    models = options.model or [network.model for network in stored]
    if y == "ceiling" and any(all_take_shades(model) for model in models):
        raise AssocError("Real values have no --y ceiling, as no one distance decodes them best.")

    def describe(sweep: "Sweep") -> tuple[SweepReport, dict[str, Any]]:
        note(options, *sweep.notes)
        return SweepReport(sweep, y), _settings(options, sweep)

    sweep = run_experiment(
        options,
        "Sweeping",
        lambda progress: noise_sweep(subjects, progress=progress, **asked),
        describe,
    )
    gate.judge(min(row.rate for row in sweep.rows), "The lowest rate")
    if any(row.stores_nothing for row in sweep.rows):
        gate.judge(0, "The rate of a network that stores nothing")


def _subjects(options: Options) -> "list[Network] | TrainingSet":
    """Return the networks to measure as they stand, or else the patterns to train on."""
    from ..formats.weights import is_weight_file

    if options.random is None:
        options.refuse("without --random", "neurons", "on")
    if options.patterns:
        options.refuse("together with patterns to train on", "weights", *RANDOM)
        return _from_files(options, options.patterns)
    if options.random is not None:
        options.refuse("together with --random", "weights")
        return _random(options)
    if options.given(*TRAINING) and is_weight_file(options.weights):
        return _from_files(options, [options.weights])
    options.refuse("without patterns to train on", *TRAINING, *PAIRING, *READING, but=["encoding"])
    return [open_network(options)]


def _from_files(options: Options, files: list[str]) -> "list[Network] | TrainingSet":
    """Take weight files as they stand, unless an option asks for other patterns or training."""
    from ..experiments.sweep import store_the_same
    from .sources import Sources

    sources = Sources(options, files)
    networks = list(sources.networks.values())
    is_retrained = sources.has_pattern_files or options.given(*TRAINING, "targets", "shape")
    if is_retrained or not store_the_same(networks):
        return sources.training_set()
    options.refuse("to a weight file", *PAIRING, *READING, but=["encoding"])
    return networks


def _random(options: Options) -> "TrainingSet":
    from ..experiments.methods import TrainingSet
    from ..noise import random_patterns

    for neurons in options.neurons or ():
        check_count("neurons", neurons, 2, 10**7)
        options.refuse("together with --neurons", *READING)

    def make(point: Any) -> "Patterns":
        count, on, seed = point["random"], point.get("on"), point["seed"]
        if "neurons" in point:
            patterns = random_patterns(count, point["neurons"], on=on, seed=seed)
        else:
            patterns = random_set(options, count, on, seed)
        return select(options, patterns, any_takes_targets(*options.model or ()))

    return TrainingSet(make, options=options.given(*RANDOM))


def _settings(options: Options, sweep: "Sweep") -> dict[str, Any]:
    by_rule = {each.training.rule: dict(each.training.options) for each in sweep.networks}
    for own in by_rule.values():
        own |= {name: sweep.settings[name] for name in sweep.axes if name in own}
    return {
        "options": by_rule,
        "patterns": options.patterns,
        "weights": None if options.given("patterns", "random") else options.weights,
        **options.settings(*RANDOM, "only", *PAIRING, *READING),
        **sweep.settings,
        **options.settings("only"),
    }
