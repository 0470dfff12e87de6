"""One layer on the screen: where its cells lie, how large they are, and how they are drawn."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rich.text import Text

from ..arrays import NONE, Indices, Integers, Shape
from ..report.bitmaps import (
    INK,
    OFF,
    PAPER,
    SHADE,
    STYLES,
    TURNED_OFF,
    WIDE_GLYPHS,
    braille,
    half_blocks,
)
from ..report.page import Styled, styled

LONGEST_ROW = 16  # of a vector, unless even a square of it is wider

Spot = tuple[int, int]
"""A row and a column."""


class Zoom(NamedTuple):
    """The columns and lines that a cell takes. A character is twice as tall as it is wide."""

    columns: float
    lines: float

    def size(self, shape: Shape) -> Shape:
        """Return the lines and columns that a grid takes."""
        return math.ceil(shape[0] * self.lines), math.ceil(shape[1] * self.columns)

    def under(self, line: int, column: int) -> tuple[slice, slice]:
        """Return the rows and columns of the cells that one character shows."""
        top, left = int(line / self.lines), int(column / self.columns)
        tall, wide = math.ceil(1 / self.lines), math.ceil(1 / self.columns)
        return slice(top, top + tall), slice(left, left + wide)


HALF_BLOCKS, BRAILLE = Zoom(1, 1 / 2), Zoom(1 / 2, 1 / 4)
ZOOMS = (*(Zoom(2 * lines, lines) for lines in range(6, 0, -1)), HALF_BLOCKS, BRAILLE)


def arranged(shapes: Sequence[Shape]) -> list[Indices]:
    """Return a grid of each layer's cell numbers, with NONE where there is no cell.

    A long vector is folded into rows. Beside a bitmap it is folded into columns instead.
    """
    grids: list[Indices] = []
    for rows, columns in shapes:
        cells = np.arange(rows * columns)
        is_upright = rows == 1 and shapes[0][0] > 1
        if rows == 1:
            longest = shapes[0][0] if is_upright else LONGEST_ROW
            columns = min(columns, max(longest, math.isqrt(columns - 1) + 1))
        grid = np.pad(cells, (0, -len(cells) % columns), constant_values=NONE).reshape(-1, columns)
        grids.append(grid.T if is_upright else grid)
    return grids


def draw(kinds: Integers, grid: Indices, zoom: Zoom, cursor: Spot | None = None) -> list[Text]:
    """Draw a layer, from the kind of each cell as `Picture.grids` gives it."""
    kinds = np.where(grid == NONE, PAPER, kinds.ravel()[grid])
    lines = _small(kinds, zoom, cursor) if zoom.lines < 1 else _large(kinds, zoom, cursor)
    return [styled(line) for line in lines]


def _large(kinds: Integers, zoom: Zoom, cursor: Spot | None) -> list[list[Styled]]:
    """Fill each cell with its glyph. An off cell shows one dot, and the cursor is brackets."""
    side, lines = int(zoom.lines), []
    for row, cells in enumerate(kinds.tolist()):
        for line in range(side):
            looks = [((glyph or "  ") * side, STYLES[at]) for at, glyph in enumerate(WIDE_GLYPHS)]
            dot = "·" if line == (side - 1) // 2 else " "
            looks[OFF] = looks[SHADE] = f"{dot:^{2 * side}}", STYLES[OFF]
            lines.append([looks[kind] for kind in cells])
            if cursor and cursor[0] == row:
                kind = cells[cursor[1]]
                is_on = INK[kind] > 0.5
                inside = " " * (2 * side - 2) if is_on else looks[kind][0][1:-1]
                lines[-1][cursor[1]] = f"[{inside}]", "bold reverse" if is_on else "bold"
    return lines


def _small(kinds: Integers, zoom: Zoom, cursor: Spot | None) -> list[list[Styled]]:
    """Draw several cells to a character, and mark those with a cell that has just turned off."""
    drawing = half_blocks(kinds) if zoom == HALF_BLOCKS else braille(kinds, shrink=1)
    lines = [[(glyph, STYLES[kind]) for glyph, kind in line] for line in drawing]
    marks = [(spot, "×", STYLES[TURNED_OFF]) for spot in np.argwhere(kinds == TURNED_OFF).tolist()]
    if cursor:
        marks.append((list(cursor), "+", "cyan reverse"))
    for (row, column), mark, style in marks:
        line, at = lines[int(row * zoom.lines)], int(column * zoom.columns)
        line[at] = line[at][0].strip(" \u2800") or mark, style
    return lines
