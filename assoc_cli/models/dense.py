"""Dense associative memories, or modern Hopfield networks: E = -sum over patterns of F(x . s).

F is a power (Krotov and Hopfield, 2016) or an exponential (Chiueh and Goodman, 1991; Demircigil and
others, 2017).
"""

import math
from functools import cached_property

import numpy as np

from ..arrays import NONE, Cells, Floats, Integers, Mask
from ..dynamics.dense_engines import MANTISSA_BITS, DenseEngine, MaxEngine
from ..dynamics.engines import Engine
from ..dynamics.kernel import FIXED_POINT
from ..dynamics.run import Decision, Log, Run, make_batch, make_schedule, run_kernel
from ..dynamics.settings import Dynamics
from ..errors import AssocError, check_count, check_range
from ..nearest.search import Index, Leaders
from ..network import Training
from ..patterns import Patterns
from .exemplar import Exemplar

DEFAULT_BETA = 4.0
"""At this beta, a pattern that is one cell nearer outweighs 3,000 others."""


def exponential(patterns: Cells, *, beta: float = DEFAULT_BETA) -> None:
    """Check the option of F(m) = exp(beta m)."""
    check_range("beta", beta or 0, 1e-3, 8)  # a weight file may say null


def polynomial(patterns: Cells, *, degree: int = 3) -> None:
    """Check the option of F(m) = m**degree."""
    check_count("degree", degree or 0, 2, 100)


def maximum(patterns: Cells) -> None:
    """Take the exponential rule to an infinite beta, where E is minus the largest overlap.

    Every stored pattern then has the same energy, so none can pull another away.
    """


class Dense(Exemplar):
    """A neuron takes whichever of its states has the lower energy."""

    model = "dense"
    title = "Dense memory"

    @classmethod
    def default_rule(cls, patterns: Patterns) -> str:
        """Choose `exponential`, unless near neighbours would pull one of the patterns away."""
        trial = cls(patterns, Training("exponential", {"beta": DEFAULT_BETA}))
        return "max" if len(patterns) and not trial.stable.all() else "exponential"

    def resolve(self, dynamics: Dynamics) -> Dynamics:
        for name in ("temperature", "gain"):
            if getattr(dynamics, name):
                raise AssocError(f"`{name}=` is for hopfield and bam networks, not dense ones.")
        if dynamics.update in ("graded", "metropolis"):
            raise AssocError(
                f'`update="{dynamics.update}"` is for hopfield and bam networks, not dense ones.'
            )
        return super().resolve(dynamics)

    @property
    def has_energy(self) -> bool:
        return True

    def energy(self, states: Cells) -> Floats:
        """Return the energies on the scale of the overlaps, where F itself would overflow."""
        energies, beta = np.empty(len(states)), self._beta
        for rows, block in self.index.overlap_blocks(states):
            table = block.astype(np.float64)
            if beta is None:
                shares = table / states.shape[1]
                energies[rows] = (shares ** self.training.options["degree"]).sum(axis=1)
            elif beta == math.inf:
                energies[rows] = table.max(axis=1)
            else:
                energies[rows] = np.logaddexp.reduce(beta * table, axis=1) / beta
        return 0.0 - energies

    def run(
        self, starts: Cells, dynamics: Dynamics, streams: Integers | None = None
    ) -> Run | Decision:
        """Run the probes, but skip the dynamics where the nearest pattern provably wins."""
        beta = self._beta
        if beta is None or dynamics.update == "random":
            return super().run(starts, dynamics, streams)
        leaders = self.index.leaders(starts)
        is_certain = _goes_to_nearest(self.index, starts, leaders, beta, dynamics)
        winners = leaders.first
        changes = np.count_nonzero(starts == 0, axis=1) if dynamics.clamp else leaders.distance
        steps = changes.copy() if dynamics.update == "steepest" else np.minimum(changes, 1)
        (rest,) = (~is_certain | (steps > (dynamics.max_steps or 0))).nonzero()
        states, stops = starts[rest], np.full(len(starts), FIXED_POINT)
        if len(rest):
            run = super().run(states, dynamics, None if streams is None else streams[rest])
            states, stops[rest], winners[rest] = run.states, run.stops, NONE
            steps[rest], changes[rest] = run.steps, run.changes
        known = states.copy, steps.copy, changes.copy
        return Decision(self.stored, starts, dynamics.clamp, winners, stops, *known)

    def settle_block(self, starts: Cells, dynamics: Dynamics, streams: Integers, log: Log) -> Run:
        sums = self.index.overlaps(starts).astype(np.int32)
        batch = make_batch(starts.copy(), sums, streams, starts != 0 if dynamics.clamp else None)
        schedule = make_schedule(dynamics, [layer.cells for layer in self.layers])
        # After a change, every neuron's field is summed again over the few patterns that count.
        work = 1 + 3 * starts.shape[1] / len(self.stored)
        return run_kernel(self._engine(), dynamics, schedule, batch, log, work_per_sum=work)

    @property
    def _beta(self) -> float | None:
        """The exponential's beta, which is infinite for the max rule. A polynomial has none."""
        return math.inf if self.training.rule == "max" else self.training.options.get("beta")

    def _engine(self) -> Engine:
        """Make an engine with scratch space of its own, for one thread."""
        count, size, beta = len(self.stored), self.patterns.size, self._beta
        live, totals = np.empty(count, np.uint32), np.empty(2, np.int64)
        if beta == math.inf:
            return MaxEngine(self._cells_by_neuron, live, totals)
        return DenseEngine(
            np.ascontiguousarray(self.stored),
            self._cells_by_neuron,
            *self._table,
            # Twice the sum of P pulls, each below 2**53, must stay below 2**63.
            spare_bits=max(0, count.bit_length() - 6),
            reach=math.ceil((MANTISSA_BITS + 2) * math.log(2) / beta) if beta else 2 * size,
            live=live,
            pulls=np.empty((count, 3), np.int64),
            totals=totals,
            costs=np.empty(size, np.int64),
        )

    @cached_property
    def _cells_by_neuron(self) -> Cells:
        return np.ascontiguousarray(self.stored.T)

    @cached_property
    def _table(self) -> tuple[Integers, Integers]:
        """The value of F at every overlap that a change can reach, as mantissas and exponents."""
        options, limit = self.training.options, self.patterns.size + 2
        if "beta" in options:
            bits = np.arange(-limit, limit + 1) * (options["beta"] / math.log(2))
            exponents = np.floor(bits) + 1
            mantissas = np.exp2(bits - exponents + MANTISSA_BITS)
            return mantissas.astype(np.int64), exponents.astype(np.int64)
        powers = [overlap ** int(options["degree"]) for overlap in range(-limit, limit + 1)]
        return (
            np.array([(power << MANTISSA_BITS) >> power.bit_length() for power in powers]),
            np.array([power.bit_length() for power in powers]),
        )


def _goes_to_nearest(
    index: Index, probes: Cells, leaders: Leaders, beta: float, dynamics: Dynamics
) -> Mask:
    """Tell for each probe whether it is sure to go straight to its nearest pattern, and stay.

    With F(m) = exp(beta m), let the crosstalk be the sum of F over the other patterns, as a share
    of the nearest one's. A change towards that pattern never raises it. So:

    - If it is below exp(-2 beta) / 2, the nearest pattern decides the sign of every field, now and
      later, and every update order goes straight to it.
    - If it is below 1 / 4 and no cell is unknown, a flip towards that pattern always gains more
      than any other. `steepest` goes straight to it, and stays if the first case holds there.

    Both bounds leave a factor of two or more for rounding. An infinite beta is the max rule.
    """
    if math.isinf(beta):
        return leaders.lead > (0 if dynamics.tie == "keep" else 1)
    # The crosstalk is at most P times that of the runner-up.
    certain = leaders.lead > 1 + math.log(2 * len(index.stored)) / (2 * beta)
    (rows,) = (~certain & (leaders.lead > 0)).nonzero()
    bounds = np.full(len(rows), math.exp(-2 * beta) / 2)
    # A clamped probe may never reach its pattern, so its resting there proves nothing.
    if dynamics.update == "steepest" and not dynamics.clamp and len(rows):
        winners, places = np.unique(leaders.first[rows], return_inverse=True)
        ends = index.stored[winners]
        holds = _goes_to_nearest(index, ends, index.leaders(ends), beta, Dynamics(update="sync"))
        bounds[holds[places] & probes[rows].all(axis=1)] = 1 / 4
    runner_up = np.exp(-2 * beta * leaders.lead[rows])
    certain[rows] = len(index.stored) * runner_up < bounds
    is_open = ~certain[rows] & (runner_up < bounds)
    certain[rows[is_open]] = _crosstalk(index, probes[rows[is_open]], beta) < bounds[is_open]
    return certain


def _crosstalk(index: Index, probes: Cells, beta: float) -> Floats:
    """Return the sum of F over each probe's other patterns, relative to its nearest one's F."""
    crosstalk = np.empty(len(probes))
    for rows, table in index.overlap_blocks(probes):
        each, nearest = np.arange(len(table)), table.argmax(axis=1)
        table -= table[each, nearest, None]
        table[each, nearest] = -np.inf
        table *= beta
        # The floor is far below any bound, and keeps the terms from becoming slow subnormals.
        crosstalk[rows] = np.exp(table.clip(min=-60, out=table), out=table).sum(axis=1)
    return crosstalk
