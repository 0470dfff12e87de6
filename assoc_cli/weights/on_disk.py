"""Wiring to and from the arrays of a weight file. docs/weight-files.md gives the format."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, StoredArrays, largest_size
from ..errors import Damaged
from .annealing import LIMITS, PASSES
from .assembly import Learned, assemble
from .links import Factors, Links, factors_are_far_smaller
from .quantise import rounded
from .wiring import Wiring


def wiring_arrays(wiring: Wiring) -> dict[str, Floats]:
    """Return the thresholds, any annealing, and the textbook's matrices or their factors."""
    arrays = {"thresholds": wiring.textbook_thresholds()}
    own_way_back = None if wiring.symmetric else wiring.backward
    factors_alone = wiring.factored or _is_low_rank(wiring.forward)
    if not factors_alone:
        arrays["weights"] = wiring.textbook_matrix()
        if own_way_back:
            arrays["backward_weights"] = own_way_back.matrix / np.float64(wiring.divisor)
    if wiring.annealing is not None:
        arrays["annealing"] = wiring.annealing
    elif not factors_alone:
        return arrays
    # Graded passes are far quicker through factors, so those are kept even beside a matrix.
    for prefix, links in (("", wiring.forward), ("backward_", own_way_back)):
        if isinstance(links, Factors):
            parts = {"left": links.left, "right": links.right, "diagonal": links.diagonal}
            arrays |= {prefix + name: part for name, part in parts.items() if part is not None}
    return arrays


def _is_low_rank(links: Links) -> bool:
    return isinstance(links, Factors) and factors_are_far_smaller(*links.shape, links.left.shape[1])


def read_wiring(archive: StoredArrays, inputs: int, outputs: int | None, divisor: float) -> Wiring:
    """Read one layer of `inputs` neurons, or two layers if there are `outputs`."""
    if not 1e-300 < divisor < 1e300:
        raise Damaged("its divisor is not a positive number")
    wiring = _from_factors(archive, inputs, outputs, divisor) if "left" in archive else None
    if wiring is None or ("weights" in archive and _was_edited(archive, wiring)):
        wiring = _from_matrices(archive, inputs, outputs, divisor)
    if "annealing" not in archive:
        return wiring
    annealing = archive.array("annealing", "f", (len(wiring.layers), PASSES, len(LIMITS)))
    if (np.abs(annealing) > LIMITS).any():
        raise Damaged("its annealing holds a value that is too large")
    return replace(wiring, annealing=annealing)


def _from_factors(
    archive: StoredArrays, inputs: int, outputs: int | None, divisor: float
) -> Wiring:
    thresholds = archive.array("thresholds", "if", (inputs + (outputs or 0),))
    forward = _factors(archive, "", inputs, outputs or inputs, square=not outputs)
    backward: Links | None = forward.transposed() if outputs else None
    if two_way := bool(outputs and "backward_left" in archive):
        backward = _factors(archive, "backward_", outputs or 0, inputs, square=False)
    return Wiring(forward, backward, _whole(thresholds * divisor), divisor, not two_way)


def _was_edited(archive: StoredArrays, wiring: Wiring) -> bool:
    """Tell whether the file's matrices differ from the products of its factors."""
    for name, links in (("weights", wiring.forward), ("backward_weights", wiring.backward)):
        if links and name in archive:
            matrix = archive.array(name, "if", links.shape)
            if not np.array_equal(matrix * wiring.divisor, links.matrix):
                return True
    return False


def _from_matrices(
    archive: StoredArrays, inputs: int, outputs: int | None, divisor: float
) -> Wiring:
    thresholds = archive.array("thresholds", "if", (inputs + (outputs or 0),))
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
    learned = Learned(
        matrix,
        thresholds,
        back[0] if back else None,
        divisor if on_grid else None,
        symmetric=symmetric,
    )
    return assemble(learned, two_layers=bool(outputs), diagonal=1)


def _factors(
    archive: StoredArrays, prefix: str, sources: int, destinations: int, square: bool
) -> Factors:
    left = archive.array(f"{prefix}left", "f", (sources, None))
    right = archive.array(f"{prefix}right", "f", (destinations, left.shape[1]))
    diagonal = _whole(archive.array("diagonal", "f", (sources,))) if square else None
    factors = Factors(_whole(left, 2**31), _whole(right, 2**31), diagonal)
    if factors.reach >= 2**53:
        raise Damaged("its factors are too large")
    return factors


def _whole(values: Floats, limit: float = 2**53) -> Floats:
    if largest_size(values) >= limit:
        raise Damaged("it holds a value that is too large")
    return np.rint(values)
