"""A run of a batch of probes: how it is split up and handed to the kernel, and what comes back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import NONE, Cells, Floats, Indices, Integers, Mask, Numbers, States, row_blocks
from ..errors import AssocError
from ..shades import Shades
from ..threads import abandoned_flag, cores, thread_pool
from . import kernel, updates
from .engines import Engine
from .settings import Dynamics

INTERPRETED_VISITS = 500_000
"""Plain Python makes about this many neuron visits in the time that numba takes to load."""

LONG_WORK = 2**26
"""A compiled call that may read more weights than this could keep an interrupt waiting."""

MAX_WORK = 10**13
"""The most probe cells in one job, times its sweeps under a temperature: days on one machine."""

CHUNK_CELLS = 2**19  # a chunk's fields stay in cache
THREADS_FROM = 2**16  # below this many cells, starting threads costs more than they save

MAX_PROBE_WORK = 10**11
"""The most cells times sweeps for one probe, which no cores can share: about an hour."""


TIE_STATES = {None: 0, "keep": 0, "plus": 1, "minus": -1}
"""The state that each tie rule gives at zero field. 0 means that the neuron keeps its own."""

_visits_so_far = 0


class Run(NamedTuple):
    """How a batch ended, with a row for each probe.

    Attributes:
        stops: the kernel's FIXED_POINT, CYCLE, LIMIT or TIE.
        totals: the states summed over the sweeps; it has no columns unless there is a temperature.
        activations: the final values of tanh neurons, whose signs are the states.
    """

    states: Cells
    stops: Integers
    steps: Integers
    changes: Integers
    totals: Integers
    activations: Floats | None = None

    @classmethod
    def joined(cls, runs: Iterable["Run"]) -> "Run":
        """Join the runs of a batch's chunks, in order."""
        columns = zip(*runs, strict=True)
        return cls(*(np.concatenate(parts) for parts in columns if parts[0] is not None))


@dataclass(frozen=True, eq=False)
class Decision:
    """A `Run` of a model that picks a stored pattern. Its states are built only if asked for.

    Attributes:
        clamp: whether the known cells of `starts` are kept.
        winners: the stored pattern that each run chose, or NONE if only its state can tell.
        other_states: returns the states of the runs that name no winner.
        count_steps: returns the steps of every run.
        count_changes: returns their changes, if a cell can change more than once.
    """

    stored: Cells
    starts: Cells
    clamp: bool
    winners: Indices
    stops: Integers
    other_states: Callable[[], Cells]
    count_steps: Callable[[], Integers]
    count_changes: Callable[[], Integers] | None = None

    @cached_property
    def states(self) -> Cells:
        states = self.stored.take(self.winners, axis=0)
        states[self.winners == NONE] = self.other_states()
        return with_known_cells(states, self.starts) if self.clamp else states

    @cached_property
    def distances(self) -> Integers:
        """How many cells of each state differ from its winner, as clamped ones may."""
        if not self.clamp:
            return np.zeros(len(self.starts), np.int64)
        return (self.starts == -self.stored[self.winners]).sum(axis=1)

    @cached_property
    def steps(self) -> Integers:
        return self.count_steps()

    @cached_property
    def changes(self) -> Integers:
        if self.count_changes:
            return self.count_changes()
        return (self.states != self.starts).sum(axis=1)

    @property
    def totals(self) -> Integers:
        return np.empty((len(self.starts), 0), np.int64)


@dataclass(frozen=True, eq=False, kw_only=True)
class Retrieval(Decision):
    """A `Decision` among real-valued patterns. `other_states` returns the states of every run.

    Attributes:
        winners: the stored pattern that has the largest part in each result.
        arrived: whether the run came back to that pattern, and not to a blend or a tie.
        originals: for each stored pattern, the first that equals it.
        restore: returns the results as pictures in their stored form, given the probes.
        energies: those of the final states, if the network has any.
        blend: names the parts of one run's result, if it can have several.
    """

    arrived: Mask
    originals: Indices
    restore: Callable[[Shades], Shades]
    energies: Floats | None = None
    blend: Callable[[int], str] | None = None

    @cached_property
    def states(self) -> States:
        return self.other_states()

    @cached_property
    def changes(self) -> Integers:
        return self.steps


def with_known_cells(states: Cells, starts: Cells) -> Cells:
    """Return the states with the probes' known cells put back."""
    return np.where(starts, starts, states)


class Log(NamedTuple):
    """Room to record one probe's run, with a row of (step, turn, neuron, new state) per change.

    With `every_update`, an update that changes nothing gets a row too, and counts as a change.
    """

    rows: Numbers
    every_update: bool = False


NO_LOG = Log(np.empty((0, 4), np.int64))


class Schedule(NamedTuple):
    """Which neurons a run updates when.

    Attributes:
        layers: the ranges of neurons, of which `sync` takes number k modulo their count in step k.
        sequence: the order of a `sequential` sweep, numbered from 1, if it is not the natural one.
        lead: `steepest` brings this many neurons to rest before it frees the others.
        steps_before: the steps that the caller has already made.
    """

    layers: Sequence[slice]
    sequence: Sequence[int] | None
    lead: int
    steps_before: int


def run_in_chunks(settle_rows: Callable[[slice], Run], count: int, work_per_probe: int) -> Run:
    """Call `settle_rows` on slices that cover `count` probes, and join the results."""
    if work_per_probe > MAX_PROBE_WORK:
        raise AssocError(
            f"Each probe would make {work_per_probe:.2g} updates under this temperature, and the "
            f"limit is {MAX_PROBE_WORK:.0g}. Lower `max_steps=`."
        )
    work = count * work_per_probe
    check_work(work, "Use fewer probes, or fewer `max_steps=`.")
    if work < THREADS_FROM:
        return settle_rows(slice(None))
    chunks = -(-work // (CHUNK_CELLS * cores())) * cores()
    with thread_pool(settle_rows) as run:
        return Run.joined(run(row_blocks(count, -(-count // chunks))))


def make_schedule(
    dynamics: Dynamics, layers: Sequence[slice], *, lead: int | None = None, steps_before: int = 0
) -> Schedule:
    """Lay out a run over `layers`. Without a `lead`, all neurons are free from the start."""
    size = max(layer.stop for layer in layers)
    return Schedule(layers, dynamics.order, size if lead is None else lead, steps_before)


def make_batch(
    states: Cells, sums: Integers, streams: Integers, clamped: Mask | None = None
) -> kernel.Batch:
    """Gather what the kernel keeps for each probe. It will change `states` and `sums`."""
    all_known = np.ones(len(states), np.bool_) if states.all() else states.all(axis=1)
    return kernel.Batch(states, sums, clamped, streams, np.asarray(all_known))


def run_kernel(
    engine: Engine,
    dynamics: Dynamics,
    schedule: Schedule,
    batch: kernel.Batch,
    log: Log = NO_LOG,
    *,
    divisor: float = 1,
    is_binary: bool = False,
    descends: bool = True,
    work_per_sum: float = 1,
) -> Run:
    """Settle a batch in place, under resolved dynamics.

    Args:
        divisor: the engine's fields are this many times the textbook's.
        is_binary: whether the fields are those of 0/1 units, and so half of their bipolar twin's.
        descends: whether single updates lower an energy, so that they need no watch for cycles.
        work_per_sum: the operations that a change takes, for each of a probe's sums.
    """
    assert dynamics.max_steps is not None
    count, size = batch.states.shape
    limit = int(dynamics.max_steps)
    beta = None
    if dynamics.temperature:
        beta = min((4 if is_binary else 2) / dynamics.temperature / divisor, 1e9)
    response = updates.Response(TIE_STATES[dynamics.tie], beta, log.every_update)
    order: updates.Order
    if dynamics.update == "metropolis" and beta:
        order = updates.Metropolis(response, beta / (2 if is_binary else 4))
    else:
        order = _order(engine, dynamics, schedule, batch, response)
    may_cycle = dynamics.deterministic and (dynamics.update == "sync" or not descends)
    past = np.zeros((3, size), np.int8) if may_cycle else None
    totals = np.zeros((count, size if beta else 0), np.int64)
    endings = np.empty((3, count), np.int64)

    rows = None if log is NO_LOG else log.rows
    run_to_rest = choose_kernel(_expected_visits(dynamics, batch, descends, work_per_sum))

    def call(abandoned: Integers) -> None:
        steps = kernel.Steps(schedule.steps_before, limit, schedule.lead, abandoned)
        run_to_rest(engine, order, steps, batch, rows, past, totals if beta else None, endings)

    interruptibly(
        call, count * size * size * (limit if dynamics.temperature or not descends else 1)
    )
    return Run(batch.states, endings[0], endings[1], endings[2], totals)


def interruptibly(loop: Callable[[Integers], None], work: int) -> None:
    """Call a loop that may be compiled, with a byte that tells it when Ctrl-C has been pressed."""

    def call(_: None) -> None:
        abandoned = np.frombuffer(abandoned_flag(), np.uint8)
        loop(abandoned)
        if abandoned[0]:
            raise KeyboardInterrupt  # so that a run that was cut short is never taken for a result

    if work > LONG_WORK:
        with thread_pool(call, jobs=1) as run:
            next(run([None]))
    else:
        call(None)


def _expected_visits(
    dynamics: Dynamics, batch: kernel.Batch, descends: bool, work_per_sum: float
) -> int:
    """Estimate the size of a job, in visits to a neuron."""
    may_meet_the_limit = dynamics.temperature or not (descends or dynamics.deterministic)
    sweeps = min(dynamics.max_steps or 1, 1000) if may_meet_the_limit else 1
    # A quarter of the neurons change, and each change touches all of one probe's sums.
    return batch.states.size * sweeps * (10 + int(batch.sums.shape[1] * work_per_sum) // 4)


def _order(
    engine: Engine,
    dynamics: Dynamics,
    schedule: Schedule,
    batch: kernel.Batch,
    response: updates.Response,
) -> updates.Order:
    """Build the kernel's form of the update order."""
    size = batch.states.shape[1]
    if dynamics.update == "steepest":
        is_plain = batch.clamped is None and not response.tie
        if is_plain and engine.can_search(bool(batch.all_known.all())):
            return updates.Steepest(response.tie)
        return updates.SteepestByScan(response.tie)
    if dynamics.update == "sync":
        layers = np.array([(layer.start, layer.stop) for layer in schedule.layers], np.int64)
        return updates.Synchronous(response, layers, np.empty(size, np.int8))
    given = schedule.sequence
    sequence = np.arange(size, dtype=np.uint32) if given is None else np.array(given, np.uint32) - 1
    shuffles, draws = dynamics.update == "async", dynamics.update in ("random", "metropolis")
    return updates.Asynchronous(
        response, sequence, np.empty_like(sequence), shuffles, draws, schedule.steps_before + 1
    )


def check_work(cells: int, advice: str) -> None:
    """Refuse a job that would update more than `MAX_WORK` cells."""
    if cells > MAX_WORK:
        raise AssocError(
            f"This would recall {cells:.2g} cells in all, and the limit is {MAX_WORK:.0g}. {advice}"
        )


def repays_compiling(visits: int) -> bool:
    """Add `visits` to the process's total, and tell whether loading numba is now worth its time."""
    global _visits_so_far
    _visits_so_far += visits
    return _visits_so_far >= INTERPRETED_VISITS


def choose_kernel(visits: int) -> Callable[..., None]:
    """Return the kernel as plain Python, or compiled."""
    if not repays_compiling(visits):
        return kernel.run_to_rest
    from .compiler import run_to_rest

    return run_to_rest


def streams_for(probes: Cells, seed: int) -> Integers:
    """Seed each probe's random generator from its cells and `seed`, whatever batch it is in."""
    packed = np.packbits(probes > 0, axis=1)
    hashes = packed @ _salt(packed.shape[1]) + np.uint64(seed)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's finaliser
        hashes = (hashes ^ (hashes >> 31)) * np.uint64(multiplier)
    return _as_streams(hashes ^ (hashes >> 31))


def fresh_streams(rng: "np.random.Generator", count: int) -> Integers:
    """Seed independent generators, so that identical probes can follow different trajectories."""
    return _as_streams(rng.bit_generator.random_raw(count))


def _as_streams(bits: Integers) -> Integers:
    """Turn random uint64s into states of the kernel's generator, which are odd and below 2**63."""
    return (bits >> 1 | 1).astype(np.int64)


@cache
def _salt(size: int) -> Integers:
    return np.multiply.accumulate(np.full(size, updates.MULTIPLIER, np.uint64))
