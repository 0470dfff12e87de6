"""What `recall` shows on a terminal, in a figure and in a GIF."""

import io
import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache

import matplotlib
import numpy as np
import pytest
from PIL import Image
from rich.console import Console

import assoc_cli
from assoc_cli.report.page import Page
from assoc_cli.report.patterns import PatternReport
from assoc_cli.report.recall import RecallReport
from assoc_cli.report.recall.film import Film
from assoc_cli.report.recall.watch import frames
from assoc_cli.report.terminal import say

ROOM = 22  # the lines of an 80x24 terminal between two prompts


@cache
def trained(source="letters.yaml", model="hopfield", rule="projection"):
    return assoc_cli.train(assoc_cli.read_patterns(source), model=model, rule=rule)


def terminal(height=24):
    file = io.StringIO()
    return Page(Console(file=file, width=80, height=height, force_terminal=True, color_system=None))


def screen(result, height=24, **options):
    return shown(RecallReport(result, **options), height)


def shown(report, height=24):
    page = terminal(height)
    report.show(page)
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
    listed = re.search(r"Listed: (\d+) of", "\n".join(lines))
    assert sum(" 1 → 0" in line for line in lines) == (int(listed[1]) if listed else count)
    assert len(lines) <= ROOM
    assert len(screen(network.recall(flips=1, only="1"))) <= ROOM
    assert len(shown(PatternReport(network.patterns))) <= ROOM


@pytest.mark.parametrize("noise", [0, 0.2, 0.3, 0.5])
def test_the_alphabet_fits_one_screen_with_its_misses_first(noise):
    result = trained("alphabet.yaml", "hamming", None).recall(noise=noise)
    lines = screen(result)
    listed = {line[0] for line in lines if "→" in line}
    missed = set(np.array(result.probes.names)[~result.verdict.is_correct])
    assert missed <= listed or listed <= missed
    assert len(listed) > 5 and len(lines) <= ROOM


def test_misses_are_drawn_first():
    network = trained("alphabet.yaml", "hamming", None)
    cells = network.patterns.cells.copy()
    cells[-1] = cells[0]
    probes = assoc_cli.Patterns.from_array(cells, names=network.patterns.names)
    assert "Z: reached A" in "\n".join(screen(network.recall(probes))[-ROOM:])


def test_a_single_probe_keeps_its_step_table_and_a_trace_shows_every_step():
    result = trained().recall(noise=0.2, only="A", update="steepest")
    rows = [line.split() for line in screen(result, 40) if line[:4].strip().isdigit()]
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
    assert stored.get_title() == "stored B"
    is_ink = stored.images[0].get_array()[..., 0] < 128
    assert (is_ink == (network.patterns.bitmaps[1] > 0)).all()
    assert len(moving.patches) == 1
    assert (np.diff(energy.lines[0].get_ydata()) < 0).all()
    assert [text.get_text() for text in overlap.get_legend().texts] == ["B", "A", "C"]
    assert overlap.lines[0].get_ydata()[[0, -1]] == pytest.approx([0.6, 1])


def test_a_figure_is_a_slide_whatever_the_users_style(tmp_path):
    result = trained().recall(noise=0.2, only="B")
    result.plot(tmp_path / "plain.png")
    with matplotlib.rc_context({"image.origin": "lower", "savefig.bbox": "tight"}):
        result.plot(tmp_path / "styled.png")
    assert (tmp_path / "plain.png").read_bytes() == (tmp_path / "styled.png").read_bytes()
    with Image.open(tmp_path / "plain.png") as image:
        assert image.size == (1920, 1080)


@pytest.mark.parametrize("update", ["graded", "steepest", "async"])
def test_no_two_frames_of_a_figure_are_alike(update):
    figure = trained().recall(noise=0.2, only="B", update=update).plot()
    _, *frames = (axes.images[0].get_array().tobytes() for axes in figure.axes if axes.images)
    assert len(set(frames)) == len(frames) >= 2


def classified(classes, copies, **damage):
    cells = np.random.default_rng(0).choice([-1, 1], (classes * copies, 6, 6))
    names = [f"c{at % classes}" for at in range(len(cells))]
    patterns = assoc_cli.Patterns.from_array(cells, names=names)
    return assoc_cli.train(patterns, model="hamming").recall(**damage)


@pytest.mark.parametrize("classes, copies", [(2, 2), (3, 6), (10, 30), (18, 2), (150, 2)])
@pytest.mark.parametrize("noise", [0, 0.35])
def test_classes_fit_one_screen(classes, copies, noise):
    lines = screen(classified(classes, copies, noise=noise))
    assert len(lines) <= ROOM and lines[-1].startswith("Accuracy")
    assert not any("Balanced" in line for line in lines)


def test_a_pipe_lists_every_probe_even_in_colour(assoc, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assoc("train --state 11110000 --model hamming")
    assert assoc("recall --random 1100").out.count("reached pattern 1") == 1100


def test_uneven_classes_get_their_balanced_rate():
    cells = [[1, 1, 1, 1], [1, 1, 1, -1], [-1, -1, -1, -1]]
    network = assoc_cli.train(assoc_cli.Patterns.from_array(cells, names=["a", "a", "b"]))
    probes = assoc_cli.Patterns.from_array([cells[0]] * 4, names=[*"aaab"])
    report = RecallReport(network.recall(probes))
    assert report.record()["summary"]["balanced_rate"] == 0.5
    balanced, plain = shown(report)[-2:]
    assert balanced.startswith("Balanced accuracy 50.0%") and plain.startswith("Accuracy 75.0%")


def test_the_confusion_figure_of_many_classes_has_the_worst():
    result = classified(150, 2, noise=0.35)
    figure = result.plot()
    assert "15 of 150 classes" in figure.texts[-1].get_text()
    (axes,) = figure.axes
    assert sum(int(text.get_text()) for text in axes.texts) == 15 * 2
    assert all(
        name.get_text() not in result.confusion[name.get_text()] for name in axes.get_yticklabels()
    )


def test_a_probe_with_no_known_answer_is_not_called_recalled(assoc):
    assoc("train letters.yaml --rule hebb")
    line = "recall letters.yaml --no-expect --flips 2"
    assert "recalled" not in assoc(line).out.lower() and "reached B" in assoc(line).out
    assert assoc(f"{line} --format json").json["results"][1]["outcome"] == "recalled"


@pytest.mark.parametrize("kind", ["table", "json", "csv", "latex"])
@pytest.mark.parametrize(
    "options",
    ["--max-steps 100000000", "--max-steps 900 --random 2000", "--max-steps 1000000 --every 1"],
)
def test_a_trace_past_its_limit_is_refused_before_the_run(assoc, kind, options):
    assoc("train letters.yaml --rule hebb")
    options += " --random 20" * ("--random" not in options)
    outcome = assoc(f"recall --temperature 1 --trace {options} --format {kind}")
    assert (outcome.code, outcome.out) == (2, "") and "--max-steps" in outcome.err


def test_the_classic_windows_console_is_left_to_richs_own_renderer(monkeypatch):
    drawn = []
    monkeypatch.setattr(Console, "print", lambda self, text, **_: drawn.append(text.plain))
    monkeypatch.setattr(Console, "capture", None)
    monkeypatch.setattr("rich.console.detect_legacy_windows", lambda: True)
    monkeypatch.setenv("FORCE_COLOR", "1")
    say("Note", "words", "bold")
    assert drawn == ["Note: words"]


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
