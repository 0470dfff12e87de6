"""Parsing values as people type them: numbers, lists, ranges, names and shapes.

Each parser takes the option's flag, for its message, and then the text.
"""

import os
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import AssocError, suggestion

MAX_LEVELS = 10_000
FIGURES = (".png", ".svg", ".pdf")

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def verbatim(flag: str, text: str) -> str:
    """Take the text as it is."""
    return text


def boolean(flag: str, text: str) -> bool:
    """Parse a switch, as a config spells it."""
    if text.lower() not in _BOOLEANS:
        raise AssocError(f"{flag} takes true or false, not '{text}'.")
    return _BOOLEANS[text.lower()]


def choice(choices: Sequence[str], flag: str, text: str) -> str:
    """Take one of a few words."""
    if text not in choices:
        raise AssocError(f"Unknown {flag} {text}. {suggestion(text, choices)}")
    return text


def number(flag: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise AssocError(f"{flag} takes a number like 0.2, not '{text}'.") from None


def whole_number(flag: str, text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise AssocError(f"{flag} takes a whole number, not '{text}'.") from None


def numbers(flag: str, text: str) -> list[float]:
    """Parse a list like `0.1,0.2`. An item may be `start:stop:step`, with `stop` included.

    >>> numbers("--noise", "0:0.3:0.1,1/2")
    [0.0, 0.1, 0.2, 0.3, 0.5]
    """
    return [float(value) for value in _decimals(flag, text)]


def whole_numbers(flag: str, text: str) -> list[int]:
    """Parse a list as `numbers` does, but exactly: a seed may have more digits than a float."""
    exact = _decimals(flag, text)
    if not all(float(value).is_integer() for value in exact):
        raise AssocError(f"{flag} takes whole numbers, not '{text}'.")
    return [round(value) for value in exact]


def number_or_numbers(flag: str, text: str) -> float | list[float]:
    """Parse a single number, or a list of several, such as a threshold for each neuron."""
    first, *others = numbers(flag, text)
    return [first, *others] if others else first


def _decimals(flag: str, text: str) -> list[Decimal]:
    """Expand a list in decimal arithmetic, in which 0:0.3:0.1 ends at exactly 0.3."""
    values: list[Decimal] = []
    for item in text.split(","):
        try:
            parts = [_decimal(part) for part in item.split(":")]
            start, stop, step = parts if len(parts) > 1 else (parts[0], parts[0], Decimal(1))
            steps = (stop - start) / step
            if not steps.is_finite() or steps < 0 or not step.is_finite():
                raise ValueError
        except (ArithmeticError, ValueError):
            raise AssocError(
                f"{flag} takes numbers like 0.1,0.2 or start:stop:step like 0:0.5:0.1, "
                f"not '{text}'."
            ) from None
        if len(values) + steps >= MAX_LEVELS:
            raise AssocError(f"{flag} takes at most {MAX_LEVELS:,} values. Use a larger step.")
        values += [start + index * step for index in range(int(steps) + 1)]
    if any(re.fullmatch(r"0\d+", item.strip()) for item in text.split(",")[1:]):
        raise AssocError(f"{flag}: commas part the values in '{text}'. Write 1000, or 0.05.")
    return values


def _decimal(text: str) -> Decimal:
    top, is_fraction, bottom = text.partition("/")
    return Decimal(top) / Decimal(bottom) if is_fraction else Decimal(top)


def names(flag: str, text: str) -> list[str]:
    """Split a list like `A,B,C`."""
    return [name.strip() for name in text.split(",")]


def shape(flag: str, text: str) -> tuple[int, int]:
    """Parse `10x7` as (10, 7). One number is a vector of that length."""
    match = re.fullmatch(r"\s*(?:([1-9]\d{0,8})\s*[xX×]\s*)?([1-9]\d{0,8})\s*", text)
    if match is None:
        raise AssocError(f"{flag} is rows x columns, like 10x7, not '{text}'.")
    return int(match[1] or 1), int(match[2])


def cutoff(flag: str, text: str) -> float | str:
    """Parse a number, or take a word such as `mean`, which the reader checks."""
    try:
        return float(text)
    except ValueError:
        return text


def cutoffs(flag: str, text: str) -> list[float | str]:
    """Parse a list of numbers and ranges, among which `mean` may stand."""
    found: list[float | str] = []
    for item in names(flag, text):
        found += [item] if item.isalpha() else numbers(flag, item)
    return found


def names_python_file(text: str) -> bool:
    """Tell whether `rule` would take the text, or any item in it, for a file to run."""
    return ".py" in text.lower()


def rule(flag: str, text: str) -> str | Callable[..., Any]:
    """Take a rule's name, or run the file in FILE.py:FUNCTION and take that function."""
    if not names_python_file(text):
        return text
    path, _, name = text.rpartition(":")  # the path may have a drive letter
    if not (path.lower().endswith(".py") and name.isidentifier()):
        raise AssocError(f"{flag} takes a file and its function, like mine.py:hebb, not '{text}'.")
    from ..formats.rule_file import FileRule

    return FileRule(os.path.expanduser(path), name)  # noqa: PTH111 (Path's raises for ~unknown)


def figure(suffixes: Sequence[str], flag: str, text: str) -> str:
    """Take the name of a figure, if one of its kind can be drawn here."""
    suffix = Path(text).suffix.lower()
    if suffix not in suffixes:
        raise AssocError(f"{flag} {text}: the name must end in {', '.join(suffixes)}.")
    if suffix in FIGURES and find_spec("matplotlib") is None:
        raise AssocError(
            f"{flag} needs matplotlib. Install it with `pip install matplotlib`, "
            "or under pipx with `pipx inject assoc-cli matplotlib`."
        )
    return text
