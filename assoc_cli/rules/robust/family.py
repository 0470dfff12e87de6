"""A network in training: fields in floats, which are linear in one array, and their slopes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import iadd
from typing import Self, TypeVar

import numpy as np

from ...arrays import Numbers
from ...weights.assembly import Learned
from .basis import Basis

T = TypeVar("T")

Slopes = Sequence[tuple[Numbers, Numbers]]
"""Batches of activations that fed one layer, each with a loss's slopes in the fields it gave."""


@dataclass(frozen=True, eq=False)
class Affine:
    """The map from (B, n) activations to (B, m) fields, less their thresholds.

    Its weights are `left`, or `left @ right` if there is a `right`, less the `diagonal`.
    """

    left: Numbers
    bias: Numbers
    right: Numbers | None = None
    diagonal: Numbers | None = None

    @classmethod
    def between(cls, source: Basis, core: Numbers, destination: Basis) -> Self:
        """Build the map that a core stands for, as factors if those are cheaper."""
        left, right = source.reads @ core, destination.writes[:-1].T
        if _matrix_is_cheaper(source, destination):
            matrix = left @ right
            return cls(matrix[:-1], matrix[-1])
        return cls(left[:-1], left[-1] @ right, right)

    def __call__(self, activations: Numbers) -> Numbers:
        fields = activations @ self.left
        if self.right is not None:
            fields = fields @ self.right
        if self.diagonal is not None:
            fields -= activations * self.diagonal
        fields += self.bias
        return fields

    def backward(self, slopes: Numbers) -> Numbers:
        """Turn a loss's slopes in the fields into its slopes in the activations."""
        earlier = (slopes if self.right is None else slopes @ self.right.T) @ self.left.T
        if self.diagonal is not None:
            earlier -= slopes * self.diagonal
        return earlier


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """The networks among which training chooses. Their weights are linear in one array, the core.

    Attributes:
        bases: one for each layer. Layer k is fed by layer k - 1, so a single layer feeds itself.
    """

    bases: tuple[Basis, ...]

    @abstractmethod
    def maps(self, core: Numbers) -> list[Affine]:
        """Return the map that gives each layer its fields."""

    @abstractmethod
    def gradient(self, slopes: Sequence[Slopes]) -> Numbers:
        """Return a loss's slope in the core, from its slopes in each layer's fields."""

    @abstractmethod
    def first_core(self) -> Numbers:
        """Return the core that training starts from, at any scale."""

    @abstractmethod
    def exact_core(self) -> Numbers:
        """Return the projection rule's core, or the nearest that this family has."""

    @abstractmethod
    def learned(self, core: Numbers, states: Numbers) -> Learned:
        """Round to whole numbers, keeping stable those of `states` that are."""

    def tied(self, states: Numbers) -> Numbers:
        """Return (P, N) flags for the neurons whose field must equal the threshold."""
        return np.zeros(states.shape, bool)

    def sampled(self) -> Self:
        """Return a family with the same cores, on few enough cells to be trained quickly."""
        return replace(self, bases=tuple(basis.sampled() for basis in self.bases))

    def multiplications(self) -> int:
        """Return how many the fields of one whole state take."""
        return sum(
            min(source.size * basis.size, basis.rank * (source.size + basis.size))
            for source, basis in feeds(self.bases)
        )

    def split(self, states: Numbers) -> list[Numbers]:
        """Cut whole states into their layers."""
        return np.split(states, np.cumsum([basis.size for basis in self.bases[:-1]], dtype=int), 1)

    def margins(self, core: Numbers, states: Numbers) -> Numbers:
        """Return s_i (h_i - threshold_i), which is negative where neuron i would flip."""
        pairs = zip(self.maps(core), feeds(self.split(states)), strict=True)
        return states * np.hstack([fields(source) for fields, (source, _) in pairs])


def feeds(layers: Sequence[T]) -> list[tuple[T, T]]:
    """Pair each layer's item with that of the layer that feeds it, which comes first."""
    return [(layers[index - 1], layer) for index, layer in enumerate(layers)]


def matrix_gradient(slopes: Slopes) -> Numbers:
    """Return a loss's (n + 1, m) slopes in the weights, and then in the biases."""
    weights = reduce(iadd, (activations.T @ fields for activations, fields in slopes))
    return np.vstack([weights, _bias_gradient(slopes)])


def core_gradient(source: Basis, destination: Basis, slopes: Slopes) -> Numbers:
    """Return a loss's slope in the core of `Affine.between`."""
    reads, writes = source.reads, destination.writes[:-1]
    if _matrix_is_cheaper(source, destination):
        return reads.T @ matrix_gradient(slopes) @ writes
    terms = ((activations @ reads[:-1]).T @ (fields @ writes) for activations, fields in slopes)
    return reduce(iadd, terms, np.outer(reads[-1], _bias_gradient(slopes) @ writes))


def _bias_gradient(slopes: Slopes) -> Numbers:
    return reduce(iadd, (np.ones(len(fields), fields.dtype) @ fields for _, fields in slopes))


def _matrix_is_cheaper(source: Basis, destination: Basis) -> bool:
    return source.size * destination.size <= destination.rank * (source.size + destination.size)
