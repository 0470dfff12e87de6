"""The default BAM on short codes, and the judging of codes that patterns share."""

import json

import numpy as np
import pytest
from reference import bits

import assoc_cli as assoc
from assoc_cli.experiments.checkup import check

ALPHABET = assoc.read_patterns("alphabet.yaml")


def in_binary(numbers, length):
    return bits(*(f"{number:0{length}b}" for number in numbers))


def has_its_code(result, codes):
    return (result.y == np.resize(codes, result.y.shape)).all(axis=1)


@pytest.fixture(scope="module")
def ascii_bam():
    return assoc.train(ALPHABET, model="bam", targets=in_binary(range(65, 91), 7))


@pytest.fixture(scope="module")
def shared_bam():
    """Twelve letters, three to each code."""
    return assoc.train(ALPHABET[:12], model="bam", targets=in_binary(np.arange(12) % 4, 2))


def test_letters_give_their_ascii_codes(ascii_bam):
    codes = ascii_bam.patterns.targets
    assert has_its_code(ascii_bam.recall(), codes).all()
    noisy = ascii_bam.recall(np.tile(ALPHABET.cells, (30, 1)), noise=0.2)
    assert has_its_code(noisy, codes).mean() >= 0.97
    assert ascii_bam.recall(reverse=True).rate >= 0.8


@pytest.mark.slow
@pytest.mark.parametrize(
    ("patterns", "numbers", "length"),
    [
        (assoc.read_patterns("digits.yaml"), range(10), 4),
        (ALPHABET[:5], range(65, 70), 7),
        (ALPHABET, [name in "AEIOU" for name in ALPHABET.names], 1),
        (assoc.random_patterns(20, 600), range(20), 5),
    ],
)
def test_other_short_codes(patterns, numbers, length):
    codes = in_binary(numbers, length)
    network = assoc.train(patterns, model="bam", targets=codes)
    assert has_its_code(network.recall(), codes).all()
    noisy = network.recall(np.tile(patterns.cells, (20, 1)), noise=0.2)
    assert has_its_code(noisy, codes).mean() >= 0.97


def test_pairs_that_two_layers_hold_get_no_other_links():
    network = assoc.train(bits("101010", "111000"), model="bam", targets=bits("1100", "1010"))
    assert network.weights.shape == (6, 4)


def test_the_weights_are_one_symmetric_matrix_over_both_layers(ascii_bam, tmp_path):
    assoc.save(ascii_bam, tmp_path / "ascii.npz")
    with np.load(tmp_path / "ascii.npz") as file:
        weights, thresholds = file["weights"], file["thresholds"]
        pairs = np.hstack([file["patterns"], file["targets"]])
        assert json.loads(file["meta"].item())["intraconnected"]
    assert np.array_equal(weights, weights.T) and not weights.diagonal().any()
    assert np.array_equal(np.sign(pairs @ weights - thresholds), pairs)
    energies = pairs @ thresholds - (pairs @ weights * pairs).sum(axis=1) / 2
    assert np.allclose(ascii_bam.recall().energies, energies)
    opened = assoc.load(tmp_path / "ascii.npz")
    assert np.array_equal(opened.recall(noise=0.3).y, ascii_bam.recall(noise=0.3).y)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"update": "steepest"},
        {"update": "sync"},
        {"update": "async"},
        {"gain": 4, "max_steps": 5},
        {"temperature": 0.1, "max_steps": 3},
    ],
)
def test_a_trace_and_the_working_end_where_the_run_does(shared_bam, options, reverse):
    result = shared_bam.recall(only="B", reverse=reverse, **options)
    assert np.array_equal(result.trace().states[[0, -1]], [*result.starts, *result.run.states])
    updates = result.explain()
    assert np.array_equal(updates[-1].state, result.run.states[0])
    for update in updates[:: len(updates) // 20]:
        position = update.neuron - 1 + 70 * (update.layer == "y")
        assert update.field == pytest.approx(shared_bam.weights[position] @ update.inputs)


def test_binary_units_recall_alike(shared_bam):
    binary = assoc.train(shared_bam.patterns, model="bam", units="binary")
    assert np.array_equal(binary.recall(noise=0.2).y, shared_bam.recall(noise=0.2).y)


@pytest.mark.parametrize("rule", ["hebb", "projection"])
def test_where_codes_are_shared_the_right_code_is_right(rule):
    rng, kinds = np.random.default_rng(0), np.arange(40) % 4
    cells = (rng.random((4, 100)) < 0.5)[kinds] ^ (rng.random((40, 100)) < 0.1)
    codes = bits("11110000", "11001100", "10101010", "10010110")[kinds]
    network = assoc.train(cells, model="bam", rule=rule, targets=codes)
    assert network.recall().rate == 1
    assert check(network).stored.all()
    result = network.recall(noise=0.42)
    is_right = has_its_code(result, codes)
    assert 0 < is_right.mean() < 1
    assert [outcome == "recalled" for outcome in result.outcomes] == is_right.tolist()
    (row,) = assoc.noise_sweep(network, noise=0.05).records()
    assert 0.99 < row["rate"] <= row["ceiling"] == 1
    # From Y, these weights give a blend of the code's patterns, which is none of them.
    assert network.recall(reverse=True).rate == 0


def test_from_a_shared_code_any_of_its_patterns_is_right(shared_bam):
    assert shared_bam.recall().rate == 1
    result = shared_bam.recall(reverse=True)
    reached = [ALPHABET.names.index(name) for name in result.matches]
    assert np.array_equal(result.states, ALPHABET.cells[reached])
    assert [place % 4 for place in reached] == [0, 1, 2, 3] * 3
    assert result.rate == 1


def test_the_check_counts_what_each_side_recalls(ascii_bam):
    checkup = check(ascii_bam)
    assert checkup.stored.all() and not checkup.fragile.any()
    back = (ascii_bam.recall(reverse=True).states == ALPHABET.cells).all(axis=1)
    assert np.array_equal(checkup.held[1], back)
