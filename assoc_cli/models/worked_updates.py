"""What `explain=` shows for a Hopfield network or a BAM: each update, with its field and energy."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from ..arrays import Cells, Floats, Integers, Numbers
from ..dynamics.kernel import FIXED_POINT
from ..dynamics.settings import Dynamics
from ..dynamics.tanh import signs
from ..dynamics.trace import ONE_UPDATE_A_STEP, NeuronUpdate, SingleRun, every_update
from ..network import Network
from ..weights.annealing import PASSES
from ..weights.wiring import Wiring


def work_through(network: Network, wiring: Wiring, run: SingleRun) -> list[NeuronUpdate]:
    """Return each update of one probe's run, down to the sweep that confirms its rest."""
    board, dynamics = _Blackboard(network, wiring, run), run.dynamics
    updates = list(_graded_passes(run, board)) if dynamics.update == "graded" else []
    log = every_update(network.repeat, run).tolist()
    for step, rows in groupby(log, key=lambda row: row[0]):
        is_graded = dynamics.update == "graded" and step <= PASSES
        if is_graded or (step == 1 and network.skips_first_step(run)):
            continue
        changes = [(neuron, new) for _, _, neuron, new in rows]
        if step < network.turns or dynamics.update == "sync":
            updates += board.update(step, dict(changes), is_pass=True)
        else:
            updates += [each for at, new in changes for each in board.update(step, {at: new})]
    if run.stop == FIXED_POINT:
        for step, neurons in enumerate(_confirming(network, run), run.steps + 1):
            wanted = {at: int(board.state[at]) for at in neurons}
            unchanged = board.update(step, wanted, is_pass=dynamics.update == "sync")
            updates += [replace(each, confirms=True) for each in unchanged]
    return updates


def work_through_tanh(
    network: Network, wiring: Wiring, run: SingleRun, log: Floats
) -> list[NeuronUpdate]:
    """Return each update of tanh neurons, from a log of them."""
    dynamics, activations, updates = run.dynamics, run.activations.copy(), []
    assert dynamics.gain
    thresholds = wiring.textbook_thresholds() + 0.0
    gain = dynamics.gain * (2 if wiring.binary else 1)

    def levels(values: Floats) -> Floats:
        return (1 + values) / 2 if wiring.binary else values.copy()

    for step, rows in groupby(log.tolist(), key=lambda row: int(row[0])):
        is_pass = dynamics.update == "sync" or step < network.turns
        inputs = levels(activations)
        for _, position, potential, new in rows:
            at = int(position)
            inputs = inputs if is_pass else levels(activations)
            activations[at], (layer, neuron) = new, network.locate(at)
            updates.append(
                NeuronUpdate(
                    step=step,
                    layer=layer,
                    neuron=neuron,
                    field=potential / gain + float(thresholds[at]),
                    threshold=float(thresholds[at]),
                    old=float(inputs[at]),
                    new=float(levels(activations[[at]])[0]),
                    is_pass=is_pass,
                    inputs=inputs,
                    state=signs(activations),
                )
            )
    return updates


def count_updates(dynamics: Dynamics, steps: Integers, neurons: int) -> float:
    """Estimate how many lines the working of runs of these lengths has."""
    lengths = steps.astype(np.float64)
    passes = np.minimum(lengths, PASSES) if dynamics.update == "graded" else 0
    each = 1 if dynamics.update in ONE_UPDATE_A_STEP else neurons
    return float((lengths * each + (passes + 2) * neurons).sum())


class _Blackboard:
    """One probe's state, with its fields and energy worked out again whenever it changes."""

    def __init__(self, network: Network, wiring: Wiring, run: SingleRun) -> None:
        self.network, self.dynamics = network, run.dynamics
        self.wiring, self.thresholds = wiring, wiring.textbook_thresholds() + 0.0
        self.move_to(run.start)

    def move_to(self, state: Cells) -> None:
        wiring, self.state = self.wiring, state
        self.inputs = wiring.levels(state)
        self.fields = wiring.fields(state[None])[0].astype(np.float64) / wiring.divisor + 0.0
        self.energy = float(wiring.energy(state[None])[0]) if wiring.symmetric else None

    def update(
        self, step: int, wanted: dict[int, int], is_pass: bool = False
    ) -> list[NeuronUpdate]:
        """Set these neurons all at once, and write a line for each."""
        before, inputs, fields = self.state, self.inputs, self.fields
        if any(before[at] != new for at, new in wanted.items()):
            after = before.copy()
            after[list(wanted)] = list(wanted.values())
            self.move_to(after)
        levels = (0, None, 1) if self.wiring.binary else (-1, 0, 1)
        return [
            self.line(step, at, fields, inputs, levels[before[at] + 1], levels[new + 1], is_pass)
            for at, new in wanted.items()
        ]

    def line(
        self,
        step: int,
        position: int,
        fields: Floats,
        inputs: Numbers,
        old: float | None,
        new: float | None,
        is_pass: bool,
    ) -> NeuronUpdate:
        """Write down an update that has led to the present state."""
        layer, neuron = self.network.locate(position)
        field, threshold = float(fields[position]), float(self.thresholds[position])
        probability = None
        if self.dynamics.temperature and step >= self.network.turns:  # A BAM's step 1 has T = 0.
            probability = self._chance_of_on(position, field - threshold, old)
        return NeuronUpdate(
            step=step,
            layer=layer,
            neuron=neuron,
            field=field,
            threshold=threshold,
            old=old,
            new=new,
            energy=self.energy,
            probability=probability,
            is_pass=is_pass,
            inputs=inputs,
            state=self.state,
        )

    def _chance_of_on(self, position: int, excess: float, old: float | None) -> float:
        """Return the probability that a neuron ends up on, where `excess` is h - threshold."""
        wiring, temperature = self.wiring, self.dynamics.temperature or 1
        excess *= 2 if wiring.binary else 1  # as its bipolar twin's
        is_unknown = old is None or (old == 0 and not wiring.binary)
        if self.dynamics.update != "metropolis" or is_unknown:
            return (1 + math.tanh(excess / temperature)) / 2
        state = 1 if old == 1 else -1
        rise = 2 * state * excess - 2 * float(wiring.self_links[position]) / wiring.divisor
        flips = math.exp(-max(rise, 0) / temperature)
        return 1 - flips if state > 0 else flips


def _graded_passes(run: SingleRun, board: _Blackboard) -> Iterator[NeuronUpdate]:
    """Write a line for each free neuron in each pass, and leave the board on the last signs."""
    trace, wiring, dynamics = board.network.trace(run), board.wiring, run.dynamics
    assert trace.activations is not None
    levels = (1 + trace.activations) / 2 if wiring.binary else trace.activations
    for step in range(1, min(len(trace) - 1, PASSES) + 1):
        index = (dynamics.reverse + step) % len(wiring.layers)
        cells, old, new = wiring.layers[index], levels[step - 1], levels[step]
        fields = np.zeros(len(old))
        fields[cells] = old[wiring.layers[index - 1]] @ wiring.into(index).matrix / wiring.divisor
        board.move_to(trace.states[step])
        if step == 1 and board.network.skips_first_step(run):
            continue
        for at in range(len(old))[cells]:
            if not (dynamics.clamp and run.start[at]):
                yield board.line(step, at, fields, old, float(old[at]), float(new[at]), True)


def _confirming(network: Network, run: SingleRun) -> list[list[int]]:
    """List the unclamped neurons of the last sweep, or passes, that confirm a fixed point."""
    dynamics, start = run.dynamics, run.start
    steps = [[number - 1 for number in dynamics.order or range(1, len(start) + 1)]]
    if dynamics.update == "sync" and network.turns > 1:
        steps = [list(range(len(start))[layer.cells]) for layer in network.layers]
        # Step 1 sets the far layer, and then the two take turns.
        steps = steps[:: 1 if (run.steps + dynamics.reverse) % 2 else -1]
    return [[at for at in step if not (dynamics.clamp and start[at])] for step in steps]
