"""Every rule and option by name. No NumPy here: a rule's module is imported when it is used."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, get_args

from ..errors import AssocError, check_choice, listed, suggestion

Model = Literal["hopfield", "bam", "hamming", "dense"]
Units = Literal["bipolar", "binary"]

ROBUST_UP_TO = 1024
"""The largest layer for which `robust` is the default."""


@dataclass(frozen=True)
class Rule:
    """A rule, and the options that it takes.

    Attributes:
        function: `module.name` in this package; None where a model just keeps the patterns.
        most_neurons: the largest layer that it can train; None if it has factors to fall back on.
    """

    model: Model
    name: str
    function: str | None
    options: tuple[str, ...]
    most_neurons: int | None = None

    def load(self) -> Callable[..., Any]:
        assert self.function is not None
        module, name = self.function.split(".")
        return getattr(import_module(f"{__package__}.{module}"), name)


_SQUARE = ("diagonal", "threshold", "units")
_PAIRED = ("threshold", "units")

RULES = (
    Rule("hopfield", "robust", "robust.robust", ("units",), 4096),
    Rule("hopfield", "hebb", "hebbian.hebb", _SQUARE),
    Rule("hopfield", "projection", "projection.projection", _SQUARE),
    Rule("hopfield", "iterative-projection", "projection.iterative", _SQUARE),
    Rule("hopfield", "delta", "projection.delta", (*_SQUARE, "eta"), 10_000),
    Rule("hopfield", "storkey", "storkey.storkey", ("threshold", "units"), 10_000),
    Rule("hopfield", "covariance", "hebbian.covariance", ("units",), 10_000),
    Rule("hopfield", "perceptron", "perceptron.perceptron", ("margin", "units"), 4096),
    Rule("hopfield", "mpf", "flow.mpf", ("units",), 4096),
    Rule("hopfield", "oja", "hebbian.oja", (*_SQUARE, "eta"), 10_000),
    Rule("bam", "robust", "robust_bam.robust", ("units",), 4096),
    Rule("bam", "hebb", "kosko.hebb", _PAIRED),
    Rule("bam", "multiple", "kosko.multiple", (*_PAIRED, "repeats")),
    Rule("bam", "projection", "projection.two_way", _PAIRED),
    Rule("hamming", "hamming", None, ("inhibition",)),
    Rule("dense", "exponential", None, ("beta",)),
    Rule("dense", "polynomial", None, ("degree",)),
)


def rules_of(model: str) -> dict[str, Rule]:
    """A model's rules by name, its usual default first."""
    check_choice("model", model, get_args(Model))
    return {rule.name: rule for rule in RULES if rule.model == model}


def find_rule(model: str, name: str) -> Rule:
    rules = rules_of(model)
    if name in rules:
        return rules[name]
    if owners := [rule.model for rule in RULES if rule.name == name]:
        raise AssocError(
            f"The {name} rule is for --model {' or '.join(owners)}. "
            f"The rules for {model} are {listed(rules, len(rules))}."
        )
    raise AssocError(f"Unknown rule {name} for {model}. {suggestion(name, rules)}")


def check_options(rules: list[Rule], options: Iterable[str]) -> None:
    """Refuse an option that none of `rules` takes, and name the rules that do."""
    for option in options:
        if any(option in rule.options for rule in rules):
            continue
        takers = [rule for rule in RULES if option in rule.options]
        if not takers:
            known = sorted({known for rule in RULES for known in rule.options})
            raise AssocError(f"Unknown training option {option}. {suggestion(option, known)}")
        own = [rule.name for rule in takers if rule.model == rules[0].model]
        models = " or ".join(dict.fromkeys(rule.model for rule in takers))
        raise AssocError(
            f"--{option} has no meaning for the {' or '.join(rule.name for rule in rules)} rule. "
            + (f"It is for --rule {listed(own, 20)}." if own else f"It is for --model {models}.")
        )
