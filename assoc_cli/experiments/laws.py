"""Theoretical predictions, each offered only under the conditions that it was derived for.

First come the equations of Hebb's rule on fair random patterns, then each rule's capacity, and last
the tests of whether a law describes an experiment.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..dynamics.settings import WARM_UPDATES, Dynamics
from ..network import Network
from .trials import Condition

COLDEST = 0.02  # below this temperature, the solutions move only in the fourth decimal
SMALL_ERRORS = 0.2  # a test that lets more bits be wrong passes states that no law counts
LOW_LOAD = 0.02  # m = tanh(m / T) is offered up to this P / N
CROSSTALK = 0.03  # and only if crosstalk lowers the overlap by less than this
SETTLING_SWEEPS = 50  # a shorter run under a temperature has not reached equilibrium
MOST_REVERSALS = 0.05  # in a run; with more, pattern and inverse cancel in its mean over time

RETRIEVAL_LINE = "Amit, Gutfreund and Sompolinsky's retrieval line, for large N"


# Hebb's rule


def one_step_error(neurons: int, patterns: int, diagonal: float = 0, tie: str = "keep") -> float:
    """Return the chance that one update flips a stored bit, as an exact binomial sum.

    N times the bit's signed field is N - 1 + diagonal * P, plus (N - 1)(P - 1) fair signs. A tie
    that is not kept goes the wrong way for half of the bits.

    >>> round(one_step_error(120, 24, tie="plus"), 5)
    0.01147
    """
    from scipy.special import bdtr

    terms = (neurons - 1) * (patterns - 1)
    tied_at = (terms - (neurons - 1) - diagonal * patterns) / 2  # that many positive signs
    below, up_to = (
        float(bdtr(min(most, terms), terms, 0.5)) if most >= 0 else 0.0
        for most in (math.ceil(tied_at) - 1, math.floor(tied_at))
    )
    return below if tie == "keep" else (below + up_to) / 2


def mean_field_overlap(temperature: float) -> float:
    """Return the largest solution of m = tanh(m / T): the overlap at a load near 0.

    >>> round(mean_field_overlap(0.5), 4)
    0.9575
    """
    if temperature >= 1 or temperature < 0.01:
        return float(temperature < 1)
    from scipy.optimize import brentq

    return float(brentq(lambda m: math.tanh(m / temperature) / m - 1, 1e-12, 1))


def reversals_per_sweep(neurons: int, temperature: float) -> float:
    """Estimate the rate of thermal escape from a lone pattern to its inverse (Kramers, 1940).

    The escape crosses the free-energy barrier at m = 0, whose height is proportional to N.
    """
    if not 0.01 < temperature < 1:
        return 0
    field = mean_field_overlap(temperature) / temperature
    barrier = neurons * (math.log(math.cosh(field)) - temperature * field**2 / 2)
    return (1 / temperature - 1) / (math.sqrt(2) * math.pi) * math.exp(-barrier)


def retrieval_load(temperature: float) -> float:
    """Return the load at which retrieval ends (Amit, Gutfreund and Sompolinsky, 1985).

    >>> round(retrieval_load(0), 3), round(retrieval_load(0.5), 3)
    (0.138, 0.059)
    """
    return float(_retrieval_branch(temperature)[0][-1])


def retrieval_overlap(load: float, temperature: float) -> float:
    """Return the overlap of a retrieval state, or 0 at a load that has none."""
    return float(np.interp(load, *_retrieval_branch(temperature), right=0))


@cache
def _retrieval_branch(temperature: float) -> tuple[Floats, Floats]:
    """Solve the replica-symmetric equations, and return rising loads with their overlaps.

    With z a standard normal and t = tanh((m + sigma z) / T), they are m = <t>, q = <t^2> and
    sigma^2 = load q / (1 - (1 - q) / T)^2. Each sigma, the crosstalk's spread, gives m by the first
    and then a load by the last. Retrieval ends where that load peaks.
    """
    from scipy.optimize import brentq

    loads, overlaps = [0.0], [mean_field_overlap(temperature)]
    beta, z = 1 / max(temperature, COLDEST), np.linspace(-6, 6, 601)
    density = np.exp(-z * z / 2) / np.exp(-z * z / 2).sum()

    def excess(overlap: float, sigma: float) -> float:
        return float((np.tanh(beta * (overlap + sigma * z)) * density).sum()) / overlap - 1

    for sigma in np.linspace(0, overlaps[0], 401)[1:]:
        if excess(1e-6, sigma) <= 0:
            break
        overlap = brentq(excess, 1e-6, 1 + 1e-9, args=(sigma,))
        q = (np.tanh(beta * (overlap + sigma * z)) ** 2 * density).sum()
        load = (sigma * (1 - beta * (1 - q))) ** 2 / q
        if load < loads[-1]:
            break
        loads.append(load)
        overlaps.append(overlap)
    return np.array(loads), np.array(overlaps)


# Capacities


class Bound(NamedTuple):
    """A theoretical capacity, in patterns. With `is_limit`, it is only an upper bound."""

    formula: str
    meaning: str
    patterns: float
    is_limit: bool = False


class Case(NamedTuple):
    """What a capacity law needs to know.

    Attributes:
        law: the rule's, from the registry.
        outputs: the size of a second layer, or 0.
        options: the rule's options, with their defaults.
        max_error, success: the test that a count must pass.
    """

    law: str | None
    neurons: int
    outputs: int
    options: Mapping[str, Any]
    max_error: float
    success: float


def _hebb(case: Case) -> list[Bound]:
    """Amit, Gutfreund and Sompolinsky (1985), and for exact recall, McEliece and others (1987)."""
    neurons, log = case.neurons, math.log(case.neurons)
    rough = Bound("0.138 N", "with small errors, for large N", 138 * neurons / 1000)
    one = Bound("N / (2 ln N)", "a given pattern exact", neurons / (2 * log))
    each = Bound("N / (4 ln N)", "all patterns exact", neurons / (4 * log))
    if case.max_error:
        return [rough, one, each]
    return [each, one, rough] if case.success == 1 else [one, each, rough]


def _storkey(case: Case) -> list[Bound]:
    """Storkey (1997)."""
    patterns = case.neurons / math.sqrt(2 * math.log(case.neurons))
    return [Bound("N / sqrt(2 ln N)", "exact, for large N", patterns)]


def _projection(case: Case) -> list[Bound]:
    return [Bound("N - 1", "stable, if independent", case.neurons - 1, is_limit=True)]


def _gardner(case: Case) -> list[Bound]:
    """Gardner (1988)."""
    meaning = "the limit for any pairwise rule: exact, for large N"
    return [Bound("2 N", meaning, 2 * case.neurons, is_limit=True)]


def _kosko(case: Case) -> list[Bound]:
    """Estimates for Kosko's (1988) BAM. Unequal layers hold more than the smaller one suggests."""
    size = case.neurons
    if case.outputs != size:
        return []
    rough = Bound("0.2 l", "with small errors; l is each layer's size", 0.2 * size)
    exact = Bound("l / (2 log2 l)", "all pairs exact", size / (2 * math.log2(size)))
    most = Bound("l", "Kosko's upper estimate", size, is_limit=True)
    if case.max_error:
        return [rough, exact, most]
    return [exact, rough, most] if case.success == 1 else [most]


def _two_way_projection(case: Case) -> list[Bound]:
    """Up to l independent pairs map exactly both ways. The signs may still be right with more."""
    meaning = "a lower bound, for independent pairs; l is the smaller layer"
    return [Bound("l", meaning, min(case.neurons, case.outputs))]


def _polynomial(case: Case) -> list[Bound]:
    """Krotov and Hopfield (2016). Their expansion needs a degree well below N."""
    degree, neurons = case.options["degree"], case.neurons
    if degree**2 > neurons or (degree - 1) * math.log10(neurons) > 300:
        return []
    divisor = 2 * math.prod(range(2 * degree - 3, 0, -2))
    power = "N" if degree == 2 else f"N^{degree - 1}"
    patterns = neurons ** (degree - 1) / divisor / math.log(neurons)
    return [Bound(f"{power} / ({divisor} ln N)", "a given pattern exact, for large N", patterns)]


def _exponential(case: Case) -> list[Bound]:
    """Demircigil, Heusel, Löwe, Upgang and Vermet (2017), whose energy has beta = 1."""
    if case.options["beta"] != 1 or case.neurons > 2000:
        return []
    return [Bound("2^(N / 2)", "a lower bound, for large N", 2 ** (case.neurons / 2))]


LAWS: dict[str | None, Callable[[Case], list[Bound]]] = {
    "hebb": _hebb,
    "covariance": _hebb,  # fair patterns have a mean of 0, which makes the rules the same
    "storkey": _storkey,
    "projection": _projection,
    "gardner": _gardner,
    "kosko": _kosko,
    "two-way projection": _two_way_projection,
    "polynomial": _polynomial,
    "exponential": _exponential,
}
"""By the name in `Rule.law`. Each gives the bound that fits the test first."""


# Where the laws hold


def capacity_bounds(case: Case, dynamics: Dynamics) -> list[Bound]:
    """Return the laws that hold for fair random patterns, presented clean and run to the end."""
    is_plain = _is_plain(case.options) and not case.options.get("diagonal")
    if case.law not in LAWS or not is_plain or case.max_error > SMALL_ERRORS or dynamics.gain:
        return []
    if not dynamics.temperature:
        # Graded recall has other basins but the same fixed points, so only upper bounds apply.
        is_two_state = dynamics.update in ("steepest", *WARM_UPDATES)
        return [bound for bound in LAWS[case.law](case) if is_two_state or bound.is_limit]
    if LAWS[case.law] is not _hebb or dynamics.sweeps < SETTLING_SWEEPS:
        return []
    load = retrieval_load(dynamics.temperature / _weight_scale(case.options, case.neurons))
    return [Bound(f"{load:.3f} N", RETRIEVAL_LINE, load * case.neurons)]


def one_step_law(case: Case, patterns: int, tie: str | None) -> float | None:
    """Return the one-step error for fair random patterns, if Hebb's rule stored them."""
    if case.law != "hebb" or not _is_plain(case.options):
        return None
    return one_step_error(case.neurons, patterns, case.options["diagonal"], tie or "keep")


def overlap_law(network: Network, condition: Condition) -> float | None:
    """Return the solution of m = tanh(m / T), if it should describe this network's overlap."""
    if network.rule is None or network.rule.law != "hebb" or condition.is_damaged:
        return None
    (count, size), dynamics = network.stored.shape, network.resolve(condition.dynamics)
    load = (count - 1) / size  # a pattern makes no crosstalk with itself
    sweeps = (dynamics.max_steps or 0) / (size if dynamics.update == "steepest" else 1)
    is_unfit = sweeps < SETTLING_SWEEPS or load > LOW_LOAD or dynamics.gain
    starts_near = _starts_near(network, condition._replace(dynamics=dynamics))
    if is_unfit or not (starts_near and _is_ideal(network)):
        return None
    temperature = (dynamics.temperature or 0) / _weight_scale(network.training.options, size)
    if sweeps * reversals_per_sweep(size, temperature) > MOST_REVERSALS:
        return None
    overlap = mean_field_overlap(temperature)
    return overlap if overlap - retrieval_overlap(load, temperature) < CROSSTALK else None


def _weight_scale(options: Mapping[str, Any], neurons: int) -> int:
    """Return how many times larger the weights are than the laws take them to be."""
    return neurons if options.get("unscaled") else 1


def _is_plain(options: Mapping[str, Any]) -> bool:
    """Tell whether the neurons are bipolar, with no threshold but the rule's own."""
    return options.get("units") != "binary" and not np.any(options.get("threshold") or 0)


def _is_ideal(network: Network) -> bool:
    """Tell whether the patterns are as unlike as random ones, and have Hebb's plain fields.

    Looking at the fields finds a diagonal, thresholds, 0/1 units, and damage that came with it.
    """
    assert network.wiring is not None
    stored = network.stored.astype(np.float64)
    count, size = stored.shape
    crosstalk = stored @ stored.T - size * np.eye(count)
    if np.abs(crosstalk).max() > min(4.5 * math.sqrt(size), size / 4):
        return False
    scale = size / _weight_scale(network.training.options, size)
    fields = crosstalk @ stored + (size - count) * stored
    return np.allclose(network.wiring.margins(network.stored) * scale, fields * stored)


def _starts_near(network: Network, condition: Condition) -> bool:
    """Tell whether a probe leads to its own pattern or the inverse, and not to another."""
    count, size = network.stored.shape
    flips, _ = condition.corruption.counts(size)
    is_lone = count == 1 and condition.corruption.cover != 1 and condition.dynamics.update != "sync"
    return condition.starts_near(size) or (is_lone and flips > 0)
