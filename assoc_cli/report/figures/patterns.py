"""A sheet of patterns."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..bitmaps import Picture, are_vectors
from ..pixels import pixels
from .canvas import TEXT, slide
from .pictures import cut, draw_key, draw_picture, draw_vectors

WIDTH, HEIGHT = 12.3, 5.7  # inches for the pictures
FILLED = 0.88  # of a picture's place, which leaves a gap
MOST_NAMES = 26  # beside vectors


def plot_sheet(pictures: Sequence[Picture], title: str, caption: str) -> Figure:
    """Draw each picture under its name and over its target. Vectors are drawn one to a row."""
    with slide(title, caption) as figure:
        # One set of axes holds all, as a layout of hundreds takes many seconds.
        axes = figure.subplots()
        if are_vectors(pictures[0].shapes):
            draw_vectors(axes, pictures, MOST_NAMES)
        else:
            _draw_grid(axes, pictures)
        draw_key(figure, pictures)
    return figure


def _draw_grid(axes: Axes, pictures: Sequence[Picture]) -> None:
    """Put as many pictures in a row as makes them largest. Lengths are in inches."""
    count, (rows, columns, _) = len(pictures), pixels(pictures[0]).shape
    points = TEXT + 3 if count <= 30 else TEXT - 2 if count <= 80 else TEXT - 5
    label = 1.4 * points / 72

    def pixel_size(across: int) -> float:
        tall = HEIGHT / math.ceil(count / across) - label
        return FILLED * min(WIDTH / across / columns, tall / rows)

    across = max(range(1, count + 1), key=pixel_size)
    wide, tall = pixel_size(across) * columns, pixel_size(across) * rows
    for index, picture in enumerate(pictures):
        row, column = divmod(index, across)
        middle, top = (column + 0.5) * WIDTH / across, row * (label + tall / FILLED) + label
        name = cut(picture.title, max(int(WIDTH / across * 115 / points), 3))
        axes.text(middle, top - 0.25 * label, name, size=points, ha="center")
        draw_picture(axes, picture, extent=(middle - wide / 2, middle + wide / 2, top + tall, top))
    axes.set(xlim=(0, WIDTH), ylim=(HEIGHT, 0), aspect="equal")
