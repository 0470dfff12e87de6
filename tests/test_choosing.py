"""Choosing patterns by name, range, order and sign, and adding them to a weight file."""

from pathlib import Path

import numpy as np
import pytest

import assoc_cli
from assoc_cli import Patterns, load, read_patterns, write_patterns


def shown(assoc, line):
    return assoc(f"patterns {line} --format json").json["patterns"]


def named(names, path="odd.json"):
    patterns = Patterns.from_array(read_patterns("digits")[: len(names)], names=names)
    write_patterns(patterns, path)
    return patterns


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("alphabet --only 2:4,Z", "BCDZ"),
        ("digits --only 0:2", "012"),
        ("digits --only 8:9,1:1", "891"),
        ("--random 5 --only 4:5", "45"),
    ],
)
def test_a_range_counts_places_unless_the_names_are_numbers(assoc, line, names):
    assert [each["name"] for each in shown(assoc, line)] == list(names)


@pytest.mark.parametrize("span", ["0:2", "2:4", "3:1", "1:999999999999"])
def test_a_range_is_never_cut_short(assoc, span):
    result = assoc(f"patterns letters --only {span}")
    assert result.code == 2 and "range" in result.err


def test_a_name_wins_over_a_range_or_a_sign(assoc):
    patterns = named(["1:2", "-x", "x", "a-b", "c,d"])
    assert [each["name"] for each in shown(assoc, "odd.json --only 1:2")] == ["1:2"]
    assoc("patterns odd.json --mix -x,-a-b,1:2 -o mixed.json")
    first, second, _, fourth, _ = patterns.cells
    assert (read_patterns("mixed.json").cells == np.sign(second - fourth + first)).all()
    assoc("train odd.json --rule projection")
    results = assoc("recall --expect c,d --format json").json["results"]
    assert {each["expected"] for each in results} == {"c,d"}


def test_a_signed_mixture_is_the_attractor_of_that_name(assoc):
    write_patterns(Patterns.from_array(assoc_cli.random_patterns(3, 200), names="ABC"), "r.json")
    assoc("train r.json --rule hebb")
    assoc("patterns r.json --mix A,-B,C -o mixed.json")
    (result,) = assoc("recall mixed.json --format json").json["results"]
    assert (result["probe"], result["mixture"], result["steps"]) == ("A-B+C", "+A-B+C", 0)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--expect A,B,C", "ABC"),
        ("--expect 1:3", "ABC"),
        ("--expect C,C,A", "CCA"),
        ("--expect B", "BBB"),
        ("--expect 1:3 --only 2:3", "BC"),
        ("--expect C,A --only 3,1", "CA"),
    ],
)
def test_answers_pair_with_probes_in_order(assoc, options, expected):
    assoc("train letters --rule hebb")
    assoc("patterns letters --noise 0.1 -o test.npy")
    results = assoc(f"recall test.npy {options} --format json").json["results"]
    assert [each["expected"] for each in results] == list(expected)
    assert all(
        (each["outcome"] == "recalled") == (each["match"] == each["expected"]) for each in results
    )


def test_python_takes_a_list_of_answers_and_counts_it():
    network = assoc_cli.train(read_patterns("digits")[:3], rule="projection")
    assert network.recall(expect=np.array([0, 2, 2])).outcomes == ["recalled", "wrong", "recalled"]
    with pytest.raises(assoc_cli.AssocError, match="2 answers for 3 probes"):
        network.recall(expect=["0", "1"])


@pytest.mark.parametrize("model", ["hopfield --rule hebb", "bam --rule hebb", "hamming"])
@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("weights.npz alphabet --only R", "ABCR"),
        ("alphabet weights.npz --only R,A", "ABCR"),
        ("weights.npz alphabet --only 1:4", "ABCD"),
        ("weights.npz letters", "ABC"),
        ("weights.npz weights.npz", "ABC"),
        ("weights.npz --only C,A", "CA"),
    ],
)
def test_only_chooses_what_is_added_and_nothing_is_stored_twice(assoc, model, line, names):
    assoc(f"train letters --model {model}")
    assert assoc(f"train {line}").code == 0
    stored = load("weights.npz").patterns
    assert (stored.names, stored.classes) == (tuple(names), None)
    assert (stored.cells == read_patterns("alphabet")[list(names)].cells).all()


def test_another_picture_under_a_stored_name_is_not_lost(assoc):
    assoc("train letters --rule projection")
    named(["A"])
    assert "both are kept" in assoc("train weights.npz odd.json").err
    assert len(load("weights.npz").patterns) == 4


@pytest.mark.parametrize("rows", ["0011", "1100\n0110\n1001\n0011"])
def test_targets_are_for_the_added_pairs_or_for_all(assoc, rows):
    Path("first.txt").write_text("1100\n0110\n1001\n")
    Path("next.txt").write_text(rows)
    assoc("train letters --model bam --rule hebb --targets first.txt")
    assert (
        assoc("train weights.npz alphabet --only R --targets next.txt --target-shape 1x4").code == 0
    )
    assert load("weights.npz").patterns.targets[[0, 3]].tolist() == [[1, 1, -1, -1], [-1, -1, 1, 1]]
