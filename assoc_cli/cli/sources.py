"""What `train` and the experiments store: pattern files, earlier weight files and typed states."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Shape, as_cells, is_one_hot
from ..errors import AssocError, counted, listed
from ..formats.weights import is_weight_file, load
from ..patterns import Patterns, shape_text
from ..registry import all_take_shades, any_takes_targets
from .command import Options
from .inputs import read_files, read_selected, read_targets, select, with_targets
from .options import READING
from .output import note

if TYPE_CHECKING:
    from ..experiments.methods import TrainingSet


class Sources:
    """The files that a command was given to store.

    Attributes:
        networks: those of the weight files among them, by path. Their training is continued.
    """

    def __init__(self, options: Options, files: list[str] | None = None) -> None:
        self.options = options
        self.files: list[str] = files or options.patterns or []
        self.networks = {
            file: load(file).with_text_classes() for file in self.files if is_weight_file(file)
        }

    @property
    def has_pattern_files(self) -> bool:
        return any(file not in self.networks for file in self.files)

    def read(self, paired: bool, typed: Patterns | None = None, **reading: Any) -> Patterns:
        """Join the patterns of every source, with targets if the model is `paired`.

        The first weight file's are kept whole if anything is added to them, and --only chooses
        what is added.
        """
        options = self.options
        if not self.networks and typed is None:
            return read_selected(options, paired, **reading)
        parts = [network.patterns for network in self.networks.values()]
        like = parts[0] if parts else None
        files = [file for file in self.files if file not in self.networks]
        reading |= {"like": like, "targets": paired and options.targets is None}
        if like is not None and len(parts) == 1 and files and typed is None and not options.targets:
            options.refuse("without --targets", "target_shape")
            # The reader gets --only, as it may name the variables to read.
            return _extended(like, read_files(options, files, only=options.only, **reading), paired)
        if files:
            parts.append(read_files(options, files, **reading))
        else:
            why = "to a weight file" if typed is None else "to typed states"
            options.refuse(why, *READING, but=["shape", "encoding"])  # those serve a matrix too
            parts = [_folded(part, options.shape) for part in parts]
        if typed is not None:
            parts.append(_folded(typed, parts[0].shape if parts else options.shape))
        if like is None or len(parts) == 1:
            return select(options, _joined(parts, reading["targets"]), paired)
        return self._add(parts[0], _joined(parts[1:], reading["targets"]), paired)

    def _add(self, stored: Patterns, offered: Patterns, paired: bool) -> Patterns:
        """Add what --only chooses. Any --targets are for the new patterns, or else for all."""
        options = self.options
        chosen = offered.only(options.only) if options.only else offered
        targets = read_targets(options, len(offered), paired)
        if targets is None:
            return _extended(stored, chosen, paired)
        if stored.targets is not None and len(targets) in (len(offered), len(chosen)):
            return _extended(stored, with_targets(offered, options.only, targets), paired)
        patterns = _extended(stored, chosen, paired=False)
        return with_targets(patterns, None, read_targets(options, len(patterns), paired))

    def training_set(self) -> "TrainingSet":
        """Read them for an experiment, whose --model and --cutoff are lists."""
        from ..experiments.methods import TrainingSet

        options, networks = self.options, list(self.networks.values())
        models = options.model or [network.model for network in networks]
        paired, shades = any_takes_targets(*models), all_take_shades(*models)

        @cache
        def read(cutoff: float | str | None) -> Patterns:
            patterns = self.read(paired, cutoff=cutoff, shades=shades)
            note(options, *patterns.notes)
            return patterns

        cutoffs = options.cutoff or [None]
        if len(cutoffs) == 1:
            return TrainingSet(read(cutoffs[0]), networks)
        return TrainingSet(lambda point: read(point["cutoff"]), networks, {"cutoff": cutoffs})


def _extended(stored: Patterns, new: Patterns, paired: bool) -> Patterns:
    """Add those new patterns that are not stored already under the same name, and say so."""
    new = new.in_columns_of(stored)
    with_target = paired and new.target_shape == stored.target_shape
    known = set(_identities(stored, with_target))
    is_known = np.array([each in known for each in _identities(new, with_target)])
    added, notes = new[~is_known], [*new.notes]
    if is_known.any():
        notes.append(f"Not added, as {stored.source} has them already: {_names(new[is_known])}.")
    if not len(added):
        return replace(_joined([stored], paired), notes=tuple(notes))
    held = counted(len(stored), "pattern")
    notes.append(f"Added to the {held} of {stored.source}: {_names(added)}.")
    if stored.classes and not added.classes:
        notes.append(
            "They have no classes, so each one's name is its class. To choose another, put them "
            "in a subfolder of that name, and give the folder above it."
        )
    namesakes = sorted(filter(None, set(stored.labels) & set(added.labels)))
    if namesakes and not stored.classes:
        notes.append(f"{listed(namesakes)}: the new and the stored differ, and both are kept.")
    # Resizing changes no probe that could be read before. Any other option would.
    kept = replace(stored.preparation, shape=stored.preparation.shape or added.preparation.shape)
    own = added.preparation.settings
    if others := [
        f"--{n}" for n in ("fit", "cutoff", "ink") if n in own and own[n] != getattr(kept, n)
    ]:
        notes.append(f"Probes are read as before, so repeat {listed(others)} for ones like these.")
    return replace(_joined([stored, added], paired), notes=tuple(notes), preparation=kept)


def _identities(patterns: Patterns, with_target: bool) -> Iterator[Hashable]:
    """Return each pattern's class, name and cells."""
    contents: Iterator[Hashable] = patterns.contents()
    if with_target and patterns.targets is not None:
        contents = zip(contents, patterns.swapped().contents(), strict=True)
    classes = patterns.classes or patterns.names
    return zip(classes, patterns.names, contents, strict=True)


def _names(patterns: Patterns) -> str:
    return listed(patterns.names) if any(patterns.labels) else counted(len(patterns), "pattern")


def _joined(parts: list[Patterns], paired: bool) -> Patterns:
    if paired:
        return Patterns.joined(_with_room_for_new_codes(parts))
    return Patterns.joined([part.without_targets() for part in parts])


def _folded(patterns: Patterns, shape: Shape | None) -> Patterns:
    """Fold vectors into rows and columns."""
    if shape is None or shape == patterns.shape:
        return patterns
    patterns.check_has_cells("--shape")
    if patterns.shape != (1, shape[0] * shape[1]):
        raise AssocError(
            f"{patterns.source} is {shape_text(patterns.shape)}, not {shape_text(shape)}."
        )
    return replace(patterns, shape=shape)


def _with_room_for_new_codes(parts: list[Patterns]) -> list[Patterns]:
    """Give each pattern with no target a new one-hot code, lengthening the existing codes."""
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
