"""A batch of recalls at a glance: a table with a row for each probe, and cards for a few."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from rich.text import Text

from ...arrays import NONE, Numbers
from ...errors import counted
from ...recall.judge import Outcome
from ...recall.result import Recall
from ..bitmaps import Gallery, Pen, Picture, padded, side_by_side, title_text
from ..page import FAINT, MOST_ROWS, Page
from ..page import numbers as aligned_numbers
from ..states import LONGEST_INLINE, inline_state, number_glyphs
from .film import before_and_after
from .summary import style_of

OTHER_LINES = 8  # two prompts, the heading, the table's header and rule, two notes and the summary
FEWEST_ROWS = 3
LISTED_WITH_CLASSES, MOST_MISTAKES = 20, 10


def show_overview(page: Page, result: Recall, numbers: bool) -> None:
    """Show cards and the table, so that pictures are still on the screen when the command ends."""
    probes = range(len(result))
    if _is_inline(result):
        page.line()
        show_table(page, result, numbers, probes)
        return
    room = page.console.height - OTHER_LINES
    deck = draw_cards(page, result, numbers, room - len(result))
    if deck.size == len(result):
        page.drawing(deck.lines)
        show_table(page, result, numbers, probes)
        return
    listed = _worth_listing(result, room - len(deck.lines)) if page.is_terminal else probes
    show_table(page, result, numbers, listed)
    page.drawing(deck.lines)
    note = f"Drawn: {deck.size} of {len(result):,}."
    if left_out := len(result) - len(listed):
        note += f" Not listed: {left_out:,} more recalled."
    page.line((f"{note} --only chooses.", FAINT))


def _worth_listing(result: Recall, rows: int) -> Sequence[int]:
    """Leave out probes that came out right, if that lets all the others fit in so many rows."""
    others = int((~result.verdict.is_correct).sum())
    rows = max(rows if others else rows + 1, FEWEST_ROWS)  # a miss adds a note on distances
    if others > rows:
        return range(len(result))
    return sorted(np.argsort(result.verdict.is_correct, kind="stable")[:rows].tolist())


def show_mistakes(page: Page, result: Recall, numbers: bool) -> None:
    """List probes that have classes, or if they are many, just the first that are not right."""
    if len(result) <= LISTED_WITH_CLASSES:
        show_table(page, result, numbers, range(len(result)))
    elif probes := np.flatnonzero(~result.verdict.is_correct).tolist():
        is_judged = result.presented.expected[probes] != NONE
        noun = "mistake" if is_judged.all() else "wrong or unscored probe"
        page.line((f"{counted(len(probes), noun)}:", "bold"))
        show_table(page, result, numbers, probes, MOST_MISTAKES)


def show_table(
    page: Page, result: Recall, numbers: bool, probes: Sequence[int], most: int = MOST_ROWS
) -> None:
    """List these probes: how each ended, how its distance and energy changed, and a short state."""
    rows = list(probes[:most])
    changes, states = _changes(page, result, rows), _states(result, rows, numbers)
    columns = _endings(result, rows) | changes | states
    # To fit a terminal these go, last first. A vector's own cells matter most.
    optional = ("start", *changes, "steps") if _is_inline(result) else ("steps", "energy", "y")
    page.columns(columns.items(), optional=optional, total=len(probes))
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
        columns["outcome"] = list(zip(outcomes, styles, strict=True))
    pairs = zip(listed(result.matches), outcomes, strict=True)
    columns["inverse of"] = [match if outcome == "inverse" else None for match, outcome in pairs]
    columns["mixture"] = listed(result.mixtures)
    if nearest != expected:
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
    states = np.vstack([result.starts[rows], result.run.states[rows]])
    measures: dict[str, Numbers] = {}
    if len(network.patterns) and not network.patterns.classes:
        measures = result.layer_distances(states, np.tile(result.references[rows], 2))
    if (energies := network.energy(states)) is not None:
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
SHORTEST = 12  # lines that a picture may always take


class Card(NamedTuple):
    """A probe's pictures, and a few words on how it ended."""

    caption: str
    style: str
    pictures: Sequence[Picture]


class Deck(NamedTuple):
    """Cards as they are drawn, and how many probes they show."""

    lines: list[Text]
    size: int


def draw_cards(page: Page, result: Recall, numbers: bool, height: int) -> Deck:
    """Draw as many cards as `height` lines of a terminal hold, and at least one row of them.

    If that is not all, the probes that went astray are chosen first.
    """
    is_fine = (
        result.verdict.is_correct if result.judged else result.verdict.codes == Outcome.RECALLED
    )
    probes = np.argsort(is_fine, kind="stable")[:MOST_CARDS].tolist()
    cards = {probe: _card(result, probe) for probe in probes}
    glyphs = number_glyphs(result.network) if numbers else None
    decks = (
        _deck(page, cards, glyphs, across, height)
        for across in range(1, min(len(cards), MOST_ACROSS) + 1)
    )
    return max(decks, key=lambda deck: (deck.size, -len(deck.lines)))


def _card(result: Recall, probe: int) -> Card:
    first, last = result.network.layers[0], result.network.layers[-1]
    # A code is in the table, and under a bitmap it would only take room.
    has_code = first.shape[0] > 1 and last.shape[0] == 1 and not result.dynamics.reverse
    pictures = [
        each._replace(layers=each.layers[:1]) if has_code else each
        for each in before_and_after(result, probe)
        if each
    ]
    name, match, words = result.probes.names[probe], result.matches[probe], result.outcomes[probe]
    if found := result.classes[probe]:
        words = f"class {found}"
    elif match not in (None, name):
        words = f"inverse of {match}" if words == "inverse" else f"reached {match}"
    return Card(f"{name}: {words}", f"bold {style_of(result, probe)}", pictures)


def _deck(
    page: Page, cards: dict[int, Card], glyphs: Sequence[str] | None, across: int, height: int
) -> Deck:
    """Put this many cards on a line. Several may not share one at the cost of hiding cells."""
    pictures = next(iter(cards.values())).pictures
    shapes = [shape for _, shape in pictures[0].layers]
    # A card takes a column on either side of each picture, and two more part it from the next.
    room = ((page.width + 2) // across - 3) // len(pictures) - 1
    pen = Pen(page, shapes, max(room, NARROWEST), glyphs, max(height - 2, SHORTEST))
    is_vector = all(tall == 1 for tall, _ in shapes)
    if across > 1 and (is_vector or pen.shrink > 1 or max(pen.width, NARROWEST) > room):
        return Deck([], 0)
    is_framed = page.is_terminal and page.has_unicode
    if is_vector:
        gallery = Gallery(page, shapes, 1, glyphs=glyphs, tallest=SHORTEST // len(pictures))
        blocks = {probe: _listed(card, gallery, page.width) for probe, card in cards.items()}
    else:
        draw = _framed if is_framed else _plain
        blocks = {probe: draw(card, pen) for probe, card in cards.items()}
    rows = height // len(next(iter(blocks.values()))) if page.is_terminal else MOST_CARDS
    chosen = [blocks[probe] for probe in sorted(list(blocks)[: across * max(rows, 1)])]
    gap = "  " if is_framed else "    "
    parts = (side_by_side(chosen[at : at + across], gap) for at in range(0, len(chosen), across))
    lines = [line for part in parts for line in part]
    return Deck(lines if is_framed and not is_vector else [*lines, Text()], len(chosen))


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
