"""Tables with a header or a column of names, as spreadsheets and data frames save them.

A sample of the lines shows where the records start. The headings, or else the entries, then give
each column its role: cells, targets, names or classes.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import mode
from typing import NamedTuple
from unicodedata import normalize

from ...arrays import Shape
from ...errors import counted, listed
from ...labels import as_label
from ..files import spreadsheet_original
from .fields import COMMENT, SIZE, counts_up, delimiter_of, is_blank, number, split_fields, unframed
from .pairing import TARGET_WORD
from .source import Block, Source, excerpt
from .symbols import EMPTY, EMPTY_COMPLAINT, UNKNOWN, Symbols

_SAMPLE = 60
_TITLE = re.compile(rf"[^ ]* ?[^ ]*|{SIZE.pattern}")  # "Lab 2", or a size header
_NAMED = re.compile(r'([^,;\t"|:=]{1,80})[:=](?=[-+]?[01?][\s,;]| )')

Record = list[str]
Roles = dict[str, list[int]]

_INDEX = r"|#|id|index|idx|row|no\.?|unnamed: 0"
_TOTAL = r"(?:grand )?totals?|sum|mean|average"
_ROLES = {
    "index": _INDEX,
    "target": rf"target.*|out(?:put)?|(?:label|class)_\w|(?:{TARGET_WORD})[ _.\[]?\d+\]?",
    "class": r"labels?|class|digit|category",
    "name": "name",
    "total": _TOTAL,
    "cell": "(?s:.*)",
}


class Columns(NamedTuple):
    """The columns of each role, by position. `headings` are all empty if there is no header."""

    headings: Record
    cells: list[int]
    targets: list[int]
    names: list[int]  # the column of names, then that of classes; either may be missing
    has_classes: bool = False  # whether the last of those is headed as classes


def read_table(lines: list[str], symbols: Symbols, source: Source) -> list[Block]:
    """Read a block from each record, or none if the text is no such table."""
    totals = _totals(lines, symbols)
    lines = ["" if at in totals else line for at, line in enumerate(lines, 1)] if totals else lines
    first, columns = _find_columns(lines, symbols, source)
    if not columns:
        return []
    for at, word in totals.items():
        source.note(f"skipped line {at} ({word}), which sums up the others.")
    records = _checked_records(lines, first, columns.headings, symbols, source)
    for at in range(first, len(lines) + 1):
        fields = split_fields(lines[at - 1]) if COMMENT.match(lines[at - 1]) else []
        if len(fields) == len(columns.headings) and _is_data(fields, symbols):
            source.note(f"skipped line {at} as a remark. If it is a row, quote its first field.")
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
    if columns.has_classes:
        _check_classes(blocks, source, are_names=len(columns.names) == 1)
    is_bare = not (columns.names or columns.targets or source.declared)
    is_one = is_bare or source.layout in ("picture", "columns", "tiles")
    if is_one and {len(block.rows) for block in blocks} == {1}:
        return [Block([b.rows[0] for b in blocks], None, "table", [b.lines[0] for b in blocks])]
    return blocks


def are_cell_headings(headings: Record) -> bool:
    """Tell whether columns under these headings are sure to be read as cells, in this order."""
    others = "|".join(pattern for role, pattern in _ROLES.items() if role not in ("cell", "total"))
    return len(headings) > 2 and all(
        re.fullmatch(r"[^\W\d]+(?:[ -][^\W\d]+)*", heading)
        and not re.fullmatch(f"{others}|[yt]|x+|_+|true|false|none|null|nan", heading.lower())
        for heading in headings
    )


def arff_as_csv(text: str) -> str:
    """Rewrite Weka's list of attributes as a header row. The lines keep their numbers."""
    names = re.findall(r"""(?im)^@attribute\s+(?:'(.*?)'|"(.*?)"|(\S+))""", text)
    header = ",".join(f'"{"".join(name)}"' for name in names)
    return re.sub(
        r"(?im)^@(?:(data)|relation|attribute)\b.*", lambda at: header * bool(at[1]), text
    )


def _check_classes(blocks: list[Block], source: Source, *, are_names: bool) -> None:
    """Take a lone label column for classes if any label repeats. Only a probe may lack one."""
    labels = [block.name if are_names else block.class_name for block in blocks]
    given = [label for label in labels if label and label.lower() != "nan"]
    spellings: dict[str, str] = {}
    for typed in dict.fromkeys(given):
        bare = normalize("NFKC", typed).casefold().rstrip(".")
        if len(bare) > 2 and (other := spellings.setdefault(bare, typed)) != typed:
            source.note(f"{excerpt(other)} and {excerpt(typed)} were read as different labels.")
    if len({*given}) == len(given):
        return
    for block, label in zip(blocks, labels, strict=True):
        if source.stored is None and (not label or label.lower() == "nan"):
            raise source.error_in(block, "this row has no class. Fill it in, or remove the row.")
        block.class_name = label


def _totals(lines: list[str], symbols: Symbols) -> dict[int, str]:
    """Find the last rows that are headed Total or the like, and are no drawn patterns."""
    totals = {}
    for at, fields in _records(lines, range(len(lines), max(len(lines) - _SAMPLE, 1), -1)):
        words = [field.strip() for field in fields if field.strip() and number(field) is None]
        if len(words) == 1 and re.fullmatch(f"(?i:{_TOTAL}):?", words[0]):
            values = {number(field) for field in fields} - {None}
            if values - {1, 0, -1} or (words[0].lower() == "total" and "r1c1" not in lines[0]):
                totals[at] = words[0]
        elif _is_data(fields, symbols):
            break
    return totals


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


def _name(field: str, source: Source) -> str | None:
    """Read a name. A whole number may have been saved as 7,0 or, among shades, as +7."""
    field = normalize("NFKC", field) if field.strip().isdecimal() else field  # full-width digits
    value = number(field)
    if value is not None and (source.takes_shades or re.fullmatch(r"\d+,0", field.strip())):
        return f"{value:.15g}"
    return as_label(spreadsheet_original(field.strip())) or None


def _checked_records(
    lines: list[str], first: int, headings: Record, symbols: Symbols, source: Source
) -> Iterator[tuple[int, Record]]:
    """Yield each record with its line. Skip a footer, and a header that is repeated."""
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
    sample = _sample(lines, symbols)
    if not (data := {line: fields for line, fields in sample.items() if _is_data(fields, symbols)}):
        return 0, None
    width = mode(map(len, data.values()))
    body = {line: fields for line, fields in data.items() if len(fields) == width}
    words = {line: fields for line, fields in sample.items() if line not in data}
    # A line of words as wide as the rows is a header only once. If it recurs, they are names.
    has_wordy_names = any(at > min(body) and len(f) == width and all(f) for at, f in words.items())
    for line in sorted((at for at in words if at < min(body)), reverse=True):
        headings = _headings(lines[line - 1], width)
        if headings and (_are_numbered(headings) or not has_wordy_names):
            # A line of dashes under the header is a rule, as in Markdown, unless - is a cell.
            is_rule = re.fullmatch(r"[-=:|,;\s]*", lines[line]) and "-" in lines[line]
            has_dash_cells = any(
                "-" in map(str.strip, f) for at, f in body.items() if at > line + 1
            )
            first = line + 1 + bool(is_rule and not has_dash_cells and max(body) > line + 1)
            records = [fields for at, fields in body.items() if at >= first] or [*body.values()]
            return first, _columns_by_headings(headings, records, symbols, source)
    # Two fields are a name and a packed pattern, or else just a name such as "Pattern 1".
    is_name = width == 2 and len(body[min(body)][1].strip()) < 3
    is_drawing = len({*"".join(map("".join, body.values()))}) == 1  # in one ink and spaces
    is_minority = 2 * len(body) <= sum(line >= min(body) for line in sample)
    if has_wordy_names or is_name or is_drawing or is_minority:
        return 0, None
    texts = {line: " ".join(fields).strip() for line, fields in data.items()}
    first = min(at for at, t in texts.items() if at in body or not _TITLE.fullmatch(t))
    is_named = all(_NAMED.match(lines[line - 1]) for line in data if line >= first)
    return first, _columns_by_content([*body.values()], is_named, symbols, source)


def _sample(lines: list[str], symbols: Symbols) -> dict[int, Record]:
    """Take records from all over the file, and every one around the first of the usual width."""
    end, step = len(lines) + 1, len(lines) // _SAMPLE + 1
    numbers = {*range(1, min(end, _SAMPLE + 1)), *range(_SAMPLE + 1, end, step)}
    # A few records may follow a long remark.
    for tried in (numbers, range(max(1, end - _SAMPLE), end)):
        widths = {at: len(f) for at, f in _records(lines, sorted(tried)) if _is_data(f, symbols)}
        if widths:
            usual = mode(widths.values())
            top = min(at for at, width in widths.items() if width == usual)
            numbers |= {*range(max(1, top - step - _SAMPLE), min(end, top + _SAMPLE))}
            break
    return dict(_records(lines, sorted(numbers)))


def _headings(line: str, width: int) -> Record:
    """Split a line into headings, if it is the header of a table this wide."""
    headings = [heading.strip() for heading in split_fields(line)]
    if len(headings) == width - 1 > 2 and all(_are_numbered([heading]) for heading in headings):
        headings.insert(0, "")  # R gives its column of row names no heading.
    is_filled = len(headings) == width and 2 * sum(map(bool, headings)) > width
    is_drawn = len(set(headings)) < max(min(3, width), width // 2)
    is_prose = not delimiter_of(line) and not _are_numbered(headings)
    return headings if is_filled and not is_prose and not is_drawn else []


def _is_data(fields: Record, symbols: Symbols) -> bool:
    """Tell whether at least half of a record is cells or numbers, other than column numbers."""
    filled = [field for field in fields[:_SAMPLE] if field.strip()]
    numbers = [field for field in filled if number(field) is not None]
    cells = sum(field in numbers or symbols.row(field) is not None for field in filled)
    has_several = len(filled) > 1 or (len(fields) == 2 and not fields[0])
    return has_several and 2 * cells >= len(filled) and not (numbers[2:] and counts_up(numbers))


def _are_numbered(headings: Record) -> bool:
    """Tell whether most headings have a number in them, as p1, p2... do."""
    return 2 * sum(_series(heading) != heading for heading in headings) > sum(map(bool, headings))


def _columns_by_headings(
    typed: Record, body: list[Record], symbols: Symbols, source: Source
) -> Columns:
    """Choose the columns by their headings and a sample of the records."""
    headings = [heading.lower() for heading in typed]
    roles = _roles(headings, body, symbols, source)
    if headings[0] in ("pixel", "cell", "neuron", "unit", "bit") and not source.layout:
        raise source.error(f'each row is one {headings[0]}. Give `layout="columns"`.')
    if any(headings[c] == "row" for c in roles["name"]):
        raise source.error("a pattern takes several rows. Keep only the cells, and give `shape=`.")
    names = sorted(roles["name"], key=lambda c: (headings[c] != "name", headings[c] == "id"))
    # A remark that is the same in every row names none of them.
    telling = [c for c in names if headings[c] == "name" or len({f[c] for f in body}) > 1]
    named = (telling if telling or (roles["class"] and body[1:]) else names)[:1]
    if unused := [*(c for c in names if c not in named), *roles["class"][1:], *roles["total"]]:
        source.note(f"left out what is under {listed(excerpt(typed[c]) for c in unused)}.")
    cells, targets = _cells_and_targets(roles, headings, source)
    source.columns = tuple(typed[c] for c in cells)
    source.target_columns = tuple(typed[c] for c in targets)
    if source.preparation.cutoff == "mean" and not _are_numbered(list(source.columns)):
        source.note(
            "each row was divided at its own mean, which suits only columns that measure one thing "
            "on one scale. Otherwise make each column 1 or 0 yourself."
        )
    return Columns(typed, cells, targets, named + roles["class"][:1], bool(roles["class"]))


def _roles(headings: Record, body: list[Record], symbols: Symbols, source: Source) -> Roles:
    """Give each column the role that its heading names, unless its entries disagree."""
    used = [c for c, heading in enumerate(headings) if heading or any(f[c].strip() for f in body)]
    is_numbered, has_shades = _are_numbered(headings), source.takes_shades
    # A last y is a target after x1, x2 or after x, but a cell in w, x, y.
    is_alphabet = "".join(headings[-3:]) in ("rst", "wxy")
    may_end_in_y = is_numbered or (source.wants_targets and len(used) < 4 and not is_alphabet)
    roles = defaultdict(list)
    for c in used:
        heading, entries = headings[c], [fields[c].strip() for fields in body]
        is_y = may_end_in_y and c == used[-1] and heading in ("y", "t")
        role = "target" if is_y else next(r for r in _ROLES if re.fullmatch(_ROLES[r], heading))
        is_alone, is_edge = _series(heading) == heading, c in (used[0], used[-1])
        if role == "index":
            are_distinct = len({*map(number, entries)} - {None}) == len(entries)
            role = role if are_distinct and heading != "id" else "name"
        elif role == "total":  # Among features that are on or off, it is one more.
            role = role if is_numbered else "cell"
        elif role == "target" and ((is_alone and has_shades) or not all(map(symbols.row, entries))):
            role = "class"
        elif role == "cell" and is_alone and is_numbered:
            role = "name" if has_shades or _holds_names(c, body, symbols) else role
        elif role == "cell" and is_edge and (body[2:] or not is_numbered):
            role = "name" if _holds_names(c, body, symbols) else role
        roles[role].append(c)
    return roles


def _cells_and_targets(
    roles: Roles, headings: Record, source: Source
) -> tuple[list[int], list[int]]:
    """Put the columns of cells and of targets in order, and refuse two series among the cells."""
    cells, targets = roles["cell"], roles["target"]
    size = len(cells + targets)
    is_whole = source.wanted_size == size or source.layout == "columns"
    if is_whole or not cells:
        cells, targets = sorted(cells + targets) or [*range(len(headings))], []
    (cells, shape), (targets, source.target_shape) = (_order(c, headings) for c in (cells, targets))
    series = {_series(headings[c]): headings[c] for c in reversed(cells)}
    is_board = len(series) > 2 and all("#" in name for name in series)  # as a1, a2, b1, b2, c1...
    is_mixed = len(series) > 1 and _are_numbered([headings[c] for c in cells])
    if is_mixed and not (is_whole or is_board):
        *_, other, first = map(excerpt, series.values())
        raise source.error(
            f"the headings {first} and {other} start different series. If all are cells, give a "
            f"shape such as `shape=(1, {size})`; else head targets y1, y2..., and a class label."
        )
    if headings[cells[0]] == "r1c1" and not shape:
        raise source.error("the headings r1c1... fill no rectangle. Restore the missing column.")
    source.declare(shape)
    source.has_explicit_names = True
    return cells, targets


def _columns_by_content(
    body: list[Record], is_named: bool, symbols: Symbols, source: Source
) -> Columns | None:
    """Find a first or last column of names in a table that has no header."""
    width = len(body[0])
    edges = [c for c in (0, width - 1) if is_named or _holds_names(c, body, symbols)]
    size = source.wanted_size or (width > 16) * math.isqrt(width) ** 2
    if source.takes_shades and not edges and width == size + 1:
        edges = [max((0, width - 1), key=lambda edge: _label_score(edge, body))]
    if not edges:
        return None
    parts = [fields[edges[0]].strip().rpartition(" ") for fields in body]
    if len({stem for stem, _, last in parts if stem and symbols.cell(last)}) == len(body):
        raise source.error("each name ends in what may be a cell. Separate names as cells are.")
    source.note(f"read the {'last' if edges[0] else 'first'} column as names.")
    return Columns([""] * width, [c for c in range(width) if c != edges[0]], [], edges[:1])


def _label_score(edge: int, body: list[Record]) -> tuple[bool, bool, int, int]:
    """Score the first or last column of a table of shades as a likely column of labels.

    Labels are a few whole numbers. Unlike a picture's margin, they vary or are no shade of it, and
    they do not follow the next column.
    """
    labels = {number(fields[edge]) or 0.0 for fields in body}
    are_few = len(labels) <= 62 and all(label.is_integer() for label in labels)
    shades = {*map(number, {field for fields in body for field in fields[1:-1]})}
    unlike = sum(fields[edge] != fields[abs(edge - 1)] for fields in body)
    return are_few, len(labels) > 1 or not labels <= shades, unlike, -len(labels)


def _series(heading: str) -> str:
    """Replace a heading's numbers with #, so that p1 and p2 are both p#."""
    return heading if re.fullmatch(_INDEX, heading.lower()) else re.sub(r"\d+", "#", heading)


def _order(columns: list[int], headings: Record) -> tuple[list[int], Shape | None]:
    """Sort p2 before p10, and find the shape that the headings r1c1, r1c2... declare."""
    places = {c: [*map(int, re.findall(r"\d{1,9}", headings[c]))] for c in columns}
    series = "".join({_series(headings[c]).removeprefix("target_") for c in columns})
    if series != "r#c#" or {*map(len, places.values())} != {2}:
        is_one = series.count("#") == 1 and all(places.values())
        return sorted(columns, key=places.__getitem__) if is_one else columns, None
    rows, across = (len({*side}) for side in zip(*places.values(), strict=True))
    is_complete = rows * across == len(columns) == len({*map(tuple, places.values())})
    return sorted(columns, key=places.__getitem__), (rows, across) if is_complete else None


def _holds_names(column: int, body: list[Record], symbols: Symbols) -> bool:
    """Tell whether a column holds names: most of its entries are unlike the other cells."""
    entries = [fields[column].strip() for fields in body]
    inner = {*map(symbols.cell, {field for fields in body for field in fields[1:-1]})}
    is_index = len(entries) > 2 and counts_up(entries[:50])
    is_packed = any(len(entry) > 2 for entry in entries) and all(map(symbols.row, entries))
    if is_packed or (None not in map(number, entries) and (len(entries) < 3 or None in inner)):
        return is_index
    is_drawn = inner <= symbols.on - {"1"} and len({*entries} - inner) == 1 == len(max(entries))
    if is_drawn or (None not in map(symbols.cell, entries) and "1" not in inner):
        return False  # Such as the O's of a drawing in X and O.
    expected = (inner | {"1", "0", "-", UNKNOWN, EMPTY}) - {None}
    return is_index or 2 * sum(symbols.cell(e) in expected for e in entries) < len(entries)
