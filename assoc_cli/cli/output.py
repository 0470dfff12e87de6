"""How a command presents its result: the format, notes, progress, plots and --require."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from ..errors import AssocError, check_range
from ..formats.files import check_writable
from ..report.terminal import progress_bar, say
from .options import OUTPUT, option

if TYPE_CHECKING:
    from ..network import Progress
    from ..report.report import Report

Result = TypeVar("Result")

FIGURES = (".png", ".svg", ".pdf")

Plot = Annotated[
    str | None, option("Also draw it: .png, .svg or .pdf.", metavar="FILE", panel=OUTPUT)
]


@dataclass(frozen=True)
class Output:
    """The options that say how any command presents its result."""

    format: Annotated[
        Literal["table", "json", "csv"] | None,
        option("Print a table (default), json or csv.", metavar="KIND", panel=OUTPUT),
    ] = None
    quiet: Annotated[bool, option("Hide notes and progress.", "--quiet", "-q", panel=OUTPUT)] = (
        False
    )
    config: Annotated[
        str | None,
        option("Take options from a YAML file. Flags win.", metavar="FILE", panel=OUTPUT),
    ] = None

    def notes(self, notes: Iterable[str]) -> None:
        """Write notes to stderr."""
        for note in () if self.quiet else notes:
            say("Note", note, "bold")

    def progress(self, label: str) -> "AbstractContextManager[Progress]":
        """Show a progress bar, and yield the function that moves it."""
        return progress_bar(label, self.quiet)

    def emit(self, report: "Report", settings: Mapping[str, Any], plot: str | None = None) -> None:
        """Print the report in the chosen format, and draw it into the file `plot`."""
        if self.config and self.config.endswith("(bundled)"):
            self.notes([f"Options are from {self.config}."])
        report.emit(self.format or "table", settings)
        if plot:
            with warnings.catch_warnings(record=True) as caught:
                report.plot(Path(plot))
            if any("Glyph" in str(each.message) for each in caught) and ".svg" not in plot.lower():
                self.notes(["The plot's font lacks some letters of the names. An .svg keeps them."])
            self.notes([f"Wrote {plot}."])

    def experiment(
        self,
        label: str,
        run: Callable[["Progress"], Result],
        describe: Callable[[Result], tuple["Report", Mapping[str, Any]]],
        plot: str | None,
    ) -> Result:
        """Run with progress, and emit the report and settings that `describe` makes.

        After Ctrl-C or SIGTERM, the finished rows are emitted, and nothing is plotted.
        """
        from ..experiments.workers import Interrupted

        try:
            with self.progress(label) as progress:
                result = run(progress)
        except Interrupted as interruption:
            self.emit(*describe(interruption.partial_result))
            say("Interrupted", "only the rows that were finished are shown.", "bold red")
            raise
        self.emit(*describe(result), plot)
        return result


def check_plot(plot: str | None, kinds: tuple[str, ...] = FIGURES) -> None:
    """Refuse before the work a plot that could not be written after it."""
    if plot is None:
        return
    suffix = Path(plot).suffix.lower()
    if suffix not in kinds:
        raise AssocError(f"--plot {plot}: the name must end in {', '.join(kinds)}.")
    if suffix in FIGURES and find_spec("matplotlib") is None:
        raise AssocError(
            "--plot needs matplotlib. Install it with `pip install matplotlib`, "
            "or under pipx with `pipx inject assoc-cli matplotlib`."
        )
    check_writable(plot)


class Gate:
    """The score that --require asks for. It is checked at once, so that a typo costs no run."""

    def __init__(self, required: float | None, most: float = 1) -> None:
        check_range("require", required, 0, most)
        self.required = required

    def judge(self, measured: float, what: str) -> None:
        """Exit with 1 unless the score is reached. A score of NaN reaches nothing."""
        if self.required is not None and not measured >= self.required:
            say(
                "Failed",
                f"{what} is {measured:.6g}, below --require {self.required:g}.",
                "bold red",
            )
            raise typer.Exit(1)
