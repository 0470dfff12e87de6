"""A network's state in writing: as rows of symbols, or as the textbook's numbers."""

from typing import Any

import numpy as np

from ..arrays import Cells, Shape
from ..network import Network
from ..patterns import row_strings
from .words import layers_of

KEYS = ("state", "y")
LONGEST_INLINE = 24


def state_fields(
    network: Network, state: Cells, numbers: bool = False, *, flat: bool = False
) -> dict[str, Any]:
    """Return `state`, and `y` if there is a second layer, for JSON or, if `flat`, for CSV.

    Each is a list of row strings. With `numbers`, a vector is a list of numbers and a bitmap a list
    of such rows; if `flat`, they are one string.
    """
    if not network.space.is_discrete:  # Pixels would take megabytes, so they must be asked for.
        values = network.space.values(state).tolist() if numbers else None
        return {"state": values and [None if value != value else value for value in values]}
    fields: dict[str, Any] = {}
    for key, (cells, shape) in zip(KEYS, layers_of(network, state), strict=False):
        if not numbers:
            fields[key] = row_strings(cells, shape)
        elif flat:
            fields[key] = number_text(network, cells)
        else:
            fields[key] = levels(network, cells if shape[0] == 1 else cells.reshape(shape))
    return fields


def inline_state(network: Network, state: Cells, numbers: bool = False) -> dict[str, str | None]:
    """Return `state` and `y` as cells of a table, with None for one that is absent or too long."""
    fields: dict[str, str | None] = dict.fromkeys(KEYS)
    for key, (cells, shape) in zip(KEYS, layers_of(network, state), strict=False):
        if not network.space.is_discrete:
            if shape[0] == 1 and len(cells) <= LONGEST_INLINE // 2:
                fields[key] = " ".join(f"{value:.3g}" for value in cells).replace("nan", "?")
        elif len(cells) <= LONGEST_INLINE:
            fields[key] = "/".join(row_texts(network, cells, shape, numbers))
    return fields


def row_texts(network: Network, cells: Cells, shape: Shape, numbers: bool) -> list[str]:
    """Write one layer's rows so that their cells line up."""
    if not numbers:
        return row_strings(cells, shape)
    words = np.array(number_glyphs(network))[cells.reshape(shape) + 1]
    return [" ".join(row) for row in words.tolist()]


def number_glyphs(network: Network) -> tuple[str, str, str]:
    """Return off, unknown and on as numbers of one width."""
    return ("0", "?", "1") if network.is_binary else ("-1", " 0", " 1")


def number_text(network: Network, cells: Cells) -> str:
    """Write cells as '1 -1 0 1', or on binary units as '1 0 ? 1'."""
    text = cells.tobytes().decode("latin-1").replace("\x01", "1 ")
    off, unknown, _ = (f"{glyph.strip()} " for glyph in number_glyphs(network))
    return text.replace("\xff", off).replace("\x00", unknown)[:-1]


def levels(network: Network, cells: Cells) -> Any:
    """Return cells as nested lists of 1, -1 and 0 for unknown, or on binary units 1, 0 and None."""
    return (np.array([0, None, 1])[cells + 1] if network.is_binary else cells).tolist()


def neuron_names(network: Network) -> list[str]:
    """Name each neuron as a textbook does: s1, s2... or, in a BAM, x1, x2... and y1, y2..."""
    return [
        f"{layer.name or 's'}{number}"
        for layer in network.layers
        for number in range(1, layer.size + 1)
    ]
