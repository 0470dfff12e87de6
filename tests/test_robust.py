"""The rules that optimise: robust, mpf and perceptron."""

import subprocess
import sys
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.optimize import linprog

import assoc_cli as assoc
from assoc_cli.errors import AssocError
from assoc_cli.formats.font import render_text
from assoc_cli.rules.couplings import as_columns, margins
from assoc_cli.rules.mpf import flow, mpf
from assoc_cli.rules.perceptron import perceptron
from assoc_cli.rules.robust import bam as robust_bam
from assoc_cli.rules.robust import fit
from assoc_cli.rules.robust.bam import TwoLayers
from assoc_cli.rules.robust.hopfield import couplings_for_twins, parameterisation_for, robust
from assoc_cli.rules.robust.parameterisation import Basis


def bits(*rows):
    return np.array([[1 if bit in "1#" else -1 for bit in row] for row in rows], np.int8)


def chance(count, size, seed=0):
    return np.random.default_rng(seed).choice(np.int8([-1, 1]), (count, size))


def bundled(name):
    text = (Path(__file__).parents[1] / "patterns" / name).read_text(encoding="utf-8")
    bitmaps = yaml.load(text, yaml.BaseLoader)["patterns"].values()
    return bits(*("".join(bitmap.split()) for bitmap in bitmaps))


def one_hot(classes, size):
    return np.where(np.arange(size) == np.array(classes)[:, None], 1, -1).astype(np.int8)


def noisy(patterns, flips, copies):
    """Probes, and the pattern that each came from."""
    sources = np.tile(patterns, (copies, 1))
    signs = np.where(np.arange(patterns.shape[1]) < flips, -1, 1)
    return sources * np.random.default_rng(1).permuted(signs + 0 * sources, axis=1), sources


def fields(learned, states):
    return states @ learned.weights - (0 if learned.thresholds is None else learned.thresholds)


def stable(learned, patterns):
    return (patterns * fields(learned, patterns) >= 0).all(axis=1)


def bam_fields(learned, patterns, targets):
    back = learned.weights if learned.backward is None else learned.backward
    both = np.hstack([targets @ back.T, patterns @ learned.weights])
    return np.hsplit(both - learned.thresholds, [patterns.shape[1]])


def stable_pairs(learned, patterns, targets):
    x_fields, y_fields = bam_fields(learned, patterns, targets)
    return (x_fields * patterns > 0).all(axis=1) & (y_fields * targets > 0).all(axis=1)


def can_be_stored(patterns):
    """Whether a linear program finds symmetric weights and thresholds with every margin >= 1."""
    count, size = patterns.shape
    states = np.hstack([patterns, np.ones((count, 1))])
    pairs = list(zip(*np.triu_indices(size + 1, 1), strict=True))
    rows = np.zeros((count, size + 1, len(pairs)))
    for column, (i, j) in enumerate(pairs):
        rows[:, i, column] = rows[:, j, column] = states[:, i] * states[:, j]
    rows = rows[:, :size].reshape(-1, len(pairs))
    return linprog(np.zeros(len(pairs)), -rows, -np.ones(len(rows)), bounds=(None, None)).success


def slope_along(function, point, direction, step=1e-6):
    return (function(point + step * direction) - function(point - step * direction)) / (2 * step)


@pytest.mark.parametrize("rule", [robust, mpf, perceptron])
def test_a_true_hopfield_network_in_whole_numbers(rule):
    patterns = chance(8, 24)
    learned, again = rule(patterns), rule(patterns)
    assert np.array_equal(learned.weights, again.weights)
    assert np.array_equal(learned.weights, learned.weights.T)
    assert not learned.weights.diagonal().any()
    assert not (fields(learned, patterns) % 1).any() and not (learned.weights % 1).any()
    assert learned.divisor.bit_count() == 1
    found = patterns * fields(learned, patterns) / learned.divisor
    assert found.min() > 0 and 0.7 < found.mean() < 1.42
    assert np.abs(learned.weights).sum(axis=0).max() < 16_000


AWKWARD = {
    "one cell": bits("1"),
    "one cell both ways": bits("1", "0"),
    "two cells": bits("11", "10", "01"),
    "every state": bits(*map("".join, product("01", repeat=3))),
    "one pattern": bits("10110"),
    "duplicates": bits("101100", "101100", "011010"),
    "inverses": bits("101100", "010011"),
    "constant cells": bits("1110100", "1101010", "1100001"),
    "a chain of twins": bits("00000", "10000", "11000", "11100", "11110"),
    "two pairs of twins in one cell": bits("01110010", "11110010", "00101110", "10101110"),
    "3x5 digits": bits(
        *("111101101101111", "010110010010111", "111001111100111", "111001111001111"),
        *("101101111001001", "111100111001111", "111100111101111", "111001001001001"),
        *("111101111101111", "111101111001111"),
    ),
}


@pytest.mark.parametrize("patterns", AWKWARD.values(), ids=AWKWARD)
def test_awkward_sets_are_stable(patterns):
    assert stable(robust(patterns), patterns).all()


def test_twins_tie_in_one_cell_and_keep_their_basins():
    patterns = chance(6, 40)
    patterns[1] = patterns[0] * np.where(np.arange(40) == 7, -1, 1)
    learned = robust(patterns)
    assert np.argwhere(patterns * fields(learned, patterns) <= 0).tolist() == [[0, 7], [1, 7]]
    assert stable(learned, patterns).all()
    probes, sources = noisy(patterns, flips=4, copies=30)
    assert (assoc.train(patterns).recall(probes).states == sources).all(axis=1).mean() > 0.85


@pytest.mark.parametrize(
    ("count", "size", "cells"),
    [
        (24, 24, [0, 0, 0]),
        (8, 12, [0, 0, 0, 1, 1, 1]),
        pytest.param(30, 60, [0] * 30, marks=pytest.mark.slow),
    ],
)
def test_many_twins_on_one_cell_cost_no_pattern(count, size, cells):
    patterns = chance(count, size)
    twins = patterns[: len(cells)] * -one_hot(cells, size)
    patterns = np.vstack([patterns, twins])
    learned = robust(patterns)
    assert stable(learned, patterns).all()
    assert np.array_equal(learned.weights, learned.weights.T) and not (learned.weights % 1).any()


@pytest.mark.slow
def test_all_are_stored_exactly_when_a_linear_program_can():
    verdicts = []
    for count in range(26, 36, 2):
        patterns = chance(count, 20, seed=count)
        verdicts.append(can_be_stored(patterns))
        assert (patterns * fields(robust(patterns), patterns) > 0).all() == verdicts[-1]
    assert set(verdicts) == {True, False}


@pytest.mark.slow
def test_an_overloaded_network_keeps_many():
    patterns = chance(120, 30)
    assert 40 <= stable(robust(patterns), patterns).sum() < 120


def test_flow_gradient_with_ties_matches_finite_differences():
    patterns = AWKWARD["two pairs of twins in one cell"]
    couplings, states = couplings_for_twins(patterns), as_columns(chance(5, 8)).astype(float)
    point, direction = (half + half.T for half in np.random.default_rng(0).normal(size=(2, 9, 9)))

    def loss(matrix):
        return flow(margins(couplings.constrain(matrix / 4), states))

    gradient = couplings.gradient((loss(point)[1] * states[:-1]) @ states.T) / 4
    expected = slope_along(lambda matrix: loss(matrix)[0], point, direction)
    assert np.triu(gradient * direction).sum() == pytest.approx(expected, rel=1e-5)


def test_perceptron_reaches_its_margin_or_says_so():
    patterns = chance(10, 20)
    learned = perceptron(patterns, margin=3)
    assert (patterns * fields(learned, patterns)).min() >= 3 * 20 and not learned.notes
    assert "had not reached" in perceptron(bits("110", "111")).notes[0]
    with pytest.raises(AssocError, match="margin="):
        perceptron(patterns, margin=-1)


PAIRS = {
    "Kosko": (bits("101010", "111000"), bits("1100", "1010")),
    "Wang, Cruz and Mulligan": (
        bits("000111001", "111001110", "110110101"),
        bits("010000111", "100000001", "101001010"),
    ),
    "one cell each": (bits("1", "0"), bits("0", "1")),
    "one pair": (bits("101"), bits("11")),
    "one code": (bits("101"), bits("1")),
    "two codes": (bits("1110", "1111"), bits("10", "01")),
    "unused codes": (chance(3, 12), one_hot([4, 0, 2], 6)),
    "more codes than cells": (AWKWARD["every state"], one_hot(range(8), 8)),
}


@pytest.mark.parametrize("pair", PAIRS.values(), ids=PAIRS)
def test_bam_stores_every_pair(pair):
    assert stable_pairs(robust_bam.robust(*pair), *pair).all()


def test_the_strongest_one_hot_neuron_is_the_nearest_pattern():
    letters, codes = bundled("alphabet.yaml"), one_hot(range(26), 28)
    learned = robust_bam.robust(letters, codes)
    assert stable_pairs(learned, letters, codes).all()
    probes, _ = noisy(letters, flips=25, copies=10)
    _, y_fields = bam_fields(learned, probes, np.tile(codes, (10, 1)))
    assert np.array_equal(y_fields.argmax(axis=1), (probes @ letters.T).argmax(axis=1))


def test_one_hot_neurons_that_decide_alone_mostly_agree_on_the_letter():
    letters, codes = bundled("alphabet.yaml"), one_hot(range(26), 26)
    probes, _ = noisy(letters, flips=letters.shape[1] // 5, copies=40)
    wanted = np.tile(codes, (40, 1))
    _, y_fields = bam_fields(robust_bam.robust(letters, codes), probes, wanted)
    assert (np.sign(y_fields) == wanted).all(axis=1).mean() > 0.9


def test_patterns_that_share_a_code_all_reach_it_and_are_stable():
    patterns, codes = chance(9, 40), one_hot([0, 1, 2] * 3, 3)
    network = assoc.train(patterns, model="bam", targets=codes)
    assert stable(network, np.hstack([patterns, codes])).all()
    assert np.array_equal(network.recall().y, codes)


@pytest.mark.slow
def test_easy_sets_wait_for_neither_scipy_nor_numba():
    script = """
import sys, numpy as np, assoc_cli as assoc
from assoc_cli.rules.robust import bam as robust_bam
patterns = np.random.default_rng(0).choice(np.int8([-1, 1]), (3, 70))
assert assoc.train(patterns).recall(noise=0.2).rate == 1
robust_bam.robust(patterns, 2 * np.eye(3, dtype=np.int8) - 1)
assert not {"scipy", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def layered(*sides):
    return tuple(Basis.of(side) for side in sides)


TWINS = np.vstack([chance(3, 420), chance(1, 420) * -one_hot([5], 420)])
PARAMETERISATIONS = {
    "a matrix with ties": lambda: parameterisation_for(AWKWARD["two pairs of twins in one cell"]),
    "factors with ties": lambda: parameterisation_for(TWINS),
    "one matrix": lambda: TwoLayers(layered(chance(4, 9), chance(4, 6, seed=1)), shared=True),
    "two as factors": lambda: TwoLayers(layered(chance(3, 410), chance(3, 430)), shared=False),
}


@pytest.mark.parametrize("name", PARAMETERISATIONS)
def test_backpropagation_matches_finite_differences(name):
    parameterisation, rng = PARAMETERISATIONS[name](), np.random.default_rng(0)
    layers, sizes = len(parameterisation.bases), [basis.size for basis in parameterisation.bases]
    parameters = parameterisation.initial_parameters().astype(float)
    parameters /= np.abs(parameterisation.maps(parameters)[0](chance(5, sizes[-1]))).mean() * 2
    annealing = rng.uniform(-0.5, 1, (6, 4))
    probes, goals = chance(5, sizes[-1], 2) * 1.0, [chance(5, size, 3) * 1.0 for size in sizes]

    def loss(parameters, annealing):
        """The final and the guiding terms, from passes that are written out anew."""
        maps, total = parameterisation.maps(parameters), 0.0
        u, v = [0 * goals[0], probes], [0 * goals[0], probes]
        for t, (gain, leak, onsager, weight) in enumerate(annealing):
            shown = weight * probes if t % layers == layers - 1 else 0
            fields = maps[t % layers](v[-1])
            u.append(gain * fields + leak * u[-layers] + onsager * v[-2] + shown)
            v.append(u[-1].clip(-1, 1))
            if t in (3, 4):
                total += fit.GUIDANCE / 12 * np.square(v[-1] - goals[t % layers]).mean(1).sum()
        odds = np.exp(-fit.SHARPNESS * np.hstack(u[-layers:]) * np.hstack(goals))
        return total + np.log1p(np.log1p(odds.sum(axis=1))).sum()

    passes = fit.UnrolledPasses(parameterisation.maps(parameters), annealing, probes, goals)
    in_fields, in_annealing = passes.gradients(discount=1)
    batches = list(zip(passes.activations[1:], in_fields, strict=False))
    in_parameters = parameterisation.gradient([batches[layer::layers] for layer in range(layers)])
    for gradient, function, point in (
        (in_annealing, partial(loss, parameters), annealing),
        (in_parameters, partial(loss, annealing=annealing), parameters),
    ):
        direction = rng.normal(size=point.shape) * np.abs(point).mean()
        if point is parameters and layers == 1:
            direction += direction.T
        expected = slope_along(function, point, direction, step=1e-7)
        assert (gradient * direction).sum() == pytest.approx(expected, rel=1e-3)


def share_of_ceiling(network, trials, **damage):
    (row,) = assoc.noise_sweep(network, trials=trials, **damage).rows
    return row.rate / row.ceiling


@pytest.mark.parametrize("size", [12, 400, 401, 5000])
@pytest.mark.parametrize("count", [1, 3])
def test_a_few_patterns_are_recalled_at_any_size(count, size):
    network = assoc.train(chance(count, size))
    assert network.stable.all() and share_of_ceiling(network, 30, noise=0.25) > 0.93


@pytest.mark.parametrize("size", [420, 1100])
@pytest.mark.parametrize("pairs", [1, 2])
def test_twins_are_stable_in_a_large_network(pairs, size):
    patterns = chance(3, size)
    network = assoc.train(np.vstack([patterns, patterns[:pairs] * -one_hot([5] * pairs, size)]))
    assert network.stable.all() and share_of_ceiling(network, 20, noise=0.1) > 0.9


@pytest.mark.slow
def test_the_alphabet_is_recalled_from_every_kind_of_damage():
    network = assoc.train(assoc.read_patterns("alphabet.yaml"))
    assert share_of_ceiling(network, 100, noise=0.3) > 0.83
    assert share_of_ceiling(network, 100, erase=0.7) > 0.98
    assert share_of_ceiling(network, 100, cover=0.5) > 0.98
    assert share_of_ceiling(network, 100, noise=0.2, update="steepest") > 0.87
    assert share_of_ceiling(network, 30, noise=0.1, cut=0.1) > 0.9


@pytest.mark.slow
def test_ascii_glyphs_are_recalled_from_flips_and_from_one_half():
    network = assoc.train(render_text("".join(map(chr, range(33, 127))), shape=(37, 34)))
    assert share_of_ceiling(network, 10, noise=0.3) > 0.97
    assert share_of_ceiling(network, 10, cover=0.5) > 0.93


@pytest.mark.slow
def test_a_high_load_of_random_patterns_is_recalled():
    assert share_of_ceiling(assoc.train(assoc.random_patterns(150, 200)), 4, noise=0.1) > 0.85


@pytest.mark.slow
def test_near_capacity_the_default_still_corrects_errors():
    patterns = assoc.random_patterns(570, 600)
    default, projection = (assoc.train(patterns, rule=rule) for rule in (None, "projection"))
    assert default.recall(flips=1).rate > 0.98
    assert default.recall(flips=12).rate > max(0.8, projection.recall(flips=12).rate)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:From 20% flips")
def test_more_patterns_than_neurons_are_still_corrected_in_a_large_layer():
    network = assoc.train(chance(1030, 1025))
    assert network.training.rule == "robust" and network.recall(flips=1).rate > 0.95


@pytest.mark.parametrize("size", [600, 4200])
def test_a_cell_that_lies_in_the_span_by_itself_is_still_corrected(size):
    """A - B - C + D is zero but in cell 0, so the projection rule gives that neuron no field."""
    patterns = np.repeat(bits("101", "100", "111", "110"), size // 3, axis=1) * chance(1, size)
    patterns[:, 0] = [1, -1, -1, -1]
    probes = patterns * -one_hot([0] * 4, size)
    assert np.array_equal(assoc.train(patterns).recall(probes).states, patterns)


def scribbles(count, side=24):
    """Random walks with a thick pen: sparse and alike, as handwriting is."""
    rng, pictures = np.random.default_rng(0), -np.ones((count, side, side), np.int8)
    for picture in pictures:
        path = side // 2 + rng.integers(-1, 2, (50, 2)).cumsum(axis=0)
        for row, column in path.clip(2, side - 4):
            picture[row : row + 2, column : column + 2] = 1
    return pictures


@pytest.mark.slow
def test_training_goes_on_while_it_helps_and_reports_its_progress():
    reports = []
    network = assoc.train(scribbles(150), progress=lambda *report: reports.append(report))
    assert share_of_ceiling(network, 4, noise=0.2) > 0.95
    done, totals = zip(*reports, strict=True)
    assert done == tuple(range(1, len(done) + 1)) and min(totals) >= done[-1]


@pytest.mark.slow
def test_similar_bitmaps_get_two_matrices_and_survive_any_one_flip():
    latin = bundled("alphabet.yaml")
    network = assoc.train(latin, model="bam", targets=bundled("cyrillic.yaml")[:26])
    assert network.energy(network.stored) is None
    assert "each direction" in network.describe_weights()
    flipped = (latin[:, None] * -one_hot(range(70), 70)).reshape(-1, 70)
    assert np.array_equal(network.recall(flipped).run.states, network.stored.repeat(70, axis=0))
    assert share_of_ceiling(network, 50, noise=0.2) > 0.93


@pytest.mark.slow
def test_one_matrix_is_kept_where_it_serves_both_sides():
    network = assoc.train(
        bundled("alphabet.yaml")[:10], model="bam", targets=bundled("digits.yaml")
    )
    assert network.energy(network.stored) is not None
    for reverse in (False, True):
        assert share_of_ceiling(network, 50, noise=0.1, reverse=reverse) > 0.99


def test_the_textbook_pairs_keep_one_matrix():
    assert robust_bam.robust(*PAIRS["Kosko"]).backward is None
