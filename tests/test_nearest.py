"""The nearest-pattern search, and the two models that take short cuts through it."""

import math
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
import reference

import assoc_cli as assoc
from assoc_cli.advice import after_training
from assoc_cli.dynamics import kernel
from assoc_cli.dynamics.run import streams_for
from assoc_cli.experiments.checkup import check
from assoc_cli.nearest.search import Index, ceiling, closest_pair, nearest

UPDATES = ("steepest", "async", "sequential", "random", "sync")
TIES = ("keep", "plus", "minus")


@pytest.fixture(params=["product", "packed"])
def either_search(request, monkeypatch):
    is_packed = request.param == "packed"
    monkeypatch.setattr("assoc_cli.nearest.search._repays_packing", lambda work: is_packed)


@pytest.fixture
def interpreted(monkeypatch):
    monkeypatch.setattr("assoc_cli.dynamics.run.choose_kernel", lambda visits: kernel.run_to_rest)


def crowd(count, size, probes, seed, spread=0.3):
    """Patterns around one centre, so that ties are common, and probes of every quality."""
    rng = np.random.default_rng(seed)
    stored = rng.choice([-1, 1], size) * np.where(rng.random((count, size)) < spread, -1, 1)
    noise, erase = rng.choice([0, 0.1, 0.5], (probes, 1)), rng.choice([0, 0, 0.4], (probes, 1))
    cells = rng.choice(stored, probes) * np.where(rng.random((probes, size)) < noise, -1, 1)
    return stored.astype(np.int8), (cells * (rng.random(cells.shape) >= erase)).astype(np.int8)


def differences(states, stored):
    return (states[:, None] != stored).sum(axis=2)


def unknown_as_nan(cells):
    return np.where(cells, cells, np.nan)


@pytest.mark.usefixtures("either_search")
@pytest.mark.parametrize("size", [1, 7, 63, 64, 65, 127, 128, 129, 200])
@pytest.mark.parametrize("count", [2, 5, 259])
def test_the_search_agrees_with_counting_cells(count, size):
    stored, probes = crowd(count, size, 260, seed=size)
    table, index = differences(probes, stored), Index(stored)
    order, (least, next_least) = table.argsort(kind="stable"), np.sort(table)[:, :2].T
    found = [each.tolist() for each in index.leaders(probes)]
    assert found == [*order[:, :2].T.tolist(), least.tolist(), (next_least - least).tolist()]
    assert (index.overlaps(probes) == probes.astype(int) @ stored.T).all()
    assert index.shortlists(probes, 9).tolist() == order[:, :9].tolist()


@pytest.mark.slow
def test_a_search_that_is_large_enough_for_threads_agrees_with_a_matrix_product():
    stored, probes = crowd(2500, 130, 2000, seed=0)
    nearest_rows = (probes.astype(np.float32) @ stored.T.astype(np.float32)).argmax(axis=1)
    for batch in (2000, 1):
        assert np.array_equal(Index(stored).leaders(probes[:batch]).first, nearest_rows[:batch])


@pytest.mark.usefixtures("either_search")
def test_a_lone_pattern_ties_with_nothing():
    stored = reference.bits("1100").astype(np.int8)
    assert assoc.train(stored, model="hamming").recall(-stored).matches == ["1"]
    assert nearest(-stored, stored).inverted.tolist() == [0]
    assert closest_pair(stored) is None


@pytest.mark.usefixtures("either_search")
def test_the_ceiling_is_the_chance_of_a_right_pick_among_the_nearest():
    stored, probes = crowd(12, 8, 100, seed=1)
    kinds, expected, table = np.arange(12) % 5, np.arange(100) % 12, differences(probes, stored)
    chances = [
        (kinds[row == row.min()] == kinds[wanted]).mean()
        for row, wanted in zip(table, expected, strict=True)
    ]
    assert any(0 < chance < 1 for chance in chances)
    assert ceiling(probes, stored, expected, kinds).tolist() == chances


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("classes", [None, "abcabcabcdd"])
def test_the_closest_pair_is_the_closest(classes, seed):
    stored, kinds = crowd(11, 30, 1, seed)[0], classes or range(11)
    table = differences(stored, stored)
    pairs = [(a, b) for a, b in combinations(range(11), 2) if kinds[a] != kinds[b]]
    one, other, distance = closest_pair(stored, classes)
    assert (one, other) in pairs
    assert distance == table[one, other] == min(table[pair] for pair in pairs)


def maxnet(probe, stored, inhibition):
    """Lippmann's contest, in whole numbers: its steps, and the units that are left."""
    units, steps = (stored @ probe.astype(int) + len(probe)).astype(object), 0
    while len(set(units[units > 0])) > 1:
        parts = round(1 / inhibition) if inhibition else int(np.count_nonzero(units))
        units, steps = np.maximum(parts * units - (units.sum() - units), 0), steps + 1
    return steps, np.flatnonzero(units == units.max())


@pytest.mark.usefixtures("either_search")
@pytest.mark.parametrize("max_steps", [None, 10**6])
@pytest.mark.parametrize(
    ("count", "size", "inhibition"), [(4, 6, None), (9, 130, 0.1), (200, 12, None), (90, 9, 0.01)]
)
def test_hamming_agrees_with_the_contest_held_in_full(count, size, inhibition, max_steps):
    stored, probes = crowd(count, size, 30, seed=count)
    network = assoc.train(stored, model="hamming", inhibition=inhibition)
    result = network.recall(unknown_as_nan(probes), max_steps=max_steps)
    for row, (probe, match) in enumerate(zip(probes, result.matches, strict=True)):
        steps, left = maxnet(probe, stored, inhibition)
        agreed = stored[left[0]] * (stored[left] == stored[left[0]]).all(axis=0)
        assert match == (str(left[0] + 1) if len(left) == 1 else None)
        assert result.outcomes[row] == ("recalled" if match else "undecided")
        assert (result.steps[row], result.states[row].tolist()) == (steps, agreed.tolist())


class Largest(reference.Dense):
    def energy(self, state):
        return -int(max(self.patterns @ state))


def assert_dense_is_naive(options, update, seed):
    stored, probes = crowd(6, 12, 8, seed, spread=(0.1, 0.5)[seed % 2])
    network = assoc.train(stored, model="dense", **options)
    # A beta of ln(2**k) makes the energies whole numbers, and so exact.
    base = round(math.exp(options.get("beta", 0)))
    net = (reference.Dense if "beta" in options else Largest)(network, lambda m: base ** (m + 20))
    tie, clamp, limit = TIES[seed % 3], seed % 5 == 4, 2 if seed % 7 == 6 else 99
    result = network.recall(
        unknown_as_nan(probes), update=update, tie=tie, clamp=clamp, max_steps=limit
    )
    for row, (probe, stream) in enumerate(zip(probes, streams_for(probes, 0), strict=True)):
        held = np.flatnonzero(probe).tolist() if clamp else ()
        history, stop = reference.settle(net, probe, update, tie, limit, stream, held=held)
        assert ("fixed", "cycle", "limit")[result.run.stops[row]] == stop
        assert result.trace(row).states.tolist()[: len(history)] == history
        if stop != "cycle":
            assert result.states[row].tolist() == history[-1]
            assert result.steps[row] == len(history) - 1
        if stop == "fixed" and history[-1] in stored.tolist():
            assert result.matches[row] == str(stored.tolist().index(history[-1]) + 1)


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("options", [{"beta": math.log(2)}, {"beta": math.log(4)}, {"rule": "max"}])
def test_dense_short_cuts_agree_with_the_naive_reference(options, update):
    for seed in range(10):
        assert_dense_is_naive(options, update, seed)


@pytest.mark.slow
@pytest.mark.usefixtures("either_kernel")
def test_the_max_rule_compiles_to_the_same_runs():
    for seed in range(4):
        assert_dense_is_naive({"rule": "max"}, "steepest", seed)


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("update", ["steepest", "async", "sync"])
@pytest.mark.parametrize("beta", [0.5, 4, 8])
def test_dense_short_cuts_agree_with_the_kernel_among_many_patterns(beta, update):
    stored, probes = crowd(70, 24, 12, seed=3)
    network = assoc.train(stored, model="dense", beta=beta)
    result = network.recall(unknown_as_nan(probes), update=update)
    full = network.settle(probes, result.dynamics, streams_for(probes, 0))
    for part in ("states", "stops", "steps", "changes"):
        assert getattr(result.run, part).tolist() == getattr(full, part).tolist()


def chain(count, size):
    return np.tri(count, size, -1, dtype=int)


NEAR_NEIGHBOURS = {
    "three": chain(3, 8),
    "long": chain(12, 12),
    "wide": chain(3, 2500),
    "star": np.eye(9, 8, dtype=int),
    "every state": np.arange(16)[:, None] >> np.arange(4) & 1,
    "twins and a third": reference.bits("111111", "111110", "110000"),
    "copies beside a twin": reference.bits("11111", "11111", "11110"),
}


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("kind", NEAR_NEIGHBOURS)
def test_the_dense_default_keeps_near_neighbours(kind, tmp_path):
    assoc.save(assoc.train(NEAR_NEIGHBOURS[kind], model="dense"), tmp_path / "dense.npz")
    network = assoc.load(tmp_path / "dense.npz")
    assert network.stable.all()
    assert all(network.recall(update=update).rate == 1 for update in UPDATES)


@pytest.mark.usefixtures("interpreted")
def test_a_beta_that_is_asked_for_is_kept_and_the_advice_helps():
    network = assoc.train(chain(3, 8), model="dense", beta=4)
    assert network.stable.tolist() == [False, True, False]
    assert '`rule="max"`' in after_training(network, check(network))[0]
    assert assoc.train(chain(3, 8), model="dense", rule="max").stable.all()
    assert assoc.train(assoc.random_patterns(9, 40), model="dense").training.rule == "exponential"


@pytest.mark.slow
def test_small_jobs_do_not_load_numba():
    program = """
import sys, assoc_cli as assoc
for model in ("hamming", "dense", "classifier"):
    result = assoc.train(assoc.read_patterns("alphabet.yaml"), model=model).recall(noise=0.2)
    assert result.rate > 0.8 and result.steps.any()
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
