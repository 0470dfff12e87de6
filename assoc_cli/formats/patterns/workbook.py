"""Excel workbooks. A sheet is read as the tab-separated text that it would be saved as.

Here a "cell" is a value that stands for a pattern's cell, such as 1, 0 or #, and not any box of the
sheet. A "strip" is a run of columns that hold such values. Several may be pictures side by side.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, pairwise
from zipfile import ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.worksheet import Worksheet

from ...labels import column_order
from .fields import number
from .parse import read_lines
from .source import MAX_LINES, Block, Source, excerpt
from .symbols import RowOfShades, Symbols

Rows = list[list[str]]
Headings = tuple[str, ...] | None

_RANGE = re.compile(
    rb"""<(?:\w+:)?(?:f|mergeCell|hyperlink) [^>]*?\bref=["']([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)"""
)
_FORMULA_OR_MERGE = re.compile(rb"<(?:\w+:)?(?:f|mergeCell)[ >]")
_UNCALCULATED = "formulas with no saved result were read as empty. Open and save it in Excel."
_UNCALCULATED_CELLS = "some cells are formulas with no saved result. Open and save it in Excel."


def read_workbook(data: bytes, archive: ZipFile, source: Source) -> list[Block]:
    """Read the sheets that are chosen, or else those that hold cells."""
    sheets = _sheets(data, archive, source)
    symbols = Symbols(source, ["\t".join(row) for rows in sheets.values() for row in rows[:1000]])
    values = {value for rows in sheets.values() for row in rows for value in row if value}
    cells = {value for value in values if symbols.cells([value])}
    drawn = set(filter(symbols.row, values))
    # Leave out sheets of weights or notes, where other numbers outnumber those that draw cells.
    votes = {value: 1 if value in drawn else -(number(value) is not None) for value in values}
    likely = [t for t, rows in sheets.items() if sum(votes.get(v, 0) for v in chain(*rows)) > 0]
    strips = {title: _strips(sheets[title], cells) for title in likely or sheets}
    # The margin is the empty columns that all sheets have on the left, unless the shape needs them.
    spans = [*chain(*strips.values())]
    has_room = source.wanted and all(span.stop <= source.wanted[1] for span in spans)
    margin = 0 if has_room else min((span.start for span in spans), default=0)
    if len(sheets) == 1 and not source.chosen:
        return _read_sheet(sheets.popitem()[1], spans, margin, cells, source)
    for title in strips:
        height = sum(not drawn.isdisjoint(row) for row in sheets[title])
        source.variables[title] = height, sum(map(len, strips[title])) or 1
    blocks = []
    for title in source.chosen or sheets:
        sheet, rows = replace(source, where=f"{source.where}, sheet {title!r}"), sheets[title]
        sheet.columns = sheet.target_columns = None
        found = _read_sheet(rows, strips[title], margin, cells, sheet) if title in strips else []
        if not found:
            source.note(f"skipped the sheet {excerpt(title)}, as it holds no pattern.")
        source.columns = _match_columns(found, sheet.columns, source.columns, sheet)
        targets = [block.target for block in found if block.target]
        source.target_columns = _match_columns(
            targets, sheet.target_columns, source.target_columns, sheet
        )
        name = title if len(found) == 1 else None
        blocks += [replace(block, name=block.name or name, variable=title) for block in found]
    return blocks


def _match_columns(
    blocks: list[Block], own: Headings, earlier: Headings, sheet: Source
) -> Headings:
    """Put a sheet's columns in the order that earlier sheets have, and return the headings."""
    if own and earlier and (order := column_order(own, earlier, sheet.where)):
        for block in blocks:
            if any(len(row) != len(order) for row in block.rows):
                raise sheet.error("its columns are in another order. Rearrange them as the others.")
            for at, row in enumerate(block.rows):
                if isinstance(row, RowOfShades):
                    row.values = row.values[order]
                else:
                    block.rows[at] = "".join(row[column] for column in order)
    return earlier or own


def _sheets(data: bytes, archive: ZipFile, source: Source) -> dict[str, Rows]:
    """Return the values of each visible sheet that has any, as text."""
    sheets, size, whole = {}, 0, _with_formulas(data, archive, source)
    # openpyxl takes this flag for set where a file leaves it out.
    awaits_calculation = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        if sheet.sheet_state != "visible" and sheet.title not in source.only:
            source.note(f"skipped the sheet {excerpt(sheet.title)}, as it is hidden.")
            continue
        sheet.reset_dimensions()  # The size that a sheet states may be anything.
        rows = []
        for row in sheet.iter_rows(values_only=True):
            rows.append(["" if value is None else " ".join(str(value).split()) for value in row])
            source.limit(len(rows), MAX_LINES, "rows")
            source.limit(size := size + len(row))
        if whole and awaits_calculation:
            _clear_uncalculated(rows, whole[sheet.title], source)
        if whole:
            _fill_merged(rows, whole[sheet.title], source)
        if any(map(any, rows)):
            sheets[sheet.title] = rows
    if not sheets:
        raise source.error("its cells hold no values; colours are not read. Put 1 in each on cell.")
    return sheets


def _with_formulas(data: bytes, archive: ZipFile, source: Source) -> Workbook | None:
    """Load the workbook with its formulas and merged ranges, which is slow, if it has any."""
    parts = [archive.read(name) for name in archive.namelist() if "sheets/" in name]
    if not any(map(_FORMULA_OR_MERGE.search, parts)):
        return None
    for found in chain(*map(_RANGE.findall, parts)):  # openpyxl makes every cell of a range
        size = CellRange(found.decode()).size
        source.limit(size["rows"] * size["columns"], MAX_LINES, "cells in a range")
    return load_workbook(io.BytesIO(data))


def _clear_uncalculated(rows: Rows, sheet: Worksheet, source: Source) -> None:
    """Blank the formula cells that were never calculated, which libraries save as 0 or empty."""
    places: list[tuple[int, int]] = []
    for row, values in enumerate(rows, 1):
        for column in range(1, len(values) + 1):
            cell = sheet.cell(row, column)
            if isinstance(cell.value, ArrayFormula):
                places += CellRange(cell.value.ref).cells
            elif cell.data_type == "f":
                places.append((row, column))
    places = [(r - 1, c - 1) for r, c in places if r <= len(rows) and c <= len(rows[r - 1])]
    if not places or any(rows[row][column] not in ("", "0") for row, column in places):
        return
    source.note(_UNCALCULATED)
    for row, column in places:
        rows[row][column] = ""
    symbols = Symbols(source)
    inked = {at for at, row in enumerate(rows) if any(v and symbols.cells([v]) for v in row)}
    # Whole rows of them may be totals. Beside cells, or in place of all, they are the patterns'.
    if any({row, row + 1} & inked for row, _ in places) or (len(places) > 3 and not inked):
        raise source.error(_UNCALCULATED_CELLS)


def _fill_merged(rows: Rows, sheet: Worksheet, source: Source) -> None:
    """Repeat the value of a merged range all over it, if it stands under a header row."""
    symbols = Symbols(source)
    filled = ([value for value in row if value] for row in rows)
    # A row of names over pictures has gaps, and a header has none.
    headers = (
        at
        for at, values in enumerate(filled)
        if len(values) > 2 and not symbols.cells(values[1:])
        if "\t".join(values) in "\t".join(rows[at])
    )
    header = next(headers, len(rows))
    for merged in sheet.merged_cells.ranges:
        left, top, right, bottom = merged.bounds
        value = "".join(chain(*(row[left - 1 : left] for row in rows[top - 1 : top])))
        is_cell = bool(value and symbols.cells([value]))
        if top > header + 1 and (left == right or is_cell) and any(rows[header][left - 1 : left]):
            for row in rows[top - 1 : bottom]:
                row += [""] * (right - len(row))
                row[left - 1 : right] = [value] * (right - left + 1)
        elif is_cell:
            source.note(f"the merged range {merged.coord} has its value only in its first cell.")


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
    word_counts = {sum(bool(value) and value not in cells for value in row) for row in rows}
    runs = [[*run] for is_gap, run in groupby(rows, cells.isdisjoint) if not is_gap]
    has_names = any(sum(any(r[:margin] + r[end:]) for r in run) > (len(run) > 1) for run in runs)
    if not strips or has_names or max(word_counts) > len(strips) + 1:  # a header
        used = {column for row in rows for column, value in enumerate(row) if value}
        first = strips[0].start if strips and has_off else min(used)
        kept = sorted({*used, *range(first, max(map(len, rows)))})
        return read_lines(["\t".join(r[c] for c in kept if c < len(r)) for r in rows], source)
    # If off is an empty cell, an empty column is a gap only where the names or the shape say so.
    width, *others = {*map(len, strips)}
    is_expected = width == source.wanted[1] if source.wanted else len(strips) in word_counts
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
