"""Storkey's rule (Storkey, 1997)."""

import numpy as np

from ..arrays import Cells
from ..errors import AssocError
from ..weights.assembly import Learned

BLOCK = 64  # patterns whose updates are applied to the matrix in one product


def storkey(patterns: Cells) -> Learned:
    """For each pattern, add (x_i x_j - x_i h_ji - h_ij x_j) / N to w_ij. It costs N^2 P in all.

    h_ij is neuron i's field without j, that is h_i - w_ij x_j. So the update is
    W = g W + x u' + u x', with g = 1 + 2/N and u = (x/2 - h) / N, and then a zero diagonal.
    Within a block, the fields come from the matrix before it plus the pending rank-2 terms.
    """
    size = patterns.shape[1]
    growth = 1 + 2 / size
    weights = np.zeros((size, size))
    for start in range(0, len(patterns), BLOCK):
        xs = patterns[start : start + BLOCK].astype(np.float64)
        fields, us, diagonal = xs @ weights, np.empty_like(xs), np.zeros(size)
        # After k patterns, W is g^k (weights + the pending terms - their diagonal).
        for k, x in enumerate(xs):
            pending = (us[:k] @ x) @ xs[:k] + (xs[:k] @ x) @ us[:k] - diagonal * x
            us[k] = (x / 2 - growth**k * (fields[k] + pending)) / (size * growth ** (k + 1))
            diagonal += 2 * x * us[k]
        weights += np.vstack([xs, us]).T @ np.vstack([us, xs])
        weights *= growth ** len(xs)
        np.fill_diagonal(weights, 0)
        if not weights.max() < 1e100:
            raise AssocError(
                f"The storkey rule diverges on {len(patterns):,} patterns of {size:,} cells. "
                "Store fewer, or use another rule."
            )
    return Learned((weights + weights.T) / 2)
