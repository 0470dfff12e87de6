"""A 95% interval covers the truth about that often, and an exact result has none."""

import numpy as np
import pytest
from scipy import stats

import assoc_cli as assoc
from assoc_cli.experiments.tally import Tally, wilson_interval

DIGITS = assoc.read_patterns("digits.yaml")
SEEDS = range(200)
LEAST_COVERAGE = 0.915  # 95% less two standard errors of 200 seeds, and a little for small counts


def coverage(rows, score="rate"):
    truth = np.mean([row.tally.mean(score) for row in rows])
    assert 0 < truth < 1
    return np.mean([low <= truth <= high for low, high in (r.tally.interval(score) for r in rows)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "means"), [(6, []), (16, ["bit_error", "overlap", "one_step_error"])]
)
def test_capacitys_intervals_cover(count, means):
    """At 6, most studies see no wrong bit, and so no spread in the means."""
    rows = assoc.capacity(neurons=60, count=count, seed=SEEDS).rows
    for score in ("rate", *means):
        assert coverage(rows, score) >= LEAST_COVERAGE


@pytest.mark.slow
@pytest.mark.parametrize(
    ("levels", "means"),
    [
        ({"noise": 0.2}, []),  # most sweeps lose no probe
        ({"noise": 0.35}, ["bit_error", "overlap"]),
        ({"noise": 0.05, "cut": 0.7}, ["bit_error", "overlap"]),
        ({"temperature": 0.7, "max_steps": 10}, ["bit_error", "overlap"]),
    ],
)
def test_a_sweeps_intervals_cover(levels, means):
    rows = assoc.noise_sweep(DIGITS, rule="projection", trials=5, seed=SEEDS, **levels).rows
    for score in ("rate", *means):
        assert coverage(rows, score) >= LEAST_COVERAGE


@pytest.mark.slow
@pytest.mark.parametrize("count", [20, 50, 300, 2600])
def test_wilsons_interval_covers_a_rare_failure(count):
    """The coverage is an exact binomial sum. Unmodified, it falls to 84%."""
    failures = np.arange(count + 1)
    low, high = np.array([wilson_interval(1 - each / count, count) for each in failures]).T
    rates = 1 - np.linspace(0.02, 8, 200)[:, None] / count
    chances = stats.binom.pmf(failures, count, 1 - rates)
    assert (chances * ((low <= rates) & (rates <= high))).sum(axis=1).min() > 0.92


def test_clusters_that_fail_together_count_as_one_probe_each():
    clusters = [Tally.of({"rate": np.full(100, n < 12)}).as_one_cluster() for n in range(20)]
    independent = Tally.of({"rate": np.arange(20) < 12})
    assert sum(clusters[1:], clusters[0]).interval("rate") == independent.interval("rate")


def test_a_means_interval_is_students_over_the_trials():
    values = np.random.default_rng(0).normal(0.6, 0.1, (5, 40))
    first, *others = (Tally.of({"overlap": trial}).as_one_cluster() for trial in values)
    expected = stats.t.interval(0.95, 4, values.mean(), stats.sem(values.mean(axis=1)))
    assert sum(others, first).interval("overlap") == pytest.approx(expected)
    assert first.interval("overlap") is None


def test_trials_that_agree_give_a_mean_no_spread():
    (row,) = assoc.capacity(neurons=200, count=1, noise=0.1).rows
    assert row.tally.interval("overlap") == (1, 1)
    assert row.tally.interval("bit_error") == (0, 0)
    assert row.low < 0.7


@pytest.mark.slow
def test_a_sweep_of_random_patterns_is_about_their_kind(assoc):
    """One set gives anything from 84% to 97%. Over sets, the rate is 89%."""
    line = "noise-sweep --random 10 --textbook --flips 20 --trials 12 --seed 0:59:1 --format json"
    rows = assoc(line).json["rows"]
    assert np.mean([row["rate"] for row in rows]) == pytest.approx(0.89, abs=0.015)
    assert np.mean([row["low"] <= 0.89 <= row["high"] for row in rows]) >= 0.9


def test_a_files_one_step_error_is_exact_at_any_noise():
    (row,) = assoc.capacity(DIGITS, count=10, noise=0.1).rows
    assert row.one_step_error > 0
    assert row.tally.interval("one_step_error") is None
    assert row.tally.interval("bit_error") is not None


@pytest.mark.parametrize(
    ("options", "is_exact"),
    [
        ({"rule": "hebb", "flips": 0}, True),
        ({"rule": "hebb", "erase": 1, "update": "sync"}, True),
        ({"rule": "projection", "flips": 0, "update": "async"}, True),  # nothing moves
        ({"rule": "hebb", "flips": 0, "update": "async"}, False),
        ({"rule": "projection", "flips": 1}, False),
        ({"rule": "projection", "cover": 0.1}, False),
        ({"rule": "projection", "cut": 0.1}, False),
        ({"rule": "projection", "temperature": 0.1, "max_steps": 2}, False),
    ],
)
def test_only_chance_gives_an_interval(options, is_exact):
    sweep = assoc.noise_sweep(DIGITS, trials=3, **options)
    for (row,) in (sweep.rows, assoc.capacity(DIGITS, count=10, **options).rows):
        assert (row.low == row.rate == row.high) == is_exact


def test_a_capacitys_interval_lies_where_the_rate_is_in_doubt():
    result = assoc.capacity(neurons=100, count=[1, *range(4, 33, 2)])
    low, high = result.capacity[0].interval
    assert 12 <= low <= result.capacity[0].patterns < high <= 26
    assert assoc.capacity(DIGITS).capacity[0].interval is None


@pytest.mark.slow
@pytest.mark.parametrize("test", [{}, {"success": 1, "max_error": 0}])
def test_a_capacitys_interval_covers_and_stays_among_the_counts_tried(test):
    result = assoc.capacity(neurons=60, seed=range(60), **test)
    typical = np.median([each.patterns for each in result.capacity])
    for each in result.capacity:
        low, high = each.interval
        tried = [row.patterns for row in result.rows if row.seed == each.seed]
        assert 0 < low <= each.patterns <= high < max(tried)
    lows, highs = np.array([each.interval for each in result.capacity]).T
    assert np.mean((lows <= typical) & (typical <= highs)) >= 0.9
    assert typical / 2 <= np.median(lows) <= np.median(highs) <= 2 * typical


def test_a_sharp_edge_has_a_sharp_interval_and_a_doubtful_one_an_open_end():
    assert assoc.capacity(rule="projection", neurons=20).capacity[0].interval == (19, 19)
    (doubtful,) = assoc.capacity(neurons=100, count=[12, 21]).capacity
    assert (doubtful.first_failure, doubtful.interval) == (21, (11, None))
