"""Choosing a file's parser: by its first bytes, else by its suffix, else by how its text looks."""

import gzip
import io
import re
from functools import cache
from pkgutil import resolve_name

from ..files import MAX_FILE_BYTES, decode
from .code import SCRIPTS, notebook_code, read_code
from .drawing import Document, read_drawing
from .fields import plain, unwrapped, with_whole_records
from .pairing import arrow_tree, has_arrows
from .recall_output import from_csv, from_json
from .source import MAX_LINES, Block, Source
from .symbols import Symbols
from .table import arff_as_csv, read_table
from .tree import json_tree, read_document

# Each binary parser, with its suffixes and its first bytes. It is imported only when it is needed.
_PARSERS = {
    "patterns.arrays:read_npy": ((".npy",), (b"\x93NUMPY",)),
    "patterns.arrays:read_zip": ((".npz", ".xlsx", ".xlsm"), (b"PK\x03\x04",)),
    "patterns.arrays:read_mat": ((), (b"MATLAB 5",)),
    "patterns.arrays:read_idx": ((), (b"\0\0\x08\x01", b"\0\0\x08\x02", b"\0\0\x08\x03")),
    "font:read_font": ((".bdf", ".pcf"), (b"STARTFONT", b"\x01fcp")),
    "patterns.images:read_image": ((), (b"\x89PNG",)),
}
_TEXT = (".yaml", ".yml", ".json", ".txt", ".csv", ".tsv", ".dat", ".data")
SUFFIXES = {*_TEXT, *(suffix for suffixes, _ in _PARSERS.values() for suffix in suffixes)}

_REFUSALS = {
    ".xls": "it is a workbook of the old kind. Save it as .xlsx or CSV.",
    ".pkl .pickle .p": "it is a pickle, which could run code. Save its arrays with numpy.savez.",
    ".h5 .hdf5": "it is an HDF5 file. Save its arrays with numpy.savez.",
    ".ttf .otf": "it is a scalable font. Draw from it with `text=` and `font=`.",
    ".hex": "it is a font in Unifont's hex format. Convert it to BDF, as hex2bdf does.",
    ".jsonl": "it has a JSON value on each line. Put commas between them, and [ ] around all.",
}
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19]")
_UTF_16 = re.compile(rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4}")

# How each kind of text starts, or a line that only it has.
_JSON = re.compile(r'\s*(?:\[[\s\[]*)?\{\s*"|\s*\[[\s\[]*"')
_YAML = re.compile(
    r"""(?mx)^[ ]*(?:-[ ])?(?:"(?:[^"\\\n]|\\.)*+"|[^"\n:,;\t={]++):  # a key, then a block or list
    (?:[ ]+[|>\[]|[ ]*\n[ ]*-[ ](?:["'\[|]|\w+:|\S{2,}$))"""
)
_ASSIGNMENT = re.compile(r"""(?m)^[-\w. \t\[\]()*]{1,80}=[-\d* \t]{0,20}(?:[\w.]+\()?[\[({"']""")
_LIST = re.compile(
    r"""(?mx)^[ \t]*(?:[\w.]{1,30}\()?[\[{][\s\[{(]{0,400}(?:[-+]?\d[\d.]*[\s,;:]|'|np\.|array)
    |^[ \t]*\w[\w ()]{0,80}:[ \t]*\([\s(]{0,400}[-+]?[01][\s,;]  # Input: (1,"""
)


def parse(data: bytes, suffix: str, source: Source) -> list[Block]:
    """Parse a file's bytes, or refuse a kind of file that is not read."""
    if not data or data.isspace():
        raise source.error("it is empty. Draw each pattern as rows of # and . cells.")
    parsers = [name for name, (_, starts) in _PARSERS.items() if data.startswith(starts)]
    parsers += [name for name, (suffixes, _) in _PARSERS.items() if suffix in suffixes]
    for suffixes, refusal in _REFUSALS.items():
        if suffix in suffixes.split() and not parsers:
            raise source.error(refusal)
    if parsers or is_image(suffix):
        parser = parsers[0] if parsers else "patterns.images:read_image"
        return resolve_name(f"assoc_cli.formats.{parser}")(data, source)
    if data.startswith(b"MATLAB 7") or b"\n# ndims: " in data:
        raise source.error(
            "it is a .mat file of version 7.3, or 3-D text from Octave. Use save -v7."
        )
    if not source.encoding and _CONTROL_BYTES.search(data, 0, 1000) and not _UTF_16.match(data):
        raise source.error(
            "it is not text, but a binary file of a kind that assoc does not read. Save the "
            "patterns as CSV, .npy, .mat (version 5 to 7) or images."
        )
    return _parse_text(decode(data, source.where, source.encoding), suffix, source)


def _parse_text(text: str, suffix: str, source: Source) -> list[Block]:
    """Parse JSON, YAML, pairs with arrows, a program, a table or a drawing."""
    source.limit(text.count("[") + text.count("{"), MAX_LINES, "lists")
    if suffix == ".ipynb":
        text, suffix = notebook_code(json_tree(text, source), source)
    text = arff_as_csv(text) if suffix == ".arff" else unwrapped(text)
    is_yaml = suffix in (".yaml", ".yml")
    if suffix == ".json" or (not is_yaml and _JSON.match(text)):
        root = json_tree(text, source)
        return read_document(from_json(root) or root, source)
    source.limit(text.count("\n"), MAX_LINES, "lines")
    opening = plain(text[:20_000])
    is_code = suffix in SCRIPTS or _ASSIGNMENT.search(opening)
    if is_yaml or (_YAML.search(opening) and not is_code):
        from .yaml_tree import yaml_tree

        return read_document(yaml_tree(text, source), source)
    if suffix not in SCRIPTS and has_arrows(opening):
        return read_document(arrow_tree(plain(text), source), source)
    blocks = read_code(plain(text), suffix, source) if is_code or _LIST.search(opening) else []
    if not re.search(r"[ ,;\t]", opening[-1000:]):
        source.limit(len(text) - text.count("\n"))  # Refuse a huge drawing before any slow work.
    lines = with_whole_records(text.removesuffix("\n").split("\n"))
    return blocks if blocks or suffix in SCRIPTS else read_lines(lines, source)


def read_lines(lines: list[str], source: Source) -> list[Block]:
    """Parse lines as the CSV that `recall` prints, as a table, or else as a drawing."""
    if states := from_csv(lines, source):
        return read_document(states, source)
    if all(line.endswith(" ") for line in lines if line) and len({*map(len, lines)} - {0}) > 1:
        added = min(len(line) - len(line.rstrip(" ")) for line in lines if line)
        lines = [line[:-added] for line in lines]  # Spaces that even names end in are not cells.
    symbols = Symbols(source, lines)
    return read_table(lines, symbols, source) or read_drawing(
        Document(lines, symbols, source), source
    )


@cache
def is_image(suffix: str) -> bool:
    """Tell whether Pillow opens files with this suffix."""
    if suffix in ("", *SUFFIXES, *SCRIPTS):
        return False
    from PIL import Image

    return Image.registered_extensions().get(suffix) in Image.OPEN


def unzipped(data: bytes, source: Source) -> bytes:
    """Unpack gzip data within the limit on a file's size. Other data stays as it is."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    # The trailer states the size, so that most oversized files need no unpacking. Deflate packs
    # at most 1032 bytes into one, so a larger size is that of a damaged file.
    size = int.from_bytes(data[-4:], "little")
    if size <= MAX_FILE_BYTES or size > 1032 * len(data):
        with source.parsing("the gzip file is damaged", "Fetch or pack it again."):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
        size = len(data)
    source.limit(size, MAX_FILE_BYTES, "bytes once unpacked")
    return data
