"""Splitting a line into fields, and reading a field as a number."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress

DELIMITERS = "\t;|,"

COMMENT = re.compile(r"\s*(?:#+|//|%)\s+(?=\w\w|\w[^#.]*$)")
"""A comment marker, followed by words. `# o . #` is no comment, but a row with a stray symbol."""

SIZE = re.compile(r"[1-9][0-9]{0,8}(?:(?:\s*[x×,;]\s*|\s+)[1-9][0-9]{0,8}){1,2}")
"""A size header: rows, columns and perhaps the count, in any order."""

_FRAMED = re.compile(r"\s*[|(]([^|()]{2,})[|)][,;]?\s*")
_WRAPPINGS = {  # each a quick test, and the expression to remove
    "sep=": r'\A"?sep=."?[,;\t]*$',
    "```": r"^```\w* *$",
    ">>> ": r"^(?:>>>|\.\.\.) ",
    "# type: ": r"^# (?:name: |type: (?:bool )?matrix$|(?:rows|columns): \d+$)",
}
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t])"(?:[^"]|"")*+$')
_QUOTED = re.compile(r'"[^"]*"')
# No leading zeros: 0001 is a row of four cells, not the number one.
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]*)(?:[.,][0-9]*)?(?:[eE][-+]?[0-9]+)?")


def plain(text: str) -> str:
    """Replace typographic minus signs and spaces with ASCII ones."""
    if not text.isascii():
        for fancy, typed in zip("\u2212\u2013\u00a0\u202f\u3000", "--   ", strict=True):
            text = text.replace(fancy, typed)
    return text


def unwrapped(text: str) -> str:
    """Remove what Excel, Markdown, Python's prompt or Octave added. Lines keep their numbers."""
    for mark, wrapping in _WRAPPINGS.items():
        text = re.sub(f"(?m){wrapping}", "", text) if mark in text else text
    return text


def with_whole_records(lines: list[str]) -> list[str]:
    """Join a record that a quoted line break splits. The lines after it keep their numbers."""
    odd = [at for at, line in enumerate(lines) if line.count('"') % 2]
    for start, end in zip(odd[::2], odd[1::2], strict=False):
        record = " ".join(lines[start : end + 1])
        if _OPEN_QUOTE.search(lines[start]) and delimiter_of(record):
            lines[start : end + 1] = [record, *[""] * (end - start)]
    return lines


def unframed(line: str) -> str:
    """Strip the frame from `|#..#|` or `(1, -1),`, but not `(1)`, which may mean -1."""
    framed = _FRAMED.fullmatch(line)
    return framed[1] if framed else line


def delimiter_of(line: str) -> str | None:
    """Find what separates the line's fields, or None if only spaces can."""
    bare = _QUOTED.sub("", line) if '"' in line else line
    present = [mark for mark in DELIMITERS if mark in bare]
    # With decimal commas there is one comma more than there are delimiters.
    return max(present, key=lambda mark: bare.count(mark) - (mark == ","), default=None)


def split_fields(line: str) -> list[str]:
    """Split a line into unquoted fields, keeping the empty ones."""
    delimiter = delimiter_of(line)
    if '"' not in line:
        return line.split(delimiter)
    with suppress(csv.Error):
        [fields] = csv.reader([line.strip(" ")], delimiter=delimiter or " ", skipinitialspace=True)
        return fields
    return [line]


def is_blank(line: str) -> bool:
    """Tell whether a line holds only spaces or empty fields."""
    return not line.strip().strip(DELIMITERS + ' "\x1a')


def trim_delimiters(line: str) -> str:
    """Remove the empty fields that a spreadsheet leaves at the end of a line."""
    trimmed = line.rstrip(DELIMITERS + " ")
    return line if not line[len(trimmed) :].strip(" ") else trimmed


def number(field: str) -> float | None:
    """Read 1, +1, -1.0, 1,0 or 1e+00 as a number, and anything else as None."""
    text = plain(field).strip()
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def counts_up(fields: Sequence[str]) -> bool:
    """Tell whether the fields are 0, 1, 2... or 1, 2, 3..., as an index is."""
    return any(all(number(f) == n for n, f in enumerate(fields, start)) for start in (0, 1))
