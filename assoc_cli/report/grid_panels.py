"""Laying out a grid's values as curves and heat maps, and naming its settings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..errors import counted
from ..experiments.grid import Point
from .charts import Chart, Curve, Panel, Scale, Surface

AXIS_LABELS = {
    "noise": "share of cells flipped",
    "flips": "cells flipped",
    "erase": "share of cells erased",
    "cover": "share of rows covered",
    "gaussian": "Gaussian noise (black is 0, white is 1)",
    "cut": "share of links cut",
    "weight_noise": "weight noise / typical weight",
    "on": "share of cells on",
    "random": "patterns stored",
    "count": "patterns stored",
    "load": "load (patterns per neuron)",
}
SHADE_LABELS = {
    "noise": "share of pixels set to black or white",
    "flips": "pixels set to black or white",
}
AXIS_NAMES = {"random": "patterns stored", "count": "patterns stored", "cut": "links cut"}
AXIS_NAMES |= {"gaussian": "Gaussian noise"}
AXIS_NAMES |= {"on": "activity", "neurons": "network size", "erase": "erasure"}
FEW = 3  # so few values of a second number make curves, and not a heat map
MOST_CURVES = 8  # in one chart of two numbers
MOST_REFERENCES = 3


class Dot(NamedTuple):
    """One value to draw, with its 95% interval, and the theory or ceiling that goes with it."""

    settings: Point
    value: float
    interval: tuple[float, float] | None = None
    reference: float | None = None


def heading(name: str) -> str:
    """Write the name of an option or a score as a column's heading."""
    return name.replace("one_step", "one-step").replace("_", " ")


def column_heading(name: str) -> str:
    """Write the heading of a setting's column."""
    return {"neurons": "N", "random": "patterns"}.get(name, heading(name))


def describe(settings: Point, names: Iterable[str]) -> str:
    """Write some of a point's settings, as in 'hebb, sync, noise 0.1'."""
    values = {name: settings[name] for name in names if settings.get(name) is not None}
    return ", ".join(dict.fromkeys(_phrase(name, value) for name, value in values.items()))


def _phrase(name: str, value: Any) -> str:
    if name in ("model", "rule", "update", "units"):
        return str(value)
    if name == "neurons":
        return f"N = {value:,}"
    if name == "random":
        return counted(value, "pattern")
    if value is True:
        return heading(name)
    if np.ndim(value):
        return f"{heading(name)} as listed"
    return f"{heading(name)} {value:g}" if isinstance(value, float) else f"{heading(name)} {value}"


class Layout(NamedTuple):
    """Arranges an experiment's values as charts or heat maps.

    Attributes:
        axes: the values of each setting that varies among the dots.
        numbers: the settings to lay along the x axis, and then the y axis.
        reference: the name of the dots' references.
        has_shades: whether noise is salt and pepper, and not flips.
    """

    axes: Mapping[str, Sequence[Any]]
    numbers: Sequence[str]
    scale: Scale
    reference: str = "theory"
    has_shades: bool = False

    def panels(self, dots: Sequence[Dot]) -> list[Panel]:
        """Draw two numbers as heat maps if both have many values, and anything else as curves."""
        if len(self.numbers) < 2:
            return [self.chart(dots)]
        across, up = self.numbers[:2]
        shorter, longer = sorted((up, across), key=lambda name: len(self.axes[name]))
        if len(self.axes[shorter]) > FEW:
            return self._surfaces(dots, across, up)
        groups = self._groups(dots, [across, up])
        if len(groups) * len(self.axes[shorter]) <= MOST_CURVES:
            return [self._replace(numbers=[longer]).chart(dots)]
        each = self._replace(
            axes={name: self.axes[name] for name in (across, up)}, numbers=[longer]
        )
        return [each.chart(own)._replace(title=title) for title, own in groups.items()]

    def chart(self, dots: Sequence[Dot]) -> Chart:
        """Make a curve for each combination of the other settings."""
        across = self.numbers[0] if self.numbers else list(self.axes)[-1]
        names = [] if self.numbers else list(self.axes[across])
        curves: list[Curve] = []
        groups = self._groups(dots, [across])
        for title, own in groups.items():
            xs = [dot.settings[across] for dot in own]
            xs = [*map(names.index, xs)] if names else xs
            lows, highs = zip(*(dot.interval or (dot.value, dot.value) for dot in own), strict=True)
            label = title or describe(own[0].settings, ["rule"])
            curves.append(Curve(label, xs, [dot.value for dot in own], (lows, highs)))
        curves += self._references(curves, groups.values(), across)
        against = f"{'by' if names else 'against'} {axis_name(across)}"
        return Chart(against, self._label(across), self.scale, curves, names=[*map(str, names)])

    def _references(
        self, curves: Sequence[Curve], groups: Iterable[list[Dot]], across: str
    ) -> list[Curve]:
        """Make a curve of each distinct theory or ceiling, labelled by its settings."""
        sharing: dict[tuple[Any, ...], list[Point]] = {}
        for curve, dots in zip(curves, groups, strict=True):
            if any(dot.reference is not None for dot in dots):
                line = tuple(curve.x), tuple(dot.reference for dot in dots)
                sharing.setdefault(line, []).append(dots[0].settings)
        references = []
        for (x, y), points in sharing.items() if len(sharing) <= MOST_REFERENCES else ():
            common = [name for name in self.axes if len({each[name] for each in points}) == 1]
            whose = describe(points[0], (name for name in common if name != across))
            label = f"{self.reference} ({whose})" if whose and len(sharing) > 1 else self.reference
            references.append(Curve(label, x, np.array(y, float).tolist(), is_reference=True))
        return references

    def _surfaces(self, dots: Sequence[Dot], across: str, up: str) -> list[Panel]:
        """Make a heat map for each combination of the other settings."""
        xs, ys = sorted(self.axes[across]), sorted(self.axes[up])
        columns, rows = ({value: at for at, value in enumerate(each)} for each in (xs, ys))
        surfaces: list[Panel] = []
        for title, own in self._groups(dots, [across, up]).items():
            values = np.full((len(ys), len(xs)), np.nan)
            for dot in own:
                values[rows[dot.settings[up]], columns[dot.settings[across]]] = dot.value
            against = f"against {axis_name(across)} and {axis_name(up)}"
            labels = against, title, self._label(across), self._label(up)
            surfaces.append(Surface(*labels, self.scale, xs, ys, values))
        return surfaces

    def title(self, settings: Point, laid_out: Sequence[str]) -> str:
        """Name the curve or heat map that has these settings."""
        return describe(settings, (name for name in self.axes if name not in laid_out))

    def _label(self, name: str) -> str:
        return SHADE_LABELS[name] if self.has_shades and name in SHADE_LABELS else axis_label(name)

    def _groups(self, dots: Sequence[Dot], laid_out: Sequence[str]) -> dict[str, list[Dot]]:
        groups: dict[str, list[Dot]] = {}
        for dot in dots:
            group = groups.setdefault(self.title(dot.settings, laid_out), [])
            group += self._spread(dot, laid_out)
        return groups

    def _spread(self, dot: Dot, names: Sequence[str]) -> Iterator[Dot]:
        """Repeat a dot along any option that its rule lacks, as that makes no difference to it."""
        lacking = [name for name in names if dot.settings.get(name) is None]
        for values in product(*(self.axes[name] for name in lacking)):
            yield dot._replace(settings={**dot.settings, **dict(zip(lacking, values, strict=True))})


def axis_name(name: str) -> str:
    """Name an option in a title."""
    return AXIS_NAMES.get(name, heading(name))


def axis_label(name: str) -> str:
    """Say what an option measures."""
    return AXIS_LABELS.get(name, heading(name))
