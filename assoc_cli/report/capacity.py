"""The report of `assoc capacity`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from ..errors import counted, flag_for
from ..experiments.capacity import COUNTS, Capacity, CapacityRow, MeasuredCapacity
from ..experiments.grid import grouped
from ..experiments.laws import RETRIEVAL_LINE
from ..registry import all_take_shades
from .charts import Chart, Curve, Panel, Scale, Surface
from .experiment import ExperimentReport, models_title, rate_cell
from .grid_panels import Dot, Layout, axis_label, column_heading, describe
from .page import BAD, FAINT, GOOD, Page
from .report import Record

SCALES = {
    "rate": Scale("recall", "share of patterns recalled", is_share=True),
    "overlap": Scale("overlap", "mean overlap", is_share=True),
    "bit_error": Scale("bit error", "share of bits wrong"),
    "one_step_error": Scale("one-step error", "one-step bit error"),
}
REASONS = {
    "not_nearest": "They must also end nearer to their own pattern or class than to any other, "
    "or to a blank or full picture.",
    "by_code": "As patterns share codes, the right code is enough.",
    "copy": "A copy of an earlier pattern does not count.",
    "stores_nothing": "A network that also keeps random states recalls nothing.",
}
MOST_MARKS = 4
CORRUPTIONS = ("noise", "flips", "erase", "cover", "gaussian")
LOGARITHMIC_FROM = 100  # the axis is logarithmic if the capacities span more than this ratio


@dataclass(frozen=True)
class CapacityReport(ExperimentReport):
    """A capacity study's rows, and then its capacities.

    In a terminal, the counts that a search tried are shown only with `trace`.
    """

    drawable = (*SCALES, "wrong_bits", "capacity")

    result: Capacity
    trace: bool = False

    def rows(self) -> list[Record]:
        return [self._record(row) | self.y_fields(row.tally) for row in self.result.rows]

    def record(self) -> Record:
        return super().record() | {"capacity": [*map(self._capacity_record, self.result.capacity)]}

    def show(self, page: Page) -> None:
        page.heading(self.title(), level=1)
        page.line(self.subtitle())
        page.line(self._test())
        is_brief = page.is_terminal and _is_search(self.result) and not self.trace
        if is_brief and self.result.capacity and not self._is_one_step and self.y != "wrong_bits":
            page.line(("--trace shows each count that was tried.", FAINT))
        else:
            one_step = ["one-step error", "one-step theory"]
            self.show_rows(page, ["load", "bit error", *one_step], one_step * self._is_one_step)
        self.show_panels(page, reserved=page.lines_for(self._show_capacities))
        self._show_capacities(page)

    def panels(self) -> list[Panel]:
        if self.y != "wrong_bits":
            return panels_of(self.result, self.y)
        names = [*self._axes, "random"]
        return self.histograms(
            lambda row: describe({**row.settings, "random": row.patterns}, names)
        )

    @cached_property
    def _axes(self) -> list[str]:
        """The swept settings, other than the number of patterns."""
        return [name for name in self.result.axes if name not in COUNTS]

    @cached_property
    def _is_one_step(self) -> bool:
        return 1 in self.result.grid.values.get("max_steps", ())

    def title(self) -> str:
        result = self.result
        models = models_title(result.grid)
        source = "random patterns" if result.source is None else result.source or "given patterns"
        trials = [] if "trials" in result.axes else [counted(result.settings["trials"], "trial")]
        return ", ".join([models, source, *trials])

    def subtitle(self) -> str:
        grid = self.result.grid
        rules = [] if "rule" in grid.axes else [f"{grid.values['rule'][0]} rule"]
        return "; ".join(rules + self.held(skip=["success", "max_error", *COUNTS]))

    def _test(self) -> str:
        """Say what the rate counts, with any further condition that a pattern failed."""
        success, errors = (
            flag_for(name) if name in self._axes else f"{100 * self.result.settings[name]:g}%"
            for name in ("success", "max_error")
        )
        rows, values = self.result.rows, self.result.grid.values
        limits, temperatures = values.get("max_steps", [None]), values.get("temperature", [0])
        endings = []
        if any(temperatures):
            endings.append("hover around a state")
        if not all(temperatures) and limits != [1]:
            steps = flag_for("max_steps") if len(limits) > 1 else f"{limits[0]} steps"
            endings.append("come to rest" + (f" within {steps}" if limits[0] else ""))
        if not all(temperatures) and 1 in limits:
            endings.append("end their one step")
        wrong = "no bit" if errors == "0%" else f"at most {errors} of their bits"
        test = f"{' or '.join(endings)} with {wrong} wrong."
        if all_take_shades(*values["model"]):
            test = "bring back the right pattern."
        opening = f"A count passes if {success} of the patterns"
        if limits == [1]:  # nothing passes or fails, as there is no capacity
            opening = "The rate is the share of the patterns that"
        reasons = [why for name, why in REASONS.items() if any(r.tally.total(name) for r in rows)]
        return " ".join([opening, test, *reasons])

    def _settings_cells(self, found: CapacityRow | MeasuredCapacity) -> Record:
        return {column_heading(name): found.settings[name] for name in self._axes}

    def table_row(self, row: CapacityRow) -> Record:
        theory, is_warm = row.one_step_theory, self.is_warm
        # The one-step error is that of clean patterns and a cold network, whatever else is set.
        shows_one_step = not is_warm or self.y == "one_step_error"
        style = "" if row.settings.get("max_steps") == 1 else GOOD if row.passed else BAD
        cells = self._settings_cells(row) | {
            "update": self.update_cell(row.update),
            "patterns": row.patterns,
        }
        if self.y == "wrong_bits":
            return cells | self.bin_cells(row)
        cells |= {
            "load": f"{row.load:.3f}",
            "rate": (rate_cell(row), style),
            "bit error": f"{row.bit_error:.4f}",
            "overlap": f"{row.overlap:z.3f}" if is_warm or self.y == "overlap" else None,
            "one-step error": f"{row.one_step_error:.5f}" if shows_one_step else None,
            "one-step theory": f"{theory:.5f}" if theory is not None and shows_one_step else None,
        }
        return self.with_interval(cells, row.tally)

    def _record(self, found: CapacityRow | MeasuredCapacity) -> Record:
        unused = ("settings", "tally", "interval", "wrong_bits")
        record = {key: value for key, value in vars(found).items() if key not in unused}
        return self.with_settings(record, found.settings)

    def _capacity_record(self, found: MeasuredCapacity) -> Record:
        keys = ("formula", "meaning", "patterns")
        bounds = [{key: getattr(bound, key) for key in keys} for bound in found.bounds]
        low, high = found.interval or (None, None)
        return self._record(found) | {"bounds": bounds, "capacity_low": low, "capacity_high": high}

    def _show_capacities(self, page: Page) -> None:
        capacities = self.result.capacity
        if self._is_one_step:
            page.gap()
            page.line("One update gives no capacity: it does not show where a run would end.")
        if len(capacities) > 1:
            page.gap()
            cells = [self._capacity_cells(found) for found in capacities]
            page.table(cells, optional=["law", "fails at", "load"])
        elif capacities:
            page.gap()
            self._show_capacity(page, capacities[0])

    def _capacity_cells(self, found: MeasuredCapacity) -> Record:
        is_vague = (found.first_failure or 0) > found.patterns + 1
        is_below = is_vague and not found.patterns
        held = f"<{found.first_failure}" if is_below else str(found.patterns)
        return self._settings_cells(found) | {
            "capacity": f"{held}+" if found.at_least else held,
            "95% interval": _interval_text(found),
            "load": None if is_below else f"{found.load:.3f}",
            "fails at": found.first_failure if is_vague and not is_below else None,
            "theory": None if found.theory is None else f"{found.theory:.1f}",
            "law": found.bounds[0].formula if found.bounds else None,
        }

    def _show_capacity(self, page: Page, found: MeasuredCapacity) -> None:
        for bound in found.bounds:
            law = f"theory: {bound.formula} = {round(bound.patterns, 1):g}"
            page.line(law, (f" ({bound.meaning})", FAINT))
        failure = found.first_failure
        held = f"{counted(found.patterns, 'pattern')} ({found.load:.3f} N)"
        if failure is None:
            held = f"at least {held}"
        elif failure > found.patterns + 1:
            below = f"below {failure:,}"
            held = f"{held}, and {below}" if found.patterns else f"{below} patterns"
        names = dict.fromkeys(["rule", *(name for name in self._axes if name != "neurons")])
        where = f"{describe(found.settings, names)}, {counted(found.neurons, 'neuron')}"
        interval = f"; 95% interval {_interval_text(found)}" if found.interval else ""
        page.line((f"{where}: capacity {held}", "bold"), interval)


def _interval_text(found: MeasuredCapacity) -> str | None:
    if found.interval is None:
        return None
    low, high = found.interval
    return f"{low} or more" if high is None else f"{low}-{high}"


# What is drawn: a score against the load, or the capacity against an option


def panels_of(result: Capacity, y: str | None) -> list[Panel]:
    """Choose the panels: those of `y` if it is given, and otherwise by which options are swept."""
    grid = result.grid
    numbers = [name for name in grid.numbers if name not in COUNTS]
    if y == "capacity":
        return _capacities(result, numbers)
    if y is not None or grid.values.get("max_steps") == [1]:
        return _scores(result, y or "one_step_error", numbers)
    if _is_search(result) and numbers and result.capacity:
        return _capacities(result, numbers)
    panels = _scores(result, "rate", numbers)
    if numbers and numbers[0] in CORRUPTIONS and {*COUNTS} & {*result.axes}:
        return [_basins(result, numbers[0]), *panels]
    if not set(result.axes) <= {"rule", "neurons", *COUNTS} or len(panels) > 1:
        return panels
    if any(grid.values.get("temperature", ())):
        return panels + _scores(result, "overlap", numbers)
    has_law = any(row.one_step_theory is not None for row in result.rows)
    return panels + _scores(result, "one_step_error", numbers) if has_law else panels


def _is_search(result: Capacity) -> bool:
    return not any(name in result.grid.values for name in COUNTS)


def _capacities(result: Capacity, numbers: Sequence[str]) -> list[Panel]:
    capacities, grid = result.capacity, result.grid.without(*COUNTS)
    if not capacities:
        return _scores(result, "rate", numbers)  # one update gives none, nor does an interrupt
    sizes = [
        size for each in capacities for size in (each.patterns, each.theory) if size is not None
    ]
    is_wide = 0 < LOGARITHMIC_FROM * min(sizes) < max(sizes)
    most = max((each.patterns for each in capacities if each.at_least), default=None)
    unit = "patterns" if most is None else f"patterns; at most {most:,} were tried"
    scale = Scale("capacity", f"capacity ({unit})", is_logarithmic=is_wide)
    dots = [Dot(each.settings, each.patterns, _bar(each), each.theory) for each in capacities]
    axes = grid.varied or {"rule": grid.values["rule"]}
    return Layout(axes, numbers, scale, _law_name(capacities)).panels(dots)


def _bar(found: MeasuredCapacity) -> tuple[int, int] | None:
    """Return a capacity's error bar, if both of its ends are known."""
    low, high = found.interval or (0, None)
    return None if high is None else (low, high)


def _law_name(capacities: Sequence[MeasuredCapacity]) -> str:
    """Label the theory curve: by its formula, if all the capacities share one."""
    laws = [each.bounds[0] for each in capacities if each.bounds]
    if len({law.formula for law in laws}) == 1:
        return f"theory: {laws[0].formula}"
    return RETRIEVAL_LINE if any(law.meaning == RETRIEVAL_LINE for law in laws) else "theory"


def _scores(result: Capacity, score: str, numbers: Sequence[str]) -> list[Panel]:
    grid, axes = result.grid, result.grid.varied
    dots = [
        Dot(
            row.settings,
            row.tally.mean(score),
            row.tally.interval(score),
            row.one_step_theory if score == "one_step_error" else None,
        )
        for row in result.rows
    ]
    asked = next((name for name in COUNTS if name in grid.values), None)
    if asked is not None and asked not in axes and axes:  # one count, against the other settings
        return Layout(axes, numbers, SCALES[score]).panels(dots)
    if asked is not None and numbers:
        layout = Layout(axes, [asked, *numbers], SCALES[score])
        panels = layout.panels(dots)
        return [
            _with_capacities(each, result, layout) if isinstance(each, Surface) else each
            for each in panels
        ]
    return [_against_load(result, score, dots)]


def _against_load(result: Capacity, score: str, dots: Sequence[Dot]) -> Chart:
    """Chart a score against the load P / N, or for given patterns, against their number."""
    across = "load" if result.source is None else "count"
    places = [row.load if across == "load" else row.patterns for row in result.rows]
    dots = [
        dot._replace(settings={**dot.settings, across: place})
        for dot, place in zip(dots, places, strict=True)
    ]
    chart = Layout(result.grid.without(*COUNTS).varied, [across], SCALES[score]).chart(dots)
    return chart._replace(marks=_marks(result.capacity, max(places)) if score == "rate" else ())


def _basins(result: Capacity, corruption: str) -> Chart:
    """Chart the basin size: at each count, the highest corruption before the first that fails."""
    grid = result.grid.without(corruption)
    rising = sorted(result.rows, key=lambda row: row.settings[corruption])
    dots = []
    for rows in grouped(rising, lambda row: row.place(grid.axes)):
        passed = [row.settings[corruption] for row in takewhile(lambda row: row.passed, rows)]
        dots.append(Dot(rows[0].settings, max(passed, default=0)))
    scale = Scale("basin size", f"basin size ({axis_label(corruption)})")
    return Layout(grid.varied, [name for name in COUNTS if name in grid.axes], scale).chart(dots)


def _marks(capacities: Sequence[MeasuredCapacity], reach: float) -> list[tuple[str, float]]:
    """Mark theoretical capacities on the load axis: all for one rule, else each rule's first."""
    places: dict[str, set[float]] = {}
    has_one_rule = len({each.rule for each in capacities}) == 1
    for each in capacities:
        for bound in each.bounds if has_one_rule else each.bounds[:1]:
            places.setdefault(bound.formula, set()).add(round(bound.patterns / each.neurons, 9))
    # A law whose load differs from curve to curve has no one place.
    marks = [
        (law, min(at)) for law, at in places.items() if len(at) == 1 and min(at) <= 1.1 * reach
    ]
    return marks[:MOST_MARKS]


def _with_capacities(surface: Surface, result: Capacity, layout: Layout) -> Surface:
    """Draw the measured capacity and its law over a heat map of the load and another number."""
    across, up = layout.numbers[:2]
    capacities = [
        each
        for each in result.capacity
        if layout.title(each.settings, [across, up]) == surface.title
        and each.settings[up] is not None
    ]
    capacities.sort(key=lambda each: each.settings[up])

    def line(label: str, counts: Sequence[float | None], is_reference: bool = False) -> Curve:
        xs = [
            float("nan") if count is None else count / (each.neurons if across == "load" else 1)
            for each, count in zip(capacities, counts, strict=True)
        ]
        return Curve(
            label, xs, [each.settings[up] for each in capacities], is_reference=is_reference
        )

    measured = [None if each.at_least else each.patterns or None for each in capacities]
    lines = [line("last count that passes", measured)] if any(measured) else []
    if sum(each.theory is not None for each in capacities) > 1:
        lines.append(
            line(_law_name(capacities), [each.theory for each in capacities], is_reference=True)
        )
    return surface._replace(lines=lines)
