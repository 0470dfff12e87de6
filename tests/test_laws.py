"""Each law is shown under its own conditions, and nowhere else."""

import pytest

import assoc_cli as assoc
from assoc_cli.experiments import laws

ONE = assoc.random_patterns(1, 400)


def formulas(**options):
    (edge,) = assoc.capacity(**{"neurons": 40, "count": 2, "trials": 1} | options).capacity
    assert edge.theory == (edge.bounds[0].patterns if edge.bounds else None)
    return [bound.formula for bound in edge.bounds]


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ({}, "0.138 N"),
        ({"cut": 0, "noise": 0, "diagonal": 0, "on": 0.5}, "0.138 N"),
        ({"max_error": 0}, "N / (2 ln N)"),
        ({"max_error": 0, "success": 1}, "N / (4 ln N)"),
        ({"temperature": 0.5, "max_steps": 50}, "0.059 N"),
        ({"temperature": 20, "max_steps": 50, "unscaled": True}, "0.059 N"),
        ({"rule": "storkey"}, "N / sqrt(2 ln N)"),
        ({"model": "bam"}, "0.2 l"),
        ({"model": "bam", "max_error": 0}, "l"),
        ({"model": "bam", "max_error": 0, "success": 1}, "l / (2 log2 l)"),
        ({"textbook": True}, "0.138 N"),
        ({"model": "dense", "rule": "polynomial", "degree": 4}, "N^3 / (30 ln N)"),
    ],
)
def test_the_law_that_fits_the_test_comes_first(options, first):
    assert formulas(**options)[0] == first


@pytest.mark.parametrize(
    "options",
    [
        {"diagonal": 1},
        {"threshold": 0.3},
        {"units": "binary"},
        {"on": 0.1},
        {"noise": 0.1},
        {"cover": 0.5},
        {"cut": 0.3},
        {"weight_noise": 1},
        {"max_error": 0.4},
        {"gain": 2},
        {"temperature": 0.5, "max_steps": 5},
        {"temperature": 0.5, "max_steps": 50, "rule": "projection"},
        {"model": "bam", "neurons": 1000, "outputs": 10},
        {"model": "dense", "rule": "polynomial", "degree": 9},
        {"neurons": None, "patterns": assoc.random_patterns(3, 40)},
    ],
)
def test_no_capacity_law_elsewhere(options):
    assert formulas(**options) == []


def test_no_limit_is_shown_below_what_was_measured():
    (edge,) = assoc.capacity(rule="projection", neurons=6, success=0.01, trials=40).capacity
    assert (edge.patterns > 5, edge.bounds) == (True, [])


def test_a_bams_projection_holds_at_least_its_smaller_layer():
    (edge,) = assoc.capacity(model="bam", rule="projection", neurons=40, outputs=80).capacity
    (bound,) = edge.bounds
    assert "lower bound" in bound.meaning
    assert edge.patterns > bound.patterns == 40


@pytest.mark.parametrize("options", [{"cut": 0.5}, {"on": 0.3}, {"threshold": 1}, {"rule": "oja"}])
def test_no_one_step_law_elsewhere(options):
    assert assoc.capacity(neurons=40, count=9, trials=1, **options).rows[0].one_step_theory is None


def test_the_retrieval_line():
    assert laws.retrieval_load(0) == pytest.approx(0.138, abs=5e-4)
    assert laws.retrieval_overlap(laws.retrieval_load(0), 0) == pytest.approx(0.967, abs=2e-3)
    assert laws.retrieval_load(0.5) == pytest.approx(0.058, abs=1e-3)
    assert laws.retrieval_overlap(0.1, 0.5) == laws.retrieval_load(1) == 0


def warm_row(patterns=ONE, **options):
    shared = {"rule": "hebb", "temperature": 0.5, "max_steps": 60, "trials": 1}
    (row,) = assoc.noise_sweep(patterns, **shared | options).rows
    return row


@pytest.mark.parametrize("noise", [0, 0.5, 1])
def test_pattern_and_inverse_do_not_cancel(noise):
    row = warm_row(noise=noise, trials=8)
    assert row.theory == pytest.approx(0.9575, abs=1e-4)
    assert row.overlap == pytest.approx(row.theory, abs=0.06)


def test_a_warm_run_is_judged_by_its_overlap():
    assert warm_row(trials=4).rate == 1
    assert warm_row(temperature=1.5, trials=4).rate == 0
    (edge,) = assoc.capacity(neurons=200, temperature=0.5, max_steps=60, trials=2).capacity
    assert 0.035 <= edge.load <= 0.1


@pytest.mark.parametrize(
    "options",
    [
        {"patterns": assoc.random_patterns(20, 200)},
        {"patterns": assoc.random_patterns(3, 400, on=0.1)},
        {"patterns": assoc.random_patterns(3, 400), "noise": 0.5},
        {"patterns": assoc.random_patterns(1, 20), "temperature": 0.8},  # it reverses in a run
        {"diagonal": 50},
        {"threshold": 0.5},
        {"units": "binary"},
        {"cut": 0.5},
        {"rule": "projection"},
        {"model": "bam"},
        {"max_steps": 3},
        {"temperature": 0, "noise": 0.3},  # sixty steepest steps are sixty flips
    ],
)
def test_no_overlap_law_elsewhere(options):
    assert warm_row(**options).theory is None


def test_no_overlap_law_for_a_network_that_was_damaged_before():
    network = assoc.damage(assoc.train(ONE, rule="hebb"), cut=0.5)
    assert warm_row(network, rule=None).theory is None
