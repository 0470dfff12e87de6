"""YAML, JSON, NumPy and image files; folders, stdin and the bundled sets; the limits."""

import io
import sys
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from assoc_cli import random_patterns
from assoc_cli.errors import AssocError
from assoc_cli.formats.read import read_patterns
from assoc_cli.patterns import row_strings

CORNER = np.array([[1, 0, 0], [1, 1, 0]], bool)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_patterns(name, **options)

    return read


def pictures(patterns):
    return ["/".join(row_strings(cells, patterns.shape)) for cells in patterns.cells]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def encoded(image, kind="PNG"):
    file = io.BytesIO()
    image.save(file, kind)
    return file.getvalue()


def painted(on, off, dtype=np.uint8):
    return Image.fromarray(np.array([off, on], dtype)[CORNER.astype(int)])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "no: |\n  #..\n  ##.\n"),
        ("a.yaml", "patterns:\n  # a remark\n  no: ['#..', '##.']\n  #####\n"),
        ("a.yaml", "no:\n- 100\n- 110\n"),
        ("a.yaml", "no: [[1, -1, -1], [1, 1, -1]]"),
        ("a.yaml", "shape: 2x3\nno: [1, 0, 0, 1, 1, 0]"),
        ("a.yaml", "title: Mine\npatterns:\n- name: no\n  bitmap: |\n    1 0 0\n    1 1 0\n"),
        ("a.yaml", "- no: [[true, false, false], [true, true, false]]"),
        ("no.yaml", "- '#..'\n- '##.'\n"),
        ("a.txt", "no: |\n  #..\n  ##.\n"),
        ("a.json", '{"no": [[1.0, 0, 0], [true, 1, false]]}'),
        ("a.json", '{"settings": {"seed": 0}, "patterns": [{"name": "no", "rows": [100, 110]}]}'),
        ("a.json", '{"name": "no", "rows": 2, "data": [[1, 0, 0], [1, 1, 0]]}'),
        ("no.json", "[[[1, 0, 0], [1, 1, 0]]]"),
    ],
)
def test_trees(read, name, text):
    patterns = read(name, text)
    assert (patterns.labels, pictures(patterns)) == (("no",), ["#../##."])


def test_rows_of_digits_are_not_numbers(read):
    assert pictures(read("a.yaml", "A: [0001, 0000, 0010]")) == ["...#/..../..#."]


def bomb():
    levels = (f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 12))
    return "l0: &l0 [1, 0]\n" + "".join(levels)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yaml", "A: [1, 0]\nB: [0, 1]\nA: [1, 1]", "line 1 and line 3"),
        ("a.json", '{"A": [1, 0],\n"B": {"A": 1},\n"A": [1, 1]}', "A is used twice"),
        ("a.yaml", "A:\n  - .#\n  - #.\n", "line 3.*Quote each row"),
        ("a.yaml", "A:\n  - . # .\n  - . # #\n", "Quote each row"),
        ("a.yaml", "A:\n  .#.\n  #.#\n", "Quote each row"),
        ("a.yaml", "A:\n  010\n  101\n", "joins these lines"),
        ("a.yaml", "A: |\n   #\n  # #\n", "drops line 3"),
        ("a.yaml", "A: |\n  # #\n  ###\nI: |\n   #\n   #\n", "not indented like"),
        ("a.yaml", "patterns:\n  A: ['#.']\nB: ['.#']", "line 3: B holds cells"),
        ("a.yaml", "A: {bitmap: '#.', traget: [1]}", "Did you mean target"),
        ("a.yaml", "A: {bitmap: '#.', target: [1]}\nB: '.#'", "pattern B: .* no target"),
        ("a.yaml", "A: |\n  #.\n  #o\n", "line 3, pattern A: o is neither"),
        ("a.yaml", "A: |\n  ###\n#.#\n", "drops line 3"),
        ("a.yaml", "A: [1]\n---\nB: [1]", "second YAML document"),
        ("a.yaml", "A: &a [*a]", "no anchor"),
        ("a.yaml", bomb(), "aliases expand"),
        ("a.yaml", "[" * 40 + "]" * 40, "nested deeper"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"A": [1, 0]\n"B": [0, 1]}', "line 2: not valid JSON"),
        ("a.json", '{"set": {"A": [[1, 0], [0, 1]], "B": [[1, 2], [0, 1]]}}', "B: 2 is neither"),
        ("a.json", "[[1, 0], [0, 1]]", "shape=.2, 2."),
        ("a.npy", npy(np.array([{}])), "holds pickled objects"),
        ("a.npy", npy(np.array([1, 0.5])), "0.5 is neither.*cutoff="),
        ("a.npy", npy(np.ones(4)).replace(b"(4,), }    ", b"(99999,), }"), "not as long as"),
        ("a.npy", b"junk", "damaged"),
        ("a.png", b"junk", "damaged"),
        ("a.pbm", b"P4 9000 9000 ", "limit"),
        ("a.pbm", b"P4 90000 90000 ", "limit"),
        ("a.txt", "#" * 50_000 + "\n#" * 50_000, "limit"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_refusals_name_their_cause(read, name, content, message):
    with pytest.raises(AssocError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    "array", [CORNER[None], np.where(CORNER, 1.0, -1.0).ravel(), np.asfortranarray(CORNER, ">i4")]
)
def test_arrays(read, array):
    assert pictures(read("a.npy", npy(array), shape=(2, 3))) == ["#../##."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pbm", b"P1\n# remark\n3 2\n1 0 0\n1 1 0\n"),
        ("a.xbm", b"#define a_width 3\n#define a_height 2\nchar a_bits[] = {\n0x01, 0x03};\n"),
        ("a.png", encoded(painted(150, 220))),
        ("a.png", encoded(painted(9000, 60000, np.uint16))),
        ("a.png", encoded(painted((0, 0, 0, 255), (0, 0, 0, 0)))),
        ("a.png", encoded(painted((255, 255, 255, 255), (0, 0, 0, 0)))),
        ("a.gif", encoded(painted((200, 0, 0), (255, 255, 255)), "GIF")),
    ],
    ids=lambda value: ascii(value[:8]),
)
def test_images(read, name, content):
    patterns = read(name, content)
    assert (patterns.labels, pictures(patterns)) == (("a",), ["#../##."])


def test_only_the_users_shape_resizes_an_image(read):
    large = encoded(painted(255, 0).resize((30, 20), Image.Resampling.NEAREST))
    assert pictures(read("a.png", large, shape=(2, 3), ink="white")) == ["#../##."]
    assert read("a.png", large, like=random_patterns(1, (2, 3))).shape == (20, 30)


def test_a_folder_is_read_in_natural_order(tmp_path):
    for name in ("10.txt", "2.txt", ".hidden", "README.md"):
        (tmp_path / name).write_text("#.\n.#\n")
    assert read_patterns(tmp_path).labels == ("2", "10")
    (tmp_path / "3.txt").write_text("#..\n")
    with pytest.raises(AssocError, match=r"3.txt: its patterns are 1x3, but .*2.txt are 2x2"):
        read_patterns(tmp_path)


def test_stdin_gives_no_name(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"#.\n.#\n")))
    patterns = read_patterns("-")
    assert (patterns.source, patterns.labels) == ("stdin", (None,))


def test_a_file_here_comes_before_a_bundled_set(read):
    assert read_patterns("letters").source == "letters.yaml (bundled)"
    assert read("letters.yaml", "Q: '#.'").source == "letters.yaml"
    with pytest.raises(AssocError, match=r"Did you mean digits\.yaml"):
        read_patterns("digit.yaml")
    with pytest.raises(AssocError, match="no such file"):
        read_patterns("./digits.yaml")


def test_the_file_size_limit(tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(256 * 2**20 + 1)
    with pytest.raises(AssocError, match="larger than the limit of 256 MiB"):
        read_patterns("a.txt")


@pytest.mark.parametrize(
    ("name", "characters"),
    [
        ("alphabet", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
        ("cyrillic", "АБВГДЕЁЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯ"),
        ("digits", "0123456789"),
    ],
)
def test_bundled_sets_have_no_near_twins(name, characters):
    patterns = read_patterns(name)
    assert (patterns.labels, patterns.shape, patterns.notes) == (tuple(characters), (10, 7), ())
    assert min(np.sum(a != b) for a, b in combinations(patterns.cells, 2)) >= 12


def test_the_bundled_letters_are_stable_under_hebbs_rule():
    letters = read_patterns("letters")
    x, y = letters.cells.astype(int), letters.targets.astype(int)
    assert y.tolist() == [[1, -1, -1], [-1, 1, -1], [-1, -1, 1]]
    hopfield, bam = x.T @ x - 3 * np.eye(70), x.T @ y
    assert min((x @ hopfield * x).min(), (x @ bam * y).min(), (y @ bam.T * x).min()) > 0
