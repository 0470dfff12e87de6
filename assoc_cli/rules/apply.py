"""Applying a rule: from patterns and a recipe to a network."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from ..dynamics.settings import Dynamics, Tie, Update
from ..errors import AssocError
from ..network import Network, Progress, Training
from ..patterns import Patterns
from ..registry import (
    DEFAULT_MODEL_FOR_CLASSES,
    Rule,
    any_takes_targets,
    check_options,
    model_class,
)
from ..weights.links import check_layer_fits
from .custom import call_custom, option_defaults, option_parameters
from .recipe import Recipe


def paired_for(models: list[str], patterns: Patterns, targets: Patterns | ArrayLike) -> Patterns:
    """Pair the patterns with `targets`, or refuse if none of the models takes targets."""
    if not any_takes_targets(*models):
        raise AssocError('`targets=` gives a BAM its other side. Add `model="bam"`.')
    return patterns.paired_with(targets)


def follow(recipe: Recipe, patterns: Patterns, progress: Progress | None = None) -> Network:
    """Train a network as the recipe says. An option that its rule does not take is an error."""
    stored = storable(patterns, recipe.model_for(patterns))
    rule = recipe.rule_for(stored)
    check_options([rule], recipe.options)
    return apply_rule(rule, stored, recipe, progress)


def storable(patterns: Patterns, model: str) -> Patterns:
    """Check the patterns, and return them as the model stores them."""
    network_class = model_class(model)
    where, most = f"{patterns.source}: " if patterns.source else "", network_class.most_patterns
    if not 0 < len(patterns) <= most:
        raise AssocError(
            f"{where}a {model} network stores 1 to {most:,} patterns, not {len(patterns):,}."
        )
    if len({*(patterns.classes or ())}) == 1 and model != DEFAULT_MODEL_FOR_CLASSES:
        patterns = replace(patterns, classes=None)  # Every result would be in the right class.
    if len(patterns) > 1 == len({*patterns.labels}) and not patterns.classes:
        patterns = replace(patterns, labels=(None,) * len(patterns))  # Numbers tell them apart.
    if not network_class.takes_shades:
        patterns.check_has_cells(f"A {model} network")
    patterns = network_class.storable(patterns)
    for cells in (patterns.cells, patterns.targets):
        if cells is not None and not cells.all():
            name = patterns.names[cells.all(axis=1).argmin()]
            raise AssocError(f"{where}{name} has unknown cells (?), which only a probe may have.")
    return patterns


def apply_rule(
    rule: Rule, patterns: Patterns, recipe: Recipe, progress: Progress | None = None
) -> Network:
    """Train on `storable` patterns, with those of the recipe's options that the rule takes.

    A rule's function gets `progress` and `classes` too, if it has parameters of those names.
    """
    sides = [side for side in (patterns.cells, patterns.targets) if side is not None]
    if rule.most_neurons:
        check_layer_fits(rule.name, max(side.shape[1] for side in sides), rule.most_neurons)
    function = rule.load()
    takes = option_parameters(function, len(sides))
    given = {name: value for name, value in recipe.options.items() if name in rule.options}
    context = {} if rule.custom else {"progress": progress, "classes": patterns.classes}
    own = {name: value for name, value in (given | context).items() if name in takes}
    learned = call_custom(rule, sides, own) if rule.custom else function(*sides, **own)
    shared = {"diagonal": float(rule.custom), "threshold": None, "units": "bipolar"}
    # A function that takes one of the shared options has applied it, and must not get it twice.
    applied = {name: value for name, value in shared.items() if name in takes}
    chosen = shared | option_defaults(function) | given | applied
    training = Training(
        rule.name, {name: chosen[name] for name in rule.options}, custom=rule.custom
    )
    network = model_class(rule.model).from_rule(patterns, training, learned)
    return with_recall_defaults(network, recipe.update, recipe.tie)


def with_recall_defaults(network: Network, update: Update | None, tie: Tie | None) -> Network:
    """Return the network with these as its own update order and tie rule, where they are given."""
    given: dict[str, Any] = {"update": update, "tie": tie}
    chosen = {name: value for name, value in given.items() if value is not None}
    if not chosen:
        return network
    network.resolve(Dynamics(**chosen))
    return replace(network, training=replace(network.training, chosen=tuple(chosen), **chosen))
