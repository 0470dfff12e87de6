"""The options of a run. No NumPy here, so that the help text can name them cheaply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from ..errors import AssocError, check_choice, check_count, check_range

Update = Literal["graded", "steepest", "async", "sequential", "random", "sync", "metropolis"]
Tie = Literal["keep", "plus", "minus"]

GAIN_UPDATES = ("async", "sequential", "random", "sync")
"""The orders that tanh neurons can take."""

WARM_UPDATES = (*GAIN_UPDATES, "metropolis")
"""The orders that can run under a temperature."""

MAX_STEPS = 10**12


@dataclass(frozen=True, kw_only=True)
class Dynamics:
    """How a network is run. `Network.resolve` fills in what is left as None.

    Attributes:
        update: which neuron goes next.
        tie: what a neuron does when its field equals its threshold.
        max_steps: the most flips under `steepest`, passes and flips under `graded`, or sweeps.
        temperature: above 0, a neuron turns on with probability 1 / (1 + exp(-2 h / T)).
        seed: for random orders and temperature.
        order: the neurons, numbered from 1, in the order that `sequential` takes them.
        clamp: whether a probe's known cells never change.
        reverse: whether the probe is presented to the last layer instead of the first.
        gain: if given, a neuron takes tanh(gain * h), and not the sign of h.
    """

    update: Update | None = None
    tie: Tie | None = None
    max_steps: int | None = None
    temperature: float | None = None
    seed: int = 0
    order: Sequence[int] | None = None
    clamp: bool = False
    reverse: bool = False
    gain: float | None = None

    def __post_init__(self) -> None:
        check_choice("update", self.update, get_args(Update))
        check_choice("tie", self.tie, get_args(Tie))
        check_count("max_steps", self.max_steps, 1, MAX_STEPS)
        check_range("temperature", self.temperature, 0, 1e9)
        check_count("seed", self.seed, 0, 2**63 - 1)
        if self.temperature and self.update not in (None, *WARM_UPDATES):
            raise AssocError(
                f'`update="{self.update}"` leaves nothing to chance, so it has no temperature. '
                "Use async, sequential, random, sync or metropolis."
            )
        check_range("gain", self.gain, 1e-9, 1e9)
        if self.gain and (self.temperature or self.tie):
            raise AssocError(
                f"`{'tie' if self.tie else 'temperature'}=` is for two-state neurons, and `gain=` "
                "makes them continuous. Give one of them."
            )
        if self.gain and self.update not in (None, *GAIN_UPDATES):
            raise AssocError(
                f'`update="{self.update}"` has no `gain=`. Use async, sequential, random or sync.'
            )
        if self.order is not None and self.update not in (None, "sequential"):
            raise AssocError(f'`order=` is for `update="sequential"`, not {self.update}.')

    @property
    def deterministic(self) -> bool:
        """Whether a state alone decides the next one, so that a repeat proves a cycle."""
        return self.update not in ("async", "random", "metropolis") and not self.temperature

    @property
    def is_in_cold_sweeps(self) -> bool:
        """Whether each step is a sweep of single updates, with no temperature."""
        return self.update in WARM_UPDATES and self.update != "sync" and not self.temperature

    @property
    def sweeps(self) -> int:
        """Estimate a run's sweeps: the step limit under a temperature, and otherwise 1."""
        return (self.max_steps or 1) if self.temperature else 1


def with_defaults(
    asked: Dynamics, update: Update, tie: Tie, *, neurons: int, descends: bool
) -> Dynamics:
    """Fill in what was not asked for, from a network's own `update` and `tie`."""
    if asked.order is not None:
        if sorted(asked.order) != list(range(1, neurons + 1)):
            raise AssocError(f"`order=` must list each neuron from 1 to {neurons:,} once.")
        update = "sequential"
    if asked.gain:
        update = asked.update or (update if update in GAIN_UPDATES else "async")
        return replace(asked, update=update, max_steps=asked.max_steps or 1000, temperature=0.0)
    if asked.temperature:
        if asked.tie:
            raise AssocError("`tie=` has no meaning under a temperature: chance decides.")
        update = asked.update or (update if update in WARM_UPDATES else "async")
        return replace(asked, update=update, max_steps=asked.max_steps or 1000)
    update = asked.update or update
    limit = 10**9 if descends else 1000 * (1 if update in WARM_UPDATES else neurons)
    return replace(
        asked,
        update=update,
        tie=asked.tie or tie,
        max_steps=asked.max_steps or limit,
        temperature=0.0,
    )
