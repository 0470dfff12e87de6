"""What `train` and the experiments store: pattern files, earlier weight files and typed states."""

from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Shape, as_cells, is_one_hot
from ..errors import AssocError
from ..formats.weights import is_weight_file, load
from ..patterns import Patterns, shape_text
from ..registry import any_takes_targets
from .command import Options
from .inputs import read_files, read_selected, read_targets, select
from .options import READING
from .output import note

if TYPE_CHECKING:
    from ..experiments.methods import TrainingSet


class Sources:
    """The files that a command was given to store.

    Attributes:
        networks: those of the weight files among them, by path. Their training is continued.
    """

    def __init__(self, options: Options) -> None:
        self.options = options
        self.files: list[str] = options.patterns or []
        self.networks = {file: load(file) for file in self.files if is_weight_file(file)}

    @property
    def has_pattern_files(self) -> bool:
        return any(file not in self.networks for file in self.files)

    def read(self, paired: bool, typed: Patterns | None = None, **reading: Any) -> Patterns:
        """Join the patterns of every file and then the `typed` ones, with targets if `paired`."""
        options = self.options
        if not self.networks and typed is None:
            return read_selected(options, paired, **reading)
        if not self.has_pattern_files:
            why = "to a weight file" if typed is None else "to typed states"
            options.refuse(why, *READING, but=["shape", "encoding"])  # those serve a matrix too
        has_own_targets = paired and options.targets is None
        parts = self._parts(typed, targets=has_own_targets, **reading)
        if has_own_targets:
            return select(options, Patterns.joined(_with_room_for_new_codes(parts)))
        if paired and (pairs := self._with_targets_for_the_new(parts)):
            return pairs.only(options.only) if options.only else pairs
        return select(options, Patterns.joined([part.without_targets() for part in parts]), paired)

    def training_set(self) -> "TrainingSet":
        """Read them for an experiment, whose --model and --cutoff are lists."""
        from ..experiments.methods import TrainingSet

        options, networks = self.options, list(self.networks.values())
        paired = any_takes_targets(*options.model or [network.model for network in networks])

        @cache
        def read(cutoff: float | str | None) -> Patterns:
            patterns = self.read(paired, cutoff=cutoff)
            note(options, *patterns.notes)
            return patterns

        cutoffs = options.cutoff or [None]
        if len(cutoffs) == 1:
            return TrainingSet(read(cutoffs[0]), networks)
        return TrainingSet(lambda point: read(point["cutoff"]), networks, {"cutoff": cutoffs})

    def _parts(self, typed: Patterns | None, **reading: Any) -> list[Patterns]:
        """Take each weight file's patterns, and read each run of other files as those were read."""
        shape = self.options.shape
        stored = {file: network.patterns for file, network in self.networks.items()}
        if not self.has_pattern_files:
            stored = {file: _folded(patterns, shape) for file, patterns in stored.items()}
        like, parts = next(iter(stored.values()), None), []
        for is_stored, files in groupby(self.files, stored.__contains__):
            if is_stored:
                parts += [stored[file] for file in files]
            else:
                parts.append(read_files(self.options, [*files], like=like, **reading))
        if typed is not None:
            parts.append(_folded(typed, parts[0].shape if parts else shape))
        return parts

    def _with_targets_for_the_new(self, parts: list[Patterns]) -> Patterns | None:
        """Join the parts, if --targets are for the one new part and the rest have their own."""
        new = [at for at, part in enumerate(parts) if part.targets is None]
        if len(new) != 1 or len(parts) == 1:
            return None
        (at,) = new
        targets = read_targets(self.options, len(parts[at]), paired=True)
        if targets is None or len(targets) != len(parts[at]):
            return None
        return Patterns.joined([*parts[:at], parts[at].paired_with(targets), *parts[at + 1 :]])


def _folded(patterns: Patterns, shape: Shape | None) -> Patterns:
    """Fold vectors into rows and columns."""
    if shape is None or shape == patterns.shape:
        return patterns
    if patterns.shape != (1, shape[0] * shape[1]):
        raise AssocError(
            f"{patterns.source} is {shape_text(patterns.shape)}, not {shape_text(shape)}."
        )
    return replace(patterns, shape=shape)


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
