import itertools
import tracemalloc
from collections import Counter

import numpy as np
import pytest
import reference
from threadpoolctl import threadpool_info, threadpool_limits

import assoc_cli as assoc
from assoc_cli.experiments.workers import Interrupted

DIGITS = assoc.read_patterns("digits.yaml")


@pytest.fixture(scope="module")
def network():
    return assoc.train(DIGITS, rule="projection")


def test_a_sweep_matches_a_count_of_every_probe():
    patterns = assoc.random_patterns(3, 12, seed=3)
    network = assoc.train(patterns, rule="hebb")
    rates, ceilings = [], []
    for row, flipped in itertools.product(range(3), itertools.combinations(range(12), 3)):
        probe = patterns.cells[row] * np.where(np.isin(range(12), flipped), -1, 1)
        rates.append((network.recall([probe]).states == patterns.cells[row]).all())
        distances = (patterns.cells != probe).sum(axis=1)
        ceilings.append((distances[row] == distances.min()) / (distances == distances.min()).sum())
    (found,) = assoc.noise_sweep(network, flips=3, trials=20_000).rows
    assert 0.1 < np.mean(rates) < np.mean(ceilings) < 1
    assert (found.rate, found.ceiling) == pytest.approx(
        (np.mean(rates), np.mean(ceilings)), abs=0.007
    )
    assert sum(found.outcomes.values()) == found.probes == 60_000


def test_every_rule_gets_the_same_probes_in_any_list_of_levels(network):
    both = assoc.noise_sweep([assoc.train(DIGITS, rule="hebb"), network], noise=[0.1, 0.3]).rows
    assert both[1].ceiling == both[3].ceiling < 1
    assert assoc.noise_sweep(network, noise=0.3).rows == [both[3]]


def test_rows_per_pattern_add_up(network):
    (whole,) = assoc.noise_sweep(network, noise=0.3).rows
    parts = assoc.noise_sweep(network, noise=0.3, per_pattern=True).rows
    assert [row.pattern for row in parts] == list(DIGITS.names)
    assert sum((Counter(row.outcomes) for row in parts), Counter()) == +Counter(whole.outcomes)
    assert sum(sum(row.mistaken_for.values()) for row in parts) == whole.outcomes["wrong"] > 0
    assert not any(row.pattern in row.mistaken_for for row in parts)


@pytest.mark.parametrize("axis", ["erase", "cover", "cut", "weight_noise"])
def test_recall_falls_along_every_axis(network, axis):
    rows = assoc.noise_sweep(network, flips=1, trials=10, **{axis: [0, 0.95]}).rows
    assert [row.level for row in rows] == [0, 0.95]
    assert rows[0].rate == 1 > 0.8 > rows[1].rate


@pytest.mark.parametrize(
    "experiment",
    [assoc.noise_sweep, lambda network, **options: assoc.capacity(DIGITS, count=[10], **options)],
    ids=["sweep", "capacity"],
)
def test_memory_does_not_grow_with_the_trials(network, experiment):
    def peak(trials):
        tracemalloc.start()
        experiment(network, noise=0.05, trials=trials, jobs=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(2000)
    assert peak(30_000) < 1.5 * peak(3000)


def test_an_interrupted_sweep_keeps_its_finished_rows(network):
    def stop_at_the_third(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stop:
        assoc.noise_sweep(network, progress=stop_at_the_third)
    assert stop.value.partial_result.rows == assoc.noise_sweep(network).rows[:2]


@pytest.mark.parametrize("asymmetric", [False, True])
def test_damage_cuts_exactly_its_share(asymmetric):
    whole = assoc.from_matrix(np.ones((21, 21)))
    weights = assoc.damage(whole, cut=0.3, asymmetric=asymmetric).weights
    assert (weights == 0).sum() == 126
    assert (weights == weights.T).all() != asymmetric
    assert (np.diag(weights) == 1).all()
    assert (whole.weights == 1).all()


@pytest.mark.parametrize("model", ["hopfield", "bam"])
def test_weight_noise_is_in_typical_weights(model):
    whole = assoc.from_matrix(np.full((80, 80), 3), model=model, threshold=2)
    noisy = assoc.damage(whole, weight_noise=0.5)
    assert (noisy.weights - 3).std() == pytest.approx(1.5, rel=0.05)
    assert (noisy.thresholds == 2).all()
    assert noisy.descends
    assert not assoc.damage(whole, weight_noise=0.5, asymmetric=True).descends


def test_capacity_is_the_last_count_before_the_first_failure():
    result = assoc.capacity(DIGITS, rules=["hebb", "projection"], success=1, max_error=0)
    stores = [assoc.train(DIGITS.take(range(n)), rule="hebb").stable.all() for n in range(1, 11)]
    hebb, projection = result.capacity
    assert (hebb.patterns, hebb.at_least, hebb.theory) == (stores.index(False), False, None)
    assert (projection.patterns, projection.at_least) == (10, True)


def test_a_network_that_keeps_every_state_has_no_capacity():
    (row,) = assoc.capacity(rules=["projection"], neurons=20, count=[25]).rows
    assert (row.bit_error, row.stores_nothing, row.passed) == (0, True, False)


def test_bam_capacity_lies_between_its_bounds():
    (edge,) = assoc.capacity(model="bam", neurons=200).capacity
    rough, exact, most = (bound.patterns for bound in edge.bounds)
    assert (rough, round(exact, 2), most) == (40, 13.08, 200)
    assert exact < edge.patterns == pytest.approx(rough, rel=0.25)


def test_bias_costs_hebb_its_capacity_but_not_covariance():
    hebb, covariance = assoc.capacity(rules=["hebb", "covariance"], neurons=300, on=0.2).capacity
    assert hebb.patterns < 8 < 30 < covariance.patterns


@pytest.mark.parametrize("model", ["dense", "hamming"])
def test_models_that_keep_the_patterns_reach_the_cap(model):
    (edge,) = assoc.capacity(model=model, neurons=40, noise=0.1).capacity
    assert (edge.patterns, edge.at_least) == (80, True)


@pytest.mark.parametrize("update", ["steepest", "sequential", "sync"])
@pytest.mark.parametrize("symmetric", [True, False])
def test_basins_match_the_naive_reference(update, symmetric):
    weights = np.random.default_rng(5).integers(-3, 4, (6, 6))
    network = assoc.from_matrix(weights + weights.T * symmetric)
    expected = Counter()
    for start in itertools.product((-1, 1), repeat=6):
        history, _ = reference.settle(reference.Pairwise(network), start, update, "keep", 999)
        expected[frozenset(map(tuple, history[history.index(history[-1]) :]))] += 1
    found = assoc.attractors(network, update=update).attractors
    assert {frozenset(map(tuple, each.states.tolist())): each.basin for each in found} == expected


def test_attractors_are_named_for_what_they_are():
    patterns = assoc.random_patterns(3, 200)
    found = assoc.attractors(assoc.train(patterns, rule="hebb"), samples=2000, update="async")
    assert not found.exhaustive
    assert Counter(each.kind for each in found.attractors) == {
        "stored": 3,
        "inverse": 3,
        "mixture": 8,
    }
    (mixed,) = (each for each in found.attractors if each.name == "+1-2+3")
    assert (mixed.states[0] == np.sign((1, -1, 1) @ patterns.cells)).all()


def test_a_bam_with_no_energy_has_its_cycles_found():
    patterns = assoc.random_patterns(2, 8).paired_with(assoc.random_patterns(2, 8, seed=1))
    harmed = assoc.damage(
        assoc.train(patterns, model="bam", rule="hebb"), weight_noise=9, asymmetric=True
    )
    by_layers, in_turn = (
        assoc.attractors(harmed, update=u).attractors for u in ("sync", "sequential")
    )
    assert any(each.kind == "cycle" for each in by_layers)
    assert [(a.states.tolist(), a.basin) for a in by_layers] == [
        (a.states.tolist(), a.basin) for a in in_turn
    ]


def test_the_radius_of_correction():
    """One pattern pulls back every state that is less than half wrong."""
    (small,) = assoc.inspect(assoc.train(assoc.random_patterns(1, 11), rule="hebb")).patterns
    assert (small.radius, small.exhaustive, small.margin, small.energy) == (5, True, 10 / 11, -5)
    (large,) = assoc.inspect(assoc.train(assoc.random_patterns(1, 101), rule="hebb")).patterns
    assert (large.radius, large.exhaustive) == (50, False)
    assert {
        each.radius
        for each in assoc.inspect(
            assoc.train(assoc.read_patterns("alphabet"), rule="hebb")
        ).patterns
    } == {None}


def test_blas_gets_its_threads_back(network):
    with threadpool_limits(2):
        for _ in range(5):
            assoc.noise_sweep(network, trials=50)
            network.recall(assoc.random_patterns(5000, 70))
            assert {library["num_threads"] for library in threadpool_info()} == {2}


def test_two_radii_never_reach_past_each_other():
    letters = assoc.read_patterns("letters.yaml").only("BC")
    first, second = assoc.inspect(assoc.train(letters, model="hamming")).patterns
    assert first.radius == second.radius == ((letters.cells[0] != letters.cells[1]).sum() - 1) // 2
