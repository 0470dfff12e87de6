"""The `assoc train` command."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from ..dynamics.settings import Tie, Update
from ..errors import AssocError
from ..registry import model_class
from .inputs import Pairing, Reading
from .options import (
    DEFAULT_WEIGHTS,
    RULE_NAMES,
    UPDATE_NAMES,
    Force,
    ModelName,
    Only,
    Seed,
    Tuning,
    files,
    option,
    refuse,
)
from .output import Gate, Output
from .states import typed_patterns

if TYPE_CHECKING:
    from ..arrays import Numbers
    from ..network import Network
    from ..patterns import Patterns
    from ..rules.recipe import Recipe
    from .sources import Sources

EXAMPLES = [
    "assoc train --model bam letters.yaml",
    "assoc train alphabet.yaml --rule hebb --only A,B,C -o abc.npz",
    "assoc train digits.yaml --require 1 --format json",
]

EXERCISES = "Exercises"


@dataclass(frozen=True)
class Exercise:
    """The options that set a network up as an exercise sheet has it."""

    textbook: Annotated[
        bool,
        option(
            "Use Hebb's rule in whole numbers, and the textbook's order.",
            "--textbook",
            panel=EXERCISES,
        ),
    ] = False
    state: Annotated[
        list[str] | None,
        option(
            'Type a pattern, as in "1 -1 1". Repeat for more.', metavar="CELLS", panel=EXERCISES
        ),
    ] = None
    y_state: Annotated[
        list[str] | None,
        option("Type a BAM's target for each --state.", metavar="CELLS", panel=EXERCISES),
    ] = None
    matrix: Annotated[
        str | None,
        option("Take the weights from this typed matrix.", metavar="FILE", panel=EXERCISES),
    ] = None
    update: Annotated[
        Update | None,
        option(f"Save this as its update order: {UPDATE_NAMES}.", metavar="ORDER", panel=EXERCISES),
    ] = None
    tie: Annotated[
        Tie | None,
        option("Save this as its tie rule: keep, plus or minus.", metavar="RULE", panel=EXERCISES),
    ] = None

    def typed(self, recipe: "Recipe") -> "Patterns | None":
        """Return the patterns that were typed in place, with their targets."""
        if not self.state:
            refuse("without --state", y_state=self.y_state)
            return None
        patterns = typed_patterns(self.state, "--state")
        if not self.y_state:
            return patterns
        if not model_class(recipe.model_for(patterns)).takes_targets:
            raise AssocError("--y-state gives a BAM its other side. Add --model bam.")
        return patterns.paired_with(typed_patterns(self.y_state, "--y-state"))


def command(
    *,
    patterns: Annotated[
        list[str] | None, files("Name files, folders or bundled sets; - is stdin.")
    ] = None,
    model: ModelName = None,
    rule: Annotated[
        str | None,
        option(f"Choose how to learn; the first is the default. {RULE_NAMES}", metavar="NAME"),
    ] = None,
    output: Annotated[
        str,
        option(f"Write the network here ({DEFAULT_WEIGHTS}).", "--output", "-o", metavar="FILE"),
    ] = DEFAULT_WEIGHTS,
    only: Only = None,
    require: Annotated[
        float | None, option("Exit 1 unless this share is stored.", metavar="SHARE")
    ] = None,
    exercise: Exercise,
    tuning: Tuning,
    pairing: Pairing,
    reading: Reading,
    out: Output,
    force: Force = False,
    seed: Seed = 0,
) -> None:
    """Store patterns in a network, check them, and write its weights."""
    from ..experiments.checkup import check
    from ..formats.weights import check_destination, save
    from ..report.report import network_settings
    from ..report.training import TrainingReport
    from ..rules.recipe import Recipe
    from ..rules.training import follow
    from .sources import Sources

    gate = Gate(require)
    if not (patterns or exercise.state or exercise.matrix is not None):
        raise AssocError("Name the patterns to store, as in: assoc train letters.yaml")
    if output == "-":
        raise AssocError("A weight file cannot go to stdout. Give -o a file name.")
    check_destination(output, force)
    sources = Sources(patterns or [], pairing, reading, only)
    recipe = Recipe(model, rule, tuning.given(), exercise.update, exercise.tie)
    if exercise.matrix is None:
        matrix, recipe = None, _completed(recipe, exercise.textbook, sources, out)
    else:  # first, as its shape says whether targets are needed
        matrix, recipe = _read_matrix(exercise.matrix, recipe, exercise.textbook, reading)
    stored = sources.gather(exercise.typed(recipe), recipe.model)
    if stored is None:
        refuse("without patterns", require=require)
    else:
        out.notes(stored.notes)

    with out.progress("Training") as progress:
        if matrix is None:
            assert stored is not None
            network = follow(recipe, stored, progress)
        else:
            network = _from_matrix(matrix, recipe, stored, reading)
        checked = check(network)
        is_kept = require is None or checked.share_stored >= require
        if is_kept:
            save(network, output, force=force)

    report = TrainingReport(
        network,
        checked,
        output=output if is_kept else None,
        made_codes=network.takes_targets and stored is not None and stored.targets is None,
        chose_model=recipe.model is None,
    )
    inputs = {"patterns": patterns, "only": only} | vars(pairing) | vars(reading) | vars(exercise)
    defaults = {"update": network.training.update, "tie": network.training.tie, "seed": seed}
    out.emit(report, network_settings(network) | inputs | defaults)
    gate.judge(checked.share_stored, "The share of patterns stored")


def _completed(recipe: "Recipe", textbook: bool, sources: "Sources", out: Output) -> "Recipe":
    """Fill in what the flags leave open: from the textbook, and then from any weight files."""
    earlier = sources.earlier
    if textbook:
        model = recipe.model or next((network.model for network in earlier.values()), None)
        recipe = replace(recipe, model=model).as_in_the_textbook()
    completed = sources.continued(recipe)
    if completed != recipe:
        out.notes([f"What no flag sets is kept as {next(iter(earlier))} was trained."])
    return completed


def _read_matrix(
    path: str, recipe: "Recipe", textbook: bool, reading: Reading
) -> tuple["Numbers", "Recipe"]:
    """Read a typed matrix, and complete the recipe with the model that its shape implies."""
    from ..formats.matrix import read_matrix
    from ..rules.from_matrix import model_for

    refuse("to a typed --matrix", rule=recipe.rule)
    matrix = read_matrix(path, reading.encoding)
    recipe = replace(recipe, model=recipe.model or model_for(matrix))
    if textbook:
        recipe = replace(recipe, update=recipe.as_in_the_textbook().update)
    return matrix, recipe


def _from_matrix(
    matrix: "Numbers", recipe: "Recipe", stored: "Patterns | None", reading: Reading
) -> "Network":
    from ..rules.from_matrix import from_matrix

    options = dict(recipe.options)
    own = {name: options.pop(name, None) for name in ("diagonal", "threshold", "units")}
    refuse("to a typed --matrix", **options)
    return from_matrix(
        matrix,
        model=recipe.model,
        patterns=stored,
        shape=reading.rows_and_columns,
        update=recipe.update,
        tie=recipe.tie,
        **own,
    )
