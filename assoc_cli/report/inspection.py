"""The report of `assoc inspect`."""

from collections.abc import Callable, Iterator, Sequence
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
                record["thresholds"] = wiring.textbook_thresholds().tolist()
        return record

    def rows(self) -> list[Record]:
        if not self.matrix:
            return self._patterns()
        matrix = list(self._matrices().values())[-1 if self.inspection.dynamics.reverse else 0]
        return [{f"w{at}": weight for at, weight in enumerate(row, 1)} for row in matrix.tolist()]

    def show(self, page: Page) -> None:
        network, count = self.network, len(self.names)
        page.definitions(
            {
                "Network": self._settings,
                "Weights": network.describe_weights(),
                "Stores": describe_patterns(network.patterns) if count else "no patterns",
            }
        )
        for note in network.training.notes:
            page.line(as_flags(note))
        if self.matrix:
            self._show_matrices(page)
        if not count:
            return
        with page.ending_with(self._show_summary):
            if self._overlaps_fit(page) and self._fits(page, self._show_with_overlaps):
                self._show_with_overlaps(page)
            elif self._fits(page, self._show_with_rivals):
                self._show_with_rivals(page)
            else:
                self._show_weakest(page.most_that_fit(self._show_weakest, count, least=3), page)

    def figure(self) -> "Figure":
        from .figures.weights import plot_weights

        network, (rows, columns) = self.network, self.network.weights_shape
        matrices = self._matrices() if rows * columns <= MOST_ENTRIES else {}
        overlaps = self._overlaps if len(self.names) > bool(matrices) else None
        if not matrices and overlaps is None:
            raise AssocError("This network has too many weights and patterns to draw.")
        first, last = network.layers[0].name, network.layers[-1].name
        sides = ("to neuron", "from neuron") if network.wiring else ("pattern", "cell")
        if first and last and network.turns > 1:
            sides = f"{first.upper()} neuron", f"{last.upper()} neuron"
        caption = f"{self._settings}; {network.describe_weights()}"
        return plot_weights(caption, matrices, sides, overlaps, self.names, self._noun)

    @property
    def _settings(self) -> str:
        return "; ".join([self.network.describe(), *_options(self.network)])

    @property
    def _noun(self) -> str:
        return "target" if self.inspection.dynamics.reverse else "pattern"

    @property
    def _overlaps(self) -> Floats | None:
        return self.inspection.overlaps if len(self.names) ** 2 <= MOST_ENTRIES else None

    def _matrices(self) -> dict[str, Floats]:
        """Return the weight matrices by title. A BAM's Y-to-X matrix is also n x m."""
        wiring, weights = self.network.wiring, self.network.weights
        if wiring is None or (back := wiring.textbook_way_back()) is None:
            return {"Weights": weights}
        return {"Weights from X to Y": weights, "Weights from Y to X": back}

    def _patterns(self) -> list[Record]:
        inspection, classes = self.inspection, self.network.patterns.classes
        return [
            vars(pattern) | ({"class": classes[at]} if classes else {})
            for pattern, at in zip(inspection.patterns, inspection.positions, strict=True)
        ]

    def _fits(self, page: Page, show: Callable[[Page], None]) -> bool:
        """Tell whether a list of all the patterns fits the screen. Beside a matrix, none has to."""
        return self.matrix or (len(self.names) < page.room and page.lines_for(show) <= page.room)

    def _show_with_overlaps(self, page: Page) -> None:
        self._show_overlaps(page)
        self._show_patterns(range(len(self.names)), page, with_rivals=False)

    def _show_with_rivals(self, page: Page) -> None:
        self._show_patterns(range(min(len(self.names), MOST_ROWS)), page)

    def _show_weakest(self, count: int, page: Page) -> None:
        """List the unstable patterns first, and then those with the smallest radius."""
        patterns = self.inspection.patterns
        ranked = sorted(range(len(patterns)), key=lambda at: _firmness(patterns[at]))
        self._show_patterns(ranked[:count], page)
        if count < len(patterns):
            words = f"These are the {count} weakest of {len(patterns):,}. Pipe this for more."
            page.line((words, FAINT))

    def _show_patterns(self, places: Sequence[int], page: Page, with_rivals: bool = True) -> None:
        """List the inspected patterns that are at these places."""
        inspection, stored = self.inspection, self.network.patterns
        shown, positions = [inspection.patterns[at] for at in places], inspection.positions[places]
        rows: list[Record] = [
            {
                "pattern": each.name,
                "class": stored.classes[at] if stored.classes else None,
                "stable": ("yes", GOOD) if each.stable else ("no", BAD),
                "margin": each.margin,
                "energy": each.energy,
                "radius": _radius(each, "≤" if page.has_unicode else "<="),
                "at least": None if each.exhaustive else each.radius_at_least or None,
            }
            for at, each in zip(positions, shown, strict=True)
        ]
        if (
            with_rivals
            and self.network.space.is_discrete
            and len(set(stored.classes or stored.names)) > 1
        ):
            layer = InputLayer(self.network, inspection.dynamics)
            for row, at, (rival,) in zip(rows, positions, layer.rivals(positions, 1), strict=True):
                row["nearest rival"] = stored.names[rival]
                row["overlap"] = f"{np.mean(layer.patterns[at] * layer.patterns[rival]):z.2f}"
        page.gap()
        total = len(inspection.patterns) if len(rows) == MOST_ROWS else 0
        page.table(rows, optional=("energy", "nearest rival", "overlap"), total=total)

    def _show_summary(self, page: Page) -> None:
        patterns, dynamics = self.inspection.patterns, self.inspection.dynamics
        network, stable = self.network, sum(each.stable for each in patterns)
        page.gap()
        if any(each.radius is not None for each in patterns):
            name = network.layers[dynamics.reverse].name
            layer = f" of {name.upper()}" if name else ""
            result = "are always corrected"
            if network.patterns.classes or network.shares_codes:
                result = f"never change the {'class' if network.patterns.classes else 'code'}"
            words = f"Radius: the most flipped cells{layer} that {result}"
            words += f", under {describe_dynamics(network, dynamics)}." if dynamics.update else "."
            if not all(each.exhaustive for each in patterns):
                words += " A bound comes from the smallest failure that an attack found."
            page.line((words, FAINT))
        if others := len(network.patterns) - len(patterns):
            page.line((f"{others:,} more not inspected; --only chooses which.", FAINT))
        worst = ""
        if losable := [each for each in patterns if each.lost_by]:
            weakest = min(losable, key=_firmness)
            flips = counted(len(weakest.lost_by or ()), "flip")
            worst = f" {self._noun.title()} {weakest.name} can be lost to {flips}."
        page.line((f"{stable:,} of {counted(len(patterns), 'pattern')} stable.", "bold"), worst)

    def _overlaps_fit(self, page: Page) -> bool:
        """Tell whether there is a table of overlaps, and it is narrow enough."""
        names = self.names
        width = max(cell_len(printable(name)) for name in names[:MOST_OVERLAPS])
        fits = not page.is_terminal or width + len(names) * (max(width, 5) + 2) <= page.width
        return 1 < len(names) <= MOST_OVERLAPS and fits

    def _show_overlaps(self, page: Page) -> None:
        names = self.names
        page.heading(f"Overlaps between {self._noun}s (1 is equal, -1 is inverse)")
        cells = ([f"{each:z.2f}" for each in row] for row in self.inspection.overlaps)
        page.columns([("", names), *zip(names, cells, strict=True)])

    def _show_matrices(self, page: Page) -> None:
        """Write plain lines, which paste into a file that -w reads."""
        blocks = self._matrices()
        if (wiring := self.network.wiring) and wiring.thresholds.any():
            blocks["Thresholds"] = wiring.textbook_thresholds()[None]
        for title, block in blocks.items():
            values, places = np.unique(block, return_inverse=True)
            texts = np.array(numbers(values.tolist(), figures=6))
            page.heading(title)
            page.matrix(title, texts[places.reshape(block.shape)].tolist())


def _options(network: Network) -> Iterator[str]:
    """Name each option of the rule that is set, as in 'diagonal 0.0' or 'unscaled'."""
    for name, value in network.training.options.items():
        if value is not None and value is not False:
            yield name if value is True else f"{name} {value}"


def _firmness(pattern: InspectedPattern) -> tuple[int, float]:
    """Return a key that sorts the unstable patterns first, and then by radius and margin."""
    return -1 if pattern.radius is None else pattern.radius, pattern.margin or 0


def _radius(pattern: InspectedPattern, at_most: str) -> int | str | None:
    return pattern.radius if pattern.exhaustive else f"{at_most}{pattern.radius}"
