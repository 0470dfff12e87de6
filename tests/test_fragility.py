"""The check that `train` makes, against recalling every single flip."""

import subprocess
import sys

import numpy as np
import pytest

import assoc_cli as assoc
from assoc_cli.experiments.checkup import check

KINDS = [
    {"rule": "hebb"},
    {"rule": "hebb", "diagonal": 1},
    {"rule": "hebb", "diagonal": -0.5},
    {"rule": "hebb", "units": "binary"},
    {"rule": "hebb", "update": "sync"},
    {"rule": "hebb", "update": "async", "tie": "plus"},
    {"rule": "hebb", "update": "sequential", "tie": "minus", "diagonal": 1},
    {"rule": "projection"},
    {"rule": "projection", "diagonal": 1},
    {"model": "bam", "rule": "hebb"},
    {"model": "bam", "rule": "projection"},
    {"model": "bam", "rule": "projection", "targets": 7},
    {"model": "bam", "rule": "hebb", "targets": 9, "update": "sync", "tie": "plus"},
    {"model": "bam", "rule": "hebb", "targets": 9, "units": "binary"},
    {"model": "hamming"},
    {"model": "dense"},
]


def by_recall(network):
    """Every single flip, through the public recall."""
    fragile, stored = [], []
    both = len(network.layers) > 1 and not network.wiring.winner_take_all
    if both:  # unless a flip turns one code into another
        codes = network.patterns.targets
        both = not ((codes[:, None] != codes).sum(axis=2) == 1).any()
    for row, name in enumerate(network.patterns.names):
        right = []
        for reverse in (False, True)[: 1 + both]:
            cells = network.presented(reverse).cells[row]
            probes = cells * (1 - 2 * np.eye(len(cells), dtype=int))
            right += network.recall(
                probes, expect=name, reverse=reverse
            ).verdict.is_correct.tolist()
        fragile.append(bool(network.stable[row]) and not all(right))
        stored.append(bool(network.stable[row]) and any(right))
    return fragile, stored


@pytest.mark.parametrize("options", KINDS, ids=str)
@pytest.mark.parametrize("has_classes", [False, True])
def test_it_agrees_with_recalling_every_flip(options, has_classes):
    for seed in range(8):
        count, given = 2 + seed % 3, dict(options)
        patterns = assoc.random_patterns(count, 6 + seed, seed=seed)
        if has_classes:
            patterns = patterns.with_classes("abab"[:count])
        if "targets" in given:
            given["targets"] = assoc.random_patterns(count, given["targets"], seed=seed + 50)
        network = assoc.train(patterns, **{"model": "hopfield"} | given)
        if seed % 4 == 3 and network.wiring:
            network = assoc.damage(network, weight_noise=0.3, asymmetric=True)
        found = check(network)
        assert found.all_flips_tried
        assert (found.fragile.tolist(), found.stored.tolist()) == by_recall(network)


def test_a_crowded_network_gives_the_same_answer():
    network = assoc.train(assoc.random_patterns(22, 40), rule="projection")
    found = check(network)
    assert (found.fragile.tolist(), found.stored.tolist()) == by_recall(network)


def test_more_patterns_than_neurons_correct_nothing():
    found = check(assoc.train(assoc.random_patterns(110, 100), rule="projection"))
    assert found.fragile.all() and not found.stored.any()
    assert found.all_flips_tried


@pytest.mark.parametrize(
    "options", [{"model": "bam", "rule": "projection"}, {"rule": "projection"}]
)
def test_near_twins_are_found(options):
    cells = assoc.random_patterns(40, 70).cells.copy()
    cells[30] = cells[20]
    cells[30, 50:52] *= -1
    network = assoc.train(cells, **options)
    found = check(network)
    assert found.fragile.any()
    assert found.all_flips_tried
    assert (found.fragile.tolist(), found.stored.tolist()) == by_recall(network)


def test_a_sample_starts_with_the_closest_rivals():
    cells = assoc.random_patterns(600, 70).cells.copy()
    cells[200] = cells[100]
    cells[200, :2] *= -1
    found = check(assoc.train(cells, model="hamming"))
    assert np.flatnonzero(found.fragile).tolist() == [100, 200]
    assert not found.all_flips_tried
    assert found.stored.all()


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "model='bam'", "model='dense'", "rule='projection'"])
def test_a_small_network_does_not_load_the_compiler(options):
    code = (
        "import sys, assoc_cli as assoc; from assoc_cli.experiments.checkup import check;"
        f"check(assoc.train(assoc.read_patterns('alphabet.yaml'), {options}));"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
