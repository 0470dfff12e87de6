"""Where off is a space, an empty line may be a row of a picture rather than the gap after one."""

from collections.abc import Iterator
from itertools import groupby

from .lines import Block, Kind, Line, runs
from .reading import Reading


def blocks_with_blank_rows(lines: list[Line], reading: Reading) -> list[Block]:
    """The pictures, with empty lines taken as rows where that gives them all one height."""
    blocks = runs(lines, Kind.ROW)
    sections = [run for run in runs(lines, Kind.ROW, Kind.BLANK) if _blanks(run) < len(run)]
    wanted = reading.wanted[0] if reading.wanted else None
    heights = {len(block) for block in blocks}
    if heights == {wanted} or not blocks:
        return blocks
    spelled_out = _spelled_out(lines, blocks)
    if spelled_out and {len(block) for block in spelled_out} == {wanted or len(spelled_out[0])}:
        return spelled_out
    if len(heights) == 1 and not wanted:
        return blocks
    for regrouped in _regroupings(sections, max(heights), wanted):
        if regrouped:
            reading.note(
                f"empty lines were read as rows, to make each pattern {len(regrouped[0])} high."
            )
            return regrouped
    return blocks


def _spelled_out(lines: list[Line], blocks: list[Block]) -> list[Block]:
    """The pictures if a full row of spaces is a row, and something else separates them."""
    lengths = {len(line.raw) for block in blocks for line in block}
    if len(lengths) > 1:
        return []
    grouped = groupby(
        lines, lambda line: line.kind in (Kind.ROW, Kind.BLANK) and len(line.raw) in lengths
    )
    found = [list(run) for is_row, run in grouped if is_row]
    return found if len(found) > 1 or len(blocks) == 1 else []


def _regroupings(sections: list[Block], tallest: int, wanted: int | None) -> Iterator[list[Block]]:
    """Attempts to cut the sections (what lies between names or rulers), the likeliest first."""
    *others, last = sections
    # Empty lines that every section starts or ends with are layout rather than rows.
    lead = min(map(_blanks, sections))
    tail = min((_blanks(section[::-1]) for section in others), default=0)
    inner = (_inked(section)[_blanks(section) :] for section in sections)
    gap = min((len(run) for lines in inner for run in runs(lines, Kind.BLANK)), default=1)
    if wanted:
        # Editors strip empty lines from the end of a file.
        last = last + [Line(last[-1].number, "", Kind.BLANK, "")] * min(tallest, wanted // 2)

    for skip in (0, lead) if wanted else (lead, 0):
        trimmed = [*(section[skip : len(section) - tail] for section in others), last[skip:]]
        if wanted:
            yield from (_at_intervals(trimmed, wanted, step) for step in (gap, 1, 0))
        else:
            yield _at_intervals(trimmed, tallest, gap)
            if others:
                yield _at_intervals(trimmed, max(len(_inked(lines)) for lines in trimmed), gap)


def _at_intervals(sections: list[Block], height: int, gap: int) -> list[Block]:
    """Pictures of this height, this many empty lines apart; none if the lines do not fit that."""
    blocks = []
    for section in sections:
        for start in range(0, len(_inked(section)), height + gap):
            block = section[start : start + height]
            after = section[start + height : start + height + gap]
            if len(block) < height or _blanks(block) == height or _blanks(after) < len(after):
                return []
            blocks.append(block)
    return blocks if any(line.kind is Kind.BLANK for block in blocks for line in block) else []


def _blanks(lines: Block) -> int:
    """How many empty lines it starts with."""
    return next((i for i, line in enumerate(lines) if line.kind is not Kind.BLANK), len(lines))


def _inked(lines: Block) -> Block:
    return lines[: len(lines) - _blanks(lines[::-1])]
