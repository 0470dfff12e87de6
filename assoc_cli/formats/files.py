"""Finding, reading and safely replacing files."""

import codecs
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, Literal

from ..errors import AssocError, suggestion
from .ledger import STDIN as STDIN
from .ledger import current_ledger, identity

Folder = Literal["patterns", "configs"]

MAX_FILE_BYTES = 256 * 2**20
"""Room for 10,000 patterns of 1,024 cells even at the 25 bytes a cell of `numpy.savetxt`."""

ENCODING_ADVICE = 'Save it as UTF-8, or name its encoding: `encoding="cp1252"`, cp1251, utf-16...'

# PowerShell 5's > writes UTF-16 with a mark. UTF-32 is first, as its mark begins with UTF-16's.
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}

# Leading apostrophes are escaped too, so that exactly one can always be taken off again.
_FORMULA = re.compile(r"['\s]*[=+\-@]")


def bundled(folder: Folder) -> list[Path]:
    """List the files that come with assoc: in the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    root = package / "bundled" if (package / "bundled").is_dir() else package.parent
    return sorted((root / folder).glob("*.yaml"))


def locate(name: str | Path, folder: Folder) -> tuple[Path, bool]:
    """Return the path that a name means, and whether it is a bundled file.

    A bare name that is not a file here means the bundled one, with or without its suffix.
    """
    path = Path(name)
    with _reporting("read", path):
        if str(name) and path.exists():
            return path, False
    if str(name) != path.name:
        raise AssocError(f"{name}: there is no such file. Check the path.")
    known = {file.name: file for file in bundled(folder)}
    if file := known.get(path.name) or known.get(f"{path.name}.yaml"):
        return file, True
    hint = suggestion(path.name, known) if known else "Check the path."
    raise AssocError(f"{name}: there is no such file, here or among the bundled {folder}. {hint}")


def display_name(path: str | Path) -> str:
    """Return what messages call a source."""
    return "stdin" if str(path) == STDIN else str(path)


def read_bytes(path: str | Path) -> bytes:
    """Read a file, or stdin for '-', within the size limit."""
    where = display_name(path)
    current_ledger().reads(path)
    with _reporting("read", where):
        if str(path) != STDIN:
            _check_size(Path(path).stat().st_size, where)
            with Path(path).open("rb") as file:
                return _read_to_limit(file, where)
        if sys.stdin is None:
            raise AssocError("stdin is closed. Pipe patterns in, or name a file.")
        return _read_to_limit(sys.stdin.buffer, where)


def decode(
    data: bytes, where: str, encoding: str | None = None, *, fix: str = ENCODING_ADVICE
) -> str:
    """Return bytes as text, with every kind of line end as a newline.

    Without an `encoding` they are UTF-8, unless a byte-order mark says otherwise.

    Args:
        fix: what to advise if they are not text. The default is for callers that take `encoding`.
    """
    marked = (name for name, marks in _BYTE_ORDER_MARKS.items() if data.startswith(marks))
    encoding = encoding or next(marked, "UTF-8")
    try:
        text = data.decode(encoding)
    except LookupError as error:
        raise AssocError(f"{encoding} is not a text encoding. Try utf-16 or cp1252.") from error
    except ValueError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise AssocError(f"{where}, line {line}: not {encoding} text. {fix}") from error
    if "\0" in text:
        raise AssocError(f"{where}: not {encoding} text, as it holds zero bytes. {fix}")
    # Python's csv module writes \r\r\n on Windows unless the file was opened with care.
    return re.sub(r"\r(?:\r?\n)?", "\n", text.removeprefix("\ufeff"))


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """Read a text file, as `decode` does."""
    return decode(read_bytes(path), display_name(path), encoding)


def check_writable(path: str | Path) -> None:
    """Refuse now a path that `atomic_write` would refuse after the work is done."""
    with _reporting("write", path):
        target = Path(os.path.realpath(path))
        if target.is_dir():
            raise AssocError(f"Cannot write {path}: it is a folder. Give a file name.")
        current_ledger().check(path)
        needed = [target] if target.exists() else []
        if not _is_device(Path(path)):
            if not target.parent.is_dir():
                raise AssocError(
                    f"Cannot write {path}: there is no folder {target.parent}. Create it."
                )
            needed.append(target.parent)
        if not all(os.access(part, os.W_OK) for part in needed):
            raise AssocError(f"Cannot write {path}: permission denied. Choose another place.")


class Changes:
    """Files that are written under temporary names, until `commit` puts them all in place."""

    def __init__(self) -> None:
        self._moves: list[tuple[Path, Path]] = []  # from a temporary file to its target
        self._unwanted: list[Path] = []
        self._new_folders: list[Path] = []

    def temporary_for(self, target: Path) -> Path:
        """Name a file that is to become `target`."""
        temporary = target.with_name(f".assoc-{os.urandom(6).hex()}.tmp")
        self._moves.append((temporary, target))
        return temporary

    def make_folder(self, folder: Path) -> None:
        """Make a folder unless it is there. `discard` removes it again."""
        if not folder.is_dir():
            self._new_folders.append(folder)
            with _reporting("make the folder", folder):
                folder.mkdir()

    def delete(self, path: Path) -> None:
        """Have a file deleted, or a folder if it is empty by then. An input is refused."""
        if path.is_file():
            check_writable(path)
        self._unwanted.append(path)

    def commit(self) -> None:
        """Apply the pending changes. Ctrl-C is deferred until all are made."""
        try:
            self._apply()
        except KeyboardInterrupt:
            self._apply()
            raise
        self._moves, self._unwanted, self._new_folders = [], [], []

    def _apply(self) -> None:
        """Do whatever is still to be done."""
        for temporary, target in self._moves:
            if temporary.exists():
                with _reporting("write", target):
                    temporary.replace(target)
        written = {identity(target) for _, target in self._moves} if self._unwanted else set()
        for path in self._unwanted:
            with _reporting("delete", path):
                if path.is_dir() and not any(path.iterdir()):
                    path.rmdir()
                elif path.is_file() and identity(path) not in written:
                    path.unlink()

    def discard(self) -> None:
        """Remove every trace of the changes that were not committed."""
        for temporary, _ in self._moves:
            with suppress(OSError):
                temporary.unlink()
        for folder in reversed(self._new_folders):
            with suppress(OSError):
                folder.rmdir()


_pending: ContextVar[Changes | None] = ContextVar("pending", default=None)


@contextmanager
def all_or_nothing() -> Iterator[Changes]:
    """Hold back the files that are written in this block, and keep none if it fails.

    Inside another such block, it adds to that one's changes.
    """
    if changes := _pending.get():
        yield changes
        return
    token = _pending.set(changes := Changes())
    try:
        yield changes
        changes.commit()
    finally:
        _pending.reset(token)
        changes.discard()


def commit_changes() -> None:
    """Put in place now the files that an `all_or_nothing` block has held back."""
    if changes := _pending.get():
        changes.commit()


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only once it is complete."""
    check_writable(path)
    with _reporting("write", path), all_or_nothing() as changes:
        if _is_device(Path(path)):
            # As with stdout, the command goes on if the pipe's reader has left.
            with suppress(BrokenPipeError), Path(path).open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        temporary = changes.temporary_for(target)
        with temporary.open("xb") as file:
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        current_ledger().wrote(path)


def spreadsheet_safe(text: str) -> str:
    """Escape text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def spreadsheet_original(text: str) -> str:
    """Undo `spreadsheet_safe`."""
    return text.removeprefix("'") if _FORMULA.match(text) else text


def _is_device(path: Path) -> bool:
    """Tell whether it is a pipe or a device, which must be written to and not replaced."""
    return path.exists() and not path.is_file()


def _read_to_limit(file: BinaryIO, where: str) -> bytes:
    """Read it all, checking the size on the way, since a pipe has none to ask for."""
    chunks, size = [], 0
    while chunk := file.read(2**16):
        size += len(chunk)
        _check_size(size, where)
        chunks.append(chunk)
    return b"".join(chunks)


def _check_size(size: int, where: str) -> None:
    if size > MAX_FILE_BYTES:
        raise AssocError(
            f"{where}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB. "
            "Split it, or save the patterns as .npy, which is more compact."
        )


@contextmanager
def _reporting(verb: str, path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AssocError(f"Cannot {verb} {path}: {error.strerror or error}.") from error
