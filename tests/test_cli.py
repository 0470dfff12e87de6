"""The commands as scripts use them: JSON keys, exit codes and messages."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

import assoc_cli
from assoc_cli.registry import MODELS

TRAIN = "train letters.yaml --rule hebb"


def test_the_two_opening_commands(assoc):
    trained = assoc("train --model bam letters.yaml")
    assert "70x3 matrix (210 weights, against Hopfield's 4,900)" in trained.out
    assert "3 of 3 pairs stable" in trained.out
    assert "letters.yaml (bundled)" in trained.out
    assert "Recalled 3 of 3" in assoc("recall --noise 0.2").out
    results = assoc("recall --noise 0.2 --format json").json["results"]
    assert [result["y"] for result in results] == [["#.."], [".#."], ["..#"]]


def test_train_reports_what_failed(assoc):
    report = assoc("train alphabet.yaml --rule hebb --format json").json
    assert report["settings"]["version"] == assoc_cli.__version__
    expected = {"model": "hopfield", "rule": "hebb", "patterns": 26, "shape": [10, 7], "stable": 0}
    assert expected.items() <= report.items()
    assert (report["weights_shape"], report["output"]) == ([70, 70], "weights.npz")
    assert len(report["unstable"]) == 26
    assert "--rule robust" in assoc("train alphabet.yaml --rule hebb").out


def test_recall_json(assoc):
    assoc(TRAIN)
    report = assoc("recall --flips 3 --trace --format json").json
    assert report["summary"].items() >= {"probes": 3, "recalled": 3, "judged": 3, "rate": 1}.items()
    first = report["results"][0]
    expected = {"probe": "A", "expected": "A", "outcome": "recalled", "match": "A", "nearest": "A"}
    assert (expected | {"distance": 0, "steps": 3}).items() <= first.items()
    assert [(frame["step"], frame["flipped"]) for frame in first["trace"]] == [
        (0, 0),
        (1, 1),
        (2, 1),
        (3, 1),
    ]
    assert (first["trace"][-1]["state"], first["trace"][-1]["energy"]) == (
        first["state"],
        first["energy"],
    )
    assert (
        assoc("recall --flips 3 --trace --only C --format json").json["results"]
        == report["results"][2:]
    )


def test_every_counts_single_updates(assoc):
    assoc(TRAIN)
    line = "recall --only A --noise 0.2 --update sequential --every 20 --format json"
    trace = assoc(line).json["results"][0]["trace"]
    assert [frame["update"] for frame in trace[:4]] == [0, 20, 40, 60]
    assert sum(frame["flipped"] for frame in trace) == 14
    assert (
        "".join(trace[1]["state"])
        == "".join(trace[-1]["state"])[:20] + "".join(trace[0]["state"])[20:]
    )


def test_what_a_probe_is_expected_to_reach(assoc):
    assoc(TRAIN)
    bitmap = "\n".join(
        assoc("patterns letters --only B --format json").json["patterns"][0]["bitmap"]
    )
    for name in ("A.txt", "B.txt", "scan.txt"):
        Path(name).write_text(bitmap)
    results = assoc("recall A.txt B.txt scan.txt --format json").json["results"]
    assert [(r["expected"], r["outcome"]) for r in results] == [
        ("A", "wrong"),
        ("B", "recalled"),
        (None, "recalled"),
    ]
    assert assoc("recall scan.txt --require 1").code == 2
    assert assoc("recall scan.txt --require 1 --expect B").code == 0
    assert assoc("recall scan.txt --require 1 --expect C").code == 1


def test_automatic_numbers_are_never_expected(assoc):
    assoc("patterns --random 3 -o random.txt")
    assoc("train random.txt --rule hebb")
    assoc("patterns weights.npz --noise 0.1 -o probes.txt")
    assert {r["expected"] for r in assoc("recall probes.txt --format json").json["results"]} == {
        None
    }
    assert assoc("recall --noise 0.1 --require 1").code == 0


@pytest.mark.parametrize(
    ("line", "passing", "failing"),
    [
        ("train alphabet.yaml --rule hebb -o other.npz", 0, 0.1),
        ("recall --noise 0.9", 0, 0.1),
        ("noise-sweep --noise 0,0.4", 0.01, 0.99),
        ("capacity", 0.1, 0.3),
    ],
)
def test_gates(assoc, line, passing, failing):
    assoc(TRAIN)
    assert assoc(f"{line} --require {passing}").code == 0
    missed = assoc(f"{line} --require {failing} --format json")
    assert (missed.code, "below --require" in missed.err) == (1, True)
    assert "settings" in json.loads(missed.out)


def test_sweep_and_capacity_keys(assoc):
    rows = assoc("noise-sweep letters --rule hebb,projection --trials 5 --format json").json["rows"]
    assert [row["flips"] for row in rows[:11]] == [0, 4, 7, 11, 14, 18, 21, 25, 28, 32, 35]
    keys = "rule noise flips probes rate low high bit_error ceiling recalled wrong inverse spurious"
    assert {*keys.split(), "undecided", "cycle", "limit"} <= rows[0].keys()
    report = assoc("capacity --neurons 50,100 --load 0.1,0.4 --format json").json
    keys = "rule neurons patterns load rate low high bit_error one_step_error"
    assert set(keys.split()) <= report["rows"][0].keys()
    assert [(c["neurons"], c["patterns"], c["theory"]) for c in report["capacity"]] == [
        (50, 5, 6.9),
        (100, 10, 13.8),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "noise-sweep digits --rule hebb,storkey --update async --noise 0.1,0.3 --trials 2000",
        "noise-sweep digits --rule hebb --cut 0,0.3 --temperature 0.2 --max-steps 9",
        "capacity --rule hebb,projection,robust --neurons 24 --noise 0.1 --count 3,12",
    ],
)
def test_the_same_bytes_with_any_jobs(assoc, line):
    one, three = (assoc(f"{line} --format json --jobs {jobs}") for jobs in (1, 3))
    assert one.json["rows"]
    assert one.out == three.out != assoc(f"{line} --format json --seed 1").out


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kind", ["table", "json", "csv"])
def test_every_model_works_in_every_command(assoc, model, kind):
    of_cells = ["inspect --matrix --samples 5", "attractors --samples 20"]
    for line in (
        f"train letters --model {model}",
        "recall --noise 0.1 --erase 0.1",
        "noise-sweep --noise 0.1,0.4 --trials 5 --per-pattern",
        f"capacity --model {model} --neurons 20 --trials 1",
        "patterns weights.npz",
        *(["inspect --matrix"] if model == "continuous" else of_cells),
    ):
        result = assoc(f"{line} --format {kind}")
        assert (result.code, result.err) == (0, "")
        if kind == "json":
            assert result.json["settings"]["version"]
        elif kind == "csv":
            assert len({len(row) for row in csv.reader(io.StringIO(result.out))}) == 1


def test_a_typed_matrix(assoc):
    Path("w.txt").write_text("0 1 -2\n1 0 1\n-2 1 0\n")
    found = assoc("attractors -w w.txt --format json").json["attractors"]
    assert {each["state"][0] for each in found} == {"##.", "#..", ".##", "..#"}
    assoc("train --matrix w.txt --units binary --threshold 0.5,0.5,-0.5")
    assert assoc("inspect --matrix --format json").json["thresholds"] == [0.5, 0.5, -0.5]
    assert len(assoc("recall --random 4 --format json").json["results"]) == 4
    assert "state" in assoc("recall --random 2").out


def test_a_typed_bam_keeps_the_targets_of_its_patterns(assoc):
    Path("pairs.yaml").write_text(
        "a: {bitmap: [1, 0, 1], target: [1, 1]}\nb: {bitmap: [1, 1, 0], target: [0, 0]}\n"
    )
    Path("w.txt").write_text("1 1\n-2 -2\n2 2\n")
    assoc("train pairs.yaml --matrix w.txt")
    assert assoc_cli.load("weights.npz").patterns.targets.tolist() == [[1, 1], [-1, -1]]


def test_targets_from_a_second_file(assoc):
    assoc("patterns digits --only 1,2,3 -o targets.txt")
    assert assoc("train letters --model bam --targets targets.txt --require 1").code == 0
    assert (
        assoc("train alphabet --only X,Y,Z --model bam --targets targets.txt --require 1").code == 0
    )
    assert [r["match"] for r in assoc("recall --reverse --format json").json["results"]] == list(
        "XYZ"
    )


def test_only_a_bam_needs_targets_in_every_file(assoc):
    assert assoc("train letters digits --rule projection --format json").json["patterns"] == 13
    assert "differ in their targets" in assoc("train letters digits --model bam").err


def test_targets_are_never_crossed(assoc):
    assoc("patterns digits --only 1,2,3 -o x.txt")
    assoc("patterns digits --only 2,1,3 -o reordered.txt")
    assoc("patterns digits --only 2,1,4 -o partly.txt")
    by_name = assoc("patterns x.txt --targets reordered.txt --format json")
    assert all(each["bitmap"] == each["target"] for each in by_name.json["patterns"])
    assert "paired by name" in by_name.err
    assert "target named 2" in assoc("train x.txt --model bam --targets partly.txt").err
    assert "no targets" in assoc("train x.txt --model bam").out


def test_tables_name_the_pattern_that_matters(assoc):
    assoc(TRAIN)
    assert "A: reached the inverse of A" in assoc("recall --noise 1 --only A").out
    assert "reached A, not the expected B" in assoc("recall --only A --expect B").out
    assert "capacity below 90 patterns" in assoc("capacity --count 90").out
    assert "capacity 5 patterns (0.050 N), and below 90" in assoc("capacity --count 5,90").out


def test_printed_weights_read_back(assoc):
    assoc("train letters --rule storkey")
    Path("w.csv").write_text(assoc("inspect --matrix --format csv").out)
    before, after = (
        assoc(f"inspect --matrix --format json -w {name}").json for name in ("weights.npz", "w.csv")
    )
    assert np.array(after["weights"]) == pytest.approx(np.array(before["weights"]), abs=1e-7)


BAD_INPUT = {
    "train missing.yaml": "no such file",
    "train": "Name the patterns",
    "train letters --rule heb": "Did you mean hebb?",
    "train letters --rule multiple": "--model bam",
    "train letters --eta 0.8": "--rule delta",
    "train letters --diagonal 1": "--rule hebb, projection",
    "train letters --model bam --rule hebb --diagonal 1": "--model hopfield",
    "train letters --rule delta --eta nan": "--eta",
    "train letters --rule hebb --threshold 1,2": "each of the 70",
    "train letters --only A,Q": "No pattern is named Q",
    "train --state 10 --state 101": "2 cells and 3 cells",
    "train --state 10 --y-state 1": "--model bam",
    "train --state 1010 --shape 3x2": "not 3x2",
    "train letters --targets digits": "--model bam",
    "train letters --model bam --targets digits": "3 patterns but 10 targets",
    "train letters -o nowhere/w.npz": "no folder",
    "train letters -o mine.txt": "--force",
    "train letters --model hamming --inhibition 0.5": "--inhibition",
    "recall --noise 1.5": "from 0 to 1",
    "recall --noise nan": "from 0 to 1",
    "recall --noise lots": "--noise",
    "recall --noise 0.1 --flips 2": "one of them",
    "recall --flips 71": "from 0 to 70",
    "recall --noise 0.6 --erase 0.6": "Cannot flip",
    "recall mine.txt": "network takes 10x7",
    "recall --reverse": "for a BAM",
    "recall --update steepest --temperature 1": "steepest",
    "recall --update sync --every 2": "sync",
    "recall --asymmetric": "--cut",
    "recall --seed -1": "--seed",
    "recall --shape 10x7": "without probe files",
    "recall -w missing.npz": "assoc train",
    "recall -w empty.npz": "damaged",
    "recall --plot x.bmp": ".png",
    "recall --require 2": "--require",
    "recall --nois 0.1": "--noise",
    "noise-sweep --noise 0:1:0": "start:stop:step",
    "noise-sweep --noise 0:1:1e-9": "at most 10,000",
    "noise-sweep --noise 0:1:0.001 --cut 0:1:0.001": "1,002,001",
    "noise-sweep --trials 100000000000": "the limit",
    "noise-sweep --shape 3x3": "without patterns",
    "noise-sweep letters -w weights.npz": "--weights",
    "noise-sweep letters --model hamming --update sync": "hamming",
    "noise-sweep letters --model dense --cut 0.1": "no links",
    "noise-sweep --jobs 0": "--jobs",
    "capacity --neurons 1,000": "commas",
    "capacity --neurons 100000 --rule storkey": "80.0 GB",
    "capacity --neurons 10000000": "too few to find the capacity",
    "capacity --on 0": "the same",
    "train letters -o -": "stdout",
    "capacity --outputs 5": "--model bam",
    "capacity letters --neurons 5": "random patterns",
    "capacity letters --count 4": "from 1 to 3",
    "patterns --random 1000000 --shape 1000x1000": "limit",
    "patterns --shape 10by7 letters": "rows x columns",
    "patterns letters -o mine.txt": "--force",
    "patterns --noise 0.1": "without patterns",
}


@pytest.mark.parametrize(("line", "words"), BAD_INPUT.items())
def test_bad_input_gets_one_message_and_loses_nothing(assoc, line, words):
    assoc(TRAIN)
    Path("mine.txt").write_text("#.\n.#\n")
    Path("empty.npz").touch()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = assoc(line)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert words in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_config_gives_defaults_that_flags_override(assoc):
    Path("lab").mkdir()
    assoc("patterns digits -o lab/mine.txt")
    Path("lab/c.yaml").write_text(
        "train: {patterns: mine.txt, rule: hebb, only: [1, 2], output: w.npz}\n"
        "recall: {weights: w.npz, noise: 0.1, max-steps: 50, trace: true, format: json}\n"
        "capacity: {neurons: '100', count: 10:20:5, format: json}\n"
    )
    assert assoc("train --config lab/c.yaml --format json").json["output"] == str(Path("lab/w.npz"))
    report = assoc("recall --config lab/c.yaml").json
    assert (report["settings"]["noise"], report["settings"]["max_steps"]) == (0.1, 50)
    assert len(report["results"][0]["trace"]) == 8
    assert assoc("recall --noise 0.2 --config lab/c.yaml").json["settings"]["noise"] == 0.2
    assert assoc("recall --flips 2 --config lab/c.yaml").json["results"][0]["steps"] == 2
    assert [row["patterns"] for row in assoc("capacity --config lab/c.yaml").json["rows"]] == [
        10,
        15,
        20,
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "recall:\n  nosie: 0.1",
            "c.yaml, line 2: recall has no option nosie. Did you mean noise?",
        ),
        ("train: {rulle: hebb}", "Did you mean rule?"),
        ("recal: {noise: 0.1}", "Did you mean recall?"),
        ("noise: 0.1", "not a section"),
        ("recall: {noise: lots}", "c.yaml, line 1: --noise takes a number"),
        ("recall: {noise: 7}", "c.yaml: --noise must be from 0 to 1"),
        ("recall: {noise: }", "needs a value"),
    ],
)
def test_a_bad_config_is_named(assoc, text, words):
    assoc(TRAIN)
    Path("c.yaml").write_text(text)
    result = assoc("recall --config c.yaml")
    assert (result.code, words in result.err) == (2, True), result.err


@pytest.mark.slow
def test_names_stay_text(assoc):
    names = ["[/bold]", ":smile:", "\x1b[31mred", "=1+1", "$\\frac{$"]
    bitmaps = assoc("patterns digits --format json").json["patterns"]
    Path("odd.json").write_text(
        json.dumps({n: p["bitmap"] for n, p in zip(names, bitmaps, strict=False)})
    )
    assoc("train odd.json --rule projection")
    for line in ("recall", "inspect", "patterns odd.json", "noise-sweep --per-pattern --noise 0.4"):
        shown = assoc(line).out
        assert "\x1b" not in shown
        assert all(name.replace("\x1b", "\\x1b") in shown for name in names)
    rows = list(csv.reader(io.StringIO(assoc("recall --format csv").out)))
    assert rows[4][0] == "'=1+1"
    assert "\x1b" not in assoc("recall --only nobody").err
    assert [r["probe"] for r in assoc("recall --format json").json["results"]] == names
    assert assoc("inspect --plot odd.svg").code == assoc("recall --plot odd.png").code == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "name", "magic"),
    [
        ("recall --noise 0.2", "a.gif", b"GIF89a"),
        ("recall --noise 0.2", "a.png", b"\x89PNG"),
        ("noise-sweep --trials 5", "a.svg", b"<?xml"),
        ("noise-sweep --trials 5 --per-pattern", "a.png", b"\x89PNG"),
        ("capacity --neurons 30", "a.pdf", b"%PDF"),
        ("inspect --samples 5", "a.png", b"\x89PNG"),
    ],
)
def test_plots_are_written_and_repeatable(assoc, line, name, magic):
    assoc(TRAIN)
    assert assoc(f"{line} --plot {name}").code == 0
    first = Path(name).read_bytes()
    assoc(f"{line} --plot {name}")
    assert first.startswith(magic)
    assert Path(name).read_bytes() == first
