"""Numbers, vectors, sums and weights, written as they are on a blackboard."""

from typing import NamedTuple

import numpy as np

from ..arrays import Cells, Floats, Numbers
from ..network import Network
from ..weights.wiring import Wiring
from .page import Maths

LARGEST_DENOMINATOR = 1000
LONGEST_VECTOR = 128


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
