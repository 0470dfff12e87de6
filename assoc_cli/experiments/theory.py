"""What the textbooks predict for fair random patterns, and the interval around a measured rate."""

import math
from typing import NamedTuple

Z_95 = 1.959964


class Bound(NamedTuple):
    formula: str
    meaning: str
    patterns: float


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """The 95% interval for a rate. Unlike the normal one, it holds at 0 and 1."""
    centre = successes + Z_95**2 / 2
    half = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    low, high = ((centre + sign * half) / (trials + Z_95**2) for sign in (-1, 1))
    return low if successes else 0.0, high if successes < trials else 1.0


def capacity_bounds(
    model: str, rule: str, neurons: int, outputs: int, *, exact: bool, every: bool
) -> list[Bound]:
    """The laws for a rule. The first fits the test: `exact` recall or not, of `every` pattern."""
    if model == "bam":
        least = min(neurons, outputs)
        upper = Bound("l", "at most; l is the smaller layer", least)
        if rule not in ("hebb", "multiple") or least < 2:
            return [] if rule == "robust" else [upper]
        rough = Bound("0.2 l", "with small errors and equal layers", 0.2 * least)
        perfect = Bound("l / (2 log2 l)", "exact recall", least / (2 * math.log2(least)))
        return [perfect, rough, upper] if exact else [rough, perfect, upper]
    if model != "hopfield" or neurons < 2 or rule == "oja":
        return []
    log = math.log(neurons)
    if rule in ("hebb", "covariance"):
        rough = Bound("0.138 N", "with small errors, for large N", 138 * neurons / 1000)
        one = Bound("N / (2 ln N)", "a given pattern exact", neurons / (2 * log))
        each = Bound("N / (4 ln N)", "all patterns exact", neurons / (4 * log))
        return (
            [rough, one, each] if not exact else [each, one, rough] if every else [one, each, rough]
        )
    if rule == "storkey":
        return [Bound("N / sqrt(2 ln N)", "exact", neurons / math.sqrt(2 * log))]
    if rule in ("projection", "iterative-projection", "delta"):
        return [Bound("N - 1", "stable, if independent", neurons - 1)]
    return [Bound("2 N", "the limit for any pairwise rule", 2 * neurons)]


def one_step_error(neurons: int, patterns: int, diagonal: float = 0, tie: str = "keep") -> float:
    """The chance that one update flips a stored bit under Hebb's rule, as an exact binomial sum.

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
    """The largest solution of m = tanh(m / T): the overlap when few patterns are stored.

    >>> round(mean_field_overlap(0.5), 4)
    0.9575
    """
    if temperature >= 1 or temperature < 0.01:
        return float(temperature < 1)
    from scipy.optimize import brentq

    return float(brentq(lambda m: math.tanh(m / temperature) / m - 1, 1e-12, 1))
