"""Figures for a report, through matplotlib."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..dynamics.links import Numbers
from ..formats.files import atomic_write
from .bitmaps import MEANINGS, Picture
from .charts import Chart
from .pixels import PALETTE, picture_pixels
from .terminal import safe

# Okabe and Ito's colours stay apart for colour-blind readers, and the markers do in print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^Dv<>PX*"
STYLE: Any = {
    "text.parse_math": False,  # a name with $ in it stays a name
    "text.usetex": False,
    "svg.fonttype": "none",  # as text, which a viewer draws in any script
    "svg.hashsalt": "assoc",  # with no dates either, the same figure is the same bytes
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "axes.titlesize": 10,
}
NO_DATE = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


class Strip(NamedTuple):
    """One recall: some of its frames, and a quantity at every step."""

    title: str
    pictures: Sequence[Picture]
    steps: Numbers
    values: Numbers
    quantity: str
    names: Sequence[str]  # of the columns of `values`, where it has a score for each pattern


class HeatMap(NamedTuple):
    title: str
    values: Numbers
    names: Sequence[str] = ()
    is_share: bool = False


@contextmanager
def _figure(path: Path, width: float, height: float) -> Iterator[Figure]:
    with matplotlib.rc_context(STYLE):
        figure = Figure((width, height), layout="constrained")
        yield figure
        suffix = path.suffix.lower()
        with atomic_write(path) as file:
            figure.savefig(file, format=suffix[1:], dpi=150, metadata=NO_DATE.get(suffix))


def plot_charts(path: Path, title: str, charts: Sequence[Chart]) -> None:
    with _figure(path, 1.5 + 5 * len(charts), 4.2) as figure:
        figure.suptitle(fill(safe(title), 70 * len(charts)), fontsize=11)
        for axes, chart in zip(
            figure.subplots(1, len(charts), squeeze=False)[0], charts, strict=True
        ):
            looks, dashes = zip(cycle(COLOURS), cycle(MARKERS)), cycle(("--", "-.", ":"))
            for curve in chart.curves:
                order = np.argsort(curve.x)
                x, y = np.take(curve.x, order), np.take(curve.y, order)
                if curve.is_reference:
                    look = next(dashes) if len(x) > 1 else "_"
                    axes.plot(x, y, look, color="0.35", markersize=24, label=curve.label, zorder=3)
                    continue
                colour, marker = next(looks)
                axes.plot(x, y, color=colour, marker=marker, markersize=4, label=curve.label)
                if curve.band:
                    band = np.array(curve.band)[:, order]
                    axes.fill_between(x, *band, color=colour, alpha=0.18, linewidth=0)
                    axes.vlines(x, *band, color=colour, linewidth=1)
            for label, place in chart.marks:
                axes.axvline(place, color="0.35", linestyle=":", linewidth=1)
                axes.text(place, 0.04, f"{label} ", rotation=90, ha="right", size=8, color="0.25")
            axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
            if chart.is_share:
                axes.set_ylim(min(-0.03, axes.get_ylim()[0]), 1.03)
            axes.grid(alpha=0.25)
            axes.legend(
                **({"loc": "upper left", "bbox_to_anchor": (1, 1)} if len(chart.curves) > 6 else {})
            )


def plot_strips(path: Path, strips: Sequence[Strip]) -> None:
    """A film strip for each recall, with its curve at the right."""
    frames = max(len(strip.pictures) for strip in strips)
    tall, wide = picture_pixels(strips[0].pictures[0]).shape
    cell = float(np.clip(1.2 * wide / tall, 0.8, 2))
    with _figure(path, frames * cell + 3, 1.75 * len(strips) + 0.35) as figure:
        grid = figure.subplots(
            len(strips), frames + 1, squeeze=False, width_ratios=[cell] * frames + [2.2]
        )
        shown: set[int] = set()
        for (*panels, curve), strip in zip(grid, strips, strict=True):
            for panel in panels:
                panel.set_axis_off()
            for panel, picture in zip(panels, strip.pictures, strict=False):
                pixels = picture_pixels(picture)
                shown.update(np.unique(pixels).tolist())
                panel.imshow(
                    PALETTE[pixels], interpolation="nearest" if wide < 100 else "antialiased"
                )
                panel.set_title(picture.title, fontsize=9)
            _plot_progress(curve, strip)
        marks = [
            Patch(color=PALETTE[kind] / 255, label=MEANINGS[kind])
            for kind in MEANINGS
            if kind in shown
        ]
        if marks:
            figure.legend(handles=marks, loc="outside lower left", ncols=3)


def _plot_progress(axes: Any, strip: Strip) -> None:
    style = {"marker": "o" if len(strip.steps) < 50 else "", "markersize": 3}
    if strip.values.ndim == 1:
        axes.plot(strip.steps, strip.values, color=COLOURS[0], **style)
    else:
        leaders = np.argsort(-strip.values[0], kind="stable")[:3]
        axes.plot(strip.steps, strip.values, color="0.8", linewidth=0.8)
        lines = [
            axes.plot(strip.steps, strip.values[:, at], color=colour, **style)[0]
            for at, colour in zip(leaders, COLOURS, strict=False)
        ]
        axes.legend(lines, [safe(strip.names[at])[:10] for at in leaders], fontsize=7)
    title = fill(safe(strip.title), 30, max_lines=3)
    axes.set(title=title, xlabel="step", ylabel=strip.quantity)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def plot_heat_maps(path: Path, maps: Sequence[HeatMap]) -> None:
    with _figure(path, 5.4 * len(maps), 4.6) as figure:
        for axes, heat in zip(figure.subplots(1, len(maps), squeeze=False)[0], maps, strict=True):
            limit = float(np.abs(heat.values).max()) or 1
            signed = ("RdBu_r", Normalize(-limit, limit))
            # The square root lets a rare mistake show beside a common success.
            colours, scale = ("Blues", PowerNorm(0.5, 0, 1)) if heat.is_share else signed
            image = axes.imshow(heat.values, colours, scale, aspect="auto")
            figure.colorbar(image, ax=axes)
            axes.set_title(heat.title)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_locator(MaxNLocator(8, integer=True))
            if 0 < len(heat.names) <= 40:
                names = [safe(name)[:16] for name in heat.names]
                turn = 90 if max(map(len, names)) > 2 else 0
                axes.set_xticks(range(len(names)), names, fontsize=8, rotation=turn)
                axes.set_yticks(range(len(names)), names, fontsize=8)
