"""Why some patterns were not stored, and what would store them."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..errors import counted, listed
from ..models.bam import is_one_hot
from ..models.nearest import closest_pair, kinds_of
from ..models.network import Network
from ..patterns import Cells

OPTIMISED = ("robust", "mpf", "perceptron")


def diagnose(network: Network) -> list[str]:
    """Sentences for the user; none if all is well."""
    findings = list(_clashes(network))
    if network.keeps_any_state():
        findings.append(
            "This network also leaves random states unchanged, so it corrects nothing. Store "
            f"fewer patterns than its {network.patterns.size:,} neurons, keep the diagonal at 0, "
            "or use --model dense."
        )
    if not network.stable.all():
        findings += _remedies(network, explained=bool(findings))
    return findings


def _groups(cells: Cells, names: Sequence[str]) -> list[tuple[list[int], str]]:
    """The sets of equal rows, each with its names in words."""
    members: dict[int, list[int]] = {}
    for row, kind in enumerate(kinds_of(cells).tolist()):
        members.setdefault(kind, []).append(row)
    groups = [rows for rows in members.values() if len(rows) > 1]
    return [(rows, listed(names[row] for row in rows)) for rows in groups]


def _clashes(network: Network) -> Iterator[str]:
    """What no rule can store."""
    patterns, stored = network.patterns, network.stored
    if twins := [names for _, names in _groups(stored, patterns.names)]:
        yield (
            f"These are the same pattern under different names: {_sets(twins)}. "
            "No network can tell them apart. Keep one of each, or redraw the others."
        )
    if patterns.targets is None:
        return
    for cells, what, fix in (
        (patterns.cells, "have the same pattern but different targets", "Keep one of each"),
        (patterns.targets, "share a code", "Give each its own code, or use --model hamming"),
    ):
        groups = _groups(cells, patterns.names)
        if clashing := [names for rows, names in groups if (stored[rows] != stored[rows[0]]).any()]:
            yield (
                f"These pairs {what}: {_sets(clashing)}. One side of a BAM leads to just one "
                f"other side, so at most one of each set is stable. {fix}."
            )


def _sets(names: list[str]) -> str:
    return "; ".join(names[:5]) + (f"; and {len(names) - 5:,} more sets" if len(names) > 5 else "")


def _remedies(network: Network, explained: bool) -> Iterator[str]:
    patterns, rule, options = network.patterns, network.training.rule, network.training.options
    if rule == "matrix" or network.model == "hamming":
        return
    if network.model == "dense":
        yield "Near patterns pull on each other. Raise --degree or --beta, or use --model hamming."
        return
    if options.get("threshold") is not None or options.get("diagonal", 0) < 0:
        yield "The --threshold or --diagonal that was set may be the cause. Try without it."
    if rule not in OPTIMISED:
        yield (
            f"The {rule} rule fails on patterns that are alike or too many. "
            "Try --rule robust or --rule projection."
            if rule != "projection"
            else "The pseudo-inverse needs independent patterns and targets. Try --rule robust."
        )
    if patterns.targets is not None:
        yield from _short_codes(patterns.cells, patterns.targets, explained)
    elif rule in OPTIMISED:
        pair = closest_pair(patterns.cells)
        if pair and pair[2] == 1:
            first, second = (patterns.names[row] for row in pair[:2])
            yield f"{first} and {second} differ in one cell, so both are stable only on a tie."
        yield (
            f"{counted(len(patterns), 'pattern')} like these are more than {patterns.size:,} "
            "neurons hold under this rule. Use fewer or larger ones, or --model dense."
        )


def _short_codes(cells: Cells, targets: Cells, explained: bool) -> Iterator[str]:
    """Each X neuron is one threshold unit on the codes, and m inputs set at most m + 1 freely."""
    count, length = targets.shape
    if count > length + 1 and not is_one_hot(targets):
        yield (
            f"Codes of {counted(length, 'cell')} are too short for {count:,} pairs: one matrix is "
            f"sure to map back only {length + 1:,}. Use longer codes, or none for one-hot ones."
        )
    elif not explained and any(_is_dependent(side) for side in (cells, targets)):
        yield (
            "Some patterns or targets are linear combinations of others, which one matrix may "
            "not separate. Use other codes, or none for one-hot ones."
        )


def _is_dependent(cells: Cells) -> bool:
    with_bias = np.column_stack([cells, np.ones(len(cells))])
    return bool(len(cells) > with_bias.shape[1] or np.linalg.matrix_rank(with_bias) < len(cells))
