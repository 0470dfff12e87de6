"""The state spaces: what a network's states hold, and so how they are corrupted and compared.

A batch has a flattened state in each row. Masks and counts have a column for each cell, which in
a colour picture is a pixel with all its channels.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .arrays import Cells, Floats, Mask, Shape, States, overlaps, row_blocks
from .errors import AssocError

TOLERANCE = 0.1
"""Two shades differ if they are further apart than this share of the way from black to white."""

BLOCK_VALUES = 2**22  # Stored states are turned into floats this many values at a time.


class Space(ABC):
    """What the judge, the trial and the reports need to know about states."""

    is_discrete: ClassVar[bool]
    """Whether cells are on or off, so that states can be listed and flipped one by one."""

    def values(self, states: States) -> States:
        """Return the numbers that the states stand for."""
        return states

    # Corrupting

    @abstractmethod
    def flipped(self, states: States, cells: Mask, rng: "np.random.Generator") -> States:
        """Return the states with these cells set wrong."""

    @abstractmethod
    def erased(self, states: States, cells: Mask) -> States:
        """Return the states with these cells unknown."""

    @abstractmethod
    def with_gaussian(self, states: States, sd: float, rng: "np.random.Generator") -> States:
        """Return the states with Gaussian noise added."""

    # Comparing

    @abstractmethod
    def known(self, states: States) -> Mask:
        """Mark the cells that are known."""

    @abstractmethod
    def differences(self, states: States, others: States) -> Mask:
        """Mark the cells in which each state differs from the other in its row, or is unknown."""

    @abstractmethod
    def overlaps(self, states: States, others: States) -> Floats:
        """Return each state's overlap with the other in its row, from -1 to 1."""

    @abstractmethod
    def overlap_table(self, states: States, stored: States) -> Floats:
        """Return every state's overlap with every stored pattern."""

    # Drawing

    @abstractmethod
    def brightness(self, states: States) -> Floats:
        """Return each value on the scale that it is drawn on: -1 to 1, with 0 for unknown."""


class Bipolar(Space):
    """Cells that are +1, -1, or 0 for unknown. All its arithmetic is exact."""

    is_discrete = True

    def flipped(self, states: Cells, cells: Mask, rng: "np.random.Generator") -> Cells:
        return states * (1 - 2 * cells.view(np.int8))

    def erased(self, states: Cells, cells: Mask) -> Cells:
        return states * ~cells

    def with_gaussian(self, states: Cells, sd: float, rng: "np.random.Generator") -> Cells:
        raise AssocError(
            "`gaussian=` is for shades, and these cells are on or off. Flip them with `noise=`, "
            'or train with `model="continuous"`.',
            "gaussian",
        )

    def known(self, states: Cells) -> Mask:
        return states != 0

    def differences(self, states: Cells, others: Cells) -> Mask:
        return states != others

    def overlaps(self, states: Cells, others: Cells) -> Floats:
        return (states * others).sum(axis=1, dtype=np.int32) / states.shape[1]

    def overlap_table(self, states: Cells, stored: Cells) -> Floats:
        return overlaps(states, stored).astype(np.float64) / states.shape[1] + 0.0

    def brightness(self, states: States) -> Floats:
        return states


BIPOLAR = Bipolar()


@dataclass(frozen=True)
class Continuous(Space):
    """Real values, with NaN for unknown.

    A picture's values are floats from 0 for black to 1 for white, or bytes that stand for those.
    A vector keeps its own numbers, and `black` and `white` are the ends of their range.
    """

    is_discrete = False

    shape: Shape
    channels: int = 1
    black: float = 0
    white: float = 1

    @property
    def is_vector(self) -> bool:
        return self.shape[0] == self.channels == 1

    @property
    def frame(self) -> tuple[int, int, int]:
        """The rows, columns and channels of a state."""
        return *self.shape, self.channels

    def values(self, states: States) -> Floats:
        """Return the states as floats."""
        if states.dtype.kind == "f":
            return states
        return np.divide(states, 1 if self.is_vector else 255, dtype=np.float32)

    def directions(self, states: States, dtype: type[np.floating] = np.float64) -> Floats:
        """Scale the states to length 1, with 0 for unknown. A picture is first centred."""
        values = self.values(states).astype(dtype)
        is_unknown = np.isnan(values)
        values[is_unknown] = 0
        if not self.is_vector:
            known = values.shape[1] - is_unknown.sum(axis=1, keepdims=True)
            values -= values.sum(axis=1, keepdims=True, dtype=float) / known.clip(1)
            values[is_unknown] = 0
        lengths = np.sqrt(np.vecdot(values, values))[:, None]
        # A picture of one shade is now only rounding error, and stays 0.
        values /= np.where(lengths > (0 if self.is_vector else 1e-4), lengths, np.inf)
        return values

    def flipped(self, states: States, cells: Mask, rng: "np.random.Generator") -> Floats:
        """Set the cells to black or white at random: salt and pepper."""
        values, cells = self._by_cell(states).copy(), cells & self.known(states)
        values[cells] = rng.choice([self.black, self.white], (int(cells.sum()), 1))
        return values.reshape(states.shape)

    def erased(self, states: States, cells: Mask) -> Floats:
        return np.where(cells[..., None], np.nan, self._by_cell(states)).reshape(states.shape)

    def with_gaussian(self, states: States, sd: float, rng: "np.random.Generator") -> Floats:
        """Add noise on the scale where black is 0 and white is 1, and clip to that."""
        if not sd:
            return states
        values, noise = self.values(states), rng.standard_normal(states.shape, np.float32)
        spread = values.dtype.type(sd * (self.white - self.black))
        return (values + spread * noise).clip(self.black, self.white)

    def known(self, states: States) -> Mask:
        return self._in_every_channel(states == states)  # NaN alone is unequal to itself.

    def differences(self, states: States, others: States) -> Mask:
        gaps = np.abs(self.values(states) - self.values(others))
        return ~self._in_every_channel(gaps <= TOLERANCE * (self.white - self.black))

    def overlaps(self, states: States, others: States) -> Floats:
        """Return the correlation of pictures, or the cosine of vectors."""
        cosines = np.vecdot(self.directions(states), self.directions(others)).round(9)
        return np.where((self.values(states) == self.values(others)).all(axis=1), 1.0, cosines)

    def overlap_table(self, states: States, stored: States) -> Floats:
        directions, height = self.directions(states), max(1, BLOCK_VALUES // stored.shape[1])
        blocks = (stored[rows] for rows in row_blocks(len(stored), height))
        return np.hstack([directions @ self.directions(each).T for each in blocks]).round(9) + 0.0

    def brightness(self, states: States) -> Floats:
        shades = (self.values(states) - self.black) / (self.white - self.black)
        return np.nan_to_num(2 * shades.clip(0, 1) - 1)

    def _by_cell(self, states: States) -> Floats:
        """Return the values as (count, cells, channels)."""
        return self.values(states).reshape(len(states), -1, self.channels)

    def _in_every_channel(self, marks: Mask) -> Mask:
        """Mark the cells whose values are all marked."""
        return np.logical_and.reduce([marks[:, c :: self.channels] for c in range(self.channels)])
