"""Weight files: a network to and from a plain .npz. docs/weight-files.md gives the format."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..dynamics.grid import rounded
from ..dynamics.links import Factors, Links, Numbers, largest_size
from ..dynamics.wiring import Wiring
from ..errors import AssocError
from ..models.bam import Bam
from ..models.hopfield import Hopfield, Pairwise
from ..models.network import Network, Training
from ..patterns import Cells, Patterns, Shape
from ..rules.assembly import assemble
from ..rules.learned import Learned
from ..rules.table import rules_of
from ..rules.training import keep
from .files import atomic_write, check_writable
from .npz import Archive, Damaged, open_archive

FORMAT_VERSION = 1


def save(network: Network, path: str | Path, *, force: bool = False) -> None:
    """Write `network`, all or nothing. Only with `force` does it replace another kind of file."""
    check_destination(path, force)
    patterns = network.patterns
    meta = {
        "format_version": FORMAT_VERSION,
        "model": network.model,
        "rule": network.training.rule,
        "options": network.training.options,
        "notes": network.training.notes,
        "shape": patterns.shape,
        "target_shape": patterns.target_shape,
    }
    arrays: dict[str, Any] = {
        "patterns": patterns.cells,
        "names": np.array(patterns.names, np.str_),
        "named": np.array([label is not None for label in patterns.labels], np.bool_),
    }
    if patterns.targets is not None:
        arrays["targets"] = patterns.targets
    if isinstance(network, Pairwise):
        meta["divisor"] = network.wiring.divisor
        arrays |= _wiring_arrays(network)
    else:
        arrays |= {"weights": network.weights, "thresholds": np.zeros(len(patterns))}
    text = json.dumps(meta, default=lambda value: np.asarray(value).tolist())
    with atomic_write(path) as file:
        np.savez(file, meta=np.array(text), **arrays)


def check_destination(path: str | Path, force: bool) -> None:
    """Refuse, before any work, a path that `save` would refuse."""
    check_writable(path)
    if force or not Path(path).is_file() or not Path(path).stat().st_size:
        return
    try:
        with open_archive(path) as archive:
            _meta(archive)
    except AssocError:
        raise AssocError(
            f"{path} exists and is not an assoc weight file. "
            "Choose another name with -o, or replace it with --force."
        ) from None


def load(path: str | Path) -> Network:
    """The network in a weight file. Every array is checked first, and nothing is unpickled."""
    with open_archive(path) as archive:
        meta = _meta(archive)
        if meta["format_version"] > FORMAT_VERSION:
            raise AssocError(
                f"{path} has format version {meta['format_version']}, and this assoc reads up to "
                f"version {FORMAT_VERSION}. It was written by a newer assoc: upgrade to open it."
            )
        try:
            return _network(archive, meta, str(path))
        except AssocError as error:
            raise Damaged(str(error).rstrip(".")) from error


def _wiring_arrays(network: Pairwise) -> dict[str, Numbers]:
    wiring, arrays = network.wiring, {"thresholds": network.thresholds}
    own_way_back = None if wiring.symmetric else wiring.backward
    if not wiring.factored:
        arrays["weights"] = network.weights
        if own_way_back:
            arrays["backward_weights"] = own_way_back.matrix / np.float64(wiring.divisor)
        return arrays
    for prefix, links in (("", wiring.forward), ("backward_", own_way_back)):
        if isinstance(links, Factors):
            parts = {"left": links.left, "right": links.right, "diagonal": links.diagonal}
            arrays |= {prefix + name: part for name, part in parts.items() if part is not None}
    return arrays


def _meta(archive: Archive) -> dict[str, Any]:
    meta = json.loads(archive.array("meta", "U", ()).item())
    if not isinstance(meta["format_version"], int) or meta["format_version"] < 1:
        raise Damaged("it has no format version")
    return meta


def _network(archive: Archive, meta: Mapping[str, Any], source: str) -> Network:
    model, rule, options = meta["model"], meta["rule"], dict(meta["options"])
    rules = rules_of(model)
    patterns = _patterns(archive, meta, source)
    if model in ("hamming", "dense"):
        if not len(patterns) or not np.array_equal(
            archive.array("weights", "if", patterns.cells.shape), patterns.cells
        ):
            raise Damaged("its weights are not its patterns")
        return keep(rules[rule], patterns, options)
    if rule not in (*rules, "matrix"):
        raise Damaged("it names no known rule")
    training = Training(rule, options, tuple(map(str, meta["notes"])))
    outputs = None if patterns.targets is None else patterns.targets.shape[1]
    wiring = _wiring(archive, patterns.size, outputs, meta["divisor"])
    wiring = replace(wiring, binary=options.get("units") == "binary")
    return (Bam if model == "bam" else Hopfield)(patterns, training, wiring)


def _patterns(archive: Archive, meta: Mapping[str, Any], source: str) -> Patterns:
    cells, shape = _bitmaps(archive, "patterns", None, meta["shape"])
    names = archive.array("names", "U", (len(cells),)).tolist()
    named = archive.array("named", "b", (len(cells),)).tolist()
    labels = tuple(name if given else None for name, given in zip(names, named, strict=True))
    if meta["model"] != "bam":
        return Patterns(cells, shape, labels, source=source)
    targets = _bitmaps(archive, "targets", len(cells), meta["target_shape"])
    return Patterns(cells, shape, labels, *targets, source=source)


def _bitmaps(archive: Archive, name: str, count: int | None, shape: Any) -> tuple[Cells, Shape]:
    rows, columns = shape
    if not all(type(length) is int and length > 0 for length in shape):
        raise Damaged(f"the shape of its {name} is not two whole numbers")
    cells = archive.array(name, "if", (count, rows * columns))
    if not (np.abs(cells) == 1).all():
        raise Damaged(f"its {name} hold values other than +1 and -1")
    return cells.astype(np.int8, order="C"), (rows, columns)


def _wiring(archive: Archive, inputs: int, outputs: int | None, divisor: float) -> Wiring:
    if not 1e-300 < divisor < 1e300:
        raise Damaged("its divisor is not a positive number")
    thresholds = archive.array("thresholds", "if", (inputs + (outputs or 0),))
    if "weights" not in archive and "left" in archive:
        forward = _factors(archive, "", inputs, outputs or inputs, square=not outputs)
        backward: Links | None = forward.transposed() if outputs else None
        if two_way := bool(outputs and "backward_left" in archive):
            backward = _factors(archive, "backward_", outputs or 0, inputs, square=False)
        return Wiring(forward, backward, _whole(thresholds * divisor), divisor, not two_way)

    weights = archive.array("weights", "if", (inputs, outputs or inputs))
    back = []
    if outputs and "backward_weights" in archive:
        back = [archive.array("backward_weights", "if", (outputs, inputs)).T]
    symmetric = bool(outputs) or np.array_equal(weights, weights.T)
    arrays = [weights if symmetric else weights.T, thresholds, *back]
    if max(map(largest_size, arrays)) > 1e100:
        raise Damaged("its weights are too large")
    whole = [rounded(array, divisor) for array in arrays]
    # Someone may have edited the arrays. Then they are off the grid, and get one of their own.
    on_grid = all(
        np.array_equal(exact / divisor, array) and largest_size(exact) < 2**48
        for exact, array in zip(whole, arrays, strict=True)
    )
    matrix, thresholds, *back = whole if on_grid else arrays
    learned = Learned(matrix, thresholds, back[0] if back else None, divisor if on_grid else None)
    return assemble(learned, two_layers=bool(outputs), diagonal=1, symmetric=symmetric)


def _factors(
    archive: Archive, prefix: str, sources: int, destinations: int, square: bool
) -> Factors:
    left = archive.array(f"{prefix}left", "f", (sources, None))
    right = archive.array(f"{prefix}right", "f", (destinations, left.shape[1]))
    diagonal = _whole(archive.array("diagonal", "f", (sources,))) if square else None
    factors = Factors(_whole(left, 2**31), _whole(right, 2**31), diagonal)
    if factors.reach >= 2**53:
        raise Damaged("its factors are too large")
    return factors


def _whole(values: Numbers, limit: float = 2**53) -> Numbers:
    if largest_size(values) >= limit:
        raise Damaged("it holds a value that is too large")
    return np.rint(values)
