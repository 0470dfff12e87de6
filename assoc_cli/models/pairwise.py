"""The base of the models that are made of pairwise weights and thresholds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..arrays import Cells, Numbers, Shape, StoredArrays
from ..dynamics import pairwise
from ..dynamics.pairwise import PairwiseEngines
from ..dynamics.run import NO_LOG, TIE_STATES, Log, Run
from ..dynamics.settings import Dynamics
from ..errors import AssocError, check_choice, counted
from ..network import Network, Training
from ..patterns import Patterns, shape_text
from ..recall.result import Recall
from ..recall.trace import Trace
from ..registry import find_rule, rules_of
from ..weights.assembly import Learned, assemble, from_textbook, same_in_binary_units
from ..weights.on_disk import read_wiring, wiring_arrays
from ..weights.wiring import Wiring

ANY_COUNT_UP_TO, MOST_IN_A_LARGE_LAYER = 1024, 2048


@dataclass(frozen=True, eq=False, repr=False)
class Pairwise(Network):
    """A network whose recall uses its `wiring` alone, and never the stored patterns."""

    wiring: Wiring

    @classmethod
    def default_rule(cls, patterns: Patterns) -> str:
        """Choose `projection` for so many patterns in a large layer that `robust` takes minutes."""
        size = max(_layer_sizes(patterns))
        is_quick = size <= ANY_COUNT_UP_TO or len(patterns) <= min(size, MOST_IN_A_LARGE_LAYER)
        if is_quick or "projection" not in rules_of(cls.model):
            return super().default_rule(patterns)
        return "projection"

    @classmethod
    def from_rule(cls, patterns: Patterns, training: Training, learned: Any) -> Self:
        """Take a `Learned`, or the textbook's matrix, or that matrix and its thresholds."""
        if not isinstance(learned, Learned):
            parts = learned if isinstance(learned, tuple) and len(learned) == 2 else (learned,)
            learned = from_textbook(*parts, two_layers=cls.takes_targets)
        needed = _layer_sizes(patterns)
        if learned.weights.shape != needed:
            raise AssocError(
                f"The matrix is {shape_text(learned.weights.shape)}, but the patterns need "
                f"{shape_text(needed)}."
            )
        update = training.update or (None if learned.annealing is None else "graded")
        wiring = cls._wiring(learned, training)
        return cls(patterns, replace(training, notes=learned.notes, update=update), wiring)

    @classmethod
    def _wiring(cls, learned: Learned, training: Training) -> Wiring:
        options = training.options
        threshold, units = options.get("threshold"), options.get("units", "bipolar")
        check_choice("units", units, ("bipolar", "binary"))
        wiring = assemble(
            learned,
            two_layers=cls.takes_targets,
            diagonal=options.get("diagonal", 0),
            threshold=threshold,
        )
        if units == "bipolar":
            return wiring
        is_set = threshold is not None and learned.thresholds is None
        as_given = is_set or training.custom or find_rule(cls.model, training.rule).zero_thresholds
        return replace(wiring, binary=True) if as_given else same_in_binary_units(wiring)

    def to_file(self) -> tuple[dict[str, Any], dict[str, Numbers]]:
        return {"divisor": self.wiring.divisor}, wiring_arrays(self.wiring)

    @classmethod
    def from_file(
        cls, patterns: Patterns, training: Training, meta: Mapping[str, Any], arrays: StoredArrays
    ) -> Self:
        inputs, outputs = _layer_sizes(patterns)
        wiring = read_wiring(
            arrays, inputs, outputs if cls.takes_targets else None, meta["divisor"]
        )
        is_binary = training.options.get("units") == "binary"
        return cls(patterns, training, replace(wiring, binary=is_binary))

    @property
    def weights(self) -> Numbers:
        return self.wiring.textbook_matrix()

    @property
    def weights_shape(self) -> Shape:
        return self.wiring.forward.shape

    @property
    def thresholds(self) -> Numbers:
        """One for each neuron; a BAM's X layer comes first."""
        return self.wiring.thresholds / self.wiring.divisor

    def describe_weights(self) -> str:
        rows, columns = self.weights_shape
        if self.wiring.factored:
            return f"{rows}x{columns} matrix, kept as its factors"
        return f"{rows}x{columns} matrix ({counted(rows * columns, 'weight')})"

    @property
    def descends(self) -> bool:
        return self.wiring.descends

    @property
    def is_large(self) -> bool:
        return self.wiring.factored

    def energy(self, states: Cells) -> Numbers | None:
        return self.wiring.energy(states) if self.wiring.symmetric else None

    def margins(self) -> Numbers:
        return self.wiring.margins(self.stored).min(axis=1)

    def one_step_errors(self, dynamics: Dynamics, rows: Numbers | slice = slice(None)) -> Numbers:
        stored, tie = self.stored[rows], dynamics.tie or self.training.tie
        margins = self.wiring.margins(stored)
        return (margins < 0) | ((margins == 0) & np.equal(stored, -TIE_STATES[tie]))

    def remedies(self) -> Iterator[str]:
        rule, options = self.rule, self.training.options
        if rule is None:
            return
        if options.get("threshold") is not None or options.get("diagonal", 0) < 0:
            yield "The `threshold=` or `diagonal=` that was set may be the cause. Try without it."
        if self.training.tie not in (None, "keep"):
            yield 'A neuron whose field equals its threshold may be the cause. Try `tie="keep"`.'
        if "robust" not in rules_of(self.model):
            return
        if "projection" in (rule.law or ""):
            yield 'The pseudo-inverse needs independent patterns and targets. Try `rule="robust"`.'
        elif not rule.optimised:
            yield (
                f"The {rule.name} rule fails on patterns that are alike or too many. "
                'Try `rule="robust"` or `rule="projection"`.'
            )

    @cached_property
    def _engines(self) -> PairwiseEngines:
        return PairwiseEngines(self.wiring)

    def settle(self, starts: Cells, dynamics: Dynamics, streams: Numbers, log: Log = NO_LOG) -> Run:
        return pairwise.settle(self._engines, starts, dynamics, streams, log)

    def advance(self, states: Cells, dynamics: Dynamics) -> Cells:
        layers = len(self.layers)
        steps = layers - 1 + (layers if dynamics.update == "sync" else 1)
        one_more, streams = replace(dynamics, max_steps=steps), self.streams(states, dynamics)
        return pairwise.resume(self._engines, states.copy(), one_more, streams).states

    def graded_passes(self, start: Cells, dynamics: Dynamics) -> list[Numbers]:
        """Return the activations after each graded pass from one whole state, if it makes any."""
        if dynamics.update != "graded":
            return []
        return pairwise.activations(self._engines, start[None], dynamics)

    def trace(self, result: Recall, probe: int, every: int | None, most: int | None) -> Trace:
        trace = super().trace(result, probe, every, most)
        if result.dynamics.update != "graded":
            return trace
        passes = self.graded_passes(result.starts[probe], result.dynamics)
        shades = trace.states.astype(np.float64)
        for frame, step in enumerate(trace.steps.tolist()):
            if 0 < step <= len(passes):
                shades[frame] = passes[step - 1]
        return replace(trace, activations=shades)


def _layer_sizes(patterns: Patterns) -> Shape:
    """Count the neurons that the weights lead from, and those that they lead to."""
    return patterns.size, patterns.size if patterns.targets is None else patterns.targets.shape[1]
