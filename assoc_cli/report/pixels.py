"""How a picture is drawn in figures, GIFs and LaTeX: as coloured pixels."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..arrays import Floats, Integers, Shape
from ..patterns import Patterns
from ..shades import as_bytes
from ..spaces import Continuous
from .bitmaps import KEPT_ON, LEVELS, MEANINGS, PAPER, SHADE, UNKNOWN, Picture, folded

RGB = tuple[int, int, int]

_OFF, _ON = (232, 232, 232), (30, 30, 30)
PALETTE = np.array(
    [
        *(_OFF, (204, 170, 214), _ON, (250, 190, 140), (0, 114, 178), (255, 255, 255), _OFF, _ON),
        *np.linspace(_OFF, _ON, LEVELS),
    ],
    np.uint8,
)
"""A colour for each kind of cell in `bitmaps`."""

OUTLINE: RGB = (213, 0, 0)
"""The colour of the frame around the neuron that was just updated."""


def shaded_pattern(title: str, patterns: Patterns, row: int, space: Continuous) -> Picture:
    """Make a picture of a pattern with real values."""
    assert patterns.shades is not None
    values = patterns.shades.values(patterns.shades.pictures[row])
    return shaded(title, values, space, values.shape[:2])


def shaded(title: str, values: Floats, space: Continuous, proportions: Sequence[int]) -> Picture:
    """Fit (rows, columns, channels) values into the space's frame, with margins if need be."""
    from PIL import Image

    is_known = ~np.isnan(values.sum(axis=2))
    if space.is_vector:
        levels = np.where(is_known, space.brightness(values[..., 0]), np.nan)
        return Picture(title, [(is_known.view(np.int8)[0], space.shape)], shades=[levels[0]])
    rgb = as_bytes(values)
    rgb = np.where(is_known[..., None], rgb, PALETTE[UNKNOWN])
    box, (rows, columns) = _placed(proportions, space.shape), space.shape
    size = box[1].stop - box[1].start, box[0].stop - box[0].start
    cells, colours = np.full(space.shape, -1, np.int8), np.full((rows, columns, 3), PALETTE[PAPER])
    cells[box] = np.asarray(Image.fromarray(is_known).resize(size))
    colours[box] = np.asarray(Image.fromarray(rgb).resize(size, Image.Resampling.BOX))
    return Picture(title, [(cells.ravel(), space.shape)], colours=colours)


def _placed(proportions: Sequence[int], frame: Shape) -> tuple[slice, ...]:
    """Return the rows and columns of the largest box of these proportions, centred in a frame."""
    scale = min(room / side for room, side in zip(frame, proportions, strict=True))
    sides = (max(1, round(side * scale)) for side in proportions)
    return tuple(slice((r - s) // 2, (r + s) // 2) for r, s in zip(frame, sides, strict=True))


def pixels(picture: Picture) -> Integers:
    """Return a picture as (rows, columns, 3) bytes, with one layer under the other."""
    if picture.colours is not None:
        return picture.colours
    return PALETTE[_stacked(list(picture.grids()))]


def pixels_in_a_row(picture: Picture) -> Integers:
    """Return a picture of vectors as (cells, 3) bytes, with one layer after the other."""
    return PALETTE[np.hstack(list(picture.grids()))[0]]


def marks(pictures: Iterable[Picture]) -> dict[str, RGB]:
    """Return the meaning of each colour in these pictures, other than on and off."""
    grids = (grid for picture in pictures for grid in picture.grids())
    kinds = {kind for grid in grids for kind in np.unique(grid).tolist()}
    meanings = {words: kind for kind, words in MEANINGS.items() if kind in kinds}
    if max(kinds) >= SHADE:
        meanings["between off and on"] = SHADE + LEVELS // 2
    return {words: tuple(PALETTE[kind].tolist()) for words, kind in meanings.items()}


def outline(picture: Picture) -> tuple[int, int, int, int] | None:
    """Return the left, top, right and bottom, in pixels, of the neuron that was just updated."""
    if picture.neuron is None:
        return None
    lit = [(np.ones_like(cells), shape) for cells, shape in picture.layers]
    rows, columns = np.nonzero(
        _stacked([*Picture("", lit, neuron=picture.neuron).grids()]) == KEPT_ON
    )
    return int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1


def _stacked(grids: Sequence[Integers]) -> Integers:
    """Keep a code under its bitmap. A plain vector stays one row, tall enough to be seen."""
    if bitmaps := [grid.shape[1] for grid in grids if len(grid) > 1]:
        grids = [folded(grid, max(bitmaps)) for grid in grids]
    else:
        height = np.clip(max(grid.size for grid in grids) // 12, 1, 200)
        grids = [grid.repeat(height, axis=0) for grid in grids]
    width = max(grid.shape[1] for grid in grids)
    padding = ([(bool(layer), 0), (0, width - grid.shape[1])] for layer, grid in enumerate(grids))
    return np.vstack(
        [np.pad(g, pad, constant_values=PAPER) for g, pad in zip(grids, padding, strict=True)]
    )
