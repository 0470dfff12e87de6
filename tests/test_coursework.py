"""What a student reads while doing a lab sheet: each word and number must be true."""

import io
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console

import assoc_cli as api
from assoc_cli.report.inspection import InspectionReport
from assoc_cli.report.page import Page
from assoc_cli.report.sweep import SweepReport


def screen(report):
    file = io.StringIO()
    console = Console(file=file, width=80, height=24, force_terminal=True, color_system=None)
    report.show(Page(console))
    return file.getvalue().splitlines()


@pytest.mark.parametrize(
    "command",
    ["train letters", "noise-sweep letters --noise 0.1 --trials 2", "capacity --count 2,3"],
)
def test_what_a_rule_prints_stays_out_of_the_result(assoc, command):
    Path("mine.py").write_text("def loud(X):\n    print('debugging')\n    return X.T @ X\n")
    ran = assoc(f"{command} --rule mine.py:loud --format json")
    assert "settings" in ran.json and "debugging" in ran.err


def maxnet_by_hand(scores, inhibition):
    """Return the fields of each round, in exact fractions."""
    rounds = []
    while len({each for each in scores if each}) > 1:
        share = inhibition or Fraction(1, sum(map(bool, scores)))
        fields = [each - share * (sum(scores) - each) for each in scores]
        rounds += [field for field, old in zip(fields, scores, strict=True) if old]
        scores = [max(field, 0) for field in fields]
    return rounds


@pytest.mark.parametrize("inhibition", [None, Fraction(1, 5), Fraction(1, 10)])
def test_a_hamming_networks_working_is_that_of_exact_fractions(inhibition):
    rng, zeros = np.random.default_rng(0), 0
    for size in [5, 6, 7, 9, 10, 12] * 4:
        stored, probes = rng.choice([-1, 1], (5, size)), rng.choice([-1, 1], (10, size))
        network = api.train(stored, model="hamming", inhibition=inhibition and float(inhibition))
        result = network.recall(probes)
        for at, probe in enumerate(probes):
            scores = [Fraction(int(each), size) for each in (stored == probe).sum(axis=1)]
            truth = maxnet_by_hand(scores, inhibition)
            fields = [each.field for each in result.explain(at) if each.step]
            assert fields == pytest.approx([*map(float, truth)], rel=1e-6, abs=0)
            zeros += truth.count(0)
    assert zeros


def test_a_hamming_networks_working_has_its_biases_and_names_a_tie(assoc):
    training = assoc("train --model hamming --state 1110 --state 1101 --state 0001 --explain")
    assert "b = (2, 2, 2)" in training.out
    assert "Patterns 1, 2 tie exactly" in assoc("recall --state 1100 --explain").out
    assert "tie exactly" not in assoc("recall --state 1110 --explain").out


def test_a_faint_activation_keeps_its_sign_as_a_number(assoc):
    assoc("train --state 1100 --rule hebb")
    lines = assoc("recall --state '0.5 0 -0.05 0.05' --gain 2 --numbers").out.splitlines()
    assert ["probe", "1", "0", "-1", "1"] in [line.split() for line in lines]


def test_binary_tanh_neurons_are_written_from_0_to_1_with_numbers(assoc):
    assoc("train --textbook --units binary --state 1110")
    command = "recall --state '0.5 0 1 0.2' --gain 1 --update sync --max-steps 1 --trace"
    (result,) = assoc(f"{command} --numbers --format json").json["results"]
    assert result["trace"][0]["activations"] == pytest.approx([0.5, 0, 1, 0.2])
    fields = np.array([0.8, 1.3, 0.3, -1.5])
    assert result["activations"] == pytest.approx((1 + np.tanh(2 * fields)) / 2)


def test_a_warm_overlap_says_which_pattern_it_is_with(assoc):
    assoc("train letters --rule hebb")
    ending = assoc("recall --only A --flips 70 --temperature 0.1 --max-steps 5").out
    assert "the inverse of A; mean overlap -1.0000 with A" in ending


@pytest.mark.parametrize(
    ("options", "law"),
    [
        ("--rule hebb --temperature 0.5", "m = tanh(m / T)"),
        ("--textbook --temperature 50", "m = tanh(N m / T)"),
    ],
)
def test_the_law_of_temperature_is_written_for_the_weights_scale(assoc, options, law):
    out = assoc(f"noise-sweep --random 1 --neurons 100 --max-steps 50 --trials 1 {options}").out
    assert law in out and "0.9575" in out


@pytest.mark.parametrize("names", [None, "abcde", "01234"])
def test_a_test_file_in_the_stored_order_is_told_how_to_be_scored(assoc, names):
    stored = api.random_patterns(5, 40).cells
    api.save(api.train(api.Patterns.from_array(stored, names=names), rule="hebb"), "weights.npz")
    np.save("test.npy", stored)
    np.save("shuffled.npy", stored[::-1])
    (advice,) = assoc("recall test.npy --format json").json["summary"]["advice"]
    flag = advice[advice.index("--expect") :].rstrip(".")
    scored = assoc(f"recall test.npy {flag} --format json").json["summary"]
    assert (scored["rate"], scored["advice"]) == (1, [])
    assert "--expect" not in assoc("recall shuffled.npy").out


def test_a_comparison_names_each_weight_file(assoc):
    assoc("train letters --rule hebb -o one.npz")
    assoc("train letters --rule hebb --diagonal 1 -o two.npz")
    assert "from one.npz, two.npz" in assoc("noise-sweep one.npz two.npz --noise 0 --trials 1").out


def test_a_grid_of_two_numbers_fits_the_screen_with_every_rate():
    levels, letters = [0, 0.1, 0.2, 0.3, 0.4], api.read_patterns("letters.yaml")
    sweep = api.noise_sweep(letters, rule="hebb", noise=levels, erase=levels, trials=2)
    lines = screen(SweepReport(sweep))
    assert len(lines) <= 22
    for noise in levels:
        rates = [f"{row.rate:.1%}" for row in sweep.rows if row.settings["noise"] == noise]
        assert [f"{noise:.1f}", *rates] in [line.split() for line in lines]


def test_a_small_matrix_shows_its_numbers_on_a_slide():
    network = api.train([[1, 1, 1, -1]], textbook=True)
    weights = InspectionReport(api.inspect(network)).figure().axes[0]
    assert [int(text.get_text()) for text in weights.texts] == network.weights.ravel().tolist()


def test_the_full_help_names_no_python_type(assoc):
    assert "<" not in assoc("recall --help").out


def test_a_tiny_basin_is_not_rounded_up_to_a_tenth_of_a_percent(assoc):
    assoc(f"train --textbook --state {'1' * 12} --units binary")  # Only the blank stays blank.
    assert assoc("attractors --update sync").out.count(" 0.02%\n") == 2  # 1 start of 4,096


def test_too_many_histograms_keep_the_first_and_the_last():
    sweep = api.noise_sweep([[1, -1] * 10], rule="hebb", flips=range(12), trials=1)
    titles = [axes.get_title("left") for axes in sweep.plot(y="wrong_bits").axes]
    assert (len(titles), titles[0], titles[-1]) == (9, "flips 0", "flips 11")
