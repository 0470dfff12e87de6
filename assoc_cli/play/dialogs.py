"""The three things that can stand over the board: a line to type, a question, and the keys."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from ..report.bitmaps import MEANINGS, STYLES, WIDE_GLYPHS
from ..report.page import FAINT
from ..report.terminal import safe

CSS = """
ModalScreen { align: center bottom; background: transparent; }
.dialog {
    width: 100%; height: auto; max-height: 100%; padding: 0 1;
    border: round ansi_default; background: ansi_default;
}
Input, Input:focus { border: none; height: 1; padding: 0; background: ansi_default; }
Input > .input--cursor, Input > .input--selection {
    color: ansi_default; background: ansi_default; text-style: reverse;
}
"""


class Prompt(ModalScreen[str | None]):
    """Asks for a line of text, and returns None if it is cancelled."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss")]

    def __init__(self, question: str, suggestion: str) -> None:
        super().__init__()
        self.question, self.suggestion = question, suggestion

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(Text.assemble((self.question, "bold"), ("  esc cancels", FAINT)))
            yield Input(safe(self.suggestion))

    def on_mount(self) -> None:
        self.set_focus(self.query_one(Input))  # at once, as keys may be waiting

    def on_input_submitted(self, event: Input.Submitted) -> None:
        is_as_suggested = event.value == safe(self.suggestion)
        self.dismiss(self.suggestion if is_as_suggested else event.value.strip())


class Question(ModalScreen[bool]):
    """Asks before something is lost. Only y agrees, so that a repeated key cannot."""

    BINDINGS: ClassVar[list[BindingType]] = [
        ("y,Y", "dismiss(True)"),
        ("n,N,escape", "dismiss(False)"),
    ]

    def __init__(self, question: str) -> None:
        super().__init__()
        self.question = question

    def compose(self) -> ComposeResult:
        text = Text.assemble((safe(self.question), "bold"), "\ny yes  n no")
        yield Static(text, classes="dialog")


class Help(ModalScreen[None]):
    """Lists keys and their meanings under headings, in two columns."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape,question_mark,q,enter,space", "dismiss")]

    def __init__(self, sections: Mapping[str, Sequence[tuple[str, str]]]) -> None:
        super().__init__()
        self.sections = sections

    def compose(self) -> ComposeResult:
        columns = [Table.grid(padding=(0, 1)), Table.grid(padding=(0, 1))]
        for at, (heading, rows) in enumerate(self.sections.items()):
            column = columns[at >= len(self.sections) // 2]
            column.add_row("", Text(heading, "bold underline"))
            for keys, meaning in rows:
                column.add_row(Text(keys, "bold", justify="right"), Text(meaning))
            column.add_row()
        both = Table.grid(padding=(0, 2))
        both.add_row(*columns)
        legend = Text()
        for kind, meaning in MEANINGS.items():
            legend.append(WIDE_GLYPHS[kind].strip(), STYLES[kind]).append(f" {meaning}   ")
        with VerticalScroll(classes="dialog"):
            yield Static(both)
            yield Static(legend.append("░▒▓ graded   ").append("esc closes", FAINT))
