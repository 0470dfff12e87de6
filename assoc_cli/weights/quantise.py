"""Rounding real weights, once, to whole numbers over one divisor.

Sums of whole numbers are exact in any order. Sums of floats are not: they turn ties into noise,
and make a probe end differently alone than in a batch.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ..arrays import Floats, largest_size

LARGEST_DENOMINATOR = 10**6
TOLERANCE = 1e-10  # of the largest weight; well above what linear algebra loses

# A field then fits int32 even when doubled, or else leaves float64 nine bits for energies.
USUAL_BITS, FINE_BITS = 29, 44


def find_divisor(arrays: Sequence[Floats], smallest_field: float | None = None) -> float:
    """Find the number to multiply `arrays` by before they are rounded.

    Fractions such as 0.1 or 1/3 get their common denominator, so that their ties stay exact.
    Anything else gets a power of two, fine enough that `smallest_field` keeps its sign.

    >>> find_divisor([np.array([[0, 1 / 3], [0.5, 0]])])
    6
    """
    largest = max(map(largest_size, arrays))
    terms = max(max(array.shape) for array in arrays) + 1
    denominator = _common_denominator(arrays, largest * TOLERANCE)
    if denominator and denominator * largest * terms < 2**FINE_BITS:
        return denominator
    reach = largest + max(_largest_sum(array) for array in arrays if array.ndim == 2)
    divisor = 2.0 ** (USUAL_BITS - math.frexp(reach)[1])
    # Each of a field's terms is off by at most half a grid step.
    if smallest_field is not None and smallest_field * divisor < terms:
        divisor *= 2 ** (FINE_BITS - USUAL_BITS)
    return divisor


def rounded(values: Floats, divisor: float, out: Floats | None = None) -> Floats:
    """Return `values * divisor` as whole numbers."""
    scaled = np.multiply(values, divisor, dtype=np.float64, out=out)
    return np.rint(scaled, out=scaled)


def _largest_sum(matrix: Floats) -> float:
    """Bound the L1 norm of any row or column by Cauchy-Schwarz, without copying the matrix."""
    squares = (np.einsum(f"ij,ij->{axis}", matrix, matrix).max() for axis in "ij")
    return math.sqrt(max(squares) * max(matrix.shape))


def _common_denominator(arrays: Sequence[Floats], tolerance: float) -> int | None:
    denominator = 1
    # A small sample first: it rules out nearly every real-valued matrix at no cost.
    for values in (arrays[0].flat[:256], *arrays):
        while True:
            errors = np.abs(values * denominator - rounded(values, denominator))
            if errors.max() <= tolerance * denominator:
                break
            worst = Fraction(float(values.flat[errors.argmax()]) * denominator)
            factor = worst.limit_denominator(LARGEST_DENOMINATOR // denominator).denominator
            if factor == 1:
                return None
            denominator *= factor
    return denominator
