"""The one loop that takes probes to rest, for every network, update order and tie rule.

An engine (`engines.py`) gives it fields, and an update order (`updates.py`) makes its steps. All
three run as plain Python or compiled, with the same results. numba compiles the loop once for each
kind of engine and order that a job uses, and leaves out the code for an argument that is None.

They must therefore use only what numba compiles, allocate nothing, and call `int()` before
arithmetic that could overflow a NumPy scalar. The loop is serial and releases the GIL, and a thread
pool runs chunks of probes. numba's `parallel=True` is not used, as it is not safe after a fork.
"""

from typing import NamedTuple

from ..arrays import Cells, Integers, Mask, Numbers
from .engines import NOBODY, Engine
from .updates import Order, Probe

FIXED_POINT, CYCLE, LIMIT, TIE = range(4)
"""Why a run stopped. Only a network whose units compete ends in a `TIE`."""


class Steps(NamedTuple):
    """Where a run's steps begin and end, and which neurons take part in the first of them.

    Attributes:
        made: the steps that the caller has already made.
        limit: the step at which to give up.
        lead: only the first `lead` neurons are updated until they are stable, and then all are.
        abandoned: one byte, which another thread may set to end the run.
    """

    made: int
    limit: int
    lead: int
    abandoned: Integers


class Batch(NamedTuple):
    """The probes, with a row for each.

    Attributes:
        sums: the engine's running sums.
        clamped: true where a neuron may not change. It is None if all may.
        streams: the states of the probes' random number generators.
        all_known: true for a probe that starts with no unknown cell.
    """

    states: Cells
    sums: Integers
    clamped: Mask | None
    streams: Integers
    all_known: Mask


def run_to_rest(
    engine: Engine,
    order: Order,
    steps: Steps,
    batch: Batch,
    log: Integers | None,
    past: Cells | None,
    totals: Integers | None,
    endings: Integers,
) -> None:
    """Run each probe, in place, to a fixed point, a cycle or the step limit.

    Args:
        log: room for a row of (step, turn, neuron, new state) for each change.
        past: room for three states, if cycles are to be watched for.
        totals: a row of zeros for each probe, if its states are to be summed over the steps.
        endings: three rows, which receive each probe's reason to stop, steps and changes.
    """
    for row in range(len(batch.states)):
        probe = Probe(batch.states[row], batch.sums[row], row_of(batch.clamped, row))
        size, stream, changes = len(probe.state), int(batch.streams[row]), 0
        active, step, all_active_since = steps.lead, steps.made, steps.made
        engine.load(probe.sums)
        while True:
            neuron = order.unstable(engine, probe, active, batch.all_known[row])
            if neuron == NOBODY and active < size:
                active, all_active_since = size, step
                continue
            stop = FIXED_POINT if neuron == NOBODY else LIMIT
            if past is not None and stop == LIMIT and active == size:
                stop = CYCLE if repeats(probe.state, past, step - all_active_since) else LIMIT
            if stop != LIMIT or step == steps.limit or steps.abandoned[0]:
                break
            step += 1
            stream, changes = order.step(engine, probe, neuron, step, stream, log, changes)
            if totals is not None:
                for i in range(size):
                    totals[row, i] += probe.state[i]
        endings[0, row], endings[1, row], endings[2, row] = stop, step, changes


def row_of(table: Numbers | None, row: int) -> Numbers | None:
    """Return a row of a table that may be absent."""
    if table is None:
        return None
    return table[row]


def repeats(state: Cells, past: Cells, step: int) -> bool:
    """Tell whether this state was seen an even number of steps ago, and remember it.

    The state of two steps ago catches the usual 2-cycle at once. The state at the last power of two
    catches a cycle of any length (Brent, 1980). Even gaps keep two layers in phase.
    """
    as_two_ago, as_anchor = step >= 2, step > 2 and step % 2 == 0
    is_anchor = step & (step - 1) == 0
    for i in range(len(state)):
        as_two_ago &= past[step % 2, i] == state[i]
        as_anchor &= past[2, i] == state[i]
        past[step % 2, i] = state[i]
        if is_anchor:
            past[2, i] = state[i]
    return as_two_ago or as_anchor
