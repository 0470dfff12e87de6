"""The steps of `Network.recall` (make probes, corrupt, run, judge), and the `Recall` it returns."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import NONE, Cells, Floats, Indices, Integers, States
from ..display import Table
from ..dynamics.run import Decision, Retrieval, Run
from ..dynamics.settings import Dynamics
from ..dynamics.trace import NeuronUpdate, SingleRun, Trace
from ..errors import counted
from ..network import Network
from ..noise import Corruption
from ..patterns import Patterns
from .judge import OUTCOMES, UNSTORED, Outcome, Verdict, judge
from .probes import Probes, expecting, make_probes


def recall(
    network: Network,
    given: Patterns | ArrayLike | None,
    corruption: Corruption,
    dynamics: Dynamics,
    *,
    y: Patterns | ArrayLike | None,
    mask: Patterns | ArrayLike | None,
    only: Iterable[str] | str | None,
    expect: Iterable[object] | str | bool | None,
    reject: float | None,
) -> "Recall":
    """Make the probes, corrupt them, run them and judge them. See `Network.recall`."""
    dynamics = network.resolve(dynamics)
    by_name = expect is None or expect is True
    probes = make_probes(network, given, dynamics, y=y, mask=mask, by_name=by_name)
    probes = replace(probes, patterns=corruption.of(probes.patterns, dynamics.seed))
    # They are chosen after the noise, so that a probe is the same with or without `only`.
    rows = range(len(probes.patterns)) if only is None else probes.patterns.find(only)
    if not isinstance(expect, bool | None):
        probes = expecting(probes, rows, network.patterns, expect)
    elif only is not None:
        probes = probes.take(rows)
    starts = probes.starts(network, dynamics.reverse)
    fractions = None if probes.magnitudes is None else starts * probes.magnitudes
    verdict = judge(network, dynamics, starts, probes.expected, reject=reject, fractions=fractions)
    return Recall(probes, verdict)


class Comparison(NamedTuple):
    """The frames of a trace against the stored patterns, with a row per frame.

    Attributes:
        distances: see `Recall.layer_distances`.
        overlaps: a column per stored pattern, from -1 to 1.
        nearest: the name of the pattern with the largest overlap; among equals, the reference.
    """

    distances: dict[str, Integers]
    overlaps: Floats
    nearest: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Recall(Table):
    """The results of `Network.recall`. Each array and list has an entry for each probe.

    Attributes:
        presented: the probes, with their known answers.
        verdict: the judge's findings, which know the stored patterns only by position.
    """

    presented: Probes
    verdict: Verdict

    # What was run

    def __len__(self) -> int:
        return len(self.verdict)

    @property
    def network(self) -> Network:
        return self.verdict.network

    @property
    def dynamics(self) -> Dynamics:
        return self.verdict.dynamics

    @property
    def probes(self) -> Patterns:
        """The probes as they were presented, noise and all."""
        return self.presented.patterns

    @property
    def starts(self) -> States:
        """The network's whole state as each probe was presented."""
        return self.verdict.starts

    @property
    def run(self) -> Run | Decision:
        return self.verdict.run

    # Where each run ended

    @property
    def states(self) -> States:
        """The final states; for a BAM, the X layer."""
        return self.run.states[:, self.network.layers[0].cells]

    @property
    def y(self) -> Cells | None:
        """A BAM's final Y layer."""
        _, *others = self.network.layers
        return self.run.states[:, others[0].cells] if others else None

    @property
    def activations(self) -> Floats | None:
        """The final activations of tanh neurons, from -1 to 1; for a BAM, X's and then Y's."""
        return self.run.activations if isinstance(self.run, Run) else None

    @property
    def restored(self) -> Patterns:
        """The final states as patterns, under the probes' names. A BAM's Y layer is the target.

        A continuous network gives its pictures in their stored size, shades and colours.
        """
        if isinstance(self.run, Retrieval):
            return self._restored_shades
        own, y = self.network.patterns, self.y
        return replace(
            self.probes,
            cells=self.states.copy(),
            shape=own.shape,
            targets=None if y is None else y.copy(),
            target_shape=own.target_shape,
            notes=(),
            preparation=own.preparation,
            column_names=own.column_names,
            target_names=own.target_names,
        )

    @cached_property
    def _restored_shades(self) -> Patterns:
        assert isinstance(self.run, Retrieval) and self.probes.shades is not None
        restored = self.probes.with_shades(self.run.restore(self.probes.shades))
        return replace(restored, notes=(), column_names=self.network.patterns.column_names)

    @property
    def steps(self) -> Integers:
        """How many steps each run took."""
        return self.run.steps

    @cached_property
    def energies(self) -> Floats | None:
        """The energy of each final state, if the network has one."""
        run = self.run
        return run.energies if isinstance(run, Retrieval) else self.network.energy(run.states)

    @property
    def outcomes(self) -> list[str]:
        """Each probe's `Outcome` as a word in lower case, such as recalled or spurious."""
        return [OUTCOMES[code] for code in self.verdict.codes.tolist()]

    @property
    def matches(self) -> list[str | None]:
        """The stored pattern that each probe reached, or reached the inverse of."""
        positions = np.where(self.verdict.is_rejected, NONE, self.verdict.reached)
        return _looked_up(self.network.patterns.names, positions)

    @property
    def nearest(self) -> list[str | None]:
        """The stored pattern that is nearest to where each run ended."""
        return _looked_up(self.network.patterns.names, self.verdict.closest.position)

    @property
    def classes(self) -> list[Any]:
        """The class of each nearest pattern, as it was given; None if rejected or classes tie."""
        classes, verdict = self.network.patterns.classes, self.verdict
        if classes is None:
            return [None] * len(self)
        return _looked_up(classes, np.where(verdict.has_answer, verdict.closest.position, NONE))

    @property
    def mixtures(self) -> list[str | None]:
        """Where a run ended on the majority of three patterns, its formula, as in +A-B+C."""
        return self.verdict.mixtures

    @property
    def distances(self) -> Integers:
        """Hamming distances to the nearest stored patterns, over both layers of a BAM."""
        return self.verdict.distances

    @property
    def probe_distances(self) -> Integers:
        """How many of each probe's known cells differ from its match, or else from the nearest."""
        return self.verdict.probe_distances

    @property
    def overlaps(self) -> Floats:
        """The overlap with the expected pattern, or else the nearest, from -1 to 1."""
        return self.verdict.overlaps

    # The score

    @property
    def expected(self) -> list[Any]:
        """The stored pattern, or with classes the class, that each probe should reach."""
        own, positions = self.network.patterns, self.presented.expected
        names = _looked_up(own.classes or own.names, np.maximum(positions, NONE))
        for row in np.flatnonzero(positions == UNSTORED).tolist():
            names[row] = (self.probes.classes or self.probes.names)[row]
        return names

    @property
    def recalled(self) -> int:
        """How many probes have the outcome recalled, whether or not their answer is known."""
        return int((self.verdict.codes == Outcome.RECALLED).sum())

    @property
    def judged(self) -> int:
        """How many probes have a known answer."""
        return int((self.presented.expected != NONE).sum())

    @property
    def correct(self) -> int:
        """How many of those got it."""
        return int(self.verdict.is_correct.sum())

    @property
    def rate(self) -> float | None:
        """The share of the probes with a known answer that got it, or None if there are none."""
        return self.correct / self.judged if self.judged else None

    @property
    def balanced_rate(self) -> float | None:
        """With classes, the mean of each expected class's own rate, so that a rare one counts."""
        rates = [row.get(name, 0) / sum(row.values()) for name, row in self.confusion.items()]
        return sum(rates) / len(rates) if rates else None

    @property
    def confusion(self) -> dict[Any, dict[Any, int]]:
        """With classes, how often each expected class was found as each class, or as None."""
        table: dict[Any, dict[Any, int]] = {}
        if self.network.patterns.classes:
            pairs = Counter(zip(self.expected, self.classes, strict=True))
            for (expected, found), count in pairs.items():
                if expected is not None:
                    table.setdefault(expected, {})[found] = count
        return table

    def with_text_classes(self) -> "Recall":
        """Return the same result with its classes as reports write them."""
        presented = replace(self.presented, patterns=self.probes.with_text_classes())
        return Recall(presented, replace(self.verdict, network=self.network.with_text_classes()))

    # The trajectory of one probe

    def trace(self, probe: int = 0, *, every: int | None = None, most: int | None = None) -> Trace:
        """Return one probe's trajectory: each step, or each `every`-th single update.

        `most` thins it evenly to that many frames, keeping the first and the last.
        """
        return self.network.trace(self.single_run(probe), every, most)

    def explain(self, probe: int = 0) -> list[NeuronUpdate]:
        """Return every update of one probe, including the last sweep that changes nothing."""
        run = self.single_run(probe)
        self.network.check_explainable(self.dynamics, self.steps[[probe]])
        return self.network.explain(run)

    def single_run(self, probe: int) -> SingleRun:
        """Return all that the network needs to make one probe's run again."""
        run = self.run
        fractions = None if self.verdict.fractions is None else self.verdict.fractions[probe]
        stop, steps, changes = (
            int(column[probe]) for column in (run.stops, run.steps, run.changes)
        )
        return SingleRun(
            self.dynamics, self.starts[probe], run.states[probe], stop, steps, changes, fractions
        )

    @property
    def references(self) -> Indices:
        """What each probe's way is measured against: its expected pattern, or else the nearest.

        With classes it is always the nearest at the end, as no one example is the answer.
        """
        verdict = self.verdict
        return verdict.closest.position if self.network.patterns.classes else verdict.references

    def compare(self, probe: int, states: States) -> Comparison | None:
        """Compare states on one probe's way with the stored patterns, if there are any."""
        network = self.network
        if not len(network.patterns):
            return None
        reference = self.references[probe]
        table = network.space.overlap_table(states, network.stored)
        is_reference = table[:, reference] == table.max(axis=1)
        nearest = np.where(is_reference, reference, table.argmax(axis=1))
        names = [network.patterns.names[at] for at in nearest]
        return Comparison(self.layer_distances(states, reference), table, names)

    def layer_distances(self, states: States, patterns: Indices) -> dict[str, Integers]:
        """Return each layer's distance to these stored patterns, under its heading in a table."""
        wrong = self.network.space.differences(states, self.network.stored[patterns])
        distances = {}
        for layer in self.network.layers:
            heading = f"{layer.name} distance" if layer.name else "distance"
            distances[heading] = wrong[:, layer.cells].sum(axis=1)
        return distances

    def __repr__(self) -> str:
        if self.judged == len(self):
            verb = "classified right" if self.network.patterns.classes else "recalled"
            return f"<Recall: {self.correct:,} of {len(self):,} {verb}>"
        return f"<Recall: {counted(len(self), 'probe')}, {self.judged:,} with a known answer>"


def _looked_up(names: tuple[Any, ...], positions: Indices) -> list[Any]:
    """Return the names at these positions, with None for NONE."""
    return np.array([*names, None], object).take(positions).tolist()
