"""`Report`, the base of every command's output, and its formats."""

import csv
import io
import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import __version__
from ..errors import AssocError
from ..formats.files import spreadsheet_safe
from . import HANDOUTS
from .terminal import printing, safe, write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..network import Network
    from .page import Page

Record = dict[str, Any]


class Report(ABC):
    """A result that can be shown as text, a handout, JSON, CSV or a figure."""

    @abstractmethod
    def record(self) -> Record:
        """Return the JSON object, less its `settings`."""

    @abstractmethod
    def rows(self) -> Iterable[Record]:
        """Return the rows of the CSV table."""

    @abstractmethod
    def show(self, page: "Page") -> None:
        """Write the text for people."""

    def figure(self) -> "Figure":
        """Draw the report."""
        raise AssocError("There is nothing here to draw.")

    def plot(self, path: Path) -> None:
        """Write the figure to a file."""
        from .figures.canvas import save_figure

        save_figure(self.figure(), path)

    def emit(self, kind: str, settings: Mapping[str, Any]) -> None:
        """Write to stdout. All formats but the table bypass rich, and are UTF-8 in any locale."""
        if kind == "json":
            record = {"settings": {"version": __version__, **settings}} | self.record()
            write(json.dumps(record, indent=2, default=str) + "\n")
        elif kind == "table":
            from .page import Page

            with printing(sys.stdout) as console:
                page = Page(console)
                if not sys.stdout.isatty():  # FORCE_COLOR makes a pipe pass for a terminal.
                    page.scroll()
                self.show(page)
        else:
            text = self.handout(kind) if kind in HANDOUTS else self.text(kind)
            write(text.encode(errors="backslashreplace"))

    def handout(self, kind: str) -> str:
        """Return the text for people as a Markdown or LaTeX document."""
        from .handouts import LatexPage, MarkdownPage

        page = MarkdownPage() if kind == "markdown" else LatexPage()
        self.show(page)
        return page.document()

    def text(self, kind: str) -> str:
        """Return the CSV table. A report with further formats overrides this."""
        rows, file = list(self.rows()), io.StringIO()
        if rows:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(rows[0])
            writer.writerows(map(_csv_field, row.values()) for row in rows)
        return file.getvalue()


def network_settings(network: "Network") -> Record:
    """Return a network's part of the JSON `settings`."""
    return {"model": network.model, "rule": network.training.rule, **network.training.options}


def _csv_field(value: Any) -> Any:
    if isinstance(value, Mapping):
        value = [f"{key}:{count}" for key, count in value.items()]
    if isinstance(value, list):
        value = " ".join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    return spreadsheet_safe(safe(value)) if isinstance(value, str) else value
