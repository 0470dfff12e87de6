"""A network's weights as heat maps and a histogram, and the overlaps of its patterns."""

import math
from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...arrays import Floats, largest_size
from ..terminal import safe
from .canvas import COLOURS, new_figure

MOST_NAMES = 40
BINS = 61


def plot_weights(
    title: str,
    matrices: Mapping[str, Floats],
    sides: tuple[str, str],
    overlaps: Floats | None,
    names: Sequence[str],
    noun: str,
) -> Figure:
    """Draw each titled matrix, whose rows and columns are `sides`, and all of them in a histogram.

    Any overlaps follow, between these `names`, each of which is a `noun`.
    """
    count = len(matrices) + bool(matrices) + (overlaps is not None)
    rows = math.ceil(count / 3)
    with new_figure(4.8 * count / rows, 4.2 * rows + 0.3) as figure:
        figure.suptitle(fill(safe(title), 50 * count // rows), fontsize=11)
        panels = iter(figure.subplots(rows, count // rows, squeeze=False).flat)
        for heading, matrix in matrices.items():
            _draw_matrix(next(panels), heading, matrix, sides)
        if matrices:
            _draw_histogram(next(panels), matrices)
        if overlaps is not None:
            axes = next(panels)
            _draw_matrix(axes, f"Overlaps between {noun}s", overlaps, (noun, noun))
            if len(names) <= MOST_NAMES:
                labels, places = [safe(name)[:16] for name in names], range(1, len(names) + 1)
                turn = 90 if max(map(len, labels)) > 1 and len(labels) > 4 else 0
                axes.set_xticks(places, labels, fontsize=8, rotation=turn)
                axes.set_yticks(places, labels, fontsize=8)
    return figure


def _draw_matrix(axes: Axes, title: str, matrix: Floats, sides: tuple[str, str]) -> None:
    """Draw a heat map that is white at 0, with its rows and columns numbered from 1."""
    limit, (rows, columns) = largest_size(matrix) or 1, matrix.shape
    extent = (0.5, columns + 0.5, rows + 0.5, 0.5)
    image = axes.imshow(
        matrix,
        "RdBu_r",
        vmin=-limit,
        vmax=limit,
        aspect="auto",
        extent=extent,
        interpolation_stage="data",  # colouring a large matrix first would take gigabytes
    )
    axes.figure.colorbar(image, ax=axes)
    axes.set(title=title, ylabel=sides[0], xlabel=sides[1])
    axes.locator_params(nbins=8, integer=True, min_n_ticks=1)


def _draw_histogram(axes: Axes, matrices: Mapping[str, Floats]) -> None:
    """Count the weights. A few distinct values, such as Hebb's, each get a bar of their own."""
    values = np.unique(np.concatenate([matrix.ravel() for matrix in matrices.values()]))
    span = float(values[-1] - values[0]) or 1
    # Bins that are no whole number of steps wide would comb evenly spaced values.
    step = max(np.diff(values).min(initial=span), span / 10**6)
    width = step * math.ceil(span / step / BINS)
    edges = values[0] - step / 2 + width * np.arange((span + step) // width + 2)
    for colour, (label, matrix) in zip(COLOURS, matrices.items(), strict=False):
        counts, _ = np.histogram(matrix, edges)
        (bins,) = counts.nonzero()
        middles, opacity = edges[bins] + width / 2, 1 / len(matrices)
        axes.bar(middles, counts[bins], 0.9 * width, color=colour, alpha=opacity, label=label)
    axes.set(title="Histogram of the weights", xlabel="weight", ylabel="count")
    axes.locator_params("y", integer=True)
    axes.locator_params("x", nbins=6)
    if len(matrices) > 1:
        axes.margins(y=0.2)
        axes.legend()
