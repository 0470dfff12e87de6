"""`train --explain`: its steps must lead to the weights that the rule really made."""

import numpy as np
import pytest

import assoc_cli
from assoc_cli.registry import RULES

KOSKO = "--model bam --state 101010 --y-state 1100 --state 111000 --y-state 1010"
THREE = "--state 1110010 --state 1001011 --state 1111100"


def matrices(assoc, options):
    steps = assoc(f"train {options} --explain --format json").json["working"]["steps"]
    return [np.array(step["matrix"]) for step in steps]


def test_koskos_two_correlation_matrices(assoc):
    first, second, total = matrices(assoc, f"--textbook {KOSKO}")
    assert first[:2].tolist() == [[1, 1, -1, -1], [-1, -1, 1, 1]]
    assert second[:2].tolist() == [[1, -1, 1, -1], [1, -1, 1, -1]]
    assert total[:2].tolist() == [[2, 0, 0, -2], [0, -2, 2, 0]]
    assert (first + second == total).all()


@pytest.mark.parametrize("patterns", [THREE, f"{THREE} --state 0001101"], ids=["free", "dependent"])
@pytest.mark.parametrize(
    "rule",
    [
        "hebb --unscaled",
        "covariance",
        "oja",
        "storkey",
        "projection",
        "iterative-projection",
        "delta",
    ],
)
def test_the_last_step_is_w_but_for_its_diagonal(assoc, rule, patterns):
    *_, last, weights = matrices(assoc, f"{patterns} --rule {rule}")
    assert (weights == assoc_cli.load("weights.npz").weights).all()
    np.fill_diagonal(last, 0)
    assert last == pytest.approx(weights, abs=1e-5)


@pytest.mark.parametrize("repeats", ["", "--repeats 3,1"])
def test_repeated_pairs_add_up_to_w(assoc, repeats):
    *products, weights = matrices(assoc, f"{KOSKO} --rule multiple {repeats}")
    assert (sum(products) == weights).all()


def test_a_bams_pseudo_inverses_give_both_matrices(assoc):
    of_x, of_y, there, back = matrices(assoc, f"{KOSKO} --rule projection")
    patterns = assoc_cli.load("weights.npz").patterns
    assert of_x.T @ patterns.targets == pytest.approx(there, abs=1e-5)
    assert pytest.approx(back, abs=1e-5) == (of_y.T @ patterns.cells).T


def test_the_thresholds_of_the_covariance_rule_are_as_it_says(assoc):
    assert "a (r - 1 + a^2)" in assoc(f"train {THREE} --rule covariance --explain").out
    network = assoc_cli.load("weights.npz")
    a, r = network.patterns.cells.mean(), network.weights.sum(axis=1)
    assert network.thresholds == pytest.approx(a * (r - 1 + a**2), abs=1e-5)


def test_fractions_are_exact(assoc):
    text = assoc("train --state 111 --state 110 --rule projection --explain").out
    assert "G^-1 is this table over 8." in text and "rounded" not in text


@pytest.mark.parametrize("rule", [each for each in RULES if each.optimised], ids=lambda r: r.name)
def test_a_trained_rule_admits_that_it_has_no_working(assoc, rule):
    text = assoc(f"train {THREE} --model {rule.model} --rule {rule.name} --explain").out
    assert "no working to follow by hand" in text and "Outer product" not in text


def test_a_large_matrix_shows_its_corner_and_a_huge_one_only_its_rule(assoc):
    text = assoc("train letters.yaml --rule hebb --explain").out
    assert "W begins:" in text and "s8" in text and "s9" not in text
    assoc("patterns --random 2 --shape 20x20 -o large.npy")
    assert matrices(assoc, "large.npy --rule hebb") == []
