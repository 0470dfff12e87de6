"""The report of `assoc noise-sweep`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from ..errors import counted, listed
from ..experiments.grid import distinct, grouped
from ..experiments.sweep import ENDINGS, SCORES, Sweep, SweepRow
from ..patterns import shape_text
from .charts import Panel, Scale
from .experiment import DECIMALS, ExperimentReport, models_title, rate_cell
from .grid_panels import Dot, Layout, describe, heading
from .page import Page, percent
from .recall.confusion import NO_CLASS, Confusion
from .report import Record
from .words import describe_patterns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURED = ("noise", "flips", "probes", "rate", "low", "high", "bit_error", "ceiling", "overlap")
MOST_CONFUSED = 500  # patterns in a confusion map


@dataclass(frozen=True)
class SweepReport(ExperimentReport):
    """A sweep's rows. By default it draws the rate, or if any run is warm, the overlap."""

    drawable = SCORES

    result: Sweep

    def rows(self) -> list[Record]:
        return [self._record(row) for row in self.result.rows]

    def show(self, page: Page) -> None:
        rows = self.result.rows
        page.line((self.title(), "bold"))
        page.line(self.subtitle())
        rarest_last = sorted(ENDINGS[1:], key=lambda name: -sum(row.outcomes[name] for row in rows))
        self.show_rows(page, [*rarest_last, "bit error", "flips"], self._columns)
        self.show_panels(page)
        if len(rows) > 1:
            page.line()
            page.line(self._summary())

    def figure(self) -> "Figure":
        is_small = len(self.result.networks[0].patterns) <= MOST_CONFUSED
        if self.result.settings["per_pattern"] and is_small and self.y is None:
            return self._confusion_figure()
        return super().figure()

    @cached_property
    def _columns(self) -> list[str]:
        """The settings that have a column: the axes, and always the rule and one level."""
        return distinct([*self.result.axes, self.result.axis])

    def title(self) -> str:
        networks, grid = self.result.networks, self.result.grid
        models = models_title(grid)
        sets, patterns = [network.patterns for network in networks], networks[0].patterns
        if len({(len(each), each.source) for each in sets}) == 1 and "on" not in grid.axes:
            return f"{models}, {describe_patterns(patterns)}"
        count = "" if "random" in grid.axes else f"{len(patterns):,} "
        kind = "random patterns" if "random" in grid.values else "patterns"
        return f"{models}, {count}{kind} of {shape_text(patterns.shape)}"

    def subtitle(self) -> str:
        settings, phrases = self.result.settings, self.held(skip=[self.result.axis, "random"])
        if "trials" not in self.result.axes:
            phrases.insert(0, f"{counted(settings['trials'], 'trial')} per pattern and level")
        if settings["only"] is not None:
            phrases.append(f"only {listed(map(str, np.ravel(settings['only'])))}")
        return "; ".join(phrases)

    def _summary(self) -> str:
        """Say where the drawn score is highest and lowest."""
        score, rows = self._score, self.result.rows
        ends = []
        for row in (pick(rows, key=lambda row: row.tally.mean(score)) for pick in (max, min)):
            value, where = row.tally.mean(score), describe(row.settings, self.result.axes)
            text = f"{value:.4f}" if score in DECIMALS else percent(value)
            pattern = row.pattern and f"pattern {row.pattern}"
            ends.append((text, ", ".join(filter(None, [pattern, where]))))
        (best, at_best), (worst, at_worst) = ends
        name = f"share {score}" if score in ENDINGS else heading(score)
        if best == worst:
            return f"The {name} is {best} in every row."
        return (
            f"Over {len(rows):,} rows, the {name} goes from {best} ({at_best}) "
            f"down to {worst} ({at_worst})."
        )

    def _record(self, row: SweepRow) -> Record:
        record: Record = {"rule": row.rule} | ({"pattern": row.pattern} if row.pattern else {})
        record |= {name: row.settings[name] for name in self._columns}
        record |= {name: getattr(row, name) for name in MEASURED}
        if "temperature" in row.settings:
            record["theory"] = row.theory
        if row.pattern:
            record["mistaken_for"] = row.mistaken_for
        record |= {**row.outcomes, **self.interval_fields(row.tally), "update": row.update}
        return self.with_settings(record, row.settings) | {"stores_nothing": row.stores_nothing}

    def table_row(self, row: SweepRow) -> Record:
        mistakes = listed((f"{name} ({times})" for name, times in row.mistaken_for.items()), 3)
        has_overlap = self.is_warm or self.y == "overlap"
        cells: Record = {"model": None, "rule": row.rule, "update": None, "pattern": row.pattern}
        cells |= {heading(name): row.settings[name] for name in self._columns}
        cells |= {
            "update": self.update_cell(row.update),
            "flips": row.flips if {"noise", "flips"} & {*self._columns} else None,
            "overlap": f"{row.overlap:z.4f}" if has_overlap else None,
            "theory": None if row.theory is None else f"{row.theory:.4f}",
            "rate": rate_cell(row),
            "ceiling": None if self.is_warm and self.y != "ceiling" else percent(row.ceiling),
            "bit error": f"{row.bit_error:.4f}",
            "mistaken for": mistakes or None,
        }
        cells |= {name: row.outcomes[name] or None for name in ENDINGS[1:]}
        if self.y in ENDINGS:
            cells[self.y] = percent(row.tally.mean(self.y))
        return self.with_interval(cells, row.tally)

    @property
    def _score(self) -> str:
        return self.y or ("overlap" if self.is_warm else "rate")

    def _scale(self) -> Scale:
        right = (
            "classified right" if self.result.networks[0].patterns.classes else "recalled exactly"
        )
        overlap = "|overlap|" if "temperature" in self.result.grid.values else "overlap"
        labels = {
            "rate": f"share {right}",
            "overlap": f"{overlap}, averaged over time" if self.is_warm else overlap,
            "bit_error": "share of bits wrong",
            "ceiling": "nearest-pattern ceiling",
        }
        label = labels.get(self._score, f"share that ends as {self._score}")
        return Scale(label, is_share=self._score in ("rate", "overlap", "ceiling", "recalled"))

    def panels(self) -> list[Panel]:
        grid, score = self.result.grid, self._score
        dots = []
        for rows in grouped(self.result.rows, lambda row: row.place(grid.axes)):
            tally = reduce(add, (row.tally for row in rows))  # of all the patterns
            interval = tally.interval(score) if len(rows) == 1 else None
            ceiling = tally.mean("ceiling") if score == "rate" and not self.is_warm else None
            beside = rows[0].theory if score == "overlap" else ceiling
            dots.append(Dot(rows[0].settings, tally.mean(score), interval, beside))
        numbers = grid.numbers if grid.axes else [self.result.axis]
        reference = "m = tanh(m / T)" if score == "overlap" else "nearest-pattern ceiling"
        return Layout(grid.varied, numbers, self._scale(), reference).panels(dots)

    def _confusion_figure(self) -> "Figure":
        """Draw what each pattern reached, pooled over the levels of the sweep's axis."""
        from .figures.heat_maps import plot_confusion_maps

        axis, maps = self.result.axis, {}
        others = distinct(["rule", *(name for name in self.result.axes if name != axis)])
        levels = sorted(self.result.grid.values[axis])
        for rows in grouped(self.result.rows, lambda row: row.place(others)):
            title = describe(rows[0].settings, [*others, axis])
            if len({row.level for row in rows}) > 1:
                pooled = f"{heading(axis)} {levels[0]:g} to {levels[-1]:g}, pooled"
                title = f"{describe(rows[0].settings, others)}, {pooled}"
            maps[title] = _confusion(rows)
        return plot_confusion_maps(maps)


def _confusion(rows: Sequence[SweepRow]) -> Confusion:
    """Count what each pattern's probes reached. The last column is for no stored pattern."""
    expected = distinct(row.pattern or "" for row in rows)
    found = distinct([*expected, *(name for row in rows for name in row.mistaken_for)])
    position = {name: at for at, name in enumerate(found)}
    counts = np.zeros((len(expected), len(found) + 1), int)
    for row in rows:
        reached = Counter(row.mistaken_for) + Counter({row.pattern or "": row.outcomes["recalled"]})
        own = counts[position[row.pattern or ""]]
        own[[position[name] for name in reached]] += np.array([*reached.values()], int)
        own[-1] += row.probes - reached.total()
    return Confusion(expected, [*found, NO_CLASS], counts)
