"""Calling the kernel: its arguments, its random streams, and whether to compile it."""

import sys
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, get_args

import numpy as np

from ..patterns import Cells
from . import kernel
from .engines import Engine
from .links import Numbers
from .settings import Dynamics, Update

INTERPRETED_VISITS = 500_000
"""Plain Python makes about this many neuron visits in the time that numba takes to load."""

TIE_STATES = {None: 0, "keep": 0, "plus": 1, "minus": -1}

_visits_so_far = 0


class Run(NamedTuple):
    """How a batch ended, a row per probe."""

    states: Cells
    stops: Numbers  # kernel.FIXED_POINT, CYCLE, LIMIT or TIE
    steps: Numbers
    changes: Numbers
    totals: Numbers  # states summed over the sweeps, under a temperature


def make_plan(
    dynamics: Dynamics,
    *,
    divisor: float = 1,
    descends: bool = True,
    layer_split: int = 0,
    y_first: bool = False,
    hold_y: bool = False,
) -> kernel.Plan:
    """Resolved dynamics as the kernel reads them. `descends`: single updates lower an energy."""
    assert dynamics.max_steps is not None
    return kernel.Plan(
        order=get_args(Update).index(dynamics.update),
        tie=TIE_STATES[dynamics.tie],
        max_steps=int(dynamics.max_steps) - bool(layer_split),  # a BAM's first pass is a step
        coldness=min(2 / dynamics.temperature / divisor, 1e9) if dynamics.temperature else 0.0,
        watch_cycles=dynamics.deterministic and (dynamics.update == "sync" or not descends),
        wanders=bool(dynamics.temperature) or not (descends or dynamics.deterministic),
        layer_split=layer_split,
        y_first=y_first,
        hold_y=hold_y,
    )


def run_kernel(
    engine: Engine,
    plan: kernel.Plan,
    states: Cells,
    memories: Numbers,
    streams: Numbers,
    log: Numbers | None = None,
) -> Run:
    """Settle `states` in place. `log` gets a row per change, as far as it has room."""
    count, size = states.shape
    scratch = kernel.Scratch(
        order=np.empty(size, np.uint32),
        wanted=np.empty(size, np.int8),
        past=np.zeros((3, size), np.int8),
        log=np.empty((0, 4), np.int64) if log is None else log,
    )
    stops, steps, changes = np.empty((3, count), np.int64)
    totals = np.zeros((count, size if plan.coldness else 0), np.int64)
    results = kernel.Results(stops, steps, changes, totals)
    sweeps = min(plan.max_steps, 1000) if plan.wanders else 1
    # A quarter of the neurons change, and each change touches one probe's whole memory.
    settle = choose_kernel(count * size * sweeps * (10 + memories.shape[1] // 4))
    settle(engine, plan, states, memories, streams, scratch, results)
    return Run(states, *results)


def choose_kernel(visits: int) -> Callable[..., None]:
    """Plain Python until this process has asked for enough work to repay loading numba."""
    global _visits_so_far
    _visits_so_far += visits
    if _visits_so_far < INTERPRETED_VISITS and f"{__package__}.compiler" not in sys.modules:
        return kernel.settle
    from .compiler import settle

    return settle


def streams_for(probes: Cells, seed: int) -> Numbers:
    """A random stream for each probe that depends on its cells and the seed, not on its batch."""
    packed = np.packbits(probes > 0, axis=1)
    hashes = packed @ _salt(packed.shape[1]) + np.uint64(seed)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's finaliser
        hashes = (hashes ^ (hashes >> 31)) * np.uint64(multiplier)
    return _as_streams(hashes ^ (hashes >> 31))


def fresh_streams(rng: "np.random.Generator", count: int) -> Numbers:
    """Independent streams, so that equal probes can still take different ways."""
    return _as_streams(rng.bit_generator.random_raw(count))


def _as_streams(bits: Numbers) -> Numbers:
    """Random uint64s as states of the kernel's generator: odd, and below 2**63."""
    return (bits >> 1 | 1).astype(np.int64)


@cache
def _salt(size: int) -> Numbers:
    return np.multiply.accumulate(np.full(size, kernel.MULTIPLIER, np.uint64))
