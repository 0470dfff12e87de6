"""A network from a weight matrix that the user supplies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..dynamics.links import Numbers
from ..errors import AssocError
from ..models.bam import Bam
from ..models.hopfield import Hopfield
from ..models.network import Network, Training
from ..patterns import Patterns, Shape, shape_text
from .assembly import assemble
from .learned import Learned
from .table import Model, Units
from .training import is_binary, storable


def from_matrix(
    weights: ArrayLike,
    *,
    model: Model | None = None,
    patterns: Patterns | None = None,
    shape: Shape | None = None,
    diagonal: float | None = None,
    threshold: float | Sequence[float] | None = None,
    units: Units | None = None,
) -> Network:
    """A network with these weights as they stand, symmetric or not, diagonal and all.

    Args:
        weights: N x N with h = W s, or n x m for a BAM.
        model: by default hopfield if the matrix is square, else bam.
        patterns: what results are compared with, if anything.
        shape: how states are drawn if there are no patterns; by default, as one row.
        diagonal, threshold, units: as for `train`, but the diagonal is kept unless it is scaled.
    """
    matrix = np.array(weights, np.float64)
    if matrix.ndim != 2 or not matrix.size or not np.abs(matrix).max() < 1e100:
        raise AssocError("A weight matrix is a table of finite numbers.")
    rows, columns = matrix.shape
    model = model or model_for(matrix)
    if model not in ("hopfield", "bam") or (model == "hopfield" and rows != columns):
        raise AssocError(
            f"A {rows}x{columns} matrix makes no {model} network. "
            "Give a square one for hopfield, or any for bam."
        )
    is_bam = model == "bam"
    if is_bam and diagonal is not None:
        raise AssocError("--diagonal has no meaning for a BAM, which has no self-connections.")

    stored = (
        storable(patterns, model) if patterns else _no_patterns(shape or (1, rows), columns, is_bam)
    )
    needed = stored.size, stored.size if stored.targets is None else stored.targets.shape[1]
    if needed != matrix.shape:
        raise AssocError(
            f"The matrix is {rows}x{columns}, but the patterns need {shape_text(needed)}."
        )
    kept, units = 1.0 if diagonal is None else diagonal, units or "bipolar"
    # Arithmetic elsewhere leaves the last digits of a symmetric matrix unequal.
    symmetric = is_bam or np.abs(matrix - matrix.T).max() <= 1e-12 * np.abs(matrix).max()
    if not is_bam:
        matrix = (matrix + matrix.T) / 2 if symmetric else matrix.T
    wiring = assemble(
        Learned(matrix),
        two_layers=is_bam,
        diagonal=kept,
        threshold=threshold,
        symmetric=bool(symmetric),
    )
    options = {"threshold": threshold, "units": units} | ({} if is_bam else {"diagonal": kept})
    wiring = replace(wiring, binary=is_binary(units))
    return (Bam if is_bam else Hopfield)(stored, Training("matrix", options), wiring)


def model_for(matrix: Numbers) -> Model:
    """The model that a matrix's shape implies."""
    return "hopfield" if matrix.shape[0] == matrix.shape[1] else "bam"


def _no_patterns(shape: Shape, columns: int, is_bam: bool) -> Patterns:
    none = Patterns(np.empty((0, shape[0] * shape[1]), np.int8), shape, ())
    if is_bam:
        return replace(none, targets=np.empty((0, columns), np.int8), target_shape=(1, columns))
    return none
