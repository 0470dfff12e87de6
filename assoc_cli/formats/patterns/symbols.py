"""Which symbols are on and which are off, and turning rows of them into numbers.

A parser uses `Symbols` to rewrite each row, however it was typed, as one symbol per cell:
`1, -1.0, +1` becomes `1-1`. Once the whole file is parsed, `to_arrays` checks that its symbols are
consistent, decides whether spaces are cells, and makes the arrays.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from statistics import mode

import numpy as np

from ...arrays import Cells, Floats, Numbers
from ...errors import counted
from ...preparation import Preparation
from .fields import DELIMITERS, delimiter_of, number, plain, split_fields, trim_delimiters, unframed
from .source import Block, Source, excerpt

INK = "#*Xx1+@█▓■●◼⬛"
BACKGROUND = ".0-_·░□○◻⬜"
UNKNOWN = "?"
EMPTY = "\0"
"""A field with nothing in it: background in a sheet of X's, and a mistake among numbers."""
ALL_OFF = "every cell is off. If one of its symbols means on, name it with `ink=`."
EMPTY_COMPLAINT = (
    "a cell is empty. Fill it in, with ? if it is unknown, or put pictures one under another."
)

_WORDS = {"true": "1", "false": "0", "": EMPTY, "none": UNKNOWN, "null": UNKNOWN, "nan": UNKNOWN}
_ADVICE = {"(1)": "Write an accountant's (1) as -1.", "->": "An arrow needs cells on both sides."}
_SIGNED = re.compile(r"(?:[-+]?1|[ ?])+")


class RowOfShades(str):
    """A row of real `values`. Its text is a 0 for each, so parsers treat it as any other row."""

    values: Floats


class Symbols:
    """The symbols of one file. Under the user's `ink`, every other symbol is off.

    Args:
        lines: the file's text, in which to find an unusual off symbol, such as the O of X and O.
    """

    def __init__(self, source: Source, lines: Sequence[str] = ()) -> None:
        self._takes_shades = source.takes_shades
        self._float = _float_for(source)
        self._numbers = {1.0: "1", 0.0: "0", -1.0: "-"}
        ink = None if self._takes_shades else source.preparation.symbols
        if ink and (value := number(ink)) is not None and len(ink) > 1:
            ink = self._numbers.setdefault(value, "#")
        self.is_custom = bool(ink)
        self.on = frozenset(ink or INK)
        self.off = frozenset(INK + BACKGROUND + _unusual_background(ink, lines)) - self.on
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
                    return _row_of_shades(fields, self._float) if self._takes_shades else None
                self._known[field] = symbol
            return self.cells(fields)

    def row(self, line: str) -> str | None:
        """Find a line's symbols, if it holds only cells. Spaces are kept if they may be cells."""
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
        """Read a row with nothing between its cells, such as `#.#` or `1-11`."""
        if self._is_signed and "-1" in line and _SIGNED.fullmatch(line):
            return line.replace("-1", "-").replace("+1", "1")
        if len(line.split()) > 1 and not self.off.isdisjoint(line):
            return None  # Pictures side by side, or a number such as 10 among the cells.
        return line if self._drawable.issuperset(line) else None

    def complaint(self, fields: Iterable[object]) -> str:
        """Return the error message for fields that are not all cells."""
        texts = [str(field).strip() for field in fields]
        strays = [text for text in texts if self.cell(text) is None] or ["this row"]
        words = [text for text in strays if number(text) is None]
        stray = (words or strays)[0]
        if self._takes_shades and not words:
            return EMPTY_COMPLAINT
        if all(len(text) > 2 and self.row(text) for text in strays) and "0" not in texts:
            return (
                f"{excerpt(stray)} is several cells, but not the whole row. Separate all the "
                "cells or none, and put patterns one under another, or -> before a BAM's target."
            )
        if not words:
            return (
                f"{excerpt(stray)} is neither on nor off. If these numbers are shades, all on one "
                "scale, say where they divide, as with `cutoff=128`; else write on as 1 and off as "
                "0 or -1, or name what is on with `ink=`."
            )
        if advice := _ADVICE.get(stray):
            return f"{stray} is neither on nor off. {advice}"
        if 2 * sum(symbol in self._drawable for symbol in stray) >= len(stray):
            stray = next((symbol for symbol in stray if symbol not in self._drawable), stray)
        return (
            f"{excerpt(stray)} is neither on nor off. Write on as # or 1, off as . or 0 or -1, "
            "and unknown as ?, or name what is on with `ink=`."
        )


def _float_for(source: Source) -> type[np.floating]:
    """Numbers that are kept need all their digits. Those that are only cut do not."""
    return np.float64 if source.preparation.shades else np.float32


def _row_of_shades(fields: Sequence[object], dtype: type[np.floating]) -> RowOfShades | None:
    """Read the fields as real numbers, if they all are."""
    if len(fields) == 1 and re.fullmatch("0[01]+|[01]{4,}", str(fields[0])):
        return None  # Packed cells.
    row = RowOfShades("0" * len(fields))
    with suppress(ValueError, TypeError, OverflowError), np.errstate(over="ignore"):
        try:
            row.values = np.array(fields, dtype)
        except ValueError:
            typed = (plain(str(f)).replace(",", ".").replace(UNKNOWN, "nan") for f in fields)
            row.values = np.array(list(typed), dtype)
        return row
    return None


def _unusual_background(ink: str | None, lines: Sequence[str]) -> str:
    """Find the one other character that rows with ink are made of, such as the O of X and O."""
    if not ink:
        return ""
    ignored = set(ink + DELIMITERS + UNKNOWN + ' "')
    inked = islice((set(line) for line in lines if any(symbol in line for symbol in ink)), 1000)
    others = ["".join(symbols - ignored) for symbols in inked]
    counts = Counter(other for other in others if len(other) == 1)
    return "".join(symbol for symbol, count in counts.most_common(1) if 4 * count > len(others))


def to_arrays(blocks: list[Block], source: Source, possible_ink: str | None = None) -> None:
    """Replace each block's rows with a checked rectangle: `int8` cells, or else shades.

    Args:
        possible_ink: symbols that mean on, but only if the blocks use them and have no #.
    """
    source.used |= {"ink"} if source.preparation.symbols or source.takes_shades else set()
    source.limit(sum(getattr(block.rows, "size", 0) for block in blocks))
    symbols = Symbols(source)
    are_kept = source.preparation.shades and all(map(_is_numeric, blocks))
    if are_kept or (source.takes_shades and any(_has_shades(block.rows) for block in blocks)):
        source.used.add("cutoff")
        for block in blocks:
            block.rows = _shade_array(block, source)
    elif blocks:
        shapes = [getattr(block.rows, "shape", None) for block in blocks]
        for block in (block for block, shape in zip(blocks, shapes, strict=True) if shape):
            block.rows = [_as_symbols(block, symbols, source)]
        decoded = _cells(blocks, source, possible_ink)
        for block, cells, shape in zip(blocks, decoded, shapes, strict=True):
            block.rows = cells.reshape(shape or cells.shape)


def _is_numeric(block: Block) -> bool:
    """Tell whether it is an array or a table of numbers, even if they are all 1, 0 and -1."""
    if not isinstance(block.rows, list):
        return True
    return block.form == "table" and set("".join(block.rows)) <= {*"10-", UNKNOWN}


def _has_shades(rows: list[str] | Numbers) -> bool:
    """Tell whether its numbers are anything but 1 and 0, or 1 and -1."""
    if isinstance(rows, list):
        return any(isinstance(row, RowOfShades) for row in rows)
    rest = rows[(rows != 1) & (rows == rows)]
    return bool(rest.any() and (rest != -1).any())


def _shade_array(block: Block, source: Source) -> Numbers:
    """Return a block's numbers as bytes or floats, with NaN for unknown."""
    if not isinstance(block.rows, list):
        if block.rows.dtype == np.uint8 or (
            block.rows.dtype == np.uint16 and source.preparation.shades
        ):
            return block.rows
        return block.rows.astype(np.result_type(block.rows, np.float32), copy=False)
    values = {"1": 1, "0": 0, "-": -1, UNKNOWN: np.nan}
    rows = _without_spaces(block, source)
    with source.parsing("it has both shades and drawn rows", "Use one kind."):
        numbers = [r.values if isinstance(r, RowOfShades) else [values[c] for c in r] for r in rows]
    return np.array(numbers, _float_for(source))


def _as_symbols(block: Block, symbols: Symbols, source: Source) -> str:
    """Write an array as one row of symbols, so that it gets the same checks as text."""
    values = block.rows.ravel()
    codes = (values != values) * np.uint8(ord(UNKNOWN))
    while not codes.all():
        if (symbol := symbols.cell(value := values[codes.argmin()].item())) is None:
            raise source.error_in(block, symbols.complaint([value]))
        codes[values == value] = ord(symbol)
    return codes.tobytes().decode()


def _cells(blocks: list[Block], source: Source, possible_ink: str | None) -> list[Cells]:
    """Turn each block's symbols into cells."""
    used = {symbol for block in blocks for symbol in set("".join(block.rows))}
    symbols = Symbols(source)
    if possible_ink and "#" not in used:
        inked = Symbols(replace(source, given=Preparation(ink=possible_ink)))
        symbols = inked if inked.on & used else symbols
    source.used |= {"cutoff"} if used & {"0", "1"} else set()
    off = used - symbols.on - {UNKNOWN, EMPTY, " "}
    for block in blocks:
        _check_symbols(block, off, symbols, source)
    # Spaces are off where no symbol is, unless they only separate the cells of `1 1 1`.
    words = (row.split() for block in blocks for row in block.rows)
    is_listed = used <= {"1", "+", UNKNOWN, " "} or all(len(b.rows) == 1 for b in blocks)
    if off or (is_listed and _are_spaced([*words])):
        drawn = [_without_spaces(block, source) for block in blocks]
    else:
        drawn = _padded(blocks, source)
    if used.isdisjoint({*symbols.on, UNKNOWN}) and len(drawn[0]) > 1:
        source.note(ALL_OFF)
    codes = {ord(s): 1 if s in symbols.on else 0 if s == UNKNOWN else 0xFF for s in {*used, " "}}
    texts = (bytearray("".join(rows).translate(codes), "latin-1") for rows in drawn)
    return [
        np.frombuffer(t, np.int8).reshape(len(r), -1) for t, r in zip(texts, drawn, strict=True)
    ]


def _are_spaced(rows: list[list[str]]) -> bool:
    """Tell whether every row is the same number of single symbols, with spaces between."""
    return len(set(map(len, rows))) == 1 and {len(word) for row in rows for word in row} == {1}


def _check_symbols(block: Block, off: set[str], symbols: Symbols, source: Source) -> None:
    """Refuse two symbols for on, or two for off, since one of them probably means the other."""
    text = "".join(block.rows)
    if {"0", "-"} <= off and not symbols.is_custom and "0" in text:
        problem = 'both 0 and -1 are used. Write ? for unknown, or give `ink="1"` if both are off.'
        raise source.error_in(block, problem, ["0" in row for row in block.rows].index(True))
    on = {s.upper() for s in symbols.on if s in text and not symbols.is_custom}
    off = {s for s in off if s in text} - {"-" if "0" in text else ""}
    for kind, meaning in ((on, "on"), (off, "off")):
        if len(kind) > 1:
            rare, *_, usual = sorted(sorted(kind), key=text.upper().count)
            problem = f"{rare} and {usual} would both be {meaning}. Use one, or give `ink=`."
            row = next(i for i, row in enumerate(block.rows) if rare in row + row.upper())
            raise source.error_in(block, problem, row)


def _without_spaces(block: Block, source: Source) -> list[str]:
    """Remove the spaces of a file that has a symbol for off, and check that the rows are even."""
    rows = [
        r if isinstance(r, RowOfShades) else r.replace(" ", "").strip(EMPTY) for r in block.rows
    ]
    width = mode(map(len, rows))
    for index, row in enumerate(rows):
        if EMPTY in row or not row:
            raise source.error_in(block, EMPTY_COMPLAINT, index)
        if len(row) != width:
            problem = f"this row has {counted(len(row), 'cell')} and the others {width}."
            pair = ", or put -> between a pattern and its target" * (len(rows) == 2)
            raise source.error_in(block, f"{problem} Make the rows the same length{pair}.", index)
    return rows


def _padded(blocks: list[Block], source: Source) -> list[list[str]]:
    """Pad the rows of a file whose off cells are spaces, since editors strip trailing ones."""
    drawn = [[row.replace(EMPTY, " ") for row in block.rows] for block in blocks]
    every = [row for rows in drawn for row in rows]
    inked, lengths = max(len(row.rstrip()) for row in every), set(map(len, every))
    width = max(lengths) if len(lengths) == 1 else inked
    # Rows of one length that end in spaces were not stripped. Only `shape=` may widen those.
    is_unstripped = len(lengths) == 1 and any(row.endswith(" ") for row in every)
    wanted = source.wanted[1] if source.wanted else 0
    if source.layout == "tiles" and wanted:
        width = -(-inked // wanted) * wanted
    elif inked <= wanted > 0 and (source.required or wanted < width or not is_unstripped):
        width = wanted
    elif width > inked:
        source.note("trailing spaces were read as off cells. Give `shape=` if they are not.")
    if not width:
        raise source.error_in(blocks[0], "there are no cells. Write . for each off cell.")
    if min(lengths) < width and not any(block.form == "table" for block in blocks):
        source.note(f"short rows were padded with off cells to a width of {width}.")
    source.limit(width * len(every))
    return [[row[:width].ljust(width) for row in rows] for rows in drawn]
