"""Minimum probability flow (Hillar, Sohl-Dickstein and Koepsell, 2012)."""

from itertools import count

import numpy as np

from ..arrays import Cells, Floats
from ..network import Progress
from ..weights.assembly import Learned
from .couplings import Couplings, as_columns, margins
from .optimisers import minimise
from .rounding import quantise

STEEPEST_FLOW = 30.0
"""Past this exponent the loss goes on as a straight line, so a long trial step cannot overflow."""


def mpf(patterns: Cells, *, progress: Progress | None = None) -> Learned:
    """Minimise the sum of exp(-x_i (h_i - threshold_i)) over patterns and neurons, by L-BFGS.

    Each term is the flow from a pattern to a state one flip away. The loss is convex, and once it
    is below 1 every pattern is stable. Cost: N^2 P a step.

    Args:
        patterns: (P, N) of +1 and -1.
        progress: is told how often the loss has been evaluated.

    >>> patterns = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], np.int8)
    >>> learned = mpf(patterns)
    >>> np.array_equal(np.sign(patterns @ learned.weights - learned.thresholds), patterns)
    True
    """
    couplings, states = Couplings.one_layer(patterns.shape[1]), as_columns(patterns)
    free, evaluations = np.triu(couplings.links), count()

    def matrix_at(point: Floats) -> Floats:
        upper = np.zeros(free.shape, np.float32)
        upper[free] = point
        return upper + upper.T

    def loss(point: Floats) -> tuple[float, Floats]:
        if progress:
            progress(next(evaluations), None)
        value, gradients = flow(margins(matrix_at(point), states))
        return value, couplings.gradient((gradients * states[:-1]) @ states.T)[free]

    # An evaluation costs N^2 P for the fields, and as much as 500 more patterns for the rest.
    best = minimise(loss, np.zeros(free.sum()), cost=free.size * (len(patterns) + 500))
    return quantise(matrix_at(best), couplings, states)


def flow(found: Floats) -> tuple[float, Floats]:
    """Return the total flow out of states with these margins, and its gradient in each."""
    exponents = np.clip(-found, -STEEPEST_FLOW, STEEPEST_FLOW)
    flows = np.exp(exponents)
    return float((flows * (1 - found - exponents).clip(1)).sum(dtype=np.float64)), -flows
