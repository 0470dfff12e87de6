"""Telling a text file's rows from its names, titles, rulers and size headers."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby

from .fields import DELIMITERS, is_blank, number, split_fields, trim_delimiters
from .notation import EMPTY, UNKNOWN, Notation
from .reading import Reading

COMMENT = re.compile(r"\s*(?:#+|//|%)\s+(?=\w\w|\w[^#.]*$)")
"""A marker and then words. `# o . #` is not one, but a row with a stray symbol."""

SIZE = re.compile(r"[1-9][0-9]{0,8}(?:(?:\s*[x×,;]\s*|\s+)[1-9][0-9]{0,8}){1,2}")

_WORD = re.compile(r"[^\W_]")
_QUOTED = re.compile(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*":')
_CELL_LIKE_NAME = re.compile(r"(?:# ?)?(?:[^\W\d_]\d*|0|[1-9]\d*)\.?")
_OPENS_VARIABLE = re.compile(
    r"""["']?(\w+)["']?\s*[=:]\s*(?:[\w.]+\()?(?:r?"{3}|r?'{3}|[\[(])\\?"""
)
_RULER = re.compile(r"([-_*#+.])\1{2,}")
_DECORATED = re.compile(r"([-=*#~])\1\1+ (\w[\w ]{0,200}?)(?: \1+)?")


class Kind(Enum):
    ROW = auto()
    BLANK = auto()
    RULER = auto()
    SIZE = auto()
    COMMENT = auto()
    WORDS = auto()
    """A name or a title, depending on where it stands."""
    NAME = auto()
    """`"X":`, which is a name wherever it stands."""


@dataclass(slots=True)
class Line:
    number: int
    raw: str
    kind: Kind
    text: str
    """A row's symbols, or the words without their decoration."""


Block = list[Line]


def classify(raw_lines: list[str], notation: Notation, reading: Reading) -> list[Line]:
    """Each line's kind. A line that looks like a row with a mistake in it is an error."""
    lines = [_by_itself(number, raw, notation) for number, raw in enumerate(raw_lines, 1)]
    rows = [line for line in lines if line.kind is Kind.ROW]
    unreadable = [line for line in lines if line.kind in (Kind.WORDS, Kind.SIZE)]
    usual = _usual_symbols(rows, notation)
    width = Counter(map(width_of, rows)).most_common(1)[0][0] if rows else 0

    for line in [line for line in rows if _is_foreign(line, lines, usual)]:
        _demote(line)
    if notation.off.isdisjoint(usual):
        _find_names_among_ink(lines)
    else:
        for line in rows:
            if line.kind is Kind.ROW and _is_odd_one_out(line, lines, width):
                _demote(line)
    _keep_one_size(lines)
    for line in unreadable:
        if line.kind is Kind.WORDS:
            _refuse_if_damaged(line, usual, width, notation, reading)
    _find_rulers(lines)
    _trim_added_spaces(lines)
    return lines


def runs(lines: list[Line], *kinds: Kind) -> list[Block]:
    """The unbroken runs of lines of these kinds."""
    return [list(run) for wanted, run in groupby(lines, lambda line: line.kind in kinds) if wanted]


def is_bare(line: Line) -> bool:
    """Whether nothing marks its words as a name, as a colon or brackets would."""
    is_drawn = line.text.endswith(":") or not _WORD.search(line.text)
    return is_drawn or line.text == trim_delimiters(line.raw).strip().lstrip(DELIMITERS)


def _by_itself(number: int, raw: str, notation: Notation) -> Line:
    if is_blank(raw):
        return Line(number, raw, Kind.BLANK, "")
    if _QUOTED.fullmatch(raw.strip()):
        return Line(number, raw, Kind.NAME, json.loads(raw.strip()[:-1]))
    row = notation.row(raw)
    line = Line(number, raw, Kind.ROW, row or "")
    if not row:
        _demote(line)
    return line


def _demote(line: Line) -> None:
    """Read the line as words."""
    line.kind, text = Kind.WORDS, trim_delimiters(line.raw).strip().lstrip(DELIMITERS)
    if SIZE.fullmatch(text):
        line.kind = Kind.SIZE
    elif decorated := _DECORATED.fullmatch(text):
        text = decorated[2]
    elif variable := _OPENS_VARIABLE.fullmatch(text):
        text = variable[1]
    elif comment := COMMENT.match(text):
        line.kind, text = Kind.COMMENT, text[comment.end() :].rstrip("# ")
    if len(text) > 2 and text[0] + text[-1] in ('""', "[]"):
        text = text[1:-1]
    line.text = text.removesuffix(":").removesuffix(" =").strip() or text


def width_of(line: Line) -> int:
    return len(line.text.replace(" ", "").strip(EMPTY))


def _usual_symbols(rows: list[Line], notation: Notation) -> set[str]:
    """The file's commonest ink, the background beside it unless that is a space, and '?'."""
    sample = [line.text for line in rows[:5000]]
    counts = Counter("".join(sample))
    # Rulers can outweigh the ink, but they never mix two symbols.
    mixed = Counter("".join(row for row in sample if len(set(row.rstrip())) > 1))
    ink = max(sorted(notation.on), key=lambda symbol: (mixed[symbol] > 1, counts[symbol]))
    beside_ink = [row for row in sample if ink in row] if counts[ink] > 2 else sample
    near = Counter("".join(beside_ink))
    off = max(sorted(notation.off), key=near.__getitem__)
    is_space_drawn = not near[off] and any(" " in row.rstrip() for row in beside_ink)
    if not near[off] and not is_space_drawn:
        off = max(sorted(notation.off), key=counts.__getitem__)
    return {symbol for symbol in (ink, "" if is_space_drawn else off) if counts[symbol]} | {UNKNOWN}


def _neighbours(line: Line, lines: list[Line]) -> tuple[Line | None, Line | None]:
    """The lines above and below, where they are rows."""
    above, below = (
        lines[index] if 0 <= index < len(lines) and lines[index].kind is Kind.ROW else None
        for index in (line.number - 2, line.number)
    )
    return above, below


def _is_foreign(line: Line, lines: list[Line], usual: set[str]) -> bool:
    """Whether its symbols, though cells elsewhere, are not this file's: X among stars."""
    if not usual.isdisjoint(line.text):
        return False
    symbols = set(line.text) - {" ", EMPTY}
    return all(symbols.isdisjoint(other.text) for other in _neighbours(line, lines) if other)


def _is_odd_one_out(line: Line, lines: list[Line], width: int) -> bool:
    """Whether its length marks it as a name such as 1 or X, or as a ruler of dashes.

    A line that is only one cell off is more likely a mistyped row, and stays one.
    """
    if width_of(line) == width and len(set(line.text)) > 1:
        return False
    above, below = _neighbours(line, lines)
    text = trim_delimiters(line.raw).strip().strip('"')
    if _RULER.fullmatch(text):
        others = [other for other in (above, below) if other]
        is_among_fields = bool(others) and all(map(_has_fields, others))
        return is_among_fields or abs(len(text) - width) > 1
    if not below or not _CELL_LIKE_NAME.fullmatch(text) or width_of(line) >= width_of(below):
        return False
    return _has_fields(below) or 2 * width_of(line) <= width_of(below) + 1


def _has_fields(line: Line) -> bool:
    return len(split_fields(trim_delimiters(line.raw))) > 1


def _find_names_among_ink(lines: list[Line]) -> None:
    """A lone X atop a drawing of X's is a name if it is one line more than named drawings have."""
    blocks = runs(lines, Kind.ROW)
    named = {
        line.number + 1 for line in lines if line.kind is Kind.WORDS and _WORD.search(line.text)
    }
    heights = {len(block) for block in blocks if block[0].number in named}
    for top, *rest in blocks:
        is_extra = top.number not in named and heights == {len(rest)}
        if is_extra and _CELL_LIKE_NAME.fullmatch(trim_delimiters(top.raw).rstrip()):
            _demote(top)


def _keep_one_size(lines: list[Line]) -> None:
    """A size header stands above the first row, and may be repeated. Other numbers are not one."""
    first = next((line for line in lines if line.kind in (Kind.ROW, Kind.SIZE)), None)
    for line in lines:
        if line.kind is Kind.SIZE and first and line.text != first.text:
            line.kind = Kind.WORDS


def _refuse_if_damaged(
    line: Line, usual: set[str], width: int, notation: Notation, reading: Reading
) -> None:
    """Words that are mostly cells are a row with a mistake, unless they are marked as a name."""
    text = trim_delimiters(line.raw).strip()
    if text.endswith((":", "]")) or _DECORATED.fullmatch(text) or _OPENS_VARIABLE.fullmatch(text):
        return
    fields = [field.strip() for field in split_fields(text) if field.strip()]
    if len(fields) > 1:
        are_cells = [bool(notation.row(field)) or number(field) is not None for field in fields]
    else:
        are_cells = [symbol in usual for symbol in text]
    cells, pieces = sum(are_cells), len(are_cells)
    if 2 * cells > pieces or 2 * cells == pieces == width > 2:
        raise reading.error(notation.complaint(fields), line.number)


def _find_rulers(lines: list[Line]) -> None:
    """Punctuation alone is a ruler, unless it is one character that stands where a name would."""
    marks = [line for line in lines if line.kind is Kind.WORDS and not _WORD.search(line.text)]
    uses = Counter(line.text for line in marks)
    for line in marks:
        above, below = _neighbours(line, lines)
        if above or not below or len(line.text) > 1 or uses[line.text] > 1:
            line.kind = Kind.RULER


def _trim_added_spaces(lines: list[Line]) -> None:
    """Spaces that end every line, names and gaps too, are not a column of off cells."""
    filled = [line for line in lines if line.raw]
    added = min((len(line.raw) - len(line.raw.rstrip(" ")) for line in filled), default=0)
    longest = max((len(line.raw) for line in filled), default=0)
    if added and any(line.kind is not Kind.ROW and len(line.raw) < longest for line in filled):
        for line in filled:
            line.raw = line.raw[:-added]
            if line.kind is Kind.ROW:
                line.text = line.text.removesuffix(" " * added)
