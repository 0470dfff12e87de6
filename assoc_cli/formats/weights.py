"""Weight files: a network to and from a plain .npz. docs/weight-files.md gives the format."""

import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ..arrays import Cells, Numbers, Shape
from ..dynamics.settings import Dynamics
from ..errors import AssocError, Damaged
from ..network import Network, Training
from ..patterns import Patterns
from ..preparation import Preparation
from ..registry import OPTIONS, find_rule, model_class
from ..shades import Shades
from .files import atomic_write, check_writable
from .npy import read_array

FORMAT_VERSION = 3

CLASS_TYPES: dict[str | None, Callable[[str], object]] = {
    "int": int,
    "float": float,
    "bool": {"False": False, "True": True}.__getitem__,
}
"""How to read back classes that were not given as text."""


def save(network: Network, path: str | Path, *, force: bool = False) -> None:
    """Write `network`, all or nothing. Only with `force` does it replace another kind of file."""
    check_destination(path, force)
    patterns, training = network.patterns, network.training
    own_meta, own_arrays = network.to_file()
    meta = {
        "format_version": FORMAT_VERSION,
        "model": network.model,
        **vars(training),
        "shape": patterns.shape,
        "target_shape": patterns.target_shape,
        "reading": patterns.preparation.settings,
        "class_type": type(patterns.classes[0]).__name__ if patterns.classes else None,
        **own_meta,
    }
    arrays: dict[str, Any] = {
        "meta": np.array(json.dumps(meta, default=_as_json, skipkeys=True)),
        **({"patterns": patterns.cells} if patterns.shades is None else _packed(patterns.shades)),
        "names": np.array(patterns.names, np.str_),
        "named": np.array([label is not None for label in patterns.labels], np.bool_),
    }
    arrays |= own_arrays
    if patterns.targets is not None:
        arrays["targets"] = patterns.targets
    if patterns.classes:
        arrays["classes"] = np.array(patterns.class_names, np.str_)
    if patterns.column_names:
        arrays["column_names"] = np.array(patterns.column_names, np.str_)
    if patterns.target_names:
        arrays["target_names"] = np.array(patterns.target_names, np.str_)
    with atomic_write(path) as file:
        np.savez(file, **arrays)


def check_destination(path: str | Path, force: bool) -> None:
    """Refuse, before any work, a path that `save` would refuse."""
    check_writable(path)
    if force or not Path(path).is_file() or not Path(path).stat().st_size or is_weight_file(path):
        return
    raise AssocError(
        f"{path} exists and is not an assoc weight file. "
        "Choose another name, or replace it with `force=True`."
    )


def is_weight_file(path: str | Path) -> bool:
    """Tell whether there is a file at `path` that says it is a weight file."""
    if not Path(path).is_file():  # looking into a pipe would use it up
        return False
    try:
        with open_archive(path) as archive:
            _meta(archive)
    except AssocError:
        return False
    return True


def load(path: str | Path) -> Network:
    """Open the network in a weight file. Every array is checked first, and nothing is unpickled."""
    with open_archive(path) as archive:
        meta = _meta(archive)
        if meta["format_version"] > FORMAT_VERSION:
            raise AssocError(
                f"{path} has format version {meta['format_version']}, and this assoc reads up to "
                f"version {FORMAT_VERSION}. It was written by a newer assoc: upgrade to open it."
            )
        try:
            network_class = model_class(meta["model"])
            patterns = _patterns(archive, meta, network_class.takes_targets, str(path))
            network = network_class.from_file(patterns, _training(meta), meta, archive)
            network.resolve(Dynamics(update=meta["update"], tie=meta["tie"]))
        except AssocError as error:
            raise Damaged(str(error).rstrip(".")) from error
    return network


class Archive:
    """An open .npz file, whose arrays are read by name."""

    def __init__(self, file: zipfile.ZipFile) -> None:
        self.file = file

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self.file.namelist()

    def array(self, name: str, kinds: str, shape: tuple[int | None, ...]) -> Numbers:
        """Read a finite array of one of these dtype `kinds`. None in `shape` allows any length."""
        if name not in self:
            raise Damaged(f"it has no {name} array")
        with self.file.open(f"{name}.npy") as member:
            length = self.file.getinfo(f"{name}.npy").file_size
            values = read_array(member, length, f"its {name} array", kinds, shape)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise Damaged(f"its {name} array holds NaN or infinity")
        return values


@contextmanager
def open_archive(path: str | Path) -> Iterator[Archive]:
    """Open an .npz file. Whatever goes wrong while it is open is reported as damage to it."""
    try:
        with zipfile.ZipFile(path) as file:
            yield Archive(file)
    except (AssocError, MemoryError):
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise AssocError(
            f"Cannot read {path}: {error.strerror}. Make a weight file with `assoc train`."
        ) from error
    except Exception as error:  # zipfile, zlib, NumPy and json each fail in several ways
        reason = f": {error}" if isinstance(error, Damaged) else ""
        raise AssocError(
            f"{path} is damaged, or is not an assoc weight file{reason}. "
            "Make it again with `assoc train`."
        ) from error


def _as_json(value: Any) -> Any:
    """Write arrays as lists, and any other option of a user's rule by its name."""
    return value.tolist() if hasattr(value, "tolist") else type(value).__name__


def _meta(archive: Archive) -> dict[str, Any]:
    meta = json.loads(archive.array("meta", "U", ()).item())
    if not isinstance(meta["format_version"], int) or meta["format_version"] < 1:
        raise Damaged("it has no format version")
    if meta["format_version"] == 1:
        added: dict[str, Any] = {"update": None, "tie": None, "chosen": (), "reading": {}}
        return meta | added | {"custom": meta["rule"] == "matrix"}
    return meta


def _training(meta: Mapping[str, Any]) -> Training:
    if not meta["custom"]:
        find_rule(meta["model"], meta["rule"])
    # The parameters of a user's own function can hold anything, and assoc only shows them.
    checked = ("diagonal", "threshold", "units") if meta["custom"] else OPTIONS
    for name, value in meta["options"].items():
        if name in checked and not _is_value_of(name, value):
            raise Damaged(f"its option {name} holds a value that no rule takes")
    return Training(
        rule=str(meta["rule"]),
        options=dict(meta["options"]),
        notes=tuple(map(str, meta["notes"])),
        update=meta["update"],
        tie=meta["tie"],
        custom=bool(meta["custom"]),
        chosen=tuple(name for name in ("update", "tie") if name in meta["chosen"]),
    )


def _is_value_of(name: str, value: Any) -> bool:
    """Tell whether a rule's option can hold this value. None leaves the choice to the rule."""
    option = OPTIONS[name]
    if choices := get_args(option.kind):
        return value in choices
    if value is None:
        return name != "diagonal"
    numbers = np.asarray(value)
    is_finite = numbers.dtype.kind in "biuf" and bool(np.isfinite(numbers).all())
    return is_finite and (option.is_list or not numbers.ndim)


def _patterns(archive: Archive, meta: Mapping[str, Any], paired: bool, source: str) -> Patterns:
    shades = _shades(archive) if model_class(meta["model"]).takes_shades else None
    if shades is None:
        cells, shape = _bitmaps(archive, "patterns", None, meta["shape"])
    else:
        cells, shape = np.empty((len(shades), 0), np.int8), shades.shape
    names = archive.array("names", "U", (len(cells),)).tolist()
    named = archive.array("named", "b", (len(cells),)).tolist()
    labels = tuple(name if given else None for name, given in zip(names, named, strict=True))
    numbers = tuple(
        place if given else int(name.strip("()"))
        for place, (name, given) in enumerate(zip(names, named, strict=True), 1)
    )
    preparation = _preparation(meta["reading"])
    patterns = Patterns(
        cells, shape, labels, source=source, numbers=numbers, preparation=preparation
    )
    if shades is not None:
        patterns = patterns.with_shades(shades)
    if "classes" in archive:
        texts = archive.array("classes", "U", (len(cells),)).tolist()
        patterns = patterns.with_classes(map(CLASS_TYPES.get(meta.get("class_type"), str), texts))
    if "column_names" in archive:
        headings = archive.array("column_names", "U", (patterns.size,))
        patterns = replace(patterns, column_names=tuple(headings.tolist()))
    if not paired:
        return patterns
    targets, target_shape = _bitmaps(archive, "targets", len(cells), meta["target_shape"])
    patterns = replace(patterns, targets=targets, target_shape=target_shape)
    if "target_names" in archive:
        headings = archive.array("target_names", "U", targets.shape[1:])
        patterns = replace(patterns, target_names=tuple(headings.tolist()))
    return patterns


def _packed(shades: Shades) -> dict[str, Numbers]:
    """Keep pictures that are alike as one array, and others end to end, in one for each type."""
    scale = {"scale": np.array([shades.black, shades.white], float)}
    if isinstance(shades.pictures, np.ndarray):
        return {"patterns": shades.pictures, **scale}
    types = [picture.dtype.name for picture in shades.pictures]
    arrays = {
        "shapes": np.array([each.shape for each in shades.pictures]),
        "types": np.array(types),
    }
    for name in sorted(set(types)):
        values = [picture.ravel() for picture in shades.pictures if picture.dtype.name == name]
        arrays[f"patterns_{name}"] = np.concatenate(values)
    return arrays | scale


def _shades(archive: Archive) -> Shades:
    black, white = archive.array("scale", "f", (2,)).tolist()
    if "patterns" in archive:
        stacks = [archive.array("patterns", "uf", (None,) * 4)]
    else:
        shapes = archive.array("shapes", "i", (None, 3))
        types, stacks = archive.array("types", "U", (len(shapes),)), [np.empty(0)] * len(shapes)
        for name in np.unique(types):
            (rows,) = (types == name).nonzero()
            ends = shapes[rows].prod(axis=1).cumsum()
            values = archive.array(f"patterns_{name}", "uf", (int(ends[-1]),))
            for row, part in zip(rows, np.split(values, ends[:-1]), strict=True):
                stacks[row] = part.reshape(1, *shapes[row])
    if not (stacks and all(stack.size for stack in stacks) and black < white):
        raise Damaged("its pictures are empty, or have no scale")
    return replace(Shades.of(stacks), black=black, white=white)


def _preparation(settings: Mapping[str, Any]) -> Preparation:
    match {**vars(Preparation()), **settings}:
        case {
            "shape": None | [int(), int()] as shape,
            "fit": bool(fit),
            "cutoff": None | int() | float() | "mean" as cutoff,
            "ink": None | str() as ink,
            "tiles": bool(tiles),
        }:
            return Preparation(shape and (shape[0], shape[1]), fit, cutoff, ink, tiles=tiles)
    raise Damaged("its reading holds a value that no reader takes")


def _bitmaps(archive: Archive, name: str, count: int | None, shape: Any) -> tuple[Cells, Shape]:
    rows, columns = shape
    if not all(type(length) is int and length > 0 for length in shape):
        raise Damaged(f"the shape of its {name} is not two whole numbers")
    cells = archive.array(name, "if", (count, rows * columns))
    if not (np.abs(cells) == 1).all():
        raise Damaged(f"its {name} hold values other than +1 and -1")
    return cells.astype(np.int8, order="C"), (rows, columns)
