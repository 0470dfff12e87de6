"""The default rule for Hopfield networks. docs/robust.md explains the method."""

import numpy as np

from ...arrays import Cells, Numbers
from ...network import Progress
from ...weights.assembly import Learned
from .basis import COMPLETE_UP_TO, Basis
from .family import Family
from .one_layer import SymmetricFactors, SymmetricMatrix
from .storage import store, train
from .twins import couplings_for_twins, twin_cells

MATRIX_UP_TO = 1024
"""Up to this many neurons, patterns that factors would serve badly get a full matrix."""


def robust(patterns: Cells, *, progress: Progress | None = None) -> Learned:
    """Train symmetric weights and thresholds, so that graded recall restores damaged patterns.

    Every pattern is then made stable. If they do not all fit, the hardest are given up.

    Args:
        patterns: (P, N) of +1 and -1.
        progress: is told the steps done and the steps in all.

    >>> patterns = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], np.int8)
    >>> learned = robust(patterns)
    >>> np.array_equal(np.sign(patterns @ learned.weights - learned.thresholds), patterns)
    True
    """
    distinct = {row.tobytes(): row for row in patterns}
    states = np.array([distinct[key] for key in sorted(distinct)], np.float32)
    answers = np.arange(len(states))
    return store(lambda cues, rows: train(family_for(cues), cues, rows, progress), states, answers)


def family_for(states: Numbers) -> Family:
    """Choose a matrix for a small or crowded network, and factors for any other."""
    patterns, size = states.astype(np.int8), states.shape[1]
    basis = Basis.of(patterns)
    if size <= COMPLETE_UP_TO or (size <= MATRIX_UP_TO and not basis.is_thin):
        return SymmetricMatrix((basis,), couplings_for_twins(patterns))
    # A threshold alone ties one pair of twins. Any other cell that is free of the rest is isolated.
    twins = twin_cells(patterns)
    has_one_pair = twins.sum(axis=0) == 2
    isolated = (basis.leverages > 1 - 1e-4) & ~has_one_pair
    if isolated.any():
        if size <= MATRIX_UP_TO:
            return SymmetricMatrix((basis,), couplings_for_twins(patterns))
        basis = Basis.of(patterns * ~isolated)
    rows, cells = (twins & has_one_pair & (patterns > 0)).nonzero()
    ties = patterns[rows]
    ties[np.arange(len(rows)), cells] = 0
    return SymmetricFactors((basis,), ties)
