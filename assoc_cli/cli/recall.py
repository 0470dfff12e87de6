"""`assoc recall`: open the network, gather the probes, run them, and show the result."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ..errors import AssocError, counted, flag_for, listed
from ..report import HANDOUTS
from .command import Options, command
from .inputs import is_typed_matrix, open_network, read_files, typed_activations, typed_patterns
from .options import CORRUPTION, DAMAGE, DYNAMICS, FORMATS, READING, choice, figure
from .output import Gate, emit, note, progress, save_patterns

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ..arrays import Integers
    from ..network import Network
    from ..patterns import Patterns
    from ..recall.result import Recall
    from ..report.recall import RecallReport

OTHER_PROBES = ("state", "y_state", "random", "mask")
RUNNING = (*DYNAMICS, "temperature", "gain", "clamp")
SCORING = ("expect", "no_expect", "reject")
SHOWING = ("every", "explain", "watch", "numbers", "plot", "output", "force")
COMMONLY_SHOWN = ("trace", "explain", "plot")
FOLLOWING = ("trace", "every", "explain", "watch", "plot")


@command(
    examples=(
        "assoc recall --noise 0.2",
        "assoc recall --only A --erase 0.5 --update async --every 20",
        "assoc recall --only A --flips 2 --update sequential --explain",
        "assoc recall letters.yaml --noise 0.1 --require 1 --format json",
    ),
    common=("probes", "weights", "state", "noise", "erase", "only", *COMMONLY_SHOWN, "require"),
    more=(*OTHER_PROBES, *CORRUPTION, *RUNNING, "reverse", *DAMAGE, *SCORING, *SHOWING, *READING),
    adapted={
        "state": 'Type a probe, as in "1 -1 ? 1". Repeat for more.',
        "y_state": "Type a BAM's Y side, with a probe or alone.",
        "random": "Start from this many random states.",
        "output": "Write the final states to a pattern file, or a folder of PNGs.",
        "plot": {"kind": figure(".gif"), "help": "Also draw a figure: .png, .svg, .pdf or .gif."},
        "format": {
            "kind": choice("KIND", *FORMATS, "patterns"),
            "help": "Print a table (default), json, csv, markdown, latex or patterns.",
        },
    },
)
def run(options: Options) -> None:
    """Present probes to a network, and show what each one settles to."""
    import numpy as np

    from ..advice import after_recall
    from ..network import damage

    gate = Gate(options.require)
    _refuse_what_would_be_ignored(options)
    intact = open_network(options)
    network = damage(intact, **options.pick(*DAMAGE, "seed"))
    if not network.space.is_discrete and options.format not in ("json", "csv"):
        options.refuse("to a table of real values", "numbers")
    presented = _presented(options, network)
    recall = partial(
        network.recall,
        **presented,
        **options.pick("only", "reject", *CORRUPTION, *RUNNING),
        expect=_expected(options, network),
    )
    if options.temperature and options.max_steps and options.given(*FOLLOWING):
        # Under a temperature every run takes `max_steps`, so refuse too long a trace before it.
        first = recall(max_steps=1)
        _report(options, first, np.full(len(first), options.max_steps))
    with progress(options, "Recalling"):
        result = recall()
    note(options, *result.probes.notes)
    if options.require is not None:
        _check_judged(result)

    is_as_read = bool(options.probes) and not (options.noise or options.flips)
    # Whoever damages a network means to see it fail, and needs no advice.
    advice = after_recall(result, from_files=is_as_read) if network is intact else []
    _show(options, result, advice)
    has_classes = network.patterns.classes is not None
    gate.judge(result.rate or 0, "The accuracy" if has_classes else "The share recalled")


def _refuse_what_would_be_ignored(options: Options) -> None:
    if options.output is None:
        options.refuse("without -o", "force")
    if options.expect is not None:
        options.refuse("together with --expect", "no_expect")
    if options.probes:
        options.refuse("together with probe files", "random", "state")
    else:  # only a mask and a typed matrix are left to be read
        used = ["shape", "ink", "encoding"] if options.mask else []
        used += ["encoding"] if is_typed_matrix(options.weights) else []
        options.refuse("without probe files", *READING, but=used)
    if options.state:
        options.refuse("together with --state", "random")

    steps = () if options.plot else ("trace", "every")
    where = f"to --format {options.format}"
    if options.format == "patterns":
        options.refuse(where, "explain", "numbers", *steps)
    elif options.format == "csv" and options.explain:
        options.refuse(f"{where} with --explain", *steps)
    if options.format not in (None, "table"):
        options.refuse(where, "watch")
    if options.watch and not sys.stdout.isatty():
        raise AssocError(
            "--watch plays in a terminal, and the output is not one. "
            "Use --trace, or --plot recall.gif."
        )


def _presented(options: Options, network: "Network") -> dict[str, Any]:
    """Return the `probes`, `y`, `mask` and `reverse` of `Network.recall`."""
    from ..noise import Purpose, random_patterns

    if not network.takes_targets:
        options.refuse("to a network that is not a BAM", "y_state")
    is_y_alone = bool(options.y_state) and not options.given("probes", "state", "random")
    reverse = options.reverse or is_y_alone
    own = network.presented(reverse)
    like = network.patterns if options.y_state else own
    mask = _read_mask(options, own) if options.mask and not options.probes else None
    probes: Patterns | ArrayLike | None
    if options.probes:
        has_targets = network.takes_targets and not options.y_state
        more = {"mask": options.mask, "targets": has_targets, "all_variables": True}
        probes = read_files(options, options.probes, like=like, **more)
        if options.mask:
            _note_unknown(options, probes)
    elif options.random is not None:
        seed = options.seed
        probes = random_patterns(options.random, like.shape, seed=seed, purpose=Purpose.STARTS)
    else:  # with none typed either, the network presents its stored patterns
        probes = _typed(options, "state", network) if options.state else None
    y = _typed(options, "y_state", network) if options.y_state else None
    return {"probes": probes, "y": y, "mask": mask, "reverse": reverse}


def _typed(options: Options, name: str, network: "Network") -> "Patterns | ArrayLike":
    texts, flag = getattr(options, name), flag_for(name)
    if activations := typed_activations(texts, [layer.size for layer in network.layers]):
        if options.gain or not network.space.is_discrete:
            return activations
        if any(0 < abs(value) < 1 for vector in activations for value in vector):
            raise AssocError(f"{flag} has a fraction, which only tanh neurons take. Add --gain.")
    typed = typed_patterns(texts, flag, binary=network.is_binary)
    if all(typed.size != layer.size for layer in network.layers):
        takes = " and ".join(
            f"{layer.size:,} in {layer.name.upper()}" if layer.name else f"{layer.size:,}"
            for layer in network.layers
        )
        raise AssocError(
            f"{flag} has {counted(typed.size, 'cell')}, but the network takes {takes}."
        )
    return typed


def _read_mask(options: Options, own: "Patterns") -> "Patterns":
    from ..formats.read import read_mask

    mask = read_mask(options.mask, own, **options.pick("shape", "ink", "encoding"))
    note(options, *mask.notes)
    _note_unknown(options, replace(mask, cells=mask.cells.clip(-1, 0)))
    return mask


def _note_unknown(options: Options, masked: "Patterns") -> None:
    counts = masked.shades.unknown_counts() if masked.shades else (masked.cells == 0).sum(axis=1)
    span = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
    note(options, f"{options.mask} makes {span} of {masked.size:,} cells unknown.")


def _expected(options: Options, network: "Network") -> list[str] | bool | None:
    if options.no_expect:
        return False
    whole = options.settings("expect")["expect"]  # a name may hold a comma
    return [whole] if whole and whole in network.patterns else options.expect


def _check_judged(result: "Recall") -> None:
    if not len(result.network.patterns):
        raise AssocError("--require has nothing to judge by, as this network stores no patterns.")
    pairs = zip(result.probes.names, result.expected, strict=True)
    if unknown := [name for name, aim in pairs if aim is None]:
        raise AssocError(
            f"--require cannot judge {listed(unknown)}, as any answer would pass. Name each probe "
            "after its stored pattern, put it in a folder of its class, or give --expect."
        )


def _report(
    options: Options, result: "Recall", steps: "Integers", advice: Sequence[str] = ()
) -> "RecallReport":
    """Make the report that the options ask for. Refuse if runs of these `steps` would not fit."""
    from ..report.recall import RecallReport
    from ..report.recall.working import suits_a_handout

    trace = options.trace or (options.every is not None and not options.watch)
    is_worked = options.format in HANDOUTS and not trace and suits_a_handout(result, steps)
    explain = options.explain or is_worked
    report = RecallReport(
        result, trace, options.every, explain, options.numbers, advice, options.watch
    )
    report.check(options.format or "table", steps, is_drawn=bool(options.plot))
    return report


def _show(options: Options, result: "Recall", advice: list[str]) -> None:
    report = _report(options, result, result.steps, advice)
    notes = save_patterns(options, result.restored) if options.output else []
    if options.watch:
        from ..report.recall.watch import watch

        watch(result, options.every, options.numbers)
    emit(options, report, _settings(options, result))
    note(options, *notes)
    if advice and options.format not in (None, "table", *HANDOUTS):
        note(options, " ".join(advice))
    if options.format == "patterns":
        from ..formats.write import dropped

        note(options, *dropped(result.restored, "patterns"))


def _settings(options: Options, result: "Recall") -> dict[str, Any]:
    from ..report.report import network_settings

    return {
        **network_settings(result.network),
        **options.settings("weights", "probes", "noise", "only", "every"),
        **vars(result.dynamics),
        **options.settings(*OTHER_PROBES, *CORRUPTION, *SCORING, *DAMAGE, *READING),
    }
