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


LETTERS = "AEHKMRSZ"


def draw_damaged(options, paint, box, sizes=((60, 72),)):
    """Write pictures, copies with a box painted over, and masks. The box is in shares of a side."""
    pen, paper = ("white", "black") if "ink" in options else ("black", "white")
    for folder in ("photos", "torn", "masks"):
        Path(folder).mkdir()
    for at, letter in enumerate(LETTERS):
        size = sizes[at % len(sizes)]
        image, mask = Image.new("L", size, paper), Image.new("L", size, "white")
        font = ImageFont.load_default(size[1] * 0.7)
        ImageDraw.Draw(image).text((4 + 2 * at, at), letter, pen, font, stroke_width=1)
        image.save(f"photos/{letter}.png")
        left, top, right, bottom = np.multiply(box, size * 2) + np.array([at, 0, at, 0]) * 2
        ImageDraw.Draw(image).rectangle((left, top, right, bottom), paint)
        ImageDraw.Draw(mask).rectangle((left, top, right, bottom), "black")
        image.save(f"torn/{letter}.png")
        mask.save(f"masks/{letter}.png")


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("paint", ["black", "white"])
def test_a_masked_probe_is_its_pattern_with_the_damage_unknown(options, paint):
    sizes = [(60, 72), (83, 95)] if "shape" in options else [(60, 72)]
    draw_damaged(options, paint, (0, 0.4, 0.45, 0.52), sizes)
    own = stored("photos", **options)
    backwards = [f"torn/{letter}.png" for letter in LETTERS[::-1]]
    probes = read_patterns(*backwards, like=own, mask="masks")[::-1]
    agreement = probes.cells * own.cells
    assert (agreement == 0).any(axis=1).all() and (agreement == 1).mean(axis=1).min() > 0.5
    assert (agreement < 0).mean() < 0.005
    assert assoc.load("weights.npz").recall(probes).matches == [*LETTERS]


@pytest.mark.parametrize("paint", ["black", "white"])
@pytest.mark.parametrize("box", [(-1, 0.55, 1, 1), (-1, 0, 1, 0.35), (0.35, 0, 1, 1)])
def test_a_picture_is_fitted_though_its_mask_hides_an_edge(paint, box):
    options = {"fit": True, "shape": (20, 20)}
    draw_damaged(options, paint, box)
    probes = read_patterns("torn", like=stored("photos", **options), mask="masks")
    assert assoc.load("weights.npz").recall(probes).matches == [*LETTERS]


@pytest.mark.parametrize("seed", range(3))
def test_a_covered_pattern_that_was_fitted_stays_in_line_with_its_mask(seed):
    draw_damaged({}, "white", (0, 0, 1, 1))
    own = stored("photos", fit=True, shape=(16, 14))
    covered = assoc.corrupt(own, cover=0.5, seed=seed)
    write_patterns(covered, "covered")
    write_patterns(assoc.Patterns.from_array(covered.bitmaps == 0, names=LETTERS), "bands")
    assert np.array_equal(read_patterns("covered", like=own, mask="bands").cells, covered.cells)


@pytest.mark.parametrize("cutoff", [None, "mean"])
@pytest.mark.parametrize("paint", [None, 0, 255])
def test_a_half_hidden_photograph_is_cut_as_its_pattern_was(cutoff, paint):
    rng = np.random.default_rng(0)
    for folder in ("photos", "torn"):
        Path(folder).mkdir()
    for name in "abcd":
        shades = rng.integers(40, 160, (20, 20)) + np.arange(20)[:, None] * 4
        Image.fromarray(shades.astype(np.uint8)).save(f"photos/{name}.png")
        shades[10:] = shades[10:] if paint is None else paint
        Image.fromarray(shades.astype(np.uint8)).save(f"torn/{name}.png")
    own = stored("photos", cutoff=cutoff)
    mask = assoc.Patterns.from_array([np.arange(400).reshape(20, 20) >= 200])
    agreement = read_patterns("torn", like=own, mask=mask).cells * own.cells
    assert not agreement[:, 200:].any() and agreement[:, :200].mean() > 0.98


def test_every_cell_that_a_mask_touches_is_unknown():
    Image.new("L", (10, 10), "white").save("a.png")
    mask = Image.new("L", (10, 10), "white")
    mask.putpixel((3, 0), 0)  # astride the first two of three columns
    mask.save("mask.png")
    probe = read_patterns("a.png", shape=(3, 3), mask="mask.png")
    assert probe.bitmaps[0].tolist() == [[0, 0, -1], [-1] * 3, [-1] * 3]


@pytest.mark.parametrize(
    ("names", "unknown"),
    [("ba", [1, 0]), ("cba", [2, 1]), ("xy", [0, 1]), ("ay", [0, 1]), ("x", [0, 0])],
)
def test_masks_pair_by_name_or_else_in_order(names, unknown):
    probes = assoc.Patterns.from_array([[1, 1, 1], [1, 0, 0]], names="ab")
    masks = assoc.Patterns.from_array(np.eye(3)[: len(names)], names=[*names])
    write_patterns(probes, "probes.json")
    write_patterns(masks, "masks.json")
    in_python = assoc.train(probes, rule="hebb").recall(mask=masks).probes
    for masked in (in_python, read_patterns("probes.json", mask="masks.json")):
        assert np.argwhere(masked.cells == 0)[:, 1].tolist() == unknown


@pytest.mark.parametrize(("names", "message"), [("bx", "none as a"), ("xyz", "3 masks for 2")])
def test_masks_that_pair_neither_way_are_refused(names, message):
    write_patterns(assoc.Patterns.from_array(np.eye(2, 3), names="ab"), "probes.json")
    masks = assoc.Patterns.from_array(np.eye(3)[: len(names)], names=names)
    with pytest.raises(assoc.AssocError, match=message):
        read_patterns("probes.json", mask=masks)


def test_photographs_of_mixed_sizes_are_restored_under_their_masks(assoc):
    draw_damaged({}, "black", (-1, 0.6, 1, 1), [(60, 72), (83, 95), (200, 260)])
    assoc("train photos --rule projection --fit --shape 20x20")
    assert assoc("recall torn --mask masks --format json").json["summary"]["correct"] == 8


def test_a_cutoff_of_eight_bits_serves_a_picture_of_sixteen():
    Image.fromarray(np.array([[9000, 60000, 20000]], np.uint16)).save("a.png")
    for cutoff in (128, 30000):
        assert read_patterns("a.png", cutoff=cutoff).cells.tolist() == [[1, -1, 1]]


def test_a_cutoff_outside_the_shades_is_refused_and_noted_for_a_probe():
    Path("a.txt").write_text("0.9 -0.5 0.2\n")
    with pytest.raises(assoc.AssocError, match=r"run from -0\.5 to 0\.9"):
        read_patterns("a.txt", cutoff=128)
    Path("b.txt").write_text("200 0 30\n")
    assert "-0.5 to 0.9" in read_patterns("a.txt", like=stored("b.txt", cutoff=128)).notes[0]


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


@pytest.mark.parametrize("ink", [None, "white"])
def test_the_cutoff_of_a_half_hidden_photograph_is_found_exactly(ink):
    rng = np.random.default_rng(0)
    for folder in ("photos", "torn"):
        Path(folder).mkdir()
    for name in "abcd":
        shades = rng.integers(40, 160, (90, 90)) + np.arange(90)[:, None]
        Image.fromarray(shades.astype(np.uint8)).save(f"photos/{name}.png")
        shades[45:] = 0
        Image.fromarray(shades.astype(np.uint8)).save(f"torn/{name}.png")
    own = stored("photos", cutoff="mean", shape=(40, 40), ink=ink)
    mask = assoc.Patterns.from_array([np.arange(8100).reshape(90, 90) >= 4050])
    probes = read_patterns("torn", like=own, mask=mask)
    assert np.array_equal(probes.cells[:, :800], own.cells[:, :800])


def test_pictures_of_mixed_sizes_are_fitted_into_the_greatest_height_and_width():
    draw_damaged({}, "black", (0, 0, 1, 1), [(40, 30), (34, 44)])
    assert read_patterns("photos", fit=True).shape == (44, 40)
    assert_read_alike("photos", {"fit": True})


def test_clamping_keeps_no_cell_that_a_hidden_edge_leaves_in_doubt():
    for folder in ("photos", "torn", "masks"):
        Path(folder).mkdir()
    for at, letter in enumerate("BGNWQ4k7"):
        size = (90 + 17 * at, 140 - 5 * at)
        image, mask = Image.new("L", size, "white"), Image.new("L", size, "white")
        font = ImageFont.load_default(80)
        ImageDraw.Draw(image).text((10 + 3 * at, 5 + at), letter, "black", font, stroke_width=3)
        image.save(f"photos/{letter}.png")
        for folder, each in (("torn", image), ("masks", mask)):
            ImageDraw.Draw(each).rectangle((0, 62 + at, *size), "black")
            each.save(f"{folder}/{letter}.png")
    own = stored("photos", fit=True, shape=(20, 20))
    assert (read_patterns("torn", like=own, mask="masks").cells * own.cells >= 0).all()
