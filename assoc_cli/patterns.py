"""Named bitmaps: what every reader makes, and every rule and network takes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .arrays import Cells, Mask, Numbers, Shape, as_cells
from .display import Displayable
from .errors import AssocError, check_count, counted, listed, suggestion
from .labels import are_classes, as_label, column_order, positions_of
from .preparation import Preparation
from .shades import MAX_BYTES, Shades, as_stack, check_fits

MAX_CELLS = 200_000_000
"""The most cells in one set, over all its patterns."""


@dataclass(frozen=True, eq=False, repr=False)
class Patterns(Displayable):
    """P bitmaps of one shape, each with an optional name, class and BAM target.

    Make a set with `Patterns.from_array` or `read_patterns`. It is indexed by position, name, slice
    or mask, and every part of it is a set too. Two sets join with `+`, and `numpy.asarray` gives a
    pattern per row.

    Attributes:
        cells: a flattened bitmap per row.
        shape: rows and columns; a vector is one row.
        labels: the names that were given, with None where there was none. They may repeat.
        targets: the other side of a BAM, a row per pattern, of `target_shape`.
        source: where the set came from, in words for a report.
        notes: what a reader had to assume, such as padding.
        classes: each pattern's class. If at least half share their names, these are the names. They
            are all of one type: text, or the int, float or bool that Python gave.
        numbers: each pattern's place in the set that it was taken from, counted from 1.
        preparation: how its pictures were made into cells, which is done to its probes too.
        column_names: the heading of each cell in a table or a data frame. Other sets with the same
            headings are matched to it by them.
        target_names: the same, for the cells of the targets.
        shades: the real values of a set for a continuous network. Its `cells` then have no columns.
        cut_from: what was lost in making its cells: the shades of drawings, or of photographs.

    >>> letters = Patterns.from_array([[1, 0, 0], [0, 1, 1]], names=["a", "b"])
    >>> letters["b"] + letters[:1]
    <Patterns: 2 of 1x3 (b, a)>
    """

    cells: Cells
    shape: Shape
    labels: tuple[str | None, ...]
    targets: Cells | None = None
    target_shape: Shape | None = None
    source: str = ""
    notes: tuple[str, ...] = ()
    classes: tuple[Any, ...] | None = None
    numbers: tuple[int, ...] | None = None
    preparation: Preparation = field(default_factory=Preparation)
    column_names: tuple[str, ...] | None = None
    target_names: tuple[str, ...] | None = None
    shades: Shades | None = None
    cut_from: Literal["shades", "photographs"] | None = None

    def __post_init__(self) -> None:
        if self.classes is None and are_classes(self.labels):
            object.__setattr__(self, "classes", self.labels)
        if self.targets is None or self.targets.shape[1] != len(self.target_names or ()):
            object.__setattr__(self, "target_names", None)

    @classmethod
    def from_array(
        cls,
        bitmaps: "Patterns | ArrayLike",
        *,
        names: Iterable[object] | None = None,
        classes: Iterable[object] | None = None,
        targets: "Patterns | ArrayLike | None" = None,
        shades: bool = False,
    ) -> Self:
        """Make patterns from a (P, N) or (P, rows, columns) array of +1/-1, 1/0 or booleans.

        A flat array is one pattern. NaN and masked cells are unknown. Names become text, so that 0
        is the name "0". Classes that are numbers or booleans stay so.

        With `shades`, it keeps any real values, for a continuous network. The array may then be
        (P, rows, columns, 3) too, or a list of pictures of different sizes.

        >>> Patterns.from_array([[1, 0, np.nan], [0, 1, 1]]).cells.tolist()
        [[1, -1, 0], [-1, 1, 1]]
        """
        values = None
        if isinstance(bitmaps, Patterns):  # their 0 is unknown, where an array's is off
            cells, shape, values = bitmaps.cells, bitmaps.shape, bitmaps.shades
        elif shades or getattr(bitmaps, "shape", ())[3:] == (3,):  # Colours cannot be cells.
            values = to_shades(bitmaps)
            cells, shape = _no_cells(values), values.shape
        else:
            cells, shape = to_cells(bitmaps)
        labels = (None,) * len(cells) if names is None else _texts(names, len(cells), "names")
        patterns = cls(cells, shape, labels, column_names=_column_names(bitmaps))
        patterns = patterns if values is None else patterns.with_shades(values)
        patterns = patterns if classes is None else patterns.with_classes(classes)
        return patterns if targets is None else patterns.paired_with(targets)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Join sets of one shape, in order. Unnamed patterns keep numbers that do not clash."""
        first = parts[0]
        if len(parts) == 1:
            return first
        has_shades = any(part.shades is not None for part in parts)
        if has_shades:  # which may differ in size
            parts = [part.as_shades() for part in parts]
        else:
            for part in parts[1:]:
                _check_alike(part, first)
        headed = replace(
            first,
            column_names=next(filter(None, (part.column_names for part in parts)), None),
            target_names=next(filter(None, (part.target_names for part in parts)), None),
        )
        parts = [part.in_columns_of(headed) for part in parts]
        targets = [part.targets for part in parts if part.targets is not None]
        numbers = tuple(number for part in parts for number in part._numbers)
        classes = [each for part in parts for each in part.classes or part.names]
        whole = replace(
            parts[0],
            cut_from=min((part.cut_from for part in parts if part.cut_from), default=None),
            column_names=headed.column_names,
            target_names=headed.target_names,
            cells=np.concatenate([part.cells for part in parts]),
            labels=tuple(label for part in parts for label in part.labels),
            targets=np.concatenate(targets) if targets else None,
            source=listed(dict.fromkeys(part.source for part in parts if part.source), 4),
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            classes=_classes(classes, len(classes)) if any(p.classes for p in parts) else None,
            numbers=numbers if len(set(numbers)) == len(numbers) else _renumbered(parts),
        )
        stacks = [stack for part in parts if part.shades for stack in part.shades.stacks]
        return whole.with_shades(Shades.of(stacks)) if stacks else whole

    @property
    def size(self) -> int:
        """The number of cells in each pattern."""
        return self.shape[0] * self.shape[1]

    @property
    def bitmaps(self) -> Cells:
        """The cells as a (P, rows, columns) array."""
        if self.shades is not None:
            raise AssocError("These patterns have shades, and no bitmaps. Use their `pictures`.")
        return self.cells.reshape(len(self), *self.shape)

    @property
    def pictures(self) -> list[Numbers]:
        """Each pattern in its own size and type: a vector, (rows, columns), or with 3 colours."""
        if self.shades is None:
            return list(self.bitmaps)
        axes = (0, 2) if self.shades.is_vector else 2
        return [each.squeeze(axes) if each.shape[2] == 1 else each for each in self.shades.pictures]

    def contents(self) -> Iterator[bytes]:
        """Yield for each pattern some bytes that only its equals share."""
        if self.shades is not None:
            return self.shades.digests()
        return (row.tobytes() for row in self.cells)

    def describe(self) -> str:
        """Say what they are, as in '3 patterns of 10x7'."""
        if self.shades:
            return self.shades.describe()
        return f"{counted(len(self), 'pattern')} of {shape_text(self.shape)}"

    def with_shades(self, shades: Shades) -> Self:
        """Return these patterns with real values in place of what they hold."""
        own = self.preparation
        preparation = Preparation(own.shape, ink=own.symbols, shades=True, tiles=own.tiles)
        values: dict[str, Any] = {"cells": _no_cells(shades), "shades": shades}
        values |= {"targets": None, "target_shape": None}
        return replace(self, shape=shades.shape, preparation=preparation, **values)

    def as_shades(self) -> Self:
        """Return them for a continuous network. Bitmaps become black on white."""
        if self.cut_from:
            raise AssocError(
                f"{self.source} lost its shades when it was cut into on and off. Read it for the "
                "continuous model alone: in Python, pass shades=True to read_patterns."
            )
        return self if self.shades is not None else self.with_shades(Shades.of_cells(self.bitmaps))

    def check_has_cells(self, job: str) -> None:
        """Refuse real values for a job that needs cells."""
        if self.shades is not None:
            raise AssocError(
                f"{job} needs cells that are on or off, and {self.source or 'this set'} holds "
                'shades, which are for `model="continuous"`.'
            )

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each pattern's label, or else its number: 1, 2, 3..."""
        given = set(self.labels)
        return tuple(
            label if label is not None else f"({number})" if str(number) in given else str(number)
            for number, label in zip(self._numbers, self.labels, strict=True)
        )

    @property
    def identities(self) -> list[tuple[str | None, str | None]]:
        """Each pattern's class and label, by which its mask is found."""
        return [*zip(self.class_names or [None] * len(self), self.labels, strict=True)]

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        """Each pattern's class as text, by which 1, 1.0 and "1" are one class; or nothing."""
        return tuple(
            each if isinstance(each, str) else as_label(str(each)) for each in self.classes or ()
        )

    @property
    def _numbers(self) -> Sequence[int]:
        return self.numbers or range(1, len(self) + 1)

    def find(self, names: Iterable[object] | str) -> list[int]:
        """Return the positions of the patterns with these names or classes, in that order."""
        return list(dict.fromkeys(row for rows in self.find_each(names) for row in rows))

    def find_each(self, names: Iterable[object] | str) -> list[list[int]]:
        """Return the positions that each name or class stands for.

        A range such as "1:15", if nothing has that name, stands for each of its numbers. They are
        names where patterns are named by numbers, and otherwise places, counted from 1.

        >>> Patterns.from_array([[1], [0], [1]], names="abc").find_each(["c", "1:2"])
        [[2], [0], [1]]
        """
        positions = positions_of(self.names) | positions_of(self.class_names)
        found = []
        is_one = isinstance(names, str) or not np.iterable(names)
        for name in map(str, [names] if is_one else names):
            name = name if name in positions else as_label(name)
            if name in positions:
                found.append(positions[name])
            elif ends := re.fullmatch(r"(\d{1,18}):(\d{1,18})", name):
                found += self._find_range(int(ends[1]), int(ends[2]), positions)
            else:
                raise AssocError(f"No pattern is named {name}. {suggestion(name, positions)}")
        return found

    def _find_range(self, first: int, last: int, named: dict[str, list[int]]) -> list[list[int]]:
        numbered: dict[int, list[int]] = {}
        if any(map(_is_number, (*self.labels, *self.class_names))):
            for name in filter(_is_number, named):  # 7 and 007 are one number
                numbered.setdefault(int(name), []).extend(named[name])
        else:
            numbered = positions_of(self._numbers)
        if first > last:
            raise AssocError(f"A range runs upwards. Write {last}:{first}, not {first}:{last}.")
        for number in range(first, last + 1):
            if number not in numbered:
                span = f"from {min(numbered)} to {max(numbered)}" if numbered else "out"
                raise AssocError(
                    f"The range {first}:{last} needs a pattern {number}, and there is none. "
                    f"The numbers run {span}."
                )
        return [numbered[number] for number in range(first, last + 1)]

    def take(self, positions: Iterable[int]) -> Self:
        """Return the patterns at these positions, under the names and numbers that they have."""
        rows, numbers = list(positions), self._numbers
        shades = None if self.shades is None else self.shades.take(rows)
        return replace(
            self,
            shades=shades,
            shape=shades.shape if shades else self.shape,
            cells=self.cells[rows],
            labels=tuple(self.labels[row] for row in rows),
            targets=None if self.targets is None else self.targets[rows],
            classes=self.classes and tuple(self.classes[row] for row in rows),
            numbers=tuple(numbers[row] for row in rows),
        )

    def only(self, names: Iterable[object] | str) -> Self:
        """Return the patterns with these names or classes."""
        return self.take(self.find(names))

    def in_columns_of(self, other: "Patterns") -> Self:
        """Return these patterns with their named columns in the order that `other` has them."""
        if self.target_names and other.target_names:
            theirs = replace(other.swapped(), target_names=None)
            sides = self.swapped().in_columns_of(theirs)
            self = replace(self, targets=sides.cells, target_names=sides.column_names)
        if not (self.column_names and other.column_names):
            return self
        order = column_order(self.column_names, other.column_names, self.source or "The table")
        if order is None:
            return self
        if self.shades is not None:
            (stack,) = self.shades.stacks
            values = stack.reshape(len(stack), -1).take(order, axis=1).reshape(stack.shape)
            shades = replace(self.shades, pictures=values)
            return replace(self, shades=shades, column_names=other.column_names)
        cells = self.cells.take(order, axis=1)
        return replace(self, cells=cells, column_names=other.column_names)

    def with_classes(self, classes: Iterable[object]) -> Self:
        """Return these patterns with a class for each."""
        return replace(self, classes=_classes(classes, len(self)))

    def with_text_classes(self) -> Self:
        """Return these patterns with their classes as files and reports write them."""
        return replace(self, classes=self.class_names or None)

    def paired_with(self, targets: "Patterns | ArrayLike") -> Self:
        """Return these patterns with targets: by name if both use the same names, else in order."""
        try:
            targets = as_patterns(targets)
        except AssocError as error:
            raise AssocError(f"`targets=` is read as patterns are. {error}") from error
        if len(targets) != len(self):
            raise AssocError(
                f"There are {len(self)} patterns but {counted(len(targets), 'target')}. "
                "Give one target for each pattern."
            )
        names = set(self.labels)
        notes = self.notes + targets.notes
        pairs = zip(self.labels, targets.labels, strict=True)
        if misplaced := [
            other for own, other in pairs if other and other != own and other in names
        ]:
            if None in names or len(names) < len(self) or names != set(targets.labels):
                raise AssocError(
                    f"The target named {misplaced[0]} is not in the place of the pattern with that "
                    "name. To pair by name, use the same names in both files; to pair in order, "
                    "give the targets other names or none."
                )
            targets = targets.take(map(targets.labels.index, self.labels))
            notes += ("The targets are in another order, and were paired by name.",)
        return replace(self.with_targets(targets), notes=notes)

    def with_targets(self, targets: "Patterns") -> Self:
        """Return these patterns with as many others as their targets, in order."""
        names = targets.column_names
        return replace(self, targets=targets.cells, target_shape=targets.shape, target_names=names)

    def without_targets(self) -> Self:
        """Return these patterns alone."""
        return self if self.targets is None else replace(self, targets=None, target_shape=None)

    def swapped(self) -> Self:
        """Return these pairs with their sides exchanged."""
        assert self.targets is not None and self.target_shape is not None
        sides: dict[str, Any] = {"targets": self.cells, "target_shape": self.shape}
        sides |= {"column_names": self.target_names, "target_names": self.column_names}
        # Targets are neither resized, fitted nor cut, but may be drawn in the same symbols.
        sides["preparation"] = Preparation(ink=self.preparation.symbols)
        return replace(self, cells=self.targets, shape=self.target_shape, **sides)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, key: int | str | slice | ArrayLike) -> Self:
        names = [] if isinstance(key, slice) else np.ravel(key).tolist()
        if names and all(isinstance(name, str) for name in names):
            return self.only(names)
        index: Any = key
        return self.take(np.atleast_1d(np.arange(len(self))[index]).tolist())

    def __iter__(self) -> Iterator[Self]:
        return (self.take([row]) for row in range(len(self)))

    def __contains__(self, item: "str | Patterns | ArrayLike") -> bool:
        if isinstance(item, str):
            return item in self.names or item in self.class_names
        return set(as_patterns_like(item, self).contents()) <= set(self.contents())

    def __add__(self, other: "Patterns | ArrayLike") -> "Patterns":
        parts = [self, as_patterns_like(other, self)]
        if self.target_shape != parts[1].target_shape and all(map(_has_default_targets, parts)):
            parts = [part.without_targets() for part in parts]
        return Patterns.joined(parts)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Numbers:
        if self.shades is not None:
            if len(self.shades.shapes) > 1:
                raise AssocError("These pictures differ in size or colour. Use their `pictures`.")
            return np.array(self.pictures, dtype, copy=copy)
        # A product of int8 arrays would overflow in silence from 128 cells up.
        return np.array(self.cells, dtype or np.int32, copy=copy)

    def __repr__(self) -> str:
        names = f" ({listed(self.names, 6)})" if any(self.labels) else ""
        if self.classes:
            names = f" in {counted(len(set(self.classes)), 'class')}"
        targets = f", with targets of {shape_text(self.target_shape)}" if self.target_shape else ""
        what = self.describe() if self.shades else f"{len(self):,} of {shape_text(self.shape)}"
        return f"<Patterns: {what}{names}{targets}>"


def as_patterns(
    given: Patterns | ArrayLike, shape: Shape | None = None, *, shades: bool = False
) -> Patterns:
    """Return `Patterns` as they are, or make them from an array.

    Given the `shape` that a network takes, an array of that shape or a column of that many cells
    is one pattern, and rows of that many cells are folded into it.
    """
    if isinstance(given, Patterns):
        return given
    if isinstance(given, list | tuple) and given and all(isinstance(p, Patterns) for p in given):
        return Patterns.joined(given)
    patterns = Patterns.from_array(given, shades=shades)
    if not shape or patterns.shape[0] > 1:
        return patterns
    size = shape[0] * shape[1]
    if patterns.cells.shape in (shape, (size, 1)):
        names = patterns.column_names if len(patterns) == 1 else None
        return Patterns(patterns.cells.reshape(1, size), shape, (None,), column_names=names)
    return replace(patterns, shape=shape) if patterns.size == size else patterns


def as_patterns_like(given: Patterns | ArrayLike, like: Patterns) -> Patterns:
    """Return probes for a network that stores `like`: cells if those are, and else shades."""
    parts = given if isinstance(given, list | tuple) and given else [given]
    if like.shades is None or all(isinstance(part, Patterns) for part in parts):
        patterns = as_patterns(given, like.shape)
    else:
        shades = to_shades(given, like.shades)
        labels, names = (None,) * len(shades), _column_names(given)
        patterns = Patterns(_no_cells(shades), shades.shape, labels, column_names=names)
        patterns = patterns.with_shades(shades)
    if like.shades is None:
        patterns.check_has_cells("This network")
        return patterns
    patterns = patterns.as_shades()
    assert patterns.shades is not None
    return patterns.with_shades(patterns.shades.as_probes_for(like.shades))


def as_shape(given: Shape | int) -> Shape:
    """Check a `shape=`. A number alone is the length of a vector."""
    lengths = tuple(given) if isinstance(given, Iterable) else (1, given)
    if len(lengths) != 2:
        raise AssocError(f"`shape=` takes a length, or rows and columns, not {given!r}.")
    for length in lengths:
        check_count("shape", length, 1, MAX_CELLS)
    return int(lengths[0]), int(lengths[1])


def shape_text(shape: Sequence[int]) -> str:
    """Write a shape as people do: '10x7'."""
    return "x".join(map(str, shape))


def row_strings(cells: Cells, shape: Shape) -> list[str]:
    """Write one flattened bitmap as rows of '#' (on), '.' (off) and '?' (unknown)."""
    text = cells.tobytes().translate(bytes.maketrans(b"\x01\xff\x00", b"#.?")).decode()
    return [text[start : start + shape[1]] for start in range(0, len(text), shape[1])]


def _is_number(name: str | None) -> bool:
    return name is not None and name.isdecimal() and len(name) <= 18


def _texts(values: Iterable[object], count: int, parameter: str) -> tuple[str | None, ...]:
    if not isinstance(values, Iterable) or (isinstance(values, str) and count == 1):
        values = [values]
    texts = tuple(None if is_missing(value) else as_label(str(value)) for value in values)
    if len(texts) != count:
        raise AssocError(f"`{parameter}=` lists {len(texts):,}, for {counted(count, 'pattern')}.")
    return texts


def _classes(values: Iterable[object], count: int) -> tuple[Any, ...]:
    """Keep classes that are all numbers or booleans, in one of Python's types. Others are text."""
    values = list(values) if np.iterable(values) and not isinstance(values, str) else values
    texts = _texts(values, count, "classes")
    if None in texts:
        raise AssocError("`classes=` holds None or NaN. Give every pattern a class.")
    given = values if isinstance(values, list) else [values]
    if all(isinstance(each, Real | np.bool_) for each in given):
        numbers = np.array(given)
        if numbers.dtype.kind in "biuf":
            return tuple(numbers.tolist())
    return texts


def _column_names(table: Any) -> tuple[str, ...] | None:
    """Return the headings of a data frame or of one of its rows, if they are all text."""
    if isinstance(table, Patterns):
        return table.column_names
    names = getattr(table, "columns", getattr(table, "index", None))
    if isinstance(names, Iterable) and all(isinstance(name, str) for name in names):
        return tuple(names)
    return None


def _has_default_targets(patterns: Patterns) -> bool:
    """Tell whether it has no targets, or just the one-hot codes that a BAM makes by default."""
    if patterns.targets is None:
        return True
    on = patterns.targets > 0
    return bool((on.sum(axis=1) == 1).all() and (on.sum(axis=0) <= 1).all())


def _renumbered(parts: Sequence[Patterns]) -> tuple[int, ...]:
    """Renumber the parts, so that each starts after the highest number of those before it."""
    numbers: list[int] = []
    offset = 0
    for part in parts:
        numbers += [offset + number for number in part._numbers]
        offset += max(part._numbers, default=0)
    return tuple(numbers)


def _check_alike(part: Patterns, first: Patterns) -> None:
    later, earlier = part.source or "The second set", first.source or "the first set"
    if part.shape != first.shape:
        keeping = ""
        if "photographs" in (part.cut_from, first.cut_from):
            keeping = ' `model="continuous"` keeps the sizes and shades of photographs.'
        raise AssocError(
            f"{later}: its patterns are {shape_text(part.shape)}, but those of {earlier} are "
            f"{shape_text(first.shape)}. Use one shape; `shape=` resizes images, and pads drawings "
            f"whose off cells are spaces.{keeping}"
        )
    if part.target_shape != first.target_shape:
        raise AssocError(
            f"{later} and {earlier} differ in their targets. "
            "Give every pattern a target of one shape, or none."
        )


def to_cells(bitmaps: ArrayLike) -> tuple[Cells, Shape]:
    """Return a flattened bitmap per row, and their shape. NaN and masked cells become unknown."""
    values, unknown = _values_and_mask(bitmaps)
    if values.dtype.kind == "O":
        values = _as_floats(values)
    if values.ndim not in (1, 2, 3) or not values.size or values.dtype.kind not in "biuf":
        raise AssocError(
            "Patterns are a (count, cells) or (count, rows, columns) array of numbers. "
            "To read a file, use read_patterns."
        )
    shape = (values.shape[1], values.shape[2]) if values.ndim == 3 else (1, values.shape[-1])
    cells = as_cells(values == 1)
    if not (cells == values).all():
        if values.dtype.kind == "f":
            unknown = unknown | np.isnan(values)
        rest = values[(cells < 0) & ~unknown]
        if rest.any() and not (rest == -1).all():
            raise AssocError(
                "Patterns hold +1 and -1, or 1 and 0, and no other value. Write an unknown cell "
                "as NaN, and divide shades first, as in `shades > 0.5`. The continuous model keeps "
                "them, as from_array does with shades=True."
            )
    if unknown.any():
        cells *= ~unknown
    return cells.reshape(-1, shape[0] * shape[1]), shape


def to_shades(arrays: Any, like: Shades | None = None) -> Shades:
    """Copy an array of real values, or a list of pictures. NaN and masked values are unknown."""
    is_list = isinstance(arrays, list | tuple) and all(np.ndim(each) > 1 for each in arrays)
    stacks = []
    for array in arrays if is_list and arrays else [arrays]:
        values, unknown = _values_and_mask(array)
        values = _as_floats(values) if values.dtype.kind == "O" else values
        if not (values.ndim and values.size) or values.dtype.kind not in "biuf":
            raise AssocError("Shades are an array of numbers. To read a file, use read_patterns.")
        # Halved, a large set of pictures may fit the limit, and no shade changes visibly.
        is_halved = values.nbytes > MAX_BYTES and values.ndim > 2 and values.itemsize == 8
        check_fits(values.nbytes // (1 + is_halved))
        values = values.astype(np.float32 if is_halved else values.dtype)
        values = np.where(unknown, np.nan, values) if unknown.any() else values
        stacks.append(values[None] if is_list else as_stack(values, like))
    return Shades.of(stacks)


def _no_cells(shades: Shades) -> Cells:
    return np.empty((len(shades), 0), np.int8)


def is_missing(value: object) -> bool:
    """Tell whether a value is None, NaN or pandas's NA."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "<NA>")


def _values_and_mask(bitmaps: ArrayLike) -> tuple[Numbers, Mask]:
    try:
        if type(bitmaps) is np.ndarray:  # numpy.ma is slow to import, and most input has no mask
            return bitmaps, np.array(False)
        masked: Numbers = np.ma.array(bitmaps)
        if masked.ndim == 3 and isinstance(bitmaps, list | tuple):  # NumPy looks one list deep
            masked = np.ma.array([np.ma.array(bitmap) for bitmap in bitmaps])
    except ValueError as error:
        raise AssocError("The patterns differ in size. Give them all one shape.") from error
    return np.asarray(masked.data), np.asarray(np.ma.getmask(masked))


def _as_floats(objects: Numbers) -> Numbers:
    """Convert a mix of numbers and booleans, as a data frame gives. None and NA become NaN."""
    values = [np.nan if is_missing(each) else each for each in objects.flat]
    is_numeric = all(isinstance(each, Real | np.bool_) for each in values)
    return np.array(values, np.float64).reshape(objects.shape) if is_numeric else objects
