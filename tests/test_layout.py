"""Imports point down the layers, and each library stays in its own."""

import ast
import re
from pathlib import Path

import pytest

import assoc_cli

PACKAGE = Path(assoc_cli.__file__).parent
LAYERS = [
    "cli",
    "play",
    "report",
    "training",
    "advice",
    "formats",
    "experiments",
    "rules",
    "models",
    "recall",
    "network",
    "nearest",
    "dynamics",
    "weights",
    "registry",
    "noise",
    "patterns",
    "shades",
    "spaces",
    "preparation",
    "resizing",
    "labels",
    "display",
    "jit",
    "threads",
    "arrays",
    "errors",
]
FRONT_DOOR = ("network", "recall")  # Network.recall hands its arguments up
HOMES = {
    "typer": {"cli"},
    "textual": {"play"},
    "rich": {"play", "report"},
    "matplotlib": {"report"},
    "numba": {"dynamics", "nearest", "jit"},
}


def running(node):
    """Every node but those that only a type checker reads."""
    yield node
    if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from running(child)


def imports(path):
    """The top-level name of each import: a layer of ours, or a library."""
    depth = len(path.relative_to(PACKAGE).parts)
    for node in running(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and node.level in (0, depth):
            yield node.module.split(".")[0]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    paths = [*PACKAGE.glob(f"{layer}/**/*.py"), *PACKAGE.glob(f"{layer}.py")]
    assert paths
    for path in paths:
        for name in imports(path):
            assert name not in LAYERS[: LAYERS.index(layer)] or (layer, name) == FRONT_DOOR, path
            assert {layer, name} != {"models", "recall"}, path
            assert layer in HOMES.get(name, {layer}), path


@pytest.mark.parametrize("layer", LAYERS[3:-1])
def test_the_library_names_no_flags(layer):
    for path in [*PACKAGE.glob(f"{layer}/**/*.py"), *PACKAGE.glob(f"{layer}.py")]:
        assert not re.findall(r"(?<![\w-])--[a-z]+", path.read_text(encoding="utf-8")), path
