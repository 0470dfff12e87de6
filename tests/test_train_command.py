"""`assoc train`: what it keeps, what it writes, and what its gate means."""

from pathlib import Path

import numpy as np
import pytest

import assoc_cli


def recipe(path):
    network = assoc_cli.load(path)
    return network.model, network.training.rule, network.training.options, network.training.update


@pytest.mark.parametrize(
    "flags",
    [
        "--model bam --rule hebb --threshold 0.5",
        "--rule delta --eta 0.5 --diagonal 0.25 --units binary",
        "--model dense --rule polynomial --degree 5",
        "--model bam --textbook",
        "--model hamming",
    ],
)
def test_adding_and_dropping_keep_how_a_file_was_trained(assoc, flags):
    assoc(f"train letters {flags} -o b.npz")
    before = recipe("b.npz")
    assoc("patterns digits --only 1,7 -o new.yaml")
    assert assoc("train b.npz new.yaml -o b.npz --format json").json["patterns"] == 5
    assert recipe("b.npz") == before
    assert assoc("train b.npz --only A,7 -o b.npz").code == 0
    assert (recipe("b.npz"), assoc_cli.load("b.npz").patterns.names) == (before, ("A", "7"))


def test_flags_override_what_a_file_remembers(assoc):
    assoc("train letters --rule delta --eta 0.5 --units binary --tie plus -o b.npz")
    assoc("train b.npz --rule oja -o c.npz")
    training = assoc_cli.load("c.npz").training
    assert (training.options["eta"], training.options["units"], training.tie) == (
        None,
        "binary",
        "plus",
    )
    assert assoc("train b.npz --model hamming --format json").json["rule"] == "hamming"
    assert "different ways" in assoc("train b.npz c.npz").err


def test_new_pairs_bring_their_own_targets(assoc):
    assoc("patterns digits --only 1,2,3 -o old.txt")
    assoc("patterns digits --only 4 -o new.txt")
    assoc("patterns alphabet --only D -o d.txt")
    assoc("train letters --model bam --rule projection --targets old.txt -o b.npz")
    assert assoc("train b.npz d.txt -o b.npz").code == 2
    assert assoc("train b.npz d.txt --targets new.txt -o b.npz --require 1").code == 0
    digits = assoc_cli.read_patterns("digits")
    assert assoc_cli.load("b.npz").patterns.targets.tolist() == digits[1:5].cells.tolist()


def test_typed_weights_are_not_retrained_in_silence(assoc):
    Path("w.txt").write_text("0 1\n1 0\n")
    assoc("train --state 11 --matrix w.txt -o b.npz")
    assert "Choose a --rule" in assoc("train b.npz -o b.npz").err


def test_a_missed_gate_leaves_the_old_file(assoc):
    assoc("train letters --rule hebb")
    old = Path("weights.npz").read_bytes()
    missed = assoc("train alphabet --rule hebb --require 0.5")
    assert (missed.code, Path("weights.npz").read_bytes()) == (1, old)
    assert "nothing, as --require was missed" in missed.out


@pytest.mark.parametrize("flags", ["--rule projection", "--rule hebb --diagonal 9", "--rule delta"])
def test_a_network_that_corrects_nothing_misses_the_gate(assoc, flags):
    assoc("patterns --random 70 --shape 8x8 -o many.txt")
    report = assoc(f"train many.txt {flags} --format json").json
    assert (report["stable"], report["stored"]) == (70, 0)
    assert assoc(f"train many.txt {flags} --require 0.01").code == 1


def test_the_textbooks_numbers_need_no_further_flags(assoc):
    assoc('train --textbook --state "1 1 1 0" --units binary')
    network = assoc_cli.load("weights.npz")
    assert network.weights.tolist() == [
        [0, 1, 1, -1],
        [1, 0, 1, -1],
        [1, 1, 0, -1],
        [-1, -1, -1, 0],
    ]
    assert network.recall().dynamics.update == "sequential"
    assoc(
        "train --textbook --model bam --state 101010 --y-state 1100 --state 111000 --y-state 1010"
    )
    network = assoc_cli.load("weights.npz")
    assert network.weights[:2].tolist() == [[2, 0, 0, -2], [0, -2, 2, 0]]
    assert network.recall().dynamics.update == "sync"


def test_any_flag_overrides_the_textbook(assoc):
    settings = assoc(
        "train letters --textbook --rule projection --update async --format json"
    ).json["settings"]
    assert (settings["rule"], settings["update"]) == ("projection", "async")
    assert assoc("train letters --textbook --model hamming --format json").json["rule"] == "hamming"
    assert "no meaning" in assoc("train letters --model hamming --update sync").err


def test_stability_goes_by_the_saved_tie_rule(assoc):
    line = "train --state 110 --state 111 --rule projection --format json"
    assert assoc(line).json["stable"] == 2
    assert assoc(f"{line} --tie plus").json["unstable"] == ["1"]


def test_one_hot_codes_grow_and_keep_their_meaning(assoc):
    assoc("train --model bam --rule hebb --state 1100 --y-state 01 --state 1010 --y-state 10")
    assoc("train weights.npz --state 1111")
    targets = assoc_cli.load("weights.npz").patterns.targets
    assert (targets > 0).tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1]]


def test_textbook_keeps_a_files_model(assoc):
    assoc("train letters --model bam --rule projection")
    assoc("train weights.npz --textbook")
    assert recipe("weights.npz")[:2] == ("bam", "hebb")


def test_it_names_the_patterns_that_one_flip_can_lose(assoc):
    line = "train --model hamming --state 11111111 --state 11111100 --state 00000011"
    report = assoc(f"{line} --format json").json
    assert (report["fragile"], report["all_flips_tried"], report["stored"]) == (["1", "2"], True, 3)
    assert "one flip can lose patterns 1, 2\n" in assoc(line).out


@pytest.mark.parametrize(
    ("flags", "stored"),
    [
        ('--state "-1 1 1" --state "1 -1 1" --threshold 0,0.5,0', 2),
        ("--state 00 --state 11 --tie minus", 2),
        ("--state 00 --state 11 --diagonal 2", 0),
    ],
)
def test_a_tiny_network_is_judged_by_its_flips_however_many_states_rest(assoc, flags, stored):
    report = assoc(f"train --textbook {flags} --format json").json
    network = assoc_cli.load("weights.npz")
    corrected = [
        any(network.recall([row]).matches == [name] for row in cells * (1 - 2 * np.eye(len(cells))))
        for name, cells in zip(network.patterns.names, network.stored, strict=True)
    ]
    assert report["stored"] == sum(corrected) == stored
    assert any("corrects nothing" in each for each in report["advice"]) == (stored == 0)


def test_a_picture_that_is_added_with_other_options_is_recalled_as_the_note_says(assoc):
    assoc("patterns --text R --shape 20x14 --invert -o R.png")
    assoc("train letters --rule projection")
    assert "repeat --ink for" in assoc("train weights.npz R.png --shape 10x7 --ink white").err
    assert assoc("recall R.png --ink white --require 1").code == 0
