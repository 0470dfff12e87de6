"""A probe is prepared as its pattern was, whichever options are repeated and whoever wrote it."""

from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import assoc_cli as assoc
from assoc_cli import read_patterns, write_patterns

CHOICES = {
    "shape": [None, (12, 10)],
    "fit": [False, True],
    "cutoff": [None, 100, "mean"],
    "ink": [None, "white"],
}
OPTIONS = [
    {name: value for name, value in zip(CHOICES, values, strict=True) if value}
    for values in product(*CHOICES.values())
]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def draw_letters(folder, pen=(30, 30, 90), paper=(220, 200, 190)):
    Path(folder).mkdir()
    for offset, letter in enumerate("AEj"):
        image = Image.new("RGB", (30, 36), paper)
        ImageDraw.Draw(image).text((4 + offset, offset), letter, pen, ImageFont.load_default(26))
        image.save(f"{folder}/{letter}.png")


def stored(source, **options):
    """The patterns as they come back from a weight file."""
    assoc.save(assoc.train(read_patterns(source, **options), model="hamming"), "weights.npz")
    return assoc.load("weights.npz").patterns


def assert_read_alike(source, options):
    own = stored(source, **options)
    for count in range(len(options) + 1):
        for repeated in combinations(options.items(), count):
            probes = read_patterns(source, like=own, **dict(repeated))
            assert np.array_equal(probes.bitmaps, own.bitmaps), repeated


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_training_images_read_as_the_stored_patterns(options):
    draw_letters("photos")
    write_patterns(assoc.corrupt(read_patterns("photos"), noise=0.02), "ours")
    assert_read_alike("photos", options)
    assert_read_alike("ours", options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("A\n#.#\n.#.\n##.\n..#\n", {"shape": (2, 3)}),
        ("XO\nOX\n\nXX\nOO\n", {"ink": "X"}),
        ("#.\n.#\n\n##\n..\n", {"ink": "."}),
        ("name,r1c1,r1c2\nA,1,-1\nB,-1,-1\n", {"ink": "-1"}),
        ("0,9,9,0\n9,9,0,0\n0,0,0,0\n", {"shape": (2, 2), "cutoff": 5}),
        ("0,9,9,0\n9,9,0,0\n", {"shape": (2, 2), "cutoff": "mean", "ink": "black"}),
    ],
)
def test_the_training_text_reads_as_the_stored_patterns(text, options):
    Path("a.txt").write_text(text)
    assert_read_alike("a.txt", options)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_written_patterns_serve_as_probes(options):
    draw_letters("photos", *[(255, 255, 255), (0, 0, 40)] * ("ink" in options))
    own = stored("photos", **options)
    for name in ("ours", "a.txt", "a.csv", "a.json", "a.yaml", "a.npy"):
        notes = write_patterns(own, name)
        assert np.array_equal(read_patterns(name, like=own).bitmaps, own.bitmaps), name
        assert any("white" in note for note in notes) == (name == "ours" and "ink" in options)


@pytest.mark.parametrize(
    ("text", "options"),
    [("oo\n.o\n", {"ink": "o"}), ("900 900\n0 900\n", {"cutoff": 500, "shape": (2, 2)})],
)
def test_a_probe_may_be_in_another_notation(text, options):
    Path("a.txt").write_text(text)
    own = stored("a.txt", **options)
    for name in ("b.txt", "b.png"):
        write_patterns(own, name)
        assert read_patterns(name, like=own).bitmaps.tolist() == [[[1, 1], [-1, 1]]]


def test_a_probe_that_fits_neither_notation_is_refused_in_that_of_the_patterns():
    Path("a.txt").write_text("0 9\n9 0\n")
    Path("b.txt").write_text("0 9 9\n9 0 9\n0 0 9\n")
    with pytest.raises(assoc.AssocError, match="cannot be cut into patterns of the network's 2x2"):
        read_patterns("b.txt", like=stored("a.txt", shape=(2, 2), cutoff=5))


def test_an_ink_of_the_wrong_kind_is_refused():
    draw_letters("photos")
    for source, ink in (("photos", "o"), ("letters", "white")):
        with pytest.raises(assoc.AssocError, match="black or white for images"):
            read_patterns(source, ink=ink)


def test_nan_in_an_image_is_unknown():
    Image.fromarray(np.array([[0, 1, np.nan, 1]] * 2, np.float32)).save("a.tif")
    assert read_patterns("a.tif").bitmaps[0, 0].tolist() == [1, -1, 0, -1]
    assert read_patterns("a.tif", shape=(1, 2)).bitmaps[0, 0, 1] == 0


@pytest.mark.parametrize("repeated", ["", "--ink white --shape 18x15"])
def test_a_mask_is_resized_with_its_probe_and_black_whatever_the_ink(assoc, repeated):
    draw_letters("photos", pen="white", paper="black")
    mask = Image.new("L", (30, 36), "white")
    ImageDraw.Draw(mask).rectangle((0, 0, 29, 11), "black")
    mask.save("mask.png")
    assoc("train photos --rule projection --ink white --shape 18x15")
    result = assoc(f"recall photos --mask mask.png {repeated} -o restored --format json")
    assert "90 of 270 cells unknown" in result.err
    assert result.json["summary"]["correct"] == 3
    assert assoc("recall restored --format json").json["summary"]["correct"] == 3


def test_a_table_of_targets_has_one_in_each_row(assoc):
    Path("targets.txt").write_text("1 0 0\n0 1 0\n1 1 0\n")
    found = assoc("patterns letters --targets targets.txt --format json").json["patterns"]
    assert [pattern["target"] for pattern in found] == [[1, -1, -1], [-1, 1, -1], [1, 1, -1]]


@pytest.mark.parametrize("on", [1, 200])
def test_the_targets_of_shades_are_codes_or_shades(on):
    np.savez("a.npz", inputs=[[0, 200, 180], [255, 9, 0]], targets=[[on, 0], [0, on]])
    Path("a.yaml").write_text(f"A: {{bitmap: [0, 200, 180], target: [{on}, 0]}}")
    for name in ("a.npz", "a.yaml"):
        patterns = read_patterns(name, cutoff=128)
        assert (patterns.cells[0].tolist(), patterns.targets[0].tolist()) == ([-1, 1, 1], [1, -1])


@pytest.mark.parametrize(
    ("text", "ink", "name", "written_ink"),
    [("#..", ".", "b.txt", "#"), ("1 -1 -1", "-1", "b.csv", "1")],
)
def test_a_file_that_would_read_inverted_says_which_ink_it_needs(text, ink, name, written_ink):
    Path("a.txt").write_text(text)
    own = stored("a.txt", ink=ink)
    assert f'`ink="{written_ink}"`' in write_patterns(own, name)[-1]
    assert read_patterns(name, like=own, ink=written_ink).cells.tolist() == [[-1, 1, 1]]
