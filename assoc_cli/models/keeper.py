"""The base of the models that keep the patterns themselves."""

from ..dynamics.links import Numbers
from ..patterns import Shape
from .network import Network


class PatternKeeper(Network):
    """A network with a hidden unit for each pattern, whose weights are that pattern."""

    @property
    def weights(self) -> Numbers:
        return self.stored

    @property
    def weights_shape(self) -> Shape:
        return len(self.patterns), self.patterns.size
