"""The capacity study: how many patterns a rule holds, at each point of a grid of settings.

`capacity` makes a `Study` for each point. A study names the counts of patterns to try next, lists
the trials at a count, and makes a row of their tally. The trial itself is in `trials.py`.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Cells, Indices, Mask, Numbers
from ..dynamics.settings import Dynamics, with_defaults
from ..errors import AssocError, check_count, check_range, counted
from ..nearest.search import kinds_of
from ..network import Network, Progress
from ..noise import Purpose, generator, random_cells, share_of
from ..patterns import Patterns
from ..recall.judge import Verdict
from ..registry import (
    DEFAULT_MODEL,
    Rule,
    any_takes_targets,
    find_rule,
    first_rule,
    model_class,
    rules_of,
)
from ..rules.apply import storable
from ..rules.custom import custom_rule, option_defaults, refuses_shared_names
from ..rules.recipe import Recipe
from ..threads import Mapper
from ..weights.links import check_layer_fits
from .grid import Choices, Experiment, Grid, Levels, Point, Result, distinct, shared_settings
from .laws import Bound, Case, capacity_bounds, one_step_law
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

DEFAULT_NEURONS = 100
MAX_ERROR = 0.01
DEFAULT_RULE = "hebb"  # where the model has it
COUNTS = ("load", "count")

MAX_RANDOM_CELLS = 50_000_000  # in one trial, which needs about 30 bytes a cell
SEARCH_UP_TO = 20_000  # random patterns; a model that holds more is said to hold at least these
SCAN_UP_TO = 64  # a given set this small is tried at every count: its rates are far from smooth
LARGE_CELLS = 400_000  # with more stored, a search avoids the long runs far past the capacity
SAMPLED_ABOVE = 500  # with more random patterns than this and than 2 N, a sample is probed
SAMPLE = 200  # the patterns in that sample
AS_GOOD_AS_KEPT = 0.1  # a random state counts as stable with at most this share of unstable bits


@dataclass(frozen=True)
class CapacityRow(Result):
    """One count of patterns at one point, over all trials.

    Attributes:
        rate, low, high: the share of the patterns that came back, and its 95% interval.
        wrong_bits: how many probes ended with each number of wrong cells.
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
    wrong_bits: Mapping[int, int]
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
        interval: its 95% interval, whose upper end is None if no count that was tried surely
            fails. There is none without a failure, or without a spread between trials.
    """

    neurons: int
    patterns: int
    load: float
    at_least: bool
    first_failure: int | None
    theory: float | None
    bounds: list[Bound]
    interval: tuple[int, int | None] | None


Rows = Mapping[int, CapacityRow]
"""A study's rows, by their count of patterns."""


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


@refuses_shared_names(names_in_use(CapacityRow, MeasuredCapacity))
def capacity(
    patterns: Patterns | ArrayLike | Network | TrainingSet | None = None,
    *,
    model: Choices = None,
    rule: Rules = None,
    rules: Rules = None,
    textbook: bool = False,
    targets: Patterns | ArrayLike | None = None,
    classes: ArrayLike | None = None,
    neurons: Levels = None,
    outputs: Levels = None,
    on: Levels = None,
    load: Levels = None,
    count: Levels = None,
    trials: Levels = 5,
    success: Levels = 0.5,
    max_error: Levels = MAX_ERROR,
    noise: Levels = None,
    flips: Levels = None,
    erase: Levels = None,
    cover: Levels = None,
    gaussian: Levels = None,
    cut: Levels = None,
    weight_noise: Levels = None,
    asymmetric: bool = False,
    update: Choices = None,
    tie: Choices = None,
    max_steps: Levels = None,
    temperature: Levels = None,
    gain: Levels = None,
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
        model, rule, textbook, targets, classes, options: see `train`. The rule is hebb by default.
        rules: another name for `rule`.
        neurons, outputs, on: the size of random patterns, the size of a BAM's targets, and the
            share of their cells that is on.
        load, count: the patterns for each neuron, or in all, to try. With neither, it searches.
        trials: networks for each count, or with `patterns`, probes for each of them.
        success, max_error: a count passes if this share of the patterns comes back with at most
            this share of wrong bits.
        noise, flips, erase, cover, gaussian, update, tie, max_steps, temperature, gain: see
            `Network.recall`.
        cut, weight_noise, asymmetric: see `damage`.

    >>> capacity(rule="projection", neurons=20)
    <Capacity: 19 patterns>
    """
    patterns = labelled(patterns, model, targets, classes)
    source = None if patterns is None else TrainingSet.of(patterns)
    given, earlier = (None, ()) if source is None else (source.first(), source.networks)
    methods = Methods(model, either_name(rule, rules), options, earlier, _find_rule, textbook)
    sizes = _sizes(given, methods, {"neurons": neurons, "outputs": outputs, "on": on})
    shapes = Grid.of({"model": methods.names["model"], **sizes}).points()
    methods.keep_lists_whole([sum(_layers(given, point)) for point in shapes])
    if load is not None and count is not None:
        raise AssocError("`load=` and `count=` say the same thing. Give one of them.")
    reading = {} if source is None else source.options
    asked = {**methods.names, **sizes, **reading, "noise": noise, "flips": flips, "erase": erase}
    asked |= {"cover": cover, "gaussian": gaussian}
    asked |= {"temperature": temperature, "cut": cut, "weight_noise": weight_noise}
    asked |= {**methods.options, "update": update, "tie": tie, "max_steps": max_steps, "gain": gain}
    asked |= {"success": success, "max_error": max_error, "trials": trials, "seed": seed}
    asked |= {"load": load, "count": count}
    grid = Grid.of(asked)
    counts = {name: grid.values[name] for name in COUNTS if name in grid.values}
    studies = [
        Study(point, methods.at(point), source and source.at(point), counts, asymmetric)
        for point in methods.points(grid.without(*COUNTS))
    ]
    check_total_work(study.work for study in studies)
    if any(study.method.rule.optimised or study.method.rule.custom for study in studies):
        import_module("scipy.linalg")  # a pool can hold only a loaded BLAS to one thread

    def found_so_far() -> Capacity:
        rows = [study.rows[count] for study in studies for count in sorted(study.rows)]
        settings = {
            **dict.fromkeys(asked),
            "noise": 0.0,
            "asymmetric": asymmetric,
            "textbook": textbook,
        }
        settings |= shared_settings(each for study in studies for each in study.dynamics)
        settings |= grid.settings(always_listed=("rule", *COUNTS))
        settings["neurons"] = distinct(study.neurons for study in studies)
        notes = [note for study in studies for note in study.condition.notes(study.neurons)]
        return Capacity(
            rows,
            axis=next(iter(grid.numbers), "load"),
            grid=grid,
            settings=settings,
            notes=distinct(methods.notes + notes),
            capacity=[found for study in studies if (found := study.capacity())],
            source=None if given is None else given.source,
        )

    try:
        with workers(partial(run_trials, partial(_train, studies)), jobs, scheduler) as run:
            _search(studies, run, progress)
    except KeyboardInterrupt:
        raise Interrupted(found_so_far()) from None
    return found_so_far()


def _search(studies: Sequence["Study"], run: Mapper, progress: Progress | None) -> None:
    """Try each study's next counts, round after round, until all have finished."""
    done, is_known = 0, all(study.counts for study in studies)
    # The smallest counts go first, so that an option that a rule refuses is met at once.
    while wanted := sorted(
        (count, at) for at, study in enumerate(studies) for count in study.next_counts()
    ):
        sizes = [studies[at].networks for _, at in wanted]
        tasks = (([trial] for trial in studies[at].trials(count, at)) for count, at in wanted)
        found = tallies(run, tasks, sizes, progress, sum(sizes) if is_known else None, done)
        for (count, at), (tally,) in zip(wanted, found, strict=True):
            studies[at].record(count, tally)
        done += sum(sizes)


def _train(studies: Sequence["Study"], key: tuple[int, int, int]) -> Network:
    at, count, number = key
    return studies[at].train(count, number)


class Study:
    """The search for the capacity at one point of the grid, by varying the number of patterns.

    Attributes:
        given: the patterns to store in order, or None if each network draws random ones.
        outputs: the size of a second layer, or 0.
        counts: those to try, each with the option that asked for it; none in a search.
        most: the largest count that may be tried.
        networks: how many are trained for each count.
        rows: what was found so far, by count.
    """

    def __init__(
        self,
        point: Point,
        method: Method,
        given: Patterns | None,
        asked: Mapping[str, Sequence[float]],
        asymmetric: bool,
    ) -> None:
        """Check a point's settings, and the `load` or `count` in `asked`."""
        check_count("trials", point["trials"], 1, 10**7)
        check_range("success", point["success"], 1e-9, 1)
        check_range("max_error", point["max_error"], 0, 1)
        self.point, self.method, self.given, self.is_random = point, method, given, given is None
        self.condition = Condition.at(point, asymmetric=asymmetric)
        self.neurons, self.outputs = _layers(given, point)
        rule, widest = method.rule, max(self.neurons, self.outputs)
        if model_class(rule.model).takes_shades and point["max_error"] != MAX_ERROR:
            raise AssocError(
                f"`max_error=` has no meaning for a {rule.model} network, which is judged by "
                "whether the right pattern came back."
            )
        if rule.most_neurons:
            check_layer_fits(rule.name, widest, rule.most_neurons)
        self.condition.corruption.counts(self.neurons)
        room = min(model_class(rule.model).most_patterns, MAX_RANDOM_CELLS // widest)
        self.most = room if given is None else len(given)
        self.counts = _asked_counts(asked, self.neurons, self.most)
        if not self.counts and self.is_random:
            self.most = self._search_limit(room, widest)
        elif not self.counts and self.most <= SCAN_UP_TO:
            self.counts = {count: {} for count in range(1, self.most + 1)}
        self.networks: int = point["trials"] if self.is_random else 1
        self.rows: dict[int, CapacityRow] = {}

    @property
    def is_fair(self) -> bool:
        """Whether the patterns are random and unbiased, as the capacity laws assume."""
        return self.is_random and self.point.get("on", 0.5) == 0.5

    @property
    def work(self) -> int:
        """How many cells it updates, roughly."""
        neurons, dynamics = self.neurons, self.condition.dynamics
        sweeps = with_defaults(dynamics, "async", "keep", neurons=neurons, descends=True).sweeps
        patterns = sum(self.counts) or min(self.most, 2 * neurons)
        return patterns * neurons * int(self.point["trials"]) * sweeps

    # The trials at one count

    def trials(self, count: int, position: int) -> Iterator[Trial]:
        """Yield a trial for each network. Workers find the study by its `position`."""
        sample = SAMPLE if self._is_sampled(count) else count
        probed = np.arange(sample) * count // sample
        repeats = 1 if self.is_random else self.point["trials"]
        at_once = max(1, BATCH_CELLS // (count * (self.neurons + self.outputs)))
        # Each batch damages the network afresh.
        probes = range(0, repeats * sample, sample * (1 if self.condition.is_damaged else at_once))
        score = partial(_scores, probed, self.point["max_error"])
        for number in range(self.networks):
            # Keyed by the sizes alone, so that every rule gets the same patterns and probes.
            networks, keys = [(position, count, number)], ((self.neurons, count, number), number)
            yield Trial(networks, self.condition, probed, probes, *keys, score, self.is_random)

    def train(self, count: int, number: int) -> Network:
        """Train one of the networks that store so many patterns."""
        if self.given is not None:
            return self.method.train(self.given.take(range(count)), self.point)

        def draw(size: int, purpose: Purpose) -> Cells:
            # The same sequence at every count, so that more patterns extend fewer.
            rng = generator(self.condition.dynamics.seed, purpose, size, number)
            return random_cells(count, size, rng, self.point.get("on"))

        patterns = Patterns(
            draw(self.neurons, Purpose.PATTERNS), (1, self.neurons), (None,) * count
        )
        if self.outputs:
            targets = draw(self.outputs, Purpose.TARGETS)
            patterns = replace(patterns, targets=targets, target_shape=(1, self.outputs))
        return self.method.train(patterns, self.point)

    def record(self, count: int, tally: Tally) -> None:
        """Make a row of the trials at one count."""
        # Patterns with exactly half of their cells on are not quite binomial.
        has_law = self.is_random and "on" not in self.point and not self.condition.is_damaged
        law = one_step_law(self._case(), count, tally.dynamics[0].tie) if has_law else None
        self.rows[count] = CapacityRow(
            self.point["rule"],
            {**self.point, **self.counts.get(count, {})},
            self.neurons,
            count,
            count / self.neurons,
            *tally.rate_and_interval(),
            bit_error=tally.mean("bit_error"),
            wrong_bits=tally.histogram("wrong_bits"),
            one_step_error=tally.mean("one_step_error"),
            one_step_theory=law,
            overlap=tally.mean("overlap"),
            passed=tally.mean("rate") >= self.point["success"],
            stores_nothing=tally.mean("stores_nothing") > 0.5,
            update=tally.update,
            tally=tally,
        )

    def _is_sampled(self, count: int) -> bool:
        """Tell whether only a sample of so many patterns is probed."""
        is_many = count > max(SAMPLED_ABOVE, 2 * self.neurons)
        return self.is_random and self.point["success"] < 1 and is_many

    # The search: double the count until one fails, and then bisect

    def next_counts(self) -> list[int]:
        """Return the counts to try now. There are none when it is finished."""
        if self.counts:
            return [count for count in self.counts if count not in self.rows]
        passed, failed = bracket(self.rows)
        if failed is None:
            return [self._above(passed)] if passed < self.most else []
        # A sampled rate is too noisy to resolve the count to better than 4%.
        finest = passed // 25 if self._is_sampled(passed) else 1
        if failed - passed > finest:
            return [self._between(passed, failed)]
        # Go on a little, until a count surely fails and so closes the capacity's interval.
        interval, last = _interval(self.rows, self.point["success"]), max(self.rows)
        is_open = interval is not None and interval[1] is None and last < min(2 * failed, self.most)
        return [min(last + 1 + last // 8, self.most)] if is_open else []

    def _above(self, passed: int) -> int:
        """Return the next count while none has failed.

        It doubles, but a large network takes smaller steps once errors appear, as runs far above
        its capacity are slow.
        """
        step = passed or self.neurons // 16
        if self._is_large(passed) and self._is_failing(passed):
            step = self._careful_step(passed)
        return min(passed + max(1, step), self.most)

    def _careful_step(self, passed: int) -> int:
        """Return a step that extrapolates the last two rates to `success`, or else 1/8 more."""
        before = max((count for count in self.rows if count < passed), default=0)
        if not self._is_failing(before):
            return passed // 8
        rate, gap = self.rows[passed].rate, passed - before
        fall = max(self.rows[before].rate - rate, 1e-9)
        ahead = gap * (rate - self.point["success"]) / fall
        return min(passed, 2 * gap, int(max(ahead, math.sqrt(passed) / 2)))

    def _between(self, passed: int, failed: int) -> int:
        """Return a count between these: the midpoint, or in a large network, an interpolation."""
        above, below = self.rows[passed].rate if passed else 1, self.rows[failed].rate
        if above == 1 or below == 0 or not self._is_large(passed):
            return (passed + failed) // 2
        share = (above - self.point["success"]) / (above - below)
        step = round(min(max(share, 1 / 8), 7 / 8) * (failed - passed))
        return min(max(passed + int(step), passed + 1), failed - 1)

    def _is_large(self, count: int) -> bool:
        return count * self.neurons > LARGE_CELLS

    def _is_failing(self, count: int) -> bool:
        """Tell whether errors have begun: a lost pattern, or a bit error above `max_error` / 10."""
        row = self.rows.get(count)
        if row is None:
            return False
        return row.rate < 1 or row.bit_error > float(self.point["max_error"]) / 10

    def _search_limit(self, room: int, widest: int) -> int:
        """Return where a search ends, if a trial has `room` for so many random patterns."""
        if room < self.neurons // 8:
            raise AssocError(
                f"A trial holds at most {MAX_RANDOM_CELLS:,} cells, too few to find the capacity "
                f"of {widest:,} neurons. Use fewer `neurons=`, or a `count=` of up to {room:,}."
            )
        # Past Gardner's limit, such a rule passes only by giving up the patterns that it may lose.
        is_limited = self.method.rule.optimised and self.is_fair
        return min(room, 2 * widest if is_limited else SEARCH_UP_TO)

    # The result

    @property
    def dynamics(self) -> list[Dynamics]:
        """The distinct ways in which its networks were run."""
        return distinct(each for row in self.rows.values() for each in row.tally.dynamics)

    def capacity(self) -> MeasuredCapacity | None:
        """Return the capacity, or None if the search is unfinished or runs had only one step."""
        if self.next_counts() or self.condition.dynamics.max_steps == 1:
            return None
        passed, failed = bracket(self.rows)
        # Drop an upper bound that was exceeded: N is too small, or the test too lax, for it.
        bounds = [law for law in self._laws() if not law.is_limit or passed <= law.patterns]
        return MeasuredCapacity(
            self.point["rule"],
            self.point,
            self.neurons,
            passed,
            passed / self.neurons,
            at_least=failed is None,
            first_failure=failed,
            theory=bounds[0].patterns if bounds else None,
            bounds=bounds,
            interval=_interval(self.rows, self.point["success"]),
        )

    def _laws(self) -> list[Bound]:
        """Return the theoretical capacities that apply: none for biased, noisy or cut-off runs."""
        condition = self.condition
        is_clean = condition.is_clean(self.neurons) and not condition.is_damaged
        is_cut_short = any(row.tally.total("cut_short") for row in self.rows.values())
        if not (self.is_fair and is_clean) or (is_cut_short and condition.dynamics.max_steps):
            return []
        return min((capacity_bounds(self._case(), each) for each in self.dynamics), key=len)

    def _case(self) -> Case:
        point, rule = self.point, self.method.rule
        options = {"diagonal": 0, **option_defaults(rule.load()), **self.method.options(point)}
        test = point["max_error"], point["success"]
        return Case(rule.law, self.neurons, self.outputs, options, *test)


def _scores(probed: Indices, max_error: float, verdict: Verdict) -> dict[str, Numbers]:
    """Score probes that go through the `probed` patterns in turn. A few bits may be wrong."""
    network = verdict.network
    keeps_any_state = network.keeps_any_state(min(max_error, AS_GOOD_AS_KEPT))
    # One update cannot show a state to be at rest, so it is judged as it stands.
    must_rest = verdict.dynamics.max_steps != 1
    is_back = verdict.came_back(max_error, must_rest)
    is_new = _is_new(network)[verdict.expected]
    is_close = verdict.is_within(max_error)
    is_moving = verdict.is_moving & must_rest
    one_step = network.one_step_errors(verdict.dynamics, probed).mean(axis=1)
    return {
        "rate": is_back & is_new & (not keeps_any_state),
        "one_step_error": np.resize(one_step, len(verdict)),
        # Why a pattern's wrong bits may not be what decides, for a report to say.
        "copy": is_back & ~is_new,
        "by_code": is_back & ~is_close,
        "not_nearest": is_close & ~is_back & ~is_moving & network.space.is_discrete,
        "cut_short": verdict.is_cut_short,
        "stores_nothing": np.full(len(verdict), keeps_any_state),
    }


def _is_new(network: Network) -> Mask:
    """Mark the patterns that are not duplicates of earlier ones. Duplicates add no capacity."""
    count = len(network.stored)
    if network.patterns.classes:
        return np.ones(count, np.bool_)
    return np.equal(kinds_of(network.stored), np.arange(count))


# From a study's rows to its capacity


def bracket(rows: Rows) -> tuple[int, int | None]:
    """Return the largest count below the smallest that failed, and that one (None if none did)."""
    failed = min((count for count, row in rows.items() if not row.passed), default=None)
    return max((count for count in rows if failed is None or count < failed), default=0), failed


def _interval(rows: Rows, success: float) -> tuple[int, int | None] | None:
    """Find the counts at which the two ends of the rate's interval fall below `success`.

    That interval is Student's, from the spread between trials, so a sharp edge stays sharp.
    """
    passed, failed = bracket(rows)
    if failed is None or "rate" in rows[failed].tally.exact or rows[failed].tally.clusters < 2:
        return None
    ends = {n: row.tally.students_interval("rate") or (row.rate,) * 2 for n, row in rows.items()}
    lows, highs = ({count: ends[count][side] for count in sorted(ends)} for side in (0, 1))
    # Take the last crossing, as a small count has few probes and so a wide interval.
    low = min(passed, max(math.floor(at) for at, _ in _crossings(lows, success) if at <= failed))
    surely = [min(math.ceil(at), after - 1) for at, after in _crossings(highs, success)]
    high = max(surely[0], failed - 1) if surely else None
    if passed and rows[passed].rate == 1:
        # Flawless trials have no spread, so take the upper end's ratio for the lower end too.
        low = min(low, max(1, passed * (failed - 1) // (high or max(rows))))
    return low, high


def _crossings(values: Mapping[int, float], success: float) -> Iterator[tuple[float, int]]:
    """Yield where the values fall below `success`, by interpolation, and the next count tried."""
    for (before, above), (after, below) in pairwise([(0, 1.0), *values.items()]):
        if above >= success > below:
            yield before + (after - before) * (above - success) / (above - below), after


# Checking the options


def _find_rule(recipe: Recipe) -> Rule:
    model = recipe.model or DEFAULT_MODEL
    if callable(recipe.rule):
        return custom_rule(model, recipe.rule)
    usual = DEFAULT_RULE if DEFAULT_RULE in rules_of(model) else first_rule(model).name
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
