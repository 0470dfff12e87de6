"""Training the weights and their annealing together, by Adam on batches of damaged patterns.

Each step draws probes, runs them through the graded passes in floats, and backpropagates the loss
through those passes (Werbos, 1990). `dynamics/graded.py` makes the same passes exactly, for recall.

A cue is a clean state that probes are made from. Its answer is the number of the state that it
should recall, which is usually itself, and its goal is that state. Severity, from 0 to 1, scales
how much the probes are damaged. In a gradient's name, `in_x` is the gradient with respect to x.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, Mask
from ...nearest.search import kinds_of, overlap_blocks
from ...network import Progress
from ...weights.annealing import PASSES
from ..optimisers import Adam
from .parameterisation import COMPLETE_RIDGE, Affine, Basis, Parameterisation

ROWS, ALL_PASSES_EVERY = 16, 8
"""The annealing schedule is trained as `ROWS` rows, which recall stretches to `PASSES` passes.

To save time, a training step makes one pass for each row. Every eighth step makes all the passes.
"""

# These were tuned on bitmap fonts, handwritten digits and random patterns.
SMALL_BATCH, LARGE_BATCH = 32, 64
WEIGHT_RATE, ANNEALING_RATE = 0.1, 0.04
MOST_FAILURES = 0.6  # the noise is lowered while more than this share of the probes fail
HINGE_BATCH = 128  # a step checks the margins of this many stored patterns at most

STEPS_PER_PATTERN, MOST_STEPS = 24, 900
"""Training stops after this many steps, whatever the rounds gain."""

FLAWLESS_PROBES = 2000
"""It stops sooner once this many probes in a row are recalled."""

WORK_PER_PATTERN, MOST_WORK, FEWEST_STEPS = 1.5e9, 1e11, 12
"""The first round's budget. It counts multiplications, not time, so that it is reproducible."""

WORTHWHILE_GAIN, GAIN_PER_WORK = 0.015, 5e-14
"""Another round follows one that raised the test probes' rate of recall by this much.

A round that takes many seconds must gain more, in proportion to its multiplications.
"""

TEST_SEVERITIES = (0.125, 0.25, 0.5, 0.75, 0.875, 1)
TEST_BATCH = 64


class Fit(NamedTuple):
    """A network in training: the parameters of its weights, and its annealing."""

    parameters: Floats
    annealing: Floats


def fit(
    parameterisation: Parameterisation,
    cues: Floats,
    answers: Indices,
    progress: Progress | None,
    most_steps: int | None = None,
    *,
    inputs: int | None = None,
) -> Fit:
    """Train a network so that damaged copies of `cues` reach the rows that `answers` name.

    Training goes in rounds, each twice as long as the last, for as long as they help. The learning
    rate falls to zero within each round, so any of them can be the last. A small network can afford
    all its steps in one.
    """
    task = Task(parameterisation, cues, answers, inputs)
    batch, work_per_step, rounds = _plan(task)
    if most_steps:
        rounds = [min(rounds[0], most_steps)]
    trainer = _Trainer(task, batch, progress, sum(rounds))
    if len(rounds) == 1:
        trainer.run_round(rounds[0])
        return trainer.current
    best, best_rate = trainer.snapshot(), task.recall_rate(trainer.current, TEST_SEVERITIES)
    for steps in rounds:
        trainer.run_round(steps)
        gain = task.recall_rate(trainer.current, TEST_SEVERITIES) - best_rate
        if gain >= 0:
            best, best_rate = trainer.snapshot(), best_rate + gain
        worthwhile = max(WORTHWHILE_GAIN, GAIN_PER_WORK * work_per_step * steps)
        if min(gain, 1 - best_rate) < worthwhile:
            break
    return best


def _plan(task: "Task") -> tuple[int, int, list[int]]:
    """Return the batch size, a step's multiplications, and the steps of each possible round."""
    (count, size), bases = task.goals.shape, task.parameterisation.bases
    # A pass multiplies three times, and its work on each cell costs about 130 multiplications.
    per_state = 3 * task.parameterisation.multiplications() + 130 * size
    per_probe = per_state * (ROWS + (PASSES - ROWS) // ALL_PASSES_EVERY) // len(bases)
    rank = max(basis.rank for basis in bases)
    per_step = min(count, HINGE_BATCH) * per_state + 4 * size * rank**2
    work = min(WORK_PER_PATTERN * count, MOST_WORK)
    # Patterns that outnumber the neurons have narrow basins, however long they are trained.
    most = int(min(STEPS_PER_PATTERN * count, MOST_STEPS) * min(1, size / count) ** 2)
    batch = int(np.clip(work / max(most, 1) // per_probe, SMALL_BATCH, LARGE_BATCH))
    per_step += batch * per_probe
    rounds = [min(most, max(int(work / per_step), FEWEST_STEPS))]
    while 0 < 2 * rounds[-1] <= most - sum(rounds):
        rounds.append(2 * rounds[-1])
    return batch, per_step, rounds


class _Trainer:
    """Runs Adam on a task, adapting the noise so that at most `MOST_FAILURES` of probes fail.

    Attributes:
        current: the network, whose arrays each step changes in place.
    """

    def __init__(self, task: "Task", batch: int, progress: Progress | None, total: int) -> None:
        self._progress, self._total = progress, total
        self._task, self._batch, self.current = task, batch, _first_fit(task)
        bases, count = task.parameterisation.bases, len(task.goals)
        rank = max(basis.rank for basis in bases)
        # Stronger whitening shortens the coordinates, so the parameters have further to go.
        stretch = (COMPLETE_RIDGE / max(basis.ridge for basis in bases)) ** 0.5
        self._optimisers = (
            Adam(self.current.parameters, stretch * min(WEIGHT_RATE / rank**0.5, 1 / rank)),
            Adam(self.current.annealing, ANNEALING_RATE),
        )
        self._severity = min(1, 0.4 * task.neurons / count)
        self._steps = self._flawless = 0

    def run_round(self, steps: int) -> None:
        """Make these steps, with a learning rate that warms up and then falls linearly to zero."""
        for step in range(1, steps + 1):
            if self._flawless >= FLAWLESS_PROBES:
                return
            self._steps += 1
            all_passes = self._steps % ALL_PASSES_EVERY == 0
            gradients, lost = self._task.gradient(
                self.current, self._batch, self._severity, all_passes
            )
            for optimiser, gradient in zip(self._optimisers, gradients, strict=True):
                optimiser.step(gradient, rate_factor=min(step / 10, 1 - step / (steps + 1)))
            self._adapt_severity(lost)
            if self._progress:
                self._progress(self._steps, self._total)

    def _adapt_severity(self, lost: Mask) -> None:
        """Ease the damage if too many of a batch were lost, and otherwise raise it."""
        excess = (lost.sum() - MOST_FAILURES * len(lost)) / self._batch
        self._severity = float(np.clip(self._severity * (1 - 0.05 * excess), 0.05, 1))
        self._flawless = 0 if lost.any() or self._severity < 1 else self._flawless + self._batch

    def snapshot(self) -> Fit:
        return Fit(self.current.parameters.copy(), self.current.annealing.copy())


def _first_fit(task: "Task") -> Fit:
    """Return the starting point: a ridge regression with mean margin 1, and a default annealing."""
    parameters = task.parameterisation.initial_parameters().astype(np.float32)
    parameters /= max(np.abs(task.parameterisation.margins(parameters, task.goals)).mean(), 1e-3)
    gains, leaks = np.geomspace(1.4, 3.2, ROWS), np.full(ROWS, 0.3)
    onsager_terms = np.append(-0.5 * (1 - 0.5 ** np.arange(ROWS - 1)), 0)
    table = np.column_stack([gains, leaks, onsager_terms, np.geomspace(0.6, 0.15, ROWS)])
    layers = len(task.parameterisation.bases)
    return Fit(parameters, np.tile(table, (layers, 1, 1)).astype(np.float32))


def rows_of_passes(layers: int) -> Indices:
    """Return the row of the annealing that each of recall's passes takes. Middle ones repeat."""
    rounds = np.arange(ROWS).reshape(-1, layers)
    repeats = np.ones(len(rounds), int)
    repeats[2 // layers : -2 // layers] = (PASSES - 4) // (ROWS - 4)
    return rounds.repeat(repeats, axis=0).ravel()


class Task:
    """The training objective: it draws probes, and gives their recall rate and loss gradient.

    A large network is trained on a sample of its cells.

    Args:
        cues: (P, N) whole states, either layer of which may be presented.
        answers: (P,), the row of `cues` that each should recall.
        inputs: if one layer holds both sides of a BAM, the cells of X. A probe then has one side.
    """

    def __init__(
        self,
        parameterisation: Parameterisation,
        cues: Floats,
        answers: Indices,
        inputs: int | None = None,
    ) -> None:
        self.parameterisation, self._rng = parameterisation.sampled(), np.random.default_rng(0)
        self.neurons = cues.shape[1]
        sides = list(zip(parameterisation.split(cues), self.parameterisation.bases, strict=True))
        self._probes = [ProbeSource(side, answers, basis) for side, basis in sides]
        if inputs:
            self._probes = [ProbeSource(*one_sided(cues, answers, inputs), sides[0][1])]
        self._cues = [side[:, basis.cells] for side, basis in sides]
        self._goals = [side[answers] for side in self._cues]
        self.goals = np.hstack(self._goals)
        self._free = self.parameterisation.split(~self.parameterisation.tied(self.goals))

    def recall_rate(self, fit: Fit, severities: Sequence[float]) -> float:
        """Return the share of test probes that are recalled; in a BAM, on its worse side.

        There is a batch for each severity. They are the same at every call, and never trained on.
        """
        maps, rates, rng = self.parameterisation.maps(fit.parameters), [], np.random.default_rng(1)
        for shown, annealing in enumerate(fit.annealing[:, rows_of_passes(len(maps))]):
            batches = (self._probes[shown].draw(TEST_BATCH, each, rng) for each in severities)
            lost = np.concatenate([self._run(maps, annealing, shown, *b).lost for b in batches])
            rates.append(1 - lost.sum() / max(len(lost), 1))
        return float(min(rates))

    def gradient(self, fit: Fit, batch: int, severity: float, all_passes: bool) -> tuple[Fit, Mask]:
        """Return the loss's gradient on a fresh batch, and whether each of its probes was lost."""
        maps, layers = self.parameterisation.maps(fit.parameters), len(self._cues)
        gradients = [self._stability_terms(maps[layer], layer, batch) for layer in range(layers)]
        in_annealing, lost = np.zeros_like(fit.annealing), []
        rows = rows_of_passes(layers) if all_passes else np.arange(ROWS)
        for shown, annealing in enumerate(fit.annealing[:, rows]):
            probes, answers = self._probes[shown].draw(batch // layers, severity, self._rng)
            passes = self._run(maps, annealing, shown, probes, answers)
            in_fields, in_rows = passes.gradients(DISCOUNT)
            np.add.at(in_annealing[shown], rows, in_rows)
            for step, each in enumerate(in_fields):
                gradients[(shown + 1 + step) % layers].append((passes.activations[step + 1], each))
            lost.append(passes.lost)
        if layers == 1:
            gradients[0].append(
                descent_loss_gradient(maps[0], passes.probes, passes.goals[0], self._rng)
            )
        return Fit(self.parameterisation.gradient(gradients), in_annealing), np.concatenate(lost)

    def _run(
        self,
        maps: Sequence[Affine],
        annealing: Floats,
        shown: int,
        probes: Floats,
        answers: Indices,
    ) -> "UnrolledPasses":
        """Run the passes on probes of layer number `shown`."""
        shown_last = slice(None, None, 1 if shown else -1)
        goals = [side[answers] for side in self._cues[shown_last]]
        return UnrolledPasses(maps[shown_last], annealing, probes, goals)

    def _stability_terms(
        self, fields: Affine, layer: int, batch: int
    ) -> list[tuple[Floats, Floats]]:
        """Return the hinge loss that keeps stored patterns stable, as (inputs, field gradients)."""
        rows = np.arange(len(self.goals))
        if len(rows) > HINGE_BATCH:
            rows = self._rng.choice(rows, HINGE_BATCH, replace=False)
        cues, goals = self._cues[layer - 1][rows], self._goals[layer][rows]
        hinge = hinge_loss_gradient(fields(cues), goals) * self._free[layer][rows]
        terms = [(cues, hinge * (batch / len(rows)))]
        if len(self._cues) == 2:  # a wrong first answer could hold the flipped cell in place
            flipped = worst_flips(fields, cues, goals, self._rng)
            terms.append((flipped, hinge_loss_gradient(fields(flipped), goals)))
        return terms


def one_sided(pairs: Floats, answers: Indices, inputs: int) -> tuple[Floats, Indices]:
    """Return each X and each different Y with the other side unknown, and their answers.

    A code that several pairs share is led to the first of them.
    """
    is_x = np.arange(pairs.shape[1]) < inputs
    firsts = np.unique(kinds_of(pairs[:, inputs:].astype(np.int8)))
    return np.vstack([pairs * is_x, pairs[firsts] * ~is_x]), np.append(answers, answers[firsts])


# Each kind of damage has its share of the probes, and its range of cells at full severity.
FLIPPED, LIGHTLY_FLIPPED, ERASED, COVERED = range(4)
SHARES = np.array([0.62, 0.10, 0.18, 0.10])
RANGES = np.array([(0.22, 0.38), (0.0, 0.22), (0.50, 0.85), (0.30, 0.65)])

CONFUSABLE = 16
"""Cues are drawn more often the nearer a rival is, down to this many cells, which noise bridges."""


class ProbeSource:
    """A source of fresh probes for one layer.

    Args:
        cues: (P, N), that layer of each stored state.
        answers: (P,), which state each cue should recall. Several may share one.
        basis: says which of the N cells are trained on.
    """

    def __init__(self, cues: Floats, answers: Indices, basis: Basis) -> None:
        self._cues = cues[:, basis.cells].astype(np.int8)
        self._columns = self._cues.T.astype(np.float32)
        self._places = ((basis.cells + 0.5) / cues.shape[1]).astype(np.float32)
        self._answers = answers

    def draw(
        self, count: int, severity: float, rng: "np.random.Generator"
    ) -> tuple[Floats, Indices]:
        """Return up to `count` probes and their answers, with `RANGES` scaled by `severity`.

        A probe that is as near to another answer's cue is left out: no network should recall it.
        """
        drawn = count * 3 // 2
        sources = rng.choice(len(self._cues), drawn, p=self._chances)
        kinds = np.cumsum(SHARES)[:-1].searchsorted(rng.random(drawn))
        low, high = RANGES[kinds].T * severity
        shares = (low + (high - low) * rng.random(drawn))[:, None]

        dice = rng.integers(256, size=(drawn, len(self._places)), dtype=np.uint8)
        hit = dice < (shares * 256).astype(np.uint8)
        hit[kinds == COVERED] = self._bands(shares[kinds == COVERED], rng)
        change = hit * np.where(kinds <= LIGHTLY_FLIPPED, 2, 1).astype(np.int8)[:, None]
        probes = (self._cues[sources] * (1 - change)).astype(np.float32)

        answers, overlaps = self._answers[sources], probes @ self._columns
        own = overlaps[np.arange(drawn), sources, None]
        rivalled = ((overlaps >= own) & (self._answers != answers[:, None])).any(axis=1)
        kept = np.flatnonzero(~rivalled)[:count]
        return probes[kept], answers[kept]

    @cached_property
    def _chances(self) -> Floats:
        """How often each cue is drawn: up to 4 times as often near a rival, where most fail."""
        known, nearest = np.count_nonzero(self._cues, axis=1), np.empty(len(self._cues))
        for rows, overlaps in overlap_blocks(self._cues, self._cues):
            is_rival = self._answers[rows, None] != self._answers
            nearest[rows] = overlaps.max(axis=1, where=is_rival, initial=0)
        gaps = np.maximum((known - nearest) / 2, CONFUSABLE) / np.maximum(known, 1)
        chances = np.clip(np.quantile(gaps, 0.5, method="lower") / gaps, 1, 4)
        return np.asarray(chances / chances.sum())

    def _bands(self, heights: Floats, rng: "np.random.Generator") -> Mask:
        """Flag a run of cells for each height. The top and the bottom get more than their share."""
        tops = rng.uniform(-0.2, 1.2, heights.shape).clip(0, 1) * (1 - heights)
        return (self._places >= tops) & (self._places < tops + heights)


UNGUIDED = 0.375
"""The guiding loss skips this share of the passes, so that neurons may start undecided."""

DISCOUNT = 0.8
"""Gradients shrink by this at each pass back, or a probe between basins would swamp the rest."""


class UnrolledPasses:
    """A batch's run through the graded passes, with all that backpropagation needs.

    Args:
        maps: the map that gives each layer its fields, with the presented layer's last. Pass t
            updates layer t modulo their number.
        annealing: a row of gain, leak, Onsager term and external field for each pass.
        probes: (B, n) states of the presented layer.
        goals: the state that each layer should reach, in the order of `maps`.

    Attributes:
        activations: item t + 1 feeds pass t, which adds item t + 2.
        lost: whether each probe ends with a neuron on the wrong side.
    """

    def __init__(
        self, maps: Sequence[Affine], annealing: Floats, probes: Floats, goals: Sequence[Floats]
    ) -> None:
        self._maps, self._annealing, self.probes, self.goals = maps, annealing, probes, goals
        layers, blank = len(maps), np.zeros_like(goals[0])
        self.activations, potentials = [blank, probes], [blank, probes]
        self._terms = []  # for each pass, what its row of the annealing multiplies
        for step, row in enumerate(annealing):
            fields = maps[step % layers](self.activations[-1])
            terms = [fields, potentials[-layers], self.activations[-2], probes]
            self._terms.append(terms if step % layers == layers - 1 else terms[:-1])
            total = row[0] * fields
            for factor, term in zip(row[1:], self._terms[-1][1:], strict=False):
                total += factor * term
            potentials.append(total)
            self.activations.append(total.clip(-1, 1))
        self._potentials = potentials[2:]
        self._last = np.hstack(potentials[-layers:])
        self.lost = (self._last * np.hstack(goals) <= 0).any(axis=1)

    def gradients(self, discount: float) -> tuple[list[Floats], Floats]:
        """Return the summed loss's gradient in each pass's fields, and in the annealing."""
        layers, annealing, count = len(self._maps), self._annealing, len(self._annealing)
        final = final_loss_gradient(self._last, np.hstack(self.goals))
        finals = np.hsplit(final, [self.goals[0].shape[1]][: layers - 1])
        in_potentials: dict[int, Floats] = {}
        in_fields: dict[int, Floats] = {}
        in_annealing = np.zeros_like(annealing)
        for step in reversed(range(count)):
            gradients = self._through_later_passes(step, in_fields, in_potentials)
            gradients *= discount
            if step + layers >= count:
                gradients += finals[step % layers]
            for column, term in enumerate(self._terms[step]):
                in_annealing[step, column] = np.vdot(gradients, term)
            in_potentials[step], in_fields[step] = gradients, annealing[step, 0] * gradients
        return [in_fields[step] for step in range(count)], in_annealing

    def _through_later_passes(
        self, step: int, in_fields: dict[int, Floats], in_potentials: dict[int, Floats]
    ) -> Floats:
        """Return the gradient in one pass's potentials, from the later passes that use them."""
        layers, activations = len(self._maps), self.activations[step + 2]
        if step + 1 not in in_fields:
            return np.zeros_like(activations)
        gradients = self._maps[(step + 1) % layers].backward(in_fields[step + 1])
        if step + 2 in in_potentials:
            gradients += self._annealing[step + 2, 2] * in_potentials[step + 2]
        if step >= UNGUIDED * len(self._annealing):
            gradients += guiding_loss_gradient(
                activations, self.goals[step % layers], len(self._annealing)
            )
        gradients *= activations == self._potentials[step]  # a clipped neuron passes nothing on
        if step + layers in in_potentials:
            gradients += self._annealing[step + layers, 1] * in_potentials[step + layers]
        return gradients


# The four terms of the loss. The stored patterns' mean margin is about 1, which sets their scale.

SHARPNESS = 1.5
GUIDANCE = 64.0
HINGE_MARGIN = 0.2
DESCENT_WEIGHT, DESCENT_SHARPNESS = 2.0, 4.0


def final_loss_gradient(potentials: Floats, goals: Floats) -> Floats:
    """Differentiate log(1 + L), where L = log(1 + the sum of exp(-SHARPNESS * potential * goal)).

    L follows a probe's worst neuron. Its logarithm keeps hopeless probes from outweighing others.
    """
    odds = _exp(-SHARPNESS * potentials * goals)
    total = 1 + odds.sum(axis=1, keepdims=True)
    return odds * goals * (-SHARPNESS / (total * (1 + np.log(total))))


def guiding_loss_gradient(activations: Floats, goals: Floats, passes: int) -> Floats:
    """Differentiate one pass's part of GUIDANCE / 2 times the mean squared error."""
    return (activations - goals) * (GUIDANCE / goals.shape[1] / passes)


def hinge_loss_gradient(fields: Floats, goals: Floats) -> Floats:
    """Differentiate the stored patterns' summed shortfalls below `HINGE_MARGIN`."""
    return -goals * (fields * goals < HINGE_MARGIN)


def worst_flips(fields: Affine, cues: Floats, goals: Floats, rng: "np.random.Generator") -> Floats:
    """Flip one cell of each cue, drawn from those that the weakest fields depend on most."""
    harms = -cues * fields.backward(final_loss_gradient(3 * fields(cues), goals))
    cells = (harms * rng.random(harms.shape, np.float32)).argmax(axis=1)
    return np.where(np.arange(cues.shape[1]) == cells[:, None], -cues, cues)


def descent_loss_gradient(
    fields: Affine, probes: Floats, goals: Floats, rng: "np.random.Generator"
) -> tuple[Floats, Floats]:
    """Return states between the probes and their goals, and the gradient in their fields.

    This term serves the orders that flip one neuron at a time. A softmax over the energy gains of
    each flip and of stopping gives the chance p of flipping a wrong cell. The loss is -2 sqrt(p).
    """
    wrong = probes * goals < 0
    # Descent mends the most obvious cells first, so the least obvious are left wrong.
    ranks = np.where(wrong, fields(probes) * goals, np.inf).argsort(axis=1).argsort(axis=1)
    wrong &= ranks < wrong.sum(axis=1, keepdims=True) * rng.random((len(probes), 1))
    states = np.where(wrong, -goals, goals)
    odds = _exp(-DESCENT_SHARPNESS * states * fields(states))
    total = 1 + odds.sum(axis=1, keepdims=True)
    mending = (odds * wrong).sum(axis=1, keepdims=True)
    in_gains = odds * (1 / total - wrong / (mending + 1e-20)) * np.sqrt(mending / total)
    return states, -DESCENT_WEIGHT * DESCENT_SHARPNESS * states * in_gains


def _exp(values: Floats) -> Floats:
    return np.asarray(np.exp(values.clip(-20, 40)))  # further out, float32 is slow or overflows
