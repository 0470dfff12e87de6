"""What `recall --explain` writes: the formulas, the weights, and each update's arithmetic."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from ...arrays import Cells, Floats, Integers, Numbers
from ...dynamics.kernel import CYCLE
from ...dynamics.trace import NeuronUpdate, first_cycle
from ...errors import AssocError, counted, listed
from ...patterns import shape_text
from ...recall.result import Recall
from ...weights.wiring import Wiring
from ..notation import (
    FEW_NEURONS,
    LARGEST_MATRIX,
    LONGEST_VECTOR,
    Notation,
    figure,
    levels_vector,
    show_thresholds,
    vector,
    weighted_sum,
)
from ..page import Maths, Page
from ..states import neuron_names

FEW_TERMS = 12  # a sum of up to this many is written out, even where the page is too narrow


def suits_a_handout(result: Recall, steps: Integers) -> bool:
    """Tell whether a handout explains by default: for one probe, or a small network."""
    try:
        result.network.check_explainable(result.dynamics, steps)
    except AssocError:
        return False
    return len(result) == 1 or max(layer.size for layer in result.network.layers) <= LARGEST_MATRIX


def working_for(page: Page, result: Recall) -> "Working | Competition":
    """Return what writes the kind of working that the network gives."""
    network = result.network
    if network.explained_by == "scores":
        return Competition(page, result)
    assert network.explained_by == "fields" and network.wiring is not None
    return Working(page, result, network.wiring)


@dataclass(frozen=True)
class Working:
    """The working of a network that has a weight matrix."""

    page: Page
    result: Recall
    wiring: Wiring

    def introduction(self) -> None:
        """Write the formulas, the rule of an update, and the weights."""
        self.page.line(*self._formulas())
        dynamics = self.result.dynamics
        tie = {"plus": "turns on", "minus": "turns off"}.get(dynamics.tie or "", "keeps its state")
        if dynamics.gain:
            formula = "(1 + tanh(2 G (h - t))) / 2" if self.wiring.binary else "tanh(G (h - t))"
            self.page.line(
                "A neuron with threshold t takes ",
                Maths(formula),
                ", where ",
                Maths(f"G = {figure(dynamics.gain)}"),
                ".",
            )
        elif dynamics.update == "metropolis":
            self.page.line(
                "A neuron flips with probability ",
                Maths("min(1, exp(-dE / T))"),
                ". P(on) is the chance that it ends on.",
            )
        elif dynamics.temperature:
            self.page.line("A neuron turns on with the probability shown.")
        else:
            self.page.line(f"A neuron is on above its threshold and off below. On a tie it {tie}.")
        if dynamics.update == "graded":
            self.page.line(
                "In a graded pass it goes only part of the way. Its field less its threshold is "
                "scaled by a gain, added to shares of its last potential, an earlier activation "
                "and the probe, and clipped. E is that of the signs."
            )
        if self._notation:
            self._matrices(self._notation)
        else:
            shape = shape_text(self.result.network.weights_shape)
            self.page.line(f"W is {shape}, too large to write here. See assoc inspect --matrix.")

    def updates(self, probe: int) -> None:
        """Write one probe's updates, down to its rest or to the first state that it repeats."""
        result, updates = self.result, self.result.explain(probe)
        run, is_tanh = result.single_run(probe), bool(result.dynamics.gain)
        if is_tanh:
            start = (1 + run.activations) / 2 if self.wiring.binary else run.activations
            self._state("Start: ", start, None)
        else:
            energy = result.network.energy(result.starts[[probe]])
            self._state("Start: ", run.start, None if energy is None else energy[0])
        if result.network.skips_first_step(run) and not is_tanh:
            self.page.line("One layer is blank, so step 1 leaves the other as it was given.")
        cycle = None
        if result.run.stops[probe] == CYCLE and not is_tanh:
            steps_a_round = result.network.turns if result.dynamics.update == "sync" else 1
            cycle = first_cycle(result.trace(probe).states, steps_a_round)
        shown = [each for each in updates if cycle is None or each.step <= cycle.stop]
        for title, group in groupby(shown, key=self._title):
            self.page.heading(title, 3)
            self._step(probe, list(group))
        if cycle is not None:
            since = f"after step {cycle.start}" if cycle.start else "at the start"
            period = counted(len(cycle), "step")
            self.page.line(f"This is the state {since}, so the run repeats every {period}.")
        elif updates and updates[-1].confirms:
            self.page.line("Nothing changes.")
            self._state("At rest: ", updates[-1].state, updates[-1].energy)

    def _step(self, probe: int, group: Sequence[NeuronUpdate]) -> None:
        """Write the updates under one heading, and the state that they lead to."""
        first, last = group[0], group[-1]
        if any(map(self._is_overruled, group)):
            if self.result.starts[probe].any() and self.wiring.winner_take_all:
                self.page.line("Y's neurons compete: the strongest alone turns on.")
            else:
                self.page.line("The cells that the probe gives stand.")
        self._table(group)
        if not first.confirms and not self._shows_states(first):
            words = "Signs: " if self._is_graded(first) else "Now "
            self._state(words, self._after(group), last.energy)

    def _after(self, group: Sequence[NeuronUpdate]) -> Numbers:
        """Return the state that these updates lead to, or for tanh neurons the activations."""
        if not self.result.dynamics.gain:
            return group[-1].state
        activations = group[-1].inputs.copy()
        for update in group:
            activations[self._position(update)] = update.new
        return activations

    def _position(self, update: NeuronUpdate) -> int:
        return int(self.result.network.layers[update.layer == "y"].cells.start) + update.neuron - 1

    def _vector(self, state: Numbers) -> Maths:
        is_tanh = self.result.dynamics.gain
        return levels_vector(state) if is_tanh else vector(self.result.network, state)

    @property
    def _is_layered(self) -> bool:
        return len(self.wiring.layers) > 1

    @cached_property
    def _notation(self) -> Notation | None:
        """How to write the weights, if they are few enough to be written."""
        if max(self.result.network.weights_shape) > LARGEST_MATRIX:
            return None
        return Notation.of(self.wiring, is_typed=self.result.network.training.custom)

    def _formulas(self) -> Iterator[str]:
        is_symmetric = self.wiring.symmetric
        yield "The field is "
        if self._is_layered:
            back = Maths("h = W y" if is_symmetric else "h = V y")
            yield from (Maths("h = x W"), " for Y and ", back, " for X")
        else:
            yield Maths("h = W s")
            if self.result.network.takes_targets:
                yield from (", with ", Maths("s = (x, y)"))
        if is_symmetric and not self.result.dynamics.gain:
            yield from (", and ", Maths("E = -x W y" if self._is_layered else "E = -s W s / 2"))
            if self.wiring.thresholds.any():
                yield ", plus each threshold times its state"
        yield "."

    def _matrices(self, notation: Notation) -> None:
        names, layers = [*map(Maths, neuron_names(self.result.network))], self.wiring.layers
        rows, columns = names[layers[0]], names[layers[-1]]
        matrices = {"W": notation.weights[layers[0], layers[-1]]}
        if self._is_layered and not self.wiring.symmetric:
            matrices = {"W": notation.weights[layers[1], layers[0]].T, "V": matrices["W"]}
        for letter, matrix in matrices.items():
            self.page.heading("Weights" if letter == "W" else "Weights from Y to X")
            if not notation.is_exact:
                self.page.line("They are shown rounded, and the fields come from the exact ones.")
            cells = [[*map(figure, row)] for row in matrix]
            self.page.matrix(letter, cells, (rows, columns), notation.denominator)
        show_thresholds(self.page, self.wiring)

    def _title(self, update: NeuronUpdate) -> str:
        if update.is_pass:
            way = {"x": "Y to X", "y": "X to Y", None: "all neurons at once"}[
                update.layer if self._is_layered else None
            ]
            return f"Check: {way}" if update.confirms else f"Step {update.step}: {way}"
        if update.confirms:
            return "Check: one more sweep"
        is_steepest = self.result.dynamics.update in ("steepest", "graded")
        return "Steps: the steepest flip each time" if is_steepest else f"Sweep {update.step}"

    def _is_graded(self, update: NeuronUpdate) -> bool:
        return update.is_pass and self.result.dynamics.update == "graded"

    def _is_real(self, update: NeuronUpdate) -> bool:
        """Tell whether the neuron takes any value, so that 0 does not stand for unknown."""
        return self._is_graded(update) or bool(self.result.dynamics.gain)

    def _is_overruled(self, update: NeuronUpdate) -> bool:
        """Tell whether a BAM's first pass set a two-state neuron against its field."""
        excess = update.field - update.threshold
        is_opening = self._is_layered and update.step == 1 and not self._is_real(update)
        return is_opening and excess != 0 and (excess > 0) != (update.new == 1)

    def _shows_states(self, update: NeuronUpdate) -> bool:
        is_short = len(update.state) <= FEW_NEURONS and not self._is_layered
        return is_short and not (update.is_pass or update.confirms)

    def _table(self, group: Sequence[NeuronUpdate]) -> None:
        """Write each sum with its factors if that fits, else as products, else not at all."""
        notation = self._notation
        styles: list[str | None] = ["factors", "tight", "products"] if notation else []
        if not notation or max(len(self._terms(each, notation)[0]) for each in group) > FEW_TERMS:
            styles.append(None)
        for style in styles:
            rows = [self._row(update, style) for update in group]
            needed = sum(2 + max(len(key), *(len(row[key]) for row in rows)) for key in rows[0])
            if needed - 2 <= self.page.width:
                break
        _show_rows(self.page, rows)

    def _terms(self, update: NeuronUpdate, notation: Notation) -> tuple[Floats, Numbers]:
        """Return the weights into a neuron, and what the neurons at their other ends sent."""
        senders = self.wiring.layers[0 if update.layer == "y" else -1]
        return notation.weights[self._position(update), senders], update.inputs[senders]

    def _row(self, update: NeuronUpdate, style: str | None) -> dict[str, str]:
        row: dict[str, str] = {"neuron": Maths(f"{update.layer or 's'}{update.neuron}")}
        if style and (notation := self._notation):
            row["sum"] = weighted_sum(*self._terms(update, notation), notation.denominator, style)
        field = _without_residue(update.field) if self._is_real(update) else update.field
        relation = "<=>"[1 + int(np.sign(field - update.threshold))]
        row["field"] = Maths(f"{figure(field)} {relation} {figure(update.threshold)}")
        if update.probability is not None:
            row["P(on)"] = figure(update.probability)
        takes_zero = self.wiring.binary or self._is_real(update)
        for key, value in (("old", update.old), ("new", update.new)):
            is_unknown = value is None or (value == 0 and not takes_zero)
            row[key] = Maths("?") if is_unknown else figure(_without_residue(value or 0))
        if self._shows_states(update):
            state = self._vector(self._after([update]))
            row["state"] = Maths(state.replace(" ", "")) if style == "tight" else state
        if update.energy is not None and not (update.is_pass or update.confirms):
            row["energy"] = figure(update.energy)
        return row

    def _state(self, words: str, state: Numbers, energy: float | None) -> None:
        letters = "xy" if self._is_layered else "s"
        facts = [
            f"{letter} = {self._vector(state[cells])}"
            for letter, cells in zip(letters, self.wiring.layers, strict=True)
            if cells.stop - cells.start <= LONGEST_VECTOR
        ]
        facts += [] if energy is None else [f"E = {figure(energy)}"]
        parts = [part for fact in facts for part in (", ", Maths(fact))][1:]
        self.page.line(words, *parts or ["a state too long to write"], ".")


@dataclass(frozen=True)
class Competition:
    """The working of a network whose patterns compete: scores, and rounds of inhibition."""

    page: Page
    result: Recall

    def introduction(self) -> None:
        """Say what a score is, and how the contest goes."""
        size = self.result.network.patterns.size
        self.page.line(
            "Each pattern's unit has half that pattern as its weights, and the bias ",
            Maths(f"N/2 = {figure(size / 2)}"),
            ". So its net input, half the dot product plus the bias, counts the cells that match, "
            "and its score is that over N.",
        )
        self.page.line(
            "In each step a unit loses a share of the others' sum, down to 0, until one is left or "
            "the leaders tie."
        )

    def updates(self, probe: int) -> None:
        """Write one probe's scores, and each round of inhibition."""
        start, updates = self.result.starts[probe], self.result.explain(probe)
        scored, *rounds = (list(group) for _, group in groupby(updates, lambda each: each.step))
        if len(start) <= LONGEST_VECTOR:
            self.page.line("Start: ", Maths(f"s = {vector(self.result.network, start)}"), ".")
        self.page.heading("Scores", 3)
        self._scores(start, scored)
        for group in rounds:
            self._round(group)
        last = [scored, *rounds][-1]
        scores = {each.new for each in last} - {0}
        left = [each.pattern or "" for each in last if each.new]
        if len(scores) == 1 and len(left) > 1:
            self.page.line(f"Patterns {listed(left)} tie exactly, which no inhibition can resolve.")

    def _scores(self, start: Cells, updates: Sequence[NeuronUpdate]) -> None:
        network, size, rows = self.result.network, len(start), []
        has_room = 4 * size + 55 <= self.page.width
        for name, cells, update in zip(
            network.patterns.names, network.stored, updates, strict=True
        ):
            product = int(cells.astype(int) @ start)
            terms = f"{weighted_sum(cells, start, 1, 'products')} = " if has_room else ""
            bias, matches = figure(size / 2), figure((product + size) / 2)
            rows.append(
                {
                    "pattern": name,
                    "dot product": Maths(f"{terms}{product}"),
                    "bias": bias,
                    "net input": Maths(f"{product}/2 + {bias} = {matches}"),
                    "score": Maths(f"{matches}/{size} = {figure(update.new)}"),
                }
            )
        _show_rows(self.page, rows)

    def _round(self, updates: Sequence[NeuronUpdate]) -> None:
        total, share = sum(each.old or 0 for each in updates), figure(updates[0].inhibition)
        self.page.heading(f"Step {updates[0].step}: each loses {share} of the others' sum", 3)
        rows = []
        for update in updates:
            old = update.old or 0
            own, others, field, new = (
                figure(value) for value in (old, total - old, update.field, update.new or 0)
            )
            name, loss = update.pattern or "", Maths(f"{own} - ({share})({others})")
            rows.append({"pattern": name, "sum": loss, "field": field, "new score": new})
        _show_rows(self.page, rows)


def _without_residue(value: float) -> float:
    """Return 0 for a value that is only rounding error."""
    return value if abs(value) > 1e-12 else 0.0


def _show_rows(page: Page, rows: Sequence[dict[str, str]]) -> None:
    """Show a table however long it is, as a working with a gap could not be followed."""
    page.columns((key, [row[key] for row in rows]) for key in rows[0])
