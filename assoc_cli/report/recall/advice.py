"""What to try when many probes fail. Each piece of advice is first checked against the probes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from ...arrays import NONE, Cells, Numbers
from ...dynamics.settings import Dynamics, Update
from ...errors import counted
from ...nearest.search import nearest
from ...recall.result import Outcome, Recall

MANY = 0.25  # the share of probes that must go astray before anything is said
SAMPLE = 200  # probes that a remedy is tried on
NEARER = 2 / 3  # a distance is clearly smaller if it is at most this share of another
ALIKE = 0.3  # a probe looks like a pattern if it differs in less than this share


def advise(result: Recall, *, from_files: bool) -> list[str]:
    """Say what went wrong and what would help. Probes `from_files` may have been misread too."""
    if not len(result.network.patterns) or result.dynamics.temperature:
        return []
    is_lost = np.isin(result.codes, (Outcome.SPURIOUS, Outcome.INVERSE, Outcome.CYCLE))
    has_failed = np.where(result.presented.expected == NONE, is_lost, ~result.is_correct)
    has_failed &= ~np.isin(result.codes, (Outcome.REJECTED, Outcome.LIMIT))  # both were asked for
    crowd = _crowd(result)
    if has_failed.mean() < MANY and not crowd.any():
        return []
    astray = np.flatnonzero(has_failed | crowd)
    sample = result.presented.take(astray[:: -(-len(astray) // SAMPLE)].tolist())
    failed = Recall.of(result.network, result.dynamics, sample)
    needs_advice = crowd.any() or (result.codes == Outcome.SPURIOUS).mean() >= MANY
    causes = chain(
        _misreadings(failed) if from_files else (),
        _coincidental_names(result),
        _other_models(failed) if result.network.patterns.classes else (),
        _unstable(failed),
    )
    if len(failed) > 1:  # one miss says nothing about the method
        last = _last_resort(failed) if needs_advice else ()
        causes = chain(causes, _other_ways(failed), _other_models(failed), last)
    advice = list(islice(causes, 1))
    if crowd.any():
        share = "All" if crowd.all() else f"{crowd.sum():,} of the"
        advice.insert(0, f"{share} {len(result):,} probes end in the same state.")
    return advice


def _coincidental_names(result: Recall) -> Iterator[str]:
    """Notice probes that share one stored pattern's name, and clearly look like another."""
    expected = result.presented.expected
    (rows,) = ((expected >= 0) & ~result.is_correct).nonzero()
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


def _crowd(result: Recall) -> Numbers:
    """Mark the probes that end in one state, if nearly all do and should not."""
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
        return crowd if (crowd & is_judged & ~result.is_correct).sum() > count / 2 else nobody
    # Noisy copies of one pattern rightly end together.
    is_far = result.probe_distances > ALIKE * np.count_nonzero(result.starts, axis=1)
    is_astray = is_far | (result.codes != Outcome.RECALLED)
    return crowd if is_astray[crowd].mean() > 0.5 else nobody


def _misreadings(failed: Recall) -> Iterator[str]:
    """Find a way of reading the probes that brings them much nearer to the stored patterns."""
    own, probes = failed.network.presented(failed.dynamics.reverse), failed.probes
    gap = _gap(probes.cells, own.cells)
    if _gap(-probes.cells, own.cells) < NEARER * gap:
        yield (
            "The probes look like stored patterns with on and off swapped. Say what is on with "
            '`ink=`, such as `ink="white"`.'
        )
    elif min(own.shape) == 1:
        return
    elif not own.reading.get("cutoff") and np.median(np.abs(probes.cells.mean(axis=1))) > 0.9:
        yield (
            "The probes are nearly all one colour. If they are dark or pale pictures, train with "
            '`cutoff="mean"`.'
        )
    elif _has_blank_band(probes.bitmaps, own.cells):
        yield (
            "A wide band of each probe is all one colour, and the rest fits a stored pattern. "
            "If that part is missing, mark it as unknown with `mask=`."
        )
    elif not own.reading.get("fit") and len(own) <= 5 * SAMPLE and _fits_better(failed):
        yield "The probes match once they are cropped and centred. Train with `fit=True`."


def _has_blank_band(bitmaps: Cells, stored: Cells) -> bool:
    """Tell whether the differences from the stored patterns lie in lines of one colour."""
    cells = bitmaps.reshape(len(bitmaps), -1)
    for axis in (2, 1):
        is_plain = np.abs(bitmaps.sum(axis=axis, keepdims=True)) == bitmaps.shape[axis]
        rest = (bitmaps * ~is_plain).reshape(cells.shape)
        is_band = 0.2 <= is_plain.mean() <= 0.7
        if is_band and _gap(rest, stored) < 0.25 * _gap(cells, stored):
            return True
    return False


def _fits_better(failed: Recall) -> bool:
    from ...formats.patterns.fitting import fit_stack

    sets = failed.probes, failed.network.presented(failed.dynamics.reverse)
    probes, own = (
        fit_stack(each.bitmaps, each.shape, spare_noisy=False).reshape(len(each), -1)
        for each in sets
    )
    return _gap(probes, own) < NEARER * _gap(sets[0].cells, sets[1].cells)


def _unstable(failed: Recall) -> Iterator[str]:
    network = failed.network
    if network.wiring is not None and (~network.stable[failed.references]).mean() >= 0.5:
        unstable = int((~network.stable).sum())
        fact = (
            f"{unstable:,} of the {counted(len(network.patterns), 'stored pattern')} "
            f"{'is' if unstable == 1 else 'are'} not stable."
        )
        yield " ".join([fact, *islice(network.remedies(), 1)])


def _other_ways(failed: Recall) -> Iterator[str]:
    """Try other dynamics, the network's own first, and then the nearest pattern."""
    network, dynamics = failed.network, failed.dynamics
    if network.wiring is None:
        return
    kept = Dynamics(reverse=dynamics.reverse, clamp=dynamics.clamp, seed=dynamics.seed)
    if dynamics.clamp:
        if _recalled(failed, replace(dynamics, clamp=False)) >= 0.5:
            yield "Some clamped cells are wrong. Without `clamp=`, more are recalled."
        return
    usual = network.resolve(kept).update
    orders: list[Update | None] = [usual] if network.is_large else [usual, "steepest", "graded"]
    for update in dict.fromkeys(orders):
        other = network.resolve(replace(kept, update=update))
        if update != dynamics.update and _recalled(failed, other) >= 0.5:
            yield f'`update="{update}"` recalls at least half of those that fail. Try it.'
            return


def _other_models(failed: Recall) -> Iterator[str]:
    """Name a model that reads the stored patterns, if the nearest one is mostly the answer."""
    own, probes = failed.network.patterns, failed.presented
    if failed.network.wiring is None or len(failed.network.layers) > 1:
        return
    closest = nearest(failed.starts, own.cells).position
    answers = np.array(own.classes or own.names)
    is_right = (probes.expected >= 0) & (answers[closest] == answers[probes.expected.clip(0)])
    is_alike = _differences(failed.starts, own.cells[closest]) < ALIKE
    if np.where(probes.expected == NONE, is_alike, is_right).mean() > 0.5:
        start = "nearest to their answer" if failed.judged else "near a stored pattern"
        model = (
            '`model="classifier"`, which is made for classes'
            if own.classes
            else '`model="hamming"`, which always ends on the nearest'
        )
        yield f"Most that go astray start {start}. Train with {model}."


def _last_resort(failed: Recall) -> Iterator[str]:
    """Tell probes that resemble nothing from basins that are too narrow."""
    network = failed.network
    if _gap(failed.probes.cells, network.presented(failed.dynamics.reverse).cells) >= ALIKE:
        yield (
            f"Most that go astray differ from every stored pattern in {ALIKE:.0%} of their cells "
            f"or more. To set such probes apart, add `reject={ALIKE - 0.05:g}`."
        )
    elif network.wiring is not None and network.rule and not network.rule.optimised:
        yield 'They start near stored patterns. For wider basins, train with `rule="robust"`.'
    elif network.wiring is not None:
        yield 'The stored patterns crowd one another. Store fewer, or try `model="hamming"`.'


def _recalled(failed: Recall, dynamics: Dynamics) -> float:
    again = Recall.of(failed.network, dynamics, failed.presented)
    return float((again.is_correct | (again.codes == Outcome.RECALLED)).mean())


def _differences(probes: Cells, patterns: Cells) -> Numbers:
    """Return the share of each probe's known cells that differ from its pattern."""
    return (probes == -patterns).sum(axis=1) / np.count_nonzero(probes, axis=1).clip(1)


def _gap(probes: Cells, stored: Cells) -> float:
    """Return the typical share of a probe's known cells that differ from the nearest pattern."""
    return float(np.median(_differences(probes, stored[nearest(probes, stored).position])))
