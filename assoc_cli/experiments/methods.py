"""The ways of training that an experiment compares: models, rules, and the rules' options."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import AssocError, listed
from ..network import Network
from ..patterns import Patterns, as_patterns
from ..registry import OPTIONS, Rule, all_take_shades, check_options, rules_of
from ..rules.apply import apply_rule, paired_for, storable
from ..rules.custom import option_parameters
from ..rules.recipe import Recipe, RuleChoice
from .grid import Choices, Grid, Levels, Point, Unswept, as_list

Rules = RuleChoice | Sequence[RuleChoice] | None


class TrainingSet(NamedTuple):
    """Patterns to train on.

    Attributes:
        patterns: the patterns, or a function that makes them for a point.
        networks: those that the patterns were taken from, whose way of training is kept.
        options: the options that the function reads, with their values.
    """

    patterns: Patterns | Callable[[Point], Patterns]
    networks: Sequence[Network] = ()
    options: Mapping[str, Any] = {}

    @classmethod
    def of(cls, given: Any) -> "TrainingSet":
        """Take patterns, an array, or the patterns of a network."""
        if isinstance(given, Network):
            return cls(given.patterns, [given])
        return given if isinstance(given, cls) else cls(as_patterns(given))

    @property
    def is_random(self) -> bool:
        """Whether the function draws random patterns from a point's seed."""
        return "random" in self.options

    def at(self, point: Point) -> Patterns:
        """Return the patterns for a point."""
        return self.patterns if isinstance(self.patterns, Patterns) else self.patterns(point)

    def first(self, seed: Levels = 0) -> Patterns:
        """Return the patterns for the first value of each option."""
        return self.at(next(Grid.of({"seed": seed, **self.options}).points()))


def labelled(
    given: Any, models: Choices, targets: Patterns | ArrayLike | None, classes: ArrayLike | None
) -> Any:
    """Give patterns their `targets` and `classes`, as `train` does, if there are any."""
    parts = given if isinstance(given, list | tuple) else [given]
    is_array = given is not None and not isinstance(given, TrainingSet)
    is_array = is_array and not any(isinstance(part, Network) for part in parts)
    if is_array and all_take_shades(*as_list("model", models)):
        given = as_patterns(given, shades=True)
    if targets is None and classes is None:
        return given
    if given is None:
        raise AssocError("`targets=` and `classes=` go with given patterns, not random ones.")
    source = TrainingSet.of(given)
    patterns = source.first()
    if classes is not None:
        patterns = patterns.with_classes(np.ravel(classes).tolist())
    if targets is not None:
        names = (
            as_list("model", models)
            if models is not None
            else [each.model for each in source.networks]
        )
        patterns = paired_for(names, patterns, targets)
    return source._replace(patterns=patterns)


class Method(NamedTuple):
    """One way of training: a rule, its recipe, and the names of the grid's options for it."""

    rule: Rule
    recipe: Recipe
    given: Sequence[str]

    def options(self, point: Point) -> dict[str, Any]:
        """Return the rule's options that are set at a point."""
        own = {name: point[name] for name in self.given if point[name] is not None}
        return {**self.recipe.options, **own}

    def train(self, patterns: Patterns, point: Point) -> Network:
        """Train with the options of a point."""
        recipe = replace(self.recipe, options=self.options(point))
        return apply_rule(self.rule, storable(patterns, self.rule.model), recipe)


class Methods:
    """The (model, rule) pairs that an experiment compares, with the rules' options.

    Attributes:
        names: the grid's `model` and `rule`.
        options: the rules' options that were given.
        notes: what was assumed.
    """

    def __init__(
        self,
        models: Choices,
        rules: Rules,
        options: Mapping[str, Any],
        earlier: Sequence[Network],
        find_rule: Callable[[Recipe], Rule],
        textbook: bool = False,
    ) -> None:
        """Keep what is not given from the `earlier` networks. `find_rule` fills in the rest."""
        self.options = {name: value for name, value in options.items() if value is not None}
        self.by_name: dict[tuple[str, str], Method] = {}
        uses = Counter[tuple[str, str]]()
        for model, choice in _pairs(as_list("model", models), as_list("rule", rules)):
            recipe = Recipe(model, choice)
            if textbook:
                recipe = recipe.as_in_the_textbook(earlier)
            recipe = continued(recipe, earlier)
            rule = find_rule(recipe)
            uses[key := (rule.model, rule.name)] += 1
            if uses[key] > 1:  # two functions can share a name
                rule = replace(rule, name=f"{rule.name} ({uses[key]})")
            given = [name for name in self.options if name in rule.options]
            self.by_name[rule.model, rule.name] = Method(rule, recipe, given)
        check_options([method.rule for method in self.by_name.values()], self.options)
        self.names = dict(zip(("model", "rule"), zip(*self.by_name, strict=True), strict=True))
        self.notes = [
            f"The patterns are trained again. What no option sets is as in "
            f"{each.patterns.source or 'the network'}: {each.describe()}."
            for each in earlier[:1]
        ]

    def keep_lists_whole(self, neurons: Collection[int]) -> None:
        """Mark the lists that are one value of their option, and so are not to be swept.

        A list of numbers has one for each neuron if every network has that many `neurons`.
        """
        functions = [each.rule.load() for each in self.by_name.values() if each.rule.custom]
        users_own = {name for each in functions for name in option_parameters(each, sides=1)}
        for name, value in self.options.items():
            is_list = name in OPTIONS and OPTIONS[name].is_list and name not in users_own
            if np.ndim(value) > 1:
                self.options[name] = Unswept(value)
            elif is_list and np.ndim(value) == 1:
                if OPTIONS[name].kind is float and set(neurons) != {len(value)}:
                    continue
                self.options[name] = Unswept(np.asarray(value).tolist())
                if OPTIONS[name].kind is float:
                    self.notes.append(f"`{name}=` has a value for each neuron, so it is not swept.")

    def at(self, point: Point) -> Method:
        """Return the method of a point."""
        return self.by_name[point["model"], point["rule"]]

    def points(self, grid: Grid) -> Iterator[Point]:
        """Yield the grid's points. An option that a rule lacks is None there, just once."""
        seen = set()
        for point in grid.points():
            if (point["model"], point["rule"]) not in self.by_name:
                continue
            given = self.at(point).given
            own = {**point, **{name: None for name in self.options if name not in given}}
            if (key := tuple(own[name] for name in grid.axes)) not in seen:
                seen.add(key)
                yield own


def either_name(rule: Rules, rules: Rules) -> Rules:
    """Return whichever of the two keywords was given."""
    if rules is None or (isinstance(rules, list | tuple) and not rules):
        return rule
    if rule is not None:
        raise AssocError("`rule=` and `rules=` say the same thing. Give one of them.")
    return rules


def _pairs(models: list[Any], rules: list[Any]) -> list[tuple[Any, Any]]:
    if len(models) == 1:
        return [(models[0], rule) for rule in rules]
    pairs = [
        (model, rule)
        for model in models
        for rule in rules
        if not isinstance(rule, str) or rule in rules_of(model)
    ]
    for model in models:
        if all(model != own for own, _ in pairs):
            raise AssocError(f"`rule=` names no rule for {model}: {listed(rules_of(model), 30)}.")
    # A rule that no model has is paired anyway, to be refused with a suggestion.
    return pairs + [(models[0], rule) for rule in rules if all(rule != own for _, own in pairs)]


def continued(recipe: Recipe, earlier: Sequence[Network]) -> Recipe:
    """Fill in the recipe's unset choices from the earlier networks, which must agree on them."""
    first, *others = [recipe.continuing(network) for network in earlier] or [recipe]
    if any(other != first for other in others):
        sources = listed(network.patterns.source or "a network" for network in earlier)
        raise AssocError(
            f"{sources} were trained in different ways. "
            "Choose one with `model=`, `rule=` and the rule's options."
        )
    return first
