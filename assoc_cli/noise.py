"""Noise and random patterns: flips, erasures, covered bands, random sets and mixtures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Cells, Numbers, Shape, States, as_cells
from .errors import AssocError, check_count, check_range, counted
from .patterns import MAX_CELLS, Patterns, as_patterns, as_shape
from .shades import Shades
from .spaces import BIPOLAR, Continuous, Space


class Purpose(IntEnum):
    """Keeps the random numbers of different jobs apart, though they share one seed."""

    PATTERNS, TARGETS, NOISE, DAMAGE, STARTS = range(1, 6)


def generator(seed: int, purpose: Purpose, *keys: int) -> "np.random.Generator":
    """Return the random numbers for one purpose and one set of keys."""
    check_count("seed", seed, 0, 2**63 - 1)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose, *keys)))


def share_of(share: float, total: int) -> int:
    """Take a share of a count, reading it as a decimal and rounding half up.

    >>> share_of(0.15, 70)
    11
    """
    return int((Decimal(str(share)) * total).to_integral_value(ROUND_HALF_UP))


@dataclass(frozen=True, kw_only=True)
class Corruption:
    """What is done to a pattern to make a probe.

    Attributes:
        noise: flip exactly this share of the cells.
        flips: flip exactly this many.
        erase: make this share unknown, among the cells that are not flipped.
        cover: make a band of this share of the rows unknown, at a random height.
        gaussian: first add noise of this standard deviation to shades, and clip them.
    """

    noise: float | None = None
    flips: int | None = None
    erase: float | None = None
    cover: float | None = None
    gaussian: float | None = None

    def __post_init__(self) -> None:
        for name in ("noise", "erase", "cover"):
            check_range(name, getattr(self, name), 0, 1)
        check_range("gaussian", self.gaussian, 0, 1000)
        if self.noise is not None and self.flips is not None:
            raise AssocError("`noise=` and `flips=` say the same thing. Give one of them.")

    def counts(self, size: int) -> tuple[int, int]:
        """Count how many of `size` cells are flipped, and how many erased."""
        check_count("flips", self.flips, 0, size)
        flips, erased = (
            self.flips or share_of(self.noise or 0, size),
            share_of(self.erase or 0, size),
        )
        if flips + erased > size:
            raise AssocError(
                f"Cannot flip {flips} and erase {erased} of {counted(size, 'cell')}. Ask for fewer."
            )
        return flips, erased

    def of(self, patterns: Patterns, seed: int) -> Patterns:
        """Return a corrupted copy of each pattern, under the same name."""
        if self == Corruption():
            return patterns
        rng = generator(seed, Purpose.NOISE)
        if patterns.shades is not None:
            return patterns.with_shades(self._of_shades(patterns.shades, rng))
        return replace(patterns, cells=self.apply(patterns.cells, patterns.shape, rng))

    def _of_shades(self, shades: Shades, rng: "np.random.Generator") -> Shades:
        """Corrupt each picture at its own size."""
        pictures: list[Numbers] = []
        for stack in shades.stacks:
            _, rows, columns, channels = stack.shape
            space = shades.space if shades.is_vector else Continuous((rows, columns), channels)
            for part in np.array_split(stack, min(len(stack), 1 + stack.size // 2**22)):
                values = shades.values(part).reshape(len(part), -1)
                corrupted = self.apply(values, space.shape, rng, space)
                pictures += [*shades.as_given(corrupted.reshape(part.shape), part)]
        return shades.with_pictures(pictures)

    def apply(
        self, states: States, shape: Shape, rng: "np.random.Generator", space: Space = BIPOLAR
    ) -> States:
        """Return a corrupted copy of each row."""
        size = shape[0] * shape[1]
        flips, erased = self.counts(size)
        if self.gaussian is not None:
            states = space.with_gaussian(states, self.gaussian, rng)
        if flips or erased:
            flipped, touched = _choose(~space.known(states), rng, flips, flips + erased)
            states = space.flipped(states, flipped, rng) if flips else states
            states = space.erased(states, touched & ~flipped) if erased else states
        if self.cover:
            lines = shape[0] if shape[0] > 1 else shape[1]  # a vector is covered along its length
            height = share_of(self.cover, lines)
            offsets = np.arange(lines) - rng.integers(lines - height + 1, size=(len(states), 1))
            covered = (offsets >= 0) & (offsets < height)
            states = space.erased(states, np.repeat(covered, size // lines, axis=1))
        return states


def corrupt(
    patterns: Patterns | ArrayLike,
    *,
    noise: float | None = None,
    flips: int | None = None,
    erase: float | None = None,
    cover: float | None = None,
    gaussian: float | None = None,
    seed: int = 0,
) -> Patterns:
    """Return a corrupted copy of each pattern, under the same name.

    Args:
        patterns: patterns, or a (P, N) or (P, rows, columns) array.
        noise, flips: flip exactly this share of the cells, or this many.
        erase, cover: make this share of the cells unknown, or a band of this share of the rows.
        gaussian: add Gaussian noise, where black is 0 and white is 1. An array then holds shades.
    """
    corruption = Corruption(noise=noise, flips=flips, erase=erase, cover=cover, gaussian=gaussian)
    return corruption.of(as_patterns(patterns, shades=gaussian is not None), seed)


def random_cells(count: int, size: int, rng: "np.random.Generator", on: float | None) -> Cells:
    """Draw unbiased random patterns, or patterns with exactly the share `on` of cells on.

    With the same generator, a larger `count` gives the same first rows.
    """
    check_range("on", on, 0, 1)
    if count * size > MAX_CELLS:
        raise AssocError(
            f"{counted(count, 'pattern')} of {counted(size, 'cell')} pass the limit of "
            f"{MAX_CELLS:,} cells in a set. Ask for fewer or smaller ones."
        )
    if on is None:
        lit = rng.integers(2, size=(count, size), dtype=np.bool_)
    else:
        (lit,) = _choose(np.zeros((count, size), np.bool_), rng, share_of(on, size))
    return as_cells(lit)


def random_patterns(
    count: int,
    shape: Shape | int,
    *,
    on: float | None = None,
    seed: int = 0,
    purpose: Purpose = Purpose.PATTERNS,
) -> Patterns:
    """Make random patterns, by fair coin flips or with exactly the share `on` of cells on."""
    rows, columns = as_shape(shape)
    check_count("count", count, 1, MAX_CELLS)
    cells = random_cells(count, rows * columns, generator(seed, purpose), on)
    return Patterns(cells, (rows, columns), (None,) * count, source=f"random seed {seed}")


def mixture(patterns: Patterns, names: Sequence[str]) -> Patterns:
    """Take the sign of the named patterns' sum. A cell whose sum is zero is unknown.

    A name may have a sign before it, as in A, -B, C, unless a pattern has that very name.
    """
    total, formula = np.zeros((1, patterns.size), np.int64), ""
    for term in names:
        is_signed = len(term) > 1 and term[0] in "+-" and term not in patterns
        sign, name = (term[0], term[1:]) if is_signed else ("+", term)
        total += (1 if sign == "+" else -1) * patterns.only(name).cells.sum(axis=0)
        formula += term if is_signed or not formula else f"+{term}"
    cells = np.sign(total).astype(np.int8)
    return Patterns(
        cells,
        patterns.shape,
        (formula,),
        source=patterns.source,
        column_names=patterns.column_names,
    )


def _choose(
    avoid: NDArray[np.bool_], rng: "np.random.Generator", *counts: int
) -> list[NDArray[np.bool_]]:
    """For each count, mark that many random cells in each row. Larger masks contain smaller ones.

    Each cell draws a key, and the lowest keys win. A key's low bits are its column, so none are
    equal; its top bit puts the cells to `avoid` last.
    """
    size = avoid.shape[1]
    dtype, bits = (np.uint32, 32) if size <= 2048 else (np.uint64, 64)
    keys: NDArray[Any] = rng.integers(2 ** (bits - 1), size=avoid.shape, dtype=dtype)
    keys &= dtype(2**bits - 2 ** size.bit_length())
    keys |= np.arange(size, dtype=dtype)
    if avoid.any():
        keys[avoid] |= dtype(2 ** (bits - 1))
    masks = {
        count: keys <= np.partition(keys, count - 1)[:, count - 1, None]
        if count
        else np.zeros_like(avoid)
        for count in set(counts)
    }
    return [masks[count] for count in counts]
