"""The default rule for Hopfield networks. The package's docstring explains the method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...arrays import Cells, Floats, Indices, Integers, Mask
from ...errors import AssocError
from ...nearest.search import overlap_blocks
from ...network import Progress
from ...weights.assembly import Learned
from ...weights.links import Factors
from ..couplings import Couplings, TieEquations, as_columns
from ..rounding import FACTOR_GRIDS, coarsest, quantise, scale_for
from .parameterisation import (
    COMPLETE_UP_TO,
    Affine,
    Basis,
    FieldGradients,
    Parameterisation,
    matrix_gradient,
    parameter_gradient,
)
from .storage import store, train

MATRIX_UP_TO = 4096
"""Up to this many neurons, patterns that factors would serve badly get a full matrix."""

ANY_LOAD_UP_TO = 1024
"""In more neurons, choosing which of far too many patterns to give up would take hours."""


def robust(patterns: Cells, *, progress: Progress | None = None) -> Learned:
    """Train symmetric weights and thresholds, so that graded recall restores damaged patterns.

    Every pattern is then made stable. If they do not all fit, the hardest are given up.

    Args:
        patterns: (P, N) of +1 and -1.
        progress: is told the steps done and the steps in all.

    >>> patterns = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], np.int8)
    >>> learned = robust(patterns)
    >>> np.array_equal(np.sign(patterns @ learned.weights - learned.thresholds), patterns)
    True
    """
    distinct = {row.tobytes(): row for row in patterns}
    if (size := patterns.shape[1]) > ANY_LOAD_UP_TO and len(distinct) > 2 * size:
        raise AssocError(
            f"In more than {ANY_LOAD_UP_TO:,} neurons, the robust rule trains up to two patterns a "
            f"neuron: {2 * size:,} here, not {len(distinct):,}. "
            'Use `model="dense"`, which holds any number.'
        )
    states = np.array([distinct[key] for key in sorted(distinct)], np.float32)
    answers = np.arange(len(states))
    return store(
        lambda cues, rows: train(parameterisation_for(cues), cues, rows, progress), states, answers
    )


def parameterisation_for(states: Floats) -> Parameterisation:
    """Choose a matrix for a small or crowded network, and factors for any other."""
    patterns, size = states.astype(np.int8), states.shape[1]
    basis = Basis.of(patterns)
    if size <= COMPLETE_UP_TO or (size <= MATRIX_UP_TO and not basis.is_thin):
        return SymmetricMatrix((basis,), couplings_for_twins(patterns))
    # A threshold can tie one pair of twins. Factors can make other ties only by cutting a cell off.
    twins = twin_cells(patterns)
    has_one_pair = twins.sum(axis=0) == 2
    isolated = basis.must_tie(patterns) & ~has_one_pair
    if isolated.any():
        if size <= MATRIX_UP_TO:
            return SymmetricMatrix((basis,), couplings_for_twins(patterns))
        basis = Basis.of(patterns * ~isolated)
    rows, cells = (twins & has_one_pair & (patterns > 0)).nonzero()
    ties = patterns[rows]
    ties[np.arange(len(rows)), cells] = 0
    return SymmetricFactors((basis,), ties)


@dataclass(frozen=True, eq=False)
class _Symmetric(Parameterisation):
    """One layer that feeds itself through symmetric weights."""

    def initial_parameters(self) -> Floats:
        return self.bases[0].ridge_regression(self.bases[0])

    def projection_parameters(self) -> Floats:
        return self.bases[0].pseudo_inverse(self.bases[0])


@dataclass(frozen=True, eq=False)
class SymmetricMatrix(_Symmetric):
    """A full matrix, whose diagonal is zero and whose ties hold, as `couplings` require."""

    couplings: Couplings

    def _matrix(self, parameters: Floats) -> Floats:
        directions = self.bases[0].writes
        matrix = directions @ parameters @ directions.T
        return self.couplings.constrain((matrix + matrix.T) / 2)

    def maps(self, parameters: Floats) -> list[Affine]:
        matrix = self._matrix(parameters)
        return [Affine(matrix[:-1, :-1].copy(), matrix[-1, :-1])]

    def gradient(self, gradients: Sequence[FieldGradients]) -> Floats:
        directions, incoming = self.bases[0].writes, matrix_gradient(gradients[0]).T
        return directions.T @ self.couplings.gradient(incoming / 2) @ directions

    def tied(self, states: Floats) -> Mask:
        return self.couplings.tied(as_columns(states)).T

    def sampled(self) -> Self:
        return self

    def multiplications(self) -> int:
        return self.bases[0].size ** 2

    def learned(self, parameters: Floats, states: Floats) -> Learned:
        return quantise(self._matrix(parameters), self.couplings, as_columns(states))


@dataclass(frozen=True, eq=False)
class SymmetricFactors(_Symmetric):
    """Weights within the patterns' span, less their diagonal, so that a pass costs N P.

    Attributes:
        twins: a row for each pair of twins, with 0 in the cell where they differ. That neuron's
            threshold is its field in this state. No two rows have their 0 in the same cell.
    """

    twins: Cells

    def _ties(self) -> tuple[Floats, tuple[Indices, ...]]:
        """Return the twins on this basis's cells, and the rows and columns of their zeros."""
        states = self.twins[:, self.bases[0].cells].astype(np.float32)
        return states, (states == 0).nonzero()

    def maps(self, parameters: Floats) -> list[Affine]:
        (basis,), (states, (rows, cells)) = self.bases, self._ties()
        writes = basis.writes[:-1]
        own = np.einsum("ik,ik->i", writes @ parameters, writes)
        fields = replace(Affine.between(basis, parameters, basis), diagonal=own)
        fields.bias[cells] -= fields(states)[rows, cells]
        return [fields]

    def gradient(self, gradients: Sequence[FieldGradients]) -> Floats:
        (basis,), (states, (rows, cells)) = self.bases, self._ties()
        through_ties, writes = np.zeros_like(states), basis.writes[:-1]
        through_ties[rows, cells] -= sum(fields[:, cells].sum(axis=0) for _, fields in gradients[0])
        own = sum(np.einsum("bi,bi->i", *batch) for batch in gradients[0])
        gradient = parameter_gradient(basis, basis, [*gradients[0], (states, through_ties)])
        gradient -= (writes.T * own) @ writes
        return (gradient + gradient.T) / 2

    def tied(self, states: Floats) -> Mask:
        twins, (rows, cells) = self._ties()
        tied = np.tile(~self.bases[0].writes[:-1].any(axis=1), (len(states), 1))
        tied[:, cells] |= states @ twins[rows].T == states.shape[1] - 1
        return tied

    def learned(self, parameters: Floats, states: Floats) -> Learned:
        """Round L, where W = L diag(signs) L', so that the weights stay exactly symmetric."""
        values, vectors = np.linalg.eigh(parameters.astype(np.float64))
        halves = self.bases[0].writes[:-1] @ (vectors * np.sqrt(np.abs(values)))
        mean, (twins, (rows, cells)) = states.mean(axis=0, dtype=np.float64), self._ties()
        mean_fields = self.maps(parameters)[0](mean)

        def on_grid(largest: int) -> Learned:
            scale = scale_for(np.abs(halves).max(), largest)
            left = np.rint(halves * scale)
            right = left * np.sign(values)
            own = np.einsum("ik,ik->i", left, right)
            links = Factors(left, right, -own)
            # A background's cells are all rounded alike, so their errors add up. This cancels them.
            thresholds = np.rint(right @ (mean @ left) - own * mean - mean_fields * scale**2)
            thresholds[cells] = (twins @ left @ right[cells].T)[rows, np.arange(len(cells))]
            return Learned(links, thresholds + 0.0, divisor=scale**2)

        return coarsest(map(on_grid, FACTOR_GRIDS), states, self.margins(parameters, states))


# Twins are patterns that differ in one cell. That cell's neuron has the same field in both, so both
# are stable only if the field equals the threshold exactly. No optimiser would land on that, so it
# is built into the parameterisation.

LARGEST_COEFFICIENT = 8
"""A solved link magnifies the rounding of the others by its equation's coefficients."""


def couplings_for_twins(patterns: Cells) -> Couplings:
    """Link all neurons, with h = threshold required wherever two patterns differ in one cell."""
    links, ties = Couplings.one_layer(patterns.shape[1]).links, {}
    twins = twin_cells(patterns)
    # A link between two tied neurons is in the equations of both, so neither may solve for it.
    solvable = np.append(~twins.any(axis=0), True)
    for neuron in np.flatnonzero(~solvable).tolist():
        states = as_columns(patterns[twins[:, neuron]]).T.astype(np.int64)
        ties[neuron], cut = _eliminate(states * links[neuron], solvable)
        links[neuron, cut] = links[cut, neuron] = False
    return Couplings(links, ties)


def _eliminate(equations: Integers, solvable: Mask) -> tuple[TieEquations, Mask]:
    """Run Gauss-Jordan elimination in whole numbers, in place. Return it, and the links to cut.

    Only a coefficient of 1 or -1 keeps the solved link whole. An equation that has none, or has
    large ones, is met by cutting all its links instead.
    """
    rows, pivots, cut = [], [], np.zeros_like(solvable)
    for row, equation in enumerate(equations):
        equation //= np.gcd.reduce(equation) or 1
        (units,) = ((np.abs(equation) == 1) & solvable).nonzero()
        if len(units) and np.abs(equation).max() <= LARGEST_COEFFICIENT:
            pivot = int(units[-1])  # the threshold, in the first equation
            solved = equation * equation[pivot]
            equations -= np.outer(equations[:, pivot], solved)
            equations[row] = solved
            rows.append(row)
            pivots.append(pivot)
        elif equation.any():
            cut |= equation != 0
            equations[:, cut] = 0
    return TieEquations(equations[rows].astype(np.float32), pivots), cut


def twin_cells(patterns: Cells) -> Mask:
    """Flag each cell of each pattern whose flip gives another of the patterns."""
    twins = np.zeros(patterns.shape, bool)
    for rows, table in overlap_blocks(patterns, patterns):
        first, second = np.nonzero(table == patterns.shape[1] - 2)
        first += rows.start
        twins[first, (patterns[first] != patterns[second]).argmax(axis=1)] = True
    return twins
