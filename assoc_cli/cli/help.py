"""The two help pages: `-h`, which is one screen, and typer's `--help`, which has every option."""

import shutil
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

from ..report.terminal import write

WIDEST = 100


def short_page(
    summary: str, examples: Sequence[str], heading: str, rows: Mapping[str, str], more: str
) -> str:
    """Lay out a summary, the examples, a table of terms and meanings, and where to find `more`."""
    width = min(shutil.get_terminal_size().columns, WIDEST)
    indent = max(map(len, rows)) + 4
    lines = [*textwrap.wrap(summary, width), "", "Examples:", *(f"  {each}" for each in examples)]
    lines += ["", heading]
    for term, meaning in rows.items():
        lines += textwrap.wrap(
            meaning,
            max(width, indent + 20),
            initial_indent=f"  {term}".ljust(indent),
            subsequent_indent=" " * indent,
            break_on_hyphens=False,
        )
    return "\n".join([*lines, "", *textwrap.wrap(more, width), ""])


def short_help_option(page: Callable[[], str]) -> Any:
    """Declare `-h`, which prints the page whatever else is on the command line."""

    def show(context: typer.Context, is_asked: bool) -> None:
        if is_asked and not context.resilient_parsing:
            write(page())
            raise typer.Exit

    return typer.Option("-h", help="Show a short help.", is_eager=True, callback=show)


def epilog(examples: Sequence[str]) -> str:
    """Format the examples that end the full page."""
    return "[bold]Examples[/bold]\n\n" + "\n".join(examples)


def label_parameters(parameters: list[Any]) -> None:
    """Label files in capitals, and switches not at all: typer's `<bool>` suggests a value."""
    for parameter in parameters:
        if not isinstance(parameter, TyperOption):
            parameter.metavar = parameter.name.upper()
            parameter.display_type_rich = lambda ctx: None  # in place of <list[str]>
        elif parameter.is_flag:
            parameter.metavar = ""


class LabelledCommand(TyperCommand):
    """A typer command whose full page is labelled by `label_parameters`."""

    def get_help(self, ctx: Any) -> str:
        label_parameters(self.get_params(ctx))
        return super().get_help(ctx)
