"""Binary files of numbers: NumPy's .npy and .npz, MATLAB's .mat, MNIST's idx, and workbooks."""

import io
import pickle
import struct
import subprocess
import sys
import zlib
from dataclasses import replace
from typing import Any
from zipfile import ZipFile

import numpy as np

from ...arrays import Numbers
from ...errors import Damaged
from ..files import MAX_FILE_BYTES, read_bytes
from ..npy import MAX_BYTES, read_array
from .parse import unzipped
from .source import MAX_LINES, Block, NoPatterns, Source, excerpt
from .tree import LABELS, Tree, read_variables

# SciPy's parser can crash on a damaged file, so it gets a process of its own.
_LOAD_MAT = """import io, pickle, sys, scipy.io
file = io.BytesIO(sys.stdin.buffer.read())
try:
    arrays = scipy.io.loadmat(file, simplify_cells=True)
except MemoryError:
    raise
except Exception:
    arrays = None
sys.stdout.buffer.write(pickle.dumps(arrays))"""

_MAT_HEADER, _MAT_COMPRESSED = 128, 15


def load_npy(data: bytes, source: Source) -> Numbers:
    """Return the array of numbers in a .npy file."""
    with source.parsing("not a .npy file, or damaged", "Save an array of numbers with numpy.save."):
        return read_array(io.BytesIO(data), len(data), "its array", "biuf")


def read_npy(data: bytes, source: Source) -> list[Block]:
    """Read a .npy file: a vector, a table or a stack of pictures."""
    if not isinstance(array := _as_tree(load_npy(data, source), source), np.ndarray):
        raise source.error("its array is empty, or no (patterns, rows, columns). Save it as that.")
    return [Block(np.atleast_2d(array), None, "table")]


def read_idx(data: bytes, source: Source) -> list[Block]:
    """Read MNIST's format, with the labels that lie beside it under the matching name."""
    if (array := _idx_array(data, source)).ndim == 1:
        raise NoPatterns(f"{source.where}: it holds only labels. Name just the file of images.")
    block = Block(array, None, "table")
    if source.path and "images" in (name := source.path.name):
        path = source.path.with_name(name.replace("images", "labels").replace("idx3", "idx1"))
        if path.is_file():
            other = replace(source, where=str(path))
            labels = _idx_array(unzipped(read_bytes(path), other), other)
            if labels.shape != array.shape[:1]:
                raise other.error(f"it is not the {len(array):,} labels of {name}. Move it away.")
            source.note(f"took the labels from {path.name}.")
            block.labels = [*map(str, labels.tolist())]
    return [block]


def _idx_array(data: bytes, source: Source) -> Numbers:
    with source.parsing("the idx file is damaged", "Fetch it again."):
        shape = struct.unpack_from(f">{data[3]}I", data, 4)
        if not all(shape):
            raise Damaged("its array is empty")
        return np.frombuffer(data, np.uint8, offset=4 + 4 * len(shape)).reshape(shape)


def read_zip(data: bytes, source: Source) -> list[Block]:
    """Read an .npz or a workbook, which are both zip archives."""
    with source.parsing(
        "the archive is damaged", "Save it with only numbers and text, as .astype(str) gives."
    ):
        archive = ZipFile(io.BytesIO(data))
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        most = MAX_FILE_BYTES if "xl/workbook.xml" in sizes else MAX_BYTES
        source.limit(sum(sizes.values()), most, "bytes once unpacked")
        if "xl/workbook.xml" in sizes:
            from .workbook import read_workbook

            return read_workbook(data, archive, source)
        if not all(name.endswith(".npy") for name in sizes):
            raise source.error("it is an archive, but no .npz or .xlsx. Unpack it, or save as CSV.")
        arrays = {
            name.removesuffix(".npy"): read_array(archive.open(name), size, excerpt(name), "biufUS")
            for name, size in sizes.items()
        }
    return read_variables(_as_tree(arrays, source), source)


def read_mat(data: bytes, source: Source) -> list[Block]:
    """Read the variables of a MATLAB file of version 5 to 7."""
    with source.parsing("it is damaged", "Save it with save(name, '-v7')."):
        source.limit(_mat_size(data), MAX_BYTES, "bytes once unpacked")
        arrays = _load_mat(data, source)
        arrays = _as_tree({name: arrays[name] for name in arrays if name[:2] != "__"}, source)
    fields = next(iter(arrays.values())) if len(arrays) == 1 else None
    if isinstance(fields, dict) and any(
        LABELS.search(k) and type(fields[k]) is not str for k in fields
    ):
        arrays = fields  # A struct of a set and its labels is as good as two variables.
    source.is_matlab = True
    for name, array in arrays.items():
        # MATLAB stacks pictures along the last axis, but a file saved from Python may not.
        if getattr(array, "ndim", 0) == 3 and array.shape[1:] != source.wanted:
            first, middle, last = array.shape
            is_last = (first, middle) == source.wanted or not first != middle == last
            index = "(:, :, k)" if is_last else "(k, :, :)"
            source.note(f"read {excerpt(name)}{index} as pattern k.")
            arrays[name] = np.moveaxis(array, 2, 0) if is_last else array
    return read_variables(arrays, source)


def _load_mat(data: bytes, source: Source) -> Any:
    """Run SciPy's parser. Only its own complaint, or its crash, says that the file is damaged."""
    command = [sys.executable, "-P", "-c", _LOAD_MAT]
    try:
        child = subprocess.run(command, input=data, capture_output=True)
    except OSError as error:
        raise source.error(f"SciPy's reader could not start: {error.strerror}.") from error
    if child.returncode in (1, -9):  # a Python error, or the system's kill
        cause = (child.stderr.decode(errors="replace").splitlines() or ["it was killed"])[-1]
        raise source.error(f"SciPy's reader failed ({cause}). Check SciPy, and the free memory.")
    return pickle.loads(child.stdout)


def _mat_size(data: bytes) -> int:
    """Add up the sizes of a MATLAB file's variables, from the tag that each starts with."""
    total, position, tag = 0, _MAT_HEADER, "<II" if data[126:128] == b"IM" else ">II"
    while position < len(data):
        kind, size = struct.unpack_from(tag, data, position)
        start, position = data[position + 8 : position + 1024], position + 8 + size
        if kind == _MAT_COMPRESSED:
            _, size = struct.unpack(tag, zlib.decompressobj().decompress(start, 8))
        total += size
    return total


def _as_tree(value: Any, source: Source) -> Tree:
    """Keep arrays of numbers, and turn text, MATLAB's cells and its structs into a tree."""
    if isinstance(value, dict):
        return {key: _as_tree(item, source) for key, item in value.items()}
    if hasattr(value, "toarray"):  # a sparse matrix
        source.limit(value.shape[0] * value.shape[1])
        value = value.tocsc()
        value.check_format()  # a damaged index would be followed out of bounds
        value = value.toarray()
    if not isinstance(value, np.ndarray) or not value.ndim:
        return [_as_tree(item, source) for item in value] if isinstance(value, list) else str(value)
    if value.dtype.kind in "OUS":
        source.limit(value.size, MAX_LINES, "strings")
        return [_as_tree(v.decode("latin-1") if isinstance(v, bytes) else v, source) for v in value]
    source.limit(value.size)
    if source.preparation.shades and value.shape[3:] == (3,) and value.dtype.kind in "iuf":
        return value if value.size else []  # colour pictures
    value = value.squeeze() if value.ndim > 3 else value  # such as (patterns, rows, columns, 1)
    return value if value.size and 1 <= value.ndim <= 3 and value.dtype.kind in "biuf" else []
