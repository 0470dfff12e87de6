"""The trial that both experiments repeat: corrupt stored patterns, recall them, and count.

A noise sweep lists its trials, and a capacity study searches among them. A trial draws its random
numbers from the seed and its own keys, so it gives the same tally in any grid and on any worker.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cache, reduce
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from ..arrays import NONE, Indices, Numbers
from ..dynamics.run import check_work, fresh_streams
from ..dynamics.settings import Dynamics
from ..nearest.search import ceiling
from ..network import Network, Progress
from ..noise import Corruption, Purpose, generator, share_of
from ..recall.judge import Outcome, Verdict, judge
from ..threads import Mapper
from ..weights.damage import Damage
from .grid import Point
from .tally import Tally
from .workers import reporting

BATCH_CELLS = 2**20  # probe cells that are recalled at once, whatever the number of trials


class Condition(NamedTuple):
    """What is done to the probes and to the network, and how it is run."""

    corruption: Corruption
    damage: Damage
    dynamics: Dynamics

    @classmethod
    def at(cls, point: Point, **switches: bool) -> "Condition":
        """Gather and check a point's settings, with the `switches` that all points share."""
        given = {**point, **switches}
        parts: list[Any] = [
            kind(**{each.name: given[each.name] for each in fields(kind) if each.name in given})
            for kind in (Corruption, Damage, Dynamics)
        ]
        return cls(*parts)

    @property
    def is_damaged(self) -> bool:
        return bool(self.damage.cut or self.damage.weight_noise)

    def is_clean(self, cells: int) -> bool:
        """Tell whether a probe of so many cells is its pattern, untouched."""
        corruption = self.corruption
        return not (any(corruption.counts(cells)) or corruption.cover or corruption.gaussian)

    def starts_near(self, cells: int) -> bool:
        """Tell whether a probe overlaps its pattern by far more than a random state would."""
        flips, erased = self.corruption.counts(cells)
        overlap = (cells - erased - 2 * flips) * (1 - (self.corruption.cover or 0))
        return overlap >= min(4 * math.sqrt(cells), cells / 2)

    def notes(self, cells: int) -> Iterator[str]:
        """Point out a share that is too small to touch any of so many cells."""
        for name in ("noise", "erase"):
            if (share := getattr(self.corruption, name)) and not share_of(share, cells):
                yield f"`{name}={share:g}` rounds to none of {cells:,} cells, so it does nothing."


def names_in_use(*results: Any) -> list[str]:
    """List the fields of these dataclasses and of a condition, which no rule's option may share."""
    return [each.name for kind in (*results, Corruption, Damage, Dynamics) for each in fields(kind)]


class Trial(NamedTuple):
    """A unit of work: a range of probes, and the networks that recall them under one condition.

    The user's `trials=` is a different count: probes per pattern, or networks per pattern count.

    Attributes:
        networks: the keys by which a worker looks them up, or trains them. They store the same
            patterns, so that rules are compared on the same probes.
        probed: the positions of the stored patterns that the probes go through in turn.
        probes: the probes' numbers. Its step is how many are recalled in one batch.
        noise_key: with the seed, it decides the corruption and any random update orders.
        damage_key: with the seed, it decides the first batch's damage. Each batch adds 1 to it.
        score: returns the experiment's own scores, such as its `rate`, for each probe.
        is_random: whether the patterns are one draw among many.
        per_pattern: whether to tally each probed pattern on its own.
        has_ceiling: whether to score the nearest-pattern decoder too.
    """

    networks: Sequence[Any]
    condition: Condition
    probed: Indices
    probes: range
    noise_key: tuple[int, ...]
    damage_key: int
    score: Callable[[Verdict], dict[str, Numbers]]
    is_random: bool = False
    per_pattern: bool = False
    has_ceiling: bool = False


def run_trials(find_network: Callable[[Any], Network], trials: Iterable[Trial]) -> list[Tally]:
    """Do one task of a worker. Return a tally for each network of each trial, in order."""
    find_once, found = cache(find_network), []
    for trial in trials:
        own = reduce(_add, _batches([*map(find_once, trial.networks)], trial))
        found += [tally.as_one_cluster() if trial.is_random else tally for tally in own]
    return found


def _batches(networks: Sequence[Network], trial: Trial) -> Iterator[list[Tally]]:
    """Corrupt, recall and count, one batch of probes after the other."""
    corruption, damage, asked = trial.condition
    layer, space = networks[0].layers[asked.reverse], networks[0].space
    stored = np.ascontiguousarray(networks[0].stored[:, layer.cells])
    rng = generator(asked.seed, Purpose.NOISE, *trial.noise_key)
    for draw, first in enumerate(trial.probes, trial.damage_key):
        numbers = np.arange(first, min(first + trial.probes.step, trial.probes.stop))
        turns = numbers % len(trial.probed)
        expected = trial.probed[turns]
        # Each probe has a random stream of its own, so that runs differ even with no noise.
        streams = fresh_streams(rng, len(expected))
        probes = corruption.apply(stored[expected], layer.shape, rng, space)
        shared: dict[str, Numbers] = {}
        if trial.has_ceiling:
            shared["ceiling"] = ceiling(probes, stored, expected, networks[0].answers)
        found = []
        for whole in networks:
            network = whole.damaged(damage, asked.seed, draw)
            starts = network.starts(probes, asked.reverse)
            verdict = judge(network, network.resolve(asked), starts, expected, streams.copy())
            found.append(_count(verdict, trial.score(verdict) | shared, trial, turns))
        yield found
        if all("rate" in tally.exact for tally in found):  # another batch would repeat this one
            return


def _add(some: list[Tally], more: list[Tally]) -> list[Tally]:
    return [one + other for one, other in zip(some, more, strict=True)]


def _count(verdict: Verdict, scores: dict[str, Numbers], trial: Trial, turns: Indices) -> Tally:
    """Tally a batch, with the scores that both experiments have."""
    condition, overlaps = trial.condition, verdict.overlaps
    cells = verdict.network.layers[verdict.dynamics.reverse].size
    size = sum(layer.size for layer in verdict.network.layers)
    if condition.dynamics.temperature is not None and not condition.starts_near(cells):
        overlaps = np.abs(overlaps)  # or runs that reach the inverse would cancel the others
    scores |= {"overlap": overlaps, "bit_error": verdict.wrong_bits / size}
    histograms = {"wrong_bits": verdict.wrong_bits}
    if trial.per_pattern:
        is_wrong = verdict.codes == Outcome.WRONG
        histograms["mistaken_for"] = np.where(is_wrong, verdict.closest.position, NONE)
    # The one-step error depends on the network alone.
    exact = ["one_step_error"] if _involves_chance(verdict, condition) else scores
    groups = (turns, len(trial.probed)) if trial.per_pattern else None
    tally = Tally.of(scores, exact, histograms, groups, verdict.dynamics)
    return tally.as_one_cluster() if condition.is_damaged else tally


def _involves_chance(verdict: Verdict, condition: Condition) -> bool:
    """Tell whether the result is random, so that it needs a confidence interval."""
    corruption, dynamics, space = condition.corruption, verdict.dynamics, verdict.network.space
    rows, columns = verdict.network.layers[dynamics.reverse].shape
    lines = rows if rows > 1 else columns
    if corruption.gaussian or (corruption.counts(rows * columns)[0] and not space.is_discrete):
        return True
    if any(0 < count < rows * columns for count in corruption.counts(rows * columns)):
        return True
    if 0 < share_of(corruption.cover or 0, lines) < lines or dynamics.temperature:
        return True
    # No order of updates moves a state that is at rest.
    return not dynamics.deterministic and bool(dynamics.gain or verdict.run.changes.any())


def tallies(
    run: Mapper,
    groups: Iterable[Iterable[Sequence[Trial]]],
    sizes: Sequence[int],
    progress: Progress | None,
    total: int | None,
    done: int = 0,
) -> Iterator[list[Tally]]:
    """Run groups of tasks, of these `sizes`, and yield each group's tallies as it is finished.

    Tasks are made as they are needed and added in order, so memory does not grow with their
    number, and a sum does not depend on which worker finished first. `progress` is told how many
    tasks have run, counting on from `done`, and their `total` if it is known.
    """
    results = reporting(run(chain.from_iterable(groups)), progress, total, done)
    for size in sizes:
        yield reduce(_add, islice(results, size))


def check_total_work(parts: Iterable[int]) -> None:
    """Refuse an experiment whose points would update too many cells in all."""
    check_work(sum(parts), "Use fewer `trials=` or `max_steps=`, or shorter lists.")
