"""The one error that bad input raises, and the wording that messages share.

The library's messages and notes name a parameter as Python writes it, in backticks: `noise=`, or
with a value, `rule="hebb"`. The command line passes them through `as_flags`.
"""

import re
from collections.abc import Iterable, Sequence
from numbers import Integral, Real

_PARAMETER = re.compile(r"`([a-z_]+)=([^`]*)`")


class AssocError(ValueError):
    """Bad input or usage. The message says where, what is wrong, and what would fix it.

    Attributes:
        culprit: the parameter whose value is refused, where the fault lies with just one.
    """

    def __init__(self, message: str, culprit: str | None = None) -> None:
        super().__init__(message)
        self.culprit = culprit

    @property
    def parameters(self) -> list[str]:
        """The parameters that the message names, in order."""
        return [name for name, _ in _PARAMETER.findall(str(self))]


class Damaged(Exception):
    """What is wrong with a weight file, as a clause. Its reader reports it as an `AssocError`."""


def flag_for(parameter: str) -> str:
    """Spell a parameter's name as its flag, as in --max-steps."""
    return f"--{parameter.replace('_', '-')}"


def as_flags(message: str) -> str:
    """Reword a message's parameters as the command line's flags.

    >>> as_flags('Lower `max_steps=`, or try `rule="hebb"`, `shape=(10, 7)` or `expect=False`.')
    'Lower --max-steps, or try --rule hebb, --shape 10x7 or --no-expect.'
    """

    def flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        if value in ("", "True", "False"):
            return flag_for(f"no_{name}" if value == "False" else name)
        value = re.sub(r"^\((\d+), (\d+)\)$", r"\1x\2", value)
        return f"{flag_for(name)} " + re.sub(r"""^(["'])(.*)\1$""", r"\2", value)

    return _PARAMETER.sub(flag, message)


def counted(number: int, noun: str) -> str:
    """Write a count with its noun, as in '1 pattern' and '4,900 weights'."""
    plural = f"{noun}es" if noun.endswith("ss") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def listed(items: Iterable[str], most: int = 8) -> str:
    """Join items with commas, and count those after the first `most`."""
    words = list(items)
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def suggestion(word: str, known: Iterable[str]) -> str:
    """Write a sentence that names the nearest known word, or else lists them."""
    from difflib import get_close_matches

    if not (words := list(known)):
        return "There are none."
    nearest = get_close_matches(str(word), words, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from {listed(words, 30)}."


def check_choice(parameter: str, value: str | None, choices: Sequence[str]) -> None:
    """Refuse a word that is not among `choices`. None passes."""
    if value is not None and value not in choices:
        raise AssocError(
            f"Unknown `{parameter}={value!r}`. {suggestion(value, choices)}", parameter
        )


def check_range(parameter: str, value: float | None, low: float, high: float) -> None:
    """Refuse a value that is outside low..high, or is not a number. None passes."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if value is not None and not (is_number and low <= value <= high):
        start, end = (
            f"{bound:,}" if isinstance(bound, int) else f"{bound:,.12g}" for bound in (low, high)
        )
        shown = value if is_number else repr(value)
        raise AssocError(f"`{parameter}=` must be from {start} to {end}, not {shown}.", parameter)


def check_count(parameter: str, value: int | None, low: int, high: int) -> None:
    """Refuse a value that is not a whole number from `low` to `high`. None passes."""
    check_range(parameter, value, low, high)
    if value is not None and not isinstance(value, Integral):
        raise AssocError(f"`{parameter}=` takes a whole number, not {value}.", parameter)
