"""Grey and colour pictures, and real vectors, exactly as they were given.

Each keeps its own size, channels and type of number, so that it can be given back pixel for pixel.
A network compares them in one `frame`: their own shape, unless they are large or differ.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .arrays import Cells, Floats, Integers, Mask, Numbers, Shape, States
from .errors import AssocError, counted
from .preparation import touched
from .resizing import PictureShape, common_shape, resized
from .spaces import Continuous
from .threads import thread_pool

MAX_BYTES = 10**9
"""The most bytes of pictures in one set."""

LARGEST = 1e100  # The sum of the squares of such values is still a float.

FRAME_PIXELS = 64 * 64, 512 * 512  # Larger pictures get a frame of a size between these,
FRAME_VALUES = 2**27  # at which the whole set has at most this many values.

_IMAGE_TYPES = (np.uint8, np.uint16)  # the types in which an image file holds shades


@dataclass(frozen=True, eq=False)
class Shades:
    """The real values of a set of patterns.

    Attributes:
        pictures: each is (rows, columns, channels), and a vector is one row of one channel. They
            are one array if they are alike, and else a list. NaN is unknown.
        black, white: the ends of the scale of floats and of vectors. A picture of `uint8` or
            `uint16` has the whole range of its type instead.
    """

    pictures: Any
    black: float = 0
    white: float = 1

    @classmethod
    def of(cls, stacks: Sequence[Numbers]) -> Self:
        """Join stacks of (count, rows, columns), or with a last axis of channels."""
        check_fits(sum(stack.nbytes for stack in stacks))
        stacks = [_with_channels(stack) for stack in stacks]
        if len({(stack.shape[1:], stack.dtype) for stack in stacks}) == 1:
            stacks = [np.concatenate(stacks)] if len(stacks) > 1 else stacks
        lengths = {stack.shape[2] if _are_vectors(stack) else 0 for stack in stacks}
        if len(lengths) > 1:
            raise AssocError(
                "Vectors must all have one length, and cannot stand beside pictures. "
                "To fold them into pictures, give `shape=`."
            )
        if len({stack.dtype for stack in stacks}) > 1 and _are_vectors(stacks[0]):
            stacks = [np.concatenate(stacks)]
        pictures = stacks[0] if len(stacks) == 1 else [each for stack in stacks for each in stack]
        return cls(pictures, *_scale(stacks))

    @classmethod
    def of_cells(cls, bitmaps: Cells) -> Self:
        """Draw bitmaps in black on white. Vectors keep their +1 and -1."""
        return cls.of([from_cells(bitmaps)])

    @property
    def stacks(self) -> list[Numbers]:
        """The pictures, in as few arrays as their order allows without a copy."""
        is_stack = isinstance(self.pictures, np.ndarray)
        return [self.pictures] if is_stack else [each[None] for each in self.pictures]

    def __len__(self) -> int:
        return len(self.pictures)

    def take(self, rows: Sequence[int]) -> Self:
        """Return the pictures at these positions, on the same scale."""
        if isinstance(self.pictures, np.ndarray):
            return replace(self, pictures=self.pictures[list(rows)])
        return self.with_pictures([self.pictures[row] for row in rows])

    def with_pictures(self, pictures: Sequence[Numbers]) -> Self:
        """Return other pictures on the same scale."""
        are_alike = len({(each.shape, each.dtype) for each in pictures}) == 1
        is_stack = are_alike or (bool(pictures) and self.is_vector)
        return replace(self, pictures=np.array(pictures) if is_stack else list(pictures))

    # What they are

    @cached_property
    def shapes(self) -> set[PictureShape]:
        """The different shapes among them."""
        return {stack.shape[1:] for stack in self.stacks}

    @property
    def is_vector(self) -> bool:
        return isinstance(self.pictures, np.ndarray) and _are_vectors(self.pictures)

    @property
    def nbytes(self) -> int:
        return sum(stack.nbytes for stack in self.stacks)

    @property
    def shape(self) -> Shape:
        """The rows and columns of each, or if they differ, of a typical one."""
        sides = sorted(stack.shape[1:3] for stack in self.stacks)
        return sides[len(sides) // 2] if sides else (1, 1)

    @cached_property
    def space(self) -> Continuous:
        """The space of their states, whose shape is the frame."""
        if self.is_vector:
            return Continuous(self.shape, 1, self.black, self.white)
        shapes = [picture.shape for picture in self.pictures]
        rows, columns, channels = common_shape(shapes, *FRAME_PIXELS, FRAME_VALUES)
        return Continuous((rows, columns), channels)

    @property
    def are_resized(self) -> bool:
        """Whether their states have another shape than they do."""
        return self.shapes != {self.space.frame}

    def describe(self) -> str:
        """Say what they are, as in '3 colour pictures of 32x32'."""
        if self.is_vector:
            return f"{counted(len(self), 'vector')} of {counted(self.shape[1], 'value')}"
        kinds = sorted({"colour" if channels > 1 else "grey" for _, _, channels in self.shapes})
        sides = {f"{rows}x{columns}" for rows, columns, _ in self.shapes}
        size = sides.pop() if len(sides) == 1 else "mixed sizes"
        return f"{counted(len(self), ' and '.join(kinds) + ' picture')} of {size}"

    def digests(self) -> Iterator[bytes]:
        """Yield for each picture a few bytes that only its equals share."""
        for picture in self.pictures:
            yield hashlib.sha256(f"{picture.shape}".encode() + picture.tobytes()).digest()

    def unknown_counts(self) -> list[int]:
        """Count the unknown pixels of each."""
        counts = (
            np.isnan(stack).any(axis=3).sum(axis=(1, 2))
            if stack.dtype.kind == "f"
            else [0] * len(stack)
            for stack in self.stacks
        )
        return [int(count) for part in counts for count in part]

    # To states and back

    def values(self, pictures: Numbers) -> Floats:
        """Scale some of these pictures to floats from 0 to 1. Vectors keep their numbers."""
        if pictures.dtype in _IMAGE_TYPES:
            white = 1 if self.is_vector else np.iinfo(pictures.dtype).max
            return np.divide(pictures, white, dtype=np.float32)
        if self.is_vector or (self.black, self.white) == (0, 1):
            return pictures
        return (pictures - self.black) / (self.white - self.black)

    def as_given(self, values: Floats, like: Numbers) -> Numbers:
        """Scale `values` back, to the dtype of `like`, or to floats if any is unknown."""
        if like.dtype in _IMAGE_TYPES and not np.isnan(values).any():
            white = np.iinfo(like.dtype).max
            levels = values if self.is_vector else values * white
            return np.rint(levels).clip(0, white).astype(like.dtype)
        if not self.is_vector:
            values = self.black + values * (self.white - self.black)
        return values.astype(np.result_type(like.dtype, np.float32), copy=False)

    def stretched(self, picture: Numbers, shape: PictureShape) -> Floats:
        """Resize one of these pictures, and scale it as `values` does."""
        return resized([self.values(picture)], shape)[0]

    def states(self, frame: PictureShape) -> States:
        """Return a state for each, in this frame. Pictures of bytes stay bytes."""
        are_bytes = all(stack.dtype == np.uint8 for stack in self.stacks)
        if isinstance(self.pictures, np.ndarray) and self.shapes == {frame}:
            stack = self.pictures if are_bytes else self.values(self.pictures)
            return stack.reshape(len(self), math.prod(frame))
        states = np.empty((len(self), math.prod(frame)), np.uint8 if are_bytes else np.float32)
        with thread_pool(lambda picture: self.stretched(picture, frame).ravel()) as stretch:
            for state, values in zip(states, stretch(self.pictures), strict=True):
                state[:] = np.rint(255 * values) if are_bytes else values
        return states

    def masked(self, masks: Sequence[Mask]) -> Self:
        """Make unknown the pixels that each picture's mask touches, once stretched over it."""
        pictures = []
        for picture, mask in zip(self.pictures, masks, strict=True):
            is_unknown = touched(mask, picture.shape[:2])[..., None]
            values = np.where(is_unknown, np.nan, self.values(picture))
            pictures.append(self.as_given(values, picture))
        return self.with_pictures(pictures)

    def as_probes_for(self, stored: "Shades") -> "Shades":
        """Check that these can be probes for the `stored` patterns, and choose their scale.

        They take the stored black and white, as noise moves their own extremes. Against pictures
        from 0 to 1, floats are taken to run to 1, 255 or 65535, by their mean size.
        """
        probes, (rows, columns) = self, stored.shape
        if stored.is_vector and self.shapes != stored.shapes:
            raise AssocError(f"The network takes vectors of {columns:,}, not {self.describe()}.")
        if self.is_vector and not stored.is_vector:
            if self.shape[1] not in (rows * columns, rows * columns * 3):
                raise AssocError(
                    f"The network takes pictures, or rows of {rows}x{columns} pixels, and not "
                    f"{self.describe()}."
                )
            probes = Shades(self.pictures.reshape(len(self), rows, columns, -1))
        floats = [stack for stack in probes.stacks if stack.dtype.kind == "f"]
        if floats and not stored.is_vector and (stored.black, stored.white) == (0, 1):
            # Bytes with noise added are floats from 0 to 255, and no picture from 0 to 1 is so big.
            typical = max(float(np.nansum(np.abs(stack))) / stack.size for stack in floats)
            white = next((top for top in (1, 255) if typical < 2 * top), 65535)
            return replace(probes, black=0, white=white)
        return replace(probes, black=stored.black, white=stored.white)


def check_fits(nbytes: int) -> None:
    """Refuse a set of more bytes than a weight file holds."""
    if nbytes > MAX_BYTES:
        raise AssocError(
            f"These pictures take more than the limit of {MAX_BYTES / 1e9:g} GB, at a byte for "
            "each channel of each pixel, or more for floats. Use fewer, or shrink with `shape=`."
        )


def from_cells(bitmaps: Cells) -> Numbers:
    """Return bitmaps as black ink on white, or vectors as +1 and -1."""
    is_vector = bitmaps.shape[1] == 1
    if bitmaps.all() and not is_vector:
        return (bitmaps < 0) * np.uint8(255)
    return np.array([np.nan, 1, -1] if is_vector else [np.nan, 0, 1], np.float32)[bitmaps]


def as_bytes(values: Floats) -> Integers:
    """Round shades from 0 to 1 to 8 bits. What is unknown becomes black."""
    return np.rint(255 * np.nan_to_num(values).clip(0, 1)).astype(np.uint8)


def as_stack(array: Numbers, like: Shades | None = None) -> Numbers:
    """Give an array the axes (count, rows, columns), and channels if it has them.

    A 2-D array has a pattern in each row, unless it has about the proportions of the stored
    pictures, `like`. A 3-D array is a stack of grey pictures, unless it looks like one in colour.
    """
    if array.ndim == 2 and like is not None and not like.is_vector:
        (rows, columns), (height, width) = like.shape, array.shape
        is_flattened = width in (rows * columns, rows * columns * 3)
        is_in_proportion = any(1 / 2 < (height * c) / (width * r) < 2 for r, c, _ in like.shapes)
        return array[None] if is_in_proportion and not is_flattened else array[:, None]
    if array.ndim == 3:
        is_one = array.shape[2] == 3 and array.shape[1] >= 8  # too narrow for a stack of greys
        if like is not None and array.shape[2] in ((3,) if like.is_vector else (1, 3, 4)):
            is_one = array.shape[1:] != like.shape
        return array[None] if is_one else array
    return array.reshape(-1, 1, array.shape[-1]) if array.ndim < 3 else array


def _with_channels(stack: Numbers) -> Numbers:
    stack = stack[..., None] if stack.ndim == 3 else stack
    if stack.ndim != 4 or stack.shape[3] not in (1, 3):
        raise AssocError(
            "Shades are a (count, values), (count, rows, columns) or (count, rows, columns, 3) "
            f"array, not {stack.shape}. Put the colours last, and leave out any alpha."
        )
    if stack.dtype in _IMAGE_TYPES:
        return stack
    return stack.astype(np.float32 if stack.itemsize <= 4 else np.float64, copy=False)


def _are_vectors(stack: Numbers) -> bool:
    return bool(stack.shape[1] == stack.shape[3] == 1)


def _scale(stacks: Sequence[Numbers]) -> tuple[float, float]:
    """Choose black and white: 0 and 1, or 0 and 255, if the values suit that, or their extremes."""
    is_vector = _are_vectors(stacks[0])
    scaled = [stack for stack in stacks if is_vector or stack.dtype.kind == "f"]
    low, high = (
        float(extreme.reduce([extreme.reduce(stack, None, initial=0) for stack in scaled] or [0]))
        for extreme in (np.fmin, np.fmax)
    )
    if max(-low, high) > LARGEST:
        raise AssocError(f"A value is infinite, or over {LARGEST:g}. Write an unknown one as NaN.")
    if low == high or (not is_vector and low > -0.1 and high < 1.1):  # as resampling overshoots
        return 0, 1
    return (0, 255) if low == 0 and 128 <= high <= 255 else (low, high)
