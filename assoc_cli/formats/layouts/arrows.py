"""A BAM's pairs, one to a line: `A: 1 0 1 -> 1 0`."""

import re

from .fields import is_blank, plain
from .lines import COMMENT
from .reading import Reading
from .tree import Tree, located

_ARROW = r"(?:<?[-=]{1,2}>|[→↔⇒⇔])"
_SIDE = r"[(\[]?[ ]*+([-+]?[\d?](?:[\d?.,;+ \t]|-(?!-?>))*+)[)\]]?"
_PAIR = re.compile(
    rf"\s*+(?:([^:=]{{1,80}})[:=]|([^\W\d]\w*+)[\s,;])?\s*+{_SIDE}\s*+{_ARROW}\s*+{_SIDE}[\s,;]*+"
)


def has_arrows(opening: str) -> bool:
    lines = plain(opening).split("\n")
    return any(_PAIR.fullmatch(line) for line in lines if not COMMENT.match(line))


def arrow_tree(text: str, reading: Reading) -> Tree:
    pairs: list[Tree] = []
    for number, line in enumerate(plain(text).split("\n"), 1):
        if is_blank(line) or COMMENT.match(line):
            continue
        if pair := _PAIR.fullmatch(line):
            name = (pair[1] or pair[2] or "").strip() or None
            bitmap, target = (located(side.strip(), number) for side in (pair[3], pair[4]))
            pairs.append({"name": name, "bitmap": bitmap, "target": target})
        elif pairs or len(re.findall(r"\b[01]+\b", line)) > 1 or not re.search(r"[^\W\d]{2}", line):
            raise reading.error(
                "other lines are pairs, and this one is not. Write each as `1 0 1 -> 1 0`, "
                "or with a name as `A: 1 0 1 -> 1 0`.",
                number,
            )
    return pairs
