"""How many patterns a rule holds, over a grid of sizes, noise, dynamics and options."""

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from importlib import import_module
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Cells, Numbers
from ..dynamics.settings import Dynamics, with_defaults
from ..errors import AssocError, check_count, check_range, counted
from ..nearest.search import kinds_of
from ..network import Network, Progress
from ..noise import Purpose, generator, random_cells, share_of
from ..patterns import Patterns
from ..recall.judge import Verdict, judge
from ..registry import DEFAULT_MODEL, Rule, any_takes_targets, find_rule, model_class, rules_of
from ..rules.custom import custom_rule, option_defaults
from ..rules.recipe import Recipe
from ..rules.training import storable
from ..threads import Mapper
from ..weights.links import check_layer_fits
from .grid import Choices, Experiment, Grid, Levels, Point, Result, distinct, totals
from .laws import Bound, Case, capacity_bounds, one_step_law
from .methods import Method, Methods, Rules, TrainingSet, either_name, labelled
from .tally import Tally
from .trials import BLOCK_CELLS, Condition, check_total_work, draw_probes, dynamics_settings
from .workers import Interrupted, workers

# One trial of a capacity study: store so many patterns, and see how many come back.

SAMPLED_ABOVE = 500  # random patterns, if that is also over 2 for each neuron
SAMPLE = 200  # of those are probed in each network
AS_GOOD_AS_KEPT = 0.1  # of a random state's bits may move, at most, however lax the test is


class Study(NamedTuple):
    """A point of the grid, at which the count of patterns is varied.

    Attributes:
        is_random: whether each trial draws patterns of its own.
        outputs: the size of a second layer, or 0.
    """

    point: Point
    method: Method
    condition: Condition
    is_random: bool
    neurons: int
    outputs: int

    @property
    def widest(self) -> int:
        """The size of its larger layer."""
        return max(self.neurons, self.outputs)

    @property
    def is_fair(self) -> bool:
        """Whether the patterns are random, with half of their cells on."""
        return self.is_random and self.point.get("on", 0.5) == 0.5

    def is_sampled(self, count: int) -> bool:
        """Tell whether only a sample of so many patterns is probed."""
        is_many = count > max(SAMPLED_ABOVE, 2 * self.neurons)
        return self.is_random and self.point["success"] < 1 and is_many


class Trial(NamedTuple):
    """One network of a study."""

    study: Study
    patterns: int
    number: int


@dataclass(frozen=True)
class Score:
    """What some trials found, and how they ran, which a rule may choose for each network."""

    tally: Tally
    dynamics: tuple[Dynamics, ...]

    def __add__(self, other: "Score") -> "Score":
        dynamics = tuple(dict.fromkeys(self.dynamics + other.dynamics))
        return Score(self.tally + other.tally, dynamics)


@dataclass(frozen=True)
class TrialScorer:
    """Runs a trial on the first patterns of a given set, or on random ones.

    Attributes:
        sets: each given set, with the options that it was read with. Workers read no files.
    """

    sets: Sequence[tuple[Point, Patterns]]

    @classmethod
    def of(cls, source: TrainingSet | None) -> "TrialScorer":
        if source is None:
            return cls([])
        return cls([(point, source.at(point)) for point in Grid.of(source.options).points()])

    def __call__(self, trial: Trial) -> Score:
        study = trial.study
        network = study.method.train(self._patterns(trial), study.point)
        condition = study.condition.on(network)
        tally = reduce(operator.add, _tallies(trial, network, condition))
        return Score(tally, (condition.dynamics,))

    def _patterns(self, trial: Trial) -> Patterns:
        for options, given in self.sets:
            if all(trial.study.point[name] == value for name, value in options.items()):
                return given.take(range(trial.patterns))
        neurons, outputs = trial.study.neurons, trial.study.outputs
        cells = _random(trial, neurons, Purpose.PATTERNS)
        patterns = Patterns(cells, (1, neurons), (None,) * trial.patterns)
        if not outputs:
            return patterns
        targets = _random(trial, outputs, Purpose.TARGETS)
        return replace(patterns, targets=targets, target_shape=(1, outputs))


def _tallies(trial: Trial, network: Network, condition: Condition) -> Iterator[Tally]:
    """Probe a network in blocks. Given patterns train just one, which all trials share."""
    study, (corruption, damage, dynamics) = trial.study, condition
    rng = generator(dynamics.seed, Purpose.NOISE, study.neurons, trial.patterns, trial.number)
    sample = SAMPLE if study.is_sampled(trial.patterns) else trial.patterns
    probed = np.arange(sample) * trial.patterns // sample
    repeats = 1 if study.is_random else study.point["trials"]
    at_once = 1 if condition.is_damaged else max(1, BLOCK_CELLS // network.stored.size)
    is_cluster = study.is_random or condition.is_damaged
    for done in range(0, repeats, at_once):
        damaged = network.damaged(damage, dynamics.seed, trial.number + done)
        expected = np.tile(probed, min(at_once, repeats - done))
        probes, streams = draw_probes(network.patterns, expected, corruption, rng)
        result = judge(damaged, dynamics, probes.starts(damaged, False), expected, streams)
        scores, bits = _scores(result, probed, study.point["max_error"]), network.stored.shape[1]
        if not is_cluster and condition.is_exact(result):
            yield Tally.of(scores, exact=scores, bits=bits)
            return
        # The one-step error depends on the network alone.
        yield Tally.of(scores, [] if is_cluster else ["one_step_error"], is_cluster, bits=bits)


def _random(trial: Trial, size: int, purpose: Purpose) -> Cells:
    """Draw the same sequence for every rule and count, so that more patterns extend fewer."""
    rng = generator(trial.study.condition.dynamics.seed, purpose, size, trial.number)
    return random_cells(trial.patterns, size, rng, trial.study.point.get("on"))


def _scores(result: Verdict, probed: Numbers, max_error: float) -> dict[str, Numbers]:
    """Score probes that go through the `probed` patterns in turn."""
    network, dynamics = result.network, result.dynamics
    stores_nothing = np.full(len(result), network.keeps_any_state(min(max_error, AS_GOOD_AS_KEPT)))
    is_new = _is_new(network)[result.expected]
    one_step = network.one_step_errors(dynamics, probed).mean(axis=1)
    return {
        "rate": result.came_back(max_error) & is_new & ~stores_nothing,
        "bit_error": result.wrong_bits / network.stored.shape[1],
        "one_step_error": np.resize(one_step, len(result)),
        "overlap": result.overlaps,
        "cut_short": result.is_cut_short,
        "stores_nothing": stores_nothing,
    }


def _is_new(network: Network) -> Numbers:
    """Mark the patterns that are no copy of an earlier one, which would add nothing to hold."""
    count = len(network.stored)
    if network.patterns.classes:
        return np.ones(count, np.bool_)
    return np.equal(kinds_of(network.stored), np.arange(count))


# What a capacity study reports: a row for each count, and the capacity that those rows show.


@dataclass(frozen=True)
class CapacityRow(Result):
    """One count of patterns at one point, over all trials.

    Attributes:
        rate, low, high: the share of the patterns that came back, and its 95% interval.
        one_step_error: the share of stored bits that one update, made on its own, would flip.
        stores_nothing: whether the networks also left random states unchanged.
    """

    neurons: int
    patterns: int
    load: float
    rate: float
    low: float
    high: float
    bit_error: float
    one_step_error: float
    one_step_theory: float | None
    overlap: float
    passed: bool
    stores_nothing: bool
    update: str | None
    tally: Tally = field(compare=False, repr=False)


@dataclass(frozen=True)
class MeasuredCapacity(Result):
    """The capacity at one point: the last count before the first failure.

    Attributes:
        at_least: whether no count that was tried failed.
        theory: the first of `bounds`, in patterns.
        bounds: the laws that hold here.
        interval: the counts at which the ends of the rate's interval fail, if those are known.
    """

    neurons: int
    patterns: int
    load: float
    at_least: bool
    first_failure: int | None
    theory: float | None
    bounds: list[Bound]
    interval: tuple[int, int] | None


Rows = Mapping[int, CapacityRow]
"""A study's rows, by their count of patterns."""


def row_of(study: Study, count: int, asked: Point, score: Score) -> CapacityRow:
    """Sum up the trials at one count, which the option in `asked` called for."""
    tally, point = score.tally, study.point
    # Patterns with exactly half of their cells on are not quite binomial.
    has_law = study.is_random and "on" not in point and not study.condition.is_damaged
    law = one_step_law(_case(study), count, score.dynamics[0].tie) if has_law else None
    return CapacityRow(
        point["rule"],
        {**point, **asked},
        study.neurons,
        count,
        count / study.neurons,
        *tally.rate_and_interval(),
        bit_error=tally.mean("bit_error"),
        one_step_error=tally.mean("one_step_error"),
        one_step_theory=law,
        overlap=tally.mean("overlap"),
        passed=tally.mean("rate") >= point["success"],
        stores_nothing=tally.mean("stores_nothing") > 0.5,
        update=" or ".join(each.update or "" for each in score.dynamics) or None,
        tally=tally,
    )


def capacity_of(study: Study, rows: Rows, ran: Sequence[Dynamics]) -> MeasuredCapacity:
    """Find the capacity of a finished study, whose networks `ran` in these ways."""
    passed, failed = bracket(rows)
    # Passing a limit shows that the network is too small, or the test too lax, for it.
    bounds = [law for law in _laws(study, rows, ran) if not law.is_limit or passed <= law.patterns]
    return MeasuredCapacity(
        study.point["rule"],
        study.point,
        study.neurons,
        passed,
        passed / study.neurons,
        at_least=failed is None,
        first_failure=failed,
        theory=bounds[0].patterns if bounds else None,
        bounds=bounds,
        interval=_interval(rows, study.point["success"]),
    )


def bracket(rows: Rows) -> tuple[int, int | None]:
    """Return the last count before the first failure, and that failure."""
    failed = min((count for count, row in rows.items() if not row.passed), default=None)
    return max((count for count in rows if failed is None or count < failed), default=0), failed


def _interval(rows: Rows, success: float) -> tuple[int, int] | None:
    """Find where each end of the rate's interval fails, or mirror the lower if need be."""
    passed, failed = bracket(rows)
    if failed is None or "rate" in rows[failed].tally.exact:
        return None
    # The smallest counts have too few probes to be sure of, but a larger one vouches for them.
    last_sure = max(count for count in _crossings(rows, "low", success) if count <= failed)
    low = min(passed, math.floor(last_sure))
    high = min(_crossings(rows, "high", success), default=failed + passed - low)
    return low, max(failed, math.ceil(high))


def _crossings(rows: Rows, column: str, success: float) -> Iterator[float]:
    """Interpolate the counts at which a column falls below the success that is asked for."""
    values = [(count, getattr(rows[count], column)) for count in sorted(rows)]
    for (before, above), (after, below) in pairwise([(0, 1.0), *values]):
        if above >= success > below:
            yield before + (after - before) * (above - success) / (above - below)


def _laws(study: Study, rows: Rows, ran: Sequence[Dynamics]) -> list[Bound]:
    condition = study.condition
    is_clean = condition.is_clean(study.neurons) and not condition.is_damaged
    is_cut_short = any(row.tally.total("cut_short") for row in rows.values())
    if not (study.is_fair and is_clean) or (is_cut_short and condition.dynamics.max_steps):
        return []
    return min((capacity_bounds(_case(study), dynamics) for dynamics in ran), key=len)


def _case(study: Study) -> Case:
    point, rule = study.point, study.method.rule
    options = {"diagonal": 0, **option_defaults(rule.load()), **study.method.options(point)}
    test = point["max_error"], point["success"]
    return Case(rule.law, study.neurons, study.outputs, options, *test)


# Which counts a capacity study tries: those that were asked for, or those of a search.

MAX_RANDOM_CELLS = 50_000_000  # in one trial, which needs about 30 bytes a cell
SEARCH_UP_TO = 20_000  # random patterns; a model that holds more is said to hold at least these
SCAN_UP_TO = 64  # a given set this small is tried at every count: its rates are far from smooth

LARGE_CELLS = 400_000
"""Above so many stored cells, counts far past the capacity are avoided: their runs are long."""


class Search:
    """The counts that one study has tried, and those that it should try next.

    Attributes:
        counts: those to try, each with the option that asked for it; none in a search.
        most: the largest count that may be tried.
        networks: how many are trained for each count.
        ran: the distinct ways in which they were run.
    """

    def __init__(
        self, study: Study, given: Patterns | None, asked: Mapping[str, Sequence[float]]
    ) -> None:
        """Check a study's sizes, and the `load` or `count` in `asked`."""
        rule = study.method.rule
        if rule.most_neurons:
            check_layer_fits(rule.name, study.widest, rule.most_neurons)
        study.condition.corruption.counts(study.neurons)
        room = min(model_class(rule.model).most_patterns, MAX_RANDOM_CELLS // study.widest)
        self.study, self.most = study, room if given is None else len(given)
        self.counts = _asked_counts(asked, study.neurons, self.most)
        if not self.counts and study.is_random:
            self.most = _search_limit(study, room)
        elif not self.counts and self.most <= SCAN_UP_TO:
            self.counts = {count: {} for count in range(1, self.most + 1)}
        self.networks: int = study.point["trials"] if study.is_random else 1
        self.rows: dict[int, CapacityRow] = {}
        self.ran: list[Dynamics] = []

    @property
    def work(self) -> int:
        """How many cells it updates, roughly."""
        neurons, dynamics = self.study.neurons, self.study.condition.dynamics
        sweeps = with_defaults(dynamics, "async", "keep", neurons=neurons, descends=True).sweeps
        patterns = sum(self.counts) or min(self.most, 2 * neurons)
        return patterns * neurons * int(self.study.point["trials"]) * sweeps

    def next_counts(self) -> list[int]:
        """Return the counts to try now. There are none when it is finished."""
        if self.counts:
            return [count for count in self.counts if count not in self.rows]
        passed, failed = bracket(self.rows)
        if failed is None:
            return [self._above(passed)] if passed < self.most else []
        # The chance in a sample hides differences of less than a few patterns in a hundred.
        finest = passed // 25 if self.study.is_sampled(passed) else 1
        return [self._between(passed, failed)] if failed - passed > finest else []

    def trials(self, count: int) -> Iterator[Trial]:
        """Yield the pieces of work for one count."""
        return (Trial(self.study, count, number) for number in range(self.networks))

    def record(self, count: int, score: Score) -> None:
        """Make a row of the trials at one count."""
        self.ran += [each for each in score.dynamics if each not in self.ran]
        self.rows[count] = row_of(self.study, count, self.counts.get(count, {}), score)

    def capacity(self) -> MeasuredCapacity | None:
        """Return the capacity, once it is finished. One update does not show where runs end."""
        if self.next_counts() or self.study.condition.dynamics.max_steps == 1:
            return None
        return capacity_of(self.study, self.rows, self.ran)

    def _above(self, passed: int) -> int:
        """Double the count, but in a large network, creep on once errors have begun."""
        step = passed or self.study.neurons // 16
        if self._is_large(passed) and self._is_failing(passed):
            step = self._careful_step(passed)
        return min(passed + max(1, step), self.most)

    def _careful_step(self, passed: int) -> int:
        """Go just past where the rate is heading, once two counts show its slope."""
        before = max((count for count in self.rows if count < passed), default=0)
        if not self._is_failing(before):
            return passed // 8
        rate, gap = self.rows[passed].rate, passed - before
        fall = max(self.rows[before].rate - rate, 1e-9)
        ahead = gap * (rate - self.study.point["success"]) / fall
        return min(passed, 2 * gap, int(max(ahead, math.sqrt(passed) / 2)))

    def _between(self, passed: int, failed: int) -> int:
        """Bisect, but in a large network, interpolate where the rate is on its slope."""
        above, below = self.rows[passed].rate if passed else 1, self.rows[failed].rate
        if above == 1 or below == 0 or not self._is_large(passed):
            return (passed + failed) // 2
        share = (above - self.study.point["success"]) / (above - below)
        step = round(min(max(share, 1 / 8), 7 / 8) * (failed - passed))
        return min(max(passed + int(step), passed + 1), failed - 1)

    def _is_large(self, count: int) -> bool:
        return count * self.study.neurons > LARGE_CELLS

    def _is_failing(self, count: int) -> bool:
        """Tell whether a count lost patterns, or had a tenth of the wrong bits that it may."""
        row = self.rows.get(count)
        if row is None:
            return False
        return row.rate < 1 or row.bit_error > float(self.study.point["max_error"]) / 10


def _asked_counts(
    asked: Mapping[str, Sequence[float]], neurons: int, most: int
) -> dict[int, Point]:
    counts: dict[int, Point] = {}
    for load in asked.get("load", ()):
        check_range("load", load, 1e-9, most / neurons)
        counts.setdefault(max(1, share_of(load, neurons)), {"load": load})
    for count in asked.get("count", ()):
        check_count("count", count, 1, most)  # type: ignore[arg-type]
        counts[int(count)] = {"count": count}
    return counts


def _search_limit(study: Study, room: int) -> int:
    """Return where a search ends, if a trial has `room` for so many random patterns."""
    if room < study.neurons // 8:
        raise AssocError(
            f"A trial holds at most {MAX_RANDOM_CELLS:,} cells, too few to find the capacity of "
            f"{study.widest:,} neurons. Use fewer `neurons=`, or a `count=` of up to {room:,}."
        )
    # Past Gardner's limit, such a rule passes only by giving up the patterns that it may lose.
    is_limited = study.method.rule.optimised and study.is_fair
    return min(room, 2 * study.widest if is_limited else SEARCH_UP_TO)


DEFAULT_NEURONS = 100
DEFAULT_RULE = "hebb"  # where the model has it
COUNTS = ("load", "count")


@dataclass(frozen=True, repr=False)
class Capacity(Experiment):
    """The results of `capacity`.

    Attributes:
        rows: one for each count that was tried, at each point of the grid.
        capacity: one for each point, unless runs were limited to one update there.
        source: where the patterns came from, or None if they are random.
    """

    rows: list[CapacityRow]
    capacity: list[MeasuredCapacity]
    source: str | None

    def __repr__(self) -> str:
        if len(self.capacity) != 1:
            return super().__repr__()
        (found,) = self.capacity
        held = counted(found.patterns, "pattern")
        return f"<Capacity: at least {held}>" if found.at_least else f"<Capacity: {held}>"


def capacity(
    patterns: Patterns | ArrayLike | Network | TrainingSet | None = None,
    *,
    model: Choices = None,
    rule: Rules = None,
    rules: Rules = None,
    targets: Patterns | ArrayLike | None = None,
    classes: ArrayLike | None = None,
    neurons: Levels = None,
    outputs: Levels = None,
    on: Levels = None,
    load: Levels = None,
    count: Levels = None,
    trials: Levels = 5,
    success: Levels = 0.5,
    max_error: Levels = 0.01,
    noise: Levels = None,
    flips: Levels = None,
    erase: Levels = None,
    cover: Levels = None,
    cut: Levels = None,
    weight_noise: Levels = None,
    asymmetric: bool = False,
    update: Choices = None,
    tie: Choices = None,
    max_steps: Levels = None,
    temperature: Levels = None,
    seed: Levels = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Capacity:
    """Store more and more patterns and recall each, at every combination of the listed values.

    Args:
        patterns: those to store, in order; by default, random ones. A network gives its patterns,
            and its way of training.
        model, rule, targets, classes, options: see `train`. The rule is hebb by default.
        rules: another name for `rule`.
        neurons, outputs, on: the size of random patterns, the size of a BAM's targets, and the
            share of their cells that is on.
        load, count: the patterns for each neuron, or in all, to try. With neither, it searches.
        trials: networks for each count, or with `patterns`, probes for each of them.
        success, max_error: a count passes if this share of the patterns comes back with at most
            this share of wrong bits.
        noise, flips, erase, cover, update, tie, max_steps, temperature: see `Network.recall`.
        cut, weight_noise, asymmetric: see `damage`.

    >>> capacity(rule="projection", neurons=20)
    <Capacity: 19 patterns>
    """
    patterns = labelled(patterns, model, targets, classes)
    source = None if patterns is None else TrainingSet.of(patterns)
    given, earlier = (None, ()) if source is None else (source.first(), source.networks)
    methods = Methods(model, either_name(rule, rules), options, earlier, _find_rule)
    sizes = _sizes(given, methods, {"neurons": neurons, "outputs": outputs, "on": on})
    shapes = Grid.of({"model": methods.names["model"], **sizes}).points()
    methods.keep_lists_whole([sum(_layers(given, point)) for point in shapes])
    if load is not None and count is not None:
        raise AssocError("`load=` and `count=` say the same thing. Give one of them.")
    reading = {} if source is None else source.options
    asked = {**methods.names, **sizes, **reading, "noise": noise, "flips": flips, "erase": erase}
    asked |= {"cover": cover, "temperature": temperature, "cut": cut, "weight_noise": weight_noise}
    asked |= {**methods.options, "update": update, "tie": tie, "max_steps": max_steps}
    asked |= {"success": success, "max_error": max_error, "trials": trials, "seed": seed}
    asked |= {"load": load, "count": count}
    grid = Grid.of(asked)
    searches = _searches(grid, methods, given, asymmetric)

    defaults = {**dict.fromkeys(asked), "noise": 0.0, "asymmetric": asymmetric}
    try:
        with workers(TrialScorer.of(source), jobs, scheduler) as run:
            _run(searches, run, progress)
    except KeyboardInterrupt:
        raise Interrupted(_gather(searches, grid, defaults, methods, given)) from None
    return _gather(searches, grid, defaults, methods, given)


def _gather(
    searches: Sequence[Search],
    grid: Grid,
    defaults: Point,
    methods: Methods,
    given: Patterns | None,
) -> Capacity:
    """Collect what the searches have found so far. `defaults` stand for the options not given."""
    rows = [search.rows[count] for search in searches for count in sorted(search.rows)]
    capacities = [found for search in searches if (found := search.capacity())]
    studies = [search.study for search in searches]
    resolved = dynamics_settings(each for search in searches for each in search.ran)
    settings = {**defaults, **resolved, **grid.settings(always_listed=("rule", *COUNTS))}
    settings["neurons"] = distinct(study.neurons for study in studies)
    notes = [note for study in studies for note in study.condition.notes(study.neurons)]
    axis, source = next(iter(grid.numbers), "load"), None if given is None else given.source
    return Capacity(rows, axis, grid, settings, distinct(methods.notes + notes), capacities, source)


def _find_rule(recipe: Recipe) -> Rule:
    model = recipe.model or DEFAULT_MODEL
    if callable(recipe.rule):
        return custom_rule(model, recipe.rule)
    usual = DEFAULT_RULE if DEFAULT_RULE in rules_of(model) else next(iter(rules_of(model)))
    return find_rule(model, recipe.rule or usual)


def _sizes(given: Patterns | None, methods: Methods, sizes: dict[str, Any]) -> dict[str, Any]:
    """Check that the options of random patterns have a meaning, and fill in their default."""
    if given is not None:
        if any(value is not None for value in sizes.values()):
            raise AssocError(
                "`neurons=`, `outputs=` and `on=` describe random patterns, not a file's."
            )
        return sizes
    has_targets = any_takes_targets(*methods.names["model"])
    if sizes["outputs"] is not None and not has_targets:
        raise AssocError('`outputs=` is the size of a BAM\'s Y layer. Add `model="bam"`.')
    return sizes if sizes["neurons"] is not None else sizes | {"neurons": DEFAULT_NEURONS}


def _layers(given: Patterns | None, point: Point) -> tuple[int, int]:
    """Return the sizes of a point's layers, with 0 for a second one that it lacks."""
    if given is not None:
        targets = storable(given, point["model"]).targets
        return given.size, 0 if targets is None else targets.shape[1]
    neurons, on = point["neurons"], point.get("on")
    check_count("neurons", neurons, 2, 10**7)
    check_count("outputs", point.get("outputs"), 1, 10**7)
    check_range("on", on, 0, 1)
    outputs = (point.get("outputs") or neurons) if model_class(point["model"]).takes_targets else 0
    for size in filter(None, (neurons, outputs)):
        if on is not None and share_of(on, size) in (0, size):
            raise AssocError(f"`on={on}` makes all patterns of {size:,} cells the same. Change it.")
    return neurons, outputs


def _searches(
    grid: Grid, methods: Methods, given: Patterns | None, asymmetric: bool
) -> list[Search]:
    """Make a search for each point, and refuse now what would fail or take too long."""
    counts = {name: grid.values[name] for name in COUNTS if name in grid.values}
    searches = []
    for point in methods.points(grid.without(*COUNTS)):
        check_count("trials", point["trials"], 1, 10**7)
        check_range("success", point["success"], 1e-9, 1)
        check_range("max_error", point["max_error"], 0, 1)
        condition = Condition.at(point, asymmetric=asymmetric)
        study = Study(point, methods.at(point), condition, given is None, *_layers(given, point))
        searches.append(Search(study, given, counts))
    check_total_work(search.work for search in searches)
    if any(method.rule.optimised or method.rule.custom for method in methods.by_name.values()):
        import_module("scipy.linalg")  # a pool can hold only a loaded BLAS to one thread
    return searches


def _run(searches: Sequence[Search], run: Mapper, progress: Progress | None) -> None:
    """Try each search's next counts, round after round, until all have finished."""
    done, is_known = 0, all(search.counts for search in searches)
    # The smallest counts go first, so that an option that a rule refuses is met at once.
    while wanted := sorted(
        ((count, search) for search in searches for count in search.next_counts()),
        key=lambda each: each[0],
    ):
        sizes = [search.networks for _, search in wanted]
        trials = (search.trials(count) for count, search in wanted)
        scores = totals(run, trials, sizes, progress, sum(sizes) if is_known else None, done)
        for (count, search), score in zip(wanted, scores, strict=True):
            search.record(count, score)
        done += sum(sizes)
