"""BAM rules that add up outer products."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Cells, Integers, overlaps
from ..errors import AssocError, check_count, listed
from ..weights.assembly import Learned
from ..weights.links import Factors

MOST_ROUNDS = 2000


def hebb(patterns: Cells, targets: Cells, *, unscaled: bool = True) -> Learned:
    """Sum the outer products, W = X'Y (Kosko, 1988)."""
    if not unscaled:
        raise AssocError("A BAM's Hebb weights are always unscaled. Leave out `unscaled=`.")
    return Learned(Factors(patterns.T.astype(np.float32), targets.T.astype(np.float32)), divisor=1)


def multiple(patterns: Cells, targets: Cells, *, repeats: Sequence[int] | None = None) -> Learned:
    """Count some pairs more than once, W = X' diag(repeats) Y (Wang, Cruz and Mulligan, 1990).

    Without `repeats`, the pair with the most wrong cells is counted once more, again and again,
    and the counts that kept the most pairs stable are used.
    """
    notes: tuple[str, ...] = ()
    if repeats is None:
        counts = search_counts(patterns, targets)
        notes = (f"The pairs were counted {listed(map(str, counts), 30)} times.",)
    elif np.shape(repeats) != (len(patterns),):
        raise AssocError(f"`repeats=` needs a count for each of the {len(patterns)} pairs.")
    else:
        for count in repeats:
            check_count("repeats", count, 1, 10**6)
        counts = np.array(repeats)
    factors = Factors(patterns.T.astype(np.float32), (targets.T * counts).astype(np.float32))
    return Learned(factors, divisor=1, notes=notes)


def search_counts(patterns: Cells, targets: Cells) -> Integers:
    """Return how many times to count each pair, so that the most pairs are stable."""
    # Pair p adds (its overlap on the other layer) times (its cells) to everyone's fields.
    sides = [(patterns, overlaps(targets, targets)), (targets, overlaps(patterns, patterns))]
    margins = [cells * (table.astype(np.float64) @ cells) for cells, table in sides]
    counts = np.ones(len(patterns), int)
    best, fewest_unstable = counts, len(patterns) + 1
    for _ in range(min(100 * len(patterns), MOST_ROUNDS)):
        wrong = np.add(*((margin <= 0).sum(axis=1) for margin in margins))
        if (unstable := int(np.count_nonzero(wrong))) < fewest_unstable:
            best, fewest_unstable = counts.copy(), unstable
        if not unstable:
            break
        worst = wrong.argmax()
        counts[worst] += 1
        for margin, (cells, table) in zip(margins, sides, strict=True):
            margin += (cells * cells[worst]) * table[:, worst, None]
    return best
