"""A session as lines of text that fill a window: the layers on the left, and a panel beside them.

Colours are the terminal's own, so they suit a light or a dark one, and none carries meaning alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rich.console import Console
from rich.style import Style
from rich.text import Text

from ..arrays import NONE, Indices
from ..errors import as_flags, listed
from ..registry import model_class
from ..report.bitmaps import Picture, padded, side_by_side
from ..report.page import BAD, FAINT, GOOD, Styled, numbers, shortened
from ..report.recall.watch import bars
from ..report.terminal import safe
from ..report.words import describe_run
from .grid import ZOOMS, Spot, Zoom, arranged, draw
from .session import Session

NARROWEST_PANEL, WIDEST_PANEL, FEWEST_LINES = 36, 96, 14
STATUS_LINES = 4  # for the status and the hint, so that what is under them keeps its place
LOWEST_CHART, TALLEST_CHART = 4, 14
LONGEST_NAME = 12
GAP = 2

_WRAPPER = Console()  # which rich asks for, to wrap text


class Pane(NamedTuple):
    """Where a layer's cells are in the window."""

    grid: Indices
    zoom: Zoom
    top: int
    left: int

    def cells_at(self, line: int, column: int) -> list[int]:
        """Return the numbers of the cells under a character of the window."""
        if line < self.top or column < self.left:
            return []
        cells = self.grid[self.zoom.under(line - self.top, column - self.left)]
        return cells[cells != NONE].tolist()


def lay_out(session: Session, width: int, height: int) -> list[Pane]:
    """Place the layers side by side, as large as leaves room for the panel. [] if none fits."""
    grids = arranged([layer.shape for layer in session.memory.layers])
    for zoom in ZOOMS:
        panes, left, tallest = [], 0, 0
        for grid in grids:
            lines, columns = zoom.size(grid.shape)
            panes.append(Pane(grid, zoom, 2, left + 1))  # under the heading, inside a frame
            left, tallest = left + max(columns, 3) + 2 + GAP, max(tallest, lines)
        if left + NARROWEST_PANEL <= width and max(tallest + 4, FEWEST_LINES) <= height:
            return panes
    return []


def screen(
    session: Session, width: int, height: int, cursor: Spot | None, message: Styled, busy: str
) -> list[Text]:
    """Draw all but the footer.

    Args:
        message: what to say in place of a hint, if anything.
        busy: the work that is being waited for, if any.
    """
    panes = lay_out(session, width, height)
    if not panes:
        return _wrapped(("The window is too small for this board. Enlarge it.", ""), width)
    frames = []
    for at, (pane, kinds) in enumerate(zip(panes, session.picture.grids(), strict=True)):
        is_active = at == session.scene.layer
        lines = draw(kinds, pane.grid, pane.zoom, cursor if is_active else None)
        name = (session.memory.layers[at].name or "").upper()
        frames.append(_framed(lines, name, is_active and len(panes) > 1))
    room = min(width - sum(frame[0].cell_len + GAP for frame in frames), WIDEST_PANEL)
    panel = _wrapped(_status(session, busy), room)
    panel += _wrapped(message if message[0] else _hint(session, busy), room)
    panel += [Text()] * (STATUS_LINES - len(panel))
    panel += _patterns(session, room, height - 4 - STATUS_LINES - LOWEST_CHART)
    panel += [Text(), *_chart(session, room, min(height - 4 - len(panel), TALLEST_CHART))]
    body = side_by_side([*frames, panel], " " * GAP)
    return [_title(_heading(session), width), *body][: height - 1]


def clickable(text: Text, action: str) -> Text:
    """Make a click on the text run one of the app's actions."""
    text.stylize(Style(meta={"action": action}))
    return text


def _title(words: str, width: int, style: str = "bold") -> Text:
    return Text(shortened(safe(words), width), style)


def _wrapped(words: Styled, width: int) -> list[Text]:
    return list(Text(safe(words[0]), words[1]).wrap(_WRAPPER, max(width, 1)))


def _framed(lines: Sequence[Text], title: str, is_heavy: bool) -> list[Text]:
    corners, across, down = ("┏┓┗┛", "━", "┃") if is_heavy else ("╭╮╰╯", "─", "│")
    style, width = "bold" if is_heavy else FAINT, max(lines[0].cell_len, 3)
    top = f"{f' {title} ' if title else '':{across}^{width}}"
    return [
        Text(f"{corners[0]}{top}{corners[1]}", style),
        *(Text.assemble((down, style), padded(line, width), (down, style)) for line in lines),
        Text(f"{corners[2]}{across * width}{corners[3]}", style),
    ]


# The words


def _heading(session: Session) -> str:
    if network := session.network:
        return describe_run(network, network.resolve(session.scene.dynamics(session.seed)))
    rule, title = session.memory.rule, model_class(session.model).title
    return f"{title}, {getattr(rule, '__name__', rule)} rule" if rule else title


def _status(session: Session, busy: str) -> Styled:
    """Say where the run is, or how it ended."""
    words, style = busy or "probe", ""
    if (playback := session.playback) and session.is_over:
        words, style = playback.ending
    elif playback and session.position:
        words = playback.film.caption(session.frame)
    return words[0].upper() + words[1:], f"bold {style}"


def _hint(session: Session, busy: str) -> Styled:
    """Say what went wrong, or what to try next."""
    memory, chosen, network = session.memory, session.scene.chosen, session.network
    stored = len(memory.patterns)
    if session.failure:
        return as_flags(str(session.failure)), BAD
    if busy and network:
        return "The first long run of each kind is compiled, which takes some seconds.", FAINT
    if session.scene.is_drawn and not session.position:
        return "s stores the drawing" + (", and enter runs it." if network else "."), ""
    if chosen is not None and chosen >= stored:
        return f"{memory.names[chosen]} is not stored. s stores it.", ""
    if network is None:
        return "" if stored else "Draw with the mouse, or with the arrows and x.", ""
    if stored and not network.stable.all():
        lost = listed((memory.names[at] for at in np.flatnonzero(~network.stable)), 4)
        return f"This rule does not hold {lost}. r tries the next rule on the same probe.", ""
    if session.is_over:
        if stored < len(memory) < 10:
            return f"enter replays. Or store more: {len(memory)} takes {memory.names[-1]}.", ""
        return "enter replays, and b steps back.", ""
    if session.position:
        return network.describe_step(network.resolve(session.scene.dynamics(0))) or "", FAINT
    return "Draw with the mouse, or add noise with n. Then enter runs the network.", ""


# The patterns


def _patterns(session: Session, width: int, height: int) -> list[Text]:
    """List the patterns with their overlaps, under their pictures where there is room."""
    memory, network, overlaps = session.memory, session.network, session.overlaps
    stored, most = len(memory.patterns), max(height - 1, 1)
    if not len(memory):
        return []
    title = f"{stored:,} stored"
    if network and stored:
        title += f", {network.stable.sum():,} stable"
    nearness = np.r_[np.abs(overlaps), [-1] * len(memory.spares)]
    if session.scene.chosen is not None:
        nearness[session.scene.chosen] = 2
    shown = sorted(np.argsort(-nearness, kind="stable")[:most].tolist())
    if len(shown) < len(memory):
        title += f"; {len(shown)} listed"
    names = [_title(memory.names[at], LONGEST_NAME, "") for at in shown]
    digits, longest = len(str(len(memory))), max(name.cell_len for name in names)
    half = (width - digits - longest - len(">   -1.00 unstable ")) // 2
    heading = f"{title:<{digits + longest + 2 * half + 3}}"
    rows = [Text.assemble((heading, "bold"), ("overlap" if heading[-1] == " " else "", FAINT))]
    for at, name in zip(shown, names, strict=True):
        mark = ">" if at == session.scene.chosen else " "
        row = Text.assemble(mark, (f"{at + 1:>{digits}} ", FAINT))
        row += padded(name, longest + 1)
        if at >= stored:
            row.append("not stored", FAINT)
        else:
            row += _signed_bar(overlaps[at], half) + Text(f" {overlaps[at]:+z.2f} ")
            if network:
                row.append(*("stable", GOOD) if network.stable[at] else ("unstable", f"bold {BAD}"))
        rows.append(clickable(row, f"take({at})"))
    of_stored = rows[: 1 + sum(at < stored for at in shown)]
    gallery = _gallery(session, shown, width, height - len(of_stored))
    return [*gallery, *of_stored] if gallery else rows


def _signed_bar(overlap: float, half: int) -> Text:
    bar = "■" * round(abs(overlap) * half)
    left, right = (bar, "") if overlap < 0 else ("", bar)
    return Text.assemble((left.rjust(half), "magenta"), ("│", FAINT), (right.ljust(half), "blue"))


def _gallery(session: Session, shown: Sequence[int], width: int, height: int) -> list[Text]:
    """Draw these patterns under their names, as large as they all fit, or not at all."""
    memory = session.memory
    (grid,) = arranged([memory.patterns.shape])
    for zoom in ZOOMS[-3:]:
        lines, columns = zoom.size(grid.shape)
        columns = max(columns, 5)
        across = (width + GAP) // (columns + GAP)
        if across and -(-len(shown) // across) * (lines + 2) <= height:
            break
    else:
        return []
    blocks = []
    for at in shown:
        (kinds,) = Picture("", [(memory[at].cells[0], memory.patterns.shape)]).grids()
        block = [_title(f"{at + 1} {memory.names[at]}", columns), *draw(kinds, grid, zoom)]
        block[0].stylize(f"not bold {FAINT}", 0, len(str(at + 1)))  # a name may be a number too
        is_spare = at >= len(memory.patterns)
        block.append(Text("spare" if is_spare else ""))
        for line in block if is_spare else ():
            line.stylize(FAINT)
        blocks.append([clickable(padded(line, columns), f"take({at})") for line in block])
    rows = (blocks[start : start + across] for start in range(0, len(blocks), across))
    return [line for row in rows for line in side_by_side(row, " " * GAP)]


def _chart(session: Session, width: int, height: int) -> list[Text]:
    """Draw the energy so far, or what stands in for it in a network that has none."""
    if session.playback is None or height < 1:
        return []
    (quantity, values), frame = session.playback.curve, session.frame
    title = f"{quantity.capitalize()} {numbers(values.tolist())[frame]}"
    return [_title(title, width), *bars(values, frame, width, height, True, width // 8)]
