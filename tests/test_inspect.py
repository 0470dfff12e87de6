"""`inspect`, against trying every probe."""

import csv
import io
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest

import assoc_cli as api
from assoc_cli.dynamics.settings import Dynamics
from assoc_cli.experiments.flips import InputLayer
from assoc_cli.experiments.radius import Effort, radii

KINDS = [
    {"rule": "robust"},
    {"rule": "hebb"},
    {"rule": "hebb", "units": "binary"},
    {"rule": "storkey", "update": "sync", "tie": "plus"},
    {"rule": "projection", "diagonal": 1},
    {"model": "bam", "rule": "hebb"},
    {"model": "bam", "rule": "projection", "targets": 9},
    {"model": "bam", "rule": "robust", "targets": 9},
    {"model": "hamming"},
    {"model": "dense"},
    {"model": "hamming", "classes": "aba"},
    {"model": "classifier", "classes": "aba"},
]


def trained(options, size):
    given, patterns = dict(options), api.random_patterns(3, size, seed=3)
    if "classes" in given:
        patterns = patterns.with_classes(given.pop("classes"))
    if "targets" in given:
        given["targets"] = api.random_patterns(3, given["targets"], seed=7)
    return api.train(patterns, **given)


def is_corrected(network, row, flipped, reverse=False):
    probes = network.presented(reverse).cells[row] * np.where(flipped, -1, 1)
    answer = (network.patterns.classes or network.patterns.names)[row]
    return network.recall(probes, expect=answer, reverse=reverse).verdict.is_correct


def true_radii(network, reverse):
    size = network.presented(reverse).size
    flipped = np.array(list(product([False, True], repeat=size)))
    return [
        flipped[~is_corrected(network, row, flipped, reverse)].sum(axis=1).min(initial=size + 1) - 1
        if stable
        else None
        for row, stable in enumerate(network.stable)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("options", KINDS, ids=str)
def test_the_radius_of_a_small_network_is_exact(options):
    network = trained(options, 10)
    assert network.stable.any()
    truths = {side: true_radii(network, side) for side in (False, True)[: len(network.layers)]}
    for reverse, truth in truths.items():
        found = api.inspect(network, reverse=reverse).patterns
        assert [(each.radius, each.exhaustive) for each in found] == [(r, True) for r in truth]


@pytest.mark.slow
@pytest.mark.parametrize("options", KINDS, ids=str)
def test_the_attack_alone_finds_the_radius(options):
    network = trained(options, 10)
    rows = np.flatnonzero(network.stable)
    for reverse in (False, True)[: len(network.layers)]:
        layer = InputLayer(network, network.resolve(Dynamics(reverse=reverse)))
        found = radii(layer, rows, Effort(probes=1, samples=40, rounds=4, beam_width=200))
        truth = true_radii(network, reverse)
        assert [each[:2] for each in found] == [(0, truth[row]) for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"rule": "mpf"}, {"model": "bam"}], ids=str)
def test_each_bound_on_the_alphabet_has_a_probe_that_fails(options):
    network = api.train(api.read_patterns("alphabet.yaml"), **options)
    for row, each in enumerate(api.inspect(network).patterns):
        assert each.radius_at_least <= each.radius == len(each.lost_by) - 1
        assert not is_corrected(network, row, np.isin(np.arange(1, 71), each.lost_by))[0]


@pytest.mark.slow
def test_the_attack_finds_cells_that_hold_each_other_flipped():
    network = api.train(api.random_patterns(12, 40, seed=1), rule="projection", update="graded")
    layer = InputLayer(network, network.resolve(Dynamics()))
    found = radii(layer, np.arange(3), Effort(probes=1, samples=100, rounds=4, beam_width=200))
    flipped = np.eye(40, dtype=bool)[np.array([*combinations(range(40), 3)])].any(axis=1)
    lost = [not is_corrected(network, row, flipped).all() for row in range(3)]
    assert any(lost)
    assert [each.at_most < 3 for each in found] == lost


def test_the_nearest_pattern_bounds_a_hamming_network():
    cells = api.random_patterns(12, 300).cells.astype(int)
    distances = (300 - cells @ cells.T) // 2 + 300 * np.eye(12, dtype=int)
    found = api.inspect(api.train(cells, model="hamming")).patterns
    assert [each.radius for each in found] == ((distances.min(axis=1) - 1) // 2).tolist()


def test_a_random_order_proves_nothing():
    (found,) = api.inspect(api.train([[1] * 7], rule="hebb"), update="async").patterns
    assert (found.radius, found.radius_at_least, found.exhaustive) == (3, 0, False)


def test_stability_follows_the_tie_rule():
    network = api.from_matrix(np.zeros((2, 2)), patterns=[[1, -1]])
    found = [api.inspect(network, tie=tie).patterns[0] for tie in ("keep", "plus")]
    assert [(each.stable, each.radius) for each in found] == [(True, 0), (False, None)]


def test_a_bound_is_shown_as_one_and_numbers_stay(assoc):
    api.write_patterns(api.random_patterns(3, 200), "three.npy")
    assoc("train three.npy --only 2,3 --rule hebb")
    rows = assoc("inspect --samples 8 --format json").json["patterns"]
    assert [(row["name"], row["exhaustive"]) for row in rows] == [("2", False), ("3", False)]
    out = assoc("inspect --samples 8").out
    assert all(f"≤{row['radius']}" in out for row in rows)


def test_a_part_of_the_patterns():
    network = api.train(api.random_patterns(9, 12), model="hamming")
    whole, part = api.inspect(network), api.inspect(network, only=["3", "7"])
    assert part.patterns == [whole.patterns[2], whole.patterns[6]]
    assert part.overlaps[0, 1] == whole.overlaps[2, 6]


@pytest.mark.slow
def test_a_huge_set_is_sampled_evenly():
    found = api.inspect(api.train(api.random_patterns(20_001, 30), model="hamming"), samples=1)
    assert found.positions.tolist() == list(range(0, 20_001, 40))


def test_koskos_pairs_from_the_y_side(assoc):
    x, y = [[1, 0, 1, 0, 1, 0], [1, 1, 1, 0, 0, 0]], [[1, 1, 0, 0], [1, 0, 1, 0]]
    api.save(api.train(x, targets=y, model="bam", textbook=True), "weights.npz")
    found = assoc("inspect --reverse --format json").json
    assert [(row["stable"], row["energy"]) for row in found["patterns"]] == [(True, -24)] * 2
    assert found["overlaps"] == [[1, 0], [0, 1]]
    assert "cells of Y" in assoc("inspect --reverse").out
    assert assoc("inspect --format json").json["overlaps"][0][1] == pytest.approx(1 / 3)


def test_a_bam_with_two_matrices_shows_both_and_no_energy(assoc):
    network = trained({"model": "bam", "rule": "projection", "targets": 9}, 10)
    api.save(api.damage(network, weight_noise=0.1, asymmetric=True), "weights.npz")
    found = assoc("inspect --matrix --format json").json
    assert not found["symmetric"]
    assert {row["energy"] for row in found["patterns"]} == {None}
    x, y = network.patterns.cells, network.patterns.targets
    fields = np.hstack([y @ np.transpose(found["weights_back"]), x @ found["weights"]])
    margins = (network.stored * (fields - found["thresholds"])).min(axis=1)
    assert [row["margin"] for row in found["patterns"]] == pytest.approx(margins)
    back = assoc("inspect --matrix --reverse --format csv")
    assert (
        np.array([*csv.reader(io.StringIO(back.out))][1:], float).tolist() == found["weights_back"]
    )
    assert "two matrices" in back.err


def test_a_typed_matrix_is_shown_with_one_number_of_decimals(assoc):
    Path("w.txt").write_text("0 0.25\n-1 0\n", encoding="utf-16")
    out = assoc("inspect -w w.txt --matrix --encoding utf-16").out
    assert "asymmetric" in out
    assert out.endswith(" 0.00  0.25\n-1.00  0.00\n")


@pytest.mark.slow
def test_many_patterns_need_no_table_of_every_pair(assoc):
    api.save(api.train(api.random_patterns(4097, 30), model="hamming"), "weights.npz")
    assert assoc("inspect --format json").json["overlaps"] is None
    assert "rival" in assoc("inspect").out


def test_patterns_of_one_name_each_have_a_column_of_overlaps(assoc):
    for name, cells in {"cat/1": "####", "cat/2": "###.", "dog/1": "...."}.items():
        Path("pets", name).parent.mkdir(parents=True, exist_ok=True)
        Path(f"pets/{name}.txt").write_text(cells)
    assoc("train pets")
    rows = [line.split() for line in assoc("inspect").out.splitlines()]
    assert ["1", "2", "1"] in rows and ["1", "1.00", "0.50", "-1.00"] in rows
