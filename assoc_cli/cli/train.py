"""`assoc train`: gather the patterns, train a network, check it, and write its weight file."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import AssocError
from ..registry import all_take_shades, any_takes_targets
from .command import Options, command
from .inputs import typed_activations, typed_patterns
from .options import DEFAULT_WEIGHTS, PAIRING, READING, RULE_OPTIONS, UPDATES, Kind
from .output import Gate, emit, note, progress

if TYPE_CHECKING:
    from ..arrays import Floats
    from ..network import Network
    from ..patterns import Patterns
    from ..rules.recipe import Recipe
    from .sources import Sources

EXERCISE = ("textbook", "state", "y_state", "matrix", "update", "tie")
MATRIX_OPTIONS = ("diagonal", "threshold", "units")


@command(
    examples=(
        "assoc train --model bam letters.yaml",
        "assoc train alphabet.yaml --rule hebb --only A,B,C -o abc.npz",
        "assoc train --textbook --state 1110 --state 1001 --explain",
        "assoc train digits.yaml --require 1 --format json",
    ),
    common=("patterns", "model", "rule", "output", "only", "textbook", "require"),
    more=(*EXERCISE, "explain", *RULE_OPTIONS, *PAIRING, *READING, "force", "seed"),
    adapted={
        "output": {
            "kind": Kind("FILE", path="output"),
            "help": f"Write the network here ({DEFAULT_WEIGHTS}).",
            "default": DEFAULT_WEIGHTS,
        },
        "explain": "Show the working for W.",
        "force": "Let -o replace a file that is not a weight file.",
        "require": "Exit 1 unless this share is stored.",
        "update": f"Save this as the network's update order: {UPDATES}.",
        "tie": "Save what a neuron does when its field equals its threshold: keep, plus or minus.",
    },
    updates_in_place=True,
)
def run(options: Options) -> None:
    """Store patterns in a network, check them, and write its weights."""
    from ..experiments.checkup import check
    from ..formats.weights import check_destination, save
    from ..report.report import network_settings
    from ..report.training import TrainingReport
    from ..rules.apply import follow
    from ..rules.recipe import Recipe
    from .sources import Sources

    gate = Gate(options.require)
    if not options.given("patterns", "state", "matrix"):
        raise AssocError("Name the patterns to store, as in: assoc train letters.yaml")
    if options.output == "-":
        raise AssocError("A weight file cannot go to stdout. Give -o a file name.")
    if options.format == "csv":
        options.refuse("to --format csv", "explain")
    check_destination(options.output, options.force)
    sources = Sources(options)
    recipe = Recipe(
        options=options.given(*RULE_OPTIONS), **options.pick("model", "rule", "update", "tie")
    )
    if options.matrix is None:
        matrix, recipe = None, _completed(options, recipe, sources)
    else:  # first, as its shape says whether targets are needed
        matrix, recipe = _read_matrix(options, recipe)
    if all_take_shades(recipe.model):
        options.refuse("to a continuous network, which learns no weights", "explain")
    stored = _read_patterns(options, recipe, sources)

    with progress(options, "Training") as advance:
        if matrix is None:
            assert stored is not None
            network = follow(recipe, stored, advance)
        else:
            network = _from_matrix(options, matrix, recipe, stored)
        checked = check(network)
        if is_kept := gate.passes(checked.share_stored):
            save(network, options.output, force=options.force)

    report = TrainingReport(
        network,
        checked,
        output=options.output if is_kept else None,
        made_codes=network.takes_targets and stored is not None and stored.targets is None,
        chose_model=recipe.model is None,
        explain=options.explain,
    )
    given = options.settings("patterns", "only", *PAIRING, *READING, *EXERCISE, "seed")
    resolved = {"update": network.training.update, "tie": network.training.tie}
    emit(options, report, network_settings(network) | given | resolved)
    gate.judge(checked.share_stored, "The share of patterns stored")


def _completed(options: Options, recipe: "Recipe", sources: "Sources") -> "Recipe":
    """Fill in what the flags leave open: from the textbook, and then from any weight files."""
    from ..experiments.methods import continued

    earlier = list(sources.networks.values())
    if options.textbook:
        recipe = recipe.as_in_the_textbook(earlier)
    completed = continued(recipe, earlier)
    if completed != recipe:
        note(options, f"What no flag sets is kept as {earlier[0].patterns.source} was trained.")
    return completed


def _read_patterns(options: Options, recipe: "Recipe", sources: "Sources") -> "Patterns | None":
    """Gather what is to be stored. A typed matrix may come with nothing."""
    typed = _typed(options, recipe)
    if typed is None and not sources.files:
        unused = ("only", *READING, *PAIRING, "require")
        options.refuse("without patterns", *unused, but=["shape", "encoding"])
        return None
    patterns = sources.read(
        any_takes_targets(recipe.model), typed, shades=all_take_shades(recipe.model)
    )
    note(options, *patterns.notes)
    return patterns


def _typed(options: Options, recipe: "Recipe") -> "Patterns | None":
    """Return the patterns that were typed in place, with their targets."""
    from ..patterns import Patterns

    if not options.state:
        options.refuse("without --state", "y_state")
        return None
    values = all_take_shades(recipe.model) and typed_activations(options.state, range(2, 10_000))
    patterns = (
        replace(Patterns.from_array(values, shades=True), source="--state")
        if values
        else typed_patterns(options.state, "--state")
    )
    if not options.y_state:
        return patterns
    if not any_takes_targets(recipe.model_for(patterns)):
        raise AssocError("--y-state gives a BAM its other side. Add --model bam.")
    return patterns.paired_with(typed_patterns(options.y_state, "--y-state"))


def _read_matrix(options: Options, recipe: "Recipe") -> tuple["Floats", "Recipe"]:
    """Read a typed matrix, and complete the recipe with the model that its shape implies."""
    from ..formats.matrix import read_matrix
    from ..rules.from_matrix import model_for

    options.refuse("to a typed --matrix", "rule", *RULE_OPTIONS, but=MATRIX_OPTIONS)
    matrix = read_matrix(options.matrix, options.encoding)
    recipe = replace(recipe, model=recipe.model or model_for(matrix))
    if options.textbook:
        recipe = replace(recipe, update=recipe.as_in_the_textbook().update)
    return matrix, recipe


def _from_matrix(
    options: Options, matrix: "Floats", recipe: "Recipe", stored: "Patterns | None"
) -> "Network":
    from ..rules.from_matrix import from_matrix

    own = options.pick("shape", "tie", *MATRIX_OPTIONS)
    return from_matrix(matrix, model=recipe.model, patterns=stored, update=recipe.update, **own)
