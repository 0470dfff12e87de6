"""The default rule for BAMs. docs/robust.md explains the method."""

from functools import partial

import numpy as np

from ...arrays import Cells, Numbers
from ...models.bam import is_one_hot
from ...network import Progress
from ...weights.assembly import Learned
from .basis import Basis
from .fit import Task, fit
from .one_hot import nearest_pattern_bam
from .stabilise import holds
from .storage import Trained, store, train
from .two_layers import TwoLayers

TEST_SEVERITY = 0.55
"""One matrix is tested on probes with up to a fifth of their cells flipped, or half unknown."""

BRIEF_STEPS, PROMISING = 100, 0.85
"""One matrix is trained in full only if a brief run recalls this share of the test's probes."""

TOLERANCE = 0.01
"""One matrix serves unless two would recall this share of the test's probes more."""


def robust(patterns: Cells, targets: Cells, *, progress: Progress | None = None) -> Learned:
    """Train weights and thresholds, so that graded recall restores a pair from either side.

    One matrix is tried first, because it has an energy. Where it does not serve, each direction
    gets its own. A one-hot code for each pattern needs no training: see `nearest_pattern_bam`.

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
    cues = np.hstack([patterns, targets]).astype(np.float32)
    return store(partial(_one_matrix_or_two, patterns.shape[1], progress), cues, leaders)


def _one_matrix_or_two(
    inputs: int, progress: Progress | None, cues: Numbers, answers: Numbers
) -> Trained:
    """Train one matrix on whole states, whose first `inputs` cells are X, or two if need be."""
    bases = tuple(map(Basis.of, np.hsplit(cues.astype(np.int8), [inputs])))
    shared, goals = TwoLayers(bases, shared=True), cues[np.unique(answers)]

    def rate_of(trained: Trained) -> float:
        return Task(trained.family, cues, answers, seed=1).recall_rate(trained.fit, TEST_SEVERITY)

    one, rate = Trained(shared, fit(shared, cues, answers, None, BRIEF_STEPS)), -1.0
    if rate_of(one) >= PROMISING:
        one = train(shared, cues, answers, progress)
        rate = rate_of(one) if holds(shared, one.fit.core, goals) else rate
    if rate >= 1 - TOLERANCE:
        return one
    two = train(TwoLayers(bases, shared=False), cues, answers, progress)
    return two if rate_of(two) > rate + TOLERANCE else one


def _leaders(patterns: Cells, targets: Cells) -> Numbers:
    """Find the pair that each should recall: itself, or an earlier one that shares a side.

    A side has one answer, so of the pairs that share it only one can be stable. Leading the others
    to that one still takes each pattern of a class to the class's code.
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
