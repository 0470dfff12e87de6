"""What `assoc train` is to store: pattern files, earlier weight files, and typed states."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from ..arrays import Shape, as_cells
from ..errors import AssocError
from ..formats.weights import is_weight_file, load
from ..models.bam import is_one_hot
from ..network import Network
from ..patterns import Patterns, shape_text
from ..registry import any_takes_targets
from ..rules.recipe import Recipe
from .inputs import Pairing, Reading
from .options import refuse


@dataclass(frozen=True)
class Sources:
    """The files that were named, and how to read them."""

    names: list[str]
    pairing: Pairing
    reading: Reading
    only: str | None

    @cached_property
    def earlier(self) -> dict[str, Network]:
        """The networks of the weight files among them."""
        return {name: load(name) for name in self.names if is_weight_file(name)}

    def continued(self, recipe: Recipe) -> Recipe:
        """Go on as the earlier networks were trained, wherever the recipe leaves a choice open."""
        recipes = {name: recipe.continuing(network) for name, network in self.earlier.items()}
        first = next(iter(recipes.values()), recipe)
        if others := [name for name, other in recipes.items() if other != first]:
            raise AssocError(
                f"{next(iter(recipes))} and {others[0]} were trained in different ways. "
                "Choose one with --model, --rule and the rule's options."
            )
        return first

    def gather(self, typed: Patterns | None, model: str | None) -> Patterns | None:
        """Join the patterns of every file and then the typed ones, if there are any."""
        reading, pairing, paired = self.reading, self.pairing, any_takes_targets(model)
        if not self.names:
            unused = vars(reading) | {"shape": None, "encoding": None}  # these serve a matrix too
            if typed is None:
                refuse("without patterns", only=self.only, **unused, **vars(pairing))
                return None
            refuse("to typed states", **unused)
        elif typed is None and (not self.earlier or len(self.names) == 1):
            return pairing.read(self.names, reading, self.only, paired)
        parts = self._parts(typed, with_targets=paired and pairing.targets is None)
        with suppress(AssocError):  # else the targets are for all of the patterns
            parts, pairing = self._with_targets_for_the_new(parts, paired)
        if paired and pairing.targets is None:
            parts = _with_room_for_new_codes(parts)
        else:
            parts = [part.without_targets() for part in parts]
        return pairing.select(Patterns.joined(parts), reading, self.only, paired)

    @property
    def _held(self) -> Patterns | None:
        return next((network.patterns for network in self.earlier.values()), None)

    def _parts(self, typed: Patterns | None, with_targets: bool) -> list[Patterns]:
        """Read each weight file, and each run of other files as the earlier patterns were read."""
        held, parts = self._held, []
        for is_earlier, names in groupby(self.names, self.earlier.__contains__):
            if is_earlier:
                parts += [replace(self.earlier[name].patterns, source=name) for name in names]
            else:
                parts.append(self.reading.read([*names], targets=with_targets, like=held))
        if typed is not None:
            parts.append(
                _reshaped(typed, parts[0].shape if parts else self.reading.rows_and_columns)
            )
        return parts

    def _with_targets_for_the_new(
        self, parts: list[Patterns], paired: bool
    ) -> tuple[list[Patterns], Pairing]:
        """Spend --targets on the one new part, if the earlier patterns have their own."""
        new = [at for at, part in enumerate(parts) if part.source not in self.earlier]
        held = self._held
        if self.pairing.targets is None or held is None or held.targets is None or len(new) != 1:
            return parts, self.pairing
        (at,) = new
        pairs = self.pairing.select(parts[at], self.reading, None, paired)
        return [*parts[:at], pairs, *parts[at + 1 :]], Pairing()


def _reshaped(typed: Patterns, shape: Shape | None) -> Patterns:
    if shape is None or shape == typed.shape:
        return typed
    if typed.shape != (1, shape[0] * shape[1]):
        raise AssocError(f"--state is {shape_text(typed.shape)}, not {shape_text(shape)}.")
    return replace(typed, shape=shape)


def _with_room_for_new_codes(parts: list[Patterns]) -> list[Patterns]:
    """Lengthen one-hot codes by a cell for each pattern that has no target, and give it that."""
    codes = [part.targets for part in parts if part.targets is not None]
    if len(codes) == len(parts) or len({each.shape[1] for each in codes}) != 1:
        return parts
    if not all(map(is_one_hot, codes)):
        raise AssocError(
            "The new patterns have no targets, and the stored ones do. Give theirs with --targets."
        )
    hot, length = [], codes[0].shape[1]
    for part in parts:
        if part.targets is None:
            hot.append(np.arange(length, length + len(part)))
            length += len(part)
        else:
            hot.append(part.targets.argmax(axis=1))
    return [
        replace(part, targets=as_cells(own[:, None] == np.arange(length)), target_shape=(1, length))
        for part, own in zip(parts, hot, strict=True)
    ]
