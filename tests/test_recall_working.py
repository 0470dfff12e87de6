"""`recall --explain` against the published examples and the naive reference."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest
import reference

import assoc_cli

WORKED = "recall --state 0010 --order 1,4,3,2 --explain"
KOSKO = "--model bam --state 101010 --y-state 1100 --state 111000 --y-state 1010"


@pytest.fixture
def worked(assoc):
    assert assoc("train --textbook --units binary --state 1110").code == 0
    return assoc


@pytest.fixture
def kosko(assoc):
    assert assoc(f"train --textbook {KOSKO}").code == 0
    return assoc


def lines(text):
    """The lines that are not blank or a rule, with single spaces."""
    return [" ".join(line.split()) for line in text.splitlines() if line.strip("─ ")]


def column(updates, key):
    return [update[key] for update in updates]


def test_the_worked_example_line_for_line(worked):
    assert lines(worked(WORKED).out) == [
        "Hopfield network, hebb rule; sequential updates, in the order 1, 4, 3, 2",
        "The field is h = W s, and E = -s W s / 2.",
        "A neuron is on above its threshold and off below. On a tie it keeps its state.",
        "Weights",
        "W s1 s2 s3 s4",
        "s1 0 1 1 -1",
        "s2 1 0 1 -1",
        "s3 1 1 0 -1",
        "s4 -1 -1 -1 0",
        "Probe 1",
        "Start: s = (0, 0, 1, 0), E = 0.",
        "Sweep 1",
        "neuron sum field old new state energy",
        "s1 (0)(0) + (1)(0) + (1)(1) + (-1)(0) 1 > 0 0 1 (1, 0, 1, 0) -1",
        "s4 (-1)(1) + (-1)(0) + (-1)(1) + (0)(0) -2 < 0 0 0 (1, 0, 1, 0) -1",
        "s3 (1)(1) + (1)(0) + (0)(1) + (-1)(0) 1 > 0 1 1 (1, 0, 1, 0) -1",
        "s2 (1)(1) + (0)(0) + (1)(1) + (-1)(0) 2 > 0 0 1 (1, 1, 1, 0) -3",
        "Check: one more sweep",
        "neuron sum field old new",
        "s1 (0)(1) + (1)(1) + (1)(1) + (-1)(0) 2 > 0 1 1",
        "s4 (-1)(1) + (-1)(1) + (-1)(1) + (0)(0) -3 < 0 0 0",
        "s3 (1)(1) + (1)(1) + (0)(1) + (-1)(0) 2 > 0 1 1",
        "s2 (1)(1) + (0)(1) + (1)(1) + (-1)(0) 2 > 0 1 1",
        "Nothing changes.",
        "At rest: s = (1, 1, 1, 0), E = -3.",
        "Probe 1: reached pattern 1 in 1 step.",
    ]


def test_the_worked_example_as_json_and_csv(worked):
    (result,) = worked(f"{WORKED} --numbers --format json").json["results"]
    updates = result["updates"]
    assert column(updates, "neuron") == [1, 4, 3, 2] * 2
    assert column(updates, "field") == [1, -2, 1, 2, 2, -3, 2, 2]
    assert column(updates, "threshold") == [0] * 8
    assert column(updates, "old") == [0, 0, 1, 0, 1, 0, 1, 1]
    assert column(updates, "new") == [1, 0, 1, 1, 1, 0, 1, 1]
    assert column(updates, "energy") == [-1, -1, -1, -3, -3, -3, -3, -3]
    assert column(updates, "confirms") == [False] * 4 + [True] * 4
    assert result["state"] == [1, 1, 1, 0]
    rows = list(csv.DictReader(io.StringIO(worked(f"{WORKED} --numbers --format csv").out)))
    assert column(rows, "state")[:4] == ["1 0 1 0"] * 3 + ["1 1 1 0"]
    assert [*map(float, column(rows, "field"))] == column(updates, "field")


def test_koskos_two_pairs_line_for_line(kosko):
    assert lines(kosko("recall --state 011000 --explain").out)[3:30] == [
        "Weights",
        "W y1 y2 y3 y4",
        "x1 2 0 0 -2",
        "x2 0 -2 2 0",
        "x3 2 0 0 -2",
        "x4 -2 0 0 2",
        "x5 0 2 -2 0",
        "x6 -2 0 0 2",
        "Probe 1",
        "Start: x = (-1, 1, 1, -1, -1, -1), y = (?, ?, ?, ?), E = 0.",
        "Step 1: X to Y",
        "neuron sum field old new",
        "y1 (2)(-1) + (0)(1) + (2)(1) + (-2)(-1) + (0)(-1) + (-2)(-1) 4 > 0 ? 1",
        "y2 (0)(-1) + (-2)(1) + (0)(1) + (0)(-1) + (2)(-1) + (0)(-1) -4 < 0 ? -1",
        "y3 (0)(-1) + (2)(1) + (0)(1) + (0)(-1) + (-2)(-1) + (0)(-1) 4 > 0 ? 1",
        "y4 (-2)(-1) + (0)(1) + (-2)(1) + (2)(-1) + (0)(-1) + (2)(-1) -4 < 0 ? -1",
        "Now x = (-1, 1, 1, -1, -1, -1), y = (1, -1, 1, -1), E = -16.",
        "Step 2: Y to X",
        "neuron sum field old new",
        "x1 (2)(1) + (0)(-1) + (0)(1) + (-2)(-1) 4 > 0 -1 1",
        "x2 (0)(1) + (-2)(-1) + (2)(1) + (0)(-1) 4 > 0 1 1",
        "x3 (2)(1) + (0)(-1) + (0)(1) + (-2)(-1) 4 > 0 1 1",
        "x4 (-2)(1) + (0)(-1) + (0)(1) + (2)(-1) -4 < 0 -1 -1",
        "x5 (0)(1) + (2)(-1) + (-2)(1) + (0)(-1) -4 < 0 -1 -1",
        "x6 (-2)(1) + (0)(-1) + (0)(1) + (2)(-1) -4 < 0 -1 -1",
        "Now x = (1, 1, 1, -1, -1, -1), y = (1, -1, 1, -1), E = -24.",
        "Check: X to Y",
    ]
    assert column(kosko("recall --format json").json["results"], "energy") == [-24, -24]


def test_a_bam_probe_may_have_either_side_or_parts_of_both(kosko):
    def first(options):
        return kosko(f"recall {options} --explain --format json").json["results"][0]

    alone = first("--y-state 1010")
    assert (alone["match"], alone["updates"][0]["layer"]) == ("2", "x")
    # These X cells are common to both pairs, so only the Y side can decide.
    assert first("--state 1?10?0")["outcome"] == "undecided"
    assert first("--state 1?10?0 --y-state ?1??")["match"] == "1"
    assert first("--state 1?10?0 --y-state ?0??")["match"] == "2"


@pytest.mark.parametrize("units", ["bipolar", "binary"])
@pytest.mark.parametrize("model", ["hopfield", "bam"])
@pytest.mark.parametrize("update", ["steepest", "sequential", "async", "random", "sync", "graded"])
def test_every_line_agrees_with_the_reference(update, model, units):
    rng = np.random.default_rng(3)
    targets = rng.choice([-1, 1], (3, 5)) if model == "bam" else None
    patterns = assoc_cli.Patterns.from_array(rng.choice([-1, 1], (3, 9)), targets=targets)
    network = assoc_cli.train(patterns, model=model, rule="hebb", units=units, threshold=0.25)
    result = network.recall(noise=0.3, erase=0.2, update=update)
    net = reference.Pairwise(network)
    for probe, start in enumerate(result.starts):
        updates, sent, step = result.explain(probe), {}, None
        for line in updates:
            at = line.neuron - 1 + 9 * (line.layer == "y")
            if not line.is_pass or line.step != step:
                is_graded = update == "graded" and line.is_pass
                if not (is_graded and sent):
                    sent = dict(enumerate(net.levels(start.tolist())))
                    if is_graded and units == "binary":
                        sent = dict(enumerate((1 + start) / 2))
                inputs, step = np.array([*sent.values()], object), line.step
            assert line.field == pytest.approx(float(net.weights[at] @ inputs) / net.divisor)
            assert line.threshold == pytest.approx(0.25, abs=1e-3)
            assert line.energy == pytest.approx(
                float(net.energy(line.state.tolist())) / net.divisor
            )
            assert (line.old or 0) == sent[at]
            sent[at], start = line.new or 0, line.state
        assert start.tolist() == result.run.states[probe].tolist()
        confirming = [line for line in updates if line.confirms]
        assert len(confirming) == len(start) * (result.outcomes[probe] != "cycle")


def test_a_cycle_is_worked_to_its_first_repeat(assoc):
    assoc(
        "train --textbook --state ..#../..#../#####/..#../..#.. "
        "--state '#...#/.#.#./..#../.#.#./#...#'"
    )
    text = assoc("recall --state '#####/#...#/#...#/#...#/#####' --update sync --explain").out
    assert "the state at the start, so the run repeats every 2 steps" in text
    assert re.findall(r"Step (\d)", text) == ["1", "2"]
    headers = " ".join(line for line in lines(text) if line.startswith("W s"))
    assert re.findall(r"s(\d+)", headers) == [str(n) for n in range(1, 26)]
    Path("chase.txt").write_text("0 1\n-1 0\n")
    text = assoc("recall -w chase.txt --state 11 --update sync --explain").out
    assert "repeats every 4 steps" in text and "Step 5" not in text


def test_a_hamming_networks_scores_fall_as_published(assoc):
    """The scores 0.2, 0.4, 0.6 and 0.8 under an inhibition of 0.2."""
    states = "--state 10000 --state 11000 --state 11100 --state 11110"
    assoc(f"train --model hamming --inhibition 0.2 {states}")
    (result,) = assoc("recall --state 11111 --explain --format json").json["results"]
    steps = [column([u for u in result["updates"] if u["step"] == n], "new") for n in range(3)]
    assert steps[0] == pytest.approx([0.2, 0.4, 0.6, 0.8])
    assert steps[1] == pytest.approx([0, 0.08, 0.32, 0.56])
    assert steps[2] == pytest.approx([0, 0.192, 0.48])
    assert result["updates"][-1]["new"] == pytest.approx(0.4209, abs=5e-5)
    assert "4 0.8 - (0.2)(1.2) 0.56 0.56" in lines(assoc("recall --state 11111 --explain").out)


def test_a_warm_update_gives_its_probability(worked):
    line = f"{WORKED} --temperature 2 --max-steps 1 --format json"
    first = worked(line).json["results"][0]["updates"][0]
    assert first["probability"] == pytest.approx(1 / (1 + np.exp(-4 * 1 / 2)))  # binary units


def test_a_hamming_networks_working_has_its_bias_and_no_residue(assoc):
    """Fausett's example: exemplars (1, -1, -1, -1) and (-1, -1, -1, 1) get net inputs 3 and 1."""
    assoc("train --model hamming --state 1000 --state 0001")
    text = lines(assoc("recall --state 1100 --explain").out)
    assert "1 1 - 1 + 1 + 1 = 2 2 2/2 + 2 = 3 3/4 = 0.75" in text
    assert "2 -1 - 1 + 1 - 1 = -2 2 -2/2 + 2 = 1 1/4 = 0.25" in text
    assoc("train --model hamming --inhibition 0.2 --state 10000 --state 11000 --state 11101")
    assert "e-1" not in assoc("recall --random 32 --explain").out


def test_tanh_neurons_are_worked_with_their_activations(assoc):
    assoc("train --textbook --state 11")
    line = "recall --state '0.5 0' --gain 2 --update sequential --order 2,1 --max-steps 1"
    text = lines(assoc(f"{line} --explain").out)
    second = np.tanh(2 * 0.5)
    assert "tanh neurons, gain 2" in text[0] and "Start: s = (0.5, 0)." in text
    assert f"s2 (1)(0.5) + (0)(0) 0.5 > 0 0 {second:.4f} (0.5, {second:.4f})" in text
    (result,) = assoc(f"{line} --format json").json["results"]
    assert result["activations"] == pytest.approx([np.tanh(2 * second), second])


@pytest.mark.parametrize(
    "options, message",
    [
        ("--state 001", "has 3 cells, but the network takes 4"),
        ("--state '1 2 0 1'", "takes cells like"),
        ("--state '1.0 0'", "takes cells like"),
        ("--state 0010 --order 1,2", "each neuron from 1 to 4 once"),
        ("--state 0010 --y-state 0010", "not a BAM"),
        ("--explain --random 25000 --update sync", "limited to 200,000 updates"),
        ("--explain --trace --format csv", "--trace does not apply"),
    ],
)
def test_what_cannot_be_worked_is_refused(worked, options, message):
    outcome = worked(f"recall {options}")
    assert (outcome.code, outcome.out) == (2, "") and message in outcome.err


def test_a_typed_state_with_both_0_and_minus_1_is_refused(kosko):
    assert "off or unknown" in kosko("recall --state '1 0 -1 1 1 1'").err


def test_a_graded_activation_of_zero_is_a_number(assoc):
    assoc("train --state 1110 --rule hebb --update graded")
    rows = [line.split() for line in assoc("recall --state 1?10 --explain").out.splitlines()]
    first = next(row for row in rows if row[:1] == ["s2"] and ">" in row)
    assert first[-2] == "0"


def test_four_neurons_keep_their_factors_in_80_columns(assoc, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assoc("train --textbook --state 1100 --state 1010")
    lines = assoc("recall --state 0100 --explain").out.splitlines()
    assert max(map(len, lines)) <= 80
    assert any("(0)(-1)+(0)(1)+(0)(-1)+(-2)(-1)" in line for line in lines)
