"""Winner-take-all by mutual inhibition: the MAXNET of Lippmann (1987).

Activations have a row for each contest and a column for each unit.
"""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Indices, Integers, Mask, Numbers

ROUNDING = 1e-14  # a step's rounding error, relative to the least gap between two initial scores


def scores_of(overlaps: Numbers, size: int) -> Floats:
    """Turn overlaps into the share of `size` cells that match. An unknown cell counts half."""
    return (overlaps.astype(np.float64) + size) / (2 * size)


def is_contested(activations: Floats | Mask) -> Mask:
    """Tell for each row whether an active unit is still below the leader. A tie counts as over."""
    return ((activations > 0) & (activations < activations.max(axis=1, keepdims=True))).any(axis=1)


def compete(
    activations: Floats, inhibition: float | None, max_steps: int, units: Integers | None = None
) -> Iterator[tuple[Indices, Floats]]:
    """Inhibit in place until no contest is open.

    Args:
        inhibition: by default 1 / k for k live units, which is safe and about halves them.
        units: how many equal units each activation stands for, if not one.

    Yields:
        The rows that a step moved, and their activations before they were cut off at zero.
    """
    (rows,) = is_contested(activations).nonzero()
    for _ in range(max_steps):
        if not len(rows):
            return
        active = activations[rows]
        live = active > 0 if units is None else (active > 0) * units[rows]
        sent = active if units is None else active * units[rows]
        strength = inhibition or 1 / live.sum(axis=1, keepdims=True)
        active -= strength * (sent.sum(axis=1, keepdims=True) - active)
        active[np.abs(active) < ROUNDING] = 0  # or a unit that is silenced exactly could live on
        activations[rows] = cut = np.maximum(active, 0)
        yield rows, active
        rows = rows[is_contested(cut)]


def steps_to_compete(activations: Floats, inhibition: float | None, max_steps: int) -> Integers:
    """Run each row's competition in place, and return the steps that each took."""
    steps = np.zeros(len(activations), np.int64)
    for rows, _ in compete(activations, inhibition, max_steps):
        steps[rows] += 1
    return steps


def count_steps(overlaps: Numbers, size: int, inhibition: float | None, max_steps: int) -> Integers:
    """Return the steps of each contest, which runs on a histogram if many units start equal.

    A histogram sums in another order. Where rounding could then decide whether a unit lives, the
    contest is held again unit by unit, so the count is always that of its trace.
    """
    levels = np.arange(int(overlaps.min()), int(overlaps.max()) + 1)
    steps, is_unsure = np.zeros(len(overlaps), np.int64), np.ones(len(overlaps), bool)
    if 2 * len(levels) < overlaps.shape[1]:
        places = (overlaps - int(levels[0])).astype(np.intp)
        units = np.array([np.bincount(row, minlength=len(levels)) for row in places])
        taken = np.flatnonzero(units.any(axis=0))
        activations = scores_of(levels[taken], size) * (units[:, taken] > 0)
        contest = compete(activations, inhibition, max_steps, units[:, taken])
        is_unsure[:] = False
        for step, (rows, uncut) in enumerate(contest, 1):
            steps[rows] = step
            is_unsure[rows] |= np.abs(uncut).min(axis=1) < ROUNDING * size * step
    steps[is_unsure] = steps_to_compete(scores_of(overlaps[is_unsure], size), inhibition, max_steps)
    return steps
