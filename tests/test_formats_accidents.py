"""No accident chooses the model or the order of the cells, and no row is lost or invented."""

import gzip
import os
import struct
import sys
import zipfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import assoc_cli as assoc
from assoc_cli import AssocError, Patterns, read_patterns, write_patterns
from assoc_cli.formats.matrix import read_matrix

ON = np.array([[[1, 0, 0], [1, 1, 1]], [[1, 1, 1], [0, 1, 0]], [[0, 0, 1], [1, 1, 0]]])
CELLS = (2 * ON - 1).tolist()
ANIMALS = pd.DataFrame(
    [[1, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 0], [0, 1, 0, 1]],
    columns=["feathers", "fur", "eggs", "can fly"],
)
KINDS = ["bird", "bird", "mammal", "mammal"]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def picture(path, on):
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    Image.fromarray((255 - 255 * on).astype(np.uint8)).save(path)


def read(text, name="a.csv", **options):
    Path(name).write_text(text, encoding="utf-8")
    return read_patterns(name, **options)


def test_two_files_with_one_stem_are_two_patterns():
    for name, on in zip(["bird.png", "bird.pgm", "cat.png"], ON, strict=True):
        picture(f"set/{name}", on)
    network = assoc.train(read_patterns("set"), rule="projection")
    assert (network.patterns.names, network.patterns.classes) == (
        ("bird.pgm", "bird.png", "cat"),
        None,
    )
    assert network.recall(read_patterns("set")).correct == 3


def test_a_name_that_happens_to_repeat_makes_no_classes():
    patterns = Patterns.from_array(assoc.random_patterns(5, 40), names="abcda")
    network = assoc.train(patterns)
    assert (network.model, network.patterns.classes) == ("hopfield", None)
    assert network.recall(patterns).correct == 5


def test_a_label_column_gives_classes_however_few_repeat():
    rows = "".join(f"{name},1,0,{at % 2}\n" for at, name in enumerate("abcda"))
    assert read(f"label,p1,p2,p3\n{rows}").classes == tuple("abcda")


def test_a_missing_label_does_not_undo_the_classes():
    with pytest.raises(AssocError, match="line 3: this row has no class"):
        read("label,p1,p2,p3\na,1,0,0\n,1,1,0\na,0,0,1\nb,0,1,1\n")


def test_one_class_is_no_classifier():
    for at, on in enumerate(ON):
        picture(f"set/2024/{at}.png", on)
    network = assoc.train(read_patterns("set"))
    assert (network.model, network.patterns.classes) == ("hopfield", None)


@pytest.mark.parametrize(
    ("one", "other"), [("1", "1.0"), ("7", "7.000e+00"), ("caf\u00e9", "cafe\u0301")]
)
def test_two_spellings_are_one_label(one, other):
    patterns = read(f"label,p1,p2,p3\n{one},1,0,0\n{other},1,1,0\nb,0,0,1\nb,0,1,1\n")
    assert patterns.classes == (one, one, "b", "b")
    assert patterns.find(other) == [0, 1]
    probe = Patterns.from_array([1, 0, 0], classes=[other])
    assert assoc.train(patterns).recall(probe).correct == 1


@pytest.mark.parametrize("order", [[3, 2, 1, 0], [1, 2, 0, 3]])
def test_named_columns_are_matched_by_name(order):
    assoc.save(assoc.train(ANIMALS, classes=KINDS), "w.npz")
    network, moved = assoc.load("w.npz"), ANIMALS.iloc[:, order]
    moved.assign(label=KINDS).to_csv("moved.csv", index=False)
    from_file = read_patterns("moved.csv")
    for name in ("again.csv", "again.yaml", "again.json"):
        assert not write_patterns(from_file, name)
    files = map(read_patterns, ("again.csv", "again.yaml", "again.json"))
    for probes in (moved, from_file, *files):
        assert np.array_equal(network.recall(probes).starts, network.patterns.cells)
    assert np.array_equal(network.recall(moved.iloc[1]).starts, network.patterns.cells[[1]])
    assert np.array_equal((network.patterns + from_file).cells[4:], network.patterns.cells)
    assert "names of the columns" in write_patterns(from_file, "again.txt")[0]


def test_columns_that_cannot_be_matched_by_name():
    network = assoc.train(ANIMALS, classes=KINDS)
    with pytest.raises(AssocError, match="it lacks fur"):
        network.recall(ANIMALS.rename(columns={"fur": "hair"}).iloc[:, ::-1])
    numbered = assoc.train(ANIMALS.set_axis(["p0", "p1", "p2", "p3"], axis=1), classes=KINDS)
    assert numbered.recall(ANIMALS.set_axis(["p1", "p2", "p3", "p4"], axis=1)).classes == KINDS


@pytest.mark.parametrize("remarks", [0, 59, 61, 200, 1000])
@pytest.mark.parametrize("count", [3, 150])
@pytest.mark.parametrize("kind", ["bare", "headed", "arff"])
def test_no_row_is_lost_under_remarks(remarks, count, kind):
    rng, labels = np.random.default_rng(0), np.arange(count) % 2
    shades = rng.integers(17, size=(count, 9))
    shades[:, 0] = 16
    names = [*(f"p{n}" for n in range(9)), "class"]
    head = {
        "bare": "",
        "headed": ",".join(names) + "\n",
        "arff": "".join(f"@attribute {name} {{0,1,2,3}}\n" for name in names) + "@data\n",
    }
    rows = "".join(",".join(map(str, row)) + "\n" for row in np.c_[shades, labels])
    text = "% a remark\n" * remarks + head[kind] + rows
    patterns = read(text, "a.arff" if kind == "arff" else "a.csv", shape=(3, 3), cutoff=7)
    assert np.array_equal(patterns.cells > 0, shades > 7)
    assert patterns.classes == tuple(map(str, labels))


@pytest.mark.parametrize(("on", "options"), [(1, {}), (200, {"cutoff": 100})])
def test_totals_are_no_patterns(on, options):
    text = f"label,p1,p2,p3,Total\na,{on},0,0,{on}\na,{on},{on},0,{2 * on}\nb,0,0,{on},{on}\n"
    patterns = read(f"{text}Total,{2 * on},{on},{on},{4 * on}\n", **options)
    assert (patterns.classes, patterns.shape) == (("a", "a", "b"), (1, 3))
    assert "line 5 (Total)" in " ".join(patterns.notes)


def test_a_quoted_line_break_is_part_of_its_field():
    patterns = read('name,"p\n1",p 2,p 3\n"big\ncat",1,0,1\ndog,0,1,1\n')
    assert (patterns.names, patterns.cells[0].tolist()) == (("big cat", "dog"), [1, -1, 1])


def test_a_heading_with_a_huge_number_declares_no_shape():
    assert read("name,r1c2,r1c12345678901\nA,1,0\n").shape == (1, 2)


def test_one_long_pattern_asks_about_the_shape():
    assert "`shape=`" in read("1 0 1 1 " * 8).notes[0]
    assert not read("1 0 1 1 " * 8, shape=(1, 32)).notes


def test_images_are_patterns_whatever_their_names_and_a_lock_file_is_not():
    for name, on in zip(["config", "label", "license_plate_1"], ON, strict=True):
        picture(f"set/{name}.png", on)
    Path("set/~$a.xlsx").write_bytes(b"\x05owner")
    assert read_patterns("set").bitmaps.tolist() == CELLS


def test_a_class_that_cannot_name_a_folder_is_reported():
    notes = write_patterns(Patterns.from_array(ON, classes="aAb"), "out")
    assert "A as A-2" in " ".join(notes)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
def test_a_folder_name_need_not_be_utf_8(assoc):
    for name, on in zip([b"caf\xe9/1", b"caf\xe8/1", b"tea/1"], ON, strict=True):
        picture(f"set/{os.fsdecode(name)}.png", on)
    assert assoc("train set --format json").json["classes"] == 3
    assert assoc("recall set").code == 0


@pytest.mark.parametrize("across", [1, 2, 4])
def test_tiles_run_left_to_right_and_then_down(across):
    tiles = np.concatenate([ON, 1 - ON[:1]])
    sheet = np.block([[*tiles[at : at + across]] for at in range(0, 4, across)])
    picture("a.png", sheet)
    Image.open("a.png").convert("RGB").save("colour.png")
    np.savetxt("a.csv", sheet, "%d", ",")
    Path("a.txt").write_text("".join("".join(" #"[c] for c in r).rstrip() + "\n" for r in sheet))
    for name in ("a.png", "colour.png", "a.csv", "a.txt"):
        assert np.array_equal(read_patterns(name, shape=(2, 3), layout="tiles").bitmaps > 0, tiles)
    with pytest.raises(AssocError, match="no whole number of tiles"):
        read_patterns("a.png", shape=(2, 5), layout="tiles")


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.tif"])
def test_each_frame_is_a_pattern(name):
    first, *others = (Image.fromarray((255 - 255 * on).astype(np.uint8)) for on in ON)
    first.save(name, save_all=True, append_images=others)
    assert read_patterns(name).bitmaps.tolist() == CELLS


def test_an_idx_file_takes_the_labels_beside_it():
    images = struct.pack(">4I", 0x803, *ON.shape) + (ON * 200).astype(np.uint8).tobytes()
    Path("t-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
    labels = struct.pack(">2I3B", 0x801, 3, 7, 1, 7)
    Path("t-labels-idx1-ubyte.gz").write_bytes(gzip.compress(labels))
    for source in ("t-images-idx3-ubyte.gz", "."):
        patterns = read_patterns(source, cutoff=128)
        assert (patterns.bitmaps.tolist(), patterns.classes) == (CELLS, ("7", "1", "7"))
    Path("short").write_bytes(images[:-1])
    with pytest.raises(AssocError, match="idx file is damaged"):
        read_patterns("short", cutoff=128)


def sheet_of(rows):
    from openpyxl import Workbook

    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book, book.active


def test_a_hidden_sheet_is_skipped():
    book, _ = sheet_of(ON[0].tolist())
    hidden = book.create_sheet("old")
    hidden.append([1, 0, 1])
    hidden.sheet_state = "hidden"
    book.save("a.xlsx")
    patterns = read_patterns("a.xlsx", shape=(2, 3))
    assert patterns.bitmaps.tolist() == CELLS[:1] and "hidden" in patterns.notes[0]


def test_a_merged_class_goes_with_each_of_its_rows():
    labelled = zip(["bird", None, "mammal", None], ANIMALS.to_numpy().tolist(), strict=True)
    book, sheet = sheet_of([["class", *ANIMALS], *([name, *row] for name, row in labelled)])
    sheet.merge_cells("A2:A3")
    sheet.merge_cells("A4:A5")
    book.save("a.xlsx")
    assert read_patterns("a.xlsx").classes == tuple(KINDS)


@pytest.mark.parametrize("is_array", [False, True])
def test_a_formula_with_a_placeholder_result_is_not_off(is_array):
    from openpyxl.worksheet.formula import ArrayFormula

    book, sheet = sheet_of([[1, 0, 0], [1, 0, 1]])
    sheet["B2"] = ArrayFormula("B2:B2", "=A1") if is_array else "=A1"
    book.save("old.xlsx")
    with zipfile.ZipFile("old.xlsx") as old, zipfile.ZipFile("a.xlsx", "w") as new:
        for name in old.namelist():  # as XlsxWriter saves it
            part = old.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            new.writestr(name, part.replace(b"<v></v>", b"<v>0</v>"))
    with pytest.raises(AssocError, match="formulas with no saved result"):
        read_patterns("a.xlsx", shape=(2, 3))


@pytest.mark.slow
def test_matlabs_columns_take_their_labels_and_warn_of_their_order():
    from scipy.io import savemat

    savemat("a.mat", {"set": {"image": ON.reshape(3, 6).T, "label": [4, 7, 4]}})
    patterns = read_patterns("a.mat", shape=(2, 3), layout="columns")
    assert (patterns.bitmaps.tolist(), patterns.classes) == (CELLS, ("4", "7", "4"))
    assert "reshape(P, 2, 3, [])" in " ".join(patterns.notes)


@pytest.mark.slow
def test_a_broken_scipy_is_not_called_damage(monkeypatch):
    from scipy.io import savemat

    savemat("a.mat", {"A": ON[0]})
    Path("scipy.py").write_text("raise ImportError('no BLAS')")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    with pytest.raises(AssocError, match="ImportError: no BLAS"):
        read_patterns("a.mat")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("w.csv", "0,(1.25)\n(1.25),0\n", "line 1: .*accountant"),
        ("w.csv", "0,1\n#DIV/0!,0\n1,0\n", "line 2: #DIV/0! is not"),
        ("w.csv", "0,50%\n50%,0\n", "50% is not"),
        (
            "w.c",
            "int main(void) {\n  int w[2][2] = {{0, 1}, {1, 0}};\n  return run(w);\n}",
            "program",
        ),
    ],
)
def test_a_typed_matrix_loses_no_sign_and_no_row(name, text, message):
    Path(name).write_text(text)
    with pytest.raises(AssocError, match=message):
        read_matrix(name)


@pytest.mark.parametrize("units", ["bipolar", "binary"])
@pytest.mark.parametrize("kind", ["json", "csv"])
def test_unknown_cells_in_numbers_read_back(assoc, kind, units):
    Path("w.txt").write_text("0 1 0\n1 0 0\n0 0 0\n")
    assoc(f"train --matrix w.txt --units {units} --threshold 0")
    Path("out").write_text(assoc(f'recall --state "0 0 ?" --numbers --format {kind}').out)
    assert read_patterns("out").cells.tolist() == [[-1, -1, 0]]


def test_a_bams_target_columns_are_matched_by_name(assoc):
    codes = pd.DataFrame(np.eye(4, dtype=int), columns=[f"target_{c}" for c in "wxyz"])
    pairs = pd.concat([ANIMALS, codes], axis=1).assign(name=[*"abcd"])
    pairs.to_csv("pairs.csv", index=False)
    pairs.iloc[:, ::-1].to_csv("backwards.csv", index=False)
    assoc("train pairs.csv --model bam")
    for name in ("copy.json", "copy.yaml"):
        assoc(f"patterns backwards.csv -o {name}")
    for name, way in product(("backwards.csv", "copy.json", "copy.yaml"), ("", "--reverse")):
        results = assoc(f"recall {name} {way} --format json").json["results"]
        assert [(r["match"], r["outcome"]) for r in results] == [(c, "recalled") for c in "abcd"]
    assert "names of the targets' columns" in assoc("patterns pairs.csv -o copy.csv").err
    assert "has them already" in assoc("train weights.npz backwards.csv").err


def test_a_data_frame_of_targets_is_matched_by_name():
    codes = pd.DataFrame(np.eye(4), columns=["hen", "owl", "cat", "bat"])
    network = assoc.train(Patterns.from_array(ANIMALS, names="abcd"), model="bam", targets=codes)
    backwards = codes.iloc[:, ::-1]
    assert network.recall(backwards, reverse=True).matches == [*"abcd"]
    assert network.recall(y=backwards, reverse=True).matches == [*"abcd"]


def test_a_missing_or_further_column_is_named():
    network = assoc.train(ANIMALS, rule="hebb")
    with pytest.raises(AssocError, match="it lacks fur"):
        network.recall(ANIMALS.drop(columns="fur"))
    with pytest.raises(AssocError, match="it has tame as well"):
        network.recall(ANIMALS.assign(tame=1))


def test_a_class_named_like_clutter_is_not_lost_in_a_folder():
    names = ["~$a", "Thumbs.db", "desktop.ini"]
    write_patterns(Patterns.from_array(ON, names=names, classes=names), "out")
    assert sorted(read_patterns("out").bitmaps.tolist()) == sorted(CELLS)


def test_a_network_of_tiles_recalls_its_sheet_and_a_single_tile(assoc):
    Image.fromarray(np.hstack(ON) == 0).save("sheet.png")
    Image.fromarray(ON[1] == 0).resize((7, 5)).save("one.png")
    assoc("train sheet.png --layout tiles --shape 2x3 --model hamming")

    def matches(line):
        return [result["match"] for result in assoc(f"{line} --format json").json["results"]]

    assert matches("recall sheet.png") == ["1", "2", "3"]
    assert matches("recall one.png") == ["2"]
    assert len(matches("recall sheet.png --layout picture")) == 1


@pytest.mark.parametrize(("scale", "cutoff"), [(1, None), (200, 128)])
def test_sheets_are_matched_by_their_headings(scale, cutoff):
    table = (ANIMALS * scale).assign(label=KINDS)
    with pd.ExcelWriter("a.xlsx") as book:
        table.to_excel(book, sheet_name="one", index=False)
        table.iloc[:, ::-1].to_excel(book, sheet_name="two", index=False)
    both = read_patterns("a.xlsx", cutoff=cutoff)
    assert np.array_equal(both.cells > 0, np.tile(ANIMALS, (2, 1)))
    assert np.array_equal(read_patterns("a.xlsx", only="two", like=both).cells > 0, ANIMALS)


def test_a_row_that_looks_like_a_remark_is_not_lost_in_silence():
    ANIMALS.set_axis(["hen", "% fat", "cat", "bat"]).to_csv("a.csv")
    assert "skipped line 3 as a remark" in read_patterns("a.csv").notes[0]
    Path("a.csv").write_text(Path("a.csv").read_text().replace("% fat", '"% fat"'))
    assert read_patterns("a.csv").names == ("hen", "% fat", "cat", "bat")
