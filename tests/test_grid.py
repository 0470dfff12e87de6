"""The grid under `noise-sweep` and `capacity`: lists, their product, and what is drawn of it."""

import csv
import itertools
from pathlib import Path

import numpy as np
import pytest

import assoc_cli as library
from assoc_cli.report.capacity import panels_of
from assoc_cli.report.charts import Chart, Surface
from assoc_cli.report.sweep import SweepReport

DIGITS = library.read_patterns("digits.yaml")
SWEEP = "noise-sweep digits.yaml --trials 3"
CAPACITY = "capacity --neurons 30 --count 4 --trials 2"
MEASURED = ("rate", "low", "high", "bit_error", "overlap")


def flag(name):
    return f"--{name.replace('_', '-')}"


@pytest.mark.slow
@pytest.mark.parametrize("command", [f"{SWEEP} --erase 0.2", f"{CAPACITY} --erase 0.2"])
@pytest.mark.parametrize(
    ("fixed", "name", "values"),
    [
        ("--rule hebb", "noise", [0.1, 0.3]),
        ("--rule hebb", "flips", [2, 9]),
        ("--rule hebb", "cover", [0.2, 0.6]),
        ("--rule hebb", "cut", [0, 0.7]),
        ("--rule hebb", "weight_noise", [0, 2]),
        ("--rule hebb --max-steps 5", "temperature", [0, 0.8]),
        ("--rule hebb --flips 9", "update", ["sync", "async"]),
        ("--rule hebb --flips 9", "tie", ["plus", "minus"]),
        ("--rule hebb", "max_steps", [2, 50]),
        ("--rule hebb", "gain", [0.5, 20]),
        ("--rule hebb --flips 9", "seed", [0, 7]),
        ("--rule hebb --flips 9", "diagonal", [0, 3]),
        ("--rule hebb", "units", ["bipolar", "binary"]),
        ("--rule covariance", "threshold", [-0.5, 0.5]),
        ("--model dense --rule polynomial --flips 9", "degree", [2, 9]),
        ("--flips 9", "rule", ["hebb", "projection"]),
        ("--rule hebb --flips 9", "model", ["hopfield", "bam"]),
    ],
)
def test_any_option_takes_a_list_whose_rows_are_those_of_single_runs(
    assoc, command, fixed, name, values
):
    line = f"{command} {fixed} --format json {flag(name)}"
    found = assoc(f"{line} {','.join(map(str, values))}").json
    assert found["axes"] == [name]
    assert [row[name] for row in found["rows"]] == values
    assert [edge[name] for edge in found.get("capacity", found["rows"])] == values
    for row, value in zip(found["rows"], values, strict=True):
        (alone,) = assoc(f"{line} {value} --jobs 1").json["rows"]
        assert [row[key] for key in MEASURED] == [alone[key] for key in MEASURED]


def test_rows_are_the_product_from_flags_configs_and_python(assoc):
    lists = {"update": ["sync", "async"], "noise": [0.1, 0.2], "diagonal": [0, 0.5, 1]}
    flags = " ".join(f"--{name} {','.join(map(str, each))}" for name, each in lists.items())
    found = assoc(f"{SWEEP} --rule hebb {flags} --format json").json
    assert (found["axis"], found["axes"]) == ("noise", list(lists))
    assert [tuple(row[name] for name in lists) for row in found["rows"]] == list(
        itertools.product(*lists.values())
    )
    Path("grid.yaml").write_text(f"noise-sweep: {lists}", encoding="utf-8")
    assert (
        assoc(f"{SWEEP} --rule hebb --config grid.yaml --format json").json["rows"] == found["rows"]
    )
    lists["noise"] = np.float32(lists["noise"])
    sweep = library.noise_sweep(DIGITS.cells, rule="hebb", trials=3, **lists)
    assert sweep.records() == found["rows"]


@pytest.mark.slow
def test_a_searched_count_has_the_row_that_it_has_when_asked_for():
    searched = library.capacity(neurons=[30, 60], noise=[0, 0.1], trials=2).rows[-2]
    (asked,) = library.capacity(neurons=60, noise=0.1, trials=2, count=searched.patterns).rows
    assert [getattr(asked, key) for key in MEASURED] == [getattr(searched, key) for key in MEASURED]


@pytest.mark.parametrize("command", ["noise-sweep --trials 3", "capacity --count 4"])
def test_each_cutoff_reads_the_files_anew(assoc, command):
    np.save("grey.npy", np.random.default_rng(0).random((4, 6, 6)))
    line = f"{command} grey.npy --rule hebb --noise 0.1 --format json --cutoff"
    found = assoc(f"{line} 0.2:0.5:0.3,mean").json
    assert found["settings"]["cutoff"] == [row["cutoff"] for row in found["rows"]]
    assert found["rows"][0]["rate"] < found["rows"][1]["rate"]
    for row, cutoff in zip(found["rows"], (0.2, 0.5, "mean"), strict=True):
        (alone,) = assoc(f"{line} {cutoff}").json["rows"]
        assert [row[key] for key in MEASURED] == [alone[key] for key in MEASURED]


def test_a_rule_that_lacks_an_option_runs_once(assoc):
    found = assoc(f"{CAPACITY} --rule hebb,storkey --diagonal 0,1 --format json").json
    assert [(row["rule"], row["diagonal"]) for row in found["rows"]] == [
        ("hebb", 0),
        ("hebb", 1),
        ("storkey", None),
    ]


@pytest.mark.slow
def test_a_default_rule_is_not_carried_over_to_other_patterns(assoc):
    line = "noise-sweep --model dense --shape 4x4 --noise 0 --trials 1 --format json --random"
    rules = [assoc(f"{line} {count}").json["rows"][0]["rule"] for count in (2, 3000)]
    assert rules == ["exponential", "max"]
    assert "Choose with --rule" in " ".join(assoc(f"{line} 2,3000").err.split())


def test_a_threshold_for_each_neuron_is_not_swept(assoc):
    line = "capacity --neurons 4 --count 1 --rule mpf,hebb --threshold 0,0,0,9 --format csv"
    found = assoc(line)
    free, held = csv.DictReader(found.out.splitlines())
    assert "not swept" in found.err
    assert list(free) == list(held)
    assert None not in held.values()
    assert float(free["rate"]) == 1 > float(held["rate"])


def test_a_threshold_is_a_bias_for_covariance():
    patterns = library.random_patterns(5, 50, on=0.2)
    plain, biased = library.noise_sweep(
        patterns, rule="covariance", flips=0, threshold=[0, 0.25]
    ).networks
    assert plain.thresholds.any()
    assert biased.thresholds == pytest.approx(plain.thresholds + 0.25, abs=1e-3)


@pytest.mark.parametrize("command", ["noise-sweep digits.yaml", "capacity"])
def test_a_huge_product_is_refused_with_its_size(assoc, command):
    refused = assoc(f"{command} --noise 0:0.5:0.001 --erase 0:0.5:0.001")
    assert refused.code == 2
    assert "251,001 points (501 --noise x 501 --erase)" in " ".join(refused.err.split())


def test_too_many_rows_for_each_pattern_are_refused():
    patterns = library.random_patterns(1000, 20)
    with pytest.raises(library.AssocError, match="1,001,000 rows"):
        library.noise_sweep(patterns, model="hamming", seed=range(91), per_pattern=True)


@pytest.mark.parametrize("noise", [range(10**12), [], [[0.1], [0.2]], [0.1, "much"], [0.1, 2]])
def test_a_bad_list_is_refused(noise):
    with pytest.raises(library.AssocError, match="`noise=`"):
        library.noise_sweep(DIGITS, rule="hebb", noise=noise)


def scaled_hebb(patterns, scale=1):
    weights = scale * patterns.T @ patterns
    return weights - np.diag(np.diag(weights))


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_function_is_a_rule_whose_own_options_are_swept(jobs):
    rules, shared = [scaled_hebb, "hebb"], {"scale": [1, -1], "noise": 0.1, "jobs": jobs}
    sweep = library.noise_sweep(DIGITS[:3], rule=rules, trials=5, **shared)
    for result in (sweep, library.capacity(rule=rules, neurons=40, count=3, **shared)):
        same, opposed, hebb = result.rows
        assert [(row.rule, row.scale) for row in result.rows] == [
            ("scaled_hebb", 1),
            ("scaled_hebb", -1),
            ("hebb", None),
        ]
        assert same.rate == hebb.rate > 0.9 > opposed.rate
    assert sweep.networks[0].weights == pytest.approx(scaled_hebb(np.asarray(DIGITS[:3])))


@pytest.mark.parametrize("experiment", [library.noise_sweep, library.capacity])
def test_a_name_that_a_rule_shares_with_the_experiment_is_refused(experiment):
    def rule(patterns, noise=0, order=1):
        return scaled_hebb(patterns) + noise

    for name in ("noise", "order"):
        with pytest.raises(library.AssocError, match=f"a parameter named {name}"):
            experiment(DIGITS[:2], rule=rule, erase=0.1, **{name: 1})
    assert experiment(DIGITS[:2], rule=rule, flips=1).rows[0].rate == 1


def test_y_brings_its_interval(assoc):
    for command in (f"{SWEEP} --rule projection", CAPACITY):
        (row,) = assoc(f"{command} --noise 0.4 --y bit_error --format json").json["rows"]
        assert row["bit_error_low"] < row["bit_error"] < row["bit_error_high"]
        assert assoc(f"{command} --y speed").code == 2


def test_a_column_has_one_number_of_decimals(assoc):
    table = assoc(f"{SWEEP} --rule hebb --noise 0,0.1,0.25").out
    assert [line.split()[1] for line in table.splitlines() if line.startswith("hebb")] == [
        "0.00",
        "0.10",
        "0.25",
    ]


def test_a_files_capacity_is_drawn_against_counts():
    (chart,) = panels_of(library.capacity(DIGITS), None)
    assert (chart.x_label, list(chart.curves[0].x)) == ("patterns stored", list(range(1, 11)))


def test_a_warm_study_draws_its_overlap_beside_the_rate():
    result = library.capacity(neurons=30, count=[1, 9], temperature=0.5, max_steps=5)
    assert list(panels_of(result, None)[1].curves[0].y) == [row.overlap for row in result.rows]


def test_few_values_of_a_second_number_make_curves_and_no_heat_map():
    figure = library.noise_sweep(
        DIGITS, rule="hebb", cut=[0, 0.5], noise=np.arange(5) / 10, trials=1
    ).plot()
    (axes,) = figure.axes
    assert (len(axes.images), figure.get_suptitle()) == (0, "Recall against noise")


@pytest.mark.slow
def test_curves_that_coincide_all_show_and_the_legend_covers_none():
    rules = ["projection", "delta", "iterative-projection"]
    figure = library.noise_sweep(DIGITS, rule=rules, flips=range(4), trials=2).plot()
    figure.draw_without_rendering()
    (axes,), (legend,) = figure.axes, figure.legends
    widths = [line.get_linewidth() for line in axes.lines[:3]]
    assert widths[0] > widths[1] > widths[2]
    assert not legend.get_window_extent().overlaps(axes.get_window_extent())


def test_a_shared_ceiling_is_named_by_what_its_curves_share():
    lists = {"update": ["sync", "async"], "noise": [0.1, 0.4], "diagonal": [0, 0.5, 1]}
    chart = SweepReport(library.noise_sweep(DIGITS, rule="hebb", trials=2, **lists)).panels()[0]
    assert [curve.label for curve in chart.curves if curve.is_reference] == [
        "nearest-pattern ceiling (noise 0.1)",
        "nearest-pattern ceiling (noise 0.4)",
    ]


@pytest.mark.slow
def test_a_confusion_map_counts_every_probe():
    sweep = library.noise_sweep(DIGITS, rule="projection", noise=[0.3, 0.4], per_pattern=True)
    counts = np.zeros((10, 11))
    for text in sweep.plot().axes[0].texts:
        counts[text.get_position()[::-1]] = int(text.get_text())
    assert (counts.sum(axis=1) == 200).all()
    assert counts.trace() == sum(row.outcomes["recalled"] for row in sweep.rows)
    assert counts[:, :10].sum() - counts.trace() == sum(row.outcomes["wrong"] for row in sweep.rows)


def test_load_against_noise_draws_the_basins_and_a_heat_map():
    levels, loads = [0.4, 0.3, 0.2, 0.1, 0], [0.05, 0.2, 0.4, 0.6, 0.8]
    result = library.capacity(rule="projection", neurons=40, load=loads, noise=levels, trials=1)
    basins, surface = panels_of(result, None)
    assert (type(basins), type(surface)) == (Chart, Surface)
    for row in result.rows:
        assert surface.values[surface.y.index(row.noise), loads.index(row.load)] == row.rate
    for column, size in enumerate(basins.curves[0].y):
        at = surface.y.index(size)
        assert (surface.values[: at + 1, column] >= 0.5).all()
        assert size == 0.4 or surface.values[at + 1, column] < 0.5


@pytest.mark.slow
def test_two_numbers_draw_a_heat_map_and_a_dense_curve_few_markers():
    levels = {"noise": np.arange(5) / 10, "erase": np.arange(6) / 10}
    sweep = library.noise_sweep(DIGITS, rule="projection", trials=2, **levels)
    (image,) = sweep.plot(y="overlap").axes[0].images
    assert image.get_array().T.ravel().tolist() == [row.overlap for row in sweep.rows]
    dense = library.noise_sweep(DIGITS, rule="projection", trials=1, flips=range(40))
    assert dense.plot().axes[0].lines[0].get_markevery() == 0.1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("phase-diagram.yaml --neurons 60", "retrieval line"),
        ("basin-size.yaml --neurons 25 --noise 0.1,0.3", "basin size"),
        ("dense-capacity.yaml --degree 2,3", "theory"),
        ("sparse-bias.yaml --neurons 40", "threshold"),
    ],
)
def test_the_bundled_grids_draw_their_figures(assoc, config, words):
    assert assoc(f"capacity --config {config} --trials 1 --plot figure.svg").code == 0
    assert words in Path("figure.svg").read_text(encoding="utf-8")
