"""The perceptron rule with a fixed margin (Diederich and Opper, 1987), kept symmetric.

Gardner's (1988) rule differs: its margin is relative to the length of a neuron's weights.
"""

import numpy as np

from ..arrays import Cells
from ..errors import check_range
from ..network import Progress
from ..weights.assembly import Learned
from .rounding import unit_divisor


def perceptron(
    patterns: Cells, *, margin: float = 10.0, progress: Progress | None = None
) -> Learned:
    """Cycle over the patterns, and add x_i x_j / N to w_ij and w_ji wherever x_i h_i < margin.

    It ends once every margin is reached, as it must if any symmetric matrix without thresholds
    has them all positive. A larger margin takes longer and gives wider basins. The result is
    scaled to a mean margin near 1. Cost: N^2 P a cycle.

    Args:
        patterns: (P, N) of +1 and -1.
        margin: the field to reach, where one update of a neuron adds about 1.
        progress: is told the cycles done.

    >>> patterns = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], np.int8)
    >>> np.array_equal(np.sign(patterns @ perceptron(patterns).weights), patterns)
    True
    """
    check_range("margin", margin, 0, 1000)
    count, size = patterns.shape
    cells = patterns.astype(np.float64)
    weights = np.zeros((size, size))  # N times the true ones, and so whole
    # A visit costs N^2, plus an overhead that matches it at about N = 300.
    cycles = int(np.clip(1e10 / (count * (size**2 + 300**2)), 20, 2000))
    notes: tuple[str, ...] = ()
    for cycle in range(cycles):
        settled = True
        for x in cells:
            if progress:
                progress(cycle, None)
            (weak,) = (x * (weights @ x) < max(margin * size, 1)).nonzero()
            if len(weak):
                settled = False
                change = np.outer(x[weak], x)
                weights[weak] += change
                weights[:, weak] += change.T
                weights[weak, weak] = 0
        if settled:
            break
    else:
        notes = (
            f"The perceptron rule had not reached its margin after {cycles:,} cycles. "
            "Try a smaller `margin=`, fewer patterns, or `rule='robust'`.",
        )
    return Learned(weights, divisor=unit_divisor(cells * (cells @ weights)), notes=notes)
