"""Curves to draw, and drawing them in a terminal. `figures` draws the same ones to a file."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from rich.text import Text

from .page import FAINT, Page

HEIGHT, WIDEST = 13, 72
MARKERS = "ox*+#%@&=v"
COLOURS = ("blue", "red", "green", "magenta", "cyan", "yellow")


class Curve(NamedTuple):
    label: str
    x: Sequence[float]
    y: Sequence[float]
    band: tuple[Sequence[float], Sequence[float]] | None = None
    is_reference: bool = False  # theory or the ceiling, not a measurement


class Chart(NamedTuple):
    x_label: str
    y_label: str
    curves: Sequence[Curve]
    marks: Sequence[tuple[str, float]] = ()  # labelled places on the x axis
    is_share: bool = True  # whether y runs from 0 to 1


def draw_chart(page: Page, chart: Chart) -> None:
    """Each curve has a marker of its own, so that they stay apart without colour."""
    xs = [x for curve in chart.curves for x in curve.x]
    if not page.is_terminal or len(set(xs)) < 2:
        return
    from plotille import Canvas

    left, right, width = min(xs), max(xs), max(20, min(WIDEST, page.width - 8))
    # Drawn in character units, with each point in the middle of its character.
    canvas = Canvas(width, HEIGHT, xmin=0, ymin=0, xmax=width, ymax=HEIGHT)
    looks = zip(cycle(MARKERS), cycle(COLOURS))
    drawn: list[tuple[Curve, str, str | None]] = [
        (curve, "-", None) if curve.is_reference else (curve, *next(looks))
        for curve in chart.curves
    ]
    points = []
    for curve, marker, colour in sorted(drawn, key=lambda each: not each[0].is_reference):
        order = np.argsort(curve.x)
        across = np.interp(curve.x, (left, right), (0.5, width - 0.5))[order]
        up = np.interp(curve.y, (0, 1), (0.5, HEIGHT - 0.5))[order]
        between = np.arange(across[0], across[-1], 0.5 if page.has_unicode else 2)
        for x, y in zip(between, np.interp(between, across, up), strict=True):
            canvas.point(x, y, color=colour, marker=None if page.has_unicode else ".")
        points += [(x, y, colour, marker) for x, y in zip(across, up, strict=True)]
    for x, y, colour, marker in points:
        canvas.point(x, y, color=colour, marker=marker)

    side, corner, floor = "│└─" if page.has_unicode else "|+-"
    labels = {0: "1", HEIGHT // 2: "0.5", HEIGHT - 1: "0"}
    lines = [Text(), Text(chart.y_label, "bold")]
    for row, line in enumerate(canvas.plot().replace("\u2800", " ").splitlines()):
        lines.append(
            Text.assemble((f"{labels.get(row, ''):>4} {side}", FAINT), Text.from_ansi(line))
        )
    ends = f"{left:g}", f"{right:g}"
    axis = ends[0] + chart.x_label.center(width - len("".join(ends))) + ends[1]
    page.drawing([*lines, Text(f"     {corner}{floor * width}", FAINT), Text(f"      {axis}")])
    page.line(
        "      ", *((f"{mark} {curve.label}   ", colour or "") for curve, mark, colour in drawn)
    )
