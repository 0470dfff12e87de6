"""The model for classes, against its formulas and against nearest neighbour."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from reference import bits

import assoc_cli as assoc

NEIGHBOURS, RIDGE, SHARPNESS = 64, 0.1, 1.4  # as models/classifier.py gives them


def around_prototypes(count, kinds, noise, seed=0):
    rng, classes = np.random.default_rng(seed), np.arange(count) % kinds
    return (rng.random((kinds, 60)) < 0.5)[classes] ^ (rng.random((count, 60)) < noise), classes


def drawings(count, seed=0):
    """Outlines of circles, squares and triangles, each of its own size and in its own place."""
    rng, pictures = np.random.default_rng(seed), []
    for number in range(count):
        picture = Image.new("1", (32, 32))
        circle = (*(16 + rng.uniform(-2, 2, 2)), rng.uniform(10, 14))
        sides = (24, 4, 3)[number % 3]
        ImageDraw.Draw(picture).regular_polygon(circle, sides, rng.uniform(0, 10), outline=1)
        pictures.append(np.array(picture))
    return np.array(pictures), np.arange(count) % 3


def errors(examples, classes, stored):
    """Count the errors of the default model and of nearest neighbour, on the unseen examples."""
    network = assoc.train(examples[:stored], classes=classes[:stored])
    result = network.recall(assoc.Patterns.from_array(examples[stored:], classes=classes[stored:]))
    nearest = (result.starts.astype(float) @ network.stored.T).argmax(axis=1)
    assert network.model == "classifier"
    return result.judged - result.correct, (classes[nearest] != classes[stored:]).sum()


@pytest.mark.parametrize("count", [6, 13, NEIGHBOURS])
@pytest.mark.parametrize("erase", [0, 0.4])
def test_few_examples_are_weighed_by_kernel_ridge_regression(count, erase):
    examples, classes = around_prototypes(count, 4, noise=0.35)
    network = assoc.train(examples, classes=classes)
    result = network.recall(assoc.random_patterns(30, 60, seed=1), erase=erase)
    for probe, found, match in zip(result.starts, result.classes, result.matches, strict=True):
        known = network.stored[:, probe != 0]
        between = (known[:, None] != known).sum(axis=2)
        distances, scale = (known != probe[probe != 0]).sum(axis=1), SHARPNESS / between.mean()
        matrix = np.exp(-scale * between) + RIDGE * np.eye(count)
        votes = np.exp(-scale * distances) @ np.linalg.solve(matrix, np.eye(4)[classes])
        votes *= np.exp(-SHARPNESS) + (1 - np.exp(-SHARPNESS)) / np.bincount(classes)
        votes /= np.bincount(classes) ** network.balance
        assert found == votes.argmax() == classes[int(match) - 1]
        assert distances[int(match) - 1] == distances[classes == votes.argmax()].min()


@pytest.mark.parametrize("stored", [NEIGHBOURS - 4, NEIGHBOURS + 4, 400])
def test_it_beats_nearest_neighbour_on_noisy_vectors(stored):
    ours, theirs = errors(*around_prototypes(stored + 300, 4, noise=0.3), stored)
    assert ours <= 0.7 * theirs


@pytest.mark.parametrize(("stored", "share"), [(3, 1), (9, 1), (30, 0.7), (90, 0.7)])
def test_it_keeps_up_with_nearest_neighbour_on_drawings(stored, share):
    ours, theirs = errors(*drawings(stored + 90), stored)
    assert ours <= share * theirs


@pytest.mark.parametrize("shares", [(0.95, 0.05), (0.85, 0.05, 0.05, 0.05), (0.9, 0.1)])
def test_rare_classes_are_found_without_losing_accuracy(shares):
    rng = np.random.default_rng(0)
    classes = rng.choice(len(shares), 2500, p=shares)
    prototypes = rng.random((len(shares), 60)) < 0.5
    examples = prototypes[classes] ^ (rng.random((2500, 60)) < 0.35)
    network = assoc.train(examples[:1000], classes=classes[:1000])
    result = network.recall(assoc.Patterns.from_array(examples[1000:], classes=classes[1000:]))
    nearest = classes[(result.starts.astype(float) @ network.stored.T).argmax(axis=1)]
    truth, ours = classes[1000:], result.verdict.is_correct
    theirs = nearest == truth
    assert ours.mean() >= theirs.mean()
    assert ours[truth > 0].mean() >= theirs[truth > 0].mean()
    balanced = np.mean([theirs[truth == kind].mean() for kind in range(len(shares))])
    assert result.balanced_rate >= balanced + 0.1


def test_the_balance_is_kept_in_the_weight_file(tmp_path):
    examples, classes = around_prototypes(400, 8, noise=0.35)
    network = assoc.train(examples, classes=classes == 0)
    assoc.save(network, tmp_path / "rare.npz")
    assert assoc.load(tmp_path / "rare.npz").balance == network.balance > 0
    assert assoc.train(examples, classes=classes).balance == 0


def test_a_class_of_one_example_is_not_outvoted():
    examples, classes = around_prototypes(200, 2, noise=0.15)
    lone = assoc.random_patterns(1, 60, seed=9).cells > 0
    network = assoc.train(np.vstack([examples, lone]), classes=[*classes, "lone"])
    assert network.recall(lone.repeat(30, axis=0), noise=0.15, expect="lone").rate == 1


def test_every_example_gets_its_own_class_even_among_others():
    examples, _ = around_prototypes(100, 2, noise=0.1)
    network = assoc.train(examples, classes=np.arange(100) % 7)
    assert network.stable.all()
    assert network.recall().rate == 1


def test_copies_in_different_classes_go_to_the_majority_or_tie():
    cells = bits("11110000", "11110000", "11110000", "00001111", "00001111")
    network = assoc.train(cells, classes=[*"yxxab"])
    assert network.stable.tolist() == [False, True, True, False, False]
    for flips in (0, 1):
        result = network.recall(flips=flips)
        assert result.classes == ["x", "x", "x", None, None]
        assert result.outcomes == ["wrong", "recalled", "recalled", "undecided", "undecided"]


def test_many_copies_of_one_example_do_not_crowd_out_the_rest():
    examples, classes = around_prototypes(40, 4, noise=0.2)
    rows = np.r_[:40, np.zeros(5 * NEIGHBOURS, int)]
    unseen = assoc.Patterns.from_array(examples, classes=classes)
    assert assoc.train(examples[rows], classes=classes[rows]).recall(unseen, noise=0.1).rate == 1


@pytest.mark.parametrize("cells", [bits("1"), bits("1010"), bits("1010", "1010"), bits("10", "01")])
def test_a_single_class_is_the_answer_to_any_probe(cells):
    network = assoc.train(cells, classes=["only"] * len(cells), model="classifier")
    assert network.recall(-cells).classes == ["only"] * len(cells)


def test_an_answer_depends_on_neither_the_batch_nor_the_file(tmp_path):
    pictures, classes = drawings(120)
    network = assoc.train(pictures[:90], classes=classes[:90])
    assoc.save(network, tmp_path / "shapes.npz")
    opened = assoc.load(tmp_path / "shapes.npz")
    alone = [opened.recall(picture).matches[0] for picture in pictures[90:]]
    assert alone == network.recall(pictures[90:]).matches


@pytest.mark.parametrize("model", ["classifier", "hamming", "hopfield"])
@pytest.mark.parametrize("pair", [(0, 7), (False, True), (0.0, 2.5), ("0", "7")], ids=str)
def test_classes_come_back_in_the_type_that_they_were_given(pair, model, tmp_path):
    examples, kinds = around_prototypes(8, 2, noise=0.05)
    classes = np.array(pair)[kinds]
    patterns = assoc.Patterns.from_array(examples, classes=classes)
    assoc.save(assoc.train(patterns[:3] + patterns[3:], model=model), tmp_path / "saved.npz")
    result = assoc.load(tmp_path / "saved.npz").recall(patterns)
    assert (result.classes == classes).all()
    assert result.confusion == {each: {each: 4} for each in pair}
    cells = [row[key] for row in result.records() for key in ("class", "expected")]
    found = [*result.classes, *result.expected, *result.confusion, *patterns.classes, *cells]
    assert {*map(type, found)} == {type(pair[0])}


def test_files_and_the_command_line_keep_classes_as_text(request):
    run = request.getfixturevalue("assoc")
    examples, classes = around_prototypes(8, 2, noise=0.05)
    network = assoc.train(examples, classes=classes.astype(float))
    assoc.save(network, "weights.npz")
    assoc.write_patterns(network.patterns, "probes.json")
    probes = assoc.read_patterns("probes.json")
    assert probes.classes == ("0", "1") * 4
    assert network.recall(probes).confusion == {0.0: {0.0: 4}, 1.0: {1.0: 4}}
    assert network.recall(only=1, expect=1).rate == 1
    assert (probes + network.patterns).classes == ("0", "1") * 8
    summary = run("recall probes.json --format json").json["summary"]
    assert summary["confusion"] == {"0": {"0": 4}, "1": {"1": 4}}


@pytest.mark.slow
def test_classes_that_are_numbers_can_be_drawn():
    examples, classes = around_prototypes(8, 2, noise=0.05)
    network = assoc.train(examples, classes=classes, model="hopfield")
    for subject in (network.patterns, network.recall(), network.recall(only=0)):
        assert "<img" in subject._repr_html_()


def test_it_takes_one_step_and_refuses_the_options_of_neurons():
    network = assoc.train(bits("111000", "000111"), classes=["x", "y"])
    result = network.recall(bits("111000", "111001"))
    assert result.steps.tolist() == [0, 1]
    assert result.trace(1).states.tolist() == bits("111001", "111000").tolist()
    for option in ({"update": "sync"}, {"temperature": 1}, {"max_steps": 5}):
        with pytest.raises(assoc.AssocError, match="no meaning"):
            network.recall(**option)
