"""The slide that every figure is drawn on, its style, and saving it."""

import io
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from textwrap import wrap
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from ...errors import AssocError
from ...formats.files import atomic_write
from ..terminal import safe

WIDTH, HEIGHT = 12.8, 7.2  # inches
DPI = 150  # for 1920x1080
MARGIN = 0.25  # inches
TITLE, TEXT, SMALL = 22, 15, 12  # points

# Okabe and Ito's colours stay apart for colour-blind readers, and the markers do in print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^Dv<>PX*"
STYLE: Any = {
    "text.parse_math": False,  # a name with $ in it stays a name
    "text.usetex": False,
    "svg.fonttype": "none",  # as text, which a viewer draws in any script
    "svg.hashsalt": "assoc",  # with no dates either, the same figure is the same bytes
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": TEXT,
    "axes.titlesize": TEXT,
    "figure.labelsize": TEXT,
    "lines.linewidth": 2.2,
}
NO_DATE = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


class NotebookFigure(Figure):
    """A figure that shows itself in a notebook, although pyplot has never been imported."""

    def _repr_png_(self) -> bytes:
        return as_png(self)


def as_png(figure: Figure) -> bytes:
    """Render a figure at the size that a notebook shows."""
    image = io.BytesIO()
    with _house_style():
        figure.savefig(image, format="png", dpi=96)
    return image.getvalue()


@contextmanager
def slide(title: str, caption: str = "") -> Iterator[Figure]:
    """Draw on a 16:9 figure, under a title that says what is shown and a caption of settings.

    Both stand at the top, so a legend may go "outside lower center" or "outside right center".
    """
    titles, captions = (
        wrap(safe(text), letters, max_lines=2, placeholder=" ...")
        for text, letters in ((title, 70), (caption, 135))
    )
    under_title = HEIGHT - MARGIN - len(titles) * 1.3 * TITLE / 72
    top = under_title - (len(captions) + 0.4) * 1.3 * SMALL / 72
    layout = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.06, rect=(0.01, 0, 0.98, top / HEIGHT))
    with _house_style():
        figure, left = NotebookFigure((WIDTH, HEIGHT), layout=layout), MARGIN / WIDTH
        figure.suptitle(
            "\n".join(titles), x=left, y=1 - MARGIN / HEIGHT, ha="left", size=TITLE, weight="bold"
        )
        figure.text(
            left, under_title / HEIGHT, "\n".join(captions), va="top", size=SMALL, color="0.35"
        )
        yield figure


def save_figure(figure: Figure, path: Path) -> None:
    """Write a figure in the format that the suffix names."""
    suffix = path.suffix.lower()
    if suffix[1:] not in figure.canvas.get_supported_filetypes():
        raise AssocError(f"Cannot write {path}: end the name in .png, .svg or .pdf.")
    with _house_style(), atomic_write(path) as file:
        figure.savefig(file, format=suffix[1:], dpi=DPI, metadata=NO_DATE.get(suffix))


def _house_style() -> AbstractContextManager[None]:
    """Start from matplotlib's defaults, as a user's own may even turn pictures upside down."""
    return matplotlib.style.context(STYLE, after_reset=True)
