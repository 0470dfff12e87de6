"""A BAM whose one-hot Y layer scores the stored patterns, in closed form."""

import numpy as np

from ..dynamics.links import Numbers
from ..dynamics.threads import one_core
from ..patterns import Cells
from .learned import Learned
from .whole import unit_divisor

GRID = 8
"""Steps per unit of weight: coarse enough for recall in int16 up to about 1,000 cells."""

MOST_FITTED = 512
"""The most patterns for which c is fitted, at P^3 a round."""

ROUNDS = 30


def nearest_pattern_bam(patterns: Cells, codes: Cells) -> Learned:
    """Column k is x_k - c, and the Y neurons share a threshold, so the strongest is the nearest.

    X's thresholds cancel the Y neurons that are off, so that code k gives X the field 2 x_k.

    Args:
        patterns: (P, n), all different.
        codes: (P, m), one-hot and all different.
    """
    cells, used = patterns.astype(np.float64), codes.argmax(axis=1)
    with one_core():
        common, level = _common_part(cells)
    weights = np.zeros((patterns.shape[1], codes.shape[1]))
    weights[:, used] = GRID * cells.T - common[:, None]
    x_thresholds = 0.0 - weights.sum(axis=1) - 2 * common
    # A neuron that no code uses stays off, and below every other.
    y_thresholds = np.full(codes.shape[1], np.abs(weights).sum(axis=0).max() + abs(level) + 1)
    y_thresholds[used] = level

    y_margins = np.abs(cells[:MOST_FITTED] @ weights - y_thresholds).mean(axis=0)
    divisor = unit_divisor(np.append(y_margins, np.full(len(weights), 2 * GRID)))
    return Learned(weights, np.append(x_thresholds, y_thresholds), divisor=divisor)


def _common_part(cells: Numbers) -> tuple[Numbers, float]:
    """c and the Y threshold t, on the grid. They matter where each Y neuron decides alone.

    Only the right neuron is on while c.x + t lies between x's overlaps with its own pattern and
    with the nearest rival. A ridge regression aims midway, with c kept near the midpoints so that
    noise moves both sides alike. A pattern left outside its gap counts double in the next round.
    """
    count, size = cells.shape
    rivals = _rivals(cells)
    distances = (cells != rivals).sum(axis=1)
    if count <= MOST_FITTED:
        importance = 1 / distances / (1 / distances).sum()
        centre = importance @ (cells + rivals) / 2
        wanted = size - distances - cells @ centre
        kernel = cells @ cells.T + 10  # t costs a tenth of what a cell of c does
        for _ in range(ROUNDS):
            shares = np.linalg.solve(kernel + np.diag(0.3 / importance), wanted)
            common = np.rint(GRID * (centre + shares @ cells)) + 0.0
            level = round(GRID * 10 * shares.sum())
            missed = np.abs((cells @ common + level) / GRID - (size - distances)) > 0.9 * distances
            if not missed.any():
                return common, level
            importance[missed] *= 2
    # This always holds: a threshold just above the closest pair's overlap.
    return np.zeros(size), GRID * float(size - 2 * distances.min() + 1)


def _rivals(cells: Numbers) -> Numbers:
    """Each pattern's nearest other pattern; for a pattern alone, its inverse."""
    if len(cells) == 1:
        return -cells
    nearest = []
    for start in range(0, len(cells), 1024):  # never all P x P overlaps at once
        overlaps = cells[start : start + 1024] @ cells.T
        np.fill_diagonal(overlaps[:, start:], -np.inf)
        nearest.append(overlaps.argmax(axis=1))
    return cells[np.concatenate(nearest)]
