"""A network's weights as heat maps and a histogram, and the overlaps of its patterns."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...arrays import Floats, largest_size
from ..page import numbers
from ..terminal import safe
from .canvas import COLOURS, SMALL, TEXT, slide

MOST_NAMES = 30
MOST_WRITTEN = 10  # rows or columns of a matrix whose cells show their numbers
BINS = 61


def plot_weights(
    caption: str,
    matrices: Mapping[str, Floats],
    sides: tuple[str, str],
    overlaps: Floats | None,
    names: Sequence[str],
    noun: str,
) -> Figure:
    """Draw each titled matrix, whose rows and columns are `sides`, and all of them in a histogram.

    Any overlaps follow, between these `names`, each of which is a `noun`.
    """
    shown = ["weights"] * bool(matrices) + [f"overlaps between {noun}s"] * (overlaps is not None)
    top, bottom = [*matrices], ["histogram"] * len(matrices)
    if overlaps is None:
        top = bottom = [*matrices, "histogram"]
    else:
        top, bottom = [*top, "overlaps"], [*bottom, "overlaps"]
    with slide(f"The {', and the '.join(shown)}", caption) as figure:
        mosaic: Any = [top, bottom]
        panels = figure.subplot_mosaic(mosaic, height_ratios=(4, 1))
        for heading, matrix in matrices.items():
            _draw_matrix(panels[heading], heading, matrix, sides, _colour_limit(matrix))
        if matrices:
            _draw_histogram(panels["histogram"], matrices)
        if overlaps is not None:
            axes = panels["overlaps"]
            _draw_matrix(axes, "Overlaps (1 is equal, -1 is inverse)", overlaps, (noun, noun), 1)
            if len(names) <= MOST_NAMES:
                labels, places = [safe(name)[:16] for name in names], range(1, len(names) + 1)
                size = min(SMALL, 560 / len(top) / len(names))
                turn = 90 if max(map(len, labels)) > 1 and len(labels) > 4 else 0
                axes.set_xticks(places, labels, fontsize=size, rotation=turn)
                axes.set_yticks(places, labels, fontsize=size)
    return figure


def _colour_limit(matrix: Floats) -> float:
    """Return the end of the colour scale: the largest |weight|, or with outliers, the 99% point."""
    largest, usual = largest_size(matrix), float(np.quantile(np.abs(matrix), 0.99))
    return usual if 0 < 2 * usual < largest else largest or 1


def _draw_matrix(
    axes: Axes, title: str, matrix: Floats, sides: tuple[str, str], limit: float
) -> None:
    """Draw a heat map that is white at 0, with its rows and columns numbered from 1."""
    rows, columns = matrix.shape
    image = axes.imshow(
        matrix,
        "RdBu_r",
        vmin=-limit,
        vmax=limit,
        aspect="auto",
        extent=(0.5, columns + 0.5, rows + 0.5, 0.5),
        interpolation_stage="data",  # colouring a large matrix first would take gigabytes
    )
    extend = "both" if largest_size(matrix) > limit else "neither"
    axes.figure.colorbar(image, ax=axes, extend=extend, pad=0.02).ax.tick_params(labelsize=SMALL)
    axes.set(title=title, ylabel=sides[0], xlabel=sides[1])
    axes.tick_params(labelsize=SMALL)
    axes.locator_params(nbins=6, integer=True, min_n_ticks=1)
    if max(rows, columns) <= MOST_WRITTEN:
        axes.set(xticks=range(1, columns + 1), yticks=range(1, rows + 1))
        _write_cells(axes, matrix, limit)


def _write_cells(axes: Axes, matrix: Floats, limit: float) -> None:
    """Write each number in its cell, as a class cannot read it off a colour."""
    texts = numbers(matrix.ravel().tolist(), figures=2)
    size = min(TEXT, 460 / matrix.shape[1] / max(map(len, texts)))
    for (row, column), text in zip(np.ndindex(matrix.shape), texts, strict=True):
        colour = "white" if abs(matrix[row, column]) > 0.6 * limit else "black"
        axes.text(column + 1, row + 1, text, color=colour, size=size, ha="center", va="center")


def _draw_histogram(axes: Axes, matrices: Mapping[str, Floats]) -> None:
    """Count the weights. A few distinct values, such as Hebb's, each get a bar of their own."""
    values = np.unique(np.concatenate([matrix.ravel() for matrix in matrices.values()]))
    span = float(values[-1] - values[0]) or 1
    # Each bin spans a whole number of steps, or evenly spaced weights would fill them unevenly.
    step = max(np.diff(values).min(initial=span), span / 10**6)
    width = step * math.ceil(span / step / BINS)
    edges = values[0] - step / 2 + width * np.arange((span + step) // width + 2)
    for colour, (label, matrix) in zip(COLOURS, matrices.items(), strict=False):
        counts, _ = np.histogram(matrix, edges)
        (bins,) = counts.nonzero()
        middles, opacity = edges[bins] + width / 2, 1 / len(matrices)
        axes.bar(middles, counts[bins], 0.9 * width, color=colour, alpha=opacity, label=label)
    axes.set(xlabel="weight", ylabel="count")
    axes.locator_params("y", integer=True, nbins=3)
    axes.locator_params("x", nbins=5)
    axes.tick_params(labelsize=SMALL)
    if len(matrices) > 1:
        axes.figure.legend(loc="outside lower left", ncols=2, fontsize=SMALL)
