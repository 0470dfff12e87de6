"""A user's own function as a learning rule."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from ..arrays import Cells
from ..errors import AssocError
from ..models.pairwise import Pairwise
from ..registry import Rule, model_class
from ..weights.assembly import Learned, as_learned

MOST_NEURONS = 10_000

P = ParamSpec("P")
Result = TypeVar("Result")


def custom_rule(model: str, function: Callable[..., Any]) -> Rule:
    """Describe a function from patterns to a matrix, or to a matrix and thresholds.

    Its parameters after the patterns, and after a BAM's targets, are its options.
    """
    network_class = model_class(model)
    if not issubclass(network_class, Pairwise):
        raise AssocError(f"A function as `rule=` makes a matrix, and a {model} network has none.")
    shared = ("threshold", "units") + (() if network_class.takes_targets else ("diagonal",))
    own = option_parameters(function, sides=2 if network_class.takes_targets else 1)
    options = tuple(dict.fromkeys((*shared, *own)))
    return Rule(model, _name(function), function, options, MOST_NEURONS, custom=True)


def option_parameters(function: Callable[..., Any], sides: int) -> list[str]:
    """Name the parameters of a rule's function that follow its `sides` arrays."""
    return [
        each.name
        for place, each in enumerate(inspect.signature(function).parameters.values())
        if each.kind is each.KEYWORD_ONLY
        or (each.kind is each.POSITIONAL_OR_KEYWORD and place >= sides)
    ]


def option_defaults(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the parameters of a rule's function that have defaults."""
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def call_custom(rule: Rule, sides: list[Cells], options: Mapping[str, Any]) -> Learned:
    """Call a user's function on copies in floats, as products of int8 would overflow."""
    function = rule.load()
    try:
        inspect.signature(function).bind(*sides, **options)
    except TypeError as error:
        given = "the patterns and their targets" if len(sides) > 1 else "the patterns"
        raise AssocError(
            f"Cannot call the {rule.name} rule on {given}: {error}. A function takes the patterns, "
            'then the targets under `model="bam"`, and then any options that are given as keywords.'
        ) from error
    result = function(*(side.astype(np.float64) for side in sides), **options)
    try:
        needed = sides[0].shape[1], sides[-1].shape[1]
        return as_learned(result, needed, two_layers=len(sides) == 2)
    except AssocError as error:
        raise AssocError(f"Cannot use what the {rule.name} rule returned. {error}") from error


def refuses_shared_names(
    columns: Iterable[str] = (),
) -> Callable[[Callable[P, Result]], Callable[P, Result]]:
    """Make a decorator that refuses a keyword which both the function and a user's rule take.

    Its results' `columns` count as its own names, as a swept option gets a column beside them.
    """

    def decorate(function: Callable[P, Result]) -> Callable[P, Result]:
        ours = {*inspect.signature(function).parameters, *columns}

        @wraps(function)
        def checked(*args: P.args, **given: P.kwargs) -> Result:
            for choice in (given.get("rule"), given.get("rules")):
                rules = choice if isinstance(choice, list | tuple) else [choice]
                for rule in filter(callable, rules):
                    _check_names(rule, given, ours)
            return function(*args, **given)

        return checked

    return decorate


def _check_names(rule: Callable[..., Any], given: Mapping[str, Any], ours: set[str]) -> None:
    fixed = rule.keywords if isinstance(rule, partial) else {}
    for name in option_parameters(rule, sides=1 if given.get("targets") is None else 2):
        if name in ours and name not in fixed and given.get(name) is not None:
            raise AssocError(
                f"The {_name(rule)} rule has a parameter named {name}, and assoc has its own use "
                "for that name, so the value could be meant for either. Rename the parameter, or "
                f"set it with functools.partial({_name(rule)}, {name}=...)."
            )


def _name(function: Callable[..., Any]) -> str:
    if isinstance(function, partial):
        fixed = ", ".join(
            f"{name}={value if value is None or np.isscalar(value) else '...'!s}"
            for name, value in function.keywords.items()
        )
        return _name(function.func) + f"({fixed})" * bool(fixed)
    return getattr(function, "__name__", type(function).__name__).strip("<>")
