"""The noise sweep: how often stored patterns come back, at each point of a grid of settings.

`noise_sweep` finds a network for each point, lists the point's trials, and makes a row of their
tally. The trial itself is in `trials.py`.

A point's `Setup` splits its probes into parts, each of which is one `Trial`. Points that differ
only in their network form a group, and get the same probes. Groups that can share the training on
a set of random patterns form a bundle. A worker's task is one part of every group in a bundle.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Indices, Numbers
from ..errors import AssocError, check_count
from ..network import Network, Progress
from ..noise import Purpose, generator
from ..patterns import Patterns, shape_text
from ..recall.judge import OUTCOMES, Outcome, Verdict
from ..registry import Rule
from ..rules.apply import storable
from ..rules.custom import refuses_shared_names
from ..rules.recipe import Recipe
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
from .trials import (
    BATCH_CELLS,
    Condition,
    Trial,
    check_total_work,
    names_in_use,
    run_trials,
    tallies,
)
from .workers import Interrupted, workers

DEFAULT_NOISE = tuple(step / 20 for step in range(11))
DEFAULT_TRIALS = (100, 50, 20, 10, 5, 2)  # the first that makes fewer than USUAL_PROBES, or 1
USUAL_PROBES = 3000  # at one point
USUAL_VALUES = 2**20  # of real values at one point, in as many probes as lie between these:
USUAL_REAL_PROBES = 48, 500
MOST_PROBED = 5000  # patterns, unless the trials are given

ENDINGS = OUTCOMES[: Outcome.REJECTED]
SCORES = ("rate", "overlap", "bit_error", "ceiling", *ENDINGS)

BATCH_SWEEPS = 16  # runs with more sweeps than this go in proportionally smaller batches
LEAST_DRAWS = 10  # independent draws of damage at each point
LEAST_SETS = 5  # independent sets of random patterns at each point
CHEAP_WEIGHTS = 2**23  # small networks get more draws or sets, up to this many weights in all

MAX_ROWS = 1_000_000
MOST_WEIGHTS = 4 * MAX_WEIGHTS  # in all the networks that one sweep trains


@dataclass(frozen=True)
class SweepRow(Result):
    """The probes of one point, or with `pattern`, those of one stored pattern there.

    Attributes:
        level: the value of the sweep's `axis`.
        rate, low, high: the share that was right, and its 95% interval.
        ceiling: the nearest-pattern decoder's rate on the same probes. Among real values no one
            distance is the best decoder, and there is none.
        sets: how many sets of patterns the probes came from.
        overlap: its mean.
        wrong_bits: how many probes ended with each number of wrong cells.
        theory: the overlap that solves m = tanh(m / T), where that law holds.
        stores_nothing: whether the probes were clean, and random states are left unchanged too.
    """

    pattern: str | None
    level: float | None = field(compare=False)
    noise: float
    flips: int
    probes: int
    sets: int
    rate: float
    low: float
    high: float
    bit_error: float
    wrong_bits: Mapping[int, int]
    outcomes: Mapping[str, int]
    ceiling: float | None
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


@refuses_shared_names([*names_in_use(SweepRow), *SCORES, "network", "random"])
def noise_sweep(
    networks: Network | Sequence[Network] | Patterns | ArrayLike | TrainingSet,
    *,
    noise: Levels = None,
    flips: Levels = None,
    erase: Levels = None,
    cover: Levels = None,
    gaussian: Levels = None,
    temperature: Levels = None,
    cut: Levels = None,
    weight_noise: Levels = None,
    asymmetric: bool = False,
    trials: Levels = None,
    only: Sequence[str] | str | None = None,
    per_pattern: bool = False,
    reverse: bool = False,
    update: Choices = None,
    tie: Choices = None,
    max_steps: Levels = None,
    gain: Levels = None,
    seed: Levels = 0,
    model: Choices = None,
    rule: Rules = None,
    rules: Rules = None,
    textbook: bool = False,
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
        noise, flips, erase, cover, gaussian, temperature, cut, weight_noise: see `Network.recall`
            and `damage`. With none of them, the noise goes from 0 to 0.5.
        trials: by default 100, or with 30 patterns or more, fewer.
        only: the names of the stored patterns to probe; by default, all.
        per_pattern: give each stored pattern a row of its own.
        update, tie, max_steps, gain: see `Network.recall`. By default, each network's own.
        model, rule, textbook, targets, classes, options: see `train`. A network that is given
            with these is trained again.
        rules: another name for `rule`.

    >>> sweep = noise_sweep([[1, 1, -1, -1, 1]], rule="hebb", flips=[1, 4], diagonal=[0, 1])
    >>> [(row.flips, row.diagonal, row.rate) for row in sweep.rows]
    [(1, 0, 1.0), (1, 1, 1.0), (4, 0, 0.0), (4, 1, 0.0)]
    """
    levels: dict[str, Any] = {"noise": noise, "flips": flips, "erase": erase, "cover": cover}
    levels |= {"gaussian": gaussian, "temperature": temperature}
    levels |= {"cut": cut, "weight_noise": weight_noise}
    if all(value is None for value in levels.values()):
        levels["noise"] = DEFAULT_NOISE
    running: dict[str, Any] = {"update": update, "tie": tie, "max_steps": max_steps, "gain": gain}
    running |= {"trials": trials, "seed": seed}
    switches = {"reverse": reverse, "asymmetric": asymmetric}
    source = labelled(networks, model, targets, classes)
    given, rule = _networks_among(source), either_name(rule, rules)
    training = (model, rule, textbook or None, *options.values())
    is_trained = not given or any(each is not None for each in training)

    # A network for each point of the grid.
    fresh: FreshSet | None = None
    if is_trained:
        source = TrainingSet(given[0].patterns, given) if given else TrainingSet.of(source)
        methods = _methods(source, model, rule, options, textbook, seed)
        grid = Grid.of({**methods.names, **levels, **source.options, **methods.options, **running})
        points = _checked(methods.points(grid), switches)
        at_points = _train(source, methods, grid, points)
        if source.is_random and not per_pattern:  # a row for each pattern is about one set
            fresh = partial(_fresh_set, source, methods)
        notes = methods.notes + [note for each in at_points for note in each.training.notes]
    else:
        labels = _labels(given)
        names = {name: one_or_all(each[name] for each in labels) for name in labels[0]}
        grid = Grid.of({**names, **levels, **running})
        others = _checked(grid.without(*names).points(), switches)
        points = [label | dict(point) for label in labels for point in others]
        at_points, notes = [network for network in given for _ in others], []
    setups = [
        Setup.of(point, network, switches, only, per_pattern, fresh is not None)
        for point, network in zip(points, at_points, strict=True)
    ]
    _check_size(setups)

    axis = next(iter(grid.numbers), None) or next(name for name in levels if name in grid.values)
    settings = grid.without("network").settings(always_listed=(axis, "rule")) | switches
    settings["trials"] = one_or_all(setup.point["trials"] for setup in setups)
    settings |= {"only": only, "per_pattern": per_pattern, "textbook": textbook}
    settings["retrained"] = is_trained and bool(source.networks)
    notes += [note for setup in setups for note in setup.notes()]
    finished: dict[int, list[SweepRow]] = {}

    def found_so_far() -> Sweep:
        rows = [row for at in sorted(finished) for row in finished[at]]
        ran = shared_settings(each for row in rows for each in row.tally.dynamics)
        return Sweep(rows, axis, grid, ran | settings, distinct(notes), distinct(at_points))

    # The trials of each point, and a row for their tally.
    bundles = _bundles(setups, grid)
    tasks = (_tasks(setups, bundle, fresh) for bundle in bundles)
    sizes = [setups[bundle[0][0]].parts for bundle in bundles]
    try:
        with workers(partial(run_trials, partial(_network, at_points)), jobs, scheduler) as run:
            found = tallies(run, tasks, sizes, progress, sum(sizes))
            for bundle, own in zip(bundles, found, strict=True):
                for at, tally in zip(chain(*bundle), own, strict=True):
                    finished[at] = setups[at].rows(tally, axis)
    except KeyboardInterrupt:
        raise Interrupted(found_so_far()) from None
    return found_so_far()


class Setup(NamedTuple):
    """A point of the sweep, with its network and the positions of the patterns to probe.

    Attributes:
        is_random: whether its trials are spread over fresh sets of random patterns. `network` then
            stores the first.
        is_sample: whether `probed` is a random sample, as there are too many patterns to probe.
    """

    point: Point
    network: Network
    condition: Condition
    probed: Indices
    per_pattern: bool
    is_random: bool
    is_sample: bool

    @classmethod
    def of(
        cls,
        point: Point,
        network: Network,
        switches: Mapping[str, bool],
        only: Sequence[str] | str | None,
        per_pattern: bool,
        is_random: bool,
    ) -> "Setup":
        """Check a point's settings against its network, and choose the trials if need be."""
        patterns, condition = network.patterns, Condition.at(point, **switches)
        condition.corruption.counts(network.presented(switches["reverse"]).size)
        probed = np.arange(len(patterns)) if only is None else np.array(patterns.find(only))
        most, probes = MOST_PROBED, USUAL_PROBES
        if not network.space.is_discrete:  # A probe takes milliseconds, and a large one far more.
            most = probes = int(
                np.clip(USUAL_VALUES // network.stored.shape[1], *USUAL_REAL_PROBES)
            )
        is_sample = "trials" not in point and not per_pattern and len(probed) > most
        if is_sample:
            probed = generator(point["seed"], Purpose.STARTS).permutation(probed)[:probes]
        usual = next((each for each in DEFAULT_TRIALS if each * len(probed) < probes), 1)
        point = {**point, "trials": point.get("trials", usual)}
        return cls(point, network, condition, probed, per_pattern, is_random, is_sample)

    def notes(self) -> Iterator[str]:
        """Yield notes for the user, on noise that rounds to nothing and on sampling."""
        yield from self.condition.notes(self.cells)
        if (shades := self.network.patterns.shades) and shades.are_resized:
            frame = shape_text(self.network.layers[0].shape)
            yield f"The pictures are resized to {frame} before they are corrupted."
        if self.is_sample:
            yield f"{len(self.probed):,} patterns were picked at random. `trials=` probes them all."

    @property
    def cells(self) -> int:
        """The size of a probe."""
        return self.network.layers[self.condition.dynamics.reverse].size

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
            size = min(size, count * math.ceil(trials / max(LEAST_DRAWS, self._cheap_draws)))
        return range(0, count * trials, size)

    @property
    def parts(self) -> int:
        """How many `Trial`s it takes: one for each batch, or for each set of random patterns."""
        if not self.is_random:
            return len(self.batches)
        is_slow = self.network.rule is not None and self.network.rule.optimised
        sets = LEAST_SETS if is_slow else max(LEAST_SETS, self._cheap_draws)
        return min(sets, int(self.point["trials"]))

    @property
    def _cheap_draws(self) -> int:
        """How many copies of this network fit in `CHEAP_WEIGHTS`."""
        return CHEAP_WEIGHTS // math.prod(self.network.weights_shape)

    def trial(self, part: int, networks: Sequence[Any]) -> Trial:
        """Return one of its `parts`, to be run on these networks."""
        batches = self.batches
        if self.is_random:
            trials, sets = self.point["trials"], self.parts
            first, stop = (len(self.probed) * (trials * at // sets) for at in (part, part + 1))
        else:
            first, stop = batches[part], min(batches[part] + batches.step, batches.stop)
        return Trial(
            networks,
            self.condition,
            self.probed,
            probes=range(first, stop, batches.step),
            # The key leaves out the network, so that every rule gets the same probes.
            noise_key=(*self.condition.corruption.counts(self.cells), first),
            damage_key=first,
            score=partial(_scores, self.condition.is_clean(self.cells)),
            is_random=self.is_random,
            per_pattern=self.per_pattern,
            has_ceiling=self.network.space.is_discrete,
        )

    def rows(self, tally: Tally, axis: str) -> list[SweepRow]:
        """Make one row of the point's tally, or a row for each pattern."""
        corruption, names = self.condition.corruption, self.network.patterns.names
        flips, _ = corruption.counts(self.cells)
        theory = overlap_law(self.network, self.condition) if "temperature" in self.point else None

        def row(pattern: str | None, own: Tally) -> SweepRow:
            rate, low, high = own.rate_and_interval()
            mistakes = Counter[str]()
            for reached, times in own.histogram("mistaken_for").items():
                mistakes[names[reached]] += times
            return SweepRow(
                self.point["rule"],
                self.point,
                pattern=pattern,
                level=self.point[axis],
                noise=corruption.noise or flips / self.cells,
                flips=flips,
                probes=own.probes,
                sets=self.parts if self.is_random else 1,
                rate=rate,
                low=low,
                high=high,
                bit_error=own.mean("bit_error"),
                wrong_bits=own.histogram("wrong_bits"),
                outcomes={name: int(own.total(name)) for name in ENDINGS},
                ceiling=own.mean("ceiling") if "ceiling" in own.names else None,
                overlap=own.mean("overlap"),
                theory=theory,
                mistaken_for=dict(mistakes.most_common()),
                stores_nothing=own.mean("stores_nothing") > 0.5,
                update=own.update,
                tally=own,
            )

        if not self.per_pattern:
            return [row(None, replace(tally, exact=frozenset()) if self.is_sample else tally)]
        return [row(names[at], own) for at, own in zip(self.probed, tally.split(), strict=True)]


def _scores(is_clean: bool, verdict: Verdict) -> dict[str, Numbers]:
    """Score each probe. It must come back exactly, or to its class."""
    # A network that keeps every state fails a corrupted probe anyway.
    stores_nothing = is_clean and verdict.network.keeps_any_state()
    return {
        "rate": verdict.is_correct,
        "stores_nothing": np.full(len(verdict), stores_nothing),
        **{name: verdict.codes == code for code, name in enumerate(ENDINGS)},
    }


# Sharing work between points

Bundle = list[list[int]]
"""The positions of points that are run together, in groups that share their probes."""

FreshSet = Callable[[Point, int], Callable[[], Network]]


def _bundles(setups: Sequence[Setup], grid: Grid) -> list[Bundle]:
    """Group the points that share probes, and bundle the groups that share random training sets."""
    others = grid.without("model", "rule", "network").axes

    @cache
    def question(network: Network, reverse: bool) -> Hashable:
        """Return a key that is equal for networks with the same probes and right answers."""
        shown, answers = network.presented(reverse), network.answers
        return shown.shape, tuple(shown.contents()), answers.tobytes()

    def probes_of(at: int) -> Hashable:
        setup = setups[at]
        asked = question(setup.network, setup.condition.dynamics.reverse)
        return asked, setup.batches, setup.parts, *(setup.point[name] for name in others)

    def training_of(group: list[int]) -> Hashable:
        first = setups[group[0]]
        return (first.parts, *(setups[at].network for at in group)) if first.is_random else group[0]

    return grouped(grouped(range(len(setups)), probes_of), training_of)


def _tasks(
    setups: Sequence[Setup], bundle: Bundle, fresh: FreshSet | None
) -> Iterator[list[Trial]]:
    """Yield a task for each part of a bundle's points."""
    first = bundle[0]
    for part in range(setups[first[0]].parts):
        networks = [fresh(setups[at].point, part) for at in first] if fresh and part else first
        yield [setups[group[0]].trial(part, networks) for group in bundle]


def _fresh_set(
    source: TrainingSet, methods: Methods, point: Point, number: int
) -> Callable[[], Network]:
    """Draw another set of random patterns, and return a function that trains on it."""
    seed = int(generator(point["seed"], Purpose.PATTERNS, number).integers(2**63))
    return partial(methods.at(point).train, source.at({**point, "seed": seed}), point)


def _network(at_points: Sequence[Network], key: int | Callable[[], Network]) -> Network:
    """On a worker, look up a point's network, or train one on a fresh set."""
    return key() if callable(key) else at_points[key]


# The networks: those that were given, or one for each way of training


def store_the_same(networks: Sequence[Network]) -> bool:
    """Tell whether all were trained on the same patterns."""
    return len({tuple(each.patterns.contents()) for each in networks}) < 2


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
    source: TrainingSet, model: Choices, rules: Rules, options: Point, textbook: bool, seed: Levels
) -> Methods:
    """List the ways of training. The default model and rule are those that `train` would choose."""
    first = source.first(seed)

    def find_rule(recipe: Recipe) -> Rule:
        return recipe.rule_for(storable(first, recipe.model_for(first)))

    methods = Methods(model, rules, options, source.networks, find_rule, textbook)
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
    if source.is_random:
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
        check_count("trials", point.get("trials"), 1, 10**12)
        Condition.at(point, **switches)
    return listed


def _check_same_rule(method: Method, patterns: Patterns) -> None:
    """Refuse a grid whose sets of patterns have different default rules, if no rule was named."""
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
