"""The `assoc` program: its commands, and how every way of ending becomes an exit code."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from .. import __version__
from ..errors import AssocError, suggestion
from ..report.terminal import is_closed_pipe, say, write
from .command import Command, to_typer
from .help import epilog, label_parameters, short_help_option, short_page

MODULES = {
    "train": "train",
    "recall": "recall",
    "noise-sweep": "sweep",
    "capacity": "capacity",
    "patterns": "patterns",
    "inspect": "inspect",
    "attractors": "attractors",
    "play": "play",
}
SUMMARY = "Train associative memories on bitmaps, recall them from noise, and measure them."
EXAMPLES = ("assoc train --model bam letters.yaml", "assoc recall --noise 0.2")


def find_command(name: str) -> Command:
    """Import the command of this name."""
    if name not in MODULES:
        raise AssocError(f"{name} is not a command. {suggestion(name, MODULES)}")
    return import_module(f"{__package__}.{MODULES[name]}").run


def _short_help() -> str:
    rows = {name: find_command(name).summary for name in MODULES}
    more = "For a command's examples and options: assoc COMMAND -h"
    return short_page(SUMMARY, EXAMPLES, "Usage: assoc COMMAND [OPTIONS]", rows, more)


class Commands(TyperGroup):
    """The group of commands, which builds one only when it is asked for."""

    def get_help(self, ctx: Any) -> str:
        label_parameters(self.get_params(ctx))
        return super().get_help(ctx)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        is_completing_a_typo = ctx.resilient_parsing and cmd_name not in MODULES
        if cmd_name not in self.commands and not is_completing_a_typo:
            self.add_command(to_typer(cmd_name, find_command))
        return self.commands.get(cmd_name)


app = typer.Typer(
    cls=Commands,
    pretty_exceptions_enable=False,
    epilog=epilog(EXAMPLES),
)


@app.callback(invoke_without_command=True, help=SUMMARY)
def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
    h: Annotated[bool, short_help_option(_short_help)] = False,
) -> None:
    if version:
        write(f"assoc {__version__}\n")
        raise typer.Exit
    if context.invoked_subcommand is None:
        write(_short_help())


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit code.

    It is 0 if the command ran, 1 if it missed a --require, 2 after bad input, and 130 after an
    interrupt. A fault of assoc's own is raised.
    """
    try:
        return app(arguments, prog_name="assoc", standalone_mode=False) or 0
    except typer.TyperException as error:
        problem = f"{error.format_message().rstrip('.')}. See --help for this command's options."
    except AssocError as error:
        problem = str(error)
    except MemoryError:
        problem = "Out of memory. Use fewer or smaller patterns, or fewer --jobs."
    except OSError as error:
        if is_closed_pipe(error):
            return 0
        problem = f"{error.filename or 'Input or output failed'}: {error.strerror or error}."
    except SystemExit as error:  # rich and typer exit with 1 if the reader of the help has left
        if is_closed_pipe(error.__context__):
            return 0
        raise
    except KeyboardInterrupt:
        return 130
    say("Error", problem, "bold red")
    return 2
