"""Workbooks, programs and folders that hold more than their patterns, as coursework does."""

from pathlib import Path

import numpy as np
import pytest

from assoc_cli.errors import AssocError
from assoc_cli.formats.read import read_patterns
from assoc_cli.patterns import row_strings

LETTERS = {"L": "#../#../###", "T": "###/.#./.#.", "U": "#.#/#.#/###", "H": "#.#/###/#.#"}
L, T = [1, 0, 0, 1, 0, 0, 1, 1, 1], [1, 1, 1, 0, 1, 0, 0, 1, 0]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pictures(patterns):
    rows = ("/".join(row_strings(cells, patterns.shape)) for cells in patterns.cells)
    return dict(zip(patterns.names, rows, strict=True))


def program(text, **options):
    Path("lab.py").write_text(text)
    return read_patterns("lab.py", **options)


def workbook(sheets, **options):
    from openpyxl import Workbook

    book = Workbook()
    for title, values in sheets.items():
        sheet = book.create_sheet(title)
        for (row, column), value in values.items():
            sheet.cell(row, column, value)
    book.save("lab.xlsx")
    return read_patterns("lab.xlsx", **options)


def drawn(name, top, left, on=1, off=0):
    rows = enumerate(LETTERS[name].split("/"), top)
    return {(r, c): on if s == "#" else off for r, row in rows for c, s in enumerate(row, left)}


@pytest.mark.parametrize("symbols", [(1, -1), ("x", None), (True, False)])
@pytest.mark.parametrize(
    ("across", "name_at"),
    [(1, (-1, 0)), (1, (-1, -1)), (1, (0, -1)), (1, (1, 4)), (2, (-1, 0)), (4, (-1, 1))],
)
def test_pictures_stand_anywhere_on_a_sheet(across, name_at, symbols):
    values = {(1, 1): "Letters for the third lab"}
    for place, name in enumerate(LETTERS):
        top, left = 4 + 5 * (place // across), 3 + 4 * (place % across)
        values |= drawn(name, top, left, *symbols)
        values[top + name_at[0], left + name_at[1]] = name
    assert [*pictures(workbook({"lab": values})).items()] == [*LETTERS.items()]


def test_an_empty_column_among_marks_is_a_gap_only_if_the_shape_says_so():
    sheets = {"lab": drawn("L", 1, 1, "x", None) | drawn("T", 1, 5, "x", None)}
    assert [*pictures(workbook(sheets, shape=(3, 3))).values()] == [LETTERS["L"], LETTERS["T"]]
    assert pictures(workbook(sheets, shape=(3, 7))) == {"lab": "#...###/#....#./###..#."}
    with pytest.raises(AssocError, match="more than one reading"):
        workbook(sheets)


def test_an_empty_column_may_part_names_from_their_rows():
    rows = enumerate([["L", None, *L], ["T", None, *T]], 1)
    values = {(r, c): value for r, row in rows for c, value in enumerate(row, 1)}
    assert pictures(workbook({"lab": values}, shape=(3, 3))) == {n: LETTERS[n] for n in "LT"}


def test_an_empty_column_among_a_named_rows_cells_is_refused():
    rows = enumerate([["L", *L, None, 1, 0], ["T", *T, None, 0, 1]], 1)
    values = {(r, c): value for r, row in rows for c, value in enumerate(row, 1)}
    with pytest.raises(AssocError, match="a cell is empty"):
        workbook({"lab": values})


def test_a_zero_over_marks_is_a_name():
    values = {(1, 1): 0, (6, 1): 1} | drawn("U", 2, 1, "x", None) | drawn("T", 7, 1, "x", None)
    assert pictures(workbook({"lab": values})) == {"0": LETTERS["U"], "1": LETTERS["T"]}


def test_a_sheet_of_other_numbers_is_skipped_with_a_note():
    notes = {(1, 1): "Neurons", (1, 2): 9, (2, 1): "Rate", (2, 2): 0.5}
    patterns = workbook({"L": drawn("L", 2, 2), "T": drawn("T", 2, 2), "Settings": notes})
    assert pictures(patterns) == {name: LETTERS[name] for name in "LT"}
    assert patterns.notes == ("lab.xlsx: skipped the sheet Settings, as it holds no pattern.",)


def test_formulas_that_were_never_calculated_are_noted():
    patterns = workbook({"lab": drawn("L", 1, 1) | {(5, 1): "=1-A1"}}, shape=(3, 3))
    assert "formulas with no saved result" in patterns.notes[0]


def test_a_sparse_matrix_is_read():
    from scipy.io import savemat
    from scipy.sparse import csc_matrix

    savemat("a.mat", {"patterns": csc_matrix(np.array([L, T], float))})
    assert (read_patterns("a.mat").cells > 0).tolist() == [L, T]


@pytest.mark.parametrize(
    "text",
    [
        f"data = [({L}, 'L'), ({T}, 'T')]",
        f"data = [{{'name': 'L', 'grid': {L}}}, {{'name': 'T', 'grid': {T}}}]",
        f"data = dict(L={L}, T={T})",
        f"data = [{L}, {T}]\nletter_names = ['L', 'T']",
        f"data = {{'L': {L}, 'T': {T}}}\nshown = {{1: '#', -1: '.'}}",
        f"!pip install numpy\n%matplotlib inline\ndata = {{'L': {L}, 'T': {T}}}",
    ],
)
def test_a_set_is_found_beside_a_probe(text):
    text += f"\nprobe = {L}\n"
    whole, chosen = (program(text, shape=(3, 3), only=only) for only in (None, "data"))
    assert whole.names == ("L", "T")
    assert "read data; skipped" in whole.notes[-1]
    assert pictures(chosen) == {name: LETTERS[name] for name in "LT"}


def test_the_variables_that_were_read_are_always_named():
    assert program(f"a = {L}\nlatest = {T}\n").notes[0].startswith("lab.py: read a, latest.")
    chosen = program(f"a = [{L}, {T}]\nb = [{T}, {L}]\n", shape=(3, 3), only="a")
    assert chosen.notes == ("lab.py: read a.",)


@pytest.mark.parametrize(
    "text",
    [
        f"pairs = {{'cat': ({L}, [1, 0]), 'dog': ({T}, [0, 1])}}",
        f"cat = [{L}, [1, 0]]\ndog = [{T}, [0, 1]]",
        f"pairs = {{{tuple(L)}: (1, 0), {tuple(T)}: (0, 1)}}",
    ],
)
def test_pairs_under_names_or_as_a_mapping(text):
    patterns = program(text)
    assert (patterns.cells > 0).tolist() == [L, T]
    assert patterns.targets.tolist() == [[1, -1], [-1, 1]]


def test_a_row_that_lacks_one_cell_is_no_target():
    with pytest.raises(AssocError, match="this row has 3 cells"):
        program("a = [[1, 0, 1, 1], [1, 0, 1]]")


def test_packed_bits_are_not_taken_for_shades():
    with pytest.raises(AssocError, match="line 1: each number packs a row's bits"):
        program("font = [[0x04, 0x04, 0x07], [0b111, 0b010, 0b010]]")


def test_an_equals_sign_is_no_part_of_a_name():
    Path("a.txt").write_text("L=\n#..\n###\n\nT=\n###\n.#.\n")
    assert read_patterns("a.txt").names == ("L", "T")


def test_a_file_with_no_cells_is_skipped_only_beside_patterns():
    Path("set").mkdir()
    Path("set/notes.txt").write_text("Letters for the lab\n")
    with pytest.raises(AssocError, match="there are no patterns in it"):
        read_patterns("set")
    Path("set/L.txt").write_text("#..\n#..\n#..\n###\n")
    patterns = read_patterns("set")
    assert patterns.names == ("L",)
    assert "notes.txt: skipped" in patterns.notes[0]


def test_text_files_do_not_hide_classes_of_images():
    files = dict.fromkeys(["a/1.pbm", "a/2.pbm", "b/1.pbm"], "P1 2 2 1 0 0 1")
    for name, text in (files | {"classes.txt": "a\nb\n", "results/log.txt": "loss 0.9\n"}).items():
        Path("set", name).parent.mkdir(parents=True, exist_ok=True)
        Path("set", name).write_text(text)
    patterns = read_patterns("set")
    assert patterns.classes == ("a", "a", "b")
    assert patterns.notes == (f"set: skipped classes.txt, {Path('results/log.txt')}.",)
