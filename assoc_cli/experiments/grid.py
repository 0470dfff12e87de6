"""The grid of settings that an experiment covers: every combination of the listed values.

A point of the grid is run from its own settings and the seed alone, so its row is the same in any
grid, and on any workers.
"""

import math
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..display import Table
from ..errors import AssocError, counted

MAX_POINTS = 100_000

Item = TypeVar("Item")

Point = Mapping[str, Any]
"""One value for each option that was given."""

Levels = float | Sequence[float] | np.ndarray[Any, Any] | None
"""One number, or several to sweep."""

Choices = str | Sequence[str] | None
"""One word, or several to compare."""


class Unswept(NamedTuple):
    """A list that is one value of its option, such as a threshold for each neuron."""

    items: Any


@dataclass(frozen=True)
class Grid:
    """The values of each option that was given. Choices come before numbers."""

    values: Mapping[str, Sequence[Any]]

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Grid":
        """Take a value, a list or an array for each option, and refuse a product that is huge."""
        lists = {name: as_list(name, each) for name, each in options.items() if each is not None}
        grid = cls(dict(sorted(lists.items(), key=lambda item: _is_number(*item))))
        if (size := math.prod(map(len, lists.values()))) > MAX_POINTS:
            factors = " x ".join(f"{len(lists[name]):,} `{name}=`" for name in grid.axes)
            raise AssocError(
                f"This grid has {size:,} points ({factors}), and the limit is {MAX_POINTS:,}. "
                "Use shorter lists, or fewer."
            )
        return grid

    @cached_property
    def axes(self) -> list[str]:
        """The options that have several values. The last changes fastest."""
        return [name for name, values in self.values.items() if len(values) > 1]

    @property
    def varied(self) -> dict[str, Sequence[Any]]:
        """The values of each axis."""
        return {name: self.values[name] for name in self.axes}

    @cached_property
    def numbers(self) -> list[str]:
        """The axes that are quantities, which a figure can lay along a line."""
        return [name for name in self.axes if _is_number(name, self.values[name])]

    @cached_property
    def unswept(self) -> list[str]:
        """The options whose one value is itself a list."""
        return [name for name, values in self.values.items() if np.ndim(values[0])]

    def points(self) -> Iterator[Point]:
        """Yield every combination."""
        for values in product(*self.values.values()):
            yield dict(zip(self.values, values, strict=True))

    def without(self, *names: str) -> "Grid":
        """Return the grid of the other options."""
        return Grid({name: each for name, each in self.values.items() if name not in names})

    def settings(self, always_listed: Container[str] = ()) -> dict[str, Any]:
        """Return a list for each axis, and the value of each other option."""
        return {
            name: list(values) if name in always_listed else one_or_all(values)
            for name, values in self.values.items()
        }


@dataclass(frozen=True, repr=False)
class Experiment(Table):
    """What was found over a grid.

    Attributes:
        rows: the last of `axes` changes fastest in them.
        axis: the first option that is a swept number, or else the one that the rows are about.
        settings: the resolved options, with a list for each that varied.
        notes: what the rules had to say, and what was assumed.
    """

    rows: Sequence[Any]
    axis: str
    grid: Grid
    settings: Mapping[str, Any]
    notes: Sequence[str]

    @property
    def axes(self) -> list[str]:
        """The options that were given several values."""
        return self.grid.axes

    def __repr__(self) -> str:
        by = ", ".join(self.axes) or self.axis
        return f"<{type(self).__name__}: {counted(len(self.rows), 'row')} by {by}>"


@dataclass(frozen=True)
class Result:
    """What was found at one point. Its settings are attributes too, as in `row.diagonal`."""

    rule: str
    settings: Point

    def place(self, axes: Iterable[str]) -> tuple[Any, ...]:
        """Return its value along each of these axes."""
        return tuple(self.settings[name] for name in axes)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["settings"][name]
        except KeyError:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}") from None


def as_list(name: str, given: Any) -> list[Any]:
    """Return an option's distinct values as Python's own types, in order."""
    if isinstance(given, Unswept):
        return [given.items]
    values = np.ravel(given) if hasattr(given, "__array__") else given
    if not isinstance(values, list | tuple | range | np.ndarray):
        return [given]
    if len(values) > MAX_POINTS:
        raise AssocError(f"`{name}=` has {len(values):,} values, and the limit is {MAX_POINTS:,}.")
    if not len(values) or not all(isinstance(value, Hashable) for value in values):
        raise AssocError(f"`{name}=` takes one value, or a flat list of one or more.")
    return distinct(map(_plain, values))


def distinct(items: Iterable[Item]) -> list[Item]:
    """Drop the repeats, and keep the order."""
    return list(dict.fromkeys(items))


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Gather the items that share a key, in the order in which they come."""
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def one_or_all(values: Iterable[Any]) -> Any:
    """Return the value that all share, or else a list of the distinct ones."""
    each = list({repr(value): value for value in values}.values())  # a list has no hash
    return each[0] if len(each) == 1 else each


def shared_settings(records: Iterable[Any]) -> dict[str, Any]:
    """Merge dataclasses into a dict: each field's common value, or a list where they differ."""
    each = distinct(records)
    names = vars(each[0]) if each else ()
    return {name: one_or_all(getattr(record, name) for record in each) for name in names}


def _plain(value: Any) -> Any:
    # Through its digits, or a float32 0.1 would become 0.10000000149.
    if isinstance(value, np.floating):
        return float(str(value))
    return value.item() if isinstance(value, np.generic) else value


def _is_number(name: str, values: Sequence[Any]) -> bool:
    return name not in ("seed", "network") and {*map(type, values)} <= {int, float}
