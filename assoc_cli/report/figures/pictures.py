"""Pictures on matplotlib's axes, for every figure that shows a state."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from ..bitmaps import Picture
from ..pixels import OUTLINE, RGB, marks, outline, pixels, pixels_in_a_row
from ..terminal import safe
from .canvas import SMALL

MOST_RULED = 64  # cells of a vector that have lines between them


def cut(name: str, letters: int) -> str:
    """Make a user's name safe to draw, and at most so long."""
    name = safe(name)
    return name if len(name) <= letters else name[: letters - 1] + "…"


def draw_picture(axes: Axes, picture: Picture, **placing: Any) -> None:
    """Draw a picture with no axis, and a frame around the neuron that was just updated."""
    image = pixels(picture)
    method = "nearest" if max(image.shape) < 100 else "antialiased"
    axes.imshow(image, interpolation=method, **placing)
    axes.set_axis_off()
    if box := outline(picture):
        _frame(axes, *box)


def draw_vectors(axes: Axes, pictures: Sequence[Picture], most_names: int) -> None:
    """Draw vectors one under another after their titles, with a column for each neuron."""
    image = np.stack([pixels_in_a_row(picture) for picture in pictures])
    rows, columns, _ = image.shape
    extent = (0.5, columns + 0.5, rows - 0.5, -0.5)
    axes.imshow(image, aspect="auto", interpolation="nearest", extent=extent)
    axes.hlines(np.arange(rows - 1) + 0.5, *extent[:2], color="white", linewidth=min(3, 40 / rows))
    if columns <= MOST_RULED:
        axes.vlines(np.arange(1, columns) + 0.5, *extent[2:], color="white", linewidth=1)
    named = range(0, rows, -(-rows // most_names))
    axes.set_yticks(named, [cut(pictures[row].title, 20) for row in named], size=SMALL)
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    axes.tick_params(labelsize=SMALL)
    axes.set_xlabel("neuron", size=SMALL)
    if len(pictures[0].layers) > 1:
        axes.axvline(len(pictures[0].layers[0][0]) + 0.5, color="white", linewidth=6)
        axes.set_xlabel("neuron: X, then Y", size=SMALL)
    for row, picture in enumerate(pictures):
        if picture.neuron is not None:
            _frame(axes, picture.neuron + 1, row, picture.neuron + 2, row + 1)


def draw_key(figure: Figure, pictures: Sequence[Picture]) -> None:
    """Say at the foot of a figure what the marks in its pictures mean."""
    keys = [Patch(color=_hex(colour), label=words) for words, colour in marks(pictures).items()]
    if any(picture.neuron is not None for picture in pictures):
        keys.append(Patch(fill=False, edgecolor=_hex(OUTLINE), label="just updated"))
    if keys:
        figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), fontsize=SMALL)


def _frame(axes: Axes, left: int, top: int, right: int, bottom: int) -> None:
    frame = Rectangle((left - 0.5, top - 0.5), right - left, bottom - top, fill=False, zorder=5)
    frame.set(edgecolor=_hex(OUTLINE), linewidth=1.8, clip_on=False)
    axes.add_patch(frame)


def _hex(colour: RGB) -> str:
    return f"#{bytes(colour).hex()}"
