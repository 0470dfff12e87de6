"""The largest basins of attraction: a bar for each, beside its attractor's picture."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...arrays import Integers
from ..bitmaps import Picture, are_vectors
from ..page import shortened, small_percent
from ..pixels import pixels, pixels_in_a_row
from ..terminal import safe
from .canvas import COLOURS, SMALL, slide
from .pictures import MOST_RULED

MOST_BARS = 12
FEWEST_PLACES = 4  # so that a lone bar does not fill the slide
RULED_CELL = 12  # pixels
WIDE = 2  # a picture so many times as wide as it is tall stands beside its bar, and not under it

_KINDS = ("stored", "spurious", "mixture", "cycle", "undecided", "inverse", "unsettled")
_COLOURS = dict(zip(_KINDS, COLOURS, strict=True)) | {"fixed": COLOURS[0]}


class Basin(NamedTuple):
    """One bar.

    Attributes:
        label: a line or two under or beside the picture.
        states: the attractor: one state, or the first few of a cycle.
        share: of all the starts.
    """

    label: Sequence[str]
    kind: str
    states: Sequence[Picture]
    share: float


def plot_basins(
    basins: Sequence[Basin], shares: Mapping[str, float], title: str, caption: str
) -> Figure:
    """Draw the basins, with a key that gives the `shares` of all the basins of each kind."""
    with slide(title, caption) as figure:
        rows, columns, _ = _image(basins[0].states[0]).shape if basins else (1, 1, 3)
        (_draw_rows if columns >= WIDE * rows else _draw_columns)(figure, basins)
        key = [
            Patch(color=_COLOURS[kind], label=f"{kind} {small_percent(share)}")
            for kind, share in shares.items()
        ]
        figure.legend(
            handles=key,
            loc="outside lower center",
            ncols=len(key) if len(key) < 6 else 4,
            title="Where all the starts end",
        )
    return figure


def _draw_columns(figure: Figure, basins: Sequence[Basin]) -> None:
    """Draw upright bars, each over its picture."""
    bars, pictures = figure.subplots(2, sharex=True, height_ratios=(5, 2))
    places, shares = range(len(basins)), [each.share for each in basins]
    drawn = bars.bar(places, shares, color=[_COLOURS[each.kind] for each in basins])
    bars.bar_label(drawn, [*map(small_percent, shares)], padding=3)
    bars.set(ylabel="share of starts", xlim=_span(len(basins)))
    bars.set_ylim(0, 1.12 * max(shares, default=1))
    bars.yaxis.set_major_formatter(_tick_label)
    bars.locator_params("y", nbins=5)
    bars.tick_params(bottom=False)
    letters = 120 // max(len(basins), FEWEST_PLACES)
    labels = ["\n".join(shortened(safe(line), letters) for line in each.label) for each in basins]
    pictures.set_xticks(places, labels, fontsize=SMALL)
    pictures.set(yticks=[], ylim=(0, 1), frame_on=False)
    pictures.tick_params(length=0)
    for place, each in enumerate(basins):
        _draw_picture(pictures, (place - 0.4, 0, 0.8, 1), _joined(each.states, axis=0))


def _draw_rows(figure: Figure, basins: Sequence[Basin]) -> None:
    """Draw level bars, each after its picture."""
    pictures, bars = figure.subplots(1, 2, sharey=True, width_ratios=(2, 3))
    places, shares = range(len(basins)), [each.share for each in basins]
    drawn = bars.barh(places, shares, color=[_COLOURS[each.kind] for each in basins])
    bars.bar_label(drawn, [*map(small_percent, shares)], padding=3)
    bars.set(xlabel="share of starts", ylim=_span(len(basins))[::-1])
    bars.set_xlim(0, 1.12 * max(shares))
    bars.xaxis.set_major_formatter(_tick_label)
    bars.locator_params("x", nbins=5)
    bars.tick_params(left=False)
    pictures.set_yticks(places, [shortened(safe(" ".join(each.label)), 28) for each in basins])
    pictures.set(xticks=[], xlim=(0, 1), frame_on=False)
    pictures.tick_params(length=0)
    longest = max(len(each.states) for each in basins)
    for place, each in enumerate(basins):
        box = (0, place - 0.4, len(each.states) / longest, 0.8)
        _draw_picture(pictures, box, _joined(each.states, axis=1))


def _draw_picture(axes: Axes, box: tuple[float, float, float, float], image: Integers) -> None:
    """Fit a picture into a box, in the axes' own units."""
    inset = axes.inset_axes(box, transform=axes.transData)
    inset.imshow(image)
    inset.set_axis_off()


def _joined(states: Sequence[Picture], axis: int) -> Integers:
    """Set a cycle's states one after the other, with white between them."""
    images = [*map(_image, states)]
    gap = np.full_like(images[0], 255).take(range(1 + images[0].shape[axis] // 12), axis)
    return np.concatenate([part for image in images for part in (gap, image)][1:], axis)


def _image(state: Picture) -> Integers:
    """Draw a state. Short vectors stand side by side, with white lines between their cells."""
    if not are_vectors(state.shapes) or len(row := pixels_in_a_row(state)) > MOST_RULED:
        return pixels(state)
    if len(state.layers) > 1:
        row = np.insert(row, len(state.layers[0][0]), 255, axis=0)
    height = max(RULED_CELL, len(row))  # A longer one has taller cells, to stay visible.
    large = row[None].repeat(height, axis=0).repeat(RULED_CELL, axis=1)
    large[:, ::RULED_CELL] = 255
    return large


def _span(count: int) -> tuple[float, float]:
    """Return the ends of an axis that has this many bars in its middle."""
    margin = 0.6 + max(FEWEST_PLACES - count, 0) / 2
    return -margin, count - 1 + margin


def _tick_label(share: float, _position: int) -> str:
    return f"{100 * share:g}%"
