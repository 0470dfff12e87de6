"""The noise sweep: how often stored patterns come back, at each point of a grid of settings.

`noise_sweep` finds a network for each point, lists the point's trials, and makes a row of their
tally. The trial itself is in `trials.py`.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Indices, Numbers
from ..errors import AssocError, check_count
from ..nearest.search import answer_kinds
from ..network import Network, Progress
from ..patterns import Patterns
from ..recall.judge import OUTCOMES, Outcome, Verdict
from ..registry import Rule
from ..rules.recipe import Recipe
from ..rules.training import storable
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
    shared_settings,
)
from .laws import overlap_law
from .methods import Method, Methods, Rules, TrainingSet, either_name, labelled
from .tally import Tally
from .trials import BATCH_CELLS, Condition, Trial, check_total_work, run_trial, tallies
from .workers import Interrupted, workers

DEFAULT_NOISE = tuple(step / 20 for step in range(11))

ENDINGS = OUTCOMES[: Outcome.REJECTED]
SCORES = ("rate", "overlap", "bit_error", "ceiling", *ENDINGS)

BATCH_SWEEPS = 16  # a batch of longer runs has fewer probes, so that it takes no longer
LEAST_DRAWS = 10  # of damage, at one point
CHEAP_WEIGHTS = 2**23  # so many may be damaged at one point, in more draws than that

MAX_ROWS = 1_000_000
MOST_WEIGHTS = 4 * MAX_WEIGHTS  # in all the networks that one sweep trains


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
    switches = {"reverse": reverse, "asymmetric": asymmetric}
    source = labelled(networks, model, targets, classes)
    given, rule = _networks_among(source), either_name(rule, rules)
    is_trained = not given or any(each is not None for each in (model, rule, *options.values()))

    # A network for each point of the grid.
    if is_trained:
        source = TrainingSet(given[0].patterns, given) if given else TrainingSet.of(source)
        methods = _methods(source, model, rule, options, seed)
        grid = Grid.of({**methods.names, **levels, **source.options, **methods.options, **running})
        points = _checked(methods.points(grid), switches)
        at_points = _train(source, methods, grid, points)
        notes = methods.notes + [note for each in at_points for note in each.training.notes]
    else:
        labels = _labels(given)
        names = {name: one_or_all(each[name] for each in labels) for name in labels[0]}
        grid = Grid.of({**names, **levels, **running})
        others = _checked(grid.without(*names).points(), switches)
        points = [label | dict(point) for label in labels for point in others]
        at_points, notes = [network for network in given for _ in others], []
    setups = [
        Setup.of(point, network, switches, only, per_pattern)
        for point, network in zip(points, at_points, strict=True)
    ]
    _check_size(setups)

    axis = next(iter(grid.numbers), None) or next(name for name in levels if name in grid.values)
    settings = shared_settings(each.network.resolve(each.condition.dynamics) for each in setups)
    settings |= grid.without("network").settings(always_listed=(axis, "rule")) | switches
    is_retrained = is_trained and bool(source.networks)
    settings |= {"only": only, "per_pattern": per_pattern, "retrained": is_retrained}
    notes += [note for each in setups for note in each.condition.notes(each.cells)]
    finished: dict[int, list[SweepRow]] = {}

    def found_so_far() -> Sweep:
        rows = [row for at in sorted(finished) for row in finished[at]]
        return Sweep(rows, axis, grid, settings, distinct(notes), distinct(at_points))

    # The trials of each point, and a row for their tally.
    groups = _sharing_probes(setups, grid)
    trials_of = (setups[group[0]].trials(group) for group in groups)
    sizes = [len(setups[group[0]].batches) for group in groups]
    try:
        with workers(partial(run_trial, at_points.__getitem__), jobs, scheduler) as run:
            found = tallies(run, trials_of, sizes, progress, sum(sizes))
            for group, own in zip(groups, found, strict=True):
                for at, tally in zip(group, own, strict=True):
                    finished[at] = setups[at].rows(tally, axis)
    except KeyboardInterrupt:
        raise Interrupted(found_so_far()) from None
    return found_so_far()


class Setup(NamedTuple):
    """A point of the sweep, with its network and the positions of the patterns to probe."""

    point: Point
    network: Network
    condition: Condition
    probed: Indices
    per_pattern: bool

    @classmethod
    def of(
        cls,
        point: Point,
        network: Network,
        switches: Mapping[str, bool],
        only: Sequence[str] | str | None,
        per_pattern: bool,
    ) -> "Setup":
        """Check a point's settings against its network."""
        patterns = network.patterns
        probed = np.arange(len(patterns)) if only is None else np.array(patterns.find(only))
        setup = cls(point, network, Condition.at(point, **switches), probed, per_pattern)
        setup.condition.corruption.counts(setup.cells)
        return setup

    @property
    def cells(self) -> int:
        """The size of a probe."""
        return self.network.presented(self.condition.dynamics.reverse).size

    @property
    def sweeps(self) -> int:
        """The length of a run, roughly."""
        return self.network.resolve(self.condition.dynamics).sweeps

    @property
    def batches(self) -> range:
        """The number of each batch's first probe."""
        count, trials = len(self.probed), self.point["trials"]
        cost = self.network.stored.shape[1] * math.ceil(self.sweeps / BATCH_SWEEPS)
        size = max(1, BATCH_CELLS // cost)
        if self.condition.damage != Damage():  # each batch damages the network afresh
            draws = max(LEAST_DRAWS, CHEAP_WEIGHTS // math.prod(self.network.weights_shape))
            size = min(size, count * math.ceil(trials / draws))
        return range(0, count * trials, size)

    def trials(self, networks: Sequence[int]) -> Iterator[Trial]:
        """Yield a trial for each batch, on the networks of the points at these positions."""
        batches, counts = self.batches, self.condition.corruption.counts(self.cells)
        score = partial(_scores, self.condition.is_clean(self.cells), "temperature" in self.point)
        for first in batches:
            yield Trial(
                networks,
                self.condition,
                self.probed,
                probes=range(first, min(first + batches.step, batches.stop), batches.step),
                noise_key=(*counts, first),  # what is done to the probes, and not to the network
                damage_key=first,
                score=score,
                per_pattern=self.per_pattern,
                has_ceiling=True,
            )

    def rows(self, tally: Tally, axis: str) -> list[SweepRow]:
        """Make one row of the point's tally, or a row for each pattern."""
        corruption, names = self.condition.corruption, self.network.patterns.names
        flips, _ = corruption.counts(self.cells)
        theory = overlap_law(self.network, self.condition) if "temperature" in self.point else None

        def row(pattern: str | None, own: Tally) -> SweepRow:
            rate, low, high = own.rate_and_interval()
            mistakes = Counter[str]()
            for (_, reached), times in own.mistakes.items():
                mistakes[names[reached]] += times
            return SweepRow(
                self.point["rule"],
                self.point,
                pattern=pattern,
                level=self.point[axis],
                noise=corruption.noise or flips / self.cells,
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
                mistaken_for=dict(mistakes.most_common()),
                stores_nothing=own.mean("stores_nothing") > 0.5,
                update=own.update,
                tally=own,
            )

        if not self.per_pattern:
            return [row(None, tally)]
        return [row(names[at], own) for at, own in zip(self.probed, tally.split(), strict=True)]


def _sharing_probes(setups: Sequence[Setup], grid: Grid) -> list[list[int]]:
    """Group the positions of points that differ only in their rule, to make their probes once."""
    others = grid.without("model", "rule", "network").axes

    @cache
    def task(network: Network, reverse: bool) -> Hashable:
        shown, answers = network.presented(reverse), answer_kinds(network.patterns, network.stored)
        return shown.shape, shown.cells.tobytes(), answers.tobytes()

    def probes_of(at: int) -> Hashable:
        setup = setups[at]
        place = (setup.point[name] for name in others)
        return task(setup.network, setup.condition.dynamics.reverse), setup.batches, *place

    return grouped(range(len(setups)), probes_of)


def _scores(is_clean: bool, is_unsigned: bool, verdict: Verdict) -> dict[str, Numbers]:
    """Score each probe. It must come back exactly, or to its class."""
    # A network that keeps every state fails a corrupted probe anyway.
    stores_nothing = is_clean and verdict.network.keeps_any_state()
    return {
        "rate": verdict.is_correct,
        "overlap": np.abs(verdict.overlaps) if is_unsigned else verdict.overlaps,
        "bit_error": verdict.wrong_bits / verdict.starts.shape[1],
        "stores_nothing": np.full(len(verdict), stores_nothing),
        **{name: verdict.codes == code for code, name in enumerate(ENDINGS)},
    }


# The networks: those that were given, or one for each way of training


def store_the_same(networks: Sequence[Network]) -> bool:
    """Tell whether all were trained on the same patterns."""
    return all(np.array_equal(each.patterns.cells, networks[0].patterns.cells) for each in networks)


def _networks_among(given: Any) -> list[Network]:
    """Return the networks that were given, or none if patterns were."""
    networks = [given] if isinstance(given, Network) else given
    if type(networks) not in (list, tuple) or not all(isinstance(n, Network) for n in networks):
        return []
    if not (networks and len(networks[0].patterns)) or not store_the_same(networks):
        raise AssocError("A sweep needs networks that store patterns, and all the same ones.")
    return list(networks)


def _labels(networks: Sequence[Network]) -> list[dict[str, Any]]:
    """Tell networks apart by model and rule, or where those agree, by their number."""
    labels: list[dict[str, Any]] = [{"model": n.model, "rule": n.training.rule} for n in networks]
    if len({tuple(label.values()) for label in labels}) == len(labels):
        return labels
    return [label | {"network": number} for number, label in enumerate(labels, 1)]


def _methods(
    source: TrainingSet, model: Choices, rules: Rules, options: Point, seed: Levels
) -> Methods:
    """List the ways of training. The default model and rule are those that `train` would choose."""
    first = source.first(seed)

    def find_rule(recipe: Recipe) -> Rule:
        return recipe.rule_for(storable(first, recipe.model_for(first)))

    methods = Methods(model, rules, options, source.networks, find_rule)
    stored = [storable(first, name) for name in set(methods.names["model"])]
    methods.keep_lists_whole(
        [each.size + (each.swapped().size if each.target_shape else 0) for each in stored]
    )
    return methods


def _train(
    source: TrainingSet, methods: Methods, grid: Grid, points: Sequence[Point]
) -> list[Network]:
    """Return each point's network. Points that differ only in how they probe it share one."""
    deciding = {*methods.names, *methods.options, *source.options}
    if source.options:  # the patterns may be random
        deciding.add("seed")
    keys = [tuple(point[name] for name in grid.axes if name in deciding) for point in points]
    to_train, networks = dict(zip(keys, points, strict=True)), {}
    for key, point in to_train.items():
        method, patterns = methods.at(point), source.at(point)
        if source.options:
            _check_same_rule(method, patterns)
        networks[key] = method.train(patterns, point)
        _check_all_fit(networks[key], len(to_train))
    return [networks[key] for key in keys]


# What is refused


def _checked(points: Iterator[Point], switches: Mapping[str, bool]) -> list[Point]:
    """List the points, and refuse a bad value now, before any training."""
    listed = list(points)
    for point in listed:
        check_count("trials", point["trials"], 1, 10**12)
        Condition.at(point, **switches)
    return listed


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


def _check_size(setups: Sequence[Setup]) -> None:
    check_total_work(each.batches.stop * each.cells * each.sweeps for each in setups)
    if (rows := sum(len(each.probed) for each in setups if each.per_pattern)) > MAX_ROWS:
        raise AssocError(
            f"`per_pattern=True` would make {rows:,} rows, and the limit is {MAX_ROWS:,}. "
            "Use shorter lists, or `only=`."
        )
