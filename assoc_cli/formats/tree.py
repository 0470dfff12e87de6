"""Patterns in nested lists and mappings, whether those came as YAML, JSON or brackets."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from ..errors import suggestion
from ..patterns import Patterns, Shape, shape_text
from .assemble import assemble, with_targets
from .fields import split_fields
from .grid import Grid, Layout
from .notation import Notation
from .reading import Reading, excerpt

Tree = Any
"""A dict, a list, or a scalar."""

_BITMAP_KEYS = ("bitmap", "pattern", "grid", "rows", "pixels", "data")
_RECORD_KEYS = ("name", "label", "target", "automatic", *_BITMAP_KEYS)
_FILE_KEYS = ("patterns", "shape", "target_shape", "settings")


class Text(str):
    """A scalar that knows its first line, and what is wrong with it if it is meant as cells."""

    line = 0
    fault = ""


def located(text: str, line: int) -> Text:
    result = Text(text)
    result.line = line
    return result


def read_tree(root: Tree, reading: Reading) -> Patterns:
    target_shape = None
    if isinstance(root, dict):
        reading = _with_shape(_shape(root, "shape", reading), reading)
        target_shape = _shape(root, "target_shape", reading)
    items, layout = _items(root, reading)
    if any(_is_automatic(value) for _, value in items):
        reading = replace(reading, stem=None)
    entries = [_entry(name, value, reading) for name, value in items]

    notation = Notation(reading.ink, _sample([bitmap for _, bitmap, _ in entries]))
    grids = [_grid(bitmap, name, notation, reading) for name, bitmap, _ in entries]
    if layout is not Layout.PICTURE:
        grids[0].layout = layout
    patterns = assemble(grids, notation, reading)

    paired = [target is not None for _, _, target in entries]
    if not any(paired):
        return patterns
    if not all(paired):
        raise grids[paired.index(False)].error(
            reading, "this pattern has no target. Give every pattern one, or none."
        )
    sample = _sample([target for _, _, target in entries])
    is_inked = reading.ink and any(reading.ink in line for line in sample)
    notation = Notation(reading.ink if is_inked else None, sample)
    targets = [_grid(target, name, notation, reading) for name, _, target in entries]
    return with_targets(patterns, targets, notation, reading, target_shape)


def _items(root: Tree, reading: Reading) -> tuple[list[tuple[str | None, Tree]], Layout]:
    """Each pattern's key and value. A bare list of rows is one item, which may be cut later."""
    is_declared = isinstance(root, dict) and "patterns" in root
    if is_declared:
        _check_keys(root, _FILE_KEYS, reading)
        root = root["patterns"]
    elif isinstance(root, dict) and "bitmap" in root:
        root = [{key: value for key, value in root.items() if key not in _FILE_KEYS}]
    elif isinstance(root, dict):
        root = {key: value for key, value in root.items() if key not in _FILE_KEYS}

    if root in (None, "", []):
        return [], Layout.PICTURE
    if isinstance(root, dict):
        return list(root.items()), Layout.PICTURE
    if not isinstance(root, list):
        return [(None, root)], Layout.BLOCK
    is_table = isinstance(root[0], list)
    if not any(map(_is_bitmap, root)) and not (is_declared and is_table):
        return [(None, root)], Layout.TABLE if is_table else Layout.BLOCK
    items = [next(iter(item.items())) if _is_named_item(item) else (None, item) for item in root]
    return items, Layout.PICTURE


def _is_bitmap(value: Tree) -> bool:
    """Whether it is more than one row of cells."""
    if isinstance(value, list) and value:
        first = value[0]
        return isinstance(first, list) or (
            isinstance(first, str) and Notation().cell(first) is None and len(first) > 1
        )
    return isinstance(value, dict) or (isinstance(value, str) and "\n" in value)


def _is_named_item(item: Tree) -> bool:
    return isinstance(item, dict) and len(item) == 1 and next(iter(item)) not in _RECORD_KEYS


def _is_automatic(record: Tree) -> bool:
    """Whether it says that it has no name of its own."""
    return isinstance(record, dict) and str(record.get("automatic")).lower() == "true"


def _entry(key: str | None, value: Tree, reading: Reading) -> tuple[str | None, Tree, Tree]:
    """A pattern's name, bitmap and target."""
    if not isinstance(value, dict):
        return key, value, None
    _check_keys(value, _RECORD_KEYS, reading)
    name = value.get("name", key if key is not None else value.get("label"))
    if isinstance(name, list | dict):
        raise reading.error("a name must be text. Quote it.", _line(name))
    if name is not None:
        name = None if _is_automatic(value) else str(name)
    bitmap = next((value[key] for key in _BITMAP_KEYS if key in value), None)
    if bitmap is None:
        raise reading.error(
            "there is no bitmap here. Put the rows under bitmap:.", _line(value), name
        )
    return name, bitmap, value.get("target")


def _check_keys(mapping: dict[str, Tree], known: tuple[str, ...], reading: Reading) -> None:
    """Remarks are skipped, but never what may be a misplaced pattern or a misspelt key."""
    for key, value in mapping.items():
        if key in known:
            continue
        hint = suggestion(key, known)
        first = next(_leaves(value), "")
        holds_cells = (isinstance(value, list | dict) or len(str(first)) > 2) and Notation().row(
            str(first).partition("\n")[0]
        )
        if holds_cells and key not in ("version", "meta", "metadata", "size", "width", "height"):
            raise reading.error(
                f"{excerpt(key)} is not a key that belongs here. {hint} If it is a pattern, "
                "indent it like the others.",
                _line(key),
            )
        if not any(f" key {excerpt(key)}." in note for note in reading.notes[-20:]):
            reading.note(f"skipped the key {excerpt(key)}.")


def _grid(value: Tree, name: str | None, notation: Notation, reading: Reading) -> Grid:
    """A bitmap: lines of text, a list of rows, or a flat list of cells."""
    if isinstance(value, list):
        is_flat = value and not isinstance(value[0], list) and notation.cell(value[0]) is not None
        is_drawn = (
            is_flat
            and isinstance(value[0], str)
            and any(
                isinstance(item, str)
                and notation.cell(item) is None
                and notation.row(item)
                and not item.isdigit()
                for item in set(map(_hashable, value))
            )
        )
        written = [value] if is_flat and not is_drawn else value
        lines = [_line(row) for row in written]
    else:
        _check_scalar(value, name, reading)
        written = str(value).rstrip("\n").split("\n")
        lines = [_line(value) + index for index in range(len(written))] if _line(value) else []
    grid = Grid([], lines if any(lines) else (), name)
    if not written:
        raise grid.error(reading, "the list is empty. Put the pattern's rows in it.")
    for index, row in enumerate(written):
        cells = row if isinstance(row, list) else [row]
        if not {list, dict}.isdisjoint(map(type, cells)):
            raise grid.error(
                reading, "nested too deeply. A bitmap is a list of rows of cells.", index
            )
        for cell in (
            {id(cell): cell for cell in cells}.values()
            if isinstance(cells[:1] and cells[0], Text)
            else ()
        ):
            _check_scalar(cell, name, reading)
        symbols = notation.cells(row) if isinstance(row, list) else notation.row(str(row))
        if symbols is None:
            fields = row if isinstance(row, list) else split_fields(str(row))
            raise grid.error(reading, notation.complaint(fields), index)
        grid.rows.append(symbols)
    return grid


def _hashable(value: Tree) -> object:
    return None if isinstance(value, list | dict) else value


def _check_scalar(value: Tree, name: str | None, reading: Reading) -> None:
    if isinstance(value, Text) and value.fault:
        raise reading.error(value.fault, value.line, name)


def _shape(root: dict[str, Tree], key: str, reading: Reading) -> Shape | None:
    """A declared `[10, 7]` or `10x7`."""
    if (value := root.get(key)) is None:
        return None
    parts = [
        str(part).strip() for part in (value if isinstance(value, list) else str(value).split("x"))
    ]
    if len(parts) != 2 or not all(p.isdecimal() and len(p) < 10 and int(p) for p in parts):
        raise reading.error(f"{key} must be rows and columns, such as [10, 7].", _line(value))
    return int(parts[0]), int(parts[1])


def _with_shape(declared: Shape | None, reading: Reading) -> Reading:
    """A declared vector may still be folded by --shape or by the network."""
    if not declared or (
        declared[0] == 1 and reading.wanted and reading.wanted[0] * reading.wanted[1] == declared[1]
    ):
        return reading
    if reading.shape not in (None, declared):
        raise reading.error(f"it says that its shape is {shape_text(declared)}. Leave out --shape.")
    return replace(reading, shape=declared)


def _leaves(value: Tree) -> Iterator[Tree]:
    pending = [iter([value])]
    while pending:
        item = next(pending[-1], pending)
        if item is pending:
            pending.pop()
        elif isinstance(item, list | dict):
            pending.append(iter(item.values() if isinstance(item, dict) else item))
        else:
            yield item


def _line(value: Tree) -> int:
    return getattr(next(_leaves(value), None), "line", 0)


def _sample(values: list[Tree]) -> list[str]:
    return [line for leaf in islice(_leaves(values), 2000) for line in str(leaf).split("\n")]
