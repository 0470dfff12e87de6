"""Where a batch of runs ended, and which stored patterns those states are."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import NONE, Cells, Numbers
from ..display import Table
from ..dynamics.kernel import TIE
from ..dynamics.run import Decision, Run
from ..dynamics.settings import Dynamics
from ..nearest.search import Index, Nearest, between_kinds, first_equals, nearest
from ..patterns import Patterns
from .probes import Probes
from .warm import is_disordered, steady_states

if TYPE_CHECKING:
    from ..network import Network


@dataclass(frozen=True, eq=False, repr=False)
class Endings(Table):
    """The part of a `Recall` that says where each run ended, and not whether that is right.

    Attributes:
        presented: the probes, with their known answers.
        starts: the network's whole state as each was presented.
    """

    network: "Network"
    dynamics: Dynamics
    presented: Probes
    starts: Cells
    run: Run | Decision

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def probes(self) -> Patterns:
        """The probes as they were presented, noise and all."""
        return self.presented.patterns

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
    def restored(self) -> Patterns:
        """The final states as patterns, under the probes' names. A BAM's Y layer is the target."""
        own, y = self.network.patterns, self.y
        return replace(
            self.probes,
            cells=self.states.copy(),
            shape=own.shape,
            targets=None if y is None else y.copy(),
            target_shape=own.target_shape,
            notes=(),
            reading={},
        )

    @property
    def steps(self) -> Numbers:
        """How many steps each run took."""
        return self.run.steps

    @cached_property
    def energies(self) -> Numbers | None:
        """The energy of each final state, if the network has one."""
        return self.network.energy(self.run.states)

    @cached_property
    def judged_states(self) -> Cells:
        """The states that are scored: the final ones, or under a temperature, the steady ones."""
        if not self.dynamics.temperature:
            return self.run.states
        return steady_states(self._means, self.network.stored)

    @cached_property
    def closest(self) -> Nearest:
        """Where each judged state lies among the stored patterns."""
        stored, run, rows = self.network.stored, self.run, self._unnamed
        # Among classes, letting the expected one win a tie would flatter the accuracy.
        preferred = None if self.network.patterns.classes else self.presented.expected[rows]
        found = nearest(self.judged_states[rows], stored, preferred)
        if not isinstance(run, Decision):
            return found
        closest = Nearest(run.winners.copy(), run.distances.copy(), np.full(len(self), NONE))
        for whole, part in zip(closest, found, strict=True):
            whole[rows] = part
        return closest

    @property
    def nearest(self) -> list[str | None]:
        """The name of the stored pattern that is nearest to each judged state."""
        return looked_up(self.network.patterns.names, self.closest.position)

    @property
    def distances(self) -> Numbers:
        """Hamming distances to the nearest stored patterns, over both layers of a BAM."""
        if not (self.dynamics.temperature and len(self.network.patterns)):
            return self.closest.distance
        return (self.run.states != self.network.stored[self.closest.position]).sum(axis=1)

    @property
    def _unnamed(self) -> Numbers | slice:
        """The runs that name no winner, so that their states must be looked up."""
        run = self.run
        return np.flatnonzero(run.winners == NONE) if isinstance(run, Decision) else slice(None)

    @property
    def _means(self) -> Numbers:
        return self.run.totals / self.steps[:, None]

    @cached_property
    def _is_disordered(self) -> Numbers:
        """Whether heat kept a run from holding any state."""
        return (
            is_disordered(self._means) if self.dynamics.temperature else np.zeros(len(self), bool)
        )

    @cached_property
    def _class_numbers(self) -> Numbers:
        return first_equals(self.network.patterns.classes or ())

    @cached_property
    def _is_tie(self) -> Numbers:
        """Whether a run left winners tied, or ended as near to one class as to another."""
        is_tie, rows = self.run.stops == TIE, self._unnamed
        if self.network.patterns.classes:
            index, states = Index(self.network.stored), self.judged_states[rows]
            is_tie[rows] |= between_kinds(index, states, index.leaders(states), self._class_numbers)
        return is_tie


def looked_up(names: tuple[str, ...], positions: Numbers) -> list[str | None]:
    """Return the names at these positions, with None for NONE."""
    return np.array([*names, None], object).take(positions).tolist()
