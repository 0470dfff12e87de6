"""Reading a NumPy array only after its header has been checked. Nothing is unpickled."""

import math
import warnings
from typing import IO

import numpy as np
from numpy.lib import format as npy_format

from ..arrays import Numbers
from ..errors import Damaged
from ..patterns import shape_text

MAGIC = b"\x93NUMPY"
MAX_BYTES = 10**9
"""The largest array that is read."""


def read_array(
    file: IO[bytes], length: int, what: str, kinds: str, shape: tuple[int | None, ...] | None = None
) -> Numbers:
    """Read a .npy file of `length` bytes, or raise `Damaged`. Messages call the array `what`.

    Args:
        kinds: the NumPy dtype kinds that it may have.
        shape: the shape that it must have, if any. None in it allows any length.
    """
    with warnings.catch_warnings(action="ignore"):
        if npy_format.read_magic(file)[0] == 1:
            found, _, dtype = npy_format.read_array_header_1_0(file)
        else:
            found, _, dtype = npy_format.read_array_header_2_0(file)
        fits = shape is None or (
            len(found) == len(shape)
            and all(wanted in (None, side) for wanted, side in zip(shape, found, strict=True))
        )
        if dtype.hasobject:
            raise Damaged(f"{what} holds pickled objects, which could run code")
        if not fits or dtype.kind not in kinds:
            raise Damaged(f"{what} is {shape_text(found) or 'one'} {dtype.name}")
        size = math.prod(found) * dtype.itemsize
        if size + file.tell() != length:
            raise Damaged(f"{what} is not as long as its header says")
        if max(size, math.prod(found)) > MAX_BYTES:
            raise Damaged(f"{what} is over the limit of {MAX_BYTES / 1e9:g} GB")
        file.seek(0)
        return np.asarray(npy_format.read_array(file, allow_pickle=False))
