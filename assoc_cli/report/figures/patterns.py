"""A sheet of patterns."""

import math
from collections.abc import Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from ...arrays import Cells
from ...patterns import Patterns
from ..terminal import safe
from .canvas import new_figure

SHADES = ListedColormap(["#F0F0F0", "#9DB8D2", "#1A1A1A"])
"""Off, unknown and on."""

_CAPTION, _GAP = 0.25, 0.15  # inches


def plot_sheet(patterns: Patterns, captions: Sequence[str], title: str) -> Figure:
    """Draw each picture under its name and beside its target. Vectors are drawn one to a row."""
    sides = [patterns.bitmaps]
    if patterns.targets is not None and patterns.target_shape:
        sides.append(patterns.targets.reshape(-1, *patterns.target_shape))
    names = [safe(caption) for caption in captions]
    are_vectors = all(side.shape[1] == 1 for side in sides)
    return (_plot_vectors if are_vectors else _plot_pictures)(sides, names, safe(title))


def _plot_pictures(sides: list[Cells], names: list[str], title: str) -> Figure:
    inches = 1.1 if len(names) < 40 else 0.6
    cells = [min(inches / side.shape[1], 3 * inches / side.shape[2], 0.25) for side in sides]
    cells[1:] = [min(cell, max(cells[0], 0.1)) for cell in cells[1:]]
    sizes = [cell * np.array(side.shape[1:]) for cell, side in zip(cells, sides, strict=True)]
    tall = max(size[0] for size in sizes) + _CAPTION + _GAP
    wide = max(sum(size[1] + _GAP for size in sizes) + _GAP, 0.6)
    across = min(
        len(names), max(math.ceil(math.sqrt(1.6 * len(names) * tall / wide)), int(7 / wide))
    )
    width, height = max(across * wide, 3.5), math.ceil(len(names) / across) * tall
    # One set of axes holds all, as a layout of hundreds takes many seconds.
    with new_figure(width, height + 0.5) as figure:
        axes = figure.subplots()
        for index, name in enumerate(names):
            left, top = index % across * wide + _GAP, index // across * tall + _CAPTION
            most = int(wide * 12)
            caption = name if len(name) <= most else name[: most - 1] + "…"
            axes.text(left, top - 0.05, caption, fontsize=9)
            for side, (rows, columns) in zip(sides, sizes, strict=True):
                _draw(axes, side[index], (left, left + columns, top + rows, top))
                left += columns + _GAP
        axes.set(xlim=(0, across * wide), ylim=(height, 0), aspect="equal")
        axes.set_axis_off()
        figure.suptitle(fill(title, int(width * 12)), fontsize=10)
    return figure


def _plot_vectors(sides: list[Cells], names: list[str], title: str) -> Figure:
    lengths = [side.shape[2] for side in sides]
    width = float(np.clip(0.3 * sum(lengths) + 1.5, 4.5, 11))
    with new_figure(width, min(0.3 * len(names), 12) + 1.1) as figure:
        ratios = [max(length, sum(lengths) / 8) for length in lengths]
        panels = figure.subplots(1, len(sides), sharey=True, squeeze=False, width_ratios=ratios)[0]
        for axes, side, label in zip(panels, sides, ("cell", "target cell"), strict=False):
            for row, vector in enumerate(side):
                _draw(axes, vector, (0.5, side.shape[2] + 0.5, row + 0.4, row - 0.4))
            axes.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
            axes.locator_params("x", integer=True, min_n_ticks=1)
        step = math.ceil(len(names) / 60)
        panels[0].set_yticks(range(0, len(names), step), [name[:20] for name in names[::step]])
        figure.suptitle(fill(title, int(width * 12)), fontsize=10)
    return figure


def _draw(axes: Axes, bitmap: Cells, extent: tuple[float, float, float, float]) -> None:
    method = "nearest" if max(bitmap.shape) < 100 or len(bitmap) == 1 else "antialiased"
    axes.imshow(bitmap, SHADES, vmin=-1, vmax=1, extent=extent, aspect="auto", interpolation=method)
