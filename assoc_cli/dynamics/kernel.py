"""The one loop that takes probes to rest, for every network, order and tie rule.

Like the engines, it runs as plain Python or compiled, and both give the same bits.
"""

import math
from typing import NamedTuple

from ..patterns import Cells
from .engines import NO_SHORTCUT, NOBODY, Engine
from .links import Numbers

STEEPEST, ASYNC, SEQUENTIAL, RANDOM, SYNC = range(5)
FIXED_POINT, CYCLE, LIMIT, TIE = range(4)  # only a Hamming network's winners tie

# A Lehmer generator modulo 2**63, where Python's and numba's integers agree. Only its top 32
# bits are used. The multiplier is 5 modulo 8, which gives an odd seed the full period of 2**61.
MULTIPLIER, MODULUS_MASK = 6364136223846793005, 2**63 - 1


class Plan(NamedTuple):
    """`Dynamics` as numbers."""

    order: int
    tie: int  # the state that a tie gives, or 0 to keep it
    max_steps: int
    coldness: float  # 2 / T in the engine's units, or 0 for no temperature
    watch_cycles: bool
    wanders: bool  # whether nothing but the limit is sure to stop it
    layer_split: int  # where a BAM's Y layer starts, or 0
    y_first: bool  # whether `sync` passes Y before X
    hold_y: bool  # whether `steepest` leaves Y alone until X is at rest


class Scratch(NamedTuple):
    order: Numbers
    wanted: Cells
    past: Cells  # (3, N): the last two states, and an older one
    log: Numbers  # a row of (step, update, neuron, state) for each change that there is room for


class Results(NamedTuple):
    """One row per probe."""

    stops: Numbers
    steps: Numbers
    changes: Numbers
    totals: Numbers  # (B, N) states summed over the sweeps; (B, 0) with no temperature


def settle(
    engine: Engine,
    plan: Plan,
    states: Cells,
    memories: Numbers,
    streams: Numbers,
    scratch: Scratch,
    results: Results,
) -> None:
    """Run each row of `states`, in place, to a fixed point, a cycle or the step limit."""
    for probe in range(len(states)):
        state, memory, stream = states[probe], memories[probe], int(streams[probe])
        engine.load(memory)
        all_known = True
        for i in range(len(state)):
            all_known &= state[i] != 0
        for i in range(len(state) if plan.order == ASYNC else 0):
            scratch.order[i] = i
        stop, step, changes, chosen = LIMIT, 0, 0, NOBODY
        free, free_since = plan.layer_split if plan.hold_y else len(state), 0
        while True:
            if plan.order == STEEPEST:
                chosen = steepest(engine, state[:free], memory, plan.tie, all_known)
                if chosen == NOBODY and free < len(state):
                    free, free_since = len(state), step
                    continue
                resting = chosen == NOBODY
            else:
                resting = not plan.coldness and at_rest(engine, state, memory, plan.tie)
            watching = plan.watch_cycles and free == len(state)
            if resting or (watching and repeats(state, scratch.past, step - free_since)):
                stop = FIXED_POINT if resting else CYCLE
                break
            if step == plan.max_steps:
                break
            step += 1
            if plan.order == STEEPEST:
                new = sign(engine.field(state, memory, chosen), state[chosen], plan.tie)
                changes = change(engine, state, memory, chosen, new, scratch, changes, step, 0)
            elif plan.order == SYNC:
                stream, changes = together(
                    engine, plan, state, memory, stream, scratch, changes, step
                )
            else:
                stream, changes = in_turn(
                    engine, plan, state, memory, stream, scratch, changes, step
                )
            for i in range(results.totals.shape[1]):
                results.totals[probe, i] += state[i]
        results.stops[probe], results.steps[probe], results.changes[probe] = stop, step, changes


def in_turn(
    engine: Engine,
    plan: Plan,
    state: Cells,
    memory: Numbers,
    stream: int,
    scratch: Scratch,
    changes: int,
    step: int,
) -> tuple[int, int]:
    """One sweep of N single-neuron updates."""
    size, order = len(state), scratch.order
    for turn in range(size):
        i = turn
        if plan.order == ASYNC:  # Fisher-Yates, one draw at a time
            stream = advance(stream)
            pick = turn + below(stream, size - turn)
            i = int(order[pick])
            order[pick], order[turn] = order[turn], i
        elif plan.order == RANDOM:
            stream = advance(stream)
            i = below(stream, size)
        stream, new = decide(engine.field(state, memory, i), state[i], plan, stream)
        if new != state[i]:
            changes = change(engine, state, memory, i, new, scratch, changes, step, turn)
    return stream, changes


def together(
    engine: Engine,
    plan: Plan,
    state: Cells,
    memory: Numbers,
    stream: int,
    scratch: Scratch,
    changes: int,
    step: int,
) -> tuple[int, int]:
    """Update every neuron at once; in a BAM, every neuron of the layer whose turn it is."""
    start, stop = 0, len(state)
    if plan.layer_split:
        y_turn = (step % 2 == 1) == plan.y_first
        start, stop = (plan.layer_split, stop) if y_turn else (0, plan.layer_split)
    for i in range(start, stop):
        stream, scratch.wanted[i] = decide(engine.field(state, memory, i), state[i], plan, stream)
    for i in range(start, stop):
        new = int(scratch.wanted[i])
        if new != state[i]:
            changes = change(engine, state, memory, i, new, scratch, changes, step, 0)
    return stream, changes


def steepest(engine: Engine, state: Cells, memory: Numbers, tie: int, all_known: bool) -> int:
    """The neuron whose update lowers the energy most, the first of equals, or NOBODY."""
    chosen = engine.steepest(state, memory, all_known)
    if chosen != NO_SHORTCUT and (chosen != NOBODY or not tie):
        return chosen
    chosen, best = NOBODY, 0
    for i in range(len(state)):
        field = engine.field(state, memory, i)
        new = sign(field, state[i], tie)
        if new != state[i]:
            drop = engine.drop(i, int(state[i]), new, field)
            if chosen == NOBODY or drop > best:
                chosen, best = i, drop
    return chosen


def at_rest(engine: Engine, state: Cells, memory: Numbers, tie: int) -> bool:
    for i in range(len(state)):
        if sign(engine.field(state, memory, i), state[i], tie) != state[i]:
            return False
    return True


def repeats(state: Cells, past: Cells, step: int) -> bool:
    """Whether this state was seen an even number of steps ago, and remember it.

    Two steps back catches the usual 2-cycle at once. The state at the last power of two catches
    a cycle of any length (Brent's method). Even gaps keep a BAM's two layers in phase.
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


def change(
    engine: Engine,
    state: Cells,
    memory: Numbers,
    i: int,
    new: int,
    scratch: Scratch,
    changes: int,
    step: int,
    turn: int,
) -> int:
    """Set neuron i, log it, and return the new count of changes."""
    engine.change(memory, i, int(state[i]), new)
    state[i] = new
    if changes < len(scratch.log):
        entry = scratch.log[changes]
        entry[0], entry[1], entry[2], entry[3] = step, turn, i, new
    return changes + 1


def decide(field: int, old: int, plan: Plan, stream: int) -> tuple[int, int]:
    """The stream, and a neuron's next state: by the field's sign, or by chance if it is warm."""
    if not plan.coldness:
        return stream, sign(field, old, plan.tie)
    stream = advance(stream)
    odds_against = math.exp(min(-plan.coldness * field, 700.0))  # beyond that, exp overflows
    return stream, 1 if (stream >> 31) + 0.5 < 2.0**32 / (1.0 + odds_against) else -1


def sign(field: int, old: int, tie: int) -> int:
    return int(field > 0) - int(field < 0) + int(field == 0) * (tie if tie else int(old))


def advance(stream: int) -> int:
    return stream * MULTIPLIER & MODULUS_MASK


def below(stream: int, count: int) -> int:
    return (stream >> 31) * count >> 32
