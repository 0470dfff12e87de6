"""The step that every experiment repeats: corrupt stored patterns, and recall them."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Numbers
from ..dynamics.run import check_work, fresh_streams
from ..dynamics.settings import Dynamics
from ..network import Network
from ..noise import Corruption, share_of
from ..patterns import Patterns
from ..recall.judge import Verdict
from ..recall.probes import Probes
from ..weights.damage import Damage
from .grid import Point, one_or_all

BLOCK_CELLS = 2**20  # probe cells in one piece of work, whatever the number of trials


class Condition(NamedTuple):
    """What is done to the probes and to the network, and how it is run."""

    corruption: Corruption
    damage: Damage
    dynamics: Dynamics

    @classmethod
    def at(cls, point: Point, **switches: bool) -> "Condition":
        """Gather and check a point's settings, with the `switches` that all points share."""
        given = {**point, **switches}
        parts: list[Any] = [
            kind(**{each.name: given[each.name] for each in fields(kind) if each.name in given})
            for kind in (Corruption, Damage, Dynamics)
        ]
        return cls(*parts)

    def on(self, network: Network) -> "Condition":
        """Fill in a network's own way of running."""
        return self._replace(dynamics=network.resolve(self.dynamics))

    @property
    def is_damaged(self) -> bool:
        return bool(self.damage.cut or self.damage.weight_noise)

    def is_clean(self, cells: int) -> bool:
        """Tell whether a probe of so many cells is its pattern, untouched."""
        return not (any(self.corruption.counts(cells)) or self.corruption.cover)

    def notes(self, cells: int) -> Iterator[str]:
        """Point out a share that is too small to touch any of so many cells."""
        for name in ("noise", "erase"):
            if (share := getattr(self.corruption, name)) and not share_of(share, cells):
                yield f"`{name}={share:g}` rounds to none of {cells:,} cells, so it does nothing."

    def is_exact(self, result: Verdict) -> bool:
        """Tell whether every other trial of these patterns would have ended as this one did."""
        rows, columns = result.network.layers[self.dynamics.reverse].shape
        lines = rows if rows > 1 else columns
        is_chosen = any(0 < n < rows * columns for n in self.corruption.counts(rows * columns))
        if is_chosen or self.is_damaged or 0 < share_of(self.corruption.cover or 0, lines) < lines:
            return False
        # No order of updates moves a state that is at rest.
        is_cold = not self.dynamics.temperature
        return self.dynamics.deterministic or (is_cold and not result.run.changes.any())


def draw_probes(
    stored: Patterns, expected: Numbers, corruption: Corruption, rng: np.random.Generator
) -> tuple[Probes, Numbers]:
    """Corrupt the stored patterns at `expected`.

    Each probe comes with a random stream of its own, so that trials differ even with no noise.
    """
    streams = fresh_streams(rng, len(expected))
    cells = corruption.apply(stored.cells[expected], stored.shape, rng)
    return Probes(Patterns(cells, stored.shape, (None,) * len(cells)), expected), streams


def check_total_work(parts: Iterable[int]) -> None:
    """Refuse an experiment whose points would update too many cells in all."""
    check_work(sum(parts), "Use fewer `trials=` or `max_steps=`, or shorter lists.")


def dynamics_settings(resolved: Iterable[Dynamics]) -> dict[str, Any]:
    """Return each setting that the runs shared, and a list where they differed."""
    distinct = dict.fromkeys(resolved)
    names = vars(Dynamics()) if distinct else ()
    return {name: one_or_all(getattr(each, name) for each in distinct) for name in names}
