"""The reports of `assoc patterns`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from rich.cells import cell_len

from ..errors import counted
from ..formats.files import bundled, read_text
from ..formats.write import pattern_record, pattern_text
from ..patterns import Patterns, shape_text
from .bitmaps import TALLEST, Gallery, Picture
from .page import FAINT, Page
from .pixels import shaded_pattern
from .report import Record, Report
from .terminal import printable
from .words import describe_patterns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_DRAWN = 200
SHORTEST = 6  # lines; a bitmap in fewer is hard to read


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

        count, source = len(self.patterns), self.patterns.source
        title = describe(self.patterns, with_source=False)
        title = f"The first {MOST_DRAWN} of {title}" if count > MOST_DRAWN else title
        return plot_sheet(pictures_of(self.patterns), title, f"From {source}" if source else "")

    def show(self, page: Page) -> None:
        """Draw the patterns under a line on the set. A terminal gets one screen, and that last."""
        pictures, words = pictures_of(self.patterns), describe(self.patterns)
        if page.is_terminal:
            with page.ending_with(lambda page: page.line((words, "bold"))):
                self._show_a_screen(page, pictures)
            return
        page.heading(words, 1)
        page.gap()
        gallery_for(page, pictures).show(pictures)
        if left_out := len(self.patterns) - len(pictures):
            page.line(f"... and {counted(left_out, 'more pattern')}; {self._the_rest}.")

    @property
    def _the_rest(self) -> str:
        return "-o writes all" if self.patterns.shades else "--format patterns has all"

    def _show_a_screen(self, page: Page, pictures: Sequence[Picture]) -> None:
        """Draw with one, two or four cells to a line: the fewest that let all patterns fit."""
        first, count = pictures[0], len(self.patterns)
        rows = sum(tall for _, (tall, _) in first.layers)
        most = page.room - 2 * len(first.layers) - 1  # less the title, the gaps and a note
        for cells_a_line in (1, 2, 4):
            tallest = min(max(-(-rows // cells_a_line), SHORTEST), most)
            gallery = gallery_for(page, pictures, max(tallest, 1))
            if gallery.holds(first, page.room) >= count:
                gallery.show(pictures)
                break
        else:
            pictures = pictures[: gallery.holds(first, page.room - 1)]
            gallery.show(pictures)
        if len(pictures) < count:
            words = f"Drawn: the first {len(pictures)}. --only chooses; {self._the_rest}."
            page.line((words, FAINT))


def describe(patterns: Patterns, with_source: bool = True) -> str:
    """Say what a set is, with its targets and classes."""
    words = describe_patterns(patterns if with_source else replace(patterns, source=""))
    if patterns.target_shape is not None:
        words += f", with targets of {shape_text(patterns.target_shape)}"
    if patterns.classes:
        words += f", in {counted(len(set(patterns.classes)), 'class')}"
    return words


def pictures_of(patterns: Patterns) -> list[Picture]:
    """Return the first patterns, each over its target."""
    patterns = patterns[:MOST_DRAWN]
    if patterns.shades is not None:
        space, names = patterns.shades.space, captions(patterns)
        return [shaded_pattern(name, patterns, row, space) for row, name in enumerate(names)]
    sides = [patterns] if patterns.targets is None else [patterns, patterns.swapped()]
    return [
        Picture(name, [(side.cells[row], side.shape) for side in sides])
        for row, name in enumerate(captions(patterns))
    ]


def gallery_for(page: Page, pictures: Sequence[Picture], tallest: int = TALLEST) -> Gallery:
    """Return a gallery with room for these pictures' titles."""
    titles = max(cell_len(printable(picture.title)) for picture in pictures)
    return Gallery(page, pictures[0].shapes, min(2, len(pictures)), titles, tallest=tallest)


def captions(patterns: Patterns) -> list[str]:
    """Name each pattern, with its class unless the name shows that."""
    pairs = zip(patterns.names, patterns.classes or patterns.names, strict=True)
    return [name if name == group else f"{group}/{name}" for name, group in pairs]


class BundledReport(Report):
    """The sets and configs that come with assoc. Each describes itself in its opening comment."""

    def rows(self) -> list[Record]:
        return [
            {"name": path.name, "kind": kind, "about": _first_sentence(path)}
            for kind, paths in (("patterns", bundled("patterns")), ("config", bundled("configs")))
            for path in paths
        ]

    def record(self) -> Record:
        return {"bundled": self.rows()}

    def show(self, page: Page) -> None:
        rows = self.rows()
        is_roomy = page.lines_for(partial(self._show, rows, in_full=True)) <= page.room
        self._show(rows, page, in_full=is_roomy)

    def _show(self, rows: list[Record], page: Page, in_full: bool) -> None:
        sets, configs = (
            {row["name"]: row["about"] for row in rows if row["kind"] == kind}
            for kind in ("patterns", "config")
        )
        page.heading("Bundled sets")
        page.definitions(sets)
        page.heading("Bundled configs, for --config")
        if in_full:
            page.definitions(configs)
        else:
            page.line(", ".join(configs))
            page.line(("--format csv says what each measures.", FAINT))
        page.gap()
        page.line("See one with: assoc patterns letters.yaml")


def _first_sentence(path: Path) -> str:
    comment = takewhile(lambda line: line.startswith("#"), read_text(path).splitlines())
    text = " ".join(line.lstrip("# ") for line in comment)
    return text.partition(". ")[0].removesuffix(".") + "."
