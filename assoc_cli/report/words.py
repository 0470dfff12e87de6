"""Phrases and fields that several reports share."""

from ..arrays import Cells, Shape
from ..dynamics.settings import Dynamics
from ..errors import counted
from ..network import Network
from ..patterns import Patterns


def describe_run(network: Network, dynamics: Dynamics) -> str:
    """Name a network and how it runs, as in 'BAM, robust rule; steepest updates'."""
    how = describe_dynamics(network, dynamics)
    return f"{network.describe()}; {how}" if how else network.describe()


def describe_dynamics(network: Network, dynamics: Dynamics) -> str | None:
    """Say how a network runs, as in 'async updates, ties to plus', if there is anything to say."""
    if dynamics.update is None:
        return network.selection
    words = f"{dynamics.update} updates"
    if dynamics.gain:
        return f"{words} of tanh neurons, gain {dynamics.gain:g}"
    if dynamics.temperature:
        return f"{words}, {counted(dynamics.sweeps, 'sweep')} at T = {dynamics.temperature:g}"
    return words if dynamics.tie == "keep" else f"{words}, ties to {dynamics.tie}"


def describe_patterns(patterns: Patterns) -> str:
    """Say what a set is, as in '3 patterns of 10x7 from letters.yaml (bundled)'."""
    words = patterns.describe()
    return f"{words} from {patterns.source}" if patterns.source else words


def layers_of(network: Network, state: Cells) -> list[tuple[Cells, Shape]]:
    """Split a whole state into each layer's cells and shape."""
    return [(state[layer.cells], layer.shape) for layer in network.layers]
