"""Neurons with a continuous response (Hopfield, 1984): v_i <- tanh(gain * (h_i - threshold_i)).

Their activations are real numbers, so they run outside the exact kernel. Every sum is made in one
fixed order, and a probe still ends the same alone as in a batch.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Cells, Floats, Indices, Integers, Mask
from ..weights.wiring import Wiring
from . import engines, updates
from .engines import add_scaled
from .kernel import CYCLE, FIXED_POINT, LIMIT
from .run import Run, interruptibly, repays_compiling
from .settings import Dynamics
from .updates import next_neuron

AT_REST = 1e-6
"""A run stops once no update would move an activation further than this."""

FADED = 1e-3
"""An activation nearer to 0 than this has no sign, as below the critical gain all decay to 0."""

NO_TANH_LOG = np.empty((0, 4))


class TanhSchedule(NamedTuple):
    """Which neurons each step updates.

    Attributes:
        layers: a (start, stop) row for each layer, the presented one first.
        is_sync: whether step k updates layer k, modulo their count, all at once. If not, that
            holds only for a BAM's step 1, and every other step is a sweep.
        sequence, shuffles, draws: the order of a sweep, as in `updates.Asynchronous`.
        abandoned: one byte, which another thread may set to end the run.
    """

    layers: Indices
    is_sync: bool
    sequence: Indices
    shuffles: bool
    draws: bool
    limit: int
    abandoned: Integers


def relax(
    weights: Floats,
    thresholds: Floats,
    schedule: TanhSchedule,
    activations: Floats,
    free: Mask,
    streams: Integers,
    log: Floats,
    endings: Integers,
    scratch: Floats,
    turns: Indices,
) -> None:
    """Run each row of activations, in place, to rest, a 2-cycle or the step limit.

    Args:
        weights: a row for each sending neuron. These and the thresholds include the gain.
        log: room for a row of (step, neuron, potential, new activation) for each update.
        endings: three rows, which receive each probe's reason to stop, steps and updates.
        scratch: four rows as long as a state. `turns` is one more.
    """
    size, layers = activations.shape[1], len(schedule.layers)
    potentials, held, earlier = scratch[0], scratch[1], scratch[2:]
    steps_a_round = layers if schedule.is_sync else 1
    for row in range(len(activations)):
        v, stream, step, count, stop = activations[row], int(streams[row]), 0, 0, LIMIT
        for i in range(size):
            potentials[i], turns[i] = -thresholds[i], schedule.sequence[i]
            earlier[0, i], earlier[1, i] = v[i], 2.0
        for i in range(size):
            add_scaled(potentials, weights[i], v[i])
        is_blank = True
        for i in range(schedule.layers[0, 0], schedule.layers[0, 1]):
            is_blank &= v[i] == 0
        while not schedule.abandoned[0]:
            unrest = 0.0
            for i in range(size):
                if free[row, i]:
                    unrest = max(unrest, abs(math.tanh(potentials[i]) - v[i]))
            if unrest <= AT_REST:
                stop = FIXED_POINT
                break
            if step and step % steps_a_round == 0 and not (schedule.shuffles or schedule.draws):
                two_ago, change = earlier[step // steps_a_round % 2], 0.0
                for i in range(size):
                    change, two_ago[i] = max(change, abs(v[i] - two_ago[i])), v[i]
                if change <= AT_REST * unrest:  # a damped oscillation is not a cycle
                    stop = CYCLE
                    break
            if step == schedule.limit:
                break
            step += 1
            at_once = schedule.is_sync or step < layers
            first, last = 0, size
            if at_once:
                first, last = schedule.layers[step % layers, 0], schedule.layers[step % layers, 1]
                for i in range(first, last):
                    held[i] = potentials[i]
            if step < layers and is_blank:
                continue  # the other layer is all that the probe gives
            for turn in range(first, last):
                i = turn
                if not at_once:
                    stream, i = next_neuron(turns, turn, schedule.shuffles, schedule.draws, stream)
                if not free[row, i]:
                    continue
                potential = held[i] if at_once else potentials[i]
                new = math.tanh(potential)
                if new != v[i]:
                    add_scaled(potentials, weights[i], new - v[i])
                v[i] = new
                if count < len(log):
                    entry = log[count]
                    entry[0], entry[1], entry[2], entry[3] = step, i, potential, new
                count += 1
        endings[0, row], endings[1, row], endings[2, row] = stop, step, count


@dataclass(frozen=True, eq=False)
class TanhNeurons:
    """A network's weights, run with tanh neurons. 0/1 units are converted to bipolar ones."""

    wiring: Wiring

    def run(
        self,
        starts: Cells | Floats,
        dynamics: Dynamics,
        streams: Integers,
        log: Floats = NO_TANH_LOG,
    ) -> Run:
        """Run whole states, whose activations may be fractions. `changes` counts the updates."""
        assert dynamics.gain and dynamics.max_steps
        (count, size), activations = starts.shape, starts.astype(np.float64)
        weights, thresholds = (dynamics.gain * each for each in self._bipolar)
        layers = self.wiring.layers[:: -1 if dynamics.reverse else 1]
        order = np.arange(size) if dynamics.order is None else np.array(dynamics.order) - 1
        free = starts == 0 if dynamics.clamp else np.ones(starts.shape, bool)
        endings, scratch = np.empty((3, count), np.int64), np.empty((4, size))
        work = count * size * size
        loop = _compiled() if repays_compiling(10 * work) else relax

        def call(abandoned: Integers) -> None:
            schedule = TanhSchedule(
                np.array([(layer.start, layer.stop) for layer in layers]),
                is_sync=dynamics.update == "sync",
                sequence=order,
                shuffles=dynamics.update == "async",
                draws=dynamics.update == "random",
                limit=int(dynamics.max_steps or 0),
                abandoned=abandoned,
            )
            arrays = activations, free, streams, log, endings, scratch, order.copy()
            loop(weights, thresholds, schedule, *arrays)

        interruptibly(call, work * dynamics.max_steps)
        no_totals = np.empty((count, 0), np.int64)
        return Run(signs(activations), endings[0], endings[1], endings[2], no_totals, activations)

    @cached_property
    def _bipolar(self) -> tuple[Floats, Floats]:
        """The weights among all neurons, and the thresholds, for activations from -1 to 1."""
        wiring, (first, *others) = self.wiring, self.wiring.layers
        weights = wiring.forward.matrix
        if wiring.backward is not None:
            weights = np.zeros((len(wiring.thresholds),) * 2)
            weights[first, others[0]] = wiring.forward.matrix
            weights[others[0], first] = wiring.backward.matrix
        weights = np.divide(weights, wiring.divisor, dtype=np.float64, order="C")
        thresholds = wiring.textbook_thresholds()
        return weights, 2 * thresholds - weights.sum(axis=0) if wiring.binary else thresholds


def signs(activations: Floats) -> Cells:
    """Return the state that activations stand for. One that has faded is unknown."""
    return (activations > FADED).view(np.int8) - (activations < -FADED).view(np.int8)


@cache
def _compiled() -> Callable[..., None]:
    from ..jit import compiled
    from . import compiler  # noqa: F401 (it lets compiled code call the kernel's functions)

    return compiled(relax, uses=(engines, updates))
