"""The whole of training: wide basins first, then every margin made positive, then rounding."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Numbers
from ...network import Progress
from ...threads import one_core
from ...weights.annealing import LIMITS
from ...weights.assembly import Learned, assemble
from .family import Family
from .fit import Fit, fit, slow_rows
from .order import passes_serve
from .stabilise import give_up_hardest, holds, stabilise


class Trained(NamedTuple):
    """A family, and the network that training chose from it."""

    family: Family
    fit: Fit


def train(family: Family, cues: Numbers, answers: Numbers, progress: Progress | None) -> Trained:
    """Fit a network of the family, and make its answers stable if that can be done."""
    core, annealing = fit(family, cues, answers, progress)
    return Trained(family, Fit(stabilise(family, core, cues[np.unique(answers)]), annealing))


def store(
    trainer: Callable[[Numbers, Numbers], Trained], cues: Numbers, answers: Numbers
) -> Learned:
    """Train a network that holds as many of the answers as it can, and round it.

    Args:
        trainer: trains a network on some cues and their answers.
        cues: (P, N) whole states, as float32.
        answers: (P,), the row of `cues` that each should recall.
    """
    goals = np.unique(answers)
    with one_core():
        family, first = trainer(cues, answers)
        core, kept = give_up_hardest(family, first.core, cues[goals])
        if len(kept) < len(goals):
            # The patterns that were given up have taken room that the others can now use.
            rows = np.flatnonzero(np.isin(answers, goals[kept]))
            smaller, second = trainer(cues[rows], rows.searchsorted(answers[rows]))
            if holds(smaller, second.core, cues[goals[kept]]):
                return _rounded(smaller, second, cues[goals])
        return _rounded(family, first._replace(core=core), cues[goals])


def _rounded(family: Family, trained: Fit, states: Numbers) -> Learned:
    """Round a trained network, and give it its trained annealing if that serves."""
    learned = family.learned(trained.core, states)
    wiring = assemble(learned, two_layers=len(family.bases) == 2)
    before = np.abs(family.margins(trained.core, states)).mean()
    after = np.abs(wiring.margins(states.astype(np.int8))).mean()
    annealing = trained.annealing[:, slow_rows(len(family.bases))]
    annealing[..., 0] *= before / after if after else 1  # rounding may have rescaled the weights
    annealing = annealing.clip(-LIMITS, LIMITS)
    serves = passes_serve(replace(wiring, annealing=annealing), states.astype(np.int8))
    return replace(learned, annealing=annealing if serves else None)
