"""The public `train`: it applies a rule (`rules/apply.py`), and warns if recall is poor."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .advice import far_below_ceiling
from .dynamics.settings import Tie, Update
from .experiments.checkup import is_trained_for_noise, measure
from .network import Network, Progress
from .patterns import Patterns, as_patterns
from .registry import all_take_shades
from .rules.apply import follow, paired_for
from .rules.custom import refuses_shared_names
from .rules.recipe import Recipe, RuleChoice


class AssocWarning(UserWarning):
    """A result that is valid, but much worse than another choice would give."""


@refuses_shared_names()
def train(
    patterns: Patterns | ArrayLike,
    *,
    model: str | None = None,
    rule: RuleChoice | None = None,
    targets: Patterns | ArrayLike | None = None,
    classes: ArrayLike | None = None,
    textbook: bool = False,
    update: Update | None = None,
    tie: Tie | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Network:
    """Store patterns in a new network.

    Args:
        patterns: patterns, or a (P, N) or (P, rows, columns) array. A continuous network takes
            any real values, (P, rows, columns, 3) too, or a list of pictures of mixed sizes.
        model: hopfield, bam, hamming, dense, classifier or continuous. By default it is hopfield,
            or for patterns with classes, classifier.
        rule: a rule's name, or your own function. That takes the (P, N) patterns as floats, and
            then a BAM's targets, and returns the matrix, or the matrix and its thresholds.
        targets: a BAM's other side. With none, each pattern gets a one-hot code.
        classes: each pattern's class.
        textbook: give a Hopfield network or a BAM Hebb's rule in whole numbers, and the
            textbook's update order.
        update, tie: the network's defaults for recall, which its weight file keeps.
        progress: a function that a slow rule calls with the work that is done, and the total.
        options: the rule's options, such as diagonal, threshold and units. One that the rule does
            not take is an error.

    Warns:
        AssocWarning: if the default rule recalls far fewer noisy probes than another model would.

    >>> network = train([[1, -1, 1, -1], [1, 1, -1, -1]], rule="hebb")
    >>> network.weights[0].tolist(), network.stable.tolist()
    ([0.0, 0.0, 0.0, -0.5], [True, True])
    """
    given = as_patterns(patterns, shades=all_take_shades(model))
    if classes is not None:
        given = given.with_classes(np.ravel(classes).tolist())
    recipe = Recipe(model, rule, options, update, tie)
    if targets is not None:
        given = paired_for([recipe.model_for(given)], given, targets)
    network = follow(recipe.as_in_the_textbook() if textbook else recipe, given, progress)
    if is_trained_for_noise(network):
        sample = measure(network)
        for hint in far_below_ceiling(network, sample):
            facts = (
                f"From {sample.noise:.0%} flips, this network recalls {sample.rate:.1%}, and the "
                f"nearest pattern is right for {sample.ceiling:.1%}."
            )
            warnings.warn(f"{facts} {hint}", AssocWarning, stacklevel=3)
    return network
