"""What came of a batch of probes, and how it is scored against the answers that are known."""

from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import NONE, Cells, Numbers
from ..dynamics import kernel
from ..dynamics.run import Decision
from ..dynamics.settings import Dynamics
from ..errors import AssocError, check_range, counted
from ..nearest.search import find_mixtures
from .endings import Endings, looked_up
from .explain import NeuronUpdate, explain
from .probes import UNSTORED, Probes
from .trace import Trace

if TYPE_CHECKING:
    from ..network import Network


class Outcome(IntEnum):
    """How a run ended."""

    RECALLED = 0  # on a stored pattern, the expected one or one of its class if that is known
    WRONG = 1  # on another stored pattern
    INVERSE = 2
    SPURIOUS = 3
    UNDECIDED = 4  # unknown cells remain, or winners tie
    CYCLE = 5
    LIMIT = 6
    REJECTED = 7  # too far from its probe
    FIXED = 8  # at a fixed point of a network that stores nothing


OUTCOMES = tuple(outcome.name.lower() for outcome in Outcome)


@dataclass(frozen=True, eq=False, repr=False)
class Recall(Endings):
    """The results of `Network.recall`. Each array and list has an entry for each probe.

    Scores are worked out when they are first asked for.

    Attributes:
        reject: the share of a probe's known cells that may differ from its result.
    """

    reject: float | None = None

    @classmethod
    def of(
        cls,
        network: "Network",
        dynamics: Dynamics,
        probes: Probes,
        streams: Numbers | None = None,
        *,
        reject: float | None = None,
    ) -> "Recall":
        """Run the probes under resolved dynamics."""
        check_range("reject", reject, 0, 1)
        if reject is not None and not len(network.patterns):
            raise AssocError("`reject=` compares probes with stored patterns, and there are none.")
        starts = probes.starts(network, dynamics.reverse)
        return cls(
            network, dynamics, probes, starts, network.run(starts, dynamics, streams), reject
        )

    def trace(self, probe: int = 0, *, every: int | None = None, most: int | None = None) -> Trace:
        """Retrace the way that one probe took: each step, or each `every`-th single update.

        `most` thins it evenly to that many frames, keeping the first and the last.
        """
        return self.network.trace(self, probe, every, most)

    def explain(self, probe: int = 0) -> list[NeuronUpdate]:
        """Return one probe's working: every update, down to the sweep that confirms its rest."""
        return explain(self, probe)

    # What each run reached

    @cached_property
    def codes(self) -> Numbers:
        """Each probe's `Outcome`."""
        return np.where(self._is_rejected, Outcome.REJECTED, self._outcomes_before_rejection)

    @property
    def outcomes(self) -> list[str]:
        """Each probe's `Outcome` as a word in lower case, such as recalled or spurious."""
        return [OUTCOMES[code] for code in self.codes.tolist()]

    @property
    def matches(self) -> list[str | None]:
        """The stored pattern that each probe reached, or reached the inverse of."""
        return looked_up(
            self.network.patterns.names, np.where(self._is_rejected, NONE, self._reached)
        )

    @cached_property
    def mixtures(self) -> list[str | None]:
        """Where a run rests or hovers at the majority of three patterns, its formula: +A-B+C."""
        astray = Outcome.LIMIT if self.dynamics.temperature else Outcome.SPURIOUS
        (rows,) = ((self.codes == astray) & ~self._is_disordered).nonzero()
        found = find_mixtures(
            self.judged_states[rows], self.network.stored, self.network.patterns.names
        )
        formulas = {int(rows[at]): formula for at, formula in found.items()}
        return [formulas.get(row) for row in range(len(self))]

    @property
    def classes(self) -> list[str | None]:
        """The class of each nearest pattern, unless the result is rejected or classes tie."""
        classes = self.network.patterns.classes
        if classes is None:
            return [None] * len(self)
        return looked_up(classes, np.where(self._has_answer, self.closest.position, NONE))

    # How near it is

    @cached_property
    def probe_distances(self) -> Numbers:
        """How many of each probe's known cells differ from its match, or else from the nearest."""
        positions = np.where(self._reached == NONE, self.closest.position, self._reached)
        return (self.starts == -self._stored(positions)).sum(axis=1, dtype=np.int32)

    @cached_property
    def references(self) -> Numbers:
        """What each probe is measured against: the expected pattern, or else the nearest."""
        expected = self.presented.expected
        return np.where((expected < 0) | self._is_as_expected, self.closest.position, expected)

    @cached_property
    def wrong_bits(self) -> Numbers:
        """How many cells of each judged state differ from its reference."""
        references = self._stored(self.references)
        return (self.judged_states != references).sum(axis=1, dtype=np.int32)

    @cached_property
    def overlaps(self) -> Numbers:
        """The overlap with the reference, from -1 to 1; under a temperature, its mean over time."""
        references = self._stored(self.references)
        if not self.dynamics.temperature:
            return (self.run.states * references).sum(axis=1, dtype=np.int32) / references.shape[1]
        return (self.run.totals * references).sum(axis=1) / (references.shape[1] * self.steps)

    def _stored(self, positions: Numbers) -> Cells:
        if not len(self.network.patterns):
            raise AssocError("This network stores no patterns to compare its results with.")
        return self.network.stored[positions]

    # Whether it is right

    @property
    def expected(self) -> list[str | None]:
        """The stored pattern, or with classes the class, that each probe should reach."""
        own, positions = self.network.patterns, self.presented.expected
        names = looked_up(own.classes or own.names, np.maximum(positions, NONE))
        for row in np.flatnonzero(positions == UNSTORED).tolist():
            names[row] = (self.probes.classes or self.probes.names)[row]
        return names

    @cached_property
    def is_correct(self) -> Numbers:
        """Whether each probe has a known answer, and got it. A class may be right from nearby."""
        arrived = (
            self._has_answer if self.network.patterns.classes else self.codes == Outcome.RECALLED
        )
        return arrived & self._is_as_expected

    @property
    def recalled(self) -> int:
        """How many probes have the outcome recalled, whether or not their answer is known."""
        return int((self.codes == Outcome.RECALLED).sum())

    @property
    def judged(self) -> int:
        """How many probes have a known answer."""
        return int((self.presented.expected != NONE).sum())

    @property
    def correct(self) -> int:
        """How many of those got it."""
        return int(self.is_correct.sum())

    @property
    def rate(self) -> float | None:
        """The share of the probes with a known answer that got it, or None if there are none."""
        return self.correct / self.judged if self.judged else None

    @property
    def confusion(self) -> dict[str, dict[str | None, int]]:
        """With classes, how often each expected class was found as each class, or as None."""
        table: dict[str, dict[str | None, int]] = {}
        pairs = (
            zip(self.expected, self.classes, strict=True) if self.network.patterns.classes else ()
        )
        for (expected, found), count in Counter(pairs).items():
            if expected is not None:
                table.setdefault(expected, {})[found] = count
        return table

    @cached_property
    def _is_as_expected(self) -> Numbers:
        """Whether the nearest pattern is the expected one, or is of its class."""
        expected, found = self.presented.expected, self.closest.position
        if self.network.patterns.classes:
            numbers = self._class_numbers
            return (expected >= 0) & (numbers[np.maximum(expected, 0)] == numbers[found])
        return (expected >= 0) & (expected == found)

    @cached_property
    def _outcomes_before_rejection(self) -> Numbers:
        """Each line overrules those above it."""
        stops, closest, is_warm = self.run.stops, self.closest, bool(self.dynamics.temperature)
        exact, (strays,) = closest.distance == 0, closest.distance.nonzero()
        at_rest = Outcome.SPURIOUS if len(self.network.patterns) else Outcome.FIXED
        # A warm network never rests, so the limit is its outcome only when it is on no pattern.
        codes = np.full(len(self), Outcome.LIMIT if is_warm else at_rest, np.int64)
        codes[closest.inverted != NONE] = Outcome.INVERSE
        codes[exact] = Outcome.WRONG
        codes[exact & ((self.presented.expected == NONE) | self._is_as_expected)] = Outcome.RECALLED
        codes[strays[~self.run.states[strays].all(axis=1)]] = Outcome.UNDECIDED
        codes[(stops == kernel.TIE) | (exact & self._is_tie)] = Outcome.UNDECIDED
        codes[self._is_disordered if is_warm else stops == kernel.LIMIT] = Outcome.LIMIT
        codes[stops == kernel.CYCLE] = Outcome.CYCLE
        return codes

    @property
    def _reached(self) -> Numbers:
        """The pattern that each run is on, or is on the inverse of, or NONE."""
        run = self.run
        if isinstance(run, Decision) and (run.stops[self._unnamed] == kernel.TIE).all():
            return np.where(run.distances, NONE, run.winners)  # with no need of the states
        codes, closest = self._outcomes_before_rejection, self.closest
        inverted = np.where(codes == Outcome.INVERSE, closest.inverted, NONE)
        return np.where(codes <= Outcome.WRONG.value, closest.position, inverted)

    @cached_property
    def _is_rejected(self) -> Numbers:
        if self.reject is None:
            return np.zeros(len(self), bool)
        known = np.count_nonzero(self.starts, axis=1)
        return (known == 0) | (self.probe_distances / np.maximum(known, 1) > self.reject)

    @property
    def _has_answer(self) -> Numbers:
        return ~(self._is_rejected | self._is_tie | self._is_disordered) & self.run.states.any(
            axis=1
        )

    def __repr__(self) -> str:
        if self.judged == len(self):
            verb = "classified right" if self.network.patterns.classes else "recalled"
            return f"<Recall: {self.correct:,} of {len(self):,} {verb}>"
        return f"<Recall: {counted(len(self), 'probe')}, {self.judged:,} with a known answer>"
