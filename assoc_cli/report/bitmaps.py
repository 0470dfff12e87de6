"""How a picture is drawn in a terminal. `pixels.py` draws the same pictures for figures.

A `Picture` says what kind each cell is. A `Pen` turns kinds into characters, in the largest style
that fits, and a `Gallery` sets the drawings side by side.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from rich.text import Text

from ..arrays import Cells, Floats, Integers, Numbers, Shape
from .page import BAD, FAINT, GOOD, ODD, Page, shortened, styled
from .terminal import printable

# The kinds of cell. KEPT marks a neuron that was just updated and did not change. From SHADE up
# come the levels of a graded neuron, from off to on.
OFF, UNKNOWN, ON, TURNED_OFF, TURNED_ON, PAPER, KEPT_OFF, KEPT_ON, SHADE = range(9)
LEVELS = 9
STYLES = (FAINT, ODD, "", BAD, GOOD, "", "cyan", "cyan", FAINT, *[""] * (LEVELS - 1))
MEANINGS = {TURNED_ON: "turned on", TURNED_OFF: "turned off", UNKNOWN: "unknown"}
KEPT_MEANINGS = {KEPT_ON: "just updated, still on", KEPT_OFF: "just updated, still off"}
INK = np.r_[0, 0, 1, 0, 1, 0, 0, 1, np.linspace(0, 1, LEVELS)]

# A mark differs in shape as well as colour, so that it survives a pipe and NO_COLOR.
WIDE_GLYPHS = ("· ", "? ", "██", "× ", "▓▓", "", "--", "==", "· ", *(2 * c for c in "░░▒▒▒▓▓█"))
PLAIN_GLYPHS = (*".?#o@", "", *"-=", *".::+++**#")
SHRUNK_GLYPHS = " .:+#"
GREY_GLYPHS = " .:-=+*#%@"
BRAILLE_GLYPHS = tuple(map(chr, range(0x2800, 0x2900)))
BRAILLE_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])

GAP = 3
TALLEST = 32  # lines on a terminal
PLAIN_ROWS = 10  # Without block characters, so many rows are never shrunk.

Drawing = list[list[tuple[str, int]]]  # lines of (characters, kind)


class Picture(NamedTuple):
    """A titled state.

    Attributes:
        layers: the cells and the shape of each layer.
        before: each layer's earlier cells, against which changes are marked.
        neuron: the position of the neuron that was just updated, counted over all layers.
        shades: each layer's activations from -1 to 1, to draw in place of its cells.
        colours: (rows, columns, 3) bytes, to draw in place of the cells of its one layer. Those are
            then on where the picture is, off in its margins, or unknown.
    """

    title: str
    layers: Sequence[tuple[Cells, Shape]]
    before: Sequence[Cells] | None = None
    neuron: int | None = None
    shades: Sequence[Floats] | None = None
    colours: Integers | None = None

    @property
    def shapes(self) -> list[Shape]:
        return [shape for _, shape in self.layers]

    def grids(self) -> Iterator[Integers]:
        """Yield each layer as a grid of kinds of cell."""
        first = 0
        for layer, (cells, shape) in enumerate(self.layers):
            grid: Integers = np.array([OFF, UNKNOWN, ON], np.int8)[cells + 1]
            if self.neuron is not None and 0 <= (at := self.neuron - first) < len(cells):
                grid[at] = (KEPT_OFF, UNKNOWN, KEPT_ON)[grid[at]]
            if self.before is not None:
                changed = (cells != self.before[layer]) & (cells != 0)
                grid = np.where(changed, np.where(cells > 0, TURNED_ON, TURNED_OFF), grid)
            if self.shades is not None:
                levels = SHADE + np.rint((self.shades[layer] + 1) * (LEVELS - 1) / 2)
                grid = np.nan_to_num(levels, nan=UNKNOWN).astype(np.int8)
            first += len(cells)
            yield grid.reshape(shape)


def are_vectors(shapes: Iterable[Shape]) -> bool:
    """Tell whether each of these layers is a single row."""
    return all(rows == 1 for rows, _ in shapes)


def folded(grid: Integers, width: int) -> Integers:
    """Cut a long vector into rows of `width`, filled out with PAPER. Leave any other grid."""
    if len(grid) > 1 or grid.size <= width:
        return grid
    return np.pad(grid[0], (0, -grid.size % width), constant_values=PAPER).reshape(-1, width)


class Pen:
    """Draws pictures of these shapes in the largest style that fits `room` columns.

    Args:
        glyphs: off, unknown and on as numbers, to write in place of any style.
    """

    def __init__(
        self,
        page: Page,
        shapes: Sequence[Shape],
        room: int,
        glyphs: Sequence[str] | None = None,
        tallest: int = TALLEST,
    ) -> None:
        is_vector = are_vectors(shapes)
        cell = len(glyphs[0]) + 1 if glyphs else 1
        # A code stays under its bitmap. A plain vector is cut only at the edge of a terminal.
        longest = max(room // cell, 1) if page.is_terminal else max(wide for _, wide in shapes)
        self.fold = max([max(wide, 7) for tall, wide in shapes if tall > 1], default=longest)
        rows = sum(-(-wide // self.fold) if tall == 1 else tall for tall, wide in shapes)
        columns = max(min(wide, self.fold) if tall == 1 else wide for tall, wide in shapes)
        has_blocks = page.has_blocks
        is_short = rows <= max(tallest, PLAIN_ROWS) or not page.is_terminal
        self.glyphs: Sequence[str] | None = None
        self.draw: Callable[[Integers], Drawing] = self._cell_by_cell
        self.seen: set[int] = set()
        self.shrink = 1  # cells a side that one dot stands for
        self.is_styled = page.is_terminal
        # Sixteen colours show a photograph less well than characters do.
        has_colours = (
            page.console.color_system in ("256", "truecolor") and not page.console.no_color
        )
        self.has_colours = has_blocks and has_colours
        if glyphs:
            self.glyphs, self.width = _for_each_kind(*glyphs), cell * columns
        elif has_blocks and 2 * columns <= room and rows <= tallest:
            self.glyphs, self.width = WIDE_GLYPHS, 2 * columns
        elif (is_vector and rows <= tallest) or (not has_blocks and columns <= room and is_short):
            self.glyphs, self.width = PLAIN_GLYPHS, columns
        elif has_blocks and columns <= room and rows <= 2 * tallest:
            self.draw, self.width = half_blocks, columns
        else:
            dots = 2 if has_blocks else 1  # across a character, which is twice as tall as wide
            shrink = max(-(-columns // (room * dots)), -(-rows // (tallest * 2 * dots)))
            self.draw = partial(braille if has_blocks else _shaded, shrink=shrink)
            self.shrink = shrink
            self.width = -(-columns // (shrink * dots))

    def layers(self, picture: Picture) -> list[list[Text]]:
        """Draw each layer as lines."""
        if picture.colours is not None:
            return [self._photograph(picture.colours, next(picture.grids()))]
        grids = list(picture.grids())
        for grid in grids:
            self.seen.update(np.flatnonzero(np.bincount(grid.ravel())).tolist())
        return [[self._text(line) for line in self.draw(folded(grid, self.fold))] for grid in grids]

    def block(self, picture: Picture, width: int) -> list[Text]:
        """Draw the title over the layers, with every line padded to `width`."""
        lines = [title_text(picture.title, width)]
        for layer, drawn in enumerate(self.layers(picture)):
            lines += [Text(), *drawn] if layer else drawn
        return [padded(line, width) for line in lines]

    def legend(self) -> Text:
        """Say what the marks that have been drawn mean."""
        text, glyphs = Text(), self.glyphs
        if self.draw is half_blocks:
            keys, ramp = {UNKNOWN: "░"}, "░▒▓█"
        elif glyphs is not None and glyphs in (WIDE_GLYPHS, PLAIN_GLYPHS):
            keys = {kind: glyphs[kind].strip() for kind in MEANINGS | KEPT_MEANINGS}
            ramp = "".join(dict.fromkeys(glyph[0] for glyph in glyphs[SHADE:]))
        else:
            return text
        for kind, glyph in keys.items():
            if kind in self.seen:
                meaning = (MEANINGS | KEPT_MEANINGS)[kind]
                text.append(glyph, STYLES[kind]).append(f" {meaning}  ", FAINT)
        if max(self.seen, default=0) >= SHADE:
            text.append(ramp).append(" graded, from off to on", FAINT)
        return text

    def _photograph(self, colours: Integers, grid: Integers) -> list[Text]:
        """Draw two pixels to a character in colour, or else one in a character as dark as it is."""
        from PIL import Image

        lines = max(1, round(len(grid) * self.width / grid.shape[1] / 2))
        size = self.width, lines * (2 if self.has_colours else 1)
        image = Image.fromarray(colours)
        if self.has_colours:  # The margins are then left blank, and must not tint the edges.
            image.putalpha(Image.fromarray(grid != OFF))
        image = image.resize(size, Image.Resampling.BOX).convert("RGB")
        kinds = np.asarray(
            Image.fromarray(grid.astype(np.uint8)).resize(size, Image.Resampling.NEAREST)
        )
        if not self.has_colours:
            codes = (255 - np.asarray(image.convert("L"), int)) * len(GREY_GLYPHS) // 256
            glyphs = np.where(kinds == UNKNOWN, "?", np.array([*GREY_GLYPHS])[codes])
            return [Text("".join(row)) for row in glyphs]
        names = [f"#{pixel.tobytes().hex()}" for pixel in np.asarray(image).reshape(-1, 3)]
        pairs = np.where(kinds.ravel() == OFF, "", names).reshape(lines, 2, -1).tolist()
        return [styled(map(_two_pixels, upper, lower)) for upper, lower in pairs]

    def _text(self, line: list[tuple[str, int]]) -> Text:
        return styled((glyph, STYLES[kind] if self.is_styled else "") for glyph, kind in line)

    def _cell_by_cell(self, grid: Integers) -> Drawing:
        assert self.glyphs is not None
        return _drawing(self.glyphs, grid, grid)


class Gallery:
    """Shows pictures with at least `across` of them on a line, or vectors one under another."""

    def __init__(
        self,
        page: Page,
        shapes: Sequence[Shape],
        across: int,
        titles: int = 7,
        glyphs: Sequence[str] | None = None,
        tallest: int = TALLEST,
    ) -> None:
        self.page, self.titles, self.are_numbers = page, min(titles, 24), bool(glyphs)
        self.is_vector = are_vectors(shapes)
        if self.is_vector:
            room = (page.width - self.titles) // len(shapes) - GAP
        elif not page.is_terminal and max(wide for _, wide in shapes) <= page.width:
            room = page.width  # piped text shows every cell
        else:
            room = (page.width + GAP) // across - GAP
        self.pen = Pen(page, shapes, max(8, room), glyphs, tallest)
        self.width = max(self.pen.width, self.titles)
        self.across = max(1, (page.width + GAP - 1) // (self.width + GAP - 1))
        # The gap narrows where that lets one more picture in.
        is_roomy = self.across * (self.width + GAP) <= page.width + GAP
        self.gap = " " * (GAP if is_roomy else GAP - 1)

    def height(self, picture: Picture) -> int:
        """Count the lines of one row of such pictures, with the gap under a row of bitmaps."""
        if self.is_vector:
            return len([*self.rows([picture])])
        return len(self.pen.block(picture, self.width)) + 1

    def holds(self, picture: Picture, lines: int) -> int:
        """Count the pictures of this size that fit in `lines` lines: at least one row."""
        if self.is_vector:
            return max(1, (lines - 1) // self.height(picture))
        return self.across * max(1, lines // self.height(picture))

    def show(self, pictures: Sequence[Picture], with_key: bool = False) -> None:
        """Draw the pictures, then if asked a line on what their marks mean, and a gap."""
        if self.is_vector:
            lines = [*self.rows(pictures), Text()]
        else:
            lines, blocks = [], [self.pen.block(each, self.width) for each in pictures]
            for start in range(0, len(blocks), self.across):
                lines += [*side_by_side(blocks[start : start + self.across], self.gap), Text()]
        self.page.drawing(lines[:-1], () if self.are_numbers else pictures)
        if with_key and (legend := self.pen.legend()):
            self.page.key(legend)
        self.page.gap()

    def rows(self, vectors: Sequence[Picture]) -> Iterator[Text]:
        """Draw each vector after its title."""
        for each in vectors:
            title = padded(title_text(each.title, self.titles), self.titles)
            yield from side_by_side([[title], *self.pen.layers(each)], gap="  ")


def side_by_side(blocks: Sequence[Sequence[Text]], gap: str | Text = " " * GAP) -> list[Text]:
    """Join blocks of lines from left to right, with their tops level."""
    widths = [max(line.cell_len for line in block) for block in blocks]
    between = Text.assemble(gap)
    return [
        between.join(map(padded, parts, widths)) for parts in zip_longest(*blocks, fillvalue=Text())
    ]


def title_text(title: str, width: int, style: str = "bold") -> Text:
    """Make a title that is safe to print, cut to `width`."""
    return Text(shortened(printable(title), width), style)


def padded(line: Text, width: int) -> Text:
    """Fill a line out to `width` with spaces."""
    spare = width - line.cell_len
    return Text.assemble(line, " " * spare) if spare > 0 else line


def _for_each_kind(off: str, unknown: str, on: str) -> list[str]:
    """Write every kind of cell with these three glyphs. A shade is written as its sign."""
    signs = [off] * (LEVELS // 2) + [unknown] + [on] * (LEVELS // 2)
    return [glyph and f"{glyph} " for glyph in (off, unknown, on, off, on, "", off, on, *signs)]


def _two_pixels(upper: str, lower: str) -> tuple[str, str]:
    """Return a character and its style, for two colours. A margin has none."""
    if upper and lower:
        return "▀", f"{upper} on {lower}"
    return "▀" if upper else "▄" if lower else " ", upper or lower


def _tiles(values: Numbers, height: int, width: int) -> Numbers:
    """Return the (rows, columns, height, width) tiles of a grid, padded with zeros."""
    whole = np.pad(values, [(0, -values.shape[0] % height), (0, -values.shape[1] % width)])
    return whole.reshape(len(whole) // height, height, -1, width).swapaxes(1, 2)


def half_blocks(grid: Integers) -> Drawing:
    """Draw two cells to a character, coloured if either has just turned on."""
    ink = _tiles(INK[grid], 2, 1)[..., 0]
    codes = (ink > 0.5) @ (1, 2)
    is_grey = (ink % 1 > 0).any(axis=2) & (np.ptp(ink, axis=2) <= 0.5)
    codes[is_grey] = 5 + np.minimum(3 * ink[is_grey].mean(axis=1), 2).astype(int)
    unknown, fresh = (_tiles(grid == kind, 2, 1).any(axis=(2, 3)) for kind in (UNKNOWN, TURNED_ON))
    codes[unknown & (codes == 0)] = 4
    return _drawing(" ▀▄█░░▒▓", codes, np.select([fresh, codes == 4], [TURNED_ON, UNKNOWN], ON))


def braille(grid: Integers, shrink: int) -> Drawing:
    """Draw eight dots to a character, each for a square of `shrink` cells a side.

    Dots are dithered, as a majority vote would hide the noise.
    """
    ink = _tiles(INK[grid] + (grid == UNKNOWN) / 4, shrink, shrink).mean(axis=(2, 3))
    levels = np.array([[1, 5], [7, 3]] * 2) / 8
    codes = ((_tiles(ink, 4, 2) > levels) * BRAILLE_DOTS).sum(axis=(2, 3))
    is_unknown = _tiles(grid == UNKNOWN, 4 * shrink, 2 * shrink).mean(axis=(2, 3)) > 0.5
    return _drawing(BRAILLE_GLYPHS, codes, np.where(is_unknown, UNKNOWN, ON))


def _shaded(grid: Integers, shrink: int) -> Drawing:
    ink = _tiles(INK[grid], 2 * shrink, shrink).mean(axis=(2, 3))
    codes = np.rint(ink * (len(SHRUNK_GLYPHS) - 1)).astype(int)
    is_unknown = _tiles(grid == UNKNOWN, 2 * shrink, shrink).mean(axis=(2, 3)) > 0.5
    codes[is_unknown] = -1
    return _drawing(f"{SHRUNK_GLYPHS}?", codes, np.where(is_unknown, UNKNOWN, ON))


def _drawing(glyphs: Sequence[str], codes: Integers, kinds: Integers) -> Drawing:
    rows = zip(codes.tolist(), kinds.tolist(), strict=True)
    return [[(glyphs[code], kind) for code, kind in zip(*row, strict=True)] for row in rows]
