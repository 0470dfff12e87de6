"""The report of `assoc inspect`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from rich.cells import cell_len

from ..arrays import Floats
from ..errors import AssocError, as_flags, counted
from ..experiments.flips import InputLayer
from ..experiments.inspection import InspectedPattern, Inspection
from ..network import Network
from .page import BAD, FAINT, GOOD, MOST_ROWS, Page, numbers
from .report import Record, Report
from .terminal import printable
from .words import describe_dynamics, describe_patterns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_OVERLAPS = 40  # patterns in the table of overlaps
MOST_WEIGHTS = 2048**2  # printed as text
MOST_ENTRIES = 4096**2  # of a matrix that is drawn, or of the overlaps in JSON


@dataclass(frozen=True)
class InspectionReport(Report):
    """An inspection, with the weights too if `matrix` is set."""

    inspection: Inspection
    matrix: bool = False

    @property
    def network(self) -> Network:
        return self.inspection.network

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.inspection.patterns]

    def record(self) -> Record:
        network, wiring, overlaps = self.network, self.network.wiring, self._overlaps
        record: Record = {
            "model": network.model,
            "rule": network.training.rule,
            "options": network.training.options,
            "shape": network.patterns.shape,
            "weights_shape": network.weights_shape,
            "symmetric": wiring and wiring.symmetric,
            "patterns": self._patterns(),
            "overlaps": None if overlaps is None else overlaps.tolist(),
        }
        if self.matrix:
            matrices = (matrix.tolist() for matrix in self._matrices().values())
            record |= dict(zip(("weights", "weights_back"), matrices, strict=False))
            if wiring:
                record["thresholds"] = (wiring.thresholds / wiring.divisor).tolist()
        return record

    def rows(self) -> list[Record]:
        if not self.matrix:
            return self._patterns()
        matrix = list(self._matrices().values())[-1 if self.inspection.dynamics.reverse else 0]
        return [{f"w{at}": weight for at, weight in enumerate(row, 1)} for row in matrix.tolist()]

    def show(self, page: Page) -> None:
        network, count = self.network, len(self.names)
        page.line(("Network  ", "bold"), "; ".join([network.describe(), *_options(network)]))
        page.line(("Weights  ", "bold"), network.describe_weights())
        stores = describe_patterns(network.patterns) if count else "no patterns"
        page.line(("Stores   ", "bold"), stores)
        for note in network.training.notes:
            page.line(as_flags(note))
        if self.matrix:
            self._show_matrices(page)
        has_room = count > 1 and self._has_room_for_overlaps(page)
        if has_room:
            self._show_overlaps(page)
        if count:
            self._show_patterns(page, with_rivals=not has_room)
            self._show_summary(page)

    def figure(self) -> "Figure":
        from .figures.weights import plot_weights

        network, (rows, columns) = self.network, self.network.weights_shape
        matrices = self._matrices() if rows * columns <= MOST_ENTRIES else {}
        overlaps = self._overlaps if len(self.names) > bool(matrices) else None
        if not matrices and overlaps is None:
            raise AssocError("This network has too many weights and patterns to draw.")
        first, last = network.layers[0].name, network.layers[-1].name
        sides = ("to", "from") if network.wiring else ("pattern", "cell")
        if first and last:
            sides = f"{first.upper()} neuron", f"{last.upper()} neuron"
        return plot_weights(network.describe(), matrices, sides, overlaps, self.names, self._noun)

    @property
    def _noun(self) -> str:
        return "target" if self.inspection.dynamics.reverse else "pattern"

    @property
    def _overlaps(self) -> Floats | None:
        return self.inspection.overlaps if len(self.names) ** 2 <= MOST_ENTRIES else None

    def _matrices(self) -> dict[str, Floats]:
        """Return the weights by title. A BAM's way back is laid out as its way forth is."""
        wiring, weights = self.network.wiring, self.network.weights
        if not (wiring and wiring.backward) or wiring.symmetric:
            return {"Weights": weights}
        back = np.divide(wiring.backward.matrix.T, wiring.divisor, dtype=np.float64)
        return {"Weights from X to Y": weights, "Weights from Y to X": back}

    def _patterns(self) -> list[Record]:
        inspection, classes = self.inspection, self.network.patterns.classes
        return [
            vars(pattern) | ({"class": classes[at]} if classes else {})
            for pattern, at in zip(inspection.patterns, inspection.positions, strict=True)
        ]

    def _show_patterns(self, page: Page, with_rivals: bool) -> None:
        inspection, patterns = self.inspection, self.network.patterns
        shown = inspection.positions[:MOST_ROWS]
        rows: list[Record] = [
            {
                "pattern": each.name,
                "class": patterns.classes[at] if patterns.classes else None,
                "stable": ("yes", GOOD) if each.stable else ("no", BAD),
                "margin": each.margin,
                "energy": each.energy,
                "radius": _radius(each, "≤" if page.has_unicode else "<="),
                "at least": None if each.exhaustive else each.radius_at_least or None,
            }
            for at, each in zip(shown, inspection.patterns, strict=False)
        ]
        if with_rivals and len(set(patterns.classes or patterns.names)) > 1:
            layer = InputLayer(self.network, inspection.dynamics)
            for row, at, (rival,) in zip(rows, shown, layer.rivals(shown, 1), strict=True):
                row["rival"] = patterns.names[rival]
                row["overlap"] = f"{np.mean(layer.patterns[at] * layer.patterns[rival]):z.2f}"
        page.line()
        page.table(rows, optional=("energy", "rival", "overlap"), total=len(inspection.patterns))

    def _show_summary(self, page: Page) -> None:
        patterns, dynamics = self.inspection.patterns, self.inspection.dynamics
        network, stable = self.network, sum(each.stable for each in patterns)
        page.line()
        others = len(network.patterns) - len(patterns)
        page.line(
            (f"{stable:,} of {counted(len(patterns), 'pattern')} stable.", "bold"),
            f" {others:,} more not inspected; --only chooses which." if others else "",
        )
        if all(each.radius is None for each in patterns):
            return
        name = network.layers[dynamics.reverse].name
        layer = f" of {name.upper()}" if name else ""
        result = "never change the class" if network.patterns.classes else "are always corrected"
        words = f"Radius: the most flipped cells{layer} that {result}"
        words += f", under {describe_dynamics(dynamics)}." if dynamics.update else "."
        if not all(each.exhaustive for each in patterns):
            words += (
                " An upper bound comes from the smallest failure that an attack found, and the "
                "true radius may be smaller. It is a worst case: noise-sweep tries random flips."
            )
        page.line((words, FAINT))

    def _has_room_for_overlaps(self, page: Page) -> bool:
        names = self.names
        width = max((cell_len(printable(name)) for name in names[:MOST_OVERLAPS]), default=0)
        fits = not page.is_terminal or width + len(names) * (max(width, 5) + 2) <= page.width
        return len(names) <= MOST_OVERLAPS and fits

    def _show_overlaps(self, page: Page) -> None:
        names = self.names
        page.line()
        page.line(
            (f"Overlaps between {self._noun}s", "bold"), (" (1 is equal, -1 is inverse)", FAINT)
        )
        cells = ([f"{each:z.2f}" for each in row] for row in self.inspection.overlaps)
        page.columns([("", names), *zip(names, cells, strict=True)])

    def _show_matrices(self, page: Page) -> None:
        """Write plain lines, which paste into a file that -w reads."""
        blocks = self._matrices()
        if (wiring := self.network.wiring) and wiring.thresholds.any():
            blocks["Thresholds"] = wiring.thresholds[None] / wiring.divisor
        for title, block in blocks.items():
            values, places = np.unique(block, return_inverse=True)
            texts = numbers(values.tolist(), figures=6)
            cells = np.char.rjust(texts, max(map(len, texts)))[places.reshape(block.shape)]
            page.line()
            page.line((title, "bold"))
            page.console.out("\n".join(map(" ".join, cells.tolist())))


def _options(network: Network) -> Iterator[str]:
    """Name each option of the rule that is set, as in 'diagonal 0.0' or 'unscaled'."""
    for name, value in network.training.options.items():
        if value is not None and value is not False:
            yield name if value is True else f"{name} {value}"


def _radius(pattern: InspectedPattern, at_most: str) -> int | str | None:
    return pattern.radius if pattern.exhaustive else f"{at_most}{pattern.radius}"
