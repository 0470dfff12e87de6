"""What the sweeps and capacity studies measure, and when their gates pass."""

import itertools
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import assoc_cli as library
from assoc_cli.experiments.capacity import Study
from assoc_cli.experiments.workers import Interrupted

DIGITS = library.read_patterns("digits.yaml")


@pytest.fixture(scope="module")
def network():
    return library.train(DIGITS, rule="projection")


@pytest.mark.slow
def test_a_sweep_matches_a_count_of_every_probe():
    patterns = library.random_patterns(3, 12, seed=3)
    network = library.train(patterns, rule="hebb")
    rates, ceilings = [], []
    for row, flipped in itertools.product(range(3), itertools.combinations(range(12), 3)):
        probe = patterns.cells[row] * np.where(np.isin(range(12), flipped), -1, 1)
        rates.append((network.recall([probe]).states == patterns.cells[row]).all())
        distances = (patterns.cells != probe).sum(axis=1)
        ceilings.append((distances[row] == distances.min()) / (distances == distances.min()).sum())
    (found,) = library.noise_sweep(network, flips=3, trials=20_000).rows
    assert 0.1 < np.mean(rates) < np.mean(ceilings) < 1
    assert (found.rate, found.ceiling) == pytest.approx(
        (np.mean(rates), np.mean(ceilings)), abs=0.007
    )
    assert sum(found.outcomes.values()) == found.probes == 60_000


def test_every_rule_gets_the_same_probes_in_any_list_of_levels(network):
    both = library.noise_sweep([library.train(DIGITS, rule="hebb"), network], noise=[0.1, 0.3]).rows
    assert both[1].ceiling == both[3].ceiling < 1
    assert library.noise_sweep(network, noise=0.3).rows == [both[3]]


def test_rows_per_pattern_add_up(network):
    (whole,) = library.noise_sweep(network, noise=0.3).rows
    parts = library.noise_sweep(network, noise=0.3, per_pattern=True).rows
    assert [row.pattern for row in parts] == list(DIGITS.names)
    assert sum((Counter(row.outcomes) for row in parts), Counter()) == +Counter(whole.outcomes)
    assert sum(sum(row.mistaken_for.values()) for row in parts) == whole.outcomes["wrong"] > 0
    assert not any(row.pattern in row.mistaken_for for row in parts)


@pytest.mark.parametrize("axis", ["erase", "cover", "cut", "weight_noise"])
def test_recall_falls_along_every_axis(network, axis):
    rows = library.noise_sweep(network, flips=1, trials=10, **{axis: [0, 0.95]}).rows
    assert [row.level for row in rows] == [0, 0.95]
    assert rows[0].rate == 1 > 0.8 > rows[1].rate


@pytest.mark.slow
@pytest.mark.parametrize(
    "experiment",
    [
        library.noise_sweep,
        lambda network, **options: library.capacity(DIGITS, count=[10], **options),
    ],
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
        library.noise_sweep(network, progress=stop_at_the_third)
    assert stop.value.partial_result.rows == library.noise_sweep(network).rows[:2]


@pytest.mark.parametrize("asymmetric", [False, True])
def test_damage_cuts_exactly_its_share(asymmetric):
    whole = library.from_matrix(np.ones((21, 21)))
    weights = library.damage(whole, cut=0.3, asymmetric=asymmetric).weights
    assert (weights == 0).sum() == 126
    assert (weights == weights.T).all() != asymmetric
    assert (np.diag(weights) == 1).all()
    assert (whole.weights == 1).all()


@pytest.mark.parametrize("model", ["hopfield", "bam"])
def test_weight_noise_is_in_typical_weights(model):
    whole = library.from_matrix(np.full((80, 80), 3), model=model, threshold=2)
    noisy = library.damage(whole, weight_noise=0.5)
    assert (noisy.weights - 3).std() == pytest.approx(1.5, rel=0.05)
    assert (noisy.thresholds == 2).all()
    assert noisy.descends
    assert not library.damage(whole, weight_noise=0.5, asymmetric=True).descends


def test_capacity_is_the_last_count_before_the_first_failure():
    result = library.capacity(DIGITS, rules=["hebb", "projection"], success=1, max_error=0)
    stores = [library.train(DIGITS.take(range(n)), rule="hebb").stable.all() for n in range(1, 11)]
    hebb, projection = result.capacity
    assert (hebb.patterns, hebb.at_least, hebb.theory) == (stores.index(False), False, None)
    assert (projection.patterns, projection.at_least) == (10, True)


def test_a_network_that_keeps_every_state_has_no_capacity():
    (row,) = library.capacity(rules=["projection"], neurons=20, count=[25]).rows
    assert (row.bit_error, row.stores_nothing, row.passed) == (0, True, False)


def test_bam_capacity_lies_between_its_bounds():
    (edge,) = library.capacity(model="bam", neurons=200).capacity
    rough, exact, most = (bound.patterns for bound in edge.bounds)
    assert (rough, round(exact, 2), most) == (40, 13.08, 200)
    assert exact < edge.patterns == pytest.approx(rough, rel=0.25)


@pytest.mark.slow
def test_bias_costs_hebb_its_capacity_but_not_covariance():
    hebb, covariance = library.capacity(
        rules=["hebb", "covariance"], neurons=300, on=0.2, trials=2
    ).capacity
    assert hebb.patterns < 8 < 30 < covariance.patterns


def test_an_interrupted_capacity_study_prints_its_finished_rows(assoc, monkeypatch):
    def record(search, count, score, finish=Study.record):
        if count == 9:
            raise KeyboardInterrupt
        finish(search, count, score)

    whole = assoc("capacity --count 3,6,9 --format csv").out.splitlines()
    monkeypatch.setattr(Study, "record", record)
    cut = assoc("capacity --count 3,6,9 --format csv --require 0")
    assert (cut.code, cut.out.splitlines()) == (130, whole[:3])
    assert "hebb, 100 neurons" not in assoc("capacity --count 3,6,9").out


@pytest.mark.parametrize("command", ["hebb.npz", "-w hebb.npz", "hebb.npz --only B,C"])
def test_a_weight_file_is_measured_as_it_is(assoc, command):
    library.save(library.train(library.read_patterns("alphabet.yaml"), rule="hebb"), "hebb.npz")
    line = f"noise-sweep {command} --noise 0,0.1 --trials 2 --format json"
    assert [(row["rule"], row["rate"]) for row in assoc(line).json["rows"]] == [("hebb", 0)] * 2
    assert assoc(f"{line} --require 0.9").code == 1


@pytest.mark.parametrize("command", ["noise-sweep --noise 0.1 --trials 2", "capacity --count 10"])
def test_a_weight_file_is_trained_again_in_its_own_way_and_with_a_note(assoc, command):
    assoc("train digits.yaml --model bam --rule hebb --units binary -o b.npz")
    again = assoc(f"{command} b.npz --threshold 0.5 --format json")
    afresh = f"{command} digits.yaml --model bam --rule hebb --units binary --threshold 0.5"
    assert "trained again" in again.err
    (row,), (fresh,) = again.json["rows"], assoc(f"{afresh} --format json").json["rows"]
    assert all(row[name] == fresh[name] for name in ("model", "rule", "rate", "bit_error"))


def test_training_again_shows_even_when_quiet(assoc):
    assoc("train letters.yaml --rule hebb")
    line = "noise-sweep weights.npz --noise 0 --trials 1 -q"
    assert "trained again" in assoc(f"{line} --diagonal 1").out
    assert "trained again" not in assoc(line).out


@pytest.mark.parametrize("source", ["three.txt --rule hebb", "weights.npz"])
def test_only_keeps_the_patterns_numbers(assoc, source):
    library.write_patterns(library.random_patterns(3, (5, 5)), "three.txt")
    assoc("train three.txt --rule hebb")
    line = f"noise-sweep {source} --only 2,3 --noise 0.1 --per-pattern --format json"
    assert [(row["pattern"], row["probes"]) for row in assoc(line).json["rows"]] == [
        ("2", 100),
        ("3", 100),
    ]


def test_a_blank_ending_is_no_sparse_pattern(assoc):
    line = "capacity --neurons 400 --on 0.01 --format json"
    assert assoc(line).json["capacity"][0]["patterns"] == 2
    assert assoc(f"{line} --require 1").code == 1


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("--max-steps 1", 2),
        ("--max-steps 1,50", 2),
        ("--neurons 400 --max-steps 2", 1),  # two flips are within 1%, on the way out
        ("--rule projection --diagonal 1 --neurons 20 --count 25", 1),  # it keeps every state
        ("--diagonal 1 --load 6", 1),  # random states stay within 1% too
        ("--model hamming --neurons 4", 1),  # there are 16 states, so most are copies
        ("--rule projection --count 5", 1),
        ("--rule hebb,projection --neurons 20", 1),
        ("--rule projection --neurons 20", 0),
    ],
)
def test_a_capacity_gate_passes_only_on_what_was_shown(assoc, options, code):
    load = 10 if "hamming" in options else 0.9
    assert assoc(f"capacity {options} --trials 2 --require {load}").code == code


@pytest.mark.parametrize("options", ["--cut 1", "--diagonal 50 --noise 0", "--cut 0,1 --noise 0"])
def test_a_sweeps_gate_fails_a_network_that_keeps_every_state(assoc, options):
    line = "noise-sweep digits.yaml --rule projection --trials 2 --require 0.9"
    found = assoc(f"{line} {options}")
    assert (found.code, found.out.count("100.0%*")) == (1, 1)
    assert assoc(f"{line} --noise 0").code == 0


@pytest.mark.parametrize("command", ["noise-sweep digits.yaml", "capacity digits.yaml --count 2"])
def test_a_share_that_touches_no_cell_is_pointed_out(assoc, command):
    assert "rounds to none of 70 cells" in assoc(f"{command} --rule hebb --noise 0.005").err
    assert "rounds" not in assoc(f"{command} --rule hebb --noise 0,0.01").err


def test_one_update_gives_no_capacity():
    result = library.capacity(count=[5, 50], update="sync", max_steps=[1, 100])
    assert [edge.max_steps for edge in result.capacity] == [100]
    assert len(result.rows) == 4


@pytest.mark.slow
def test_a_search_goes_past_two_patterns_a_neuron():
    (edge,) = library.capacity(model="dense", rule="polynomial", neurons=30, trials=1).capacity
    assert not edge.at_least
    assert 1 < edge.patterns / (30**2 / (6 * np.log(30))) < 2.5
    (edge,) = library.capacity(model="hamming", neurons=64, trials=1).capacity
    assert (edge.patterns, edge.at_least) == (20_000, True)


@pytest.mark.slow
def test_a_rule_that_gives_patterns_up_is_not_credited_beyond_gardners_limit():
    (edge,) = library.capacity(rule="perceptron", neurons=8, success=0.01, trials=1).capacity
    assert (edge.patterns, edge.at_least) == (16, True)


def test_cut_links_cost_capacity():
    whole, diluted = library.capacity(neurons=150, cut=[0, 0.6], trials=2).capacity
    assert 0.2 < diluted.patterns / whole.patterns < 0.65


def test_a_probe_is_right_in_its_own_class():
    cells = np.repeat(library.random_patterns(2, 40).cells, 3, axis=0)
    cells[np.arange(6), np.arange(6)] *= -1  # each class is three close examples
    patterns = library.Patterns.from_array(cells).with_classes(list("aaabbb"))
    with_classes, without = (
        library.noise_sweep(each, model="hamming", noise=0.2, trials=20).rows[0]
        for each in (patterns, cells)
    )
    assert with_classes.rate == with_classes.ceiling == 1 > 0.9 > without.rate
    (edge,) = library.capacity(patterns, model="classifier", noise=0.2, max_error=0.1).capacity
    assert (edge.patterns, edge.at_least) == (6, True)


@pytest.mark.parametrize(
    ("experiment", "options"), [(library.noise_sweep, {}), (library.capacity, {"count": 4})]
)
@pytest.mark.slow
def test_targets_and_classes_are_taken_as_train_takes_them(experiment, options):
    x, y = library.random_patterns(4, 20), library.random_patterns(4, 9, seed=1)
    for model, given, labels in (
        ("bam", x.paired_with(y), {"targets": y.cells}),
        ("hamming", x.with_classes(list("aabb")), {"classes": list("aabb")}),
    ):
        shared = {"model": model, "rule": "hebb" if model == "bam" else None, "noise": 0.35}
        expected = experiment(given, **shared, **options).rows
        assert experiment(x.cells, **labels, **shared, **options).rows == expected
    with pytest.raises(library.AssocError, match="bam"):
        experiment(x, targets=y)


@pytest.mark.slow
def test_blas_gets_its_threads_back(network):
    with threadpool_limits(2):
        for _ in range(5):
            library.noise_sweep(network, trials=50)
            network.recall(library.random_patterns(5000, 70))
            assert {library["num_threads"] for library in threadpool_info()} == {2}
