"""The `assoc` program: its commands, and how every way of ending becomes an exit code."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from .. import __version__
from ..errors import AssocError, suggestion
from ..report.terminal import is_closed_pipe, say, write
from .command import Command, examples, label_parameters, to_typer

MODULES = {
    "train": "train",
    "recall": "recall",
    "noise-sweep": "sweep",
    "capacity": "capacity",
    "patterns": "patterns",
    "inspect": "inspect",
    "attractors": "attractors",
}


def find_command(name: str) -> Command:
    """Import the command of this name."""
    if name not in MODULES:
        raise AssocError(f"{name} is not a command. {suggestion(name, MODULES)}")
    return import_module(f"{__package__}.{MODULES[name]}").run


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
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    epilog=examples("assoc train --model bam letters.yaml", "assoc recall --noise 0.2"),
)


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Train associative memories on bitmaps, recall them from noise, and measure them."""
    if version:
        write(f"assoc {__version__}\n")
        raise typer.Exit
    if context.invoked_subcommand is None:
        context.get_help()


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit code.

    It is 0 if the command ran, 1 if it missed a --require, 2 after bad input, and 130 after an
    interrupt. A fault of assoc's own is raised.
    """
    try:
        return app(arguments, prog_name="assoc", standalone_mode=False) or 0
    except typer.TyperException as error:
        problem = f"{error.format_message().rstrip('.')}. See -h for this command's options."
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
