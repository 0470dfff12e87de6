"""Heat maps: a score against two numbers, and what each pattern was mistaken for."""

import math
from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from ...arrays import Numbers
from ..charts import Curve, Surface
from ..page import numbers
from ..recall.confusion import Confusion
from ..terminal import safe
from .canvas import SMALL, slide
from .confusion import draw_confusion

MOST_PANELS, MOST_CONFUSIONS = 9, 6  # that a slide can hold
MOST_TICKS = 11


def panel_axes(figure: Figure, count: int, columns: int | None = None) -> list[Axes]:
    """Divide a figure into so many panels, by default in up to three columns."""
    rows = math.ceil(count / (columns or 3))
    return [figure.add_subplot(rows, math.ceil(count / rows), at + 1) for at in range(count)]


def label_panels(figure: Figure, panels: Sequence[Axes]) -> None:
    """Give panels that are alike one scale, and write the labels of their axes once."""
    if len(panels) < 2:
        return
    bottoms, tops = zip(*(axes.get_ylim() for axes in panels), strict=True)
    figure.supylabel(panels[0].get_ylabel())
    if not (panels[0].images and figure.legends):  # a heat map's legend takes that place
        figure.supxlabel(panels[0].get_xlabel())
        for axes in panels:
            axes.set_xlabel("")
    for axes in panels:
        axes.set(ylabel="", ylim=(min(bottoms), max(tops)))


def draw_surfaces(figure: Figure, panels: Sequence[tuple[Axes, Surface]]) -> None:
    """Draw heat maps on one scale of colour. Each value gets a cell of the same size."""
    if not panels:
        return
    scale = panels[0][1].scale
    bottom, _, top = scale.levels(np.array([surface.values for _, surface in panels]))
    norm = LogNorm(bottom, top) if scale.is_logarithmic else Normalize(bottom, top)
    keys: dict[str, Line2D] = {}
    for axes, surface in panels:
        image = axes.imshow(
            surface.values, "viridis", norm, aspect="auto", origin="lower", interpolation="nearest"
        )
        axes.set(xlabel=safe(surface.x_label), ylabel=safe(surface.y_label), autoscale_on=False)
        axes.set_title(fill(safe(surface.title), 55 if len(panels) == 1 else 30))
        _tick(axes.xaxis, surface.x, room=60 if len(figure.axes) == 1 else 28)
        _tick(axes.yaxis, surface.y, room=60 if len(panels) <= 3 else 18)
        for line in surface.lines:
            _draw_over(axes, surface, line)
        keys |= {str(line.get_label()): line for line in axes.get_lines()}
    figure.colorbar(image, ax=[axes for axes, _ in panels], label=scale.label, format="{x:,.12g}")
    if keys:
        figure.legend([*keys.values()], [*keys], loc="outside lower center", ncols=2)


def _tick(axis: Axis, values: Sequence[float], room: int) -> None:
    """Label as many of the values as fit the `room`, which is in characters."""
    most = min(MOST_TICKS, max(2, room // max(len(text) for text in numbers(values))))
    places = range(0, len(values), math.ceil(len(values) / most))
    axis.set_ticks(places, numbers([values[at] for at in places]), fontsize=SMALL)


def _draw_over(axes: Axes, surface: Surface, line: Curve) -> None:
    x, y = _places(line.x, surface.x), _places(line.y, surface.y)
    look, colour = ("-", "#FF5A36") if line.is_reference else ("o", "white")
    outline = [withStroke(linewidth=3.2, foreground="black")]
    axes.plot(
        x, y, look, color=colour, linewidth=2, markersize=6, label=line.label, path_effects=outline
    )


def _places(values: Sequence[float], ticks: Sequence[float]) -> Numbers:
    """Convert values to cell coordinates, extrapolating linearly beyond the outer ticks."""
    reach = 1000
    before = ticks[0] - reach * (ticks[1] - ticks[0])
    after = ticks[-1] + reach * (ticks[-1] - ticks[-2])
    return np.interp(
        values, [before, *ticks, after], [-reach, *range(len(ticks)), len(ticks) - 1 + reach]
    )


def plot_confusion_maps(title: str, caption: str, maps: Mapping[str, Confusion]) -> Figure:
    """Draw the maps side by side, each under its own title."""
    shown = list(maps.items())[:MOST_CONFUSIONS]
    if len(maps) > len(shown):
        caption = f"The first {len(shown)} of {len(maps):,} maps. {caption}"
    with slide(title, caption) as figure:
        for axes, (name, confusion) in zip(panel_axes(figure, len(shown)), shown, strict=True):
            draw_confusion(axes, confusion, fill(safe(name), 36))
    return figure
