"""Film strips of recalls, beside their energy and their overlaps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from ...arrays import Floats, Integers
from ..bitmaps import LEVELS, MEANINGS, SHADE, Picture
from ..pixels import OUTLINE, PALETTE, outline, picture_pixels
from ..recall.film import Film
from ..terminal import safe
from .canvas import COLOURS, new_figure

PICTURES, VECTORS = 7, 10  # in a strip
NAMED_CURVES, MOST_CURVES = 3, 100
CURVE_WIDTH = 2.3  # inches
NOTE = {"ha": "center", "va": "top", "fontsize": 8, "color": "0.4"}
FRAME_COLOUR = f"#{bytes(OUTLINE).hex()}"


def plot_strips(films: Sequence[Film], headlines: Sequence[str]) -> Figure:
    """Draw a row for each recall: the clean pattern, some frames, the end, and its curves."""
    network = films[0].result.network
    is_vector = all(layer.shape[0] == 1 for layer in network.layers)
    strips = [film.strip(VECTORS if is_vector else PICTURES) for film in films]
    tall, wide = picture_pixels(strips[0][0]).shape
    cell = float(np.clip(1.2 * wide / tall, 0.8, 1.6))
    widths = [4.5] if is_vector else [cell] * max(map(len, strips))
    curves = 1 + bool(len(network.patterns) and films[0].curve().quantity != "overlap")
    ratios = [*widths, *[CURVE_WIDTH] * curves]
    with new_figure(sum(ratios) + 0.9 * curves, 2.1 * len(films) + 0.35) as figure:
        rows = figure.subfigures(len(films), 1, squeeze=False)[:, 0]
        for row, film, strip, headline in zip(rows, films, strips, headlines, strict=True):
            row.suptitle(safe(headline)[:120], x=0.005, ha="left", fontsize=11, weight="bold")
            axes = row.subplots(1, len(ratios), width_ratios=ratios)
            if is_vector:
                _plot_vectors(axes[0], strip, _nearest(film, strip))
            else:
                _plot_pictures(axes[: len(widths)], strip, _nearest(film, strip))
            _plot_curves(axes[len(widths) :], film)
        if marks := _marks([picture for strip in strips for picture in strip]):
            figure.legend(handles=marks, loc="outside lower left", ncols=len(marks))
    return figure


def _nearest(film: Film, pictures: Sequence[Picture]) -> list[str]:
    """Name the stored pattern that is nearest to each picture."""
    states = np.array([np.hstack([cells for cells, _ in each.layers]) for each in pictures])
    comparison = film.result.compare(film.probe, states)
    if comparison is None:
        return [""] * len(pictures)
    stored, *others = (safe(name)[:10] for name in comparison.nearest)
    return [stored, *(f"nearest {name}" for name in others)]


def _plot_pictures(panels: Sequence[Any], pictures: Sequence[Picture], notes: list[str]) -> None:
    for panel in panels:
        panel.set_axis_off()
    for panel, picture, note in zip(panels, pictures, notes, strict=False):
        pixels = picture_pixels(picture)
        panel.imshow(PALETTE[pixels], interpolation=_interpolation(pixels))
        panel.set_title(picture.title, fontsize=9)
        panel.annotate(note, (0.5, 0), (0, -3), "axes fraction", "offset points", **NOTE)
        if box := outline(picture):
            _frame(panel, *box)


def _plot_vectors(axes: Any, pictures: Sequence[Picture], notes: list[str]) -> None:
    """Draw the states one under another, with a column for each neuron."""
    pixels = np.vstack([np.hstack(list(picture.grids())) for picture in pictures])
    rows, columns = pixels.shape
    extent = (0.5, columns + 0.5, rows - 0.5, -0.5)
    axes.imshow(PALETTE[pixels], aspect="auto", interpolation="nearest", extent=extent)
    axes.hlines(np.arange(rows - 1) + 0.5, *extent[:2], color="white", linewidth=2)
    axes.set_yticks(range(rows), [picture.title for picture in pictures], fontsize=8)
    axes.secondary_yaxis("right").set_yticks(range(rows), notes, fontsize=8, color="0.4")
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    axes.set_xlabel("neuron")
    if len(pictures[0].layers) > 1:
        axes.axvline(len(pictures[0].layers[0][0]) + 0.5, color="white", linewidth=4)
        axes.set_xlabel("neuron: X, then Y")
    for row, picture in enumerate(pictures):
        if picture.neuron is not None:
            _frame(axes, picture.neuron + 1, row, picture.neuron + 2, row + 1)


def _interpolation(pixels: Integers) -> str:
    return "nearest" if pixels.shape[1] < 100 else "antialiased"


def _frame(axes: Any, left: int, top: int, right: int, bottom: int) -> None:
    frame = Rectangle((left - 0.5, top - 0.5), right - left, bottom - top, fill=False, zorder=5)
    frame.set(edgecolor=FRAME_COLOUR, linewidth=1.3, clip_on=False)
    axes.add_patch(frame)


def _marks(pictures: Sequence[Picture]) -> list[Patch]:
    kinds = {
        kind for each in pictures for grid in each.grids() for kind in np.unique(grid).tolist()
    }
    meanings = {kind: words for kind, words in MEANINGS.items() if kind in kinds}
    if max(kinds) >= SHADE:
        meanings[SHADE + LEVELS // 2] = "graded, between off and on"
    marks = [Patch(color=PALETTE[kind] / 255, label=words) for kind, words in meanings.items()]
    if any(picture.neuron is not None for picture in pictures):
        marks.append(Patch(fill=False, edgecolor=FRAME_COLOUR, label="just updated"))
    return marks


def _plot_curves(panels: Sequence[Any], film: Film) -> None:
    trace, (quantity, values) = film.trace, film.curve()
    if trace.scores is not None:
        _plot_per_pattern(panels[0], film, trace.scores, "score")
    elif quantity != "overlap":
        panels[0].plot(film.times, values, color="0.15", **_dots(film))
        panels[0].set_ylabel(quantity)
    if film.comparison:
        _plot_per_pattern(panels[-1], film, film.comparison.overlaps, "overlap")
    for panel in panels:
        panel.set_xlabel(film.unit)
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))


def _plot_per_pattern(axes: Any, film: Film, table: Floats, quantity: str) -> None:
    """Draw a curve for each stored pattern, and name the leading ones."""
    others = np.column_stack(list(film.leading(table, MOST_CURVES).values()))
    axes.plot(film.times, others, color="0.85", linewidth=0.7)
    named = film.leading(table, NAMED_CURVES)
    lines = [
        axes.plot(film.times, values, color=colour, **_dots(film))[0]
        for values, colour in zip(named.values(), COLOURS, strict=False)
    ]
    labels = [safe(name)[:10] for name in named]
    axes.legend(
        lines, labels, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1
    )
    axes.set_ylabel(quantity)


def _dots(film: Film) -> dict[str, Any]:
    return {"marker": "o" if len(film.times) < 50 else "", "markersize": 2.5}
