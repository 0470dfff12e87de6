"""Whether a trained network recalls better with its graded passes or without them.

Near capacity the weights have large negative eigenvalues, so passes that update all neurons at once
can oscillate where single updates would succeed. In a large network, training is too short to damp
them.
"""

import numpy as np

from ...arrays import Cells
from ...dynamics.pairwise import PairwiseEngines, settle
from ...dynamics.run import NO_LOG, streams_for
from ...dynamics.settings import Dynamics, Update, with_defaults
from ...weights.wiring import Wiring

SAFE_LOAD = 0.4
"""Up to this many patterns for each neuron of the presented layer, the passes are trusted."""

PROBES, MOST_NOISE = 128, 0.2
TOLERANCE = 0.03
"""The passes are kept unless they lose this share more, as they also do better on erased cells."""


def passes_serve(wiring: Wiring, states: Cells) -> bool:
    """Compare both ways of recall on the stored states, with from one cell to a fifth flipped."""
    size, layer = states.shape[1], wiring.layers[0].stop
    if len(states) <= SAFE_LOAD * layer:
        return True
    rng, engines = np.random.default_rng(0), PairwiseEngines(wiring)
    goals = states[rng.integers(len(states), size=PROBES)]
    flips = np.geomspace(1, max(MOST_NOISE * layer, 1), PROBES).round()
    flipped = rng.permuted(np.arange(layer) < flips[:, None], axis=1)
    probes = np.zeros_like(goals)
    probes[:, :layer] = np.where(flipped, -goals[:, :layer], goals[:, :layer])

    def share_lost(update: Update) -> float:
        dynamics = with_defaults(Dynamics(), update, "keep", neurons=size, descends=wiring.descends)
        run = settle(engines, probes, dynamics, streams_for(probes, 0), NO_LOG)
        return float((run.states != goals).any(axis=1).mean())

    excess = share_lost("graded") - TOLERANCE
    return excess <= 0 or excess <= share_lost("async" if wiring.factored else "steepest")
