"""Pseudo-inverse rules: three ways to the projector on the patterns' span, and one for a BAM."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..arrays import Cells, Floats, outer_products
from ..errors import check_range
from ..weights.assembly import Learned
from ..weights.links import FACTORS_ABOVE, Factors, factors_are_far_smaller
from ..weights.quantise import rounded

NEGLIGIBLE = 1e-11  # a residual with a smaller squared length counts as lying in the span
MOST_DOUBLINGS = 30

MATRIX_UP_TO = 1024**2
"""Up to this many weights, a matrix is kept at any rank: its coarser grid makes flips quicker."""


def projection(patterns: Cells) -> Learned:
    """Project on the patterns' span, W = pinv(X) X (Personnaz, Guyon and Dreyfus, 1985).

    It goes by way of the smaller Gram matrix, and costs N P^2 + N^2 P.
    """
    return _from_basis(_orthonormal_rows(patterns))


def iterative(patterns: Cells) -> Learned:
    """Build the projector in one pass with no inverse, by Greville's (1960) recursion.

    For each pattern x, e = x - W x and W += e e' / (e . e).
    e . e is the textbook's x.x - x W x. W is held as its rows e / |e|, so a pattern costs N P.
    """
    size = patterns.shape[1]
    basis, rank = np.empty((min(patterns.shape), size)), 0
    for pattern in patterns:
        error = pattern.astype(np.float64)
        for _ in range(2):  # the second time removes the first one's rounding error
            error -= (basis[:rank] @ error) @ basis[:rank]
        if (length := error @ error) > NEGLIGIBLE:
            basis[rank] = error / np.sqrt(length)
            rank += 1
    return _from_basis(basis[:rank])


def delta(patterns: Cells, *, eta: float = 0.8) -> Learned:
    """Reach the projector by the delta rule (Widrow and Hoff, 1960; Diederich and Opper, 1987).

    It cycles over the patterns with W += (eta / N) (x - W x) x' until X W = X.
    Every epoch multiplies I - W by the same matrix, so 2W - W W is W after twice as many. That
    gets through the millions of epochs that a nearly dependent set needs.
    """
    check_range("eta", eta, 1e-12, 1.99)
    # The rule is the same in any orthonormal frame, and P dimensions hold all the patterns.
    frame, columns = np.linalg.qr(patterns.T.astype(np.float64))
    weights = _delta_epoch(columns, eta / patterns.shape[1])
    notes: tuple[str, ...] = ()
    for doublings in range(MOST_DOUBLINGS + 1):
        residual = np.abs(weights @ columns - columns).max()
        if residual < 1e-10:
            break
        if doublings == MOST_DOUBLINGS:
            notes = (
                f"The delta rule did not settle in {2**doublings:,} epochs: its residual is "
                f"{residual:.2g}. Try `eta=0.8`, or `rule='projection'`.",
            )
        else:
            weights = 2 * weights - weights @ weights
    full = frame @ weights @ frame.T
    return replace(_from_projector((full + full.T) / 2), notes=notes)


def two_way(patterns: Cells, targets: Cells) -> Learned:
    """Give a BAM pinv(X) Y one way and pinv(Y) X back (Kohonen and Ruohonen, 1973)."""
    there, back = _pseudo_inverse(patterns), _pseudo_inverse(targets)
    if not _as_factors(patterns.shape[1], targets.shape[1], len(patterns)):
        return Learned(there @ targets, backward=(back @ patterns).T)
    divisor = 2**30 // int(np.ceil(max(np.abs(there).max(), np.abs(back).max())))
    return Learned(
        Factors(rounded(there, divisor), targets.T.astype(np.float32)),
        backward=Factors(patterns.T.astype(np.float32), rounded(back, divisor)),
        divisor=divisor,
    )


def _delta_epoch(columns: Floats, rate: float) -> Floats:
    """Return W after one epoch from zero: each pattern's correction times that pattern, summed."""
    size = len(columns)
    weights = np.zeros((size, size))
    for block in np.array_split(columns.T, -(-columns.shape[1] // 64)):
        corrections, gram = block - block @ weights.T, block @ block.T
        for k in range(len(block)):  # x - W x, where W has this block's earlier corrections too
            corrections[k] = rate * (corrections[k] - gram[k, :k] @ corrections[:k])
        weights += corrections.T @ block
    return weights


def _orthonormal_rows(patterns: Cells) -> Floats:
    """Find a basis of the patterns' span, whatever their rank."""
    rows = patterns.astype(np.float64)
    wide = len(rows) <= rows.shape[1]
    gram = rows @ rows.T if wide else rows.T @ rows
    if wide:
        with suppress(np.linalg.LinAlgError):  # clearly independent rows have a quicker way
            inverse = np.linalg.inv(np.linalg.cholesky(gram))
            if np.square(inverse).sum() * np.abs(gram).sum(axis=0).max() < 1e4:
                return inverse @ rows
    values, vectors = np.linalg.eigh(gram)
    real = values > values[-1] * len(values) * np.finfo(float).eps * 4
    values, vectors = values[real], vectors[:, real]
    if not wide:
        return vectors.T
    basis = (vectors / np.sqrt(values)).T @ rows
    if values[0] < values[-1] * 1e-3:  # a Gram matrix squares the error; one Newton step mends it
        basis = 1.5 * basis - 0.5 * (basis @ basis.T) @ basis
    return basis


def _pseudo_inverse(cells: Cells) -> Floats:
    return np.linalg.pinv(cells.astype(np.float64), rtol=max(cells.shape) * np.finfo(float).eps)


def _as_factors(rows: int, columns: int, rank: int) -> bool:
    is_low_rank = rows * columns > MATRIX_UP_TO and factors_are_far_smaller(rows, columns, rank)
    return is_low_rank or rows * columns > FACTORS_ABOVE


def _from_basis(basis: Floats) -> Learned:
    """Return the projector on these orthonormal rows, as a matrix or as factors."""
    if not _as_factors(basis.shape[1], basis.shape[1], len(basis)):
        return _from_projector(outer_products(basis))
    alone = np.einsum("ki,ki->i", basis, basis) > 1 - NEGLIGIBLE
    columns = np.where(alone, 0, basis).T
    # A field sums products of two factors, and has 50 bits in all.
    reach = max(Factors(columns, columns).reach, 1)
    scale = 2 ** int((50 - np.log2(reach)) // 2)
    whole = rounded(columns, scale)
    return Learned(Factors(whole, whole, alone * float(scale**2)), divisor=scale**2)


def _from_projector(weights: Floats) -> Learned:
    """Wrap a projector, removing rounding noise from the rows that should be exact.

    With the diagonal zeroed, cell i of every pattern has the margin 1 - w_ii.

    If two patterns differ only in cell i, then w_ii = 1 and its other weights are 0. Rounding
    noise there would favour one of the two.
    """
    margins = 1 - weights.diagonal()
    (alone,) = (margins < NEGLIGIBLE).nonzero()
    weights[alone] = weights[:, alone] = 0
    weights[alone, alone] = 1
    return Learned(
        weights, smallest_field=float(margins.min(initial=1, where=margins >= NEGLIGIBLE))
    )
