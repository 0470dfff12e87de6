"""assoc patterns"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from ..errors import AssocError
from ..formats.files import check_writable
from . import values
from .inputs import Pairing, Reading
from .options import (
    OUTPUT,
    Cover,
    Erase,
    Flips,
    Force,
    Noise,
    On,
    Only,
    Seed,
    files,
    option,
    refuse,
)
from .output import Output

if TYPE_CHECKING:
    from ..patterns import Patterns

EXAMPLES = [
    "assoc patterns digits.yaml",
    "assoc patterns letters.yaml --noise 0.1 -o probes.txt",
    "assoc patterns --text HELO --shape 12x9 --format yaml",
]


Format = Annotated[
    Literal["table", "json", "csv", "patterns", "yaml"] | None,
    option("table (default), patterns, yaml, json or csv.", metavar="KIND", panel=OUTPUT),
]


@dataclass(frozen=True)
class PatternOutput(Output):
    format: Format = None  # type: ignore[assignment]


def command(
    *,
    patterns: Annotated[
        list[str] | None, files("Files, folders or bundled sets; - is stdin.")
    ] = None,
    output: Annotated[
        str | None,
        option(
            "Write them, in the format that the name ends in.", "--output", "-o", metavar="FILE"
        ),
    ] = None,
    only: Only = None,
    noise: Noise = None,
    invert: Annotated[bool, option("Swap on and off.", "--invert")] = False,
    mix: Annotated[
        str | None, option("Make the majority of these patterns.", metavar="A,B,C")
    ] = None,
    random: Annotated[
        int | None, option("Make this many random patterns of --shape (10x10).", metavar="COUNT")
    ] = None,
    on: On = None,
    text: Annotated[str | None, option("Make a pattern of each character.", metavar="ABC")] = None,
    font: Annotated[str | None, option("The font for --text.", metavar="FILE")] = None,
    flips: Flips = None,
    erase: Erase = None,
    cover: Cover = None,
    pairing: Pairing,
    reading: Reading,
    out: PatternOutput,
    force: Force = False,
    seed: Seed = 0,
) -> None:
    """Preview, convert, corrupt or make patterns. Alone, it lists the bundled sets."""
    from ..formats.write import KINDS, dropped, write_patterns
    from ..noise import corrupt, mixture
    from ..report.patterns import BundledReport, PatternReport

    changes: dict[str, Any] = {"noise": noise, "flips": flips, "erase": erase, "cover": cover}
    options = changes | {"only": only, "invert": invert, "mix": mix} | vars(pairing) | vars(reading)
    if output is None:
        refuse("without -o", force=force)
    else:
        if out.format != KINDS.get(Path(output).suffix.lower()):
            refuse(f"to -o {output}, whose name gives the format", format=out.format)
        _check_output(output, force)
    made = _source(patterns, random, on, text, font, reading, seed)
    if made is None:
        has_no_bitmaps = out.format in ("patterns", "yaml")
        refuse("without patterns", output=output, format=has_no_bitmaps, **options)
        out.emit(BundledReport(), {})
        return

    made = pairing.select(made, reading, only)
    out.notes(made.notes)
    if mix is not None:
        made = mixture(made, values.names(mix) or ())
    if invert:
        made = replace(made, cells=-made.cells)
    made = corrupt(made, seed=seed, **changes)
    if output is not None:
        out.notes([*write_patterns(made, output), f"Wrote {output}."])
        return
    if out.format in ("patterns", "csv"):
        out.notes(dropped(made, out.format))
    sources = {"patterns": patterns, "random": random, "on": on, "text": text, "font": font}
    out.emit(PatternReport(made), sources | options | {"seed": seed})


def _source(
    paths: list[str] | None,
    random: int | None,
    on: float | None,
    text: str | None,
    font: str | None,
    reading: Reading,
    seed: int,
) -> "Patterns | None":
    if bool(paths) + (random is not None) + (text is not None) > 1:
        raise AssocError("Give one source of patterns: files, --random or --text.")
    refuse("without --random", on=on if random is None else None)
    refuse("without --text", font=font if text is None else None)
    if random is not None:
        return reading.random(random, on, seed)
    if text is not None:
        from ..formats.font import render_text

        refuse("to --text", ink=reading.ink, encoding=reading.encoding)
        return render_text(text, font=Path(font) if font else None, shape=reading.rows_and_columns)
    return reading.read(paths) if paths else None


def _check_output(output: str, force: bool) -> None:
    """A pattern file may be someone's only drawing, and cannot be made again as weights can."""
    check_writable(output)
    if not force and Path(output).is_file() and Path(output).stat().st_size:
        raise AssocError(f"{output} exists. Choose another name, or replace it with --force.")
