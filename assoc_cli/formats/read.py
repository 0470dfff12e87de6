"""Reading patterns from files, folders, stdin and the bundled sets.

`patterns/__init__.py` lists the steps that each file goes through.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import get_args

from ..arrays import Shape
from ..errors import AssocError, check_choice, counted, listed
from ..patterns import MAX_CELLS, Patterns
from ..preparation import Cutoff, Preparation
from .files import STDIN, display_name, locate, read_bytes
from .patterns.folders import pattern_files
from .patterns.pairing import pair_by_names
from .patterns.parse import parse, unzipped
from .patterns.shaping import stack_variables, to_patterns
from .patterns.source import PROBE_NAME, Block, Layout, NoPatterns, Source
from .patterns.symbols import to_arrays

_MEANINGLESS = {
    "cutoff": "divides shades, and there are none",
    "layout": "cuts tables, and there is none",
    "ink": "is black or white for images and shades, and symbols for text. It matches nothing",
}
"""Why an option is refused if it had a meaning in none of the files."""


def read_patterns(
    *sources: str | Path,
    shape: Shape | None = None,
    ink: str | None = None,
    encoding: str | None = None,
    cutoff: Cutoff | None = None,
    fit: bool = False,
    layout: Layout | None = None,
    only: Iterable[object] | str | None = None,
    targets: bool = True,
    like: Patterns | None = None,
    mask: Patterns | None = None,
) -> Patterns:
    """Read the patterns in files, folders, '-' for stdin, or bundled sets, in the order given.

    Args:
        shape: rows and columns of each pattern. It cuts tables and resizes images.
        ink: the characters or the number that mean on; 'black' or 'white' for images.
        encoding: of text files, if not UTF-8.
        cutoff: where shades divide into on and off, or 'mean' for each pattern's own mean.
        fit: whether to crop each picture to its ink and scale it, centred, into the shape.
        layout: whether a table is one 'picture', or has its patterns in 'rows' or 'columns'.
        only: the names or classes to keep, or the variables to read of a file with several.
        targets: whether to look for a BAM's targets. Without them, sources of one shape join.
        like: a network's patterns, for reading its probes or more patterns. Their `shape`, `fit`,
            `cutoff` and `ink` are the defaults, and a file that could be cut in several ways is
            cut to their size.
        mask: the mask that these probes will be recalled with. Where an image is painted over
            under it, the paint does not count in choosing the cutoff.

    >>> read_patterns("letters").names
    ('A', 'B', 'C')
    """
    if not sources:
        raise AssocError("No pattern file was given. Name one, such as letters.yaml.")
    given = Preparation(
        shape=shape and (int(shape[0]), int(shape[-1])),
        fit=bool(fit),
        cutoff=float(cutoff) if isinstance(cutoff, Real) else cutoff,
        ink=None if ink is None else str(ink),
    )
    check_choice("layout", layout, get_args(Layout))
    options = Source(
        given=given,
        inherited=Preparation() if like is None else like.preparation,
        encoding=encoding,
        layout=layout,
        only=[only] if isinstance(only, str) else [*map(str, () if only is None else only)],
        wants_targets=targets,
        expected_shape=None if like is None else like.shape,
        masks=None if mask is None else mask.bitmaps,
    )
    return _read_sources(sources, options)


def read_targets(
    source: str | Path, count: int, *, shape: Shape | None = None, encoding: str | None = None
) -> Patterns:
    """Read a BAM's targets for `count` patterns. A table of that many rows has one in each."""
    options = Source(
        given=Preparation(shape), encoding=encoding, wants_targets=False, expected_count=count
    )
    return _read_sources([source], options)


def read_mask(
    source: str | Path,
    like: Patterns,
    *,
    shape: Shape | None = None,
    ink: str | None = None,
    encoding: str | None = None,
) -> Patterns:
    """Read masks for the probes that `read_patterns` gives with these arguments.

    A mask is resized as they are. In an image, black is on, whatever their ink.
    """
    probes = like.preparation.updated(Preparation(ink=ink))
    # Fitting would crop a mask to its own ink, and the cutoff is for the shades of the probes.
    inherited = Preparation(shape=None if probes.fit else probes.shape, ink=probes.symbols)
    options = Source(
        given=Preparation(shape),
        inherited=inherited,
        encoding=encoding,
        wants_targets=False,
        expected_shape=like.shape,
    )
    return _read_sources([source], options)


def _read_sources(sources: Sequence[str | Path], options: Source) -> Patterns:
    """Read every file, refuse an option that none of them used, and keep what `only` names."""
    patterns = _read_and_join(sources, options)
    given = {"layout": options.layout, **options.given.settings}
    for option, reason in _MEANINGLESS.items():
        is_new = given.get(option) not in (None, options.inherited.settings.get(option))
        if is_new and option not in options.used:
            raise AssocError(f"`{option}=` {reason} in {patterns.source}. Leave it out.")
    if names := [name for name in options.only if name not in options.chosen_anywhere]:
        patterns = patterns.only(names)
    # Patterns that came from a weight file bring a preparation of their own.
    preparation = options.inherited.updated(patterns.preparation).updated(options.given)
    return replace(patterns, preparation=preparation)


def _read_and_join(sources: Iterable[str | Path], options: Source) -> Patterns:
    """Join the patterns of every file. Files that get the same note share one line."""
    parts: list[Patterns] = []
    described, cells = [], 0
    notes: list[str] = []
    noted: dict[str, list[str]] = {}
    for given in sources:
        path, is_bundled = (STDIN, False) if given == STDIN else locate(given, "patterns")
        described.append(f"{Path(path).name} (bundled)" if is_bundled else display_name(path))
        is_folder = path != STDIN and Path(path).is_dir()
        files = pattern_files(Path(path), notes) if is_folder else [(path, None)]
        before = len(parts)
        for file, class_name in files:
            where = str(file) if is_folder else described[-1]
            source = replace(options, where=where, notes=[], variables={})
            try:
                part = _read_file(file, source)
            except NoPatterns:
                if not is_folder or (file == files[-1][0] and len(parts) == before):
                    raise
                noted.setdefault("skipped, as no cells were found in it.", []).append(where)
                continue
            classes = (class_name,) * len(part) if class_name else part.classes
            parts.append(replace(part, source=where, classes=classes))
            source.limit(cells := cells + part.cells.size, MAX_CELLS, "cells with the files before")
            for note in dict.fromkeys(() if is_bundled else source.notes):
                noted.setdefault(note, []).append(where)
    for note, (first, *others) in noted.items():
        rest = f" and {counted(len(others), 'more file')}" if others else ""
        notes.append(f"{first}{rest}: {note}")
    if len(notes) > 6:
        notes[5:] = [f"There are {len(notes) - 5:,} more such notes."]
    return replace(Patterns.joined(parts), source=listed(described, 4), notes=tuple(notes))


def _read_file(path: str | Path, source: Source) -> Patterns:
    """Read a whole file. If `only` names variables and not patterns of it, read just those."""
    data = unzipped(read_bytes(path), source)
    if data.startswith(b"PK") and (stored := _stored_patterns(path, source)):
        return stored
    name = Path(Path(path).name.removesuffix(".gz"))
    source.stem, suffix = None if path == STDIN else name.stem, name.suffix.lower()
    try:
        patterns = _read_in_either_notation(data, suffix, source)
        if source.variables.keys() & source.only <= {*patterns.labels}:
            return patterns
    except AssocError as error:
        if source.variables.keys().isdisjoint(source.only):
            raise type(error)(f"{error}{source.choices}") from error
    source.chosen = [name for name in source.variables if name in source.only]
    source.chosen_anywhere.update(source.chosen)
    return _read_in_either_notation(data, suffix, source)


def _read_in_either_notation(data: bytes, suffix: str, source: Source) -> Patterns:
    """Read a file exactly as the network's patterns were read or, if it cannot be, as it stands.

    A network that was trained on X and O, or on a table of shades, also takes probes in # and .
    """
    inherited = source.inherited
    try:
        patterns = _read_data(data, suffix, replace(source))
        if inherited.symbols and not source.given.ink and patterns.cells.max() <= 0:
            return _read_data(data, suffix, replace(source, inherited=replace(inherited, ink=None)))
        return patterns
    except AssocError as error:
        if (bare := Preparation(fit=inherited.fit)) == inherited:
            raise
        try:
            return _read_data(data, suffix, replace(source, inherited=bare))
        except AssocError as other:
            raise (other if isinstance(error, NoPatterns) else error) from None


def _read_data(data: bytes, suffix: str, source: Source) -> Patterns:
    source.notes.clear()
    try:
        blocks, targets = _decode_and_pair(parse(data, suffix, source), source)
        patterns = to_patterns(blocks, source)
    except (MemoryError, RecursionError):
        raise source.error("too large, or nested too deeply. Split it, or use .npy.") from None
    variables = source.variables
    may_hold_probes = len(patterns) > len(variables) or any(map(PROBE_NAME.search, variables))
    if may_hold_probes and len(variables) > 1 and not (source.only or targets):
        source.note(f"all its variables were read as patterns.{source.choices}")
    if not targets or not source.wants_targets:
        return patterns
    paired = to_patterns(targets, source.for_targets())
    if len(paired) != len(patterns):
        raise source.error("the patterns and their targets differ in number. Give each one.")
    return replace(patterns, targets=paired.cells, target_shape=paired.shape)


def _decode_and_pair(blocks: list[Block], source: Source) -> tuple[list[Block], list[Block]]:
    """Turn a file's blocks into numbers. Return those of the patterns, and of any targets."""
    if not blocks:
        raise NoPatterns(
            f"{source.where}: there are no patterns in it. Write each in # and . or in 1 and 0, or "
            "name what is on with `ink=`. A program must save any that it computes, as assoc runs "
            "nothing."
        )
    if blocks[0].form == "image":
        return blocks, []
    targets = [replace(block.target) for block in blocks if block.target and source.wants_targets]
    if targets and (lone := next((block for block in blocks if not block.target), None)):
        raise source.error_in(lone, "this pattern has no target. Give every pattern one, or none.")
    to_arrays(blocks, source)
    to_arrays(targets, source.for_targets(), possible_ink=source.preparation.symbols)
    for block in blocks if source.layout == "columns" else ():
        if block.rows.ndim == 2 and len(block.rows) > 1:
            block.rows = block.rows.T
    if not any(block.target for block in blocks):
        blocks, targets = pair_by_names(stack_variables(blocks), source)
        # Beside shades they were taken for shades too, but codes of 1 and 0 need no cutoff.
        to_arrays([block for block in targets if block.rows.dtype != "int8"], source.for_targets())
    elif not source.wants_targets:
        source.note("left out the targets in it.")
    return blocks, targets


def _stored_patterns(path: str | Path, source: Source) -> Patterns | None:
    """Return the patterns that a weight file stores, or None for any other file."""
    from .weights import is_weight_file, load

    if not is_weight_file(path):
        return None
    patterns = load(path).patterns
    source.used.add("ink")  # It is kept, for the probes.
    source = replace(source, inherited=Preparation())
    source.declare(patterns.shape)
    patterns = patterns if source.wants_targets else patterns.without_targets()
    return replace(patterns, shape=source.declared or patterns.shape)
