"""Patterns that differ in one cell.

That cell's neuron has the same field in both, so both are stable only if the field equals the
threshold exactly. No optimiser would land on that, so it is built into the couplings.
"""

import numpy as np

from ..dynamics.links import Numbers
from ..patterns import Cells
from .couplings import Couplings


def couplings_for_twins(patterns: Cells) -> Couplings:
    """One layer, in which each neuron that alone separates two patterns has a tie on both.

    A neuron that separates several such pairs is cut off from the cells in which the pairs
    differ. Its field is then the same on all of them, and one threshold cancels it.
    """
    links, ties = Couplings.one_layer(patterns.shape[1]).links, {}
    twins = _twin_cells(patterns)
    for neuron in np.flatnonzero(twins.any(axis=0)).tolist():
        tied = patterns[twins[:, neuron]]
        (varying,) = (tied != tied[0]).any(axis=0).nonzero()
        links[neuron, varying] = links[varying, neuron] = False
        ties[neuron] = tied[0]
    return Couplings(links, ties)


def _twin_cells(patterns: Cells) -> Numbers:
    """(P, N): whether flipping that cell of that pattern gives another of the patterns."""
    cells = patterns.astype(np.float32)
    twins = np.zeros(patterns.shape, bool)
    for start in range(0, len(cells), 1024):  # never all P x P overlaps at once
        first, second = np.nonzero(cells[start : start + 1024] @ cells.T == cells.shape[1] - 2)
        first += start
        twins[first, (patterns[first] != patterns[second]).argmax(axis=1)] = True
    return twins
