"""Which of a file's named values are patterns, which are their labels, and which are neither."""

import math
import re

import numpy as np

from ...arrays import Shape
from ...errors import listed
from .fields import number
from .source import MAX_LINES, SET_NAME, Block, Source, excerpt
from .tree import BITMAP_KEYS, Tree, Walker, first_line, is_scalars

NAMELESS = "the list on line "
"""How a value that has no name is called."""

_FILE_KEYS = ("settings", "shape", "target_shape")
_LABELS = re.compile(
    r"(?i)(?:^|_)(?:(?:class)?labels?|names|chars|letters|classes|targets?|y)(?:_|$)"
)


def read_document(root: Tree, source: Source) -> list[Block]:
    """Read YAML or JSON: a list, one pattern's record, a `patterns` key, or a key per pattern."""
    walker = Walker(root, source)
    if not isinstance(root, dict):
        return walker.blocks(root, None, "table") if root else []
    source.declare(_shape(root.get("shape"), source))
    source.target_shape = _shape(root.get("target_shape"), source)
    rest = {key: value for key, value in root.items() if key not in _FILE_KEYS}
    if "bitmap" in rest or ("name" in rest and rest.keys() & BITMAP_KEYS):
        return [walker.record(rest, None)]
    if "patterns" not in rest or any(map(_LABELS.fullmatch, rest)):
        return read_variables(rest, source, is_document=True)
    held, source.has_explicit_names = rest.pop("patterns"), True
    walker.skip(rest, ("patterns", *_FILE_KEYS))
    if isinstance(held, dict):
        return walker.named(held.items())
    if len(walker.sides(held)) == 2 and isinstance(held[0], list):
        return [walker.block(row, None) for row in held]
    return walker.blocks(held, None, "table") if held else []


def _shape(value: Tree, source: Source) -> Shape | None:
    """Read a declared `[10, 7]` or `10x7`."""
    sides = re.fullmatch(r"\W*([1-9]\d{0,8})[,x' ]+([1-9]\d{0,8})\W*", str(value))
    if not sides and value is not None:
        raise source.error("a shape is rows and columns, such as [10, 7].", first_line(value))
    return (int(sides[1]), int(sides[2])) if sides else None


def read_variables(
    variables: dict[str, Tree], source: Source, *, is_document: bool = False
) -> list[Block]:
    """Read the variables of a program or an archive, or the keys of a document."""
    walker = Walker(variables, source)
    labels = _labels(variables, walker)
    values = {name: value for name, value in variables.items() if name not in labels.values()}
    sides = {name: walker.sides(value) for name, value in values.items()}
    sizes = {name: math.prod(sides[name]) for name in values}
    kept = _likely_patterns(values, sizes, walker, is_document)
    named = [name for name in kept if not name.startswith(NAMELESS)]
    source.variables |= {
        name: sides[name] if sides[name][1:] else (1, sizes[name]) for name in named
    }
    # A program's one-line strings are its messages, and too many to list.
    left = {name for name in values if is_document or _is_nested(values[name])} - {*(named or kept)}
    if left and not source.chosen:
        source.note(f"skipped {listed(excerpt(name) for name in values if name in left)}.")
    if kept and not named:
        lists = [values[name] for name in kept]
        return walker.blocks(lists if lists[1:] else lists[0], None, "table")
    blocks = []
    for name in source.chosen or named:
        if name in labels:
            source.note(f"named the rows of {excerpt(name)} by {excerpt(labels[name])}.")
            source.has_explicit_names = True
            found = walker.named(zip(_as_names(variables[labels[name]]), values[name], strict=True))
        else:
            is_picture = is_document and not SET_NAME.fullmatch(name)
            found = walker.blocks(values[name], name, "picture" if is_picture else "table")
        for block in found:
            block.variable = name
        blocks += found
    return blocks


def _labels(variables: dict[str, Tree], walker: Walker) -> dict[str, str]:
    """Map a table's name to that of a flat list, such as labels or y_train, that fits it alone."""
    found = {}
    arrays = {name: v for name, v in variables.items() if isinstance(v, list | np.ndarray)}
    for name in filter(_LABELS.search, arrays):
        names, hint = _as_names(arrays[name]), _LABELS.sub("", name)
        tables = [t for t in arrays if len(arrays[t]) == len(names) and walker.sides(arrays[t])[1:]]
        hinted = [table for table in tables if table != name and hint in table]
        tables = hinted or [t for t in tables if t != name and not SET_NAME.fullmatch(hint)]
        is_even = len({*map(len, names)}) == 1
        is_letter_y = is_even and walker.holds_cells(names) and not walker.is_flat(names)
        if len(tables) == 1 and not is_letter_y:
            found[tables[0]] = name
    return found


def _as_names(value: Tree) -> list[str]:
    """Write a flat list's items as names. Anything else has none."""
    if isinstance(value, np.ndarray) and max(value.shape) == value.size <= MAX_LINES:
        value = value.ravel().tolist()
    return [str(item).strip().removesuffix(".0") for item in value] if is_scalars(value) else []


def _likely_patterns(
    values: dict[str, Tree], sizes: dict[str, int], walker: Walker, is_document: bool
) -> list[str]:
    """Keep what holds cells, and what is more likely a pattern with a mistake in it than not."""
    nested = {name for name in values if _is_nested(values[name])}
    sound = {n for n in values if (is_document and n in nested) or _has_cells(values[n], walker)}
    usual = {sizes[name] for name in sound} - {1}

    def is_suspect(name: str) -> bool:
        is_alike, text = sizes[name] in usual or not usual, values[name]
        if not is_document:
            return is_alike and name in nested
        return is_alike or (walker.symbols.row(str(text)) is not None and number(str(text)) is None)

    return [n for n in values if (n in sound or is_suspect(n)) and (is_document or sizes[n] > 1)]


def _has_cells(value: Tree, walker: Walker) -> bool:
    """Tell whether it is cells, or a set whose first item has cells beside its name or target."""
    items = [*value.values()] if isinstance(value, dict) else value
    if isinstance(value, dict) and len(items) > 1 and all(len(str(item)) < 3 for item in items):
        return False  # It maps numbers to symbols.
    if isinstance(items, list) and items and isinstance(first := items[0], list | dict):
        parts = first.values() if isinstance(first, dict) else first
        if any(walker.holds_cells(part) and math.prod(walker.sides(part)) > 3 for part in parts):
            return True
    return walker.holds_cells(value)


def _is_nested(value: Tree) -> bool:
    """Tell whether it is more than a setting, or a mapping of numeric ones."""
    if isinstance(value, dict):
        return any(_is_nested(v) or number(str(v)) is None for v in value.values())
    return "\n" in value if isinstance(value, str) else not isinstance(value, int | float | None)
