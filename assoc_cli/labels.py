"""Comparing names, classes and column headings, and matching columns and masks by them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from .errors import AssocError, counted, listed

Key = tuple[str | None, str | None]
"""A pattern's class and name."""

Item = TypeVar("Item")

_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]{0,14})\.[0-9]+(?:[eE][-+]?[0-9]{1,2})?")


def positions_of(items: Iterable[Item]) -> dict[Item, list[int]]:
    """Return where each different item occurs, in the order of their first appearances."""
    positions: dict[Item, list[int]] = {}
    for position, item in enumerate(items):
        positions.setdefault(item, []).append(position)
    return positions


def as_label(text: str) -> str:
    """Write a name in its one spelling: a whole number without decimals, and accents composed.

    >>> as_label("1.0"), as_label("7.00e+00"), as_label("1.10"), len(as_label("cafe\\u0301"))
    ('1', '7', '1.10', 4)
    """
    if "." in text and _DECIMAL.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    # A lone surrogate, from a JSON escape or a file's name, could be neither printed nor saved.
    return unicodedata.normalize("NFC", text.encode(errors="backslashreplace").decode())


def are_classes(labels: Sequence[str | None]) -> bool:
    """Tell whether names stand for classes: at least half of them are shared, but not all alike."""
    if None in labels:
        return False
    uses = Counter(labels)
    return len(uses) > 1 and 2 * sum(count for count in uses.values() if count > 1) >= len(labels)


def is_series(columns: Sequence[str]) -> bool:
    """Tell whether headings only number their columns, as p1, p2, p3 do, and so say nothing."""
    numbers = [[*map(int, re.findall(r"\d{1,9}", column))] for column in columns]
    stems = {re.sub(r"\d+", "#", column) for column in columns}
    return len(stems) == 1 and numbers == sorted(numbers)


def column_order(columns: Sequence[str], wanted: Sequence[str], where: str) -> list[int] | None:
    """Find each wanted column by its heading, or return None to match columns by position.

    >>> column_order(["fur", "Eggs"], ["eggs", "fur"], "a.csv")
    [1, 0]
    """
    own, others = ([as_label(c.strip()).casefold() for c in each] for each in (columns, wanted))
    places = {column: place for place, column in enumerate(own)}
    if own == others:
        return None
    if len(places) == len(own) and places.keys() == {*others}:
        return [places[column] for column in others]
    if is_series(own) and is_series(others):
        return None
    missing = [typed for typed, name in zip(wanted, others, strict=True) if name not in places]
    if len(own) != len(others):
        if len(missing) == len(wanted):
            return None
        extra = [typed for typed, name in zip(columns, own, strict=True) if name not in others]
        faults = [f"lacks {listed(missing, 4)}"] * bool(missing)
        faults += [f"has {listed(extra, 4)} as well"] * bool(extra)
        raise AssocError(
            f"{where}: of the patterns' columns, it {' and '.join(faults) or 'repeats one'}. "
            "Give both tables the same headings."
        )
    if any(column in places and own[at] != column for at, column in enumerate(others)):
        raise AssocError(
            f"{where}: its columns are in another order, and cannot be matched by name, as "
            + (f"it lacks {listed(missing, 4)}." if missing else "a heading repeats.")
            + " Give both tables the same headings."
        )
    return None


class MaskPairing:
    """Which mask goes with which probe: the only one, or the one of its name, or else in order."""

    def __init__(self, keys: Sequence[Key]) -> None:
        self.count = len(keys)
        # A name is enough, with no class, where no other mask has it.
        found = [(k, at) for at, key in enumerate(keys) if key[1] for k in {key, (None, key[1])}]
        uses = Counter(key for key, _ in found)
        self.named = {key: at for key, at in found if uses[key] == 1}

    def position(self, key: Key, place: int) -> int:
        """Choose the mask for the probe in this place. `positions` checks such choices."""
        named = self._named(key)
        return min(place, self.count - 1) if named is None else named

    def positions(self, keys: Sequence[Key]) -> list[int]:
        """Choose the mask for each probe, or refuse if neither names nor order pair them all."""
        chosen = [self.position(key, place) for place, key in enumerate(keys)]
        lone = [key[1] or str(at) for at, key in enumerate(keys, 1) if self._named(key) is None]
        if self.count == 1 or not lone or chosen == [*range(self.count)]:
            return chosen
        if len(lone) < len(keys):
            raise AssocError(
                f"Some masks are named as their probes, but none as {listed(lone, 4)}. To pair by "
                "name, use the same names; to pair in order, give the masks other names."
            )
        raise AssocError(
            f"There are {counted(self.count, 'mask')} for {counted(len(keys), 'probe')}. "
            "Give one mask, or one for each probe."
        )

    def _named(self, key: Key) -> int | None:
        return self.named.get(key, self.named.get((None, key[1])))
