"""YAML pattern files as trees.

YAML takes # for a comment and drops leading spaces, and so can lose the cells of a drawing without
an error. Text to which that has happened is marked, and is refused if it is then read as cells.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import chain

import yaml

from ..yaml_nodes import compose, entries, line_of
from .source import Source
from .symbols import BACKGROUND
from .tree import Text, Tree, located

_ROW_AS_COMMENT = re.compile(r"(\s*)#[#.?\s]*")
_COMMENTED_OUT = (
    "there are cells missing: YAML takes an unquoted # for the start of a comment. "
    "Quote each row, or indent the rows in a | block."
)
_INDENT = "YAML drops the spaces that start a block, so write . for off, and indent rows evenly."

# The YAML parser is slow on numbers. So each list of them is replaced by a short stand-in before
# parsing, and is parsed by `json` instead.
_NUMBER = r"-?+(?:0|[1-9]\d{0,2}+)(?:\.\d++)?+"
_ROW = rf"\[\s*+{_NUMBER}(?:,\s*+{_NUMBER})*+\s*+\]"
_ITEM = rf"(?:{_NUMBER}|{_ROW})\n++"
_INNER_BLOCK = re.compile(rf"(?m)^( *+)- (- {_ITEM}(?:\1  - {_ITEM})++)")
_BLOCK = re.compile(rf"(?m)^( *+)(- {_ITEM}(?:\1- {_ITEM})++)")
_FLOW = re.compile(rf"\[\s*+{_ROW}(?:,\s*+{_ROW})*+\s*+\]|{_ROW}")
_STAND_IN = re.compile(r"(\ue000\d+)\s*\ue001")


def yaml_tree(text: str, source: Source) -> Tree:
    """Parse YAML into lists, mappings and `Text`."""
    lists: dict[str, str] = {}

    def stand_in(items: str) -> str:
        lists[key := f"\ue000{len(lists)}"] = items
        return key + "".join(re.findall(r"\n *", items)) + "\ue001"

    text = _INNER_BLOCK.sub(lambda run: _on_one_line(run, "[{}]".format), text)
    text = _BLOCK.sub(lambda run: _on_one_line(run, stand_in), text)
    text = _FLOW.sub(lambda found: f"[{stand_in(found[0][1:-1])}]", text)
    return _Converter(text, lists, source).tree(compose(text, source.where), -1)


def _on_one_line(run: re.Match[str], write: Callable[[str], str]) -> str:
    """Rewrite a run of `- item` lines as one, and keep the line count."""
    items = "".join(run[2][2:].replace("- ", ",").split())
    return f"{run[1]}- {write(items)}" + "\n" * run[0].count("\n")


class _Converter:
    """Turns YAML's nodes into a tree, and puts back the lists of numbers."""

    def __init__(self, text: str, lists: dict[str, str], source: Source) -> None:
        self.lines = [*re.split("[\n\x85\u2028\u2029]", text), "", ""]
        self.lists, self.source = lists, source
        self.margins: dict[int, int] = {}  # each block indent, with its first line

    def tree(self, node: yaml.Node | None, column: int) -> Tree:
        """Convert a node whose key starts in this column."""
        if isinstance(node, yaml.MappingNode):
            entries(node, self.source.where)
            return {self.text(key): self.tree(v, key.start_mark.column) for key, v in node.value}
        if isinstance(node, yaml.SequenceNode):
            return [*chain.from_iterable(self.items(child, column) for child in node.value)]
        return self.scalar(node, column) if isinstance(node, yaml.ScalarNode) else None

    def items(self, node: yaml.Node, column: int) -> list[Tree]:
        """Convert a list's item, or the numbers that it stands in for."""
        if isinstance(node, yaml.ScalarNode) and not node.style and _STAND_IN.fullmatch(node.value):
            with suppress(ValueError):
                return json.loads(f"[{self.text(node)}]")
        return [self.tree(node, column)]

    def text(self, node: yaml.ScalarNode) -> Text:
        typed = _STAND_IN.sub(lambda found: self.lists.get(found[1], found[0]), node.value)
        return located(typed, line_of(node) + (node.style == "|"))

    def scalar(self, node: yaml.ScalarNode, column: int) -> Text:
        text = self.text(node)
        end: Tree = node.end_mark
        rest, below = self.lines[end.line][end.column :], self.lines[end.line + 1]
        is_cut = _ROW_AS_COMMENT.fullmatch(rest) or _is_lost_row(below, text, column)
        is_joined = end.line >= line_of(node) and "\n" not in text.strip()
        if node.style == "|":
            text.fault = self.block_fault(text, end.line, _is_lost_row(rest, text, column), column)
        elif not node.style and (is_cut or not text):
            text.fault = _COMMENTED_OUT
        elif is_joined and node.style not in ("'", '"'):
            text.fault = "YAML joins these lines into one. Put | after the colon to keep the rows."
        return text

    def block_fault(self, block: Text, end: int, is_cut: bool, column: int) -> str:
        """Say how a | block lost cells, if it did: YAML takes its indent from its first row."""
        if not block.strip():
            return _COMMENTED_OUT
        if is_cut:
            return f"YAML drops line {end + 1} as a comment, as it is indented less. {_INDENT}"
        if any(off in block for off in BACKGROUND):
            return ""
        index, row = next(item for item in enumerate(block.split("\n")) if item[1].strip())
        margin = len(self.lines[block.line - 1 + index]) - len(row) - column
        self.margins.setdefault(margin, block.line)
        problem = f"this block is not indented like the one on line {min(self.margins.values())}."
        return f"{problem} {_INDENT}" if len(self.margins) > 1 else ""


def _is_lost_row(line: str, above: str, column: int) -> bool:
    """Tell whether a comment of # and . is indented as a row would be, or as wide as the rows."""
    comment = _ROW_AS_COMMENT.fullmatch(line)
    width = len(above.partition("\n")[0])
    return comment is not None and (len(comment[1]) > column or len(line.strip()) == width > 1)
