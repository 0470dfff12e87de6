"""The one judge of whether a run came back. Every command that scores a run asks here.

A run is right in one of three ways:

- Exactly: it comes to rest on the expected pattern.
- By class or code: the stored pattern nearest to its end is of the expected class. Where a BAM's
  patterns share codes, it rests with the expected code in Y, or from Y, on any pair with that code.
- By its mean over time: under a temperature it never rests, and must hover around the pattern.

Real values are never judged by a threshold on their error: see `RetrievalVerdict`.

`Verdict.is_correct` is that test, and `Verdict.codes` names each outcome. `Verdict.came_back` is
the looser test of a capacity study, which allows a few wrong bits.
"""

from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..arrays import NONE, Cells, Floats, Indices, Integers, Mask, States, as_cells
from ..dynamics import kernel
from ..dynamics.run import Decision, Retrieval, Run
from ..dynamics.settings import Dynamics
from ..errors import AssocError, check_range
from ..nearest.search import (
    Index,
    Nearest,
    between_kinds,
    ceiling,
    find_mixtures,
    kinds_of,
    nearest,
)
from ..network import Network

UNSTORED = -2
"""In place of an expected pattern: the probe's class is known, and the network lacks it."""

LEAST_OVERLAP = 0.5
"""Under a temperature, retrieval needs a mean overlap above this, that of a mixture of three."""


class Outcome(IntEnum):
    """How a run ended."""

    RECALLED = 0  # on a stored pattern, the expected one or one of its class or code
    WRONG = 1  # on another stored pattern
    INVERSE = 2
    SPURIOUS = 3
    UNDECIDED = 4  # unknown cells remain, or winners tie
    CYCLE = 5
    LIMIT = 6
    REJECTED = 7  # too far from its probe
    FIXED = 8  # at a fixed point of a network that stores nothing


OUTCOMES = tuple(outcome.name.lower() for outcome in Outcome)


def judge(
    network: Network,
    dynamics: Dynamics,
    starts: States,
    expected: Indices,
    streams: Integers | None = None,
    *,
    reject: float | None = None,
    fractions: Floats | None = None,
) -> "Verdict":
    """Run the network from `starts`, and return a `Verdict` on where each run ends.

    `dynamics` must have been through `Network.resolve`. `Verdict` describes the other arguments.
    """
    check_range("reject", reject, 0, 1)
    if reject is not None and not len(network.patterns):
        raise AssocError("`reject=` compares probes with stored patterns, and there are none.")
    run = network.run(starts if fractions is None else fractions, dynamics, streams)
    kind = RetrievalVerdict if isinstance(run, Retrieval) else Verdict
    return kind(network, dynamics, starts, run, expected, reject, fractions)


def judge_ends(
    network: Network, dynamics: Dynamics, ends: Cells, stops: Integers, expected: Indices
) -> "Verdict":
    """Judge runs with no temperature, of which only the last states and the `stops` are known."""
    zeros = np.zeros(len(ends), np.int64)
    run = Run(ends, stops, zeros, zeros, np.empty((len(ends), 0), np.int64))
    return Verdict(network, dynamics, ends, run, expected)


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """Where a batch of runs ended, and whether that is right. Each array has an entry per run.

    Nothing is worked out until it is asked for.

    Attributes:
        starts: the network's whole state as each probe was presented.
        expected: the position of a stored pattern that is right, or NONE, or UNSTORED.
        reject: the share of a probe's known cells that may differ from its result.
        fractions: the activations that tanh neurons started from, of which `starts` are the signs.
    """

    network: Network
    dynamics: Dynamics
    starts: States
    run: Run | Decision
    expected: Indices
    reject: float | None = None
    fractions: Floats | None = None

    def __len__(self) -> int:
        return len(self.starts)

    # Whether each run is right

    @cached_property
    def is_correct(self) -> Mask:
        """Whether each probe has a known answer, and got it."""
        has_classes = self.network.patterns.classes
        arrived = self.has_answer if has_classes else self.codes == Outcome.RECALLED
        return arrived & self._is_as_expected

    def came_back(self, max_error: float, must_rest: bool = True) -> Mask:
        """Tell which runs came to rest with at most this share of wrong bits, as capacity asks.

        A few wrong bits may be all that a sparse pattern has, or all that parts it from another. So
        in every layer, the state must be nearer to its own pattern than to any other, or to blank.
        Without `must_rest`, a run that was still moving is judged by where it stopped.
        """
        network = self.network
        passes = self.is_within(max_error) & ~self._is_disordered
        if must_rest:
            passes &= ~self.is_moving
        if network.patterns.classes:
            passes &= self.is_correct
        for layer in network.layers:
            (rows,) = (passes & (self.wrong_bits > 0)).nonzero()
            if not len(rows):
                break
            stored = network.stored[:, layer.cells]
            rivals = np.vstack([stored, np.full_like(stored[:1], -1), np.ones_like(stored[:1])])
            kinds = kinds_of(rivals)
            if self._is_by_kind:
                kinds = np.append(network.answers, [len(rivals)] * 2)[kinds]
            states = np.ascontiguousarray(self.states[rows, layer.cells])
            passes[rows] = ceiling(states, rivals, self.expected[rows], kinds) == 1
        return passes | self.is_correct if network.shares_codes else passes

    def is_within(self, max_error: float) -> Mask:
        """Tell which runs ended with at most this share of wrong bits, read as a decimal."""
        return self.wrong_bits <= int(Decimal(str(max_error)) * self.network.stored.shape[1])

    @cached_property
    def codes(self) -> Integers:
        """Each run's `Outcome`."""
        return np.where(self.is_rejected, Outcome.REJECTED, self._codes_before_rejection)

    @cached_property
    def _codes_before_rejection(self) -> Integers:
        """Classify each run's ending. Later assignments take precedence over earlier ones."""
        stops, closest, is_warm = self.run.stops, self.closest, bool(self.dynamics.temperature)
        exact = (closest.distance == 0) | (self._codes_reached != NONE)
        (strays,) = closest.distance.nonzero()
        at_rest = Outcome.SPURIOUS if len(self.network.patterns) else Outcome.FIXED
        # A warm network never rests, so the limit is its outcome only when it is on no pattern.
        codes = np.full(len(self), Outcome.LIMIT if is_warm else at_rest, np.int64)
        codes[closest.inverted != NONE] = Outcome.INVERSE
        codes[exact] = Outcome.WRONG
        codes[exact & ((self.expected == NONE) | self._is_as_expected)] = Outcome.RECALLED
        codes[strays[~self.run.states[strays].all(axis=1)]] = Outcome.UNDECIDED
        codes[(stops == kernel.TIE) | (exact & self._is_tie)] = Outcome.UNDECIDED
        codes[self._is_disordered | self.is_cut_short] = Outcome.LIMIT
        codes[stops == kernel.CYCLE] = Outcome.CYCLE
        return codes

    @cached_property
    def _is_as_expected(self) -> Mask:
        """Whether the nearest pattern is the expected one, or has its class or code."""
        expected, found = self.expected, self.closest.position
        if self._is_by_kind:
            answers = self.network.answers
            return (expected >= 0) & (answers[np.maximum(expected, 0)] == answers[found])
        return (expected >= 0) & (expected == found)

    @property
    def has_answer(self) -> Mask:
        """Whether each run points to one class, even if it ended on no stored pattern."""
        is_void = self.is_rejected | self._is_tie | self._is_disordered
        return ~is_void & self.run.states.any(axis=1)

    @cached_property
    def is_cut_short(self) -> Mask:
        """Whether the step limit stopped a run that had no temperature, and was still moving."""
        return np.logical_and(self.run.stops == kernel.LIMIT, not self.dynamics.temperature)

    @property
    def is_moving(self) -> Mask:
        """Whether a run with no temperature did not come to rest: it cycles, or was cut short."""
        return np.logical_or(self.is_cut_short, self.run.stops == kernel.CYCLE)

    @cached_property
    def is_rejected(self) -> Mask:
        if self.reject is None:
            return np.zeros(len(self), bool)
        known = self.network.space.known(self.starts).sum(axis=1)
        return (known == 0) | (self.probe_distances / np.maximum(known, 1) > self.reject)

    @cached_property
    def _is_tie(self) -> Mask:
        """Whether a run left winners tied, or ended as near to one class as to another."""
        is_tie, rows = self.run.stops == kernel.TIE, self._to_look_up
        if self.network.patterns.classes:
            index, states = Index(self.network.stored), self.states[rows]
            leaders = index.leaders(states)
            is_tie[rows] |= between_kinds(index, states, leaders, self.network.answers)
        return is_tie

    @property
    def _is_by_kind(self) -> bool:
        return bool(self.network.patterns.classes) or self.network.shares_codes

    @cached_property
    def _codes_reached(self) -> Indices:
        """For each run that is judged by its code, the first pair that has that code, or NONE."""
        network = self.network
        if not network.shares_codes or self.dynamics.reverse:
            return np.full(len(self), NONE)
        x, y = (layer.cells for layer in network.layers)
        found = nearest(np.ascontiguousarray(self.states[:, y]), network.presented(True).cells)
        is_judged = (self.expected != NONE) & self.starts[:, x].any(axis=1)
        return np.where(is_judged & (found.distance == 0), found.position, NONE)

    # Where each run ended

    @cached_property
    def states(self) -> States:
        """The states that are judged: the final ones, or those that warm runs hovered around."""
        if not self.dynamics.temperature:
            return self.run.states
        return _steady_states(self._time_averages, self.network.stored)

    @cached_property
    def closest(self) -> Nearest:
        """Where each judged state lies among the stored patterns, or among those with its code."""
        stored, run, rows = self.network.stored, self.run, self._to_look_up
        # Among classes, letting the expected one win a tie would flatter the accuracy.
        preferred = None if self.network.patterns.classes else self.expected[rows]
        found = nearest(self.states[rows], stored, preferred)
        if not isinstance(run, Decision):
            return self._within_codes(found) if self.network.shares_codes else found
        closest = Nearest(run.winners.copy(), run.distances.copy(), np.full(len(self), NONE))
        for whole, part in zip(closest, found, strict=True):
            whole[rows] = part
        return closest

    def _within_codes(self, found: Nearest) -> Nearest:
        """Where the nearest pair lacks the code that a run reached, take the nearest with it."""
        reached, codes = self._codes_reached, kinds_of(self.network.presented(True).cells)
        for code in np.unique(reached[(reached != NONE) & (reached != codes[found.position])]):
            rows, members = reached == code, np.flatnonzero(codes == code)
            own = nearest(self.states[rows], self.network.stored[members])
            found.position[rows], found.distance[rows] = members[own.position], own.distance
        return found

    @property
    def _to_look_up(self) -> Indices | slice:
        """The runs for which the network named no winner, so that a search must find it."""
        run = self.run
        return np.flatnonzero(run.winners == NONE) if isinstance(run, Decision) else slice(None)

    @property
    def reached(self) -> Indices:
        """The stored pattern that each run is on, or is on the inverse of, or NONE."""
        run = self.run
        if isinstance(run, Decision) and (run.stops[self._to_look_up] == kernel.TIE).all():
            return np.where(run.distances, NONE, run.winners)  # with no need to build the states
        codes, closest = self._codes_before_rejection, self.closest
        inverted = np.where(codes == Outcome.INVERSE, closest.inverted, NONE)
        return np.where(codes <= Outcome.WRONG.value, closest.position, inverted)

    @cached_property
    def mixtures(self) -> list[str | None]:
        """The formula, such as +A-B+C, of each run that ends in a mixture of three patterns."""
        astray = Outcome.LIMIT if self.dynamics.temperature else Outcome.SPURIOUS
        (rows,) = ((self.codes == astray) & ~self._is_disordered).nonzero()
        found = find_mixtures(self.states[rows], self.network.stored, self.network.patterns.names)
        formulas = {int(rows[at]): formula for at, formula in found.items()}
        return [formulas.get(row) for row in range(len(self))]

    # How near each run is

    @cached_property
    def references(self) -> Indices:
        """What each run is measured against: the expected pattern, or else the nearest."""
        is_nearest = (self.expected < 0) | self._is_as_expected
        return np.where(is_nearest, self.closest.position, self.expected)

    @cached_property
    def wrong_bits(self) -> Integers:
        """How many cells of each judged state differ from its reference."""
        wrong = self.network.space.differences(self.states, self._stored(self.references))
        return wrong.sum(axis=1, dtype=np.int32)

    @cached_property
    def overlaps(self) -> Floats:
        """The overlap with the reference, from -1 to 1; under a temperature, its mean over time.

        That of tanh neurons is taken from their activations, and not from the signs.
        """
        references, run = self._stored(self.references), self.run
        if isinstance(run, Run) and run.activations is not None:
            return (run.activations * references).mean(axis=1)
        if not self.dynamics.temperature:
            return self.network.space.overlaps(run.states, references)
        return (run.totals * references).sum(axis=1) / (references.shape[1] * run.steps)

    @property
    def distances(self) -> Integers:
        """The Hamming distance from each final state to the nearest stored pattern."""
        if not (self.dynamics.temperature and len(self.network.patterns)):
            return self.closest.distance
        return (self.run.states != self.network.stored[self.closest.position]).sum(axis=1)

    @cached_property
    def probe_distances(self) -> Integers:
        """How many of each probe's known cells differ from what it reached, or else the nearest."""
        positions = np.where(self.reached == NONE, self.closest.position, self.reached)
        space, starts = self.network.space, self.starts
        wrong = space.differences(starts, self._stored(positions)) & space.known(starts)
        return wrong.sum(axis=1, dtype=np.int32)

    def _stored(self, positions: Indices) -> States:
        if not len(self.network.patterns):
            raise AssocError("This network stores no patterns to compare its results with.")
        return self.network.stored[positions]

    # Under a temperature

    @property
    def _time_averages(self) -> Floats:
        """Each neuron's mean state over the sweeps."""
        return self.run.totals / self.run.steps[:, None]

    @cached_property
    def _is_disordered(self) -> Mask:
        """Whether a run under a temperature is paramagnetic: its mean |<s_i>| is at most 1/2."""
        if not self.dynamics.temperature:
            return np.zeros(len(self), bool)
        return np.abs(self._time_averages).mean(axis=1) <= LEAST_OVERLAP


class RetrievalVerdict(Verdict):
    """The verdict on real values. A run is on the pattern that the network says it came back to."""

    run: Retrieval

    def came_back(self, max_error: float, must_rest: bool = True) -> Mask:
        return self.is_correct

    @cached_property
    def _codes_before_rejection(self) -> Integers:
        is_right = (self.expected == NONE) | self._is_as_expected
        arrived = self.run.arrived
        endings = [arrived & is_right, arrived, self._is_tie, self.is_cut_short]
        outcomes = [Outcome.RECALLED, Outcome.WRONG, Outcome.UNDECIDED, Outcome.LIMIT]
        return np.select(endings, outcomes, Outcome.SPURIOUS)

    @property
    def has_answer(self) -> Mask:
        return ~(self.is_rejected | self._is_tie)

    @cached_property
    def _is_tie(self) -> Mask:
        return self.run.stops == kernel.TIE

    @cached_property
    def closest(self) -> Nearest:
        """The winners. Of copies of one picture, the expected one is taken."""
        run, expected = self.run, self.expected
        is_copy = (expected >= 0) & (run.originals[expected.clip(0)] == run.winners)
        is_copy &= not self.network.patterns.classes
        positions = np.where(is_copy, expected, run.winners)
        return Nearest(positions, (~run.arrived).astype(int), np.full(len(self), NONE))

    @property
    def reached(self) -> Indices:
        return np.where(self.run.arrived, self.closest.position, NONE)

    @cached_property
    def mixtures(self) -> list[str | None]:
        """Where a run ends on a blend, its largest parts: 40% A + 35% B + 25% C."""
        blend = self.run.blend
        return [blend(at) if blend and not on else None for at, on in enumerate(self.run.arrived)]

    @property
    def distances(self) -> Integers:
        return self.network.space.differences(self.states, self._stored(self.run.winners)).sum(1)


def _steady_states(averages: Floats, stored: Cells) -> Cells:
    """Return the state that each warm run hovered around, from its neurons' time averages.

    No state can overlap the averages by more than q, their mean size. A run hovers around a stored
    pattern, or its inverse, if that overlap is above 1/2 and short of q by at most q (1 - q) / 10.
    The slack is for neurons that the heat leaves near 0. It vanishes with the temperature, so that
    a frozen spurious state is no match. Any other run hovers around the signs of its averages.
    """
    states = as_cells(averages > 0)
    if not len(stored):
        return states
    table = averages @ stored.T / stored.shape[1]
    is_upright = table.max(axis=1) >= -table.min(axis=1)
    best = np.where(is_upright, table.argmax(axis=1), table.argmin(axis=1))
    overlap, q = table[np.arange(len(averages)), best], np.abs(averages).mean(axis=1)
    hovers = (np.abs(overlap) > LEAST_OVERLAP) & (q - np.abs(overlap) <= q * (1 - q) / 10 + 1e-12)
    states[hovers] = stored[best[hovers]] * np.sign(overlap[hovers, None]).astype(np.int8)
    return states
