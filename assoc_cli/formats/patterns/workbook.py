"""Excel workbooks. A sheet is read as the tab-separated text that it would be saved as."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, pairwise
from zipfile import ZipFile

from openpyxl import load_workbook

from .fields import number
from .parse import read_lines
from .source import MAX_LINES, Block, Source, excerpt
from .symbols import Symbols

Rows = list[list[str]]

# openpyxl gives such a formula as an empty cell. One whose result is empty text has a t="str".
_UNCALCULATED = re.compile(rb'<c r="\w+"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>|</c>)')


def read_workbook(data: bytes, archive: ZipFile, source: Source) -> list[Block]:
    """Read the sheets that are chosen, or else those that hold cells."""
    if any(_UNCALCULATED.search(archive.read(n)) for n in archive.namelist() if "sheets/" in n):
        source.note("formulas with no saved result were read as empty. Save it again in Excel.")
    sheets = _sheets(data, source)
    symbols = Symbols(source, ["\t".join(row) for rows in sheets.values() for row in rows[:1000]])
    values = {value for rows in sheets.values() for row in rows for value in row if value}
    cells = {value for value in values if symbols.cells([value])}
    drawn = set(filter(symbols.row, values))
    # A sheet of weights or of notes has more other numbers than it has cells.
    votes = {value: 1 if value in drawn else -(number(value) is not None) for value in values}
    likely = [t for t, rows in sheets.items() if sum(votes.get(v, 0) for v in chain(*rows)) > 0]
    strips = {title: _strips(sheets[title], cells) for title in likely or sheets}
    # Drop the empty columns that all sheets have on the left, unless the shape includes them.
    spans = [*chain(*strips.values())]
    has_room = source.wanted and all(span.stop <= source.wanted[1] for span in spans)
    margin = 0 if has_room else min((span.start for span in spans), default=0)
    if len(sheets) == 1:
        return _read_sheet(sheets.popitem()[1], spans, margin, cells, source)
    for title in strips:
        height = sum(not drawn.isdisjoint(row) for row in sheets[title])
        source.variables[title] = height, sum(map(len, strips[title])) or 1
    blocks = []
    for title in source.chosen or sheets:
        sheet, rows = replace(source, where=f"{source.where}, sheet {title!r}"), sheets[title]
        found = _read_sheet(rows, strips[title], margin, cells, sheet) if title in strips else []
        if not found:
            source.note(f"skipped the sheet {excerpt(title)}, as it holds no pattern.")
        name = title if len(found) == 1 else None
        blocks += [replace(block, name=block.name or name, variable=title) for block in found]
    return blocks


def _sheets(data: bytes, source: Source) -> dict[str, Rows]:
    """Return the values of each sheet that has any, as text."""
    sheets, size = {}, 0
    for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # The size that a sheet states may be anything.
        rows = []
        for row in sheet.iter_rows(values_only=True):
            rows.append(["" if value is None else " ".join(str(value).split()) for value in row])
            source.limit(len(rows), MAX_LINES, "rows")
            source.limit(size := size + len(row))
        if any(map(any, rows)):
            sheets[sheet.title] = rows
    if not sheets:
        raise source.error("its cells hold no values; colours are not read. Put 1 in each on cell.")
    return sheets


def _strips(rows: Rows, cells: set[str]) -> list[range]:
    """Find the unbroken runs of columns that hold cells."""
    used = sorted({column for row in rows for column, value in enumerate(row) if value in cells})
    runs = ([c for _, c in run] for _, run in groupby(enumerate(used), lambda at: at[1] - at[0]))
    return [range(run[0], run[-1] + 1) for run in runs]


def _read_sheet(
    rows: Rows, strips: list[range], margin: int, cells: set[str], source: Source
) -> list[Block]:
    """Read a table whole, and cut pictures that stand side by side from each other."""
    symbols, end = Symbols(source), strips[-1].stop if strips else 0
    has_off = not symbols.off.isdisjoint(symbols.cells([*cells]) or "")
    words = {sum(bool(value) and value not in cells for value in row) for row in rows}
    runs = [[*run] for is_bare, run in groupby(rows, cells.isdisjoint) if not is_bare]
    has_names = any(sum(any(r[:margin] + r[end:]) for r in run) > (len(run) > 1) for run in runs)
    if not strips or has_names or max(words) > len(strips) + 1:  # a header
        used = {column for row in rows for column, value in enumerate(row) if value}
        first = strips[0].start if strips and has_off else min(used)
        kept = sorted({*used, *range(first, max(map(len, rows)))})
        return read_lines(["\t".join(r[c] for c in kept if c < len(r)) for r in rows], source)
    # If off is an empty cell, an empty column is a gap only where the names or the shape say so.
    width, *others = {*map(len, strips)}
    is_expected = width == source.wanted[1] if source.wanted else len(strips) in words
    if strips[1:] and (has_off or (is_expected and not others)):
        source.note("empty columns were read as gaps between pictures.")
    else:
        strips = [range(margin, end)]
    edges = pairwise([0, *(strip.stop for strip in strips[:-1]), max(map(len, rows))])
    blocks: list[Block] = []
    for strip, (left, right) in zip(strips, edges, strict=True):
        beside = [row[left : strip.start] + row[strip.stop : right] for row in rows]
        blocks += _read_strip([row[strip.start : strip.stop] for row in rows], beside, source)
    return sorted(blocks, key=lambda block: [*block.lines[:1]])


def _read_strip(rows: Rows, beside: Rows, source: Source) -> Iterator[Block]:
    """Read pictures that stand one under another. Words beside one are its name."""
    words = [" ".join(filter(None, row)) for row in beside]
    lines = ["\t".join(row) if any(row) else word for row, word in zip(rows, words, strict=True)]
    for block in read_lines(lines, source):
        name = [block.name, *(words[at - 1] for at in block.lines if any(rows[at - 1]))]
        yield replace(block, name=" ".join(filter(None, name)) or None)
