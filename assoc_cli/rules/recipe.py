"""The choices of a training: the model, the rule, its options, and the defaults for recall."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..dynamics.settings import Tie, Update
from ..errors import AssocError
from ..network import Network
from ..patterns import Patterns
from ..registry import (
    DEFAULT_MODEL,
    DEFAULT_MODEL_FOR_CLASSES,
    Rule,
    find_rule,
    first_rule,
    model_class,
    rules_of,
)
from .custom import custom_rule, option_parameters

RuleChoice = str | Callable[..., Any]
"""A rule's name, or a user's own function."""


@dataclass(frozen=True)
class Recipe:
    """How to train. What is None or left out is chosen to suit the patterns.

    Attributes:
        options: the rule's options. One that the rule does not take is ignored, so that a recipe
            can serve several rules: `registry.check_options` refuses one that none takes.
        update, tie: the network's defaults for recall.
    """

    model: str | None = None
    rule: RuleChoice | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    update: Update | None = None
    tie: Tie | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.rule, str | None) or callable(self.rule)):
            raise AssocError(f"`rule=` takes a name or a function, not {type(self.rule).__name__}.")
        given = {name: value for name, value in self.options.items() if value is not None}
        object.__setattr__(self, "options", given)

    def model_for(self, patterns: Patterns) -> str:
        """Name the model. Patterns with classes get one that classifies, if it has the rule."""
        if self.model:
            return self.model
        suits = self.rule is None or self.rule in rules_of(DEFAULT_MODEL_FOR_CLASSES)
        return (
            DEFAULT_MODEL_FOR_CLASSES
            if len({*(patterns.classes or ())}) > 1 and suits
            else DEFAULT_MODEL
        )

    def rule_for(self, patterns: Patterns) -> Rule:
        """Return the rule. The patterns are as the model stores them."""
        model = self.model_for(patterns)
        if callable(self.rule):
            return custom_rule(model, self.rule)
        first = first_rule(model)
        if self.rule is None and self.options.keys() & set(first.options):
            return first  # giving one of its options selects it
        return find_rule(model, self.rule or model_class(model).default_rule(patterns))

    def as_in_the_textbook(self, earlier: Sequence[Network] = ()) -> "Recipe":
        """Fill in Hebb's rule in whole numbers, and the textbook's update order.

        The model is by default that of any `earlier` network whose training is continued. One with
        no `textbook_update` is the textbook's as it is.
        """
        model = self.model or (earlier[0].model if earlier else DEFAULT_MODEL)
        update = model_class(model).textbook_update
        if update is None:
            return replace(self, model=model)
        unscaled = {"unscaled": True} if self.rule in (None, "hebb") else {}
        options = unscaled | dict(self.options)
        return Recipe(model, self.rule or "hebb", options, self.update or update, self.tie)

    def continuing(self, network: Network) -> "Recipe":
        """Fill in unset choices from how `network` was trained, where they still apply."""
        training = network.training
        if self.model not in (None, network.model):
            return self
        if training.custom and self.rule is None:
            raise AssocError(
                f"{network.patterns.source} was made by your own {training.describe()}, which "
                "cannot be applied again from the file. Choose a `rule=`."
            )
        kept = {name: getattr(self, name) or getattr(training, name) for name in training.chosen}
        recipe = replace(self, model=network.model, rule=self.rule or training.rule, **kept)
        if network.rule is None:
            return recipe
        takes = set(recipe.rule_for(network.patterns).options)
        if callable(recipe.rule):  # a parameter of the user's may share a built-in's name
            takes -= set(option_parameters(recipe.rule, sides=1))
        # Another rule gives its own options other meanings, and keeps only those of the network.
        is_same = recipe.rule == training.rule
        inherited = {
            name: value
            for name, value in training.options.items()
            if name in takes and (is_same or name in ("diagonal", "units"))
        }
        return replace(recipe, options=inherited | dict(self.options))
