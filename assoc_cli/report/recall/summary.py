"""What came of a recall, in words: of one probe, and of the whole batch."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np

from ...arrays import NONE, Mask
from ...errors import counted
from ...recall.judge import OUTCOMES, Outcome
from ...recall.result import Recall
from ..page import BAD, FAINT, GOOD, ODD, Page, Styled, percent
from ..words import describe_dynamics

LONGEST_ORDER = 16  # neurons in the heading
MOST_CLASSES = 10  # in the summary


def heading(result: Recall) -> str:
    """Name the network and how it ran, as in 'BAM, robust rule; steepest updates'."""
    network, dynamics = result.network, result.dynamics
    kind, updates = network.describe(), describe_dynamics(network, dynamics)
    if network.wiring and not network.wiring.symmetric:
        kind += ", asymmetric (no energy)"
    if updates:
        kind += f"; {updates}"
    if dynamics.order is not None and len(dynamics.order) <= LONGEST_ORDER:
        kind += f", in the order {', '.join(map(str, dynamics.order))}"
    return kind + ("; known cells clamped" if dynamics.clamp else "")


def headlines(result: Recall, count: int) -> list[Styled]:
    """Name each of the first probes with its ending, as in 'A: recalled in 14 steps'."""
    named = zip(result.probes.names, endings(result, count), strict=False)
    return [(f"{name}: {words}", style) for name, (words, style) in named]


def endings(result: Recall, count: int) -> list[Styled]:
    """Say how each of the first probes ended, as in 'recalled in 14 steps'."""
    outcomes, matches, expected = result.outcomes, result.matches, result.expected
    classes, lines = result.classes, []
    for probe in range(min(count, len(result))):
        outcome, match, aim = outcomes[probe], matches[probe], expected[probe]
        if found := classes[probe]:
            surprise = "" if aim in (None, found) else f", not the expected {aim}"
            ending = f"class {found}{surprise}"
        elif outcome == "rejected":
            ending = f"rejected, with a probe distance of {result.probe_distances[probe]:,}"
        elif result.dynamics.temperature:
            ending = _warm_ending(result, probe, outcome, match, aim)
        else:
            ending = _cold_ending(result, probe, outcome, match, aim)
        lines.append((ending, style_of(result, probe)))
    return lines


def in_a_sentence(name: str | None) -> str:
    """Name a stored pattern. A bare number would read as a count or a distance."""
    return f"pattern {name}" if name and name.isdecimal() else str(name)


def outcome_words(result: Recall, probes: Sequence[int]) -> list[str]:
    """Name these probes' outcomes. One with no known answer has "reached" a pattern."""
    outcomes, matches, words = result.outcomes, result.matches, []
    for probe in probes:
        outcome, stored = outcomes[probe], in_a_sentence(matches[probe])
        if outcome == "recalled" and result.presented.expected[probe] == NONE:
            outcome = f"{'near' if result.dynamics.temperature else 'reached'} {stored}"
        words.append(f"inverse of {stored}" if outcome == "inverse" else outcome)
    return words


def style_of(result: Recall, probe: int) -> str:
    """Choose a colour that calls a result good or bad only where its answer is known."""
    if result.presented.expected[probe] == NONE:
        return "" if result.verdict.codes[probe] in (Outcome.RECALLED, Outcome.FIXED) else ODD
    return GOOD if result.verdict.is_correct[probe] else BAD


def show_summary(page: Page, result: Recall) -> None:
    """Score the probes whose answer is known, and say where the others ended."""
    is_judged = result.presented.expected != NONE
    if result.dynamics.temperature and len(result.network.patterns) and len(result) > 1:
        page.line(f"Overlap, averaged over time and probes: {result.overlaps.mean():.4f}")
    if not is_judged.all():
        why = (
            "known answer to score"
            if len(result.network.patterns)
            else "stored pattern to score by"
        )
        page.line((f"{_unjudged(result, ~is_judged)}. ", "bold"), (f"No {why}.", FAINT))
    if result.rate is None:
        return
    score, share = f"{result.correct:,} of {result.judged:,}", percent(result.rate)
    score += "" if is_judged.all() else " with a known answer"
    missed = is_judged & ~result.verdict.is_correct
    if result.network.patterns.classes:
        if len({sum(row.values()) for row in result.confusion.values()}) > 1:
            balanced = f"Balanced accuracy {percent(result.balanced_rate or 0)}"
            page.line((balanced, "bold"), ": the mean of the classes' own rates")
        verdict = f"Accuracy {share}: {score} in the right class"
        failures = _class_failures(result, missed)
    else:
        verdict, failures = f"Recalled {score} ({share})", _tally(result, missed)
    page.line((verdict, f"bold {BAD if failures else GOOD}"), failures and f"; {failures}")


def _cold_ending(
    result: Recall, probe: int, outcome: str, match: str | None, aim: str | None
) -> str:
    steps, mixture = counted(int(result.steps[probe]), "step"), result.mixtures[probe]
    stored = in_a_sentence(match)
    spurious = f"the mixture {mixture}" if mixture else "a spurious fixed point"
    recalled = "recalled" if match == result.probes.names[probe] else f"recalled {stored}"
    return {
        "recalled": f"{recalled} in {steps}" if aim else f"reached {stored} in {steps}",
        "wrong": f"reached {stored}, not the expected {aim}, in {steps}",
        "inverse": f"reached the inverse of {stored} in {steps}",
        "spurious": f"reached {spurious} in {steps}",
        "fixed": f"reached a fixed point in {steps}",
        "undecided": f"undecided after {steps}",
        "cycle": f"in a cycle, noticed after {steps}",
        "limit": f"stopped at the limit of {steps}",
    }[outcome]


def _warm_ending(
    result: Recall, probe: int, outcome: str, match: str | None, aim: str | None
) -> str:
    if not len(result.network.patterns):
        return f"ran for {counted(int(result.steps[probe]), 'step')}"
    stored, mixture = in_a_sentence(match), result.mixtures[probe]
    place = {
        "recalled": stored,
        "wrong": f"{stored}, not the expected {aim}",
        "inverse": f"the inverse of {stored}",
    }.get(outcome, f"the mixture {mixture}" if mixture else "no stored pattern")
    measured = result.network.patterns.names[result.verdict.references[probe]]
    other = "" if outcome == "recalled" else f" with {in_a_sentence(measured)}"
    return f"hovered around {place}; mean overlap {result.overlaps[probe]:z.4f}{other}"


def _unjudged(result: Recall, rows: Mask) -> str:
    """Say where the probes that have no known answer ended."""
    if len(result) == 1:
        return headlines(result, 1)[0][0]
    tally = _class_tally if result.network.patterns.classes else _tally
    return f"{counted(int(rows.sum()), 'probe')}: {tally(result, rows)}"


def _tally(result: Recall, rows: Mask) -> str:
    """Count these probes' outcomes, as in '2 wrong, 1 in a cycle'."""
    if not result.dynamics.temperature:
        words = {
            "recalled": "on a stored pattern",
            "fixed": "at a fixed point",
            "cycle": "in a cycle",
            "limit": "at the step limit",
        }
    elif len(result.network.patterns):
        words = {"recalled": "near a stored pattern", "limit": "near no stored pattern"}
    else:
        words = {"limit": "ran to the end"}
    counts = np.bincount(result.verdict.codes[rows], minlength=len(OUTCOMES)).tolist()
    return _counts({words.get(each, each): n for each, n in zip(OUTCOMES, counts, strict=True)})


def _class_tally(result: Recall, rows: Mask) -> str:
    """Count these probes by the class that was found, as in '3 in class cat, 1 rejected'."""
    found = Counter(compress(result.classes, rows))
    rejected = int((result.verdict.codes[rows] == Outcome.REJECTED).sum())
    undecided = found.pop(None, 0) - rejected
    commonest = {f"in class {name}": n for name, n in found.most_common(MOST_CLASSES)}
    others = found.total() - sum(commonest.values())
    return _counts(commonest | {"in others": others, "rejected": rejected, "undecided": undecided})


def _class_failures(result: Recall, rows: Mask) -> str:
    is_rejected = result.verdict.codes == Outcome.REJECTED
    has_class = np.array([name is not None for name in result.classes])
    kinds = {"wrong": has_class, "rejected": is_rejected, "undecided": ~has_class & ~is_rejected}
    return _counts({word: int((rows & kind).sum()) for word, kind in kinds.items()})


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
