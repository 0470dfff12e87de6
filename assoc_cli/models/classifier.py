"""The model for classes: the examples nearest to a probe vote, with weights fitted among them.

This is local learning (Bottou and Vapnik, 1992) with kernel ridge regression as its least-squares
classifier (Rifkin, Yeo and Poggio, 2003). It is the projection rule carried over to a dense
memory's exponential kernel. For each probe, comparing only the cells that it knows:

1. Take the 64 examples nearest to it. Copies of one picture in one class take one place.
2. Give each pair the likeness exp(-1.4 d), where d is their Hamming distance over the mean distance
   among those examples. If the examples are pictures, whose neighbouring cells vary together, 1.1
   of the 1.4 goes to the squared distance between blurred copies.
3. Solve (K + 0.1 I) w = k, where K holds the likenesses among the examples and k those to the
   probe. An example that is stored c times has 0.1 / c.
4. Sum w over each class. Multiply the sum of a class that has n different examples by
   a + (1 - a) / n, with a = exp(-1.4), so that large classes do not outvote small ones.
5. Multiply it by n^-b too, where b is `Classifier.balance`. The largest wins.

If some examples equal the probe, they alone vote, once for each copy, in place of steps 1 to 4.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ..arrays import (
    NONE,
    Cells,
    Floats,
    Indices,
    Integers,
    Mask,
    Numbers,
    Shape,
    StoredArrays,
    every_nth,
    exact_float,
    row_blocks,
)
from ..dynamics.kernel import FIXED_POINT, TIE
from ..dynamics.run import Decision, Log, Run
from ..dynamics.settings import Dynamics
from ..errors import Damaged
from ..nearest.search import Index, first_equals, kinds_of
from ..network import Training
from ..patterns import Patterns
from ..threads import thread_pool
from .exemplar import Selector

NEIGHBOURS = 64
RIDGE = 0.1
SHARPNESS = 1.4  # The kernel is exp(-SHARPNESS * distance / mean distance).
BLURRED_PART = 1.1  # For pictures, this much of SHARPNESS is measured on blurred copies.

BLUR_RADIUS = 0.15  # of a picture's side
BLUR_SAMPLES = 14  # along each side
BLUR_PEAK = 16  # The weights are whole numbers, so that their sums are exact in any order.
LEAST_CORRELATION = 0.1  # between neighbouring cells, for the examples to count as pictures
CORRELATION_CELLS = 2**20  # This many are enough to measure it.

UNEVEN = 1.5  # A balance is fitted only if the largest class is this many times the smallest,
CHANCE_SPREAD = 5  # and is larger by this many standard deviations of an even class's size.
BALANCES = np.arange(21) / 20
HELD_OUT = 3000  # the most examples that are classified to choose among those
SAFE_LEAD = 1.5  # over nearest neighbour, in standard errors

CHUNK_CELLS = 2**20  # of the examples that a chunk of probes gathers
TIE_TOLERANCE = 1e-9  # of the largest vote, as the solve rounds equal votes apart


class Blur(NamedTuple):
    """A triangular blur, sampled on a coarse grid: a picture becomes `down @ picture @ across`."""

    down: Floats
    across: Floats

    def of(self, cells: Floats) -> Floats:
        """Blur each flattened picture along the last axis."""
        narrowed = cells.reshape(-1, len(self.across)) @ self.across
        pictures = narrowed.reshape(-1, self.down.shape[1], self.across.shape[1])
        return (self.down @ pictures).reshape(*cells.shape[:-1], -1)


def blur_for(examples: Cells, shape: Shape) -> Blur | None:
    """Return a blur if the examples are pictures, in which neighbouring cells vary together."""
    if 1 in shape:
        return None
    sample = examples[every_nth(len(examples), max(CORRELATION_CELLS // examples.shape[1], 8))]
    pictures = sample.reshape(-1, *shape).astype(np.float32)
    pictures -= pictures.mean(axis=0)
    down = (pictures[:, 1:] * pictures[:, :-1]).mean()
    across = (pictures[:, :, 1:] * pictures[:, :, :-1]).mean()
    if (down + across) / 2 <= LEAST_CORRELATION * (pictures**2).mean():
        return None
    return Blur(_triangles(shape[0]), _triangles(shape[1]).T.astype(np.float32))


def _triangles(length: int) -> Floats:
    samples = min(length, BLUR_SAMPLES)
    centres = (np.arange(samples) + 0.5) * length / samples
    offsets = np.abs(np.arange(length) + 0.5 - centres[:, None])
    return np.rint(BLUR_PEAK * np.maximum(1 - offsets / (BLUR_RADIUS * length), 0))


def example_weights(
    probes: Cells, examples: Cells, copies: Integers, class_sizes: Integers, blur: Blur | None
) -> Floats:
    """Return the (B, k) weights with which each probe's examples vote for their classes.

    Only the cells that a probe knows are compared, between its examples too. Examples that agree
    with it in all of those share the whole vote.

    Args:
        examples: (B, k, N), the examples nearest to each probe.
        copies: (B, k), how many times each is stored.
        class_sizes: (B, k), how many different examples are stored in the class of each.
    """
    cells = np.concatenate([probes[:, None], examples], axis=1)
    if not probes.all():
        cells *= np.abs(probes)[:, None]
    floats = cells.astype(exact_float(4 * cells.shape[2]))
    distances = _squared_distances(floats)
    is_exact = distances[:, 0, 1:] == 0
    exponents = _over_their_mean(distances) * (SHARPNESS - BLURRED_PART * (blur is not None))
    if blur is not None:
        exponents += _over_their_mean(_squared_distances(blur.of(floats))) * BLURRED_PART
    # One factor on all of a probe's likenesses changes no vote, and keeps a far probe's above zero.
    likeness = np.exp(exponents[:, 1:, :1].min(axis=1, keepdims=True) - exponents[:, 1:, :1])
    matrix, diagonal = np.exp(-exponents[:, 1:, 1:]), np.arange(examples.shape[1])
    matrix[:, diagonal, diagonal] += RIDGE / copies
    weights = np.linalg.solve(matrix, likeness)[:, :, 0]
    # Together, n examples that are this alike vote n / (1 + (n - 1) * alike) times as loudly as
    # one. Undoing that keeps a large class from taking the probes of a small one.
    alike = np.exp(-SHARPNESS)
    weights *= alike + (1 - alike) / class_sizes
    return np.where(is_exact.any(axis=1, keepdims=True), is_exact * copies, weights)


def _squared_distances(rows: Floats) -> Floats:
    products = rows @ rows.transpose(0, 2, 1)
    squares = products.diagonal(axis1=1, axis2=2)
    return squares[:, :, None] + squares[:, None, :] - 2 * products


def _over_their_mean(distances: Floats) -> Floats:
    """Divide each probe's table by the mean distance among its examples."""
    return distances / np.maximum(distances[:, 1:, 1:].mean((1, 2), float, keepdims=True), 1)


def choose_balance(right: Mask, baseline: Floats, kinds: Indices, shares: Floats) -> float:
    """Choose the balance with the best balanced accuracy, among those that safely beat a baseline.

    Favouring rare classes raises their rates, and past some point lowers the accuracy. Both must
    lead by `SAFE_LEAD`. If no balance does that, the one that comes nearest is chosen.

    Args:
        right: for each of `BALANCES`, whether each held-out example was classified right.
        baseline: nearest neighbour's score on each of them.
        kinds, shares: the class of each, and that class's share of all the stored examples.
    """
    gains, held = right - baseline, np.bincount(kinds)[kinds]

    def lead(weights: Floats) -> Floats:
        # The largest weight keeps the standard error above 0 where no example differs.
        return gains @ weights / np.sqrt(gains**2 @ weights**2 + weights.max() ** 2)

    leads = np.minimum(lead(shares / held), lead(1 / held))
    is_safe = leads >= min(SAFE_LEAD, leads.max())
    return float(BALANCES[np.where(is_safe, gains @ (1 / held), -np.inf).argmax()])


def ridge(patterns: Cells) -> None:
    """Learn nothing ahead of time, as the regression is solved around each probe."""


class Examples(NamedTuple):
    """The stored patterns, with each picture once in each class that has it.

    Attributes:
        positions: where the first copy of each is stored.
        copies: how many times each is stored in its class.
        class_sizes: how many different pictures its class has.
    """

    pictures: Index
    positions: Indices
    copies: Integers
    class_sizes: Integers
    blur: Blur | None


@dataclass(frozen=True, eq=False, repr=False)
class Classifier(Selector):
    """A probe goes, in one step, to the nearest example of the class that wins the vote.

    Where classes tie, it stays as it is. With no classes, each pattern is a class of its own.

    Attributes:
        saved_balance: the `balance` that a weight file gave.
    """

    model = "classifier"
    title = "Kernel classifier"

    saved_balance: float | None = None

    def to_file(self) -> tuple[dict[str, Any], dict[str, Numbers]]:
        meta, arrays = super().to_file()
        return meta | {"balance": self.balance}, arrays

    @classmethod
    def from_file(
        cls, patterns: Patterns, training: Training, meta: Mapping[str, Any], arrays: StoredArrays
    ) -> Self:
        balance = meta.get("balance", 0)  # format 2 had none
        if not 0 <= balance <= 1:
            raise Damaged("its balance is not from 0 to 1")
        return replace(super().from_file(patterns, training, meta, arrays), saved_balance=balance)

    @cached_property
    def balance(self) -> float:
        """The b in n^-b, by which the vote of a class of n different examples is multiplied.

        It is chosen by leave-one-out cross-validation, on a sample with all of any small class.
        """
        if self.saved_balance is not None:
            return self.saved_balance
        sizes, kinds = self._examples.class_sizes, self._kinds
        by_chance = CHANCE_SPREAD * np.sqrt(len(sizes) / len(np.unique(kinds)))
        if sizes.max() < max(UNEVEN * sizes.min(), sizes.min() + by_chance):
            return 0.0
        held = _even_sample(kinds, HELD_OUT)
        chunks = self._chunks(len(held))
        with thread_pool(lambda chunk: self._leave_out(held[chunk])) as leave_out:
            right, baseline = map(np.hstack, zip(*leave_out(chunks), strict=True))
        shares = np.bincount(kinds)[kinds[held]] / len(kinds)
        return choose_balance(right, baseline, kinds[held], shares)

    @cached_property
    def stable(self) -> Mask:
        """For each stored pattern, whether it gets its own class.

        An exact match takes the whole vote, so only a picture that is in two classes can fail.
        """
        pictures, kinds = self._first_copies, self._kinds
        (rows,) = np.isin(pictures, pictures[kinds != kinds[pictures]]).nonzero()
        stable = np.ones(len(kinds), bool)
        if len(rows):
            winners = self._winners(self.stored[rows])
            stable[rows] = (winners != NONE) & (kinds[winners] == kinds[rows])
        return stable

    def run(self, starts: Cells, dynamics: Dynamics, streams: Integers | None = None) -> Decision:
        winners = self._winners(starts)
        is_tie = winners == NONE
        stops = np.where(is_tie, TIE, FIXED_POINT)
        moves = starts == 0 if dynamics.clamp else starts != self.stored[winners]
        steps = (moves.any(axis=1) & ~is_tie).astype(np.int64)
        rest = starts[is_tie].copy, steps.copy
        return Decision(self.stored, starts, dynamics.clamp, winners, stops, *rest)

    def settle_block(self, starts: Cells, dynamics: Dynamics, streams: Integers, log: Log) -> Run:
        run = self.run(starts, dynamics)
        return Run(run.states, run.stops, run.steps, run.changes, run.totals)

    def _winners(self, probes: Cells) -> Indices:
        """Return the stored pattern that each probe goes to, or NONE."""
        pictures, positions = self._examples.pictures, self._examples.positions
        leaders = pictures.leaders(probes)
        winners = positions[leaders.first]
        # A probe that is exactly one example needs no vote.
        (rows,) = ((leaders.distance > 0) | (leaders.lead == 0)).nonzero()
        lists, balance = pictures.shortlists(probes[rows], NEIGHBOURS), np.array([self.balance])

        def vote(chunk: slice) -> Indices:
            near = lists[chunk]
            return self._vote(probes[rows[chunk]], near, self._examples.copies[near], balance)[0]

        chunks = self._chunks(len(rows))
        with thread_pool(vote) as votes:
            for chunk, found in zip(chunks, votes(chunks), strict=True):
                winners[rows[chunk]] = found
        return winners

    def _chunks(self, count: int) -> list[slice]:
        listed = min(NEIGHBOURS, len(self._examples.positions))
        height = max(1, CHUNK_CELLS // (listed * max(self.patterns.size, NEIGHBOURS * 4)))
        return row_blocks(count, height)

    def _vote(self, probes: Cells, lists: Indices, copies: Integers, balances: Floats) -> Indices:
        """Return a row of winners for each balance, from each probe's list of examples."""
        pictures, positions, _, sizes, blur = self._examples
        weights = example_weights(probes, pictures.stored[lists], copies, sizes[lists], blur)
        positions = positions[lists]
        kinds = self._kinds[positions]
        # Each example gets its class's whole vote, so the first with the most is the nearest.
        sums = np.where(kinds[:, :, None] == kinds[:, None, :], weights[:, None, :], 0).sum(axis=2)
        votes = sums / sizes[lists] ** balances[:, None, None]
        each, best = np.arange(len(probes)), votes.argmax(axis=2)
        rival = np.where(kinds == kinds[each, best, None], -np.inf, votes).max(axis=2)
        is_decided = votes.max(axis=2) - rival > TIE_TOLERANCE * np.abs(votes).max(axis=2)
        return np.where(is_decided & probes.any(axis=1), positions[each, best], NONE)

    def _leave_out(self, rows: Indices) -> tuple[Mask, Floats]:
        """Classify stored patterns as if each were not stored.

        Returns:
            Whether each is right under each of `BALANCES`, and nearest neighbour's score on it.
        """
        pictures, positions, copies, _, _ = self._examples
        probes, kinds = self.stored[rows], self._kinds
        lists = pictures.shortlists(probes, NEIGHBOURS + 1)
        distances = (pictures.stored[lists] != probes[:, None]).sum(axis=2)
        is_right = kinds[positions[lists]] == kinds[rows, None]
        left = copies[lists] - (is_right & (distances == 0))
        is_kept = left > 0
        is_kept[is_kept.all(axis=1), -1] = False  # so that the lists are all of one length
        lists, left, distances, is_right = (
            table[is_kept].reshape(len(rows), -1) for table in (lists, left, distances, is_right)
        )
        winners = self._vote(probes, lists, left, BALANCES)
        nearest = left * (distances == distances[:, :1])
        baseline = (nearest * is_right).sum(axis=1) / nearest.sum(axis=1)
        return (winners != NONE) & (kinds[winners] == kinds[rows]), baseline

    @cached_property
    def _first_copies(self) -> Indices:
        return kinds_of(self.stored)

    @cached_property
    def _examples(self) -> Examples:
        pairs = zip(self._first_copies.tolist(), self._kinds.tolist(), strict=True)
        positions, copies = np.unique(first_equals(pairs), return_counts=True)
        order = _interleaved(self._kinds[positions])
        positions, copies = positions[order], copies[order]
        cells, kinds = self.stored[positions], self._kinds[positions]
        blur = blur_for(cells, self.patterns.shape)
        return Examples(Index(cells), positions, copies, np.bincount(kinds)[kinds], blur)


def _interleaved(kinds: Indices) -> Indices:
    """Return an order that interleaves the classes, so that ties in distance favour none."""
    order, ranks = _by_class(kinds)
    return order[np.argsort((ranks + 0.5) / np.bincount(kinds)[kinds[order]], kind="stable")]


def _even_sample(kinds: Indices, count: int) -> Indices:
    """Choose up to `count` positions at random, as evenly among the classes as they allow."""
    shuffled = np.random.default_rng(0).permutation(len(kinds))
    order, ranks = _by_class(kinds[shuffled])
    return shuffled[order][np.argsort(ranks, kind="stable")[:count]]


def _by_class(kinds: Indices) -> tuple[Indices, Integers]:
    """Return the positions sorted by class, and each one's rank within its class."""
    order = np.argsort(kinds, kind="stable")
    return order, np.arange(len(kinds)) - np.searchsorted(kinds[order], kinds[order])
