"""`inspect` and `attractors` on a terminal of 80x24, in a pipe, and as figures."""

import io
import re

import numpy as np
import pytest
from rich.console import Console

import assoc_cli as api
from assoc_cli.report.attractors import AttractorReport
from assoc_cli.report.inspection import InspectionReport
from assoc_cli.report.page import Page

NETWORKS = {
    "letters": lambda: api.train(api.read_patterns("letters.yaml"), rule="hebb"),
    "alphabet": lambda: api.train(api.read_patterns("alphabet.yaml"), rule="projection"),
    "bam": lambda: api.train(api.read_patterns("alphabet.yaml"), model="bam"),
    "many": lambda: api.train(api.random_patterns(300, (28, 28)), model="hamming"),
    "vectors": lambda: api.train(api.random_patterns(40, 12), model="hamming"),
    "long vectors": lambda: api.train(api.random_patterns(30, 200), model="hamming"),
}


def lines_of(report, *, is_terminal):
    file = io.StringIO()
    console = Console(file=file, width=80, height=24, force_terminal=is_terminal, color_system=None)
    report.show(Page(console))
    return file.getvalue().splitlines()


def assert_fits(lines):
    assert len(lines) <= 22 and max(map(len, lines)) <= 80, "\n".join(lines)


@pytest.mark.slow
@pytest.mark.parametrize("name", NETWORKS)
def test_attractors_fit_the_screen_and_a_pipe_gets_the_table(name):
    found = api.attractors(NETWORKS[name](), samples=300)
    screen = lines_of(AttractorReport(found), is_terminal=True)
    assert_fits(screen)
    assert screen[-1].startswith(f"{len(found.attractors)} fixed points and 0 cycles")
    piped = lines_of(AttractorReport(found), is_terminal=False)
    rows = [line for line in piped if re.match(r" *\d+  .*%$", line)]
    assert len(rows) == min(len(found.attractors), 60)


@pytest.mark.slow
@pytest.mark.parametrize("name", NETWORKS)
def test_inspect_fits_the_screen_and_a_pipe_gets_every_pattern(name):
    found = api.inspect(NETWORKS[name](), samples=2)
    screen = lines_of(InspectionReport(found), is_terminal=True)
    assert_fits(screen)
    assert f"of {len(found.patterns)} patterns stable" in screen[-1]
    piped = lines_of(InspectionReport(found), is_terminal=False)
    assert sum(bool(re.search(r"  (yes|no)\b", line)) for line in piped) == len(found.patterns)


def test_a_screen_that_is_too_small_shows_the_weakest_patterns():
    cells = api.random_patterns(40, 60).cells.copy()
    cells[35] = cells[30]
    cells[35, :3] *= -1
    found = api.inspect(api.train(cells, model="hamming"))
    screen = lines_of(InspectionReport(found), is_terminal=True)
    assert [line.split()[0] for line in screen if " yes " in line][:2] == ["31", "36"]
    assert screen[-1].endswith("Pattern 31 can be lost to 2 flips.")


@pytest.mark.slow
def test_each_basin_is_drawn_with_its_attractors_picture():
    found = api.attractors(NETWORKS["letters"](), samples=200)
    bars, pictures = found.plot().axes
    shown = found.attractors[:12]
    assert [bar.get_height() for bar in bars.patches] == [each.basin / 200 for each in shown]
    for inset, each in zip(pictures.child_axes, shown, strict=True):
        is_dark = np.asarray(inset.images[0].get_array())[..., 0] < 128
        assert is_dark.ravel().tolist() == (each.states[0] > 0).tolist()
