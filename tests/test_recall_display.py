"""What `recall` shows on a terminal, in a figure and in a GIF."""

import io
import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from PIL import Image
from rich.console import Console

import assoc_cli
from assoc_cli.report.page import Page
from assoc_cli.report.recall import RecallReport
from assoc_cli.report.recall.film import Film
from assoc_cli.report.recall.watch import frames

ROOM = 22  # the lines of an 80x24 terminal between two prompts


@cache
def trained(source="letters.yaml", model="hopfield", rule="projection"):
    return assoc_cli.train(assoc_cli.read_patterns(source), model=model, rule=rule)


def terminal():
    file = io.StringIO()
    return Page(Console(file=file, width=80, height=24, force_terminal=True, color_system=None))


def screen(result, **options):
    page = terminal()
    RecallReport(result, **options).show(page)
    lines = page.console.file.getvalue().splitlines()
    assert max(map(len, lines)) <= 80
    return lines


@pytest.mark.parametrize(
    "model, rule", [("bam", None), ("hopfield", "hebb"), ("hamming", None), ("dense", None)]
)
def test_three_letters_fit_one_screen(model, rule):
    lines = screen(trained(model=model, rule=rule).recall(noise=0.2))
    text = "\n".join(lines)
    assert len(lines) <= ROOM and lines[-1] == "Recalled 3 of 3 (100.0%)"
    assert text.count("stored") == text.count("14 → 0") == 3 and "A step is" in text


@pytest.mark.parametrize("shape", [(5, 5), (16, 12), (33, 32), (120, 20), (20, 150), (1, 200)])
@pytest.mark.parametrize("count", [2, 5, 40])
def test_the_last_screen_has_a_picture_and_the_summary(shape, count):
    cells = np.random.default_rng(0).choice([-1, 1], (count, *shape))
    network = assoc_cli.train(assoc_cli.Patterns.from_array(cells), model="hamming")
    lines = screen(network.recall(flips=1))
    assert any("stored" in line for line in lines[-ROOM:])
    assert lines[-1].startswith(f"Recalled {count} of {count}")
    left_out = re.search(r"Not listed: (\d+) more recalled", "\n".join(lines))
    assert sum(" 1 → 0" in line for line in lines) == count - (int(left_out[1]) if left_out else 0)
    assert len(lines) <= ROOM + 1


@pytest.mark.parametrize("noise", [0, 0.2, 0.3, 0.5])
def test_the_alphabet_fits_one_screen_unless_its_misses_do_not(noise):
    result = trained("alphabet.yaml", "hamming", None).recall(noise=noise)
    lines = screen(result)
    listed = {line[0] for line in lines if "→" in line}
    missed = set(np.array(result.probes.names)[~result.verdict.is_correct])
    assert missed <= listed
    assert len(listed) == 26 if len(missed) > 9 else len(lines) <= ROOM + 1


def test_misses_are_drawn_first():
    network = trained("alphabet.yaml", "hamming", None)
    cells = network.patterns.cells.copy()
    cells[-1] = cells[0]
    probes = assoc_cli.Patterns.from_array(cells, names=network.patterns.names)
    assert "Z: reached A" in "\n".join(screen(network.recall(probes))[-ROOM:])


def test_a_single_probe_keeps_its_step_table_and_a_trace_shows_every_step():
    result = trained().recall(noise=0.2, only="A", update="steepest")
    rows = [line.split() for line in screen(result) if line[:4].strip().isdigit()]
    assert [int(row[0]) for row in rows] == list(range(15))
    assert [int(row[-5]) for row in rows] == list(range(14, -1, -1))
    text = "\n".join(screen(result, trace=True))
    assert all(f"step {step}" in text for step in range(1, 15))


def test_graded_passes_show_their_shades():
    result = trained().recall(noise=0.3, only="A", update="graded")
    assert "graded, from off to on" in "\n".join(screen(result))
    first = RecallReport(result, trace=True).record()["results"][0]["trace"][1]
    shades = np.array(first["activations"])
    assert ((abs(shades) < 1) & (shades != 0)).any()
    assert "".join(".?#"[int(sign) + 1] for sign in np.sign(shades)) == "".join(first["state"])
    pictures = [axes.images[0].get_array() for axes in result.plot().axes if axes.images]
    assert len(np.unique(pictures[2][..., 0])) > 2


def test_a_figure_shows_the_clean_pattern_the_overlaps_and_the_updated_neuron():
    network = trained()
    result = network.recall(noise=0.2, only="B", update="steepest")
    stored, _, moving, *_, energy, overlap = result.plot().axes
    assert stored.get_title() == "stored"
    is_ink = stored.images[0].get_array()[..., 0] < 128
    assert (is_ink == (network.patterns.bitmaps[1] > 0)).all()
    assert len(moving.patches) == 1 and moving.texts[0].get_text() == "nearest B"
    assert (np.diff(energy.lines[0].get_ydata()) < 0).all()
    assert [text.get_text() for text in overlap.get_legend().texts] == ["A", "B", "C"]
    assert overlap.lines[-2].get_ydata()[[0, -1]] == pytest.approx([0.6, 1])


@pytest.mark.parametrize("shape", [(10, 7), (64, 64), (1, 8), (1, 300)])
def test_every_watched_frame_fits_the_screen(shape):
    cells = np.random.default_rng(0).choice([-1, 1], (1, *shape))
    network = assoc_cli.train(assoc_cli.Patterns.from_array(cells), model="hamming")
    film = Film.in_slow_motion(network.recall(flips=2), 0, None, 60)
    screens = list(frames(terminal(), film, ("done", ""), numbers=False))
    assert len({len(lines) for lines in screens}) == 1 and len(screens[0]) <= ROOM
    assert max(line.cell_len for lines in screens for line in lines) <= 80


def test_the_gif_is_a_slide_at_a_pace_that_can_be_followed(assoc):
    assoc("train letters.yaml --rule hebb")
    assoc("recall --only A --flips 3 --update async --plot recall.gif")
    with Image.open("recall.gif") as gif:
        assert gif.size == (1280, 720)
        assert gif.n_frames == 5  # the probe, three flips and the end
        gif.seek(2)
        assert gif.info["duration"] >= 300


def test_watching_needs_a_terminal(assoc):
    assoc("train letters.yaml --rule hebb")
    assert "--watch plays in a terminal" in assoc("recall --watch").err


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_watch_plays_in_place(assoc):
    assoc("train letters.yaml --rule hebb")
    ours, theirs = os.openpty()
    line = [sys.executable, "-m", "assoc_cli", "recall", "--only", "A", "--flips", "1", "--watch"]
    shown = b""
    with subprocess.Popen(line, stdout=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        with suppress(OSError):  # Linux's way of saying that the other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0
    assert b"step 0 of 1" in shown and b"step 1 of 1" in shown and b"\x1b[1A" in shown
