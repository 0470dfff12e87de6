"""Which patterns a new network holds."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Numbers
from ..network import Network
from .fragility import fragility

TINY = 16  # up to so many neurons, most states can be at rest and a pattern still have a basin


@dataclass(frozen=True)
class Checkup:
    """How well a newly trained network holds its patterns.

    Attributes:
        stored: for each pattern, whether it is stable and is restored after some flip.
        fragile: for each pattern, whether it is stable, but one flip can lose it.
        sampled: whether some flips were left untried, so that more may be fragile.
    """

    stored: Numbers
    fragile: Numbers
    sampled: bool

    @property
    def share_stored(self) -> float:
        return float(self.stored.mean()) if len(self.stored) else 0.0


def check(network: Network) -> Checkup:
    """Find which patterns a network holds."""
    if not len(network.patterns):
        return Checkup(np.zeros(0, bool), np.zeros(0, bool), False)
    keeps_any_state = network.keeps_any_state()
    if keeps_any_state and network.stored.shape[1] > TINY:
        fragile, uncorrected, sampled = network.stable, network.stable, False
    else:
        fragile, uncorrected, sampled = fragility(network)
    return Checkup(network.stable & ~uncorrected, fragile, sampled)
