"""The annealing of graded recall: each pass's gain, leak, Onsager term and external field.

It is a (layers, PASSES, 4) array, with a table for each layer that a probe may be shown to.
`dynamics/graded.py` has the formula.
"""

import numpy as np

from ..arrays import Floats

PASSES = 40

LIMITS = np.array([1e6, 2.0, 100.0, 100.0])
"""No column holds a larger value, so that potentials cannot overflow."""


def usual_annealing(stiffness: float) -> Floats:
    """Return the (PASSES, 4) table for untrained weights, whose fields are typically 1 in size.

    The gain rises, and the external field fades. `stiffness` is minus the weights' lowest
    eigenvalue, on the same scale. It passes 1 in a crowded network, where full steps would
    oscillate along that eigenvector. Each pass then goes only part of the way, as in Euler's method
    with a short step. Margins are narrow there too, so the probe is held more firmly, until
    at the limit of capacity the passes only fill in its unknown cells.
    """
    done, excess = np.arange(PASSES) / (PASSES - 1), max(stiffness - 1, 0)
    crowding = min(excess / 1.5, 1)
    gain = 1 + (1.4 + 2.6 * crowding) * done
    external = 0.5 * (1 - done) + crowding * (1 - 0.5 * done) + (excess / 5) ** 3
    step = 1 / (1 + 0.75 * gain * excess)
    return np.column_stack([step * gain, 1 - 0.875 * step, np.zeros(PASSES), step * external])
