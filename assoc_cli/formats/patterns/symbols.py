"""Which symbols are on and which are off.

However a row was written, it becomes a string of one symbol per cell: `1, -1.0, +1` is `1-1`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from ...arrays import Numbers
from .fields import DELIMITERS, delimiter_of, number, plain, split_fields, trim_delimiters, unframed
from .source import Source, excerpt

INK = "#*Xx1+@█▓■●◼⬛"
BACKGROUND = ".0-_·░□○◻⬜"
UNKNOWN = "?"
EMPTY = "\0"
"""A field with nothing in it: background in a sheet of X's, and a mistake among numbers."""
EMPTY_COMPLAINT = (
    "a cell is empty. Fill it in, with ? if it is unknown, or put pictures one under another."
)

_WORDS = {"true": "1", "false": "0", "": EMPTY, "none": UNKNOWN, "null": UNKNOWN, "nan": UNKNOWN}
_ADVICE = {"(1)": "Write an accountant's (1) as -1.", "->": "An arrow needs cells on both sides."}
_SIGNED = re.compile(r"(?:[-+]?1|[ ?])+")


class Shades(str):
    """A row of grey values, which passes for a row of off cells until the cutoff divides it."""

    values: Numbers


class Symbols:
    """The symbols of one file. Under the user's `ink`, every other symbol is off.

    Args:
        lines: the text in which to look for a background that is none of the usual ones.
    """

    def __init__(self, source: Source, lines: Sequence[str] = ()) -> None:
        self._has_shades = source.takes_shades
        self._numbers = {1.0: "1", 0.0: "0", -1.0: "-"}
        ink = None if self._has_shades else source.preparation.symbols
        if ink and (value := number(ink)) is not None and len(ink) > 1:
            ink = self._numbers.setdefault(value, "#")
        self.is_custom = bool(ink)
        self.on = frozenset(ink or INK)
        self.off = frozenset(INK + BACKGROUND + _background(ink, lines)) - self.on
        self._drawable = self.on | self.off | {UNKNOWN, " "}
        self._unmistakable = self._drawable - set(f"01 {DELIMITERS}")
        self._known: dict[object, str] = {}
        # -1-1 1-1 is four numbers, unless the file also has dashes that stand alone.
        self._is_signed = not any("--" in line and "1" in line for line in lines)

    def cell(self, field: object) -> str | None:
        """Find the symbol that one field or number stands for."""
        text = plain(str(field)).strip()
        if text in self._drawable:
            return text
        value = number(text)
        return _WORDS.get(text.lower()) if value is None else self._numbers.get(value)

    def cells(self, fields: Sequence[object]) -> str | None:
        """Find a symbol for each field, if all are cells."""
        try:
            return "".join(map(self._known.__getitem__, fields))
        except KeyError:
            for field in set(fields):
                if (symbol := self.cell(field)) is None:
                    return _shades(fields) if self._has_shades else None
                self._known[field] = symbol
            return self.cells(fields)

    def row(self, line: str) -> str | None:
        """Find a line's symbols, if it holds only cells. Spaces stay while they may be off."""
        if self._unmistakable.issuperset(line):
            return line
        line = trim_delimiters(unframed(plain(line)))
        if '"' in line or delimiter_of(line):
            fields = split_fields(line)
            if (row := self.cells(fields)) is not None:
                return row
            filled = [field for field in fields if field.strip()]
            return self._packed(filled[0]) if len(filled) == 1 else None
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
        """Say why these fields are not all cells."""
        texts = [str(field).strip() for field in fields]
        strays = [text for text in texts if self.cell(text) is None] or ["this row"]
        words = [text for text in strays if number(text) is None]
        stray = (words or strays)[0]
        if self._has_shades and not words:
            return EMPTY_COMPLAINT
        if all(len(text) > 2 and self.row(text) for text in strays) and "0" not in texts:
            return (
                f"{excerpt(stray)} is several cells, but not the whole row. Separate all the "
                "cells or none, and put patterns one under another, or -> before a BAM's target."
            )
        if not words:
            return (
                f"{excerpt(stray)} is neither on nor off. If these numbers are shades, say where "
                'they divide, as with `cutoff=128` or `cutoff="mean"`; else write on as 1 and '
                "off as 0 or -1, or name what is on with `ink=`."
            )
        if advice := _ADVICE.get(stray):
            return f"{stray} is neither on nor off. {advice}"
        if 2 * sum(symbol in self._drawable for symbol in stray) >= len(stray):
            stray = next((symbol for symbol in stray if symbol not in self._drawable), stray)
        return (
            f"{excerpt(stray)} is neither on nor off. Write on as # or 1, off as . or 0 or -1, "
            "and unknown as ?, or name what is on with `ink=`."
        )


def _shades(fields: Sequence[object]) -> Shades | None:
    if len(fields) == 1 and re.fullmatch("0[01]+|[01]{4,}", str(fields[0])):
        return None  # Packed cells.
    row = Shades("0" * len(fields))
    with suppress(ValueError, TypeError, OverflowError), np.errstate(over="ignore"):
        try:
            row.values = np.array(fields, np.float32)
        except ValueError:
            typed = (plain(str(f)).replace(",", ".").replace(UNKNOWN, "nan") for f in fields)
            row.values = np.array(list(typed), np.float32)
        return row
    return None


def _background(ink: str | None, lines: Sequence[str]) -> str:
    """Find the one other character that rows with ink are made of, such as the O of X and O."""
    if not ink:
        return ""
    ignored = set(ink + DELIMITERS + UNKNOWN + ' "')
    inked = islice((set(line) for line in lines if any(symbol in line for symbol in ink)), 1000)
    others = ["".join(symbols - ignored) for symbols in inked]
    counts = Counter(other for other in others if len(other) == 1)
    return "".join(symbol for symbol, count in counts.most_common(1) if 4 * count > len(others))
