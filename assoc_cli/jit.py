"""Compiling functions with numba, and keeping the machine code for the next run.

Importing this module loads numba, so only work that is large enough to repay that imports it.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code here allocates nothing, so reference counting would be pure cost, and C never calls
# it, so a wrapper for that would only lengthen the first run. The options that turn these off are
# private to numba: that is why pyproject.toml caps numba's version.
OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
INLINED: Any = OPTIONS | {"forceinline": True}


def can_compile() -> bool:
    """Tell whether numba compiles, or has been told by NUMBA_DISABLE_JIT to interpret."""
    return not vars(numba.config)["DISABLE_JIT"]


def for_numba(function: Callable[..., Any]) -> FunctionType:
    """Copy a function, with `int` as a plain cast. numba would compile `int` anew for each type."""
    scope = function.__globals__ | {"int": np.int64}
    return FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)


def inlined(function: Function) -> Function:
    """Let compiled code call `function`, which stays plain Python for every other caller."""
    overload(function, jit_options=INLINED, strict=False)(lambda *args: for_numba(function))
    return function


def compiled(
    function: Callable[..., Any], *, uses: Sequence[ModuleType] = ()
) -> Callable[..., Any]:
    """Compile `function` when it is first called, or load it from the cache.

    The result releases the interpreter's lock, so threads can run it at once. The function must
    neither allocate arrays nor raise: an exception is taken for a fault of the cache, and the call
    is made again. It sees only the names that its module has defined so far.

    Args:
        uses: the other modules whose functions it calls. numba notices edits only to the
            function's own file.
    """
    if not can_compile():
        return function
    sources = "".join(map(inspect.getsource, uses))
    digest = hashlib.sha256(sources.encode()).hexdigest()
    named = for_numba(function)
    named.__qualname__ = f"{function.__name__}_{digest[:12]}"
    try:
        current = _dispatcher(named, cache=True)
    except (RuntimeError, OSError):  # no cache folder is writable
        current = _dispatcher(named, cache=False)

    def call(*arguments: Any) -> Any:
        nonlocal current
        # numba reads and writes its cache during a call, and lets any error there escape.
        for dispatcher in _attempts(named, current):
            with suppress(Exception):
                result = dispatcher(*arguments)
                current = dispatcher
                return result
        current = _dispatcher(named, cache=False)
        return current(*arguments)

    return call


def _attempts(function: FunctionType, current: Any) -> Iterator[Any]:
    """Yield the dispatchers to try before doing without the cache."""
    yield current
    yield current  # Retry: if only writing the cache failed, the code is now in memory.
    with suppress(RuntimeError, OSError):
        fresh = _dispatcher(function, cache=True)
        fresh.recompile()  # This empties the damaged cache.
        yield fresh


def _dispatcher(function: FunctionType, *, cache: bool) -> Any:
    return numba.njit(nogil=True, cache=cache, **OPTIONS)(function)
