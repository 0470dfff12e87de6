"""Pairwise weights and thresholds as whole numbers, with their fields and energy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Cells, Floats
from .links import FACTORS_ABOVE, Factors, Links


@dataclass(frozen=True, eq=False)
class Wiring:
    """The weights and thresholds of one recurrent layer, or of a BAM's X and Y layers.

    Attributes:
        forward: from the one layer to itself, or from X to Y.
        backward: from Y to X; None for one layer.
        thresholds: one per neuron.
        divisor: the true weights and thresholds are these whole numbers divided by it.
        symmetric: whether each link is as strong both ways, which gives an energy.
        binary: whether an off neuron sends 0 instead of -1.
        winner_take_all: whether Y's neurons compete under `steepest` and `graded`.
        annealing: the graded passes that the weights were trained for, if any.
    """

    forward: Links
    backward: Links | None
    thresholds: Floats
    divisor: float
    symmetric: bool
    binary: bool = False
    winner_take_all: bool = False
    annealing: Floats | None = None

    @property
    def layers(self) -> tuple[slice, ...]:
        """Where each layer lies in a state."""
        first, total = self.forward.shape[0], len(self.thresholds)
        return (slice(0, first), slice(first, total)) if self.backward else (slice(0, first),)

    @cached_property
    def descends(self) -> bool:
        """Whether single updates never raise the energy, so that they always come to rest."""
        return self.symmetric and bool((self.self_links >= 0).all())

    @property
    def factored(self) -> bool:
        """Whether the network is large, and is kept as its factors."""
        rows, columns = self.forward.shape
        return isinstance(self.forward, Factors) and rows * columns > FACTORS_ABOVE

    @cached_property
    def self_links(self) -> Floats:
        return np.zeros(len(self.thresholds)) if self.backward else self.forward.self_links

    def into(self, layer: int) -> Links:
        """Return the links that feed a layer, by its place in `layers`."""
        return self.backward if self.backward and not layer else self.forward

    def textbook_matrix(self) -> Floats:
        """Return W as a textbook has it: h = W s for one layer, and y = x W for two."""
        matrix = self.forward.matrix  # a row for each sender
        rows = matrix if self.symmetric or self.backward else matrix.T
        return np.divide(rows, self.divisor, dtype=np.float64, order="C")

    def textbook_way_back(self) -> Floats | None:
        """Return a BAM's matrix from Y to X, also n x m, if it is not the same as W."""
        if self.backward is None or self.symmetric:
            return None
        return np.divide(self.backward.matrix.T, self.divisor, dtype=np.float64)

    def textbook_thresholds(self) -> Floats:
        """Return the thresholds on the scale of `textbook_matrix`."""
        return self.thresholds / self.divisor

    def levels(self, states: Cells) -> Cells:
        """Return each neuron's output: its state, or on binary units, 0 in place of -1."""
        return np.maximum(states, 0) if self.binary else states

    def fields(self, states: Cells) -> Floats:
        """Return the (B, N) fields, before the thresholds."""
        levels = self.levels(states)
        if self.backward is None:
            return self.forward.fields(levels)
        x, y = np.split(levels, [self.forward.shape[0]], axis=1)
        return np.hstack([self.backward.fields(y), self.forward.fields(x)])

    def field_signs(self, states: Cells) -> Cells:
        """Return sign(h - threshold) for each neuron, which is 0 at a tie."""
        fields = self.fields(states)
        # A threshold that this rounds is beyond every field.
        thresholds = self.thresholds.astype(fields.dtype)
        return (fields > thresholds).view(np.int8) - (fields < thresholds).view(np.int8)

    def margins(self, states: Cells) -> Floats:
        """Return s_i (h_i - threshold_i) for each neuron. It is negative where one would flip."""
        return states * (self.fields(states) - self.thresholds) / self.divisor + 0.0

    def energy(self, states: Cells) -> Floats:
        """Return E = -s W s / 2 + thresholds . s. For two layers, the first term is -x W y."""
        terms = self.levels(states) * (self.thresholds - self.fields(states) / 2)
        return terms.sum(axis=1) / self.divisor + 0.0  # the sum of nothing is 0, not -0
