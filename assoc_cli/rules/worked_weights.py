"""The working for W: each rule's formula, and its intermediate matrices.

The rules themselves take quicker ways to the same matrix. Patterns are rows, and in a sentence a
formula stands between dollar signs.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..network import Network
from .kosko import search_counts

MOST_NEURONS, MOST_PATTERNS = 256, 30


class Step(NamedTuple):
    """One matrix of the working.

    Attributes:
        is_by_neuron: whether its rows, and its columns, stand for neurons and not for patterns.
        denominator: what the textbook writes its entries over.
    """

    title: str
    formula: str
    matrix: Floats
    is_by_neuron: tuple[bool, bool] = (True, True)
    denominator: int = 1


def work_out(network: Network) -> tuple[list[str], list[Step]]:
    """Return paragraphs on the rule, and for a small network, the steps down to its weights."""
    rule, patterns = network.rule, network.patterns
    words, steps = _WORKINGS.get((rule.model, rule.name) if rule else None, (None, None))
    explanation = [words or _without_formula(network)]
    if network.is_binary and steps:
        explanation.append("The patterns enter as +1 and -1, although the units are 1 and 0.")
    if steps and network.wiring and len(network.layers) == 1:
        share = network.training.options.get("diagonal", 0)
        fate = {0: "set to 0", 1: "kept"}.get(share, f"multiplied by {share:g}")
        scale = f"the sum is divided by $N = {patterns.size}$, and " if _is_scaled(network) else ""
        explanation.append(f"To give W, {scale}the diagonal is {fate}.")
    if max(layer.size for layer in network.layers) > MOST_NEURONS or len(patterns) > MOST_PATTERNS:
        limit = f"{MOST_NEURONS} neurons a layer and {MOST_PATTERNS} patterns"
        return [*explanation, f"Matrices are written for up to {limit}."], []
    x, y = (network.stored[:, network.layers[side].cells].astype(np.float64) for side in (0, -1))
    return explanation, [*(steps(network, x, y) if steps else ()), *_weights(network)]


def _without_formula(network: Network) -> str:
    if network.training.custom:
        return "These weights are your own, so assoc has no working for them."
    if network.keeps_patterns:
        return "There is no W to work out: this model keeps the patterns themselves."
    if not (network.rule and network.rule.optimised):
        return f"assoc has no working for the {network.training.rule} rule."
    return (
        f"The {network.training.rule} rule fits its weights to the patterns numerically, so there "
        'is no working to follow by hand. `rule="hebb"` and `rule="projection"` have one.'
    )


def _is_scaled(network: Network) -> bool:
    """Tell whether Hebb's sums are divided by N."""
    return not network.training.options.get("unscaled", True)


def _weights(network: Network) -> Iterator[Step]:
    """Yield the last steps: the matrices that the network really holds."""
    if (wiring := network.wiring) is None:
        return
    yield Step(
        "Weights",
        "W",
        network.weights,
        denominator=network.patterns.size if _is_scaled(network) else 1,
    )
    if (back := wiring.textbook_way_back()) is not None:
        yield Step("Weights from Y to X", "V", back)


def _outer_products(network: Network, x: Floats, y: Floats) -> Iterator[Step]:
    other = "y" if network.takes_targets else "x"
    for k in range(1, len(x) + 1):
        yield Step(f"Outer product {k}", f"x({k})^T {other}({k})", np.outer(x[k - 1], y[k - 1]))


def _hebb(network: Network, x: Floats, _: Floats) -> Iterator[Step]:
    yield from _outer_products(network, x, x)
    if len(x) > 1:
        yield Step("Their sum", "X^T X", x.T @ x)


def _multiple(network: Network, x: Floats, y: Floats) -> Iterator[Step]:
    counts = network.training.options["repeats"] or search_counts(
        x.astype(np.int8), y.astype(np.int8)
    )
    for step, count in zip(_outer_products(network, x, y), counts, strict=True):
        yield step._replace(formula=f"{count} {step.formula}", matrix=count * step.matrix)


def _covariance(network: Network, x: Floats, _: Floats) -> Iterator[Step]:
    centred, size = x - x.mean(), x.shape[1]
    yield Step(f"The patterns less their mean, {x.mean():.4g}", "C", centred, (False, True))
    yield Step("The sum of their outer products, over N", "C^T C / N", centred.T @ centred / size)


def _oja(network: Network, x: Floats, _: Floats) -> Iterator[Step]:
    eta, size = network.training.options["eta"] or 1 / len(x), x.shape[1]
    weights = np.zeros((size, size))
    for k, pattern in enumerate(x, 1):
        weights = (1 - eta) * weights + np.outer(pattern, pattern) / size
        yield Step(f"After pattern {k}", f"W({k})", weights)


def _storkey(network: Network, x: Floats, _: Floats) -> Iterator[Step]:
    size = x.shape[1]
    weights = np.zeros((size, size))
    for k, pattern in enumerate(x, 1):
        fields = (weights @ pattern)[:, None] - weights * pattern
        np.fill_diagonal(fields, 0)
        if k > 1:
            yield Step(f"Local fields of pattern {k}", f"H({k})", fields)
        corrections = fields * pattern
        weights = weights + (np.outer(pattern, pattern) - corrections - corrections.T) / size
        np.fill_diagonal(weights, 0)
        yield Step(f"After pattern {k}", f"W({k})", weights, denominator=size)


def _projection(network: Network, x: Floats, _: Floats) -> Iterator[Step]:
    gram = x @ x.T
    inverse = np.linalg.pinv(gram, rtol=1e-11, hermitian=True)
    is_regular = np.allclose(inverse @ gram, np.eye(len(x)), atol=1e-6)
    title, name = ("Its inverse", "G^-1") if is_regular else ("Its pseudo-inverse", "G^+")
    yield Step("The patterns' dot products", "G = X X^T", gram, (False, False))
    yield Step(title, name, inverse, (False, False))
    yield Step("The projector", f"X^T {name} X", x.T @ inverse @ x)


def _iterative(network: Network, x: Floats, _: Floats) -> Iterator[Step]:
    weights = np.zeros((x.shape[1], x.shape[1]))
    for k, pattern in enumerate(x, 1):
        error = (pattern - pattern @ weights).round(12)
        yield Step(f"What W lacks of pattern {k}", f"e({k})", error[None], (False, True))
        if error @ error > 1e-11:
            weights = weights + np.outer(error, error) / (error @ error)
        yield Step(f"After pattern {k}", f"W({k})", weights)


def _two_way(network: Network, x: Floats, y: Floats) -> Iterator[Step]:
    # Transposed, so that each has a row for a pair.
    yield Step(
        "The pseudo-inverse of X", "(X^+)^T", np.linalg.pinv(x, rtol=1e-11).T, (False, False)
    )
    yield Step(
        "The pseudo-inverse of Y", "(Y^+)^T", np.linalg.pinv(y, rtol=1e-11).T, (False, False)
    )


def _hamming(network: Network, x: Floats, _: Floats) -> Iterator[Step]:
    yield Step("Weights", "X / 2", x / 2, (False, True))
    yield Step("Biases", "b", np.full((len(x), 1), x.shape[1] / 2), (False, False))


_Steps = Callable[[Network, Floats, Floats], Iterator[Step]]
_WORKINGS: dict[tuple[str, str] | None, tuple[str | None, _Steps | None]] = {
    ("hopfield", "hebb"): (
        "Add up the outer product of each pattern with itself. With a pattern in each row of X, "
        "that is $X^T X$.",
        _hebb,
    ),
    ("hopfield", "covariance"): (
        "Take the mean cell a from every cell, $C = X - a$. Then $W = C^T C / N$, and a neuron's "
        "threshold is $a (r - 1 + a^2)$ for the sum r of its weights, on bipolar units.",
        _covariance,
    ),
    ("hopfield", "oja"): (
        "From $W(0) = 0$, each pattern gives $W(k) = (1 - eta) W(k - 1) + x(k)^T x(k) / N$. "
        "Unless it is set, $eta = 1 / P$ for P patterns.",
        _oja,
    ),
    ("hopfield", "storkey"): (
        "From $W(0) = 0$, each pattern x adds $(x_i x_j - x_i h_ji - h_ij x_j) / N$ to $w_ij$. "
        "The local field $h_ij$ is that of neuron i from all neurons but i and j.",
        _storkey,
    ),
    ("hopfield", "projection"): (
        "Project on the span of the patterns. With a pattern in each row of X, "
        "$W = X^T (X X^T)^-1 X$. If the patterns are dependent, the pseudo-inverse serves.",
        _projection,
    ),
    ("hopfield", "iterative-projection"): (
        "From $W(0) = 0$, each pattern has the error $e = x(k) - x(k) W(k - 1)$. Unless that is 0, "
        "$W(k) = W(k - 1) + e^T e / (e e^T)$.",
        _iterative,
    ),
    ("hopfield", "delta"): (
        "Each pattern in turn adds $eta (x - x W)^T x / N$ to W, until nothing changes. That takes "
        "too many rounds to write, but it leads to the projector, which is worked out here.",
        _projection,
    ),
    ("bam", "hebb"): (
        "Add up the outer product of each pair. With a pair in each row of X and Y, $W = X^T Y$.",
        _outer_products,
    ),
    ("bam", "multiple"): (
        "Add up the outer product of each pair, as many times as that pair is repeated.",
        _multiple,
    ),
    ("bam", "projection"): (
        "With a pair in each row of X and Y, the way to Y is $W = X^+ Y$, and the way back is "
        "$V = (Y^+ X)^T$, where + marks the pseudo-inverse.",
        _two_way,
    ),
    ("hamming", "hamming"): (
        "Each pattern has a unit, with half that pattern as its weights, and the bias $b = N/2$. "
        "Its net input is then the number of cells that match. X has a pattern in each row.",
        _hamming,
    ),
}
