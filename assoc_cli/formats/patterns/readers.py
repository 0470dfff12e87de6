"""The table of readers. Each parses a file's bytes into blocks, and loads only when it is met."""

import gzip
import io
import re
from functools import cache
from pkgutil import resolve_name

from ..files import MAX_FILE_BYTES, decode
from .code import SCRIPTS
from .source import Block, Source
from .text import read_text

_READERS = {  # each with its suffixes, and the bytes that such a file starts with
    "patterns.arrays:read_npy": ((".npy",), (b"\x93NUMPY",)),
    "patterns.arrays:read_zip": ((".npz", ".xlsx", ".xlsm"), (b"PK\x03\x04",)),
    "patterns.arrays:read_mat": ((), (b"MATLAB 5",)),
    "font:read_font": ((".bdf", ".pcf"), (b"STARTFONT", b"\x01fcp")),
    "patterns.images:read_image": ((), (b"\x89PNG",)),
}
_TEXT = (".yaml", ".yml", ".json", ".txt", ".csv", ".tsv", ".dat", ".data")
SUFFIXES = {*_TEXT, *(suffix for suffixes, _ in _READERS.values() for suffix in suffixes)}

_REFUSALS = {
    ".xls": "it is a workbook of the old kind. Save it as .xlsx or CSV.",
    ".pkl .pickle .p": "it is a pickle, which could run code. Save its arrays with numpy.savez.",
    ".h5 .hdf5": "it is an HDF5 file. Save its arrays with numpy.savez.",
    ".ttf .otf": "it is a scalable font. Draw from it with `text=` and `font=`.",
    ".hex": "it is a font in Unifont's hex format. Convert it to BDF, as hex2bdf does.",
    ".jsonl": "it has a JSON value on each line. Put commas between them, and [ ] around all.",
    ".ipynb": "it is a notebook. Export it as a .py script, or paste its lists into a text file.",
}
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19]")
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4}")


def parse(data: bytes, suffix: str, source: Source) -> list[Block]:
    """Find the file's reader, by its first bytes or else its suffix, and run it."""
    if not data or data.isspace():
        raise source.error("it is empty. Draw each pattern as rows of # and . cells.")
    readers = [name for name, (_, starts) in _READERS.items() if data.startswith(starts)]
    readers += [name for name, (suffixes, _) in _READERS.items() if suffix in suffixes]
    for suffixes, refusal in _REFUSALS.items():
        if suffix in suffixes.split() and not readers:
            raise source.error(refusal)
    if readers or is_image(suffix):
        reader = readers[0] if readers else "patterns.images:read_image"
        return resolve_name(f"assoc_cli.formats.{reader}")(data, source)
    if data.startswith(b"MATLAB 7") or b"\n# ndims: " in data:
        raise source.error(
            "it is a .mat file of version 7.3, or 3-D text from Octave. Use save -v7."
        )
    if not source.encoding and _CONTROL_BYTES.search(data, 0, 1000) and not _WIDE_TEXT.match(data):
        raise source.error(
            "it is not text, but a binary file of a kind that assoc does not read. Save the "
            "patterns as CSV, .npy, .mat (version 5 to 7) or images."
        )
    return read_text(decode(data, source.where, source.encoding), suffix, source)


@cache
def is_image(suffix: str) -> bool:
    if suffix in ("", *SUFFIXES, *SCRIPTS):
        return False
    from PIL import Image

    return Image.registered_extensions().get(suffix) in Image.OPEN


def unzipped(data: bytes, source: Source) -> bytes:
    """Unpack gzip data within the limit on a file's size. Other data stays as it is."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    # The trailer states the size, so that most oversized files need no unpacking.
    size = int.from_bytes(data[-4:], "little")
    if size <= MAX_FILE_BYTES or size > 1032 * len(data):  # which only a cut file would state
        with source.parsing("the gzip file is damaged", "Fetch or pack it again."):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
        size = len(data)
    source.limit(size, MAX_FILE_BYTES, "bytes once unpacked")
    return data
