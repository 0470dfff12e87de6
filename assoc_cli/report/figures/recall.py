"""Film strips of recalls, with their energy and their overlaps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from ...arrays import Floats
from ..bitmaps import Picture, are_vectors
from ..pixels import pixels
from ..recall.film import Film
from .canvas import COLOURS, SMALL, TEXT, slide
from .pictures import cut, draw_key, draw_picture, draw_vectors

MOST_PICTURES, MOST_VECTORS = 7, 10  # in the strip of a lone probe
MOST_CURVES = 100
DASHES = ("-", (0, (3, 2)), (0, (1, 1.5)))  # of the named curves, so that equal ones all show


def plot_strips(films: Sequence[Film], headlines: Sequence[str], caption: str) -> Figure:
    """Draw each recall's clean pattern, the frames that differ most, its end, and its curves."""
    is_alone = len(films) == 1
    title = f"Probe {headlines[0]}" if is_alone else "Recall, from each probe to where it ends"
    most = _strip_length(films[0], len(films))
    strips = [film.strip(most) for film in films]
    with slide(title, caption) as figure:
        if is_alone:
            above, below = figure.subfigures(2, 1, squeeze=False)[:, 0]
            _draw_strip(above, films[0], strips[0], len(strips[0]), TEXT)
            _draw_curves(below, films[0], TEXT, is_last=True)
        else:
            parts = figure.subfigures(len(films), 2, squeeze=False, width_ratios=(1, 1))
            for (left, right), film, strip, words in zip(
                parts, films, strips, headlines, strict=True
            ):
                left.suptitle(cut(words, 56), x=0.02, ha="left", size=SMALL + 1, weight="bold")
                _draw_strip(left, film, strip, max(map(len, strips)), SMALL)
                _draw_curves(right, film, SMALL, is_last=film is films[-1])
        draw_key(figure, [picture for strip in strips for picture in strip])
    return figure


def _strip_length(film: Film, rows: int) -> int:
    """Count the pictures that a row holds before they have to shrink."""
    probe = film.pictures(1)[0]
    if are_vectors(probe.shapes):
        return max(MOST_VECTORS // rows, 4)
    tall, wide, _ = pixels(probe).shape
    return int(
        np.clip((6 if rows == 1 else 2 * rows) * tall / wide, 4, MOST_PICTURES - 2 * (rows > 1))
    )


def _draw_strip(
    part: SubFigure, film: Film, pictures: Sequence[Picture], places: int, points: int
) -> None:
    if film.comparison:  # The first is then a stored pattern.
        named = f"{pictures[0].title} {cut(film.reference, 10)}"
        pictures = [pictures[0]._replace(title=named), *pictures[1:]]
    if are_vectors(pictures[0].shapes):
        draw_vectors(part.subplots(), pictures, MOST_VECTORS)
        return
    grid = part.add_gridspec(1, places)
    for place, picture in enumerate(pictures):
        axes = part.add_subplot(grid[place])
        draw_picture(axes, picture)
        axes.set_title(picture.title, size=points, pad=4)


def _draw_curves(part: SubFigure, film: Film, points: int, is_last: bool) -> None:
    """Draw the energy or the scores, and beside that the overlaps, where there are any."""
    trace, (quantity, values) = film.trace, film.curve()
    count = (quantity != "overlap") + bool(film.comparison)
    panels = part.subplots(1, count, squeeze=False)[0]
    if trace.scores is not None:
        _draw_per_pattern(panels[0], film, trace.scores, "score", points)
    elif quantity != "overlap":
        panels[0].plot(film.times, values, color="0.15", **_dots(film))
        panels[0].set_ylabel(quantity, size=points)
    if film.comparison:
        _draw_per_pattern(panels[-1], film, film.comparison.overlaps, "overlap", points)
    for axes in panels:
        axes.set_xlabel(film.unit if is_last else "", size=points)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        axes.locator_params("y", nbins=4)
        axes.tick_params(labelsize=points)


def _draw_per_pattern(axes: Axes, film: Film, table: Floats, quantity: str, points: int) -> None:
    """Draw a curve for each stored pattern, and name the leading ones."""
    named = film.leading(table, len(DASHES))
    others = [each for name, each in film.leading(table, MOST_CURVES).items() if name not in named]
    if others:
        axes.plot(film.times, np.column_stack(others), color="0.82", linewidth=0.8)
    names = sorted(named, key=lambda name: name != film.reference)
    lines = [
        axes.plot(film.times, named[name], color=colour, linestyle=dashes)[0]
        for name, colour, dashes in zip(names, COLOURS, DASHES, strict=False)
    ]
    lines[0].set(**_dots(film))
    place: Any = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "borderaxespad": 0.1}
    labels = [cut(name, 10) for name in names]
    axes.legend(lines, labels, fontsize=points, handlelength=1.3, handletextpad=0.4, **place)
    axes.set_ylabel(quantity, size=points)


def _dots(film: Film) -> dict[str, Any]:
    return {"marker": "o" if len(film.times) < 25 else "", "markersize": 4.5}
