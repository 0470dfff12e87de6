"""The report of `assoc attractors`."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING

from ..arrays import NONE, Cells
from ..errors import counted
from ..experiments.attractors import Attractor, Landscape, Transitions, has_hidden_steps
from ..network import Network
from .bitmaps import TALLEST, Gallery, Picture
from .page import BAD, FAINT, GOOD, MOST_ROWS, ODD, Page, small_percent
from .report import Record, Report
from .states import LONGEST_INLINE, inline_state, number_glyphs, state_fields
from .words import describe_run, layers_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_LISTED, MOST_DRAWN = 60, 16
TALLEST_IN_BRIEF = 8  # lines in a picture, where the screen is too small for everything
DETAILS = 47  # columns that a row needs beside its state
STYLES = {"stored": GOOD, "fixed": "", "spurious": BAD}
STEPS = {"steepest": "one flip", "sequential": "one sweep", "sync": "one parallel update"}


@dataclass(frozen=True)
class AttractorReport(Report):
    """A landscape, with its states as symbols or as `numbers`."""

    landscape: Landscape
    numbers: bool = False

    @property
    def network(self) -> Network:
        return self.landscape.network

    def record(self) -> Record:
        landscape = self.landscape
        rows = [self._fields(each, flat=False) for each in landscape.attractors]
        for row, each in zip(rows, landscape.attractors, strict=True):
            if each.kind == "cycle":
                states = [state_fields(self.network, state, self.numbers) for state in each.states]
                for layer, key in zip(states[0], ("cycle", "cycle_y"), strict=False):
                    row[key] = [state[layer] for state in states]
        record = {"summary": self._summary, "attractors": rows}
        if landscape.transitions:
            record["transitions"] = self._transitions(landscape.transitions, flat=False)
        return record

    def rows(self) -> list[Record]:
        if self.landscape.transitions:
            return self._transitions(self.landscape.transitions, flat=True)
        return [
            self._fields(each, flat=True) | {"cycle": self._cycle_text(each)}
            for each in self.landscape.attractors
        ]

    def show(self, page: Page) -> None:
        landscape, wiring = self.landscape, self.network.wiring
        page.heading(f"Attractors: {self._settings}", level=1)
        if wiring and not wiring.symmetric:
            page.line("The weights are asymmetric, so there is no energy.")
        page.gap()
        if landscape.transitions:
            self._show_transitions(page, landscape.transitions)
        with page.ending_with(self._show_summary):
            if not landscape.attractors:
                return
            if landscape.transitions or page.lines_for(self._show_attractors) <= page.room:
                self._show_attractors(page)
            else:
                self._show_what_fits(page)

    def figure(self) -> "Figure":
        from .figures.basins import MOST_BARS, Basin, plot_basins

        landscape, found = self.landscape, self.landscape.attractors
        basins = [
            Basin(
                [_kind(each), *filter(None, [each.name])],
                each.kind,
                [Picture("", layers_of(self.network, state)) for state in each.states[:4]],
                each.basin / landscape.starts,
            )
            for each in found[:MOST_BARS]
        ]
        title = "Basins of attraction" if found else "No start came to rest within the step limit"
        if len(found) > len(basins):
            title = f"The {len(basins)} largest of {len(found):,} basins of attraction"
            title += "" if landscape.exhaustive else " that were found"
        return plot_basins(basins, landscape.shares, title, f"{self._settings}; {self._starts}")

    # For programs

    @cached_property
    def _summary(self) -> Record:
        landscape, wiring = self.landscape, self.network.wiring
        cycles = sum(each.kind == "cycle" for each in landscape.attractors)
        return {
            "starts": landscape.starts,
            "exhaustive": landscape.exhaustive,
            "fixed_points": len(landscape.attractors) - cycles,
            "cycles": cycles,
            "unsettled": landscape.unsettled,
            "shares": landscape.shares,
            "symmetric": wiring and wiring.symmetric,
        }

    def _class_of(self, attractor: Attractor) -> str | None:
        classes, position = self.network.patterns.classes, attractor.position
        return classes[position] if classes and position is not None else None

    def _fields(self, attractor: Attractor, flat: bool) -> Record:
        fields = state_fields(self.network, attractor.states[0], self.numbers, flat=flat) | {
            "kind": attractor.kind,
            "name": attractor.name,
            "period": len(attractor.states),
            "energy": attractor.energy,
            "basin": attractor.basin,
            "share": attractor.basin / self.landscape.starts,
        }
        if self.network.patterns.classes:
            fields["class"] = self._class_of(attractor)
        return fields

    def _cycle_text(self, attractor: Attractor) -> str | None:
        """Write a cycle for one CSV field, with '>' between states and '|' between layers."""
        if attractor.kind != "cycle":
            return None
        states = (
            state_fields(self.network, state, self.numbers, flat=True).values()
            for state in attractor.states
        )
        return " > ".join(
            " | ".join(layer if self.numbers else " ".join(layer) for layer in layers)
            for layers in states
        )

    def _transitions(self, table: Transitions, flat: bool) -> list[Record]:
        written = partial(state_fields, self.network, numbers=self.numbers, flat=flat)
        return list(_transition_rows(table, written, first=0))

    # For people

    @property
    def _settings(self) -> str:
        return describe_run(self.network, self.landscape.dynamics)

    @property
    def _starts(self) -> str:
        landscape, name = self.landscape, self.network.layers[0].name
        layer = f" of {name.upper()}" if name else ""
        if landscape.exhaustive:
            return f"all {landscape.starts:,} starts{layer}"
        return counted(landscape.starts, "random start") + layer

    def _show_transitions(self, page: Page, table: Transitions) -> None:
        if self.network.patterns.size > LONGEST_INLINE:
            page.line("The states are too long for a table; --format csv has the transitions.")
        else:
            written = partial(inline_state, self.network, numbers=self.numbers)
            rows = list(islice(_transition_rows(table, written, first=1), MOST_ROWS))
            page.table(rows, total=len(table.start))
            page.line((self._explain_next(), FAINT))
        page.gap()

    def _explain_next(self) -> str:
        dynamics, is_paired = self.landscape.dynamics, self.network.takes_targets
        if has_hidden_steps(dynamics):
            return "Next is where the run ends, as its steps hold more than a state shows."
        step = STEPS[dynamics.update or ""]
        if is_paired and self.network.turns == 1:
            return f"The start is X, with y unknown. Next is X after {step}."
        if is_paired:
            return f"The start is X, with the y that answers it. Next is X after {step}."
        return f"Next is the state after {step}."

    def _show_attractors(self, page: Page) -> None:
        """List the largest basins, after their pictures if the states are too long for a row."""
        if not self._fits_a_row(page):
            found = self.landscape.attractors[:MOST_LISTED]
            self._draw(page, [(f"{rank}:", each) for rank, each in enumerate(found, 1)], TALLEST)
        self._list(page, MOST_ROWS if self.landscape.transitions else MOST_LISTED)

    def _show_what_fits(self, page: Page) -> None:
        """Show as many of the largest basins as fit the screen, as rows or else as pictures."""
        found, starts = self.landscape.attractors, self.landscape.starts
        tallest = min(max(page.room - 3, 2), TALLEST_IN_BRIEF)

        def show(count: int, page: Page) -> None:
            if self._fits_a_row(page):
                self._list(page, count)
                return
            which = "The largest basins" if count < len(found) else "The basins"
            minus = " (- is an inverse)" * any(each.kind == "inverse" for each in found[:count])
            page.line((f"{which}, by share of starts{minus}. Pipe this for a table.", FAINT))
            shares = [(small_percent(each.basin / starts), each) for each in found[:count]]
            self._draw(page, shares, tallest)

        show(page.most_that_fit(show, min(len(found), MOST_DRAWN)), page)

    def _list(self, page: Page, count: int) -> None:
        found, is_inline = self.landscape.attractors, self._fits_a_row(page)
        rows = [
            row
            for at, each in enumerate(found[:count])
            for row in self._table_rows(at, each, is_inline)
        ]
        total = sum(len(each.states) for each in found) if is_inline else len(found)
        page.table(rows, optional=("share", "name"), total=total)
        page.gap()

    def _fits_a_row(self, page: Page) -> bool:
        state = self.landscape.attractors[0].states[0]
        texts = list(inline_state(self.network, state, self.numbers).values())
        if None in texts[: len(self.network.layers)]:
            return False
        return not page.is_terminal or len("".join(filter(None, texts))) <= page.width - DETAILS

    def _table_rows(self, place: int, attractor: Attractor, is_inline: bool) -> Iterator[Record]:
        """Yield an attractor's details, and if its states are inline, a row for each of them."""
        energies = self.network.energy(attractor.states)
        details = {
            "": place + 1,
            "kind": (_kind(attractor), STYLES.get(attractor.kind, ODD)),
            "name": attractor.name,
            "class": self._class_of(attractor),
            "basin size": attractor.basin,
            "share": small_percent(attractor.basin / self.landscape.starts),
        }
        for at, state in enumerate(attractor.states[: MOST_ROWS if is_inline else 1]):
            layers = inline_state(self.network, state, self.numbers) if is_inline else {}
            energy = None if energies is None else float(energies[at])
            yield {"": None, **layers, "energy": energy} | details
            details = dict.fromkeys(details)

    def _draw(self, page: Page, marked: Sequence[tuple[str, Attractor]], tallest: int) -> None:
        """Draw attractors, each under its mark and its name, with every state of a cycle."""
        network, pictures = self.network, list[Picture]()
        shapes = [layer.shape for layer in network.layers]
        is_short_vector = all(rows == 1 and columns <= page.width for rows, columns in shapes)
        for mark, each in marked:
            if len(pictures) >= (MOST_ROWS if is_short_vector else MOST_DRAWN):
                break
            for at, state in enumerate(each.states[: 4 * MOST_DRAWN], 1):
                name = f"cycle {at}/{len(each.states)}" if each.kind == "cycle" else _name(each)
                pictures.append(Picture(f"{mark} {name}", layers_of(network, state)))
        titles = min(15, max(len(each.title) for each in pictures))
        glyphs = number_glyphs(network) if self.numbers else None
        Gallery(page, shapes, 4, titles, glyphs, tallest).show(pictures)

    def _show_summary(self, page: Page) -> None:
        landscape, summary = self.landscape, self._summary
        counts = Counter(each.kind for each in landscape.attractors)
        page.table(
            [
                {
                    "kind": (kind if counts[kind] else "met the step limit", STYLES.get(kind, ODD)),
                    "attractors": counts.get(kind),
                    "share of starts": small_percent(share),
                }
                for kind, share in summary["shares"].items()
            ]
        )
        page.gap()
        if not landscape.exhaustive:
            error = math.ceil(1000 * 0.5 / math.sqrt(landscape.starts)) / 10
            words = f"Small basins can be missed. A share's standard error is at most {error:g}"
            page.line((f"{words} points.", FAINT))
        page.line(
            (counted(summary["fixed_points"], "fixed point"), "bold"),
            f" and {counted(summary['cycles'], 'cycle')}, from {self._starts}.",
        )


def _transition_rows(
    table: Transitions, written: Callable[[Cells], Record], first: int
) -> Iterator[Record]:
    """Yield the state table's rows, with the attractors numbered from `first`."""
    for row, reached in enumerate(table.attractor.tolist()):
        start = written(table.start[row])
        yield {"start": start.pop("state"), **start} | {
            "next": written(table.next[row])["state"],
            "energy": None if table.energy is None else float(table.energy[row]),
            "attractor": None if reached == NONE else first + reached,
        }


def _kind(attractor: Attractor) -> str:
    return f"{len(attractor.states)}-cycle" if attractor.kind == "cycle" else attractor.kind


def _name(attractor: Attractor) -> str:
    """Name a fixed point in short: 'A', its inverse '-A', a mixture '+A-B+C', or 'spurious'."""
    return ("-" if attractor.kind == "inverse" else "") + (attractor.name or attractor.kind)
