"""Drawn text: pictures as runs of rows, with names, rulers or empty lines between them."""

import re
from itertools import groupby, product

from ...arrays import Shape
from ...errors import listed
from .fields import delimiter_of
from .lines import Document, Line
from .source import SET_NAME, Block, Form, Source, excerpt

Lines = list[Line]


def read_drawing(document: Document, source: Source) -> list[Block]:
    """Read a block from each picture."""
    if not (pictures := document.runs("row")):
        return []
    is_space_drawn = all(
        document.symbols.off.isdisjoint(row.text) for row in document.having("row")
    )
    if is_space_drawn:
        pictures = _with_blank_rows(pictures, document, source)
    for header in document.having("size")[:1]:
        source.declare(_header_shape(header, pictures, is_space_drawn, source))
    source.has_explicit_names = bool(document.having("name"))
    blocks = []
    for rows, name in zip(pictures, _names(pictures, document, source), strict=True):
        is_one = name and _marks_one_picture(name, len(pictures), source)
        is_spaced = not is_space_drawn and any(row.fields[1:] for row in rows[:100])
        is_table = is_spaced or any(delimiter_of(row.raw.strip("| \t")) for row in rows[:100])
        form: Form = "picture" if is_one else "table" if is_table else "drawing"
        texts = [row.text or row.raw.expandtabs(0).strip(",;|") for row in rows]
        blocks.append(Block(texts, name.text if name else None, form, [row.number for row in rows]))
    return blocks


def _marks_one_picture(name: Line, count: int, source: Source) -> bool:
    """Tell whether it is quoted or a letter. A lone number over all the rows may be their count."""
    is_set = SET_NAME.fullmatch(name.text) or (name.text.isdigit() and count == 1)
    return name.kind == "name" or (len(name.text) <= 2 and not is_set and not source.required)


def _header_shape(header: Line, pictures: list[Lines], is_padded: bool, source: Source) -> Shape:
    """Find the one shape that agrees with the rows and a size header, whatever its order."""
    a, b, *c = map(int, re.findall(r"\d+", header.text))
    orders = [(a, b, *c), (b, a, *c), *([(b, *c, a)] if c else [(1, a, b), (1, b, a)])]
    heights, total = {*map(len, pictures)}, sum(map(len, pictures))
    width = max(len(r.text.rstrip()) if is_padded else r.width for p in pictures for r in p)
    vector = 1, source.wanted_size
    ranks = {}  # Whole pictures are likelier than stacked ones, and those than long rows.
    for rows, columns, *count in orders:
        across = max(columns, width) if is_padded else width
        patterns, rest = divmod(total * across, rows * columns)
        is_whole = heights == {rows} and across == columns
        is_stacked = len(pictures) == 1 and across == columns
        is_unfolded = width == rows * columns or (len(pictures) == 1 and 1 in (total, width))
        is_allowed = not source.required or (rows, columns) in (source.required, vector)
        if not rest and count in ([], [patterns]) and is_allowed and (rows > 1 or not is_padded):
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
    """Find each picture's name. Words that are left over must stand clear of every picture."""
    starts = [0, *(rows[-1].number for rows in pictures)]
    ends = [*(rows[0].number - 1 for rows in pictures), len(document.lines)]
    gaps = [document.lines[start:end] for start, end in zip(starts, ends, strict=True)]
    chosen = _captions(gaps, source) or _headings(gaps[:-1])
    used, skipped = set(chosen), []
    for line in document.having("words", "name"):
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
    """Find the one name under each picture, unless they could as well stand over the next."""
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
    """Where off is a space, take empty lines as rows if that gives the pictures one height."""
    heights, wanted = {*map(len, pictures)}, source.wanted[0] if source.wanted else 0
    if wanted and not any(height % wanted for height in heights):
        return pictures
    # Where no line was stripped, a full row of spaces is a row, and something else separates.
    if len(lengths := {len(row.raw) for row in document.having("row")}) == 1:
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
    """Cut pictures of this height, this many empty lines apart, or none if that does not fit."""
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
