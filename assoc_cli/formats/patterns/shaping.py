"""From a file's blocks to `Patterns`: cut them into pictures, prepare those, and name them.

A table may be one picture, several stacked ones, or a pattern per row. This is the only place that
chooses among those, and where two are as likely it asks for `shape=`.
"""

import math
from collections import Counter
from itertools import groupby

import numpy as np

from ...arrays import Cells, Numbers, Shape
from ...errors import AssocError, counted
from ...patterns import Patterns, shape_text
from ...preparation import Pictures
from .source import SET_NAME, Block, Source, excerpt


def to_patterns(blocks: list[Block], source: Source) -> Patterns:
    """Make patterns of one shape from a file's blocks of numbers."""
    stacks, shape = cut_into_pictures(blocks, source)
    prepared: list[Cells] = []
    for block, pictures in zip(blocks, stacks, strict=True):
        cells = source.preparation.cells(pictures, shape, source.masks, source.note)
        if cells.shape[1:] != shape:
            raise _odd_one_out(block, sum(map(len, prepared)) + 1, cells.shape[1:], shape, source)
        prepared.append(cells.reshape(len(cells), -1))
    return _named(prepared, shape, blocks, source)


def cut_into_pictures(blocks: list[Block], source: Source) -> tuple[list[Pictures], Shape]:
    """Return each block's pictures, and the shape that the patterns are to have.

    The pictures still have their own sizes, shades and colours.
    """
    stacks: list[Pictures] = [
        block.rows
        if block.form == "image"
        else Pictures(_cut(block, source, alone=len(blocks) == 1))
        for block in blocks
    ]
    shape = _common_shape(stacks, source)
    source.limit(sum(map(len, stacks)) * math.prod(shape))
    # An image of one row is resized to a required shape. Any other vector is folded into it.
    return [p if p.is_image and source.required else p.folded(shape) for p in stacks], shape


def _named(prepared: list[Cells], shape: Shape, blocks: list[Block], source: Source) -> Patterns:
    """Join each block's cells, under the names, numbers and classes that the blocks give."""
    are_all_sets = min(map(len, prepared)) > 1
    origins: list[Block] = []
    for block, cells in zip(blocks, prepared, strict=True):
        if len(cells) > 1:
            # The name of several patterns is their class, unless it is just what the set is called.
            is_class = len(blocks) > 1 and (are_all_sets or block.rows.ndim == 3)
            block.name = (
                block.name if is_class and not SET_NAME.fullmatch(block.name or "") else None
            )
        origins += [block] * len(cells)
    names = [block.name for block in origins]
    names = [source.stem] if names == [None] and blocks[0].number is None else names
    # A lone surrogate, from a JSON escape or a file's name, could be neither printed nor saved.
    labels = tuple(name and name.encode(errors="replace").decode() for name in names)
    numbers = tuple(block.number or place for place, block in enumerate(origins, 1))
    classes = tuple(block.class_name or block.name or "" for block in origins)
    has_classes = any(block.class_name for block in blocks) and all(classes)
    cells = np.concatenate(prepared)
    return Patterns(cells, shape, labels, classes=classes if has_classes else None, numbers=numbers)


def stack_variables(blocks: list[Block]) -> list[Block]:
    """Join the unnamed pictures of each variable into a stack under its name."""
    joined = []
    for variable, group in groupby(blocks, lambda block: block.variable):
        first, *_ = members = list(group)
        kinds = {(b.name, b.class_name, b.number, b.rows.shape) for b in members}
        if variable and kinds == {(None, None, None, first.rows.shape[-2:])}:
            members = [Block(np.stack([b.rows for b in members]), variable, variable=variable)]
        joined += members
    return joined


def _cut(block: Block, source: Source, *, alone: bool) -> Numbers:
    """Cut a block into a (count, rows, columns) stack. `alone` says that it is the only one."""
    values = block.rows
    if values.ndim == 3 and len(values) == values.shape[1] > 4 >= values.shape[2]:
        source.note("read it as (patterns, rows, columns). If it has colours, save it as an image.")
    if values.ndim == 3:
        return values
    source.used.add("layout")
    height = len(values)
    if source.layout in ("rows", "columns"):
        return values[:, None]
    is_one = block.form == "picture" or source.layout == "picture"
    if source.wanted and _divides(
        block, source.wanted, source, may_be_stacked=alone and not is_one
    ):
        if block.form == "drawing" and not source.required and values.size > source.wanted_size:
            source.note(f"cut into patterns of the network's shape, {shape_text(source.wanted)}.")
        elif block.form == "table" and height == source.wanted_size > values.shape[1] > 1:
            source.note('read stacked pictures. If each column is one, give `layout="columns"`.')
        return values.reshape(-1, *source.wanted)
    if is_one or (height == 1 and not (alone and source.required)):
        return values[None]
    is_plural = (set_name := SET_NAME.fullmatch(block.name or "")) and set_name["plural"]
    if (alone and height == source.expected_count) or (is_plural and not source.wanted):
        return values[:, None]
    _check_ambiguity(block, source, alone=alone)
    return values[None]


def _divides(block: Block, shape: Shape, source: Source, *, may_be_stacked: bool) -> bool:
    """Tell whether it divides into patterns of this shape: one in each row, or else stacked."""
    (height, width), size = block.rows.shape, math.prod(shape)
    if width == size and not source.layout:
        return True
    may_be_stacked = may_be_stacked and not (source.preparation.fit and block.form == "drawing")
    return (
        may_be_stacked
        and (width == shape[1] or 1 in (height, width))
        and height * width % size == 0
    )


def _check_ambiguity(block: Block, source: Source, *, alone: bool) -> None:
    """Refuse a block that is as likely a pattern per row as one picture. Note a lesser doubt."""
    (height, width), name = block.rows.shape, block.name or ""
    is_set = len(name) > 1 and bool(SET_NAME.fullmatch(name))  # X may be a letter.
    is_nameless, is_wide = is_set or (alone and not name), width > 2 * height
    if block.form == "table" and width > 1:
        is_ambiguous = (alone and is_nameless) or ((alone or is_set) and width > height)
        is_doubtful = alone or width > height
    else:  # Drawings are pictures far more often, and letters are a little higher than wide.
        is_ambiguous = is_nameless and is_wide
        is_doubtful = alone and (not name or " " in name) and not width < height < 2 * width
    if (alone and source.required) or (
        is_ambiguous and source.wanted and (is_wide or not source.preparation.fit)
    ):
        raise _misfit(height, width, source)
    if is_ambiguous and not source.wanted:
        raise source.error(
            f"{excerpt(name or 'this table')}, of {height} rows and {width} columns, has more than "
            f"one reading. Give `shape=({height}, {width})` for one picture, `shape=(1, {width})` "
            "for a pattern per row, or the rows and columns of each pattern in it."
        )
    if is_doubtful and not source.wanted:
        what = "it" if alone else "each table"
        source.note(f"read {what} as one picture. If it holds several patterns, give `shape=`.")


def _misfit(height: int, width: int, source: Source) -> AssocError:
    """Make the error for a block that cannot be cut into the wanted shape."""
    (rows, columns), size = source.wanted or (0, 0), source.wanted_size
    whose = "" if source.given.shape or source.declared else "the network's "
    fix = ' If each column is a pattern, give `layout="columns"`.' if height == size else ""
    if size < width < 2 * size:
        fix += " If a row ends in a class or targets, head the columns x1,x2...,label or y1,y2..."
    return source.error(
        f"its {height}x{width} cells cannot be cut into patterns of {whose}{rows}x{columns} "
        f"(rows x columns). That takes rows of {size} cells, or a multiple of "
        f"{counted(rows, 'row')} of {columns}.{fix}"
    )


def _common_shape(stacks: list[Pictures], source: Source) -> Shape:
    """Find the shape that most patterns have. A vector takes any shape of its size."""
    shapes = Counter(pictures.shape for pictures in stacks)
    if source.preparation.fit:
        largest = max(rows for rows, _ in shapes), max(columns for _, columns in shapes)
        if 1 in (frame := source.preparation.shape or source.expected_shape or largest):
            raise source.error("a row of cells is no picture to fit. Give its `shape=`.")
        return frame
    shape = shapes.most_common(1)[0][0]
    folded = [s for s in (*shapes, source.expected_shape or shape) if 1 in shape and 1 not in s]
    return source.required or next((s for s in folded if math.prod(s) == math.prod(shape)), shape)


def _odd_one_out(
    block: Block, place: int, found: Shape, shape: Shape, source: Source
) -> AssocError:
    """Make the error for a pattern whose shape is not that of the others."""
    problem = f"is {shape_text(found)} and the others {shape_text(shape)}."
    fix = "Give them all one shape"
    fix += "." if block.variable else ", or give `shape=` if empty lines do not separate them."
    if source.required:
        problem, fix = f"is {shape_text(found)}, not {shape_text(shape)}.", "Check the shape."
    elif found[1] == shape[1]:
        problem = f"has {counted(found[0], 'row')} and the others {shape[0]}."
    name = excerpt(block.name or f"pattern {place}")
    return source.error(f"{name} {problem} {fix}", next(iter(block.lines), None))
