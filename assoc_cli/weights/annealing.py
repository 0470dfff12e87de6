"""The annealing of graded recall: each pass's gain, leak, Onsager term and external field.

It is a (layers, PASSES, 4) array, with a table for each layer that a probe may be shown to.
`dynamics/graded.py` has the formula.
"""

import numpy as np

from ..arrays import Floats

PASSES = 40

LIMITS = np.array([1e6, 2.0, 100.0, 100.0])
"""No column holds a larger value, so that potentials cannot overflow."""


def usual_annealing(layers: int) -> Floats:
    """Return a rising gain and a fading external field, for fields that are typically 1 in size."""
    done = np.arange(PASSES) / (PASSES - 1)
    table = np.column_stack(
        [1 + 1.4 * done, np.full(PASSES, 0.125), np.zeros(PASSES), 0.5 * (1 - done)]
    )
    return np.tile(table, (layers, 1, 1))
