"""Adding up the scores of probes, and the 95% intervals of their means.

Probes of one set of random patterns, or of one draw of damage, succeed and fail together. Such a
cluster is then the unit of sampling, and an interval comes from the spread between clusters.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Floats, Indices, Integers, Numbers
from ..dynamics.settings import Dynamics

Z_95 = 1.959964
POISSON_LIMITS = (0, 0.0513, 0.3554, 0.8177)  # the means that reach 0 to 3 events with 5% chance

MEANS = ("overlap", "bit_error", "one_step_error")
"""The scores that measure each probe. The others are shares of the probes."""


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums over clusters of probes. Where probes are independent, each is a cluster.

    Attributes:
        names: the scores.
        sums: three rows, holding the sums over clusters of s, s * s and s * n. Here n is a
            cluster's number of probes, and s is its total of one score. There is a column for
            each score, after a first column in which s = n.
        clusters: how many there are.
        exact: the scores that are deterministic, and so have no interval.
        counts: for the histograms, how many probes had each (group, name, value).
        dynamics: the distinct ways in which the probes were run.

    A tally of several groups has one more axis, in `sums` and `clusters`, until it is `split`.
    """

    names: tuple[str, ...]
    sums: Floats
    clusters: Any
    exact: frozenset[str]
    counts: Counter[tuple[int, str, int]]
    dynamics: tuple[Dynamics, ...]

    @classmethod
    def of(
        cls,
        scores: Mapping[str, Numbers],
        exact: Iterable[str] = (),
        histograms: Mapping[str, Integers] = {},
        groups: tuple[Indices, int] | None = None,
        dynamics: Dynamics | None = None,
    ) -> "Tally":
        """Add up independent probes. Each array has an entry for each probe.

        Args:
            histograms: whole numbers, of which each value is counted unless it is negative.
            groups: each probe's group, and how many groups there are.
        """

        def add_up(table: Floats) -> Floats:
            if groups is None:
                return np.asarray(table.sum(axis=1))
            return np.array([np.bincount(groups[0], row, groups[1]) for row in table])

        columns = list(scores.values())
        table = np.array([np.ones(len(columns[0])), *columns])
        sums = add_up(table)
        rows = np.array([sums, add_up(np.square(table, out=table)), sums])
        counts = Counter[tuple[int, str, int]]()
        for name, values in histograms.items():
            span = int(values.max(initial=0)) + 1
            keys = values if groups is None else groups[0] * span + values
            found, times = np.unique(keys[values >= 0], return_counts=True)
            for key, count in zip(found.tolist(), times.tolist(), strict=True):
                counts[key // span, name, key % span] = count
        ran = (dynamics,) if dynamics else ()
        return cls(tuple(scores), rows, sums[0], frozenset(exact), counts, ran)

    def as_one_cluster(self) -> "Tally":
        """Return the same probes as a single draw, of patterns or of damage."""
        sums = self.sums[0]
        rows = np.array([sums, sums * sums, sums * sums[0]])
        return replace(self, sums=rows, clusters=np.sign(sums[0]), exact=frozenset())

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.names,
            self.sums + other.sums,
            self.clusters + other.clusters,
            self.exact & other.exact,
            self.counts + other.counts,
            tuple(dict.fromkeys(self.dynamics + other.dynamics)),
        )

    def split(self) -> list["Tally"]:
        """Return a tally for each group."""
        parts = [
            replace(self, sums=sums, clusters=clusters, counts=Counter())
            for sums, clusters in zip(np.moveaxis(self.sums, -1, 0), self.clusters, strict=True)
        ]
        for (group, name, value), times in self.counts.items():
            parts[group].counts[0, name, value] = times
        return parts

    # What was found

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

    def histogram(self, name: str) -> dict[int, int]:
        """Return how many probes had each value, in rising order of the values."""
        return dict(sorted((at, n) for (_, own, at), n in self.counts.items() if own == name))

    # How sure that is

    def interval(self, name: str) -> tuple[float, float] | None:
        """Return a score's 95% interval, unless chance played no part in it.

        A mean gets Student's. A share gets Wilson's, which holds near 0 and 1 too.
        """
        if name in self.exact:
            return None
        if name not in MEANS:
            return wilson_interval(self.mean(name), self._effective_size(name))
        if (ends := self.students_interval(name)) is None:
            return None
        return max(ends[0], -1.0 if name == "overlap" else 0.0), min(ends[1], 1.0)

    def rate_and_interval(self) -> tuple[float, float, float]:
        """Return the rate and its 95% limits. For a deterministic rate, all three are equal."""
        rate = self.mean("rate")
        return rate, *(self.interval("rate") or (rate, rate))

    def students_interval(self, name: str) -> tuple[float, float] | None:
        """Return Student's interval, the mean +/- t standard errors, or None for one cluster."""
        if self.clusters < 2:
            return None
        mean, variance = self.mean(name), self._variance(name)
        half = self._t() * math.sqrt(variance) if variance else 0
        return mean - half, mean + half

    def _variance(self, name: str) -> float:
        """Estimate the variance of a score's mean, from the spread between the clusters."""
        clusters, mean = int(self.clusters), self.mean(name)
        _, squares, products = self.sums[:, 1 + self.names.index(name)]
        residue = float(squares - 2 * mean * products + mean**2 * self.sums[1, 0])
        if residue <= 1e-12 * squares:  # only rounding
            return 0
        return residue / self.probes**2 * clusters / (clusters - 1)

    def _effective_size(self, name: str) -> float:
        """Return the number of independent probes that would give this score's variance.

        This is Korn and Graubard's (1998) effective sample size, with their allowance for a
        variance that few clusters gave. It lies between the numbers of clusters and of probes.
        """
        clusters, share = int(self.clusters), self.mean(name)
        if clusters in (1, self.probes):
            return clusters
        variance = self._variance(name)
        size = min(self.probes, share * (1 - share) / variance if variance else math.inf)
        return max(clusters, size * (Z_95 / self._t()) ** 2)

    def _t(self) -> float:
        """Return the 97.5% point of Student's distribution for so many clusters."""
        from scipy.special import stdtrit

        return float(stdtrit(int(self.clusters) - 1, 0.975))


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """Return the 95% interval of a share (Wilson, 1927), which holds at 0 and 1 too."""
    return _lower_end(share * count, count), 1 - _lower_end((1 - share) * count, count)


def _lower_end(events: float, count: float) -> float:
    """Return the lower 95% limit of a binomial proportion.

    Wilson's limit is too high for up to three events, where the Poisson limit replaces it (Brown,
    Cai and DasGupta, 2001).
    """
    half = Z_95 * math.sqrt(events * (1 - events / count) + Z_95**2 / 4)
    wilson = (events + Z_95**2 / 2 - half) / (count + Z_95**2)
    poisson = np.interp(
        round(events, 6), range(len(POISSON_LIMITS)), POISSON_LIMITS, right=math.inf
    )
    return max(0.0, min(wilson, float(poisson) / count))
