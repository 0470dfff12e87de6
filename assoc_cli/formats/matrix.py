"""Reading a weight matrix from typed text or a .npy file."""

import math
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import AssocError, counted
from .files import decode, display_name, read_bytes
from .npy import MAGIC
from .patterns.arrays import load_npy
from .patterns.code import SCRIPTS
from .patterns.fields import counts_up, plain, split_fields, trim_delimiters, unwrapped
from .patterns.source import MAX_LINES, Source, excerpt

Rows = list[tuple[int, list[str]]]
"""The line and the fields of each row."""

# A comment starts with #, % or //, but not at a spreadsheet's #DIV/0! or a percentage.
_REMARK = re.compile(r"(?:#(?![\w/]+[!?](?![^,;\s])|N/A\b|#+[,;\t])|(?<!\d)%|//).*")
_NOT_VALUES = re.compile(r"^[ \t]*\w+[ \t]*=|[\w.]{1,30}\(|[()]", re.MULTILINE)
_ACCOUNTANTS = re.compile(r"(?<![\w-])\(\d+(?:\.\d+)?\)")
_WORD = re.compile(r"(?!(?:nan|inf|infinity)$)[^\W\d].*", re.IGNORECASE)


def read_matrix(path: str | Path, encoding: str | None = None) -> Floats:
    """Read a .npy file, or rows of decimals and fractions, with or without brackets."""
    source, data = Source(display_name(path)), read_bytes(path)
    if Path(path).suffix.lower() == ".npy" or data.startswith(MAGIC):
        values = load_npy(data, source)
        if values.ndim != 2 or not values.size or not np.isfinite(values).all():
            raise source.error("not a matrix of finite numbers. Save a 2-D array without NaN.")
        return values.astype(np.float64)
    text = plain(unwrapped(decode(data, source.where, encoding)))
    source.limit(text.count("\n") + text.count("["), MAX_LINES, "lines")
    text = _REMARK.sub("", text)
    if found := _ACCOUNTANTS.search(text):
        problem = f"{excerpt(found[0])} may be an accountant's negative number."
        raise source.error(f"{problem} Write it with a sign.", text.count("\n", 0, found.end()) + 1)
    try:
        return _typed(_NOT_VALUES.sub("", text).replace("{", "[").replace("}", "]"), source)
    except AssocError as error:
        if Path(path).suffix.lower() in SCRIPTS and len(re.findall(r"[^\W\d]\w+", text)) > 4:
            raise source.error(
                "it is a program. Paste just its matrix into a text file."
            ) from error
        raise


def _typed(text: str, source: Source) -> Floats:
    if not (rows := _rows(text)):
        raise source.error("there are no numbers in it. Write a row of the matrix on each line.")
    return _values(rows, source) if "[" in text or not rows[1:] else _without_labels(rows, source)


def _rows(text: str) -> Rows:
    """Split the text into rows: at inner brackets, or else at line ends and MATLAB's semicolons."""
    if text.count("[") > 1:
        pieces = re.split(r"[\[\]]", text)
    else:  # In `0;1` and `0,5;1`, semicolons only separate values.
        ends_rows = re.search(r"\[|[^;\s][ \t]+[^;\s]|,[^;\n,]*,", text)
        pieces = re.split(r"(?<=[\n;])" if ends_rows else r"(?<=\n)", re.sub(r"[\[\]]", " ", text))
    rows, line = [], 1
    for piece in pieces:
        row = trim_delimiters(piece.replace("\n", " ").strip()).strip("| ")
        has_decimal_commas = " " in row and not re.search(r'[;\t|"]|,\s|\s,', row)
        fields = row.split() if has_decimal_commas else [f.strip() for f in split_fields(row)]
        rows += [(line, fields)] if any(fields) else []
        line += piece.count("\n")
    return rows


def _without_labels(rows: Rows, source: Source) -> Floats:
    """Leave out the headings above the weights, and the index beside them."""
    top, left, width = rows[0][1], [fields[0] for _, fields in rows[1:]], len(rows[-1][1])
    if len(top) == width - 1 > 1 and (_are_words(top) or counts_up(top)):
        top = ["", *top]  # R and a printed data frame have no heading over the index.
    is_named_row = _are_words([top[0], *left]) and len(rows) == width - 1
    has_corner = not top[0] or (_are_words(top[:1]) and not is_named_row)
    are_labels = _are_words(top[1:] or top) or (has_corner and width > 1 and counts_up(top[1:]))
    has_header = len(top) == width and are_labels
    is_weight = has_header and re.fullmatch(r"\D*[^\s\d]\d+", top[0])  # a heading such as w1
    is_corner_apart = has_header and not is_weight and (not top[0] or top[-1][-1:].isdigit())
    has_index = _are_words(left) or bool(is_corner_apart and counts_up(left))
    values = _values([(line, fields[has_index:]) for line, fields in rows[has_header:]], source)
    if np.array_equal(values, values.T):
        return values
    if not has_header and _is_numbering(top[has_index:], len(values), "row", source):
        return values[1:]
    first = [fields[0] for _, fields in rows[has_header:]]
    may_be_index = not has_index and not is_weight
    return (
        values[:, 1:] if may_be_index and _is_numbering(first, width, "column", source) else values
    )


def _is_numbering(fields: list[str], across: int, side: str, source: Source) -> bool:
    """Tell whether the first row or column is an index. `across` counts the rows or columns."""
    # 0 1 and 1 2 are common weights, so two numbers are suspect only above several more rows.
    if len(fields) < (2 if side == "row" and across > 2 else 3) or not counts_up(fields):
        return False
    if across - 1 == len(fields) > 2:
        return True
    raise source.error(
        f"the first {side} counts up ({', '.join(fields[:3])}), so it may be labels or weights. "
        "Delete it if it is labels; if it is weights, put [ and ] around the matrix."
    )


def _are_words(fields: list[str]) -> bool:
    return bool(fields) and all(map(_WORD.fullmatch, fields))


def _values(rows: Rows, source: Source) -> Floats:
    width = len(rows[0][1])
    for line, fields in rows:
        if not fields or len(fields) != width:
            problem = f"this row has {counted(len(fields), 'value')} and the first {width}."
            raise source.error(f"{problem} Give every row a number in every place.", line)
    return np.array([[_value(field, line, source) for field in fields] for line, fields in rows])


def _value(field: str, line: int, source: Source) -> float:
    numerator, slash, denominator = field.replace(",", ".").partition("/")
    with suppress(ValueError, ZeroDivisionError):
        if math.isfinite(value := float(numerator) / (float(denominator) if slash else 1)):
            return value
    fix = "Write values such as 2, -0.5 or 1/3, under at most one row of headings."
    raise source.error(f"{excerpt(field)} is not a finite number. {fix}", line)
