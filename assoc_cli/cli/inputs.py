"""Opening the patterns and networks that a command names, with the options that say how."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from ..errors import AssocError
from . import values
from .options import DEFAULT_WEIGHTS, READING, option, refuse

if TYPE_CHECKING:
    from ..arrays import Shape
    from ..network import Network
    from ..patterns import Patterns


Encoding = Annotated[
    str | None, option("Read text in this encoding, not UTF-8.", metavar="NAME", panel=READING)
]


@dataclass(frozen=True)
class Reading:
    """The options that say how pattern files are read."""

    shape: Annotated[
        str | None,
        option("Cut tables, and resize images, to rows x columns.", metavar="RxC", panel=READING),
    ] = None
    ink: Annotated[
        str | None,
        option(
            "Take these characters, this number, or black or white, for on.",
            metavar="CHARS",
            panel=READING,
        ),
    ] = None
    cutoff: Annotated[
        str | None,
        option(
            "Divide shades into on and off at this number, or at each picture's mean.",
            metavar="N|mean",
            panel=READING,
        ),
    ] = None
    fit: Annotated[
        bool,
        option("Crop each picture to its ink, and scale it to the shape.", "--fit", panel=READING),
    ] = False
    layout: Annotated[
        Literal["picture", "rows", "columns"] | None,
        option(
            "Read a table as one picture, or by rows or columns.", metavar="KIND", panel=READING
        ),
    ] = None
    encoding: Encoding = None

    @property
    def rows_and_columns(self) -> "Shape | None":
        return values.shape("--shape", self.shape)

    def read(self, sources: list[str], **hints: Any) -> "Patterns":
        from ..formats.read import read_patterns

        cutoff: Any = self.cutoff
        with suppress(TypeError, ValueError):
            cutoff = float(cutoff)
        options: dict[str, Any] = vars(self) | {"shape": self.rows_and_columns, "cutoff": cutoff}
        return read_patterns(*sources, **options, **hints)

    def random(self, count: int, on: float | None, seed: int) -> "Patterns":
        from ..noise import random_patterns

        refuse("to random patterns", **vars(self) | {"shape": None})
        return random_patterns(count, self.rows_and_columns or (10, 10), on=on, seed=seed)


@dataclass(frozen=True)
class Pairing:
    """The options that give a BAM its targets from a second file."""

    targets: Annotated[
        str | None,
        option("Take a BAM's targets from this file, in order.", metavar="FILE", panel=READING),
    ] = None
    target_shape: Annotated[
        str | None, option("Read --targets at this shape.", metavar="RxC", panel=READING)
    ] = None

    def read(
        self, sources: list[str], reading: Reading, only: str | None, paired: bool = True
    ) -> "Patterns":
        """Read patterns to store. Targets, from either place, are only for a `paired` model."""
        if self.targets is not None:
            return self.select(reading.read(sources, targets=False), reading, only, paired)
        refuse("without --targets", target_shape=self.target_shape)
        return reading.read(sources, only=values.names(only), targets=paired)

    def select(
        self, patterns: "Patterns", reading: Reading, only: str | None, paired: bool = True
    ) -> "Patterns":
        """Keep the patterns that `only` names. The targets may be for all, or for just those."""
        from ..formats.read import read_targets

        names = values.names(only)
        if self.targets is None:
            refuse("without --targets", target_shape=self.target_shape)
            return patterns.only(names) if names else patterns
        if not paired:
            raise AssocError("--targets gives a BAM its other side. Add --model bam.")
        shape = values.shape("--target-shape", self.target_shape)
        targets = read_targets(self.targets, len(patterns), shape=shape, encoding=reading.encoding)
        if len(targets) == len(patterns):
            patterns = patterns.paired_with(targets)
            return patterns.only(names) if names else patterns
        return (patterns.only(names) if names else patterns).paired_with(targets)


def open_network(weights: str | None, encoding: str | None = None) -> "Network":
    """Open the network that -w names: a weight file, or a matrix typed in this encoding."""
    if is_typed(weights):
        from ..formats.matrix import read_matrix
        from ..rules.from_matrix import from_matrix

        return from_matrix(read_matrix(weights or DEFAULT_WEIGHTS, encoding))
    from ..formats.weights import load

    return load(weights or DEFAULT_WEIGHTS)


def is_typed(weights: str | None) -> bool:
    """Tell whether -w names a typed matrix rather than a weight file."""
    from zipfile import is_zipfile

    path = weights or DEFAULT_WEIGHTS
    return not (path.lower().endswith(".npz") or is_zipfile(path))
