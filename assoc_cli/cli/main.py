"""The `assoc` program: its commands, and how every way of ending becomes an exit code."""

import gc
import os
import sys
from typing import Annotated

import typer

from .. import __version__
from ..errors import AssocError
from ..report.terminal import prepare_streams, say, write
from . import attractors, capacity, inspect, patterns, recall, sweep, train
from .groups import add_command, examples

app = typer.Typer(
    name="assoc",
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    epilog=examples("assoc train --model bam letters.yaml", "assoc recall --noise 0.2"),
)
for name, module in {
    "train": train,
    "recall": recall,
    "noise-sweep": sweep,
    "capacity": capacity,
    "patterns": patterns,
    "inspect": inspect,
    "attractors": attractors,
}.items():
    add_command(app, name, module.command, module.EXAMPLES)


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


def run(arguments: list[str] | None = None) -> int:
    """The exit code: 0 it ran, 1 a --require was missed, 2 bad input, 130 interrupted."""
    try:
        return app(arguments, prog_name="assoc", standalone_mode=False) or 0
    except typer.TyperException as error:
        problem = f"{error.format_message()} See -h."
    except AssocError as error:
        problem = str(error)
    except MemoryError:
        problem = "Out of memory. Use fewer or smaller patterns, or fewer --jobs."
    except OSError as error:
        problem = f"{error.filename or 'Input or output failed'}: {error.strerror or error}."
    except SystemExit as error:  # rich and typer exit with 1 if the reader of the help has left
        if isinstance(error.__context__, BrokenPipeError):
            return 0
        raise
    except (KeyboardInterrupt, typer.Abort):
        return 130
    say("Error", problem, "bold red")
    return 2


def main() -> None:
    # Start-up makes many lasting objects and no garbage, so the collector can wait.
    gc.set_threshold(200_000)
    prepare_streams()
    code = run()
    if code == 130:  # without waiting for the threads that are still at work
        sys.stderr.flush()
        os._exit(code)
    gc.freeze()  # nor need it sweep them at exit
    sys.exit(code)
