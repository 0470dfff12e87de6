"""Dense associative memory (modern Hopfield networks): E = -sum over patterns of F(x . s)."""

import math
from functools import cached_property

import numpy as np

from ..dynamics.engines import MANTISSA_BITS, DenseEngine
from ..dynamics.links import Numbers
from ..dynamics.run import Run, make_plan, run_kernel
from ..dynamics.settings import Dynamics
from ..errors import AssocError
from ..patterns import Cells
from .keeper import PatternKeeper
from .nearest import overlaps


class Dense(PatternKeeper):
    """F(m) is m**degree or exp(beta m). A neuron takes whichever state has the lower energy."""

    model = "dense"

    def resolve(self, dynamics: Dynamics) -> Dynamics:
        if dynamics.temperature:
            raise AssocError("--temperature is for hopfield and bam networks, not dense ones.")
        return super().resolve(dynamics)

    def energy(self, states: Cells) -> Numbers:
        """On the scale of the overlaps, where F itself would overflow: see docs/models.md."""
        table = overlaps(states, self.stored).astype(np.float64)
        options = self.training.options
        if "degree" in options:
            return -((table / states.shape[1]) ** options["degree"]).sum(axis=1) + 0.0
        return -np.logaddexp.reduce(options["beta"] * table, axis=1) / options["beta"] + 0.0

    def settle(
        self,
        probes: Cells,
        dynamics: Dynamics,
        streams: Numbers,
        *,
        reverse: bool = False,
        log: Numbers | None = None,
    ) -> Run:
        count = len(self.stored)
        engine = DenseEngine(
            np.ascontiguousarray(self.stored),
            self._cells_by_neuron,
            *self._table,
            # Twice the sum of P pulls, each below 2**53, must stay below 2**63.
            spare_bits=max(0, count.bit_length() - 6),
            live=np.empty(count, np.uint32),
            pulls=np.empty((count, 3), np.int64),
            totals=np.empty(2, np.int64),
            costs=np.empty(self.patterns.size, np.int64),
        )
        memories = overlaps(probes, self.stored).astype(np.int32)
        return run_kernel(engine, make_plan(dynamics), self.starts(probes), memories, streams, log)

    @cached_property
    def _cells_by_neuron(self) -> Cells:
        return np.ascontiguousarray(self.stored.T)

    @cached_property
    def _table(self) -> tuple[Numbers, Numbers]:
        """F at every overlap that a change can reach, as whole mantissas and powers of two."""
        options, limit = self.training.options, self.patterns.size + 2
        if "beta" in options:
            bits = np.arange(-limit, limit + 1) * (options["beta"] / math.log(2))
            exponents = np.floor(bits) + 1
            mantissas = np.exp2(bits - exponents + MANTISSA_BITS)
            return mantissas.astype(np.int64), exponents.astype(np.int64)
        powers = [overlap ** int(options["degree"]) for overlap in range(-limit, limit + 1)]
        return (
            np.array([(power << MANTISSA_BITS) >> power.bit_length() for power in powers]),
            np.array([power.bit_length() for power in powers]),
        )
