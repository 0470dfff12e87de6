"""The kernel and the engines, compiled by numba. Importing this module is what costs time."""

import hashlib
import inspect
from collections import ChainMap
from collections.abc import Callable
from functools import wraps
from types import FunctionType, ModuleType
from typing import Any, get_args

import numba
from numba.extending import overload_method, register_jitable

from . import engines, kernel

# Nothing in a kernel allocates, so numba's reference counting would be pure cost.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
INLINED = OPTIONS | {"forceinline": True}


def _functions(owner: ModuleType | type) -> dict[str, FunctionType]:
    return {
        name: member
        for name, member in vars(owner).items()
        if inspect.isfunction(member) and member.__module__ in (engines.__name__, kernel.__name__)
    }


def _register_method(name: str, like: FunctionType) -> None:
    """Let compiled code call `engine.name(...)`, choosing the method by the engine's class."""

    @wraps(like)  # numba matches arguments to this signature
    def choose(self: Any, *args: Any) -> Any:
        return _functions(self.instance_class).get(name)

    options: dict[str, Any] = {"jit_options": INLINED, "strict": False}
    overload_method(numba.types.BaseNamedTuple, name, **options)(choose)


def _compile() -> Callable[..., None]:
    for function in (_functions(engines) | _functions(kernel)).values():
        register_jitable(**INLINED)(function)
    methods = ChainMap(*map(_functions, get_args(engines.Engine)))
    for name, method in methods.items():
        _register_method(name, method)

    # numba's cache notices edits to the entry point's file alone, so the name carries the rest.
    settle = FunctionType(kernel.settle.__code__, vars(kernel))
    digest = hashlib.sha256(inspect.getsource(engines).encode()).hexdigest()
    settle.__qualname__ = f"settle_{digest[:12]}"
    try:
        return numba.njit(nogil=True, cache=True, **OPTIONS)(settle)
    except RuntimeError:  # no cache folder is writable
        return numba.njit(nogil=True, **OPTIONS)(settle)


settle = _compile()
