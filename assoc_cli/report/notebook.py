"""The command line's reports, for patterns and results that are held in Python."""

import base64
import io
from collections.abc import Callable
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from ..errors import AssocError
from ..experiments.attractors import Landscape
from ..experiments.capacity import Capacity
from ..experiments.inspection import Inspection
from ..experiments.sweep import Sweep
from ..patterns import Patterns
from ..recall.result import Recall
from .attractors import AttractorReport
from .capacity import CapacityReport
from .inspection import InspectionReport
from .page import Page
from .patterns import PatternReport
from .recall import RecallReport
from .report import Record, Report
from .sweep import SweepReport

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPORTS: dict[type, Callable[..., Report]] = {
    Patterns: PatternReport,
    Recall: RecallReport,
    Sweep: SweepReport,
    Capacity: CapacityReport,
    Landscape: AttractorReport,
    Inspection: InspectionReport,
}

PAGE_WIDTH = 100


def records(subject: object) -> list[Record]:
    """Return the rows of the subject's table."""
    return list(_report(subject).rows())


def plot(subject: object, path: str | Path | None, **options: Any) -> "Figure":
    """Draw the subject's figure, and save it if there is a path."""
    if find_spec("matplotlib") is None:
        raise AssocError("A figure needs matplotlib. Install it with `pip install matplotlib`.")
    if _is_empty(subject):
        raise AssocError("There is nothing here to draw.")
    report = _shown(subject, **options)
    if path is not None:
        report.plot(Path(path))
    return report.figure()


def html(subject: object) -> str:
    """Show the subject's figure, or its text where there is no matplotlib or nothing to draw."""
    if _is_empty(subject):
        return f"<pre>{escape(repr(subject))}</pre>"
    try:
        figure = plot(subject, None)
    except AssocError:
        text = io.StringIO()
        _shown(subject).show(Page(Console(file=text, width=PAGE_WIDTH, force_jupyter=False)))
        return f"<pre>{escape(text.getvalue())}</pre>"
    from .figures.canvas import as_png

    source = "data:image/png;base64," + base64.b64encode(as_png(figure)).decode()
    return f'<img src="{source}" alt="{escape(repr(subject))}">'


def _is_empty(subject: object) -> bool:
    return isinstance(subject, Patterns | Recall) and not len(subject)


def _shown(subject: object, **options: Any) -> Report:
    """Return the report to draw or print, in which classes are text."""
    if isinstance(subject, Patterns | Recall):
        subject = subject.with_text_classes()
    return _report(subject, **options)


def _report(subject: object, **options: Any) -> Report:
    kind = next(kind for kind in REPORTS if isinstance(subject, kind))
    return REPORTS[kind](subject, **options)
