import subprocess
import sys

import numpy as np
import pytest

import assoc_cli as assoc
from assoc_cli.experiments import fragility as module
from assoc_cli.experiments.fragility import fragility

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
    fragile, uncorrected = [], []
    both = len(network.layers) > 1 and not network.wiring.winner_take_all
    for row, name in enumerate(network.patterns.names):
        right = []
        for reverse in (False, True)[: 1 + both]:
            cells = network.presented(reverse).cells[row]
            probes = cells * (1 - 2 * np.eye(len(cells), dtype=int))
            right += network.recall(
                probes, expect=name, reverse=reverse
            ).verdict.is_correct.tolist()
        fragile.append(bool(network.stable[row]) and not all(right))
        uncorrected.append(bool(network.stable[row]) and not any(right))
    return fragile, uncorrected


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
        found = fragility(network)
        assert not found.sampled
        assert (found.fragile.tolist(), found.uncorrected.tolist()) == by_recall(network)


def test_factors_give_the_same_answer(monkeypatch):
    network = assoc.train(assoc.random_patterns(22, 40), rule="projection")
    monkeypatch.setattr(module, "SCREENED_WEIGHTS", 40 * 40 - 1)
    monkeypatch.setattr(module, "PLAIN_VISITS", 10**9)
    found = fragility(network)
    assert (found.fragile.tolist(), found.uncorrected.tolist()) == by_recall(network)


def test_more_patterns_than_neurons_correct_nothing():
    found = fragility(assoc.train(assoc.random_patterns(110, 100), rule="projection"))
    assert found.uncorrected.all()
    assert not found.sampled


@pytest.mark.parametrize(
    "options", [{"model": "bam", "rule": "projection"}, {"rule": "projection"}]
)
def test_one_loss_earns_a_full_search(options):
    cells = assoc.random_patterns(40, 70).cells.copy()
    cells[30] = cells[20]
    cells[30, 50:52] *= -1
    network = assoc.train(cells, **options)
    found = fragility(network)
    assert found.fragile.any()
    assert not found.sampled
    assert (found.fragile.tolist(), found.uncorrected.tolist()) == by_recall(network)


def test_a_sample_starts_with_the_closest_rivals():
    cells = assoc.random_patterns(600, 70).cells.copy()
    cells[200] = cells[100]
    cells[200, :2] *= -1
    found = fragility(assoc.train(cells, model="hamming"))
    assert np.flatnonzero(found.fragile).tolist() == [100, 200]
    assert found.sampled
    assert not found.uncorrected.any()


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "model='bam'", "model='dense'", "rule='projection'"])
def test_a_small_network_does_not_load_the_compiler(options):
    code = (
        "import sys, assoc_cli as assoc; from assoc_cli.experiments.fragility import fragility;"
        f"fragility(assoc.train(assoc.read_patterns('alphabet.yaml'), {options}));"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
