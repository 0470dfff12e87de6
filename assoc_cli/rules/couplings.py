"""The weights and thresholds that an optimising rule may choose, as one symmetric matrix.

An extra last neuron is always on, so its links are minus the thresholds. A state is a column,
because NumPy reduces across many short columns much faster than along many short rows.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Cells, Floats, Mask


def as_columns(patterns: Cells | Floats) -> Floats:
    """Turn (P, N) cells into (N + 1, P) states, with the neuron that is always on."""
    states = np.ones((patterns.shape[1] + 1, len(patterns)), np.float32)
    states[:-1] = patterns.T
    return states


def margins(matrix: Floats, states: Floats) -> Floats:
    """Return s_i (h_i - threshold_i) as (N, P). It is negative where neuron i would flip."""
    return states[:-1] * (matrix[:-1] @ states)


class TieEquations(NamedTuple):
    """Equations on one neuron's links, each solved for one link in terms of the others."""

    equations: Floats  # (K, N + 1) whole numbers, whose product with the links must be zero
    pivots: list[int]  # the links solved for; these columns of `equations` are the identity


@dataclass(frozen=True, eq=False)
class Couplings:
    """Linear constraints on a symmetric (N + 1, N + 1) matrix.

    Attributes:
        links: symmetric, and true where a weight may be other than zero.
        ties: for some neurons, what makes the field equal the threshold on certain states.
    """

    links: Mask
    ties: dict[int, TieEquations] = field(default_factory=dict)

    @classmethod
    def one_layer(cls, size: int) -> Self:
        """Link every neuron to every other."""
        return cls(~np.eye(size + 1, dtype=bool))

    def tied(self, states: Floats) -> Mask:
        """Return (N, P) flags for where the margin is zero for every matrix that is allowed."""
        tied = np.zeros(states[:-1].shape, bool)
        for neuron, (equations, pivots) in self.ties.items():
            unexplained = states - equations.T @ states[pivots]
            tied[neuron] = ~unexplained[self.links[neuron]].any(axis=0)
        return tied

    def constrain(self, matrix: Floats) -> Floats:
        """Make a symmetric matrix meet the constraints, in place. Whole numbers stay whole."""
        matrix *= self.links
        for neuron, (equations, pivots) in self.ties.items():
            matrix[neuron, pivots] -= equations @ matrix[neuron]
            matrix[pivots, neuron] = matrix[neuron, pivots]
        return matrix

    def gradient(self, incoming: Floats) -> Floats:
        """Return a loss's gradient in each free link, from its (N, N + 1) gradient in the rows."""
        one_way = np.pad(incoming, ((0, 1), (0, 0)))
        gradient = one_way + one_way.T
        for neuron, (equations, pivots) in self.ties.items():
            gradient[neuron] -= gradient[neuron, pivots] @ equations
            gradient[:, neuron] = gradient[neuron]
        return gradient * self.links
