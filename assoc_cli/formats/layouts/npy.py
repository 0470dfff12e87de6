"""NumPy's .npy files."""

import io
import math
import warnings
from typing import Any

import numpy as np
from numpy.lib.format import read_array_header_1_0, read_array_header_2_0, read_magic
from numpy.typing import NDArray

from ...patterns import Patterns
from .assemble import assemble
from .grid import Grid, Layout
from .notation import Notation
from .reading import Reading

MAGIC = b"\x93NUMPY"


def load_array(data: bytes, reading: Reading) -> NDArray[Any]:
    """The array, as a view of `data`: nothing is unpickled, nor allocated on a header's word."""
    file = io.BytesIO(data)
    try:
        is_first_version = read_magic(file)[0] == 1
        read_header = read_array_header_1_0 if is_first_version else read_array_header_2_0
        with warnings.catch_warnings(action="ignore"):
            shape, is_fortran, dtype = read_header(file)
    except Exception as error:  # The header is Python source, and fails in as many ways.
        raise reading.error("not a .npy file, or damaged. Save it with numpy.save.") from error
    if dtype.kind not in "biuf":
        raise reading.error(f"it holds {dtype.name} values. Save an array of numbers.")
    if not 1 <= len(shape) <= 3 or min(shape) < 1:
        raise reading.error(f"its shape is {shape}. Save a filled array of 1 to 3 dimensions.")
    count = math.prod(shape)
    reading.limit_cells(count)
    if count * dtype.itemsize != len(data) - file.tell():
        raise reading.error("its length is not what its header says. Save one array again.")
    values = np.frombuffer(data, dtype, count, file.tell())
    return values.reshape(shape, order="F" if is_fortran else "C")


def read_npy(data: bytes, reading: Reading) -> Patterns:
    """A stack of pictures, or a table to be cut as one in a text file would be."""
    values = load_array(data, reading)
    notation = Notation(reading.ink)
    symbols = np.zeros(values.shape, np.uint8)
    while not symbols.all():
        value = values.flat[int(symbols.argmin())].item()
        if (symbol := notation.cell(value)) is None:
            raise reading.error(notation.complaint([value]))
        symbols[values == value] = ord(symbol)
    layout = Layout.PICTURE if values.ndim == 3 else Layout.TABLE
    pictures = symbols.reshape((1,) * (3 - values.ndim) + values.shape)
    grids = [Grid([row.tobytes().decode() for row in rows], layout=layout) for rows in pictures]
    return assemble(grids, notation, reading)
