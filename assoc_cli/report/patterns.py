"""The reports of `assoc patterns`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.cells import cell_len

from ..errors import counted
from ..formats.files import bundled, read_text
from ..formats.write import pattern_record, pattern_text
from ..patterns import Patterns, shape_text
from .bitmaps import Gallery, Picture
from .page import FAINT, Page
from .report import Record, Report
from .terminal import printable
from .words import describe_patterns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_DRAWN = 200


@dataclass(frozen=True)
class PatternReport(Report):
    patterns: Patterns

    def record(self) -> Record:
        return pattern_record(self.patterns)

    def rows(self) -> list[Record]:
        return self.record()["patterns"]

    def text(self, kind: str) -> str:
        return pattern_text(self.patterns, kind)

    def figure(self) -> "Figure":
        from .figures.patterns import plot_sheet

        patterns = self.patterns[:MOST_DRAWN]
        title = describe_patterns(self.patterns)
        if len(patterns) < len(self.patterns):
            title = f"The first {len(patterns)} of {title}"
        return plot_sheet(patterns, captions(patterns), title)

    def show(self, page: Page) -> None:
        patterns = self.patterns
        sides = [(patterns.cells, patterns.shape)]
        words = describe_patterns(patterns)
        if patterns.targets is not None and patterns.target_shape is not None:
            sides.append((patterns.targets, patterns.target_shape))
            words += f", with targets of {shape_text(patterns.target_shape)}"
        if patterns.classes:
            words += f", in {counted(len(set(patterns.classes)), 'class')}"
        page.line((words, "bold"))
        page.line()
        names = captions(patterns[:MOST_DRAWN])
        pictures = [
            Picture(name, [(cells[row], shape) for cells, shape in sides])
            for row, name in enumerate(names)
        ]
        shapes = [shape for _, shape in sides]
        Gallery(
            page,
            shapes,
            min(2, len(names)),
            titles=max(cell_len(printable(name)) for name in names),
        ).show(pictures)
        if left_out := len(patterns) - len(names):
            page.line(
                (f"... and {counted(left_out, 'more pattern')}; --format patterns has all.", FAINT)
            )


def captions(patterns: Patterns) -> list[str]:
    """Name each pattern, with its class unless the name shows that."""
    pairs = zip(patterns.names, patterns.classes or patterns.names, strict=True)
    return [name if name == group else f"{group}/{name}" for name, group in pairs]


class BundledReport(Report):
    """The sets and configs that come with assoc. Each describes itself in its first line."""

    def rows(self) -> list[Record]:
        return [
            {"name": path.name, "kind": kind, "about": read_text(path).splitlines()[0].lstrip("# ")}
            for kind, paths in (("patterns", bundled("patterns")), ("config", bundled("configs")))
            for path in paths
        ]

    def record(self) -> Record:
        return {"bundled": self.rows()}

    def show(self, page: Page) -> None:
        rows = self.rows()
        for kind, title in (
            ("patterns", "Bundled sets"),
            ("config", "Bundled configs, for --config"),
        ):
            page.line((title, "bold"))
            page.definitions({row["name"]: row["about"] for row in rows if row["kind"] == kind})
            page.line()
        page.line("See one with: assoc patterns letters.yaml")
