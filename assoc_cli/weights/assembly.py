"""Turning a rule's weights into a `Wiring`: set the diagonal, add thresholds, and round."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Shape
from ..errors import AssocError, check_range
from ..patterns import shape_text
from .links import Factors, Links, Matrix
from .quantise import find_divisor, rounded
from .wiring import Wiring


@dataclass(frozen=True)
class Learned:
    """What a learning rule returns: its weights, before the diagonal is scaled.

    Attributes:
        weights: N x N, or n x m for a BAM.
        thresholds: one per neuron, X's before Y's in a BAM; None means zeros.
        backward: n x m, where a BAM has a second matrix for the way from Y to X.
        divisor: if set, the arrays hold whole numbers, and the true values are those over it.
        smallest_field: the weakest field whose sign must survive rounding, if the rule knows it.
        notes: what the user should know, such as that training did not settle.
        symmetric: false if a square matrix is not. It then has a row for each sending neuron.
        annealing: the graded passes that it was trained for, which make `graded` its default.
    """

    weights: Floats | Factors
    thresholds: Floats | None = None
    backward: Floats | Factors | None = None
    divisor: float | None = None
    smallest_field: float | None = None
    notes: tuple[str, ...] = ()
    symmetric: bool = True
    annealing: Floats | None = None


def assemble(
    learned: Learned,
    *,
    two_layers: bool,
    diagonal: float = 0,
    threshold: float | Sequence[float] | None = None,
) -> Wiring:
    """Round `learned` into a bipolar `Wiring`, overwriting its arrays.

    `diagonal` scales the self-connections, and `threshold` is added to the learned thresholds.
    """
    check_range("diagonal", diagonal, -100, 100)
    forward = _links(learned.weights)
    backward = None if learned.backward is None else _links(learned.backward)
    size = sum(forward.shape) if two_layers else forward.shape[0]
    unit = learned.divisor or 1
    thresholds = np.zeros(size) if learned.thresholds is None else learned.thresholds
    if threshold is not None:
        thresholds = thresholds + _given_thresholds(threshold, size) * unit
    if not two_layers:
        own = forward.self_links.copy()
        forward = _with_self_links(forward, own, diagonal)

    if learned.divisor is None:
        matrices = [links.matrix for links in (forward, backward) if links]
        scale = find_divisor([*matrices, thresholds], learned.smallest_field)
    else:
        scale = _decimal_scale(np.append(thresholds, 0 if two_layers else own * diagonal), unit)
    forward = _scaled(forward, scale, in_place=True)
    backward = backward and _scaled(backward, scale, in_place=True)
    return Wiring(
        forward,
        (backward or forward).transposed() if two_layers else None,
        rounded(thresholds, scale),
        divisor=unit * scale,
        symmetric=learned.symmetric and backward is None,
        annealing=learned.annealing,
    )


def same_in_binary_units(wiring: Wiring) -> Wiring:
    """Return the wiring that behaves on 0/1 units as this one does on -1/+1.

    With s = 2v - 1, W s - t = 2 W v - (t + W 1). The divisor takes the 2, so W is unchanged.
    """
    row_sums = wiring.fields(np.ones((1, len(wiring.thresholds)), np.int8))[0]
    return replace(
        wiring,
        forward=_scaled(wiring.forward, 2),
        backward=wiring.backward and _scaled(wiring.backward, 2),
        thresholds=wiring.thresholds + row_sums,
        divisor=wiring.divisor * 2,
        binary=True,
    )


def _given_thresholds(threshold: float | Sequence[float], size: int) -> Floats:
    values = np.array(threshold, np.float64, ndmin=1)
    if values.shape not in ((1,), (size,)):
        raise AssocError(f"`threshold=` takes one number, or one for each of the {size:,} neurons.")
    for extreme in (values.min(), values.max()):
        check_range("threshold", extreme, -1e6, 1e6)
    return np.resize(values, size)


def _links(weights: Floats | Factors) -> Links:
    return weights if isinstance(weights, Factors) else Matrix(np.asarray(weights, np.float64))


def _with_self_links(links: Links, own: Floats, share: float) -> Links:
    if isinstance(links, Matrix):
        np.fill_diagonal(links.matrix, own * share)
        return links
    change = own * (share - 1)
    return replace(links, diagonal=change if links.diagonal is None else links.diagonal + change)


def _decimal_scale(values: Floats, divisor: float) -> int:
    """Find the least power of ten that makes these diagonal or threshold values whole."""
    scale = 1
    while scale * divisor < 10**8 and np.abs(values * scale - rounded(values, scale)).max() > 1e-6:
        scale *= 10
    return scale


def _scaled(links: Links, scale: float, in_place: bool = False) -> Links:
    if isinstance(links, Matrix):
        return Matrix(rounded(links.matrix, scale, links.matrix if in_place else None))
    right = links.right if scale == 1 else rounded(links.right, scale)
    diagonal = None if links.diagonal is None else rounded(links.diagonal, scale)
    return Factors(links.left, right, diagonal)


def as_learned(result: Any, needed: Shape, *, two_layers: bool) -> Learned:
    """Check what a rule returned: a `Learned`, a matrix, or a matrix and its thresholds."""
    if not isinstance(result, Learned):
        parts = result if isinstance(result, tuple) and len(result) == 2 else (result,)
        result = from_textbook(*parts, two_layers=two_layers)
    if result.weights.shape != needed:
        raise AssocError(
            f"The matrix is {shape_text(result.weights.shape)}, but the patterns need "
            f"{shape_text(needed)}."
        )
    return result


def from_textbook(
    weights: ArrayLike, thresholds: ArrayLike | None = None, *, two_layers: bool
) -> Learned:
    """Take a user's matrix, symmetric or not: N x N with h = W s, or n x m for two layers."""
    matrix = _finite(weights, 2, "A weight matrix is a table of finite numbers.")
    rows, columns = matrix.shape
    if not two_layers and rows != columns:
        raise AssocError(f"A network of one layer needs a square matrix, not {rows}x{columns}.")
    size, levels = rows + columns * two_layers, None
    if thresholds is not None:
        advice = f"The thresholds are one finite number, or one for each of the {size:,} neurons."
        levels = _finite(np.ma.ravel(thresholds), 1, advice)
        if len(levels) not in (1, size):
            raise AssocError(advice)
        levels = np.resize(levels, size)
    if two_layers:
        return Learned(matrix, levels)
    # Arithmetic elsewhere leaves the last digits of a symmetric matrix unequal.
    precision = 1e-6 if np.asarray(weights).dtype == np.float32 else 1e-12
    symmetric = bool(np.abs(matrix - matrix.T).max() <= precision * np.abs(matrix).max())
    return Learned((matrix + matrix.T) / 2 if symmetric else matrix.T, levels, symmetric=symmetric)


def _finite(values: ArrayLike, dimensions: int, advice: str) -> Floats:
    try:
        if np.iscomplexobj(values) or np.ma.is_masked(values):
            raise AssocError(advice)
        numbers = np.array(values, np.float64)
    except (TypeError, ValueError) as error:
        raise AssocError(advice) from error
    if numbers.ndim != dimensions or not numbers.size or not np.abs(numbers).max() < 1e100:
        raise AssocError(advice)
    return numbers
