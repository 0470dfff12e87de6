"""Tables with a header or a column of names, as spreadsheets and data frames save them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice

from ..errors import counted
from ..patterns import Patterns, Shape
from .assemble import assemble, with_targets
from .fields import DELIMITERS, delimiter_of, number, split_fields
from .files import spreadsheet_original
from .grid import Grid, Layout
from .lines import COMMENT
from .notation import Notation
from .reading import Reading, excerpt

_SAMPLE = 100
_NAME_HEADINGS = ("name", "label", "letter", "character", "char", "digit", "class", "pattern")
_INDEX_HEADING = re.compile(r"|#|index|idx|row|no\.?|unnamed: 0")
_TARGET_HEADING = re.compile(r"target.*\d|y_?\d+")
_POSITION = re.compile(r"(?:target_)?r(\d{1,9})c(\d{1,9})")
_ASSIGNMENT = re.compile(r'\s*([^,;\t"|:=]{1,80})[:=](?=\s*[-+]?[01?][\s,;]|\s)')


@dataclass(frozen=True)
class Table:
    """What each column holds, and where the records start (a line, from 0)."""

    start: int
    headings: list[str]
    cells: list[int]
    targets: list[int]
    names: int | None


def find_table(lines: list[str], notation: Notation) -> Table | None:
    """The table's plan, or None if there is neither a header nor a column of names."""
    sample = {index: _fields(line) for index, line in islice(_filled(lines), _SAMPLE)}
    records = {i: fields for i, fields in sample.items() if _is_record(fields, notation)}
    if not records:
        return None
    width = Counter(map(len, records.values())).most_common(1)[0][0]
    start = min(index for index, fields in records.items() if len(fields) == width)
    body = [fields for fields in records.values() if len(fields) == width]
    above = max((index for index in sample if index < start), default=None)
    headings = [] if above is None else _headings(lines[above], width)
    rest = [fields for index, fields in sample.items() if index >= start]
    if 2 * len(body) <= len(rest) or (
        any(len(f) == width and f not in body and f != headings for f in rest) and not headings
    ):
        return None
    if headings:
        return _by_headings(start, headings, body, notation)
    # Drawings and names such as "Pattern 1" are fields too, but never in every line.
    if width == 2 and (len(body) < len(sample) - 1 or len(body[0][1].strip()) < 3):
        return None
    for edge in (0, width - 1):
        if _holds_labels(edge, body, notation):
            return Table(start, [""] * width, [c for c in range(width) if c != edge], [], edge)
    return None


def read_table(table: Table, lines: list[str], notation: Notation, reading: Reading) -> Patterns:
    grids, targets = [], []
    width = len(table.headings)
    for index, line in _filled(lines):
        fields = _fields(line)
        if not _is_record(fields, notation) and (index < table.start or _is_remark(fields, table)):
            if index > table.start:
                reading.note(f"skipped line {index + 1} ({excerpt(line)}), which has no cells.")
            continue
        if index < table.start and len(fields) <= 3 < width:
            continue
        if len(fields) < width - 1 or any(field.strip() for field in fields[width:]):
            raise reading.error(
                f"this row has {counted(len(fields), 'field')} and the others {width}. "
                "Make the rows the same length.",
                index + 1,
            )
        fields += [""]
        name = None if table.names is None else _name(fields[table.names])
        grids.append(_grid([fields[c] for c in table.cells], index + 1, name, notation, reading))
        if table.targets:
            targets.append(
                _grid([fields[c] for c in table.targets], index + 1, name, notation, reading)
            )

    shape = _declared_shape(table, table.cells)
    if shape and reading.shape not in (None, shape) and 1 not in shape:
        raise reading.error(f"its header says {shape[0]}x{shape[1]}. Leave out --shape.")
    if table.names is None and not shape and not targets:
        grids = _joined(grids)
    elif table.names is not None and not any(table.headings):
        _check_names(grids, notation, reading)
    declared = replace(reading, shape=reading.shape or shape) if shape and shape[0] > 1 else reading
    patterns = assemble(grids, notation, declared)
    return with_targets(patterns, targets, notation, reading, _declared_shape(table, table.targets))


def _filled(lines: list[str]) -> Iterator[tuple[int, str]]:
    for index, line in enumerate(lines):
        if line.strip(DELIMITERS + ' "\x1a') and not COMMENT.match(line):
            yield index, line


def _fields(line: str) -> list[str]:
    """The fields, of which `A:` or `A =` at the start is one."""
    if assignment := _ASSIGNMENT.match(line):
        return [assignment[1], *split_fields(line[assignment.end() :].strip())]
    return split_fields(line)


def _counts_up(fields: list[str]) -> bool:
    """Whether its numbers are 0, 1, 2... or 1, 2, 3..."""
    values = [value for value in map(number, fields[:_SAMPLE]) if value is not None]
    return (
        len(values) > 2
        and values[0] in (0, 1)
        and all(value == values[0] + step for step, value in enumerate(values))
    )


def _is_record(fields: list[str], notation: Notation) -> bool:
    """Whether at least half of it is cells or numbers, and those are not column numbers."""
    filled = [field for field in fields[:16] if field.strip()]
    cells = sum(number(field) is not None or notation.row(field) is not None for field in filled)
    return len(filled) > 1 and 2 * cells >= len(filled) and not _counts_up(fields[:16])


def _is_remark(fields: list[str], table: Table) -> bool:
    """Whether it is a footer or a repeated header, and not a record with mistakes in it."""
    words = [field.strip().lower() for field in fields]
    return words == table.headings or (
        2 * sum(map(bool, words)) < len(table.headings)
        and not any(number(word) in (0, 1, -1) for word in words[1:])
        and words[0] != ""
        and number(words[0]) is None
    )


def _headings(line: str, width: int) -> list[str]:
    """The line's fields if it is a header. R leaves out the heading of its row names."""
    headings = [field.strip().lower() for field in split_fields(line)]
    numbered = sum(bool(re.search(r"\d", heading)) for heading in headings)
    if len(headings) == width - 1 == numbered > 2 or (
        len(headings) == width - 1 > 2 and _counts_up(headings)
    ):
        headings.insert(0, "")
    is_header = 2 * sum(map(bool, headings)) > width and (
        delimiter_of(line) or 2 * numbered > width
    )
    is_size = (
        numbered == len(headings) <= 3
        and all(map(str.isdigit, headings))
        and not _counts_up(headings)
    )
    return headings if len(headings) == width and is_header and not is_size else []


def _by_headings(
    start: int, headings: list[str], body: list[list[str]], notation: Notation
) -> Table:
    """Cells have numbered headings, so any other column is a label of some kind."""
    columns = [
        c for c, heading in enumerate(headings) if heading or any(f[c].strip() for f in body)
    ]
    numbered = {c for c in columns if re.search(r"\d", headings[c]) and headings[c] != "unnamed: 0"}
    if 2 * len(numbered) >= len(columns):
        labels = [c for c in columns if c not in numbered]
    else:
        labels = [c for c in columns if headings[c] in ("", "id", "index", "name", "label")]
    labels += [
        c for c in (columns[0], columns[-1]) if c not in labels and _holds_labels(c, body, notation)
    ]
    targets = [
        c
        for c in columns
        if c not in labels and (_TARGET_HEADING.fullmatch(headings[c]) or headings[c] == "target")
    ]
    cells = [c for c in columns if c not in labels and c not in targets]
    if not cells:
        cells, targets = targets or columns, []

    def is_index(column: int) -> bool:
        values = [number(fields[column]) for fields in body]
        return bool(_INDEX_HEADING.fullmatch(headings[column])) and None not in values

    names = sorted(
        (c for c in labels if not is_index(c)),
        key=lambda c: (headings[c] not in _NAME_HEADINGS, headings[c] == "id"),
    )
    return Table(start, headings, cells, targets, names[0] if names else None)


def _holds_labels(column: int, body: list[list[str]], notation: Notation) -> bool:
    """Whether a column is mostly unlike the cells beside it, and not just a stray value."""
    entries = [fields[column].strip() for fields in body]
    others = {notation.cell(f) for fields in body for f in fields[1:-1][:_SAMPLE]} | {"1", "0", "-"}
    if not any(entries) or all(
        notation.row(entry) is not None and number(entry) is None for entry in entries
    ):
        return entries == ["X"] and "X" not in others and len(others) == 3
    if all(number(entry) is not None for entry in entries) and len(entries) < 3:
        return False
    alike = sum(notation.cell(entry) in others - {None} for entry in entries)
    return 2 * alike < len(entries) or _counts_up(entries)


def _name(field: str) -> str | None:
    return spreadsheet_original(field.strip()) or None


def _grid(
    fields: list[str], line: int, name: str | None, notation: Notation, reading: Reading
) -> Grid:
    """One record's cells: one to a field, or a whole row to a field."""
    if row := notation.cells(fields):
        return Grid([row], [line], name)
    texts = [text for field in fields for text in field.split("/")]
    rows = [notation.row(text) for text in texts]
    if len(set(map(len, texts))) == 1 and all(rows):
        return Grid([row for row in rows if row], [line], name)
    raise reading.error(notation.complaint(fields), line, name)


def _joined(grids: list[Grid]) -> list[Grid]:
    """Unnamed records as tables, broken at empty lines: they may be the rows of pictures."""
    if any(len(grid.rows) > 1 for grid in grids):
        return grids
    groups = [
        list(group)
        for _, group in groupby(enumerate(grids), lambda item: item[1].lines[0] - item[0])
    ]
    return [
        Grid(
            [grid.rows[0] for _, grid in group],
            [grid.lines[0] for _, grid in group],
            None,
            Layout.TABLE,
        )
        for group in groups
    ]


def _check_names(grids: list[Grid], notation: Notation, reading: Reading) -> None:
    """In `A 1,-1,1` the first cell would pass for part of the name."""
    parts = [(grid.name or "").rpartition(" ") for grid in grids]
    if all(stem and notation.cell(last) for stem, _, last in parts) and len(
        {part[0] for part in parts}
    ) == len(parts):
        raise grids[0].error(
            reading,
            "the name ends in what may be a cell. Put a comma between name and cells, "
            "or add a header row.",
        )
    reading.note(f"read a column as names, starting with {excerpt(grids[0].name or '')}.")


def _declared_shape(table: Table, columns: list[int]) -> Shape | None:
    """The shape that the headings r1c1, r1c2... give, if they run row by row."""
    matches = [_POSITION.fullmatch(table.headings[column]) for column in columns]
    positions = [(int(match[1]), int(match[2])) for match in matches if match]
    shape = len({row for row, _ in positions}), len({column for _, column in positions})
    is_complete = positions == sorted(set(positions)) and shape[0] * shape[1] == len(columns)
    return shape if positions and is_complete else None
