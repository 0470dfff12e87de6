"""Opening what a command's options name: networks, pattern files and typed states."""

import math
import re
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from ..errors import AssocError, counted
from .command import Options
from .options import READING

if TYPE_CHECKING:
    from ..network import Network
    from ..patterns import Patterns

_CELLS = {"1": 1, "+1": 1, "+": 1, "#": 1, "-1": -1, "-": -1, ".": -1, "0": -1, "?": 0}
_SEPARATORS = r"[\s,()\[\]]+"


def open_network(options: Options) -> "Network":
    """Open the network that -w names: a weight file, or a typed matrix."""
    if is_typed_matrix(options.weights):
        from ..formats.matrix import read_matrix
        from ..rules.from_matrix import from_matrix

        return from_matrix(read_matrix(options.weights, options.encoding))
    from ..formats.weights import load

    return load(options.weights).with_text_classes()


def is_typed_matrix(path: str) -> bool:
    """Tell whether -w names a typed matrix rather than a weight file."""
    from zipfile import is_zipfile

    return not (path.lower().endswith(".npz") or is_zipfile(path))


def read_files(options: Options, files: list[str], **more: Any) -> "Patterns":
    """Read files as the reading options say. `more` adds to those, or overrides them."""
    from ..formats.read import read_patterns

    return read_patterns(*files, **options.pick(*READING) | more)


def read_selected(options: Options, paired: bool = True, **more: Any) -> "Patterns":
    """Read the command's patterns, keep those that --only names, and add targets if `paired`."""
    if options.targets is not None:
        return select(options, read_files(options, options.patterns, targets=False, **more), paired)
    options.refuse("without --targets", "target_shape")
    # The reader gets --only, as it may name the variables to read.
    return read_files(options, options.patterns, only=options.only, targets=paired, **more)


def select(options: Options, patterns: "Patterns", paired: bool = True) -> "Patterns":
    """Keep the patterns that --only names, and give them any --targets."""
    return with_targets(patterns, options.only, read_targets(options, len(patterns), paired))


def with_targets(
    patterns: "Patterns", only: list[str] | None, targets: "Patterns | None"
) -> "Patterns":
    """Keep the patterns that `only` names. The targets may be for all, or for just those."""
    if targets is not None and len(targets) == len(patterns):
        patterns, targets = patterns.paired_with(targets), None
    if only:
        patterns = patterns.only(only)
    return patterns if targets is None else patterns.paired_with(targets)


def read_targets(options: Options, count: int, paired: bool) -> "Patterns | None":
    """Read any --targets, for about `count` patterns. Only a `paired` model takes them."""
    from ..formats import read

    if options.targets is None:
        options.refuse("without --targets", "target_shape")
        return None
    if not paired:
        raise AssocError("--targets gives a BAM its other side. Add --model bam.")
    shape, encoding = options.target_shape, options.encoding
    return read.read_targets(options.targets, count, shape=shape, encoding=encoding)


def random_set(options: Options, count: int, on: float | None, seed: int) -> "Patterns":
    """Make random patterns of --shape."""
    from ..noise import random_patterns

    options.refuse("to random patterns", *READING, but=["shape"])
    return random_patterns(count, options.shape or (10, 10), on=on, seed=seed)


def typed_patterns(texts: list[str], flag: str, *, binary: bool = False) -> "Patterns":
    """Read a pattern from each text, such as "1 -1 ? 1", "0110" or "#./.#".

    A 0 is off. Beside a -1 it could mean unknown too, and is refused unless the units are `binary`.
    """
    import numpy as np

    from ..patterns import Patterns

    grids = [[_symbols(row, text, flag) for row in re.split("[/;]", text)] for text in texts]
    shapes = {(len(grid), len(row)) for grid in grids for row in grid}
    if len(shapes) > 1:
        lengths = " and ".join(counted(n, "cell") for n in sorted({n for _, n in shapes}))
        raise AssocError(
            f"{flag}: every state needs the same rows, all of one length. These have {lengths}."
        )
    symbols = [symbol for grid in grids for row in grid for symbol in row]
    if "0" in symbols and "-1" in symbols and not binary:
        raise AssocError(
            f"{flag} has both 0 and -1, so its 0 could mean off or unknown. "
            "Write an unknown cell as ?, and every off cell in one way."
        )
    cells = np.array([_CELLS[symbol] for symbol in symbols], np.int8).reshape(len(texts), -1)
    return Patterns(cells, shapes.pop(), (None,) * len(texts), source=flag)


def typed_activations(texts: list[str], sizes: Collection[int]) -> list[list[float]] | None:
    """Read a vector such as "0.5 -1/4 ? 1" from each text, if all have one of these sizes."""
    from fractions import Fraction

    rows = [re.split(f"{_SEPARATORS}|;", text.replace("\u2212", "-")) for text in texts]
    try:
        vectors = [
            [math.nan if word == "?" else float(Fraction(word)) for word in row if word]
            for row in rows
        ]
    except (ValueError, ArithmeticError):
        return None
    return vectors if {len(vector) for vector in vectors} in ({size} for size in sizes) else None


def _symbols(row: str, text: str, flag: str) -> list[str]:
    words = [word for word in re.split(_SEPARATORS, row.replace("\u2212", "-")) if word]
    symbols = [symbol for word in words for symbol in re.findall(r"[+-]?1|.", word)]
    # Cells may run together, as in 0110 or +-+, but 1.0 and -0 are no such runs.
    is_number = any(re.search(r"\d\.|\.\d|[+-](?!1).*\d|\d.*[+-](?!1)", word) for word in words)
    if not symbols or is_number or not set(symbols) <= _CELLS.keys():
        raise AssocError(f'{flag} takes cells like "1 -1 ? 1", 0110 or "#./.#", not \'{text}\'.')
    return symbols
