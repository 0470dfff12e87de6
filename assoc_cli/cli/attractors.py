"""assoc attractors"""

from typing import Annotated

from .inputs import open_network
from .options import DEFAULT_WEIGHTS, Running, Weights, option
from .output import Output

EXAMPLES = ["assoc attractors", "assoc attractors --update sync --samples 1000 --format json"]


def command(
    *,
    weights: Weights = None,
    samples: Annotated[
        int | None,
        option("Random starts. By default, all starts up to 22 neurons, else 10,000.", metavar="K"),
    ] = None,
    running: Running,
    out: Output,
) -> None:
    """List a network's fixed points and cycles, with the size of each basin."""
    from ..experiments.attractors import attractors
    from ..report.attractors import AttractorReport
    from ..report.report import network_settings

    network = open_network(weights)
    with out.progress("Searching") as progress:
        found = attractors(network, samples=samples, progress=progress, **vars(running))
    settings = {
        "weights": weights or DEFAULT_WEIGHTS,
        "samples": None if found.exhaustive else found.starts,
    }
    out.emit(
        AttractorReport(network, found), settings | network_settings(network) | vars(found.dynamics)
    )
