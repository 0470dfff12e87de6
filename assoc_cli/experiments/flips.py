"""Flipping chosen cells of stored patterns, to see whether a network puts them right."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Cells, Numbers
from ..dynamics.kernel import FIXED_POINT
from ..dynamics.settings import Dynamics
from ..nearest.search import overlap_blocks
from ..network import Network
from ..recall.judge import judge
from ..weights.links import Links


@dataclass(frozen=True, eq=False)
class Side:
    """A network as it is seen from the layer that takes the probes, under resolved dynamics."""

    network: Network
    dynamics: Dynamics

    @cached_property
    def cells(self) -> Cells:
        """The stored patterns on this side."""
        return self.network.presented(self.dynamics.reverse).cells

    @property
    def size(self) -> int:
        return int(self.cells.shape[1])

    @property
    def own(self) -> slice:
        """Where this side lies in a state."""
        return self.network.layers[self.dynamics.reverse].cells

    @property
    def listeners(self) -> slice:
        """Where the neurons that a probe feeds lie in a state: in a BAM, the other layer."""
        return self.network.layers[0 if self.dynamics.reverse else -1].cells

    @cached_property
    def links(self) -> Links | None:
        """The weights from this side to its listeners, if the network has pairwise ones."""
        wiring = self.network.wiring
        return None if wiring is None else wiring.into(not self.dynamics.reverse)

    def losses(self, states: Cells, aims: Numbers) -> Numbers:
        """Return what flipping each cell of these whole states takes from the aimed margins."""
        wiring, held = self.network.wiring, aims * states
        assert wiring
        fields = [links.fields(held[:, layer]) for layer, links in self._links_back]
        return np.hstack(fields[::-1]) * states * ((1 if wiring.binary else 2) / wiring.divisor)

    @cached_property
    def _links_back(self) -> list[tuple[slice, Links]]:
        """Each layer, with its weights read towards the layer that feeds it."""
        wiring = self.network.wiring
        assert wiring
        return [(layer, wiring.into(at).transposed()) for at, layer in enumerate(wiring.layers)]

    def margins(self, rows: Numbers) -> Numbers:
        """Return the listeners' margins on these patterns, in the whole numbers of the weights."""
        wiring, own = self.network.wiring, self.network.stored[rows][:, self.listeners]
        assert wiring and self.links
        fields = self.links.fields(wiring.levels(self.cells[rows]))
        return own * (fields - wiring.thresholds[self.listeners])

    def rivals(self, rows: Numbers, count: int) -> Numbers:
        """Find the `count` patterns that are nearest to each of these, the nearest first.

        With classes they are of other classes. Where there are too few, others fill the places.
        """
        classes = self.network.patterns.classes
        groups = np.unique(classes or np.arange(len(self.cells)), return_inverse=True)[1]
        found = np.empty((len(rows), count), int)
        for block, table in overlap_blocks(self.cells[rows], self.cells):
            table[groups[rows[block], None] == groups] = -np.inf
            for place in range(count):
                found[block, place] = best = table.argmax(axis=1)
                table[np.arange(len(table)), best] = -np.inf
        return found

    def recall(self, rows: Numbers, flipped: Numbers) -> tuple[Numbers, Cells]:
        """Run each of these patterns with its marked cells flipped.

        Returns:
            Whether each probe was corrected, and the whole state that it ended in. It must come to
            rest on its own pattern, or if there are classes, be given its own class.
        """
        network, cells = self.network, self.cells[rows] * (1 - 2 * flipped.view(np.int8))
        if network.patterns.classes:
            result = judge(
                network, self.dynamics, network.starts(cells, self.dynamics.reverse), rows
            )
            return result.is_correct, result.run.states
        run = network.run(network.starts(cells, self.dynamics.reverse), self.dynamics)
        is_home = (run.states == network.stored[rows]).all(axis=1)
        return is_home & (run.stops == FIXED_POINT), run.states
