"""What the kernel needs to know of a network: a neuron's field, and what a change does.

An engine's methods run as plain Python for small jobs and are compiled as they stand for large
ones, so they are loops over whole numbers and allocate nothing.
"""

from typing import Any, NamedTuple, Protocol

from ..arrays import Cells, Integers, Numbers

NOBODY = -1
"""In place of a neuron's index: no neuron would change."""


class Engine(Protocol):
    """Computes fields incrementally, from running `sums` that are kept for each probe.

    An engine is a named tuple of arrays, so that numba can compile its methods.
    """

    def load(self, sums: Integers) -> None:
        """Prepare for a new probe."""

    def field(self, state: Cells, sums: Integers, i: int) -> int:
        """Return a neuron's input less its threshold, as a whole number."""

    def drop(self, i: int, old: int, new: int, field: int) -> int:
        """Return how far the energy would fall if a neuron changed, in the engine's own units."""

    def change(self, sums: Integers, i: int, old: int, new: int) -> None:
        """Update the running sums when neuron i goes from `old` to `new`."""

    def can_search(self, all_known: bool) -> bool:
        """Tell whether `search` may be used."""

    def search(self, state: Cells, sums: Integers, all_known: bool) -> int:
        """Find the neuron whose change lowers the energy most, or `NOBODY`, in one fast pass."""


def output_change(old: int, new: int, off: int) -> int:
    """Return how far a neuron's output moves. An off neuron sends `off`, which is -1 or 0."""
    return (new if new >= 0 else off) - (old if old >= 0 else off)


def pairwise_drop(change: int, field: int, self_link: int) -> int:
    """Return how far the energy falls when a neuron's output moves by `change`.

    The energy is -s W s / 2 + threshold . s. The fall is doubled, so that it is a whole number.
    """
    return change * (2 * field + change * int(self_link))


def add_scaled(total: Numbers, row: Numbers, factor: float) -> None:
    """Add `factor` times `row` to the start of `total`."""
    narrow = total.dtype.type  # or numba widens to 64 bits, and a vector holds a quarter as many
    for j in range(len(row)):
        total[j] += narrow(factor) * row[j]


def cheapest(costs: Integers, lowest: Any) -> int:
    """Find the first neuron whose energy change is `lowest`, or `NOBODY` if that is zero."""
    if lowest == 0:
        return NOBODY
    narrow = costs.dtype.type
    first = narrow(len(costs))
    for i in range(len(costs)):  # A full pass vectorises, and so beats stopping at the first.
        first = min(first, narrow(i) if costs[i] == narrow(lowest) else narrow(len(costs)))
    return int(first)


class MatrixEngine(NamedTuple):
    """The engine for full weight matrices. Its sums are the neurons' fields.

    Attributes:
        forward: the weights from the first layer to the last, which may be the same layer.
        backward: the weights from the last layer to the first, if there are two.
        self_links: each neuron's weight onto itself.
        off: what an off neuron sends: -1 for bipolar units, and 0 for binary ones.
        plain: whether units are bipolar with no self-links, so that the field alone gives the drop.
        costs: scratch space for the rise in energy that each neuron's change would bring.
    """

    forward: Integers
    backward: Integers
    self_links: Integers
    off: int
    plain: bool
    costs: Integers

    def load(self, sums: Integers) -> None:
        return

    def field(self, state: Cells, sums: Integers, i: int) -> int:
        return int(sums[i])

    def drop(self, i: int, old: int, new: int, field: int) -> int:
        return pairwise_drop(output_change(old, new, self.off), field, self.self_links[i])

    def change(self, sums: Integers, i: int, old: int, new: int) -> None:
        sources, destinations = self.forward.shape
        if i < sources:
            start, row = len(sums) - destinations, self.forward[i]
        else:
            start, row = 0, self.backward[i - sources]
        # Most first runs compile this, and a call to `add_scaled` would make them 5% longer.
        fields, factor = sums[start:], sums.dtype.type(output_change(old, new, self.off))
        for j in range(len(row)):
            fields[j] += factor * row[j]

    def can_search(self, all_known: bool) -> bool:
        return self.plain

    def search(self, state: Cells, sums: Integers, all_known: bool) -> int:
        narrow, costs = sums.dtype.type, self.costs
        lowest = narrow(0)
        for i in range(len(state)):
            cost = narrow(narrow(state[i]) * sums[i])
            if not all_known:  # setting an unknown cell gains half as much as a flip
                cost = narrow(2 * cost) if state[i] else narrow(-abs(sums[i]))
            costs[i] = cost
            lowest = min(lowest, cost)
        return cheapest(costs, lowest)


class FactorEngine(NamedTuple):
    """The engine for low-rank weights. Its sums are the state's overlap with each factor.

    Attributes:
        writes: what each neuron adds to the overlaps, as neurons x rank.
        reads: how each neuron weighs the overlaps, as neurons x rank.
        diagonal: what is added to the diagonal of the factors' product.
        self_links: each neuron's whole weight onto itself.
        off: what an off neuron sends: -1 for bipolar units, and 0 for binary ones.
    """

    writes: Numbers
    reads: Integers
    diagonal: Integers
    self_links: Integers
    thresholds: Numbers
    off: int

    def load(self, sums: Integers) -> None:
        return

    def field(self, state: Cells, sums: Integers, i: int) -> int:
        output = max(int(state[i]), self.off)
        total = int(self.diagonal[i]) * output - int(self.thresholds[i])
        weights = self.reads[i]
        for k in range(len(sums)):
            total += int(weights[k]) * int(sums[k])
        return total

    def drop(self, i: int, old: int, new: int, field: int) -> int:
        return pairwise_drop(output_change(old, new, self.off), field, self.self_links[i])

    def change(self, sums: Integers, i: int, old: int, new: int) -> None:
        add_scaled(sums, self.writes[i], output_change(old, new, self.off))

    def can_search(self, all_known: bool) -> bool:
        return False

    def search(self, state: Cells, sums: Integers, all_known: bool) -> int:
        return NOBODY
