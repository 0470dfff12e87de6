"""The Hopfield update, s_i <- sign(h_i - threshold_i), and the orders in which neurons take it.

`sign` is the update itself, and `respond` adds a temperature. tests/reference.py has the same
dynamics in a few lines of plain NumPy.

Every order has two methods, which `kernel.run_to_rest` calls:

- `unstable` finds a neuron that may yet change, or `NOBODY` if the probe is at rest.
- `step` makes one step, and returns the random stream and the count of changes after it.
"""

import math
from typing import NamedTuple

from ..arrays import Cells, Indices, Integers, Mask
from .engines import NOBODY, Engine

# A Lehmer generator modulo 2**63, where Python's and numba's integers agree. Only its top 32
# bits are used. The multiplier is 5 modulo 8, which gives an odd seed the full period of 2**61.
MULTIPLIER, MODULUS_MASK = 6364136223846793005, 2**63 - 1


def sign(field: int, old: int, tie: int) -> int:
    """Return the sign of the field. At zero, return `tie`, or the `old` state if `tie` is 0.

    It has no branches, as they would be mispredicted.
    """
    return (field > 0) - (field < 0) + (field == 0) * (tie if tie else old)


def respond(field: int, old: int, tie: int, beta: float | None, stream: int) -> tuple[int, int]:
    """Return the random generator's new state, and the neuron's.

    At zero temperature the neuron takes the sign of its field h. Otherwise it is +1 with
    probability 1 / (1 + exp(-beta h)) (Glauber, 1963).
    """
    if beta is None:
        return stream, sign(field, old, tie)
    stream = advance(stream)
    odds_against = math.exp(min(-beta * field, 700.0))  # beyond that, exp overflows
    return stream, 1 if (stream >> 31) + 0.5 < 2.0**32 / (1.0 + odds_against) else -1


class Probe(NamedTuple):
    """One probe as it runs: a row of a `kernel.Batch`."""

    state: Cells
    sums: Integers
    clamped: Mask | None


class Response(NamedTuple):
    """How a neuron responds to its field.

    Attributes:
        tie: the state that a zero field gives, or 0 to keep the state.
        beta: 2 / T in the engine's units, or None if there is no temperature.
        log_unchanged: whether an update that changes nothing is logged and counted too.
    """

    tie: int
    beta: float | None
    log_unchanged: bool


class Steepest(NamedTuple):
    """Each step changes the neuron that lowers the energy most. Among equals it is the first.

    This form leaves the search to the engine, so it serves only where `Engine.can_search`, no
    neuron is clamped and a tie keeps the state.
    """

    tie: int

    def unstable(self, engine: Engine, probe: Probe, active: int, all_known: bool) -> int:
        return engine.search(probe.state[:active], probe.sums, all_known)

    def step(
        self,
        engine: Engine,
        probe: Probe,
        neuron: int,
        step: int,
        stream: int,
        log: Integers | None,
        changes: int,
    ) -> tuple[int, int]:
        state, sums, _ = probe
        new = sign(engine.field(state, sums, neuron), int(state[neuron]), self.tie)
        return stream, change(engine, probe, neuron, new, log, changes, step, 0)


class SteepestByScan(Steepest):
    """`Steepest` for any network. Where the engine cannot search, it tries every neuron."""

    def unstable(self, engine: Engine, probe: Probe, active: int, all_known: bool) -> int:
        state, sums, clamped = probe
        if clamped is None and engine.can_search(all_known):
            chosen = engine.search(state[:active], sums, all_known)
            if chosen != NOBODY or not self.tie:
                return chosen
        chosen, best = NOBODY, 0
        for i in range(active):
            old, field = int(state[i]), engine.field(state, sums, i)
            new = sign(field, old, self.tie)
            if new != old and is_free(clamped, i):
                drop = engine.drop(i, old, new, field)
                if chosen == NOBODY or drop > best:
                    chosen, best = i, drop
        return chosen


class Asynchronous(NamedTuple):
    """Each step is a sweep of N single-neuron updates (Hopfield, 1982).

    Attributes:
        sequence: the order in which the neurons are taken, or from which they are first shuffled.
        turns: scratch space for the current sweep's order.
        shuffles: whether each sweep takes the neurons in a new random order.
        draws: whether each update picks any neuron at random, with replacement.
        first_step: the number of a probe's first sweep.
    """

    response: Response
    sequence: Indices
    turns: Indices
    shuffles: bool
    draws: bool
    first_step: int

    def unstable(self, engine: Engine, probe: Probe, active: int, all_known: bool) -> int:
        return first_unstable(engine, probe, self.response.tie, self.response.beta)

    def step(
        self,
        engine: Engine,
        probe: Probe,
        neuron: int,
        step: int,
        stream: int,
        log: Integers | None,
        changes: int,
    ) -> tuple[int, int]:
        (tie, beta, log_unchanged), sequence, turns, shuffles, draws, first_step = self
        log_all = log is not None and log_unchanged
        state, sums, size = probe.state, probe.sums, len(probe.state)
        if step == first_step:
            for turn in range(size):
                turns[turn] = sequence[turn]
        for turn in range(size):
            stream, i = next_neuron(turns, turn, shuffles, draws, stream)
            old = int(state[i])
            stream, new = respond(engine.field(state, sums, i), old, tie, beta, stream)
            if (new != old or log_all) and is_free(probe.clamped, i):
                changes = change(engine, probe, i, new, log, changes, step, turn)
        return stream, changes


class Metropolis(NamedTuple):
    """Each step makes N random picks, and flips each with probability min(1, exp(-dE / T)).

    This is the rule of Metropolis and others (1953). An unknown cell has no flip, and is set by
    `respond`.

    Attributes:
        scale: what turns the engine's `drop` into -dE / T.
    """

    response: Response
    scale: float

    def unstable(self, engine: Engine, probe: Probe, active: int, all_known: bool) -> int:
        return 0

    def step(
        self,
        engine: Engine,
        probe: Probe,
        neuron: int,
        step: int,
        stream: int,
        log: Integers | None,
        changes: int,
    ) -> tuple[int, int]:
        (tie, beta, log_unchanged), scale = self
        log_all, state = log is not None and log_unchanged, probe.state
        for turn in range(len(state)):
            stream = advance(stream)
            i = below(stream, len(state))
            old, field = int(state[i]), engine.field(state, probe.sums, i)
            if old:
                stream = advance(stream)
                chance = math.exp(min(scale * engine.drop(i, old, -old, field), 0.0))
                new = -old if (stream >> 31) + 0.5 < 2.0**32 * chance else old
            else:
                stream, new = respond(field, old, tie, beta, stream)
            if (new != old or log_all) and is_free(probe.clamped, i):
                changes = change(engine, probe, i, new, log, changes, step, turn)
        return stream, changes


class Synchronous(NamedTuple):
    """Each step updates every neuron of one layer at once (Little, 1974).

    Attributes:
        layers: a (start, stop) row for each layer. Step k takes number k modulo their count.
        wanted: scratch space for the layer's next state.
    """

    response: Response
    layers: Indices
    wanted: Cells

    def unstable(self, engine: Engine, probe: Probe, active: int, all_known: bool) -> int:
        return first_unstable(engine, probe, self.response.tie, self.response.beta)

    def step(
        self,
        engine: Engine,
        probe: Probe,
        neuron: int,
        step: int,
        stream: int,
        log: Integers | None,
        changes: int,
    ) -> tuple[int, int]:
        (tie, beta, log_unchanged), layers, wanted = self
        log_all = log is not None and log_unchanged
        state, sums, layer = probe.state, probe.sums, layers[step % len(layers)]
        for i in range(layer[0], layer[1]):
            field = engine.field(state, sums, i)
            stream, wanted[i] = respond(field, int(state[i]), tie, beta, stream)
        for i in range(layer[0], layer[1]):
            if (wanted[i] != state[i] or log_all) and is_free(probe.clamped, i):
                changes = change(engine, probe, i, int(wanted[i]), log, changes, step, 0)
        return stream, changes


Order = Steepest | Asynchronous | Metropolis | Synchronous


def next_neuron(
    turns: Indices, turn: int, shuffles: bool, draws: bool, stream: int
) -> tuple[int, int]:
    """Return the random generator's new state, and the neuron to update at this turn of a sweep."""
    size = len(turns)
    if shuffles:  # Fisher and Yates's shuffle, one draw at a time
        stream = advance(stream)
        pick = turn + below(stream, size - turn)
        turns[pick], turns[turn] = turns[turn], turns[pick]
    if draws:
        stream = advance(stream)
        return stream, below(stream, size)
    return stream, int(turns[turn])


def first_unstable(engine: Engine, probe: Probe, tie: int, beta: float | None) -> int:
    """Find the first neuron that an update could change. Under a temperature, any could."""
    if beta is not None:
        return 0
    state, sums, clamped = probe
    for i in range(len(state)):
        old = int(state[i])
        if sign(engine.field(state, sums, i), old, tie) != old and is_free(clamped, i):
            return i
    return NOBODY


def is_free(clamped: Mask | None, i: int) -> bool:
    """Tell whether neuron i may change."""
    return clamped is None or not clamped[i]


def change(
    engine: Engine,
    probe: Probe,
    i: int,
    new: int,
    log: Integers | None,
    changes: int,
    step: int,
    turn: int,
) -> int:
    """Set neuron i, log that if there is room, and return the new count of changes."""
    engine.change(probe.sums, i, int(probe.state[i]), new)
    probe.state[i] = new
    if log is not None and changes < len(log):
        entry = log[changes]
        entry[0], entry[1], entry[2], entry[3] = step, turn, i, new
    return changes + 1


def advance(stream: int) -> int:
    """Return the random number generator's next state."""
    return stream * MULTIPLIER & MODULUS_MASK


def below(stream: int, count: int) -> int:
    """Turn the generator's state into a whole number from 0 to `count` - 1."""
    return (stream >> 31) * count >> 32
