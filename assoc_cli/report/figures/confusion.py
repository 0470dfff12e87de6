"""Which class was taken for which, as a figure."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...recall.result import Recall
from ..page import percent
from ..recall.confusion import Confusion
from .canvas import TEXT, slide
from .pictures import cut

MOST_NUMBERED, MOST_NAMED = 32, 32  # classes


def plot_confusion(result: Recall, caption: str) -> Figure:
    """Draw the confusion table under its accuracy."""
    confusion, classes = Confusion.of(result), len(result.confusion)
    score = f"{percent(result.rate or 0)}: {result.correct:,} of {result.judged:,}"
    if len(confusion.expected) < classes:
        caption += f"; the {len(confusion.expected)} of {classes:,} classes with the most mistakes"
    with slide(f"Accuracy {score}, by expected and found class", caption) as figure:
        axes = figure.subplots()
        draw_confusion(axes, confusion, "")
        axes.set_aspect("auto" if len(confusion.found) > 12 else 0.75)
    return figure


def draw_confusion(axes: Axes, confusion: Confusion, title: str) -> None:
    """Shade each count by its share of its row: right answers blue, and mistakes orange."""
    expected, found, counts = confusion
    shares = counts / counts.sum(axis=1, keepdims=True)
    shades = 0.08 + 0.8 * np.sqrt(shares)  # a root, so that one mistake in a hundred can be seen
    is_right = np.eye(*counts.shape, dtype=np.bool_)[..., None]
    image = np.where(is_right, colormaps["Blues"](shades), colormaps["Oranges"](shades))
    image[counts == 0] = 1
    axes.imshow(image, interpolation="nearest")
    height = 72 * axes.bbox.height / axes.figure.dpi  # in points
    points = float(np.clip(0.75 * height / len(expected), 8, TEXT))
    for row, column in np.argwhere(counts) if len(found) <= MOST_NUMBERED else ():
        colour = "white" if shares[row, column] > 0.45 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", c=colour, size=points)
    most = min(MOST_NAMED, max(int(height / 11), 1))
    points = max(points, min(TEXT, 0.8 * height / most))
    for axis, names in ((axes.xaxis, found), (axes.yaxis, expected)):
        ticks = range(0, len(names), -(-len(expected) // most))
        axis.set_ticks(ticks, [cut(names[at], 16) for at in ticks], fontsize=points)
    longest = max(map(len, expected))
    is_crowded = longest > 2 and longest * len(found) > height / 8
    axes.tick_params(axis="x", labelrotation=90 if is_crowded else 0)
    axes.set(xlabel="found", ylabel="expected", title=title)
