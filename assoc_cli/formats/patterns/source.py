"""What the steps of reading share: the file with its options, and the blocks parsed from it."""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ...arrays import Cells, Mask, Shape
from ...errors import AssocError, Damaged, listed
from ...labels import MaskPairing
from ...patterns import MAX_CELLS, shape_text
from ...preparation import Preparation
from ...shades import Shades

Layout = Literal["picture", "rows", "columns", "tiles"]
Form = Literal["image", "picture", "drawing", "table"]
"""What a block is, which decides whether it may be cut into several patterns.

An image (or a font's glyph) and a picture are each one pattern, by the file's structure. A drawing
has packed rows, as `#.#`, and a table has separated ones, as `1 0 1`: either may hold several.
"""

MAX_LINES = 2_000_000
"""The most lines, or lists, in one file. 10,000 patterns of 32x32 take 340,000."""

SET_NAME = re.compile(
    r"(?i)(?:[xy]_?)?(?:train(?:ing)?|test)(?:_?(?:set|data|[xy]))?|data(?:_?set)?|arr_\d+|[xy]"
    r"|(?P<plural>\w*(?:pattern|input|output|target|vector|sample|memorie|probe)s)"
)
"""A name such as X_train or data, which is that of a whole set and not of one pattern."""

PROBE_NAME = re.compile(
    r"Test|(?i:(?<![a-z]{2})test|probe|noisy|noise(?!less)|query|corrupt|distort|partial|recall|predict)"
)
"""What programs call their probes, and the functions that take them."""


class NoPatterns(AssocError):
    """A file holds no cells at all. In a folder, such a file is skipped."""


@dataclass(slots=True)
class Block:
    """One picture or table of a file.

    Its `rows` are parsed as strings of one symbol per cell, or as an array, and `to_arrays` makes
    them all arrays. An image's are `Pictures`.
    """

    rows: Any
    name: str | None = None
    form: Form = "picture"
    lines: Sequence[int] = ()  # of the rows, where they are known
    target: "Block | None" = None
    class_name: str | None = None
    variable: str | None = None  # the key that held it
    number: int | None = None  # of a pattern that the file marks as unnamed
    labels: Sequence[str] = ()  # of each picture in a stack


class Masks(NamedTuple):
    """The masks for some probes. Like the probes' pictures, they may differ in size."""

    bitmaps: list[Mask]
    pairing: MaskPairing


@dataclass
class Source:
    """One file being read: how it is to be read, and what its parser has found out."""

    where: str = ""  # what messages call it

    # What the caller asked for. `read_patterns` describes these.
    given: Preparation = field(default_factory=Preparation)
    inherited: Preparation = field(default_factory=Preparation)  # from a network's patterns
    encoding: str | None = None
    layout: Layout | None = None
    only: Sequence[str] = ()
    wants_targets: bool = True
    all_variables: bool = False
    expected_shape: Shape | None = None  # that of a network's patterns
    expected_count: int | None = None  # of targets
    stored: Cells | None = None  # a network's patterns
    stored_shades: Shades | None = None
    masks: Masks | None = None

    # What is known about this file.
    path: Path | None = None
    class_name: str | None = None  # that of its folder
    first: int = 0  # how many patterns the files before it gave
    stem: str | None = None  # names a pattern that is alone in the file and has no name
    declared: Shape | None = None  # the shape that the file states
    target_shape: Shape | None = None
    variables: dict[str, Sequence[int]] = field(default_factory=dict)  # each with its dimensions
    chosen: Sequence[str] = ()  # the variables to read, if not all
    skipped: list[str] = field(default_factory=list)  # the variables and keys that were not read
    columns: tuple[str, ...] | None = None  # the headings of a table's cells
    target_columns: tuple[str, ...] | None = None
    is_program: bool = False
    is_matlab: bool = False
    has_explicit_names: bool = False  # then x1 and y1 are two patterns, and not a BAM's pair
    notes: list[str] = field(default_factory=list)

    # What all the files of one call share.
    used: set[str] = field(default_factory=set)  # the options that had a meaning
    chosen_anywhere: set[str] = field(default_factory=set)  # the names in `only` that are variables

    @cached_property
    def preparation(self) -> Preparation:
        """How its pictures become cells."""
        return self.inherited.updated(self.given)

    @property
    def takes_shades(self) -> bool:
        """Whether text and arrays may hold any numbers, and not just on, off and unknown."""
        return self.preparation.cutoff is not None or self.preparation.shades

    @property
    def required(self) -> Shape | None:
        """The shape that the file's patterns must have. To be fitted, they may have any."""
        return self.declared or (None if self.preparation.fit else self.preparation.shape)

    @property
    def wanted(self) -> Shape | None:
        """The shape to cut the file into, if it could be cut in several ways."""
        return self.declared or self.preparation.shape or self.expected_shape

    @property
    def wanted_size(self) -> int:
        """The number of cells in that shape, or 0."""
        return math.prod(self.wanted or [0])

    @property
    def must_choose(self) -> bool:
        """Whether it is a program whose patterns must be told from its probes."""
        return self.is_program and not (self.chosen or self.all_variables)

    @property
    def choices(self) -> str:
        """A sentence that lists the file's variables, if there is a choice among them."""
        held = [f"{excerpt(name)} ({shape_text(size)})" for name, size in self.variables.items()]
        is_mixed = len({*self.variables.values()}) > 1 or 1 < len(held) < 10
        return f" It holds {listed(held, 20)}; `only=` chooses among them." if is_mixed else ""

    def for_targets(self) -> "Source":
        """Return the source of this file's targets. They have their own shape, and no `fit`."""
        shades = self.preparation if self.takes_shades else Preparation()
        given = replace(shades, shape=self.target_shape, fit=False, shades=False)
        return Source(f"{self.where} (targets)", given, columns=self.target_columns)

    def declare(self, shape: Shape | None) -> None:
        """Record the shape that the file states. A vector may still be folded into rows."""
        if shape and self.required not in (None, shape) and shape != (1, self.wanted_size):
            raise self.error(f"it says that its shape is {shape_text(shape)}. Leave out `shape=`.")
        self.used |= {"shape"} if shape else set()
        self.declared = self.wanted if shape == (1, self.wanted_size) else shape

    def note(self, message: str) -> None:
        """Record an assumption, for the user to see."""
        self.notes.append(message)

    def error(self, message: str, line: int | None = None, name: str | None = None) -> AssocError:
        """Make an error that says where in the file it is."""
        place = self.where + (f", line {line}" if line else "")
        place += f", pattern {excerpt(name)}" if name else ""
        return AssocError(f"{place}: {message}")

    def error_in(self, block: Block, message: str, row: int = 0) -> AssocError:
        """Make an error about one row of a block."""
        line = block.lines[min(row, len(block.lines) - 1)] if block.lines else None
        return self.error(f"row {row + 1}: " * bool(row and not line) + message, line, block.name)

    def limit(self, number: int, most: int = MAX_CELLS, things: str = "cells") -> None:
        """Refuse the file if it has more than `most` of these things."""
        if number > most:
            raise self.error(f"{number:,} {things}, and the limit is {most:,}. Make it smaller.")

    @contextmanager
    def parsing(self, problem: str, fix: str = "") -> Iterator[None]:
        """Report whatever a library's parser raises as this `problem` with the file."""
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except (AssocError, MemoryError):
            raise
        except Exception as error:
            cause = error if isinstance(error, Damaged) else problem
            raise self.error(f"{cause}. {fix or 'Save it again.'}") from error


def excerpt(value: object) -> str:
    """Shorten a piece of a file, and make it printable, for a message."""
    short = str(value)[:40].strip() + ("..." if len(str(value)) > 40 else "")
    return short if short and short.isprintable() else repr(short)
