"""Named bitmaps: what every reader makes, and every rule and network takes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import AssocError, suggestion

Cells = NDArray[np.int8]
"""+1 is on, -1 is off and 0 is unknown. A batch holds one flattened bitmap per row."""

Shape = tuple[int, int]

MAX_CELLS = 200_000_000
"""The most cells in one set, over all its patterns."""


@dataclass(frozen=True, eq=False)
class Patterns:
    """P bitmaps of one shape, each with an optional name and an optional BAM target.

    Attributes:
        cells: (P, rows * columns).
        shape: (rows, columns); a vector is one row.
        labels: the names that were given, None where there was none. They may repeat.
        targets: (P, M), the other side of a BAM, with `target_shape`.
        source: where the set came from, in words for a report.
        notes: what a reader had to assume, such as padding.
    """

    cells: Cells
    shape: Shape
    labels: tuple[str | None, ...]
    targets: Cells | None = None
    target_shape: Shape | None = None
    source: str = ""
    notes: tuple[str, ...] = ()

    @classmethod
    def from_array(
        cls,
        bitmaps: ArrayLike,
        *,
        names: Sequence[str] | None = None,
        targets: ArrayLike | None = None,
    ) -> Self:
        """Patterns from a (P, N) or (P, rows, columns) array of +1/-1, 1/0 or booleans.

        A flat array is one pattern.

        >>> Patterns.from_array([[1, 0, 0], [0, 1, 1]], names=["a", "b"]).cells.tolist()
        [[1, -1, -1], [-1, 1, 1]]
        """
        cells, shape = _bipolar(bitmaps)
        if names is not None and len(names) != len(cells):
            raise AssocError(f"There are {len(cells)} patterns but {len(names)} names.")
        patterns = cls(cells, shape, (None,) * len(cells) if names is None else tuple(names))
        return patterns if targets is None else patterns.paired_with(cls.from_array(targets))

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def size(self) -> int:
        """Cells per pattern."""
        return self.shape[0] * self.shape[1]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each pattern's label, or else its position: 1, 2, 3..."""
        given = set(self.labels)
        return tuple(
            label if label is not None else f"({number})" if str(number) in given else str(number)
            for number, label in enumerate(self.labels, 1)
        )

    def find(self, names: Iterable[str]) -> list[int]:
        """The positions of the patterns with these names, in the order asked for."""
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            positions.setdefault(name, []).append(position)
        found = []
        for name in dict.fromkeys(names):
            if name not in positions:
                raise AssocError(f"No pattern is named {name}. {suggestion(name, positions)}")
            found += positions[name]
        return found

    def take(self, positions: Iterable[int]) -> Self:
        """The patterns at these positions."""
        rows = list(positions)
        return replace(
            self,
            cells=self.cells[rows],
            labels=tuple(self.labels[row] for row in rows),
            targets=None if self.targets is None else self.targets[rows],
        )

    def only(self, names: Iterable[str]) -> Self:
        """The patterns with these names."""
        return self.take(self.find(names))

    def paired_with(self, targets: "Patterns") -> Self:
        """These patterns with `targets`: by name if both use the same names, else in order."""
        if len(targets) != len(self):
            raise AssocError(
                f"There are {len(self)} patterns but {len(targets)} targets. "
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
            targets = targets.only(self.names)
            notes += ("The targets are in another order, and were paired by name.",)
        return replace(
            self,
            targets=targets.cells,
            target_shape=targets.shape,
            notes=notes,
        )


def as_cells(on: NDArray[np.bool_] | NDArray[np.uint8]) -> Cells:
    """True or 1 as +1, and False or 0 as -1."""
    return on.astype(np.int8, order="C") * np.int8(2) - np.int8(1)


def shape_text(shape: Sequence[int]) -> str:
    """'10x7'."""
    return "x".join(map(str, shape))


def row_strings(cells: Cells, shape: Shape) -> list[str]:
    """One flattened bitmap as rows of '#' (on), '.' (off) and '?' (unknown)."""
    text = cells.tobytes().translate(bytes.maketrans(b"\x01\xff\x00", b"#.?")).decode()
    return [text[start : start + shape[1]] for start in range(0, len(text), shape[1])]


def _bipolar(bitmaps: ArrayLike) -> tuple[Cells, Shape]:
    try:
        values = np.asarray(bitmaps)
    except ValueError as error:
        raise AssocError("The patterns differ in size. Give them all one shape.") from error
    values = values[None] if values.ndim == 1 else values
    if values.ndim not in (2, 3) or not values.size or values.dtype.kind not in "biuf":
        raise AssocError("Patterns are a (count, cells) or (count, rows, columns) numeric array.")
    on = values == 1
    if not ((on | (values == -1)).all() or (on | (values == 0)).all()):
        raise AssocError("Patterns hold +1 and -1, or 1 and 0, and no other value.")
    cells = as_cells(on.reshape(len(on), -1))
    return cells, (1, values.shape[1]) if values.ndim == 2 else (values.shape[1], values.shape[2])
