"""Curves, heat maps and histograms, and drawing them in a terminal. `figures` draws to a file."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from rich.text import Text

from ..arrays import Floats
from .page import FAINT, Page, numbers

HEIGHT, LEAST_HEIGHT, WIDEST = 13, 7, 72
MOST_SHADED_ROWS = 16
MARKERS = "ox*+#%@&=v"
COLOURS = ("blue", "red", "green", "magenta", "cyan", "yellow")


class Scale(NamedTuple):
    """The quantity on a chart's y axis, or in a heat map's colours.

    A title calls it `name`, and an axis `label`.
    """

    name: str
    label: str
    is_share: bool = False  # whether it runs from 0 to 1
    is_logarithmic: bool = False

    def levels(self, values: Sequence[float] | Floats) -> list[float]:
        """Return the bottom, middle and top of the scale for these values."""
        least, most = float(np.nanmin(values)), float(np.nanmax(values))
        if self.is_logarithmic:
            return [least, (least * most) ** 0.5, most]
        bottom, top = min(0, least), 1 if self.is_share or most <= 0 else most
        return [bottom, (bottom + top) / 2, top]


class Curve(NamedTuple):
    """Points that belong together, with their intervals in `band`. A y of NaN leaves a gap."""

    label: str
    x: Sequence[float]
    y: Sequence[float]
    band: tuple[Sequence[float], Sequence[float]] | None = None
    is_reference: bool = False  # theory or the ceiling, not a measurement


class Chart(NamedTuple):
    """Curves against one number, or against `names`, for which x is a position."""

    against: str  # what x is, for a title
    x_label: str
    scale: Scale
    curves: Sequence[Curve]
    marks: Sequence[tuple[str, float]] = ()  # labelled places on the x axis
    names: Sequence[str] = ()
    title: str = ""  # among charts that are alike


class Surface(NamedTuple):
    """A heat map, with a row of `values` for each of the rising `y`, and NaN where none is."""

    against: str
    title: str
    x_label: str
    y_label: str
    scale: Scale
    x: Sequence[float]
    y: Sequence[float]
    values: Floats
    lines: Sequence[Curve] = ()  # drawn over it


class Histogram(NamedTuple):
    """How many probes ended with each number of wrong bits. `most` is the largest in any panel."""

    title: str
    counts: Mapping[int, int]
    most: int
    x_label: str = "wrong bits"
    scale: Scale = Scale("wrong bits after recall", "share of probes")
    against: str = ""


Panel = Chart | Surface | Histogram


def headline(panels: Sequence[Panel]) -> str:
    """Say what the panels show, as in 'Recall and overlap against load'."""
    shown: dict[str, dict[str, None]] = {}
    for panel in panels:
        shown.setdefault(panel.against, {})[panel.scale.name] = None
    words = ", and ".join(
        f"{' and '.join(names)} {against}".strip() for against, names in shown.items()
    )
    return words[0].upper() + words[1:]


def binned(counts: Mapping[int, int], edges: Sequence[int]) -> dict[str, int]:
    """Add up the counts from each edge to the next, under labels such as 5-9. The last is open.

    >>> binned({0: 7, 3: 1, 4: 1, 12: 2}, [0, 1, 5])
    {'0': 7, '1-4': 2, '5+': 2}
    """
    bins = {}
    for low, above in zip(edges, [*edges[1:], math.inf], strict=True):
        label = f"{low}+" if above == math.inf else f"{low}-{above - 1}"
        total = sum(times for value, times in counts.items() if low <= value < above)
        bins[str(low) if above == low + 1 else label] = total
    return bins


def draw(page: Page, panel: Panel, room: int, must_fit: bool) -> None:
    """Draw a panel on a terminal, in `room` lines if it can be, unless it has too many curves."""
    if not page.is_terminal or isinstance(panel, Histogram):  # whose bins are in the table
        return
    if isinstance(panel, Surface):
        if not must_fit or page.lines_for(lambda draft: _draw_surface(draft, panel)) <= room:
            _draw_surface(page, panel)
    elif not panel.names and sum(not each.is_reference for each in panel.curves) <= len(MARKERS):
        frame = page.lines_for(lambda draft: _draw_chart(draft, panel, HEIGHT)) - HEIGHT
        height = min(HEIGHT, room - frame)
        if height < LEAST_HEIGHT and not must_fit:
            height = LEAST_HEIGHT if room > 0 else HEIGHT  # to push fewer numbers off the screen
        if height >= LEAST_HEIGHT:
            _draw_chart(page, panel, height - 1 + height % 2)  # odd, to have a middle row


def _draw_chart(page: Page, chart: Chart, height: int) -> None:
    """Give each curve a marker of its own, so that they stay apart without colour."""
    xs = [x for curve in chart.curves for x in curve.x]
    if len(set(xs)) < 2:
        return
    looks = zip(cycle(MARKERS), cycle(COLOURS))
    drawn = [(c, "-", "") if c.is_reference else (c, *next(looks)) for c in chart.curves]
    levels = chart.scale.levels([y for curve in chart.curves for y in curve.y])
    texts = [f"{level:,.0f}" if abs(level) >= 100 else f"{level:.2g}" for level in levels]
    margin = max(4, *map(len, texts))
    width = max(20, min(WIDEST, page.width - margin - 4))
    rows = _plotted(page, chart.scale, drawn, (min(xs), max(xs)), levels, width, height)

    labels = dict(zip((height - 1, height // 2, 0), texts, strict=True))
    beside = [labels.get(row, "").rjust(margin) for row in range(height)]
    page.heading(", ".join(filter(None, [chart.title, chart.scale.label])))
    _draw_frame(page, beside, rows, chart.x_label, (min(xs), max(xs)), width)
    _draw_legend(page, [(f"{mark} {c.label}", colour) for c, mark, colour in drawn], margin + 2)


def _draw_legend(page: Page, keys: Sequence[tuple[str, str]], indent: int) -> None:
    """List the curves' keys on one line, or if that would break one, a line each."""
    if indent + sum(len(text) + 3 for text, _ in keys) <= page.width:
        page.line(" " * indent, *((f"{text}   ", colour) for text, colour in keys))
    else:
        for key in keys:
            page.line(" " * indent, key)


def _shares(scale: Scale, values: Sequence[float] | Floats, levels: Sequence[float]) -> Floats:
    """Return how far up its scale each value is, from 0 to 1."""
    warp = np.log if scale.is_logarithmic else np.asarray
    return np.interp(warp(values), warp([levels[0], levels[-1]]), (0, 1))


def _plotted(
    page: Page,
    scale: Scale,
    drawn: Sequence[tuple[Curve, str, str]],
    ends: tuple[float, float],
    levels: Sequence[float],
    width: int,
    height: int,
) -> list[Text]:
    from plotille import Canvas

    # In character units, with each point in the middle of its character.
    canvas = Canvas(width, height, xmin=0, ymin=0, xmax=width, ymax=height)
    points, marks = [], []
    for curve, marker, colour in sorted(drawn, key=lambda each: not each[0].is_reference):
        order = np.argsort(curve.x)
        across = np.interp(curve.x, ends, (0.5, width - 0.5))[order]
        up = 0.5 + (height - 1) * _shares(scale, curve.y, levels)[order]
        between = np.arange(across[0], across[-1], 0.5 if page.has_unicode else 2)
        line = zip(between, np.interp(between, across, up), strict=True)
        points += [(x, y, colour, None if page.has_unicode else ".") for x, y in line]
        every = math.ceil(3 * len(order) / width)  # or a dense curve's markers would hide its line
        marks += [(x, y, colour, marker) for x, y in zip(across, up, strict=True)][::every]
    for x, y, colour, symbol in [*points, *marks]:
        if not np.isnan(y):
            canvas.point(x, y, color=colour or None, marker=symbol)
    return [Text.from_ansi(line) for line in canvas.plot().replace("\u2800", " ").splitlines()]


def _draw_surface(page: Page, surface: Surface) -> None:
    """Shade each cell. A grid that is too large for the screen is thinned evenly."""
    shades = "·░▒▓█" if page.has_unicode else ".:+*#"
    kept = np.linspace(0, len(surface.y) - 1, min(len(surface.y), MOST_SHADED_ROWS)).round()
    shown = kept.astype(int)[::-1]
    labels = numbers([surface.y[row] for row in shown])
    margin = max(4, *map(len, labels))
    room, count = max(20, min(WIDEST, page.width - margin - 4)), len(surface.x)
    width = count * min(6, room // count) or room
    values = surface.values[shown][:, np.arange(width) * count // width]
    levels = surface.scale.levels(surface.values)
    steps = np.rint(_shares(surface.scale, values, levels) * (len(shades) - 1))
    rows = [Text("".join(" " if np.isnan(s) else shades[int(s)] for s in row)) for row in steps]

    page.gap()
    title = ", ".join(filter(None, [surface.title, surface.scale.label]))
    page.line((title, "bold"), f" ({shades[0]} {levels[0]:.3g} to {shades[-1]} {levels[-1]:,.4g})")
    page.line((surface.y_label, FAINT))
    beside = [label.rjust(margin) for label in labels]
    _draw_frame(page, beside, rows, surface.x_label, (surface.x[0], surface.x[-1]), width)


def _draw_frame(
    page: Page,
    beside: Sequence[str],
    rows: Sequence[Text],
    x_label: str,
    ends: tuple[float, float],
    width: int,
) -> None:
    side, corner, floor = "│└─" if page.has_unicode else "|+-"
    left, right, indent = *numbers(ends), " " * (len(beside[0]) + 1)
    axis = left + f" {x_label} ".center(width - len(left + right)) + right
    pairs = zip(beside, rows, strict=True)
    lines = [Text.assemble((f"{label} {side}", FAINT), row) for label, row in pairs]
    page.drawing(
        [*lines, Text(f"{indent}{corner}{floor * width}", FAINT), Text(f"{indent} {axis}")]
    )
