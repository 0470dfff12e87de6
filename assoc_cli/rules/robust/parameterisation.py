"""The coordinates in which weights are trained.

The weights from one layer to another are `source.reads @ parameters @ destination.writes.T`. The
outer factors are each layer's `Basis`, which is fixed, and training changes the parameters. A
`Parameterisation` turns parameters into fields, and takes a gradient back the same way.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import iadd
from typing import Self, TypeVar

import numpy as np

from ...arrays import Cells, Floats, Indices, Mask, Numbers
from ...errors import AssocError
from ...weights.assembly import Learned

COMPLETE_RIDGE, SPAN_RIDGE = 0.4, 0.04
"""The variance that noise is taken to add in every direction, in each kind of basis."""

COMPLETE_UP_TO = 400
"""A larger layer learns more in the same time if its weights stay within the patterns' span."""

MOST_DIRECTIONS = 4096
"""A step of training costs N times the square of this."""

FEWEST_SAMPLED, SAMPLED_PER_DIRECTION = 1000, 12  # cells that a large layer is trained on


@dataclass(frozen=True, eq=False)
class Basis:
    """A layer's principal directions, whitened, with a last neuron that is always on.

    Without whitening, what the patterns share would swamp what tells them apart in every gradient.

    Attributes:
        reads: (N + 1, rank), which takes a state to its coordinates.
        writes: (N + 1, rank), which takes coordinates to fields. It is `reads` unless sampled.
        cells: the layer's cells that the rows stand for.
        scores: (P, K), the patterns along the K principal directions.
        rotation: (K, rank), from those directions to the coordinates.
        ridge: directions with less variance than this are not whitened.
    """

    reads: Floats
    writes: Floats
    cells: Indices
    scores: Floats
    rotation: Floats
    ridge: float

    @classmethod
    def of(cls, patterns: Cells) -> Self:
        """Find a direction for each neuron of a small layer, or for each pattern of a large one.

        After whitening, they are rotated back to lie near the neurons or the patterns (as in ZCA),
        because Adam, which scales each coordinate on its own, does better there.
        """
        count, size = patterns.shape
        if min(count, size) > MOST_DIRECTIONS:
            matrix = '`rule="projection"`, or ' if count < size else ""
            raise AssocError(
                f"The robust rule trains up to {MOST_DIRECTIONS:,} patterns in a layer of more "
                f"than {MOST_DIRECTIONS:,} neurons, not {count:,}. "
                f'Use {matrix}`model="dense"`, which holds any number.'
            )
        states = np.hstack([patterns, np.ones((count, 1))])
        if size <= max(COMPLETE_UP_TO, count):
            vectors = np.linalg.eigh(states.T @ states)[1]
            scores, ridge = states @ vectors, COMPLETE_RIDGE
            directions = (vectors * _whitening(scores, ridge)) @ vectors.T
        else:
            values, vectors = np.linalg.eigh(states @ states.T)
            real = values > values[-1] * 1e-11
            lengths, vectors = np.sqrt(values[real]), vectors[:, real]
            scores, ridge = vectors * lengths, SPAN_RIDGE
            directions = states.T @ ((vectors * (_whitening(scores, ridge) / lengths)) @ vectors.T)
        directions = directions.astype(np.float32)
        return cls(directions, directions, np.arange(size), scores, vectors.T, ridge)

    @property
    def size(self) -> int:
        return len(self.cells)

    @property
    def rank(self) -> int:
        return int(self.reads.shape[1])

    @property
    def is_thin(self) -> bool:
        """Whether weights cost less as two factors than as a matrix."""
        return 2 * self.rank < self.size

    def coordinates(self, whitened: int) -> Floats:
        """Return the patterns' coordinates, with the whitening raised to the power 1, 0 or -1."""
        return np.asarray((self.scores * self._shrinkage**whitened) @ self.rotation)

    @cached_property
    def _shrinkage(self) -> Floats:
        return _whitening(self.scores, self.ridge)

    def ridge_regression(self, destination: "Basis") -> Floats:
        """Return the least-squares map from noisy patterns to the destination's, as parameters."""
        return self.coordinates(1).T @ destination.coordinates(-1) / (len(self.scores) * self.ridge)

    def pseudo_inverse(self, destination: "Basis") -> Floats:
        """Return the parameters of the pseudo-inverse, which is exact on independent patterns."""
        powers = np.square(self.scores).sum(axis=0)
        inverses = (powers > powers.max() * 1e-11) / np.maximum(powers, 1e-30)
        inverse = (self.scores * (inverses / self._shrinkage)) @ self.rotation
        return inverse.T @ destination.coordinates(-1)

    @cached_property
    def leverages(self) -> Floats:
        """The projector's diagonal: 1 for a cell that the other cells say nothing about."""
        orthonormal = self.writes[:-1] @ (self.rotation.T / self._shrinkage)
        return np.einsum("ik,ik->i", orthonormal, orthonormal)

    def must_tie(self, patterns: Cells) -> Mask:
        """Flag the cells whose neuron can hold all the patterns only by sitting on its threshold.

        Say that sum_k c_k x_k is 1 in cell i and 0 elsewhere. Neuron i's fields h_k, less the
        threshold, then have sum_k c_k h_k = 0. If each c_k has the sign of x_ki, all must be 0.
        """
        flags = self.leverages > 1 - 1e-4
        rows = self.writes[:-1][flags] @ (self.rotation.T / self._shrinkage)
        coefficients = self.scores / np.square(self.scores).sum(axis=0) @ rows.T
        flags[flags] = (coefficients * patterns[:, flags] > -1e-4).all(axis=0)
        return flags

    def sampled(self) -> Self:
        """Return the basis on a sample of a large layer's cells, with the same coordinates.

        Cells are drawn by leverage, so those that tell similar patterns apart are kept. `reads`
        becomes a weighted regression, which gives every pattern the coordinates that it had.
        """
        wanted = max(FEWEST_SAMPLED, SAMPLED_PER_DIRECTION * self.rank)
        if self.size <= wanted:
            return self
        chances = self.leverages + 1e-9
        for _ in range(8):
            chances = np.minimum(chances * wanted / chances.sum(), 1)
        (cells,) = np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0).nonzero()
        writes = self.writes[np.append(cells, -1)]
        weighted = writes / np.append(chances[cells], 1)[:, None]
        inverse = np.linalg.pinv(weighted.T @ writes, rtol=1e-9, hermitian=True)
        reads = weighted @ (inverse @ (self.writes.T @ self.writes))
        return replace(self, reads=reads.astype(np.float32), writes=writes, cells=cells)


def _whitening(scores: Floats, ridge: float) -> Floats:
    """Return the factor by which whitening shortens each principal direction."""
    return (1 + np.square(scores).mean(axis=0) / ridge) ** -0.5


T = TypeVar("T")

FieldGradients = Sequence[tuple[Floats, Floats]]
"""Pairs of a batch of activations that fed one layer, and the loss's gradient in their fields."""


@dataclass(frozen=True, eq=False)
class Affine:
    """The map from (B, n) activations to (B, m) fields, less their thresholds.

    Its weights are `left`, or `left @ right` if there is a `right`, less the `diagonal`.
    """

    left: Floats
    bias: Floats
    right: Floats | None = None
    diagonal: Floats | None = None

    @classmethod
    def between(cls, source: Basis, parameters: Floats, destination: Basis) -> Self:
        """Build the map that the parameters stand for, as factors if those are cheaper."""
        left, right = source.reads @ parameters, destination.writes[:-1].T
        if _matrix_is_cheaper(source, destination):
            matrix = left @ right
            return cls(matrix[:-1], matrix[-1])
        return cls(left[:-1], left[-1] @ right, right)

    def __call__(self, activations: Floats) -> Floats:
        fields = activations @ self.left
        if self.right is not None:
            fields = fields @ self.right
        if self.diagonal is not None:
            fields -= activations * self.diagonal
        fields += self.bias
        return fields

    def backward(self, gradients: Floats) -> Floats:
        """Turn a gradient in the fields into the gradient in the activations."""
        earlier = (gradients if self.right is None else gradients @ self.right.T) @ self.left.T
        if self.diagonal is not None:
            earlier -= gradients * self.diagonal
        return earlier


@dataclass(frozen=True, eq=False)
class Parameterisation(ABC):
    """A form of network whose weights and thresholds are linear in one array of parameters.

    Attributes:
        bases: one for each layer. Layer k is fed by layer k - 1, so a single layer feeds itself.
    """

    bases: tuple[Basis, ...]

    @abstractmethod
    def maps(self, parameters: Floats) -> list[Affine]:
        """Return the map that gives each layer its fields."""

    @abstractmethod
    def gradient(self, gradients: Sequence[FieldGradients]) -> Floats:
        """Return a loss's gradient in the parameters, from that in each layer's fields."""

    @abstractmethod
    def initial_parameters(self) -> Floats:
        """Return the parameters that training starts from, at any scale."""

    @abstractmethod
    def projection_parameters(self) -> Floats:
        """Return the parameters that come nearest to the projection rule."""

    @abstractmethod
    def learned(self, parameters: Floats, states: Floats) -> Learned:
        """Round to whole numbers, keeping stable those of `states` that are."""

    def tied(self, states: Floats) -> Mask:
        """Return (P, N) flags for the neurons whose field must equal the threshold."""
        return np.zeros(states.shape, bool)

    def sampled(self) -> Self:
        """Return the same parameterisation on few enough cells to be trained quickly."""
        return replace(self, bases=tuple(basis.sampled() for basis in self.bases))

    def multiplications(self) -> int:
        """Count the multiplications that the fields of one whole state take."""
        return sum(
            min(source.size * basis.size, basis.rank * (source.size + basis.size))
            for source, basis in feeds(self.bases)
        )

    def split(self, states: Numbers) -> list[Numbers]:
        """Cut whole states into their layers."""
        return np.split(states, np.cumsum([basis.size for basis in self.bases[:-1]], dtype=int), 1)

    def margins(self, parameters: Floats, states: Floats) -> Floats:
        """Return s_i (h_i - threshold_i), which is negative where neuron i would flip."""
        pairs = zip(self.maps(parameters), feeds(self.split(states)), strict=True)
        return states * np.hstack([fields(source) for fields, (source, _) in pairs])


def feeds(layers: Sequence[T]) -> list[tuple[T, T]]:
    """Return (source, destination) for each layer. A single layer is its own source."""
    return [(layers[index - 1], layer) for index, layer in enumerate(layers)]


def matrix_gradient(gradients: FieldGradients) -> Floats:
    """Return the (n + 1, m) gradient in the weights, whose last row is for the biases."""
    weights = reduce(iadd, (activations.T @ fields for activations, fields in gradients))
    return np.vstack([weights, _bias_gradient(gradients)])


def parameter_gradient(source: Basis, destination: Basis, gradients: FieldGradients) -> Floats:
    """Return a loss's gradient in the parameters of `Affine.between`."""
    reads, writes = source.reads, destination.writes[:-1]
    if _matrix_is_cheaper(source, destination):
        return reads.T @ matrix_gradient(gradients) @ writes
    terms = ((activations @ reads[:-1]).T @ (fields @ writes) for activations, fields in gradients)
    return reduce(iadd, terms, np.outer(reads[-1], _bias_gradient(gradients) @ writes))


def _bias_gradient(gradients: FieldGradients) -> Floats:
    return reduce(iadd, (np.ones(len(fields), fields.dtype) @ fields for _, fields in gradients))


def _matrix_is_cheaper(source: Basis, destination: Basis) -> bool:
    return source.size * destination.size <= destination.rank * (source.size + destination.size)
