"""The two forms of a BAM's weights in training: one matrix, or one for each direction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Numbers
from ...weights.assembly import Learned
from ...weights.links import Factors
from ..quantise import FACTOR_GRIDS, REACHES, coarsest, scale_for
from .family import Affine, Family, Slopes, core_gradient, feeds


@dataclass(frozen=True, eq=False)
class TwoLayers(Family):
    """A stack of cores from X to Y: one that serves both directions, or the way back's first."""

    shared: bool

    def maps(self, core: Numbers) -> list[Affine]:
        x, y = self.bases
        return [Affine.between(y, core[0].T, x), Affine.between(x, core[-1], y)]

    def gradient(self, slopes: Sequence[Slopes]) -> Numbers:
        back, there = (
            core_gradient(*bases, layer)
            for bases, layer in zip(feeds(self.bases), slopes, strict=True)
        )
        return np.stack([back.T + there] if self.shared else [back.T, there])

    def first_core(self) -> Numbers:
        x, y = self.bases
        if self.shared:  # the whitened correlation lies midway between the two regressions
            return (x.coordinates(0).T @ y.coordinates(0))[None]
        return np.stack([y.ridge_core(x).T, x.ridge_core(y)])

    def exact_core(self) -> Numbers:
        x, y = self.bases
        return np.stack([y.exact_core(x).T, x.exact_core(y)][self.shared :])

    def learned(self, core: Numbers, states: Numbers) -> Learned:
        x, y = (basis.writes[:-1].astype(np.float64) for basis in self.bases)
        thresholds = -np.concatenate([fields.bias for fields in self.maps(core)], dtype=np.float64)
        lefts = x @ core

        def learned(links: Sequence[Numbers | Factors], divisor: float) -> Learned:
            backward = None if self.shared else links[0]
            return Learned(links[-1], np.rint(thresholds * divisor) + 0.0, backward, divisor)

        def as_factors(largest: int) -> Learned:
            scale, y_scale = (scale_for(np.abs(side).max(), largest) for side in (lefts, y))
            right = np.rint(y * y_scale)
            return learned(
                [Factors(left, right) for left in np.rint(lefts * scale)], scale * y_scale
            )

        def as_matrices(limit: int) -> Learned:
            matrices = lefts @ y.T
            sums = (np.abs(matrices).sum(axis=axis).max() for axis in (1, 2))
            scale = scale_for(max(sums) + np.abs(thresholds).max(), limit - max(len(x), len(y)))
            return learned(list(np.rint(matrices * scale) + 0.0), scale)

        is_thin = all(basis.is_thin for basis in self.bases)
        grids = map(as_factors, FACTOR_GRIDS) if is_thin else map(as_matrices, REACHES)
        return coarsest(grids, states, self.margins(core, states))
