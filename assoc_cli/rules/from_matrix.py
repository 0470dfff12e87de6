"""A network from a weight matrix that the user supplies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Shape
from ..dynamics.settings import Tie, Update
from ..errors import AssocError
from ..models.pairwise import Pairwise
from ..network import Network, Training
from ..patterns import Patterns, as_patterns, as_shape
from ..registry import Units, model_class
from ..weights.assembly import from_textbook
from .apply import storable, with_recall_defaults


def from_matrix(
    weights: ArrayLike,
    *,
    model: str | None = None,
    patterns: Patterns | ArrayLike | None = None,
    shape: Shape | int | None = None,
    diagonal: float | None = None,
    threshold: float | Sequence[float] | None = None,
    units: Units | None = None,
    update: Update | None = None,
    tie: Tie | None = None,
) -> Network:
    """Make a network with these weights as they stand, symmetric or not, diagonal and all.

    Args:
        weights: N x N with h = W s, or n x m for a BAM.
        model: by default hopfield if the matrix is square, and otherwise bam.
        patterns: what results are compared with, if anything.
        shape: how states are drawn if there are no patterns; by default, as one row.
        diagonal, threshold, units, update, tie: as for `train`, but the diagonal is kept unless it
            is scaled.
    """
    model = model or model_for(weights)
    network_class = model_class(model)
    if not issubclass(network_class, Pairwise):
        raise AssocError(f"A {model} network has no matrix to give. Choose hopfield or bam.")
    two_layers = network_class.takes_targets
    learned = from_textbook(weights, two_layers=two_layers)
    options: dict[str, Any] = {"threshold": threshold, "units": units or "bipolar"}
    if not two_layers:
        options["diagonal"] = 1.0 if diagonal is None else diagonal
    elif diagonal is not None:
        raise AssocError("`diagonal=` has no meaning for a BAM, which has no self-connections.")
    if patterns is None:
        rows, columns = learned.weights.shape
        stored = _no_patterns(
            as_shape(rows if shape is None else shape), columns if two_layers else None
        )
    else:
        stored = storable(as_patterns(patterns), model)
    network = network_class.from_rule(stored, Training("matrix", options, custom=True), learned)
    return with_recall_defaults(network, update, tie)


def model_for(weights: ArrayLike) -> str:
    """Name the model that a matrix's shape implies."""
    rows, columns = from_textbook(weights, two_layers=True).weights.shape
    return "hopfield" if rows == columns else "bam"


def _no_patterns(shape: Shape, outputs: int | None) -> Patterns:
    none = Patterns(np.empty((0, shape[0] * shape[1]), np.int8), shape, ())
    if outputs is None:
        return none
    return replace(none, targets=np.empty((0, outputs), np.int8), target_shape=(1, outputs))
