"""Every model, rule and rule option by name. To add one, write its file and add its line here.

Code is named as "module:name" and imported when it is first used, so help starts without NumPy.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from .errors import AssocError, check_choice, listed, suggestion

if TYPE_CHECKING:
    from .network import Network

Units = Literal["bipolar", "binary"]


@dataclass(frozen=True)
class Rule:
    """A learning rule, with all that the rest of the package needs to know of it.

    Attributes:
        function: takes the patterns' cells, then their targets if the model has any, and then its
            options as keywords. What it returns is up to its model: see `Network.from_rule`.
        options: the names in `OPTIONS` that it takes.
        most_neurons: the largest layer that it can train, or None if it needs no check here.
        law: the capacity law that holds for it, by its name in `experiments.laws`.
        optimised: whether it trains until the patterns are stable, so no other rule would help.
        holds_all: whether every stored pattern is stable under it, however alike they are.
        zero_thresholds: whether its thresholds stay 0 on 0/1 units, as in the textbook. Otherwise
            they are shifted, so that the network behaves as it does on bipolar units.
        custom: whether it is a user's own function, which a weight file can only name.
    """

    model: str
    name: str
    function: str | Callable[..., Any]
    options: tuple[str, ...] = ()
    most_neurons: int | None = None
    law: str | None = None
    optimised: bool = False
    holds_all: bool = False
    zero_thresholds: bool = False
    custom: bool = False

    def load(self) -> Callable[..., Any]:
        """Return the rule's function."""
        return _imported(self.function) if isinstance(self.function, str) else self.function


class RuleOption(NamedTuple):
    """An option of some rules, as the command line offers it. A list holds items of `kind`."""

    kind: Any
    metavar: str
    help: str
    is_list: bool = False


MODELS = {
    "hopfield": "models.hopfield:Hopfield",
    "bam": "models.bam:Bam",
    "hamming": "models.hamming:Hamming",
    "dense": "models.dense:Dense",
    "classifier": "models.classifier:Classifier",
    "continuous": "models.continuous:ContinuousMemory",
}

DEFAULT_MODEL = "hopfield"
DEFAULT_MODEL_FOR_CLASSES = "classifier"

OPTIONS = {
    "diagonal": RuleOption(float, "D", "Scale the self-connections w_ii: 0 (default) to 1."),
    "threshold": RuleOption(float, "T", "The threshold of every neuron, or one for each.", True),
    "units": RuleOption(Units, "KIND", "Use bipolar (-1/+1, the default) or binary (0/1) units."),
    "unscaled": RuleOption(bool, "", "Do not divide Hebb's sums by N."),
    "eta": RuleOption(float, "X", "The learning rate, for delta (0.8) or oja (1/P)."),
    "margin": RuleOption(float, "X", "The margin x_i h_i to reach, for perceptron (10)."),
    "repeats": RuleOption(int, "LIST", "Each pair's weight, for the multiple rule.", True),
    "inhibition": RuleOption(float, "X", "MAXNET's lateral inhibition, for hamming."),
    "beta": RuleOption(float, "X", "The inverse temperature, for exponential (4) or softmax."),
    "degree": RuleOption(int, "N", "The power of the overlaps, for the polynomial rule (3)."),
}

_UNITS = ("units",)
_LAYERS = ("threshold", *_UNITS)
_SQUARE = ("diagonal", *_LAYERS)

# A model's first rule is its default.
RULES = (
    Rule(
        "hopfield", "robust", "rules.robust.hopfield:robust", _UNITS, law="gardner", optimised=True
    ),
    Rule(
        "hopfield",
        "hebb",
        "rules.hebbian:hebb",
        (*_SQUARE, "unscaled"),
        law="hebb",
        zero_thresholds=True,
    ),
    Rule("hopfield", "projection", "rules.projection:projection", _SQUARE, law="projection"),
    Rule(
        "hopfield", "iterative-projection", "rules.projection:iterative", _SQUARE, law="projection"
    ),
    Rule(
        "hopfield", "delta", "rules.projection:delta", (*_SQUARE, "eta"), 10_000, law="projection"
    ),
    Rule("hopfield", "storkey", "rules.storkey:storkey", _LAYERS, 10_000, law="storkey"),
    Rule("hopfield", "covariance", "rules.hebbian:covariance", _LAYERS, 10_000, law="covariance"),
    Rule(
        "hopfield",
        "perceptron",
        "rules.perceptron:perceptron",
        ("margin", *_UNITS),
        4096,
        law="gardner",
        optimised=True,
    ),
    Rule("hopfield", "mpf", "rules.mpf:mpf", _UNITS, 4096, law="gardner", optimised=True),
    Rule("hopfield", "oja", "rules.hebbian:oja", (*_SQUARE, "eta"), 10_000),
    Rule("bam", "robust", "rules.robust.bam:robust", _UNITS, optimised=True),
    Rule(
        "bam", "hebb", "rules.kosko:hebb", (*_LAYERS, "unscaled"), law="kosko", zero_thresholds=True
    ),
    Rule(
        "bam",
        "multiple",
        "rules.kosko:multiple",
        (*_LAYERS, "repeats"),
        zero_thresholds=True,
    ),
    Rule("bam", "projection", "rules.projection:two_way", _LAYERS, law="two-way projection"),
    Rule("hamming", "hamming", "models.hamming:checked_inhibition", ("inhibition",)),
    Rule("dense", "exponential", "models.dense:exponential", ("beta",), law="exponential"),
    Rule("dense", "polynomial", "models.dense:polynomial", ("degree",), law="polynomial"),
    Rule("dense", "max", "models.dense:maximum", holds_all=True),
    Rule("classifier", "ridge", "models.classifier:ridge"),
    Rule("continuous", "robust", "models.continuous:robust"),
    Rule("continuous", "softmax", "models.continuous:softmax", ("beta",)),
)


def model_class(model: str) -> type["Network"]:
    """Return the class of the model with this name."""
    check_choice("model", model, list(MODELS))
    return _imported(MODELS[model])


def any_takes_targets(*models: str | None) -> bool:
    """Tell whether one of these models pairs its patterns with targets."""
    return any(model_class(model).takes_targets for model in models if model)


def all_take_shades(*models: str | None) -> bool:
    """Tell whether there are models, and each stores real values and not cells."""
    return bool(models) and all(model and model_class(model).takes_shades for model in models)


def rules_of(model: str) -> dict[str, Rule]:
    """Return a model's rules by name, with its default first."""
    check_choice("model", model, list(MODELS))
    return {rule.name: rule for rule in RULES if rule.model == model}


def first_rule(model: str) -> Rule:
    """Return the rule that a model lists first, which is its usual default."""
    return next(iter(rules_of(model).values()))


def find_rule(model: str, name: str) -> Rule:
    """Return a model's rule of this name, or say which model has one."""
    rules = rules_of(model)
    if name in rules:
        return rules[name]
    if owners := [rule.model for rule in RULES if rule.name == name]:
        raise AssocError(
            f"The {name} rule is for {_either('model', owners)}. "
            f"The rules for {model} are {listed(rules, len(rules))}."
        )
    raise AssocError(f"Unknown rule {name} for {model}. {suggestion(name, rules)}")


def check_options(rules: Sequence[Rule], options: Iterable[str]) -> None:
    """Refuse an option that none of `rules` takes, and name the rules that do."""
    for option in options:
        if any(option in rule.options for rule in rules):
            continue
        takers = [rule for rule in RULES if option in rule.options]
        if not takers:
            known = dict.fromkeys(name for rule in rules for name in rule.options)
            raise AssocError(f"Unknown training option `{option}=`. {suggestion(option, known)}")
        own = [rule.name for rule in takers if rule.model == rules[0].model]
        models = list(dict.fromkeys(rule.model for rule in takers))
        home = ", ".join([f'`rule="{own[0]}"`', *own[1:]]) if own else _either("model", models)
        names = " or ".join(rule.name for rule in rules)
        raise AssocError(f"`{option}=` has no meaning for the {names} rule. It is for {home}.")


def _either(parameter: str, values: Sequence[str]) -> str:
    return " or ".join([f'`{parameter}="{values[0]}"`', *values[1:]])


def _imported(reference: str) -> Any:
    module, name = reference.split(":")
    return getattr(import_module(f"{__package__}.{module}"), name)
