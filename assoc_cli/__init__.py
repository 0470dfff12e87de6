"""Associative memories on bipolar bitmaps.

>>> import assoc_cli as assoc
>>> network = assoc.train(assoc.read_patterns("letters.yaml"), model="bam")
>>> network.recall(noise=0.2).matches
['A', 'B', 'C']

Names are imported on first use, so that the command line starts without NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from .errors import AssocError as AssocError
    from .experiments.attractors import attractors as attractors
    from .experiments.capacity import capacity as capacity
    from .experiments.inspection import inspect as inspect
    from .experiments.sweep import noise_sweep as noise_sweep
    from .formats.read import read_patterns as read_patterns
    from .formats.weights import load as load
    from .formats.weights import save as save
    from .formats.write import write_patterns as write_patterns
    from .network import Network as Network
    from .network import damage as damage
    from .noise import corrupt as corrupt
    from .noise import random_patterns as random_patterns
    from .patterns import Patterns as Patterns
    from .recall.result import Recall as Recall
    from .rules.from_matrix import from_matrix as from_matrix
    from .training import AssocWarning as AssocWarning
    from .training import train as train

_HOMES = {
    "AssocError": "errors",
    "AssocWarning": "training",
    "Network": "network",
    "Patterns": "patterns",
    "Recall": "recall.result",
    "attractors": "experiments.attractors",
    "capacity": "experiments.capacity",
    "corrupt": "noise",
    "damage": "network",
    "from_matrix": "rules.from_matrix",
    "inspect": "experiments.inspection",
    "load": "formats.weights",
    "noise_sweep": "experiments.sweep",
    "random_patterns": "noise",
    "read_patterns": "formats.read",
    "save": "formats.weights",
    "train": "training",
    "write_patterns": "formats.write",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
