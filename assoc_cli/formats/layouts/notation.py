"""Which symbols are on and which are off.

However a row was written, it becomes a string of one symbol per cell: `1, -1.0, +1` is `1-1`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from .fields import DELIMITERS, delimiter_of, number, plain, split_fields, trim_delimiters, unframed
from .reading import excerpt

INK = "#*Xx1+@█▓■●◼⬛"
BACKGROUND = ".0-_·░□○◻⬜"
UNKNOWN = "?"
EMPTY = "\0"
"""A field with nothing in it: background in a sheet of X's, and a mistake among numbers."""
EMPTY_COMPLAINT = "a cell is empty. Fill it in, with ? if it is unknown."

_NUMBERS = {1.0: "1", 0.0: "0", -1.0: "-"}
_WORDS = {"true": "1", "false": "0", "": EMPTY}
_SIGNED = re.compile(r"(?:[-+]?1|[ ?])+")


class Notation:
    """The symbols of one file.

    Args:
        ink: the user's --ink, as characters or as one number. Every other symbol is then off.
        lines: the text in which to look for a background that is none of the usual ones.
    """

    def __init__(self, ink: str | None = None, lines: Sequence[str] = ()) -> None:
        self._numbers = dict(_NUMBERS)
        if ink and (value := number(ink)) is not None and len(ink) > 1:
            ink = self._numbers.setdefault(value, "#")
        self.is_custom = bool(ink)
        self.on = frozenset(ink or INK)
        self.off = frozenset(INK + BACKGROUND + _companion(ink, lines)) - self.on
        self._drawable = self.on | self.off | {UNKNOWN, " "}
        self._unmistakable = self._drawable - set(f"01 {DELIMITERS}")
        self._known: dict[object, str] = {}
        # -1-1 1-1 is four numbers, unless the file also has dashes that stand alone.
        self._is_signed = not any("--" in line and "1" in line for line in lines)

    def cell(self, field: object) -> str | None:
        """The symbol that one field or number stands for."""
        text = plain(str(field)).strip()
        if text in self._drawable:
            return text
        value = number(text)
        return _WORDS.get(text.lower()) if value is None else self._numbers.get(value)

    def cells(self, fields: Sequence[object]) -> str | None:
        """A symbol for each field, if all are cells."""
        try:
            return "".join(map(self._known.__getitem__, fields))
        except KeyError:
            for field in set(fields):
                if (symbol := self.cell(field)) is None:
                    return None
                self._known[field] = symbol
            return self.cells(fields)

    def row(self, line: str) -> str | None:
        """A line's symbols, if it holds only cells. Spaces stay while they may be background."""
        if self._unmistakable.issuperset(line):
            return line
        line = trim_delimiters(unframed(plain(line)))
        if '"' in line or delimiter_of(line):
            fields = split_fields(line)
            filled = [field for field in fields if field.strip()]
            row = self.cells(fields)
            return self._packed(filled[0]) if row is None and len(filled) == 1 else row
        if self.off.isdisjoint(line) and "+1" not in line and self._drawable.issuperset(line):
            return line
        return self.cells(line.split()) or self._packed(line)

    def _packed(self, line: str) -> str | None:
        if self._is_signed and "-1" in line and _SIGNED.fullmatch(line):
            return line.replace("-1", "-").replace("+1", "1")
        if len(line.split()) > 1 and not self.off.isdisjoint(line):
            return None  # Pictures side by side, or a number such as 10 among the cells.
        return line if self._drawable.issuperset(line) else None

    def complaint(self, fields: Iterable[object]) -> str:
        """What to say of fields that are not all cells."""
        strays = [field for field in fields if self.cell(field) is None]
        stray = str(strays[0] if strays else "this row")
        if stray.strip() in ("->", "=>", "→"):
            return "an arrow needs cells on both sides. Write a name before a colon: `A: 1 0 1`."
        if len(stray) > 2 and self.row(stray) and (stray.isdigit() or number(stray) is None):
            return (
                f"{excerpt(stray)} is several cells, but not the whole row. Separate all the "
                "cells or none, and put patterns one under another, or -> before a BAM's target."
            )
        is_packed_row = 2 * sum(symbol in self._drawable for symbol in stray) >= len(stray)
        if is_packed_row and number(stray) is None:
            stray = next((symbol for symbol in stray if symbol not in self._drawable), stray)
        return (
            f"{excerpt(stray)} is neither on nor off. Write on as # or 1, off as . or 0 or -1, "
            "and unknown as ?, or name what is on with --ink."
        )


def _companion(ink: str | None, lines: Sequence[str]) -> str:
    """The one other character that rows with ink are made of, such as the O of X and O."""
    if not ink:
        return ""
    ignored = set(ink + DELIMITERS + UNKNOWN + ' "')
    inked = islice((set(line) for line in lines if any(symbol in line for symbol in ink)), 1000)
    others = ["".join(symbols - ignored) for symbols in inked]
    for symbol, count in Counter(other for other in others if len(other) == 1).most_common(1):
        if 4 * count > len(others):
            return symbol
    return ""
