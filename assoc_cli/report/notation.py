"""Numbers, vectors, sums, weights and stored patterns, written as they are on a blackboard."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Cells, Floats, Numbers
from ..errors import counted
from ..network import Network
from ..weights.wiring import Wiring
from .bitmaps import Picture, are_vectors
from .page import Maths, Page
from .patterns import gallery_for, pictures_of

LARGEST_DENOMINATOR = 1000
LONGEST_VECTOR = 128
LARGEST_MATRIX = 40  # neurons in a layer
FEW_NEURONS = 6  # up to here, a line of a table has room for the whole state
MOST_STATED = 40  # stored patterns


class Notation(NamedTuple):
    """A small network's weights as they are written.

    Attributes:
        weights: a row for each neuron, of the weights into it from every neuron.
        denominator: what they are all divided by.
        is_exact: false if they are rounded.
    """

    weights: Floats
    denominator: int
    is_exact: bool

    @classmethod
    def of(cls, wiring: Wiring, *, is_typed: bool) -> "Notation":
        """Choose whole numbers, or the decimals that were typed, or else a common denominator."""
        whole = wiring.fields(np.eye(len(wiring.thresholds), dtype=np.int8)).T.astype(np.float64)
        weights, divisor = whole / wiring.divisor, wiring.divisor
        if np.array_equal(weights, weights.round(4 if is_typed else 0)):
            return cls(weights, 1, True)
        if divisor == int(divisor) <= LARGEST_DENOMINATOR:
            return cls(whole, int(divisor), True)
        decimals = max(2, 2 - int(np.floor(np.log10(np.abs(weights).max()))))
        return cls(weights.round(decimals), 1, False)


def figure(value: float | None) -> Maths:
    """Write a number exactly if it has up to four decimals, and else to four figures."""
    if value is None:
        return Maths("")
    is_short = abs(value - round(value, 4)) <= 1e-12 * abs(value)
    return Maths(f"{value:z.12g}" if is_short else f"{value:z.{max(4, len(f'{value:.0f}') + 1)}g}")


def vector(network: Network, cells: Cells) -> Maths:
    """Write cells as (1, -1, ?, 1), or on binary units as (1, 0, ?, 1)."""
    words = ("0" if network.is_binary else "-1", "?", "1")
    return Maths(f"({', '.join(words[cell + 1] for cell in cells.tolist())})")


def levels_vector(levels: Floats) -> Maths:
    """Write real values as (0.7616, -1, 0), rounding away floating-point error."""
    return Maths(f"({', '.join(map(figure, levels.round(12).tolist()))})")


def weighted_sum(weights: Numbers, levels: Numbers, denominator: int, style: str) -> Maths:
    """Write a dot product with its "factors", the same but "tight", or as its "products".

    >>> [weighted_sum(np.array([2, -1]), np.array([1, 1]), 4, s) for s in ("factors", "products")]
    ['((2)(1) + (-1)(1))/4', '(2 - 1)/4']
    """
    pairs = zip(weights.tolist(), levels.tolist(), strict=True)
    if style != "products":
        plus = " + " if style == "factors" else "+"
        text = plus.join(f"({figure(weight)})({figure(level)})" for weight, level in pairs)
    else:
        text = " + ".join(figure(weight * level) for weight, level in pairs).replace("+ -", "- ")
    return Maths(text if denominator == 1 else f"({text})/{denominator}")


def show_stored(page: Page, network: Network) -> None:
    """State the stored patterns: as bitmaps, and if they are few cells, as numbered vectors."""
    if not len(network.patterns):
        return
    pictures = pictures_of(network.patterns[:MOST_STATED])
    page.heading("Stored patterns")
    show_bitmaps(page, pictures)
    is_vector = are_vectors(layer.shape for layer in network.layers)
    if network.space.is_discrete and max(layer.size for layer in network.layers) <= (
        LONGEST_VECTOR if is_vector else LARGEST_MATRIX
    ):
        for number, picture in enumerate(pictures, 1):
            parts: list[str] = [] if picture.title == str(number) else [f"{picture.title}: "]
            for letter, (cells, _) in zip("xy", picture.layers, strict=False):
                parts += Maths(f"{letter}({number}) = {vector(network, cells)}"), ", "
            page.line(*parts[:-1])
    elif is_vector:
        gallery_for(page, pictures).show(pictures)
    if left_out := len(network.patterns) - len(pictures):
        page.line(f"... and {counted(left_out, 'more pattern')}.")


def show_bitmaps(page: Page, pictures: Sequence[Picture]) -> None:
    """Draw pictures, unless they are plain vectors, which are better written as numbers."""
    if not are_vectors(pictures[0].shapes):
        gallery_for(page, pictures).show(pictures)


def show_thresholds(page: Page, wiring: Wiring) -> None:
    """Write the thresholds of a small network, unless they are all 0."""
    if wiring.thresholds.any():
        parts: list[str] = []
        for layer, owner in zip(wiring.layers, "XY", strict=False):
            words = f"Thresholds of {owner}: " if len(wiring.layers) > 1 else "Thresholds: "
            parts += words, levels_vector(wiring.textbook_thresholds()[layer]), ". "
        page.line(*parts)
