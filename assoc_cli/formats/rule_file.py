"""A learning rule that is a function in a user's Python file.

This is the only place where assoc runs a file. The command line calls it for a flag alone: a rule's
name in a config or a weight file never reaches it.
"""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from ..errors import AssocError, suggestion
from .files import read_bytes

_MODULE = "assoc_own_rule"  # not "__main__", and not the file's name, which a library may have too


class FileRule:
    """The function `name` of the file at `path`, whose errors say where in the file they arose."""

    def __init__(self, path: str, name: str) -> None:
        self.path, self.location, self.__name__ = Path(path), Path(path).resolve(), name
        source, module = read_bytes(path), ModuleType(_MODULE)
        module.__file__ = str(self.location)
        # What a script prints as it loads must not mix with a result.
        with _as_script(module, self.location.parent), redirect_stdout(sys.stderr), self._blamed():
            exec(compile(source, self.location, "exec"), vars(module))
        if not callable(function := vars(module).get(name)):
            known = [key for key, each in vars(module).items() if isinstance(each, FunctionType)]
            raise AssocError(f"{path} has no function {name}. {suggestion(name, known)}")
        self.__wrapped__: Callable[..., Any] = function  # `inspect.signature` follows this

    def __call__(self, *sides: Any, **options: Any) -> Any:
        with self._blamed():
            return self.__wrapped__(*sides, **options)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        """Turn an exception into an `AssocError` at the last line run in the user's files."""
        try:
            yield
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            # Code that was sent to a cluster has lost its file's name, but its module has not.
            frames = traceback.walk_tb(error.__traceback__)
            places = [(frame.f_globals.get("__file__") or "", line) for frame, line in frames]
            detail = str(error)
            if isinstance(error, SyntaxError):
                places.append((error.filename or "", error.lineno or 1))
                detail = error.msg
            where = str(self.path)
            for file, line in places:
                if Path(file).parent == self.location.parent:
                    where = f"{self.path.with_name(Path(file).name)}, line {line}"
            what = ": ".join(filter(None, (type(error).__name__, " ".join(detail.split()))))
            raise AssocError(f"{where}: {what.rstrip('.')}.") from error


@contextmanager
def _as_script(module: ModuleType, folder: Path) -> Iterator[None]:
    """Let the module import the files beside it, as a script can, and then forget them all.

    Another rule's folder may have other files of the same names. cloudpickle sends a forgotten
    module to a cluster whole, as it cannot be imported there.
    """
    before = set(sys.modules)
    sys.modules[_MODULE] = module
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        # Last in the path, the folder serves an import inside the function, and hides no library.
        sys.path.remove(str(folder))
        sys.path.append(str(folder))
        del sys.modules[_MODULE]
        for name in sys.modules.keys() - before:
            top = name.partition(".")[0]
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            if top not in before and (file == folder / f"{top}.py" or folder / top in file.parents):
                del sys.modules[name]
