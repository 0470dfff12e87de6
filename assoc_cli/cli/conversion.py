"""Turning an option's text into its annotated type.

typer does this through pydantic, whose import would add half to the time of a short command.
"""

from functools import partial
from typing import Any, Literal, get_args, get_origin

import typer
from typer.core import TyperCommand

from ..errors import AssocError, check_choice

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        convert_directly(ctx)
        return super().parse_args(ctx, args)


def convert_directly(context: typer.Context) -> None:
    command: Any = context.command
    for parameter in command.get_params(context):
        kind = command.callback.__annotations__.get(parameter.name, bool)
        while get_origin(kind) not in (None, Literal, list):  # past Annotated and `| None`
            kind = get_args(kind)[0]
        if kind is bool or get_origin(kind) is list:
            parameter.metavar = "" if kind is bool else parameter.name.upper()
        parameter.process_value = partial(_converted, parameter, kind)


def _converted(parameter: Any, kind: Any, context: typer.Context, value: Any) -> Any:
    flag = max(parameter.opts, key=len)
    if get_origin(kind) is list:
        value = list(value) if value else None
    elif isinstance(value, str) and get_origin(kind) is Literal:
        check_choice(flag, value, get_args(kind))
    elif isinstance(value, str):
        try:
            value = BOOLEANS[value.lower()] if kind is bool else kind(value)
        except (KeyError, ValueError):
            wanted = {bool: "true or false", int: "a whole number", float: "a number like 0.2"}
            raise AssocError(f"{flag} takes {wanted[kind]}, not '{value}'.") from None
    return parameter.callback(context, parameter, value) if parameter.callback else value
