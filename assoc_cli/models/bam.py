"""The bidirectional associative memory (Kosko, 1988)."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..arrays import Cells, Mask, Numbers, StoredArrays, as_cells, is_one_hot
from ..dynamics.settings import Dynamics
from ..dynamics.trace import SingleRun
from ..errors import counted
from ..nearest.search import kinds_of
from ..network import Layer, Training
from ..patterns import MAX_CELLS, Patterns
from ..weights.links import check_matrix_fits
from .pairwise import Pairwise


class Bam(Pairwise):
    """Two layers and one n x m matrix: y = f(x W), x = f(W y), and E = -x W y + thresholds.

    A rule may give the way back a matrix of its own, which leaves no energy.
    One-hot codes give it a winner-take-all Y layer, unless it was trained through graded passes.

    An intraconnected BAM also has links within each layer. It runs as one Hopfield network of n + m
    neurons, X's and then Y's, in which the layer that is not presented starts unknown.
    """

    model = "bam"
    title = "BAM"
    takes_targets = True
    textbook_update = "sync"

    @classmethod
    def storable(cls, patterns: Patterns) -> Patterns:
        """Give each pattern a one-hot code, if they have no targets."""
        if patterns.targets is not None:
            return patterns
        check_matrix_fits(len(patterns), len(patterns), "Give shorter `targets=`.", MAX_CELLS)
        codes = as_cells(np.eye(len(patterns), dtype=np.bool_))
        return replace(patterns, targets=codes, target_shape=(1, len(patterns)))

    @classmethod
    def default_rule(cls, patterns: Patterns) -> str:
        """Choose `robust` for one-hot codes at any size, as it has a closed form for them."""
        return "robust" if is_one_hot(patterns.targets) else super().default_rule(patterns)

    @classmethod
    def from_rule(cls, patterns: Patterns, training: Training, learned: Any) -> Self:
        network = super().from_rule(patterns, training, learned)
        competes = is_one_hot(patterns.targets) and network.wiring.annealing is None
        return network._with_winner_take_all(competes)

    def to_file(self) -> tuple[dict[str, Any], dict[str, Numbers]]:
        meta, arrays = super().to_file()
        meta["winner_take_all"] = self.wiring.winner_take_all
        return meta | {"intraconnected": self.is_intraconnected}, arrays

    @classmethod
    def from_file(
        cls, patterns: Patterns, training: Training, meta: Mapping[str, Any], arrays: StoredArrays
    ) -> Self:
        # Format 1 left it to be inferred from the targets.
        competes = meta.get("winner_take_all", is_one_hot(patterns.targets))
        network = super().from_file(patterns, training, meta, arrays)
        return network._with_winner_take_all(bool(competes))

    def _with_winner_take_all(self, competes: bool) -> Self:
        competes &= not self.is_intraconnected
        return replace(self, wiring=replace(self.wiring, winner_take_all=competes))

    @property
    def is_intraconnected(self) -> bool:
        """Whether it has links within its layers, so that `weights` is (n + m) x (n + m)."""
        return self.turns == 1

    def describe_weights(self) -> str:
        if self.is_intraconnected:
            energy = "" if self.has_energy else ", asymmetric, so it has no energy"
            return f"{super().describe_weights()}: links within X and Y as well as between{energy}"
        rows, columns = self.weights_shape
        if not self.wiring.symmetric:
            kept = "as factors" if self.wiring.factored else f"{2 * rows * columns:,} weights"
            return f"{rows}x{columns} matrix for each direction ({kept}), so it has no energy"
        if self.wiring.factored:
            return super().describe_weights()
        size = counted(rows * columns, "weight")
        return f"{rows}x{columns} matrix ({size}, against Hopfield's {rows * rows:,})"

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        shapes = self.patterns.shape, self.patterns.swapped().shape
        inputs, total = self.patterns.size, self.stored.shape[1]
        return tuple(map(Layer, (slice(0, inputs), slice(inputs, total)), shapes, "xy"))

    @cached_property
    def stored(self) -> Cells:
        return np.hstack([self.patterns.cells, self.patterns.swapped().cells])

    @cached_property
    def shares_codes(self) -> bool:
        return bool((kinds_of(self.patterns.swapped().cells) != kinds_of(self.stored)).any())

    @cached_property
    def stable(self) -> Mask:
        if self.is_intraconnected:
            return np.logical_not(self.one_step_errors(Dynamics()).any(axis=1))
        # A tie would leave a cell of the other layer unknown, so it does not count.
        return self.margins() > 0

    def describe_step(self, dynamics: Dynamics) -> str | None:
        if self.is_intraconnected or dynamics.update == "graded":
            return super().describe_step(dynamics)
        if dynamics.update == "sync":
            return "A step updates one whole layer."
        far = "X" if dynamics.reverse else "Y"
        return f"A step is {self._flip_or_sweep(dynamics)}, but step 1 sets all of {far}."

    def skips_first_step(self, run: SingleRun) -> bool:
        x, y = (run.start[layer.cells] for layer in self.layers)
        near, far = (y, x) if run.dynamics.reverse else (x, y)
        return not self.is_intraconnected and bool(far.all() and not near.any())
