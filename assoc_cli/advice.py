"""Every hint that assoc gives: why training or a recall went badly, and what would help.

A hint belongs here only if it is seldom wrong, so most are first checked against the data.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from .arrays import NONE, Cells, Floats, Indices, Mask, every_nth, is_one_hot
from .dynamics.settings import Dynamics
from .errors import AssocError, counted, listed
from .experiments.checkup import Checkup, Sample, measure, sample_size
from .labels import positions_of
from .nearest.search import closest_pair, kinds_of, nearest
from .network import Network
from .patterns import Patterns
from .preparation import fit_stack
from .recall.judge import Outcome, judge
from .recall.probes import Probes
from .recall.result import Recall
from .registry import rules_of
from .rules.apply import follow
from .rules.recipe import Recipe

MANY = 0.25  # the share of probes that must fail before a hint is given
SAMPLE = 200  # probes that a hint is checked on
NEARER = 2 / 3  # a distance is clearly smaller if it is at most this share of another
ALIKE = 0.3  # a probe looks like a pattern if it differs in less than this share
FAR_BELOW = 0.25  # a rate is far below another if it is short of it by more than this
LOW_CEILING = 0.75  # below this the patterns themselves are too alike, whatever the model


def after_training(network: Network, checkup: Checkup) -> list[str]:
    """Pass on what the rule had to say, and say why patterns are not held."""
    advice = list(network.training.notes)
    if not len(network.patterns):
        return advice
    advice += _clashes(network)
    if network.patterns.cut_from == "photographs":
        advice.append('These photographs became 1-bit. `model="continuous"` keeps their shades.')
    if not checkup.stored.any() and network.keeps_any_state():
        advice.append(_corrects_nothing(network))
    if not checkup.held[0].all():
        advice += _remedies(network)
    if checkup.sample:
        advice += far_below_ceiling(network, checkup.sample)
    return advice


def far_below_ceiling(network: Network, sample: Sample) -> Iterator[str]:
    """Suggest the dense model if recall is poor, and a trial shows that it does much better."""
    if sample.ceiling is None or sample.ceiling < LOW_CEILING:
        return
    if sample.ceiling - sample.rate <= FAR_BELOW:
        return
    rate = measure(follow(Recipe("dense"), network.patterns), sample_size(network)).rate
    if rate - sample.rate > FAR_BELOW / 2:
        targets = network.patterns.targets
        but = "" if targets is None or is_one_hot(targets) else ", though not their targets"
        yield (
            f'These weights fall far short of the ceiling. `model="dense"` keeps the patterns '
            f"themselves{but}, and recalls {rate:.1%} of the same probes."
        )


def _clashes(network: Network) -> Iterator[str]:
    """Report what no rule can store: one pattern under two names, or with two targets."""
    patterns, stored = network.patterns, network.stored
    # Two copies of an example do no harm within one class.
    answers = patterns.classes or patterns.names
    groups = _equal_rows(stored, answers)
    if twins := [names for rows, names in groups if len({answers[row] for row in rows}) > 1]:
        yield (
            f"These are the same pattern under different names: {_sets(twins)}. "
            "No network can tell them apart. Keep one of each, or redraw the others."
        )
    if patterns.targets is None:
        return
    groups = _equal_rows(patterns.cells, patterns.names)
    if clashing := [names for rows, names in groups if (stored[rows] != stored[rows[0]]).any()]:
        yield (
            f"These pairs have the same pattern but different targets: {_sets(clashing)}. "
            "A pattern leads to just one target, so keep one of each."
        )


def _equal_rows(cells: Cells, names: Sequence[str]) -> list[tuple[list[int], str]]:
    """Find the sets of equal rows, each with its names in words."""
    members = positions_of(kinds_of(cells).tolist())
    groups = [rows for rows in members.values() if len(rows) > 1]
    return [(rows, listed(dict.fromkeys(names[row] for row in rows))) for rows in groups]


def _sets(names: list[str]) -> str:
    return "; ".join(names[:5]) + (f"; and {len(names) - 5:,} more sets" if len(names) > 5 else "")


def _corrects_nothing(network: Network) -> str:
    fact = "This network also leaves most random states unchanged, so it corrects nothing."
    if network.training.custom:  # nothing is known of how its weights came about
        return fact
    if network.training.options.get("diagonal"):
        return f"{fact} Try `diagonal=0`."
    return f'{fact} Store fewer or larger patterns, or use `model="dense"`.'


def _remedies(network: Network) -> Iterator[str]:
    """Say what would make the unstable patterns stable, from the way that they were trained."""
    rule, training, others = network.rule, network.training, rules_of(network.model)
    if rule is None:
        return
    if not network.space.is_discrete:
        yield (
            "Under softmax, similar patterns blend unless `beta=` is high, and a long vector can "
            'outweigh a short one at any beta. `rule="robust"` holds them all.'
        )
        return
    if training.options.get("threshold") is not None or training.options.get("diagonal", 0) < 0:
        yield "The `threshold=` or `diagonal=` that was set may be the cause. Try without it."
    if training.tie not in (None, "keep"):
        yield 'A neuron whose field equals its threshold may be the cause. Try `tie="keep"`.'
    if not rule.holds_all and (sure := [name for name in others if others[name].holds_all]):
        yield f'Near patterns pull on each other. With `rule="{sure[0]}"`, all are stable.'
    if "robust" in others and rule.name in ("projection", "iterative-projection"):
        yield 'The pseudo-inverse needs independent patterns and targets. Try `rule="robust"`.'
    elif "robust" in others and not rule.optimised:
        yield (
            f"The {rule.name} rule fails on patterns that are alike or too many. "
            'Try `rule="robust"` or `rule="projection"`.'
        )
    if network.patterns.targets is None:
        yield from _too_many(network) if rule.optimised else ()
    elif rule.name != "robust":
        yield from _short_codes(network.patterns.targets)


def _short_codes(codes: Cells) -> Iterator[str]:
    """Report a BAM's codes as too short: a neuron with m inputs is sure to fit only m + 1 pairs."""
    count, length = np.unique(codes, axis=0).shape
    if count > length + 1 and not is_one_hot(codes):
        yield (
            f"Codes of {counted(length, 'cell')} are too short for {count:,} pairs: a matrix "
            f"is sure to map back only {length + 1:,}. Use longer codes, or none for one-hot ones."
        )


def _too_many(network: Network) -> Iterator[str]:
    patterns = network.patterns
    pair = closest_pair(patterns.cells)
    if pair and pair[2] == 1:
        first, second = (patterns.names[row] for row in pair[:2])
        yield f"{first} and {second} differ in one cell, so both are stable only on a tie."
    yield (
        f"{counted(len(patterns), 'pattern')} like these are more than {patterns.size:,} "
        'neurons hold under this rule. Use fewer or larger ones, or `model="dense"`.'
    )


def after_recall(result: Recall, *, from_files: bool) -> list[str]:
    """Name the likeliest cause, if many probes fail. Probes `from_files` may have been misread."""
    network, verdict = result.network, result.verdict
    if not len(network.patterns) or result.dynamics.temperature:
        return []
    if not network.space.is_discrete:  # The other hints are checked on cells.
        return []
    if from_files and (pairing := list(_paired_by_order(result))):
        return pairing
    is_lost = np.isin(verdict.codes, (Outcome.SPURIOUS, Outcome.INVERSE, Outcome.CYCLE))
    has_failed = np.where(verdict.expected == NONE, is_lost, ~verdict.is_correct)
    has_failed &= ~np.isin(verdict.codes, (Outcome.REJECTED, Outcome.LIMIT))  # both were asked for
    crowd = _crowd(result)
    if has_failed.mean() < MANY and not crowd.any():
        return []
    astray = np.flatnonzero(has_failed | crowd)
    sample = astray[every_nth(len(astray), SAMPLE)]
    probes = result.presented.take(sample.tolist())
    causes = chain(
        _misreadings(probes.patterns, network.presented(result.dynamics.reverse))
        if from_files
        else (),
        _coincidental_names(result),
        _other_model(network, probes) if network.patterns.classes else (),
        _unstable(network, verdict.references[sample]),
    )
    if len(sample) > 1:  # one miss says nothing about the method
        causes = chain(causes, _own_dynamics(result))
        if not network.patterns.classes:  # With classes, it was tried above.
            causes = chain(causes, _other_model(network, probes))
        if crowd.any() or (verdict.codes == Outcome.SPURIOUS).mean() >= MANY:
            causes = chain(
                causes, _like_nothing(probes.patterns, network.presented(result.dynamics.reverse))
            )
    advice = list(islice(causes, 1))
    if crowd.any():
        share = "All" if crowd.all() else f"{crowd.sum():,} of the"
        advice.insert(0, f"{share} {len(result):,} probes end in the same state.")
    return advice


def _paired_by_order(result: Recall) -> Iterator[str]:
    """Spot a test file with no answers, whose probes follow the stored patterns one for one."""
    stored, places = result.network.patterns, list(range(len(result)))
    if result.judged or len(result) != len(stored) or len(result) < 3:
        return
    if result.probes.labels == stored.labels and any(stored.labels):  # Their names were set aside.
        return
    first = int(stored.names[0]) if stored.names[0].isdecimal() else 1
    everyone = f"{first}:{first + len(stored) - 1}"
    with suppress(AssocError):  # Not every set of names is a range.
        if (result.references == places).mean() > 1 - MANY and stored.find(everyone) == places:
            yield f'The probes are in the stored order. Score them with `expect="{everyone}"`.'


def _crowd(result: Recall) -> Mask:
    """Mark the probes that end in the same state, if most of them do and that is wrong."""
    nobody = np.zeros(len(result), bool)
    if len(result) < 3 or len(result.network.patterns) < 2:
        return nobody
    states = [state.tobytes() for state in result.run.states]
    commonest, count = Counter(states).most_common(1)[0]
    crowd = np.array([state == commonest for state in states])
    if count < max(3, 0.8 * len(result)):
        return nobody
    is_judged = result.presented.expected != NONE
    if is_judged.any():
        return (
            crowd if (crowd & is_judged & ~result.verdict.is_correct).sum() > count / 2 else nobody
        )
    # Noisy copies of one pattern rightly end together.
    is_far = result.probe_distances > ALIKE * np.count_nonzero(result.starts, axis=1)
    is_astray = is_far | (result.verdict.codes != Outcome.RECALLED)
    return crowd if is_astray[crowd].mean() > 0.5 else nobody


def _misreadings(probes: Patterns, own: Patterns) -> Iterator[str]:
    """Find a way of reading the probes that brings them much nearer to the stored patterns."""
    gap = _gap(probes.cells, own.cells)
    if _gap(-probes.cells, own.cells) < NEARER * gap:
        yield (
            "The probes look like stored patterns with on and off swapped. Say what is on with "
            '`ink=`, such as `ink="white"`.'
        )
    elif min(own.shape) == 1:
        return
    elif _has_blank_band(probes.bitmaps, own.cells, gap):
        yield (
            "A wide band of each probe is all one colour, and the rest fits a stored pattern. "
            "If that part is missing, mark it as unknown with `mask=`."
        )
    elif not own.preparation.fit and len(own) <= 5 * SAMPLE and _fits_better(probes, own, gap):
        yield "The probes match once they are cropped and centred. Train with `fit=True`."


def _has_blank_band(bitmaps: Cells, stored: Cells, gap: float) -> bool:
    """Tell whether the differences from the stored patterns lie in lines of one colour."""
    for axis in (2, 1):
        is_plain = np.abs(bitmaps.sum(axis=axis, keepdims=True)) == bitmaps.shape[axis]
        rest = (bitmaps * ~is_plain).reshape(len(bitmaps), -1)
        is_band = 0.2 <= is_plain.mean() <= 0.7
        if is_band and _gap(rest, stored) < 0.25 * gap:
            return True
    return False


def _fits_better(probes: Patterns, own: Patterns, gap: float) -> bool:
    fitted = (fit_stack(each.bitmaps, each.shape).reshape(len(each), -1) for each in (probes, own))
    return _gap(*fitted) < NEARER * gap


def _coincidental_names(result: Recall) -> Iterator[str]:
    """Notice probes that share one stored pattern's name, and clearly look like another."""
    expected = result.presented.expected
    (rows,) = ((expected >= 0) & ~result.verdict.is_correct).nonzero()
    if not result.presented.by_name or len(rows) < result.judged / 3:
        return
    network, starts = result.network, result.starts[rows]
    own, closest = network.patterns, nearest(starts, network.stored).position
    to_closest = _differences(starts, network.stored[closest])
    to_expected = _differences(starts, network.stored[expected[rows]])
    is_other = (to_closest < NEARER * to_expected) & (to_closest < ALIKE)
    answers = np.array(own.classes or own.names)
    is_other &= answers[closest] != answers[expected[rows]]
    if is_other.sum() >= result.judged / 3:
        first = int(is_other.argmax())
        others = f" ({is_other.sum():,} probes are like this)" if is_other.sum() > 1 else ""
        yield (
            f"By its name, probe {result.probes.names[rows[first]]} should be "
            f"{answers[expected[rows[first]]]}, but it looks like {answers[closest[first]]}"
            f"{others}. If the names are a coincidence, add `expect=False`."
        )


def _unstable(network: Network, wanted: Indices) -> Iterator[str]:
    """Report that patterns are unstable, if at least half of the `wanted` ones are."""
    if (~network.stable[wanted]).mean() >= 0.5:
        unstable = int((~network.stable).sum())
        fact = (
            f"{unstable:,} of the {counted(len(network.patterns), 'stored pattern')} "
            f"{'is' if unstable == 1 else 'are'} not stable."
        )
        yield " ".join([fact, *islice(_remedies(network), 1)])


def _own_dynamics(result: Recall) -> Iterator[str]:
    """Suggest no clamping, or the network's default update order, if that halves the failures."""
    network, asked, fractions = result.network, result.dynamics, result.verdict.fractions
    if asked.clamp:
        other = replace(asked, clamp=False)
        hint = "Some clamped cells are wrong. Without `clamp=`, more are recalled."
    else:
        other = network.resolve(Dynamics(reverse=asked.reverse, seed=asked.seed))
        hint = f'`update="{other.update}"` loses at most half as many. Try it.'
        if other.update == asked.update or fractions is not None:  # which only `gain=` takes
            return
        # The default order was tried without these, and may refuse them.
        if dropped := [f"`{name}=`" for name in ("gain", "order") if getattr(asked, name)]:
            hint = f"Without {' and '.join(dropped)}, {hint}"
    # The sample is of all probes, as other dynamics may lose some that these recall.
    sample = every_nth(len(result), SAMPLE)
    starts, expected = result.starts[sample], result.presented.expected[sample]
    fractions = None if fractions is None else fractions[sample]
    again = judge(network, other, starts, expected, fractions=fractions)
    before, after = (
        ~each.is_correct & (each.codes != Outcome.RECALLED) for each in (result.verdict, again)
    )
    if after.sum() <= before[sample].sum() / 2:
        yield hint


def _other_model(network: Network, probes: Probes) -> Iterator[str]:
    """Suggest a model that keeps the patterns, if the failed probes start nearest their answer."""
    own, cells, expected = network.patterns, probes.patterns.cells, probes.expected
    if network.keeps_patterns or own.targets is not None:
        return
    closest = nearest(cells, own.cells).position
    answers = np.array(own.classes or own.names)
    is_right = (expected >= 0) & (answers[closest] == answers[expected.clip(0)])
    is_alike = _differences(cells, own.cells[closest]) < ALIKE
    if np.where(expected == NONE, is_alike, is_right).mean() > 0.5:
        start = "nearest to their answer" if (expected != NONE).any() else "near a stored pattern"
        model = (
            '`model="classifier"`, which is made for classes'
            if own.classes
            else '`model="hamming"`, which always ends on the nearest'
        )
        yield f"Most that go astray start {start}. Train with {model}."


def _like_nothing(probes: Patterns, own: Patterns) -> Iterator[str]:
    """Suggest `reject=` if the failed probes are far from every stored pattern."""
    if _gap(probes.cells, own.cells) >= ALIKE:
        yield (
            f"Most that go astray differ from every stored pattern in {ALIKE:.0%} of their cells "
            f"or more. To set such probes apart, add `reject={ALIKE - 0.05:g}`."
        )


def _differences(probes: Cells, patterns: Cells) -> Floats:
    """Return the share of each probe's known cells that differ from its pattern."""
    return (probes == -patterns).sum(axis=1) / np.count_nonzero(probes, axis=1).clip(1)


def _gap(probes: Cells, stored: Cells) -> float:
    """Return the typical share of a probe's known cells that differ from the nearest pattern."""
    return float(np.median(_differences(probes, stored[nearest(probes, stored).position])))
