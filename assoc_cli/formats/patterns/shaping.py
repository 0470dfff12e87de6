"""From a file's blocks to `Patterns`: cut them into pictures, prepare those, and name them.

A table may be one picture, several stacked ones, or a pattern per row. This is the only place that
chooses among those, and where two are as likely it asks for `shape=`.
"""

import math
from collections import Counter
from dataclasses import replace
from itertools import accumulate, chain, groupby

import numpy as np

from ...arrays import Cells, Mask, Numbers, Shape
from ...errors import AssocError, counted
from ...labels import Key, as_label
from ...patterns import Patterns, shape_text
from ...preparation import Pictures
from ...shades import Shades, as_stack, from_cells
from .source import SET_NAME, Block, Source, excerpt

UNDIVIDED = "`cutoff=` leaves every cell alike, as the shades run from"


def to_patterns(blocks: list[Block], source: Source) -> Patterns:
    """Make patterns of one shape from a file's blocks of numbers."""
    stacks, shape = cut_into_pictures(blocks, source)
    keys, numbers = _keys_and_numbers(blocks, [*map(len, stacks)], source)
    starts = [0, *accumulate(map(len, stacks))]
    masks = [
        masks_for(pictures, keys[start : start + len(pictures)], start, shape, source)
        for pictures, start in zip(stacks, starts, strict=False)
    ]
    keeps_shades = source.preparation.shades
    if keeps_shades:
        cells = np.empty((len(keys), 0), np.int8)
    else:
        cells = _cells(blocks, stacks, masks, shape, source)
    classes = tuple(class_name or name or "" for class_name, name in keys)
    has_classes = any(class_name for class_name, _ in keys) and all(classes)
    # Headings name the cells only if each row is one pattern, as it stands.
    is_by_rows = source.layout in (None, "rows") and not source.preparation.fit
    is_headed = is_by_rows and len(source.columns or ()) == math.prod(shape)
    patterns = Patterns(
        cells,
        shape,
        tuple(name for _, name in keys),
        classes=classes if has_classes else None,
        numbers=numbers,
        column_names=source.columns if is_headed else None,
    )
    if keeps_shades:
        return patterns.with_shades(_shades(stacks, [*chain(*masks)], source))
    if any(pictures.are_photographs for pictures in stacks[:10]):
        return replace(patterns, cut_from="photographs")
    return replace(patterns, cut_from="shades") if stacks[0].has_greys else patterns


def _cells(
    blocks: list[Block],
    stacks: list[Pictures],
    masks: list[list[Mask]],
    shape: Shape,
    source: Source,
) -> Cells:
    """Cut each block's pictures into on and off, a row each."""
    prepared: list[Cells] = []
    for block, pictures, own in zip(blocks, stacks, masks, strict=True):
        cells = source.preparation.cells(pictures, shape, source.note, own, source.stored)
        if cells.shape[1:] != shape:
            raise _odd_one_out(block, sum(map(len, prepared)) + 1, cells.shape[1:], shape, source)
        prepared.append(cells.reshape(len(cells), -1))
    cells = np.concatenate(prepared)
    if isinstance(source.preparation.cutoff, float) and cells.min() == cells.max():
        _note_shades(stacks, source)
    return cells


def _shades(stacks: list[Pictures], masks: list[Mask], source: Source) -> Shades:
    """Keep the pictures as they are, but for their masks and any `shape=`."""
    kept = []
    for pictures in stacks:
        values = pictures.values
        if pictures.opaque is not None:
            source.note("its transparent pixels were read as white, and all others as opaque.")
            values = values.copy()
            values[~pictures.opaque] = 1 if values.dtype.kind == "f" else np.iinfo(values.dtype).max
        kept.append(from_cells(values) if values.dtype == np.int8 else values)
    shades = Shades.of(kept)
    shades = shades.masked(masks) if masks else shades
    shape = source.preparation.shape
    if not shape or shades.is_vector or {size[:2] for size in shades.shapes} == {shape}:
        return shades
    source.note(f"resized to {shape_text(shape)}.")
    return shades.with_pictures(
        [shades.as_given(shades.stretched(p, (*shape, p.shape[2])), p) for p in shades.pictures]
    )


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
    if source.layout == "tiles":
        stacks = [_tiles(pictures, source) for pictures in stacks]
    elif source.inherited.tiles:
        stacks = [_tiles_if_a_sheet(pictures, source) for pictures in stacks]
    shape = _common_shape(stacks, source)
    source.limit(sum(map(len, stacks)) * math.prod(shape))
    # An image of one row is resized to a required shape. Any other vector is folded into it.
    return [p if p.is_image and source.required else p.folded(shape) for p in stacks], shape


def masks_for(
    pictures: Pictures, keys: list[Key], start: int, frame: Shape, source: Source
) -> list[Mask]:
    """Find the mask of each picture, if there are masks. `start` is their place in the file."""
    if source.masks is None:
        return []
    found = []
    for place, key in enumerate(keys, source.first + start):
        mask = source.masks.bitmaps[source.masks.pairing.position(key, place)]
        if 1 in (*mask.shape, *pictures.shape) and mask.size == math.prod(pictures.shape):
            mask = mask.reshape(pictures.shape)
        if mask.shape not in (pictures.shape, frame):
            sizes = (
                f"the mask is {shape_text(mask.shape)}, and the probe {shape_text(pictures.shape)}"
            )
            preparation = source.preparation
            if not (preparation.shape or preparation.fit or preparation.shades):
                raise source.error(f"{sizes}. Give a `mask=` of that shape.")
            source.note("the mask has another size than the picture, and was stretched over it.")
        found.append(mask)
    return found


def _tiles(pictures: Pictures, source: Source) -> Pictures:
    source.used.add("layout")
    if not (shape := source.wanted):
        raise source.error('`layout="tiles"` needs the size of a tile. Give `shape=`.')
    if pictures.shape[0] % shape[0] or pictures.shape[1] % shape[1]:
        problem = (
            f"{shape_text(pictures.shape)} is no whole number of tiles of {shape_text(shape)}."
        )
        raise source.error(f"{problem} Check `shape=`, and remove any margins and gaps.")
    return pictures.tiles(shape)


def _tiles_if_a_sheet(pictures: Pictures, source: Source) -> Pictures:
    """Cut an image into tiles as the network's own sheet was, unless it cannot be one."""
    source.used.add("layout")
    shape = source.wanted or pictures.shape
    is_sheet = not (pictures.shape[0] % shape[0] or pictures.shape[1] % shape[1])
    if source.layout or not (pictures.is_image and is_sheet) or pictures.shape == shape:
        return pictures
    source.note('cut into tiles, as the patterns were. If it is one, give `layout="picture"`.')
    return pictures.tiles(shape)


def _note_shades(stacks: list[Pictures], source: Source) -> None:
    """Note the range of the shades, when the cutoff has left every cell the same."""
    if shades := [p.values[p.values == p.values] for p in stacks if p.values.dtype != np.int8]:
        values = np.concatenate(shades)
        if values.size and values.min() < values.max():
            source.note(f"{UNDIVIDED} {values.min():g} to {values.max():g}. Give one between.")


def _keys_and_numbers(
    blocks: list[Block], counts: list[int], source: Source
) -> tuple[list[Key], tuple[int, ...]]:
    """Return each pattern's (class, name) and number. `counts` has the patterns in each block."""
    keys: list[Key] = []
    numbers: list[int] = []
    are_all_sets = min(counts) > 1
    for block, count in zip(blocks, counts, strict=True):
        name = block.name
        if count > 1:
            # The name of several patterns is their class, unless it is just what the set is called.
            is_class = len(blocks) > 1 and (are_all_sets or getattr(block.rows, "ndim", 0) >= 3)
            name = name if is_class and not SET_NAME.fullmatch(name or "") else None
        elif len(blocks) == 1 and name is None and block.number is None:
            name = source.stem
        class_name = source.class_name or block.class_name
        class_name = class_name and as_label(class_name)
        if len(block.labels) == count:
            keys += [(class_name, label) for label in block.labels]
        else:
            keys += [(class_name, name and as_label(name))] * count
        numbers += [block.number or len(numbers) + place for place in range(1, count + 1)]
    return keys, tuple(numbers)


def the_one_set(blocks: list[Block], source: Source) -> list[Block]:
    """Keep the one variable of a program that holds several patterns. The rest may be probes."""
    if len({block.variable for block in blocks}) == 1:
        return blocks
    counts = Counter[str | None]()
    for block in blocks:
        counts[block.variable] += len(_cut(block, replace(source, notes=[]), alone=False))
    sets = [name for name, count in counts.items() if count > 1]
    if not sets:
        return blocks
    if len(sets) > 1 or 2 * counts[sets[0]] <= counts.total():
        raise source.error("more than one of its variables may be the patterns, or the probes.")
    source.skipped += [name for name in counts if name and name != sets[0]]
    return [block for block in blocks if block.variable == sets[0]]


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
    if source.preparation.shades and values.dtype != np.int8:
        is_guided = source.layout or source.required or not (alone and block.form == "table")
        if values.ndim > 2 or not is_guided:  # It is then read as Python's arrays are.
            return as_stack(values, source.stored_shades)
    if values.ndim == 3 and len(values) == values.shape[1] > 4 >= values.shape[2]:
        source.note("read it as (patterns, rows, columns). If it has colours, save it as an image.")
    if values.ndim == 3:
        return values
    source.used.add("layout")
    height = len(values)
    if source.layout in ("rows", "columns"):
        return values[:, None]
    if source.layout == "tiles":
        return values[None]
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
    """Refuse a block that could equally be one picture or a pattern per row, or note a doubt."""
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
    (rows, columns), size = source.wanted or (1, 1), source.wanted_size
    whose = "" if source.given.shape or source.declared else "the network's "
    fix = ' If each column is a pattern, give `layout="columns"`.' if height == size else ""
    if size < width < 2 * size:
        fix += (
            " If a row has a class or targets too, head its columns x1,x2... and label or y1,y2..."
        )
    elif not (height % rows or width % columns):
        fix += ' If they stand side by side, give `layout="tiles"`.'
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
