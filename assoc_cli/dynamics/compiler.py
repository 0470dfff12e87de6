"""The kernel, the orders and the engines, compiled by numba. Importing this module loads numba."""

import inspect
from collections import ChainMap
from collections.abc import Callable
from functools import wraps
from types import FunctionType, ModuleType
from typing import Any

import numba
from numba.extending import overload_method

from ..jit import INLINED, compiled, for_numba, inlined
from . import dense_engines, engines, kernel, updates

MODULES = (kernel, updates, engines, dense_engines)


def _functions(owner: ModuleType | type) -> dict[str, FunctionType]:
    """Return a module's functions or a class's methods, if they are defined in `MODULES`."""
    names = [module.__name__ for module in MODULES]
    functions = inspect.getmembers(owner, inspect.isfunction)
    return {name: function for name, function in functions if function.__module__ in names}


def _register_method(name: str, like: FunctionType) -> None:
    """Let compiled code call a named tuple's method, which is chosen by the tuple's class."""

    @wraps(like)  # numba matches arguments to this signature
    def choose(self: Any, *args: Any) -> Any:
        method = _functions(self.instance_class).get(name)
        return method and for_numba(method)

    options: dict[str, Any] = {"jit_options": INLINED, "strict": False}
    overload_method(numba.types.BaseNamedTuple, name, **options)(choose)


def _compile() -> Callable[..., None]:
    for function in ChainMap(*map(_functions, MODULES)).values():
        inlined(function)
    members = [member for module in MODULES for member in vars(module).values()]
    classes = [each for each in members if inspect.isclass(each) and issubclass(each, tuple)]
    for name, method in ChainMap(*map(_functions, classes)).items():
        _register_method(name, method)
    return compiled(kernel.run_to_rest, uses=MODULES[1:])


run_to_rest = _compile()
