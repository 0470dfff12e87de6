"""How a command presents its result: notes, progress, the report, its files and --require."""

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from ..errors import AssocError, check_range
from ..formats.files import check_writable, commit_changes
from ..report.terminal import progress_bar, say
from .command import Options

if TYPE_CHECKING:
    from ..network import Progress
    from ..patterns import Patterns
    from ..report.report import Report

Result = TypeVar("Result")


def note(options: Options, *notes: str) -> None:
    """Write notes to stderr."""
    for text in () if options.quiet else notes:
        say("Note", text, "bold")


@contextmanager
def progress(options: Options, label: str) -> "Iterator[Progress]":
    """Show a progress bar, and yield the function that moves it.

    What a user's rule prints meanwhile, in any thread, goes to stderr and so spoils no result.
    """
    with redirect_stdout(sys.stderr), progress_bar(label, options.quiet) as advance:
        yield advance


def emit(options: Options, report: "Report", settings: Mapping[str, Any]) -> None:
    """Print the report in the chosen format, and write the command's files.

    Those are held back until here, so a refusal at any earlier point leaves the disk as it was.
    """
    draw(options, report)
    _print(options, report, settings)
    keep_files(options)


def _print(options: Options, report: "Report", settings: Mapping[str, Any]) -> None:
    if options.config and options.config.is_bundled:
        note(options, f"Options are from {options.config.name}.")
    report.emit(options.format or "table", settings)


def draw(options: Options, report: "Report") -> None:
    """Draw the report's figure, if there is a --plot."""
    if not options.given("plot"):
        return
    path = Path(options.plot)
    with warnings.catch_warnings(record=True) as caught:
        report.plot(path)
    if any("Glyph" in str(each.message) for each in caught) and path.suffix.lower() != ".svg":
        note(options, "The plot's font lacks some letters of the names. An .svg keeps them.")


def keep_files(options: Options) -> None:
    """Move the command's output files from their temporary names into place."""
    commit_changes()
    if options.given("plot"):
        note(options, f"Wrote {options.plot}.")


def run_experiment(
    options: Options,
    label: str,
    run: Callable[["Progress"], Result],
    describe: Callable[[Result], tuple["Report", Mapping[str, Any]]],
) -> Result:
    """Run with progress, and emit the report and settings that `describe` makes.

    After Ctrl-C or SIGTERM, the finished rows are printed, and nothing is drawn.
    """
    from ..experiments.workers import Interrupted

    try:
        with progress(options, label) as advance:
            result = run(advance)
    except Interrupted as interruption:
        _print(options, *describe(interruption.partial_result))
        say("Interrupted", "only the rows that were finished are shown.", "bold red")
        raise
    report, settings = describe(result)
    _print(options, report, settings)  # first, as the rows may have taken hours
    draw(options, report)
    keep_files(options)
    return result


def save_patterns(options: Options, patterns: "Patterns") -> list[str]:
    """Write patterns to the -o file or folder. Overwriting a file needs --force.

    A pattern file may be someone's only drawing, and cannot be made again as weights can.

    Returns:
        The notes that are true once the files are kept.
    """
    from ..formats.write import output_files, write_patterns

    for file in filter(Path.exists, output_files(patterns, options.output)):
        check_writable(file)
        if not options.force and file.is_file() and file.stat().st_size:
            raise AssocError(f"{file} exists. Choose another name, or replace it with --force.")
    notes = write_patterns(patterns, options.output, clear=options.force)
    return [*notes, f"Wrote {options.output}."]


class Gate:
    """The pass mark of --require. Its range is checked at once, before any long run."""

    def __init__(self, required: float | None, most: float = 1) -> None:
        check_range("require", required, 0, most)
        self.required = required

    def passes(self, measured: float) -> bool:
        """Tell whether the score is reached. A score of NaN reaches nothing."""
        return self.required is None or measured >= self.required

    def judge(self, measured: float, what: str) -> None:
        """Exit with 1 unless the score is reached."""
        if not self.passes(measured):
            message = f"{what} is {measured:.6g}, below --require {self.required:g}."
            say("Failed", message, "bold red")
            raise typer.Exit(1)
