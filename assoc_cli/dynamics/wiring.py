"""Pairwise weights and thresholds as whole numbers: fields, energy, and an engine to run them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..patterns import Cells
from .engines import Engine, FactorEngine, MatrixEngine
from .links import FACTORS_ABOVE, MAX_WEIGHTS, Factors, Links, Matrix, Numbers

MATRIX_FROM_RANK = 200


@dataclass(frozen=True, eq=False)
class Wiring:
    """One layer that feeds itself, or two that feed each other. A state is X, then Y.

    Attributes:
        forward: from the one layer to itself, or from X to Y.
        backward: from Y to X; None for one layer.
        thresholds: one per neuron.
        divisor: the textbook's weights and thresholds are these over it.
        symmetric: whether each link is as strong both ways, which gives an energy.
        binary: whether an off neuron sends 0 instead of -1.
    """

    forward: Links
    backward: Links | None
    thresholds: Numbers
    divisor: float
    symmetric: bool
    binary: bool = False

    @property
    def factored(self) -> bool:
        """Whether the network is large, and is kept as its factors."""
        rows, columns = self.forward.shape
        return isinstance(self.forward, Factors) and rows * columns > FACTORS_ABOVE

    @cached_property
    def self_links(self) -> Numbers:
        return np.zeros(len(self.thresholds)) if self.backward else self.forward.self_links

    def levels(self, states: Cells) -> Cells:
        return np.maximum(states, 0) if self.binary else states

    def fields(self, states: Cells) -> Numbers:
        """(B, N) fields, before thresholds."""
        levels = self.levels(states)
        if self.backward is None:
            return self.forward.fields(levels)
        x, y = np.split(levels, [self.forward.shape[0]], axis=1)
        return np.hstack([self.backward.fields(y), self.forward.fields(x)])

    def margins(self, states: Cells) -> Numbers:
        """(B, N): how far each field is past its threshold, on the side of the neuron's state."""
        return states * (self.fields(states) - self.thresholds) / self.divisor + 0.0

    def energy(self, states: Cells) -> Numbers:
        """E = -sWs/2 + threshold.s for each state. For two layers, -sWs/2 is -xWy."""
        terms = self.levels(states) * (self.thresholds - self.fields(states) / 2)
        return terms.sum(axis=1) / self.divisor + 0.0  # the sum of nothing is 0, not -0

    def engine(self) -> Engine:
        """An engine with scratch space of its own, for one thread."""
        engine = self._engine
        if isinstance(engine, MatrixEngine):
            return engine._replace(costs=np.empty_like(engine.costs))
        return engine

    def memories(self, states: Cells, fields: Numbers | None = None) -> Numbers:
        """What the engine keeps for each state; `fields` saves a product if they are known."""
        engine = self._engine
        if isinstance(engine, FactorEngine):
            return self._to_overlaps.fields(self.levels(states)).astype(np.int64)
        narrow = engine.costs.dtype
        memories = (self.fields(states) if fields is None else fields).astype(narrow)
        if self.thresholds.any():
            memories -= self.thresholds.astype(narrow)
        return memories

    @cached_property
    def _engine(self) -> MatrixEngine | FactorEngine:
        links = self.forward
        if not (self.factored and isinstance(links, Factors)):
            return self._matrix_engine()
        # Factors cost their rank at every visit, and a matrix a row only at each change.
        is_compact = links.shape[0] * links.shape[1] <= MAX_WEIGHTS and links.reach < 2**24
        if is_compact and links.left.shape[1] > MATRIX_FROM_RANK:
            return self._matrix_engine()
        return self._factor_engine(links)

    @cached_property
    def _to_overlaps(self) -> Matrix:
        assert isinstance(self._engine, FactorEngine)
        return Matrix(self._engine.writes)

    def _matrix_engine(self) -> MatrixEngine:
        forward = self.forward.matrix
        backward = self.backward.matrix if self.backward else np.zeros((1, 1))
        reach = max(Matrix(forward).reach, Matrix(backward).reach) + np.abs(self.thresholds).max()
        # The engine doubles fields, and counts neurons in the same type. Narrower is faster.
        largest = max(2 * reach, len(self.thresholds))
        narrow = np.int16 if largest < 2**15 else np.int32 if largest < 2**31 else np.int64
        return MatrixEngine(
            forward.astype(narrow, order="C"),
            backward.astype(narrow, order="C"),
            self.self_links.astype(np.int64),
            off=0 if self.binary else -1,
            plain=not (self.binary or self.self_links.any()),
            costs=np.empty(len(self.thresholds), narrow),
        )

    def _factor_engine(self, forward: Factors) -> FactorEngine:
        writes, reads, backward = forward.left, forward.right, self.backward
        if isinstance(backward, Factors):
            # X writes the overlaps that Y reads, and Y those that X reads.
            (n, m), there, back = forward.shape, writes.shape[1], backward.left.shape[1]
            writes = np.block(
                [[writes, np.zeros((n, back))], [np.zeros((m, there)), backward.left]]
            )
            reads = np.block([[np.zeros((n, there)), backward.right], [reads, np.zeros((m, back))]])
        diagonal = np.zeros(len(writes)) if forward.diagonal is None else forward.diagonal
        return FactorEngine(
            writes.astype(np.int32, order="C"),
            reads.astype(np.int32, order="C"),
            diagonal.astype(np.int64),
            self.self_links.astype(np.int64),
            self.thresholds.astype(np.int64),
            off=0 if self.binary else -1,
        )
