"""Building typer commands whose options come in groups, so that a shared one is declared once.

A parameter that is annotated with a dataclass stands for all of that class's fields.
"""

import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any

import typer

from ..errors import AssocError
from .config import blame, settle_rivals
from .conversion import Command


def build_command(name: str, command: Callable[..., None], shown: list[str]) -> Any:
    groups, parameters = {}, [_keyword("context", typer.Context)]
    for parameter in inspect.signature(command).parameters.values():
        if is_dataclass(group := parameter.annotation) and isinstance(group, type):
            groups[parameter.name] = group
            parameters += [_keyword(each.name, each.type, each.default) for each in fields(group)]
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @wraps(command, assigned=("__name__", "__doc__"))
    def gathered(context: typer.Context, **values: Any) -> None:
        settle_rivals(context, values)
        built = {
            key: group(**{each.name: values.pop(each.name) for each in fields(group)})
            for key, group in groups.items()
        }
        try:
            command(**values, **built)
        except AssocError as error:
            raise blame(context, error) from None

    gathered.__dict__["__signature__"] = inspect.Signature(parameters)
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command(name, cls=Command, epilog=examples(*shown))(gathered)
    return typer.main.get_command(app)


def examples(*commands: str) -> str:
    return "[bold]Examples[/bold]\n\n" + "\n".join(commands)


def _keyword(
    name: str, annotation: Any, default: Any = inspect.Parameter.empty
) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )
