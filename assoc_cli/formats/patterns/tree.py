"""Patterns in nested lists and mappings: YAML, JSON, a program's variables, or named arrays.

`read_document` and `read_variables` decide which of a file's named values are patterns, which are
their labels, and which are neither. A `Walker` then turns each chosen value into blocks.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, permutations
from typing import Any

import numpy as np

from ...arrays import Shape
from ...errors import listed, suggestion
from .fields import number, split_fields
from .source import MAX_LINES, PROBE_NAME, SET_NAME, Block, Form, Source, excerpt
from .symbols import RowOfShades, Symbols

Tree = Any
"""A dict, a list, an array or a scalar."""

BITMAP_KEYS = ("bitmap", "pattern", "grid", "rows", "pixels", "data", "input")
_RECORD_KEYS = ("name", "label", "class", "automatic", "target", "output", *BITMAP_KEYS)
_REMARK_KEYS = ("version", "meta", "metadata", "id", "size", "width", "height")

NAMELESS = "the list on line "
"""What a program's list is called, before its line number, if it is given no name."""

_FILE_KEYS = ("settings", "shape", "target_shape", "column_names", "target_names")
LABELS = re.compile(
    r"(?i)(?:^|_)(?:(?:class)?labels?|names|chars|letters|classes|targets?|y)(?:_|$)"
)


class Text(str):
    """A string from a file, with its line, and the error to give should it be read as cells."""

    line = 0
    fault = ""


def located(text: str, line: int) -> Text:
    """Attach to a string the line that it starts on."""
    result = Text(text)
    result.line = line
    return result


def json_tree(text: str, source: Source) -> Tree:
    """Parse JSON, and refuse a repeated key, which would lose a pattern."""

    def mapping(pairs: list[tuple[str, Tree]]) -> dict[str, Tree]:
        if len(result := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise source.error(f"{excerpt(key)} is used twice in one object. Rename or remove one.")
        return result

    try:
        return json.loads(text, object_pairs_hook=mapping)
    except json.JSONDecodeError as error:
        problem = f"not valid JSON at column {error.colno}: {error.msg}."
        raise source.error(f"{problem} Check its commas and quotes.", error.lineno) from error


def read_document(root: Tree, source: Source) -> list[Block]:
    """Read YAML or JSON: a list, one pattern's record, a `patterns` key, or a key per pattern."""
    walker = Walker(root, source)
    if not isinstance(root, dict):
        return walker.blocks(root, None, "table") if root else []
    source.declare(_shape(root.get("shape"), source))
    source.target_shape = _shape(root.get("target_shape"), source)
    if _is_scalars(columns := root.get("column_names")):
        source.columns = tuple(map(str, columns or ()))
    if _is_scalars(columns := root.get("target_names")):
        source.target_columns = tuple(map(str, columns or ()))
    rest = {key: value for key, value in root.items() if key not in _FILE_KEYS}
    if "bitmap" in rest or ("name" in rest and rest.keys() & BITMAP_KEYS):
        return [walker.record(rest, None)]
    if "patterns" not in rest or any(map(LABELS.fullmatch, rest)):
        return read_variables(rest, source, is_document=True)
    held, source.has_explicit_names = rest.pop("patterns"), True
    walker.skip(rest, ("patterns", *_FILE_KEYS))
    if isinstance(held, dict):
        return walker.named(held.items())
    if len(walker.shape_of(held)) == 2 and isinstance(held[0], list):
        return [walker.block(row, None) for row in held]
    return walker.blocks(held, None, "table") if held else []


def _shape(value: Tree, source: Source) -> Shape | None:
    """Read a declared `[10, 7]` or `10x7`."""
    sides = re.fullmatch(r"\W*([1-9]\d{0,8})[,x' ]+([1-9]\d{0,8})\W*", str(value))
    if not sides and value is not None:
        raise source.error("a shape is rows and columns, such as [10, 7].", _first_line(value))
    return (int(sides[1]), int(sides[2])) if sides else None


def read_variables(
    variables: dict[str, Tree],
    source: Source,
    *,
    is_document: bool = False,
    gathered: Sequence[tuple[str, list[str]]] = (),
) -> list[Block]:
    """Read the variables of a program or an archive, or the keys of a document.

    Args:
        gathered: the lists of other variables that a program makes, each under its name.
    """
    walker = Walker(variables, source)
    labels = _labels(variables, walker)
    values = {name: value for name, value in variables.items() if name not in labels.values()}
    shapes = {name: walker.shape_of(value) for name, value in values.items()}
    sizes = {name: math.prod(shapes[name]) for name in values}
    kept = _likely_patterns(values, sizes, walker, is_document)
    named = [name for name in kept if not name.startswith(NAMELESS)]
    lists = _lists_of(named, gathered)
    shapes |= {name: (len(members), *shapes[members[0]]) for name, members in lists.items()}
    source.variables |= {n: shapes[n] if shapes[n][1:] else (1, sizes[n]) for n in [*named, *lists]}
    # A program's one-line strings are its messages, and too many to list.
    source.skipped += [
        name for name in values if name not in named and (is_document or _is_nested(values[name]))
    ]
    if kept and not named:
        source.skipped = [name for name in source.skipped if name not in kept]
        found = [values[name] for name in kept]
        return walker.blocks(found if found[1:] else found[0], None, "table")
    read = source.chosen or (_stored(named, lists, sizes) if source.must_choose else named)
    if source.must_choose:
        _refuse_points(
            {n: values[n] for n in values if n not in kept}, sum(sizes[n] for n in named), source
        )
        used = {member for name in read for member in lists.get(name, [name])}
        source.skipped += [name for name in named if name not in used]
    blocks: list[Block] = []
    for name in read:
        if name in labels:
            source.note(f"named the rows of {excerpt(name)} by {excerpt(labels[name])}.")
            source.has_explicit_names = True
            rows = _by_pattern(values[name], source)
            found = walker.named(zip(_as_names(variables[labels[name]]), rows, strict=True))
        else:
            form: Form = "picture" if is_document and not SET_NAME.fullmatch(name) else "table"
            members = lists.get(name, [name])
            found = [block for m in members for block in walker.blocks(values[m], m, form)]
        for block in found:
            block.variable = name
        blocks += found
    return blocks


def _lists_of(named: list[str], gathered: Sequence[tuple[str, list[str]]]) -> dict[str, list[str]]:
    """Keep the distinct lists of variables whose members are all patterns."""
    lists: dict[str, list[str]] = {}
    for name, members in gathered:
        is_new = name not in named and {*members} not in map(set, lists.values())
        if is_new and len({*members}) > 1 and {*members} <= {*named}:
            lists[f"{name}_{len(lists) + 1}" if name in lists else name] = [*dict.fromkeys(members)]
    return lists


def _stored(named: list[str], lists: dict[str, list[str]], sizes: dict[str, int]) -> list[str]:
    """Choose a program's patterns, dropping names like `test`, and variables outside its lists."""
    named = [name for name in named if not PROBE_NAME.search(name)] or named
    lists = {n: m for n, m in lists.items() if not PROBE_NAME.search(n) and {*m} <= {*named}}
    largest = max((sizes[member] for members in lists.values() for member in members), default=0)
    return [*lists, *(name for name in named if sizes[name] > largest)]


def _refuse_points(skipped: dict[str, Tree], cells: int, source: Source) -> None:
    """Refuse a program whose patterns are mostly lists of (row, column) positions."""
    points = {
        name: len(value)
        for name, value in skipped.items()
        if isinstance(value, list)
        and all(
            isinstance(p, list) and len(p) == 2 and "".join(map(str, p)).isdigit() for p in value
        )
    }
    if 2 * sum(points.values()) > cells:
        problem = f"the lists {listed(map(excerpt, points), 3)} hold positions, and not cells."
        raise source.error(f"{problem} Have the program draw them, and save that with numpy.save.")


def _by_pattern(table: Tree, source: Source) -> Tree:
    """Return a table with a pattern in each row."""
    if source.layout == "columns" and isinstance(table, np.ndarray) and table.ndim == 2:
        return table.T
    return table


def _labels(variables: dict[str, Tree], walker: "Walker") -> dict[str, str]:
    """Map each table to the list that labels its rows, such as x_train to y_train.

    A list counts only if exactly one table has its length and suits its name.
    """
    found = {}
    arrays = {name: v for name, v in variables.items() if isinstance(v, list | np.ndarray)}
    for name in filter(LABELS.search, arrays):
        names, hint = _as_names(arrays[name]), LABELS.sub("", name)
        tables = [
            table
            for table, value in arrays.items()
            if len(_by_pattern(value, walker.source)) == len(names) and walker.shape_of(value)[1:]
        ]
        hinted = [table for table in tables if table != name and hint in table]
        tables = hinted or [t for t in tables if t != name and not SET_NAME.fullmatch(hint)]
        is_even = len({*map(len, names)}) == 1
        is_letter_y = is_even and walker.holds_cells(names) and not walker.is_flat(names)
        if len(tables) == 1 and not is_letter_y:
            found[tables[0]] = name
    return found


def _as_names(value: Tree) -> list[str]:
    """Return a flat list's items as names, and no names for anything else."""
    if isinstance(value, np.ndarray) and max(value.shape) == value.size <= MAX_LINES:
        value = value.ravel().tolist()
    return [str(item).strip() for item in value] if _is_scalars(value) else []


def _likely_patterns(
    values: dict[str, Tree], sizes: dict[str, int], walker: "Walker", is_document: bool
) -> list[str]:
    """List the values that hold cells, and those of the same size, which may be mistyped ones."""
    nested = {name for name in values if _is_nested(values[name])}
    with_cells = {
        n for n in values if (is_document and n in nested) or _has_cells(values[n], walker)
    }
    usual = {sizes[name] for name in with_cells} - {1}

    def may_be_mistyped(name: str) -> bool:
        is_alike, text = sizes[name] in usual or not usual, values[name]
        if not is_document:
            return is_alike and name in nested
        return is_alike or (walker.symbols.row(str(text)) is not None and number(str(text)) is None)

    return [
        n
        for n in values
        if (n in with_cells or may_be_mistyped(n)) and (is_document or sizes[n] > 1)
    ]


def _has_cells(value: Tree, walker: "Walker") -> bool:
    """Tell whether it is cells, or a set whose first item has cells beside its name or target."""
    items = [*value.values()] if isinstance(value, dict) else value
    if isinstance(value, dict) and len(items) > 1 and all(len(str(item)) < 3 for item in items):
        return False  # It maps numbers to symbols.
    if isinstance(items, list) and items and isinstance(first := items[0], list | dict):
        parts = first.values() if isinstance(first, dict) else first
        if any(walker.holds_cells(part) and math.prod(walker.shape_of(part)) > 3 for part in parts):
            return True
    return walker.holds_cells(value)


def _is_nested(value: Tree) -> bool:
    """Tell whether it could hold a pattern: it is no scalar, and no mapping of numbers."""
    if isinstance(value, dict):
        return any(_is_nested(v) or number(str(v)) is None for v in value.values())
    return "\n" in value if isinstance(value, str) else not isinstance(value, int | float | None)


class Walker:
    """Turns the parts of one tree into blocks."""

    def __init__(self, root: Tree, source: Source) -> None:
        texts = [leaf for leaf in islice(_leaves(root), 2000) if isinstance(leaf, str)]
        self.symbols = Symbols(source, "\n".join(t for t in texts if len(t) > 1).split("\n"))
        self.source = source

    def blocks(self, value: Tree, name: str | None, form: Form = "picture") -> list[Block]:
        """Read one bitmap, a record, or a list or mapping of those."""
        if isinstance(value, dict):
            held = sum(len(self.shape_of(v)) > 1 or self.holds_cells(v) for v in value.values())
            if value.keys() & _RECORD_KEYS or (held < 2 and (name is not None or len(value) > 1)):
                return [self.record(value, name)]
            if name is None and value.keys() == {"x", "y"}:
                return [self.pair(value["x"], value["y"])]
            return self.named(value.items())
        if name is not None and self.is_pair(value):
            return [replace(self.pair(*value), name=name)]
        if not isinstance(value, list) or len(self.shape_of(value)) < 3:
            return [self.block(value, name, form)]
        if self.are_pairs(value):
            return [self.pair(x, y) for x, y in value]
        return [block for item in value for block in self.item(item)]

    def named(self, values: Iterable[tuple[str, Tree]]) -> list[Block]:
        """Read each value under its name. If it holds several pictures, that is their class."""
        found = ((name, block) for name, value in values for block in self.blocks(value, name))
        return [replace(block, name=block.name or name) for name, block in found]

    def item(self, item: Tree) -> list[Block]:
        """Read a list's item, which may be a bitmap and its name in either order."""
        for bitmap, word in permutations(item) if isinstance(item, list) and len(item) == 2 else ():
            is_word = isinstance(word, str | int) and not self.holds_cells(word)
            is_letter = len(str(word)) == 1 and not self.row(word) and self.holds_cells(bitmap)
            if is_word and (isinstance(bitmap, list) or is_letter):
                return [self.block(bitmap, str(word))]
        return self.blocks(item, None)

    def pair(self, x: Tree, y: Tree) -> Block:
        """Read a pattern and its target."""
        return replace(self.block(x, None), target=self.block(y, None))

    def is_pair(self, value: Tree) -> bool:
        """Tell whether it is one [x, y]. A y that is only one cell shorter is a mistyped row."""
        if not isinstance(value, list) or [*map(type, value)] != [list, list]:
            return False
        return self.is_flat(value[1]) and math.prod(self.shape_of(value[0])) > len(value[1]) + 1

    def are_pairs(self, items: list[Tree]) -> bool:
        """Tell whether this is a list of [x, y], and not of pictures with two rows."""
        if not all(isinstance(i, list) and [*map(type, i)] == [list, list] for i in items):
            return False
        (x, y), source = items[0], self.source
        size, *others = self.shape_of(x)
        is_picture = not others and self.shape_of(y) == (size,) and size != source.wanted_size
        if is_picture and not (source.wanted or source.layout) and len(items) > 1 and size > 3:
            fix = f"Give `shape=(2, {size})` for pictures, or `shape=(1, {size})` for pairs."
            raise source.error(f"each [x, y] may be a picture or a BAM's pair. {fix}")
        return not is_picture

    def record(self, record: dict[str, Tree], key: str | None) -> Block:
        """Read a mapping that holds one pattern.

        A `label` is a target if it is a list, a class beside another name, and else a name.
        """
        label = "code" if isinstance(record.get("label"), list | np.ndarray) else "name"
        label = "class" if label == "name" and (key is not None or "name" in record) else label
        others = [k for k in record if k not in (*_RECORD_KEYS, *_REMARK_KEYS)]
        candidates = () if "bitmap" in record else (*BITMAP_KEYS, *others)
        held = [k for k in candidates if self.holds_cells(record.get(k))]
        roles = {
            "name": ["name", "char", "letter"],
            "bitmap": ["bitmap", *held, *BITMAP_KEYS],
            "code": ["target", "output"],
            "class": ["class"],
        }
        roles[label].append("label")
        keys = [next((k for k in role if k in record), "") for role in roles.values()]
        self.skip({k: v for k, v in record.items() if k not in (*keys, "automatic")}, _RECORD_KEYS)
        name, bitmap, target, class_name = (record.get(k) if k else None for k in keys)
        if bitmap is None or isinstance(name, list | dict | np.ndarray):
            problem = "a pattern needs its rows under bitmap:, and any name as text."
            raise self.source.error(problem, _first_line(record), key)
        block = self.block(bitmap, name := key if name is None else str(name))
        block.target = None if target is None else self.block(target, name)
        block.class_name = None if class_name is None else str(class_name)
        if str(record.get("automatic")).lower() == "true":
            block.name, block.number = None, int(re.sub(r"\D", "", name or "")[:9] or 0)
        return block

    def skip(self, mapping: dict[str, Tree], known: tuple[str, ...]) -> None:
        """Note the skipped keys, but refuse one that holds cells, as it may be misspelt."""
        for key, value in mapping.items():
            if self.holds_cells(value) and key not in _REMARK_KEYS:
                fix = "Keep one key for the bitmap." if key in known else suggestion(key, known)
                problem = f"{excerpt(key)} holds cells, but is not a key that belongs here."
                raise self.source.error(f"{problem} {fix} Check the indents too.", _first_line(key))
            self.source.note(f"skipped the key {excerpt(key)}.")

    def block(self, value: Tree, name: str | None, form: Form = "picture") -> Block:
        """Read a bitmap: an array, lines of text, a list of rows, or a flat list of cells."""
        if isinstance(value, np.ndarray):
            return Block(np.atleast_2d(value), name, form)
        if isinstance(value, list):
            written = [value] if self.is_flat(value) else value
            first = _first_line(written)
            lines = [*map(_first_line, written)] if first else []
        else:
            written, first = str(value).rstrip("\n").split("\n"), _first_line(value)
            lines = [*range(first, first + len(written))] if first else []
        for text in _leaves(value) if first else ():
            if isinstance(text, Text) and text.fault:
                raise self.source.error(text.fault, text.line, name)
        form = "drawing" if form == "table" and not isinstance(written[0], list) else form
        block = Block([*map(self.row, written)], name, form, lines)
        if None in block.rows:
            row = written[index := block.rows.index(None)]
            fields = row if isinstance(row, list) else split_fields(str(row))
            is_flat = _is_scalars(fields) and not isinstance(row, dict)
            problem = self.symbols.complaint(fields) if is_flat else "nested too deeply for a row."
            raise self.source.error_in(block, problem, index)
        return block

    def row(self, row: Tree) -> str | None:
        """Return a row's symbols, or None if it holds anything else."""
        if not isinstance(row, list):
            return self.symbols.row(str(row))
        try:
            return self.symbols.cells(row)
        except TypeError:  # It holds lists.
            return None

    def shape_of(self, value: Tree) -> tuple[int, ...]:
        """Estimate its shape from its first items: 1-D for a row, 2-D for a bitmap, and so on."""
        if isinstance(value, np.ndarray):
            return value.shape
        if isinstance(value, list) and self.is_flat(value):
            return (len(value),)
        if isinstance(value, list | dict):
            items = islice(value.values() if isinstance(value, dict) else value, 2)
            return len(value), *max(map(self.shape_of, items), key=len, default=(0,))
        lines = str(value).strip("\n").split("\n")
        width = max(len(self.symbols.row(line) or line) for line in lines[:100])
        return (len(lines), width) if lines[1:] else (width,)

    def is_flat(self, items: list[Tree]) -> bool:
        """Tell whether the items are single cells, rather than rows such as "#.#" or " # "."""
        if not (are_scalars := _is_scalars(items)) or not {1, 0, -1}.isdisjoint(items):
            return are_scalars
        return not any(
            self.symbols.cell(text) is None and (number(text) is None or not text.strip("01"))
            for text in map(str, set(items))
            if len(text) > 1 and not isinstance(self.symbols.cells([text]), RowOfShades)
        )

    def holds_cells(self, value: Tree) -> bool:
        """Tell whether a sample of its values are all cells. A lone "---" or 10 is no pattern."""
        is_drawn = isinstance(value, str) and len(value) > 2 and len(set(value)) > 1
        if not is_drawn and not isinstance(value, list | dict | np.ndarray):
            return False
        rows = set()
        for leaf in islice(_leaves(value), 5000):
            rows |= {*np.unique(leaf.flat[:100_000])} if isinstance(leaf, np.ndarray) else {leaf}
        lines = (line for text in rows for line in str(text).split("\n") if line.strip())
        found = {*map(self.symbols.row, lines)}
        is_ternary = {"0", "-"} <= found and not (
            self.symbols.is_custom or self.source.takes_shades
        )
        return bool(found) and None not in found and not is_ternary


def _is_scalars(value: Tree) -> bool:
    """Tell whether it is a list with no list, mapping or array in it."""
    return isinstance(value, list) and {list, dict, np.ndarray}.isdisjoint(map(type, value))


def _leaves(value: Tree) -> Iterator[Tree]:
    if not isinstance(value, list | dict):
        return iter([value])
    return chain.from_iterable(map(_leaves, value.values() if isinstance(value, dict) else value))


def _first_line(value: Tree) -> int:
    """Return the line that a value starts on, or 0 if that is not known."""
    return getattr(next(_leaves(value), None), "line", 0)
