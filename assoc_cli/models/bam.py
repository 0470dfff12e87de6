"""Kosko's bidirectional associative memory."""

from functools import cached_property

import numpy as np

from ..dynamics.links import Numbers
from ..dynamics.run import TIE_STATES, Run
from ..dynamics.settings import Dynamics
from ..patterns import Cells, Patterns
from .hopfield import Pairwise
from .network import Layer


def is_one_hot(targets: Cells) -> bool:
    """Whether every target has exactly one cell on."""
    return bool(len(targets) and ((targets > 0).sum(axis=1) == 1).all())


class Bam(Pairwise):
    """Two layers and one n x m matrix: y = f(x W), x = f(W y), and E = -x W y + thresholds.

    Step 1 sets the other layer from the presented one. After it, every neuron may change.
    With one-hot codes, `steepest` turns on only the strongest Y neuron in step 1, and holds it
    until X has answered: on a noisy X its field may be negative, and it would go off again.
    """

    model = "bam"

    @property
    def weights(self) -> Numbers:
        return np.divide(self.wiring.forward.matrix, self.wiring.divisor, dtype=np.float64)

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        n, m = self.weights_shape
        return (
            Layer(slice(0, n), self.patterns.shape),
            Layer(slice(n, n + m), self.presented(reverse=True).shape),
        )

    @cached_property
    def stored(self) -> Cells:
        return np.hstack([self.patterns.cells, self.presented(reverse=True).cells])

    @cached_property
    def stable(self) -> Numbers:
        # A tie would leave a cell of the other layer unknown, so it does not count.
        return self.margins() > 0

    @cached_property
    def one_hot(self) -> bool:
        return is_one_hot(self.presented(reverse=True).cells)

    def presented(self, reverse: bool = False) -> Patterns:
        pairs = self.patterns
        assert pairs.targets is not None and pairs.target_shape is not None
        return Patterns(pairs.targets, pairs.target_shape, pairs.labels) if reverse else pairs

    def starts(self, probes: Cells, reverse: bool = False) -> Cells:
        states = np.zeros((len(probes), sum(self.weights_shape)), np.int8)
        states[:, self.layers[reverse].cells] = probes
        return states

    def settle(
        self,
        probes: Cells,
        dynamics: Dynamics,
        streams: Numbers,
        *,
        reverse: bool = False,
        log: Numbers | None = None,
    ) -> Run:
        wiring, other = self.wiring, self.layers[not reverse].cells
        assert wiring.backward is not None
        there, back = (wiring.forward, wiring.backward)[:: -1 if reverse else 1]
        outward = there.fields(wiring.levels(probes))
        pick_one = self.one_hot and not reverse and dynamics.update == "steepest"
        answer = self._first_pass(outward, other, dynamics, pick_one)
        states = self.starts(probes, reverse)
        states[:, other] = answer
        inward = back.fields(wiring.levels(answer))
        fields = np.hstack([outward, inward] if reverse else [inward, outward])

        opened = (answer != 0).sum(axis=1, dtype=np.int32)
        if log is not None:
            (cells,) = answer[0].nonzero()
            first, log = np.split(log, opened)
            first[:, :2], first[:, 2], first[:, 3] = (1, 0), other.start + cells, answer[0, cells]
        run = self.resume(
            states, dynamics, streams, reverse=reverse, log=log, fields=fields, hold_y=pick_one
        )
        if log is not None:
            log[:, 0] += 1
        if dynamics.temperature:
            run.totals[:, other] += answer
            run.totals[:, self.layers[reverse].cells] += probes
        return run._replace(steps=run.steps + 1, changes=run.changes + opened)

    def _first_pass(
        self, fields: Numbers, layer: slice, dynamics: Dynamics, pick_one: bool
    ) -> Cells:
        """The other layer's first state, with the presented layer held still."""
        thresholds = self.wiring.thresholds[layer]
        drive = fields - thresholds if thresholds.any() else fields
        answer = (drive > 0).view(np.int8) - (drive < 0).view(np.int8)
        if tie := TIE_STATES[dynamics.tie]:
            answer[answer == 0] = tie
        if pick_one:
            strongest = np.full_like(answer, -1)
            strongest[np.arange(len(drive)), drive.argmax(axis=1)] = 1
            downhill = (self.wiring.levels(strongest) * drive).sum(axis=1, dtype=np.float64) >= 0
            answer[downhill] = strongest[downhill]
        return answer
