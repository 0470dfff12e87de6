"""Which class was taken for which, as a table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from ...arrays import Integers
from ...recall.result import Recall
from ..page import BAD, FAINT, GOOD, Page, percent

NO_CLASS = "(none)"
MOST_MISTAKES = 20


class Confusion(NamedTuple):
    """Counts with a row for each expected class, and a column for each of those and any other."""

    expected: Sequence[str]
    found: Sequence[str]
    counts: Integers

    @classmethod
    def of(cls, result: Recall) -> "Confusion":
        table = result.confusion
        known = list(dict.fromkeys([*(result.network.patterns.classes or ()), *table]))
        if all(name.isdecimal() for name in known):
            known.sort(key=lambda name: (len(name), name))
        rows = [name for name in known if name in table]
        answers = {name for row in table.values() for name in row}
        columns = [*rows, *(name for name in (*known, None) if name in answers - table.keys())]
        counts = np.array([[table[row].get(name, 0) for name in columns] for row in rows])
        return cls(rows, [NO_CLASS if name is None else name for name in columns], counts)


def show_confusion(page: Page, result: Recall) -> None:
    """Show the whole table if it fits, and else the commonest mistakes."""
    expected, found, counts = confusion = Confusion.of(result)
    corner, digits = "expected \\ found", len(str(counts.max()))
    width = max(map(cell_len, (corner, *expected))) + len("  100.0%")
    width += sum(2 + max(cell_len(name), digits) for name in found)
    if width > page.width:
        _show_mistakes(page, confusion)
        return
    cells = [
        [(n, GOOD if row == column else BAD if n else FAINT) for row, n in enumerate(own)]
        for column, own in enumerate(counts.T.tolist())
    ]
    right = [*map(percent, counts.diagonal() / counts.sum(axis=1))]
    page.columns([(corner, expected), *zip(found, cells, strict=True), ("right", right)])


def _show_mistakes(page: Page, confusion: Confusion) -> None:
    expected, found, counts = confusion
    mistakes = [(row, column) for row, column in np.argwhere(counts).tolist() if row != column]
    mistakes.sort(key=lambda cell: -counts[cell])
    page.table(
        [
            {"expected": expected[row], "found": found[column], "probes": counts[row, column]}
            for row, column in mistakes[:MOST_MISTAKES]
        ]
    )
    if len(mistakes) > MOST_MISTAKES:
        page.line(("These are the commonest mistakes; --plot and --format json have all.", FAINT))
