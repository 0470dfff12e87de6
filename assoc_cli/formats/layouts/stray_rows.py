"""Rows drawn with a symbol that is not a cell, which would otherwise pass for names or rulers."""

import re
from collections import Counter

from .fields import split_fields, trim_delimiters, unframed
from .lines import Kind, Line, is_bare, width_of
from .notation import Notation
from .reading import Reading, excerpt

_IF_A_NAME = "If this line is a name, end it with a colon."


def refuse_stray_rows(lines: list[Line], notation: Notation, reading: Reading) -> None:
    """Words as wide as the rows are a row if, like a drawing, they use very few symbols."""
    rows = [line for line in lines[:5000] if line.kind is Kind.ROW]
    width = max(map(width_of, rows), default=0)
    if width < 2:
        return
    known = set("".join(row.text for row in rows)) & (notation.on | notation.off)
    words = [line for line in lines if line.kind in (Kind.WORDS, Kind.RULER) and is_bare(line)]
    as_wide = [(line, cells) for line in words if len(cells := _cells(line)) == width]
    alphabets = Counter(frozenset(cells) for cells in {cells for _, cells in as_wide})
    for line, cells in as_wide:
        strays = [cell for cell in dict.fromkeys(cells) if cell not in known]
        is_ruler = line.kind is Kind.RULER and known.isdisjoint(cells)
        recurs = len(set(cells)) == 2 < width and alphabets[frozenset(cells)] > 1
        if strays and not is_ruler and (len(strays) == 1 or recurs) and not notation.row(line.raw):
            raise reading.error(f"{notation.complaint(strays)} {_IF_A_NAME}", line.number)

    symbols = re.escape("".join(notation.on | notation.off))
    whole_row = re.compile(rf"(?<![\w{symbols}])[{symbols}]{{{width}}}(?![\w{symbols}])")
    ink = known & notation.on
    for line in words:
        # A row that shares its line with a name, a remark or quotes.
        for row in whole_row.findall(line.text) if 2 < width < len(line.text) else ():
            if not ink.isdisjoint(row):
                raise reading.error(
                    f"{excerpt(row)} looks like a row. Give it a line of its own. {_IF_A_NAME}",
                    line.number,
                )


def _cells(line: Line) -> tuple[str, ...]:
    """What its cells would be, if it were a row."""
    text = trim_delimiters(unframed(line.raw)).strip()
    fields = split_fields(text)
    return tuple(map(str.strip, fields) if len(fields) > 1 else text)
