"""The stable patterns that one flipped cell can lose.

In a pairwise network, the margins decide most flips with no run at all. The others are run, the
likeliest to fail first, as far as a small budget goes.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Numbers
from ..dynamics.settings import Dynamics
from ..models.bam import is_one_hot
from ..network import Network
from ..weights.links import Links, Matrix
from .flips import Side

CORRECTED, LOST = np.inf, -np.inf  # the prospects of a flip that needs no run

SCREENED_WEIGHTS = 2**24  # the most weights that are read, over all patterns
PLAIN_VISITS = 200_000  # a small network's runs stay below the work that loads the compiler
SMALL_WORK = 2**23  # patterns times weights, below which training itself is instant
PRODUCTS = 2**28  # probes times weights, in any other network
MOST_CELLS = 2**23  # of all the probes
TWINS = 4  # the flips towards a rival this near are the likeliest to fail


class Fragility(NamedTuple):
    """What single flips do to each stored pattern. One that is not stable is false in both arrays.

    Attributes:
        fragile: whether some flip is not corrected.
        uncorrected: whether no flip is corrected, so that the pattern has no basin.
        sampled: whether some flips were left untried. More patterns may then be fragile, and an
            uncorrected one is known only to fail on its most promising flips.
    """

    fragile: Numbers
    uncorrected: Numbers
    sampled: bool


def fragility(network: Network) -> Fragility:
    """Flip each cell of each stable pattern alone, under the network's default dynamics.

    A BAM is tried from both sides, unless its codes are one-hot: one flip leaves such a code as
    near to any other. With classes, a flip is corrected if the class is still right.

    >>> import assoc_cli as assoc
    >>> network = assoc.train([[1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 0, 0]], model="hamming")
    >>> fragility(network).fragile.tolist()
    [True, True]
    """
    tally = _Tally(len(network.patterns))
    rows = np.flatnonzero(network.stable)
    has_two_sides = len(network.layers) > 1 and not is_one_hot(network.patterns.targets)
    sides = (False, True) if has_two_sides else (False,)
    for reverse in sides if len(rows) else ():
        side = Side(network, network.resolve(Dynamics(reverse=reverse)))
        affordable = _affordable(side) // len(sides)
        tried, prospects = _prospects(side, rows, affordable)
        tally.sampled |= len(tried) < len(rows)
        first = min(affordable, _without_compiling(side) // len(sides))
        is_done = tally.try_flips(side, tried, prospects, first)
        if not is_done and first < affordable and tally.lost.any():  # a full list is worth a wait
            is_done = tally.try_flips(side, tried, prospects, affordable)
        tally.sampled |= not is_done
    return Fragility(tally.lost, tally.lost & ~tally.kept, tally.sampled)


class _Tally:
    """Whether each pattern has been lost to some flip, and whether it has been kept after one."""

    def __init__(self, count: int) -> None:
        self.lost, self.kept = np.zeros((2, count), bool)
        self.sampled = False

    def try_flips(self, side: Side, rows: Numbers, prospects: Numbers, affordable: int) -> bool:
        """Run undecided flips in growing batches, worst first. Tell whether that settled all."""
        self.lost[rows] |= (prospects == LOST).any(axis=1)
        self.kept[rows] |= (prospects == CORRECTED).any(axis=1)
        counts = np.isfinite(prospects).sum(axis=1)
        (waiting,) = self._is_open(rows, counts, 0).nonzero()
        rows, counts, prospects = rows[waiting], counts[waiting], prospects[waiting]
        ranked = np.where(np.isfinite(prospects), prospects, np.inf).argsort(axis=1, kind="stable")
        done = 0
        while len(waiting := np.flatnonzero(self._is_open(rows, counts, done))):
            width = max(2, min(3 * done, affordable // len(waiting)))
            turns = np.arange(done, done + width)
            places, turns = np.repeat(waiting, width), np.tile(turns, len(waiting))
            (due,) = (turns < counts[places]).nonzero()
            places, turns = places[due[:affordable]], turns[due[:affordable]]
            # The second turn is the most promising flip, and the rest go on from the worst.
            ranks = np.where(turns == 1, counts[places] - 1, np.maximum(turns - 1, 0))
            flipped = ranked[places, ranks][:, None] == np.arange(side.size)
            corrected, _ = side.recall(rows[places], flipped)
            self.kept[rows[places[corrected]]] = self.lost[rows[places[~corrected]]] = True
            done, affordable = done + width, affordable - len(due)
            if affordable <= 0:
                return not self._is_open(rows, counts, done - width * (affordable < 0)).any()
        return True

    def _is_open(self, rows: Numbers, counts: Numbers, done: int) -> Numbers:
        return (counts > done) & ~(self.lost[rows] & self.kept[rows])


def _affordable(side: Side) -> int:
    """Count the probes that cost a small share of what training did."""
    (count, neurons), (rows, columns) = side.network.stored.shape, side.network.weights_shape
    fewest = 2 * count if side.links else count // 128
    return max(min(PRODUCTS // (rows * columns), MOST_CELLS // neurons), fewest, 8)


def _without_compiling(side: Side) -> int:
    """Count the probes that a small network, whose training is instant, runs in plain Python."""
    (count, neurons), (rows, columns) = side.network.stored.shape, side.network.weights_shape
    if side.dynamics.update == "graded" or count * rows * columns >= SMALL_WORK:
        return MOST_CELLS
    return max(4, PLAIN_VISITS // (neurons * (10 + (neurons if side.links else count) // 4)))


def _prospects(side: Side, rows: Numbers, affordable: int) -> tuple[Numbers, Numbers]:
    """Choose patterns, those with the closest rivals first, and rate each of their flips."""
    searched = max(affordable // 2, 4 * PRODUCTS // side.cells.size)
    rows = rows[:: 1 if side.links else -(-len(rows) // searched)]
    towards = side.cells[rows] != side.cells[side.rivals(rows, 1)[:, 0]]
    closest = towards.sum(axis=1).argsort(kind="stable")
    rows, towards = rows[closest], towards[closest]
    if side.links is None:
        return rows, -towards.astype(np.float32)
    prospects = _by_margins(side, rows)
    towards &= np.isfinite(prospects) & (towards.sum(axis=1, keepdims=True) <= TWINS)
    return rows, np.where(towards, np.finfo(np.float32).min, prospects)


def _by_margins(side: Side, rows: Numbers) -> Numbers:
    """Rate each flip as CORRECTED, LOST, or else by how far it is from sure to be corrected."""
    wiring, dynamics = side.network.wiring, side.dynamics
    assert wiring
    swing, margins = 1 if wiring.binary else 2, side.margins(rows)
    # At a tie, a neuron of the other layer would stay unknown.
    keeps_ties = dynamics.tie == "keep" and wiring.backward is None
    least = _least_margins(side, rows, margins, swing, safe=0 if keeps_ties else 1)
    others_stay = least >= (0 if keeps_ties else 1)
    is_sure, is_lost, prospects = others_stay, np.zeros_like(others_stay), least
    if wiring.backward is None:
        pull = margins - swing * wiring.self_links  # on the flipped cell, towards the pattern
        prospects = least + pull
        goes_first = dynamics.update == "steepest" and not wiring.self_links.any()
        is_sure = (pull > 0) & (others_stay | (goes_first & (prospects > 0)))
        is_lost = others_stay & ((pull < 0) | ((pull == 0) & keeps_ties))
    if dynamics.update == "graded":  # margins do not say where the passes lead
        is_sure = np.zeros_like(is_sure)
    if side.network.patterns.classes:  # a flip that stays may leave the class right
        is_lost[:] = False
    return np.select([is_sure, is_lost], [CORRECTED, LOST], prospects)


def _least_margins(side: Side, rows: Numbers, margins: Numbers, swing: int, safe: int) -> Numbers:
    """Bound from below the weakest margin that each flip leaves to any other neuron.

    It is exact where it falls below `safe`, for as many patterns as `SCREENED_WEIGHTS` allows.
    """
    links, is_own_layer = side.links, len(side.network.layers) == 1
    assert links
    floors = margins - swing * _strongest(links, is_own_layer)
    at_risk = floors < safe
    least = np.repeat(floors.min(axis=1, keepdims=True), side.size, axis=1)
    for at in np.flatnonzero(at_risk.sum(axis=1).cumsum() * side.size <= SCREENED_WEIGHTS):
        (neurons,) = at_risk[at].nonzero()
        states = side.network.stored[rows[at], side.listeners][neurons, None]
        support = _incoming(links, neurons) * states * side.cells[rows[at]]
        after = margins[at, neurons, None] - swing * support
        if is_own_layer:
            after[np.arange(len(neurons)), neurons] = np.inf
        others = floors[at, ~at_risk[at]].min(initial=np.finfo(np.float32).max)
        least[at] = after.min(axis=0, initial=others)
    return least


def _strongest(links: Links, is_own_layer: bool) -> Numbers:
    """Bound the size of the weights that each neuron receives from the others."""
    if not isinstance(links, Matrix) and links.shape[0] * links.shape[1] > SCREENED_WEIGHTS:
        return np.abs(links.right) @ np.abs(links.left).max(axis=0).astype(np.float64)
    sizes = np.abs(links.matrix)
    if is_own_layer:
        np.fill_diagonal(sizes, 0)
    return sizes.max(axis=0).astype(np.float64)


def _incoming(links: Links, neurons: Numbers) -> Numbers:
    """Return a row of incoming weights for each of these neurons. Self-links may be wrong."""
    if isinstance(links, Matrix) or links.shape[0] * links.shape[1] <= SCREENED_WEIGHTS:
        return links.matrix[:, neurons].T.astype(np.float64)
    return links.right[neurons].astype(np.float64) @ links.left.T
