"""Rounding an optimiser's weights to small whole numbers, which makes recall faster."""

import math
from collections.abc import Iterable

import numpy as np

from ..arrays import Floats
from ..weights.assembly import Learned, assemble
from .couplings import Couplings, margins

REACHES = (15_999, 2**18 - 1, 2**24 - 1, 2**29 - 1)
"""Limits on a neuron's summed |weights|, for fields in int16, graded float32, float32 and int32."""

FACTOR_GRIDS = (2**8, 2**11, 2**14)
"""The largest whole number in a factor, on each grid that is tried."""

BLUR = 0.02
"""The most that rounding may typically move a field, as a share of the mean margin."""


def quantise(matrix: Floats, couplings: Couplings, states: Floats) -> Learned:
    """Round to the coarsest grid that keeps the stable states, with a mean margin near 1."""
    matrix, states = matrix.astype(np.float64), states.astype(np.float64)
    stable = (margins(matrix, states) > 0) | couplings.tied(states)
    held = states[:, stable.all(axis=0)]
    size = len(matrix)
    reach = np.abs(matrix[:-1]).sum(axis=1).max() or 1
    for limit in REACHES:
        # Rounding adds up to 1/2 a weight, and as much again to a threshold that is tied.
        whole = couplings.constrain(np.rint(matrix * ((limit - size) / reach)))
        divisor = unit_divisor(margins(whole, states))
        sharp = np.sqrt(size / 12) <= BLUR * divisor  # each rounding error has variance 1/12
        if sharp and ((margins(whole, held) > 0) | couplings.tied(held)).all():
            break
    whole += 0.0  # no negative zeros
    return Learned(whole[:-1, :-1].copy(), 0.0 - whole[-1, :-1], divisor=divisor)


def unit_divisor(whole_margins: Floats) -> int:
    """Return the power of two that brings the mean margin nearest to 1."""
    return 2 ** round(np.log2(max(whole_margins.mean(), 1)))


def scale_for(value: float, limit: float) -> float:
    """Return the largest power of two by which `value` can be multiplied within `limit`."""
    return float(2.0 ** math.floor(math.log2(max(limit, 1) / (value or 1))))


def coarsest(candidates: Iterable[Learned], states: Floats, margins: Floats) -> Learned:
    """Return the first candidate that barely moves the `margins` of `states`, or else the last."""
    cells = states.astype(np.int8)
    for learned in candidates:
        two_layers = learned.weights.shape[0] < states.shape[1]
        rounded = assemble(learned, two_layers=two_layers).margins(cells)
        sharp = np.sqrt(np.square(rounded - margins).mean()) <= BLUR * np.abs(margins).mean() / 2
        if sharp and (rounded[margins > 1e-4] > 0).all():
            break
    return learned
