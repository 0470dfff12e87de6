"""The one search for the stored patterns that are nearest to a batch of states, and its uses."""

import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ..arrays import (
    NONE,
    Cells,
    Floats,
    Indices,
    Integers,
    Mask,
    exact_float,
    overlaps,
    row_blocks,
)
from ..patterns import Patterns
from ..threads import cores, thread_pool

TABLE_ENTRIES = 2**22  # in one block of a table, so that memory does not grow as B * P

# A search's work is counted in cells compared. Ranking a pair costs as much as this many more.
PAIR_WORK = 500
PACKED_FROM = 5 * 10**8  # Below this, a matrix product takes milliseconds and needs no numba.
PACKED_TABLE_SIZES = range(128, 2**24)  # A product fills a table of smaller patterns as fast.
THREADS_FROM = 2 * 10**9
CHUNK_WORK = 10**11  # Ctrl-C takes effect between chunks.


MIXTURE_CANDIDATES = 6  # a mixture's three parts are among the patterns that overlap it most


class Leaders(NamedTuple):
    """The two stored patterns that are nearest to each state. Among equals, the earlier leads.

    Attributes:
        first, second: their positions. A lone pattern is both.
        distance: how many cells differ from the first. An unknown cell differs from any.
        lead: how many more differ from the second, so 0 is a tie. A lone pattern's is at least N.
    """

    first: Indices
    second: Indices
    distance: Integers
    lead: Integers


@dataclass(frozen=True, eq=False)
class Index:
    """One or more patterns with no unknown cells, in the forms that searches need."""

    stored: Cells

    def leaders(self, states: Cells) -> Leaders:
        """Find each state's two nearest patterns, on packed bits if the search is large."""
        work = self._work(states)
        found = self._by_bits(states, work) if _repays_packing(work) else self._by_product(states)
        (first, second), (distance, further) = found
        return Leaders(first, second, distance, further - distance)

    def shortlists(self, states: Cells, length: int) -> Indices:
        """Return the positions of each state's `length` nearest patterns, the nearest first."""
        count, size = self.stored.shape
        lists = np.empty((len(states), min(length, count)), int)
        dtype = np.int32 if (size + 1) * count < 2**31 else np.int64
        positions: Integers = np.arange(count, dtype=dtype)
        for rows, table in self.overlap_blocks(states):
            ranks: Integers = table.astype(dtype)
            ranks *= -count
            ranks += positions
            ranks.partition(lists.shape[1] - 1)
            lists[rows] = np.sort(ranks[:, : lists.shape[1]]) % count
        return lists

    def ties(self, states: Cells, rows: Indices) -> Iterator[tuple[Indices, Mask]]:
        """Yield blocks of `rows`, each with a table that marks all of their nearest patterns."""
        for block, table in self.overlap_blocks(states[rows]):
            yield rows[block], table == table.max(axis=1, keepdims=True)

    def overlaps(self, states: Cells) -> Floats:
        """Return the (B, P) table of every state's overlap with every pattern."""
        return self._overlaps(states, self._work(states))

    def overlap_blocks(self, states: Cells) -> Iterator[tuple[slice, Floats]]:
        """Yield that table in blocks of rows."""
        for rows in self.blocks(len(states) if len(self.stored) else 0):
            yield rows, self._overlaps(states[rows], self._work(states))

    def blocks(self, count: int) -> list[slice]:
        """Divide `count` states into blocks whose tables of overlaps are small."""
        height = max(64, TABLE_ENTRIES // max(self.stored.shape))
        return row_blocks(count, height)

    def _overlaps(self, states: Cells, work: int) -> Floats:
        if not (self.stored.shape[1] in PACKED_TABLE_SIZES and _repays_packing(work)):
            return overlaps(states, self._floats)
        from .packed import overlap_table

        return overlap_table(states, self._stream, len(self.stored))

    def _work(self, states: Cells) -> int:
        return len(states) * len(self.stored) * (self.stored.shape[1] + PAIR_WORK)

    def _by_product(self, states: Cells) -> tuple[Indices, Integers]:
        size = states.shape[1]
        positions, distances = np.empty((2, 2, len(states)), np.int64)
        for rows, table in self.overlap_blocks(states):
            each, block = np.arange(len(table)), states[rows]
            unknown = 0 if block.all() else (block == 0).sum(axis=1)
            for place in (0, 1):
                positions[place, rows] = best = table.argmax(axis=1)
                distances[place, rows] = (size + unknown - table[each, best].astype(np.int64)) // 2
                table[each, best] = -4 * size
        return positions, distances

    def _by_bits(self, states: Cells, work: int) -> tuple[Indices, Integers]:
        from .packed import two_nearest

        stream, count = self._stream, len(self.stored)
        if work < THREADS_FROM:
            return two_nearest(states, stream, count)
        chunks = -(-work // (CHUNK_WORK * cores())) * cores()
        with thread_pool(lambda chunk: two_nearest(chunk, stream, count)) as search:
            positions, distances = zip(*search(np.array_split(states, chunks)), strict=True)
        return np.hstack(positions), np.hstack(distances)

    @cached_property
    def _floats(self) -> Floats:
        return self.stored.astype(exact_float(self.stored.shape[1]))

    @cached_property
    def _stream(self) -> Integers:
        from .packed import pack

        return pack(self.stored > 0)


def _repays_packing(work: int) -> bool:
    """Tell whether to search on packed bits: if the job is large, or that code is loaded."""
    if work < PACKED_FROM and f"{__package__}.packed" not in sys.modules:
        return False
    from ..jit import can_compile

    return can_compile()  # the packed search counts bits by an instruction that Python lacks


class Nearest(NamedTuple):
    """Where each state lies among the stored patterns.

    Attributes:
        position: the closest stored pattern.
        distance: how many cells differ from it, with the unknown ones.
        inverted: the stored pattern whose exact inverse it is, unless it is stored too; or NONE.
    """

    position: Indices
    distance: Integers
    inverted: Indices


def nearest(states: Cells, stored: Cells, preferred: Indices | None = None) -> Nearest:
    """Find each state's closest stored pattern: among equals the `preferred` one, or the first."""
    inverted = np.full(len(states), NONE)
    if not len(stored):
        return Nearest(inverted.copy(), np.full(len(states), stored.shape[1]), inverted)
    index = Index(stored)
    wishes = inverted.copy() if preferred is None else preferred
    position, distance = _closest(index, states, wishes)
    (strays,) = distance.nonzero()
    strays = strays[states[strays].all(axis=1)]
    opposite, gap = _closest(index, -states[strays], wishes[strays])
    inverted[strays] = np.where(gap == 0, opposite, NONE)
    return Nearest(position, distance, inverted)


def _closest(index: Index, states: Cells, wishes: Indices) -> tuple[Indices, Integers]:
    """Return each state's nearest pattern and distance. Its entry in `wishes` wins a tie."""
    position, _, distance, lead = index.leaders(states)
    (rows,) = ((lead == 0) & (wishes >= 0)).nonzero()
    as_near = (states[rows] != index.stored[wishes[rows]]).sum(axis=1) == distance[rows]
    position[rows[as_near]] = wishes[rows[as_near]]
    return position, distance


def ceiling(probes: Cells, stored: Cells, expected: Indices, kinds: Indices) -> Floats:
    """Score the nearest-pattern decoder on each probe: 1, 0, or its chance of winning a tie.

    Any pattern of the expected one's kind is right: see `answer_kinds`.
    """
    index, wanted = Index(stored), kinds[expected]
    leaders = index.leaders(probes)
    scores = (kinds[leaders.first] == wanted).astype(float)
    for rows, tied in index.ties(probes, np.flatnonzero(leaders.lead == 0)):
        scores[rows] = (tied & (kinds == wanted[rows, None])).sum(axis=1) / tied.sum(axis=1)
    return scores


def between_kinds(index: Index, states: Cells, leaders: Leaders, kinds: Indices) -> Mask:
    """Tell for each state whether patterns of different kinds tie as its nearest."""
    between = leaders.lead == 0
    (rows,) = between.nonzero()
    alike = rows[kinds[leaders.first[rows]] == kinds[leaders.second[rows]]]
    for block, tied in index.ties(states, alike):
        between[block] = spans_kinds(tied, kinds)
    return between


def spans_kinds(marks: Mask, kinds: Indices) -> Mask:
    """Tell whether each row of a (B, P) mask marks patterns of more than one kind."""
    return (marks & (kinds != kinds[marks.argmax(axis=1), None])).any(axis=1)


def first_equals(items: Iterable[Hashable]) -> Indices:
    """Return, for each item, the position of the first that is equal to it."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(item, at) for at, item in enumerate(items)], int)


def kinds_of(cells: Cells) -> Indices:
    """Return, for each row, the position of the first row that is equal to it."""
    return first_equals(row.tobytes() for row in cells)


def answer_kinds(patterns: Patterns, stored: Cells) -> Indices:
    """Label the stored patterns, so that those which count as the same answer share a label.

    That is by class, or else by a BAM's code, or else if they are equal.
    """
    if patterns.classes:
        return first_equals(patterns.classes)
    return kinds_of(stored if patterns.targets is None else patterns.targets)


def closest_pair(cells: Cells, classes: Iterable[str] | None = None) -> tuple[int, int, int] | None:
    """Find the two most alike rows, of different `classes` if there are any.

    Returns:
        Their positions and the number of cells in which they differ, or None if there is no pair.
    """
    if classes is not None:
        pairs = _pairs_across(cells, np.arange(len(cells)), first_equals(classes))
        return min(pairs, key=lambda pair: (pair[2], pair), default=None)
    if len(cells) < 2:
        return None
    # Each row's nearest is itself or an earlier copy, so the lead is its distance to another.
    leaders = Index(cells).leaders(cells)
    row = int(leaders.lead.argmin())
    return row, int(leaders.second[row]), int(leaders.lead[row])


def _pairs_across(cells: Cells, rows: Indices, kinds: Indices) -> Iterator[tuple[int, int, int]]:
    """Yield candidates for the closest pair of different kinds, by divide and conquer."""
    present = np.unique(kinds[rows])
    if len(present) < 2:
        return
    is_early = kinds[rows] < present[len(present) // 2]
    early, late = rows[is_early], rows[~is_early]
    leaders = Index(cells[late]).leaders(cells[early])
    at = leaders.distance.argmin()
    one, other = sorted((int(early[at]), int(late[leaders.first[at]])))
    yield one, other, int(leaders.distance[at])
    yield from _pairs_across(cells, early, kinds)
    yield from _pairs_across(cells, late, kinds)


def overlap_blocks(states: Cells, stored: Cells) -> Iterator[tuple[slice, Floats]]:
    """Yield the table of every state's overlap with every pattern, in blocks of rows."""
    return Index(stored).overlap_blocks(states)


def find_mixtures(states: Cells, stored: Cells, names: Sequence[str]) -> dict[int, str]:
    """Find the rows that are sign(+-a +-b +-c) of three stored patterns, each with that formula.

    These are the mixture states of Amit, Gutfreund and Sompolinsky (1985).
    """
    found: dict[int, str] = {}
    ranked = np.argsort(-np.abs(overlaps(states, stored)), axis=1, kind="stable")
    ranked = ranked[:, :MIXTURE_CANDIDATES]
    # A few cells rule out nearly every guess, and only the rest are compared in full.
    sample = slice(None, None, -(-states.shape[1] // 64))
    for trio in combinations(range(ranked.shape[1]), 3):
        parts = np.sort(ranked[:, trio], axis=1)
        a, b, c = (stored[:, sample][part] * states[:, sample] for part in parts.T)
        for signs in product((1, -1), repeat=3):
            for row in np.flatnonzero((signs[0] * a + signs[1] * b + signs[2] * c > 0).all(axis=1)):
                if (np.sign(signs @ stored[parts[row]]) == states[row]).all():
                    terms = zip(signs, parts[row], strict=True)
                    formula = "".join("+-"[sign < 0] + names[part] for sign, part in terms)
                    found.setdefault(int(row), formula)
    return found
