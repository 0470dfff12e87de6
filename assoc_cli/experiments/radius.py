"""The radius of correction: the most flipped cells that a network always puts right.

Only a small network has few enough probes to find it exactly, so it is bounded from both sides:

1. From below, by trying every probe with 0, 1, 2... flips, for as long as they are few enough.
2. From above, by an adversarial attack, which looks for the smallest set of flips that fails.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from ..arrays import Cells, Floats, Indices, Integers, Mask
from ..noise import Purpose, generator
from ..weights.links import Links
from ..weights.wiring import Wiring
from .flips import InputLayer

BUDGET = 2**29
"""The nanoseconds for trying every probe with one number of flips. The attack gets twice that."""

BLOCK_CELLS = 2**21  # in the probes that are made at once
FEWEST_ROUNDS, MOST_ROUNDS = 2, 40  # of shrinking
PATIENCE = 6  # rounds of shrinking that may pass with no gain
SURVIVORS = 8  # one failure in this many goes on to be shrunk
BEAM_DEPTH = 16  # the beam search looks this many flips from a pattern
BRANCHING = 4  # and evaluates this many candidates for each state that it keeps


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
    """How much work each pattern's radius may take.

    Attributes:
        probes: all probes with some number of flips are tried if there are at most this many. It
            also limits the steps of the beam search.
        samples: the probes in each round of the attack.
        rounds: the most rounds of shrinking.
        beam_width: the states that the beam search keeps. Below 2, there is no such search.
    """

    probes: int
    samples: int
    rounds: int
    beam_width: int


def share_budget(layer: InputLayer, patterns: int, samples: int | None) -> Effort:
    """Divide `BUDGET` among this many patterns. A given `samples` overrides its share."""
    patterns, neurons = max(patterns, 1), layer.network.stored.shape[1]
    probes = BUDGET // (_nanoseconds_per_probe(layer) * patterns)
    # Without weights, the attack can only head for rivals, so more probes would add little.
    fewest, most = (4, 200) if layer.network.wiring else (1, 40)
    usual = min(most, max(fewest, 2 * probes // MOST_ROUNDS))
    rounds = min(MOST_ROUNDS, max(FEWEST_ROUNDS, 2 * probes // usual))
    # The beam search makes no runs, so it can be wider than the rest of the attack.
    beam_width = min(most, BLOCK_CELLS // (patterns * neurons))
    return Effort(max(probes, 1), samples or usual, rounds, max(beam_width, samples or 0))


def _nanoseconds_per_probe(layer: InputLayer) -> int:
    """Estimate what it takes to make, run and judge one probe."""
    count, neurons = layer.network.stored.shape
    if layer.network.is_large:
        return neurons * (30 + 3 * count)
    passes = 4 if layer.dynamics.update == "graded" else 1
    inputs = neurons // layer.network.turns
    return neurons * (30 + passes * inputs // 8 + count // 16)


def radii(layer: InputLayer, rows: Indices, effort: Effort) -> Iterator[Radius | None]:
    """Yield the radius of each of these patterns, or None if it is lost with no flip at all."""
    height = max(1, BLOCK_CELLS // (effort.samples * layer.network.stored.shape[1]))
    for start in range(0, len(rows), height):
        block = rows[start : start + height]
        proven, lost_by = _try_every_probe(layer, block, effort.probes)
        unknown = [at for at, own in enumerate(lost_by) if own is None and proven[at] < layer.size]
        if unknown:
            rng = generator(layer.dynamics.seed, Purpose.NOISE, start)
            attack = Attack(layer, block[unknown], proven[unknown], effort, rng)
            found = attack.smallest_failures()
            for at, size, flipped in zip(unknown, found.sizes, found.flipped, strict=True):
                lost_by[at] = np.flatnonzero(flipped) if size <= layer.size else None
        # Under a random order, a probe that was corrected once may fail the next time.
        for least, cells in zip(proven * layer.dynamics.deterministic, lost_by, strict=True):
            most = layer.size if cells is None else len(cells) - 1
            numbers = None if cells is None else (cells + 1).tolist()
            yield Radius(int(least), most, numbers) if most >= 0 else None


# 1. The lower bound


def _try_every_probe(
    layer: InputLayer, rows: Indices, most: int
) -> tuple[Integers, list[Indices | None]]:
    """Try every probe with 0, 1, 2... flips, until one fails or there are more than `most`.

    Returns:
        For each pattern, the most flips that all passed, and the cells of a probe that failed.
    """
    proven, lost_by = np.full(len(rows), -1), list[Indices | None]([None] * len(rows))
    for flips in range(layer.size + 1):
        count = math.comb(layer.size, flips)
        (waiting,) = (proven == flips - 1).nonzero()
        if not len(waiting) or count > most:
            break
        cells = chain.from_iterable(combinations(range(layer.size), flips))
        choices = np.fromiter(cells, int).reshape(count, flips)
        flipped = np.zeros((count, layer.size), bool)
        np.put_along_axis(flipped, choices, True, axis=1)
        verdict = layer.recall(np.repeat(rows[waiting], count), np.tile(flipped, (len(waiting), 1)))
        for at, own in zip(waiting, verdict.is_correct.reshape(-1, count), strict=True):
            proven[at] += own.all()
            lost_by[at] = None if own.all() else choices[own.argmin()]
    return proven, lost_by


# 2. The upper bound


class Failures(NamedTuple):
    """Probes that were not corrected. Each array is (patterns, attempts, ...).

    Attributes:
        sizes: how many cells were flipped, or N + 1 where nothing failed.
        flipped: which cells those were.
        wrong: the neurons that ended wrong.
    """

    sizes: Integers
    flipped: Mask
    wrong: Mask

    def take(self, attempts: Indices) -> "Failures":
        """Pick these attempts: a row of them for each pattern, or one row for all."""
        picked = np.arange(len(self.sizes))[:, None], attempts
        return Failures(self.sizes[picked], self.flipped[picked], self.wrong[picked])

    def smallest(self, count: int) -> "Failures":
        return self.take(self.sizes.argsort(axis=1, kind="stable")[:, :count])

    def joined(self, other: "Failures") -> "Failures":
        return Failures._make(map(np.hstack, zip(self, other, strict=True)))

    def overwrite(self, where: Mask, other: "Failures") -> None:
        """Take the other's attempts in the marked places."""
        for own, new in zip(self, other, strict=True):
            own[where] = new[where]


@dataclass(frozen=True)
class Attack:
    """A search for the fewest flips that lose each of some stable patterns.

    Random flips hardly ever fail as early as well-chosen ones, so it works in three stages:

    a. Look for spurious fixed points close to the pattern, which no straight path would meet.
    b. Bisect along paths that lead towards rival patterns, or that undermine a weak neuron.
    c. Shrink the smallest failures by local search.

    Attributes:
        rows: the patterns' positions.
        proven: for each, the most flips that are known to be always corrected.
    """

    layer: InputLayer
    rows: Indices
    proven: Integers
    effort: Effort
    rng: "np.random.Generator"

    def smallest_failures(self) -> Failures:
        """Return the one smallest failure that is found for each pattern."""
        found, totals, rounds = self._no_failures(1), [], self.effort.rounds
        if self._weights and self.effort.beam_width > 1:
            found = self._with_spurious_states(found, self._weights)
        found = self._bisect(self._paths(), found.sizes.min(axis=1, keepdims=True)).joined(found)
        for left in range(rounds, 0, -1):  # the effort narrows to the most promising failures
            survivors = 1 + self.effort.samples // SURVIVORS * left // rounds
            found = self._shrink(found.smallest(survivors))
            totals.append(found.sizes.min(axis=1).sum())
            if totals.count(totals[-1]) > PATIENCE:
                break
        return found.smallest(1)

    # a. Spurious fixed points

    def _with_spurious_states(self, found: Failures, weights: "Weights") -> Failures:
        """Run the beam search's best states at each distance, and add those that fail."""
        layer, network, samples = self.layer, self.layer.network, self.effort.samples
        searches = [
            _beam_search(weights, network.stored[row], self.effort.beam_width) for row in self.rows
        ]
        steps_left = max(self.effort.probes, samples) * len(self.rows)
        for flips in range(1, min(BEAM_DEPTH, network.stored.shape[1]) + 1):
            # Some of a BAM's flips fall in the other layer, and are no part of the probe.
            fewest = np.maximum(flips // len(network.layers), self.proven + 1)
            is_open = fewest < found.sizes.min(axis=1)
            if not is_open.any() or (steps_left := steps_left - is_open.sum()) < 0:
                break
            flipped = np.zeros((len(self.rows), 1 + samples // SURVIVORS, layer.size), bool)
            for at in np.flatnonzero(is_open):
                flipped[at] = np.resize(next(searches[at])[:, layer.neurons], flipped.shape[1:])
            tried = self._run(flipped, flipped.sum(axis=2) > 0)
            found = found.joined(tried).smallest(samples)
        return found

    # b. Paths

    def _paths(self) -> Integers:
        """Return the order in which each path flips the cells, as each cell's rank from 0.

        A path has some neurons as its targets: those in which a rival differs, or one weak neuron.
        It flips their strongest supporters, and every second path flips the targets themselves
        first. The last path is random, and so heads for the pattern's inverse.
        """
        layer, stored, paths = self.layer, self.layer.network.stored, self.effort.samples
        to_rivals = -(-paths // 4) if self._weights else paths
        rivals = layer.rivals(self.rows, min(-(-to_rivals // 2), len(stored)))
        targets = np.zeros((len(self.rows), paths, stored.shape[1]), bool)
        targets[:, :to_rivals] = stored[self.rows, None] != stored[_each_twice(rivals, to_rivals)]
        if self._weights:
            weakest = _each_twice(self._weakest_first(self._weights.wiring), paths - to_rivals)
            np.put_along_axis(targets[:, to_rivals:], weakest[..., None], True, axis=2)
        targets[:, -1] &= paths == 1
        priority = np.full((paths, 1), 100, np.float32)  # of a target over its supporters
        priority[1::2] *= not self._weights
        noise = self._noise(paths) / 100
        order = np.argsort(-self._support(targets) - priority * targets[..., layer.neurons] - noise)
        places = np.empty(order.shape, np.int32)
        np.put_along_axis(places, order, np.arange(layer.size), axis=2)
        return places

    def _weakest_first(self, wiring: Wiring) -> Indices:
        """Rank the neurons that a probe feeds by their margins. In a BAM, that is the far layer."""
        network = self.layer.network
        fed = network.layers[0 if self.layer.dynamics.reverse else -1].cells
        margins = wiring.margins(network.stored[self.rows])[:, fed]
        return np.asarray(margins.argsort(axis=1, kind="stable") + fed.start)

    def _bisect(self, paths: Integers, best: Integers) -> Failures:
        """Find where each path begins to fail. Give up one that falls far behind the `best`."""
        size, found = self.layer.size, self._no_failures(paths.shape[1])
        passed = np.broadcast_to(self.proven[:, None], found.sizes.shape)
        while True:
            best = np.minimum(best, found.sizes.min(axis=1, keepdims=True))
            # A path that is somewhat behind is of use only if several go on to be shrunk.
            furthest = best + (best + 1) // 2 if self.effort.samples >= SURVIVORS else best - 1
            is_open = (found.sizes - passed > max(1, size // 1000)) & (passed < furthest)
            is_open &= best > self.proven[:, None] + 1
            if not is_open.any():
                return found
            # Many flips take long to run, so the first try is a quarter of the cells.
            middle = np.minimum((passed + found.sizes) // 2, np.maximum(2 * passed + 1, size // 4))
            middle = np.minimum(middle, furthest)
            tried = self._run(paths < middle[..., None], is_open)
            failed = tried.sizes <= size
            passed = np.where(is_open & ~failed, middle, passed)
            found.overwrite(failed, tried)

    # c. Local search

    def _shrink(self, found: Failures) -> Failures:
        """Vary each failure by putting back and exchanging cells, and keep its smallest variant.

        A variant of the same size is taken too, as it may be the one that can be shrunk next.
        """
        count, size = found.sizes.shape[1], self.layer.size
        variants = self.effort.samples // count
        sizes, flipped, wrong = found.take(np.arange(count).repeat(variants))
        noisiness, priority, restored, exchanged = self.rng.random((4, *sizes.shape), np.float32)

        # A flip is worth keeping if its cell ended wrong, or supports the neurons that did.
        scores = np.repeat(self._support(found.wrong), variants, axis=1)
        scores = scores + 4 * priority[..., None] ** 2 * wrong[..., self.layer.neurons]
        scores += 3 * noisiness[..., None] * self._noise(count * variants)

        # Both counts are log-uniform, so that most changes are small and a few are bold.
        most_restored = np.maximum(1, sizes / 16)
        restored = np.where(restored < 0.25, 0, np.rint(most_restored**restored)).astype(int)
        exchanged = (restored == 0) + ((sizes / 2) ** exchanged).astype(int) - 1
        kept = _highest(np.where(flipped, scores, -np.inf), sizes - restored - exchanged)
        scores = np.where(kept, np.inf, np.where(flipped, -np.inf, scores))

        best = found.sizes.min(axis=1, keepdims=True)
        is_open = (sizes <= size) & (best > self.proven[:, None] + 1)
        tried = self._run(_highest(scores, sizes - restored), is_open)
        smallest = tried.sizes.reshape(-1, count, variants).argmin(axis=2)
        tried = tried.take(smallest + variants * np.arange(count))
        found.overwrite(tried.sizes <= found.sizes, tried)
        return found

    # What the stages share

    def _no_failures(self, attempts: int) -> Failures:
        shape, size = (len(self.rows), attempts), self.layer.size
        wrong = np.zeros((*shape, self.layer.network.stored.shape[1]), bool)
        return Failures(np.full(shape, size + 1), np.zeros((*shape, size), bool), wrong)

    def _run(self, flipped: Mask, is_open: Mask) -> Failures:
        """Run the attempts that `is_open` marks. The others count as corrected."""
        stored, owners = self.layer.network.stored, self.rows[is_open.nonzero()[0]]
        sizes, _, wrong = self._no_failures(is_open.shape[1])
        if len(owners):
            probes = flipped[is_open]
            verdict = self.layer.recall(owners, probes)
            sizes[is_open] = np.where(verdict.is_correct, self.layer.size + 1, probes.sum(axis=1))
            wrong[is_open] = verdict.states != stored[owners]
        return Failures(sizes, flipped, wrong)

    def _support(self, targets: Mask) -> Floats:
        """Return each cell's contribution to the targets' margins, in standard deviations."""
        if not self._weights:
            return np.zeros((*targets.shape[:2], self.layer.size), np.float32)
        states = np.repeat(self.layer.network.stored[self.rows], targets.shape[1], axis=0)
        drops = self._weights.margin_drops(states, targets.reshape(states.shape))
        support = drops[:, self.layer.neurons].astype(np.float32).reshape(*targets.shape[:2], -1)
        return np.asarray(support / np.maximum(support.std(axis=2, keepdims=True), 1e-9))

    def _noise(self, count: int) -> Floats:
        return self.rng.random((len(self.rows), count, self.layer.size), np.float32)

    @cached_property
    def _weights(self) -> "Weights | None":
        wiring = self.layer.network.wiring
        return Weights(wiring) if wiring else None


@dataclass(frozen=True)
class Weights:
    """Pairwise weights read backwards, from a neuron to the cells that feed it."""

    wiring: Wiring

    def margin_drops(self, states: Cells, targets: Mask) -> Floats:
        """Return how far a flip of each cell would lower the sum of the targets' margins."""
        signs, swing = targets * states, 1 if self.wiring.binary else 2
        fields = [links.fields(signs[:, layer]) for layer, links in self._transposed]
        return np.hstack(fields[::-1]) * states * (swing / self.wiring.divisor)

    @cached_property
    def _transposed(self) -> list[tuple[slice, Links]]:
        layers = enumerate(self.wiring.layers)
        return [(layer, self.wiring.into(at).transposed()) for at, layer in layers]


def _beam_search(weights: Weights, pattern: Cells, width: int) -> Iterator[Mask]:
    """Search for spurious fixed points near a pattern. Yield the beam at 1, 2... flips, best first.

    Flipped cells can hold each other in place, in a basin so narrow that one flip more is corrected
    again. A state's instability is the sum of its negative margins, which is 0 at a fixed point.
    Each step adds the flips that lower it most, to first order.
    """
    flipped = np.zeros((1, len(pattern)), bool)
    while True:
        states = np.where(flipped, -pattern, pattern)
        margins = weights.wiring.margins(states)
        instability = np.maximum(-margins, 0).sum(axis=1)
        kept = instability.argsort(kind="stable")[:width]
        flipped, states, margins = flipped[kept], states[kept], margins[kept]
        if flipped.any():
            yield flipped
        estimates = instability[kept, None] + margins + weights.margin_drops(states, margins < 0)
        estimates[flipped] = np.inf
        count = min(BRANCHING * width, (~flipped).sum())
        parents, cells = np.divmod(estimates.argpartition(count - 1, None)[:count], len(pattern))
        flipped = flipped[parents]
        flipped[np.arange(count), cells] = True
        flipped = _distinct(flipped)


def _distinct(flipped: Mask) -> Mask:
    """Drop the rows that repeat an earlier one."""
    packed = np.packbits(flipped, axis=1)
    _, firsts = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)
    return flipped[np.sort(firsts)]


def _each_twice(columns: Indices, count: int) -> Indices:
    """Take `count` columns, each twice in a row, and start again if there are too few."""
    return columns[:, np.arange(count) // 2 % columns.shape[1]]


def _highest(scores: Floats, counts: Integers) -> Mask:
    """Mark the `counts` highest scores along the last axis, and any that equal the last of them."""
    places = np.clip(scores.shape[-1] - counts, 0, scores.shape[-1] - 1)[..., None]
    least = np.take_along_axis(np.sort(scores), places, axis=-1)
    return np.asarray((scores >= least) & (counts > 0)[..., None])
