"""Adding up the scores of probes, and the 95% intervals of their means.

Probes of one random network, or of one draw of damage, succeed and fail together. Such a cluster
is then the unit of sampling, and an interval comes from the spread between clusters.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Numbers
from ..dynamics.settings import Dynamics

Z_95 = 1.959964
POISSON_LIMITS = (0, 0.0513, 0.3554, 0.8177)  # the means that reach 0 to 3 events with 5% chance


class Mean(NamedTuple):
    """A score that is not a share: its least value, and those of a perfect and a lost probe."""

    least: float
    perfect: float
    lost: float


MEANS = {"bit_error": Mean(0, 0, 0.5), "overlap": Mean(-1, 1, 0)}


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums over clusters of probes. Where probes are independent, each is a cluster.

    Attributes:
        names: the scores.
        sums: its rows sum s, s * s and s * n over the clusters, where n is a cluster's size. In
            the first column s is n, and in each other it is the cluster's total of a score.
        clusters: how many there are.
        exact: the scores in which chance played no part.
        bits: how many each probe has, of which `one_step_error` is a share.
        mistakes: how often each group's probes ended on each wrong stored pattern.
        dynamics: the distinct ways in which the probes were run.

    A tally of several groups has one more axis, in `sums` and `clusters`, until it is `split`.
    """

    names: tuple[str, ...]
    sums: Floats
    clusters: Any
    exact: frozenset[str]
    bits: int
    mistakes: Counter[tuple[int, int]]
    dynamics: tuple[Dynamics, ...]

    @classmethod
    def of(
        cls,
        scores: Mapping[str, Numbers],
        exact: Iterable[str] = (),
        is_cluster: bool = False,
        groups: tuple[Indices, int] | None = None,
        bits: int = 1,
        mistakes: tuple[Indices, Indices] | None = None,
        dynamics: Dynamics | None = None,
    ) -> "Tally":
        """Add up an array for each score. `groups` has each probe's group, and their number."""

        def add_up(table: Floats) -> Floats:
            if groups is None:
                return np.asarray(table.sum(axis=1))
            return np.array([np.bincount(groups[0], row, groups[1]) for row in table])

        columns = list(scores.values())
        table = np.array([np.ones(len(columns[0])), *columns])
        sums = add_up(table)
        if is_cluster:
            rows, clusters = [sums, sums * sums, sums * sums[0]], np.sign(sums[0])
        else:
            rows, clusters = [sums, add_up(np.square(table, out=table)), sums], sums[0]
        pairs = Counter(zip(*(each.tolist() for each in mistakes or ()), strict=True))
        ran = (dynamics,) if dynamics else ()
        return cls(tuple(scores), np.array(rows), clusters, frozenset(exact), bits, pairs, ran)

    def __add__(self, other: "Tally") -> "Tally":
        return replace(
            self,
            sums=self.sums + other.sums,
            clusters=self.clusters + other.clusters,
            exact=self.exact & other.exact,
            mistakes=self.mistakes + other.mistakes,
            dynamics=tuple(dict.fromkeys(self.dynamics + other.dynamics)),
        )

    def split(self) -> list["Tally"]:
        """Return a tally for each group."""
        parts = [
            replace(self, sums=sums, clusters=clusters, mistakes=Counter())
            for sums, clusters in zip(np.moveaxis(self.sums, -1, 0), self.clusters, strict=True)
        ]
        for (group, reached), times in self.mistakes.items():
            parts[group].mistakes[0, reached] = times
        return parts

    @property
    def update(self) -> str | None:
        """The update order that ran. A rule may choose it for each network that it trains."""
        return " or ".join(dict.fromkeys(each.update or "" for each in self.dynamics)) or None

    @property
    def probes(self) -> int:
        return int(self.sums[0, 0])

    def total(self, name: str) -> float:
        """Return the sum of a score over the probes."""
        return float(self.sums[0, 1 + self.names.index(name)])

    def mean(self, name: str) -> float:
        """Return the mean of a score over the probes."""
        return self.total(name) / self.probes

    def interval(self, name: str) -> tuple[float, float] | None:
        """Return the 95% interval of a score's mean, unless chance played no part in it.

        It is Wilson's, for as many independent probes as would scatter the mean as much as these
        do (Korn and Graubard, 1998).
        """
        if name in self.exact:
            return None
        if name in MEANS:
            return self._interval_of_mean(name)
        # Clusters may agree by luck, but are never surer than independent probes, or their bits.
        most = self.probes * (self.bits if name == "one_step_error" else 1)
        count = most if self.clusters == most else min(most, self._effective_size(name))
        return wilson_interval(self.mean(name), self._discounted(count))

    def rate_and_interval(self) -> tuple[float, float, float]:
        """Return the rate, and the ends of its interval. An exact rate is both of them."""
        rate = self.mean("rate")
        return rate, *(self.interval("rate") or (rate, rate))

    def _interval_of_mean(self, name: str) -> tuple[float, float]:
        """Add the spread that was seen, in squares, to that of an ending too rare to have been.

        A few lost probes can make most of a mean, and a sample that has none looks too sure.
        """
        (least, *endings), mean = MEANS[name], self.mean(name)
        low = high = mean
        if (count := self._effective_size(name, least)) < math.inf:
            shares = wilson_interval((mean - least) / (1 - least), self._discounted(count))
            low, high = (least + (1 - least) * share for share in shares)
        _, unseen = wilson_interval(0, self._discounted(self.probes))
        below, above = (unseen * (pick(mean, *endings) - mean) for pick in (min, max))
        low, high = mean - math.hypot(mean - low, below), mean + math.hypot(high - mean, above)
        return max(low, least), min(high, 1)

    def _effective_size(self, name: str, least: float = 0) -> float:
        """Count the independent probes, each at `least` or at 1, whose mean would vary as much."""
        clusters, mean = int(self.clusters), self.mean(name)
        _, squares, products = self.sums[:, 1 + self.names.index(name)]
        residue = float(squares - 2 * mean * products + mean**2 * self.sums[1, 0])
        if clusters == 1 or residue <= 1e-12 * squares:
            return math.inf
        variance = residue / self.probes**2 * clusters / (clusters - 1)
        return (mean - least) * (1 - mean) / variance

    def _discounted(self, count: float) -> float:
        """Allow for a variance that was itself estimated from the clusters, as Student's t does."""
        clusters = int(self.clusters)
        if clusters == 1 or count <= clusters:
            return clusters
        from scipy.special import stdtrit

        return max(clusters, count * (Z_95 / float(stdtrit(clusters - 1, 0.975))) ** 2)


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """Return the 95% interval of a share (Wilson, 1927), which holds at 0 and 1 too."""
    return _lower_end(share * count, count), 1 - _lower_end((1 - share) * count, count)


def _lower_end(events: float, count: float) -> float:
    """Wilson's is too high for a few events, so take Poisson's (Brown, Cai and DasGupta, 2001)."""
    half = Z_95 * math.sqrt(events * (1 - events / count) + Z_95**2 / 4)
    wilson = (events + Z_95**2 / 2 - half) / (count + Z_95**2)
    poisson = np.interp(
        round(events, 6), range(len(POISSON_LIMITS)), POISSON_LIMITS, right=math.inf
    )
    return max(0.0, min(wilson, float(poisson) / count))
