"""From patterns and a rule's name to a network."""

import inspect
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..dynamics.links import check_matrix_fits
from ..errors import AssocError, check_choice, check_range, listed
from ..models.bam import Bam, is_one_hot
from ..models.dense import Dense
from ..models.hamming import Hamming
from ..models.hopfield import Hopfield
from ..models.network import Network, Training
from ..patterns import MAX_CELLS, Patterns, as_cells
from .assembly import assemble, same_in_binary_units
from .table import ROBUST_UP_TO, Model, Rule, Units, check_options, find_rule, rules_of

MAX_PATTERNS = 20_000
"""Several rules, and the report, compare every pattern with every other."""

# These are the textbook's on 0/1 units too, with zero thresholds. Others are converted.
ZERO_THRESHOLD_RULES = ("hebb", "multiple")


def train(
    patterns: Patterns | ArrayLike,
    *,
    model: Model = "hopfield",
    rule: str | None = None,
    **options: Any,
) -> Network:
    """Store patterns in a new network.

    Args:
        patterns: patterns, or a (P, N) or (P, rows, columns) array. A BAM uses their targets,
            or else gives each a one-hot code.
        model: hopfield, bam, hamming or dense.
        rule: by default `robust`, or `projection` above 1,024 neurons.
        options: those of `assoc train`: diagonal, threshold, units, eta, margin, repeats,
            inhibition, beta, degree. One that the rule does not take is an error.

    >>> network = train([[1, -1, 1, -1], [1, 1, -1, -1]], rule="hebb")
    >>> network.weights[0].tolist(), network.stable.tolist()
    ([0.0, 0.0, 0.0, -0.5], [True, True])
    """
    (network,) = train_each(patterns, model=model, rules=[rule] if rule else [], **options)
    return network


def train_each(
    patterns: Patterns | ArrayLike,
    *,
    model: Model = "hopfield",
    rules: Sequence[str] = (),
    **options: Any,
) -> list[Network]:
    """A network for each rule. Each gets the options that it takes, and each option needs one."""
    stored = storable(patterns, model)
    chosen = [find_rule(model, name) for name in rules] or [default_rule(model, stored)]
    given = {name: value for name, value in options.items() if value is not None}
    check_options(chosen, given)
    return [apply_rule(rule, stored, given) for rule in chosen]


def storable(given: Patterns | ArrayLike, model: str) -> Patterns:
    """The patterns, checked, with targets if the model is a BAM and without if it is not."""
    patterns = given if isinstance(given, Patterns) else Patterns.from_array(given)
    where = f"{patterns.source}: " if patterns.source else ""
    if not 0 < len(patterns) <= MAX_PATTERNS:
        raise AssocError(
            f"{where}a network stores 1 to {MAX_PATTERNS:,} patterns, not {len(patterns):,}."
        )
    if twice := [name for name, uses in Counter(patterns.labels).items() if name and uses > 1]:
        raise AssocError(f"{where}more than one pattern is named {listed(twice)}. Rename them.")
    if model != "bam":
        patterns = replace(patterns, targets=None, target_shape=None)
    elif patterns.targets is None:
        check_matrix_fits(len(patterns), len(patterns), "Give shorter --targets.", MAX_CELLS)
        codes = as_cells(np.eye(len(patterns), dtype=np.bool_))
        patterns = replace(patterns, targets=codes, target_shape=(1, len(patterns)))
    for cells in (patterns.cells, patterns.targets):
        if cells is not None and not cells.all():
            name = patterns.names[cells.all(axis=1).argmin()]
            raise AssocError(f"{where}{name} has unknown cells (?), which only a probe may have.")
    return patterns


def default_rule(model: str, patterns: Patterns) -> Rule:
    rules = rules_of(model)
    if "projection" in rules and _largest_layer(patterns) > ROBUST_UP_TO:
        return rules["projection"]
    return next(iter(rules.values()))


def apply_rule(rule: Rule, patterns: Patterns, given: Mapping[str, Any]) -> Network:
    """Train on `storable` patterns, with those of the given options that the rule takes."""
    options = {name: value for name, value in given.items() if name in rule.options}
    if rule.function is None:
        return keep(rule, patterns, options)
    check_size(rule, _largest_layer(patterns))
    learn = rule.load()
    own = {
        name: options.get(name, parameter.default)
        for name, parameter in inspect.signature(learn).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY and name in rule.options
    }
    sides = [patterns.cells] if patterns.targets is None else [patterns.cells, patterns.targets]
    learned = learn(*sides, **own)

    diagonal, threshold = options.get("diagonal", 0.0), options.get("threshold")
    wiring = assemble(learned, two_layers=len(sides) == 2, diagonal=diagonal, threshold=threshold)
    if is_binary(units := options.get("units", "bipolar")):
        as_typed = threshold is not None or rule.name in ZERO_THRESHOLD_RULES
        wiring = replace(wiring, binary=True) if as_typed else same_in_binary_units(wiring)
    resolved = own | {"diagonal": diagonal, "threshold": threshold, "units": units}
    training = Training(rule.name, {name: resolved[name] for name in rule.options}, learned.notes)
    return (Bam if rule.model == "bam" else Hopfield)(patterns, training, wiring)


def check_size(rule: Rule, neurons: int) -> None:
    if rule.most_neurons:
        advice = (
            f"The {rule.name} rule trains up to {rule.most_neurons:,} neurons. Use --rule "
            "projection or hebb, which need no full matrix, or smaller patterns."
        )
        check_matrix_fits(neurons, neurons, advice, rule.most_neurons**2)


def keep(rule: Rule, patterns: Patterns, options: Mapping[str, Any]) -> Network:
    """A network that keeps the patterns themselves, and so has only options to settle."""
    if rule.model == "hamming":
        inhibition = options.get("inhibition")
        # At 1 / (P - 1), the others could silence the winner too.
        check_range("--inhibition", inhibition, 1e-5, round(0.999 / max(len(patterns) - 1, 1), 8))
        return Hamming(patterns, Training(rule.name, {"inhibition": inhibition}))
    if rule.name == "polynomial":
        check_range("--degree", degree := options.get("degree", 3), 2, 100)
        return Dense(patterns, Training(rule.name, {"degree": int(degree)}))
    # At 4, a pattern one cell nearer outweighs 3,000 others.
    check_range("--beta", beta := options.get("beta", 4.0), 1e-3, 8)
    return Dense(patterns, Training(rule.name, {"beta": beta}))


def is_binary(units: str) -> bool:
    check_choice("--units", units, get_args(Units))
    return units == "binary"


def _largest_layer(patterns: Patterns) -> int:
    """A one-hot BAM needs no optimiser over its weights, so its size does not count."""
    if patterns.targets is None:
        return patterns.size
    return 0 if is_one_hot(patterns.targets) else max(patterns.size, patterns.targets.shape[1])
