"""Writing to stdout and stderr, so that users' text stays text and a closed pipe stays quiet."""

import errno
import io
import locale
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, TextIO

from ..errors import as_flags

if TYPE_CHECKING:
    from rich.console import Console

IS_WINDOWS = sys.platform == "win32"

# Control characters, line separators, and the marks that reorder text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """Escape control characters, as in \\x1b, so that a terminal does not act on them."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def printable(text: str) -> str:
    """Make text `safe` and encodable by stdout, so that its width on screen is known."""
    encoding = sys.stdout.encoding or "utf-8"  # A StringIO has none.
    return safe(text).encode(encoding, "backslashreplace").decode(encoding)


def prepare_streams() -> None:
    """Make stdout and stderr safe to write any text to."""
    # Python writes UTF-8 even in an ASCII locale, where a terminal would show it as garbage.
    is_ascii = os.name == "posix" and locale.getencoding() in ("ANSI_X3.4-1968", "US-ASCII")
    nowhere = partial(open, os.devnull, "w")  # in place of a stream that was closed with >&-
    sys.stdout, sys.stderr = sys.stdout or nowhere(), sys.stderr or nowhere()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="ascii" if is_ascii else None, errors="backslashreplace")


def write(data: str | bytes) -> None:
    """Write to stdout. A closed pipe is ignored, so the command still writes its files."""
    _send(sys.stdout, data)


def say(label: str, message: str, style: str) -> None:
    """Write a message to stderr. If that fails, the command goes on to its exit code."""
    from rich.text import Text

    text = Text.assemble((f"{label}: ", style), safe(as_flags(message)))
    with suppress(OSError), printing(sys.stderr) as console:
        console.print(text, soft_wrap=not console.is_terminal)


@contextmanager
def printing(stream: TextIO) -> Iterator["Console"]:
    """Yield a console whose text goes to the stream in one piece, unless its reader has left."""
    console = make_console(stream)
    if console.legacy_windows and console.is_terminal:
        yield console  # The classic Windows console is coloured by calls, not by escape codes.
        return
    with console.capture() as capture:
        yield console
    _send(stream, capture.get())


def is_closed_pipe(error: BaseException | None) -> bool:
    """Tell whether a write failed because its reader has left, which on Windows is `EINVAL`."""
    if IS_WINDOWS and isinstance(error, OSError) and error.filename is None:
        return error.errno in (errno.EPIPE, errno.EINVAL)
    return isinstance(error, BrokenPipeError)


def _send(stream: TextIO, data: str | bytes) -> None:
    try:
        if isinstance(data, str):
            stream.write(data)
        else:
            stream.buffer.write(data)
        stream.flush()
    except OSError as error:
        # Python flushes again as it exits, and a failure there would change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not is_closed_pipe(error):
            raise


def make_console(stream: TextIO) -> "Console":
    """Make a rich console that takes text literally."""
    from rich.console import Console

    # rich would take the width of any terminal in reach, and piped output would vary with it.
    width = None if stream.isatty() else shutil.get_terminal_size((100, 24)).columns
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


@contextmanager
def progress_bar(label: str, quiet: bool) -> Iterator[Callable[[int, int | None], None]]:
    """Yield a function to report progress to. The bar shows on a terminal only, and then clears."""
    if quiet or not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress

    columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn())
    with progress.Progress(
        label, *columns, console=make_console(sys.stderr), transient=True
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
