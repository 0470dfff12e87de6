"""Damage to a trained network: cut links and noisy weights."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..errors import AssocError, check_range
from ..noise import Purpose, generator, share_of
from .links import Matrix, check_matrix_fits
from .wiring import Wiring

FINE_ENOUGH = 1024
"""Integer weights are scaled to this RMS or more, so that noise survives rounding."""


@dataclass(frozen=True, kw_only=True)
class Damage:
    """What is done to the links. Self-connections and thresholds are left as they are.

    Attributes:
        cut: set exactly this share of the links to zero.
        weight_noise: add Gaussian noise of this many times the links' root mean square.
        asymmetric: damage each direction of a link on its own, which leaves no energy.
    """

    cut: float | None = None
    weight_noise: float | None = None
    asymmetric: bool = False

    def __post_init__(self) -> None:
        check_range("cut", self.cut, 0, 1)
        check_range("weight_noise", self.weight_noise, 0, 100)
        if self.asymmetric and self.cut is None and self.weight_noise is None:
            raise AssocError("`asymmetric=` says how to damage. Add `cut=` or `weight_noise=`.")

    def apply(self, wiring: Wiring, seed: int = 0, draw: int = 0) -> Wiring:
        """Return a damaged copy of `wiring`. Each `draw` is damaged in other places."""
        rng = generator(seed, Purpose.DAMAGE, draw)
        if not (self.cut or self.weight_noise):
            return wiring
        check_matrix_fits(*wiring.forward.shape, "Damage needs every link; use a smaller network.")
        both_ways = wiring.symmetric and not self.asymmetric
        forward: Floats = wiring.forward.matrix.astype(np.float64)
        scale = 1.0
        if self.weight_noise and forward.any():
            scale = 2 ** max(0, np.ceil(np.log2(FINE_ENOUGH / _root_mean_square(forward))))
        forward *= scale
        backward = None
        if wiring.backward is None:
            above = np.triu(np.ones(forward.shape, bool), 1)
            links = above if both_ways else above | above.T
            forward[links] = self._damaged(forward[links], rng)
            if both_ways:
                forward.T[above] = forward[above]
        else:
            forward = self._damaged(forward, rng)
            if both_ways:
                backward = Matrix(forward.T)
            else:
                own = wiring.backward.matrix.astype(np.float64, order="C") * scale
                backward = Matrix(self._damaged(own, rng))
        return replace(
            wiring,
            forward=Matrix(forward),
            backward=backward,
            thresholds=wiring.thresholds * scale,
            divisor=wiring.divisor * scale,
            symmetric=both_ways,
            annealing=None,  # a schedule trained for the intact weights would overshoot
        )

    def _damaged(self, links: Floats, rng: "np.random.Generator") -> Floats:
        if self.weight_noise and links.size:
            links += np.rint(
                rng.normal(0, self.weight_noise * _root_mean_square(links), links.shape)
            )
        if self.cut:
            cuts = share_of(self.cut, links.size)
            links.flat[rng.choice(links.size, cuts, replace=False, shuffle=False)] = 0
        return links


def _root_mean_square(links: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(links))))
