"""Splitting a line of a table into fields, and reading a field as a number."""

import csv
import re

DELIMITERS = "\t;|,"

_FRAMED = re.compile(r"\s*[|(]([^|()]{2,})[|)][,;]?\s*")
_SEP_LINE = re.compile(r'\A"?sep=."?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_QUOTED = re.compile(r'"[^"]*"')
# No leading zeros: 0001 is a row of four cells, not the number one.
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:[.,][0-9]*)?)(?:[eE][-+]?[0-9]+)?")


def plain(text: str) -> str:
    """Text with the minus signs and spaces of a word processor turned into the keyboard's."""
    if not text.isascii():
        for fancy, typed in zip("\u2212\u2013\u00a0\u202f\u3000", "--   ", strict=True):
            text = text.replace(fancy, typed)
    return text


def without_sep_line(text: str) -> str:
    """The text with Excel's opening `sep=;` emptied, so that lines keep their numbers."""
    return _SEP_LINE.sub("", text, count=1)


def unframed(line: str) -> str:
    """The inside of `|#..#|` or `(1, -1),`. A lone `(1)` stays: it is an accountant's -1."""
    framed = _FRAMED.fullmatch(line)
    return framed[1] if framed else line


def delimiter_of(line: str) -> str | None:
    """What separates the line's fields, or None if only spaces can."""
    bare = _QUOTED.sub("", line) if '"' in line else line
    present = [mark for mark in DELIMITERS if mark in bare]
    # With decimal commas there is one comma more than there are delimiters.
    return max(present, key=lambda mark: bare.count(mark) - (mark == ","), default=None)


def split_fields(line: str) -> list[str]:
    """The line's fields, unquoted. Empty ones are kept, and so may be the spaces around one."""
    delimiter = delimiter_of(line)
    if '"' not in line:
        return line.split(delimiter)
    try:
        return next(
            csv.reader([line.strip(" ")], delimiter=delimiter or " ", skipinitialspace=True)
        )
    except csv.Error:
        return [line]


def is_blank(line: str) -> bool:
    """Whether it holds only spaces or empty fields."""
    return not line.strip().strip(DELIMITERS + ' "\x1a')


def trim_delimiters(line: str) -> str:
    """The line without the empty fields that a spreadsheet leaves at its end."""
    trimmed = line.rstrip(DELIMITERS + " ")
    return line if not line[len(trimmed) :].strip(" ") else trimmed


def number(field: str) -> float | None:
    """The value of 1, +1, -1.0, 1,0 or 1e+00; None for anything else."""
    text = plain(field).strip()
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
