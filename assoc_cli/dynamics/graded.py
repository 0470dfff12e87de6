"""Graded recall: continuous neurons whose gain rises, so that the surest cells saturate first.

They are linear between two limits, as in the brain-state-in-a-box of Anderson, Silverstein, Ritz
and Jones (1977).

A pass sets one layer's potentials u and activations v from the layer that feeds it:

    u = gain * (W v - thresholds) + leak * u + onsager * v' + external * probe
    v = clip(u, -1, 1)

v' is the layer's activations two passes earlier. A negative Onsager term cancels the echo of a
neuron's own output, as in the mean-field equations of Thouless, Anderson and Palmer (1977). The
probe acts as an external field, which keeps in play the few cells that tell O from Q.

A probe that is already a fixed point makes no pass, so a stable pattern is never lost. Any other is
checked after every fourth pass, and stops if every |v| is at least 1/2 and the signs are a fixed
point with no tie. After the last pass, a neuron that is left on its threshold takes the probe's
value, and `pairwise.py` goes on from the signs by single flips.

Activations are whole numbers of 1/64ths, so every sum over neurons is exact. The rest is done cell
by cell in float32, which IEEE 754 rounds alike on every machine and in every batch.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Cells, Floats, Indices, Integers, Mask, Numbers, largest_size
from ..weights.annealing import PASSES, usual_annealing
from ..weights.wiring import Wiring
from .settings import Dynamics

LEVELS = 64
"""An activation is a multiple of 1 / LEVELS."""

CHECK_EVERY = 4
"""Once in this many passes, the probes that have reached a strict fixed point are stopped."""


class Relaxed(NamedTuple):
    """The signs of each probe's last activations, its passes, and whether it stopped early."""

    states: Cells
    passes: Integers
    early: Mask


@dataclass
class _Layer:
    """One layer of the probes that are under way, in units of 1 / LEVELS."""

    probes: Numbers
    potentials: Floats
    activations: Floats
    earlier: Floats  # the activations two passes before this layer's next

    def keep(self, rows: Indices | Mask) -> None:
        self.probes, self.potentials = self.probes[rows], self.potentials[rows]
        self.activations, self.earlier = self.activations[rows], self.earlier[rows]


@dataclass(frozen=True, eq=False)
class GradedNeurons:
    """A network's weights, run with continuous neurons. Its caches are shared by all threads."""

    wiring: Wiring

    def relax(
        self, starts: Cells, dynamics: Dynamics, frames: list[Floats] | None = None
    ) -> Relaxed:
        """Make the passes from whole states, starting with the layer after the presented one.

        The first probe's activations after each pass are added to `frames`, if that is given.
        """
        assert dynamics.max_steps is not None
        wiring, last = self.wiring, min(PASSES, dynamics.max_steps)
        scaled = [starts[:, cells] * np.float32(self._levels) for cells in wiring.layers]
        layers = [
            _Layer(probes, probes.copy(), probes, probes * (len(scaled) - 1)) for probes in scaled
        ]
        states, passes = np.empty_like(starts), np.full(len(starts), last)
        rows = np.arange(len(starts))
        for step in range(1, last + 1):
            index = (dynamics.reverse + step) % len(layers)
            self._pass(layers, index, step, dynamics)
            activations = [layer.activations for layer in layers]
            if step == last:
                activations = [self._with_ties_as_presented(np.hstack(activations), starts[rows])]
                states[rows] = np.sign(activations[0])
            if frames is not None:
                frames.append(np.hstack(activations)[0] / self._levels)
            if step % CHECK_EVERY == 0 and step < last:
                done, signs = self._sure(activations)
                if len(done):
                    states[rows[done]], passes[rows[done]] = signs, step
                    going = np.delete(np.arange(len(rows)), done)
                    if not len(rows := rows[going]):
                        break
                    for layer in layers:
                        layer.keep(going)
        return Relaxed(states, passes, passes < last)

    def _pass(self, layers: list[_Layer], index: int, step: int, dynamics: Dynamics) -> None:
        """Update one layer, but not its clamped neurons, nor a given layer whose input is blank."""
        layer, source = layers[index], layers[index - 1]
        gain, leak, onsager, external = self.annealing[dynamics.reverse % len(layers), step - 1]
        drive = self._drive(index, source.activations)
        drive *= gain
        layer.potentials *= leak
        layer.potentials += drive
        layer.potentials += np.multiply(layer.earlier, onsager, out=drive)
        layer.potentials += np.multiply(layer.probes, external, out=drive)
        layer.earlier = layer.activations if source is layer else drive
        layer.activations = np.rint(
            layer.potentials.clip(-self._levels, self._levels, drive), drive
        )
        if index and self.wiring.winner_take_all:
            layer.activations.fill(-self._levels)
            layer.activations[np.arange(len(drive)), layer.potentials.argmax(axis=1)] = self._levels
        if dynamics.clamp:
            np.copyto(layer.activations, layer.probes, where=layer.probes != 0)
        if step == 1 and source is not layer and layer.probes.any():
            unfed = layer.probes.any(axis=1) & ~source.probes.any(axis=1)
            layer.activations[unfed] = layer.probes[unfed]

    def _drive(self, index: int, activations: Floats) -> Floats:
        """Return a layer's fields less its thresholds, from whole-number activations."""
        sums = self.wiring.into(index).fields(activations, self._levels)
        drive = sums.astype(np.float32, copy=False)
        drive -= self._thresholds[index]
        return drive

    def _sure(self, activations: list[Floats]) -> tuple[Indices, Cells]:
        """Find the probes that can stop: all |v| >= 1/2, and the signs a strict fixed point."""
        doubts = [(np.abs(each) < self._levels / 2).any(axis=1) for each in activations]
        (rows,) = (~np.logical_or.reduce(doubts)).nonzero()
        signs = np.hstack([np.sign(each[rows]).astype(np.int8) for each in activations])
        strict = (self.wiring.field_signs(signs) == signs).all(axis=1)
        return rows[strict], signs[strict]

    def _with_ties_as_presented(self, activations: Floats, starts: Cells) -> Floats:
        """Give a neuron the probe's value if the others' signs leave it on its threshold."""
        tied = self.wiring.field_signs(np.sign(activations).astype(np.int8)) == 0
        np.copyto(activations, starts * np.float32(self._levels), where=tied & (starts != 0))
        return activations

    @cached_property
    def _levels(self) -> int:
        """`LEVELS`, or fewer if the weights are so fine that float64 could not hold their sums."""
        reach = max(self.wiring.into(index).reach for index in range(len(self.wiring.layers)))
        return min(LEVELS, 2 ** max(53 - int(reach).bit_length(), 0))

    @cached_property
    def _thresholds(self) -> list[Floats]:
        """Each layer's scaled thresholds. A 0/1 unit sends (1 + v) / 2, which moves them."""
        wiring, thresholds = self.wiring, self.wiring.thresholds
        if wiring.binary:
            thresholds = 2 * thresholds - wiring.fields(np.ones((1, len(thresholds)), np.int8))[0]
        return [(thresholds[cells] * self._levels).astype(np.float32) for cells in wiring.layers]

    @cached_property
    def annealing(self) -> Floats:
        """The network's own annealing or the usual one, with gains for whole-number fields."""
        layers = len(self.wiring.layers)
        if self.wiring.annealing is None:
            # Two layers take turns, so they cannot overshoot as one layer does.
            curvature = max(-self._lowest_eigenvalue(), 0) if layers == 1 else 0
            typical = self._typical_fields(curvature)
            annealing = np.tile(usual_annealing(curvature / typical[0]), (layers, 1, 1))
            updated = (np.arange(layers)[:, None] + np.arange(1, PASSES + 1)) % layers
            annealing[..., 0] /= np.array(typical)[updated]
        else:
            annealing = self.wiring.annealing.astype(np.float64)
            annealing[..., 0] /= self.wiring.divisor
        return annealing.clip(-1e6, 1e6).astype(np.float32)

    def _lowest_eigenvalue(self) -> float:
        """Estimate it by power iteration: on W for its radius r, and then on W - r I.

        The vectors are rounded as activations are, so that every machine finds the same number.
        """
        radius = self._spectral_radius(0.0, iterations=6)
        return radius - self._spectral_radius(radius, iterations=16)

    def _spectral_radius(self, shift: float, iterations: int) -> float:
        """Estimate the largest |eigenvalue| of W - shift I by power iteration."""
        images = self._arbitrary_states()
        for _ in range(iterations):
            if not (largest := largest_size(images)):
                return 0.0
            vectors = np.rint(images * (self._levels / largest))
            images = self.wiring.forward.fields(vectors, self._levels) - shift * vectors
        return math.sqrt(math.fsum(np.square(images).flat) / np.square(vectors).sum())

    def _typical_fields(self, curvature: float) -> list[float]:
        """Return each layer's median |field|, after a few steps of descent from arbitrary states.

        Each step adds field / `curvature`, which cannot overshoot. If that is 0, it takes the sign.
        """
        layers, activations = len(self.wiring.layers), self._arbitrary_states()
        medians = [1.0] * layers
        for step in range(1, 25 if curvature else 9):
            drive = self._drive(step % layers, np.rint(activations))
            moved = activations + drive / curvature if curvature else np.sign(drive) * self._levels
            activations = moved.clip(-self._levels, self._levels)
            if len(sizes := np.sort(np.abs(drive[drive != 0]))):
                medians[step % layers] = float(sizes[len(sizes) // 2]) / self._levels
        return medians

    def _arbitrary_states(self) -> Floats:
        """Return four states of the first layer, from a hash that no version of NumPy changes."""
        cells = np.arange(1, 4 * self.wiring.layers[0].stop + 1, dtype=np.uint64).reshape(4, -1)
        signs = (cells * cells * 2654435761 >> 20 & 1).astype(np.float64) * 2 - 1
        return signs * self._levels
