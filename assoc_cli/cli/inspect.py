"""`assoc inspect`: how a network was trained, and the radius of each pattern's basin."""

from .command import Options, command
from .inputs import open_network
from .options import DYNAMICS, SWITCH
from .output import emit, note, progress


@command(
    examples=("assoc inspect", "assoc inspect --matrix", "assoc inspect --plot weights.png"),
    common=("weights", "only", "matrix", "samples", "plot", "format"),
    more=(*DYNAMICS, "reverse", "plot", "encoding"),
    adapted={
        "matrix": {"kind": SWITCH, "help": "Show the weights too."},
        "samples": "Probes per pattern in each round of the radius search.",
    },
)
def run(options: Options) -> None:
    """Show how a network was trained, and how firmly it holds each pattern."""
    from ..experiments.inspection import inspect
    from ..report.inspection import MOST_WEIGHTS, InspectionReport
    from ..report.report import network_settings
    from ..weights.links import check_matrix_fits

    network = open_network(options)
    if options.matrix:
        check_matrix_fits(*network.weights_shape, "Read it with numpy.load instead.", MOST_WEIGHTS)
    with progress(options, "Measuring") as advance:
        asked = options.pick("only", "samples", "reverse", *DYNAMICS)
        found = inspect(network, progress=advance, **asked)
    wiring = network.wiring
    has_two_matrices = wiring and wiring.backward and not wiring.symmetric
    if options.matrix and options.format == "csv" and has_two_matrices:
        note(options, "This BAM has two matrices. CSV holds X to Y, or with --reverse, Y to X.")
    settings = options.settings("weights", "only") | {"samples": found.samples}
    settings |= network_settings(network) | vars(found.dynamics)
    emit(options, InspectionReport(found, options.matrix), settings)
