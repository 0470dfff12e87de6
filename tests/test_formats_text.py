"""Text files and tables: many ways to write the same three glyphs, and the ways to get it wrong."""

import pytest

from assoc_cli import random_patterns
from assoc_cli.errors import AssocError
from assoc_cli.formats.read import read_patterns
from assoc_cli.patterns import row_strings

GLYPHS = {
    "T": ["#####", "..#..", "..#..", "..#.."],
    "X": ["#...#", ".#.#.", ".###.", "#...#"],
    "1": [".##..", "..#..", "..#..", ".###."],
}
NAMES = tuple(GLYPHS)
VARIABLES = tuple(f"_{name}" for name in NAMES)
UNNAMED = (None,) * 3
SHAPE = {"shape": (4, 5)}


def spell(row, on="#", off=".", gap=""):
    return gap.join(on if cell == "#" else off for cell in row)


def blocks(*symbols, name="", between="\n", edit=str):
    """The glyphs one under another, with `name` as the template of a line above each."""
    return between.join(
        name.format(key) + "".join(edit(spell(row, *symbols)) + "\n" for row in rows)
        for key, rows in GLYPHS.items()
    )


def records(template, *symbols):
    """A line for each glyph."""
    return "".join(
        template.format(cells=spell("".join(rows), *symbols), name=key, index=index) + "\n"
        for index, (key, rows) in enumerate(GLYPHS.items())
    )


def headings(template, gap=","):
    return gap.join(template.format(column) for column in range(20))


def nested(template):
    return "".join(
        template.format(key, [[1 if cell == "#" else -1 for cell in row] for row in rows])
        for key, rows in GLYPHS.items()
    )


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "set.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_patterns(path, **options)

    return read


def bitmaps(patterns):
    return [row_strings(cells, patterns.shape) for cells in patterns.cells]


SYMBOLS = [
    ("#", "."), ("#", " "), ("*", " "), ("*", "."), ("X", "."), ("X", " "), ("X", "-"), ("x", "_"),
    ("1", "0"), ("1", " "), ("1", "-1"), ("+", "-"), ("█", "·"), ("█", " "), ("⬛", "⬜"),
    ("#", ".", " "), ("+", "-", " "), ("1", "0", " "), ("1", "0", ","), ("+1", "-1", " "),
    ("1", "−1", "\t"), (" 1", "-1"), ("1.0", "-1.0", ", "), ("1,0", "-1,0", ";"), ("X", "", ","),
    ('"1"', '"0"', ","), ("TRUE", "FALSE", ","), ("1", "0", " | "),
]  # fmt: skip


@pytest.mark.parametrize("symbols", SYMBOLS, ids=str)
@pytest.mark.parametrize("edit", [str, str.rstrip])
@pytest.mark.parametrize(
    ("layout", "labels"),
    [
        ({}, UNNAMED),
        ({"between": "=\n"}, UNNAMED),
        ({"between": "\n------------\n\n"}, UNNAMED),
        ({"name": "{}\n"}, NAMES),
        ({"name": "{}:\n", "between": ""}, NAMES),
        ({"name": "=== {} ===\n"}, NAMES),
        ({"name": "# Pattern {}\n"}, tuple(f"Pattern {name}" for name in NAMES)),
    ],
    ids=str,
)
def test_any_symbols_in_any_layout(read, symbols, edit, layout, labels):
    patterns = read(blocks(*symbols, edit=edit, **layout))
    assert (bitmaps(patterns), patterns.labels) == (list(GLYPHS.values()), labels)


SAME_GLYPHS = {
    "title": ("Lab 2: my letters\n" + blocks(), {}, UNNAMED),
    "title and names": ("\ufeffLab 2\nby me\n\n" + blocks(name="{}\n"), {}, NAMES),
    "names apart": (blocks(name="{}\n\n"), {}, NAMES),
    "names, no gaps": (blocks("1", "0", " ", name="{}\n", between=""), {}, NAMES),
    "old Mac line ends": (blocks().replace("\n", "\r"), {}, UNNAMED),
    "indented": (blocks(edit="\t{}  ".format), {}, UNNAMED),
    "framed": (blocks(edit="|{}|".format), {}, UNNAMED),
    "framed spaces": (blocks("#", " ", edit="|{}|".format), {}, UNNAMED),
    "size header": ("4 5 3\n" + blocks(), {}, UNNAMED),
    "width first": ("5x4\n\n" + blocks(), {}, UNNAMED),
    "count first": ("3 4 5\n" + blocks("1", "0", " ", between=""), {}, UNNAMED),
    "sizes on their own lines": ("4\n5\n3\n" + blocks(), {}, UNNAMED),
    "a size above each": (blocks(name="4 5\n"), {}, UNNAMED),
    "other ink": (blocks("o", "."), {"ink": "o"}, UNNAMED),
    "X and O": (blocks("X", "O", name="{}\n"), {"ink": "X"}, NAMES),
    "inverted": (blocks("-1", "1", " "), {"ink": "-1"}, UNNAMED),
    "grey levels": (blocks("255", "0", ","), {"ink": "255"}, UNNAMED),
    "UTF-16": (blocks().encode("utf-16"), {"encoding": "utf-16"}, UNNAMED),
    "stacked": (blocks("*", " ", between=""), SHAPE, UNNAMED),
    "row each": (records("{cells}", "1", "-1", ","), SHAPE, UNNAMED),
    "probe rows": (records("{cells}", "1", "0"), {"like": random_patterns(1, (4, 5))}, UNNAMED),
    "savetxt": ("# set\n" + records("{cells}", "1.00e+00", "-1.00e+00", " "), SHAPE, UNNAMED),
    "one line": (records("{cells}", "1", "0", ",").replace("\n", ","), SHAPE, UNNAMED),
    "one column": (records("{cells}", "1", "-1", "\n"), SHAPE, UNNAMED),
    "name first": (records("{name},{cells}", "1", "0", ","), SHAPE, NAMES),
    "name last": (records("{cells} {name}", "1", "-1", " "), SHAPE, NAMES),
    "name and colon": (records("{name}: {cells}", "1", "-1", ", "), SHAPE, NAMES),
    "name and packed": (records("{name} {cells}", "1", "0"), SHAPE, NAMES),
    "header": (headings("p{}") + "\n" + records("{cells}", "1", "0", ","), SHAPE, UNNAMED),
    "data frame": (
        f",{headings('{}')}\n" + records("{index},{cells}", "1", "0", ","), SHAPE, UNNAMED,
    ),
    "index and label": (
        f",{headings('px{}')},буква\n" + records("{index},{cells},{name}", "1", "0", ","),
        SHAPE, NAMES,
    ),
    "R": (
        headings('"V{}"', " ") + "\n" + records('"{name}" {cells}', "1", "0", " "), SHAPE, NAMES,
    ),
    "spreadsheet": (
        f"Lab 2;;;\n;;;\nName;{headings('p{}', ';')};\n"
        + records("{name};{cells};\n;;;", "1", "0", ";") + "Exported today;;;\n",
        SHAPE, NAMES,
    ),
    "Markdown": (
        f"|name|{headings('p{}', '|')}|\n{'|---' * 21}|\n"
        + records("|{name}|{cells}|", "1", "0", "|"),
        SHAPE, NAMES,
    ),
    "fenced sheet": (f"```\n{blocks('1', '', ';', between='')}```\n", SHAPE, UNNAMED),
    "no units": (
        f"name,{headings('p{}')}\n{',-' * 20}\n" + records("{name},{cells}", "1", "-1", ","),
        SHAPE, NAMES,
    ),
    "fenced": (f"```text\n{blocks()}```\n", {}, UNNAMED),
    "spaces added": (blocks("*", " ", name="{}\n").replace("\n", "  \n"), {}, NAMES),
    "Python": (nested("{} = np.array({})\n"), {}, NAMES),
    "NumPy": (nested("{1}\n").replace("], ", "]\n ").replace(",", ""), {}, UNNAMED),
    "MATLAB": (
        nested("{} = {};\n").replace("], [", "; ").replace("[[", "[").replace("]]", "]"), {}, NAMES,
    ),
    "C": (
        nested("int _{}<> = {};\n").translate(str.maketrans("[]<>", "{}[]")), {}, VARIABLES,
    ),
    "tuples": (records("({cells}),", "1", "-1", ", "), SHAPE, UNNAMED),
    "banner": ("############\n# my glyphs #\n############\n\n" + blocks(), {}, UNNAMED),
    "captions": (
        "".join("\n".join([*rows, key, "\n"]) for key, rows in GLYPHS.items()), {}, NAMES,
    ),
    "title and captions": (
        "Lab 2\n" + "".join("\n".join([*rows, key, "\n"]) for key, rows in GLYPHS.items()),
        {}, NAMES,
    ),
    "named tuples": (records("{name} = ({cells})", "1", "\u22121", ", "), SHAPE, NAMES),
    "numbered lines": (records("{index}: {cells}", "1", "0", " "), SHAPE, ("0", "1", "2")),
    "Excel's sep": ("sep=;\n" + blocks("1", "0", ";", between="\n"), {}, UNNAMED),
    "Python strings": (blocks(name='_{} = """\n', between='"""\n') + '"""\n', {}, VARIABLES),
    "Python rows": (
        blocks(name="_{} = [\n", between="]\n", edit=' "{}",'.format) + "]",
        {}, VARIABLES,
    ),
    "lists": (records("[{cells}]", "1", "-1", ", "), SHAPE, UNNAMED),
}  # fmt: skip


@pytest.mark.parametrize("case", SAME_GLYPHS)
def test_the_same_glyphs(read, case):
    text, options, labels = SAME_GLYPHS[case]
    patterns = read(text, **options)
    assert (bitmaps(patterns), patterns.labels) == (list(GLYPHS.values()), labels)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("i\n #\n\n #\n #\n\nL\n#\n#\n#\n##\n", {}, [".#/../.#/.#", "#./#./#./##"]),
        ("a\n\n##\n##\n\nb\n#\n##\n##\n", {}, ["../##/##", "#./##/##"]),
        ("  \n##\n# \n\n# \n  \n##\n", {}, ["../##/#.", "#./../##"]),
        ("#\n#\n##\n", {"like": random_patterns(1, (4, 3))}, ["#../#../##./..."]),
        (" #\n\n #\n", {"shape": (3, 3)}, [".#./.../.#."]),
        ("X\nX\nXXX\n\nX\nXX\nXXX\n", {}, ["#../#../###", "#../##./###"]),
        ("  ***\n* ***\n** *\n ***\n", {}, ["..###/#.###/##.#./.###."]),
        ("##-\n---\n-##\n", {}, ["##./.../.##"]),
        ("####\n....\n....\n", {}, ["####/..../...."]),
        ("#.\n##\n\n**\n.*\n", {}, ["#./##", "##/.#"]),
        ("p1,p10,p2,name\n1,1,0,A\n", {}, ["#.#"]),
        ("A\n.O.\nOOO\n\nO\nOOO\nO.O\n", {"ink": "O"}, [".#./###", "###/#.#"]),
        ("0: 1 0 1\n1: 1 1 0\n", {}, ["#.#", "##."]),
        ("pat01\n10001\n\npat02\n11011\n", {}, ["#...#", "##.##"]),
        ("O1O:\n101\n111\n", {}, ["#.#/###"]),
        ("sep=;\n1;0;1\n", {}, ["#.#"]),
        ("+ + +\n- - -\n", {"shape": (1, 3)}, ["###", "..."]),
        ("1 1 1\n0 0 0\n", {"shape": (1, 3)}, ["###", "..."]),
        ("4 2\n1 0 0 1\n1 1 0 0\n", {"shape": (2, 2)}, ["#./.#", "##/.."]),
        ("name,a1,a2,b1,b2,c1,c2\nA,1,0,1,0,1,1\n", {}, ["#.#.##"]),
        ("A[] = {1, 0, 1};\nE[] = {1, 1, 0};\n", {}, ["#.#", "##."]),
        ("1 1 1\n", {}, ["###"]),
        ("1 ? -1\n", {}, ["#?."]),
        ("1 0 -1\n", {"ink": "1"}, ["#.."]),
        ("#.\n.#\n##\n..\n", {"like": random_patterns(1, (2, 2))}, ["#./.#", "##/.."]),
        ("x1,x2,x3\n1,0,0\n0,1,0\n", {"shape": (2, 3)}, ["#../.#."]),
    ],
)
def test_small_cases(read, text, options, expected):
    assert ["/".join(rows) for rows in bitmaps(read(text, **options))] == expected


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        ("just words\n", {}, "no patterns"),
        ("1 0 1\n0 1 0\n", {}, "shape=.2, 3.. for one picture, .shape=.1, 3."),
        ("Data\n1,0,1\n0,1,0\n", {}, "shape=.2, 3."),
        ("101010\n111000\n", {}, "shape=.1, 6."),
        ("1 0 1\n0 1 0\n", {"shape": (2, 2)}, "cannot be cut"),
        ("1 0 1\n0 1 0\n", {"like": random_patterns(1, (3, 2))}, "the network's 3x2"),
        (blocks(), {"shape": (5, 4)}, "is 4x5, not 5x4"),
        (blocks(), {"shape": (2, 5)}, "is 4x5, not 2x5"),
        ("4 5 4\n" + blocks(), {}, "line 1: the size header says 4 5 4"),
        ("4 5 3\n" + records("{cells}", "1", "0", " "), {}, "shape=.4, 5.. or .shape=.5, 4."),
        ("1 5 4\n#\n  ##\n#  #\n  ##\n", {}, "line 1: the size header says 1 5 4"),
        ("#.o#\n#..#\n####\n", {}, "line 1: o is neither"),
        ("#..#\n####\n#.,#\n", {}, "line 3"),
        ("#..#\n#*.#\n", {}, r"line 2: \* and # would both be on"),
        ("0..0\n.00.\n", {}, "would both be off"),
        ("#.# ###\n.#. #.#\n", {}, "one under another"),
        ("# . #\n# o .\n# . #\n", {}, "line 2: o is neither"),
        ("1 0 -1\n", {}, "both 0 and -1"),
        ("2 1 -1\n1 1 -1\n1 1 1\n", {}, "line 1: 2 is neither"),
        ("1 -1 1\n1 0.5 1\n", {}, "line 2: 0.5 is neither"),
        ("011\n0110\n1001\n", {}, "line 1: this row has 3 cells"),
        ("101\n0110\n1001\n", {}, "line 1: this row has 3 cells"),
        ("11111101\n1011\n11101110\n1000\n", {}, "line 2: this row has 4 cells"),
        ("1,0,1\n1,,0\n", {}, "line 2: a cell is empty"),
        ("name,p1,p2,p3\nA,1,0,1\nB,1,0\nC,1,1,0\n", {}, "line 3"),
        ("name,p1,p2,p3\nA,1,0\nB,1,0,1\nC,1,1,0\n", {}, "line 2"),
        ("name,p1,p2,p3\nA,1,0,1\nB,,,\nC,1,1,0\n", {}, "line 3"),
        ("name,p1,p2,p3\nA,1,1,(1)\n", {}, "line 2.* is neither"),
        ("name,r1c1,r1c2,r2c1\nA,1,0,1\n", {}, "missing column"),
        ("A 1,-1,1\nB -1,1,1\n", {}, "may be a cell"),
        ("O1O\n101\n111\n", {}, "line 1: O is neither.*ink=.*colon"),
        ("A\nooo\n...\n\nB\n...\nooo\n", {}, "line 2: o is neither"),
        ("X,O,O\nX,O,O\nX,X,X\n", {}, "O is neither"),
        ("X,X,X,X\nO,X,X,X\nO,X,X,X\n", {}, "O is neither"),
        (".#. A\n###\n\n##. B\n###\n", {}, "line 1: .#. looks like a row"),
        ("A\n#.\n##\nbold\n\nB\n.#\n##\n", {}, "line 4: bold is neither a row"),
        ("#.\n##\nL\n\n.#\n##\n", {}, "line 3: L is neither .* above its picture"),
        ("a = [1, -1]\nb = -[1, 1]\n", {}, "line 2: .*minus sign"),
        ("a = (1, -1, 1)\nb = (2, 1, 1)\n", {}, "pattern b: 2 is neither"),
        ("pixel,A,B\n1,1,0\n2,0,1\n3,1,1\n", {}, "layout="),
        ("name,row,c1,c2\nA,1,1,0\nA,2,0,1\nB,1,1,1\nB,2,0,1\n", {}, "several rows"),
        ("[[1, 0], [0, 1]\n", {}, "brackets"),
        ("Ж\n#.\n".encode("cp1251"), {}, "line 1: not UTF-8.*encoding="),
        ("#.\n", {"encoding": "klingon"}, "not a text encoding"),
    ],
)
def test_refusals_name_their_cause(read, text, options, message):
    with pytest.raises(AssocError, match=message):
        read(text, **options)


@pytest.mark.parametrize("off", "oO~=:▒")
@pytest.mark.parametrize("on", "#*X1")
@pytest.mark.parametrize("gap", ["", " ", ","])
@pytest.mark.parametrize("name", ["", "{}\n"])
def test_an_unknown_background_is_refused(read, on, off, gap, name):
    with pytest.raises(AssocError, match="ink="):
        read(blocks(on, off, gap, name=name))


def test_what_was_assumed_is_noted(read):
    assert "1x1" not in read("1\n-1\n1\n").notes[0]
    assert "read as gaps" in read("x,x,x\n,,\nx,x,x\n").notes[0]
    assert "as rulers" in read("*__**_*\n___\n_**_*_*\n").notes[0]
    assert "padded" in read("#\n##\n").notes[0]
    assert "line 4 (the end)" in read("#.\n##\n\nthe end\n").notes[0]
    assert read(blocks(name="{}\n")).notes == ()


def test_a_lone_pattern_takes_its_own_name_or_else_its_files(read):
    assert read("Ж\n#.\n##\n").labels == ("Ж",)
    assert read("My title\n\n#.\n##\n").labels == ("set",)
