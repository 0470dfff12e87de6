"""Playing a recall in place in the terminal."""

import sys
import time
from collections.abc import Iterator, Sequence

import numpy as np
from rich.console import Group
from rich.live import Live
from rich.text import Text

from ...arrays import Numbers
from ...recall.result import Recall
from ..bitmaps import Pen, are_vectors, side_by_side, title_text
from ..page import FAINT, Page
from ..page import numbers as aligned_numbers
from ..states import number_glyphs
from ..terminal import make_console, printable
from .film import MOST_FRAMES, Film, before_and_after, pace
from .summary import heading, headlines

CHART_WIDTH = 28
OTHER_LINES = 5  # the heading, the caption, the titles, the legend and the gaps between


def watch(result: Recall, every: int | None, numbers: bool) -> None:
    """Play each probe in turn, and leave the last frame on the screen."""
    page = Page(make_console(sys.stdout))
    page.line((heading(result), "bold"))
    page.line()
    with Live(console=page.console, auto_refresh=False, redirect_stdout=False) as live:
        for probe, headline in enumerate(headlines(result, len(result))):
            film = Film.in_slow_motion(result, probe, every, MOST_FRAMES)
            screens = list(frames(page, film, headline, numbers))
            for lines, seconds in zip(screens, pace(len(screens)), strict=True):
                for line in lines:
                    line.no_wrap, line.overflow = True, "crop"
                live.update(Group(*lines), refresh=True)
                time.sleep(seconds)


def frames(
    page: Page, film: Film, headline: tuple[str, str], numbers: bool
) -> Iterator[list[Text]]:
    """Yield each screen: the stored pattern, the probe and the state, beside the curve so far."""
    result, (quantity, values) = film.result, film.curve()
    stored, probe, end = before_and_after(result, film.probe)
    fixed, shapes = [each for each in (stored, probe) if each], end.shapes
    is_vector = are_vectors(shapes)
    room = (page.width - CHART_WIDTH) // (1 if is_vector else len(fixed) + 1) - 3
    glyphs = number_glyphs(result.network) if numbers else None
    tallest = (page.height - OTHER_LINES) // (len(fixed) + 1 if is_vector else 1)
    pen = Pen(page, shapes, max(room, 8), glyphs, max(tallest, 4))
    width, name = max(pen.width, 7), result.probes.names[film.probe]
    for at, picture in enumerate([*film.pictures(), end]):
        frame = min(at, len(values) - 1)
        caption = f"{name}: {film.caption(frame)}", ""
        words, style = headline if picture is end else caption
        blocks = [pen.block(each, width) for each in (*fixed, picture._replace(title="state"))]
        if is_vector:
            blocks = [[line for block in blocks for line in block]]
        height = int(np.clip(len(blocks[0]) - 1, 6, 16))
        columns = page.width - len(blocks) * (width + 3)
        title = title_text(f"{quantity} {aligned_numbers(values.tolist())[frame]}", columns)
        chart = [title, *bars(values, frame, columns, height, page.has_unicode)]
        pictures = side_by_side([*blocks, chart])
        yield [Text(printable(words), f"bold {style}"), Text(), *pictures, Text(), pen.legend()]


def bars(
    values: Numbers, frame: int, width: int, height: int, has_unicode: bool, widest: int = 3
) -> Sequence[Text]:
    """Draw the values up to a frame as bars, on axes that hold the whole run."""
    low, high = float(values.min()), float(values.max())
    top, bottom = aligned_numbers([high, low])
    margin = max(len(top), len(bottom))
    room = max(width - margin - 2, 1)
    shown = np.linspace(0, len(values) - 1, min(len(values), room)).round().astype(int)
    shown = shown.repeat(min(room // len(shown), widest))
    # The lowest value keeps a sliver of a bar, in eighths of a line.
    eighths = 1 + np.rint((values[shown] - low) / (high - low or 1) * (8 * height - 1)).astype(int)
    glyphs, axis = (" ▁▂▃▄▅▆▇█", "│") if has_unicode else (" ___::###", "|")
    labels = {height - 1: top if high > low else "", 0: bottom}
    return [
        Text.assemble(
            (f"{labels.get(row, ''):>{margin}} {axis}", FAINT),
            ("".join(glyphs[n] for n in (eighths[shown <= frame] - 8 * row).clip(0, 8)), "blue"),
        )
        for row in reversed(range(height))
    ]
