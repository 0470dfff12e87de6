"""The page that every report writes to: headings, sentences, tables, matrices and drawings.

`Page` lays them out as text, and its subclasses in `handouts.py` as Markdown and LaTeX. Every
string but a `Maths` is shown as it is, so a user's text is never taken for markup.
"""

import io
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from numbers import Integral, Real
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

from ..errors import counted, listed
from .terminal import printable

if TYPE_CHECKING:
    from .bitmaps import Picture

MOST_ROWS = 1024  # the state table of ten neurons
MOST_DECIMALS = 8  # a column that needs more is written with exponents
LONGEST_NAME = 20  # in a table that is too wide
PROMPTS = 2  # lines of the screen that the command and the next prompt take
GAP = "  "  # between columns

# Named colours only: a terminal's theme makes them legible on its own background.
GOOD, BAD, ODD, FAINT = "green", "red", "magenta", "dim"

Styled = tuple[str, str]
"""Words and their style."""


class Maths(str):
    """A formula of ours in plain text, such as 's1 = (2)(-1)/4' or 'W = X^T X', to be typeset."""

    __slots__ = ()


class Page:
    """A report as text, for a terminal or a pipe.

    Attributes:
        width: the columns of a line.
        height: the lines that a terminal shows between two prompts. Elsewhere it is endless.
        has_blocks: whether pictures may be drawn with block characters.
        is_handout: whether it will be read on its own, away from the command and its files.
    """

    is_handout = False

    def __init__(self, console: Console) -> None:
        self.console = console
        self.is_terminal = console.is_terminal
        self.width = console.width
        self.height = console.height - PROMPTS if self.is_terminal else sys.maxsize
        self.has_unicode = console.encoding.startswith("utf")
        self.has_blocks = self.is_terminal and self.has_unicode
        self._written = 0
        self._ends_in_a_gap = True

    # Fitting one screen

    @property
    def room(self) -> int:
        """How many more lines fit the screen."""
        return self.height - self._written

    def scroll(self) -> None:
        """Lift the limit of one screen, so that nothing more is left out."""
        self.height = sys.maxsize

    def lines_for(self, show: Callable[["Page"], object]) -> int:
        """Count the lines of the screen that `show` would take, without showing anything."""
        if not self.is_terminal:
            return 0
        size: dict[str, Any] = {"width": self.width, "height": self.console.height}
        draft = Page(Console(file=io.StringIO(), force_terminal=True, **size))
        draft.has_unicode, draft.has_blocks = self.has_unicode, self.has_blocks
        draft._ends_in_a_gap = False
        show(draft)
        return draft._written

    def most_that_fit(
        self, show: Callable[[int, "Page"], object], count: int, least: int = 1
    ) -> int:
        """Return the most rows, up to `count`, for which `show(rows, page)` fits the screen."""
        count = min(count, max(self.room, least))
        while count > least and self.lines_for(partial(show, count)) > self.room:
            count -= 1
        return count

    @contextmanager
    def ending_with(self, show: Callable[["Page"], object]) -> Iterator[None]:
        """Reserve the lines that `show` needs while the `with` block writes, and then call it."""
        lines = self.lines_for(show)
        self._written += lines
        yield
        self._written -= lines
        show(self)

    # Words

    def heading(self, words: str, level: int = 2, style: str = "") -> None:
        """Begin a section, after a gap. The title of the whole report has level 1."""
        self.gap()
        self.line((words, f"bold {style}"))

    def line(self, *parts: str | Styled) -> None:
        """Show a paragraph made of strings and (string, style) pairs. A terminal wraps it."""
        self._print(self._wrapped(_text(parts), self.width))

    def gap(self) -> None:
        """Leave a blank line, unless there is one or the page is empty."""
        if not self._ends_in_a_gap:
            self.line()

    def definitions(self, meanings: Mapping[str, str | Styled]) -> None:
        """Show each term beside its meaning."""
        terms = [Text(printable(term), "bold") for term in meanings]
        indent = max((term.cell_len for term in terms), default=0) + len(GAP)
        for term, meaning in zip(terms, meanings.values(), strict=True):
            first, *rest = self._wrapped(_text([meaning]), max(self.width - indent, 20))
            self._print([Text.assemble(term, " " * (indent - term.cell_len), first)])
            self._print(Text.assemble(" " * indent, line) for line in rest)

    # Tables

    def table(
        self, rows: Sequence[dict[str, Any]], *, optional: Sequence[str] = (), total: int = 0
    ) -> None:
        """Show rows of header to value, as `columns` does."""
        if shown := rows[:MOST_ROWS]:
            columns = [(header, [row[header] for row in shown]) for header in shown[0]]
            self.columns(columns, optional=optional, total=total or len(rows))

    def columns(
        self,
        columns: Iterable[tuple[str, Sequence[Any]]],
        *,
        optional: Sequence[str] = (),
        total: int = 0,
    ) -> None:
        """Show each header over its values. A value is a string, a number, or (either, style).

        The floats of a column get one number of decimals: see `numbers`. A column of Nones is
        left out. `optional` columns may go, last first, to fit a terminal.
        `total` counts the rows that there are, if the columns hold only the first.
        """
        shown = [
            Column(header, values)
            for header, values in columns
            if any(value is not None for value in values)
        ]
        dropped = _fit(shown, optional, self.width) if self.is_terminal else []
        self._write_table(shown)
        if dropped:
            self.line((f"No room for {listed(dropped)}; --format csv has all.", FAINT))
        if (left_out := total - len(shown[0].cells)) > 0:
            self.line((f"... and {counted(left_out, 'more row')}; --format csv has all.", FAINT))

    def matrix(
        self,
        name: str,
        cells: Sequence[Sequence[str]],
        labels: tuple[Sequence[str], Sequence[str]] | None = None,
        denominator: int = 1,
    ) -> None:
        """Show a matrix of numbers that are already written, all over one `denominator`.

        With `labels` for its rows and columns, it is a table, cut into parts that fit the page.
        Without, it is plain lines, which paste into a file.
        """
        widest = max(len(cell) for row in cells for cell in row)
        if labels is None:
            self.drawing(Text(" ".join(cell.rjust(widest) for cell in row)) for row in cells)
            return
        corner = name if len(name) == 1 else ""
        if denominator != 1:
            self.line(f"{name or 'It'} is this table over {denominator:,}.")
            corner = corner and f"{denominator} {name}"
        elif name != corner:
            self.line(f"{name} =")
        rows, headers = labels
        columns = list(zip(headers, zip(*cells, strict=True), strict=True))
        margin = max(map(len, (corner, *rows)))
        across = max(1, (self.width - margin) // (max(widest, *map(len, headers)) + len(GAP)))
        for start in range(0, len(columns), across):
            if start:
                self.gap()
            self.columns([(corner, rows), *columns[start : start + across]])

    def _write_table(self, columns: Sequence["Column"]) -> None:
        # By hand, as a rich Table takes a third of the time of a short command.
        header, *body = (
            styled(part for cell in row for part in (cell, (GAP, "")))
            for row in zip(*(column.aligned() for column in columns), strict=True)
        )
        rule = Text(("─" if self.has_unicode else "-") * table_width(columns), FAINT)
        self._print([header, rule, *body])

    # Drawings

    def drawing(self, lines: Iterable[Text], pictures: Sequence["Picture"] = ()) -> None:
        """Show lines as they are. If they draw `pictures`, a page with graphics draws those."""
        self._print(lines)

    def key(self, line: Text) -> None:
        """Show what the characters in the last drawing mean."""
        self.drawing([line])

    def _wrapped(self, text: Text, width: int) -> Iterable[Text]:
        return text.wrap(self.console, width) if self.is_terminal else [text]

    def _print(self, lines: Iterable[Text]) -> None:
        segments: list[Segment] = []
        for line in lines:
            line.rstrip()
            segments += Text.assemble(line).render(self.console, end="\n")
            self._written += max(1, -(-line.cell_len // self.width))
            self._ends_in_a_gap = not line
        self.console.print(Segments(segments), crop=False)


def with_style(part: Any) -> tuple[Any, str]:
    """Return a value or a (value, style) pair as such a pair."""
    return (part[0], part[1]) if isinstance(part, tuple) else (part, "")


def _text(parts: Iterable[str | Styled]) -> Text:
    return Text.assemble(*((printable(words), style) for words, style in map(with_style, parts)))


def styled(parts: Iterable[Styled]) -> Text:
    """Join parts into a line. Neighbours of one style are merged, as each span costs rich time."""
    runs = groupby(parts, key=itemgetter(1))
    return Text.assemble(*(("".join(words for words, _ in run), style) for style, run in runs))


def shortened(words: str, width: int) -> str:
    """Cut words to a width, and mark the cut with two dots."""
    return words if cell_len(words) <= width else set_cell_size(words, width - 2) + ".."


# The columns of a table


class Column:
    """A header and its cells as words. If one cell is a float, all numbers are written alike."""

    def __init__(self, header: str, values: Sequence[Any]) -> None:
        cells, self.styles = map(list, zip(*map(with_style, values), strict=True))
        figures = {at: value for at, value in enumerate(cells) if isinstance(value, Real)}
        is_whole = all(isinstance(value, Integral) for value in figures.values())
        texts = map(str, figures.values()) if is_whole else numbers([*map(float, figures.values())])
        for at, text in zip(figures, texts, strict=True):
            cells[at] = Maths(text)
        self.header = header
        self.cells = [c if isinstance(c, str) else "" if c is None else str(c) for c in cells]

    @property
    def is_numeric(self) -> bool:
        """Whether it holds numbers, which are aligned to the right."""
        return all(cell == "?" or cell.lstrip("<=≤")[:1] in "-0123456789" for cell in self.cells)

    @property
    def width(self) -> int:
        return max(cell_len(printable(text)) for text in (self.header, *self.cells))

    def aligned(self) -> list[Styled]:
        """Return the header and the cells, printable and padded to one width."""
        width, texts = self.width, map(printable, (self.header, *self.cells))
        if self.is_numeric:
            padded = [" " * (width - cell_len(text)) + text for text in texts]
        else:
            padded = [text + " " * (width - cell_len(text)) for text in texts]
        return list(zip(padded, ("bold", *self.styles), strict=True))

    def shorten_names(self) -> None:
        """Cut long cells that have letters, which spares numbers, sums and states."""
        self.cells = [
            shortened(cell, LONGEST_NAME) if re.search(r"(?!e[+-])[^\W\d]", cell) else cell
            for cell in map(printable, self.cells)
        ]


def _fit(columns: list[Column], optional: Sequence[str], width: int) -> list[str]:
    """Shorten long names, then drop optional columns, whose headers are returned."""
    if table_width(columns) > width:
        for column in columns:
            column.shorten_names()
    spare = [column for header in optional for column in columns if column.header == header]
    dropped = []
    while spare and table_width(columns) > width:
        columns.remove(column := spare.pop())
        dropped.append(column.header)
    return dropped


def table_width(columns: Sequence[Column]) -> int:
    """Count the characters across a table."""
    return sum(column.width + len(GAP) for column in columns) - len(GAP)


# Numbers as words


def percent(share: float) -> str:
    """Write a share in percent, to one decimal, but never rounded to all or nothing."""
    shown = min(max(share, 0.001), 0.999) if 0 < share < 1 else share
    return f"{shown:.1%}"


def small_percent(share: float) -> str:
    """Write a share in percent, with more decimals where one would make it look like 0.1%."""
    return f"{100 * share:.1g}%" if 0 < share < 0.001 else percent(share)


def interval(low: float, high: float) -> str:
    """Write an interval of shares in percent, rounded outwards."""
    return f"{math.floor(1000 * low) / 10}-{math.ceil(1000 * high) / 10}"


def numbers(values: Sequence[float], figures: int = 4) -> list[str]:
    """Write numbers that stand together, all with one number of decimals.

    That is the fewest that show every value exactly, up to `figures` figures of the largest and at
    least two decimals. It is raised where a value that is not zero would look like zero.

    >>> numbers([-3.0, 0.0]), numbers([-3.0, 0.25]), numbers([-34.5714, 1 / 3, -0.001])
    (['-3', '0'], ['-3.00', '0.25'], ['-34.571', '0.333', '-0.001'])
    """
    sizes = [abs(value) for value in values if math.isfinite(value)]
    largest = max(sizes, default=0)
    residue = largest * 1e-12  # anything smaller is rounding error
    sizes = [size for size in sizes if size > residue] or [1]
    highest, lowest = (math.floor(math.log10(size)) for size in (max(sizes), min(sizes)))
    most = max(2, figures - 1 - highest, -lowest)
    decimals = next(
        (n for n in range(most) if all(abs(size - round(size, n)) <= residue for size in sizes)),
        most,
    )
    is_plain = decimals <= MOST_DECIMALS and largest < 1e15
    style = f"z.{decimals}f" if is_plain else f"z.{figures - 1}e"
    return [format(value, style) for value in values]


def number(value: float | None) -> str | None:
    """Write one number for a sentence: a whole one as it is, any other to about four figures."""
    return None if value is None else numbers([value])[0]
