"""Figures of an experiment: curves with their intervals, histograms and heat maps, on a slide."""

from collections.abc import Sequence
from itertools import cycle
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..charts import Chart, Curve, Histogram, Panel, Surface, binned
from ..terminal import safe
from .canvas import COLOURS, MARKERS, SMALL, TEXT, slide
from .heat_maps import MOST_PANELS, draw_surfaces, label_panels, panel_axes

MOST_BARS = 16  # on one curve; with more points, its intervals are a band
MOST_IN_LEGEND = 16
REFERENCE = "0.72"
PURPLE = "#6A3D9A"  # an eighth colour, as three choices of two values make eight curves
DASHES = ("--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))


def plot_panels(title: str, caption: str, panels: Sequence[Panel]) -> Figure:
    """Draw the panels side by side. Those of one scale share their labels and their legend."""
    if len(panels) > MOST_PANELS:
        caption = f"{MOST_PANELS} of {len(panels):,} panels, from first to last. {caption}"
        panels = [panels[round(at)] for at in np.linspace(0, len(panels) - 1, MOST_PANELS)]
    are_alike = len({(type(panel), panel.scale) for panel in panels}) == 1
    is_stack = isinstance(panels[0], Histogram) and len(panels) <= 3
    with slide(title, caption) as figure:
        all_axes = panel_axes(figure, len(panels), columns=1 if is_stack else None)
        pairs = list(zip(all_axes, panels, strict=True))
        keys: dict[str, Line2D] = {}
        for axes, panel in pairs:
            if isinstance(panel, Histogram):
                _draw_histogram(axes, panel, is_wide=is_stack)
            elif isinstance(panel, Chart):
                own = _draw_chart(axes, panel)
                if are_alike:
                    keys |= own
                else:
                    _legend(axes, own, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2)
        _legend(figure, keys, loc="outside right center")
        draw_surfaces(figure, [(axes, each) for axes, each in pairs if isinstance(each, Surface)])
        if are_alike:
            label_panels(figure, all_axes)
    return figure


def _legend(owner: Axes | Figure, keys: dict[str, Line2D], **place: Any) -> None:
    """Draw a legend outside the data, unless there is only one line, which the caption names."""
    if len(keys) < 2:
        return
    kept = np.linspace(0, len(keys) - 1, min(len(keys), MOST_IN_LEGEND)).round().astype(int)
    labels = [list(keys)[at] for at in kept]
    size = TEXT if isinstance(owner, Figure) and len(labels) <= 10 else SMALL
    # With the labels given, matplotlib keeps one that starts with an underscore.
    texts = [fill(safe(label), 26) for label in labels]
    owner.legend([keys[label] for label in labels], texts, fontsize=size, **place)


def _draw_chart(axes: Axes, chart: Chart) -> dict[str, Line2D]:
    """Draw a chart, and return its lines by their labels."""
    measured = [curve for curve in chart.curves if not curve.is_reference]
    colours: Any = (*COLOURS, PURPLE)
    if len(measured) > len(colours):  # in their order, as repeated colours would say nothing
        colours = colormaps["viridis"](np.linspace(0, 0.9, len(measured)))
    has_bands = not chart.names and max(len(curve.x) for curve in measured) > MOST_BARS
    looks = zip(measured, colours, cycle(MARKERS), _widths(chart, measured), strict=False)
    keys = {}
    for at, (curve, colour, marker, width) in enumerate(looks):
        x, y, low, high = _rising(curve)
        if chart.names:  # side by side, so that equal values do not hide each other
            x += 0.4 * ((at + 0.5) / len(measured) - 0.5)
        (line,) = axes.plot(x, y, color=colour, linewidth=width, marker=marker, zorder=3)
        line.set(markersize=width + 4.5, markevery=0.1 if has_bands else None)
        if chart.names:
            line.set(linestyle="none", markersize=10)
        if has_bands:
            axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
        else:
            axes.vlines(x, low, high, color=colour, linewidth=1.6)
        keys[curve.label] = line
    references = (curve for curve in chart.curves if curve.is_reference)
    for curve, dashes in zip(references, cycle(("-", *DASHES))):
        # Broad and behind the measurements, so that it shows where they agree with it.
        x, y, *_ = _rising(curve)
        if chart.names or not np.isfinite(y[1:] + y[:-1]).any():  # a level stroke at each point
            half = 0.3 if chart.names else np.ptp(axes.get_xlim()) / 40
            x, y = (x[:, None] + [-half, half, np.nan]).ravel(), np.repeat(y, 3)
        (line,) = axes.plot(x, y, linestyle=dashes, color=REFERENCE, linewidth=6, zorder=1.8)
        keys[curve.label] = line
    for (label, place), dashes in zip(chart.marks, cycle(DASHES)):
        keys[label] = axes.axvline(place, color="0.35", linestyle=dashes, linewidth=1.3)
    _label(axes, chart)
    return keys


def _rising(curve: Curve) -> Any:
    """Return a curve's x, its y, and the ends of its intervals, in order of x."""
    columns = np.array([curve.x, curve.y, *(curve.band or (curve.y, curve.y))], float)
    return columns[:, np.argsort(curve.x)]


def _widths(chart: Chart, curves: Sequence[Curve]) -> list[float]:
    """Return line widths. A curve that a later one would hide is drawn wider, so that both show."""
    lines = [_rising(curve)[:2] for curve in curves]
    bottom, _, top = chart.scale.levels([y for curve in curves for y in curve.y])
    across = np.linspace(min(x[0] for x, _ in lines), max(x[-1] for x, _ in lines), 100)
    heights = np.array([np.interp(across, x, y, np.nan, np.nan) for x, y in lines])
    depths = np.zeros(len(curves))
    for at in reversed(range(len(curves) - 1)):
        is_along = (np.abs(heights[at + 1 :] - heights[at]) < (top - bottom) / 250).mean(
            axis=1
        ) > 0.25
        depths[at] = depths[at + 1 :][is_along].max(initial=-1) + 1
    return list(2 + depths * min(2.5, 8 / max(depths.max(), 1)))


def _label(axes: Axes, chart: Chart) -> None:
    axes.set(
        xlabel=safe(chart.x_label), ylabel=chart.scale.label, title=fill(safe(chart.title), 36)
    )
    if chart.names:
        names, turn = [*map(safe, chart.names)], 30 * (len("".join(chart.names)) > 45)
        axes.set_xticks(range(len(names)), names, rotation=turn, ha="right" if turn else "center")
        axes.set_xlim(-0.5, len(names) - 0.5)
    elif len(places := {x for curve in chart.curves for x in curve.x}) == 1:
        axes.set_xticks([*places])
    else:
        is_whole = all(isinstance(x, int) for x in places)
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=is_whole, steps=[1, 2, 5, 10]))
    if chart.scale.is_logarithmic:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:,.12g}")
    elif chart.scale.is_share:
        axes.set_ylim(min(-0.03, axes.get_ylim()[0]), 1.04)
    else:
        axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
    axes.grid(alpha=0.25)


def _draw_histogram(axes: Axes, histogram: Histogram, is_wide: bool) -> None:
    """Draw bars as Hopfield (1982) did: one for each number below 10, and then wider bins."""
    step = 10 * max(1, round(histogram.most / (100 if is_wide else 60)))
    edges = [*range(10), *range(10, histogram.most + 1, step)]
    counts = binned(histogram.counts, edges if is_wide else [0, 1, 2, 3, 5, *edges[10:]])
    shares = np.array([*counts.values()]) / sum(counts.values())
    bars = axes.bar([*counts], shares, color=COLOURS[0])
    if is_wide:
        axes.bar_label(bars, [*map(_whole_percent, shares)], size=SMALL, padding=2)
    axes.set(xlabel=histogram.x_label, ylabel=histogram.scale.label, ylim=(0, 1.2))
    axes.set_yticks((0, 0.5, 1))
    axes.set_title(fill(safe(histogram.title), 90 if is_wide else 36), loc="left")
    is_crowded = not is_wide or len(counts) > 16 or step > 10
    axes.tick_params(axis="x", labelsize=SMALL, labelrotation=90 * is_crowded)


def _whole_percent(share: float) -> str:
    """Label a bar, but never round its share to all or nothing."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return "<1%" if share < 0.01 else ">99%"
    return f"{share:.0%}" if share else ""
