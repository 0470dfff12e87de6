"""The attractors of a network, fixed points and cycles, and the sizes of their basins."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..arrays import NONE, Cells, Floats, Indices, Integers, as_cells
from ..display import Table
from ..dynamics.kernel import LIMIT
from ..dynamics.run import fresh_streams
from ..dynamics.settings import Dynamics, Tie, Update
from ..errors import AssocError, check_count, counted
from ..network import Network, Progress
from ..noise import Purpose, generator, random_cells
from ..patterns import MAX_CELLS
from ..recall.judge import Outcome, Verdict, judge_ends
from .workers import reporting

EXHAUSTIVE_UP_TO = 22
TRANSITIONS_UP_TO = 16
BLOCK_CELLS = 2**22

KINDS = ("stored", "inverse", "mixture", "spurious", "fixed", "undecided", "cycle")
KIND_AT_REST = {
    Outcome.RECALLED: "stored",
    Outcome.INVERSE: "inverse",
    Outcome.SPURIOUS: "spurious",
    Outcome.FIXED: "fixed",
    Outcome.UNDECIDED: "undecided",
}

Ending = bytes
"""A run's last state, followed by its reason to stop."""


@dataclass(frozen=True)
class Attractor:
    """A fixed point or a cycle.

    Attributes:
        states: a row for each state: one, or those of a cycle in order.
        kind: one of `KINDS`, which docs/inspection.md defines.
        name: the stored pattern, or a mixture as +A-B+C.
        energy: that of the first state.
        basin: how many of the starts that were tried lead to it.
        position: where it is among the stored patterns, if it is one. Names may repeat.
    """

    states: Cells
    kind: str
    name: str | None
    energy: float | None
    basin: int
    position: int | None = None


class Transitions(NamedTuple):
    """The state table, with a row for each start. A BAM's states have both layers.

    Attributes:
        start: the starting state. A BAM's includes the Y that its first pass gives.
        next: the state one step later.
        energy: that of the start, if the network has one.
        attractor: the position of the one that it leads to, or -1 if it met the step limit.
    """

    start: Cells
    next: Cells
    energy: Floats | None
    attractor: Indices


@dataclass(frozen=True, eq=False, repr=False)
class Landscape(Table):
    """The result of `attractors`.

    Attributes:
        attractors: those that were found, the largest basin first.
        starts: how many were tried.
        exhaustive: whether that is all of them.
        unsettled: how many met the step limit first.
    """

    network: Network
    dynamics: Dynamics
    attractors: list[Attractor]
    starts: int
    exhaustive: bool
    unsettled: int
    transitions: Transitions | None = None

    @property
    def shares(self) -> dict[str, float]:
        """The share of the starts that end in each kind of attractor, or are unsettled."""
        basins = dict.fromkeys(KINDS, 0) | {"unsettled": self.unsettled}
        for each in self.attractors:
            basins[each.kind] += each.basin
        return {kind: basin / self.starts for kind, basin in basins.items() if basin}

    def __repr__(self) -> str:
        starts = counted(self.starts, "start" if self.exhaustive else "random start")
        return f"<Landscape: {counted(len(self.attractors), 'attractor')} from {starts}>"


def attractors(
    network: Network,
    *,
    samples: int | None = None,
    transitions: bool = False,
    update: Update | None = None,
    order: Sequence[int] | None = None,
    tie: Tie | None = None,
    max_steps: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Landscape:
    """Run from all 2^N starts, or else from random ones. A BAM starts from its X layer.

    Args:
        samples: the number of random starts. Without it, all are tried if there are at most 22
            neurons and the order leaves nothing to chance.
        transitions: whether to make the state table too.
        update, order, tie, max_steps, seed: see docs/dynamics.md.

    >>> import assoc_cli as assoc
    >>> attractors(assoc.train([[1, 1, 0]], rule="hebb")).shares
    {'stored': 0.5, 'inverse': 0.5}
    """
    network.require_cells("Listing attractors")
    asked = Dynamics(update=update, order=order, tie=tie, max_steps=max_steps, seed=seed)
    dynamics = network.resolve(asked)
    size, cells = network.patterns.size, network.stored.shape[1]
    check_count("samples", samples, 1, MAX_CELLS // cells)
    if transitions:
        _check_table(dynamics, size, samples)
    exhaustive = samples is None and size <= EXHAUSTIVE_UP_TO and dynamics.deterministic
    total = 2**size if exhaustive else samples or min(10_000, max(10, 2**23 // cells))
    height = total if transitions else max(1, BLOCK_CELLS // cells)
    blocks = [range(start, min(start + height, total)) for start in range(0, total, height)]

    basins: Counter[Ending] = Counter()
    for block in reporting(blocks, progress, len(blocks)):
        rng = generator(seed, Purpose.STARTS, block.start)
        starts = _numbered(block, size) if exhaustive else random_cells(len(block), size, rng, None)
        run = network.run(network.starts(starts), dynamics, fresh_streams(rng, len(block)))
        endings = _endings(run.states, run.stops)
        basins.update(endings)

    ends = _states(list(basins))
    states, stops = np.ascontiguousarray(ends[:, :-1]), ends[:, -1]
    verdict = judge_ends(network, dynamics, states, stops, np.full(len(ends), NONE))
    found = [*_fixed_points(verdict, basins), *_cycles(verdict, basins)]
    found.sort(key=lambda pair: (-pair[0].basin, pair[0].energy or 0, pair[0].states.tobytes()))
    table = None
    if transitions:  # which took all the starts in one block
        places = {ending: at for at, (_, own) in enumerate(found) for ending in own}
        reached = np.array([places.get(ending, NONE) for ending in endings])
        table = _transitions(network, dynamics, starts, run.states, reached)
    unsettled = total - sum(each.basin for each, _ in found)
    return Landscape(
        network, dynamics, [each for each, _ in found], total, exhaustive, unsettled, table
    )


def has_hidden_steps(dynamics: Dynamics) -> bool:
    """Tell whether a run has continuous variables, so its signs do not fix the next step."""
    return dynamics.update in (None, "graded")


def _check_table(dynamics: Dynamics, size: int, samples: int | None) -> None:
    if not dynamics.deterministic:
        raise AssocError(
            f"Under {dynamics.update} updates, chance picks the next state, so there is no table "
            'of `transitions=`. Use `update="sequential"`, `order=` or `update="sync"`.'
        )
    most = min(2**TRANSITIONS_UP_TO, 4 * BLOCK_CELLS // size)
    if (samples or 2**size) > most:
        raise AssocError(
            f"`transitions=` lists at most {most:,} starts, and this would be "
            f"{f'{samples:,}' if samples else f'2^{size}'}. Choose fewer with `samples=`."
        )


def _transitions(
    network: Network, dynamics: Dynamics, probes: Cells, ends: Cells, reached: Indices
) -> Transitions:
    """Build the state table: each start, its successor, its energy and its attractor."""

    def after(steps: int) -> Cells:
        starts = network.starts(probes)
        return network.run(starts, replace(dynamics, max_steps=steps)).states if steps else starts

    layers = network.turns  # a BAM's first step only sets Y
    starts = after(layers - 1)
    starts[:, : probes.shape[1]] = probes
    following = ends if has_hidden_steps(dynamics) else after(layers)
    return Transitions(starts, following, network.energy(starts), reached)


def _numbered(numbers: range, size: int) -> Cells:
    """Return the states whose cells spell these numbers in binary."""
    as_bytes = np.arange(numbers.start, numbers.stop, dtype=">u4").view(np.uint8).reshape(-1, 4)
    return as_cells(np.unpackbits(as_bytes, axis=1)[:, -size:])


def _endings(states: Cells, stops: Integers) -> list[Ending]:
    # Where a run was cut off does not matter, and need not be kept.
    return _keys(np.column_stack([states * (stops != LIMIT)[:, None], stops.astype(np.int8)]))


def _keys(states: Cells) -> list[bytes]:
    """Turn each row into bytes, which can be hashed. `_states` undoes it."""
    return np.ascontiguousarray(states).view(f"V{states.shape[1]}").ravel().tolist()


def _states(keys: Sequence[bytes]) -> Cells:
    return np.frombuffer(bytearray().join(keys), np.int8).reshape(len(keys), -1)


def _energies(network: Network, states: Cells) -> list[float | None]:
    energies = network.energy(states)
    return [None] * len(states) if energies is None else energies.tolist()


def _fixed_points(
    verdict: Verdict, basins: Counter[Ending]
) -> Iterator[tuple[Attractor, Sequence[Ending]]]:
    """Describe each state at which runs came to rest. The verdict has a row for each ending."""
    names, reached = verdict.network.patterns.names, verdict.reached.tolist()
    codes, energies = verdict.codes.tolist(), _energies(verdict.network, verdict.states)
    for row, (ending, basin) in enumerate(basins.items()):
        if codes[row] in KIND_AT_REST:
            kind, name = KIND_AT_REST[codes[row]], verdict.mixtures[row]
            if name:
                kind = "mixture"
            elif reached[row] != NONE:
                name = names[reached[row]]
            position = reached[row] if kind == "stored" else None
            state = verdict.states[row, None]
            yield Attractor(state, kind, name, energies[row], basin, position), [ending]


def _successors(network: Network, frontier: list[bytes], dynamics: Dynamics) -> dict[bytes, bytes]:
    """Map each of these states, and each that they lead to, to the next."""
    following: dict[bytes, bytes] = {}
    while frontier:
        moved = _keys(network.advance(_states(frontier), dynamics))
        following.update(zip(frontier, moved, strict=True))
        frontier = list({key for key in moved if key not in following})
    return following


def _cycles(verdict: Verdict, basins: Counter[Ending]) -> list[tuple[Attractor, Sequence[Ending]]]:
    """Find the distinct cycles. Runs stop anywhere on one, so each starts at its least state."""
    network, dynamics = verdict.network, verdict.dynamics
    endings = list(compress(basins, verdict.codes == Outcome.CYCLE))
    if not endings:
        return []
    following = _successors(network, [ending[:-1] for ending in endings], dynamics)
    loops: dict[tuple[bytes, ...], list[Ending]] = {}
    members: dict[bytes, list[Ending]] = {}  # of each state's loop, so that none is walked twice
    for ending in endings:
        path: dict[bytes, int] = {}
        key = ending[:-1]
        while key not in path and key not in members:
            path[key], key = len(path), following[key]
        if key not in members:
            loop = list(path)[path[key] :]
            least = loop.index(min(loop))
            members[key] = loops[(*loop[least:], *loop[:least])] = []
        members.update(dict.fromkeys(path, members[key]))
        members[key].append(ending)
    energies = _energies(network, _states([loop[0] for loop in loops]))
    return [
        (Attractor(_states(loop), "cycle", None, energy, sum(basins[each] for each in own)), own)
        for (loop, own), energy in zip(loops.items(), energies, strict=True)
    ]
