"""Which class was taken for which, as a table, under a list of the probes that were mistaken."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from ...arrays import NONE, Integers
from ...errors import counted
from ...recall.result import Recall
from ..page import BAD, FAINT, GOOD, Page, percent
from ..report import Record
from .overview import show_probes

NO_CLASS, OTHERS = "(none)", "(others)"
CORNER = "expected \\ found"
MOST_CLASSES, WORST_CLASSES = 100, 15  # With over 100 classes, only the 15 worst are shown.
FEW_PROBES = 20  # up to this many are all listed, and not only the mistakes
MOST_MISTAKES, MOST_PAIRS = 10, 20

Counts = Mapping[str, Mapping[str | None, int]]


class Confusion(NamedTuple):
    """Counts with a row for each expected class, and a column for each of those and any other."""

    expected: Sequence[str]
    found: Sequence[str]
    counts: Integers

    @classmethod
    def of(cls, result: Recall) -> "Confusion":
        """Tabulate the classes, or if they are very many, those with the most mistakes."""
        table: Counts = result.confusion
        known = list(dict.fromkeys([*(result.network.patterns.classes or ()), *table]))
        if all(name.isdecimal() for name in known):
            known.sort(key=lambda name: (len(name), name))
        rows = [name for name in known if name in table]
        if len(rows) > MOST_CLASSES:
            rows.sort(key=lambda name: table[name].get(name, 0) - sum(table[name].values()))
            del rows[WORST_CLASSES:]
        answers = sum((Counter(table[row]) for row in rows), Counter[str | None]())
        strays = [name for name in (*known, None) if name in answers and name not in rows]
        if len(rows) + len(strays) > MOST_CLASSES or len(rows) < len(table):
            strays = sorted(strays, key=lambda name: -answers[name])[:WORST_CLASSES]
        columns = [*rows, *strays]
        counts = np.array([[table[row].get(name, 0) for name in columns] for row in rows])
        found = [NO_CLASS if name is None else name for name in columns]
        rest = np.array([sum(table[row].values()) for row in rows]) - counts.sum(axis=1)
        if rest.any():
            return cls(rows, [*found, OTHERS], np.column_stack([counts, rest]))
        return cls(rows, found, counts)


def show_classes(page: Page, result: Recall, numbers: bool) -> None:
    """Show the probes or their mistakes, and the confusion table, as far as the screen has room.

    A few probes matter more than their confusion table, and many matter less.
    """
    page.gap()
    everyone = list(range(min(len(result), FEW_PROBES)))
    show_all = partial(show_probes, result=result, numbers=numbers, rows=everyone)
    if len(result) <= FEW_PROBES and page.lines_for(show_all) < page.room:
        show_all(page)
        page.gap()
        confusion = _confusion_table(page, result)
        if page.lines_for(confusion) <= page.room:
            confusion(page)
        return
    missed = np.flatnonzero(~result.verdict.is_correct).tolist()
    mistakes = partial(_show_mistakes, result, numbers, missed)
    with page.ending_with(_confusion_table(page, result)):
        if missed and page.lines_for(partial(mistakes, 1)) <= page.room:
            mistakes(page.most_that_fit(mistakes, min(len(missed), MOST_MISTAKES)), page)


def _show_mistakes(
    result: Recall, numbers: bool, missed: list[int], count: int, page: Page
) -> None:
    is_judged = result.presented.expected[missed] != NONE
    words = counted(len(missed), "mistake" if is_judged.all() else "wrong or unscored probe")
    cut = f" the first {count}; --format csv has all" if count < len(missed) else ""
    page.line((f"{words}:", "bold"), (cut, FAINT))
    show_probes(page, result, numbers, missed[:count])
    page.gap()


def _confusion_table(page: Page, result: Recall) -> "partial[None]":
    """Return a function that shows the whole table if it fits, or else the commonest mistakes."""
    table = result.confusion
    expected, found, counts = confusion = Confusion.of(result)
    width = max(map(cell_len, (CORNER, *expected))) + len("  100.0%")
    width += sum(2 + max(cell_len(name), len(str(counts.max()))) for name in found)
    is_whole = len(expected) == len(table) and OTHERS not in found
    if is_whole and (width <= page.width or page.is_handout) and len(expected) + 2 <= page.room:
        return partial(_show_whole, confusion)
    pairs: list[Record] = [
        {"expected": name, "found": NO_CLASS if other is None else other, "probes": count}
        for name, row in table.items()
        for other, count in row.items()
        if other != name
    ]
    pairs.sort(key=lambda pair: pair["probes"], reverse=True)
    show = partial(_show_commonest, pairs)
    return partial(show, page.most_that_fit(show, min(len(pairs), MOST_PAIRS)))


def _show_whole(confusion: Confusion, page: Page) -> None:
    expected, found, counts = confusion
    cells = [
        [(n, GOOD if row == column else BAD if n else FAINT) for row, n in enumerate(own)]
        for column, own in enumerate(counts.T.tolist())
    ]
    right = [*map(percent, counts.diagonal() / counts.sum(axis=1))]
    page.columns([(CORNER, expected), *zip(found, cells, strict=True), ("right", right)])


def _show_commonest(pairs: Sequence[Record], count: int, page: Page) -> None:
    page.table(pairs[:count])
    if count < len(pairs):
        page.line(("These are the commonest mistakes; --format json has all.", FAINT))
