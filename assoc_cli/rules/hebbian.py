"""Hopfield rules that add up outer products."""

import numpy as np

from ..arrays import Cells, outer_products
from ..errors import check_range
from ..weights.assembly import Learned
from ..weights.links import Factors


def hebb(patterns: Cells, *, unscaled: bool = False) -> Learned:
    """Sum the outer products, W = X'X / N (Hebb, 1949; Hopfield, 1982), and keep W as its factors.

    It holds about 0.14 N random patterns. With `unscaled`, the sums are not divided by N.
    """
    columns = patterns.T.astype(np.float32)
    return Learned(Factors(columns, columns), divisor=1 if unscaled else patterns.shape[1])


def covariance(patterns: Cells) -> Learned:
    """Apply Hebb's rule to centred patterns, for biased ones (Tsodyks and Feigel'man, 1988).

    W = (X - a)'(X - a) / N, where a is the mean of all the cells.
    Fed s - a, a stored pattern's field is (1 - a^2)(x - a). The thresholds take the a out of the
    state, and then lie midway between the fields of on and off cells.
    """
    bias = patterns.mean()
    centred = patterns - bias
    weights = outer_products(centred) / patterns.shape[1]
    np.fill_diagonal(weights, 0)
    return Learned(weights, bias * (weights.sum(axis=1) - (1 - bias**2)))


def oja(patterns: Cells, *, eta: float | None = None) -> Learned:
    """Apply w_ij += eta y_i (x_j - y_i w_ij) (Oja, 1982), with each output y_i held at x_i.

    As y_i^2 = 1, it is Hebb's rule with forgetting: each pattern shrinks the earlier ones by
    1 - eta (by default 1 - 1/P). The last pattern is scaled to the weight that `hebb` gives it.
    """
    check_range("eta", eta, 1e-9, 1)
    count, size = patterns.shape
    rate = 1 / count if eta is None else eta
    faded = patterns * np.sqrt((1 - rate) ** np.arange(count)[::-1, None] / size)
    return Learned(outer_products(faded))
