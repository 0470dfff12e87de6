"""What a result says of itself, against answers that are worked out by hand."""

import numpy as np
import pytest
from reference import bits

import assoc_cli as assoc

MODELS = ["hopfield", "bam", "hamming", "dense", "classifier"]
TWO = assoc.Patterns.from_array(bits("1111100000", "1100011000"), names=["A", "B"])


def train(patterns, model, **labels):
    rule = "projection" if model == "hopfield" else None  # the default is slow to train
    return assoc.train(patterns, model=model, rule=rule, **labels)


def probes(*texts, **labels):
    cells = [[{"1": 1, "0": -1, "?": np.nan}[cell] for cell in text] for text in texts]
    return assoc.Patterns.from_array(cells, **labels)


@pytest.mark.parametrize("model", MODELS)
def test_probes_with_no_known_answer_have_no_rate(model):
    result = train(TWO, model).recall(TWO.cells)
    assert result.matches == ["A", "B"]
    assert (result.judged, result.correct, result.rate) == (0, 0, None)


@pytest.mark.parametrize("model", MODELS)
def test_the_rate_is_over_the_probes_with_a_known_answer(model):
    network = train(TWO, model)
    given = assoc.Patterns.from_array(TWO.cells[[0, 0, 1]], names=["A", "B", "other"])
    result = network.recall(given)
    assert result.outcomes == ["recalled", "wrong", "recalled"]
    assert (result.expected, result.judged, result.rate) == (["A", "B", None], 2, 0.5)
    assert network.recall(given, expect=False).rate is None
    assert network.recall(given, expect="A").rate == 2 / 3


def test_a_bam_probes_target_is_its_answer():
    x, y = bits("101010", "111000"), bits("1100", "1010")
    network = assoc.train(x, targets=y, model="bam", rule="hebb")
    result = network.recall(assoc.Patterns.from_array(x[[0, 1, 1]], targets=y[[0, 1, 0]]))
    assert result.outcomes == ["recalled", "recalled", "wrong"]
    assert (result.judged, result.rate) == (3, 2 / 3)


@pytest.mark.slow
@pytest.mark.parametrize(("temperature", "overlap"), [(0.3, 0.9974), (0.5, 0.9575), (0.8, 0.7104)])
def test_a_warm_run_is_judged_by_its_overlap(temperature, overlap):
    """The overlaps solve m = tanh(m / T)."""
    network = assoc.train(assoc.random_patterns(1, 400), rule="hebb")
    result = network.recall(temperature=temperature, max_steps=100)
    assert (result.outcomes, result.rate) == (["recalled"], 1)
    assert result.overlaps[0] == pytest.approx(overlap, abs=0.04)
    inverse = network.recall(-network.stored, expect="1", temperature=temperature, max_steps=100)
    assert (inverse.outcomes, inverse.rate) == (["inverse"], 0)


@pytest.mark.slow
def test_a_hot_run_recalls_nothing():
    network = assoc.train(assoc.random_patterns(1, 400), rule="hebb")
    result = network.recall(temperature=1.5, max_steps=100)
    assert (result.outcomes, result.matches, result.rate) == (["limit"], [None], 0)


@pytest.mark.parametrize(
    ("heat", "outcome"),
    [(0, "spurious"), pytest.param(0.2, "limit", marks=pytest.mark.slow)],
)
def test_a_mixture_is_named_and_is_no_match(heat, outcome):
    a, b, c = cells = assoc.random_patterns(3, 400).cells
    network = assoc.train(assoc.Patterns.from_array(cells, names="ABC"), rule="hebb")
    result = network.recall([np.sign(a - b + c), a], temperature=heat, max_steps=200)
    assert result.outcomes == [outcome, "recalled"]
    assert (result.mixtures, result.matches) == (["+A-B+C", None], [None, "A"])


def test_a_matrix_that_stores_nothing_has_fixed_points_and_no_scores():
    result = assoc.from_matrix([[0, 1], [1, 0]]).recall(bits("11", "10"))
    assert (result.outcomes, result.judged, result.rate) == (["fixed", "fixed"], 0, None)
    assert result.matches == result.nearest == result.mixtures == result.classes == [None, None]
    for score in ("probe_distances", "overlaps"):
        with pytest.raises(assoc.AssocError, match="stores no patterns"):
            getattr(result, score)
    with pytest.raises(assoc.AssocError, match="stores no patterns"):
        result.verdict.came_back(0)


@pytest.mark.parametrize("model", MODELS)
def test_a_probe_is_rejected_by_the_share_of_its_known_cells_that_differ(model):
    network = train(TWO, model)
    given = probes("1111100000", "1111100001", "111????01?")
    assert network.recall(given).probe_distances.tolist() == [0, 1, 1]
    for share, kept in ((0, 1), (0.1, 2), (0.19, 2), (0.2, 3)):
        result = network.recall(given, expect="A", reject=share)
        assert result.outcomes == ["recalled"] * kept + ["rejected"] * (3 - kept)
        assert (result.matches, result.rate) == (["A"] * kept + [None] * (3 - kept), kept / 3)


@pytest.mark.parametrize("model", MODELS)
def test_a_probe_with_no_known_cell_is_rejected(model):
    result = train(TWO, model).recall(probes("?" * 10), reject=1)
    assert (result.outcomes, result.matches) == (["rejected"], [None])


@pytest.mark.parametrize("model", ["hamming", "dense", "classifier"])
def test_a_clamped_probe_matches_only_if_it_agrees_with_the_pattern(model):
    result = train(TWO, model).recall(probes("11111?????", "01111?????"), clamp=True)
    assert result.states.tolist() == bits("1111100000", "0111100000").tolist()
    assert (result.matches, result.distances.tolist()) == (["A", None], [0, 1])
    assert result.outcomes == ["recalled", "spurious"]


@pytest.mark.parametrize("model", MODELS)
def test_every_model_answers_with_a_class(model):
    cells = bits("111111000000", "111100000000", "000011001111", "000000001111")
    network = train(cells, model, classes=[*"xxyy"])
    result = network.recall(assoc.Patterns.from_array(cells[[0, 1, 2, 3, 3]], classes="xxyxz"))
    assert (result.classes, result.expected) == ([*"xxyyy"], [*"xxyxz"])
    assert result.outcomes == ["recalled"] * 3 + ["wrong"] * 2
    assert result.confusion == {"x": {"x": 2, "y": 1}, "y": {"y": 1}, "z": {"y": 1}}
    assert result.rate == 3 / 5


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("between", ["111110000000", "1111??000000"])
def test_a_tie_within_one_class_is_no_tie(model, between):
    cells = bits("111111000000", "111100000000", "000011001111", "000000001111")
    result = train(cells, model, classes=[*"xxyy"]).recall(probes(between), expect="x")
    assert (result.classes, result.rate) == (["x"], 1)


@pytest.mark.parametrize("model", ["hamming", "dense", "classifier"])
def test_a_tie_between_classes_has_no_class(model):
    network = assoc.train(bits("111100", "111111"), classes=["x", "y"], model=model)
    result = network.recall(probes("1111??"), expect="x")
    assert (result.outcomes, result.classes, result.rate) == (["undecided"], [None], 0)
    assert result.confusion == {"x": {None: 1}}


def test_a_rejected_probe_has_no_class():
    network = assoc.train(TWO, classes=["x", "y"])
    result = network.recall(probes("1111100000", "1111100111"), expect="x", reject=0.2)
    assert (result.classes, result.confusion) == (["x", None], {"x": {"x": 1, None: 1}})
