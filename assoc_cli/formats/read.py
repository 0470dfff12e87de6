"""Reading patterns from files, folders, stdin and the bundled sets.

`patterns/__init__.py` lists the steps that each file goes through.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import get_args

import numpy as np

from ..arrays import Shape, as_cells
from ..errors import AssocError, check_choice, counted, listed
from ..labels import MaskPairing
from ..patterns import MAX_CELLS, Patterns, shape_text
from ..preparation import DARK_BACKGROUND, Cutoff, Pictures, Preparation, touched
from ..shades import check_fits
from .files import STDIN, display_name, locate, read_bytes
from .patterns.folders import pattern_files
from .patterns.pairing import pair_by_names
from .patterns.parse import parse, unzipped
from .patterns.shaping import UNDIVIDED, masks_for, stack_variables, the_one_set, to_patterns
from .patterns.source import PROBE_NAME, Block, Layout, Masks, NoPatterns, Source, excerpt
from .patterns.symbols import ALL_OFF, to_arrays

_MEANINGLESS = {
    "cutoff": "divides shades, and there are none",
    "layout": "cuts tables, and there is none",
    "ink": "is black or white for images and shades, and symbols for text. It matches nothing",
}
"""Why an option is refused if it had a meaning in none of the files."""

_LONGEST_VECTOR = 16
"""A lone row of more cells may well be a picture, or several patterns."""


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
    mask: str | Path | Patterns | None = None,
    all_variables: bool = False,
    shades: bool = False,
) -> Patterns:
    """Read the patterns in files, folders, '-' for stdin, or bundled sets, in the order given.

    Args:
        shape: rows and columns of each pattern. It cuts tables and resizes images.
        ink: the characters or the number that mean on; 'black' or 'white' for images.
        encoding: of text files, if not UTF-8.
        cutoff: where shades divide into on and off, or 'mean' for each pattern's own mean.
        fit: whether to crop each picture to its ink and scale it, centred, into the shape.
        layout: whether a table is one 'picture', has its patterns in 'rows' or 'columns', or is
            a sheet of 'tiles', as an image may be too.
        only: the names or classes to keep, or the variables to read of a file with several.
        targets: whether to look for a BAM's targets. Without them, sources of one shape join.
        like: a network's patterns, for reading its probes or more patterns. Their `shape`, `fit`,
            `cutoff` and `ink` are the defaults, and a file that could be cut in several ways is
            cut to their size.
        mask: a file or a folder of masks, or masks as patterns. Each is drawn on its probe's own
            picture, and is resized and fitted with it. Every cell that it touches is unknown. Give
            one for all, or one for each probe, under its name or in order.
        all_variables: whether to read a program's probes too, and not only its patterns.
        shades: whether to keep shades, colours and sizes, for a continuous network.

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
        shades=bool(shades),
        tiles=layout == "tiles",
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
        all_variables=all_variables,
        stored=None if like is None else like.cells,
        stored_shades=None if like is None else like.shades,
    )
    notes: list[str] = []
    if mask is not None:
        parts = [mask] if isinstance(mask, Patterns) else _read_masks(mask, options, notes)
        bitmaps = [bitmap > 0 for part in parts for bitmap in part.bitmaps]
        options.masks = Masks(
            bitmaps, MaskPairing([key for part in parts for key in part.identities])
        )
    patterns = _read_sources(sources, options, notes)
    return patterns if like is None else patterns.in_columns_of(like)


def read_targets(
    source: str | Path, count: int, *, shape: Shape | None = None, encoding: str | None = None
) -> Patterns:
    """Read a BAM's targets for `count` patterns. A table of that many rows has one in each."""
    options = Source(
        given=Preparation(shape), encoding=encoding, wants_targets=False, expected_count=count
    )
    return _read_sources([source], options, [])


def read_mask(
    source: str | Path,
    like: Patterns,
    *,
    shape: Shape | None = None,
    ink: str | None = None,
    encoding: str | None = None,
) -> Patterns:
    """Read masks for probes that come from no file, and so are cells of `like`'s shape."""
    options = Source(
        given=Preparation(shape, ink=ink),
        inherited=like.preparation,
        encoding=encoding,
        expected_shape=like.shape,
    )
    notes: list[str] = []
    parts = _read_masks(source, options, notes)
    for at, part in enumerate(parts):
        if (
            part.size != like.size
            and not like.shades
            and (options.preparation.shape or options.preparation.fit)
        ):
            notes.append(f"The mask was resized to {shape_text(like.shape)}.")
            marks = np.array([touched(bitmap > 0, like.shape).ravel() for bitmap in part.bitmaps])
            parts[at] = replace(part, cells=as_cells(marks), shape=like.shape, column_names=None)
    return replace(Patterns.joined(parts), notes=tuple(dict.fromkeys(notes)))


def _read_masks(path: str | Path, probes: Source, notes: list[str]) -> list[Patterns]:
    """Read each file of masks at its own size. In an image black is on, whatever the ink."""
    is_tiled = probes.inherited.tiles and not probes.layout
    options = Source(
        inherited=Preparation(ink=probes.preparation.symbols, tiles=is_tiled),
        encoding=probes.encoding,
        layout="tiles" if probes.layout == "tiles" else None,
        wants_targets=False,
        expected_shape=probes.wanted,
    )
    found: list[str] = []
    parts, _ = _read_parts([path], options, found)
    # A mask may well be mostly black, or blank.
    notes += [note for note in found if not note.endswith((DARK_BACKGROUND, ALL_OFF))]
    return parts


def _read_sources(sources: Sequence[str | Path], options: Source, notes: list[str]) -> Patterns:
    """Read every file, refuse an option that none of them used, and keep what `only` names."""
    noted = len(notes)
    parts, described = _read_parts(sources, options, notes)
    shapes = {part.shape for part in parts}
    if options.given.fit and not options.wanted and len(shapes) > 1 and STDIN not in sources:
        # As within one file, the frame is one that all the pictures fit into.
        frame = max(rows for rows, _ in shapes), max(columns for _, columns in shapes)
        notes[noted:] = [f"Fitted into {shape_text(frame)}, as the sizes differ. `shape=` sets it."]
        parts, _ = _read_parts(sources, replace(options, expected_shape=frame), notes)
    patterns = replace(Patterns.joined(parts), source=described)
    notes += [note for note in patterns.notes if note not in notes]
    given = {"layout": options.layout, **options.given.settings}
    for option, reason in _MEANINGLESS.items():
        is_new = given.get(option) not in (None, options.inherited.settings.get(option))
        if is_new and option not in options.used:
            raise AssocError(f"`{option}=` {reason} in {described}. Leave it out.")
    if options.masks:
        options.masks.pairing.positions([key for part in parts for key in part.identities])
    undivided = [note for note in notes if UNDIVIDED in note]
    if undivided and options.stored is None and patterns.cells.min() == patterns.cells.max():
        raise AssocError(undivided[0])
    notes += _doubts(patterns, options) if options.stored is None else ()
    if len(notes) > 6:
        notes[5:] = [f"There are {len(notes) - 5:,} more such notes."]
    if names := [name for name in options.only if name not in options.chosen_anywhere]:
        patterns = patterns.only(names)
    # Patterns that came from a weight file bring a preparation of their own.
    preparation = options.inherited.updated(patterns.preparation).updated(options.given)
    return replace(patterns, preparation=preparation, notes=tuple(notes))


def _doubts(patterns: Patterns, options: Source) -> Iterator[str]:
    """Say what the set as a whole suggests may have been meant instead."""
    is_uncut = not (options.wanted or options.layout or options.expected_count)
    is_long = patterns.cells.shape == patterns.shape and patterns.size > _LONGEST_VECTOR
    if is_long and is_uncut and "shape" not in options.used:
        yield (
            f"{patterns.source}: read as one pattern of {shape_text(patterns.shape)}. If it is a "
            "picture, or holds several patterns, give `shape=`."
        )
    uses = Counter(patterns.labels)
    twice = [excerpt(name) for name, count in uses.items() if name and count > 1]
    if twice and len(uses) > 1 and not patterns.classes:
        yield (
            f"More than one pattern is named {listed(twice, 3)}. Too few share a name for the "
            "names to be classes; for those, use subfolders or a label column."
        )


def _read_parts(
    sources: Iterable[str | Path], options: Source, notes: list[str]
) -> tuple[list[Patterns], str]:
    """Return each file's patterns, and the sources in words. Files share a line for one note."""
    described, bundled = [], set()
    files: list[tuple[Path, str, str | None, Path | None]] = []  # with its name, class and folder
    for given in sources:
        path, is_bundled = (STDIN, False) if given == STDIN else locate(given, "patterns")
        described.append(f"{Path(path).name} (bundled)" if is_bundled else display_name(path))
        if is_bundled:
            bundled.add(Path(path))
        if path != STDIN and Path(path).is_dir():
            files += [(f, str(f), c, Path(path)) for f, c in pattern_files(Path(path), notes)]
        else:
            files.append((Path(path), described[-1], None, None))
    # bird.png beside bird.pgm is no second example of a class, so those keep their suffixes.
    stems = Counter((file.parent, _name(file).stem) for file in {file for file, *_ in files})
    last = {folder: file for file, _, _, folder in files}

    parts: list[Patterns] = []
    noted: dict[str, list[str]] = {}
    count, cells, nbytes, folders_with_patterns = 0, 0, 0, set()
    for file, where, class_name, folder in files:
        source = replace(options, where=where, notes=[], variables={}, first=count)
        source.class_name = class_name
        if where != display_name(STDIN) or file.name == where:
            stem = _name(file).stem
            source.path, source.stem = file, stem if stems[file.parent, stem] == 1 else file.name
        try:
            part = _read_file(source)
        except NoPatterns:
            if folder is None or (file == last[folder] and folder not in folders_with_patterns):
                raise
            noted.setdefault("skipped, as no cells were found in it.", []).append(where)
            continue
        folders_with_patterns.add(folder)
        parts.append(replace(part, source=where, notes=()))
        count += len(part)
        source.limit(cells := cells + part.cells.size, MAX_CELLS, "cells with the files before")
        check_fits(nbytes := nbytes + (part.shades.nbytes if part.shades else 0))
        for note in dict.fromkeys(() if file in bundled else source.notes):
            noted.setdefault(note, []).append(where)
    for note, (first, *others) in noted.items():
        rest = f" and {counted(len(others), 'more file')}" if others else ""
        notes.append(f"{first}{rest}: {note}")
    return parts, listed(described, 4)


def _name(file: Path) -> Path:
    return Path(file.name.removesuffix(".gz"))


def _read_file(source: Source) -> Patterns:
    """Read a whole file. If `only` names variables and not patterns of it, read just those."""
    data = unzipped(read_bytes(source.path or STDIN), source)
    if data.startswith(b"PK") and (stored := _stored_patterns(source.path or STDIN, source)):
        return stored
    suffix = _name(source.path).suffix.lower() if source.path else ""
    try:
        patterns = _read_in_either_notation(data, suffix, source)
        if all(patterns.labels.count(name) == 1 for name in source.variables.keys() & source.only):
            return patterns
    except AssocError as error:
        if source.variables.keys().isdisjoint(source.only):
            raise type(error)(f"{error}{source.choices}") from error
    source.chosen = [name for name in source.variables if name in source.only]
    source.chosen_anywhere.update(source.chosen)
    return _read_in_either_notation(data, suffix, source)


def _read_in_either_notation(data: bytes, suffix: str, source: Source) -> Patterns:
    """Read a file with the network's own `ink` and `cutoff`, or if that fails, without them.

    A network that was trained on X and O, or on a table of shades, also takes probes in # and .
    """
    inherited = source.inherited
    try:
        patterns = _read_data(data, suffix, replace(source))
        is_blank = not patterns.shades and patterns.cells.max() <= 0
        if inherited.symbols and not source.given.ink and is_blank:
            return _read_data(data, suffix, replace(source, inherited=replace(inherited, ink=None)))
        return patterns
    except AssocError as error:
        if (bare := Preparation(fit=inherited.fit, shades=inherited.shades)) == inherited:
            raise
        try:
            return _read_data(data, suffix, replace(source, inherited=bare))
        except AssocError as other:
            raise (other if isinstance(error, NoPatterns) else error) from None


def _read_data(data: bytes, suffix: str, source: Source) -> Patterns:
    source.notes.clear()
    source.skipped = []
    try:
        blocks, targets = _decode_and_pair(parse(data, suffix, source), source)
        patterns = to_patterns(blocks, source)
    except (MemoryError, RecursionError):
        raise source.error("too large, or nested too deeply. Split it, or use .npy.") from None
    _note_variables([*blocks, *targets], source)
    if not targets or not source.wants_targets:
        return patterns
    paired = to_patterns(targets, source.for_targets())
    if len(paired) != len(patterns):
        raise source.error("the patterns and their targets differ in number. Give each one.")
    return patterns.with_targets(paired)


def _note_variables(blocks: list[Block], source: Source) -> None:
    """Say which of a program's variables were read, and what of any file was skipped."""
    read = [*dict.fromkeys(block.variable for block in blocks if block.variable)]
    clauses = [f"read {listed(map(excerpt, read))}"] if read and source.is_program else []
    if source.skipped and not source.chosen:
        clauses.append(f"skipped {listed(map(excerpt, source.skipped))}")
    has_choice = not source.only and len(source.variables) > 1
    if not clauses and has_choice and len(read) > 1 and any(map(PROBE_NAME.search, read)):
        clauses.append(f"read {listed(map(excerpt, read))} alike")
    if clauses:
        source.note(f"{'; '.join(clauses)}.{' `only=` chooses the variables.' * has_choice}")


def _transpose_tables(blocks: list[Block], source: Source) -> None:
    """Make rows of each table's columns, unless all are pictures of the wanted shape already."""
    tables = [block for block in blocks if block.rows.ndim == 2 and len(block.rows) > 1]
    are_pictures = len(tables) > 1 and {block.rows.shape for block in tables} == {source.wanted}
    for block in tables:
        block.rows = block.rows[None] if are_pictures else block.rows.T
        source.used.add("layout")
    rows, columns = source.wanted or (1, 1)
    is_folded = any(block.rows.ndim == 2 for block in blocks) and min(rows, columns) > 1
    if source.is_matlab and is_folded and rows != columns:
        source.note(
            "each column was folded row by row. MATLAB's A(:) runs down the columns instead, and "
            f"is then scrambled: save reshape(P, {rows}, {columns}, []), and give no `layout=`."
        )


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
    if source.layout == "columns":
        _transpose_tables(blocks, source)
    if not any(block.target for block in blocks):
        blocks, targets = pair_by_names(stack_variables(blocks), source)
        # Beside shades they were taken for shades too, but codes of 1 and 0 need no cutoff.
        to_arrays([block for block in targets if block.rows.dtype != "int8"], source.for_targets())
    elif not source.wants_targets:
        source.note("left out the targets in it.")
    if source.must_choose and not targets:
        blocks = the_one_set(blocks, source)
    return blocks, targets


def _stored_patterns(path: str | Path, source: Source) -> Patterns | None:
    """Return the patterns that a weight file stores, or None for any other file."""
    from .weights import is_weight_file, load

    if not is_weight_file(path):
        return None
    patterns = load(path).patterns.with_text_classes()
    source.used.add("shape")
    source.used.add("ink")  # It is kept, for the probes.
    source = replace(source, inherited=Preparation())
    if patterns.shades is not None:
        if source.given.shape or source.masks:
            raise source.error("`shape=` and `mask=` are not applied to its stored pictures.")
        return patterns
    source.declare(patterns.shape)
    patterns = patterns if source.wants_targets else patterns.without_targets()
    patterns = replace(patterns, shape=source.declared or patterns.shape)
    if source.class_name:
        patterns = patterns.with_classes([source.class_name] * len(patterns))
    pictures = Pictures(patterns.bitmaps)
    if masks := masks_for(pictures, patterns.identities, 0, patterns.shape, source):
        cells = Preparation().cells(pictures, patterns.shape, source.note, masks)
        patterns = replace(patterns, cells=cells.reshape(len(patterns), -1))
    return patterns
