"""Lists as Python, MATLAB and C write them, one after another: `x1 = [[1, -1], [-1, 1]]`."""

import re
from collections.abc import Iterator

from .fields import plain
from .reading import Reading
from .tree import Tree, located

BRACKETED = re.compile(
    r"""^[ \t]*(?:\w[\w \[\]()]{0,80}=[-\d* \t]{0,20})?(?:[\w.]{1,30}\()?  # x = np.array(
    [\[{][\s\[{(]{0,400}[-+]?\d[\d.]*[\s,;]                     # [[1,
    |^[ \t]*\w[\w ()]{0,80}[=:][ \t]*\([\s(]{0,400}[-+]?[01][\s,;]  # x = (1,""",
    re.MULTILINE | re.VERBOSE,
)

_MAX_DEPTH = 3
_ASSIGNED = re.compile(r"(\w[\w ]{0,80}?)\s*(?:[=:][\s\d*]*(?:[\w.]{1,30}\()?)?\s*\Z")
_COMMENT_OR_SUBSCRIPT = re.compile(r"(?:#|%|//).*|(?<=\w)(?:\[\w*\])+(?=[ ]*=)")
_LOOSE_CELLS = re.compile(
    r"^[ \t]*[-+]?[01][ \t,;]+[-+]?[01]\b|\b[01](?:[ \t,;]+[-+]?[01]\b){2}", re.MULTILINE
)
# Parentheses around cells, but not those of a call such as reshape((1, 4)).
_TUPLE = re.compile(
    r"((?:^|[=:,\[]|(?<!\w)\(|array\()[ \t]*+)\(([\s\[]*+[-+]?[01]\b[-+\d.,;?\s\[\]]*+)\)",
    re.MULTILINE,
)
_NEGATED = re.compile(r"=[\s\d*]*-[\s\d*]*(?:[\w.]{1,30}\()?\Z")
_NUMBER_IN_NAME = re.compile(r"(?<=\w)\((\d+)\)(?=[ ]*=)")


def bracket_tree(text: str, reading: Reading) -> Tree:
    """The one list in the text, or a list of them, with the name that stands before each."""
    text = _COMMENT_OR_SUBSCRIPT.sub("", plain(text)).replace("{", "[").replace("}", "]")
    text = _NUMBER_IN_NAME.sub(r"\1", text)
    for _ in range(_MAX_DEPTH):
        text = _TUPLE.sub(r"\1[\2]", text)
    found = list(_lists(text, reading))
    if len(found) == 1:
        return found[0][1]  # Its name is as likely `patterns` or `X` as one picture's.
    if any(name for name, _ in found[1:]):
        return [{"name": name, "bitmap": value} for name, value in found]
    return [value for _, value in found]


def _lists(text: str, reading: Reading) -> Iterator[tuple[str | None, Tree]]:
    opened: list[list[Tree]] = []
    name, line, position = None, 1, 0
    for bracket in re.finditer(r"[\[\]]|\Z", text):
        between = text[position : bracket.start()]
        if opened and bracket[0] == "]" and not opened[-1]:
            opened[-1] += _cells(between, line, is_inner=len(opened) > 1)
        elif between.strip(",; \t\n") if opened else _LOOSE_CELLS.search(between):
            raise reading.error("cells stand outside a row's brackets. Check the brackets.", line)
        elif not opened:
            before = between.rstrip().rpartition("\n")[2][-200:]
            if _NEGATED.search(before):
                raise reading.error(
                    "a list has a minus sign before it. Write out its cells with their signs.",
                    line + between.count("\n"),
                )
            assigned = _ASSIGNED.search(before)
            name = assigned[1] if assigned else None
        line += between.count("\n")
        position = bracket.end()

        if bracket[0] == "[" and len(opened) < _MAX_DEPTH:
            opened.append([])
        elif bracket[0] == "]" and len(opened) > 1:
            opened[-2].append(opened.pop())
        elif bracket[0] == "]" and opened:
            yield name, opened.pop()
        elif bracket[0] or opened:
            raise reading.error("the brackets do not match, or nest too deeply. Check them.", line)


def _cells(text: str, line: int, *, is_inner: bool) -> list[Tree]:
    """A flat list, or rows where semicolons or evenly filled lines make them."""
    pieces = [text] if is_inner else text.split(";") if ";" in text else text.split("\n")
    rows = [cells for piece in pieces if (cells := piece.replace(",", " ").split())]
    if not rows:
        return []
    rows[0][0] = located(rows[0][0], line)
    if len(rows) > 1 and (";" in text or (len(set(map(len, rows))) == 1 and len(rows[0]) > 1)):
        return list(rows)
    return [cell for row in rows for cell in row]
