"""Tables with a header or a column of names, as spreadsheets and data frames save them."""

from ...errors import counted
from ...patterns import Patterns
from ..files import spreadsheet_original
from .assemble import assemble, with_targets
from .columns import Columns, Record, is_data, records
from .grid import Grid, Layout
from .notation import EMPTY, EMPTY_COMPLAINT, Notation
from .reading import Reading, excerpt
from .sides import assemble_sides

_CELL_WORDS = ("pixel", "cell", "neuron", "unit", "bit")


def read_table(
    columns: Columns, lines: list[str], notation: Notation, reading: Reading
) -> Patterns:
    _check_plan(columns, lines, reading)
    grids, targets = [], []
    end = _last_line(columns, lines, notation, reading)
    for line, fields in records(lines[:end]):
        if line < columns.first_line or _is_header(fields, columns):
            continue
        fields = _full_width(fields, line, len(columns.headings), reading)
        name = None
        if columns.names is not None:
            name = spreadsheet_original(fields[columns.names].strip()) or None
        grids.append(_grid([fields[c] for c in columns.cells], line, name, notation, reading))
        if columns.targets:
            targets.append(
                _grid([fields[c] for c in columns.targets], line, name, notation, reading)
            )

    for column in columns.skipped:
        reading.note(f"skipped the column {excerpt(columns.headings[column])}.")
    shape = columns.shape(columns.cells)
    if not shape and columns.headings[columns.cells[0]] == "r1c1":
        raise reading.error(
            "the headings r1c1, r1c2... do not fill a rectangle. Restore the missing column.",
            columns.first_line - 1,
        )
    if columns.names is None and not shape and not targets:
        grids = _joined(grids)
    elif not any(columns.headings):
        if len(columns.cells) == len(grids[0].rows) == 2 and not reading.wanted:
            raise grids[0].error(
                reading,
                "two lists of cells may be a picture's rows, or a BAM's pair. Give --shape for "
                "a picture, or put -> between a pattern and its target.",
            )
        _check_guessed_names(grids, notation, reading)
        return assemble_sides(grids, notation, reading)
    patterns = assemble(grids, notation, reading.declaring(shape))
    return with_targets(patterns, targets, notation, reading, columns.shape(columns.targets))


def _check_plan(columns: Columns, lines: list[str], reading: Reading) -> None:
    """Refuse headings which show that a row is not just one pattern's cells."""
    problem = ""
    if series := columns.series():
        problem = (
            f"the headings {excerpt(series[0])} and {excerpt(series[1])} start different series. "
            "Head a BAM's targets y1, y2..., and all the cells x1, x2..."
        )
    elif columns.names == 0 and columns.headings[0] in _CELL_WORDS:
        problem = f"each row is one {columns.headings[0]}. Transpose it to a pattern per row."
    elif columns.names is not None and "row" in columns.headings:
        column = columns.headings.index("row")
        numbers = [f[column] for at, f in records(lines) if at >= columns.first_line and f[column:]]
        if len(set(numbers)) < len(numbers):
            problem = (
                "each pattern takes several rows. Keep only the columns of cells, and give --shape."
            )
    if problem:
        raise reading.error(problem, columns.first_line - 1)


def _last_line(columns: Columns, lines: list[str], notation: Notation, reading: Reading) -> int:
    """Where the table ends: what follows without any cells is a footer."""
    for from_end, fields in records(lines[::-1]):
        line = len(lines) - from_end + 1
        has_cells = any(notation.row(field) for field in fields if field.strip())
        if line < columns.first_line or has_cells or is_data(fields, notation):
            return line
        reading.note(f"skipped line {line} ({excerpt(lines[line - 1])}), which has no cells.")
    return 0


def _is_header(fields: Record, columns: Columns) -> bool:
    """Files that were joined end to end repeat it."""
    return any(columns.headings) and all(
        field.strip().lower() == heading
        for field, heading in zip(fields, columns.headings, strict=False)
    )


def _full_width(fields: Record, line: int, width: int, reading: Reading) -> Record:
    """Exactly `width` fields, allowing for a delimiter at the end of some lines."""
    if len(fields) < width - 1 or any(field.strip() for field in fields[width:]):
        raise reading.error(
            f"this row has {counted(len(fields), 'field')} and the others {width}. "
            "Make the rows the same length.",
            line,
        )
    return [*fields, ""][:width]


def _grid(
    fields: Record, line: int, name: str | None, notation: Notation, reading: Reading
) -> Grid:
    """One record's cells: one to a field, or in whole rows such as `#.#/.#.`."""
    if row := notation.cells(fields):
        if EMPTY in row and not notation.off.isdisjoint(row):
            raise reading.error(EMPTY_COMPLAINT, line, name)
        return Grid([row], [line], name)
    texts = [text.strip() for field in fields for text in field.split("/")]
    rows = [row for text in texts if (row := notation.row(text))]
    if len(rows) == len(texts) and len(set(map(len, rows))) == 1:
        return Grid(rows, [line], name)
    raise reading.error(notation.complaint(fields), line, name)


def _joined(records: list[Grid]) -> list[Grid]:
    """Unnamed records as tables, broken at empty lines: they may be the rows of pictures."""
    if any(len(record.rows) > 1 for record in records):
        return records
    groups: list[list[Grid]] = []
    for record in records:
        if not groups or record.lines[0] != groups[-1][-1].lines[0] + 1:
            groups.append([])
        groups[-1].append(record)
    return [
        Grid([r.rows[0] for r in group], [r.lines[0] for r in group], layout=Layout.TABLE)
        for group in groups
    ]


def _check_guessed_names(grids: list[Grid], notation: Notation, reading: Reading) -> None:
    """In `A 1,-1,1` the first cell would pass for part of the name."""
    parts = [(grid.name or "").rpartition(" ") for grid in grids]
    stems = {stem for stem, _, last in parts if stem and notation.cell(last)}
    if len(stems) == len(grids):
        raise grids[0].error(
            reading,
            "the name ends in what may be a cell. Separate names as the cells are separated, "
            "or add a header row.",
        )
    reading.note(f"read a column as names, starting with {excerpt(grids[0].name or '')}.")
