"""What every model has in common: stored patterns, and `recall`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..dynamics.kernel import FIXED_POINT
from ..dynamics.links import FACTORS_ABOVE, Numbers
from ..dynamics.run import Run, streams_for
from ..dynamics.settings import Dynamics, Tie, Update
from ..dynamics.threads import cores, thread_pool
from ..errors import AssocError, counted
from ..noise import corrupt
from ..patterns import Cells, Patterns, Shape, shape_text
from .nearest import NONE
from .result import Recall
from .trace import Trace, empty_log, replay

CHUNK_CELLS = 2**19  # a chunk's fields stay in cache, and Ctrl-C is heard between chunks
THREADS_FROM = 2**16  # below this many cells, starting threads costs more than they save


class Layer(NamedTuple):
    """Where one bitmap lies in a network's state."""

    cells: slice
    shape: Shape


@dataclass(frozen=True)
class Training:
    """How a network was made: the rule, its resolved options, and what it had to say."""

    rule: str
    options: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Network(ABC):
    """A trained associative memory. A state is a row of cells: X, and then a BAM's Y."""

    model: ClassVar[str]

    patterns: Patterns
    training: Training

    @property
    @abstractmethod
    def weights(self) -> Numbers:
        """The textbook matrix."""

    @property
    @abstractmethod
    def weights_shape(self) -> Shape: ...

    @abstractmethod
    def settle(
        self,
        probes: Cells,
        dynamics: Dynamics,
        streams: Numbers,
        *,
        reverse: bool = False,
        log: Numbers | None = None,
    ) -> Run:
        """Run one chunk of probes under resolved dynamics, leaving `probes` as they are."""

    def energy(self, states: Cells) -> Numbers | None:
        """Each state's energy, if this network has one."""
        return None

    def margins(self) -> Numbers | None:
        """Each stored pattern's weakest field, signed, if this network has thresholds."""
        return None

    @property
    def descends(self) -> bool:
        """Whether single updates never raise an energy, so that they always come to rest."""
        return True

    def keeps_any_state(self) -> bool:
        """Whether it leaves most random states unchanged, so that being stable means nothing."""
        return False

    @property
    def layers(self) -> tuple[Layer, ...]:
        return (Layer(slice(0, self.patterns.size), self.patterns.shape),)

    @property
    def stored(self) -> Cells:
        """The states that it is meant to hold, a row for each pattern."""
        return self.patterns.cells

    @cached_property
    def stable(self) -> Numbers:
        """For each stored pattern, whether it is recalled from its clean self without a change."""
        run = self.run(self.stored, self.resolve(Dynamics()))
        return (run.stops == FIXED_POINT) & (run.states == self.stored).all(axis=1)

    def presented(self, reverse: bool = False) -> Patterns:
        """The stored patterns, on the side that a probe is shown to."""
        if reverse:
            raise AssocError(f"--reverse is for a BAM, and this is a {self.model} network.")
        return self.patterns

    def starts(self, probes: Cells, reverse: bool = False) -> Cells:
        """The network's whole state when each probe is first presented."""
        return probes.copy()

    def resolve(self, dynamics: Dynamics) -> Dynamics:
        """`dynamics` with this network's defaults filled in. What it cannot do is refused."""
        if dynamics.temperature:
            if dynamics.tie:
                raise AssocError("--tie has no meaning under a temperature: chance decides.")
            return replace(
                dynamics, update=dynamics.update or "async", max_steps=dynamics.max_steps or 1000
            )
        # Each steepest step looks at every neuron, which a very large network cannot afford.
        size = self.stored.shape[1]
        update = dynamics.update or ("async" if self.is_large else "steepest")
        limit = 10**9 if self.descends else 1000 * (size if update == "steepest" else 1)
        return replace(
            dynamics,
            update=update,
            tie=dynamics.tie or "keep",
            max_steps=dynamics.max_steps or limit,
            temperature=0.0,
        )

    @property
    def is_large(self) -> bool:
        return self.patterns.size**2 > FACTORS_ABOVE

    def run(
        self,
        probes: Cells,
        dynamics: Dynamics,
        streams: Numbers | None = None,
        *,
        reverse: bool = False,
    ) -> Run:
        """`settle` for any number of probes, in chunks, on every core."""

        def settle_rows(rows: slice) -> Run:
            chunk = probes[rows]
            own = _streams(chunk, dynamics) if streams is None else streams[rows]
            return self.settle(chunk, dynamics, own, reverse=reverse)

        work = len(probes) * self.stored.shape[1] * dynamics.sweeps
        if work < THREADS_FROM:
            return settle_rows(slice(None))
        chunks = -(-work // (CHUNK_CELLS * cores())) * cores()
        rows = -(-len(probes) // chunks)
        slices = (slice(start, start + rows) for start in range(0, len(probes), rows))
        with thread_pool(settle_rows) as run:
            return Run(*map(np.concatenate, zip(*run(slices), strict=True)))

    def trace(self, result: Recall, probe: int, every: int | None, most: int | None) -> Trace:
        """One probe's way to rest. A run is repeatable, so it is made again, with a log."""
        probes, dynamics = result.probes.cells[[probe]], result.dynamics
        log = empty_log(int(result.run.changes[probe]), int(result.steps[probe]))
        run = self.settle(
            probes, dynamics, _streams(probes, dynamics), reverse=result.reverse, log=log
        )
        start = self.starts(probes, result.reverse)[0]
        opening = len(self.layers) - 1
        trace = replay(start, log, int(run.steps[0]), dynamics, opening, every, most)
        return replace(trace, energies=self.energy(trace.states))

    def recall(
        self,
        probes: Patterns | ArrayLike | None = None,
        *,
        only: Iterable[str] | None = None,
        expect: str | None = None,
        reverse: bool = False,
        noise: float | None = None,
        flips: int | None = None,
        erase: float | None = None,
        cover: float | None = None,
        update: Update | None = None,
        tie: Tie | None = None,
        max_steps: int | None = None,
        temperature: float | None = None,
        seed: int = 0,
    ) -> Recall:
        """Corrupt the probes as asked, and run each to rest.

        Args:
            probes: patterns, or an array with a probe per row. By default, the stored patterns.
            only: the names of the probes to use.
            expect: the stored pattern that every probe should reach. By default a probe should
                reach the one that it came from or shares a name with.
            reverse: present a BAM's Y side.
            noise, flips, erase, cover: see `Corruption`.
            update, tie, max_steps, temperature, seed: see `Dynamics`.
        """
        dynamics = self.resolve(
            Dynamics(
                update=update, tie=tie, max_steps=max_steps, temperature=temperature, seed=seed
            )
        )
        chosen, expected = self._probes(probes, reverse)
        if expect is not None:
            expected[:] = self.patterns.find([expect])[0]
        chosen = corrupt(chosen, noise=noise, flips=flips, erase=erase, cover=cover, seed=seed)
        if only is not None:  # after the noise, so that a probe is the same with or without it
            rows = chosen.find(only)
            chosen, expected = chosen.take(rows), expected[rows]
        run = self.run(chosen.cells, dynamics, reverse=reverse)
        return Recall(self, dynamics, chosen, expected, reverse, run)

    def _probes(
        self, given: Patterns | ArrayLike | None, reverse: bool
    ) -> tuple[Patterns, Numbers]:
        """The probes in the layer's shape, and the stored pattern that each one should reach."""
        own = self.presented(reverse)
        if given is None:
            if not len(own):
                raise AssocError("This network stores no patterns. Give probes, or --random COUNT.")
            return own, np.arange(len(own))
        probes = given if isinstance(given, Patterns) else Patterns.from_array(given)
        is_vector = 1 in probes.shape or 1 in own.shape
        if probes.shape != own.shape and not (is_vector and probes.size == own.size):
            fits_other = any(layer.shape == probes.shape for layer in self.layers)
            raise AssocError(
                f"{probes.source or 'The array'}: the probes are {shape_text(probes.shape)} "
                f"({counted(probes.size, 'cell')}), but the network takes {shape_text(own.shape)} "
                f"({own.size:,}). "
                + (
                    f"{'Drop' if reverse else 'Add'} --reverse to present them to the other layer."
                    if fits_other
                    else "Give probes of that shape; --shape resizes pictures."
                )
            )
        expected = np.full(len(probes), NONE)
        if any(probes.labels):
            positions = {name: row for row, name in enumerate(own.labels) if name is not None}
            expected[:] = [positions.get(name or "", NONE) for name in probes.labels]
        return replace(probes, shape=own.shape), expected

    def __repr__(self) -> str:
        stores = f"{counted(len(self.patterns), 'pattern')} of {shape_text(self.patterns.shape)}"
        return f"<{type(self).__name__}, {self.training.rule} rule, {stores}>"


def _streams(probes: Cells, dynamics: Dynamics) -> Numbers:
    if dynamics.deterministic:
        return np.ones(len(probes), np.int64)
    return streams_for(probes, dynamics.seed)
