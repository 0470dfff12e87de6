"""The trajectory of one probe, rebuilt by repeating its run with a log of changes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import NONE, Cells, Floats, Indices, Integers, Numbers, States
from ..errors import AssocError, check_range
from ..patterns import MAX_CELLS
from .run import Log, Run
from .settings import Dynamics
from .tanh import TanhNeurons, signs

MAX_CHANGES = 10_000_000
ONE_UPDATE_A_STEP = ("steepest", "graded")
"""The orders whose steps are not sweeps. A graded pass counts as one update."""

MAX_EXPLAINED_UPDATES, MAX_EXPLAINED_NEURONS = 200_000, 4096


class SingleRun(NamedTuple):
    """One probe's row of a `Run`, with its dynamics and the whole state that it started from.

    Attributes:
        fractions: the start's activations, if tanh neurons were given any between -1 and 1.
    """

    dynamics: Dynamics
    start: States
    end: States
    stop: int
    steps: int
    changes: int
    fractions: Floats | None = None

    @property
    def activations(self) -> Floats:
        """The start, as tanh neurons take it."""
        return self.start.astype(np.float64) if self.fractions is None else self.fractions


Repeat = Callable[[SingleRun, Log], Run]
"""Repeats a run exactly, and fills in the log."""


@dataclass(frozen=True, eq=False)
class Trace:
    """Frames of a run, from the probe to the final state. Each array has a row per frame.

    Attributes:
        steps: the step that the frame was taken in.
        states: the whole state.
        energies: None if the network has no energy.
        updates: single-neuron updates so far, where frames were taken by those.
        scores: a Hamming network's score for each stored pattern.
        activations: each neuron's output from -1 to 1, in frames where neurons are graded.
        neurons: the position of the neuron that was just updated, or NONE if no single one was.
        changed: `flipped`, where states hold shades, which only their space can compare.
    """

    steps: Integers
    states: States
    energies: Floats | None = None
    updates: Integers | None = None
    scores: Floats | None = None
    activations: Floats | None = None
    neurons: Indices | None = None
    changed: Integers | None = None

    def __len__(self) -> int:
        return len(self.steps)

    def take(self, frames: Indices) -> "Trace":
        """Return just these frames."""
        columns = {name: each[frames] for name, each in vars(self).items() if each is not None}
        return Trace(**columns)

    @property
    def flipped(self) -> Integers:
        """How many cells differ from the frame before."""
        if self.changed is not None:
            return self.changed
        return np.concatenate([[0], (self.states[1:] != self.states[:-1]).sum(axis=1)])


@dataclass(frozen=True, kw_only=True)
class NeuronUpdate:
    """One line of a worked solution.

    In a Hamming network the neurons are the stored patterns' units. Step 0 gives each its score,
    and in later steps its field is what inhibition leaves of that.

    Attributes:
        step: the sweep, pass or flip that it belongs to. The confirming sweep follows the last.
        layer: "x" or "y" in a BAM.
        neuron: its number in its layer, from 1.
        pattern: the stored pattern that it stands for, if it does.
        field: its weighted sum, before the threshold.
        old, new: its state in the network's units, or a graded neuron's activation. Unknown is 0,
            or on binary units None.
        energy: afterwards, or where a whole layer is updated at once, after all of it.
        probability: under a temperature, its chance of turning on.
        inhibition: the share of the other units' scores that it lost.
        confirms: whether it is part of the sweep that shows the network to be at rest.
        is_pass: whether its whole layer was updated at once.
        inputs: what every neuron sent to make its field.
        state: the whole state afterwards.
    """

    step: int
    layer: str | None = None
    neuron: int
    pattern: str | None = None
    field: float
    threshold: float
    old: float | None
    new: float | None
    energy: float | None = None
    probability: float | None = None
    inhibition: float | None = None
    confirms: bool = False
    is_pass: bool = False
    inputs: Numbers
    state: Cells


def check_working_fits(updates: float, neurons: int) -> None:
    """Refuse an `explain=` that would have too many updates or neurons to read."""
    if updates > MAX_EXPLAINED_UPDATES or neurons > MAX_EXPLAINED_NEURONS:
        raise AssocError(
            f"`explain=` is limited to {MAX_EXPLAINED_UPDATES:,} updates and "
            f"{MAX_EXPLAINED_NEURONS:,} neurons, and this run has about {updates:,.0f} and "
            f"{neurons:,}. Take fewer probes, or `max_steps=`."
        )


def retrace(
    repeat: Repeat, run: SingleRun, opening: int, every: int | None, most: int | None
) -> Trace:
    """Return a frame for each step, or for each `every`-th single update, and at most `most`.

    The `opening` steps, a BAM's first pass, are made of no single updates, and always show.
    """
    log = Log(_empty_log(run.changes, run.steps))
    repeat(run, log)
    trace, _ = _replay(run, log.rows, opening, every, most)
    is_in_sweeps = run.dynamics.update not in ONE_UPDATE_A_STEP
    if trace.updates is not None and is_in_sweeps and run.steps * len(run.start) <= MAX_CHANGES:
        # A frame may follow an update that changed nothing, which only the fuller log names.
        neurons = _updated(every_update(repeat, run), trace.updates, run, opening)
        return replace(trace, neurons=neurons)
    return trace


def every_update(repeat: Repeat, run: SingleRun) -> Integers:
    """Return a row of (step, turn, neuron, new state) for each update, changed or not."""
    counting = repeat(run, Log(_empty_log(0, 0), every_update=True))
    log = Log(_empty_log(int(counting.changes[0]), int(counting.steps[0])), every_update=True)
    repeat(run, log)
    return log.rows


def tanh_updates(neurons: TanhNeurons, run: SingleRun, streams: Integers) -> Floats:
    """Return a row of (step, neuron, potential, new activation) for each update of tanh neurons."""
    log = _empty_log(run.changes, run.steps).astype(np.float64)
    neurons.run(run.activations[None], run.dynamics, streams, log)
    return log


def retrace_tanh(
    updates: Floats, run: SingleRun, opening: int, every: int | None, most: int | None
) -> Trace:
    """Return the frames of a run of tanh neurons, from their logged `updates`. See `retrace`."""
    steps, neurons = updates[:, :2].astype(np.int64).T
    turns = np.arange(len(steps)) - np.searchsorted(steps, steps)
    log = np.column_stack([steps, turns, neurons, signs(updates[:, 3])])
    trace, ends = _replay(run, log, opening, every, most)
    activations = _frames(run.activations, neurons, updates[:, 3], ends)
    return replace(trace, states=signs(activations), activations=activations)


def first_cycle(states: Cells, steps_a_round: int) -> range:
    """Return the steps of the first period of a cycle. A run goes further before it detects one.

    Args:
        states: the state after each step.
        steps_a_round: how many steps it takes to update every layer.
    """
    earlier = states[-1 - steps_a_round :: -steps_a_round]
    period = steps_a_round * (int(np.flatnonzero((earlier == states[-1]).all(axis=1))[0]) + 1)
    differs = np.flatnonzero((states[:-period] != states[period:]).any(axis=1))
    first = int(differs.max(initial=-1)) + 1
    return range(first, first + period)


def thinned(count: int, most: int | None, keep: int = 1) -> Indices:
    """Return at most `most` of range(count): the first `keep`, and others evenly to the last."""
    if most is None or count <= most:
        return np.arange(count)
    keep = min(keep, most - 1)
    spread = np.linspace(keep - 1, count - 1, most - keep + 1).round().astype(int)
    return np.concatenate([np.arange(keep - 1), spread])


def _empty_log(changes: int, steps: int) -> Integers:
    """Make room to log a run, unless it is too long."""
    if max(changes, steps) > MAX_CHANGES:
        raise AssocError(
            f"A run of {steps:,} steps and {changes:,} changes is too long to trace; the limit is "
            f"{MAX_CHANGES:,} of either. Use fewer `max_steps=`."
        )
    return np.empty((changes, 4), np.int64)


def _replay(
    run: SingleRun, log: Integers, opening: int, every: int | None, most: int | None
) -> tuple[Trace, Indices]:
    """Rebuild frames from a log, and count the log's rows that lead up to each.

    Time ticks once a step, or with `every`, once an update.
    """
    step = log[:, 0]
    if every is None:
        clock, ticks_per_step, marks = step, 1, np.arange(run.steps + 1)
    else:
        check_range("every", every, 1, 10**12)
        if run.dynamics.update == "sync":
            raise AssocError("`every=` counts single-neuron updates, and sync makes none.")
        ticks_per_step = _updates_per_step(run)
        clock = np.where(step > opening, opening + _numbered(log, ticks_per_step, opening), step)
        last = max(int(clock.max(initial=0)), opening)
        marks = np.unique(np.r_[0, opening:last:every, last])
    marks = marks[thinned(len(marks), most, keep=1 + opening)]
    ends = np.searchsorted(clock, marks, side="right")
    states = _frames(run.start, log[:, 2], log[:, 3], ends)
    updates = np.maximum(marks - opening, 0)
    in_steps = np.minimum(marks, opening) + -(-updates // ticks_per_step)
    is_single = every is not None or run.dynamics.update in ONE_UPDATE_A_STEP
    neurons = _updated(log, updates, run, opening) if is_single else None
    return Trace(
        in_steps, states, updates=None if every is None else updates, neurons=neurons
    ), ends


def _frames(start: Numbers, neurons: Indices, values: Numbers, ends: Indices) -> Numbers:
    """Return the state after each of these counts of changes."""
    if len(ends) * len(start) > MAX_CELLS:
        raise AssocError(
            f"A trace of {len(ends):,} frames of {len(start):,} cells passes the limit of "
            f"{MAX_CELLS:,} cells. Take fewer frames with a larger `every=`."
        )
    states = np.empty((len(ends), len(start)), start.dtype)
    state, done = start.copy(), 0
    for frame, end in enumerate(ends):
        state[neurons[done:end]] = values[done:end]  # a neuron's last change stands
        states[frame], done = state, end
    return states


def _updates_per_step(run: SingleRun) -> int:
    return 1 if run.dynamics.update in ONE_UPDATE_A_STEP else len(run.start)


def _numbered(log: Integers, per_step: int, opening: int) -> Integers:
    """Number a log's rows as single-neuron updates, from 1 after the opening steps."""
    return (log[:, 0] - opening - 1) * per_step + log[:, 1] + 1


def _updated(log: Integers, updates: Integers, run: SingleRun, opening: int) -> Indices:
    """Return the neuron that each of these numbered updates set, or NONE if not exactly one."""
    log = log[log[:, 0] > opening]
    numbers = _numbered(log, _updates_per_step(run), opening)
    rows = np.searchsorted(numbers, updates)
    is_single = np.searchsorted(numbers, updates, side="right") == rows + 1
    return np.where(is_single, np.r_[log[:, 2], NONE][rows], NONE)
