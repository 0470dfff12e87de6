"""Finding a BAM's pairs: written with arrows, or named as x1, y1, x2, y2 or as tables X and Y."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from ...errors import listed
from .fields import COMMENT, is_blank
from .source import Block, Source, excerpt
from .symbols import BACKGROUND, INK
from .tree import Tree, located

TARGET_WORD = r"targets?|out(?:put)?s?|labels?|class(?:es)?|desired|[yt]"

_AFFIX = r"(?:_?(?:train(?:ing)?|patterns?|vectors?|data|set)_?)?"
_INPUT_AND_TARGET = re.compile(
    rf"(?i){_AFFIX}(?:in(?:put)?s?|patterns?|data|[xsp]){_AFFIX} {_AFFIX}(?:{TARGET_WORD}){_AFFIX}"
)
_NUMBERED = re.compile(r"([^\W\d]+?)[ _]?(\d*)")
_A_AND_B_IN_TURN = re.compile(r"(?i)(?:a[ _]?\d+ b[ _]?\d+ ?)+")

_CELL = rf"[\d?{re.escape(INK + BACKGROUND.replace('-', ''))}]|-(?!-?>)"
_SIDE = rf"[(\[]?[ ]*+((?:{_CELL})(?:{_CELL}|[,; \t])*+)[)\]]?"
_ARROW_PAIR = re.compile(
    rf"\s*+(?:([^:=]{{1,80}})[:=]|(?![Xx_]+\b)([^\W\d]\w*+)[\s,;])?\s*+{_SIDE}\s*+(?:<?[-=]{{1,2}}>|[→↔⇒⇔])"
    rf"\s*+{_SIDE}[\s,;]*+"
)


def has_arrows(text: str) -> bool:
    """Tell whether any line is a pair with an arrow."""
    return any(map(_ARROW_PAIR.fullmatch, text.split("\n")))


def arrow_tree(text: str, source: Source) -> Tree:
    """Read a BAM's pairs, one to a line: `A: 1 0 1 -> 1 0`."""
    pairs: list[Tree] = []
    for at, line in enumerate(text.split("\n"), 1):
        is_title = (
            not pairs and re.search(r"[^\W\d]{2}", line) and not re.search(r"\b[01]\W+[01]", line)
        )
        if pair := _ARROW_PAIR.fullmatch(line):
            sides = {"bitmap": located(pair[3].strip(), at), "target": located(pair[4].strip(), at)}
            pairs.append({"name": (pair[1] or pair[2] or "").strip() or None, **sides})
        elif not (is_blank(line) or COMMENT.match(line) or is_title):
            raise source.error("this line is no pair. Write it as `A: 1 0 1 -> 1 0`.", at)
    return pairs


def pair_by_names(blocks: list[Block], source: Source) -> tuple[list[Block], list[Block]]:
    """Split the blocks into patterns and their targets, of which there may be none.

    If targets are not wanted, blocks that all have one shape are all patterns, whatever the names.
    """
    series = two_series(names := [block.name for block in blocks])
    are_alike = len({block.rows.shape for block in blocks}) == 1
    if not series and source.wants_targets and {"x1", "y1"} <= {b.variable for b in blocks}:
        source.note(f"x1 and y1 were not paired, as there are other names too.{source.choices}")
    if not series or source.has_explicit_names or (are_alike and not source.wants_targets):
        return blocks, []
    (first, own), (second, others) = series.items()
    xs = [blocks[position] for position in own.values()]
    ys = [blocks[others[number]] for number in own if number in others]
    are_tables = [b.name for b in (*xs, *ys)] == [first, second] and len(xs[0].rows) > 1
    if not (
        _pair_by_rows(xs[0], ys[0], source) if are_tables else _pair_by_numbers(xs, ys, [*series])
    ):
        if all(len(b.rows) == 1 for b in blocks) and _A_AND_B_IN_TURN.fullmatch(
            " ".join(map(str, names))
        ):
            problem = f"{names[0]} and {names[1]} may be two patterns, or a BAM's pair."
            raise source.error(f"{problem} Name pairs x1, y1, x2, y2..., or else all x1, x2, x3...")
        return blocks, []
    if 2 * len(ys) != len(blocks) or (are_tables and len(xs[0].rows) != len(ys[0].rows)):
        problem = f"{excerpt(first)} and {excerpt(second)} look like a BAM's two sides, but their"
        raise source.error(f"{problem} numbers differ. Give each pattern a target, or rename them.")
    for table in (block for block in blocks if are_tables and block.rows.ndim == 2):
        table.rows = table.rows[:, None]
        source.used.add("layout")
    x, y = (listed(dict.fromkeys(excerpt(block.name) for block in side), 3) for side in (xs, ys))
    verb = "read" if source.wants_targets else "left out"
    source.note(f"{verb} {y} as a BAM's targets for {x}.")
    is_repeated = len(xs) > 1 and xs[0].name == xs[1].name  # such as Input: above every one
    return [replace(block, name=None) for block in xs] if is_repeated else xs, ys


def two_series(names: Sequence[str | None]) -> dict[str, dict[str, int]]:
    """If the names form just two series, map each one's numbers to their positions, inputs first.

    >>> two_series(["y1", "x1", "y2", "x2"])
    {'x': {'1': 1, '2': 3}, 'y': {'1': 0, '2': 2}}
    """
    found: dict[str, dict[str, int]] = {}
    for position, name in enumerate(names):
        match = _NUMBERED.fullmatch(unicodedata.normalize("NFKC", name or ""))
        if not match or match[2] in (numbers := found.setdefault(match[1], {})) or len(found) > 2:
            return {}
        numbers[match[2] or f"#{len(numbers)}"] = position
    is_reversed = _INPUT_AND_TARGET.fullmatch(" ".join(reversed(found)))
    return {} if len(found) < 2 else dict(reversed(found.items())) if is_reversed else found


def _pair_by_rows(x: Block, y: Block, source: Source) -> bool:
    """Tell whether two tables pair row by row, rather than being pictures such as X and Y."""
    names, (height, width, *_) = f"{x.name} {y.name}", x.rows.shape
    is_named, are_letters = bool(_INPUT_AND_TARGET.fullmatch(names)), len(names) == 3
    if x.rows.shape != y.rows.shape:
        are_sides = is_named or (names == "A B" and x.form == "table")
        return are_sides and (height == len(y.rows) or not are_letters)
    is_per_row = source.layout in ("rows", "columns") or source.wanted_size == width
    is_set = is_per_row or x.rows.ndim == 3 or names.endswith("s")
    if not is_named or is_set or source.wanted or source.layout:
        return is_named and is_set
    fix = f"Give `shape={height, width}` for pictures, or `shape=(1, {width})` for a pair per row."
    doubt = f"{x.name} and {y.name} may be two pictures, or a BAM's two sides. {fix}"
    # Letters are not drawn wider than high, and a BAM holds fewer pairs than it has cells.
    if not are_letters or (height < width and x.form == "table"):
        raise source.error(doubt)
    source.note(f"{doubt} They were read as pictures.")
    return False


def _pair_by_numbers(xs: list[Block], ys: list[Block], stems: list[str]) -> bool:
    """Tell whether x1 pairs with y1 and so on, rather than being variants of two letters."""
    names, are_vectors = " ".join(stems), all(len(block.rows) == 1 for block in (*xs, *ys))
    is_numbered = xs[0].name not in stems
    are_letters = len(names) == 3 and not (names == "x y" and len(xs + ys) + is_numbered > 2)
    if _INPUT_AND_TARGET.fullmatch(names) and (not are_letters or (is_numbered and are_vectors)):
        return True
    differ = {block.rows.shape for block in xs}.isdisjoint(block.rows.shape for block in ys)
    # Two lone pictures that differ are more likely one with a row missing.
    return differ and is_numbered and len(xs) == len(ys) and (are_vectors or len(xs) > 1)
