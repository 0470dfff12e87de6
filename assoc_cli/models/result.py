"""What came of a batch of probes."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..dynamics import kernel
from ..dynamics.links import Numbers
from ..dynamics.run import Run
from ..dynamics.settings import Dynamics
from ..patterns import Cells, Patterns
from .nearest import NONE, Nearest, nearest
from .trace import Trace

if TYPE_CHECKING:
    from .network import Network


class Outcome(IntEnum):
    RECALLED = 0  # a stored pattern, the expected one if there is one
    WRONG = 1  # another stored pattern
    INVERSE = 2
    SPURIOUS = 3
    UNDECIDED = 4  # unknown cells remain, or winners tie
    CYCLE = 5
    LIMIT = 6


OUTCOMES = tuple(outcome.name.lower() for outcome in Outcome)


@dataclass(frozen=True, eq=False, repr=False)
class Recall:
    """Each array and list has an entry per probe. Scores are worked out when first asked for."""

    network: "Network"
    dynamics: Dynamics
    probes: Patterns
    expected_positions: Numbers
    reverse: bool
    run: Run

    def __len__(self) -> int:
        return len(self.probes)

    @property
    def states(self) -> Cells:
        """The final states; for a BAM, the X layer."""
        return self.run.states[:, self.network.layers[0].cells]

    @property
    def y(self) -> Cells | None:
        """A BAM's final Y layer."""
        layers = self.network.layers
        return self.run.states[:, layers[1].cells] if len(layers) > 1 else None

    @property
    def steps(self) -> Numbers:
        return self.run.steps

    @cached_property
    def energies(self) -> Numbers | None:
        return self.network.energy(self.run.states)

    @cached_property
    def closest(self) -> Nearest:
        return nearest(self.run.states, self.network.stored, self.expected_positions)

    @cached_property
    def codes(self) -> Numbers:
        """Each probe's `Outcome`."""
        stops, expected, closest = self.run.stops, self.expected_positions, self.closest
        exact, warm = closest.distance == 0, bool(self.dynamics.temperature)
        as_expected = (expected == NONE) | (closest.position == expected)
        # A warm network never rests, so the limit is its outcome only when it is on no pattern.
        first_that_holds = [
            (stops == kernel.CYCLE, Outcome.CYCLE),
            ((stops == kernel.LIMIT) & (not warm), Outcome.LIMIT),
            ((stops == kernel.TIE) | ~self.run.states.all(axis=1), Outcome.UNDECIDED),
            (exact & as_expected, Outcome.RECALLED),
            (exact, Outcome.WRONG),
            (closest.inverted != NONE, Outcome.INVERSE),
        ]
        conditions, outcomes = zip(*first_that_holds, strict=True)
        return np.select(conditions, outcomes, Outcome.LIMIT if warm else Outcome.SPURIOUS)

    @property
    def outcomes(self) -> list[str]:
        """recalled, wrong, inverse, spurious, undecided, cycle or limit."""
        return [OUTCOMES[code] for code in self.codes.tolist()]

    @property
    def recalled(self) -> int:
        return int((self.codes == Outcome.RECALLED).sum())

    @property
    def rate(self) -> float:
        return self.recalled / len(self)

    @property
    def expected(self) -> list[str | None]:
        return self._names(self.expected_positions)

    @property
    def matches(self) -> list[str | None]:
        """The stored pattern that each probe reached, or reached the inverse of."""
        reached = [self.codes <= Outcome.WRONG, self.codes == Outcome.INVERSE]
        return self._names(np.select(reached, [self.closest.position, self.closest.inverted], NONE))

    @property
    def nearest(self) -> list[str | None]:
        return self._names(self.closest.position)

    @property
    def distances(self) -> Numbers:
        """Hamming distances to the nearest stored patterns, over both layers of a BAM."""
        return self.closest.distance

    @cached_property
    def aims(self) -> Numbers:
        """What each probe is scored against: the expected pattern, or else the nearest."""
        expected = self.expected_positions
        return np.where(expected == NONE, self.closest.position, expected)

    @cached_property
    def wrong_bits(self) -> Numbers:
        return (self.run.states != self.network.stored[self.aims]).sum(axis=1, dtype=np.int32)

    @cached_property
    def overlaps(self) -> Numbers:
        """The overlap with the aim, from -1 to 1. Under a temperature, its mean over the sweeps."""
        aims = self.network.stored[self.aims]
        if not self.dynamics.temperature:
            return (self.run.states * aims).sum(axis=1, dtype=np.int32) / aims.shape[1]
        return (self.run.totals * aims).sum(axis=1) / (aims.shape[1] * self.steps)

    def trace(self, probe: int, *, every: int | None = None, most: int | None = None) -> Trace:
        """The way that one probe took: every step, or every `every`-th single-neuron update.

        `most` thins it evenly to that many frames, keeping the first and the last.
        """
        return self.network.trace(self, probe, every, most)

    def _names(self, positions: Numbers) -> list[str | None]:
        names = (*self.network.patterns.names, None)  # NONE is the last
        return [names[position] for position in positions.tolist()]

    def __repr__(self) -> str:
        return f"<Recall: {self.recalled} of {len(self)} recalled>"
