"""The engines of dense memories, whose sums are the state's overlap with each stored pattern."""

from typing import NamedTuple

from ..arrays import Cells, Indices, Integers
from .engines import NOBODY, add_scaled, cheapest

MANTISSA_BITS = 52  # of the values in the table of F
STRETCH = 64  # overlaps are scanned in blocks of this many, so that most are skipped at once


def extremes(sums: Integers) -> tuple[int, int]:
    """Return the least and the greatest sum."""
    least = greatest = sums[0]
    for k in range(len(sums)):
        least, greatest = min(least, sums[k]), max(greatest, sums[k])
    return int(least), int(greatest)


def gather(sums: Integers, floor: int, found: Indices) -> int:
    """List in `found` the patterns whose overlap is at least `floor`, and return their count."""
    count = 0
    for start in range(0, len(sums), STRETCH):
        stretch = sums[start : start + STRETCH]
        if extremes(stretch)[1] >= floor:
            for k in range(len(stretch)):
                found[count] = start + k
                count += int(stretch[k] >= floor)
    return count


class DenseEngine(NamedTuple):
    """The engine for a dense associative memory (Krotov and Hopfield, 2016).

    The energy is minus the sum of F(overlap) over the P patterns, and the sums are those overlaps.
    F spans more than any float, so it is tabled as `mantissas * 2**exponents` and read as whole
    numbers relative to its largest current term. Patterns whose terms round to zero are skipped.

    Attributes:
        patterns: the stored patterns, as P x N.
        cells: the same as N x P.
        mantissas: those of F(-N - 2) to F(N + 2).
        spare_bits: how far every term is shifted down, so that P of them fit an int64.
        reach: how far an overlap may trail the greatest before its terms are sure to be zero.
        live: scratch space for the numbers of the patterns that are not skipped.
        pulls: scratch space for what each of those adds to the field of a cell that differs from
            it, is unknown, or agrees with it.
        totals: scratch space for the count of those patterns, and the sum of F's curvatures.
        costs: scratch space for the rise in energy that each neuron's flip would bring.
    """

    patterns: Cells
    cells: Cells
    mantissas: Integers
    exponents: Integers
    spare_bits: int
    reach: int
    live: Indices
    pulls: Integers
    totals: Integers
    costs: Integers

    def load(self, sums: Integers) -> None:
        """List the patterns whose terms are not negligible, and each one's share of a field."""
        centre = len(self.exponents) // 2
        least, greatest = extremes(sums)
        top = int(max(self.exponents[centre + least - 2], self.exponents[centre + greatest + 2]))
        top += self.spare_bits
        count = curvature = 0
        for k in range(gather(sums, greatest - self.reach, self.live)):
            pattern = self.live[k]
            at = centre + int(sums[pattern])
            if top - max(self.exponents[at - 2], self.exponents[at + 2]) > MANTISSA_BITS:
                continue
            here = self.term(at, top)
            below, above = self.term(at - 1, top), self.term(at + 1, top)
            self.live[count] = pattern
            self.pulls[count, 0] = self.term(at + 2, top) - here
            self.pulls[count, 1] = above - below
            self.pulls[count, 2] = here - self.term(at - 2, top)
            curvature += above + below - 2 * here
            count += 1
        self.totals[0], self.totals[1] = count, curvature

    def term(self, at: int, top: int) -> int:
        """Return entry `at` of F's table, in units of 2**top."""
        shift = top - int(self.exponents[at])
        return int(self.mantissas[at]) >> shift if shift <= MANTISSA_BITS else 0

    def field(self, state: Cells, sums: Integers, i: int) -> int:
        """Return the energy with neuron i off, less the energy with it on."""
        total = 0
        for k in range(self.totals[0]):
            cell = int(self.cells[i, self.live[k]])
            total += cell * int(self.pulls[k, 1 + cell * int(state[i])])
        return total

    def drop(self, i: int, old: int, new: int, field: int) -> int:
        return 2 * abs(field) if old else abs(field) + int(self.totals[1])

    def change(self, sums: Integers, i: int, old: int, new: int) -> None:
        add_scaled(sums, self.cells[i], new - old)
        self.load(sums)

    def can_search(self, all_known: bool) -> bool:
        return all_known

    def search(self, state: Cells, sums: Integers, all_known: bool) -> int:
        """Find every neuron's field at once, pattern by pattern, in loops that vectorise."""
        costs = self.costs
        for i in range(len(costs)):
            costs[i] = 0
        for k in range(self.totals[0]):
            pattern, gain, loss = self.patterns[self.live[k]], self.pulls[k, 0], self.pulls[k, 2]
            for i in range(len(costs)):
                costs[i] += loss if pattern[i] == state[i] else -gain
        lowest = 0
        for i in range(len(costs)):
            lowest = min(lowest, costs[i])
        return cheapest(costs, lowest)


class MaxEngine(NamedTuple):
    """The engine for an energy that is minus the largest overlap.

    Attributes:
        cells: the stored patterns, as N x P.
        live: scratch space for the numbers of the patterns that one change could bring level.
        totals: scratch space for their count.
    """

    cells: Cells
    live: Indices
    totals: Integers

    def load(self, sums: Integers) -> None:
        self.totals[0] = gather(sums, extremes(sums)[1] - 2, self.live)

    def field(self, state: Cells, sums: Integers, i: int) -> int:
        """Return the energy with neuron i off, less the energy with it on."""
        if_on = if_off = -len(state)
        for k in range(self.totals[0]):
            cell = int(self.cells[i, self.live[k]])
            others = int(sums[self.live[k]]) - cell * int(state[i])
            if_on, if_off = max(if_on, others + cell), max(if_off, others - cell)
        return if_on - if_off

    def drop(self, i: int, old: int, new: int, field: int) -> int:
        return abs(field) if old else 1

    def change(self, sums: Integers, i: int, old: int, new: int) -> None:
        add_scaled(sums, self.cells[i], new - old)
        self.load(sums)

    def can_search(self, all_known: bool) -> bool:
        return False

    def search(self, state: Cells, sums: Integers, all_known: bool) -> int:
        return NOBODY
