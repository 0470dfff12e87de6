from functools import partial

import numpy as np
import pytest
import reference

import assoc_cli as assoc
from assoc_cli.advice import after_training
from assoc_cli.experiments.checkup import check

PROJECTIONS = ["projection", "iterative-projection", "delta"]
ALPHABET = assoc.read_patterns("alphabet.yaml")


def without_diagonal(matrix):
    return matrix - np.diag(np.diag(matrix))


def awkward_sets():
    cells = assoc.random_patterns(5, 12).cells
    yield cells
    yield np.vstack([cells, cells[:2], -cells[3:]])
    yield reference.bits("1100", "1010", "0101", "0011", "1111")
    yield assoc.random_patterns(30, 8).cells
    yield assoc.random_patterns(59, 60).cells
    yield ALPHABET.cells


@pytest.mark.parametrize("count", [3, 200])
def test_hebb_is_the_outer_products_over_n(count):
    cells = np.tile(assoc.random_patterns(1, 7).cells, (count, 1)).astype(float)
    expected = cells.T @ cells / 7
    assert (assoc.train(cells, rule="hebb").weights == without_diagonal(expected)).all()
    assert (assoc.train(cells, rule="hebb", diagonal=1).weights == expected).all()
    assert assoc.train(cells, rule="hebb", diagonal=0.15).weights[0, 0] == pytest.approx(
        0.15 * count / 7
    )


@pytest.mark.parametrize("rule", PROJECTIONS)
@pytest.mark.parametrize("cells", list(awkward_sets()))
def test_projection_rules_reach_the_pseudo_inverse(rule, cells):
    expected = np.linalg.pinv(cells.astype(float), rtol=1e-10) @ cells
    assert assoc.train(cells, rule=rule, diagonal=1).weights == pytest.approx(expected, abs=1e-7)
    network = assoc.train(cells, rule=rule)
    assert network.weights == pytest.approx(without_diagonal(expected), abs=1e-7)
    assert (network.weights == network.weights.T).all()
    assert network.stable.all()


@pytest.mark.parametrize("rule", PROJECTIONS)
def test_one_cell_twins_leave_everything_stable(rule):
    twin = ALPHABET.only("O").cells * np.where(np.arange(70) == 31, -1, 1)
    assert assoc.train(np.vstack([ALPHABET.cells, twin]), rule=rule).stable.all()


@pytest.mark.parametrize("rule", ["projection", "iterative-projection"])
def test_one_cell_twins_are_stable_in_a_network_kept_as_factors(rule):
    cells = assoc.random_patterns(4, 4200).cells
    twin = cells[:1] * np.where(np.arange(4200) == 31, -1, 1)
    assert assoc.train(np.vstack([cells, twin]), rule=rule).stable.all()


def test_delta_says_when_it_has_not_settled_and_is_then_where_its_epochs_lead():
    cells, eta, epochs = assoc.random_patterns(70, 90).cells, 1e-9, 2**30
    network = assoc.train(cells, rule="delta", eta=eta, diagonal=1)
    left = np.linalg.matrix_power(np.eye(90) - reference.delta(cells, eta, epochs=1), epochs)
    assert network.weights == pytest.approx(np.eye(90) - (left + left.T) / 2, abs=1e-5)
    assert f"did not settle in {epochs:,} epochs" in network.training.notes[0]


@pytest.mark.parametrize(("count", "size"), [(4, 9), (70, 12)])
def test_storkey_is_its_formula(count, size):
    cells = assoc.random_patterns(count, size).cells
    expected = reference.storkey(cells)
    assert assoc.train(cells, rule="storkey").weights == pytest.approx(
        expected, abs=1e-7 * abs(expected).max()
    )


def test_oja_is_its_update():
    cells, weights = assoc.random_patterns(6, 10).cells, np.zeros((10, 10))
    for x in cells:
        weights += 0.3 * x[:, None] * (x - x[:, None] * weights)
    assert assoc.train(cells, rule="oja", eta=0.3).weights == pytest.approx(
        without_diagonal(weights) / 0.3 / 10, abs=1e-7
    )


def test_covariance_stores_sparse_patterns_that_hebb_cannot():
    sparse = assoc.random_patterns(20, 400, on=0.1)
    assert assoc.train(sparse, rule="covariance").recall(noise=0.03).rate > 0.9
    assert not assoc.train(sparse, rule="hebb").stable.any()


def test_bam_projection_is_a_pseudo_inverse_each_way():
    x, y = assoc.random_patterns(6, 12).cells, assoc.random_patterns(6, 9, seed=1).cells
    network = assoc.train(assoc.Patterns.from_array(x, targets=y), model="bam", rule="projection")
    assert network.weights == pytest.approx(np.linalg.pinv(x) @ y, abs=1e-7)
    assert network.margins() == pytest.approx(np.ones(6), abs=1e-6)


@pytest.mark.parametrize("rule", ["projection", "covariance", "robust"])
def test_learned_thresholds_make_the_same_network_on_binary_units(rule):
    digits = assoc.read_patterns("digits.yaml")
    bipolar, binary = (
        assoc.train(digits, rule=rule, units=units) for units in ("bipolar", "binary")
    )
    assert (bipolar.weights == binary.weights).all()
    assert (bipolar.recall(noise=0.3).states == binary.recall(noise=0.3).states).all()


@pytest.mark.parametrize(("count", "names_projection"), [(4097, True), (4100, False)])
def test_past_its_limit_the_default_rule_refuses_and_names_what_serves(count, names_projection):
    with pytest.raises(assoc.AssocError, match=r'up to 4,096 patterns.*model="dense"') as caught:
        assoc.train(assoc.random_patterns(count, 4100))
    assert ("projection" in str(caught.value)) == names_projection


def recording(name, seen):
    """Hebb's rule with one option of this name, whose values it adds to `seen`."""
    scope = {"seen": seen}
    exec(f"def mine(x, {name}='unset'): seen.append({name}); return x.T @ x", scope)
    return scope["mine"]


FEW = assoc.random_patterns(2, 12)
CALLS = {
    "train": partial(assoc.train, FEW),
    "sweep": partial(assoc.noise_sweep, FEW, flips=1, jobs=1),
    "capacity": partial(assoc.capacity, neurons=12, count=2, jobs=1),
}


@pytest.mark.parametrize(
    ("call", "name", "value"),
    [
        ("train", "update", "sync"),
        ("train", "tie", "plus"),
        ("train", "progress", print),
        *(("sweep", name, 0.25) for name in ("noise", "temperature", "cut", "rate", "ceiling")),
        *(("sweep", name, 3) for name in ("seed", "trials")),
        *(("capacity", name, 0.25) for name in ("noise", "on", "success", "rate")),
        *(("capacity", name, 3) for name in ("seed", "trials")),
    ],
)
def test_a_keyword_that_could_be_ours_or_the_rules_is_refused(call, name, value):
    seen = []
    rule = recording(name, seen)
    with pytest.raises(assoc.AssocError, match=f"parameter named {name}.*partial"):
        CALLS[call](rule=rule, **{name: value})
    CALLS[call](rule=rule)
    CALLS[call](rule=partial(rule, **{name: "fixed"}))
    assert set(seen) == {"unset", "fixed"}


@pytest.mark.parametrize("name", ["threshold", "diagonal", "units"])
def test_a_rule_that_takes_a_shared_option_has_it_to_itself(name):
    seen = []
    network = assoc.train(FEW, rule=recording(name, seen), **{name: 3})
    assert seen == [3]
    assert np.array_equal(network.weights, FEW.cells.T @ FEW.cells)
    assert not network.thresholds.any()
    CALLS["sweep"].func(assoc.train(FEW, rule="hebb"), rule=recording(name, seen), flips=1)
    assert seen == [3, "unset"]


def test_a_large_layer_refuses_more_than_two_patterns_a_neuron():
    with pytest.raises(assoc.AssocError, match=r'2,050 here, not 2,051.*model="dense"'):
        assoc.train(assoc.random_patterns(2051, 1025))


def test_two_large_pictures_get_the_default_bam():
    two_pictures = assoc.train(assoc.random_patterns(2, 5000), model="bam")
    assert two_pictures.training.rule == "robust"
    assert two_pictures.stable.all()


@pytest.mark.slow
def test_a_very_large_network_works_through_its_factors():
    network = assoc.train(assoc.random_patterns(5, (200, 300)))
    result = network.recall(noise=0.3)
    assert (result.dynamics.update, result.rate) == ("graded", 1)
    result = assoc.train(network.patterns, rule="projection").recall(noise=0.3)
    assert (result.dynamics.update, result.rate) == ("async", 1)
    with pytest.raises(assoc.AssocError, match=r"28\.8 GB"):
        network.weights  # noqa: B018


@pytest.mark.parametrize(
    ("model", "least"),
    [
        pytest.param("hopfield", 0.99, marks=pytest.mark.slow),
        ("bam", 0.99),
        ("dense", 0.99),
        ("hamming", 0.96),
    ],
)
def test_defaults_come_near_the_ceiling(model, least):
    (row,) = assoc.noise_sweep(assoc.train(ALPHABET, model=model), noise=0.2, trials=200).rows
    assert row.rate / row.ceiling >= least


def test_hamming_is_the_nearest_pattern_decoder():
    probes = assoc.corrupt(ALPHABET.take(list(range(26)) * 10), noise=0.35)
    distances = (probes.cells[:, None] != ALPHABET.cells).sum(axis=2)
    closest = [np.flatnonzero(row == row.min()) for row in distances]
    expected = [ALPHABET.names[rows[0]] if len(rows) == 1 else None for rows in closest]
    assert assoc.train(ALPHABET, model="hamming").recall(probes).matches == expected
    assert None in expected


def advice(cells, targets=None, **options):
    names = list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"[: len(cells)])
    patterns = assoc.Patterns.from_array(cells, names=names, targets=targets)
    network = assoc.train(patterns, **options)
    return " ".join(after_training(network, check(network)))


@pytest.mark.slow
def test_diagnosis_names_the_cause():
    cells = ALPHABET.cells
    assert advice(cells[:3]) == ""
    assert 'rule="robust"' in advice(cells, rule="hebb")
    assert "same pattern under different names: A, C" in advice(cells[[0, 1, 0]])
    assert "different targets: A, C" in advice(cells[[0, 1, 0]], model="bam")
    assert advice(cells[:3], reference.bits("10", "01", "01"), model="bam") == ""
    codes = reference.bits(*(f"{number:05b}" for number in range(26)))
    assert "too short" in advice(cells, codes, model="bam", rule="projection")
    assert "corrects nothing" in advice(assoc.random_patterns(20, 6).cells, rule="projection")


@pytest.mark.parametrize("matrix", [np.eye(3) * 1j, np.ma.masked_equal(np.eye(3), 1)])
def test_a_complex_or_masked_matrix_is_refused(matrix):
    with pytest.raises(assoc.AssocError, match="finite numbers"):
        assoc.train([[1, -1, 1]], rule=lambda _: matrix)
