"""Users' own data: workbooks, arrays and fonts; classes, shades and fitting; what is remembered."""

import gzip
import io
import json
import os
import random
import struct
import subprocess
import sys
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from assoc_cli.errors import AssocError
from assoc_cli.formats.font import render_text
from assoc_cli.formats.read import read_patterns
from assoc_cli.patterns import Patterns

ON = np.array([[[1, 0, 0], [1, 1, 1]], [[1, 1, 1], [0, 1, 0]], [[0, 0, 1], [1, 1, 0]]])
CELLS = (2 * ON - 1).tolist()
ROWS = ON.reshape(3, 6)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def workbook(name, **sheets):
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)


def mat(name, **arrays):
    from scipy.io import savemat

    savemat(name, arrays, do_compression=len(arrays) == 2)


def bdf(name):
    glyphs = "".join(
        f"STARTCHAR {code}\nENCODING {code}\nSWIDTH 1000 0\nDWIDTH 3 0\nBBX 3 2 0 0\nBITMAP\n"
        + "".join(f"{np.packbits(row)[0]:02X}\n" for row in rows)
        + "ENDCHAR\n"
        for code, rows in enumerate(ON, ord("A"))
    )
    head = "STARTFONT 2.1\nFONT tiny\nSIZE 2 75 75\nFONTBOUNDINGBOX 3 2 0 0\nCHARS 3\n"
    Path(name).write_text(f"{head}{glyphs}ENDFONT\n")


def pcf(name):
    """The same font in X11's binary format: five tables, with the highest bit and byte first."""
    strings = b"CHARSET_REGISTRY\0ISO10646\0CHARSET_ENCODING\0" + b"1\0PIXEL_SIZE\0"
    metrics = struct.pack(">6h", 0, 3, 3, 2, 0, 0)
    pixels = b"\xe0\xe0" + np.packbits(ON, axis=2).tobytes()  # after the glyph for missing ones
    tables = {
        1: struct.pack(">i ibi ibi ibi x i", 3, 0, 1, 17, 26, 1, 43, 45, 0, 2, 56) + strings,
        2: struct.pack(">8x 3i", 2, 0, 0) + 2 * metrics,
        4: struct.pack(">i", 4) + 4 * metrics,
        8: struct.pack(">9i", 4, 0, 2, 4, 6, *[len(pixels)] * 4) + pixels,
        32: struct.pack(">9H", ord("@"), ord("C"), 0, 0, ord("@"), 0, 1, 2, 3),
    }
    index, body = b"\1fcp" + struct.pack("<i", len(tables)), b""
    for kind, content in tables.items():
        index += struct.pack("<4i", kind, 12, 128, 88 + len(body))
        body += (struct.pack("<i", 12) + content).ljust(128, b"\0")
    Path(name).write_bytes(index + body)


def picture(path, shades, dtype=np.uint8, **options):
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    Image.fromarray(np.array(shades, dtype)).save(path, **options)


def table(name, rows):
    Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


WRITERS = {
    "sheets.xlsx": lambda name: workbook(
        name, notes=[["By me"]], **dict(zip("ABC", ON.tolist(), strict=True))
    ),
    "rows.xlsx": lambda name: workbook(
        name, all=[[None, key, *row] for key, row in zip("ABC", ROWS.tolist(), strict=True)]
    ),
    "variables.mat": lambda name: mat(name, A=ON[0], B=ON[1], C=ON[2], rate=0.5),
    "stack.mat": lambda name: mat(name, P=np.moveaxis(ON, 0, 2), labels=list("ABC")),
    "labelled.npz": lambda name: np.savez(name, data=ROWS, labels=list("ABC")),
    "font.bdf": bdf,
}

# A .mat file is parsed in a process of its own.
FILES = [pytest.param(n, marks=[pytest.mark.slow] * n.endswith(".mat")) for n in WRITERS]


@pytest.mark.parametrize("name", FILES)
def test_the_same_patterns(name):
    WRITERS[name](name)
    patterns = read_patterns(name, shape=(2, 3))
    assert (patterns.bitmaps.tolist(), patterns.labels) == (CELLS, ("A", "B", "C"))
    assert read_patterns(name, shape=(2, 3), only="B").bitmaps.tolist() == CELLS[1:2]


@pytest.mark.parametrize("name", FILES)
def test_damage_gives_patterns_or_our_own_error(name):
    WRITERS[name](name)
    original, rng = Path(name).read_bytes(), random.Random(name)
    for _ in range(int(os.environ.get("ASSOC_FUZZ", 8))):
        Path(name).write_bytes(damaged(original, rng))
        with suppress(AssocError):
            assert np.abs(read_patterns(name, shape=(2, 3)).cells).max() <= 1


def damaged(data, rng):
    """Change a few bytes: inside an archive's member, so that its checksum does not hide them."""
    if data.startswith(b"PK") and rng.random() < 0.8:
        old, file = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
        chosen = rng.choice(old.namelist())
        with zipfile.ZipFile(file, "w") as new:
            for name in old.namelist():
                new.writestr(
                    name, damaged(old.read(name), rng) if name == chosen else old.read(name)
                )
        return file.getvalue()
    start = rng.randrange(len(data))
    piece = rng.choice([b"", b"0", b"9", b"99999", b"\xff", b"\0"])
    return data[:start] + piece + data[start + rng.choice([1, 1, 1, 4]) :]


@pytest.mark.slow
def test_a_mat_file_that_would_crash_its_parser_is_refused():
    mat("a.mat", A=ON[0].astype(float))
    data = Path("a.mat").read_bytes()
    Path("a.mat").write_bytes(data.replace(struct.pack("<II", 9, 48), struct.pack("<II", 99, 48)))
    with pytest.raises(AssocError, match="damaged"):
        read_patterns("a.mat")


@pytest.mark.parametrize("write", [bdf, pcf])
def test_a_bitmap_font_draws_text_in_its_own_pixels(write):
    write("font")
    assert render_text("CA", font="font").bitmaps.tolist() == [CELLS[2], CELLS[0]]


@pytest.mark.parametrize(
    ("registry", "names"), [("FontSpecific", "AB"), ("KOI8", "AB"), ("ISO10646", "ABá")]
)
def test_a_font_in_another_character_set_gives_only_ascii(registry, names):
    bdf("font.bdf")
    charset = f'STARTPROPERTIES 2\nCHARSET_REGISTRY "{registry}"\nCHARSET_ENCODING "1"\n'
    text = Path("font.bdf").read_text().replace("CHARS ", f"{charset}ENDPROPERTIES\nCHARS ")
    Path("font.bdf").write_text(text.replace("ENCODING 67", "ENCODING 225"))
    patterns = read_patterns("font.bdf")
    assert (patterns.bitmaps.tolist(), patterns.labels) == (CELLS[: len(names)], tuple(names))
    assert len(patterns.notes) == 3 - len(names)


@pytest.mark.slow
def test_a_pcf_font_gives_all_its_glyphs():
    pcf("font.pcf")
    patterns = read_patterns("font.pcf")
    assert (patterns.bitmaps.tolist(), patterns.labels) == (CELLS, ("A", "B", "C"))


@pytest.mark.slow
def test_a_cell_array_has_a_row_of_examples_for_each_label():
    examples = np.empty((3, 2), object)
    for row, column in np.ndindex(3, 2):
        examples[row, column] = ON[row]
    mat("a.mat", dat=examples, classlabels=np.array([*"ABC"], object))
    patterns = read_patterns("a.mat")
    assert (patterns.bitmaps[::2].tolist(), patterns.classes) == (CELLS, tuple("AABBCC"))


def test_a_sheet_keeps_the_empty_columns_of_its_picture():
    bar, corner = [[None, "x"]] * 3, [["x"], ["x"], ["x", "x", "x"]]
    workbook("both.xlsx", I=bar, L=corner)
    workbook("one.xlsx", I=bar)
    for patterns in read_patterns("both.xlsx"), read_patterns("one.xlsx", shape=(3, 3)):
        assert patterns.bitmaps[0].tolist() == [[-1, 1, -1]] * 3


def test_columns_pair_with_columns():
    np.savez("a.npz", P=ROWS.T, T=np.eye(2, 3))
    patterns = read_patterns("a.npz", shape=(2, 3), layout="columns")
    assert patterns.bitmaps.tolist() == CELLS
    assert patterns.targets.tolist() == [[1, -1], [-1, 1], [-1, -1]]


def test_arrays_that_may_lie_another_way_are_noted():
    np.save("columns.npy", ROWS.T)
    assert "columns" in read_patterns("columns.npy", shape=(2, 3)).notes[0]
    np.save("colours.npy", np.ones((8, 8, 3)))
    assert "colours" in read_patterns("colours.npy").notes[0]
    np.save("deep.npy", np.ones((2, 8, 8, 3)))
    with pytest.raises(AssocError, match="patterns, rows, columns"):
        read_patterns("deep.npy")


@pytest.mark.parametrize("step", [1, -1])
def test_a_label_beside_shades_needs_no_heading(step):
    table("a.csv", np.hstack([[[7]] * 3, ROWS * 200][::step]))
    patterns = read_patterns("a.csv", shape=(2, 3), cutoff=128)
    assert (patterns.bitmaps.tolist(), patterns.labels) == (CELLS, ("7",) * 3)


def test_arrays_of_several_shapes_are_listed():
    np.savez("a.npz", small=ON, large=np.ones((2, 4, 4)))
    with pytest.raises(AssocError, match=r"small \(3x2x3\), large \(2x4x4\); `only=`"):
        read_patterns("a.npz")
    assert read_patterns("a.npz", only="small").bitmaps.tolist() == CELLS


def claiming_gigabytes(member):
    """A zip archive whose directory says that its member unpacks to 2 GB."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, b"0" * 100)
        archive.infolist()[0].file_size = 2_000_000_000
    return file.getvalue()


def mat_bomb():
    packed = zlib.compress(struct.pack("<II", 14, 3 * 10**9) + bytes(100))
    return b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed)) + packed


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.npz", claiming_gigabytes("a.npy"), "once unpacked"),
        ("a.xlsx", claiming_gigabytes("xl/workbook.xml"), "once unpacked"),
        ("a.mat", mat_bomb(), "once unpacked"),
        (
            "a.gz",
            gzip.compress(random.Random(0).randbytes(400_000), mtime=0)[:-4] + b"\0\0\0\x14",
            "once",
        ),
        ("a.mat", b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400), "-v7"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        ("a.pkl", b"\x80\x04", "pickle"),
        ("a.bin", bytes(range(200)), "binary file"),
    ],
    ids=lambda value: ascii(value[:8]),
)
def test_refusals_name_their_cause(name, data, message):
    Path(name).write_bytes(data)
    with pytest.raises(AssocError, match=message):
        read_patterns(name)


@pytest.mark.slow
def test_a_library_loads_only_when_its_format_is_met():
    table("a.csv", ROWS)
    code = (
        "import sys, assoc_cli; assoc_cli.read_patterns('a.csv', shape=(2, 3)); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in loaded
    assert {"PIL", "openpyxl", "scipy", "yaml", "numba"}.isdisjoint(loaded)


def test_subfolders_are_classes_and_notes_come_as_one_line():
    for name, on in zip(["set/up/1.png", "set/up/2.png", "set/down/1.png"], ON, strict=True):
        picture(name, 255 - 255 * on)
    Path("set/make.py").write_text("x = [1, 0, 1, 1]\n")
    Path("set/up/labels.csv").write_text("file,label\n1.png,up\n")
    patterns = read_patterns("set", shape=(4, 6))
    assert patterns.classes == ("down", "up", "up")
    assert patterns.notes[0] == f"set: skipped make.py, {Path('up/labels.csv')}."
    assert len(patterns.notes) == 2 and "and 2 more files: resized" in patterns.notes[1]


def test_a_grey_table_asks_for_a_cutoff_and_its_labels_are_classes(assoc):
    greys = np.where(ROWS, 200, 30)
    table("a.csv", [["label", *(f"p{n}" for n in range(6))], *np.c_[[1, 0, 1], greys]])
    assert "--cutoff" in assoc("patterns a.csv --shape 2x3").err
    for cutoff in ("128", "mean"):
        found = assoc(f"patterns a.csv --shape 2x3 --cutoff {cutoff} --format json").json[
            "patterns"
        ]
        assert [pattern["class"] for pattern in found] == ["1", "0", "1"]
        assert found[0]["bitmap"] == ["#..", "###"]


@pytest.mark.parametrize(
    ("rows", "layout", "expected"),
    [(ROWS, "rows", ROWS[:, None]), (ROWS.T, "columns", ROWS[:, None]), (ROWS, "picture", [ROWS])],
)
def test_layout_overrides_the_guess(rows, layout, expected):
    table("a.csv", rows)
    assert np.array_equal(read_patterns("a.csv", layout=layout).bitmaps > 0, expected)


def test_the_mean_divides_a_dark_photograph():
    picture("a.png", [[10] * 10] * 5 + [[60] * 10] * 4 + [[60] * 9 + [255]])
    assert (read_patterns("a.png").cells > 0).sum() == 99
    assert (read_patterns("a.png", cutoff="mean").cells > 0).sum() == 50


@pytest.mark.parametrize("hidden", [0, 255])
def test_transparent_pixels_do_not_move_the_cut(hidden):
    shades, alpha = [[100, 120, 140, 160, hidden]] * 2, [[255] * 4 + [0]] * 2
    picture("a.png", np.dstack([shades, alpha]))
    assert read_patterns("a.png").bitmaps[0, 0].tolist() == [1, 1, -1, -1, -1]


@pytest.mark.parametrize("cutoff", [None, "mean"])
def test_what_a_mask_hides_is_left_out_of_the_cut(cutoff):
    mask = Patterns.from_array([[[0] * 4, [1] * 4]])
    picture("painted.png", [[100, 120, 140, 160], [0] * 4])
    picture("intact.png", [[100, 120, 140, 160], [10, 30, 50, 70]])
    found = read_patterns("painted.png", "intact.png", mask=mask, cutoff=cutoff)
    assert found.bitmaps[:, 0].tolist() == [[1, 0, 0, -1]] * 2
    fixed = read_patterns("painted.png", mask=mask, cutoff=125)
    assert fixed.bitmaps[0, 0].tolist() == [1, 1, -1, -1]


@pytest.mark.parametrize(
    ("name", "on", "off", "dtype", "options"),
    [
        ("a.tif", -900, -100, np.int32, {}),
        ("a.tif", -1.0, 1.0, np.float32, {}),
        ("a.png", 9000, 0, np.uint16, {"transparency": 0}),
        ("a.tif", 60000, 100, np.uint16, {"tiffinfo": {262: 0}}),
    ],
)
def test_negative_transparent_and_white_is_zero_images(name, on, off, dtype, options):
    picture(name, np.where(ON[0], on, off), dtype, **options)
    assert read_patterns(name).bitmaps.tolist() == CELLS[:1]


def write_letters(folder, letters, size, page):
    Path(folder).mkdir()
    rng = random.Random(size)
    for letter in letters:
        image, place = Image.new("L", (page, page), 20), rng.choices(range(page - size - 8), k=2)
        ImageDraw.Draw(image).text(place, letter, 90, ImageFont.load_default(size))
        image.save(f"{folder}/{letter}.png")


def test_a_weight_file_remembers_how_to_read_probes_and_new_patterns(assoc):
    write_letters("large", "AEHOSTX", 64, 80)
    write_letters("more", "Z", 40, 120)
    write_letters("small", "AEHOSTXZ", 28, 150)
    assert (
        assoc("train large --model hamming --fit --shape 16x16 --ink white --cutoff 55").code == 0
    )
    assert assoc("train more weights.npz -o all.npz").code == 0
    assert assoc("recall small -w all.npz --format json").json["summary"]["correct"] == 8


@pytest.mark.parametrize(
    "output", ["patterns", "json", "json --numbers", "csv", "csv --numbers", "csv --trace"]
)
def test_what_recall_prints_reads_back(assoc, output):
    assoc("train letters.yaml --rule hebb --model bam")
    Path("out").write_text(assoc(f"recall --flips 3 --format {output}").out)
    found, letters = read_patterns("out"), read_patterns("letters")
    assert (found.names, found.cells.tolist()) == (letters.names, letters.cells.tolist())


def test_recalls_table_is_refused_with_the_format_to_use(assoc):
    assoc("train letters.yaml --rule hebb")
    Path("out").write_text(assoc("recall --flips 3").out, encoding="utf-8")
    assert "--format patterns" in assoc("patterns out").err


@pytest.mark.parametrize("name", ["out.txt", "out.yaml", "out.json", "out.csv", "out/"])
def test_only_keeps_the_numbers_of_unnamed_patterns(assoc, name):
    Path("a.json").write_text(json.dumps(ON.tolist()))
    assoc(f"patterns a.json --only 2,3 -o {name}")
    patterns = read_patterns(name)
    assert (patterns.names, patterns.bitmaps.tolist()) == (("2", "3"), CELLS[1:])
