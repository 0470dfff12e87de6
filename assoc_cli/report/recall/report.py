"""The report of `assoc recall`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...arrays import Integers
from ...dynamics.trace import MAX_CHANGES
from ...errors import as_flags
from ...recall.result import Recall
from ..notation import show_bitmaps, show_stored
from ..page import FAINT, Page
from ..report import Record, Report
from .confusion import show_classes
from .film import MOST_FRAMES, Film, before_and_after
from .overview import show_overview, show_table
from .records import result_records, summary_record, trace_records, update_records
from .summary import heading, headlines, show_summary
from .trace import check_runs_fit, check_traces_fit, show_brief_trace, show_trace
from .working import working_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROBES_IN_GIF, PROBES_IN_FIGURE = 6, 4
FRAMES_IN_GIF, FRAMES_IN_FIGURE = 150, 500


@dataclass(frozen=True)
class RecallReport(Report):
    """The results of a recall, in as much detail as was asked for.

    Attributes:
        trace: whether to show every step of every probe.
        every: trace every so many single-neuron updates instead.
        explain: whether to show the working of every update.
        numbers: whether to write states as the textbook's numbers.
        advice: what to try, just above the summary.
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

    def check(self, kind: str, steps: Integers, is_drawn: bool) -> None:
        """Refuse what could not be shown in this format, of runs of these lengths."""
        result = self.result
        if self.explain:
            result.network.check_explainable(result.dynamics, steps)
        if self.trace or self.was_watched or (is_drawn and not self._has_confusion):
            check_runs_fit(result, steps)
        if self.trace and kind != "patterns":
            as_records = kind in ("json", "csv")
            check_traces_fit(result, steps, self.every, numbers=self.numbers, as_records=as_records)

    def show(self, page: Page) -> None:
        result = self.result
        if not self.was_watched:
            page.heading(heading(result), 1)
        if page.is_handout and (self.explain or self.trace):
            show_stored(page, result.network)
        if self.explain:
            self._show_working(page)
        if self.trace:
            self._show_traces(page)
        if self.explain or self.trace or self.was_watched:
            page.scroll()
        with page.ending_with(self._show_ending):
            self._show_probes(page)

    def plot(self, path: Path) -> None:
        if path.suffix.lower() != ".gif":
            super().plot(path)
            return
        from ..figures.gif import animate

        titles = [words for words, _ in headlines(self.result, PROBES_IN_GIF)]
        most = min(MOST_FRAMES, FRAMES_IN_GIF // len(titles))
        films = [
            Film.in_slow_motion(self.result, probe, self.every, most)
            for probe in range(len(titles))
        ]
        animate(path, films, titles, heading(self.result))

    def figure(self) -> "Figure":
        """Draw the confusion table if there is one, and else or for a trace, film strips."""
        from ..figures.confusion import plot_confusion
        from ..figures.recall import plot_strips

        result, caption = self.result, heading(self.result)
        if self._has_confusion and not self.trace:
            return plot_confusion(result, caption)
        titles = [words for words, _ in headlines(result, PROBES_IN_FIGURE)]
        films = [Film.of(result, at, self.every, FRAMES_IN_FIGURE) for at in range(len(titles))]
        if len(films) < len(result):
            caption += f"; the first {len(films)} of {len(result):,} probes"
        return plot_strips(films, titles, caption)

    @property
    def _has_confusion(self) -> bool:
        return bool(self.result.network.patterns.classes) and self.result.judged > 1

    @property
    def _has_brief_trace(self) -> bool:
        """Whether it is a lone probe, whose steps are shown unasked unless it ran too long."""
        if self.trace or len(self.result) > 1 or self.explain or self.was_watched:
            return False
        return bool(max(self.result.run.changes[0], self.result.steps[0]) <= MAX_CHANGES)

    def _details(self, probe: int, *, flat: bool) -> Record:
        result, details = self.result, {}
        if self.trace:
            details["trace"] = trace_records(result, probe, self.every, self.numbers, flat=flat)
        if self.explain:
            details["updates"] = update_records(result, probe, self.numbers, flat=flat)
        return details

    def _show_working(self, page: Page) -> None:
        result, working = self.result, working_for(page, self.result)
        if page.is_handout:
            page.heading("The update rule")
        working.introduction()
        for probe, (headline, _) in enumerate(headlines(result, len(result))):
            page.heading(f"Probe {result.probes.names[probe]}")
            if page.is_handout:
                show_bitmaps(page, [each for each in before_and_after(result, probe)[1:] if each])
            working.updates(probe)
            page.line(f"Probe {headline}.")

    def _show_traces(self, page: Page) -> None:
        for probe, (words, style) in enumerate(headlines(self.result, len(self.result))):
            page.heading(words, style=style)
            page.gap()
            show_trace(page, self.result, probe, self.every, self.numbers)

    def _show_probes(self, page: Page) -> None:
        """List the probes, with pictures unless they have been shown."""
        result = self.result
        if self._has_confusion:
            show_classes(page, result, self.numbers)
        elif self._has_brief_trace:
            show_brief_trace(page, result, self.numbers)
        elif not (self.trace or self.explain or self.was_watched):
            show_overview(page, result, self.numbers)
        elif len(result) > 1:
            page.heading("Results")
            show_table(page, result, self.numbers)

    def _show_ending(self, page: Page) -> None:
        """Say what a step is and what to try, and last, the result."""
        result = self.result
        has_steps = result.steps.any() and not (self.explain or self._has_confusion)
        if has_steps and (meaning := result.network.describe_step(result.dynamics)):
            is_shown = self.trace or self._has_brief_trace or page.is_handout
            page.line((meaning if is_shown else f"{meaning} --trace shows each.", FAINT))
        if self.advice:
            page.line(as_flags(" ".join(self.advice)))
        if self._has_brief_trace and result.judged:  # or else the summary is this same line
            page.line(headlines(result, 1)[0])
        # The working of a single probe has just said where it ended.
        if result.judged or len(result) > 1 or self.trace or not self.explain:
            show_summary(page, result)
