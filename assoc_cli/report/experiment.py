"""What the reports of both experiments share: their heading, table, records and figure."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from ..errors import check_choice
from ..experiments.grid import Experiment, Grid, Point
from ..experiments.tally import MEANS, Tally
from ..registry import model_class
from .charts import Histogram, Panel, binned, draw, headline
from .grid_panels import describe, heading
from .page import FAINT, MOST_ROWS, Page, interval, percent
from .report import Record, Report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_IN_A_TERMINAL = 4  # panels
BIN_EDGES = (0, 1, 2, 3, 5, 10, 20, 50, 100, 1000)  # of the wrong bits, in a table
SWITCHES = {
    "reverse": "from the Y side",
    "asymmetric": "asymmetric damage",
    "textbook": "as in the textbook",
    "retrained": "trained again",
}


def rate_cell(row: Any) -> str:
    """Write a row's rate, with a star if its network stores nothing."""
    return percent(row.rate) + ("*" if row.stores_nothing else "")


def models_title(grid: Grid) -> str:
    """Name a grid's models."""
    *others, last = (model_class(name).title for name in grid.values["model"])
    return f"{', '.join(others)} and {last}" if others else last


@dataclass(frozen=True)
class ExperimentReport(Report):
    """An experiment's table and figure. `y` is the column to draw, among the `drawable` ones."""

    drawable: ClassVar[Sequence[str]]

    result: Experiment
    y: str | None = None

    def __post_init__(self) -> None:
        check_choice("y", self.y, self.drawable)

    @abstractmethod
    def title(self) -> str:
        """Name the networks and their patterns."""

    @abstractmethod
    def subtitle(self) -> str:
        """Name the settings that all rows share."""

    @abstractmethod
    def panels(self) -> list[Panel]:
        """Lay out what is drawn, with the most telling panel first."""

    @abstractmethod
    def table_row(self, row: Any) -> Record:
        """Return a row's cells under their headings."""

    @cached_property
    def _panels(self) -> list[Panel]:
        return self.panels()

    def record(self) -> Record:
        return {"axis": self.result.axis, "axes": self.result.axes, "rows": self.rows()}

    def figure(self) -> "Figure":
        from .figures.curves import plot_panels

        panels = self._panels
        return plot_panels(headline(panels), self.caption(), panels)

    def caption(self) -> str:
        """Give a figure's settings."""
        return f"{self.title()}; {self.subtitle()}"

    def histograms(self, name: Callable[[Any], str]) -> list[Panel]:
        """Make a histogram of wrong bits for each row, under the `name` that it is given."""
        rows = self.result.rows
        return [Histogram(name(row), row.wrong_bits, self._most_wrong_bits) for row in rows]

    def show_rows(self, page: Page, optional: Sequence[str], needed: Sequence[str]) -> None:
        """Show the table. Its `optional` columns may go, last first, unless they are `needed`."""
        rows, kept = self.result.rows, {*map(heading, [*needed, self.y or "rate"])}
        page.gap()
        if self.y == "wrong_bits":
            when = "were wrong for most of the run" if self.is_warm else "ended wrong"
            page.line(f"Probes, by how many bits {when}:")
        page.table(
            [self.table_row(row) for row in rows[:MOST_ROWS]],
            optional=[name for name in ("95% interval", *optional) if name not in kept],
            total=len(rows),
        )
        self.show_footnote(page)

    def show_footnote(self, page: Page) -> None:
        """Explain the star on a rate."""
        if any(row.stores_nothing for row in self.result.rows):
            page.line(("* It also leaves random states unchanged, so it stores nothing.", FAINT))

    def show_panels(self, page: Page, reserved: int = 0) -> None:
        """Draw the first panel on a terminal, and those that go with it.

        They must not push the numbers off the screen, on which `reserved` lines are still to come,
        unless they were asked for, or the numbers overflow it anyway.
        """
        panels = self._panels if self.result.rows and page.is_terminal else []
        kinds = [(type(each), each.scale) for each in panels]
        alike = [each for each, kind in zip(panels, kinds, strict=True) if kind == kinds[0]]
        must_fit = self.y is None and page.room >= reserved
        for panel in alike[:MOST_IN_A_TERMINAL]:
            draw(page, panel, page.room - reserved, must_fit)

    def bin_cells(self, row: Any) -> Record:
        """Return a row's histogram of wrong bits, as columns."""
        edges = [edge for edge in BIN_EDGES if edge <= max(1, self._most_wrong_bits)]
        return dict(binned(row.wrong_bits, edges))

    @cached_property
    def _most_wrong_bits(self) -> int:
        return max((max(row.wrong_bits) for row in self.result.rows), default=0)

    @cached_property
    def is_warm(self) -> bool:
        return any(self.result.grid.values.get("temperature", ()))

    @cached_property
    def _updates(self) -> set[str | None]:
        return {row.update for row in self.result.rows}

    def update_cell(self, update: str | None) -> str | None:
        """Name a row's update order, if the rows differ in it."""
        return (update or "none") if len(self._updates) > 1 else None

    def held(self, skip: Iterable[str]) -> list[str]:
        """Describe the settings that all rows share, starting with the update order."""
        grid, settings = self.result.grid, self.result.settings
        held = grid.without(*grid.axes, "model", "rule", "update", "trials", "seed", *skip)
        updates = self._describe_updates() if self._updates and "update" not in grid.axes else None
        return [
            *([updates] if updates else []),
            *(describe(held.settings(), [name]) for name in held.values),
            *(words for name, words in SWITCHES.items() if settings.get(name)),
        ]

    def _describe_updates(self) -> str | None:
        """Name the rows' update orders, or failing those, how all the models pick an answer."""
        if orders := sorted(filter(None, self._updates)):
            return f"{' or '.join(orders)} updates"
        selections = {model_class(name).selection for name in self.result.grid.values["model"]}
        return selections.pop() if len(selections) == 1 else None

    def with_settings(self, record: Record, settings: Point) -> Record:
        """Add a point's settings to its record, except per-neuron lists such as thresholds."""
        left_out = {*record, *self.result.grid.unswept}
        return record | {name: value for name, value in settings.items() if name not in left_out}

    def y_fields(self, tally: Tally) -> Record:
        """Return what `y` adds to a record: its histogram, or its interval if that is missing."""
        if self.y == "wrong_bits":
            return {"wrong_bits": tally.histogram("wrong_bits")}
        if self.y is None or self.y == "rate" or self.y not in tally.names:
            return {}
        low, high = tally.interval(self.y) or (None, None)
        return {f"{self.y}_low": low, f"{self.y}_high": high}

    def with_interval(self, cells: Record, tally: Tally) -> Record:
        """Put the interval of `y`, or else of the rate, in a table's row after its column."""
        score, text = self.y if self.y and self.y in tally.names else "rate", None
        if ends := tally.interval(score):
            text = "{:z.4f} to {:z.4f}".format(*ends) if score in MEANS else interval(*ends)
        items, after = list(cells.items()), 1 + list(cells).index(heading(score))
        return dict([*items[:after], ("95% interval", text), *items[after:]])
