"""`assoc attractors`: where every start, or a sample of them, ends."""

from .command import Options, command
from .inputs import open_network
from .options import DYNAMICS
from .output import emit, progress


@command(
    examples=(
        "assoc attractors",
        "assoc attractors --plot basins.png",
        "assoc attractors --update sync --samples 1000 --format json",
    ),
    common=("weights", "samples", "update", "transitions", "numbers", "plot", "format"),
    more=(*DYNAMICS, "transitions", "numbers", "plot", "encoding"),
)
def run(options: Options) -> None:
    """List a network's fixed points and cycles, with the size of each basin."""
    from ..experiments.attractors import attractors
    from ..report.attractors import AttractorReport
    from ..report.report import network_settings

    network = open_network(options)
    with progress(options, "Searching") as advance:
        asked = options.pick("samples", "transitions", *DYNAMICS)
        found = attractors(network, progress=advance, **asked)
    settings = {"weights": options.weights, "samples": None if found.exhaustive else found.starts}
    settings |= network_settings(network) | vars(found.dynamics)
    emit(options, AttractorReport(found, options.numbers), settings)
