"""One probe's way to rest, rebuilt from the kernel's log of changes."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import NONE, Cells, Numbers, overlaps
from ..dynamics.run import Log, Run
from ..dynamics.settings import Dynamics
from ..errors import AssocError, check_range
from ..patterns import MAX_CELLS

if TYPE_CHECKING:
    from ..network import Network
    from .result import Recall

MAX_CHANGES = 10_000_000

ONE_UPDATE_A_STEP = ("steepest", "graded")
"""The orders whose steps are not sweeps. A graded pass counts as one update."""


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
    """

    steps: Numbers
    states: Cells
    energies: Numbers | None = None
    updates: Numbers | None = None
    scores: Numbers | None = None
    activations: Numbers | None = None
    neurons: Numbers | None = None

    def __len__(self) -> int:
        return len(self.steps)

    def take(self, frames: Numbers) -> "Trace":
        """Return just these frames."""
        columns = {name: each[frames] for name, each in vars(self).items() if each is not None}
        return Trace(**columns)

    @property
    def flipped(self) -> Numbers:
        """How many cells differ from the frame before."""
        return np.concatenate([[0], (self.states[1:] != self.states[:-1]).sum(axis=1)])


class Comparison(NamedTuple):
    """A trace against the stored patterns, with a row per frame.

    Attributes:
        distances: see `layer_distances`. All are to one pattern: see `reference_patterns`.
        overlaps: a column per stored pattern, from -1 to 1.
        nearest: the name of the pattern with the largest overlap; among equals, the reference.
    """

    distances: dict[str, Numbers]
    overlaps: Numbers
    nearest: list[str]


def reference_patterns(result: "Recall") -> Numbers:
    """Return what each probe's way is measured against: its expected pattern, or else the nearest.

    With classes it is always the nearest at the end, as no one example of a class is the answer.
    """
    return result.closest.position if result.network.patterns.classes else result.references


def compare(result: "Recall", probe: int, states: Cells) -> Comparison | None:
    """Compare states on one probe's way with the stored patterns, if there are any."""
    network = result.network
    if not len(network.patterns):
        return None
    reference = reference_patterns(result)[probe]
    table = overlaps(states, network.stored).astype(np.float64) / states.shape[1] + 0.0
    nearest = np.where(table[:, reference] == table.max(axis=1), reference, table.argmax(axis=1))
    names = [network.patterns.names[at] for at in nearest]
    return Comparison(layer_distances(network, states, reference), table, names)


def layer_distances(network: "Network", states: Cells, patterns: Numbers) -> dict[str, Numbers]:
    """Return the `distance` to these stored patterns, or a BAM's `x distance` and `y distance`."""
    keys = ("distance",) if len(network.layers) == 1 else ("x distance", "y distance")
    wrong = states != network.stored[patterns]
    layers = zip(keys, network.layers, strict=True)
    return {key: wrong[:, layer.cells].sum(axis=1) for key, layer in layers}


def locate(network: "Network", position: int) -> tuple[str | None, int]:
    """Return a neuron's layer, which is "x" or "y" in a BAM, and its number there from 1."""
    first, *others = network.layers
    if position < first.cells.stop:
        return "x" if others else None, position + 1
    return "y", position - first.cells.stop + 1


def logged_trace(result: "Recall", probe: int, every: int | None, most: int | None) -> Trace:
    """Make one probe's run again with a log, and replay that."""
    network, dynamics, steps = result.network, result.dynamics, int(result.steps[probe])
    start, opening = result.starts[probe], len(network.layers) - 1
    log = Log(empty_log(int(result.run.changes[probe]), steps))
    rerun(result, probe, log)
    trace = replay(start, log.rows, steps, dynamics, opening, every, most)
    is_in_sweeps = dynamics.update not in ONE_UPDATE_A_STEP
    if trace.updates is not None and is_in_sweeps and steps * len(start) <= MAX_CHANGES:
        # A frame may follow an update that changed nothing, which only the fuller log names.
        neurons = _updated(
            every_update(result, probe), trace.updates, dynamics, len(start), opening
        )
        trace = replace(trace, neurons=neurons)
    return replace(trace, energies=network.energy(trace.states))


def rerun(result: "Recall", probe: int, log: Log) -> Run:
    """Repeat one probe's run, which takes the same way every time, and fill in the log."""
    network, starts, dynamics = result.network, result.starts[[probe]], result.dynamics
    return network.settle(starts, dynamics, network.streams(starts, dynamics), log)


def every_update(result: "Recall", probe: int) -> Numbers:
    """Return a row of (step, turn, neuron, new state) for each update, changed or not."""
    counting = rerun(result, probe, Log(empty_log(0, 0), every_update=True))
    log = Log(empty_log(int(counting.changes[0]), int(counting.steps[0])), every_update=True)
    rerun(result, probe, log)
    return log.rows


def empty_log(changes: int, steps: int) -> Numbers:
    """Make room to log a run, unless it is too long."""
    if max(changes, steps) > MAX_CHANGES:
        raise AssocError(
            f"A run of {steps:,} steps and {changes:,} changes is too long to trace; the limit is "
            f"{MAX_CHANGES:,} of either. Use fewer `max_steps=`."
        )
    return np.empty((changes, 4), np.int64)


def thinned(count: int, most: int | None, keep: int = 1) -> Numbers:
    """Return at most `most` of range(count): the first `keep`, and others evenly to the last."""
    if most is None or count <= most:
        return np.arange(count)
    keep = min(keep, most - 1)
    spread = np.linspace(keep - 1, count - 1, most - keep + 1).round().astype(int)
    return np.concatenate([np.arange(keep - 1), spread])


def replay(
    start: Cells,
    log: Numbers,
    steps: int,
    dynamics: Dynamics,
    opening: int,
    every: int | None,
    most: int | None,
) -> Trace:
    """Rebuild frames from a log. The `opening` steps, a BAM's first pass, always show."""
    step = log[:, 0]
    if every is None:
        clock, ticks_per_step, marks = step, 1, np.arange(steps + 1)
    else:
        check_range("every", every, 1, 10**12)
        if dynamics.update == "sync":
            raise AssocError("`every=` counts single-neuron updates, and sync makes none.")
        ticks_per_step = _updates_per_step(dynamics, len(start))
        clock = np.where(step > opening, opening + _counts(log, ticks_per_step, opening), step)
        last = max(int(clock.max(initial=0)), opening)
        marks = np.unique(np.r_[0, opening:last:every, last])
    marks = marks[thinned(len(marks), most, keep=1 + opening)]
    states = _frames(start, log, np.searchsorted(clock, marks, side="right"))
    updates = np.maximum(marks - opening, 0)
    in_steps = np.minimum(marks, opening) + -(-updates // ticks_per_step)
    is_single = every is not None or dynamics.update in ONE_UPDATE_A_STEP
    neurons = _updated(log, updates, dynamics, len(start), opening) if is_single else None
    return Trace(in_steps, states, updates=None if every is None else updates, neurons=neurons)


def _frames(start: Cells, log: Numbers, ends: Numbers) -> Cells:
    """Return the state after each of these counts of the log's changes."""
    if len(ends) * len(start) > MAX_CELLS:
        raise AssocError(
            f"A trace of {len(ends):,} frames of {len(start):,} cells passes the limit of "
            f"{MAX_CELLS:,} cells. Take fewer frames with a larger `every=`."
        )
    _, _, neuron, value = log.T
    states = np.empty((len(ends), len(start)), np.int8)
    state, done = start.copy(), 0
    for frame, end in enumerate(ends):
        state[neuron[done:end]] = value[done:end]  # of two changes to a neuron, the last stands
        states[frame], done = state, end
    return states


def _updates_per_step(dynamics: Dynamics, neurons: int) -> int:
    return 1 if dynamics.update in ONE_UPDATE_A_STEP else neurons


def _counts(log: Numbers, per_step: int, opening: int) -> Numbers:
    """Number a log's rows as single-neuron updates, from 1 after the opening steps."""
    return (log[:, 0] - opening - 1) * per_step + log[:, 1] + 1


def _updated(
    log: Numbers, updates: Numbers, dynamics: Dynamics, size: int, opening: int
) -> Numbers:
    """Return the one neuron that each of these numbered updates went to, or else NONE."""
    log = log[log[:, 0] > opening]
    counts = _counts(log, _updates_per_step(dynamics, size), opening)
    rows = np.searchsorted(counts, updates)
    is_single = np.searchsorted(counts, updates, side="right") == rows + 1
    return np.where(is_single, np.r_[log[:, 2], NONE][rows], NONE)
