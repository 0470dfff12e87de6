"""The Hopfield network (Hopfield, 1982).

Its update is in `dynamics/updates.py`, its learning rules are in `rules/`, and what it shares with
the BAM is in `pairwise.py`.
"""

from functools import cached_property

import numpy as np

from ..arrays import Mask
from ..dynamics.settings import Dynamics
from ..noise import Purpose, random_patterns
from .pairwise import Pairwise


class Hopfield(Pairwise):
    """One layer of N neurons, each fed by all: h = W s, and E = -s W s / 2 + thresholds . s."""

    model = "hopfield"
    title = "Hopfield network"
    textbook_update = "sequential"

    def describe_weights(self) -> str:
        asymmetry = "" if self.wiring.symmetric else ", asymmetric, so it has no energy"
        return super().describe_weights() + asymmetry

    @cached_property
    def stable(self) -> Mask:
        return np.logical_not(self.one_step_errors(Dynamics()).any(axis=1))

    def keeps_any_state(self, max_error: float = 0) -> bool:
        states = random_patterns(16, self.patterns.size, purpose=Purpose.STARTS).cells
        errors = (self.wiring.margins(states) < 0).mean(axis=1)
        return bool((errors <= max_error).mean() > 0.5)
