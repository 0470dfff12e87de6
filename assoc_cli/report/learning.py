"""The working for W, which `assoc train --explain` writes."""

import numpy as np

from ..arrays import Floats
from ..errors import as_flags
from ..network import Network
from ..rules.worked_weights import Step, work_out
from .notation import LARGEST_DENOMINATOR, LARGEST_MATRIX, figure, show_stored, show_thresholds
from .page import Maths, Page
from .report import Record
from .states import neuron_names

CORNER = 8  # rows and columns, of a matrix that is too large to write


def learning_record(network: Network) -> Record:
    """Return the working for JSON."""
    explanation, steps = work_out(network)
    return {
        "explanation": as_flags(" ".join(explanation)).replace("$", ""),
        "steps": [
            {"step": step.title, "formula": step.formula, "matrix": (step.matrix + 0.0).tolist()}
            for step in steps
        ],
    }


def show_learning(page: Page, network: Network) -> None:
    """Write the stored patterns, the rule, and each matrix on the way to W."""
    explanation, steps = work_out(network)
    page.heading(network.describe(), 1)
    show_stored(page, network)
    page.heading("The rule")
    for paragraph in explanation:
        parts = enumerate(as_flags(paragraph).split("$"))
        page.line(*(Maths(part) if at % 2 else part for at, part in parts))
    if any(max(step.matrix.shape) > LARGEST_MATRIX for step in steps):
        page.line(f"Of a large matrix, only the first {CORNER} rows and columns are written.")
    for step in steps:
        page.heading(step.title, 3)
        _show_matrix(page, network, step)
    if network.wiring is not None and max(network.weights_shape) <= LARGEST_MATRIX:
        page.gap()
        show_thresholds(page, network.wiring)


def _show_matrix(page: Page, network: Network, step: Step) -> None:
    matrix, formula = step.matrix, step.formula
    if matrix.shape[1] == 1 and not any(step.is_by_neuron):  # a number for each pattern
        page.line(Maths(f"{formula} = ({', '.join(map(figure, matrix[:, 0].tolist()))})"))
        return
    neurons = [*map(Maths, neuron_names(network))]
    sides = [layer.cells for layer in network.layers] if network.turns > 1 else [slice(None)]
    rows, columns = (
        neurons[sides[side]] if is_neurons else [str(number) for number in range(1, count + 1)]
        for side, is_neurons, count in zip((0, -1), step.is_by_neuron, matrix.shape, strict=True)
    )
    if max(matrix.shape) > LARGEST_MATRIX:
        matrix, rows, columns = matrix[:CORNER, :CORNER], rows[:CORNER], columns[:CORNER]
        page.line(Maths(formula), " begins:")
        formula = ""
    decimals = 4 if network.training.custom else 2  # as they may have been typed
    denominator = _denominator(matrix, step.denominator, decimals)
    numerators = matrix * (denominator or 1)
    if denominator:
        numerators = numerators.round(decimals if denominator == 1 else 0)
    else:
        numerators = numerators.round(max(3, 2 - int(np.floor(np.log10(np.abs(matrix).max())))))
        page.line("The entries are rounded.")
    cells = [[*map(figure, row)] for row in numerators.tolist()]
    page.matrix(Maths(formula), cells, (rows, columns), denominator or 1)


def _denominator(matrix: Floats, usual: int, decimals: int) -> int | None:
    """Find a denominator over which the entries can be written exactly, or None."""
    tolerance = 2e-7 * np.abs(matrix).max()  # A network holds its weights to about this.

    def is_whole_over(denominator: int) -> bool:
        return bool(
            np.abs((matrix * denominator).round() / denominator - matrix).max() <= tolerance
        )

    if is_whole_over(1) or (is_whole_over(10**decimals) and usual == 1):
        return 1
    return next(filter(is_whole_over, (usual, *range(2, LARGEST_DENOMINATOR + 1))), None)
