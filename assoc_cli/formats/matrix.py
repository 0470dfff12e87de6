"""A weight matrix as a student types it."""

import math
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import counted
from .files import decode, display_name, read_bytes
from .layouts import npy
from .layouts.fields import delimiter_of, is_blank, plain, split_fields, trim_delimiters
from .layouts.reading import MAX_LINES, Reading, excerpt

_NOISE = re.compile(r"(?:#|%|//).*|^[ \t]*\w+[ \t]*=|[\w.]{1,30}\(|[()]", re.MULTILINE)


def read_matrix(path: str | Path, encoding: str | None = None) -> NDArray[np.float64]:
    """A .npy file, or rows of decimals and fractions, with or without brackets."""
    reading = Reading(display_name(path))
    data = read_bytes(path)
    if Path(path).suffix.lower() == ".npy" or data.startswith(npy.MAGIC):
        values = npy.load_array(data, reading)
        if values.ndim != 2 or not np.isfinite(values).all():
            raise reading.error("not a matrix of finite numbers. Save a 2-D array without NaN.")
        return values.astype(np.float64)

    text = plain(decode(data, reading.where, encoding))
    reading.limit(text.count("\n") + text.count("["), MAX_LINES, "lines")
    rows: list[NDArray[np.float64]] = []
    for line, row in _rows(_NOISE.sub("", text)):
        fields = _fields(trim_delimiters(row.strip()).strip("| "))
        rows.append(np.array([_value(field, line, reading) for field in fields]))
        if len(fields) != len(rows[0]):
            raise reading.error(
                f"this row has {counted(len(fields), 'value')} and the first {len(rows[0])}. "
                "Make the rows the same length.",
                line,
            )
    if not rows or not len(rows[0]):
        raise reading.error("there are no numbers in it. Write a row of the matrix on each line.")
    return np.array(rows)


def _rows(text: str) -> list[tuple[int, str]]:
    """Each row and its line. Inner brackets hold a row; else a line or a semicolon ends one."""
    text = text.replace("{", "[").replace("}", "]")
    if text.count("[") > 1:
        pieces = re.split(r"[\[\]]", text)
    else:
        # A semicolon ends a row in `[0 1; 1 0]`, but separates values in `0;1` and `0,5;1`.
        ends_rows = "[" in text or any(
            _has_several(part) for part in text.replace("\n", ";").split(";")
        )
        pieces = re.split(r"(?<=[\n;])" if ends_rows else r"(?<=\n)", re.sub(r"[\[\]]", " ", text))
    rows, line = [], 1
    for piece in pieces:
        if not is_blank(piece.replace("\n", " ")):
            rows.append((line, piece.replace("\n", " ")))
        line += piece.count("\n")
    return rows


def _fields(row: str) -> list[str]:
    has_decimal_commas = delimiter_of(row) == "," and " " in row and not re.search(r",\s|\s,", row)
    return row.split() if has_decimal_commas else split_fields(row)


def _has_several(part: str) -> bool:
    return len(part.split()) > 1 or (delimiter_of(part) == "," and part.count(",") > 1)


def _value(field: str, line: int, reading: Reading) -> float:
    numerator, slash, denominator = field.replace(",", ".").partition("/")
    try:
        value = float(numerator) / (float(denominator) if slash else 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not math.isfinite(value):
        raise reading.error(
            f"{excerpt(field)} is not a finite number. Write values such as 2, -0.5 or 1/3, "
            "with no headings.",
            line,
        )
    return value
