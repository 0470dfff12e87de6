"""Hopfield rules that add up outer products."""

import numpy as np

from ..dynamics.links import Factors, outer_products
from ..errors import check_range
from ..patterns import Cells
from .learned import Learned


def hebb(patterns: Cells) -> Learned:
    """W = X'X / N, kept as its factors. It holds about 0.14 N random patterns."""
    columns = patterns.T.astype(np.float32)
    return Learned(Factors(columns, columns), divisor=patterns.shape[1])


def covariance(patterns: Cells) -> Learned:
    """W = (X - a)'(X - a) / N, with a the mean of all cells: Hebb's rule for biased patterns.

    Fed s - a, a stored pattern's field is (1 - a^2)(x - a). The thresholds take the a out of the
    state, and then lie midway between the fields of on and off cells.
    """
    bias = patterns.mean()
    centred = patterns - bias
    weights = outer_products(centred) / patterns.shape[1]
    np.fill_diagonal(weights, 0)
    return Learned(weights, bias * (weights.sum(axis=1) - (1 - bias**2)))


def oja(patterns: Cells, *, eta: float | None = None) -> Learned:
    """Oja's rule, w_ij += eta y_i (x_j - y_i w_ij), with each output y_i held at x_i.

    As y_i^2 = 1, it is Hebb's rule with forgetting: each pattern shrinks the earlier ones by
    1 - eta (by default 1 - 1/P). The last pattern is scaled to the weight that `hebb` gives it.
    """
    check_range("--eta for the oja rule", eta, 1e-9, 1)
    count, size = patterns.shape
    rate = 1 / count if eta is None else eta
    faded = patterns * np.sqrt((1 - rate) ** np.arange(count)[::-1, None] / size)
    return Learned(outer_products(faded))
