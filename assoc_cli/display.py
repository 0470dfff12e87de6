"""Mixins that let patterns and results be shown in a notebook, plotted, or made a data frame."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Displayable:
    """An object that gives Python the same figure and table as its command's report."""

    def plot(self, path: str | Path | None = None, **options: Any) -> "Figure":
        """Return the matplotlib figure that the command draws, and save it if `path` is given.

        A sweep or a capacity study takes `y=`, the column to draw, as in `y="bit_error"`.
        """
        return _notebook().plot(self, path, **options)

    def records(self) -> list[dict[str, Any]]:
        """Return the rows of the command's CSV table, as `pandas.DataFrame` takes them."""
        return _notebook().records(self)

    def _repr_html_(self) -> str:
        return _notebook().html(self)


class Table(Displayable):
    """A result that yields its records, so that `pandas.DataFrame(result)` works."""

    def __iter__(self) -> Any:
        return iter(self.records())


def _notebook() -> ModuleType:
    # This is the one call up the layers. It is made by name, and only on a user's request.
    return import_module(f"{__package__}.report.notebook")
