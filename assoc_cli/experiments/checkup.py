"""Which patterns a new network holds, why it fails the others, and what would store them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Cells, Numbers
from ..errors import listed
from ..nearest.search import kinds_of
from ..network import Network
from .fragility import fragility

TINY = 16  # up to so many neurons, most states can be at rest and a pattern still have a basin


@dataclass(frozen=True)
class Checkup:
    """How well a newly trained network holds its patterns.

    Attributes:
        stored: for each pattern, whether it is stable and is restored after some flip.
        fragile: for each pattern, whether it is stable, but one flip can lose it.
        sampled: whether some flips were left untried, so that more may be fragile.
        advice: sentences for the user, or none if all is well.
    """

    stored: Numbers
    fragile: Numbers
    sampled: bool
    advice: list[str]

    @property
    def share_stored(self) -> float:
        return float(self.stored.mean()) if len(self.stored) else 0.0


def check(network: Network) -> Checkup:
    """Find which patterns a network holds, why it fails the others, and what would store them."""
    if not len(network.patterns):
        return Checkup(np.zeros(0, bool), np.zeros(0, bool), False, [])
    keeps_any_state = network.keeps_any_state()
    if keeps_any_state and network.stored.shape[1] > TINY:
        fragile, uncorrected, sampled = network.stable, network.stable, False
    else:
        fragile, uncorrected, sampled = fragility(network)
    stored, advice = network.stable & ~uncorrected, list(_clashes(network))
    if keeps_any_state and not stored.any():
        advice.append(_corrects_nothing(network))
    if not network.stable.all():
        advice += network.remedies()
    return Checkup(stored, fragile, sampled, advice)


def _corrects_nothing(network: Network) -> str:
    fact = "This network also leaves most random states unchanged, so it corrects nothing."
    if network.training.custom:  # nothing is known of how its weights came about
        return fact
    if network.training.options.get("diagonal"):
        return f"{fact} Try `diagonal=0`."
    return f'{fact} Store fewer or larger patterns, or use `model="dense"`.'


def _equal_rows(cells: Cells, names: Sequence[str]) -> list[tuple[list[int], str]]:
    """Find the sets of equal rows, each with its names in words."""
    members: dict[int, list[int]] = {}
    for row, kind in enumerate(kinds_of(cells).tolist()):
        members.setdefault(kind, []).append(row)
    groups = [rows for rows in members.values() if len(rows) > 1]
    return [(rows, listed(dict.fromkeys(names[row] for row in rows))) for rows in groups]


def _clashes(network: Network) -> Iterator[str]:
    """Point out what no rule can store."""
    patterns, stored = network.patterns, network.stored
    # Two copies of an example do no harm within one class.
    answers = patterns.classes or patterns.names
    groups = _equal_rows(stored, answers)
    if twins := [names for rows, names in groups if len({answers[row] for row in rows}) > 1]:
        yield (
            f"These are the same pattern under different names: {_sets(twins)}. "
            "No network can tell them apart. Keep one of each, or redraw the others."
        )
    if patterns.targets is None:
        return
    for cells, what, fix in (
        (patterns.cells, "have the same pattern but different targets", "Keep one of each"),
        (patterns.targets, "share a code", "Give each its own code, or use `model='hamming'`"),
    ):
        groups = _equal_rows(cells, patterns.names)
        if clashing := [names for rows, names in groups if (stored[rows] != stored[rows[0]]).any()]:
            yield (
                f"These pairs {what}: {_sets(clashing)}. One side of a BAM leads to just one "
                f"other side, so at most one of each set is stable. {fix}."
            )


def _sets(names: list[str]) -> str:
    return "; ".join(names[:5]) + (f"; and {len(names) - 5:,} more sets" if len(names) > 5 else "")
