"""The default rule for BAMs. docs/robust.md explains the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import Cells, Floats, Indices, is_one_hot
from ...dynamics.settings import Dynamics
from ...models.bam import Bam
from ...nearest.search import ceiling, kinds_of, overlap_blocks
from ...network import Progress, Training
from ...noise import Corruption
from ...patterns import Patterns
from ...recall.judge import judge
from ...threads import one_core
from ...weights.assembly import Learned
from ...weights.links import Factors
from ..rounding import FACTOR_GRIDS, REACHES, coarsest, scale_for, unit_divisor
from .fit import Task, fit
from .hopfield import parameterisation_for
from .parameterisation import (
    Affine,
    Basis,
    FieldGradients,
    Parameterisation,
    feeds,
    parameter_gradient,
)
from .storage import Trained, holds, store, train

TEST_SEVERITIES = (0.55,) * 16
"""One matrix is tested on probes with up to a fifth of their cells flipped, or half unknown."""

BRIEF_STEPS, PROMISING = 100, 0.85
"""One matrix is trained in full only if a brief run recalls this share of the test's probes."""

TOLERANCE = 0.01
"""One matrix is kept unless two raise the test's recall rate by more than this."""

CHECK_PROBES, CHECK_NOISE = 512, 0.2
ENOUGH, ENOUGH_FOR_CODES = 0.95, 0.985
"""A network is accepted if it reaches this share of the ceiling, with a fifth of X flipped.

Targets of at most half X's size are held to more, as one layer then trains as quickly as two.
"""

WORTHWHILE = 0.02
"""If neither is accepted, the intraconnected BAM must raise the recall rate by this to be used."""


def robust(patterns: Cells, targets: Cells, *, progress: Progress | None = None) -> Learned:
    """Train weights and thresholds, so that graded recall restores a pair from either side.

    One matrix is tried first, because it has an energy. Where it does not serve, each direction
    gets its own. Where that fails too, as on short codes, the neurons are also linked within each
    layer. A one-hot code for each pattern needs no training: see `nearest_pattern_bam`.

    Args:
        patterns: (P, n) of +1 and -1.
        targets: (P, m) of +1 and -1.
        progress: is told the steps done and the steps in all.

    >>> patterns = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], np.int8)
    >>> learned = robust(patterns, np.array([[1, 1], [-1, -1]], np.int8))
    >>> np.sign(patterns @ learned.weights - learned.thresholds[4:]).tolist()
    [[1.0, 1.0], [-1.0, -1.0]]
    """
    leaders = _leaders(patterns, targets)
    if is_one_hot(targets) and (patterns[leaders] == patterns).all():
        kept = np.unique(leaders)
        return nearest_pattern_bam(patterns[kept], targets[kept])
    cues, inputs = np.hstack([patterns, targets]).astype(np.float32), patterns.shape[1]
    firsts = np.unique(kinds_of(patterns))  # a pattern can have only one answer
    pairs = Patterns.from_array(patterns[firsts], targets=targets[firsts])

    def two_layers() -> Checked:
        return _checked(pairs, store(partial(_one_matrix_or_two, inputs, progress), cues, leaders))

    def intraconnected() -> Checked:
        trainer = partial(_one_layer, inputs, progress)
        return _checked(pairs, store(trainer, cues[firsts], np.arange(len(firsts))))

    # Two layers cannot hold pairs that share a code, nor over two for each input of a neuron
    # (Cover, 1965). They are then tried last.
    most = min(len(np.unique(leaders)), 2 * (min(inputs, targets.shape[1]) + 1))
    way = 1 if len(firsts) <= most else -1
    tried: list[Checked] = []
    for attempt in (two_layers, intraconnected)[::way]:
        tried.append(attempt())
        if tried[-1].serves:
            return tried[-1].learned
    plain, linked = tried[::way]
    there, back = linked.there - plain.there, linked.back - plain.back
    gains = there > WORTHWHILE or (there > -WORTHWHILE and back > WORTHWHILE)
    return linked.learned if gains else plain.learned


class Checked(NamedTuple):
    """A trained network, with what a check of it found.

    Attributes:
        there: the share recalled from X, averaged over clean probes and noisy ones.
        back: the share recalled from a clean Y.
        serves: whether all pairs are stable, and X recalls them all, and nearly all from noise.
    """

    learned: Learned
    there: float
    back: float
    serves: bool


def _checked(pairs: Patterns, learned: Learned) -> Checked:
    network = Bam.from_rule(pairs, Training("robust"), learned)
    rng, rows = np.random.default_rng(0), np.resize(np.arange(len(pairs)), CHECK_PROBES)

    def rate(probes: Cells, expected: Indices, reverse: bool = False) -> float:
        dynamics = network.resolve(Dynamics(reverse=reverse))
        verdict = judge(network, dynamics, network.starts(probes, reverse), expected)
        return float(verdict.is_correct.mean())

    every, codes = np.arange(len(pairs)), pairs.swapped().cells
    probes = Corruption(noise=CHECK_NOISE).apply(pairs.cells[rows], pairs.shape, rng)
    clean, noisy = rate(pairs.cells, every), rate(probes, rows)
    best = ceiling(probes, pairs.cells, rows, kinds_of(codes)).mean()
    enough = ENOUGH_FOR_CODES if 2 * codes.shape[1] <= pairs.size else ENOUGH
    serves = network.stable.all() and clean == 1 and noisy >= enough * best
    return Checked(learned, (clean + noisy) / 2, rate(codes, every, reverse=True), bool(serves))


def _one_layer(inputs: int, progress: Progress | None, cues: Floats, answers: Indices) -> Trained:
    """Train X and Y as one Hopfield network, on probes that show one side alone."""
    return train(parameterisation_for(cues), cues, answers, progress, inputs)


def _one_matrix_or_two(
    inputs: int, progress: Progress | None, cues: Floats, answers: Indices
) -> Trained:
    """Train one matrix on whole states, whose first `inputs` cells are X, or two if need be."""
    bases = tuple(map(Basis.of, np.hsplit(cues.astype(np.int8), [inputs])))
    shared, goals = TwoLayers(bases, shared=True), cues[np.unique(answers)]

    def rate_of(trained: Trained) -> float:
        return Task(trained.parameterisation, cues, answers).recall_rate(
            trained.fit, TEST_SEVERITIES
        )

    one, rate = Trained(shared, fit(shared, cues, answers, None, BRIEF_STEPS)), -1.0
    if rate_of(one) >= PROMISING:
        one = train(shared, cues, answers, progress)
        rate = rate_of(one) if holds(shared, one.fit.parameters, goals) else rate
    if rate >= 1 - TOLERANCE:
        return one
    two = train(TwoLayers(bases, shared=False), cues, answers, progress)
    return two if rate_of(two) > rate + TOLERANCE else one


def _leaders(patterns: Cells, targets: Cells) -> Indices:
    """Find the pair that each should recall: itself, or an earlier one that shares a side.

    Two layers give a side one answer, so of the pairs that share it only one can be stable. Leading
    the others to that one still takes each pattern of a class to the class's code.
    """
    by_pattern: dict[bytes, int] = {}
    by_target: dict[bytes, int] = {}
    leaders = []
    for pair, (pattern, target) in enumerate(zip(patterns, targets, strict=True)):
        x, y = pattern.tobytes(), target.tobytes()
        leader = by_pattern.get(x, by_target.get(y, pair))
        if leader == pair:
            by_pattern[x] = by_target[y] = pair
        leaders.append(leader)
    return np.array(leaders)


@dataclass(frozen=True, eq=False)
class TwoLayers(Parameterisation):
    """A BAM's weights. The parameters are a stack of one or two X-by-Y matrices.

    Attributes:
        shared: whether one serves both directions. If not, the first is for Y to X.
    """

    shared: bool

    def maps(self, parameters: Floats) -> list[Affine]:
        x, y = self.bases
        return [Affine.between(y, parameters[0].T, x), Affine.between(x, parameters[-1], y)]

    def gradient(self, gradients: Sequence[FieldGradients]) -> Floats:
        back, there = (
            parameter_gradient(*bases, layer)
            for bases, layer in zip(feeds(self.bases), gradients, strict=True)
        )
        return np.stack([back.T + there] if self.shared else [back.T, there])

    def initial_parameters(self) -> Floats:
        x, y = self.bases
        if self.shared:  # the whitened correlation lies midway between the two regressions
            return (x.coordinates(0).T @ y.coordinates(0))[None]
        return np.stack([y.ridge_regression(x).T, x.ridge_regression(y)])

    def projection_parameters(self) -> Floats:
        x, y = self.bases
        return np.stack([y.pseudo_inverse(x).T, x.pseudo_inverse(y)][self.shared :])

    def learned(self, parameters: Floats, states: Floats) -> Learned:
        x, y = (basis.writes[:-1].astype(np.float64) for basis in self.bases)
        thresholds = -np.concatenate(
            [fields.bias for fields in self.maps(parameters)], dtype=np.float64
        )
        lefts = x @ parameters

        def learned(links: Sequence[Floats | Factors], divisor: float) -> Learned:
            backward = None if self.shared else links[0]
            return Learned(links[-1], np.rint(thresholds * divisor) + 0.0, backward, divisor)

        def as_factors(largest: int) -> Learned:
            scale, y_scale = (scale_for(np.abs(side).max(), largest) for side in (lefts, y))
            right = np.rint(y * y_scale)
            return learned(
                [Factors(left, right) for left in np.rint(lefts * scale)], scale * y_scale
            )

        def as_matrices(limit: int) -> Learned:
            matrices = lefts @ y.T
            sums = (np.abs(matrices).sum(axis=axis).max() for axis in (1, 2))
            scale = scale_for(max(sums) + np.abs(thresholds).max(), limit - max(len(x), len(y)))
            return learned(list(np.rint(matrices * scale) + 0.0), scale)

        is_thin = all(basis.is_thin for basis in self.bases)
        grids = map(as_factors, FACTOR_GRIDS) if is_thin else map(as_matrices, REACHES)
        return coarsest(grids, states, self.margins(parameters, states))


# One-hot codes need no training: the Y layer scores the stored patterns, in closed form.

GRID = 8
"""Steps per unit of weight: coarse enough for recall in int16 up to about 1,000 cells."""

MOST_FITTED = 512
"""The most patterns for which c is fitted, at P^3 a round."""

ROUNDS = 30
PROBES = 4096
NOISE = 0.25  # the share of cells flipped in the noisiest probe
RIDGE = 1e-3  # c can often do the work of t, which would leave the regression singular


def nearest_pattern_bam(patterns: Cells, codes: Cells) -> Learned:
    """Column k is x_k - c, and the Y neurons share a threshold, so the strongest is the nearest.

    X's thresholds cancel the Y neurons that are off, so that code k gives X the field 2 x_k.

    Args:
        patterns: (P, n), all different.
        codes: (P, m), one-hot and all different.
    """
    cells, used = patterns.astype(np.float64), codes.argmax(axis=1)
    with one_core():
        common, level = _common_part(patterns)
    weights = np.zeros((patterns.shape[1], codes.shape[1]))
    weights[:, used] = GRID * cells.T - common[:, None]
    x_thresholds = 0.0 - weights.sum(axis=1) - 2 * common
    # A neuron that no code uses stays off, and below every other.
    y_thresholds = np.full(codes.shape[1], np.abs(weights).sum(axis=0).max() + abs(level) + 1)
    y_thresholds[used] = level

    y_margins = np.abs(cells[:MOST_FITTED] @ weights - y_thresholds).mean(axis=0)
    divisor = unit_divisor(np.append(y_margins, np.full(len(weights), 2 * GRID)))
    return Learned(weights, np.append(x_thresholds, y_thresholds), divisor=divisor)


def _common_part(patterns: Cells) -> tuple[Floats, float]:
    """Fit the offset c and the Y threshold t, as multiples of 1 / `GRID`.

    They matter only when Y's neurons are updated one by one, without winner-take-all.

    Only the right neuron is on while c.x + t lies in the gap between x's two highest overlaps with
    the patterns. A regression on noisy probes aims midway, hardest where the gap is narrow. A
    stored pattern left outside its gap counts double in the next round.
    """
    count, size = patterns.shape
    middles, reaches = _gaps(patterns, patterns)
    if count <= MOST_FITTED:
        # Outside the patterns' span, c would mostly pick up noise.
        span = np.linalg.qr(patterns.T.astype(np.float64))[0]
        probes = _probes(patterns)
        probe_middles, probe_reaches = _gaps(probes, patterns)
        noisy = _moments(probes @ span, probe_middles, (probe_reaches > 0) / (probe_reaches + 1))
        clean, importance = patterns @ span, 1 / (reaches + 1)
        for _ in range(ROUNDS):
            moments = noisy + _moments(clean, middles, importance)
            moments += RIDGE * np.eye(*moments.shape)
            fit = GRID * np.linalg.solve(moments[:, :-1], moments[:, -1])
            common, level = np.rint(span @ fit[:-1]) + 0.0, round(fit[-1])
            missed = np.abs((patterns @ common + level) / GRID - middles) > 0.9 * reaches
            if not missed.any():
                return common, level
            importance[missed] *= 2
    # This always holds: a threshold just above the closest pair's overlap.
    return np.zeros(size), GRID * float(size - 2 * reaches.min() + 1)


def _probes(patterns: Cells) -> Cells:
    """Return copies of the patterns, with a share of flipped cells that rises from 0 to `NOISE`."""
    count, size = patterns.shape
    sources = np.tile(patterns, (max(1, min(PROBES, 2**21 // size) // count), 1))
    flipped = np.arange(size) < np.linspace(0, NOISE * size, len(sources))[:, None]
    return np.where(np.random.default_rng(0).permuted(flipped, axis=1), -sources, sources)


def _gaps(states: Cells, patterns: Cells) -> tuple[Floats, Floats]:
    """Return the middle and half-width of the gap between each state's two highest overlaps."""
    if len(patterns) == 1:
        patterns = np.vstack([patterns, -patterns])
    highest = np.empty((len(states), 2))
    for rows, table in overlap_blocks(states, patterns):
        highest[rows] = np.partition(table, -2, axis=1)[:, -2:]
    second, first = highest.T
    return (first + second) / 2, (first - second) / 2


def _moments(inputs: Floats, wanted: Floats, importance: Floats) -> Floats:
    """Return [A | b], the normal equations of a weighted regression with an intercept."""
    table = np.column_stack([inputs, np.ones(len(inputs)), wanted])
    return (table[:, :-1].T * importance) @ table
