"""The kinds of array that every layer passes around, and exact arithmetic on them."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Cells = NDArray[np.int8]
"""+1 is on, -1 is off and 0 is unknown. A batch holds one flattened bitmap per row."""

States = NDArray[Any]
"""A batch of any network's states: `Cells`, or in a continuous space, real values or bytes."""

Mask = NDArray[np.bool_]
Indices = NDArray[np.integer[Any]]
"""Positions, such as those of patterns or neurons."""

NONE = -1
"""In place of a position, where there is none."""

Integers = NDArray[np.integer[Any]]
"""Whole numbers that are not positions: counts, distances and codes."""

Floats = NDArray[np.floating[Any]]
Numbers = NDArray[Any]
"""An array whose kind of number depends on the caller."""


Shape = tuple[int, int]
"""Rows and columns."""


class StoredArrays(Protocol):
    """The arrays of a weight file, each of which is checked before it is read."""

    def __contains__(self, name: str) -> bool: ...

    def array(self, name: str, kinds: str, shape: tuple[int | None, ...]) -> Numbers:
        """Return a finite array of one of NumPy's dtype `kinds`. None allows any length."""


def as_cells(on: NDArray[np.bool_] | NDArray[np.uint8]) -> Cells:
    """Turn true or 1 into +1, and false or 0 into -1."""
    cells = on.astype(np.int8, order="C")
    cells += cells
    cells -= 1
    return cells


def is_one_hot(codes: Cells | None) -> bool:
    """Tell whether there are codes, and each has exactly one cell on."""
    return bool(codes is not None and len(codes) and ((codes > 0).sum(axis=1) == 1).all())


def row_blocks(count: int, height: int) -> list[slice]:
    """Divide `count` rows into blocks of this height. The last may be lower."""
    return [slice(start, start + height) for start in range(0, count, height)]


def every_nth(count: int, most: int) -> slice:
    """Choose at most `most` of `count` rows, at equal intervals from the first."""
    return slice(None, None, -(-count // most))


def overlaps(states: Cells, stored: Numbers) -> Numbers:
    """Return the exact (B, P) dot products of each state with each stored pattern."""
    dtype = exact_float(stored.shape[1])
    return states.astype(dtype) @ stored.astype(dtype, copy=False).T


def exact_float(reach: float) -> type[np.floating[Any]]:
    """Return the narrowest float that holds every whole number up to `reach`."""
    return np.float32 if reach < 2**24 else np.float64


def largest_size(values: Numbers) -> float:
    """Return the largest absolute value, without the copy that `np.abs` would make."""
    return float(max(values.max(), -values.min()))


def outer_products(rows: Numbers) -> Numbers:
    """Compute `rows.T @ rows`, exactly symmetric, from the upper half alone.

    NumPy halves the work too, but then mirrors it cell by cell, which costs more than it saved.
    """
    size, band, strip = rows.shape[1], 128, 16
    product = np.empty((size, size), rows.dtype)
    for start in range(0, size, band):
        these, later = slice(start, start + band), slice(start + band, None)
        product[these, these] = rows[:, these].T @ rows[:, these]
        np.matmul(rows[:, these].T, rows[:, later], out=product[these, later])
        for row in range(start, start + band, strip):  # narrow, so that it stays in cache
            product[later, row : row + strip] = product[row : row + strip, later].T
    return product
