"""The report of `assoc train`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress

from ..advice import after_training
from ..errors import as_flags, counted, listed
from ..experiments.checkup import Checkup
from ..nearest.search import closest_pair
from ..network import Network
from ..patterns import shape_text
from ..registry import DEFAULT_MODEL_FOR_CLASSES
from .learning import learning_record, show_learning
from .page import BAD, GOOD, Page, Styled, percent
from .patterns import describe
from .report import Record, Report

Line = tuple[str, str | Styled]

MOST_NAMES, FEW_NAMES = 30, 3  # in one list, and where a screen has no room for so many
COLUMNS = "model rule patterns shape weights_shape stable unstable output stored classes fragile"


@dataclass(frozen=True)
class TrainingReport(Report):
    """What was read, trained, found and written.

    Attributes:
        output: the weight file, or None if a missed gate kept it from being written.
        made_codes: whether the patterns were given one-hot codes, as they had no targets.
        chose_model: whether the model was left to assoc.
        explain: whether to show the working for W.
    """

    network: Network
    checkup: Checkup
    output: str | None
    made_codes: bool = False
    chose_model: bool = False
    explain: bool = False

    @cached_property
    def summary(self) -> Record:
        network, patterns = self.network, self.network.patterns
        names, sample = patterns.names, self.checkup.sample
        # Examples of one class are meant to be close.
        pair = None if patterns.classes or patterns.shades else closest_pair(patterns.cells)
        return {
            "model": network.model,
            "rule": network.training.rule,
            "patterns": len(names),
            "classes": len(set(patterns.classes)) if patterns.classes else None,
            "shape": list(patterns.shape),
            "weights_shape": list(network.weights_shape),
            "stable": int(network.stable.sum()),
            "stored": int(self.checkup.stored.sum()),
            "unstable": list(compress(names, ~network.stable)),
            "fragile": list(compress(names, self.checkup.fragile)),
            "all_flips_tried": self.checkup.all_flips_tried,
            "recalled_from": self._recalled_from(),
            "sample": sample
            and {key: getattr(sample, key) for key in ("noise", "rate", "ceiling")},
            "closest": pair and {"names": [names[pair[0]], names[pair[1]]], "distance": pair[2]},
            "advice": [*map(as_flags, after_training(network, self.checkup))],
            "output": self.output,
        }

    def _recalled_from(self) -> Record | None:
        """Count the pairs that a clean X recalls, and a clean Y."""
        counts = self.checkup.held.sum(axis=1).tolist()
        return dict(zip("xy", counts, strict=True)) if self.network.takes_targets else None

    def record(self) -> Record:
        return self.summary | ({"working": learning_record(self.network)} if self.explain else {})

    def rows(self) -> list[Record]:
        summary = self.summary
        shapes = {key: shape_text(summary[key]) for key in ("shape", "weights_shape")}
        return [{key: summary[key] for key in COLUMNS.split()} | shapes]

    def show(self, page: Page) -> None:
        if self.explain:
            show_learning(page, self.network)
            page.heading("Result")
            page.scroll()

        def show(names: int, page: Page) -> None:
            page.definitions(dict(self._lines(names)))

        fits = page.lines_for(partial(show, MOST_NAMES)) <= page.room
        show(MOST_NAMES if fits else FEW_NAMES, page)

    def _lines(self, names: int) -> Iterator[Line]:
        network, summary = self.network, self.summary
        if summary["patterns"]:
            yield "Read", self._what_was_read()
        is_for_classes = self.chose_model and network.model == DEFAULT_MODEL_FOR_CLASSES
        yield "Trained", network.describe() + (", as there are classes" if is_for_classes else "")
        yield "Weights", network.describe_weights()
        if defaults := ", ".join(_defaults(network)):
            yield "Recall", defaults
        if summary["patterns"]:
            yield from self._verdicts(names)
        if closest := summary["closest"]:
            first, second = closest["names"]
            yield "Closest", f"{first} and {second}, {counted(closest['distance'], 'cell')} apart"
        if summary["advice"]:
            yield "Note", " ".join(summary["advice"])
        yield "Wrote", self.output or ("nothing, as --require was missed", BAD)

    def _what_was_read(self) -> str:
        patterns = self.network.patterns
        if not self.made_codes:
            return describe(patterns)
        words = describe(patterns.without_targets())
        return f"{words}; there are no targets, so each gets a one-hot code"

    def _verdicts(self, names: int) -> Iterator[Line]:
        summary, is_paired = self.summary, self.network.takes_targets
        noun = "pair" if is_paired else "pattern"
        verdict = f"{summary['stable']:,} of {counted(summary['patterns'], noun)} stable"
        held = self.checkup.held
        is_as_stable = (held == self.network.stable).all()
        if not is_as_stable:
            verdict += f"; X leads to Y in {held[0].sum():,}"
        elif is_paired:
            verdict += ", in both directions"
        if idle := held[0].sum() - summary["stored"]:
            verdict += f", but {idle:,} with no error corrected"
        if not is_as_stable:
            verdict += f"; Y leads back to X in {held[1].sum():,}"
        yield "Checked", (verdict, GOOD if summary["stored"] == summary["patterns"] else BAD)
        if not is_as_stable:
            for side, recalled in zip("XY", held, strict=True):
                if missed := list(compress(self.network.patterns.names, ~recalled)):
                    yield f"Not from {side}", listed(missed, names)
        elif summary["unstable"]:
            yield "Unstable", listed(summary["unstable"], names)
        if fragile := dict.fromkeys(summary["fragile"]):
            words = f"{noun}{'s' if len(fragile) > 1 else ''} {listed(fragile, names)}"
            if not summary["all_flips_tried"] and len(summary["fragile"]) < held[0].sum():
                words += ", and perhaps others"
            yield "Fragile", f"one flip can lose {words}"
        if sample := self.checkup.sample:
            damage = "flips" if self.network.space.is_discrete else "salt and pepper"
            score = f"{percent(sample.rate)} of {sample.probes} probes"
            words = f"{score} recalled from {sample.noise:.0%} {damage}"
            if sample.ceiling is not None:
                words += f"; ceiling {percent(sample.ceiling)}"
            yield "Sampled", words


def _defaults(network: Network) -> Iterator[str]:
    """Say how it recalls, where that is a saved property of the network."""
    update, tie, wiring = network.training.update, network.training.tie, network.wiring
    if update:
        yield f"{update} updates"
    if tie:
        yield "ties kept" if tie == "keep" else f"ties to {tie}"
    if wiring and wiring.winner_take_all and update in (None, "steepest"):
        yield "winner-take-all in Y"
