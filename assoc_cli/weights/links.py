"""The weights from one layer to another, as a full matrix or as low-rank factors.

Both hold whole numbers in floats. BLAS then makes every sum fast and exact, so a tie is a true
tie, and a probe's fields do not depend on the batch that it came in.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Numbers, exact_float, outer_products
from ..errors import AssocError

FACTORS_ABOVE = 4096**2
"""Above this many weights, rules that have factors keep those alone."""

MAX_WEIGHTS = 10_000**2
"""The largest full matrix: 800 MB as float64."""


def factors_are_far_smaller(rows: int, columns: int, rank: int) -> bool:
    """Tell whether a matrix is over 512 x 512, and over four times the size of its factors."""
    return rows * columns > max(512**2, 4 * rank * (rows + columns))


def check_matrix_fits(rows: int, columns: int, advice: str, most: int = MAX_WEIGHTS) -> None:
    """Refuse a full matrix of more than `most` weights before any of it is allocated."""
    if rows * columns > most:
        raise AssocError(
            f"A {rows:,} x {columns:,} matrix would need {rows * columns * 8 / 1e9:,.1f} GB; "
            f"the limit is {most:,} weights. {advice}"
        )


def check_layer_fits(rule: str, neurons: int, most: int) -> None:
    """Refuse a layer of more neurons than a rule can train."""
    advice = (
        f'The {rule} rule trains up to {most:,} neurons. Use `rule="projection"` or hebb, which '
        "need no full matrix, or smaller patterns."
    )
    check_matrix_fits(neurons, neurons, advice, most**2)


@dataclass(frozen=True, eq=False)
class Matrix:
    """`matrix[i, j]` is the weight from source neuron i to neuron j."""

    matrix: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape[0], self.matrix.shape[1]

    @property
    def self_links(self) -> Floats:
        return self.matrix.diagonal()

    @cached_property
    def reach(self) -> float:
        """A bound on every field and partial sum, which says what float holds them exactly."""
        return float(np.abs(self.matrix).sum(axis=0, dtype=np.float64).max())

    @cached_property
    def _copies(self) -> dict[type, Floats]:
        return {}

    def held_in(self, dtype: type) -> Floats:
        """Return the matrix in a kind of float, converting it only once."""
        if dtype not in self._copies:
            self._copies[dtype] = self.matrix.astype(dtype, copy=False)
        return self._copies[dtype]

    def fields(self, levels: Numbers, largest: int = 1) -> Floats:
        """Return the (B, destinations) fields of (B, sources) whole numbers up to `largest`."""
        dtype = exact_float(self.reach * largest)
        return levels.astype(dtype, copy=False) @ self.held_in(dtype)

    def transposed(self) -> "Matrix":
        return Matrix(self.matrix.T)


@dataclass(frozen=True, eq=False)
class Factors:
    """The matrix `left @ right.T + diag(diagonal)`, at a cost of N * rank instead of N * N."""

    left: Floats
    right: Floats
    diagonal: Floats | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), len(self.right)

    @property
    def self_links(self) -> Floats:
        own = np.einsum("ik,ik->i", self.left, self.right, dtype=np.float64)
        return own if self.diagonal is None else own + self.diagonal

    @cached_property
    def reach(self) -> float:
        """A bound on every field and partial sum, which says what float holds them exactly."""
        overlaps = np.abs(self.left).sum(axis=0, dtype=np.float64)
        extra = 0 if self.diagonal is None else np.abs(self.diagonal).max()
        return float(np.maximum(self.right.max(axis=0), -self.right.min(axis=0)) @ overlaps + extra)

    @cached_property
    def _parts(self) -> tuple[Matrix, Matrix]:
        return Matrix(self.left), Matrix(self.right.T)

    @cached_property
    def matrix(self) -> Floats:
        check_matrix_fits(*self.shape, "This network works through its factors alone.")
        left, right = (part.held_in(exact_float(self.reach)) for part in self._parts)
        product = outer_products(right) if self.left is self.right else left @ right
        if self.diagonal is not None:
            np.fill_diagonal(product, product.diagonal() + self.diagonal)
        return product

    @cached_property
    def _product(self) -> Matrix:
        return Matrix(self.matrix)

    def fields(self, levels: Numbers, largest: int = 1) -> Floats:
        """Return the same as `Matrix.fields`, by the cheaper route."""
        # Thin products and the diagonal's extra passes cost about as much as 32 more ranks.
        through_factors = (self.left.shape[1] + 32) * sum(self.shape)
        if self.shape[0] * self.shape[1] <= min(through_factors, FACTORS_ABOVE):
            return self._product.fields(levels, largest)
        (left, right), dtype = self._parts, exact_float(self.reach * largest)
        # The overlaps are smaller than the fields, and often fit a narrower float.
        fields = left.fields(levels, largest).astype(dtype, copy=False) @ right.held_in(dtype)
        if self.diagonal is not None:
            fields += levels * self.diagonal.astype(dtype)
        return fields

    def transposed(self) -> "Factors":
        return Factors(self.right, self.left, self.diagonal)


Links = Matrix | Factors
