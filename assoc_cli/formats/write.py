"""Writing patterns, and saying what a format cannot hold."""

import csv
import hashlib
import io
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Cells, Numbers, Shape, as_cells
from ..errors import AssocError, counted, listed, suggestion
from ..labels import are_classes, is_series, positions_of
from ..patterns import Patterns, as_patterns, row_strings, shape_text
from ..preparation import Preparation
from ..shades import Shades, as_bytes
from .files import all_or_nothing, atomic_write, spreadsheet_safe
from .patterns.pairing import two_series
from .patterns.source import SET_NAME, Source, excerpt
from .patterns.symbols import Symbols
from .patterns.table import are_cell_headings

if TYPE_CHECKING:
    from PIL.Image import Image

KINDS = {
    ".yaml": "yaml", ".yml": "yaml", ".json": "json", ".txt": "patterns", ".csv": "csv",
    ".tsv": "tsv", ".npy": "npy", ".png": "png", ".pbm": "pbm",
}  # fmt: skip

_IMAGES = ("png", "pbm")
_STAMP = "assoc"  # the key of a PNG's text chunk
_PLAIN_NAME = re.compile(r"[^\W\d_][^\W_]*(?:[_-][^\W_]+)?|[0-9]+")
# What Windows forbids, and the start of a name that would be hidden, a README or a device.
_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*]|[. ]$'
    r"|^(?=\.|__|~\$|readme\b|(?:con|prn|aux|nul|com\d|lpt\d|thumbs\.db|desktop\.ini)$).",
    re.IGNORECASE,
)
_YAML_KEYWORDS = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")


def write_patterns(
    patterns: Patterns | ArrayLike, path: str | Path, *, clear: bool = False
) -> list[str]:
    """Save in the format that the suffix names, or into a folder as a PNG each.

    A path is a folder if it is one already, ends in a slash, or has no suffix. It gets all of its
    files or none.

    Args:
        clear: whether to delete from a folder the PNGs that an earlier call wrote there. One that
            has been edited or renamed since is kept, like any other file.

    Returns:
        A sentence for each thing in the set that the format dropped or changed.
    """
    patterns = as_patterns(patterns).with_text_classes()
    if _is_folder(path):
        return _write_folder(patterns, path, clear)
    suffix = Path(path).suffix.lower()
    if patterns.shades is not None:
        _check_holds_shades(patterns.shades, KINDS.get(suffix, suffix), f"Cannot write {path}")
    if suffix not in KINDS:
        raise AssocError(
            f"Cannot write {path}: its suffix names no format. {suggestion(suffix, KINDS)}"
        )
    kind = KINDS[suffix]
    if kind in _IMAGES and len(patterns) != 1:
        raise AssocError(
            f"Cannot write {path}: an image holds one pattern, and there are {len(patterns):,}. "
            "Name a folder for a PNG each, pick one with `only=`, or write .yaml."
        )
    with atomic_write(path) as file:
        if kind in _IMAGES:
            file.write(_image(_pixels(patterns, 0), kind))
        elif kind == "npy":
            array = np.asarray(patterns) if patterns.shades else as_cells(patterns.bitmaps > 0)
            np.save(file, array, allow_pickle=False)
        else:
            file.write(pattern_text(patterns, kind).encode())
    return dropped(patterns, kind) + _ink_notes(patterns.preparation, kind)


def output_files(patterns: Patterns, path: str | Path) -> list[Path]:
    """List the files that `write_patterns` would write. In a folder, a class is a subfolder."""
    if not _is_folder(path):
        return [Path(path)]
    folders = _file_names(dict.fromkeys(patterns.classes or ()))
    members = positions_of(patterns.classes or [""] * len(patterns))
    files: dict[int, Path] = {}
    for folder, positions in zip(folders or [""], members.values(), strict=True):
        stems = _file_names(patterns.names[position] for position in positions)
        files |= {p: Path(path, folder, f"{s}.png") for p, s in zip(positions, stems, strict=True)}
    return [files[position] for position in range(len(patterns))]


def _is_folder(path: str | Path) -> bool:
    is_new = not Path(path).suffix and not Path(path).exists() and str(path) != "-"
    return is_new or Path(path).is_dir() or str(path).endswith(("/", os.sep))


def _file_names(names: Iterable[str]) -> list[str]:
    """Make names safe on any system, and distinct even where A and a are one file."""
    uses = Counter[str]()
    stems = []
    for name in names:
        stem = base = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name[:60]) or "unnamed"
        while uses[stem.casefold()]:
            uses[base.casefold()] += 1
            stem = f"{base}-{uses[base.casefold()]}"
        uses[stem.casefold()] = 1
        stems.append(stem)
    return stems


def _write_folder(patterns: Patterns, path: str | Path, clear: bool) -> list[str]:
    if patterns.shades is not None:
        _check_holds_shades(patterns.shades, "png", f"Cannot write {path}")
    folder, files = Path(path), output_files(patterns, path)
    others = sorted({*folder.glob("*.png"), *folder.glob("*/*.png")} - set(files))
    stale = [file for file in others if clear and _is_stamped(file, folder)]
    with all_or_nothing() as changes:
        for unwanted in (*stale, *{file.parent for file in stale} - {folder}):
            changes.delete(unwanted)
        changes.make_folder(folder)
        for row, file in enumerate(files):
            changes.make_folder(file.parent)
            with atomic_write(file) as opened:
                opened.write(_image(_pixels(patterns, row), "png", file.relative_to(folder)))
    changed = [f.name for f, name in zip(files, patterns.names, strict=True) if f.stem != name]
    renamed = f"Names that repeat, or that a file cannot have, became {listed(changed, 3)}."
    pairs = zip(patterns.classes or (), (file.parent.name for file in files), strict=False)
    moved = dict.fromkeys(f"{excerpt(old)} as {new}" for old, new in pairs if old != new)
    notes = dropped(patterns, "folder") + _ink_notes(patterns.preparation, "png")
    if moved:
        notes.append(f"Not every class can name a folder on every system. Wrote {listed(moved)}.")
    if stale:
        notes.append(f"Deleted {counted(len(stale), 'PNG')} that an earlier run wrote in {path}.")
    if kept := sorted(str(file.relative_to(folder)) for file in set(others) - set(stale)):
        notes.append(f"{path} also holds {listed(kept, 3)}, which this run did not write.")
    return [renamed, *notes] if changed else notes


def _stamp(image: "Image", place: Path) -> str:
    """Hash a picture and its relative path, to recognise later the PNGs that may be deleted."""
    described = f"{place.as_posix()!a} {image.size}".encode()
    return hashlib.sha256(described + image.tobytes()).hexdigest()[:16]


def _is_stamped(file: Path, folder: Path) -> bool:
    """Tell whether a PNG is just as assoc wrote it into this folder."""
    from PIL import Image

    place = file.relative_to(folder)
    if not file.is_file() or file.resolve() != folder.resolve() / place:  # a link leads elsewhere
        return False
    try:
        with Image.open(file) as image:
            return _STAMP in image.info and image.info[_STAMP] == _stamp(image, place)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False


def _check_holds_shades(shades: Shades, kind: str, problem: str) -> None:
    """Refuse a format that would change real values."""
    kinds = [] if shades.is_vector else ["png"]
    if len(shades.shapes) == 1:
        is_grey = all(channels == 1 for _, _, channels in shades.shapes)
        kinds += ["npy", *["csv", "tsv"] * is_grey]
    if kind not in kinds:
        why = "JPEG would change the pixels of" if kind in (".jpg", ".jpeg") else "it cannot hold"
        ways = [f".{k}" if k != "png" or len(shades) == 1 else "a folder of PNGs" for k in kinds]
        raise AssocError(f"{problem}: {why} {shades.describe()}. Write {' or '.join(ways)}.")


def _pixels(patterns: Patterns, row: int) -> Numbers:
    """Return a picture as a PNG holds it. A bitmap has the ink that it was read with."""
    if (shades := patterns.shades) is None:
        return (patterns.bitmaps[row] > 0) == patterns.preparation.is_light_on
    picture = shades.pictures[row]
    if not _fits_png(picture):
        picture = as_bytes(shades.values(picture))
    return picture[..., 0] if picture.shape[2] == 1 else picture


def _fits_png(picture: Numbers) -> bool:
    return bool(picture.dtype == np.uint8 or (picture.dtype == np.uint16 and picture.shape[2] == 1))


def _image(pixels: Numbers, kind: str, place: Path | None = None) -> bytes:
    """Encode a picture.

    One that has a `place` in a folder is stamped, so that a later run can tell it from the user's.
    """
    from PIL import Image, PngImagePlugin

    file, image, chunks = io.BytesIO(), Image.fromarray(pixels), PngImagePlugin.PngInfo()
    if place:
        chunks.add_text(_STAMP, _stamp(image, place))
    image.save(file, "PNG" if kind == "png" else "PPM", pnginfo=chunks)
    return file.getvalue()


def _ink_notes(preparation: Preparation, kind: str) -> list[str]:
    """Say which ink reads the file back, if it might be read with on and off swapped."""
    if kind in _IMAGES:
        note = 'On is white, as in the pictures that were read. Read it back with `ink="white"`.'
        return [note] if preparation.is_light_on else []
    on, off = ("1", "-") if kind in ("csv", "tsv", "npy") else ("#", ".")
    note = f'On is now {on}. As a probe for the patterns that were read, it needs `ink="{on}"`.'
    return [note] if off in Symbols(Source(given=preparation)).on else []


def pattern_text(patterns: Patterns, kind: str) -> str:
    """Write the set as 'patterns' (plain text), 'yaml', 'json', 'csv' or 'tsv'."""
    if patterns.shades is not None and kind != "json":
        _check_holds_shades(patterns.shades, kind, f"Cannot print {kind}")
    writers: dict[str, Callable[[Patterns], str]] = {
        "patterns": _text,
        "yaml": _yaml,
        "json": lambda patterns: (
            json.dumps(pattern_record(patterns), indent=2, ensure_ascii=False) + "\n"
        ),
        "csv": lambda patterns: _table(patterns, ","),
        "tsv": lambda patterns: _table(patterns, "\t"),
    }
    return writers[kind](patterns)


def pattern_record(patterns: Patterns) -> dict[str, Any]:
    """Make the set's JSON object."""
    records = []
    for index, name in enumerate(patterns.names):
        record: dict[str, Any] = {"name": name}
        if patterns.labels[index] is None:
            record["automatic"] = True
        if patterns.classes:
            record["class"] = patterns.classes[index]
        if patterns.shades is None:
            record["bitmap"] = row_strings(patterns.cells[index], patterns.shape)
        else:
            record["shape"] = list(patterns.shades.pictures[index].shape)
        if patterns.targets is not None and patterns.target_shape:
            record["target"] = _target(patterns.targets[index], patterns.target_shape)
        records.append(record)
    shapes = {"shape": list(patterns.shape)}
    if patterns.target_shape:
        shapes["target_shape"] = list(patterns.target_shape)
    return {**shapes, **_heading_keys(patterns), "patterns": records}


def dropped(patterns: Patterns, kind: str) -> list[str]:
    """Write a sentence for each thing in the set that this kind of file does not keep."""
    losses = []
    names = [label for label in patterns.labels if label is not None]
    is_bare_cells = kind in ("npy", "folder", *_IMAGES)
    is_photograph = patterns.shades is not None and kind == "png"  # It goes by its file's name.
    if kind in ("npy", *_IMAGES) and not is_photograph and set(_written_names(patterns)) != {None}:
        losses.append(f"drops the {'names' if kind == 'npy' else 'name'}")
    if kind in ("patterns", "npy", *_IMAGES) and _has_own_classes(patterns):
        losses.append("drops the classes")
    if is_bare_cells and (unknown := int(np.count_nonzero(patterns.cells == 0))):
        losses.append(f"writes {counted(unknown, 'unknown cell')} as off")
    if kind in ("csv", "tsv") and (
        odd := [name for name in names if _one_line(name) != name or not name]
    ):
        losses.append(
            f"drops outer spaces and controls from the names {listed(map(ascii, odd), 3)}"
        )
    if (is_bare_cells or kind == "patterns") and patterns.target_shape:
        losses.append(f"drops the {shape_text(patterns.target_shape)} targets")
    is_headed = kind in ("yaml", "json") or (kind in ("csv", "tsv") and _keeps_headings(patterns))
    if _own_headings(patterns) and not is_headed:
        losses.append("drops the names of the columns")
    if kind in ("csv", "tsv") and "target_names" in _heading_keys(patterns):
        losses.append("drops the names of the targets' columns")
    if patterns.shades is not None and kind in ("png", "folder"):
        if unknown := sum(patterns.shades.unknown_counts()):
            losses.append(f"writes {counted(unknown, 'unknown pixel')} as black")
        elif not all(map(_fits_png, patterns.shades.pictures)):
            losses.append("rounds the shades to 8 bits")
    better = "; YAML and JSON keep everything" if patterns.shades is None else ""
    title = {"patterns": "Plain text", "folder": "PNG"}.get(kind, kind.upper())
    return [f"{title} {loss}{better}." for loss in losses]


def _written_names(patterns: Patterns) -> list[str | None]:
    """List the names to write. Unnamed patterns get their numbers, unless those are 1, 2, 3..."""
    pairs = enumerate(zip(patterns.labels, patterns.names, strict=True), 1)
    is_moved = any(label is None and name.strip("()") != str(n) for n, (label, name) in pairs)
    return [*patterns.names] if is_moved else [*patterns.labels]


def _has_own_classes(patterns: Patterns) -> bool:
    """Tell whether the classes must be written, as they are not just the repeated names."""
    are_implied = patterns.classes == patterns.labels and are_classes(patterns.labels)
    return bool(patterns.classes) and not are_implied


def _own_headings(patterns: Patterns) -> list[str]:
    """List the names of the columns, unless they only count them."""
    names = patterns.column_names
    return [] if not names or is_series(names) else [*names]


def _heading_keys(patterns: Patterns) -> dict[str, list[str]]:
    """Return the keys of YAML or JSON that name the columns of the cells and of the targets."""
    keys = {"column_names": _own_headings(patterns)}
    if patterns.target_names:
        keys["target_names"] = _own_headings(patterns.swapped())
    return {key: names for key, names in keys.items() if names}


def _keeps_headings(patterns: Patterns) -> bool:
    """Tell whether a CSV can keep the column names, in place of r1c1... that give the shape."""
    names = _own_headings(patterns)
    return patterns.shape[0] == 1 and bool(names) and are_cell_headings(names)


def _target(cells: Cells, shape: Shape) -> list[int] | list[str]:
    return cells.tolist() if shape[0] == 1 and cells.all() else row_strings(cells, shape)


def _text(patterns: Patterns) -> str:
    """Draw each pattern in # and . under its name."""
    # Unquoted, a name among unnamed patterns could pass for a title, and x1 and y1 for a pair.
    names = _written_names(patterns)
    are_named = None not in names and not _may_pair(names)
    rows, columns = patterns.shape
    # A lone flat picture could pass for a pattern per row, were its size not given.
    is_doubtful = len(names) == 1 and rows > 1 and columns > 2 * rows
    blocks = [f"{rows}x{columns}\n"] if is_doubtful and SET_NAME.fullmatch(names[0] or "x") else []
    for cells, label in zip(patterns.cells, names, strict=True):
        lines = row_strings(cells, patterns.shape)
        if label is not None:
            quoted = json.dumps(label, ensure_ascii=not label.isprintable())
            lines.insert(0, label if are_named and _is_plain(label, lines) else f"{quoted}:")
        blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks)


def _may_pair(names: list[str | None]) -> bool:
    """Tell whether the names make two series, as x1, y1 or input, output do, but not A, B."""
    stems = two_series(names)
    return bool(stems) and not all(name and len(name) == 1 and name not in "xy" for name in names)


def _is_plain(name: str, rows: list[str]) -> bool:
    """Tell whether a name needs no quotes. X or 10 needs enough # below it not to seem a row."""
    if not _PLAIN_NAME.fullmatch(name) or (len(name) > 1 and SET_NAME.fullmatch(name)):
        return False
    if any(len(part) == len(rows[0]) > 1 for part in (name, *name.split("-"))):
        return False  # It could pass for a row in other symbols, or hold one.
    ink = sum(row.count("#") for row in rows if "." in row)
    return Symbols(Source()).row(name) is None or ink > len(name)


def _yaml(patterns: Patterns) -> str:
    """Write a mapping by name if every pattern has its own, and else a list."""
    import yaml

    def node(value: Any) -> yaml.Node:
        """Draw rows in a block, and quote text unless every YAML reader takes it for text."""
        tag = "tag:yaml.org,2002:"
        if isinstance(value, dict):
            return yaml.MappingNode(f"{tag}map", [(node(k), node(v)) for k, v in value.items()])
        if isinstance(value, list):
            is_flow = not isinstance(value[0], dict)
            return yaml.SequenceNode(f"{tag}seq", [*map(node, value)], flow_style=is_flow)
        if isinstance(value, tuple):
            return yaml.ScalarNode(f"{tag}str", "\n".join([*value, ""]), style="|")
        if isinstance(value, int):
            return yaml.ScalarNode(tag + type(value).__name__, str(value).lower())
        is_plain = value.replace("_", "").isalpha() and value.lower() not in _YAML_KEYWORDS
        return yaml.ScalarNode(f"{tag}str", value, style=None if is_plain else '"')

    # YAML does not allow a long key.
    keys = {label for label in patterns.labels if label is not None and len(label) <= 100}
    has_classes, names = _has_own_classes(patterns), _written_names(patterns)
    records = [_yaml_record(patterns, at, name, has_classes) for at, name in enumerate(names)]
    body: Any = records
    if len(keys) == len(patterns):
        by_name = {record.pop("name"): record for record in records}
        body = {name: r if len(r) > 1 else r["bitmap"] for name, r in by_name.items()}
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    document = node({**_heading_keys(patterns), "patterns": body})
    return str(yaml.serialize(document, Dumper=dumper, allow_unicode=True, width=2**30))


def _yaml_record(
    patterns: Patterns, index: int, name: str | None, has_classes: bool
) -> dict[str, Any]:
    """Make one pattern's mapping, with a tuple for the rows of a bitmap."""
    record: dict[str, Any] = {} if name is None else {"name": name}
    if has_classes and patterns.classes:
        record["class"] = patterns.classes[index]
    record["bitmap"] = tuple(row_strings(patterns.cells[index], patterns.shape))
    if patterns.targets is not None and (shape := patterns.target_shape):
        target = _target(cells := patterns.targets[index], shape)
        is_short = isinstance(target[0], int) and len(target) <= 64
        record["target"] = target if is_short else tuple(row_strings(cells, shape))
    # A lone pattern would otherwise be named after its file.
    if patterns.labels[index] is None and (name or len(patterns) == 1):
        record["automatic"] = True
    return record


def _table(patterns: Patterns, delimiter: str) -> str:
    """Write a pattern per row, under its columns' names or headings for the shape: r1c1, r1c2..."""
    own = _keeps_headings(patterns)
    headings = _own_headings(patterns) if own else _cell_headings("", patterns.shape)
    cells = patterns.cells if patterns.shades is None else np.reshape(patterns, (len(patterns), -1))
    if patterns.targets is not None and patterns.target_shape:
        headings += _cell_headings("target_", patterns.target_shape)
        cells = np.hstack([cells, patterns.targets])
    columns = {"name": _written_names(patterns)}
    if patterns.classes and _has_own_classes(patterns):
        columns["class"] = [*patterns.classes]
    text = io.StringIO()
    plain, quoted = (
        csv.writer(text, delimiter=delimiter, lineterminator="\n", quoting=quoting)
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC)
    )
    plain.writerow([*columns, *headings])
    values = np.array(["?", 1, -1], object)
    for *labels, row in zip(*columns.values(), cells, strict=True):
        names = [spreadsheet_safe(_one_line(label or "")) for label in labels]
        # Any name with a sign in it is quoted, since the reader must find the delimiter by itself.
        writer = plain if all(not name or name.isalnum() for name in names) else quoted
        writer.writerow([*names, *(values[row] if patterns.shades is None else row)])
    return text.getvalue()


def _cell_headings(prefix: str, shape: Shape) -> list[str]:
    return [f"{prefix}r{row + 1}c{column + 1}" for row, column in np.ndindex(shape)]


def _one_line(name: str) -> str:
    return "".join(c if c.isprintable() else " " for c in name).strip()
