"""The literals in programs: what is a pattern, what is left out, and that nothing is run."""

import json
import re
from pathlib import Path

import pytest

from assoc_cli.errors import AssocError
from assoc_cli.formats.read import read_patterns
from assoc_cli.patterns import row_strings

A, B = "[[0, 1, 0], [1, 1, 1], [1, 0, 1]]", "[[1, 1, 0], [1, 1, 1], [1, 1, 0]]"
FLAT_A, FLAT_B = [0, 1, 0, 1, 1, 1, 1, 0, 1], [1, 1, 0, 1, 1, 1, 1, 1, 0]
LETTERS = {"a": ".#./###/#.#", "b": "##./###/##."}
LAB = "x1 = [1, 1, -1, -1]\ny1 = [1, -1]\nx2 = [-1, 1, -1, 1]\ny2 = [-1, 1]\nprobe = [1, 1, 1, 1]\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="lab.py", **options):
        (tmp_path / name).write_text(text)
        return read_patterns(tmp_path / name, **options)

    return read


def pictures(patterns):
    rows = ("/".join(row_strings(cells, patterns.shape)) for cells in patterns.cells)
    return dict(zip(patterns.names, rows, strict=True))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lab.py", f'"""Lab 1.\n\nTwo."""\na = np.array({A})\nb = np.matrix({B}, dtype=int)\n'),
        ("lab.py", f"a = {A}\nb = {B}\nprint 'old Python', a\n"),
        ("lab.py", f"def a():\n    return {A}\ndef b():\n    return np.array({B})\n"),
        ("lab.py", f"letters = {{'a': {A}, 'b': {B}}}\nshow(letters, (3, 3), cmap='gray')\n"),
        ("lab.py", f"letters['a'] = {A}\nletters['b'] = {B}\n"),
        ("lab.py", f"data = [({A}, 'a'), ({B}, 'b')]\n"),
        ("lab.py", f"data = [{A}, {B}]\nlabels = ['a', 'b']\n"),
        ("lab.py", "X, _ = 1, -1\n" + f"a = {A}\nb = {B}".replace("0", "_").replace("1", "X")),
        ("lab.py", 'a = """\n.#.\n###\n#.#\n"""\nb = "##.\\n###\\n##."\ntrain([f(a), f(b)])\n'),
        ("lab.py", 'if 1:\n  a = """\n   #\n  ###\n  # #\n  """\n  b = ["## ", "###", "## "]\n'),
        ("lab.py", 'a = (".#."\n "###"\n "#.#")\nb = "##.\\n" + "###" + "##."\n'),
        ("lab.py", "a = np.mat('0 1 0; 1 1 1; 1 0 1')\nb = np.matrix('1 1 0; 1 1 1; 1 1 0')\n"),
        (
            "lab.py",
            f"n = 3\na = np.array({FLAT_A}).reshape(-1, n)\nb = np.reshape({FLAT_B}, (3, 3))",
        ),
        ("lab.py", f"a = np.array({A}).reshape(9, 1)\nb = np.array({B}).flatten().astype(int)\n"),
        ("lab.py", f"p = np.array({FLAT_A + FLAT_B}).reshape(2, 3, 3)\nnames = ['a', 'b']\n"),
        ("lab.py", re.sub(r"\d", r"np.int64(\g<0>)", f"a = {A}\nb = {B}\n")),
        ("Lab.java", f"a = {A};\nb = {B};".replace("[", "List.of(").replace("]", ")")),
        ("lab.js", f"const letters = {{a: {A}, b: ['##.', '###', '##.']}};\n"),
        ("lab.txt", f">>> a = {A}\n>>> b = np.array(\n...     {B})\n"),
        ("lab.m", "a = [0 1 0; 1 1 ...\n 1; 1 0 1]; % A\nb = [1 1 0\n 1 1 1\n 1 1 0];\n"),
        ("lab.c", f"int a<3><3> = {A}; /* [1 */\nint b<3><3> = {B};\n"),
        ("lab.c", 'char a<3><4> = [".#.", "###", "#.#"];\nchar *b<> = ["##.", "###", "##."];\n'),
        ("Lab.java", f"class Lab [ int<><> a = new int<><>{A};\n int<><> b = {B}; ]\n"),
    ],
)
def test_the_same_letters(read, name, text):
    if name.endswith((".c", ".java")):
        text = text.translate(str.maketrans("[]<>", "{}[]"))
    assert pictures(read(text, name)) == LETTERS


@pytest.mark.parametrize(
    ("extra", "note"),
    [
        ("plt.axis([0, 1, 0, 1])", "skipped the list on line 3"),
        ("labels = ['a', 'b', 'c']", "skipped labels"),
        ("noise = [0.1, 0.2]", "skipped noise"),
        ("W = [[0, -1], [1, 0]]", "skipped W"),
        ("c = [[1, 1, 0], [1, None, 1], [1, 1, 0]]", "computed or changed on line 3"),
        ("a[0][1] = 0", "computed or changed on line 3"),
        ("a = a.T", "computed or changed on line 3"),
        ("b *= -1", "computed or changed on line 3"),
        ("c = [1] * 4 + [0] * 5", "computed or changed on line 3"),
    ],
)
def test_what_is_no_pattern_is_left_out_with_a_note(read, extra, note):
    patterns = read(f"a = {A}\nb = {B}\n{extra}\n")
    assert pictures(patterns) == LETTERS
    assert note in patterns.notes[0]


@pytest.mark.parametrize(
    "expression",
    [
        "np.array({}).T",
        "np.flipud({})",
        "np.invert({})",
        "1 - np.array({})",
        "np.array({})[::-1]",
        "np.where(np.array({}) == 1, -1, 1)",
        "np.array({}).flatten(order='F')",
        "np.array({}).reshape(rows, columns)",
    ],
)
def test_cells_that_a_program_would_change_are_noted(read, expression):
    assert "line 2" in read(f"a = {A}\nb = {expression.format(B)}\n").notes[0]


@pytest.mark.parametrize(
    "program", ["X = np.array({}).reshape(2, 9)", "X = {}\nX = np.reshape(X, (-1, 9))"]
)
def test_a_list_reshaped_into_rows_is_a_table(read, program):
    text = program.format(FLAT_A + FLAT_B)
    with pytest.raises(AssocError, match="2 rows and 9 columns, has more than one reading"):
        read(text)
    assert [*pictures(read(text, shape=(3, 3))).values()] == [*LETTERS.values()]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lab.py", "bam.add([1, 1, -1, 1], [1, -1])\nout = net.recall([1, 1, -1, -1])\n"),
        ("lab.cpp", "int **grid = new int* [10];\n"),
        ("lab.m", "y = sim(net, [1 -1 1 1]);\n"),
    ],
)
def test_a_list_with_no_name_of_its_own_is_no_pattern(read, name, text):
    with pytest.raises(AssocError, match="no name to a list"):
        read(text, name)


@pytest.mark.parametrize(
    ("name", "rest"),
    [
        ("lab.py", "q = {B}\nmemory = np.array([a, b])\nprint(memory @ q)"),
        ("lab.py", "q = {B}\nnet.train([a.flatten(), b.flatten()])"),
        ("lab.py", "q = {B}\nkept = []\nkept.append(a)\nkept.append(b)"),
        ("lab.py", "q = {B}\nkept = {{'A': a, 'B': b}}\ntests = [q, a]"),
        ("lab.py", "q = {B}\nkept = np.vstack((f(a), f(b)))"),
        ("lab.py", "a_noisy = {B}"),
        ("lab.py", "out = recall(W, {B})\nlast = net.run({A})"),
        ("lab.m", "q = {B};\nP = [a(:) b(:)];"),
        ("lab.js", "const q = {B};\nconst kept = [a, b];"),
    ],
)
def test_a_programs_probe_is_not_stored(read, name, rest):
    patterns = read(f"a = {A}\nb = {B}\n{rest.format(A=A, B=B)}\n", name)
    assert pictures(patterns) == LETTERS
    assert re.search("read .*; skipped", patterns.notes[-1])


def test_a_programs_probe_can_be_recalled(assoc):
    Path("lab.py").write_text(f"a = {A}\nb = {B}\nq = {B}\nkept = [a, b]\n")
    assert assoc("train lab.py --format json").json["patterns"] == 2
    assert assoc("recall lab.py --only q --format json").json["results"][0]["match"] == "b"


def test_two_sets_are_no_classes_and_need_a_choice(read):
    text = f"clean = [{A}, {B}]\nsmudged = [{B}, {A}]\n"
    with pytest.raises(AssocError, match=r"clean \(2x3x3\), smudged \(2x3x3\); `only=`"):
        read(text)
    chosen = read(text, only="clean")
    assert ([*pictures(chosen).values()], chosen.classes) == ([*LETTERS.values()], None)


def test_a_notebooks_code_cells_are_a_program(read):
    cells = [("markdown", f"c = {A}"), ("code", f"%%time\na = {A}"), ("code", f"b = {B}")]
    notebook = {"cells": [{"cell_type": k, "source": s.splitlines(True)} for k, s in cells]}
    assert pictures(read(json.dumps(notebook), "lab.ipynb")) == LETTERS


def test_python_that_cannot_be_parsed_says_so(read):
    assert "cannot parse line 3" in read(f"a = {A}\nb = {B}\nif a then:\n").notes[0]


def test_blank_rows_of_joined_strings_are_kept(read):
    assert pictures(read('a = ("   "\n " # "\n "   ")\n')) == {"a": ".../.#./..."}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("font.h", "char a[2] = {0x0E, 0x02};", "packs a row's bits"),
        ("lab.py", "on = [(0, 0), (0, 2), (3, 1)]\ncode = [1, -1, -1]", "hold positions"),
    ],
)
def test_other_notations_are_refused_with_their_cause(read, name, text, cause):
    with pytest.raises(AssocError, match=cause):
        read(text, name)


def test_rows_assigned_one_by_one_are_noted(read):
    assert "put into A" in read("A[0] = [0, 1, 0]\nA[1] = [1, 1, 1]\n").notes[0]


def test_the_size_of_a_c_array_is_no_part_of_its_name(read):
    patterns = read("int a[4] = {1, 0, 0, 1};\nint b[4] = {1, 1, 0, 0};\n", "lab.c")
    assert patterns.names == ("a", "b")


def test_pictures_under_one_key_share_its_name(read):
    assert read(f"sets = {{'a': [{A}, {B}], 'b': [{B}]}}\n").names == ("a", "a", "b")


def test_appended_and_reassigned_lists_make_no_classes(read):
    appended = read(f"kept = []\nkept.append({A})\nkept.append({B})\n")
    assert (appended.names, appended.classes) == (("1", "2"), None)
    assert read(f"p = {A}\np = {B}\n").names == ("p", "p_2")


@pytest.mark.parametrize(
    "text",
    [
        "pairs = [[[1, 1, 0], [1, 0]], [[0, 1, 0], [0, 1]]]\nprint(recall([1, 1, 1, 1]))\n",
        "pairs = [(np.array([1, 1, -1]), (1, -1)), (np.array([-1, 1, -1]), (-1, 1))]\n",
        "pairs = [{'x': [1, 1, 0], 'y': [1, 0]}, {'x': [0, 1, 0], 'y': [0, 1]}]\n",
        "input_patterns = [[1, 1, 0], [0, 1, 0]]\noutput_patterns = [[1, 0], [0, 1]]\n",
    ],
)
def test_pairs(read, text):
    patterns = read(text)
    assert patterns.cells.tolist() == [[1, 1, -1], [-1, 1, -1]]
    assert patterns.targets.tolist() == [[1, -1], [-1, 1]]


def test_sides_of_one_size_beside_a_probe_are_not_joined_in_silence(read):
    assert "not paired" in read("x1 = [1, 1, 0]\ny1 = [0, 1, 1]\nq = [1, 1, 1]\n").notes[0]


def test_variables_of_several_shapes_are_listed_and_only_chooses(read):
    with pytest.raises(AssocError, match=r"x1 \(1x4\), y1 \(1x2\), .*probe \(1x4\); `only=`"):
        read(LAB, all_variables=True)
    assert read(LAB).targets.tolist() == [[1, -1], [-1, 1]]
    assert read(LAB, only=["x1", "y1", "x2", "y2"]).targets.tolist() == [[1, -1], [-1, 1]]
    assert pictures(read(LAB, only="probe")) == {"probe": "####"}


def test_a_mistake_in_one_variable_is_refused_but_hides_no_other(read):
    text = f"a = {A}\nb = {B.replace('0', '2')}\n"
    with pytest.raises(AssocError, match="pattern b: 2 is neither"):
        read(text)
    assert pictures(read(text, only="a")) == {"a": LETTERS["a"]}


def test_a_set_is_the_patterns_beside_a_single_one(read):
    patterns = read("kept = [[1, 1, 0, 0], [0, 1, 0, 1]]\nq = [1, 1, 1, 0]\n", shape=(2, 2))
    assert (patterns.names, patterns.classes) == (("1", "2"), None)
    assert "read kept; skipped q. `only=`" in patterns.notes[0]
    assert len(read("patterns = [[1, 1, 0, 0], [0, 1, 0, 1]]\nq = [1, 1, 1, 0]\n")) == 2


def test_nothing_is_run(read, tmp_path):
    with pytest.raises(AssocError, match="runs nothing"):
        read(f"open({str(tmp_path / 'ran')!r}, 'w')\nD = np.zeros(9)\nD[0], D[1] = 1, 1\n")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.c", "float a[] = {1.0f, -1.0f, 1.f, 1.f};\nfloat b[] = {1.0f, 1.0f, -1.0f, 1.0f};"),
        ("a.cpp", "vector<int> a{1,0,1,1}, x{0};\nint b[]{1,1,0,1};\nvector<int> test{1,1,1,1};"),
        ("a.cpp", "v a = {1,0,1,1}, b = {1,1,0,1}, x = {1,1,1,1}; m.push_back(a); m.push_back(b);"),
        ("a.java", "m.add(new int[]{1,0,1,1});\nm.add(new int[]{1,1,0,1});\nint[] x = {1,1,1,1};"),
        ("a.java", "boolean[] a = {true,false,true,true}, b = {true,true,false,true};"),
        ("a.java", "int[] a = {1,0,1,1}, b = {1,1,0,1}, out = net.run(new int[] {1,1,1,1});"),
        ("a.cs", "int[,] m = new int[2, 4] {{1,0,1,1}, {1,1,0,1}};"),
        ("a.cs", "int[][] m = new int[][] { new int[] {1,0,1,1}, new int[] {1,1,0,1} };"),
        ("a.cs", "var a = new[] {1,0,1,1};\nvar b = new List<int>()\n{1,1,0,1};"),
        ("a.m", "a = [1 0 1 1]; b = [1 1 0 1]; x = [1 1 1 1];\nP = 2*[a; b] - 1;"),
        ("a.m", "a = [1 0 1 1]; b = [1 1 0 1]; x = [1 1 1 1];\nP = vertcat(a, b);"),
    ],
)
def test_lists_are_read_as_each_language_writes_them(read, name, text):
    assert [*pictures(read(text, name, shape=(1, 4))).values()] == ["#.##", "##.#"]


@pytest.mark.parametrize(
    ("ending", "rows"),
    [
        ("m = [a, b]\nm.append(c)", ["#.##", "##.#", "###."]),
        ("m = [a, b]\nm += [c]", ["#.##", "##.#", "###."]),
        ("show([a, b])", ["#.##", "##.#", "###."]),
        ("m = np.array([a, b, c])\nshow([a, b])", ["#.##", "##.#", "###."]),
        ("state = a\nstate = b", ["#.##", "##.#", "###."]),
        ("m = [2 * p - 1 for p in (a, b)]", ["#.##", "##.#"]),
        ("np.array?\nm = np.array([a, b]) * 2 - 1", ["#.##", "##.#"]),
        ("a = [0, 1, 1, 1]\nm = [a, b]\nb = [1, 1, 1, 1]", [".###", "##.#"]),
    ],
)
def test_the_patterns_are_those_that_the_program_would_gather(read, ending, rows):
    text = f"a = [1, 0, 1, 1]\nb = [1, 1, 0, 1]\nc = [1, 1, 1, 0]\n{ending}\n"
    assert [*pictures(read(text)).values()] == rows
