"""Recall rates over a grid of noise, temperature, damage, dynamics and ways of training."""

import math
import operator
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Numbers
from ..errors import AssocError, check_count
from ..nearest.search import answer_kinds, ceiling
from ..network import Network, Progress
from ..noise import Purpose, generator
from ..patterns import Patterns
from ..recall.judge import OUTCOMES, Outcome, Verdict, judge
from ..registry import Rule
from ..rules.recipe import Recipe
from ..rules.training import storable
from ..threads import Mapper
from ..weights.damage import Damage
from ..weights.links import MAX_WEIGHTS
from .grid import (
    Choices,
    Experiment,
    Grid,
    Levels,
    Point,
    Result,
    distinct,
    grouped,
    one_or_all,
    totals,
)
from .laws import overlap_law
from .methods import Method, Methods, Rules, TrainingSet, either_name, labelled
from .tally import Tally
from .trials import BLOCK_CELLS, Condition, check_total_work, draw_probes, dynamics_settings
from .workers import Interrupted, workers

# One point of a sweep: its probes in blocks, their scores, and the rows that those add up to.

ENDINGS = OUTCOMES[: Outcome.REJECTED]
SCORES = ("rate", "overlap", "bit_error", "ceiling", *ENDINGS)

BLOCK_SWEEPS = 16  # a block of longer runs has fewer probes, so that it takes no longer
LEAST_DRAWS = 10  # of damage, at one point
CHEAP_WEIGHTS = 2**23  # so many may be damaged at one point, in more draws than that


@dataclass(frozen=True)
class SweepRow(Result):
    """The probes of one point, or with `pattern`, those of one stored pattern there.

    Attributes:
        level: the value of the sweep's `axis`.
        rate, low, high: the share that was right, and its 95% interval.
        ceiling: the nearest-pattern decoder's rate on the same probes.
        overlap: its mean. Where a temperature is given it is unsigned, as the order parameter is.
        theory: the overlap that solves m = tanh(m / T), where that law holds.
        stores_nothing: whether the probes were clean, and random states are left unchanged too.
    """

    pattern: str | None
    level: float | None = field(compare=False)
    noise: float
    flips: int
    probes: int
    rate: float
    low: float
    high: float
    bit_error: float
    outcomes: Mapping[str, int]
    ceiling: float
    overlap: float
    theory: float | None
    mistaken_for: Mapping[str, int]
    stores_nothing: bool
    update: str | None
    tally: Tally = field(compare=False, repr=False)


class Subject:
    """A network of the sweep, and the positions of the stored patterns that it is probed with."""

    def __init__(self, network: Network, only: Sequence[str] | str | None, reverse: bool) -> None:
        self.network, self.presented = network, network.presented(reverse)
        patterns = network.patterns
        self.probed = np.arange(len(patterns)) if only is None else np.array(patterns.find(only))
        self.answers = answer_kinds(patterns, network.stored)

    @cached_property
    def task(self) -> Hashable:
        """What subjects must have in common to share their probes and their ceiling."""
        arrays = self.presented.cells, self.probed, self.answers
        return self.presented.shape, *(array.tobytes() for array in arrays)


class ProbeBlock(NamedTuple):
    """Probes `start` to `stop` for some subjects. They go through the patterns in turn.

    Attributes:
        runs: each subject's position in the sweep, and its condition.
    """

    runs: Sequence[tuple[int, Condition]]
    start: int
    stop: int


@dataclass(frozen=True)
class Scores:
    """For each run of a block, a tally, and its mistakes by the positions expected and reached."""

    tallies: list[Tally]
    mistakes: list[Counter[tuple[int, int]]]

    def __add__(self, other: "Scores") -> "Scores":
        tallies = map(operator.add, self.tallies, other.tallies)
        return Scores([*tallies], [*map(operator.add, self.mistakes, other.mistakes)])


@dataclass(frozen=True)
class BlockScorer:
    """What all the blocks of a sweep share. Calling it scores one."""

    subjects: Sequence[Subject]
    per_pattern: bool
    is_unsigned: bool

    def __call__(self, block: ProbeBlock) -> Scores:
        position, (corruption, _, dynamics) = block.runs[0]
        first, seed = self.subjects[position], dynamics.seed
        own, turns = first.presented, np.arange(block.start, block.stop) % len(first.probed)
        # Keyed by what is done to the probes, so that they are the same in any grid.
        rng = generator(seed, Purpose.NOISE, *corruption.counts(own.size), block.start)
        probes, streams = draw_probes(own, first.probed[turns], corruption, rng)
        best = ceiling(probes.patterns.cells, own.cells, probes.expected, first.answers)
        groups = (turns, len(first.probed)) if self.per_pattern else None
        found = Scores([], [])
        for position, condition in block.runs:
            network = self.subjects[position].network.damaged(condition.damage, seed, block.start)
            starts = probes.starts(network, dynamics.reverse)
            result = judge(network, condition.dynamics, starts, probes.expected, streams.copy())
            scores = {**self._scores(result, condition.is_clean(own.size)), "ceiling": best}
            exact = scores if condition.is_exact(result) else ()
            found.tallies.append(Tally.of(scores, exact, condition.is_damaged, groups))
            found.mistakes.append(_mistakes(result) if self.per_pattern else Counter())
        return found

    def _scores(self, result: Verdict, is_clean: bool) -> dict[str, Numbers]:
        # A network that keeps every state fails a corrupted probe anyway.
        stores_nothing = is_clean and result.network.keeps_any_state()
        return {
            "rate": result.is_correct,
            "overlap": np.abs(result.overlaps) if self.is_unsigned else result.overlaps,
            "bit_error": result.wrong_bits / result.starts.shape[1],
            "stores_nothing": np.full(len(result), stores_nothing),
            **{name: result.codes == code for code, name in enumerate(ENDINGS)},
        }


class Plan(NamedTuple):
    """A point, with its subject and its resolved condition."""

    point: Point
    subject: Subject
    condition: Condition

    @property
    def starts(self) -> range:
        """The first probe of each block."""
        network, count = self.subject.network, len(self.subject.probed)
        trials, sweeps = self.point["trials"], self.condition.dynamics.sweeps
        block = max(1, BLOCK_CELLS // (network.stored.shape[1] * math.ceil(sweeps / BLOCK_SWEEPS)))
        if self.condition.damage != Damage():  # each block damages the network afresh
            draws = max(LEAST_DRAWS, CHEAP_WEIGHTS // math.prod(network.weights_shape))
            block = min(block, count * math.ceil(trials / draws))
        return range(0, count * trials, block)

    @property
    def work(self) -> int:
        """How many cells it updates, roughly."""
        return self.starts.stop * self.subject.presented.size * self.condition.dynamics.sweeps

    def rows(
        self, tally: Tally, mistakes: Counter[tuple[int, int]], axis: str
    ) -> Iterator[SweepRow]:
        """Yield one row, or if the tally has a group for each pattern, a row for each."""
        network, size = self.subject.network, self.subject.presented.size
        corruption, names = self.condition.corruption, network.patterns.names
        flips, _ = corruption.counts(size)
        theory = overlap_law(network, self.condition) if "temperature" in self.point else None
        reached: dict[int | None, Counter[str]] = {}
        for (expected, other), times in mistakes.items():
            reached.setdefault(expected, Counter())[names[other]] += times
        is_grouped = np.ndim(tally.clusters) > 0
        positions = self.subject.probed.tolist() if is_grouped else [None]
        for position, own in zip(positions, tally.split() if is_grouped else [tally], strict=True):
            rate, low, high = own.rate_and_interval()
            yield SweepRow(
                self.point["rule"],
                self.point,
                pattern=None if position is None else names[position],
                level=self.point[axis],
                noise=corruption.noise or flips / size,
                flips=flips,
                probes=own.probes,
                rate=rate,
                low=low,
                high=high,
                bit_error=own.mean("bit_error"),
                outcomes={name: int(own.total(name)) for name in ENDINGS},
                ceiling=own.mean("ceiling"),
                overlap=own.mean("overlap"),
                theory=theory,
                mistaken_for=dict(reached.get(position, Counter()).most_common()),
                stores_nothing=own.mean("stores_nothing") > 0.5,
                update=self.condition.dynamics.update,
                tally=own,
            )


def _mistakes(result: Verdict) -> Counter[tuple[int, int]]:
    wrong = result.codes == Outcome.WRONG
    expected, reached = result.expected[wrong], result.closest.position[wrong]
    return Counter(zip(expected.tolist(), reached.tolist(), strict=True))


# The networks of a sweep: those that were given, or one for each way of training.
#
# Either kind adds its `names` and `options` to the grid, yields the grid's points that have a
# network, and returns the networks of those points.

MOST_WEIGHTS = 4 * MAX_WEIGHTS  # in all the networks that one sweep trains


class GivenNetworks:
    """Networks that are told apart by model and rule, or where those agree, by their number."""

    is_retrained = False

    def __init__(self, networks: Sequence[Network]) -> None:
        self.networks = networks
        self.options: dict[str, Any] = {}
        self.notes: list[str] = []
        self.labels: list[dict[str, Any]] = [
            {"model": each.model, "rule": each.training.rule} for each in networks
        ]
        if len({tuple(label.values()) for label in self.labels}) < len(networks):
            for number, label in enumerate(self.labels, 1):
                label["network"] = number
        self.names = {key: one_or_all(each[key] for each in self.labels) for key in self.labels[0]}

    def points(self, grid: Grid) -> Iterator[Point]:
        others = grid.without(*self.names)
        return (label | dict(point) for label in self.labels for point in others.points())

    def at(self, points: Sequence[Point], grid: Grid) -> list[Network]:
        labels = ({name: point[name] for name in self.names} for point in points)
        return [self.networks[self.labels.index(label)] for label in labels]


class TrainedNetworks:
    """Networks that are trained here, once for all the points that share one."""

    def __init__(
        self, source: TrainingSet, model: Choices, rules: Rules, options: Point, seed: Levels
    ) -> None:
        first = source.first(seed)

        def find_rule(recipe: Recipe) -> Rule:
            return recipe.rule_for(storable(first, recipe.model_for(first)))

        self.source, self.is_retrained = source, bool(source.networks)
        self.methods = Methods(model, rules, options, source.networks, find_rule)
        self.names, self.notes = self.methods.names, self.methods.notes
        stored = [storable(first, name) for name in set(self.names["model"])]
        self.methods.keep_lists_whole(
            [each.size + (each.swapped().size if each.target_shape else 0) for each in stored]
        )
        self.options = {**source.options, **self.methods.options}

    def points(self, grid: Grid) -> Iterator[Point]:
        return self.methods.points(grid)

    def at(self, points: Sequence[Point], grid: Grid) -> list[Network]:
        deciding = {*self.names, *self.options}
        if self.source.options:  # the patterns may be random
            deciding.add("seed")
        keys = [tuple(point[name] for name in grid.axes if name in deciding) for point in points]
        distinct, networks = dict(zip(keys, points, strict=True)), {}
        for key, point in distinct.items():
            method, patterns = self.methods.at(point), self.source.at(point)
            if self.source.options:
                _check_same_rule(method, patterns)
            networks[key] = network = method.train(patterns, point)
            _check_all_fit(network, len(distinct))
            self.notes += [note for note in network.training.notes if note not in self.notes]
        return [networks[key] for key in keys]


def networks_of(
    given: Any, model: Choices, rules: Rules, options: Point, seed: Levels
) -> GivenNetworks | TrainedNetworks:
    """Take networks as they stand, unless a way of training is asked for."""
    networks = [given] if isinstance(given, Network) else given
    if type(networks) in (list, tuple) and all(isinstance(each, Network) for each in networks):
        if not (networks and len(networks[0].patterns)) or not store_the_same(networks):
            raise AssocError("A sweep needs networks that store patterns, and all the same ones.")
        if all(value is None for value in (model, rules, *options.values())):
            return GivenNetworks(networks)
        given = TrainingSet(networks[0].patterns, networks)
    return TrainedNetworks(TrainingSet.of(given), model, rules, options, seed)


def store_the_same(networks: Sequence[Network]) -> bool:
    """Tell whether all were trained on the same patterns."""
    return all(np.array_equal(each.patterns.cells, networks[0].patterns.cells) for each in networks)


def _check_same_rule(method: Method, patterns: Patterns) -> None:
    """Refuse to carry the default rule of one set of patterns over to a set that has another."""
    if method.recipe.rule is None:
        own = method.recipe.rule_for(storable(patterns, method.rule.model)).name
        if own != method.rule.name:
            raise AssocError(
                f"The default rule is {method.rule.name} for some of these patterns, and {own} "
                "for others. Choose with `rule=`."
            )


def _check_all_fit(network: Network, count: int) -> None:
    rows, columns = network.weights_shape
    each = network.stored.size if network.is_large else rows * columns
    if count * each > MOST_WEIGHTS:
        raise AssocError(
            f"This grid would keep {count:,} networks of {each:,} weights, and the limit is "
            f"{MOST_WEIGHTS:,} weights in all. Use shorter lists of training options."
        )


DEFAULT_NOISE = tuple(step / 20 for step in range(11))
MAX_ROWS = 1_000_000


@dataclass(frozen=True, repr=False)
class Sweep(Experiment):
    """The results of `noise_sweep`: a row for each point, and the networks that were measured."""

    rows: list[SweepRow]
    networks: Sequence[Network] = field(compare=False)


def noise_sweep(
    networks: Network | Sequence[Network] | Patterns | ArrayLike | TrainingSet,
    *,
    noise: Levels = None,
    flips: Levels = None,
    erase: Levels = None,
    cover: Levels = None,
    temperature: Levels = None,
    cut: Levels = None,
    weight_noise: Levels = None,
    asymmetric: bool = False,
    trials: Levels = 100,
    only: Sequence[str] | str | None = None,
    per_pattern: bool = False,
    reverse: bool = False,
    update: Choices = None,
    tie: Choices = None,
    max_steps: Levels = None,
    seed: Levels = 0,
    model: Choices = None,
    rule: Rules = None,
    rules: Rules = None,
    targets: Patterns | ArrayLike | None = None,
    classes: ArrayLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Sweep:
    """Recall each stored pattern `trials` times, at every combination of the listed values.

    Any number or choice may be a list. Every rule gets the same probes, and memory does not grow
    with `trials`.

    Args:
        networks: one or more networks that store the same patterns, or patterns to train on.
        noise, flips, erase, cover, temperature, cut, weight_noise: see `Network.recall` and
            `damage`. With none of them, the noise goes from 0 to 0.5.
        only: the names of the stored patterns to probe; by default, all.
        per_pattern: give each stored pattern a row of its own.
        update, tie, max_steps: by default, each network's own.
        model, rule, targets, classes, options: see `train`. A network that is given with these is
            trained again.
        rules: another name for `rule`.

    >>> sweep = noise_sweep([[1, 1, -1, -1, 1]], rule="hebb", flips=[1, 4], diagonal=[0, 1])
    >>> [(row.flips, row.diagonal, row.rate) for row in sweep.rows]
    [(1, 0, 1.0), (1, 1, 1.0), (4, 0, 0.0), (4, 1, 0.0)]
    """
    levels: dict[str, Any] = {"noise": noise, "flips": flips, "erase": erase, "cover": cover}
    levels |= {"temperature": temperature, "cut": cut, "weight_noise": weight_noise}
    if all(value is None for value in levels.values()):
        levels["noise"] = DEFAULT_NOISE
    running = {"update": update, "tie": tie, "max_steps": max_steps, "trials": trials, "seed": seed}
    networks = labelled(networks, model, targets, classes)
    source = networks_of(networks, model, either_name(rule, rules), options, seed)
    grid = Grid.of({**source.names, **levels, **source.options, **running})
    axis = next(iter(grid.numbers), None) or next(name for name in levels if name in grid.values)

    switches = {"reverse": reverse, "asymmetric": asymmetric}
    plans = _plans(grid, source, only, per_pattern, switches)
    subjects = distinct(plan.subject for plan in plans)
    settings = dynamics_settings(plan.condition.dynamics for plan in plans)
    settings |= grid.without("network").settings(always_listed=(axis, "rule")) | switches
    settings |= {"only": only, "per_pattern": per_pattern, "retrained": source.is_retrained}
    notes = [note for plan in plans for note in plan.condition.notes(plan.subject.presented.size)]
    notes = distinct(source.notes + notes)
    finished: dict[int, list[SweepRow]] = {}

    def result() -> Sweep:
        rows = [row for at in sorted(finished) for row in finished[at]]
        return Sweep(rows, axis, grid, settings, notes, [each.network for each in subjects])

    scorer = BlockScorer(subjects, per_pattern, is_unsigned=temperature is not None)
    try:
        with workers(scorer, jobs, scheduler) as run:
            finished.update(_run(plans, subjects, grid, axis, run, progress))
    except KeyboardInterrupt:
        raise Interrupted(result()) from None
    return result()


def _plans(
    grid: Grid,
    source: GivenNetworks | TrainedNetworks,
    only: Sequence[str] | str | None,
    per_pattern: bool,
    switches: Mapping[str, bool],
) -> list[Plan]:
    """Check every point, then train the networks, and refuse a sweep that is too large."""
    for trials in grid.values["trials"]:
        check_count("trials", trials, 1, 10**12)
    points = list(source.points(grid))
    conditions = [Condition.at(point, **switches) for point in points]
    networks = source.at(points, grid)
    subjects = {each: Subject(each, only, switches["reverse"]) for each in distinct(networks)}
    plans = []
    for point, network, condition in zip(points, networks, conditions, strict=True):
        condition.corruption.counts(subjects[network].presented.size)
        plans.append(Plan(point, subjects[network], condition.on(network)))
    check_total_work(plan.work for plan in plans)
    if per_pattern and (size := sum(len(plan.subject.probed) for plan in plans)) > MAX_ROWS:
        raise AssocError(
            f"`per_pattern=True` would make {size:,} rows, and the limit is {MAX_ROWS:,}. "
            "Use shorter lists, or `only=`."
        )
    return plans


def _run(
    plans: Sequence[Plan],
    subjects: Sequence[Subject],
    grid: Grid,
    axis: str,
    run: Mapper,
    progress: Progress | None,
) -> Iterator[tuple[int, list[SweepRow]]]:
    """Yield each plan's position and rows. Plans that differ only in their rule share probes."""
    others = grid.without("model", "rule", "network").axes
    positions = {subject: position for position, subject in enumerate(subjects)}

    def probes_of(at: int) -> Hashable:
        plan = plans[at]
        return plan.subject.task, plan.starts, *(plan.point[name] for name in others)

    def blocks(group: list[int]) -> Iterator[ProbeBlock]:
        runs = [(positions[plans[at].subject], plans[at].condition) for at in group]
        starts = plans[group[0]].starts
        return (ProbeBlock(runs, start, min(start + starts.step, starts.stop)) for start in starts)

    groups = grouped(range(len(plans)), probes_of)
    counts = [len(plans[group[0]].starts) for group in groups]
    sums = totals(run, map(blocks, groups), counts, progress, sum(counts))
    for group, scores in zip(groups, sums, strict=True):
        for at, tally, mistakes in zip(group, scores.tallies, scores.mistakes, strict=True):
            yield at, list(plans[at].rows(tally, mistakes, axis))
