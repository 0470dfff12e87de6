"""The default rule for BAMs. The package's docstring explains the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import Cells, Floats, Indices, is_one_hot
from ...dynamics.settings import Dynamics
from ...models.bam import Bam
from ...nearest.search import ceiling, kinds_of
from ...network import Progress, Training
from ...noise import Corruption
from ...patterns import Patterns
from ...recall.judge import judge
from ...weights.assembly import Learned
from ...weights.links import Factors
from ..rounding import FACTOR_GRIDS, REACHES, coarsest, scale_for
from .fit import Task, fit
from .hopfield import parameterisation_for
from .one_hot import nearest_pattern_bam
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

    One matrix is tried first, because it has an energy. Where it recalls poorly, each direction
    gets its own. Where that fails too, as on short codes, the neurons are also linked within each
    layer. A one-hot code for each pattern needs no training: see `one_hot.py`.

    Args:
        patterns: (P, n) of +1 and -1.
        targets: (P, m) of +1 and -1.
        progress: is told the steps done and the steps in all.

    >>> patterns = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], np.int8)
    >>> learned = robust(patterns, np.array([[1, 1], [-1, -1]], np.int8))
    >>> np.sign(patterns @ learned.weights - learned.thresholds[4:]).tolist()
    [[1.0, 1.0], [-1.0, -1.0]]
    """
    answers = _pairs_to_recall(patterns, targets)
    if is_one_hot(targets) and (patterns[answers] == patterns).all():
        kept = np.unique(answers)
        return nearest_pattern_bam(patterns[kept], targets[kept])
    cues, inputs = np.hstack([patterns, targets]).astype(np.float32), patterns.shape[1]
    firsts = np.unique(kinds_of(patterns))  # a pattern can have only one answer
    pairs = Patterns.from_array(patterns[firsts], targets=targets[firsts])

    def two_layers() -> Checked:
        return _checked(pairs, store(partial(_one_matrix_or_two, inputs, progress), cues, answers))

    def intraconnected() -> Checked:
        trainer = partial(_one_layer, inputs, progress)
        return _checked(pairs, store(trainer, cues[firsts], np.arange(len(firsts))))

    # Two layers cannot hold pairs that share a code, nor over two for each input of a neuron
    # (Cover, 1965). They are then tried last.
    most = min(len(np.unique(answers)), 2 * (min(inputs, targets.shape[1]) + 1))
    attempts = (two_layers, intraconnected) if len(firsts) <= most else (intraconnected, two_layers)
    tried = {}
    for attempt in attempts:
        tried[attempt] = attempt()
        if tried[attempt].is_accepted:
            return tried[attempt].learned
    plain, linked = tried[two_layers], tried[intraconnected]
    x_gain, y_gain = linked.from_x - plain.from_x, linked.from_y - plain.from_y
    is_better = x_gain > WORTHWHILE or (x_gain > -WORTHWHILE and y_gain > WORTHWHILE)
    return linked.learned if is_better else plain.learned


class Checked(NamedTuple):
    """A trained network, with what a check of it found.

    Attributes:
        from_x: the share recalled from X, averaged over clean probes and noisy ones.
        from_y: the share recalled from a clean Y.
        is_accepted: whether every pair is stable and recalled from X, and `ENOUGH` from noise.
    """

    learned: Learned
    from_x: float
    from_y: float
    is_accepted: bool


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
    is_accepted = bool(network.stable.all() and clean == 1 and noisy >= enough * best)
    return Checked(learned, (clean + noisy) / 2, rate(codes, every, reverse=True), is_accepted)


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


def _pairs_to_recall(patterns: Cells, targets: Cells) -> Indices:
    """Find the pair that each should recall: itself, or an earlier one that shares a side.

    Two layers give a side one answer, so of the pairs that share it only one can be stable. Sending
    the others to that one still takes each pattern of a class to the class's code.
    """
    by_pattern: dict[bytes, int] = {}
    by_target: dict[bytes, int] = {}
    answers = []
    for pair, (pattern, target) in enumerate(zip(patterns, targets, strict=True)):
        x, y = pattern.tobytes(), target.tobytes()
        answer = by_pattern.get(x, by_target.get(y, pair))
        if answer == pair:
            by_pattern[x] = by_target[y] = pair
        answers.append(answer)
    return np.array(answers)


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
        to_x, to_y = (
            parameter_gradient(*bases, layer)
            for bases, layer in zip(feeds(self.bases), gradients, strict=True)
        )
        return np.stack([to_x.T + to_y] if self.shared else [to_x.T, to_y])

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
