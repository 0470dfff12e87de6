"""The two forms of a Hopfield network's weights in training: a matrix, or factors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...arrays import Numbers
from ...weights.assembly import Learned
from ...weights.links import Factors
from ..couplings import Couplings, as_columns
from ..quantise import FACTOR_GRIDS, coarsest, quantise, scale_for
from .family import Affine, Family, Slopes, core_gradient, matrix_gradient


@dataclass(frozen=True, eq=False)
class _Symmetric(Family):
    def first_core(self) -> Numbers:
        return self.bases[0].ridge_core(self.bases[0])

    def exact_core(self) -> Numbers:
        return self.bases[0].exact_core(self.bases[0])


@dataclass(frozen=True, eq=False)
class SymmetricMatrix(_Symmetric):
    """A full matrix, whose diagonal is zero and whose ties hold, as `couplings` require."""

    couplings: Couplings

    def _matrix(self, core: Numbers) -> Numbers:
        directions = self.bases[0].writes
        matrix = directions @ core @ directions.T
        return self.couplings.constrain((matrix + matrix.T) / 2)

    def maps(self, core: Numbers) -> list[Affine]:
        matrix = self._matrix(core)
        return [Affine(matrix[:-1, :-1].copy(), matrix[-1, :-1])]

    def gradient(self, slopes: Sequence[Slopes]) -> Numbers:
        directions, incoming = self.bases[0].writes, matrix_gradient(slopes[0]).T
        return directions.T @ self.couplings.gradient(incoming / 2) @ directions

    def tied(self, states: Numbers) -> Numbers:
        return self.couplings.tied(as_columns(states)).T

    def sampled(self) -> Self:
        return self

    def multiplications(self) -> int:
        return self.bases[0].size ** 2

    def learned(self, core: Numbers, states: Numbers) -> Learned:
        return quantise(self._matrix(core), self.couplings, as_columns(states))


@dataclass(frozen=True, eq=False)
class SymmetricFactors(_Symmetric):
    """Weights within the patterns' span, less their diagonal, so that a pass costs N P.

    Attributes:
        twins: a row for each pair of twins, with 0 in the cell where they differ. That neuron's
            threshold is its field in this state. No two rows have their 0 in the same cell.
    """

    twins: Numbers

    def _ties(self) -> tuple[Numbers, tuple[Numbers, ...]]:
        """Return the twins on this basis's cells, and the rows and columns of their zeros."""
        states = self.twins[:, self.bases[0].cells].astype(np.float32)
        return states, (states == 0).nonzero()

    def maps(self, core: Numbers) -> list[Affine]:
        (basis,), (states, (rows, cells)) = self.bases, self._ties()
        writes = basis.writes[:-1]
        own = np.einsum("ik,ik->i", writes @ core, writes)
        fields = replace(Affine.between(basis, core, basis), diagonal=own)
        fields.bias[cells] -= fields(states)[rows, cells]
        return [fields]

    def gradient(self, slopes: Sequence[Slopes]) -> Numbers:
        (basis,), (states, (rows, cells)) = self.bases, self._ties()
        through_ties, writes = np.zeros_like(states), basis.writes[:-1]
        through_ties[rows, cells] -= sum(fields[:, cells].sum(axis=0) for _, fields in slopes[0])
        own = sum(np.einsum("bi,bi->i", *batch) for batch in slopes[0])
        gradient = core_gradient(basis, basis, [*slopes[0], (states, through_ties)])
        gradient -= (writes.T * own) @ writes
        return (gradient + gradient.T) / 2

    def tied(self, states: Numbers) -> Numbers:
        twins, (rows, cells) = self._ties()
        tied = np.tile(~self.bases[0].writes[:-1].any(axis=1), (len(states), 1))
        tied[:, cells] |= states @ twins[rows].T == states.shape[1] - 1
        return tied

    def learned(self, core: Numbers, states: Numbers) -> Learned:
        """Round L, where W = L diag(signs) L', so that the weights stay exactly symmetric."""
        values, vectors = np.linalg.eigh(core.astype(np.float64))
        halves = self.bases[0].writes[:-1] @ (vectors * np.sqrt(np.abs(values)))
        bias, (twins, (rows, cells)) = self.maps(core)[0].bias, self._ties()

        def on_grid(largest: int) -> Learned:
            scale = scale_for(np.abs(halves).max(), largest)
            left = np.rint(halves * scale)
            right = left * np.sign(values)
            links = Factors(left, right, -np.einsum("ik,ik->i", left, right))
            thresholds = np.rint(bias.astype(np.float64) * -(scale**2))
            thresholds[cells] = (twins @ left @ right[cells].T)[rows, np.arange(len(cells))]
            return Learned(links, thresholds + 0.0, divisor=scale**2)

        return coarsest(map(on_grid, FACTOR_GRIDS), states, self.margins(core, states))
