"""Running a network of pairwise weights, which has one layer or two that feed each other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Cells, Floats, Indices, Integers, Mask, Numbers
from ..weights.links import MAX_WEIGHTS, Factors, Matrix
from ..weights.wiring import Wiring
from .engines import Engine, FactorEngine, MatrixEngine
from .graded import GradedNeurons
from .kernel import FIXED_POINT
from .run import NO_LOG, TIE_STATES, Log, Run, make_batch, make_schedule, run_kernel
from .settings import Dynamics
from .tanh import TanhNeurons

MATRIX_FROM_RANK = 200
"""Above this rank, low-rank factors are multiplied out, if the matrix fits in memory."""


def settle(
    engines: "PairwiseEngines", starts: Cells, dynamics: Dynamics, streams: Integers, log: Log
) -> Run:
    """Run whole states until they stop, without modifying `starts`.

    This chooses the dynamics: tanh neurons, graded passes, or two-state neurons in the kernel.
    """
    if dynamics.gain:
        return engines.tanh.run(starts, dynamics, streams)
    if dynamics.update == "graded":
        return _run_graded(engines, starts, dynamics, streams, log)
    wiring, clamped = engines.wiring, starts != 0 if dynamics.clamp else None
    if wiring.backward is None:
        return resume(engines, starts.copy(), dynamics, streams, log, clamped)
    return _run_two_layers(engines, starts, dynamics, streams, log, clamped)


def _run_two_layers(
    engines: "PairwiseEngines",
    starts: Cells,
    dynamics: Dynamics,
    streams: Integers,
    log: Log,
    clamped: Mask | None,
) -> Run:
    """Run a BAM, whose `near` layer holds the probe.

    Under every update order, step 1 sets the `far` layer from the near one. That is one matrix
    product for the whole batch, so it is made here, and the kernel takes over at step 2.
    """
    wiring = engines.wiring
    way = -1 if dynamics.reverse else 1
    (near, far), back = wiring.layers[::way], wiring.into(dynamics.reverse)
    competes = wiring.winner_take_all and not dynamics.reverse and dynamics.update == "steepest"
    states, outward = _first_pass(wiring, starts, dynamics, competes)
    fields = np.hstack([back.fields(wiring.levels(states[:, far])), outward][::way])

    logged = (states[:, far] != starts[:, far]) | log.every_update
    if clamped is not None:
        logged &= ~clamped[:, far]
    log = _record(log, 1, far.start + np.flatnonzero(logged[:1]), states[:1])
    opening = states.copy() if dynamics.temperature else None
    # On a noisy X the winner's field may be negative, so it is held until X has answered.
    lead = near.stop if competes else None
    run = resume(engines, states, dynamics, streams, log, clamped, fields=fields, lead=lead)
    return run._replace(
        changes=run.changes + logged.sum(axis=1, dtype=np.int32),
        totals=run.totals if opening is None else run.totals + opening,
    )


def resume(
    engines: "PairwiseEngines",
    states: Cells,
    dynamics: Dynamics,
    streams: Integers,
    log: Log = NO_LOG,
    clamped: Mask | None = None,
    *,
    fields: Numbers | None = None,
    lead: int | None = None,
    steps_before: int | None = None,
) -> Run:
    """Run two-state neurons in the kernel from these states, which it modifies.

    A Hopfield network's whole run is made here. A BAM arrives after its first pass, and a graded
    run after its passes, to finish by single flips.

    Args:
        fields: the states' fields, if they are known.
        lead: see `run.Schedule`.
        steps_before: the steps already made; by default, a first pass if there are two layers.
    """
    wiring = engines.wiring
    if dynamics.update == "graded":
        # Each steepest step looks at every neuron, which a very large network cannot afford.
        dynamics = replace(dynamics, update="sequential" if wiring.factored else "steepest")
    layers = wiring.layers[:: -1 if dynamics.reverse else 1]
    return run_kernel(
        engines.engine(),
        dynamics,
        make_schedule(dynamics, layers, lead=lead, steps_before=steps_before or len(layers) - 1),
        make_batch(states, engines.running_sums(states, fields), streams, clamped),
        log,
        divisor=wiring.divisor,
        is_binary=wiring.binary,
        descends=wiring.descends,
    )


def activations(engines: "PairwiseEngines", start: Cells, dynamics: Dynamics) -> list[Floats]:
    """Return the activations, from -1 to 1, after each graded pass from one (1, N) state."""
    states, resting = _opening(engines.wiring, start, dynamics)
    frames: list[Floats] = []
    if resting[0]:
        return list(states[: len(engines.wiring.layers) - 1])
    engines.graded.relax(start, dynamics, frames)
    return frames


def _run_graded(
    engines: "PairwiseEngines", starts: Cells, dynamics: Dynamics, streams: Integers, log: Log
) -> Run:
    """Make graded passes, and hand the few probes that are not then at rest to the kernel.

    A pass logs every neuron, and counts each as a change.
    """
    wiring, (count, size) = engines.wiring, starts.shape
    states, resting = _opening(wiring, starts, dynamics)
    steps, stops = np.full(count, len(wiring.layers) - 1), np.full(count, FIXED_POINT)
    (rows,) = (~resting).nonzero()
    if len(rows):
        states[rows], steps[rows], sure = engines.graded.relax(starts[rows], dynamics)
        rows = rows[~sure]
        rows = rows[~_at_rest(wiring, states[rows], starts[rows], dynamics)]
    for step, frame in enumerate(
        activations(engines, starts, dynamics) if len(log.rows) else [], 1
    ):
        log = _record(log, step, np.arange(size), np.sign(frame)[None])
    changes = steps * size
    if len(rows):
        clamped, passes = starts[rows] != 0 if dynamics.clamp else None, int(steps[rows[0]])
        run = resume(
            engines, states[rows], dynamics, streams[rows], log, clamped, steps_before=passes
        )
        states[rows], stops[rows], steps[rows] = run.states, run.stops, run.steps
        changes[rows] += run.changes
        log.rows[:, 1] = 0  # a sweep of the descent is one tick of a trace, as a pass is
    return Run(states, stops, steps, changes, np.empty((count, 0), np.int64))


def _opening(wiring: Wiring, starts: Cells, dynamics: Dynamics) -> tuple[Cells, Numbers]:
    """Return the states after a BAM's first pass, if any, and which are already fixed points."""
    states = _first_pass(wiring, starts, dynamics)[0] if wiring.backward else starts.copy()
    return states, _at_rest(wiring, states, starts, dynamics)


def _at_rest(wiring: Wiring, states: Cells, starts: Cells, dynamics: Dynamics) -> Mask:
    """Tell which states are fixed points, leaving clamped neurons aside."""
    wanted = wiring.field_signs(states)
    stays = wanted == states
    if tie := TIE_STATES[dynamics.tie]:
        stays = np.where(wanted == 0, states == tie, stays)
    else:
        stays |= wanted == 0
    if dynamics.clamp:
        stays |= starts != 0
    return np.asarray(stays.all(axis=1))


def _first_pass(
    wiring: Wiring, starts: Cells, dynamics: Dynamics, competes: bool = False
) -> tuple[Cells, Numbers]:
    """Set the far layer from the presented one. Return the states, and the far layer's fields.

    If the far layer `competes`, its strongest neuron alone is on.
    """
    near, far = wiring.layers[:: -1 if dynamics.reverse else 1]
    fields = wiring.into(not dynamics.reverse).fields(wiring.levels(starts[:, near]))
    thresholds, given = wiring.thresholds[far], starts[:, far]
    drive = fields - thresholds if thresholds.any() else fields
    answer = (drive > 0).view(np.int8) - (drive < 0).view(np.int8)
    if tie := TIE_STATES[dynamics.tie]:
        answer[answer == 0] = tie
    if competes:
        strongest = np.full_like(answer, -1)
        strongest[np.arange(len(drive)), drive.argmax(axis=1)] = 1
        downhill = (wiring.levels(strongest) * drive).sum(axis=1, dtype=np.float64) >= 0
        answer[downhill] = strongest[downhill]
    if given.any():
        # Keep the far layer's given cells at a tie, if clamped, or if the near layer is blank.
        is_blank = given.any(axis=1, keepdims=True) & ~starts[:, near].any(axis=1, keepdims=True)
        np.copyto(answer, given, where=(answer == 0) | is_blank | ((given != 0) & dynamics.clamp))
    states = starts.copy()
    states[:, far] = answer
    return states, fields


def _record(log: Log, step: int, neurons: Indices, state: Cells) -> Log:
    """Log some neurons of a (1, N) state, if the log has room, and return the room that is left."""
    if not len(log.rows):
        return log
    rows, rest = np.split(log.rows, [len(neurons)])
    rows[:, :2], rows[:, 2], rows[:, 3] = (step, 0), neurons, state[0, neurons]
    return log._replace(rows=rest)


@dataclass(frozen=True, eq=False)
class PairwiseEngines:
    """The engines that run one set of weights. Each is built once, and shared by all threads."""

    wiring: Wiring

    @cached_property
    def graded(self) -> GradedNeurons:
        return GradedNeurons(self.wiring)

    @cached_property
    def tanh(self) -> TanhNeurons:
        return TanhNeurons(self.wiring)

    def engine(self) -> Engine:
        """Return an engine with scratch space of its own, for one thread."""
        engine = self._engine
        if isinstance(engine, MatrixEngine):
            return engine._replace(costs=np.empty_like(engine.costs))
        return engine

    def running_sums(self, states: Cells, fields: Numbers | None = None) -> Integers:
        """Return each state's fields, or its overlaps with the factors. It reuses `fields`."""
        engine = self._engine
        if isinstance(engine, FactorEngine):
            return self._to_overlaps.fields(self.wiring.levels(states)).astype(np.int64)
        narrow = engine.costs.dtype
        running_sums = (self.wiring.fields(states) if fields is None else fields).astype(narrow)
        if self.wiring.thresholds.any():
            running_sums -= self.wiring.thresholds.astype(narrow)
        return running_sums

    @cached_property
    def _engine(self) -> MatrixEngine | FactorEngine:
        links = self.wiring.forward
        if not (self.wiring.factored and isinstance(links, Factors)):
            return self._matrix_engine()
        # Factors cost their rank at every visit, and a matrix a row only at each change.
        is_compact = links.shape[0] * links.shape[1] <= MAX_WEIGHTS and links.reach < 2**24
        if is_compact and links.left.shape[1] > MATRIX_FROM_RANK:
            return self._matrix_engine()
        return self._factor_engine(links)

    @cached_property
    def _to_overlaps(self) -> Matrix:
        assert isinstance(self._engine, FactorEngine)
        return Matrix(self._engine.writes)

    def _matrix_engine(self) -> MatrixEngine:
        forward = self.wiring.forward.matrix
        backward = self.wiring.backward.matrix if self.wiring.backward else np.zeros((1, 1))
        reach = (
            max(Matrix(forward).reach, Matrix(backward).reach)
            + np.abs(self.wiring.thresholds).max()
        )
        # The engine doubles fields, and counts neurons in the same type. Narrower is faster.
        largest = max(2 * reach, len(self.wiring.thresholds))
        narrow = np.int16 if largest < 2**15 else np.int32 if largest < 2**31 else np.int64
        return MatrixEngine(
            forward.astype(narrow, order="C"),
            backward.astype(narrow, order="C"),
            self.wiring.self_links.astype(np.int64),
            off=0 if self.wiring.binary else -1,
            plain=not (self.wiring.binary or self.wiring.self_links.any()),
            costs=np.empty(len(self.wiring.thresholds), narrow),
        )

    def _factor_engine(self, forward: Factors) -> FactorEngine:
        writes, reads, backward = forward.left, forward.right, self.wiring.backward
        if isinstance(backward, Factors):
            # X writes the overlaps that Y reads, and Y those that X reads.
            (n, m), there, back = forward.shape, writes.shape[1], backward.left.shape[1]
            writes = np.block(
                [[writes, np.zeros((n, back))], [np.zeros((m, there)), backward.left]]
            )
            reads = np.block([[np.zeros((n, there)), backward.right], [reads, np.zeros((m, back))]])
        diagonal = np.zeros(len(writes)) if forward.diagonal is None else forward.diagonal
        return FactorEngine(
            writes.astype(np.int32, order="C"),
            reads.astype(np.int32, order="C"),
            diagonal.astype(np.int64),
            self.wiring.self_links.astype(np.int64),
            self.wiring.thresholds.astype(np.int64),
            off=0 if self.wiring.binary else -1,
        )
