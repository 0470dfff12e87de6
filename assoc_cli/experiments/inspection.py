"""How well a network holds each of its patterns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Indices
from ..display import Table
from ..dynamics.settings import Dynamics, Tie, Update
from ..errors import check_count, counted
from ..network import Network, Progress
from ..weights.links import check_matrix_fits
from .flips import InputLayer
from .radius import Radius, radii, share_budget
from .workers import reporting

MOST_CELLS = 2**24  # in one pattern's probes of a round
ALL_UP_TO = 20_000  # with more patterns than this, only a sample is inspected
SAMPLE = 500  # about this many


@dataclass(frozen=True)
class InspectedPattern:
    """How firmly one stored pattern is held. If it is not stable, it has no radius.

    Attributes:
        margin: its weakest field past the threshold; negative where a cell would flip.
        radius: an upper bound on the most flipped cells that are always corrected.
        exhaustive: whether every probe within the radius was tried, which makes it exact.
        radius_at_least: a lower bound, within which every probe was tried.
        lost_by: `radius` + 1 cells, numbered from 1, whose flipping is not corrected.
    """

    name: str
    stable: bool
    margin: float | None
    energy: float | None
    radius: int | None = None
    exhaustive: bool = True
    radius_at_least: int | None = None
    lost_by: list[int] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Table):
    """The result of `inspect`.

    Attributes:
        patterns: an entry for each stored pattern that was inspected.
        positions: where those are stored.
    """

    network: Network
    dynamics: Dynamics
    samples: int
    patterns: list[InspectedPattern]
    positions: Indices

    @cached_property
    def overlaps(self) -> Floats:
        """The overlap of each of `patterns` with each, on the inspected side, from -1 to 1."""
        network = self.network
        cells = network.stored[self.positions, network.layers[self.dynamics.reverse].cells]
        check_matrix_fits(len(cells), len(cells), "Compare fewer patterns, with `only=`.")
        return network.space.overlap_table(cells, cells)

    def __repr__(self) -> str:
        stable = sum(each.stable for each in self.patterns)
        return f"<Inspection: {stable:,} of {counted(len(self.patterns), 'pattern')} stable>"


def inspect(
    network: Network,
    *,
    only: Iterable[str] | str | None = None,
    samples: int | None = None,
    update: Update | None = None,
    order: Sequence[int] | None = None,
    tie: Tie | None = None,
    max_steps: int | None = None,
    reverse: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> Inspection:
    """Measure each pattern's stability, margin, energy and radius of correction.

    Args:
        only: the names of the patterns. By default it is all, or a sample of more than 20,000.
        samples: the probes that each pattern gets in each round of the attack on its radius.
        reverse: flip the cells of a BAM's Y side.
        update, order, tie, max_steps, seed: see docs/dynamics.md.

    >>> import assoc_cli as assoc
    >>> network = assoc.train([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0]], model="hamming")
    >>> [(each.radius, each.exhaustive) for each in inspect(network).patterns]
    [(1, True), (1, True)]
    """
    if samples is not None:
        network.require_cells("`samples=`")
    check_count("samples", samples, 1, MOST_CELLS // network.stored.shape[1])
    asked = Dynamics(
        update=update, order=order, tie=tie, max_steps=max_steps, reverse=reverse, seed=seed
    )
    layer = InputLayer(network, network.resolve(asked))
    if tie:  # it decides whether a pattern with a margin of 0 is stable
        network = replace(network, training=replace(network.training, tie=tie))
    count, names = len(network.patterns), network.patterns.names
    positions = np.arange(0, count, count // SAMPLE if count > ALL_UP_TO else 1)
    if only is not None:
        positions = np.array(network.patterns.find(only), int)
    rows, tried = positions[network.stable[positions]], 0
    bounds: dict[int, Radius | None] = dict.fromkeys(rows)
    if network.space.is_discrete:  # A radius counts flips.
        effort = share_budget(layer, len(positions), samples)
        found = reporting(radii(layer, rows, effort), progress, len(rows))
        bounds, tried = dict(zip(rows, found, strict=True)), effort.samples
    margins, energies = (
        [None] * count if values is None else values.tolist()
        for values in (network.margins(), network.energy(network.stored))
    )
    patterns = [
        _with_radius(
            InspectedPattern(names[at], at in bounds, margins[at], energies[at]), bounds.get(at)
        )
        for at in positions.tolist()
    ]
    return Inspection(network, layer.dynamics, tried, patterns, positions)


def _with_radius(pattern: InspectedPattern, radius: Radius | None) -> InspectedPattern:
    if radius is None:
        return pattern
    least, most, lost_by = radius
    return replace(
        pattern, radius=most, exhaustive=least == most, radius_at_least=least, lost_by=lost_by
    )
