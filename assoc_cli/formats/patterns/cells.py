"""Turning a file's blocks into arrays: int8 for cells, and floats for shades."""

from dataclasses import replace
from statistics import mode

import numpy as np

from ...arrays import Cells, Numbers
from ...errors import counted
from ...preparation import Preparation
from .source import Block, Source
from .symbols import EMPTY, EMPTY_COMPLAINT, UNKNOWN, Shades, Symbols


def to_arrays(blocks: list[Block], source: Source, possible_ink: str | None = None) -> None:
    """Replace each block's rows with a checked rectangle: `int8` cells, or else shades.

    Args:
        possible_ink: symbols that mean on, but only if the blocks use them and have no #.
    """
    source.used |= {"ink"} if source.preparation.symbols or source.takes_shades else set()
    source.limit(sum(getattr(block.rows, "size", 0) for block in blocks))
    symbols = Symbols(source)
    if source.takes_shades and any(_has_shades(block.rows) for block in blocks):
        source.used.add("cutoff")
        for block in blocks:
            block.rows = _shades(block, source)
    elif blocks:
        shapes = [getattr(block.rows, "shape", None) for block in blocks]
        for block in (block for block, shape in zip(blocks, shapes, strict=True) if shape):
            block.rows = [_as_symbols(block, symbols, source)]
        decoded = _cells(blocks, source, possible_ink)
        for block, cells, shape in zip(blocks, decoded, shapes, strict=True):
            block.rows = cells.reshape(shape or cells.shape)


def _has_shades(rows: list[str] | Numbers) -> bool:
    if isinstance(rows, list):
        return any(isinstance(row, Shades) for row in rows)
    rest = rows[(rows != 1) & (rows == rows)]
    return bool(rest.any() and (rest != -1).any())


def _shades(block: Block, source: Source) -> Numbers:
    if not isinstance(block.rows, list):
        if block.rows.dtype == np.uint8:
            return block.rows
        return block.rows.astype(np.result_type(block.rows, np.float32), copy=False)
    values = {"1": 1, "0": 0, "-": -1, UNKNOWN: np.nan}
    rows = _without_spaces(block, source)
    with source.parsing("it has both shades and drawn rows", "Use one kind."):
        numbers = [r.values if isinstance(r, Shades) else [values[c] for c in r] for r in rows]
    return np.array(numbers, np.float32)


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
        source.note("every cell is off. If one of its symbols means on, name it with `ink=`.")
    codes = {ord(s): 1 if s in symbols.on else 0 if s == UNKNOWN else 0xFF for s in {*used, " "}}
    texts = (bytearray("".join(rows).translate(codes), "latin-1") for rows in drawn)
    return [
        np.frombuffer(t, np.int8).reshape(len(r), -1) for t, r in zip(texts, drawn, strict=True)
    ]


def _are_spaced(rows: list[list[str]]) -> bool:
    return len(set(map(len, rows))) == 1 and {len(word) for row in rows for word in row} == {1}


def _check_symbols(block: Block, off: set[str], symbols: Symbols, source: Source) -> None:
    """Refuse a second kind of ink or background, as one of the two is likely misunderstood."""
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
    """Check that the rows make a rectangle, where off has a symbol and spaces are only layout."""
    rows = [r if isinstance(r, Shades) else r.replace(" ", "").strip(EMPTY) for r in block.rows]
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
    """Pad the rows to one width, where off is a space, which editors strip and add at will."""
    drawn = [[row.replace(EMPTY, " ") for row in block.rows] for block in blocks]
    every = [row for rows in drawn for row in rows]
    inked, lengths = max(len(row.rstrip()) for row in every), set(map(len, every))
    width = max(lengths) if len(lengths) == 1 else inked
    # Even rows that end in spaces were not stripped, so a network cannot make them wider.
    is_whole = len(lengths) == 1 and any(row.endswith(" ") for row in every)
    wanted = source.wanted[1] if source.wanted else 0
    if inked <= wanted > 0 and (source.required or wanted < width or not is_whole):
        width = wanted
    elif width > inked:
        source.note("trailing spaces were read as off cells. Give `shape=` if they are not.")
    if not width:
        raise source.error_in(blocks[0], "there are no cells. Write . for each off cell.")
    if min(lengths) < width and not any(block.form == "table" for block in blocks):
        source.note(f"short rows were padded with off cells to a width of {width}.")
    source.limit(width * len(every))
    return [[row[:width].ljust(width) for row in rows] for rows in drawn]
