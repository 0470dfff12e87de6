"""A batch of recalls at a glance: a table with a row for each probe, and cards for a few."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from rich.text import Text

from ...arrays import NONE, Numbers
from ...recall.judge import Outcome
from ...recall.result import Recall
from ..bitmaps import Gallery, Pen, Picture, are_vectors, padded, side_by_side, title_text
from ..page import FAINT, Page
from ..page import numbers as aligned_numbers
from ..states import LONGEST_INLINE, inline_state, number_glyphs
from .film import before_and_after, without_code
from .summary import outcome_words, style_of

FEWEST_ROWS = 3  # that the cards leave to the table on one screen


def show_overview(page: Page, result: Recall, numbers: bool) -> None:
    """Show the cards and the table. If not all probes fit the screen, failures come first."""
    deck = Deck([], [], 0)
    if _is_inline(result):
        page.gap()
    else:
        whole, least = (
            page.room - page.lines_for(partial(_show_rows, result, numbers, 1, count))
            for count in (min(len(result), page.height), min(len(result), FEWEST_ROWS))
        )
        deck = draw_cards(page, result, numbers, whole, least)
        page.drawing(deck.lines, () if numbers else deck.pictures)
    show_table(page, result, numbers, drawn=deck.size)


def show_table(page: Page, result: Recall, numbers: bool, drawn: int = 0) -> None:
    """List as many probes as fit the screen. `drawn` is how many have cards above."""
    show = partial(_show_rows, result, numbers, drawn)
    show(page.most_that_fit(show, len(result)), page)


def _show_rows(result: Recall, numbers: bool, drawn: int, count: int, page: Page) -> None:
    show_probes(page, result, numbers, sorted(misses_first(result)[:count]))
    counts = {"Listed": count, "Drawn": drawn or len(result)}
    if parts := [
        f"{verb}: {n:,} of {len(result):,}." for verb, n in counts.items() if n < len(result)
    ]:
        more = "; a pipe lists all" if count < len(result) else ""
        page.line((f"{' '.join(parts)} --only chooses{more}.", FAINT))


def misses_first(result: Recall) -> list[int]:
    """Order the probes with failures first: a wrong answer, or if none is known, no pattern."""
    verdict = result.verdict
    is_fine = np.where(
        verdict.expected == NONE, verdict.codes == Outcome.RECALLED, verdict.is_correct
    )
    return np.argsort(is_fine, kind="stable").tolist()


def show_probes(page: Page, result: Recall, numbers: bool, rows: list[int]) -> None:
    """List these probes: how each ended, how its distance and energy changed, and a short state."""
    changes, states = _changes(page, result, rows), _states(result, rows, numbers)
    columns = _endings(result, rows) | changes | states
    # To fit a terminal these go, last first. A vector's own cells matter most.
    optional = (
        ("start", *changes, "steps") if _is_inline(result) else ("nearest", *changes, "steps", "y")
    )
    page.columns(columns.items(), optional=optional)
    if "nearest" in columns and result.judged and not result.network.patterns.classes:
        otherwise = "" if result.judged == len(result) else ", or with none, the nearest"
        page.line((f"Distances are to the expected pattern{otherwise}.", FAINT))


def _endings(result: Recall, rows: list[int]) -> dict[str, list[Any]]:
    """Return the columns that say how the probes ended, less any that would add nothing."""

    def listed(column: Sequence[Any]) -> list[Any]:
        return [column[probe] for probe in rows]

    names, outcomes = listed(result.probes.names), listed(result.outcomes)
    expected, nearest = listed(result.expected), listed(result.nearest)
    styles, own = [style_of(result, probe) for probe in rows], result.network.patterns
    columns: dict[str, list[Any]] = {"probe": names}
    if any(aim not in (None, name) for aim, name in zip(expected, names, strict=True)):
        columns["expected"] = expected
    if own.classes:
        columns["class"] = list(zip(listed(result.classes), styles, strict=True))
    if not own.classes or set(outcomes) - {"recalled", "wrong"}:
        columns["outcome"] = list(zip(outcome_words(result, rows), styles, strict=True))
    columns["mixture"] = listed(result.mixtures)
    if nearest != expected and (own.classes or set(outcomes) != {"recalled"}):
        columns["nearest"] = nearest
    if own.classes or result.verdict.reject is not None:
        columns["probe distance"] = result.probe_distances[rows].tolist()
    if result.dynamics.temperature and len(own):
        columns["mean overlap"] = [f"{overlap:.4f}" for overlap in result.overlaps[rows]]
    elif not own.classes and result.steps[rows].any():
        columns["steps"] = result.steps[rows].tolist()
    return columns


def _changes(page: Page, result: Recall, rows: list[int]) -> dict[str, list[Any]]:
    """Write the distance and the energy from start to end. A BAM has a distance for each layer."""
    network, arrow = result.network, " → " if page.has_unicode else " -> "
    starts, ends = (network.space.values(each[rows]) for each in (result.starts, result.run.states))
    states = np.vstack([starts, ends])
    measures: dict[str, Numbers] = {}
    if len(network.patterns) and not network.patterns.classes:
        measures = result.layer_distances(states, np.tile(result.references[rows], 2))
    if (before := network.energy(starts)) is not None and result.energies is not None:
        energies = np.concatenate([before, result.energies[rows]])
        # One energy that is nearly 0 would give the whole column many decimals.
        measures["energy"] = energies * (np.abs(energies) > 1e-4 * np.abs(energies).max())
    columns = {}
    for key, values in measures.items():
        texts = aligned_numbers(values.tolist())
        firsts, lasts = texts[: len(rows)], texts[len(rows) :]
        width = max(map(len, lasts))
        columns[key] = [a + arrow + b.rjust(width) for a, b in zip(firsts, lasts, strict=True)]
    return columns


def _states(result: Recall, rows: list[int], numbers: bool) -> dict[str, list[Any]]:
    """Return the start and the end of short vectors, and a BAM's code."""
    network, presented = result.network, "y" if result.dynamics.reverse else "state"
    starts, ends = (
        [inline_state(network, state, numbers) for state in states[rows]]
        for states in (result.starts, result.run.states)
    )
    columns = {"start": [each[presented] for each in starts]} if _is_inline(result) else {}
    if _is_inline(result) or not len(network.patterns):
        columns["state"] = [each["state"] for each in ends]
    return columns | {"y": [each["y"] for each in ends]}


def _is_inline(result: Recall) -> bool:
    """Tell whether the states are vectors short enough for the table to hold."""
    return all(
        layer.shape[0] == 1 and layer.size <= LONGEST_INLINE // 2 for layer in result.network.layers
    )


# Cards: a probe between its stored pattern and its end

MOST_CARDS, MOST_ACROSS = 6, 3
NARROWEST = 7  # room for a title
SHORTEST = 14  # lines that a picture may take from the table


class Card(NamedTuple):
    """A probe's pictures, and a few words on how it ended."""

    caption: str
    style: str
    pictures: Sequence[Picture]


class Deck(NamedTuple):
    """Cards as they are drawn, the pictures on them, and how many probes they show."""

    lines: list[Text]
    pictures: list[Picture]
    size: int


def draw_cards(page: Page, result: Recall, numbers: bool, height: int, limit: int) -> Deck:
    """Draw as many cards as `height` lines of a terminal hold, and at least one row of them.

    That row is shrunk only if it would pass `limit` lines.
    """
    cards = {probe: _card(result, probe) for probe in misses_first(result)[:MOST_CARDS]}
    layers = len(next(iter(cards.values())).pictures[0].layers)
    frame = 2 * layers + (0 if page.has_blocks else 2)  # lines of titles, captions and gaps
    tallest = max(min(max(height - frame, SHORTEST), limit - frame), 3)
    glyphs = number_glyphs(result.network) if numbers else None
    decks = (
        _deck(page, cards, glyphs, across, height, tallest)
        for across in range(1, min(len(cards), MOST_ACROSS) + 1)
    )
    return max(decks, key=lambda deck: (deck.size, -len(deck.lines)))


def _card(result: Recall, probe: int) -> Card:
    pictures = without_code(result, [each for each in before_and_after(result, probe) if each])
    name, (words,) = result.probes.names[probe], outcome_words(result, [probe])
    if found := result.classes[probe]:
        words = f"class {found}"
    elif result.verdict.codes[probe] == Outcome.WRONG:
        words = f"reached {result.matches[probe]}"
    return Card(f"{name}: {words}", f"bold {style_of(result, probe)}", pictures)


def _deck(
    page: Page,
    cards: dict[int, Card],
    glyphs: Sequence[str] | None,
    across: int,
    height: int,
    tallest: int,
) -> Deck:
    """Lay the cards out `across` to a line. The deck is empty if that would shrink the pictures."""
    pictures = next(iter(cards.values())).pictures
    shapes = pictures[0].shapes
    # A card takes a column on either side of each picture, and two more part it from the next.
    room = ((page.width + 2) // across - 3) // len(pictures) - 1
    pen = Pen(page, shapes, max(room, NARROWEST), glyphs, tallest)
    is_vector = are_vectors(shapes)
    if across > 1 and (is_vector or pen.shrink > 1 or max(pen.width, NARROWEST) > room):
        return Deck([], [], 0)
    is_framed = page.is_terminal and page.has_unicode
    if is_vector:
        gallery = Gallery(
            page, shapes, 1, glyphs=glyphs, tallest=max(min(tallest, SHORTEST) // len(pictures), 1)
        )
        blocks = {probe: _listed(card, gallery, page.width) for probe, card in cards.items()}
    else:
        draw = _framed if is_framed else _plain
        blocks = {probe: draw(card, pen) for probe, card in cards.items()}
    rows = height // len(next(iter(blocks.values()))) if page.is_terminal else MOST_CARDS
    probes = sorted(list(blocks)[: across * max(rows, 1)])
    chosen, gap = [blocks[probe] for probe in probes], "  " if is_framed else "    "
    parts = (side_by_side(chosen[at : at + across], gap) for at in range(0, len(chosen), across))
    lines = [line for part in parts for line in part]
    shown = [each for probe in probes for each in _with_caption(cards[probe])]
    return Deck(lines if is_framed and not is_vector else [*lines, Text()], shown, len(chosen))


def _with_caption(card: Card) -> list[Picture]:
    *earlier, end = card.pictures
    return [*earlier, end._replace(title=card.caption)]


def _listed(card: Card, gallery: Gallery, width: int) -> list[Text]:
    return [Text(), title_text(card.caption, width, card.style), *gallery.rows(card.pictures)]


def _plain(card: Card, pen: Pen) -> list[Text]:
    width = max(pen.width, NARROWEST)
    lines = side_by_side([pen.block(picture, width) for picture in card.pictures], " ")
    return [Text(), title_text(card.caption, lines[0].cell_len, card.style), *lines]


def _framed(card: Card, pen: Pen) -> list[Text]:
    width, wall = max(pen.width, NARROWEST), Text("│", FAINT)
    titles = (_on_rule(title_text(picture.title, width), width) for picture in card.pictures)
    top = Text.assemble(("┌", FAINT), Text("┬", FAINT).join(titles), ("┐", FAINT))
    bodies = [pen.block(picture, width)[1:] for picture in card.pictures]
    middle = [Text.assemble(wall, padded(line, width), wall) for line in side_by_side(bodies, wall)]
    inner = top.cell_len - 2
    caption = Text.assemble(" ", title_text(card.caption, inner - 2, card.style), " ")
    return [top, *middle, Text.assemble(("└", FAINT), _on_rule(caption, inner), ("┘", FAINT))]


def _on_rule(words: Text, width: int) -> Text:
    spare = width - words.cell_len
    return Text.assemble(("─" * (spare // 2), FAINT), words, ("─" * (spare - spare // 2), FAINT))
