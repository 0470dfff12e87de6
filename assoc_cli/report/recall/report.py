"""The report of `assoc recall`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...dynamics.trace import MAX_CHANGES
from ...errors import as_flags
from ...recall.result import Recall
from ..page import FAINT, Page, percent
from ..report import Record, Report
from .confusion import Confusion, show_confusion
from .film import MOST_FRAMES, Film
from .overview import show_mistakes, show_overview, show_table
from .records import result_records, summary_record, trace_records, update_records
from .summary import heading, headlines, show_summary
from .trace import show_trace
from .working import working_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOTTED_UP_TO = 6
FRAMES_IN_GIF, FRAMES_IN_FIGURE = 150, 500


@dataclass(frozen=True)
class RecallReport(Report):
    """The results of a recall, in as much detail as was asked for.

    Attributes:
        trace: whether to show every step of every probe.
        every: trace every so many single-neuron updates instead.
        explain: whether to show the working of every update.
        numbers: whether to write states as the textbook's numbers.
        advice: what to try, to follow the summary.
        was_watched: whether the pictures have already been played.
    """

    result: Recall
    trace: bool = False
    every: int | None = None
    explain: bool = False
    numbers: bool = False
    advice: Sequence[str] = ()
    was_watched: bool = False

    def rows(self) -> list[Record]:
        """Return a row for each probe, or for each step of a trace, or for each update."""
        if not (self.trace or self.explain):
            return result_records(self.result, self.numbers, flat=True)
        details = "updates" if self.explain else "trace"
        return [
            {"probe": name} | row
            for probe, name in enumerate(self.result.probes.names)
            for row in self._details(probe, flat=True)[details]
        ]

    def record(self) -> Record:
        rows = result_records(self.result, self.numbers, flat=False)
        return {
            "summary": summary_record(self.result) | {"advice": [*map(as_flags, self.advice)]},
            "results": [row | self._details(probe, flat=False) for probe, row in enumerate(rows)],
        }

    def text(self, kind: str) -> str:
        if kind == "patterns":
            from ...formats.write import pattern_text

            return pattern_text(self.result.restored, kind)
        return super().text(kind)

    def show(self, page: Page) -> None:
        result = self.result
        if not self.was_watched:
            page.heading(heading(result), 1)
        if self.explain:
            self._show_working(page)
        if self._is_traced:
            self._show_traces(page)
        if self._has_confusion:
            page.line()
            show_mistakes(page, result, self.numbers)
            page.line()
            show_confusion(page, result)
            page.line()
        else:
            self._show_probes(page)
        # The working of a single probe has just said where it ended.
        if result.judged or len(result) > 1 or self.trace or not self.explain:
            show_summary(page, result)
        if self.advice:
            page.line(as_flags(" ".join(self.advice)))

    def plot(self, path: Path) -> None:
        if path.suffix.lower() != ".gif":
            super().plot(path)
            return
        from ..figures.gif import animate

        titles = self._plotted()
        most = min(MOST_FRAMES, FRAMES_IN_GIF // len(titles))
        films = [Film.in_slow_motion(self.result, at, self.every, most) for at in titles]
        animate(path, films, list(titles.values()))

    def figure(self) -> "Figure":
        """Draw the confusion table if there is one, and else or for a trace, film strips."""
        from ..figures.confusion import plot_confusion
        from ..figures.recall import plot_strips

        result = self.result
        if self._has_confusion and not self.trace:
            score = f"{percent(result.rate or 0)}: {result.correct:,} of {result.judged:,}"
            return plot_confusion(Confusion.of(result), f"Accuracy {score}")
        titles = self._plotted()
        films = [Film.of(result, at, self.every, FRAMES_IN_FIGURE) for at in titles]
        return plot_strips(films, list(titles.values()))

    @property
    def _has_confusion(self) -> bool:
        return bool(self.result.network.patterns.classes) and self.result.judged > 1

    @property
    def _is_traced(self) -> bool:
        """Whether steps are shown: on request, and for a single probe unless it ran too long."""
        if self.trace or len(self.result) > 1 or self.explain or self.was_watched:
            return self.trace
        return bool(max(self.result.run.changes[0], self.result.steps[0]) <= MAX_CHANGES)

    def _plotted(self) -> dict[int, str]:
        return dict(enumerate(words for words, _ in headlines(self.result, PLOTTED_UP_TO)))

    def _details(self, probe: int, *, flat: bool) -> Record:
        result, details = self.result, {}
        if self.trace:
            details["trace"] = trace_records(result, probe, self.every, self.numbers, flat=flat)
        if self.explain:
            details["updates"] = update_records(result, probe, self.numbers, flat=flat)
        return details

    def _show_working(self, page: Page) -> None:
        result, working = self.result, working_for(page, self.result)
        working.introduction()
        for probe, (headline, _) in enumerate(headlines(result, len(result))):
            page.heading(f"Probe {result.probes.names[probe]}")
            working.updates(probe)
            page.line(f"Probe {headline}.")

    def _show_traces(self, page: Page) -> None:
        for probe, (words, style) in enumerate(headlines(self.result, len(self.result))):
            page.heading(words, style=style)
            page.line()
            show_trace(
                page, self.result, probe, in_full=self.trace, every=self.every, numbers=self.numbers
            )

    def _show_probes(self, page: Page) -> None:
        """List the probes, with pictures unless they have been shown, and say what a step is."""
        result = self.result
        if not (self._is_traced or self.explain or self.was_watched):
            show_overview(page, result, self.numbers)
        elif len(result) > 1:
            page.line()
            show_table(page, result, self.numbers, range(len(result)))
        if (
            meaning := not self.explain
            and result.steps.any()
            and result.network.describe_step(result.dynamics)
        ):
            page.line((meaning if self._is_traced else f"{meaning} --trace shows each.", FAINT))
