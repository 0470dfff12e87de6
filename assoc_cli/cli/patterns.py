"""`assoc patterns`: read or make patterns, change them, and show or write them."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import AssocError, flag_for
from .command import Options, command
from .inputs import random_set, read_selected, select
from .options import CORRUPTION, FORMATS, PAIRING, READING, choice
from .output import draw, emit, keep_files, note, save_patterns

if TYPE_CHECKING:
    from ..patterns import Patterns

SOURCES = ("patterns", "random", "on", "text", "font")
CHANGES = (*CORRUPTION, "only", "invert", "mix", *PAIRING, *READING)


@command(
    examples=(
        "assoc patterns digits.yaml",
        "assoc patterns letters.yaml --noise 0.1 -o probes.txt",
        "assoc patterns --text HELO --shape 12x9 --format yaml",
    ),
    common=("patterns", "output", "only", "noise", "invert", "mix", "random", "text"),
    more=(*SOURCES, *CHANGES, "plot", "force", "seed"),
    adapted={
        "format": {
            "kind": choice("KIND", *FORMATS, "patterns", "yaml"),
            "help": "Print a table (default), patterns, yaml, json, csv, markdown or latex.",
        },
    },
)
def run(options: Options) -> None:
    """Preview, convert, corrupt or make patterns. Alone, it lists the bundled sets."""
    from ..formats.write import dropped
    from ..noise import corrupt, mixture
    from ..report.patterns import BundledReport, PatternReport

    _refuse_what_would_be_ignored(options)
    patterns = _read_or_make(options)
    if patterns is None:
        emit(options, BundledReport(), {})
        return
    note(options, *patterns.notes)
    for name in options.given("mix", "invert"):
        patterns.check_has_cells(flag_for(name))
    if options.mix is not None:
        patterns = mixture(patterns, options.mix)
    if options.invert:
        patterns = replace(patterns, cells=-patterns.cells)
    patterns = corrupt(patterns, **options.pick(*CORRUPTION, "seed"))

    report = PatternReport(patterns)
    if options.output is not None:
        notes = save_patterns(options, patterns)
        draw(options, report)
        keep_files(options)
        note(options, *notes)
        return
    if options.format in ("patterns", "csv"):
        note(options, *dropped(patterns, options.format))
    emit(options, report, options.settings(*SOURCES, *CHANGES, "seed"))


def _refuse_what_would_be_ignored(options: Options) -> None:
    from ..formats.write import KINDS

    if options.output is None:
        options.refuse("without -o", "force")
    elif options.format != KINDS.get(Path(options.output).suffix.lower()):
        options.refuse(f"to -o {options.output}, whose name gives the format", "format")
    sources = options.given("patterns", "random", "text")
    if len(sources) > 1:
        raise AssocError("Give one source of patterns: files, --random or --text.")
    if options.random is None:
        options.refuse("without --random", "on")
    if options.text is None:
        options.refuse("without --text", "font")
    else:
        options.refuse("to --text", *READING, but=["shape"])
    if not sources:
        options.refuse("without patterns", "output", "plot", *CHANGES)
        if options.format not in FORMATS:
            options.refuse("without patterns", "format")


def _read_or_make(options: Options) -> "Patterns | None":
    if options.patterns:
        return read_selected(options, shades=options.gaussian is not None)
    if options.random is not None:
        return select(options, random_set(options, options.random, options.on, options.seed))
    if options.text is not None:
        from ..formats.font import render_text

        return select(options, render_text(options.text, font=options.font, shape=options.shape))
    return None
