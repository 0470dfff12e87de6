"""The Hamming network (Lippmann, 1987): a score for each stored pattern, then winner-take-all."""

from functools import partial

import numpy as np

from ..arrays import NONE, Cells, Floats, Indices, Integers, Mask, overlaps
from ..dynamics.kernel import FIXED_POINT, LIMIT, TIE
from ..dynamics.maxnet import (
    ROUNDING,
    compete,
    count_steps,
    is_contested,
    scores_of,
    steps_to_compete,
)
from ..dynamics.run import Decision, Log, Run, with_known_cells
from ..dynamics.settings import Dynamics
from ..dynamics.trace import NeuronUpdate, SingleRun, Trace, check_working_fits, thinned
from ..errors import check_range
from ..nearest.search import between_kinds, spans_kinds
from ..threads import one_core
from .exemplar import Selector

UNLIMITED = 10**9
"""The default limit on steps, which no contest reaches."""


def checked_inhibition(patterns: Cells, *, inhibition: float | None = None) -> None:
    """Check that the inhibition is below 1 / (P - 1), where the others could silence the winner."""
    check_range("inhibition", inhibition, 1e-5, round(0.999 / max(len(patterns) - 1, 1), 8))


class Hamming(Selector):
    """A score is the share of cells that match, and an unknown cell counts half.

    In a step, each unit loses `inhibition` times the sum of the others, down to zero. The result is
    the last unit's pattern, or the first of several in one class. Where others are left, it is the
    cells on which they agree.
    """

    model = "hamming"
    title = "Hamming network"
    explained_by = "scores"

    def run(
        self, starts: Cells, dynamics: Dynamics, streams: Integers | None = None
    ) -> Run | Decision:
        """Find the winners by a nearest-pattern search, which is what a full MAXNET run gives."""
        if (dynamics.max_steps or 0) < UNLIMITED:
            return super().run(starts, dynamics, streams)
        leaders = self.index.leaders(starts)
        (ties,) = between_kinds(self.index, starts, leaders, self._kinds).nonzero()
        winners, stops = leaders.first, np.full(len(starts), FIXED_POINT)
        winners[ties], stops[ties] = NONE, TIE
        later = partial(self._tied_states, starts, ties), partial(self._steps, starts, dynamics)
        return Decision(self.stored, starts, dynamics.clamp, winners, stops, *later)

    def settle_block(self, starts: Cells, dynamics: Dynamics, streams: Integers, log: Log) -> Run:
        activations = self._scores(starts)
        steps = steps_to_compete(activations, *self._terms(dynamics))
        states, stops = self._ending(activations)
        states = with_known_cells(states, starts) if dynamics.clamp else states
        return Run(
            states, stops, steps, (states != starts).sum(axis=1), np.empty((len(starts), 0), int)
        )

    def step_limit(self, asked: int | None) -> int:
        return asked or UNLIMITED

    def describe_step(self, dynamics: Dynamics) -> str | None:
        return "A step is one round of inhibition among the scores."

    def frames(self, run: SingleRun, most: int | None) -> Trace:
        probes = run.start[None]
        activations = self._scores(probes)
        history = [activations[0].copy()]
        for _ in compete(activations, *self._terms(run.dynamics)):
            history.append(activations[0].copy())
        # With nothing to decide, the verdict still needs a frame of its own after the probe.
        steps = thinned(len(history), most) if len(history) > 1 else np.zeros(2, int)
        states = np.repeat(probes, len(steps), axis=0)
        states[-1] = run.end
        return Trace(steps, states, scores=np.array(history)[steps])

    def check_explainable(self, dynamics: Dynamics, steps: Integers) -> None:
        check_working_fits(float((steps + 1.0).sum()) * len(self.patterns), self.patterns.size)

    def explain(self, run: SingleRun) -> list[NeuronUpdate]:
        """Return each unit's score, and then what each round of inhibition leaves of it."""
        history, updates = self.trace(run).scores, []
        assert history is not None
        for step, new in enumerate(history[: run.steps + 1]):
            old, fields, share = None, new, None
            if step:
                old = history[step - 1]
                inhibition, _ = self._terms(run.dynamics)
                share = inhibition or 1 / int(np.count_nonzero(old))
                fields = old - share * (old.sum() - old)
                fields[np.abs(fields) < ROUNDING] = 0
            updates += [
                NeuronUpdate(
                    step=step,
                    neuron=unit + 1,
                    pattern=self.patterns.names[unit],
                    field=float(fields[unit]),
                    threshold=0.0,
                    old=None if old is None else float(old[unit]),
                    new=float(new[unit]),
                    inhibition=share,
                    inputs=run.start,
                    state=run.start,
                )
                for unit in (range(len(new)) if old is None else np.flatnonzero(old).tolist())
            ]
        return updates

    def _scores(self, probes: Cells) -> Floats:
        return scores_of(self.index.overlaps(probes), self.patterns.size)

    def _terms(self, dynamics: Dynamics) -> tuple[float | None, int]:
        """Return a contest's inhibition and its limit on steps."""
        return self.training.options["inhibition"], dynamics.max_steps or UNLIMITED

    def _steps(self, starts: Cells, dynamics: Dynamics) -> Integers:
        """Run the MAXNET only to count its steps, which the search does not give."""
        steps = np.empty(len(starts), np.int64)
        for rows, table in self.index.overlap_blocks(starts):
            steps[rows] = count_steps(table, self.patterns.size, *self._terms(dynamics))
        return steps

    def _tied_states(self, starts: Cells, ties: Indices) -> Cells:
        states = starts[ties]
        for rows, tied in self.index.ties(starts[ties], np.arange(len(ties))):
            states[rows] = self._ending(tied)[0]
        return states

    def _ending(self, activations: Floats | Mask) -> tuple[Cells, Integers]:
        """Return the state that each row's surviving units stand for, and why it stopped."""
        live = (activations > 0) | ~activations.any(axis=1, keepdims=True)
        ways = [is_contested(activations), spans_kinds(live, self._kinds)]
        states, stops = self.stored[live.argmax(axis=1)], np.select(ways, [LIMIT, TIE], FIXED_POINT)
        left = live[stops != FIXED_POINT]
        (voters,) = left.any(axis=0).nonzero()
        if len(voters):
            with one_core():  # Waking BLAS's threads costs more than so small a product.
                votes = overlaps(left[:, voters].view(np.int8), self.stored[voters].T)
            states[stops != FIXED_POINT] *= np.abs(votes) == left.sum(axis=1, keepdims=True)
        return states, stops
