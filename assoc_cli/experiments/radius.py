"""The radius of correction: the most flipped cells that a network always puts right.

It is bounded from below by trying every probe with a few flips, and from above by an attack.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from ..arrays import Numbers
from ..noise import Purpose, generator
from .flips import Side

EFFORT = 2**29
"""What one count of flips may cost to try in full, and half of what the attack may: see `_cost`."""

BLOCK_CELLS = 2**21
FEWEST_ROUNDS, MOST_ROUNDS = 4, 40


class Radius(NamedTuple):
    """The bounds on one stable pattern's radius.

    Attributes:
        at_least: every probe with up to this many flips was tried, and corrected.
        lost_by: the fewest cells that were found to lose it, numbered from 1, or None.
    """

    at_least: int
    at_most: int
    lost_by: list[int] | None


class Effort(NamedTuple):
    """What each pattern is given: the probes of one count of flips, and the attack's size."""

    probes: int
    samples: int
    rounds: int
    beam: int


def plan(side: Side, count: int, samples: int | None) -> Effort:
    """Share `EFFORT` among this many patterns."""
    probes = EFFORT // (_cost(side) * max(count, 1))
    fewest, most = (4, 200) if side.links else (1, 40)  # without weights, only rivals are aims
    usual = min(most, max(fewest, 2 * probes // MOST_ROUNDS))
    rounds = min(MOST_ROUNDS, max(FEWEST_ROUNDS, 2 * probes // usual))
    # The search for traps makes no runs, so it can be wider.
    beam = min(most, BLOCK_CELLS // (max(count, 1) * side.network.stored.shape[1]))
    return Effort(max(probes, 1), samples or usual, rounds, max(beam, samples or 0))


def radii(side: Side, rows: Numbers, effort: Effort) -> Iterator[Radius | None]:
    """Yield the radius of each of these patterns, or None if it is lost with no flip at all."""
    height = max(1, BLOCK_CELLS // (effort.samples * side.network.stored.shape[1]))
    for start in range(0, len(rows), height):
        block = rows[start : start + height]
        proven, losses = _try_in_full(side, block, effort.probes)
        waiting = [at for at, loss in enumerate(losses) if loss is None and proven[at] < side.size]
        if waiting:
            rng = generator(side.dynamics.seed, Purpose.NOISE, start)
            attack = Attack(side, block[waiting], proven[waiting], effort.samples, rng)
            found = attack.smallest_failures(effort.rounds, effort.beam)
            for at, size, flipped in zip(waiting, found.sizes, found.flipped, strict=True):
                losses[at] = np.flatnonzero(flipped) if size <= side.size else None
        # Under a random order, a probe that was corrected once may fail the next time.
        for least, loss in zip(proven * side.dynamics.deterministic, losses, strict=True):
            most = side.size if loss is None else len(loss) - 1
            cells = None if loss is None else (loss + 1).tolist()
            yield Radius(int(least), most, cells) if most >= 0 else None


def _try_in_full(side: Side, rows: Numbers, most: int) -> tuple[Numbers, list[Numbers | None]]:
    """Try every probe with 0, 1, 2... flips, until one fails or there are more than `most`.

    Returns:
        For each pattern, the most flips that all passed, and the cells of a probe that failed.
    """
    proven, losses = np.full(len(rows), -1), list[Numbers | None]([None] * len(rows))
    for flips in range(side.size + 1):
        count = math.comb(side.size, flips)
        (waiting,) = (proven == flips - 1).nonzero()
        if not len(waiting) or count > most:
            break
        cells = chain.from_iterable(combinations(range(side.size), flips))
        choices = np.fromiter(cells, int).reshape(count, flips)
        flipped = np.zeros((count, side.size), bool)
        np.put_along_axis(flipped, choices, True, axis=1)
        corrected, _ = side.recall(
            np.repeat(rows[waiting], count), np.tile(flipped, (len(waiting), 1))
        )
        for at, own in zip(waiting, corrected.reshape(-1, count), strict=True):
            proven[at] += own.all()
            losses[at] = None if own.all() else choices[own.argmin()]
    return proven, losses


def _cost(side: Side) -> int:
    """Estimate what it takes to make, run and judge one probe, in about nanoseconds."""
    count, neurons = side.network.stored.shape
    if side.network.is_large:
        return neurons * (30 + 3 * count)
    passes = 4 if side.dynamics.update == "graded" else 1
    inputs = neurons // len(side.network.layers)
    return neurons * (30 + passes * inputs // 8 + count // 16)


# The search for the fewest flips that lose a pattern.
#
# Random flips hardly ever fail as early as well-chosen ones. So each pattern is attacked along many
# paths, which are orders in which to flip its cells, and with the nearby states that are closest to
# being at rest. The smallest failures are then shrunk.

SURVIVORS = 8  # one path in this many goes on to be shrunk
LARGEST_TRAP = 16  # cells
PATIENCE = 6  # rounds of shrinking that may pass with no gain
BEAM = 4  # the search for traps weighs this many states for each that it keeps


class Failures(NamedTuple):
    """Probes that were not corrected. Each array is (patterns, attempts, ...).

    Attributes:
        sizes: how many cells were flipped, or N + 1 where nothing failed.
        flipped: which cells those were.
        astray: the neurons that ended wrong.
    """

    sizes: Numbers
    flipped: Numbers
    astray: Numbers

    def take(self, attempts: Numbers) -> "Failures":
        """Pick these attempts, which have a row for each pattern."""
        return Failures(*(part[np.arange(len(attempts))[:, None], attempts] for part in self))

    def smallest(self, count: int) -> "Failures":
        return self.take(self.sizes.argsort(axis=1, kind="stable")[:, :count])


@dataclass(frozen=True)
class Attack:
    """An attack on some stable patterns, with up to `width` probes for each in a round.

    Attributes:
        rows: the patterns' positions.
        proven: for each, the most flips that are known to be always corrected.
    """

    side: Side
    rows: Numbers
    proven: Numbers
    width: int
    rng: "np.random.Generator"

    def smallest_failures(self, rounds: int, beam: int) -> Failures:
        """Return each pattern's smallest failure, after up to this many rounds of shrinking.

        The search for traps keeps `beam` states for each pattern, and needs at least two.
        """
        found, totals = self._bisect(self._paths()), []
        if self.side.links and beam > 1:
            found = self._with_traps(found, beam)
        for left in range(rounds, 0, -1):  # the effort narrows to the most promising failures
            found = self._shrink(found.smallest(1 + self.width // SURVIVORS * left // rounds))
            totals.append(found.sizes.min(axis=1).sum())
            if totals.count(totals[-1]) > PATIENCE:
                break
        return found.smallest(1)

    def _with_traps(self, found: Failures, beam: int) -> Failures:
        """Add the failures among the calmest states at each small distance."""
        network = self.side.network
        searches = [_calmest(self.side, row, beam) for row in self.rows]
        for flips in range(1, min(LARGEST_TRAP, network.stored.shape[1]) + 1):
            # Some of a BAM's flips fall in the other layer, and are no part of the probe.
            fewest = np.maximum(flips // len(network.layers), self.proven + 1)
            is_open = fewest < found.sizes.min(axis=1)
            if not is_open.any():
                break
            flipped = np.zeros((len(self.rows), 1 + self.width // SURVIVORS, self.side.size), bool)
            for at in np.flatnonzero(is_open):
                flipped[at] = np.resize(next(searches[at])[:, self.side.own], flipped.shape[1:])
            tried = self._run(flipped, flipped.sum(axis=2) > 0)
            found = Failures(*map(np.hstack, zip(found, tried, strict=True))).smallest(self.width)
        return found

    def _paths(self) -> Numbers:
        """Number the cells along each path from 0, in the order in which they are flipped.

        A path aims at some neurons: those in which a rival differs, or one weak neuron. It flips
        their strongest supporters, and every second path flips the neurons themselves first. The
        last path is random, and so heads for the pattern's inverse.
        """
        side, stored = self.side, self.side.network.stored
        count = self.width if side.links is None else -(-self.width // 4)
        rivals = side.rivals(self.rows, min(-(-count // 2), len(stored)))
        aims = np.zeros((len(self.rows), self.width, stored.shape[1]), bool)
        aims[:, :count] = stored[self.rows, None] != stored[_each_twice(rivals, count)]
        if side.links is not None:
            weakest = side.margins(self.rows).argsort(axis=1, kind="stable") + side.listeners.start
            neurons = _each_twice(weakest, self.width - count)[..., None]
            np.put_along_axis(aims[:, count:], neurons, True, axis=2)
        aims[:, -1] &= self.width == 1
        directness = np.full((self.width, 1), 100, np.float32)
        directness[1::2] *= side.links is None
        noise = self._noise(aims.shape[1]) / 100
        order = np.argsort(-self._support(aims) - directness * aims[..., side.own] - noise)
        places = np.empty(order.shape, np.int32)
        np.put_along_axis(places, order, np.arange(side.size), axis=2)
        return places

    def _bisect(self, paths: Numbers) -> Failures:
        """Find where each path begins to fail, leaving those that fall far behind the best."""
        size, shape = self.side.size, paths.shape[:2]
        astray = np.zeros((*shape, self.side.network.stored.shape[1]), bool)
        found = Failures(np.full(shape, size + 1), np.zeros(paths.shape, bool), astray)
        good = np.broadcast_to(self.proven[:, None], shape)
        while True:
            best = found.sizes.min(axis=1, keepdims=True)
            is_open = (found.sizes - good > max(1, size // 1000)) & (good < 1.5 * best)
            if not (is_open := is_open & (best > self.proven[:, None] + 1)).any():
                return found
            # Many flips take long to run, so the first try is a quarter of the cells.
            middle = np.minimum((good + found.sizes) // 2, np.maximum(2 * good + 1, size // 4))
            tried = self._run(paths < middle[..., None], is_open)
            failed = tried.sizes <= size
            good = np.where(is_open & ~failed, middle, good)
            for kept, new in zip(found, tried, strict=True):
                kept[failed] = new[failed]

    def _shrink(self, found: Failures) -> Failures:
        """Vary each failure by putting back and exchanging cells, and keep its smallest variant.

        A variant of the same size is taken too, as it may be the one that can be shrunk next.
        """
        count, size = found.sizes.shape[1], self.side.size
        each = self.width // count
        sizes, flipped, astray = (np.repeat(part, each, axis=1) for part in found)
        support = np.repeat(self._support(found.astray), each, axis=1)
        chance, directness, fewer, exchanged = self.rng.random((4, *sizes.shape), np.float32)
        scores = support + 4 * directness[..., None] ** 2 * astray[..., self.side.own]
        scores += 3 * chance[..., None] * self._noise(count * each)
        stride = np.maximum(1, sizes / 16)
        fewer = np.where(fewer < 0.25, 0, np.rint(stride**fewer)).astype(int)
        exchanged = (fewer == 0) + ((sizes / 2) ** exchanged).astype(int) - 1
        kept = _highest(np.where(flipped, scores, -np.inf), sizes - fewer - exchanged)
        scores = np.where(kept, np.inf, np.where(flipped, -np.inf, scores))
        best = found.sizes.min(axis=1, keepdims=True)
        is_open = (sizes <= size) & (best > self.proven[:, None] + 1)
        tried = self._run(_highest(scores, sizes - fewer), is_open)
        firsts = tried.sizes.reshape(-1, count, each).argmin(axis=2) + each * np.arange(count)
        tried = tried.take(firsts)
        is_better = tried.sizes <= found.sizes
        for own, new in zip(found, tried, strict=True):
            own[is_better] = new[is_better]
        return found

    def _run(self, flipped: Numbers, is_open: Numbers) -> Failures:
        stored, owners = self.side.network.stored, self.rows[is_open.nonzero()[0]]
        sizes = np.full(is_open.shape, self.side.size + 1)
        astray = np.zeros((*is_open.shape, stored.shape[1]), bool)
        if len(owners):
            probes = flipped[is_open]
            corrected, ends = self.side.recall(owners, probes)
            sizes[is_open] = np.where(corrected, self.side.size + 1, probes.sum(axis=1))
            astray[is_open] = ends != stored[owners]
        return Failures(sizes, flipped, astray)

    def _support(self, aims: Numbers) -> Numbers:
        """Measure how strongly each cell holds the aimed neurons in place, in deviations."""
        side = self.side
        if side.links is None:
            return np.zeros((*aims.shape[:2], side.size), np.float32)
        states = np.repeat(side.network.stored[self.rows], aims.shape[1], axis=0)
        losses = side.losses(states, aims.reshape(states.shape))[:, side.own]
        support = losses.astype(np.float32).reshape(*aims.shape[:2], -1)
        return support / np.maximum(support.std(axis=2, keepdims=True), 1e-9)

    def _noise(self, count: int) -> Numbers:
        return self.rng.random((len(self.rows), count, self.side.size), np.float32)


def _calmest(side: Side, row: int, width: int) -> Iterator[Numbers]:
    """Yield sets of 1, 2... flips that leave a whole state nearly at rest, the calmest first.

    Flipped cells can hold each other in place. Such a trap may be so narrow that one flip more is
    corrected again, so no path would meet it. This beam search adds the flips that, to first
    order, most reduce the unrest, which is the sum of the negative margins.
    """
    wiring, pattern = side.network.wiring, side.network.stored[row]
    assert wiring
    flipped = np.zeros((1, len(pattern)), bool)
    while True:
        states = np.where(flipped, -pattern, pattern)
        margins = wiring.margins(states)
        unrest = np.maximum(-margins, 0).sum(axis=1)
        kept = unrest.argsort(kind="stable")[:width]
        flipped, states, margins = flipped[kept], states[kept], margins[kept]
        if flipped.any():
            yield flipped
        guesses = unrest[kept, None] + margins + side.losses(states, margins < 0)
        guesses[flipped] = np.inf
        count = min(BEAM * width, (~flipped).sum())
        parents, cells = np.divmod(guesses.argpartition(count - 1, None)[:count], len(pattern))
        flipped = flipped[parents]
        flipped[np.arange(count), cells] = True
        flipped = _distinct(flipped)


def _distinct(flipped: Numbers) -> Numbers:
    """Drop the rows that repeat an earlier one."""
    packed = np.packbits(flipped, axis=1)
    _, firsts = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)
    return flipped[np.sort(firsts)]


def _each_twice(columns: Numbers, count: int) -> Numbers:
    """Take `count` columns, each twice in a row, and start again if there are too few."""
    return columns[:, np.arange(count) // 2 % columns.shape[1]]


def _highest(scores: Numbers, counts: Numbers) -> Numbers:
    """Mark the `counts` highest scores along the last axis, and any that equal the last of them."""
    places = np.clip(scores.shape[-1] - counts, 0, scores.shape[-1] - 1)[..., None]
    least = np.take_along_axis(np.sort(scores), places, axis=-1)
    return (scores >= least) & (counts > 0)[..., None]
