"""Tables with a header or a column of names, as spreadsheets and data frames save them."""

import re
from collections.abc import Iterable, Iterator
from statistics import mode

from ...errors import counted
from ..files import spreadsheet_original
from .columns import Columns, Record, are_numbered, by_content, by_headings
from .fields import COMMENT, SIZE, counts_up, delimiter_of, is_blank, number, split_fields, unframed
from .source import Block, Source, excerpt
from .symbols import EMPTY, EMPTY_COMPLAINT, Symbols

_SAMPLE = 60
_FALSE_DATA = re.compile(rf"[^ ]* ?[^ ]*|{SIZE.pattern}")  # "Lab 2", or a size header
_NAMED = re.compile(r'([^,;\t"|:=]{1,80})[:=](?=[-+]?[01?][\s,;]| )')


def read_table(lines: list[str], symbols: Symbols, source: Source) -> list[Block]:
    """Read a block from each record, or none if the text is no such table."""
    first, columns = _find_columns(lines, symbols, source)
    if not columns:
        return []
    records = _checked_records(lines, first, columns.headings, symbols, source)
    if source.layout == "columns" and any(columns.headings):
        table = [*map(list, zip(*(fields for _, fields in records), strict=False))]
        return [_block(table[c], 0, columns.headings[c], symbols, source) for c in columns.cells]
    blocks = []
    for line, fields in records:
        name, class_name, *_ = *(_name(fields[c], source) for c in columns.names), None, None
        block = _block([fields[c] for c in columns.cells], line, name, symbols, source)
        block.class_name = class_name
        if columns.targets:
            block.target = _block([fields[c] for c in columns.targets], line, name, symbols, source)
        blocks.append(block)
    is_bare = not (columns.names or columns.targets or source.declared)
    is_one = is_bare or source.layout in ("picture", "columns")
    if is_one and {len(block.rows) for block in blocks} == {1}:
        return [Block([b.rows[0] for b in blocks], None, "table", [b.lines[0] for b in blocks])]
    return blocks


def _name(field: str, source: Source) -> str | None:
    """Read a name. Among shades, it may be a whole number that was saved as 7.000e+00."""
    if source.takes_shades and (value := number(field)) is not None:
        return f"{value:.15g}"
    return spreadsheet_original(field.strip()) or None


def _checked_records(
    lines: list[str], first: int, headings: Record, symbols: Symbols, source: Source
) -> Iterator[tuple[int, Record]]:
    """Yield full records, without a footer or the header of a file that was joined on."""
    width, footer = len(headings), 0
    for line, fields in _records(lines, range(first, len(lines) + 1)):
        if fields[0] == headings[0] and fields == headings:
            continue
        if line > first and not any(symbols.row(field) for field in fields if field.strip()):
            source.note(f"skipped line {line} ({excerpt(lines[line - 1])}), which has no cells.")
            footer = footer or line
        elif footer:
            raise source.error("this row has no cells. Fill it in, or remove it.", footer)
        elif len(fields) < width - 1 or any(field.strip() for field in fields[width:]):
            problem = f"this row has {counted(len(fields), 'field')} and the others {width}."
            raise source.error(f"{problem} Make the rows the same length.", line)
        else:
            yield line, [*fields, ""]


def _records(lines: list[str], numbers: Iterable[int]) -> Iterator[tuple[int, Record]]:
    """Split each of these lines that holds any fields. `A:` or `A =` at the start is a field."""
    for at in numbers:
        if named := _NAMED.match(line := lines[at - 1]):
            line = line if COMMENT.match(line) else line[named.end() :].strip()
        if not is_blank(line) and not COMMENT.match(line):
            yield at, [*(named.groups() if named else ()), *split_fields(unframed(line))]


def _find_columns(lines: list[str], symbols: Symbols, source: Source) -> tuple[int, Columns | None]:
    """Find the line of the first record, and the columns' roles, from lines all over the file."""
    spread = range(_SAMPLE + 1, len(lines) + 1, len(lines) // _SAMPLE + 1)
    sample = dict(_records(lines, [*range(1, min(len(lines), _SAMPLE) + 1), *spread]))
    if not (data := {line: fields for line, fields in sample.items() if _is_data(fields, symbols)}):
        return 0, None
    width = mode(map(len, data.values()))
    body = {line: fields for line, fields in data.items() if len(fields) == width}
    words = {line: fields for line, fields in sample.items() if line not in data}
    # Names of as many words as the rows have cells recur; a header does not.
    has_wordy_names = any(at > min(body) and len(f) == width and all(f) for at, f in words.items())
    for line in sorted((at for at in words if at < min(body)), reverse=True):
        headings = _headings(lines[line - 1], width)
        if headings and (are_numbered(headings) or not has_wordy_names):
            # Markdown rules a header off, and a report has a row of dashes for no units.
            is_rule = re.fullmatch(r"[-=:|,;\s]*", lines[line]) and "-" in lines[line]
            is_ink = any("-" in map(str.strip, f) for at, f in body.items() if at > line + 1)
            first = line + 1 + bool(is_rule and not is_ink and max(body) > line + 1)
            records = [fields for at, fields in body.items() if at >= first] or [*body.values()]
            return first, by_headings(headings, records, symbols, source)
    # Two fields are a name and a packed pattern, or else just a name such as "Pattern 1".
    is_name = width == 2 and len(body[min(body)][1].strip()) < 3
    is_drawing = len({*"".join(map("".join, body.values()))}) == 1  # in one ink and spaces
    is_minority = 2 * len(body) <= sum(line >= min(body) for line in sample)
    if has_wordy_names or is_name or is_drawing or is_minority:
        return 0, None
    texts = {line: " ".join(fields).strip() for line, fields in data.items()}
    first = min(at for at, t in texts.items() if at in body or not _FALSE_DATA.fullmatch(t))
    is_named = all(_NAMED.match(lines[line - 1]) for line in data if line >= first)
    return first, by_content([*body.values()], is_named, symbols, source)


def _headings(line: str, width: int) -> Record:
    """Split a line into headings, if it is the header of a table this wide."""
    headings = [heading.strip() for heading in split_fields(line)]
    if len(headings) == width - 1 > 2 and all(are_numbered([heading]) for heading in headings):
        headings.insert(0, "")  # R gives its column of row names no heading.
    is_filled = len(headings) == width and 2 * sum(map(bool, headings)) > width
    is_drawn = len(set(headings)) < max(min(3, width), width // 2)
    is_prose = not delimiter_of(line) and not are_numbered(headings)
    return headings if is_filled and not is_prose and not is_drawn else []


def _is_data(fields: Record, symbols: Symbols) -> bool:
    """Tell whether at least half of a record is cells or numbers, other than column numbers."""
    filled = [field for field in fields[:_SAMPLE] if field.strip()]
    numbers = [field for field in filled if number(field) is not None]
    cells = sum(field in numbers or symbols.row(field) is not None for field in filled)
    has_several = len(filled) > 1 or (len(fields) == 2 and not fields[0])
    return has_several and 2 * cells >= len(filled) and not (numbers[2:] and counts_up(numbers))


def _block(fields: Record, line: int, name: str | None, symbols: Symbols, source: Source) -> Block:
    """Read one record's cells: one to a field, or a row such as `#.#` in each."""
    if row := symbols.cells(fields):
        if EMPTY in row and not symbols.off.isdisjoint(row):
            raise source.error(EMPTY_COMPLAINT, line, name)
        return Block([row], name, lines=[line])
    rows = [symbols.row(field.strip()) or "" for field in fields]
    if not all(rows) or len(set(map(len, rows))) > 1:
        raise source.error(symbols.complaint(fields), line, name)
    if len(rows) == 2 and not source.wanted:
        fix = "Give `shape=` for a picture, or put -> between a pattern and its target."
        raise source.error(f"these may be a picture's rows, or a BAM's pair. {fix}", line, name)
    return Block(rows, name, lines=[line])
