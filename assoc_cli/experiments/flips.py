"""Flipping chosen cells of stored patterns, to see whether a network puts them right."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Cells, Indices, Mask
from ..dynamics.settings import Dynamics
from ..nearest.search import overlap_blocks
from ..network import Network
from ..recall.judge import Verdict, judge


@dataclass(frozen=True, eq=False)
class InputLayer:
    """The layer of a network that takes the probes, under resolved dynamics.

    Wherever a method takes `rows`, they are positions among the stored patterns.
    """

    network: Network
    dynamics: Dynamics

    @cached_property
    def patterns(self) -> Cells:
        """This layer's part of each stored pattern."""
        return self.network.presented(self.dynamics.reverse).cells

    @property
    def size(self) -> int:
        return int(self.patterns.shape[1])

    @property
    def neurons(self) -> slice:
        """Where this layer lies in a whole state."""
        return self.network.layers[self.dynamics.reverse].cells

    def rivals(self, rows: Indices, count: int) -> Indices:
        """Find the `count` other patterns that are nearest to each of these, the nearest first.

        They have other classes or codes, if those are shared. Where there are too few, any others
        fill the places.
        """
        network = self.network
        groups: Indices = np.arange(len(self.patterns))
        if network.patterns.classes or network.shares_codes:
            groups = network.answers
        found = np.empty((len(rows), count), int)
        for block, table in overlap_blocks(self.patterns[rows], self.patterns):
            table[groups[rows[block], None] == groups] = -np.inf
            for place in range(count):
                found[block, place] = best = table.argmax(axis=1)
                table[np.arange(len(table)), best] = -np.inf
        return found

    def recall(self, rows: Indices, flipped: Mask) -> Verdict:
        """Run each of these patterns with the cells flipped that its row of `flipped` marks."""
        probes = self.patterns[rows] * (1 - 2 * flipped.view(np.int8))
        starts = self.network.starts(probes, self.dynamics.reverse)
        return judge(self.network, self.dynamics, starts, rows)
