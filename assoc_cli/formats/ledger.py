"""The record of a command's inputs and outputs, which keeps an output from replacing either.

`files.py` records every read and write. Outside a command there is no ledger, and so no refusal.
"""

import os
import stat
import sys
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import AssocError

STDIN = "-"

_kept: list["Ledger"] = []


def identity(path: str | Path) -> Hashable:
    """Return a key that all paths to one file share, be they symbolic or hard links.

    It is None for a folder, a pipe or a device, since writing does not replace those.
    """
    with suppress(OSError):
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_ino:  # Some network drives number no files.
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


class Ledger:
    """What one command reads and writes. A clash is refused as soon as both sides are known."""

    def __init__(self) -> None:
        self._updated: Hashable = None
        self._inputs: dict[Hashable, str] = {}
        self._planned: dict[Hashable, str] = {}
        self._written: dict[Hashable, str] = {}

    def may_replace(self, path: str | Path) -> None:
        """Name the one input that the command is meant to replace."""
        self._updated = identity(path)

    def reads(self, path: str | Path) -> None:
        """Record an input."""
        if str(path) == STDIN:
            key, name = _stdin_identity(), "stdin"
        else:
            key, name = identity(path) if os.path.isfile(path) else None, str(path)  # noqa: PTH113
        if key not in (None, self._updated):
            self._inputs.setdefault(key, name)
            if key in self._planned:
                self.check(self._planned[key])

    def will_write(self, path: str | Path) -> None:
        """Record an output that an option names."""
        if (key := identity(path)) is not None:
            self.check(path)
            if key in self._planned:
                raise _two_outputs(path, self._planned[key])
            self._planned[key] = str(path)

    def wrote(self, path: str | Path) -> None:
        """Record an output that is complete."""
        self._written[identity(path)] = str(path)

    def check(self, path: str | Path) -> None:
        """Refuse to write over an input, or over an output that is complete."""
        key = identity(path)
        if key in self._inputs:
            raise AssocError(
                f"Cannot write {path}: {_same(path, self._inputs[key])} an input of this command, "
                "and would be lost. Choose another name."
            )
        if key in self._written:
            raise _two_outputs(path, self._written[key])


@contextmanager
def keeping(ledger: Ledger) -> Iterator[Ledger]:
    """Make `ledger` the current one."""
    _kept.append(ledger)
    try:
        yield ledger
    finally:
        _kept.pop()


def current_ledger() -> Ledger:
    """Return the running command's ledger, or outside a command an empty one."""
    return _kept[-1] if _kept else Ledger()


def _stdin_identity() -> Hashable:
    """Return the identity of the file that is redirected to stdin, if there is one."""
    with suppress(OSError, ValueError, AttributeError):
        status = os.fstat(sys.stdin.fileno())
        return status.st_dev, status.st_ino
    return None


def _same(path: str | Path, other: str) -> str:
    return "it is" if Path(path) == Path(other) else f"it is the same file as {other},"


def _two_outputs(path: str | Path, other: str) -> AssocError:
    return AssocError(
        f"Cannot write {path}: {_same(path, other)} another output of this command. "
        "Give each output its own name."
    )
