"""How well a network holds each of its patterns."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..dynamics.links import Numbers
from ..dynamics.settings import Dynamics, Tie, Update
from ..dynamics.threads import thread_map
from ..errors import check_range
from ..models.nearest import overlaps
from ..models.network import Network
from ..models.result import Outcome, Recall
from ..noise import Corruption, Purpose, generator
from ..patterns import Patterns
from .trials import recall_stored
from .workers import Progress, reporting

BUDGET = 2**24  # probe cells for one distance, over all the patterns


@dataclass(frozen=True)
class Holding:
    """One stored pattern.

    Attributes:
        margin: its weakest field past the threshold; negative where a cell would flip.
        radius: the most flipped cells that were always corrected; None if it is not stable.
        exhaustive: whether every probe within the radius was tried, or only samples.
    """

    name: str
    stable: bool
    margin: float | None
    energy: float | None
    radius: int | None
    exhaustive: bool


@dataclass(frozen=True)
class Inspection:
    patterns: list[Holding]
    overlaps: Numbers  # (P, P), from -1 to 1
    samples: int
    dynamics: Dynamics


def inspect(
    network: Network,
    *,
    samples: int | None = None,
    update: Update | None = None,
    tie: Tie | None = None,
    max_steps: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Inspection:
    """Each pattern's stability, margin, energy and radius of correction, and their overlaps.

    Small distances are tried in full. Beyond them, the radius is found by bisection with
    `samples` probes at each distance, and so may be too large.
    """
    dynamics = network.resolve(Dynamics(update=update, tie=tie, max_steps=max_steps, seed=seed))
    patterns, count = network.patterns, len(network.patterns)
    affordable = BUDGET // (patterns.size * max(count, 1))
    check_range("--samples", samples, 1, max(200, 4 * BUDGET // patterns.size))
    search = _RadiusSearch(network, dynamics, affordable, samples or min(200, max(10, affordable)))
    radii = list(reporting(thread_map(search, range(count)), progress, count))
    margins, energies = (
        [None] * count if values is None else values.tolist()
        for values in (network.margins(), network.energy(network.stored))
    )
    columns = zip(patterns.names, network.stable.tolist(), margins, energies, radii, strict=True)
    return Inspection(
        [
            Holding(name, stable, margin, energy, *radius)
            for name, stable, margin, energy, radius in columns
        ],
        overlaps(patterns.cells, patterns.cells) / np.float64(patterns.size),
        search.samples,
        dynamics,
    )


@dataclass(frozen=True)
class _RadiusSearch:
    network: Network
    dynamics: Dynamics
    affordable: int  # probes per pattern and distance
    samples: int

    def __call__(self, pattern: int) -> tuple[int | None, bool]:
        """A pattern's radius, and whether it is exhaustive."""
        size = self.network.patterns.size
        if not self._all_recalled(pattern, 0):
            return None, True
        good = 0
        while good < size and self._is_affordable(good + 1):
            if not self._all_recalled(pattern, good + 1):
                return good, True
            good += 1
        proven, bad = good, size + 1
        while bad - good > 1:
            middle = min((good + bad) // 2, max(2 * good, size // 4, 1))
            good, bad = (middle, bad) if self._samples_recalled(pattern, middle) else (good, middle)
        return good, good == proven

    def _is_affordable(self, flips: int) -> bool:
        count = math.comb(self.network.patterns.size, flips)
        return self.dynamics.deterministic and count <= self.affordable

    def _all_recalled(self, pattern: int, flips: int) -> bool:
        own = self.network.patterns
        chosen = np.array(list(combinations(range(own.size), flips)), int)
        expected = np.full(len(chosen), pattern)
        cells = own.cells[expected]
        cells[np.arange(len(cells))[:, None], chosen] *= -1
        probes = Patterns(cells, own.shape, (None,) * len(cells))
        run = self.network.run(cells, self.dynamics)
        return _perfect(Recall(self.network, self.dynamics, probes, expected, False, run))

    def _samples_recalled(self, pattern: int, flips: int) -> bool:
        rng = generator(self.dynamics.seed, Purpose.NOISE, pattern, flips)
        for count in np.diff([0, min(4, self.samples), self.samples]):  # far out, a few will do
            expected, corruption = np.full(count, pattern), Corruption(flips=flips)
            results = recall_stored([self.network], expected, corruption, self.dynamics, rng)
            if count and not _perfect(next(results)):
                return False
        return True


def _perfect(result: Recall) -> bool:
    return bool((result.codes == Outcome.RECALLED).all())
