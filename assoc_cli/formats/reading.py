"""What every reader is given: the user's options, and a way to say what it assumed or refused."""

from dataclasses import dataclass, field

from ..errors import AssocError
from ..patterns import MAX_CELLS, Shape

MAX_LINES = 2_000_000
"""The most lines, or lists, in one file. 10,000 patterns of 32x32 take 340,000."""


@dataclass(frozen=True)
class Reading:
    """One file being read. `read_patterns` describes the options."""

    where: str
    shape: Shape | None = None
    network_shape: Shape | None = None
    ink: str | None = None
    count: int | None = None
    stem: str | None = None
    """The name for a pattern that is alone in the file and has none."""
    notes: list[str] = field(default_factory=list)

    @property
    def wanted(self) -> Shape | None:
        """The shape that settles whatever the file leaves open."""
        return self.shape or self.network_shape

    def note(self, message: str) -> None:
        self.notes.append(f"{self.where}: {message}")

    def error(self, message: str, line: int | None = None, name: str | None = None) -> AssocError:
        place = self.where + (f", line {line}" if line else "")
        place += f", pattern {excerpt(name)}" if name else ""
        return AssocError(f"{place}: {message}")

    def limit(self, number: int, most: int, things: str) -> None:
        if number > most:
            raise self.error(f"{number:,} {things}, and the limit is {most:,}. Make it smaller.")

    def limit_cells(self, cells: int) -> None:
        self.limit(cells, MAX_CELLS, "cells")


def excerpt(value: object) -> str:
    """A piece of a file, short and printable enough for a message."""
    text = str(value)
    short = text[:40].strip() + ("..." if len(text) > 40 else "")
    return short if short and short.isprintable() else repr(short)
