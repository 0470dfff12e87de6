"""The base of the models that are made of pairwise weights and thresholds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..arrays import Cells, Floats, Indices, Integers, Mask, Numbers, Shape, StoredArrays
from ..dynamics import pairwise
from ..dynamics.pairwise import PairwiseEngines
from ..dynamics.run import NO_LOG, TIE_STATES, Log, Run
from ..dynamics.settings import Dynamics
from ..dynamics.trace import (
    NeuronUpdate,
    SingleRun,
    Trace,
    check_working_fits,
    retrace_tanh,
    tanh_updates,
)
from ..errors import check_choice, counted
from ..network import Network, Training
from ..patterns import Patterns
from ..registry import find_rule
from ..weights.assembly import Learned, as_learned, assemble, same_in_binary_units
from ..weights.on_disk import read_wiring, wiring_arrays
from ..weights.wiring import Wiring
from .worked_updates import count_updates, work_through, work_through_tanh


@dataclass(frozen=True, eq=False, repr=False)
class Pairwise(Network):
    """A network whose recall uses its `wiring` alone, and never the stored patterns."""

    explained_by = "fields"

    wiring: Wiring

    @classmethod
    def from_rule(cls, patterns: Patterns, training: Training, learned: Any) -> Self:
        """Take a `Learned`, or the textbook's matrix, or that matrix and its thresholds."""
        whole = _weights_shape(patterns, two_layers=False)
        is_whole = isinstance(learned, Learned) and learned.weights.shape == whole
        two_layers = cls.takes_targets and not is_whole
        learned = as_learned(learned, _weights_shape(patterns, two_layers), two_layers=two_layers)
        update = training.update or (None if learned.annealing is None else "graded")
        wiring = cls._wiring(learned, training, two_layers)
        return cls(patterns, replace(training, notes=learned.notes, update=update), wiring)

    @classmethod
    def _wiring(cls, learned: Learned, training: Training, two_layers: bool) -> Wiring:
        options = training.options
        threshold, units = options.get("threshold"), options.get("units", "bipolar")
        check_choice("units", units, ("bipolar", "binary"))
        wiring = assemble(
            learned,
            two_layers=two_layers,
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
        two_layers = cls.takes_targets and not meta.get("intraconnected")
        inputs, outputs = _weights_shape(patterns, two_layers)
        wiring = read_wiring(arrays, inputs, outputs if two_layers else None, meta["divisor"])
        is_binary = training.options.get("units") == "binary"
        return cls(patterns, training, replace(wiring, binary=is_binary))

    @property
    def weights(self) -> Numbers:
        return self.wiring.textbook_matrix()

    @property
    def weights_shape(self) -> Shape:
        return self.wiring.forward.shape

    @property
    def thresholds(self) -> Floats:
        """One for each neuron; a BAM's X layer comes first."""
        return self.wiring.textbook_thresholds()

    def describe_weights(self) -> str:
        rows, columns = self.weights_shape
        if self.wiring.factored:
            return f"{rows}x{columns} matrix, kept as its factors"
        return f"{rows}x{columns} matrix ({counted(rows * columns, 'weight')})"

    @property
    def turns(self) -> int:
        return len(self.wiring.layers)

    @property
    def descends(self) -> bool:
        return self.wiring.descends

    @property
    def is_large(self) -> bool:
        return self.wiring.factored

    @property
    def is_binary(self) -> bool:
        return self.wiring.binary

    @property
    def has_energy(self) -> bool:
        return self.wiring.symmetric

    def energy(self, states: Cells) -> Floats | None:
        return self.wiring.energy(states) if self.has_energy else None

    def margins(self) -> Floats:
        return self.wiring.margins(self.stored).min(axis=1)

    def one_step_errors(self, dynamics: Dynamics, rows: Indices | slice = slice(None)) -> Mask:
        stored, tie = self.stored[rows], dynamics.tie or self.training.tie
        margins = self.wiring.margins(stored)
        return (margins < 0) | ((margins == 0) & np.equal(stored, -TIE_STATES[tie]))

    @cached_property
    def _engines(self) -> PairwiseEngines:
        return PairwiseEngines(self.wiring)

    def settle(
        self, starts: Cells, dynamics: Dynamics, streams: Integers, log: Log = NO_LOG
    ) -> Run:
        return pairwise.settle(self._engines, starts, dynamics, streams, log)

    def advance(self, states: Cells, dynamics: Dynamics) -> Cells:
        steps = self.turns - 1 + (self.turns if dynamics.update == "sync" else 1)
        one_more, streams = replace(dynamics, max_steps=steps), self.streams(states, dynamics)
        return pairwise.resume(self._engines, states.copy(), one_more, streams).states

    def trace(self, run: SingleRun, every: int | None = None, most: int | None = None) -> Trace:
        if run.dynamics.gain:
            trace = retrace_tanh(self._tanh_updates(run), run, self.turns - 1, every, most)
            return replace(trace, energies=self.energy(trace.states))
        trace = super().trace(run, every, most)
        if run.dynamics.update != "graded":
            return trace
        passes = pairwise.activations(self._engines, run.start[None], run.dynamics)
        activations = trace.states.astype(np.float64)
        for frame, step in enumerate(trace.steps.tolist()):
            if 0 < step <= len(passes):
                activations[frame] = passes[step - 1]
        return replace(trace, activations=activations)

    def check_explainable(self, dynamics: Dynamics, steps: Integers) -> None:
        neurons = self.stored.shape[1]
        check_working_fits(count_updates(dynamics, steps, neurons), neurons)

    def explain(self, run: SingleRun) -> list[NeuronUpdate]:
        if run.dynamics.gain:
            return work_through_tanh(self, self.wiring, run, self._tanh_updates(run))
        return work_through(self, self.wiring, run)

    def _tanh_updates(self, run: SingleRun) -> Floats:
        return tanh_updates(self._engines.tanh, run, self.streams(run.start[None], run.dynamics))


def _weights_shape(patterns: Patterns, two_layers: bool) -> Shape:
    """Count the neurons that the weights lead from, and those that they lead to."""
    outputs = 0 if patterns.targets is None else patterns.targets.shape[1]
    return (patterns.size, outputs) if two_layers else (patterns.size + outputs,) * 2
