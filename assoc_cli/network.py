"""The one interface to a model. Everything outside `models/` speaks to a `Network`.

A model names its layers and its steps, runs states, and explains what it did. Whether a run is
right is for `recall/judge.py` to say.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Cells, Floats, Indices, Integers, Mask, Numbers, Shape, States, StoredArrays
from .dynamics.kernel import FIXED_POINT
from .dynamics.run import NO_LOG, Decision, Log, Run, run_in_chunks, streams_for
from .dynamics.settings import Dynamics, Tie, Update, with_defaults
from .dynamics.trace import NeuronUpdate, SingleRun, Trace, retrace
from .errors import AssocError, counted
from .nearest.search import answer_kinds
from .noise import Corruption
from .patterns import Patterns, shape_text
from .registry import Rule, find_rule, first_rule
from .spaces import BIPOLAR, Space
from .weights.annealing import PASSES
from .weights.damage import Damage
from .weights.links import FACTORS_ABOVE
from .weights.wiring import Wiring

if TYPE_CHECKING:
    from .recall.result import Recall

Progress = Callable[[int, int | None], None]
"""Called with the amount of work that is done, and the total if it is known."""


@dataclass(frozen=True)
class Training:
    """How a network was made, and how it runs unless it is told otherwise.

    Attributes:
        rule: the rule's name, or "matrix" for weights that were typed.
        options: the rule's options, with their defaults filled in.
        notes: what the rule had to say.
        update, tie: the network's defaults; None leaves them to the model.
        custom: whether the weights came from the user, and not from a rule in the registry.
        chosen: which of `update` and `tie` the user set, so that a retraining keeps them.
    """

    rule: str
    options: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    update: Update | None = None
    tie: Tie | None = None
    custom: bool = False
    chosen: tuple[str, ...] = ()

    def describe(self) -> str:
        """Name the source of the weights, as in 'hebb rule'."""
        return "typed matrix" if self.custom and self.rule == "matrix" else f"{self.rule} rule"


class Layer(NamedTuple):
    """Where one bitmap lies in a network's state. Only where there are two do they have names."""

    cells: slice
    shape: Shape
    name: str | None = None

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]


@dataclass(frozen=True, eq=False, repr=False)
class Network(ABC):
    """A trained associative memory. A state is a row of cells, one layer after the other.

    Attributes:
        patterns: what it was trained on. Results are scored against these.
        wiring: its pairwise weights and thresholds, if it is made of those.
    """

    model: ClassVar[str]  # its name in the registry
    title: ClassVar[str]  # its name in a report
    takes_targets: ClassVar[bool] = False
    takes_shades: ClassVar[bool] = False  # real values, and not cells
    keeps_patterns: ClassVar[bool] = False  # whether recall reads the patterns themselves
    selection: ClassVar[str | None] = None  # how it picks an answer, if it has no update order
    explained_by: ClassVar[Literal["fields", "scores"] | None] = None  # what `explain` works out
    most_patterns: ClassVar[int] = 20_000  # several rules compare every pattern with every other
    textbook_update: ClassVar[Update | None] = None

    patterns: Patterns
    training: Training
    wiring: Wiring | None = None

    # Making one, saving it and opening it

    @classmethod
    def storable(cls, patterns: Patterns) -> Patterns:
        """Return the patterns as this model stores them."""
        return patterns.without_targets()

    @classmethod
    def default_rule(cls, patterns: Patterns) -> str:
        """Name the rule that serves these patterns when none is asked for."""
        return first_rule(cls.model).name

    @classmethod
    @abstractmethod
    def from_rule(cls, patterns: Patterns, training: Training, learned: Any) -> Self:
        """Make a network from what a rule's function returned."""

    def to_file(self) -> tuple[dict[str, Any], dict[str, Numbers]]:
        """Return what a weight file needs besides the patterns: entries of `meta`, and arrays."""
        return {}, {"weights": self.weights, "thresholds": np.zeros(len(self.weights))}

    @classmethod
    @abstractmethod
    def from_file(
        cls, patterns: Patterns, training: Training, meta: Mapping[str, Any], arrays: StoredArrays
    ) -> Self:
        """Make a network from what `to_file` returned."""

    def damaged(self, damage: Damage, seed: int = 0, draw: int = 0) -> Self:
        """Return a damaged copy. Each `draw` is damaged in other places."""
        if damage == Damage():
            return self
        if self.wiring is None:
            raise AssocError(
                "`cut=` and `weight_noise=` damage the links between neurons, and a "
                f"{self.model} network has no links."
            )
        wiring = damage.apply(self.wiring, seed, draw)
        return self if wiring is self.wiring else replace(self, wiring=wiring)

    def with_text_classes(self) -> Self:
        """Return this network with its classes as files and reports write them."""
        if self.patterns.class_names == (self.patterns.classes or ()):
            return self
        return replace(self, patterns=self.patterns.with_text_classes())

    # What it is

    @property
    @abstractmethod
    def weights(self) -> Numbers:
        """The textbook matrix."""

    @property
    def weights_shape(self) -> Shape:
        """The shape of `weights`. A model that can tell without building them overrides this."""
        rows, columns = self.weights.shape
        return rows, columns

    def describe_weights(self) -> str:
        """Say what it keeps, as in '70x70 matrix'."""
        return f"{shape_text(self.weights_shape)} matrix"

    def describe(self) -> str:
        """Name its model and rule, as in 'BAM, robust rule'."""
        is_same = self.training.rule == self.model
        return self.title if is_same else f"{self.title}, {self.training.describe()}"

    @property
    def rule(self) -> Rule | None:
        """The registry's entry for its rule, unless the weights came from the user."""
        return None if self.training.custom else find_rule(self.model, self.training.rule)

    @property
    def space(self) -> Space:
        """What its states hold, and so how they are corrupted and compared."""
        return BIPOLAR

    def require_cells(self, job: str) -> None:
        """Refuse a job that lists or flips states cell by cell, if these hold real values."""
        if not self.space.is_discrete:
            raise AssocError(
                f"{job} needs cells that are on or off, and a {self.model} network holds real "
                "values. A noise sweep measures how well it recalls them."
            )

    @property
    def layers(self) -> tuple[Layer, ...]:
        return (Layer(slice(0, self.patterns.size), self.patterns.shape),)

    @property
    def turns(self) -> int:
        """How many layers take turns to be updated. With two, step 1 sets the far one at once."""
        return 1

    def locate(self, position: int) -> tuple[str | None, int]:
        """Return the name of a neuron's layer, and its number there from 1."""
        layer = next(layer for layer in self.layers if position < layer.cells.stop)
        return layer.name, position - layer.cells.start + 1

    @property
    def is_binary(self) -> bool:
        """Whether its neurons are written as 0 and 1, and not as -1 and +1."""
        return False

    @property
    def stored(self) -> States:
        """The states that it is meant to hold, a row for each pattern."""
        return self.patterns.cells

    @property
    def shares_codes(self) -> bool:
        """Whether different patterns have one target, so that a code is an answer by itself."""
        return False

    @cached_property
    def answers(self) -> Indices:
        """A number for each stored pattern, which is shared by those that are the same answer."""
        return answer_kinds(self.patterns, self.stored)

    @property
    def is_large(self) -> bool:
        """Whether it has too many neurons for a full matrix, or for `steepest` to be quick."""
        return self.patterns.size**2 > FACTORS_ABOVE

    @property
    def descends(self) -> bool:
        """Whether single-neuron updates never raise the energy, so that every run converges."""
        return True

    @property
    def has_energy(self) -> bool:
        return False

    def energy(self, states: States) -> Floats | None:
        """Return each state's energy, if this network has one."""
        return None

    # How well it holds its patterns

    @cached_property
    def stable(self) -> Mask:
        """For each stored pattern, whether it is recalled from its clean self without a change."""
        run = self.run(self.stored, self.resolve(Dynamics()))
        return (run.stops == FIXED_POINT) & (run.states == self.stored).all(axis=1)

    def margins(self) -> Floats | None:
        """Return each stored pattern's least margin, s_i (h_i - threshold_i), if it has fields."""
        return None

    def keeps_any_state(self, max_error: float = 0) -> bool:
        """Tell whether most random states are stable too, in all but `max_error` of their cells."""
        return False

    def one_step_errors(self, dynamics: Dynamics, rows: Indices | slice = slice(None)) -> Mask:
        """Mark each cell of these stored patterns that one update, made on its own, would flip."""
        stored, at_once = self.stored[rows], Dynamics(update="sync", max_steps=1, tie=dynamics.tie)
        return self.run(stored, self.resolve(at_once)).states != stored

    # How it runs

    def presented(self, reverse: bool = False) -> Patterns:
        """Return the stored patterns of the layer that takes the probe: X, or with `reverse`, Y."""
        if reverse and len(self.layers) == 1:
            raise AssocError(f"`reverse=` is for a BAM, and this is a {self.model} network.")
        return self.patterns.swapped() if reverse else self.patterns

    def as_states(self, probes: Patterns) -> States:
        """Return a row for each probe, as the layer that it is shown to takes it."""
        return probes.cells

    def starts(self, probes: States, reverse: bool = False) -> States:
        """Return whole states that have the probes in one layer, and any other unknown."""
        if len(self.layers) == 1:
            return probes
        states = np.zeros((len(probes), self.stored.shape[1]), np.int8)
        states[:, self.layers[reverse].cells] = probes
        return states

    def resolve(self, dynamics: Dynamics) -> Dynamics:
        """Fill in this network's defaults, and refuse what it cannot do."""
        self.presented(dynamics.reverse)
        # Each steepest step looks at every neuron, which a very large network cannot afford.
        update = self.training.update or ("async" if self.is_large else "steepest")
        size, tie = self.stored.shape[1], self.training.tie or "keep"
        return with_defaults(dynamics, update, tie, neurons=size, descends=self.descends)

    @abstractmethod
    def settle(
        self, starts: Cells, dynamics: Dynamics, streams: Integers, log: Log = NO_LOG
    ) -> Run:
        """Run one chunk of whole states under resolved dynamics, leaving `starts` as they are.

        It must follow all that `resolve` lets through, and fill in the `log`, which `trace`
        replays. `dynamics.run.run_kernel` does both for any engine.
        """

    def run(
        self, starts: States, dynamics: Dynamics, streams: Integers | None = None
    ) -> Run | Decision:
        """Settle any number of whole states, in chunks, on every core."""

        def settle_rows(rows: slice) -> Run:
            own = self.streams(starts[rows], dynamics) if streams is None else streams[rows]
            return self.settle(starts[rows], dynamics, own)

        return run_in_chunks(settle_rows, len(starts), starts.shape[1] * dynamics.sweeps)

    def streams(self, starts: Cells, dynamics: Dynamics) -> Integers:
        """Seed each probe's random generator, from its cells and the seed alone."""
        if dynamics.deterministic:
            return np.ones(len(starts), np.int64)
        return streams_for(starts[:, self.layers[dynamics.reverse].cells], dynamics.seed)

    def advance(self, states: Cells, dynamics: Dynamics) -> Cells:
        """Move states that are under way one step on, or one pass of each layer under `sync`."""
        return self.run(states, replace(dynamics, max_steps=1)).states

    # How it explains a run

    def describe_step(self, dynamics: Dynamics) -> str | None:
        """Say in a sentence what one step is, unless there is just one."""
        if dynamics.update == "sync":
            return "A step updates all neurons at once."
        if dynamics.update == "graded":
            return f"A step is a graded pass, or after {PASSES} of them, a flip."
        return f"A step is {self._flip_or_sweep(dynamics)}."

    def _flip_or_sweep(self, dynamics: Dynamics) -> str:
        """Name the step of an order that updates one neuron at a time."""
        if dynamics.update == "steepest":
            return "one flip"
        return f"a sweep of {counted(self.stored.shape[1], 'update')}"

    def skips_first_step(self, run: SingleRun) -> bool:
        """Tell whether step 1 would read from a blank layer, and so changes nothing."""
        return False

    def trace(self, run: SingleRun, every: int | None = None, most: int | None = None) -> Trace:
        """Return the trajectory of one probe. See `Recall.trace`."""
        trace = retrace(self.repeat, run, self.turns - 1, every, most)
        return replace(trace, energies=self.energy(trace.states))

    def repeat(self, run: SingleRun, log: Log) -> Run:
        """Replay one probe's run exactly, recording its changes in the log."""
        starts = run.start[None]
        return self.settle(starts, run.dynamics, self.streams(starts, run.dynamics), log)

    def check_explainable(self, dynamics: Dynamics, steps: Integers) -> None:
        """Raise an error if `explain` does not apply, or runs of these steps are too long."""
        raise AssocError(
            f"`explain=` works through a weight matrix, and a {self.model} network has none. "
            "`trace=` shows each step, with the overlap with every stored pattern."
        )

    def explain(self, run: SingleRun) -> list[NeuronUpdate]:
        """Return every update of a run that `check_explainable` lets through."""
        return []

    # What a user calls

    def recall(
        self,
        probes: Patterns | ArrayLike | None = None,
        *,
        y: Patterns | ArrayLike | None = None,
        only: Iterable[str] | str | None = None,
        expect: Iterable[object] | str | bool | None = None,
        reject: float | None = None,
        mask: Patterns | ArrayLike | None = None,
        noise: float | None = None,
        flips: int | None = None,
        erase: float | None = None,
        cover: float | None = None,
        gaussian: float | None = None,
        update: Update | None = None,
        order: Sequence[int] | None = None,
        tie: Tie | None = None,
        max_steps: int | None = None,
        temperature: float | None = None,
        gain: float | None = None,
        clamp: bool = False,
        reverse: bool = False,
        seed: int = 0,
    ) -> "Recall":
        """Corrupt the probes as asked, and run each to rest.

        Args:
            probes: patterns, or an array with a probe per row, or one bitmap. NaN and masked cells
                are unknown. By default they are the stored patterns.
            y: a BAM's Y side, to present with each probe or alone.
            only: the names of the probes to use, or a range of their numbers, such as "1:15".
            expect: the stored pattern or class that every probe should reach, or a list or range
                with one for each. By default a probe should reach the one that it came from, or
                shares a target, class or name with. With False, names say nothing.
            reject: reject a result whose probe differs from it in more than this share of cells.
            mask: a picture, or one for each probe, that is on where the probe is unknown.
            noise, flips: flip exactly this share of the cells, or this many.
            erase, cover: make this share of the cells unknown, or a band of this share of the rows.
            gaussian: add Gaussian noise to shades, where black is 0 and white is 1.
            update: graded, steepest, async, sequential, random, sync or metropolis.
            order: the neurons, numbered from 1, in the order that a sequential sweep takes them.
            tie: what a neuron does when its field equals its threshold: keep, plus or minus.
            max_steps: stop each run after this many steps.
            temperature: above 0, neurons follow their fields only by chance.
            gain: make each neuron take tanh(gain * field). Probes may then hold fractions.
            clamp: never change a probe's known cells.
            reverse: present the probes to a BAM's Y layer.
            seed: the seed of the corruption, of random orders and of the temperature.

        Returns:
            A `Recall`, whose `states`, `outcomes` and `matches` have an entry for each probe.

        >>> import assoc_cli as assoc
        >>> network = assoc.train(assoc.read_patterns("letters.yaml"), rule="hebb")
        >>> network.recall(noise=0.1).matches
        ['A', 'B', 'C']
        """
        from .recall.result import recall  # a layer above, as it judges what a network does

        dynamics = Dynamics(
            update=update,
            order=None if order is None else tuple(order),
            tie=tie,
            max_steps=max_steps,
            temperature=temperature,
            gain=gain,
            clamp=clamp,
            reverse=reverse,
            seed=seed,
        )
        corruption = Corruption(
            noise=noise, flips=flips, erase=erase, cover=cover, gaussian=gaussian
        )
        return recall(
            self,
            probes,
            corruption,
            dynamics,
            y=y,
            mask=mask,
            only=only,
            expect=expect,
            reject=reject,
        )

    def __repr__(self) -> str:
        return f"<{self.describe()}, {self.patterns.describe()}>"


def damage(
    network: Network,
    *,
    cut: float | None = None,
    weight_noise: float | None = None,
    asymmetric: bool = False,
    seed: int = 0,
) -> Network:
    """Return a damaged copy of a network.

    Args:
        cut: set exactly this share of the links to zero.
        weight_noise: add Gaussian noise of this many times the links' root mean square.
        asymmetric: damage each direction of a link on its own, which leaves no energy.
    """
    return network.damaged(Damage(cut=cut, weight_noise=weight_noise, asymmetric=asymmetric), seed)
