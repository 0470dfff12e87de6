"""Lists as Python, NumPy and MATLAB write them, one after another: `x1 = [[1, -1], [-1, 1]]`."""

import re

from .reading import Reading
from .tree import Tree, located

BRACKETED = re.compile(
    r"^[ \t]*(?:\w[\w ]{0,80}=[ \t]*)?(?:[\w.]{1,30}\()?\[[\s\[]{0,400}[-+−]?\d[\d.]*[\s,;]", re.M
)

_MAX_DEPTH = 3
_ASSIGNED = re.compile(r"(\w[\w ]{0,80}?)\s*(?:[=:]\s*(?:[\w.]{1,30}\()?)?\s*\Z")
_COMMENT = re.compile(r"(?:#|%|//).*")


def bracket_tree(text: str, reading: Reading) -> Tree:
    """The one list in the text, or a list of them, with the name that stands before each."""
    found: list[tuple[str | None, Tree]] = []
    opened: list[list[Tree]] = []
    name, line, position = None, 1, 0
    text = _COMMENT.sub("", text)
    for bracket in re.finditer(r"[\[\]]|\Z", text):
        between = text[position : bracket.start()]
        if not opened:
            name = _name(between, line, reading)
        elif bracket[0] == "]" and not opened[-1]:
            opened[-1] += _cells(between, line, is_inner=len(opened) > 1)
        elif between.strip(",; \t\n"):
            raise reading.error("cells stand outside a row's brackets. Check the brackets.", line)
        line += between.count("\n")
        position = bracket.end()
        if bracket[0] == "[" and len(opened) < _MAX_DEPTH:
            opened.append([])
        elif bracket[0] == "]" and len(opened) > 1:
            opened[-2].append(opened.pop())
        elif bracket[0] == "]" and opened:
            found.append((name, opened.pop()))
        elif bracket[0] or opened:
            raise reading.error("the brackets do not match, or nest too deeply. Check them.", line)

    if len(found) == 1:
        name, value = found[0]
        is_picture = (
            name
            and len(name) <= 2
            and value
            and not (isinstance(value[0], list) and value[0] and isinstance(value[0][0], list))
        )
        return {name: value} if is_picture else value
    if any(name for name, _ in found[1:]):
        return [{"name": name, "bitmap": value} for name, value in found]
    return [value for _, value in found]


def _name(between: str, line: int, reading: Reading) -> str | None:
    if re.search(r"^[-+]?[01][\s,;]+[-+]?[01]\b", between, re.M):
        raise reading.error(
            "cells stand outside the brackets. Put every pattern in brackets.", line
        )
    last = between.rstrip().rpartition("\n")[2][-200:]
    match = _ASSIGNED.search(last)
    return match[1] if match else None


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
