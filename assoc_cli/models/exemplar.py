"""The bases of the models that keep the patterns themselves, or that answer in one step."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..arrays import Cells, Indices, Integers, Mask, Numbers, StoredArrays
from ..dynamics.kernel import FIXED_POINT, TIE
from ..dynamics.run import NO_LOG, Log, Run, with_known_cells
from ..dynamics.settings import Dynamics
from ..dynamics.trace import SingleRun, Trace
from ..errors import AssocError, Damaged, listed
from ..nearest.search import Index, first_equals
from ..network import Network, Training
from ..patterns import Patterns
from ..registry import find_rule


class OneStep(Network):
    """A network that maps each probe to its answer. It has no update order, ties or temperature."""

    def answer(self, probes: Cells) -> Cells:
        """Return a new row for each probe, with 0 in any cell that is left undecided.

        A subclass defines this, unless it settles the states in a way of its own.
        """
        raise NotImplementedError

    def settle(
        self, starts: Cells, dynamics: Dynamics, streams: Integers, log: Log = NO_LOG
    ) -> Run:
        states = self.answer(starts).astype(np.int8, copy=False)
        states = with_known_cells(states, starts) if dynamics.clamp else states
        stops, changes = np.where(states.all(axis=1), FIXED_POINT, TIE), (states != starts).sum(1)
        return Run(states, stops, np.minimum(changes, 1), changes, np.empty((len(starts), 0), int))

    def trace(self, run: SingleRun, every: int | None = None, most: int | None = None) -> Trace:
        if every is not None:
            raise AssocError(
                f"`every=` counts single-neuron updates; a {self.model} network makes none."
            )
        return self.frames(run, most)

    def frames(self, run: SingleRun, most: int | None) -> Trace:
        """Return the probe, and its answer if that differs."""
        steps = np.arange(run.steps + 1)
        return Trace(steps, np.array([run.start, run.end])[steps])

    def describe_step(self, dynamics: Dynamics) -> str | None:
        return None

    def resolve(self, dynamics: Dynamics) -> Dynamics:
        self.presented(dynamics.reverse)
        for name in ("update", "order", "tie", "temperature", "gain"):
            if getattr(dynamics, name):
                raise AssocError(
                    f"`{name}=` has no meaning for a {self.model} network, which has no neurons "
                    "to update."
                )
        return replace(dynamics, max_steps=self.step_limit(dynamics.max_steps))

    def step_limit(self, asked: int | None) -> int:
        """Check the limit on steps that was asked for, and return the one that holds."""
        if asked not in (None, 1):
            raise AssocError(
                f"`max_steps=` has no meaning for a {self.model} network, which takes one step."
            )
        return 1

    def one_step_errors(self, dynamics: Dynamics, rows: Indices | slice = slice(None)) -> Mask:
        stored = self.stored[rows]
        return self.run(stored, self.resolve(Dynamics())).states != stored


class Exemplar(Network):
    """A network with a hidden unit for each pattern, whose weights are that pattern.

    Its rules have nothing to learn. They only check their options, which the network then reads.
    """

    keeps_patterns = True
    most_patterns = 200_000

    @classmethod
    def from_rule(cls, patterns: Patterns, training: Training, learned: Any) -> Self:
        return cls(patterns, training)

    @classmethod
    def from_file(
        cls, patterns: Patterns, training: Training, meta: Mapping[str, Any], arrays: StoredArrays
    ) -> Self:
        weights = arrays.array("weights", "if", patterns.cells.shape)
        if not len(patterns) or not np.array_equal(weights, patterns.cells):
            raise Damaged("its weights are not its patterns")
        rule = find_rule(cls.model, training.rule)
        if missing := set(rule.options) - training.options.keys():
            raise Damaged(f"its options lack {listed(sorted(missing))}")
        return cls.from_rule(patterns, training, rule.load()(patterns.cells, **training.options))

    @property
    def weights(self) -> Numbers:
        return self.stored

    def describe_weights(self) -> str:
        return f"{super().describe_weights()}: the patterns themselves"

    @cached_property
    def index(self) -> Index:
        """The patterns, ready to be searched."""
        return Index(self.stored)

    def settle(
        self, starts: Cells, dynamics: Dynamics, streams: Integers, log: Log = NO_LOG
    ) -> Run:
        """Run the states in blocks, as each needs its overlap with every pattern."""
        runs = [
            self.settle_block(starts[rows], dynamics, streams[rows], log)
            for rows in self.index.blocks(max(len(starts), 1))
        ]
        return Run.joined(runs)

    @abstractmethod
    def settle_block(self, starts: Cells, dynamics: Dynamics, streams: Integers, log: Log) -> Run:
        """Run states that are few enough for one table of overlaps."""


class Selector(Exemplar, OneStep):
    """A network that keeps the patterns, and answers in one step."""

    selection = "winner-take-all"

    def settle_block(self, starts: Cells, dynamics: Dynamics, streams: Integers, log: Log) -> Run:
        return OneStep.settle(self, starts, dynamics, streams)

    @cached_property
    def _kinds(self) -> Indices:
        """A number for each pattern's class. With no classes, each pattern is its own."""
        classes = self.patterns.classes
        return first_equals(classes) if classes else np.arange(len(self.patterns))
