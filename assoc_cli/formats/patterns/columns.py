"""Which of a table's columns hold cells, names, classes and targets."""

import math
import re
from collections import defaultdict
from typing import NamedTuple

from ...arrays import Shape
from ...errors import listed
from .fields import counts_up, number
from .pairing import TARGET_WORD
from .source import Source, excerpt
from .symbols import EMPTY, UNKNOWN, Symbols

Record = list[str]
Roles = dict[str, list[int]]

_INDEX = r"|#|id|index|idx|row|no\.?|unnamed: 0"
_ROLES = {
    "index": _INDEX,
    "target": rf"target.*|out(?:put)?|(?:label|class)_\w|(?:{TARGET_WORD})[ _.\[]?\d+\]?",
    "class": r"labels?|class|digit|category",
    "name": "name",
    "cell": "(?s:.*)",
}


class Columns(NamedTuple):
    """The columns of each role, by position. `headings` are all empty if there is no header."""

    headings: Record
    cells: list[int]
    targets: list[int]
    names: list[int]  # that of the names and then that of the classes, as far as there are any


def are_numbered(headings: Record) -> bool:
    return 2 * sum(_series(heading) != heading for heading in headings) > sum(map(bool, headings))


def by_headings(typed: Record, body: list[Record], symbols: Symbols, source: Source) -> Columns:
    """Choose the columns by their headings and a sample of the records."""
    headings = [heading.lower() for heading in typed]
    roles = _roles(headings, body, symbols, source)
    if headings[0] in ("pixel", "cell", "neuron", "unit", "bit") and not source.layout:
        raise source.error(f'each row is one {headings[0]}. Give `layout="columns"`.')
    if any(headings[c] == "row" for c in roles["name"]):
        raise source.error("a pattern takes several rows. Keep only the cells, and give `shape=`.")
    names = sorted(roles["name"], key=lambda c: (headings[c] != "name", headings[c] == "id"))
    if unused := [*names[1:], *roles["class"][1:]]:
        source.note(f"left out what is under {listed(excerpt(typed[c]) for c in unused)}.")
    cells, targets = _sides(roles, headings, source)
    return Columns(typed, cells, targets, names[:1] + roles["class"][:1])


def _roles(headings: Record, body: list[Record], symbols: Symbols, source: Source) -> Roles:
    """Give each column the role that its heading names, unless its entries disagree."""
    used = [c for c, heading in enumerate(headings) if heading or any(f[c].strip() for f in body)]
    is_numbered, has_shades = are_numbered(headings), source.takes_shades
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
        elif role == "target" and ((is_alone and has_shades) or not all(map(symbols.row, entries))):
            role = "class"
        elif role == "cell" and is_alone and is_numbered:
            role = "name" if has_shades or _holds_names(c, body, symbols) else role
        elif role == "cell" and is_edge and (body[2:] or not is_numbered):
            role = "name" if _holds_names(c, body, symbols) else role
        roles[role].append(c)
    return roles


def _sides(roles: Roles, headings: Record, source: Source) -> tuple[list[int], list[int]]:
    """Put the columns of cells and of targets in order, and refuse two series among the cells."""
    cells, targets = roles["cell"], roles["target"]
    size = len(cells + targets)
    is_whole = source.wanted_size == size or source.layout == "columns"
    if is_whole or not cells:
        cells, targets = sorted(cells + targets) or [*range(len(headings))], []
    (cells, shape), (targets, source.target_shape) = (_order(c, headings) for c in (cells, targets))
    series = {_series(headings[c]): headings[c] for c in reversed(cells)}
    is_board = len(series) > 2 and all("#" in name for name in series)  # as a1, a2, b1, b2, c1...
    is_mixed = len(series) > 1 and are_numbered([headings[c] for c in cells])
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


def by_content(
    body: list[Record], is_named: bool, symbols: Symbols, source: Source
) -> Columns | None:
    """Find a first or last column of names in a table that has no header."""
    width = len(body[0])
    edges = [c for c in (0, width - 1) if is_named or _holds_names(c, body, symbols)]
    size = source.wanted_size or (width > 16) * math.isqrt(width) ** 2
    if source.takes_shades and not edges and width == size + 1:
        edges = [max((0, width - 1), key=lambda edge: _oddness(edge, body))]
    if not edges:
        return None
    parts = [fields[edges[0]].strip().rpartition(" ") for fields in body]
    if len({stem for stem, _, last in parts if stem and symbols.cell(last)}) == len(body):
        raise source.error("each name ends in what may be a cell. Separate names as cells are.")
    source.note(f"read the {'last' if edges[0] else 'first'} column as names.")
    return Columns([""] * width, [c for c in range(width) if c != edges[0]], [], edges[:1])


def _oddness(edge: int, body: list[Record]) -> int:
    """Score a column as labels among shades: a few whole numbers, unlike those beside them."""
    labels = {number(fields[edge]) or 0.0 for fields in body}
    are_few = len(labels) <= 62 and all(label.is_integer() for label in labels)
    return are_few * sum(fields[edge] != fields[abs(edge - 1)] for fields in body)


def _series(heading: str) -> str:
    return heading if re.fullmatch(_INDEX, heading.lower()) else re.sub(r"\d+", "#", heading)


def _order(columns: list[int], headings: Record) -> tuple[list[int], Shape | None]:
    """Sort p2 before p10, and find the shape that the headings r1c1, r1c2... declare."""
    places = {c: [*map(int, re.findall(r"\d{1,9}", headings[c]))] for c in columns}
    series = "".join({_series(headings[c]).removeprefix("target_") for c in columns})
    if series != "r#c#":
        is_one = series.count("#") == 1 and all(places.values())
        return sorted(columns, key=places.__getitem__) if is_one else columns, None
    rows, across = (len({*side}) for side in zip(*places.values(), strict=True))
    is_complete = rows * across == len(columns) == len({*map(tuple, places.values())})
    return sorted(columns, key=places.__getitem__), (rows, across) if is_complete else None


def _holds_names(column: int, body: list[Record], symbols: Symbols) -> bool:
    """Tell whether a column is mostly unlike the cells beside it, which one stray value is not."""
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
