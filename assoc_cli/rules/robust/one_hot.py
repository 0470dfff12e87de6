"""A BAM for one-hot codes, which needs no training: its Y layer scores the stored patterns.

The weights into Y neuron k are x_k - c, for stored pattern x_k and one offset c. All Y neurons have
the threshold t. So the strongest of them stands for the pattern that is nearest to the probe.
"""

import numpy as np

from ...arrays import Cells, Floats
from ...nearest.search import overlap_blocks
from ...threads import one_core
from ...weights.assembly import Learned
from ..rounding import unit_divisor

GRID = 8
"""Steps per unit of weight: coarse enough for recall in int16 up to about 1,000 cells."""

MOST_FITTED = 512
"""The most patterns for which c is fitted, at P^3 a round."""

ROUNDS = 30
PROBES = 4096
NOISE = 0.25  # the share of cells flipped in the noisiest probe
RIDGE = 1e-3  # c can often do the work of t, which would leave the regression singular


def nearest_pattern_bam(patterns: Cells, codes: Cells) -> Learned:
    """Return the weights and thresholds that take a probe to the code of its nearest pattern.

    X's thresholds cancel the Y neurons that are off, so that code k gives X the field 2 x_k.

    Args:
        patterns: (P, n), all different.
        codes: (P, m), one-hot and all different.
    """
    cells, used = patterns.astype(np.float64), codes.argmax(axis=1)
    with one_core():
        offset, threshold = _offset_and_threshold(patterns)
    weights = np.zeros((patterns.shape[1], codes.shape[1]))
    weights[:, used] = GRID * cells.T - offset[:, None]
    x_thresholds = 0.0 - weights.sum(axis=1) - 2 * offset
    # A neuron that no code uses stays off, and below every other.
    y_thresholds = np.full(codes.shape[1], np.abs(weights).sum(axis=0).max() + abs(threshold) + 1)
    y_thresholds[used] = threshold

    y_margins = np.abs(cells[:MOST_FITTED] @ weights - y_thresholds).mean(axis=0)
    divisor = unit_divisor(np.append(y_margins, np.full(len(weights), 2 * GRID)))
    return Learned(weights, np.append(x_thresholds, y_thresholds), divisor=divisor)


def _offset_and_threshold(patterns: Cells) -> tuple[Floats, float]:
    """Fit the offset c and the Y threshold t, as multiples of 1 / `GRID`.

    They matter only when Y's neurons are updated one by one, without winner-take-all.

    Only the right neuron is on while c.x + t lies in the gap between x's two highest overlaps with
    the patterns. A regression on noisy probes aims midway, hardest where the gap is narrow. A
    stored pattern left outside its gap counts double in the next round.
    """
    count, size = patterns.shape
    middles, half_widths = _gaps(patterns, patterns)
    if count <= MOST_FITTED:
        # Outside the patterns' span, c would mostly pick up noise.
        span = np.linalg.qr(patterns.T.astype(np.float64))[0]
        probes = _probes(patterns)
        probe_middles, probe_half_widths = _gaps(probes, patterns)
        noisy = _moments(
            probes @ span, probe_middles, (probe_half_widths > 0) / (probe_half_widths + 1)
        )
        clean, importance = patterns @ span, 1 / (half_widths + 1)
        for _ in range(ROUNDS):
            moments = noisy + _moments(clean, middles, importance)
            moments += RIDGE * np.eye(*moments.shape)
            fit = GRID * np.linalg.solve(moments[:, :-1], moments[:, -1])
            offset, threshold = np.rint(span @ fit[:-1]) + 0.0, round(fit[-1])
            missed = np.abs((patterns @ offset + threshold) / GRID - middles) > 0.9 * half_widths
            if not missed.any():
                return offset, threshold
            importance[missed] *= 2
    # This always holds: a threshold just above the closest pair's overlap.
    return np.zeros(size), GRID * float(size - 2 * half_widths.min() + 1)


def _probes(patterns: Cells) -> Cells:
    """Return copies of the patterns, with a share of flipped cells that rises from 0 to `NOISE`."""
    count, size = patterns.shape
    sources = np.tile(patterns, (max(1, min(PROBES, 2**21 // size) // count), 1))
    flipped = np.arange(size) < np.linspace(0, NOISE * size, len(sources))[:, None]
    return np.where(np.random.default_rng(0).permuted(flipped, axis=1), -sources, sources)


def _gaps(states: Cells, patterns: Cells) -> tuple[Floats, Floats]:
    """Return the middle and half-width of the gap between each state's two highest overlaps."""
    if len(patterns) == 1:
        patterns = np.vstack([patterns, -patterns])
    highest = np.empty((len(states), 2))
    for rows, table in overlap_blocks(states, patterns):
        highest[rows] = np.partition(table, -2, axis=1)[:, -2:]
    second, first = highest.T
    return (first + second) / 2, (first - second) / 2


def _moments(inputs: Floats, wanted: Floats, importance: Floats) -> Floats:
    """Return [A | b], the normal equations of a weighted regression with an intercept."""
    table = np.column_stack([inputs, np.ones(len(inputs)), wanted])
    return (table[:, :-1].T * importance) @ table
