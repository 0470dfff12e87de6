"""Training weights and their annealing together, by Adam on batches of damaged patterns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Numbers
from ...network import Progress
from ...weights.annealing import PASSES
from ..descent import Adam
from .backprop import Passes
from .family import Affine, Family
from .losses import descent_slopes, hinge_slopes, worst_flips
from .probes import ProbeSource

ROWS, SLOW_EVERY = 16, 8
"""The annealing has this many rows. Most steps make a pass for each; a few make all `PASSES`."""

# These were tuned on bitmap fonts and random patterns.
SMALL_BATCH, LARGE_BATCH = 48, 64
STEPS_PER_PATTERN, MOST_STEPS = 24, 900
CORE_RATE, ANNEALING_RATE = 0.1, 0.01
MOST_FAILURES = 0.6  # damage is eased while more of the probes than this are lost
FLAWLESS_PROBES = 2000  # training ends early once this many in a row are recalled

WORK_PER_PATTERN, MOST_WORK = 1.5e9, 1e11
"""The budget, in multiplications. It is counted and not timed, so that training repeats."""


class Fit(NamedTuple):
    """A network in training: its family's core, and its annealing."""

    core: Numbers
    annealing: Numbers


def slow_rows(layers: int) -> Numbers:
    """Return the row of the annealing that each of recall's passes takes. Middle ones repeat."""
    rounds = np.arange(ROWS).reshape(-1, layers)
    repeats = np.ones(len(rounds), int)
    repeats[2 // layers : -2 // layers] = (PASSES - 4) // (ROWS - 4)
    return rounds.repeat(repeats, axis=0).ravel()


class Task:
    """A family, on a sample of its cells if it is large, and the states that it should recall.

    Args:
        cues: (P, N) whole states, either layer of which may be presented.
        answers: (P,), the row of `cues` that each should recall.
    """

    def __init__(self, family: Family, cues: Numbers, answers: Numbers, seed: int = 0) -> None:
        self.family, self._rng = family.sampled(), np.random.default_rng(seed)
        sides = list(zip(family.split(cues), self.family.bases, strict=True))
        self._probes = [ProbeSource(side, answers, basis, self._rng) for side, basis in sides]
        self._cues = [side[:, basis.cells] for side, basis in sides]
        self._goals = [side[answers] for side in self._cues]
        self.goals = np.hstack(self._goals)
        self._free = self.family.split(~self.family.tied(self.goals))

    def recall_rate(self, fit: Fit, severity: float) -> float:
        """Return the share of 1,000 fresh probes that the passes recall, from the worse side."""
        maps, rates = self.family.maps(fit.core), []
        for shown, annealing in enumerate(fit.annealing[:, slow_rows(len(maps))]):
            batches = (self._practise(maps, annealing, shown, 50, severity) for _ in range(20))
            lost = np.concatenate([passes.lost for passes in batches])
            rates.append(1 - lost.sum() / max(len(lost), 1))
        return float(min(rates))

    def gradient(self, fit: Fit, batch: int, severity: float, slow: bool) -> tuple[Fit, Numbers]:
        """Return the loss's slopes on a fresh batch, and whether each of its probes was lost."""
        maps, layers = self.family.maps(fit.core), len(self._cues)
        slopes = [self._anchors(maps[k], k, batch / len(self.goals)) for k in range(layers)]
        in_annealing, lost = np.zeros_like(fit.annealing), []
        rows = slow_rows(layers) if slow else np.arange(ROWS)
        for shown, annealing in enumerate(fit.annealing[:, rows]):
            passes = self._practise(maps, annealing, shown, batch // layers, severity)
            in_fields, in_rows = passes.slopes()
            np.add.at(in_annealing[shown], rows, in_rows)
            for step, each in enumerate(in_fields):
                slopes[(shown + 1 + step) % layers].append((passes.activations[step + 1], each))
            lost.append(passes.lost)
        if layers == 1:
            slopes[0].append(descent_slopes(maps[0], passes.probes, passes.goals[0], self._rng))
        return Fit(self.family.gradient(slopes), in_annealing), np.concatenate(lost)

    def _practise(
        self, maps: Sequence[Affine], annealing: Numbers, shown: int, count: int, severity: float
    ) -> Passes:
        probes, answers = self._probes[shown].draw(count, severity)
        shown_last = slice(None, None, 1 if shown else -1)
        goals = [side[answers] for side in self._cues[shown_last]]
        return Passes(maps[shown_last], annealing, probes, goals)

    def _anchors(self, fields: Affine, layer: int, weight: float) -> list[tuple[Numbers, Numbers]]:
        """Return cues that one hard update of a layer must get right, with a hinge's slopes."""
        cues, goals = self._cues[layer - 1], self._goals[layer]
        anchors = [(cues, weight * self._free[layer] * hinge_slopes(fields(cues), goals))]
        if len(self._cues) == 2:  # a wrong first answer could hold the flipped cell in place
            flipped = worst_flips(fields, cues, goals, self._rng)
            anchors.append((flipped, hinge_slopes(fields(flipped), goals)))
        return anchors


def fit(
    family: Family,
    cues: Numbers,
    answers: Numbers,
    progress: Progress | None,
    most_steps: int | None = None,
) -> Fit:
    """Train a network of the family, so that damaged `cues` reach their `answers`."""
    task = Task(family, cues, answers)
    current = _first_fit(task)
    batch, steps = _budget(task)
    steps = min(steps, most_steps or steps)
    rank = max(basis.rank for basis in family.bases)
    optimisers = (
        Adam(current.core, min(CORE_RATE / rank**0.5, 1 / rank)),
        Adam(current.annealing, ANNEALING_RATE),
    )
    severity, flawless = min(1, 0.4 * cues.shape[1] / len(cues)), 0
    for step in range(1, steps + 1):
        gradients, lost = task.gradient(current, batch, severity, slow=step % SLOW_EVERY == 0)
        for optimiser, gradient in zip(optimisers, gradients, strict=True):
            optimiser.step(gradient, pace=min(step / 10, 1 - step / (steps + 1)))
        excess = lost.sum() - MOST_FAILURES * len(lost)
        severity = float(np.clip(severity * (1 - 0.05 * excess / batch), 0.05, 1))
        flawless = 0 if lost.any() or severity < 1 else flawless + batch
        if progress:
            progress(step, steps)
        if flawless >= FLAWLESS_PROBES:
            break
    return current


def _first_fit(task: Task) -> Fit:
    """Return a ridge regression with a mean margin of 1, and an annealing that usually serves."""
    core = task.family.first_core().astype(np.float32)
    core /= max(np.abs(task.family.margins(core, task.goals)).mean(), 1e-3)
    gains = np.geomspace(1.4, 2.4, ROWS)
    reactions = np.append(-0.6 * (1 - 0.5 ** np.arange(ROWS - 1)), 0)
    retentions, weights = (
        np.linspace(0.2, -0.1, ROWS),
        np.linspace(0.4, 0.25, ROWS),
    )
    annealing = np.column_stack([gains, retentions, reactions, weights])
    return Fit(core, np.tile(annealing, (len(task.family.bases), 1, 1)).astype(np.float32))


def _budget(task: Task) -> tuple[int, int]:
    """Return the size of a batch, and as many steps as help or as the budget allows."""
    (count, size), bases = task.goals.shape, task.family.bases
    # A pass multiplies three times, and its work on each cell costs about 130 multiplications.
    per_state = 3 * task.family.multiplications() + 130 * size
    per_probe = per_state * (ROWS + (PASSES - ROWS) // SLOW_EVERY) // len(bases)
    per_step = count * per_state + 4 * size * max(basis.rank for basis in bases) ** 2
    work = min(WORK_PER_PATTERN * count, MOST_WORK)
    useful = min(STEPS_PER_PATTERN * count, MOST_STEPS) * min(1, size / count) ** 2
    batch = int(np.clip(work / useful // per_probe, SMALL_BATCH, LARGE_BATCH))
    return batch, int(min(useful, work / (batch * per_probe + per_step)))
