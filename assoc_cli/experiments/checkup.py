"""The check of a newly trained network: what it holds, and how well it recalls from noise."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Cells, Indices, Mask, every_nth, is_one_hot
from ..dynamics.kernel import FIXED_POINT
from ..dynamics.settings import Dynamics
from ..nearest.search import ceiling, closest_pair
from ..network import Network
from ..noise import Corruption, Purpose, generator
from ..recall.judge import judge, judge_ends
from ..registry import first_rule
from .flips import InputLayer

BUDGET = 2**30
"""The most weights that the test of single flips may read in all: a few tenths of a second."""

FEWEST_PATTERNS = 1000  # about this many patterns get two flips each, even past the budget
TINY = 16  # with this few neurons, a pattern can have a basin even if most states are stable

NOISE = 0.2  # the share of the cells that are flipped in a sample's probes


class Sample(NamedTuple):
    """How a network did on fresh probes with the share `noise` of their cells flipped.

    Attributes:
        rate: the share that it recalled.
        ceiling: the share whose nearest stored pattern is right, which no network beats on average.
            Real values have none.
    """

    noise: float
    rate: float
    ceiling: float | None
    probes: int


@dataclass(frozen=True)
class Checkup:
    """How well a newly trained network holds its patterns.

    Attributes:
        held: a row for each layer, which marks the patterns that are recalled from a clean probe
            in that layer. In most networks these are the stable ones.
        stored: for each pattern, whether the first layer holds it, and some flip is corrected.
        fragile: for each pattern, whether it is held, but one flip can lose it.
        all_flips_tried: if false, more patterns may be fragile.
        sample: its recall from noise, if it was trained for that.
    """

    held: Mask
    stored: Mask
    fragile: Mask
    all_flips_tried: bool
    sample: Sample | None

    @property
    def share_stored(self) -> float:
        return float(self.stored.mean()) if len(self.stored) else 0.0


def check(network: Network) -> Checkup:
    """Find which patterns a network holds, and measure it if it was trained for noisy probes."""
    if not network.space.is_discrete:  # where one wrong cell is no test
        sample = measure(network) if _has_default_rule(network) else None
        stable = network.stable
        return Checkup(stable[None], stable, np.zeros_like(stable), False, sample)
    sample = measure(network) if is_trained_for_noise(network) else None
    held = _held(network)
    return Checkup(held, *_try_single_flips(network, held), sample)


def _held(network: Network) -> Mask:
    """Mark, for each layer, the patterns that a clean probe in it recalls.

    These are the stable patterns, except in a BAM that is intraconnected or whose pairs share
    codes. There the probes are run.
    """
    if network.turns == len(network.layers) and not network.shares_codes:
        return np.tile(network.stable, (network.turns, 1))
    rows = np.arange(len(network.patterns))
    layers = (InputLayer(network, network.resolve(Dynamics(reverse=way))) for way in (False, True))
    return np.array(
        [each.recall(rows, np.zeros(each.patterns.shape, bool)).is_correct for each in layers]
    )


# Recall from noise


def is_trained_for_noise(network: Network) -> bool:
    """Tell whether it has weights from the default rule, which aims at the ceiling."""
    return network.wiring is not None and _has_default_rule(network)


def _has_default_rule(network: Network) -> bool:
    return network.rule == first_rule(network.model)


def sample_size(network: Network) -> int:
    """Return how many noisy probes to test with, few enough that training is not slowed."""
    count, neurons = network.stored.shape
    # Graded passes are matrix products. Other updates are plain Python in a small network, where
    # more than a probe for each pattern would be slow, or would load the compiler.
    is_graded = network.resolve(Dynamics()).update == "graded"
    wanted = 200 if is_graded else min(count, 200)
    if not network.space.is_discrete:  # Each probe is then compared with every stored value.
        wanted = min(200, 8 * count, 2**32 // (count * neurons))
    return max(min(wanted, 2**21 // neurons), 12)


def measure(network: Network, count: int | None = None) -> Sample:
    """Recall `count` noisy probes, which are the same for any network of the same patterns."""
    patterns, rng = network.patterns, generator(0, Purpose.NOISE)
    rows = np.resize(rng.permutation(len(patterns)), count or sample_size(network))
    layer, space = network.layers[0], network.space
    probes = Corruption(noise=NOISE).apply(
        network.stored[rows, layer.cells], layer.shape, rng, space
    )
    verdict = judge(network, network.resolve(Dynamics()), network.starts(probes), rows)
    if not space.is_discrete:
        return Sample(NOISE, float(verdict.is_correct.mean()), None, len(rows))
    best = ceiling(probes, patterns.cells, rows, network.answers)
    return Sample(NOISE, float(verdict.is_correct.mean()), float(best.mean()), len(rows))


# Single flips


def _try_single_flips(network: Network, held: Mask) -> tuple[Mask, Mask, bool]:
    """Flip each cell of each `held` pattern alone, under the network's default dynamics.

    With classes or shared codes, a flip is corrected if the class or code is still right.

    Returns:
        A `Checkup`'s `stored`, `fragile` and `all_flips_tried`.
    """
    lost, restored = np.zeros((2, len(network.patterns)), bool)
    if not len(network.patterns) or not held[0].any():
        return restored, lost, True
    if network.stored.shape[1] > TINY and network.keeps_any_state():
        return restored, network.stable, True

    targets, all_tried = network.patterns.targets, True
    for reverse in (False, True) if held[-1].any() and _can_be_corrected(targets) else (False,):
        layer = InputLayer(network, network.resolve(Dynamics(reverse=reverse)))
        rows, cells = _choose_flips(layer, np.flatnonzero(held[int(reverse)]))
        for columns in (slice(2), slice(2, None)):  # the first two flips often decide both
            is_open = ~(lost & restored)[rows]
            tried = cells[is_open, columns]
            owners = np.repeat(rows[is_open], tried.shape[1])
            corrected = _corrects(layer, owners, tried.ravel())
            restored[owners[corrected]] = lost[owners[~corrected]] = True
        is_whole = cells.shape == (held[int(reverse)].sum(), layer.size)
        all_tried &= is_whole or bool((lost & restored)[held[int(reverse)]].all())
    return held[0] & (restored | ~lost), lost, all_tried


def _can_be_corrected(codes: Cells | None) -> bool:
    """Tell whether there are codes that survive a flip, as one-hot ones and bare numbers cannot."""
    if codes is None or is_one_hot(codes):
        return False
    pair = closest_pair(np.unique(codes, axis=0))
    return pair is None or pair[2] > 1


def _choose_flips(layer: InputLayer, rows: Indices) -> tuple[Indices, Indices]:
    """Choose the patterns to test, and the cells to flip in each, within `BUDGET`.

    The flips towards a pattern's nearest rival are the likeliest to fail. They come first, after
    one away from it, which is the likeliest to show that the pattern has a basin at all.
    """
    network = layer.network
    inputs, outputs = network.weights_shape
    flips = BUDGET // (inputs * outputs + 128 * network.stored.shape[1])  # a cell has its own cost
    rows = rows[every_nth(len(rows), max(flips // 2, FEWEST_PATTERNS))]
    is_shared = layer.patterns[rows] == layer.patterns[layer.rivals(rows, 1)[:, 0]]
    cells = np.roll(is_shared.argsort(axis=1, kind="stable"), 1, axis=1)
    return rows, cells[:, : max(2, flips // len(rows))]


def _corrects(layer: InputLayer, rows: Indices, cells: Indices) -> Mask:
    """Tell for each of these patterns whether a flip of its one cell is corrected."""
    flipped = cells[:, None] == np.arange(layer.size)
    network, corrected = layer.network, np.zeros(len(rows), bool)
    starts_whole = network.turns == len(network.layers)  # or is so after its first step
    if network.wiring and starts_whole and layer.dynamics.update != "graded":
        # If every field still points to the pattern, any order of updates ends on it. One matrix
        # product shows that, and spares a small network the wait for the compiler.
        states = network.stored[rows]
        states[:, layer.neurons][flipped] *= -1
        returns = (network.wiring.field_signs(states) == network.stored[rows]).all(axis=1)
        ends, places = np.unique(rows[returns], return_inverse=True)
        stops = np.full(len(ends), FIXED_POINT)
        verdict = judge_ends(network, layer.dynamics, network.stored[ends], stops, ends)
        corrected[returns] = verdict.is_correct[places]
    if not corrected.all():
        corrected[~corrected] = layer.recall(rows[~corrected], flipped[~corrected]).is_correct
    return corrected
