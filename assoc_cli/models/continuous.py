"""Memories for grey and colour pictures and for real vectors. They run outside the kernel.

`robust` finds the stored picture that a damaged probe came from: see `nearest/views.py`. `softmax`
is the modern Hopfield network of Ramsauer and others (2021), in their symbols:

    xi <- X^T softmax(beta X xi)
    E = -lse(beta, X xi) + xi . xi / 2 + log(P) / beta + M^2 / 2

X has a stored pattern in each row, and M is the length of the longest.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self, cast

import numpy as np

from ..arrays import (
    NONE,
    Cells,
    Floats,
    Indices,
    Integers,
    Mask,
    Numbers,
    Shape,
    States,
    StoredArrays,
    row_blocks,
)
from ..dynamics.kernel import FIXED_POINT, LIMIT, TIE
from ..dynamics.run import Retrieval
from ..dynamics.settings import Dynamics
from ..dynamics.trace import SingleRun, Trace, thinned
from ..errors import AssocError, Damaged, check_range, counted
from ..nearest.search import first_equals
from ..nearest.views import PictureIndex, at_working_size
from ..network import Layer, Training
from ..patterns import Patterns, shape_text
from ..shades import Shades
from ..spaces import Continuous
from ..threads import thread_pool
from .exemplar import OneStep

DEFAULT_BETA = 1000
"""For patterns of length 1. For others it is divided by their mean squared length."""

DEFAULT_STEPS = 100
MOST_WORK = 2**40  # P * P * N under softmax, whose check of every pattern then takes a minute
BLOCK_VALUES = 2**21  # of states, or of their weights, in one block of probes
DOUBLE_UP_TO = 2**25  # values in X; more are kept as float32
NAMED_IN_A_BLEND = 3


def robust(patterns: Cells) -> None:
    """Learn nothing, as the model searches the pictures themselves."""


def softmax(patterns: Cells, *, beta: float | None = None) -> None:
    """Check the inverse temperature. By default it is high enough to part close neighbours."""
    check_range("beta", beta, 1e-300, 1e300)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ContinuousMemory(OneStep):
    """Keeps the pictures as they are, and answers with one of them. This is the robust rule.

    Attributes:
        states: each stored picture in the frame, a row each.
    """

    model = "continuous"
    title = "Continuous memory"
    takes_shades = True
    keeps_patterns = True
    most_patterns = 200_000

    states: States

    # Making one, saving it and opening it

    @classmethod
    def storable(cls, patterns: Patterns) -> Patterns:
        patterns = patterns.as_shades()
        assert patterns.shades is not None
        for name, unknown in zip(patterns.names, patterns.shades.unknown_counts(), strict=True):
            if unknown:
                raise AssocError(f"{name} has unknown values (NaN), which only a probe may have.")
        return patterns

    @classmethod
    def from_rule(cls, patterns: Patterns, training: Training, learned: Any) -> Self:
        assert patterns.shades is not None
        return cls._from_states(
            patterns, training, patterns.shades.states(patterns.shades.space.frame)
        )

    @classmethod
    def _from_states(cls, patterns: Patterns, training: Training, states: States) -> Self:
        kind = Softmax if training.rule == "softmax" else cls
        return cast(Self, kind(patterns, training, states=states).with_defaults())

    def with_defaults(self) -> "ContinuousMemory":
        """Fill in the options that depend on the patterns."""
        return self

    def to_file(self) -> tuple[dict[str, Any], dict[str, Numbers]]:
        """Keep the states if they had to be resized, which takes much longer than reading them."""
        return {}, {"weights": self.states} if self._shades.are_resized else {}

    @classmethod
    def from_file(
        cls, patterns: Patterns, training: Training, meta: Mapping[str, Any], arrays: StoredArrays
    ) -> Self:
        if training.custom or patterns.shades is None:
            raise Damaged("it has no pictures, or no rule for them")
        softmax(patterns.cells, beta=training.options.get("beta"))
        if not patterns.shades.are_resized:
            return cls.from_rule(patterns, training, None)
        size = int(np.prod(patterns.shades.space.frame))
        states = arrays.array("weights", "uf", (len(patterns), size))
        if states.dtype not in (np.uint8, np.float32):
            raise Damaged(f"its weights array is {states.dtype.name}")
        return cls._from_states(patterns, training, states)

    # What it is

    @property
    def _shades(self) -> Shades:
        return cast(Shades, self.patterns.shades)

    @property
    def space(self) -> Continuous:
        return self._shades.space

    @property
    def stored(self) -> States:
        return self.states

    @property
    def weights(self) -> Numbers:
        return self.space.values(self.states)

    @property
    def weights_shape(self) -> Shape:
        return len(self.states), self.states.shape[1]

    def describe_weights(self) -> str:
        shades = self._shades
        words = f"the {'vectors' if shades.is_vector else 'pictures'} themselves"
        words += f", {shades.nbytes / 1e6:,.0f} MB" if shades.nbytes >= 10**6 else ""
        if shades.are_resized:
            words += f"; probes are resized to {shape_text(self.space.shape)}"
        return words

    @property
    def layers(self) -> tuple[Layer, ...]:
        return (Layer(slice(0, self.states.shape[1]), self.space.shape),)

    @cached_property
    def stable(self) -> Mask:
        run = self.run(self.states, self.resolve(Dynamics()))
        return run.arrived & (run.originals[run.winners] == run.originals)

    def one_step_errors(self, dynamics: Dynamics, rows: Indices | slice = slice(None)) -> Mask:
        run = self.run(self.states[rows], self.resolve(Dynamics(max_steps=1)))
        return self.space.differences(run.states, self.states[rows])

    # How it runs

    def as_states(self, probes: Patterns) -> States:
        return cast(Shades, probes.shades).states(self.space.frame)

    def run(self, starts: States, dynamics: Dynamics, streams: Integers | None = None) -> Retrieval:
        index = self._index
        probes = at_working_size(starts.reshape(-1, *self.space.frame), index.stored.shape[1:])
        winners, rivals, _ = index.find(probes)
        kinds = self._kinds
        arrived = (winners != NONE) & ((rivals == NONE) | (kinds[rivals] == kinds[winners]))
        winners = winners.clip(0)

        def states() -> States:
            ends = self.states[winners]
            if arrived.all() and not dynamics.clamp:
                return ends
            values, ends = self.space.values(starts), self.space.values(ends)
            ends = np.where(arrived[:, None], ends, values)
            return _clamped(ends, values) if dynamics.clamp else ends

        def restore(probes: Shades) -> Shades:
            """A probe that points to no one picture stays as it is."""
            rows = np.flatnonzero(~arrived).tolist()
            others = {row: probes.values(probes.pictures[row]) for row in rows}
            return self._restored(probes, winners, others, dynamics.clamp)

        stops, steps = np.where(arrived, FIXED_POINT, TIE), np.ones(len(starts), int)
        return Retrieval(
            *(self.states, starts, dynamics.clamp, winners, stops, states, steps.copy),
            arrived=arrived,
            originals=index.originals,
            restore=restore,
        )

    def frames(self, run: SingleRun, most: int | None) -> Trace:
        return self._trace(np.arange(2), [run.start, run.end])

    def _trace(
        self, steps: Integers, frames: list[States], energies: Floats | None = None
    ) -> Trace:
        states: States = np.array([self.space.values(frame) for frame in frames])
        changed = self.space.differences(states[1:], states[:-1]).sum(axis=1)
        return Trace(steps, states, energies, changed=np.r_[0, changed])

    def _restored(
        self, probes: Shades, winners: Indices, others: Mapping[int, Floats], clamp: bool
    ) -> Shades:
        """Return each probe's result as a picture: its winner, exactly as that was stored.

        Args:
            others: by row, the values of the results that are no stored picture, such as blends.
            clamp: whether a result only fills in its probe's unknown pixels, at the probe's size.
        """
        own = self._shades
        restored = own.take(winners.tolist())
        if not (others or clamp):
            return restored
        pictures = list(restored.pictures)
        for row, values in others.items():
            pictures[row] = own.as_given(values, pictures[row])
        for row, probe in enumerate(probes.pictures if clamp else ()):
            filling = own.stretched(pictures[row], probe.shape)
            pictures[row] = own.as_given(_clamped(filling, probes.values(probe)), pictures[row])
        return own.with_pictures(pictures)

    @cached_property
    def _index(self) -> PictureIndex:
        return PictureIndex(at_working_size(self.states.reshape(-1, *self.space.frame)))

    @cached_property
    def _kinds(self) -> Indices:
        """A number for each pattern, which those of one class share."""
        classes = self.patterns.classes
        return self.answers if classes else self._index.originals


class Softmax(ContinuousMemory):
    """The published update, which ends on a weighted mean of the stored patterns.

    A real vector is used as it is. A picture is centred and scaled to length 1, or the brightest
    would win every dot product. The state is drawn as the same weighted mean of the pictures.
    """

    def with_defaults(self) -> ContinuousMemory:
        count, size = self.states.shape
        if count * count * size > MOST_WORK:
            raise AssocError(
                f"The softmax rule stores at most {int((MOST_WORK / size) ** 0.5):,} patterns of "
                f'{counted(size, "value")}, not {count:,}. Use fewer, or `rule="robust"`.'
            )
        if self.training.options.get("beta") is not None:
            return self
        mean = float(self._squared_lengths.mean()) if self.space.is_vector else 1
        options = {"beta": float(f"{DEFAULT_BETA / max(mean, 1e-290):.2g}")}
        return replace(self, training=replace(self.training, options=options))

    @property
    def weights(self) -> Floats:
        """The matrix X, with a stored pattern in each row."""
        return self._x

    def describe(self) -> str:
        return f"{super().describe()}, beta {self._beta:g}"

    def describe_step(self, dynamics: Dynamics) -> str | None:
        return "A step is one softmax update of the whole state."

    def step_limit(self, asked: int | None) -> int:
        return asked or DEFAULT_STEPS

    @property
    def has_energy(self) -> bool:
        return True

    def energy(self, states: States) -> Floats:
        """Return the energy of each probe. That of a final state is in its `Retrieval`."""
        energies = [self._energy(self._as_vectors(states[rows])) for rows in self._blocks(states)]
        return np.concatenate(energies)

    def run(self, starts: States, dynamics: Dynamics, streams: Integers | None = None) -> Retrieval:
        with thread_pool(lambda rows: self._settle(starts[rows], dynamics)) as settle:
            self._x, self._originals  # noqa: B018 (or every thread would build them)
            parts = zip(*settle(self._blocks(starts)), strict=True)
            states, leaders, shares, steps, is_moving, energies = map(np.concatenate, parts)
        winners, arrived = leaders[:, 0], shares[:, 0].round(2) > 0.5
        stops = np.where(is_moving & ~arrived, LIMIT, FIXED_POINT)

        def restore(probes: Shades) -> Shades:
            is_bytes = self.states.dtype == np.uint8  # then a small share is rounded away
            rows = np.flatnonzero(1 - shares[:, 0] > (1 / 512 if is_bytes else 1e-12)).tolist()
            blends = {
                row: self._blend_at_full_size(starts[row], states[row], dynamics) for row in rows
            }
            return self._restored(probes, winners, blends, dynamics.clamp)

        def blend(row: int) -> str:
            names, rest = self.patterns.names, 1 - shares[row].sum()
            pairs = zip(leaders[row], shares[row], strict=True)
            terms = [f"{share:.0%} {names[at]}" for at, share in pairs if share >= 0.005]
            if rest >= 0.005:
                terms.append(f"{rest:.0%} others")
            return " + ".join(terms)

        return Retrieval(
            *(self.states, starts, dynamics.clamp, winners, stops, lambda: states, steps.copy),
            arrived=arrived,
            originals=self._originals,
            restore=restore,
            energies=energies,
            blend=blend,
        )

    def frames(self, run: SingleRun, most: int | None) -> Trace:
        starts, steps = run.start[None], thinned(run.steps + 1, most)
        frames, energies = [run.start], [self.energy(starts)[0]]
        updates = islice(self._updates(starts, run.dynamics), run.steps)
        for step, (weights, xi, _) in enumerate(updates, 1):
            if step in steps:
                frames.append(self._weighted_means(weights, starts, run.dynamics)[0])
                energies.append(self._energy(xi)[0])
        return self._trace(steps, frames, np.array(energies))

    def _updates(self, starts: States, dynamics: Dynamics) -> Iterator[tuple[Floats, Floats, Mask]]:
        """Yield after each update the softmax weights, the states xi, and which of them moved."""
        x, xi = self._x, self._as_vectors(starts)
        weights, is_moving = np.empty((len(xi), len(x)), x.dtype), np.ones(len(xi), bool)
        at_rest = np.finfo(x.dtype).eps * self._squared_lengths.max()
        for _ in range(dynamics.max_steps or DEFAULT_STEPS):
            (rows,) = is_moving.nonzero()
            terms, _ = self._exponentials(xi[rows])
            weights[rows] = terms / terms.sum(axis=1, keepdims=True)
            new = weights[rows] @ x
            if dynamics.clamp:
                new = np.where(np.isnan(starts[rows]), new, xi[rows])
            is_moving[rows] = np.square(new - xi[rows]).sum(axis=1) > at_rest
            xi[rows] = new
            yield weights, xi, is_moving
            if not is_moving.any():
                return

    def _exponentials(self, xi: Floats) -> tuple[Floats, Floats]:
        """Return exp(beta (X xi - m)), which cannot overflow, and the largest products m."""
        products = xi @ self._x.T
        largest = products.max(axis=1, keepdims=True)
        exponents = (products - largest) * np.float64(self._beta)
        # Smaller terms change no sum, and as subnormal numbers they would be very slow.
        return np.exp(exponents.clip(-50)) * (exponents > -50), largest[:, 0]

    def _energy(self, xi: Floats) -> Floats:
        terms, largest = self._exponentials(xi)
        lse = largest + np.log(terms.mean(axis=1)) / self._beta  # less log(P) / beta
        return (np.vecdot(xi, xi) + self._squared_lengths.max()) / 2 - lse

    def _settle(self, starts: States, dynamics: Dynamics) -> tuple[Numbers, ...]:
        """Run a block of probes to rest.

        Returns:
            For each: the final state; the few patterns with the largest softmax weights, and those
            weights, with copies of a pattern counted as one; the steps; whether it was still
            moving; and the energy.
        """
        steps = np.zeros(len(starts), int)
        for weights, xi, is_moving in self._updates(starts, dynamics):  # noqa: B007
            steps += is_moving
        states, originals = self._weighted_means(weights, starts, dynamics), self._originals
        for copy in np.flatnonzero(originals != np.arange(len(originals))):
            weights[:, originals[copy]] += weights[:, copy]
            weights[:, copy] = 0
        leaders = np.argsort(-weights, axis=1, kind="stable")[:, :NAMED_IN_A_BLEND]
        shares = np.take_along_axis(weights, leaders, axis=1)
        return states, leaders, shares, steps.clip(1), is_moving, self._energy(xi)

    def _weighted_means(self, weights: Floats, starts: States, dynamics: Dynamics) -> Floats:
        """Return the weighted means of the stored states."""
        used = weights.any(axis=0)
        means = weights[:, used] @ self.space.values(self.states[used])
        return _clamped(means, self.space.values(starts)) if dynamics.clamp else means

    def _blend_at_full_size(self, start: States, end: Floats, dynamics: Dynamics) -> Floats:
        """Return a blend of the pictures as they were stored, at the size of its largest part."""
        own = self._shades
        if not own.are_resized:
            return end.reshape(self.space.frame)
        *_, ((weights,), _, _) = self._updates(start[None], dynamics)
        rows, columns, _ = own.pictures[weights.argmax()].shape
        total = np.zeros(shape := (rows, columns, self.space.channels), np.float32)
        (parts,) = (weights > 1e-3 * weights.max()).nonzero()
        for at in parts:
            total += float(weights[at]) * own.stretched(own.pictures[at], shape)
        return total / float(weights[parts].sum())

    def _as_vectors(self, states: States) -> Floats:
        """Turn states into the vectors xi that the update works on, with 0 for unknown."""
        dtype = np.float64 if self.states.size <= DOUBLE_UP_TO else np.float32
        if self.space.is_vector:
            return np.nan_to_num(states.astype(dtype), copy=False)
        return self.space.directions(states, dtype)

    def _blocks(self, states: States) -> list[slice]:
        height = max(4, BLOCK_VALUES // max(self.states.shape))
        return row_blocks(max(len(states), 1), height)

    @property
    def _beta(self) -> float:
        return float(self.training.options["beta"])

    @cached_property
    def _x(self) -> Floats:
        return self._as_vectors(self.states)

    @cached_property
    def _squared_lengths(self) -> Floats:
        return np.vecdot(self._x, self._x)

    @cached_property
    def _originals(self) -> Indices:
        return first_equals(self.patterns.contents())


def _clamped(states: Floats, probes: Floats) -> Floats:
    """Return the states with the probes' known values put back."""
    return np.where(np.isnan(probes), states, probes)
