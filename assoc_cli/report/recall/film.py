"""A probe's trajectory as pictures and a curve, for a terminal, a figure or an animation."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import NONE, Floats, Integers, Numbers
from ...dynamics.trace import MAX_CHANGES, Trace, thinned
from ...network import Network
from ...recall.result import Comparison, Recall
from ...spaces import Continuous
from ..bitmaps import LEVELS, Picture
from ..pixels import shaded, shaded_pattern
from ..words import layers_of

SHORTEST, LONGEST, PAUSE, WHOLE_RUN = 0.3, 1.0, 1.5, 8  # seconds
MOST_FRAMES = 60
LEAST_CHANGE = 0.15  # between two frames of a strip, as a share of the largest in the run
FEW_NEURONS = 32  # up to this size, an animation also shows updates that change nothing
LONGEST_BY_UPDATE = 2**25  # cells in all the frames of a run that is traced update by update


class Measure(NamedTuple):
    """The quantity that shows a run's progress best, with a value for each frame."""

    quantity: str
    values: Numbers


@dataclass(frozen=True)
class Film:
    """One probe's trace, ready to be drawn."""

    result: Recall
    probe: int
    trace: Trace

    @classmethod
    def of(cls, result: Recall, probe: int, every: int | None, most: int | None) -> "Film":
        """Trace a probe by steps or by `every` so many updates, in at most `most` frames."""
        return cls(result, probe, result.trace(probe, every=every, most=most))

    @classmethod
    def in_slow_motion(cls, result: Recall, probe: int, every: int | None, most: int) -> "Film":
        """Trace single updates within the sweeps too, so that a short run can be watched."""
        dynamics, size = result.dynamics, result.starts.shape[1]
        updates = int(result.steps[probe]) * size
        if every or not dynamics.is_in_cold_sweeps or updates > MAX_CHANGES:
            return cls.of(result, probe, every, most)._without_still_frames()
        trace = result.trace(probe, every=1, most=max(most, LONGEST_BY_UPDATE // size))
        film = cls(result, probe, trace)
        return (film if size <= FEW_NEURONS else film._without_still_frames()).thinned(most)

    def thinned(self, most: int) -> "Film":
        """Keep at most so many frames, evenly from the first to the last."""
        frames = thinned(len(self.trace), most, keep=self.result.network.turns)
        return replace(self, trace=self.trace.take(frames))

    def _without_still_frames(self) -> "Film":
        """Leave out each frame that looks like the one before, and has the same scores."""
        if self.trace.scores is not None:
            return self
        looks = self._looks()
        frames = np.flatnonzero(np.r_[True, (looks[1:] != looks[:-1]).any(axis=1)])
        return replace(self, trace=self.trace.take(frames))

    @property
    def unit(self) -> str:
        """What the frames are counted in."""
        return "step" if self.trace.updates is None else "update"

    @property
    def times(self) -> Integers:
        return self.trace.steps if self.trace.updates is None else self.trace.updates

    @property
    def length(self) -> int:
        """How long the run is, in that unit."""
        return int(self.result.steps[self.probe] if self.unit == "step" else self.times[-1])

    @cached_property
    def comparison(self) -> Comparison | None:
        """The frames against the stored patterns, if there are any."""
        comparison = self.result.compare(self.probe, self.trace.states)
        activations = self.trace.activations
        if comparison and activations is not None and self.result.dynamics.gain:
            stored = self.result.network.stored
            return comparison._replace(overlaps=activations @ stored.T / stored.shape[1])
        return comparison

    @cached_property
    def reference(self) -> str:
        """The name of the stored pattern that distances are measured to."""
        return self.result.network.patterns.names[self.result.references[self.probe]]

    def leading(self, table: Floats, most: int) -> dict[str, Floats]:
        """Keep `most` of a table's per-pattern columns: the reference's, and the highest peaks."""
        columns = by_name(self.result.network, table)
        peaks = {name: np.abs(column).max() for name, column in columns.items()}
        kept = set(sorted(peaks, key=lambda name: (name != self.reference, -peaks[name]))[:most])
        return {name: column for name, column in columns.items() if name in kept}

    def curve(self) -> Measure:
        """Return the energy, or else a Hamming network's lead, an overlap, or the cells flipped."""
        trace = self.trace
        if trace.energies is not None:
            return Measure("energy", trace.energies)
        if trace.scores is not None:
            return Measure("top score", trace.scores.max(axis=1))
        if self.comparison:
            reference = self.result.references[self.probe]
            return Measure("overlap", self.comparison.overlaps[:, reference])
        return Measure("cells flipped", trace.flipped)

    def pictures(self, most: int | None = None) -> list[Picture]:
        """Return the frames with their changes marked, or up to `most` from before the end."""
        trace, network = self.trace, self.result.network
        pictures: list[Picture] = []
        for frame in range(len(trace)) if most is None else self._most_different(most):
            time = self.times[frame]  # a BAM's first pass comes before any single update
            title = f"{self.unit} {time}" if time else "step 1" if frame else "probe"
            if not network.space.is_discrete:
                pictures.append(self._shaded(title, frame))
                continue
            before = [cells for cells, _ in pictures[-1].layers] if pictures else None
            layers = layers_of(network, trace.states[frame])
            pictures.append(Picture(title, layers, before, self.neuron(frame), self._shades(frame)))
        return pictures

    def _shaded(self, title: str, frame: int) -> Picture:
        """Draw a frame of real values, in the proportions of the probe or of its result."""
        _, probe, end = self._before_and_after
        space, shades = self.result.network.space, self.result.restored.shades
        if frame in (0, len(self.trace) - 1):
            return (end if frame else probe)._replace(title=title)
        assert isinstance(space, Continuous) and shades is not None
        values = self.trace.states[frame].reshape(space.frame)
        return shaded(title, values, space, shades.pictures[self.probe].shape[:2])

    @cached_property
    def _before_and_after(self) -> tuple[Picture | None, Picture, Picture]:
        return before_and_after(self.result, self.probe)

    def strip(self, most: int | None = None) -> list[Picture]:
        """Return at most `most` pictures: the clean pattern, frames, and the unmarked end."""
        stored, _, end = self._before_and_after
        frames = self.pictures(most and max(most - 1 - (stored is not None), 1))
        # A competition of scores changes the state only at its end.
        frames = frames if self.trace.scores is None else frames[:1]
        return [*([stored] if stored else []), *frames, end]

    def caption(self, frame: int) -> str:
        """Say where a frame is in the run, as in 'step 3 of 14, neuron s12'."""
        words = f"{self.unit} {self.times[frame]:,} of {self.length:,}"
        return f"{words}, neuron {name}" if (name := self.neuron_name(frame)) else words

    def neuron_name(self, frame: int) -> str | None:
        """Name the neuron that was just updated, as in s12 or y3, if a single one was."""
        if (position := self.neuron(frame)) is None:
            return None
        layer, number = self.result.network.locate(position)
        return f"{layer or 's'}{number}"

    def neuron(self, frame: int) -> int | None:
        """Return the position of the neuron that was just updated, if a single one was."""
        neurons = self.trace.neurons
        return None if neurons is None or neurons[frame] == NONE else int(neurons[frame])

    def _most_different(self, most: int) -> list[int]:
        """Choose frames greedily: the probe, then the least like the end and those chosen."""
        looks, frames = self._looks(), [0]

        def distances(frame: int) -> Integers:
            return np.abs(looks - looks[frame]).sum(axis=1)

        from_probe = distances(0)
        unlikeness = np.minimum(from_probe, distances(-1))
        while len(frames) < most and unlikeness.max() > LEAST_CHANGE * from_probe.max():
            frames.append(int(unlikeness.argmax()))
            unlikeness = np.minimum(unlikeness, distances(frames[-1]))
        return sorted(frames)

    def _looks(self) -> Integers:
        """Return each frame's cells as the shades that they are drawn in."""
        trace = self.trace
        values = trace.states if trace.activations is None else trace.activations
        space = self.result.network.space
        levels = LEVELS // 2 if space.is_discrete else 63
        return (space.brightness(values) * levels).round().astype(np.int8)

    def _shades(self, frame: int) -> list[Floats] | None:
        if self.trace.activations is None:
            return None
        activations = self.trace.activations[frame]
        if np.array_equal(activations, self.trace.states[frame]):
            return None
        return [activations[layer.cells] for layer in self.result.network.layers]


def by_name(network: Network, table: Floats) -> dict[str, Floats]:
    """Key a table's per-pattern columns by name. Patterns that share a name give their maximum."""
    columns: dict[str, Floats] = {}
    for name, column in zip(network.patterns.names, table.T, strict=True):
        columns[name] = np.maximum(columns[name], column) if name in columns else column
    return columns


def pace(frames: int) -> list[float]:
    """Return the seconds to show each frame of an animation, with a pause at each end."""
    seconds = round(min(max(WHOLE_RUN / frames, SHORTEST), LONGEST), 1)
    return [PAUSE, *[seconds] * (frames - 2), PAUSE]


def before_and_after(result: Recall, probe: int) -> tuple[Picture | None, Picture, Picture]:
    """Return the clean pattern that a probe is measured against if any, the probe, and its end."""
    network, stored = result.network, None
    if len(network.patterns):
        reference = result.references[probe]
        is_expected = reference == result.presented.expected[probe] and not network.patterns.classes
        title = "stored" if is_expected else "nearest"
        if isinstance(space := network.space, Continuous):
            return (
                shaded_pattern(title, network.patterns, reference, space),
                shaded_pattern("probe", result.probes, probe, space),
                shaded_pattern("end", result.restored, probe, space),
            )
        stored = Picture(title, layers_of(network, network.stored[reference]))
    start, end = (layers_of(network, each[probe]) for each in (result.starts, result.run.states))
    return stored, Picture("probe", start), Picture("end", end)


def without_code(result: Recall, pictures: list[Picture]) -> list[Picture]:
    """Drop a BAM's Y vector from under its bitmaps, as the table shows it in less room."""
    first, last = result.network.layers[0], result.network.layers[-1]
    if first.shape[0] > 1 and last.shape[0] == 1 and not result.dynamics.reverse:
        return [each._replace(layers=each.layers[:1]) for each in pictures]
    return pictures
