"""The one error that bad input raises, and the wording that messages share."""

from collections.abc import Iterable, Sequence
from numbers import Real


class AssocError(ValueError):
    """Bad input or usage. The message says where, what is wrong, and what would fix it."""


def counted(number: int, noun: str) -> str:
    """'1 pattern', '4,900 weights'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], most: int = 8) -> str:
    """'A, B, C', cut short after `most` items."""
    words = list(items)
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or else lists them."""
    from difflib import get_close_matches

    words = list(known)
    nearest = get_close_matches(word, words, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from {listed(words, 30)}."


def check_choice(option: str, value: str | None, choices: Sequence[str]) -> None:
    """Refuse a word that is not among `choices`. None passes."""
    if value is not None and value not in choices:
        raise AssocError(f"Unknown {option} {value}. {suggestion(value, choices)}")


def check_range(option: str, value: float | None, low: float, high: float) -> None:
    """Refuse a value outside low..high, or NaN. None passes."""
    if value is not None and not (isinstance(value, Real) and low <= value <= high):
        start, end = (
            f"{bound:,}" if isinstance(bound, int) else f"{bound:,.12g}" for bound in (low, high)
        )
        shown = value if isinstance(value, Real) else repr(value)
        raise AssocError(f"{option} must be from {start} to {end}, not {shown}.")
