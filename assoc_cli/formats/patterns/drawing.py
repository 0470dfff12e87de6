"""Pictures drawn in text, with names, titles, rulers or empty lines between them.

A `Document` first tells the rows from the other lines. It reads each line by itself, and then
corrects that by the rest of the file: a row that is unlike the others is a name or a ruler, and
words that are much like a row are a mistyped one. `read_drawing` then takes each run of rows for a
picture, and finds its name.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, product
from statistics import mode
from typing import Literal

from ...arrays import Shape
from ...errors import listed
from .fields import (
    COMMENT,
    DELIMITERS,
    SIZE,
    delimiter_of,
    is_blank,
    number,
    split_fields,
    trim_delimiters,
)
from .source import SET_NAME, Block, Form, Source, excerpt
from .symbols import EMPTY, UNKNOWN, Symbols

Kind = Literal["row", "blank", "ruler", "size", "comment", "words", "name"]
"""What a line is. "words" may be a name or a title, by their place; a "name" is quoted: `"X":`."""

_WORD = re.compile(r"[^\W_]")
_QUOTED = re.compile(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*":')
_CELL_LIKE_NAME = re.compile(r"(?:# ?)?(?:[^\W\d_]\d*|0|[1-9]\d*)\.?")
_SIDE_NAME = re.compile(r" *[Xx]1\d? *")  # x1 is a name: as a row it would have two inks.
_RULER = re.compile(r"([-_*#+.])\1{2,}")
_DECORATED = re.compile(r"([-=*#~])\1\1+ (\w[\w ]{0,200}?)(?: \1+)?")


@dataclass(slots=True, eq=False)
class Line:
    """One line of the text, numbered from 1."""

    number: int
    raw: str
    kind: Kind
    text: str = ""  # a row's symbols, or the words without their decoration

    @property
    def width(self) -> int:
        """The number of cells, not counting spaces."""
        return len(self.text.replace(" ", "").strip(EMPTY))

    @property
    def bare(self) -> str:
        """The line without spaces and delimiters at its ends."""
        return trim_delimiters(self.raw).strip().lstrip(DELIMITERS)

    @property
    def fields(self) -> list[str]:
        """The fields that are not empty."""
        return [field.strip() for field in split_fields(self.bare) if field.strip()]

    def read_as_words(self) -> None:
        """Reclassify the line, which is not a row, as a size header, ruler, comment or words."""
        self.kind, text = "words", self.bare
        if SIZE.fullmatch(text):
            self.kind = "size"
        elif not _WORD.search(text) or re.fullmatch(r"\w{2,40} *= *\d+", text):
            self.kind = "ruler"
        elif decorated := _DECORATED.fullmatch(text):
            text = decorated[2]
        elif comment := COMMENT.match(text):
            self.kind, text = "comment", text[comment.end() :].rstrip("# ")
        text = text[1:-1] if re.fullmatch(r'".+"|\[.+\]', text) else text
        self.text = re.sub(r'(?::| =|(?<=^\w)=|= ?""")$', "", text).strip() or text


Lines = list[Line]


class Document:
    """A text's lines, each of a known kind. A row with a mistake in it is an error."""

    def __init__(self, raw_lines: list[str], symbols: Symbols, source: Source) -> None:
        self.symbols, self.source = symbols, source
        self.lines = [self._first_reading(at, raw) for at, raw in enumerate(raw_lines, 1)]
        rows, unreadable = self.of_kind("row"), self.of_kind("words", "ruler", "size")
        self.usual = _usual_symbols([row.text for row in rows[:5000]], symbols)
        self.width = mode([row.width for row in rows] or [0])
        for line in [*filter(self._has_other_symbols, rows)]:
            line.read_as_words()
        is_space_drawn = symbols.off.isdisjoint(self.usual)
        for line in (
            self._names_drawn_in_ink() if is_space_drawn else filter(self._has_odd_length, rows)
        ):
            line.read_as_words()
            if line.kind == "ruler" and self.usual.issuperset(line.text):
                source.note(f"skipped lines such as {excerpt(line.text)}, as rulers and not rows.")
        self._find_symbolic_names()
        known = set("".join(row.text for row in self.of_kind("row")[:5000]))
        for line in unreadable:
            if line.kind != "size" and (problem := self._mistake(line, known)):
                raise source.error(f"{problem} If it is a name, end it with a colon.", line.number)

    def of_kind(self, *kinds: Kind) -> list[Line]:
        """Find the lines of these kinds."""
        return [line for line in self.lines if line.kind in kinds]

    def runs(self, *kinds: Kind) -> list[list[Line]]:
        """Find the unbroken runs of lines of these kinds."""
        grouped = groupby(self.lines, lambda line: line.kind in kinds)
        return [list(run) for is_wanted, run in grouped if is_wanted]

    def rows_beside(self, line: Line) -> list[Line]:
        """Find the rows that touch a line, the upper one first."""
        near = self.lines[max(line.number - 2, 0) : line.number + 1]
        return [other for other in near if other.kind == "row" and other is not line]

    def _first_reading(self, at: int, raw: str) -> Line:
        """Find the kind of a line, without regard to the others."""
        if is_blank(raw):
            return Line(at, raw, "blank")
        if _QUOTED.fullmatch(raw.strip()):
            return Line(at, raw, "name", json.loads(raw.strip()[:-1]))
        line = Line(at, raw, "row", self.symbols.row(raw) or "")
        if not line.text or _SIDE_NAME.fullmatch(raw):
            numbers = [number(field.strip("()")) for field in line.fields]
            if len(numbers) > 3 and None not in numbers:
                raise self.source.error(self.symbols.complaint(line.fields), at)
            line.read_as_words()
        return line

    def _has_other_symbols(self, line: Line) -> bool:
        """Tell whether a row is in symbols that this file does not draw with, as X among stars."""
        return self.usual.isdisjoint(line.text) and not any(
            (set(line.text) - {" ", EMPTY}) & set(row.text) or len(line.fields) == row.width > 1
            for row in self.rows_beside(line)
        )

    def _has_odd_length(self, line: Line) -> bool:
        """Tell whether its length marks it as a name such as 1 or X, a size, or a ruler."""
        if line.kind != "row" or (line.width == self.width and len(set(line.text)) > 1):
            return False
        rows, text = self.rows_beside(line), line.bare.strip('"')
        if _RULER.fullmatch(text):  # One that is only a cell off is more likely a mistyped row.
            are_separated = bool(rows) and all(row.fields[1:] for row in rows)
            return are_separated or abs(len(text) - self.width) > 1
        if SIZE.fullmatch(text) and set(text) - set("1 ,;x"):
            return line.width != self.width
        if not rows or not _CELL_LIKE_NAME.fullmatch(text) or line.width >= rows[-1].width:
            return False
        # 1011 between two long rows is more likely a BAM's target than a name.
        is_picture = rows[-1].width in (row.width for row in self.rows_beside(rows[-1]))
        is_short = 2 * line.width <= rows[-1].width + 1 and (is_picture or line.width < 3)
        return is_short or len(rows[-1].fields) > 1

    def _names_drawn_in_ink(self) -> list[Line]:
        """Find lines such as X that name a picture drawn in X, and are not its top row."""
        named = {line.number + 1 for line in self.of_kind("words")}
        heights = {len(rows) for rows in self.runs("row") if rows[0].number in named}
        tops = (top for top, *rest in self.runs("row") if heights == {len(rest)})
        return [top for top in tops if _CELL_LIKE_NAME.fullmatch(trim_delimiters(top.raw).rstrip())]

    def _find_symbolic_names(self) -> None:
        """Treat as names any later size line, such as 2x3, and a lone symbol above a picture."""
        header = next((line.text for line in self.of_kind("row", "size")), None)
        marks = Counter(line.text for line in self.of_kind("ruler"))
        for line in self.of_kind("ruler", "size"):
            is_heading = [row.number for row in self.rows_beside(line)] == [line.number + 1]
            is_mark = line.kind == "ruler" and len(line.text) == marks[line.text] == 1
            if (is_mark and is_heading) or (line.kind == "size" and line.text != header):
                line.kind = "words"

    def _mistake(self, line: Line, known: set[str]) -> str:
        """If the line is probably a mistyped row, say what is wrong with it."""
        if _WORD.search(line.text) and (line.kind == "ruler" or line.text != line.bare.strip('"')):
            return ""
        fields, symbols = line.fields, self.symbols
        cells = fields if fields[1:] else [*line.bare]
        alike = sum(symbol in self.usual for symbol in cells)
        if fields[1:]:
            alike = sum(bool(symbols.row(field)) or number(field) is not None for field in fields)
        if 2 * alike > len(cells) or 2 * alike == len(cells) == self.width > 2:
            return symbols.complaint(fields)
        strays = {*cells} - known
        is_plain_ruler = line.kind == "ruler" and strays == {*cells}
        if len(cells) == self.width > 1 == len(strays) and not is_plain_ruler:
            return symbols.complaint(strays)
        for row in filter(None, map(symbols.row, fields)):
            if len(row) == self.width > 2 and known & symbols.on & {*row}:
                return f"{excerpt(row)} looks like a row. Give it a line of its own."
        return ""


def _usual_symbols(rows: list[str], symbols: Symbols) -> set[str]:
    """Find the commonest ink, the background beside it unless that is a space, and '?'."""
    counts = Counter("".join(rows))
    # Rulers can outweigh the ink, but they never mix two symbols.
    mixed = Counter("".join(row for row in rows if len(set(row.rstrip())) > 1))
    ink = max(sorted(symbols.on), key=lambda symbol: (mixed[symbol] > 1, counts[symbol]))
    inked = [row for row in rows if ink in row] if counts[ink] > 2 else rows
    near = Counter("".join(inked))
    off = max(sorted(symbols.off), key=lambda symbol: (near[symbol], counts[symbol]))
    is_space_drawn = not near[off] and any({" ", EMPTY} & {*row.rstrip()} for row in inked)
    return {symbol for symbol in (ink, "" if is_space_drawn else off) if counts[symbol]} | {UNKNOWN}


def read_drawing(document: Document, source: Source) -> list[Block]:
    """Read a block from each picture."""
    if not (pictures := document.runs("row")):
        return []
    is_space_drawn = all(
        document.symbols.off.isdisjoint(row.text) for row in document.of_kind("row")
    )
    if is_space_drawn:
        pictures = _with_blank_rows(pictures, document, source)
    for header in document.of_kind("size")[:1]:
        source.declare(_header_shape(header, pictures, is_space_drawn, source))
    source.has_explicit_names = bool(document.of_kind("name"))
    blocks = []
    for rows, name in zip(pictures, _names(pictures, document, source), strict=True):
        is_one = name and _names_one_picture(name, len(pictures), source)
        is_spaced = not is_space_drawn and any(row.fields[1:] for row in rows[:100])
        is_table = is_spaced or any(delimiter_of(row.raw.strip("| \t")) for row in rows[:100])
        form: Form = "picture" if is_one else "table" if is_table else "drawing"
        texts = [row.text or row.raw.expandtabs(0).strip(",;|") for row in rows]
        blocks.append(Block(texts, name.text if name else None, form, [row.number for row in rows]))
    return blocks


def _names_one_picture(name: Line, count: int, source: Source) -> bool:
    """Tell whether a name is surely that of one picture, as a quoted name or a letter is.

    A lone number above all the rows may instead be the number of patterns.
    """
    is_set = SET_NAME.fullmatch(name.text) or (name.text.isdigit() and count == 1)
    return name.kind == "name" or (len(name.text) <= 2 and not is_set and not source.required)


def _header_shape(header: Line, pictures: list[Lines], is_padded: bool, source: Source) -> Shape:
    """Find the one shape that agrees with the rows and a size header, whatever its order."""
    a, b, *c = map(int, re.findall(r"\d+", header.text))
    orders = [(a, b, *c), (b, a, *c), *([(b, *c, a)] if c else [(1, a, b), (1, b, a)])]
    heights, total = {*map(len, pictures)}, sum(map(len, pictures))
    width = max(len(r.text.rstrip()) if is_padded else r.width for p in pictures for r in p)
    vector = 1, source.wanted_size
    ranks = {}  # Separate pictures are likeliest, then stacked ones, then one in each long row.
    for rows, columns, *count in orders:
        across = max(columns, width) if is_padded else width
        patterns, rest = divmod(total * across, rows * columns)
        is_whole = heights == {rows} and across == columns
        is_stacked = len(pictures) == 1 and across == columns
        is_unfolded = width == rows * columns or (len(pictures) == 1 and 1 in (total, width))
        is_allowed = not source.required or (rows, columns) in (source.required, vector)
        if (
            not rest
            and count in ([], [patterns], [rows * columns])
            and is_allowed
            and (rows > 1 or not is_padded)
        ):
            ranks[rows, columns] = 3 if is_whole else 2 if is_stacked else is_unfolded
    shapes = sorted(shape for shape, rank in ranks.items() if rank == max(1, *ranks.values()))
    if len(shapes) != 1:
        options = " or ".join(f"`shape={shape}`" for shape in shapes)
        fix = f"Give {options}." if shapes else "Correct or remove the header."
        problem = f"the size header says {header.text}, and {total} rows of {width} cells follow."
        raise source.error(f"{problem} {fix}", header.number)
    if shapes == [(total, width)] and width > 2 * total > 2 and not source.wanted:
        source.note(f"read {header.text} as one picture's size. If each row is one, give `shape=`.")
    return shapes[0]


def _names(pictures: list[Lines], document: Document, source: Source) -> list[Line | None]:
    """Find each picture's name. Refuse other words that touch a picture, as they may be a row."""
    starts = [0, *(rows[-1].number for rows in pictures)]
    ends = [*(rows[0].number - 1 for rows in pictures), len(document.lines)]
    gaps = [document.lines[start:end] for start, end in zip(starts, ends, strict=True)]
    chosen = _captions(gaps, source) or _headings(gaps[:-1])
    used, skipped = set(chosen), []
    for line in document.of_kind("words", "name"):
        rows, is_title = document.rows_beside(line), line.number <= ends[0]
        is_cells = line.kind == "words" and line.fields[1:] and document.symbols.cells(line.fields)
        is_under = not chosen[0] and [row.number for row in rows] == [line.number - 1]
        if not is_title and (is_cells or is_under or (rows and line not in used)):
            raise source.error(
                f"{excerpt(line.text)} is neither a row like the others nor a picture's one name. "
                "Put each name above its picture, start a remark with // and a space, move "
                "targets to a file for `targets=`, or name what is on with `ink=`.",
                line.number,
            )
        # A title is expected, unless it could be a size, or a row in other symbols.
        if line not in used and (
            not is_title or document.symbols.row(line.raw) or line.text.isdigit()
        ):
            skipped.append(f"line {line.number} ({excerpt(line.text)})")
    if skipped:
        source.note(f"skipped {listed(skipped, 3)}, as neither cells nor a pattern's name.")
    return chosen


def _captions(gaps: list[Lines], source: Source) -> list[Line | None]:
    """Return the name under each picture, or none if they could be headings of the next."""
    top, *below = ([ln for ln in gap if ln.kind in ("words", "name", "comment")] for gap in gaps)
    if any(len(words) != 1 for words in below):
        return []
    touch = all(words[0] is gap[0] for words, gap in zip(below, gaps[1:], strict=True))
    is_first_named = bool(top) and top[-1] is gaps[0][-1]
    are_clear = bool(below[1:]) and all(gap[-1].kind in ("blank", "ruler") for gap in gaps[1:-1])
    is_remark = len(below) == 1 and (below[0][0].kind == "comment" or not touch)
    if is_remark or (top and not (touch and (are_clear or not is_first_named))):
        return []
    source.note("each name was read as the caption of the picture above it.")
    return [words[0] for words in below]


def _headings(gaps: list[Lines]) -> list[Line | None]:
    """Find the last words above each picture. A comment counts only if no words are as near."""
    chosen = []
    for gap in gaps:
        name, is_near = None, False
        for line in gap:
            if line.kind in ("words", "name") or (line.kind == "comment" and not is_near):
                name = line
            is_near = line.kind in ("words", "name") or (is_near and line.kind != "blank")
        chosen.append(name)
    # Words over only the first picture are the file's title, unless they touch its only one.
    first, *others = chosen
    is_title = first and (others or first is not gaps[0][-1] or first.kind == "comment")
    if first and is_title and first.kind != "name" and not any(others):
        chosen[0] = None
    return chosen


def _with_blank_rows(pictures: list[Lines], document: Document, source: Source) -> list[Lines]:
    """If off is a space, take empty lines for rows where that gives the pictures one height."""
    heights, wanted = {*map(len, pictures)}, source.wanted[0] if source.wanted else 0
    if wanted and not any(height % wanted for height in heights):
        return pictures
    # Where no line was stripped, a full row of spaces is a row, and something else separates.
    if len(lengths := {len(row.raw) for row in document.of_kind("row")}) == 1:
        is_full = [
            line.kind in ("row", "blank") and len(line.raw) in lengths for line in document.lines
        ]
        runs = groupby(document.lines, lambda line: is_full[line.number - 1])
        found = [list(run) for is_row, run in runs if is_row]
        is_separated = found != pictures and (found[1:] or not pictures[1:])
        if is_separated and {*map(len, found)} == {wanted or len(found[0])}:
            return found
    sections = [run for run in document.runs("row", "blank") if any(line.text for line in run)]
    if len(heights) == 1 and not wanted:
        if len(sections) < len(pictures) and max(heights) < 3 and max(lengths) > 1:
            source.note("empty rows were read as gaps. If they are rows, give `shape=`.")
        return pictures
    height = wanted or max(heights)
    sections[-1] += [Line(len(document.lines), "", "blank")] * min(wanted // 2, max(heights))
    for margin, gap in product((0, 1), (1, 2, 0) if wanted else (1, 2)):
        is_clear = not any(line.text for section in sections for line in section[:margin])
        if is_clear and (found := _at_intervals([s[margin:] for s in sections], height, gap)):
            source.note(
                f"empty lines were read as rows, {height} to a pattern. `shape=` sets that."
            )
            return found
    return pictures


def _at_intervals(sections: list[Lines], height: int, gap: int) -> list[Lines]:
    """Cut pictures of `height` rows, `gap` blank lines apart, or return none if that fails."""
    pictures = []
    for section in sections:
        end = max((index for index, line in enumerate(section, 1) if line.text), default=0)
        for start in range(0, end, height + gap):
            rows = section[start : start + height]
            after = section[start + height : start + height + gap]
            if len(rows) < height or not any(r.text for r in rows) or any(r.text for r in after):
                return []
            pictures.append(rows)
    return pictures
