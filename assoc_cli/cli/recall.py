"""The `assoc recall` command."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from ..errors import AssocError, listed
from . import values
from .inputs import Reading, is_typed, open_network
from .options import (
    DAMAGING,
    DEFAULT_WEIGHTS,
    OUTPUT,
    RUNNING,
    Asymmetric,
    Force,
    Noise,
    Only,
    Order,
    Reverse,
    Running,
    Temperature,
    Weights,
    files,
    option,
    refuse,
)
from .output import FIGURES, Gate, Output, check_plot
from .probes import Corrupting, Presenting
from .saving import save_patterns
from .states import AsNumbers

if TYPE_CHECKING:
    from ..recall.result import Recall

EXAMPLES = [
    "assoc recall --noise 0.2",
    "assoc recall --only A --erase 0.5 --update async --every 20",
    "assoc recall --only A --flips 2 --update sequential --explain",
    "assoc recall letters.yaml --noise 0.1 --require 1 --format json",
]

SHOWING, SCORING = "Showing the way", "Scoring"
HANDOUTS = ("markdown", "latex")


@dataclass(frozen=True)
class RecallRunning(Running):
    """The dynamics, with those that only `recall` takes."""

    order: Order = None
    temperature: Temperature = None
    clamp: Annotated[bool, option("Never change a known cell.", "--clamp", panel=RUNNING)] = False
    reverse: Reverse = False


@dataclass(frozen=True)
class Damaging:
    """What is done to the network first."""

    cut: Annotated[
        float | None, option("Cut this share of the links.", metavar="SHARE", panel=DAMAGING)
    ] = None
    weight_noise: Annotated[
        float | None, option("Add noise of this many typical weights.", metavar="X", panel=DAMAGING)
    ] = None
    asymmetric: Asymmetric = False


@dataclass(frozen=True)
class Scoring:
    """What counts as the right answer."""

    expect: Annotated[
        str | None,
        option("Expect this pattern or class of every probe.", metavar="NAME", panel=SCORING),
    ] = None
    no_expect: Annotated[
        bool, option("Take a probe's name to say nothing.", "--no-expect", panel=SCORING)
    ] = False
    reject: Annotated[
        float | None,
        option("Reject a result further than this from its probe.", metavar="SHARE", panel=SCORING),
    ] = None

    def keywords(self) -> dict[str, Any]:
        """Return the `expect` and `reject` of `Network.recall`."""
        refuse("together with --expect", no_expect=self.no_expect and self.expect is not None)
        return {"expect": False if self.no_expect else self.expect, "reject": self.reject}


@dataclass(frozen=True)
class Showing:
    """How much of each probe's way is shown, besides --trace."""

    explain: Annotated[
        bool, option("Show the working: W, and each update's sum.", "--explain", panel=SHOWING)
    ] = False
    watch: Annotated[bool, option("Play it in the terminal.", "--watch", panel=SHOWING)] = False
    every: Annotated[
        int | None, option("Trace every K-th single-neuron update.", metavar="K", panel=SHOWING)
    ] = None
    plot: Annotated[
        str | None, option("Also draw it: .png, .svg, .pdf or .gif.", metavar="FILE", panel=SHOWING)
    ] = None


@dataclass(frozen=True)
class RecallOutput(Output):
    """Where the results go, and in what form."""

    format: Annotated[
        Literal["table", "json", "csv", "patterns", "markdown", "latex"] | None,
        option(
            "Print a table, json, csv or patterns, or the working in markdown or latex.",
            metavar="KIND",
            panel=OUTPUT,
        ),
    ] = None  # type: ignore[assignment]
    numbers: AsNumbers = False
    output: Annotated[
        str | None,
        option(
            "Write the final states to a pattern file, or a folder of PNGs.",
            "--output",
            "-o",
            metavar="PATH",
            panel=OUTPUT,
        ),
    ] = None
    force: Force = False


def command(
    *,
    probes: Annotated[
        list[str] | None, files("Files or folders; - is stdin. By default, the stored patterns.")
    ] = None,
    weights: Weights = None,
    noise: Noise = None,
    only: Only = None,
    trace: Annotated[bool, option("Show every step of every probe.", "--trace")] = False,
    require: Annotated[
        float | None, option("Exit 1 unless this share is right.", metavar="SHARE")
    ] = None,
    corrupting: Corrupting,
    presenting: Presenting,
    running: RecallRunning,
    showing: Showing,
    scoring: Scoring,
    damaging: Damaging,
    reading: Reading,
    out: RecallOutput,
) -> None:
    """Run probes to rest, and show how each one got there."""
    from ..advice import after_recall
    from ..network import damage
    from ..report.report import network_settings

    gate = Gate(require)
    _check_display(trace, showing, out)
    if not probes:
        _check_reading(reading, weights, presenting)
    intact = open_network(weights, reading.encoding)
    network = damage(intact, **vars(damaging), seed=running.seed)
    reverse = running.reverse or (presenting.is_y_alone(probes) and network.takes_targets)
    given = presenting.read(probes, network, reading, out, reverse=reverse, seed=running.seed)
    dynamics: dict[str, Any] = vars(running) | {"reverse": reverse}
    dynamics["order"] = values.whole_numbers("--order", running.order)
    with out.progress("Recalling"):
        result = network.recall(
            **given,
            only=values.names(only),
            noise=noise,
            **vars(corrupting),
            **dynamics,
            **scoring.keywords(),
        )
    out.notes(result.probes.notes)
    if require is not None:
        _check_judged(result)
    is_as_read = bool(probes) and not (noise or corrupting.flips)
    # Whoever damages a network means to see it fail, and needs no advice.
    advice = after_recall(result, from_files=is_as_read) if network is intact else []

    settings = network_settings(network) | {"weights": weights or DEFAULT_WEIGHTS}
    settings |= {"probes": probes, "noise": noise, "only": only, "every": showing.every}
    for group in (result.dynamics, presenting, corrupting, scoring, damaging, reading):
        settings |= vars(group)
    _present(result, trace, showing, out, advice, settings)
    has_classes = network.patterns.classes is not None
    gate.judge(result.rate or 0, "The accuracy" if has_classes else "The share recalled")


def _check_display(trace: bool, showing: Showing, out: RecallOutput) -> None:
    """Refuse, before the work, each option that the chosen output would ignore."""
    check_plot(showing.plot, (*FIGURES, ".gif"))
    refuse("without -o", force=out.force and out.output is None)
    steps = {"trace": trace, "every": showing.every} if showing.plot is None else {}
    where = f"to --format {out.format}"
    if out.format == "patterns":
        refuse(where, explain=showing.explain, numbers=out.numbers, **steps)
    elif out.format == "csv" and showing.explain:
        refuse(f"{where} with --explain", **steps)
    if showing.watch:
        refuse(where, watch=out.format not in (None, "table"))
        if not sys.stdout.isatty():
            raise AssocError(
                "--watch plays in a terminal, and the output is not one. "
                "Use --trace, or --plot recall.gif."
            )


def _check_reading(reading: Reading, weights: str | None, presenting: Presenting) -> None:
    """With no probe files, only a mask and a typed matrix are left to be read."""
    used = {"shape", "ink", "encoding"} if presenting.mask else set()
    used |= {"encoding"} if is_typed(weights) else set()
    refuse("without probe files", **{k: v for k, v in vars(reading).items() if k not in used})


def _check_judged(result: "Recall") -> None:
    if not len(result.network.patterns):
        raise AssocError("--require has nothing to judge by, as this network stores no patterns.")
    pairs = zip(result.probes.names, result.expected, strict=True)
    if unknown := [name for name, aim in pairs if aim is None]:
        raise AssocError(
            f"--require cannot judge {listed(unknown)}, as any answer would pass. Name each probe "
            "after its stored pattern, put it in a folder of its class, or give --expect NAME."
        )


def _present(
    result: "Recall",
    trace: bool,
    showing: Showing,
    out: RecallOutput,
    advice: list[str],
    settings: dict[str, Any],
) -> None:
    from ..report.recall import RecallReport

    trace = trace or (showing.every is not None and not showing.watch)
    explain = showing.explain or (out.format in HANDOUTS and not trace)
    if explain:
        result.network.check_explainable(result.dynamics, result.steps)
    if out.output is not None:
        out.notes(save_patterns(result.restored, out.output, force=out.force))
    if showing.watch:
        from ..report.recall.watch import watch

        watch(result, showing.every, out.numbers)
    report = RecallReport(result, trace, showing.every, explain, out.numbers, advice, showing.watch)
    out.emit(report, settings, showing.plot)
    if advice and out.format not in (None, "table"):
        out.notes([" ".join(advice)])
    if out.format == "patterns":
        from ..formats.write import dropped

        out.notes(dropped(result.restored, "patterns"))
