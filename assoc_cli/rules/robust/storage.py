"""The stages of training: fit wide basins, make every pattern stable, and round the weights."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Cells, Floats, Indices
from ...dynamics.pairwise import PairwiseEngines, settle
from ...dynamics.run import NO_LOG, streams_for
from ...dynamics.settings import Dynamics, Update, with_defaults
from ...network import Progress
from ...threads import one_core
from ...weights.annealing import LIMITS
from ...weights.assembly import Learned, assemble
from ...weights.wiring import Wiring
from ..optimisers import minimise
from .fit import Fit, fit, rows_of_passes
from .parameterisation import Parameterisation, feeds

SAFE_MARGIN = 0.001
"""This is well above float32's error, and what the finest grid loses in rounding."""

WANTED_MARGIN = 0.1
"""The mean margin is about 1, so asking for this much changes the basins little."""

HIGHEST_LOAD = 1.7
"""About the highest load P / N that can be stored. Gardner's limit (1988) for large N is 2."""


class Trained(NamedTuple):
    """A parameterisation, and the values that training found for it."""

    parameterisation: Parameterisation
    fit: Fit


def store(trainer: Callable[[Floats, Indices], Trained], cues: Floats, answers: Indices) -> Learned:
    """Train a network that holds as many of the answers as it can, and round it.

    Args:
        trainer: trains a network on some cues and their answers.
        cues: (P, N) whole states, as float32.
        answers: (P,), the row of `cues` that each should recall.
    """
    goals = np.unique(answers)
    with one_core():
        parameterisation, first = trainer(cues, answers)
        parameters, kept = give_up_hardest(parameterisation, first.parameters, cues[goals])
        if len(kept) < len(goals):
            # The patterns that were given up have taken room that the others can now use.
            rows = np.flatnonzero(np.isin(answers, goals[kept]))
            smaller, second = trainer(cues[rows], rows.searchsorted(answers[rows]))
            if holds(smaller, second.parameters, cues[goals[kept]]):
                return _rounded(smaller, second, cues[goals])
        return _rounded(parameterisation, first._replace(parameters=parameters), cues[goals])


def train(
    parameterisation: Parameterisation,
    cues: Floats,
    answers: Indices,
    progress: Progress | None,
    inputs: int | None = None,
) -> Trained:
    """Fit a network, and make its answers stable if that can be done. See `Task`."""
    parameters, annealing = fit(parameterisation, cues, answers, progress, inputs=inputs)
    parameters = stabilise(parameterisation, parameters, cues[np.unique(answers)])
    return Trained(parameterisation, Fit(parameters, annealing))


def holds(parameterisation: Parameterisation, parameters: Floats, states: Floats) -> bool:
    """Return whether every state is safely stable."""
    return bool((_free_margins(parameterisation, parameters, states) > SAFE_MARGIN).all())


def stabilise(parameterisation: Parameterisation, parameters: Floats, states: Floats) -> Floats:
    """Return nearby parameters under which the states are stable, if L-BFGS finds any.

    The loss is the squared hinge on the margins. It is convex, and reaches 0 if all can be stable.
    """
    if holds(parameterisation, parameters, states):
        return parameters
    tied = parameterisation.tied(states)
    sources = [source for source, _ in feeds(parameterisation.split(states))]

    def loss(point: Floats) -> tuple[float, Floats]:
        found = parameterisation.margins(point.reshape(parameters.shape).astype(np.float32), states)
        short = np.maximum(1 - found / WANTED_MARGIN, 0) * ~tied
        gradients = parameterisation.split(short * states * (-2 / WANTED_MARGIN))
        gradient = parameterisation.gradient(
            [[batch] for batch in zip(sources, gradients, strict=True)]
        )
        return float(np.square(short).sum(dtype=np.float64)), gradient.ravel()

    cost = parameterisation.multiplications() * (len(states) + 2 * max(parameters.shape))
    best = minimise(loss, parameters.ravel(), cost).reshape(parameters.shape).astype(np.float32)
    return _towards_projection(parameterisation, best, states)


def give_up_hardest(
    parameterisation: Parameterisation, parameters: Floats, states: Floats
) -> tuple[Floats, Indices]:
    """Drop the least stable states until the rest hold. Return the parameters and the rows kept."""
    kept = np.arange(len(states))
    while len(kept) > 1 and not holds(parameterisation, parameters, states[kept]):
        found = _free_margins(parameterisation, parameters, states[kept])
        failing = int((found <= SAFE_MARGIN).any(axis=1).sum())
        # Dropping one frees others, so only a few of those that fail are dropped at a time.
        count = min(len(kept) - 1 - failing // 20, int(HIGHEST_LOAD * (states.shape[1] + 1)))
        shortfalls = np.square(np.maximum(WANTED_MARGIN - found, 0)).sum(axis=1)
        kept = np.sort(kept[shortfalls.argsort(kind="stable")[:count]])
        parameters = stabilise(parameterisation, parameters, states[kept])
    return parameters, kept


def _free_margins(parameterisation: Parameterisation, parameters: Floats, states: Floats) -> Floats:
    """Return the margins, with those that are tied at 0 counted as met."""
    margins = parameterisation.margins(parameters, states)
    return np.where(parameterisation.tied(states), WANTED_MARGIN, margins)


def _towards_projection(
    parameterisation: Parameterisation, parameters: Floats, states: Floats
) -> Floats:
    """Mix in just enough of the projection rule, for a large set whose search ran out of budget."""
    if holds(parameterisation, parameters, states):
        return parameters
    exact = parameterisation.projection_parameters().astype(np.float32)
    found, sure = (_free_margins(parameterisation, each, states) for each in (parameters, exact))
    short = found <= 2 * SAFE_MARGIN
    if sure.min() <= 2 * SAFE_MARGIN:
        return parameters
    share = ((2 * SAFE_MARGIN - found[short]) / (sure[short] - found[short])).max()
    return parameters + share * (exact - parameters)


def _rounded(parameterisation: Parameterisation, trained: Fit, states: Floats) -> Learned:
    """Round a trained network, and keep its annealing unless single flips recall better."""
    learned = parameterisation.learned(trained.parameters, states)
    wiring = assemble(learned, two_layers=len(parameterisation.bases) == 2)
    before = np.abs(parameterisation.margins(trained.parameters, states)).mean()
    after = np.abs(wiring.margins(states.astype(np.int8))).mean()
    annealing = trained.annealing[:, rows_of_passes(len(parameterisation.bases))]
    annealing[..., 0] *= before / after if after else 1  # rounding may have rescaled the weights
    annealing = annealing.clip(-LIMITS, LIMITS)
    is_graded = graded_recalls_as_well(replace(wiring, annealing=annealing), states.astype(np.int8))
    return replace(learned, annealing=annealing if is_graded else None)


SAFE_LOAD = 0.4
"""Up to this many patterns for each neuron of the presented layer, the passes are trusted."""

PROBES, MOST_NOISE = 128, 0.2
TOLERANCE = 0.03
"""Graded passes may recall this much less than single flips, as they do better on erased cells."""


def graded_recalls_as_well(wiring: Wiring, states: Cells) -> bool:
    """Tell whether graded passes recall as well as single flips: near capacity they oscillate."""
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
