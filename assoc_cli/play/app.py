"""The board as a Textual app: keys and the mouse change a session, and the view is drawn again."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar, NamedTuple

import numpy as np
from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.message import Message
from textual.screen import Screen
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from ..arrays import NONE, Indices
from ..errors import AssocError, as_flags, listed
from ..network import Network
from ..report.page import BAD, Styled
from . import dialogs, view
from .grid import Spot, arranged
from .session import Memory, Playback, Session
from .worker import Worker

WHOLE_RUN, QUICKEST, SLOWEST = 6, 0.04, 0.3  # seconds for a run, and for one of its frames
ON, OFF, UNKNOWN = 1, -1, 0
LEFT_BUTTON, RIGHT_BUTTON = 1, 3
ARROWS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


class Key(NamedTuple):
    """A line of the help.

    Attributes:
        actions: what each of its keys does, by Textual's names for both.
        word: its name in the footer, if it has a place there.
        is_essential: whether that place is kept in 80 columns.
    """

    label: str
    meaning: str
    actions: dict[str, str]
    word: str = ""
    is_essential: bool = False


def _both_ways(key: str, switch: str, meaning: str, word: str, is_essential: bool = False) -> Key:
    actions = {key: f"do('{switch}', 1)", key.upper(): f"do('{switch}', -1)"}
    return Key(f"{key} {key.upper()}", meaning, actions, word, is_essential)


KEYS = {
    "Draw": [
        Key("mouse", "flip cells; right erases", {}),
        Key("arrows", "move; with shift, draw", {
            f"{shift}{key}": f"move({down}, {right}, {bool(shift)})"
            for key, (down, right) in ARROWS.items() for shift in ("", "shift+")
        }),
        Key("x z", "flip a cell; make it ?", {"x": "mark(False)", "z": "mark(True)"}),
        Key("n", "add 10% noise", {"n": "do('add_noise')"}, "noise", True),
        Key("e", "make 10% unknown", {"e": "do('erase')"}, "unknown"),
        Key("h", "hide a band of rows", {"h": "do('cover')"}),
        Key("i", "invert", {"i": "do('invert')"}, "invert"),
        Key("c", "clear", {"c": "do('clear')"}, "clear"),
        Key("tab", "a BAM's other layer", {"tab": "do('switch_layer')"}),
    ],
    "Run": [
        Key("space", "make a step", {"space": "step(1)"}, "step", True),
        Key("enter", "run to rest, or skip there", {"enter": "run"}, "run", True),
        Key("b", "step back", {"b": "step(-1)", "backspace": "step(-1)"}),
        Key("p", "go back to the probe", {"p": "rewind", "home": "rewind"}),
    ],
    "Patterns": [
        Key("1-9", "take one, or click on it", {str(n + 1): f"take({n})" for n in range(9)}),
        Key("[ ]", "take the one before, or next", {"[": "browse(-1)", "]": "browse(1)"}),
        Key("m", "mix the first three", {"m": "do('mix')"}),
        Key("s", "store the drawing", {"s": "store"}, "store", True),
        Key("d", "drop the one marked >", {"d": "do('drop')"}, "drop"),
    ],
    "Network": [
        _both_ways("r", "switch_rule", "next rule, or the one before", "rule", True),
        _both_ways("o", "switch_update", "next update order, or before", "order"),
        _both_ways("t", "switch_temperature", "raise, lower the temperature", "temperature"),
    ],
    "Board": [
        Key("u", "undo any change", {"u": "do('undo')", "ctrl+z": "do('undo')"}, "undo", True),
        Key("w", "save patterns, or a network", {"w": "save"}, "save", True),
        Key("?", "show these keys", {"?": "help"}, "keys", True),
        Key("q", "quit", {"q": "app.quit"}, "quit", True),
    ],
}  # fmt: skip
ALL_KEYS = [key for keys in KEYS.values() for key in keys]


def footer(width: int) -> Text:
    """Show the keys that have a word, or in a narrow window just the essential ones."""
    line = Text()
    for keys in (ALL_KEYS, [key for key in ALL_KEYS if key.is_essential], ALL_KEYS[-2:]):
        items = (
            view.clickable(Text.assemble((name, "bold cyan"), f" {key.word}"), action)
            for key in keys
            if key.word
            for name, action in list(key.actions.items())[:1]
        )
        if (line := Text("  ").join(items)).cell_len <= width:
            break
    return line


class Canvas(Widget):
    """Shows lines of text as they are, and repaints only those that change."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Text] = []

    def show(self, lines: list[Text]) -> None:
        before, self.lines = self.lines, lines
        if len(before) != len(lines):
            self.refresh()
        for y, (old, new) in enumerate(zip(before, lines, strict=False)):
            if old != new or old.style != new.style:
                self.refresh(Region(0, y, self.size.width, 1))

    def render_line(self, y: int) -> Strip:
        line = self.lines[y] if y < len(self.lines) else Text()
        # Text.render leaves out a line's own style, which assembling makes a span.
        strip = Strip(Text.assemble(line).render(self.app.console)).simplify()
        return strip.adjust_cell_length(self.size.width).apply_style(self.rich_style)


class Board(Screen[None]):
    """The board's screen.

    Attributes:
        cursor: it shows only while the keyboard draws.
        pen: the value that a drag, or an arrow with shift, gives to cells.
    """

    ALLOW_SELECT = False
    # With priority, each key is done before the next is read. Otherwise the first letters of a name
    # that is typed quickly would be taken for commands.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(name, action, priority=True)
        for key in ALL_KEYS
        for name, action in key.actions.items()
    ]

    class JobDone(Message):
        """The worker has finished."""

    def __init__(self, session: Session, message: str) -> None:
        super().__init__()
        self.session, self.canvas = session, Canvas()
        self.message: Styled = message, ""
        self.worker: Worker | None = None
        self.cursor: Spot = 0, 0
        self.shows_cursor, self.pen = False, ON
        self._stroke: tuple[int, Spot] | None = None  # a drag's layer, and where it last was
        self._timer: Timer | None = None
        self._queued: list[Callable[[], None]] = []  # moves that wait for the worker

    def compose(self) -> ComposeResult:
        yield self.canvas

    def on_mount(self) -> None:
        self.set_interval(0.25, self._show_progress)
        self.redraw()

    def _show_progress(self) -> None:
        if self.worker:
            self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def on_unmount(self) -> None:
        if self.worker:
            self.worker.abandon()

    def redraw(self) -> None:
        """Start any work that the session needs, and show it as it is."""
        session, (width, height) = self.session, self.app.size
        if self.worker and not session.wants(self.worker.job):
            self.worker.abandon()
        job, busy = session.next_job(), ""
        if job and not self.worker:
            self.worker = Worker(job, lambda: self.post_message(self.JobDone()))
            self.worker.start()
        if job and self.worker and isinstance(job.subject, Memory):
            share = None if self.worker.is_abandoned else self.worker.share
            busy = "training..." if share is None else f"training... {share:.0%}"
        elif job and self._queued:
            busy = "running..."
        cursor = self._spot() if self.shows_cursor and not session.position else None
        lines = view.screen(session, width, height, cursor, self.message, busy)
        self.canvas.show([*lines, *[Text()] * (height - 1 - len(lines)), footer(width)])

    def on_board_job_done(self) -> None:
        worker, self.worker = self.worker, None
        if worker and worker.result is not None and not worker.is_abandoned:
            if not isinstance(worker.result, Network | Playback | AssocError):
                raise worker.result
            self.session.finish(worker.job, worker.result)
        if self.session.next_job() is None:
            queued, self._queued = self._queued, []
            for move in queued:
                move()
        self.redraw()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Stop the run, make a change, and show it or why it was refused."""
        self._pause()
        self._queued.clear()
        self.message = "", ""
        try:
            yield
        except AssocError as error:
            self.message = as_flags(str(error)), BAD
        except OSError as error:  # such as a file name that is too long
            self.message = f"{error.strerror}.", BAD
        self.redraw()

    def action_do(self, method: str, *arguments: int) -> None:
        with self._changing():
            getattr(self.session, method)(*arguments)

    def action_take(self, position: int) -> None:
        with self._changing():
            self.shows_cursor = False
            self.session.take(position)

    def action_browse(self, by: int) -> None:
        chosen = self.session.scene.chosen
        self.action_take(0 if chosen is None else (chosen + by) % len(self.session.memory))

    # Running

    def action_step(self, frames: int) -> None:
        self._when_ready(lambda: self._step(frames))

    def action_rewind(self) -> None:
        self.action_step(-self.session.position)

    def action_run(self) -> None:
        self._when_ready(self._run)

    def _when_ready(self, move: Callable[[], None]) -> None:
        """Move through the run now, or as soon as the worker has computed it."""
        self.message = "", ""
        if self.session.next_job():
            self._queued.append(move)
        else:
            move()
        self.redraw()

    def _step(self, frames: int) -> None:
        self._pause()
        self.session.step(frames)

    def _run(self) -> None:
        """Play the run from here, or replay it if it is over. If it is playing, skip to its end."""
        session = self.session
        if session.playback is None:
            return
        frames = len(session.playback.pictures)
        if self._timer:
            self._step(frames)
            return
        session.step(-frames if session.is_over else 1)
        if not session.is_over:
            seconds = min(max(WHOLE_RUN / frames, QUICKEST), SLOWEST)
            self._timer = self.set_interval(seconds, self._tick)

    def _tick(self) -> None:
        if self._timer:  # A tick may have been on its way when the timer was stopped.
            self.session.step(1)
            if self.session.is_over:
                self._pause()
            self.redraw()

    def _pause(self) -> None:
        if self._timer:
            self._timer.stop()
            self._timer = None

    # Drawing with the keyboard

    @property
    def _grid(self) -> Indices:
        shapes = [layer.shape for layer in self.session.memory.layers]
        return arranged(shapes)[self.session.scene.layer]

    def _spot(self, down: int = 0, right: int = 0) -> Spot:
        """Return the cell at this offset from the cursor, kept inside the layer."""
        last = np.subtract(self._grid.shape, 1)
        row, column = (np.minimum(self.cursor, last) + np.array([down, right])).clip(0, last)
        return int(row), int(column)

    def _value(self, layer: int, cell: int) -> int:
        return int(self.session.state[self.session.memory.layers[layer].cells][cell])

    def action_move(self, down: int, right: int, draws: bool) -> None:
        with self._changing():
            spots = self._spot(), self._spot(down, right)
            self.cursor, self.shows_cursor = spots[1], True
            cells = [cell for spot in spots if (cell := int(self._grid[spot])) != NONE]
            if draws:
                self.session.paint(self.session.scene.layer, cells, self.pen)

    def action_mark(self, as_unknown: bool) -> None:
        with self._changing():
            layer, cell = self.session.scene.layer, int(self._grid[self._spot()])
            self.shows_cursor = True
            if cell != NONE:
                self.pen = UNKNOWN if as_unknown else OFF if self._value(layer, cell) == ON else ON
                self.session.paint(layer, [cell], self.pen)

    # Drawing with the mouse

    async def on_mouse_down(self, event: events.MouseDown) -> None:
        spot = event.screen_y, event.screen_x
        self._stroke = None
        for layer, pane in enumerate(view.lay_out(self.session, *self.app.size)):
            if cells := pane.cells_at(*spot):
                is_on = all(self._value(layer, cell) == ON for cell in cells)
                self.pen = OFF if is_on or event.button == RIGHT_BUTTON else ON
                if event.ctrl or event.button not in (LEFT_BUTTON, RIGHT_BUTTON):
                    self.pen = UNKNOWN
                self._stroke, self.shows_cursor = (layer, spot), False
                with self._changing():
                    self.session.paint(layer, cells, self.pen)
                return
        if action := event.style.meta.get("action"):
            await self.run_action(action)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        panes = view.lay_out(self.session, *self.app.size) if self._stroke else []
        if not (self._stroke and event.button and self._stroke[0] < len(panes)):
            return
        (layer, last), spot = self._stroke, (event.screen_y, event.screen_x)
        # A quick drag skips characters, so the line between the two is filled in.
        way = np.linspace(last, spot, np.abs(np.subtract(spot, last)).max() + 1).round().astype(int)
        cells = [cell for each in way.tolist() for cell in panes[layer].cells_at(*each)]
        self._stroke = layer, spot
        if any(self._value(layer, cell) != self.pen for cell in cells):
            with self._changing():
                self.session.paint(layer, cells, self.pen, same_stroke=True)

    def on_mouse_up(self) -> None:
        self._stroke = None

    # Actions that open a dialog

    def action_help(self) -> None:
        self._pause()
        sections = {name: [key[:2] for key in keys] for name, keys in KEYS.items()}
        self.app.push_screen(dialogs.Help(sections))

    async def action_store(self) -> None:
        def store(name: str | None) -> None:
            if name is not None:
                with self._changing():
                    self.session.store(name)

        with self._changing():
            what = "class" if self.session.memory.patterns.classes else "name"
            which = "the run's state, and not the probe," if self.session.frame else "it"
            question = f"Store {which} under the {what}:"
            await self.app.push_screen(
                dialogs.Prompt(question, self.session.name_to_store()), store
            )

    async def action_save(self) -> None:
        def check(typed: str | None) -> None:
            if not typed:
                return
            path = os.path.expanduser(typed)  # noqa: PTH111 (Path's raises for ~unknown)
            with self._changing():
                if files := self.session.files_replaced_by(path):
                    question = dialogs.Question(f"Replace {listed(map(str, files), 3)}?")
                    self.app.push_screen(question, lambda yes: self._save(path) if yes else None)
                else:
                    self._save(path)

        self._pause()
        question = "Save the patterns as .yaml, .txt..., or the network as .npz:"
        await self.app.push_screen(dialogs.Prompt(question, "drawings.yaml"), check)

    def _save(self, path: str) -> None:
        with self._changing():
            notes = self.session.save(path)
            if self.session.scene.is_drawn:
                notes.append("The drawing on the board is not in it, as it is not stored.")
            self.message = " ".join([f"Wrote {path}.", *notes]), ""


class PlayApp(App[None]):
    """Shows a session, in the terminal's own colours."""

    CSS = dialogs.CSS
    ENABLE_COMMAND_PALETTE = False
    TITLE = "assoc play"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(self, session: Session, message: str = "") -> None:
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self.board = Board(session, message)

    def get_default_screen(self) -> Board:
        return self.board

    async def action_quit(self) -> None:
        session = self.board.session
        losses = [f"Not saved: {listed(session.unsaved)}."] if session.unsaved else []
        if session.scene.is_drawn:
            losses.append("The drawing on the board is not stored.")
        if not losses:
            self.exit()
        elif not isinstance(self.screen, dialogs.Question):
            question = dialogs.Question(" ".join([*losses, "Quit anyway?"]))
            self.push_screen(question, lambda yes: self.exit() if yes else None)
