"""What is presented to a network, and the answer that each probe should get."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import NONE, Floats, Indices, Mask, Shape, States
from ..dynamics.settings import Dynamics
from ..errors import AssocError, counted
from ..labels import MaskPairing, as_label, positions_of
from ..network import Network
from ..patterns import Patterns, as_patterns, as_patterns_like, shape_text
from .judge import UNSTORED


@dataclass(frozen=True, eq=False)
class Probes:
    """Probes, with the answers that are known.

    Attributes:
        patterns: in the shape of the layer that they are shown to. Their targets, if they have any,
            are shown to the other layer.
        expected: for each, the position of a stored pattern that is right, or NONE, or UNSTORED.
        by_name: whether some answer is known only because a probe shares a stored pattern's name.
        magnitudes: for tanh neurons that start from fractions, the size of each in a whole state.
    """

    patterns: Patterns
    expected: Indices
    by_name: bool = False
    magnitudes: Floats | None = None

    def take(self, rows: Sequence[int]) -> "Probes":
        """Return the probes at these positions."""
        magnitudes = None if self.magnitudes is None else self.magnitudes[rows]
        return Probes(self.patterns.take(rows), self.expected[rows], self.by_name, magnitudes)

    def starts(self, network: Network, reverse: bool) -> States:
        """Return the network's whole state as each probe is presented."""
        states = network.starts(network.as_states(self.patterns), reverse)
        if self.patterns.targets is not None:
            states[:, network.layers[not reverse].cells] = self.patterns.targets
        return states


def make_probes(
    network: Network,
    given: Patterns | ArrayLike | None,
    dynamics: Dynamics,
    *,
    y: Patterns | ArrayLike | None,
    mask: Patterns | ArrayLike | None,
    by_name: bool,
) -> Probes:
    """Check what `Network.recall` was given against the network, and work out the answers."""
    reverse, magnitudes = dynamics.reverse, {}
    own = network.presented(reverse)
    if dynamics.gain and _holds_fractions(given):
        given, magnitudes[int(reverse and y is None)] = _signs_and_sizes(given, network.is_binary)
    if dynamics.gain and _holds_fractions(y):
        y, magnitudes[1] = _signs_and_sizes(y, network.is_binary)
    if y is not None:
        probes = _with_y_side(network, given, y, reverse)
    elif given is not None:
        probes = _from_given(network, as_patterns_like(given, own), reverse)
    elif len(own):
        probes = Probes(replace(own.without_targets(), notes=()), np.arange(len(own)))
    else:
        raise AssocError("This network stores no patterns, so give it probes.")

    if by_name and given is not None:
        probes = _judged_by_name(probes, own, network)
    if magnitudes:
        whole = np.ones((len(probes.patterns), network.stored.shape[1]))
        for at, sizes in magnitudes.items():
            whole[:, network.layers[at].cells] = sizes.reshape(-1, network.layers[at].size)
        probes = replace(probes, magnitudes=whole)
    return probes if mask is None else _masked(probes, mask)


def _holds_fractions(given: Patterns | ArrayLike | None) -> bool:
    """Tell whether an array is more than on, off and NaN. Beside a -1, a 0 is a fraction."""
    if given is None or isinstance(given, Patterns):
        return False
    try:
        values = set(np.unique(np.nan_to_num(np.asarray(given, float), nan=1)).tolist())
    except (TypeError, ValueError):
        return False  # it is refused as a pattern, with the cause
    return not (values <= {0, 1} or values <= {-1, 1})


def _signs_and_sizes(given: Any, is_binary: bool) -> tuple[Floats, Floats]:
    """Split activations into a pattern, with NaN where they are neutral, and their magnitudes."""
    values = np.asarray(given, float)
    activations = np.nan_to_num(2 * values - 1 if is_binary else values)
    if np.abs(activations).max() > 1:
        raise AssocError(f"An activation is from {0 if is_binary else -1} to 1.")
    return np.where(activations == 0, np.nan, np.sign(activations)), np.abs(activations)


def expecting(
    probes: Probes, rows: Sequence[int], stored: Patterns, expect: Iterable[object] | str
) -> Probes:
    """Take the probes in these rows, with the stored patterns or classes that they should reach.

    There may be one answer for all, one for each of those probes, or one for every probe given.
    """
    answers = np.array([positions[0] for positions in stored.find_each(expect)], np.intp)
    if len(answers) in (1, len(rows)):
        return replace(probes.take(rows), expected=np.resize(answers, len(rows)))
    if len(answers) != len(probes.patterns):
        raise AssocError(
            f"`expect=` has {counted(len(answers), 'answer')} for {counted(len(rows), 'probe')}. "
            "Give one for all, or one for each probe in order.",
            "expect",
        )
    return replace(probes, expected=answers).take(rows)


def _fits(shape: Shape, layer: Shape) -> bool:
    """Tell whether two shapes are equal, or one is the other flattened to a vector."""
    return shape == layer or (1 in (*shape, *layer) and np.prod(shape) == np.prod(layer))


def _in_shape(patterns: Patterns, shape: Shape, what: str, advice: str) -> Patterns:
    if not _fits(patterns.shape, shape):
        raise AssocError(
            f"{patterns.source or 'The array'}: {what} {shape_text(patterns.shape)} "
            f"({counted(patterns.size, 'cell')}), but the network takes {shape_text(shape)} "
            f"({shape[0] * shape[1]:,}). {advice}"
        )
    return patterns if patterns.shape == shape else replace(patterns, shape=shape)


def _check_one_or_each(extras: Patterns, probes: Patterns, noun: str) -> None:
    if len(extras) not in (1, len(probes)):
        raise AssocError(
            f"There are {counted(len(extras), noun)} for {counted(len(probes), 'probe')}. "
            f"Give one {noun}, or one for each probe."
        )


def _from_given(network: Network, given: Patterns, reverse: bool) -> Probes:
    own = network.presented(reverse)
    if own.shades is not None:  # The network resizes them.
        return Probes(given.in_columns_of(own), np.full(len(given), NONE))
    if own.target_shape is None:
        given = given.without_targets()
    elif reverse and given.target_shape:
        is_pair = _fits(given.target_shape, own.shape) and _fits(given.shape, own.target_shape)
        given = given.swapped() if is_pair else given.without_targets()
    advice = "Give probes of that shape; `shape=` resizes pictures."
    if not given.source:
        advice = "Give one array of that shape, or a row of that many cells for each probe."
    if given.shape == own.target_shape:
        advice = f"{'Drop' if reverse else 'Add'} `reverse=` to present them to the other layer."
    given = _in_shape(given.in_columns_of(own), own.shape, "the probes are", advice)
    if given.targets is None or own.target_shape is None:
        return Probes(given, np.full(len(given), NONE))
    advice = "Give targets of that shape, or none."
    other = _in_shape(given.swapped(), own.target_shape, "the probes' targets are", advice)
    return _judged_by_target(other.swapped(), own, network.stable)


def _judged_by_target(given: Patterns, own: Patterns, stable: Mask) -> Probes:
    """Take a probe's target as its expected answer if it is a stored one. Present any other."""
    assert given.targets is not None and own.targets is not None
    # Of the pairs that share a target, a stable one is what that target leads to.
    by_preference = np.argsort(~stable, kind="stable")[::-1].tolist()
    positions = {own.targets[row].tobytes(): row for row in by_preference}
    expected = np.array([positions.get(target.tobytes(), NONE) for target in given.targets])
    is_answer = (expected != NONE) & given.cells.any(axis=1)
    shown = given.targets * ~is_answer[:, None]
    notes = []
    if answers := int(is_answer.sum()):
        notes.append(
            f"The target of {counted(answers, 'probe')} is a stored one, and is its answer."
        )
    if sides := int(shown.any(axis=1).sum()):
        notes.append(f"The target of {counted(sides, 'probe')} is presented to the other layer.")
    given = replace(given, targets=shown, notes=(*given.notes, *notes))
    return Probes(given if sides else given.without_targets(), expected)


def _with_y_side(
    network: Network, given: Patterns | ArrayLike | None, y: Patterns | ArrayLike, reverse: bool
) -> Probes:
    if len(network.layers) == 1:
        raise AssocError(f"A Y side is for a BAM, and this is a {network.model} network.")
    x_shape, y_shape = (layer.shape for layer in network.layers)
    sides = _in_shape(as_patterns(y, y_shape), y_shape, "the Y side is", "Give one of that size.")
    sides = sides.in_columns_of(network.presented(reverse=True))
    unknown = np.zeros((len(sides), np.prod(x_shape)), np.int8)
    blank = replace(sides, cells=unknown, shape=x_shape, column_names=None)
    x = blank if given is None else as_patterns(given, x_shape)
    x = _in_shape(x, x_shape, "the X side is", "Give one of that size.").in_columns_of(
        network.patterns
    )
    _check_one_or_each(sides, x, "Y side")
    pairs = replace(x, targets=np.resize(sides.cells, (len(x), sides.size)), target_shape=y_shape)
    return Probes(pairs.swapped() if reverse else pairs, np.full(len(x), NONE))


def _judged_by_name(probes: Probes, own: Patterns, network: Network) -> Probes:
    """Look up each probe's class, and else its name, among the stored classes, or else names.

    An example's own name, such as 001, says nothing about its class.
    """
    given = probes.patterns
    if not (given.classes or any(given.labels)):
        return probes
    members = positions_of(name and as_label(name) for name in own.class_names or own.labels)
    members.pop(None, None)  # Unnamed patterns are no one's answer.

    def find(names: Sequence[str | None]) -> Indices:
        rows = [members.get(name and as_label(name), [NONE]) for name in names]
        if not own.classes:  # Of stored patterns that happen to share a name, the nearest is meant.
            for at in (at for at, shared in enumerate(rows) if shared[1:]):
                state, stored = network.as_states(given[at]), network.as_states(own[rows[at]])
                rows[at] = [rows[at][network.space.overlap_table(state, stored).argmax()]]
        return np.array([shared[0] for shared in rows])

    found = find(given.class_names or given.labels)
    if given.classes and (found == NONE).all():
        found = find(given.labels)
    elif given.classes and own.classes:
        found[found == NONE] = UNSTORED
    unknown = probes.expected == NONE
    by_name = bool((unknown & (found != NONE)).any())
    return Probes(given, np.where(unknown, found, probes.expected), by_name)


def _masked(probes: Probes, masks: Patterns | ArrayLike) -> Probes:
    given = probes.patterns
    mask = as_patterns(masks, given.shape)
    if given.shades is None or given.shades.is_vector:
        advice = "Give a `mask=` of that shape."
        mask = _in_shape(mask, given.shape, "the mask is", advice).in_columns_of(given)
    elif mask.shape[0] == 1:  # A picture's mask has any size, and these are the rows of one.
        mask = Patterns(mask.cells.reshape(1, -1), (len(mask), mask.size), (None,))
    rows = MaskPairing(mask.identities).positions(given.identities)
    if given.shades is not None:
        shades = given.shades.masked([mask.bitmaps[row] > 0 for row in rows])
        return replace(probes, patterns=given.with_shades(shades))
    return replace(probes, patterns=replace(given, cells=given.cells * (mask.cells[rows] <= 0)))
