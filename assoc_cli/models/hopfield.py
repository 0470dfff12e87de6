"""Networks of pairwise weights and thresholds, and the one with a single layer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..dynamics.links import Numbers
from ..dynamics.run import Run, make_plan, run_kernel
from ..dynamics.settings import Dynamics
from ..dynamics.wiring import Wiring
from ..noise import Purpose, random_patterns
from ..patterns import Cells, Shape
from .network import Network


@dataclass(frozen=True, eq=False, repr=False)
class Pairwise(Network):
    """A network whose recall uses its `wiring` alone, and never the stored patterns."""

    wiring: Wiring

    @property
    def weights_shape(self) -> Shape:
        return self.wiring.forward.shape

    @property
    def thresholds(self) -> Numbers:
        """One per neuron; a BAM's X layer comes first."""
        return self.wiring.thresholds / self.wiring.divisor

    @property
    def descends(self) -> bool:
        return self.wiring.symmetric and bool((self.wiring.self_links >= 0).all())

    @property
    def is_large(self) -> bool:
        return self.wiring.factored

    def energy(self, states: Cells) -> Numbers | None:
        return self.wiring.energy(states) if self.wiring.symmetric else None

    def margins(self) -> Numbers:
        return self.wiring.margins(self.stored).min(axis=1)

    def resume(
        self,
        states: Cells,
        dynamics: Dynamics,
        streams: Numbers,
        *,
        reverse: bool = False,
        log: Numbers | None = None,
        fields: Numbers | None = None,
        hold_y: bool = False,
    ) -> Run:
        """Go on from whole states, in place. `fields` are theirs, if they are known."""
        wiring = self.wiring
        plan = make_plan(
            dynamics,
            divisor=wiring.divisor,
            descends=self.descends,
            layer_split=self.layers[-1].cells.start,
            y_first=reverse,
            hold_y=hold_y,
        )
        memories = wiring.memories(states, fields)
        return run_kernel(wiring.engine(), plan, states, memories, streams, log)


class Hopfield(Pairwise):
    """N neurons, each fed by all: h = W s, and E = -s W s / 2 + thresholds . s."""

    model = "hopfield"

    @property
    def weights(self) -> Numbers:
        # The wiring has a row per sender and the textbook a row per receiver.
        matrix = self.wiring.forward.matrix
        rows = matrix if self.wiring.symmetric else matrix.T
        return np.divide(rows, self.wiring.divisor, dtype=np.float64, order="C")

    @cached_property
    def stable(self) -> Numbers:
        return self.margins() >= 0

    def keeps_any_state(self) -> bool:
        states = random_patterns(16, self.patterns.size, purpose=Purpose.STARTS).cells
        return bool((self.wiring.margins(states) >= 0).all(axis=1).mean() > 0.5)

    def settle(
        self,
        probes: Cells,
        dynamics: Dynamics,
        streams: Numbers,
        *,
        reverse: bool = False,
        log: Numbers | None = None,
    ) -> Run:
        return self.resume(self.starts(probes), dynamics, streams, log=log)
