"""`assoc play`: a drawing board in the terminal."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ..__main__ import FAULT
from ..errors import AssocError, as_flags
from ..registry import DEFAULT_MODEL, any_takes_targets, rules_of
from .command import Options, command
from .inputs import open_network
from .options import DEFAULT_WEIGHTS, PAIRING, READING
from .output import note

if TYPE_CHECKING:
    from ..play.session import Session

SPARE_LETTERS = ("D", "E")  # Beside A, B and C, Hebb's rule holds D, and fails on E.


@command(
    examples=(
        "assoc play",
        "assoc play digits.yaml --rule projection",
        "assoc play --model bam letters.yaml",
        "assoc play --shape 16x16",
    ),
    common=("patterns", "weights", "model", "rule", "only", "shape"),
    more=(*READING, *PAIRING, "seed"),
    adapted={
        "patterns": f"Files or folders. By default {DEFAULT_WEIGHTS}, or else letters.",
        "shape": "Rows x columns. Alone, it opens an empty board.",
    },
)
def run(options: Options) -> None:
    """Draw a pattern, and watch the network settle."""
    options.refuse("to the board", "format")
    _check_terminal()
    session = open_session(options)
    notes = session.memory.patterns.notes
    note(options, *notes)

    from ..play.app import PlayApp

    app = PlayApp(session, "" if options.quiet else as_flags(" ".join(notes)))
    app.run()
    code = FAULT if app.return_code else 0  # Textual has printed the traceback.
    if app.board.worker and app.board.worker.is_alive():
        os._exit(code)  # Python's own exit can hang or crash on a thread that is inside BLAS.
    raise typer.Exit(code)


def _check_terminal() -> None:
    streams = (sys.stdin, sys.stdout, sys.stderr)  # Textual draws on stderr
    if not all(each and each.isatty() for each in streams) or os.environ.get("TERM") == "dumb":
        raise AssocError("assoc play needs a terminal; in a script, use assoc recall --trace.")
    if not sys.stdout.encoding.lower().startswith("utf"):
        raise AssocError("assoc play draws with block characters, which need a UTF-8 locale.")


def open_session(options: Options) -> "Session":
    """Open the given patterns, or a network, or an empty board, or else the bundled letters."""
    import numpy as np

    from ..formats.files import bundled
    from ..formats.read import read_patterns
    from ..patterns import Patterns
    from ..play.session import Session
    from ..rules.recipe import Recipe
    from .sources import Sources

    recipe, seed = Recipe(options.model, options.rule), options.seed
    if options.patterns:
        options.refuse("together with patterns", "weights")
        sources = Sources(options)
        origin = next(iter(sources.networks.values()), None)
        patterns = sources.read(
            any_takes_targets(recipe.model or (origin.model if origin else None))
        )
        return Session(patterns, recipe, origin=origin, seed=seed)
    options.refuse("without patterns", "only", *READING, *PAIRING, but=["shape", "encoding"])
    if options.shape:
        options.refuse("to an empty board of --shape", "weights")
        rows, columns = options.shape
        empty = Patterns(np.empty((0, rows * columns), np.int8), options.shape, ())
        return Session(empty, recipe, seed=seed)
    if options.given("weights") or Path(DEFAULT_WEIGHTS).exists():
        network = open_network(options)
        return Session(network.patterns, recipe, origin=network, seed=seed)
    sets = {path.stem: path for path in bundled("patterns")}  # and not a user's files of the name
    spares = read_patterns(sets["alphabet"], only=SPARE_LETTERS, targets=False)
    if recipe.rule is None and "hebb" in rules_of(recipe.model or DEFAULT_MODEL):
        recipe = Recipe(recipe.model, "hebb")  # where a course starts
    return Session(read_patterns(sets["letters"]), recipe, spares=spares, seed=seed)
