"""The options of a run. No NumPy here, so that the help text can name them cheaply."""

from dataclasses import dataclass
from typing import Literal, get_args

from ..errors import AssocError, check_choice, check_range

Update = Literal["steepest", "async", "sequential", "random", "sync"]
Tie = Literal["keep", "plus", "minus"]

MAX_STEPS = 10**12


@dataclass(frozen=True, kw_only=True)
class Dynamics:
    """How a network is run. `Network.resolve` fills in what is left as None.

    Attributes:
        update: which neuron goes next.
        tie: what a neuron does when its field equals its threshold.
        max_steps: flips under `steepest`, else sweeps.
        temperature: above 0, a neuron turns on with probability 1 / (1 + exp(-2 h / T)).
        seed: for random orders and temperature.
    """

    update: Update | None = None
    tie: Tie | None = None
    max_steps: int | None = None
    temperature: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("--update", self.update, get_args(Update))
        check_choice("--tie", self.tie, get_args(Tie))
        check_range("--max-steps", self.max_steps, 1, MAX_STEPS)
        check_range("--temperature", self.temperature, 0, 1e9)
        check_range("--seed", self.seed, 0, 2**63 - 1)
        if self.temperature and self.update == "steepest":
            raise AssocError(
                "--update steepest always goes downhill, so it has no temperature. "
                "Use async, sequential, random or sync."
            )

    @property
    def deterministic(self) -> bool:
        """Whether a state alone decides the next one, so that a repeat proves a cycle."""
        return self.update not in ("async", "random") and not self.temperature

    @property
    def sweeps(self) -> int:
        """A rough measure of a resolved run's length: a warm one goes on to its limit."""
        return (self.max_steps or 1) if self.temperature else 1
