"""A probe's trajectory, step by step: a strip of bitmaps, and a table."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ...arrays import Integers
from ...dynamics.trace import MAX_CHANGES, ONE_UPDATE_A_STEP
from ...errors import AssocError
from ...patterns import MAX_CELLS
from ...recall.result import Recall
from ..bitmaps import TALLEST, Gallery, Picture, are_vectors
from ..notation import FEW_NEURONS, levels_vector
from ..page import FAINT, Page
from ..page import numbers as aligned_numbers
from ..states import inline_state, number_glyphs
from .film import Film, without_code
from .summary import in_a_sentence

BRIEF_ROWS, FULL_ROWS = 20, 1000
FEWEST_ROWS = 6  # that the pictures leave to the table on one screen
SHORTEST, ROOM_FOR_A_CODE = 8, 16  # lines
BRIEF_PICTURES, BRIEF_VECTORS = 4, 12
BRIEF_PATTERNS, HANDOUT_PATTERNS, MOST_PATTERNS = 3, 5, 100

MOST_SHOWN = 10_000  # frames, over all probes
MOST_NUMBERS = 5_000_000  # in JSON or CSV, which is then about 200 MB
MOST_WARM_UPDATES = 10 * MAX_CHANGES  # a longer run would almost surely exceed MAX_CHANGES

Columns = dict[str, Sequence[str | None]]


def check_runs_fit(result: Recall, steps: Integers) -> None:
    """Refuse warm runs of these lengths if they are too long to be traced."""
    updates = int(steps.max()) * result.starts.shape[1]
    if result.dynamics.temperature and (updates > MOST_WARM_UPDATES or steps.max() > MAX_CHANGES):
        raise AssocError(
            f"A warm run of {steps.max():,} steps and {updates:,} updates is too long to trace; "
            f"the limits are {MAX_CHANGES:,} and {MOST_WARM_UPDATES:,}. Use fewer `max_steps=`."
        )


def check_traces_fit(
    result: Recall, steps: Integers, every: int | None, *, numbers: bool, as_records: bool
) -> None:
    """Refuse the traces of runs of these lengths if there is too much to write."""
    dynamics, cells = result.dynamics, result.starts.shape[1]
    lengths = steps.astype(np.float64)
    if every:
        lengths *= (1 if dynamics.update in ONE_UPDATE_A_STEP else cells) / every
    if as_records:
        has_activations = dynamics.update == "graded" or bool(dynamics.gain)
        per_frame = 8 + len(result.network.patterns) + cells * (has_activations + numbers)
        frames, most = (lengths + 1).sum(), min(MOST_NUMBERS // per_frame, MAX_CELLS // cells)
    else:
        frames, most = np.minimum(lengths + 1, FULL_ROWS).sum(), MOST_SHOWN
    if frames > most:
        raise AssocError(
            f"These traces have about {frames:,.0f} frames, and this format takes {most:,} of "
            "them. Choose probes with `only=`, or take fewer frames with `every=` or `max_steps=`."
        )


def show_brief_trace(page: Page, result: Recall, numbers: bool) -> None:
    """Show a line of bitmaps and a short table for a lone probe, within the screen."""
    film = Film.of(result, 0, None, BRIEF_ROWS)

    def show_table(rows: int, page: Page) -> None:
        _show_table(page, film.thinned(rows), numbers, in_full=False)

    if not page.is_terminal:
        page.gap()
    _show_strip(page, film, numbers, page.room - page.lines_for(partial(show_table, FEWEST_ROWS)))
    show_table(page.most_that_fit(show_table, max(len(film.trace), 2), least=2), page)


def show_trace(page: Page, result: Recall, probe: int, every: int | None, numbers: bool) -> None:
    """Show a bitmap and a row for each frame. A handout gets only a line of the bitmaps."""
    film = Film.of(result, probe, every, FULL_ROWS)
    if page.is_handout:
        _show_strip(page, film, numbers, page.room)
    else:
        pictures = _strip(film, None, numbers)
        _gallery(page, film, pictures[0], numbers, TALLEST).show(pictures, with_key=probe == 0)
    _show_table(page, film, numbers, in_full=True)


def _show_strip(page: Page, film: Film, numbers: bool, lines: int) -> None:
    """Draw the frames that differ most, in so many lines. If those are few, a code is left out."""

    def strip(most: int) -> list[Picture]:
        pictures = _strip(film, most, numbers)
        return without_code(film.result, pictures) if lines < ROOM_FOR_A_CODE else pictures

    first = strip(1)[0]
    if are_vectors(first.shapes):
        gallery = _gallery(page, film, first, numbers, min(max((lines - 2) // 3, 1), TALLEST))
        most = min(gallery.holds(first, lines - 1), BRIEF_VECTORS)
    else:
        tallest = lines - 2 * len(first.layers) - 1  # less the titles, the key and the gaps
        gallery = _gallery(page, film, first, numbers, min(max(tallest, SHORTEST), TALLEST))
        most = gallery.across if page.is_terminal else max(gallery.across, BRIEF_PICTURES)
    gallery.show(strip(most), with_key=True)


def _strip(film: Film, most: int | None, numbers: bool) -> list[Picture]:
    """Return a film's pictures. As numbers they are signs, which a faint shade would lose."""
    return [each._replace(shades=None) if numbers else each for each in film.strip(most)]


def _gallery(page: Page, film: Film, first: Picture, numbers: bool, tallest: int) -> Gallery:
    glyphs = number_glyphs(film.result.network) if numbers else None
    titles = max(8, len(f"{film.unit} {film.times[-1]}"))
    return Gallery(page, first.shapes, 3, titles, glyphs, tallest)


def _show_table(page: Page, film: Film, numbers: bool, *, in_full: bool) -> None:
    most = HANDOUT_PATTERNS if page.is_handout else MOST_PATTERNS if in_full else BRIEF_PATTERNS
    steps, overlaps = _step_columns(film, numbers), _overlap_columns(film, most)
    if most < MOST_PATTERNS or len(overlaps) <= BRIEF_PATTERNS:
        page.columns((steps | overlaps).items(), optional=(*overlaps, "flipped", "y"))
    else:
        page.columns(steps.items(), optional=("flipped", "y"))
        _show_in_parts(page, (film.unit, steps[film.unit]), overlaps)
    if notes := " ".join(_footnotes(film, most, in_full)):
        page.line((notes, FAINT))


def _show_in_parts(page: Page, times: tuple[str, Sequence[str | None]], columns: Columns) -> None:
    """Show many columns as several tables, each beside the frames' times."""
    across = max(1, (page.width - 8) // (max(6, *map(len, columns)) + 2))
    for start in range(0, len(columns), across):
        page.line()
        page.columns([times, *list(columns.items())[start : start + across]])


def _step_columns(film: Film, numbers: bool) -> Columns:
    """Return each frame's step, neuron, energy and distance, omitting empty columns."""
    network, trace = film.result.network, film.trace
    states = [inline_state(network, state, numbers) for state in trace.states]
    comparison = film.comparison
    columns: Columns = {"step": [*map(str, trace.steps)]}
    if trace.updates is not None:
        columns["update"] = [*map(str, trace.updates)]
    columns["neuron"] = [film.neuron_name(frame) for frame in range(len(trace))]
    # A count of the flips says nothing where each step is one, or where steps are left out.
    has_many = trace.neurons is None or (trace.flipped > 1)[network.turns :].any()
    if has_many and (trace.updates is not None or len(trace) > trace.steps[-1]):
        columns["flipped" if network.space.is_discrete else "changed"] = [
            None,
            *map(str, trace.flipped[1:]),
        ]
    if comparison is None:
        columns["state"] = [each["state"] for each in states]
    if film.result.dynamics.gain and trace.activations is not None:
        is_short = trace.activations.shape[1] <= FEW_NEURONS
        columns["activations"] = [
            levels_vector((1 + row) / 2 if network.is_binary else row)
            for row in trace.activations
            if is_short
        ]
    columns["y"] = [each["y"] for each in states]
    if trace.energies is not None:
        columns["energy"] = aligned_numbers(trace.energies.tolist())
    if comparison:
        columns |= {key: [*map(str, values)] for key, values in comparison.distances.items()}
        columns["nearest"] = comparison.nearest
    return {key: cells for key, cells in columns.items() if any(cells)}


def _overlap_columns(film: Film, most: int) -> Columns:
    """Return the overlaps with the leading patterns, after a Hamming network's scores for them."""
    trace, columns = film.trace, Columns()
    if trace.scores is not None:
        scores = film.leading(trace.scores, most)
        columns |= {f"score {name}": [f"{x:.4f}" for x in each] for name, each in scores.items()}
    if film.comparison:
        overlaps = film.leading(film.comparison.overlaps, most)
        columns |= {f"m({name})": [f"{m:z.2f}" for m in each] for name, each in overlaps.items()}
    return columns


def _footnotes(film: Film, most: int, in_full: bool) -> Iterator[str]:
    """Say what the table measures, and what it leaves out."""
    trace, names = film.trace, set(film.result.network.patterns.names)
    if names:
        reference = in_a_sentence(film.reference)
        yield f"Distances are to {reference}, and m is an overlap."
    if trace.activations is not None and trace.energies is not None:
        yield "Energy is of the signs, and may rise."
    parts = []
    if trace.updates is None and len(trace) <= trace.steps[-1]:
        parts.append(f"{len(trace) - 1} of {trace.steps[-1]:,} steps")
    elif trace.updates is not None and len(trace) == FULL_ROWS:
        parts.append(f"{FULL_ROWS:,} frames")
    if len(names) > most:
        parts.append(f"{most} of {len(names):,} patterns")
    if parts:
        more = "--trace --format csv has all" if in_full else "--trace shows more"
        yield f"Shown: {' and '.join(parts)}; {more}."
