"""The report of `assoc noise-sweep`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import AssocError, counted, listed
from ..experiments.grid import distinct, grouped
from ..experiments.sweep import ENDINGS, SCORES, Sweep, SweepRow
from ..experiments.tally import MEANS
from ..patterns import shape_text
from .charts import Chart, Curve, Panel, Scale, Surface
from .experiment import ExperimentReport, models_title, rate_cell
from .grid_panels import Dot, Layout, column_heading, describe, heading
from .page import FAINT, Column, Page, numbers, percent, table_width
from .recall.confusion import NO_CLASS, Confusion
from .report import Record
from .words import describe_patterns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LAWS = {False: "m = tanh(m / T)", True: "m = tanh(N m / T)"}  # by whether the weights are unscaled
CEILING = "nearest-pattern ceiling"  # in a figure; a table has room only for "ceiling"
MEASURED = ("noise", "flips", "probes", "rate", "low", "high", "bit_error", "ceiling", "overlap")
CONFUSABLE = range(3, 501)  # patterns in a confusion map


@dataclass(frozen=True)
class SweepReport(ExperimentReport):
    """A sweep's rows. By default it draws the rate, or if any run is warm, the overlap."""

    drawable = (*SCORES, "wrong_bits")

    result: Sweep

    def rows(self) -> list[Record]:
        return [self._record(row) for row in self.result.rows]

    def show(self, page: Page) -> None:
        page.heading(self.title(), level=1)
        page.line(self.subtitle())
        is_too_long = page.lines_for(self._show_table) > page.room
        if is_too_long and 0 < page.lines_for(self._show_side_by_side) <= page.room:
            self._show_side_by_side(page)
        else:
            self._show_table(page)
        self.show_panels(page)

    def _show_table(self, page: Page) -> None:
        rows = self.result.rows
        rarest_last = sorted(ENDINGS[1:], key=lambda name: -sum(row.outcomes[name] for row in rows))
        self.show_rows(page, [*rarest_last, "bit error", "flips"], self._columns)

    def _show_side_by_side(self, page: Page) -> None:
        """Show just the drawn score, with a column for each curve or each row of a heat map."""
        panel, *others = self._panels
        if others or any(row.pattern or row.stores_nothing for row in self.result.rows):
            return  # as that would leave out some rows
        if isinstance(panel, Surface):
            title, names = f"{panel.scale.label}, by {panel.y_label}", numbers(panel.y)
            curves = [Curve(n, panel.x, [*y]) for n, y in zip(names, panel.values, strict=True)]
        elif isinstance(panel, Chart) and not panel.names:
            title, curves = panel.scale.label, [*panel.curves]
        else:
            return
        write = "{:z.4f}".format if self._score in MEANS else percent
        levels = list(curves[0].x)
        columns: list[tuple[str, Sequence[Any]]] = [(panel.x_label, levels)]
        for curve in curves:
            values = dict(zip(curve.x, curve.y, strict=True))
            cells = [None if np.isnan(y := values.get(x, np.nan)) else write(y) for x in levels]
            columns.append((curve.label.replace(CEILING, "ceiling"), cells))
        if table_width([Column(*each) for each in columns]) > page.width:
            return
        page.heading(title.capitalize())
        page.columns(columns)
        page.line(("--format csv has the intervals and the outcomes too.", FAINT))

    def figure(self) -> "Figure":
        count = len({row.pattern for row in self.result.rows})
        if self.result.settings["per_pattern"] and count in CONFUSABLE and self.y is None:
            return self._confusion_figure()
        return super().figure()

    def caption(self) -> str:
        grid = self.result.grid
        rules = [] if "rule" in grid.axes else [f"{grid.values['rule'][0]} rule"]
        level = (
            "" if self.result.axis in grid.axes else describe(grid.settings(), [self.result.axis])
        )
        return "; ".join(filter(None, [self.title(), *rules, level, self.subtitle()]))

    @cached_property
    def _columns(self) -> list[str]:
        """The settings that have a column: the axes, and always the rule and one level."""
        return distinct([*self.result.axes, self.result.axis])

    def title(self) -> str:
        networks, grid = self.result.networks, self.result.grid
        models = models_title(grid)
        patterns = networks[0].patterns
        if "random" not in grid.values:
            others = distinct(each.patterns.source or "" for each in networks)[1:]
            return ", ".join(filter(None, [models, describe_patterns(patterns), *others]))
        stored = (
            "random patterns" if "random" in grid.axes else counted(len(patterns), "random pattern")
        )
        if "neurons" not in grid.values:
            return f"{models}, {stored} of {shape_text(patterns.shape)}"
        return f"{models}, {stored}" + (
            "" if "neurons" in grid.axes else f", N = {patterns.size:,}"
        )

    def subtitle(self) -> str:
        settings, phrases = self.result.settings, self.held([self.result.axis, "random", "neurons"])
        if "random" in settings and (sets := [row.sets for row in self.result.rows]):
            phrases.insert(0, f"{_how_many(sets, 'set')} of patterns")
        if "trials" not in self.result.axes:
            phrases.insert(0, f"{_how_many(settings['trials'], 'trial')} per pattern and level")
        if settings["only"] is not None:
            phrases.append(f"only {listed(map(str, np.ravel(settings['only'])))}")
        return "; ".join(phrases)

    def _record(self, row: SweepRow) -> Record:
        record: Record = {"rule": row.rule} | ({"pattern": row.pattern} if row.pattern else {})
        record |= {name: row.settings[name] for name in self._columns}
        record |= {name: getattr(row, name) for name in MEASURED}
        if "temperature" in row.settings:
            record["theory"] = row.theory
        if "random" in row.settings:
            record["sets"] = row.sets
        if row.pattern:
            record["mistaken_for"] = row.mistaken_for
        record |= {**row.outcomes, **self.y_fields(row.tally), "update": row.update}
        return self.with_settings(record, row.settings) | {"stores_nothing": row.stores_nothing}

    def table_row(self, row: SweepRow) -> Record:
        mistakes = listed((f"{name} ({times})" for name, times in row.mistaken_for.items()), 3)
        shows_ceiling = not self.is_warm or self.y == "ceiling"
        has_overlap = self.is_warm or self.y == "overlap"
        cells: Record = {"model": None, "rule": row.rule, "update": None, "pattern": row.pattern}
        cells |= {column_heading(name): row.settings[name] for name in self._columns}
        cells["update"] = self.update_cell(row.update)
        if self.y == "wrong_bits":
            return cells | self.bin_cells(row)
        cells |= {
            "flips": row.flips if {"noise", "flips"} & {*self._columns} else None,
            "overlap": f"{row.overlap:z.4f}" if has_overlap else None,
            self._law: None if row.theory is None else f"{row.theory:.4f}",
            "rate": rate_cell(row),
            "ceiling": percent(row.ceiling) if row.ceiling is not None and shows_ceiling else None,
            "bit error": f"{row.bit_error:.4f}",
            "mistaken for": mistakes or None,
        }
        cells |= {name: row.outcomes[name] or None for name in ENDINGS[1:]}
        if self.y in ENDINGS:
            cells[self.y] = percent(row.tally.mean(self.y))
        return self.with_interval(cells, row.tally)

    @cached_property
    def _law(self) -> str:
        """The equation that the rows' `theory` solves."""
        trainings = (network.training for network in self.result.networks)
        laws = {LAWS[bool(t.options.get("unscaled"))] for t in trainings if t.rule == "hebb"}
        return laws.pop() if len(laws) == 1 else "mean-field theory"

    @property
    def _score(self) -> str:
        return self.y or ("overlap" if self.is_warm else "rate")

    def _scale(self) -> Scale:
        score, rate = self._score, Scale("recall", "share recalled exactly", is_share=True)
        if not self.result.networks[0].space.is_discrete:
            rate = Scale("recall", "share that brought back the right pattern", is_share=True)
        if self.result.networks[0].patterns.classes:
            rate = Scale("accuracy", "share classified right", is_share=True)
        elif self.result.networks[0].shares_codes:
            rate = Scale("recall", "share with the right code", is_share=True)
        overlap = "overlap, averaged over time" if self.is_warm else "overlap"
        scales = {
            "rate": rate,
            "overlap": Scale("overlap", overlap, is_share=True),
            "bit_error": Scale("bit error", "share of bits wrong"),
            "ceiling": Scale("the ceiling", CEILING, is_share=True),
        }
        outcome = Scale(f"{score} outcomes", f"share that ends as {score}", score == "recalled")
        return scales.get(score, outcome)

    def panels(self) -> list[Panel]:
        grid, score = self.result.grid, self._score
        if score == "ceiling" and any(row.ceiling is None for row in self.result.rows):
            raise AssocError("Real values have no ceiling, as no one distance decodes them best.")
        if score == "wrong_bits":
            names = [*grid.axes, "pattern"]
            return self.histograms(lambda r: describe({**r.settings, "pattern": r.pattern}, names))
        dots = []
        for rows in grouped(self.result.rows, lambda row: row.place(grid.axes)):
            tally = reduce(add, (row.tally for row in rows))  # of all the patterns
            interval = tally.interval(score) if len(rows) == 1 else None
            has_ceiling = score == "rate" and not self.is_warm and "ceiling" in tally.names
            ceiling = tally.mean("ceiling") if has_ceiling else None
            beside = rows[0].theory if score == "overlap" else ceiling
            dots.append(Dot(rows[0].settings, tally.mean(score), interval, beside))
        across = grid.numbers if grid.axes else [self.result.axis]
        reference = self._law if score == "overlap" else CEILING
        has_shades = not self.result.networks[0].space.is_discrete
        return Layout(grid.varied, across, self._scale(), reference, has_shades).panels(dots)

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
        return plot_confusion_maps("What each pattern was recalled as", self.caption(), maps)


def _how_many(counts: int | Sequence[int], noun: str) -> str:
    least, most = int(np.min(counts)), int(np.max(counts))
    return counted(most, noun) if least == most else f"{least:,} to {counted(most, noun)}"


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
