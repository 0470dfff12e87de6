"""A probe's way to rest, step by step: a strip of bitmaps, and a table."""

from collections.abc import Iterator, Sequence

from ...recall.result import Recall
from ..bitmaps import Gallery
from ..page import FAINT, Page
from ..page import numbers as aligned_numbers
from ..states import inline_state, number_glyphs
from .film import Film
from .summary import in_a_sentence

BRIEF_ROWS, FULL_ROWS = 20, 1000
BRIEF_PICTURES, BRIEF_VECTORS = 4, 12
BRIEF_PATTERNS, MOST_PATTERNS = 3, 100

Columns = dict[str, Sequence[str | None]]


def show_trace(
    page: Page, result: Recall, probe: int, *, in_full: bool, every: int | None, numbers: bool
) -> None:
    """Show one line of bitmaps and a short table, or in full, a bitmap and a row for each frame."""
    film = Film.of(result, probe, every, FULL_ROWS if in_full else BRIEF_ROWS)
    _show_pictures(page, film, in_full, numbers)
    steps = _step_columns(film, numbers)
    overlaps = _overlap_columns(film, MOST_PATTERNS if in_full else BRIEF_PATTERNS)
    if not in_full or len(overlaps) <= BRIEF_PATTERNS:
        page.columns((steps | overlaps).items(), optional=(*overlaps, "flipped", "y"))
    else:
        page.columns(steps.items(), optional=("flipped", "y"))
        _show_in_parts(page, (film.unit, steps[film.unit]), overlaps)
    for words in _footnotes(film, in_full):
        page.line((words, FAINT))


def _show_pictures(page: Page, film: Film, in_full: bool, numbers: bool) -> None:
    network = film.result.network
    shapes = [layer.shape for layer in network.layers]
    glyphs = number_glyphs(network) if numbers else None
    gallery = Gallery(
        page, shapes, across=3, titles=8 if film.unit == "step" else 11, glyphs=glyphs
    )
    few = max(gallery.across, BRIEF_VECTORS if gallery.is_vector else BRIEF_PICTURES)
    gallery.show(film.strip(None if in_full else few))
    if film.probe == 0:
        gallery.legend()


def _show_in_parts(page: Page, times: tuple[str, Sequence[str | None]], columns: Columns) -> None:
    """Show many columns as several tables, each beside the frames' times."""
    across = max(1, (page.width - 8) // (max(6, *map(len, columns)) + 2))
    for start in range(0, len(columns), across):
        page.line()
        page.columns([times, *list(columns.items())[start : start + across]])


def _step_columns(film: Film, numbers: bool) -> Columns:
    """Return what each frame is and how near, less the columns that would be empty."""
    network, trace = film.result.network, film.trace
    states = [inline_state(network, state, numbers) for state in trace.states]
    comparison = film.comparison
    columns: Columns = {"step": [*map(str, trace.steps)]}
    if trace.updates is not None:
        columns["update"] = [*map(str, trace.updates)]
    columns["neuron"] = [film.neuron_name(frame) for frame in range(len(trace))]
    # Where each row is one named neuron, a count of the flips would say nothing.
    if trace.neurons is None or (trace.flipped > 1)[len(network.layers) :].any():
        columns["flipped"] = [None, *map(str, trace.flipped[1:])]
    if comparison is None:
        columns["state"] = [each["state"] for each in states]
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


def _footnotes(film: Film, in_full: bool) -> Iterator[str]:
    """Say what the table measures, and what it leaves out."""
    trace, names = film.trace, set(film.result.network.patterns.names)
    if names:
        reference = in_a_sentence(film.reference)
        yield f"Distances are to {reference}, and m is the overlap with a pattern."
    if trace.activations is not None and trace.energies is not None:
        yield "Graded neurons are measured by their signs, whose energy may rise."
    most, parts = MOST_PATTERNS if in_full else BRIEF_PATTERNS, []
    if trace.updates is None and len(trace) <= trace.steps[-1]:
        parts.append(f"{len(trace) - 1} of {trace.steps[-1]:,} steps")
    elif trace.updates is not None and len(trace) == FULL_ROWS:
        parts.append(f"{FULL_ROWS:,} frames")
    if len(names) > most:
        parts.append(f"{most} of {len(names):,} patterns")
    if parts:
        more = "--trace --format csv has all" if in_full else "--trace shows more"
        yield f"Shown: {' and '.join(parts)}; {more}."
