"""`assoc capacity`: find how many patterns a network holds."""

from typing import TYPE_CHECKING, Any

from ..errors import AssocError, check_choice
from .command import Options, command
from .options import CONDITIONS, PAIRING, READING, RULES, SCALING, TRAINING, number
from .output import Gate, note, run_experiment

if TYPE_CHECKING:
    from ..experiments.capacity import Capacity

SIZES = ("neurons", "outputs", "on", "load", "count", "trials")
GRID = (*TRAINING, *SIZES, "success", "max_error", *CONDITIONS, "gain")
FROM_FILES = ("only", *PAIRING, *READING)


@command(
    examples=(
        "assoc capacity --neurons 1000 --rule hebb",
        "assoc capacity --model dense --rule polynomial --neurons 40 --degree 2,3,4",
        "assoc capacity alphabet.yaml --rule hebb,storkey,projection --success 1",
    ),
    common=("patterns", "model", "rule", "neurons", "load", "trials", "noise", "success"),
    more=(*GRID, *FROM_FILES, *SCALING, "require", "trace", "plot", "y"),
    lists=(*GRID, "cutoff"),
    adapted={
        "patterns": "Store these patterns in order, instead of random ones.",
        "rule": f"The learning rule (hebb), {RULES}",
        "trials": "Networks to train for each number of patterns (5).",
        "require": {"kind": number("LOAD"), "help": "Exit 1 if a capacity, as P/N, is below this."},
        "trace": "List every number of patterns that the search tried.",
        "y": "What to draw: capacity, rate, overlap, bit_error, wrong_bits or one_step_error.",
    },
)
def run(options: Options) -> None:
    """Find how many patterns a network holds, beside the theory. Lists make a grid."""
    from ..experiments.capacity import capacity
    from ..report.capacity import CapacityReport
    from .sources import Sources

    gate, y = Gate(options.require, most=10**6), options.y and options.y.replace("-", "_")
    check_choice("y", y, CapacityReport.drawable)
    if 1 in (options.max_steps or ()) and (options.require is not None or y == "capacity"):
        flag = "--y capacity" if options.require is None else "--require"
        raise AssocError(f"{flag} needs a capacity, and one update gives none. Raise --max-steps.")
    if not options.patterns:
        options.refuse("without pattern files", *FROM_FILES)
    source = Sources(options).training_set() if options.patterns else None
    asked = options.given(*GRID) | options.pick(*SCALING)

    def describe(found: "Capacity") -> tuple[CapacityReport, dict[str, Any]]:
        note(options, *found.notes)
        return CapacityReport(found, y, options.trace), {
            **options.settings("patterns", *FROM_FILES),
            **found.settings,
        }

    result = run_experiment(
        options,
        "Storing and recalling",
        lambda progress: capacity(source, progress=progress, **asked),
        describe,
    )
    if result.capacity:
        least = min(result.capacity, key=lambda found: found.load)
        what = "The highest load that was tried" if least.at_least else "The capacity per neuron"
        gate.judge(least.load, what)
