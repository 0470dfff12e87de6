"""What the sweeps and capacity studies measure, and when their gates pass."""

import io
import itertools
import tracemalloc
from collections import Counter
from contextlib import nullcontext

import numpy as np
import pytest
from rich.console import Console
from threadpoolctl import threadpool_info, threadpool_limits

import assoc_cli as library
from assoc_cli.experiments.workers import Interrupted
from assoc_cli.report.capacity import CapacityReport
from assoc_cli.report.page import Page
from assoc_cli.report.sweep import SweepReport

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
    def stop_in_the_third_count(done, total):
        if done > 10:
            raise KeyboardInterrupt

    whole = assoc("capacity --count 3,6,9 --format csv").out.splitlines()
    bar = nullcontext(stop_in_the_third_count)
    monkeypatch.setattr("assoc_cli.cli.output.progress_bar", lambda *_: bar)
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


# What counts as recalled


def anti_hebb(patterns):
    return len(patterns) * np.eye(patterns.shape[1]) - patterns.T @ patterns


@pytest.mark.parametrize(
    "dynamics",
    [
        {},
        {"update": "sync"},
        {"update": "sync", "max_steps": 2},
        {"update": "sync", "temperature": 0.1, "max_steps": 20},
        {"update": "sync", "temperature": 10, "max_steps": 21, "max_error": 0.3},
    ],
)
def test_a_rule_with_no_stable_pattern_has_no_capacity(dynamics):
    result = library.capacity(rule=anti_hebb, neurons=60, count=[1, 4, 9], **dynamics)
    assert [row.rate for row in result.rows] == [0, 0, 0]


def test_after_one_update_a_state_is_judged_as_it_stands(assoc):
    line = "capacity --neurons 200 --update sync --max-steps 1 --count 50 --trials 2 --max-error"
    lax, strict = (
        assoc(f"{line} {share} --y wrong_bits --format json").json for share in (0.1, 0.02)
    )
    within = sum(n for bits, n in strict["rows"][0]["wrong_bits"].items() if int(bits) <= 4)
    assert 0 < strict["rows"][0]["rate"] == within / 100 < lax["rows"][0]["rate"] == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--count 30 --max-steps 3", "come to rest within 3 steps"),
        ("--count 3 --temperature 0.3 --max-steps 5", "hover"),
        ("--neurons 400 --on 0.01 --count 5", "blank"),
        ("--neurons 400 --on 0.01 --count 5 --update sync --max-steps 1", "blank"),
        ("--model hamming --neurons 4 --count 30", "copy"),
        ("--rule projection --neurons 20 --count 25", "keeps random states"),
    ],
)
def test_the_heading_names_each_condition_that_lowered_a_rate(assoc, options, words):
    assert words in assoc(f"capacity {options} --trials 2").out
    assert words not in assoc("capacity --count 3 --trials 2").out


@pytest.mark.parametrize("experiment", [library.noise_sweep, library.capacity])
def test_the_step_limit_is_that_of_the_damaged_network(experiment):
    damage = {"weight_noise": 4, "asymmetric": True, "noise": 0.1, "trials": 2}
    result = experiment(library.random_patterns(1, 12), rule="hebb", update="async", **damage)
    assert result.settings["max_steps"] == 1000


# Random patterns, and the defaults


@pytest.mark.slow
def test_hopfields_histogram(assoc):
    rows = assoc("noise-sweep --config hopfield-1982.yaml --format json --plot a.svg").json["rows"]
    assert [row["rate"] for row in rows] == pytest.approx([1, 0.97, 0.72], abs=0.03)
    for row in rows:
        counts = {int(bits): times for bits, times in row["wrong_bits"].items()}
        assert (sum(counts.values()), row["sets"]) == (row["probes"], 100)
        assert counts[0] == row["recalled"]
        mean = np.average([*counts], weights=[*counts.values()])
        assert mean == pytest.approx(100 * row["bit_error"])


def test_a_row_of_random_sets_is_the_same_in_any_grid(assoc):
    line = "noise-sweep --trials 7 --format json --rule"
    rows = assoc(f"{line} hebb,storkey --random 3,6 --neurons 20,30 --flips 2,7").json["rows"]
    (alone,) = assoc(f"{line} storkey --random 6 --neurons 30 --flips 7 --jobs 1").json["rows"]
    assert rows[-1] == alone
    assert (alone["probes"], alone["sets"], alone["noise"]) == (42, 7, 7 / 30)
    assert [row["ceiling"] for row in rows[:8]] == [row["ceiling"] for row in rows[8:]]


@pytest.mark.parametrize("options", ["--neurons 9", "--random 2 --neurons 9 --shape 3x3"])
def test_neurons_is_the_size_of_random_patterns_alone(assoc, options):
    assert assoc(f"noise-sweep {options}").code == 2


@pytest.mark.parametrize(("count", "probes"), [(26, 2600), (300, 1500), (4000, 4000), (6000, 3000)])
def test_the_default_trials_make_a_few_thousand_probes(count, probes):
    patterns = library.random_patterns(count, 40)
    (row,) = library.noise_sweep(patterns, model="hamming", flips=0).rows
    assert row.probes == probes
    assert (row.low < 1) == (probes < count)  # a sample is not exact


@pytest.mark.parametrize("model", ["hopfield", "bam"])
def test_textbook_means_what_it_does_in_train(model):
    shared = {"model": model, "textbook": True}
    trained = library.train(DIGITS[:3], **shared)
    sweep = library.noise_sweep(DIGITS[:3], noise=0.3, trials=9, **shared)
    assert (sweep.networks[0].weights == trained.weights).all()
    assert sweep.rows == library.noise_sweep(trained, noise=0.3, trials=9).rows
    (row,) = library.capacity(DIGITS, count=3, **shared).rows
    assert (row.update, row.rate) == (trained.training.update, trained.recall().rate)


@pytest.mark.slow
def test_a_warm_overlap_is_the_same_in_both_experiments(assoc):
    shared = "--neurons 200 --rule hebb --temperature 0.5 --trials 6 --format json"
    for command in ("noise-sweep --random 45", "capacity --count 45"):
        assert 0.08 <= assoc(f"{command} {shared}").json["rows"][0]["overlap"] <= 0.2


# One screen


def on_screen(report):
    text = io.StringIO()
    report.show(Page(Console(file=text, force_terminal=True, no_color=True, width=80, height=24)))
    return text.getvalue().splitlines()


@pytest.mark.parametrize("rules", [["hebb"], ["hebb", "storkey", "projection"]])
def test_a_sweep_fits_the_screen_with_every_rate(rules):
    sweep = library.noise_sweep(DIGITS, rule=rules, trials=2)
    lines = on_screen(SweepReport(sweep))
    assert len(lines) <= 22
    for row in sweep.rows:
        assert any(f" {row.noise:.2f} " in line and f" {row.rate:.1%}" in line for line in lines)


def test_a_search_ends_in_its_capacity_and_shows_its_steps_on_request(assoc):
    result = library.capacity()
    brief, traced = (on_screen(CapacityReport(result, trace=trace)) for trace in (False, True))
    assert len(brief) <= 22
    assert f"capacity {result.capacity[0].patterns} patterns" in brief[-1]
    assert "95% interval" in brief[-1]
    texts = ["".join(brief), "".join(traced), assoc("capacity").out]
    assert ["one-step error" in text for text in texts] == [False, True, True]
