"""Which of a text file's words name which picture."""

from ...errors import listed
from .fields import split_fields
from .lines import Block, Kind, Line, runs
from .notation import Notation
from .reading import Reading, excerpt

_WORDS = (Kind.WORDS, Kind.NAME)


def block_names(
    blocks: list[Block], lines: list[Line], notation: Notation, reading: Reading
) -> list[str | None]:
    """The name of each block. Words that are left over must stand clear of every picture."""
    starts = [0, *(block[-1].number for block in blocks)]
    ends = [*(block[0].number - 1 for block in blocks), len(lines)]
    gaps = [lines[start:end] for start, end in zip(starts, ends, strict=True)]
    if chosen := _captions(gaps, notation):
        reading.note("each name was read as the caption of the picture above it.")
    else:
        chosen = _headings(gaps[:-1], reading)
    _check_unused(chosen, lines[blocks[0][0].number - 1 :], notation, reading)
    return [line.text if line else None for line in chosen]


def _captions(gaps: list[Block], notation: Notation) -> list[Line | None]:
    """The one name under each picture, unless they could as well stand over the next."""
    top, *below = gaps
    found = [[line for line in gap if line.kind in (*_WORDS, Kind.COMMENT)] for gap in below]
    if any(len(words) != 1 or _is_cells(words[0], notation) for words in found):
        return []
    touch = all(words[0] is gap[0] for words, gap in zip(found, below, strict=True))
    are_clear_of_next = all(gap[-1].kind in (Kind.BLANK, Kind.RULER) for gap in below[:-1])
    has_words_on_top = any(line.kind in (*_WORDS, Kind.COMMENT) for line in top)
    is_first_named = bool(top) and top[-1].kind in (*_WORDS, Kind.COMMENT)
    if len(below) == 1:
        are_captions = touch and not is_first_named and found[0][0].kind is not Kind.COMMENT
    else:
        are_captions = not has_words_on_top or (touch and (are_clear_of_next or not is_first_named))
    return [words[0] for words in found] if are_captions else []


def _headings(gaps: list[Block], reading: Reading) -> list[Line | None]:
    """The last words above each picture, unless they are the file's title."""
    chosen: list[Line | None] = []
    for gap in gaps:
        words = [line for line in gap if line.kind in _WORDS]
        comments = [line for line in gap if line.kind is Kind.COMMENT]
        is_attached = bool(words) and all(
            line.kind is not Kind.BLANK for line in gap[words[-1].number - gap[0].number :]
        )
        name = words[-1] if is_attached else next(iter(comments[-1:] or words[-1:]), None)
        is_under = chosen and words and name is gap[0] and not is_attached
        if name and is_under and not chosen[0]:
            raise reading.error(
                f"{excerpt(name.text)} stands under a picture, but not every picture has a name "
                "there. Put each name above its picture.",
                name.number,
            )
        chosen.append(name)

    first, *others = chosen
    if not first or first.kind is Kind.NAME or any(others):
        return chosen
    is_title = others or first is not gaps[0][-1] or first.kind is Kind.COMMENT
    return [None, *others] if is_title else chosen


def _check_unused(
    chosen: list[Line | None], lines: list[Line], notation: Notation, reading: Reading
) -> None:
    used = {line.number for line in chosen if line}
    skipped = []
    for run in runs(lines, Kind.ROW, *_WORDS):
        touches = any(line.kind is Kind.ROW for line in run)
        for line in run:
            if line.kind is Kind.ROW or line.number in used:
                continue
            if _is_cells(line, notation):
                raise reading.error(
                    f"{excerpt(line.text)} is cells, but not written as the pictures are. Use "
                    "their symbols; if it is a BAM's target, move it to a file for --targets.",
                    line.number,
                )
            if touches:
                raise reading.error(
                    f"{excerpt(line.text)} touches a picture, but is neither a row nor its one "
                    "name. If it is a row, name what is on with --ink; if it is a remark, start "
                    "it with // and a space.",
                    line.number,
                )
            skipped.append(f"line {line.number} ({excerpt(line.text)})")
    if skipped:
        reading.note(f"skipped {listed(skipped, 3)}, as neither cells nor a pattern's name.")


def _is_cells(line: Line, notation: Notation) -> bool:
    """Whether it is several separated cells, as no name is."""
    fields = split_fields(line.text)
    return line.kind is Kind.WORDS and len(fields) > 1 and notation.cells(fields) is not None
