"""Optimisers: L-BFGS for a deterministic loss, and Adam for a stochastic one."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats
from ..threads import one_core


def minimise(loss: Callable[[Floats], tuple[float, Floats]], start: Floats, cost: float) -> Floats:
    """Return the point at which the loss stops falling, or at which the budget is spent.

    This is SciPy's L-BFGS (Liu and Nocedal, 1989).

    Args:
        loss: returns its value and its gradient at a point.
        cost: the multiplications that one call of it takes, which sets the budget.
    """
    from scipy.optimize import minimize

    def in_float64(point: Floats) -> tuple[float, Floats]:
        value, gradient = loss(point)
        return value, gradient.astype(np.float64)

    budget = int(np.clip(5e10 / cost, 50, 2000))
    options = {"maxfun": budget, "maxcor": 5, "ftol": 1e-6, "gtol": 0}
    with one_core():  # again, now that SciPy's own BLAS is loaded
        best = minimize(
            in_float64, start.astype(float), jac=True, method="L-BFGS-B", options=options
        )
    return np.asarray(best.x)


class Adam:
    """Adam (Kingma and Ba, 2015) on one array, with gradients clipped to twice their usual norm."""

    def __init__(self, values: Floats, learning_rate: float) -> None:
        self._values, self._learning_rate = values, learning_rate
        self._steps, self._usual_norm = 0, np.inf
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: Floats, rate_factor: float) -> None:
        """Move the array in place, at `rate_factor` times the learning rate."""
        size = float(np.linalg.norm(gradient)) + 1e-12
        allowed = min(size, 2 * self._usual_norm)
        gradient = gradient * (allowed / size)
        self._usual_norm = 0.9 * self._usual_norm + 0.1 * allowed if self._steps else size
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (np.square(gradient) - self._square)
        spread = np.sqrt(self._square / (1 - 0.99**self._steps)) + 1e-8
        self._values -= rate_factor * self._learning_rate * self._mean / spread
