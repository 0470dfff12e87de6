"""The board, driven by keys and the mouse, against `recall`."""

import asyncio
import functools
import html
import os
import select
import shlex
import subprocess
import sys
import threading
import time
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np
import pytest
from textual import events

import assoc_cli
from assoc_cli.cli import play as command
from assoc_cli.play import view
from assoc_cli.play.app import ALL_KEYS, PlayApp
from assoc_cli.play.session import Session
from assoc_cli.registry import MODELS, model_class
from assoc_cli.rules.recipe import Recipe

LETTERS = assoc_cli.read_patterns("letters.yaml")
ALPHABET = assoc_cli.read_patterns("alphabet.yaml")


def in_a_loop(test):
    @functools.wraps(test)
    def run(*arguments, **keywords):
        asyncio.run(test(*arguments, **keywords))

    return run


class User:
    """Presses keys, waits for the work that they cause, and reads the screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.session = self.app.board.session

    async def wait(self):
        async with asyncio.timeout(120):
            while self.app.is_running and self.session.next_job():
                await asyncio.sleep(0.005)
        await self.pilot.pause(0)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.wait()

    async def answer(self, key, text):
        await self.press(key, *text, "enter")

    async def run_to_rest(self):
        await self.press("enter")
        if not self.session.is_over:
            await self.press("enter")
        assert self.session.is_over

    def where(self, row, column, layer=0):
        pane = view.lay_out(self.session, *self.app.size)[layer]
        return pane.left + int(column * pane.zoom.columns), pane.top + int(row * pane.zoom.lines)

    async def click(self, row, column, layer=0, **how):
        await self.pilot.click(offset=self.where(row, column, layer), **how)
        await self.wait()

    async def click_on(self, words):
        y = next(y for y, line in enumerate(self.lines) if words in line)
        await self.pilot.click(offset=(self.lines[y].index(words), y))
        await self.wait()

    async def drag(self, start, end):
        await self.pilot.mouse_down(offset=self.where(*start))
        x, y = self.where(*end)  # The pilot can only move with no button held.
        self.app.post_message(events.MouseMove(None, x, y, 0, 0, 1, False, False, False))
        await self.pilot.pause()
        await self.pilot.mouse_up(offset=(x, y))
        await self.wait()

    @property
    def lines(self):
        return [self.app.board.canvas.render_line(y).text for y in range(self.app.size.height)]

    @property
    def words(self):
        """The text beside the layers, with its lines joined."""
        pane = view.lay_out(self.session, *self.app.size)[-1]
        left = pane.left + max(pane.zoom.size(pane.grid.shape)[1], 3) + 1
        return " ".join(" ".join(line[left:] for line in self.lines[1:-1]).split())

    def screenshot(self):
        """All that is on the screen, dialogs too."""
        return html.unescape(self.app.export_screenshot()).replace("\xa0", " ")

    @property
    def question(self):
        return getattr(self.app.screen, "question", None)

    @property
    def bitmap(self):
        layer = self.session.memory.layers[0]
        return self.session.state[layer.cells].reshape(layer.shape)

    @property
    def probe(self):
        """The first layer of the probe, as `recall` takes it."""
        layer = self.session.memory.layers[0]
        return assoc_cli.Patterns(self.session.scene.probe[None, layer.cells], layer.shape, (None,))


@pytest.fixture
def opened(assoc, monkeypatch):
    """Runs `assoc play` with these arguments as far as its app, and returns that or the error."""

    def open_app(arguments):
        apps = []
        with monkeypatch.context() as patch:
            patch.setattr(command, "_check_terminal", lambda: None)
            patch.setattr(PlayApp, "run", lambda app: apps.append(app))
            outcome = assoc(f"play {arguments}")
        assert outcome.code == (0 if apps else 2), outcome.err
        return apps[0] if apps else outcome.err

    return open_app


@pytest.fixture
def play(opened):
    @asynccontextmanager
    async def playing(arguments="", size=(80, 24)):
        async with opened(arguments).run_test(size=size) as pilot:
            user = User(pilot)
            await user.wait()
            yield user

    return playing


# Runs


@in_a_loop
async def test_each_step_is_recalls_and_the_end_is_named(play):
    async with play() as user:
        assert user.lines[0].startswith("Hopfield network, hebb rule; steepest updates")
        await user.press("2", "n")
        assert (user.bitmap != LETTERS.bitmaps[1]).sum() == 7
        trace = assoc_cli.train(LETTERS, rule="hebb").recall(user.probe).trace()
        for step in range(1, 8):
            await user.press("space")
            assert np.array_equal(user.session.state, trace.states[step])
            assert f"Step {step} of 7, neuron s{trace.neurons[step] + 1} " in user.words
            assert f"Energy {trace.energies[step]:.2f}" in user.words
            assert f"{trace.states[step] @ LETTERS.cells[2] / 70:+z.2f} stable" in user.words
        await user.press("space")
        assert "Reached B in 7 steps" in user.words
        await user.press("b", "b")
        assert np.array_equal(user.session.state, trace.states[6])
        await user.press("p")
        assert np.array_equal(user.session.state, trace.states[0])


@in_a_loop
async def test_enter_plays_to_the_end_by_itself(play):
    async with play() as user:
        await user.press("x", "enter")
        async with asyncio.timeout(30):
            while "Reached A in 1 step" not in user.words:
                await asyncio.sleep(0.05)


@in_a_loop
async def test_hebb_fails_on_a_fourth_letter_and_projection_holds_it(play):
    async with play() as user:
        await user.press("5", "s", "enter")
        assert "4 stored, 3 stable" in user.words and "does not hold E" in user.words
        await user.run_to_rest()
        assert "spurious" in user.words
        hebb = assoc_cli.train(ALPHABET[list("ABCE")], rule="hebb")
        assert np.array_equal(user.session.state, hebb.recall(ALPHABET["E"]).states[0])
        await user.press("r")
        assert "projection rule" in user.lines[0] and "4 stored, 4 stable" in user.words
        await user.run_to_rest()
        assert "Reached E in 0 steps" in user.words


@in_a_loop
async def test_an_inverse_a_mixture_and_a_cycle_are_named(play):
    async with play() as user:
        await user.press("i", "enter")
        assert "inverse of A" in user.words
        await user.press("m", "enter")
        assert "mixture +A+B+C" in user.words
    Path("w.txt").write_text("0 -1\n-1 0\n")
    async with play("-w w.txt") as user:
        await user.press("O", "O", "O")
        assert "typed matrix; sync" in user.lines[0]
        await user.run_to_rest()
        assert "In a cycle" in user.words
        await user.press("s")
        assert "No rule here made these weights" in user.words


@pytest.mark.parametrize(
    ("keys", "rule", "how"),
    [
        ("R", "robust", {}),
        ("o", "hebb", {"update": "async"}),
        ("oor", "projection", {"update": "sequential"}),
        ("tttT", "hebb", {"temperature": 0.2, "max_steps": 100}),
    ],
)
@in_a_loop
async def test_the_probe_stays_while_the_network_changes(play, keys, rule, how):
    async with play("--seed 3") as user:
        await user.press("n", "n", "n", "e")
        probe = user.probe
        await user.press("space", *keys)
        assert np.array_equal(user.session.state, probe.cells[0])
        await user.run_to_rest()
        result = assoc_cli.train(LETTERS, rule=rule).recall(probe, seed=3, **how)
        assert np.array_equal(user.session.state, result.states[0])
        assert user.session.playback.film.result.dynamics == result.dynamics


@pytest.mark.parametrize("model", MODELS)
@in_a_loop
async def test_every_model_works_or_is_refused(play, opened, model):
    if isinstance(refusal := opened(f"digits --model {model}"), str):
        assert "The board" in refusal
        return
    async with play(f"--shape 2x2 --model {model}") as user:
        await user.answer("s", "a")
        assert "1 stored" in user.words
    async with play(f"digits --model {model} --only 0,1,2") as user:
        await user.press("3", "n", "t", "T", "o", "u")
        await user.run_to_rest()
        assert "Reached pattern 2" in user.words
        assert user.lines[0].startswith(model_class(model).title)


# Drawing


@in_a_loop
async def test_the_mouse_draws_erases_and_drags(play):
    async with play() as user:
        await user.press("c")
        await user.click(2, 3)
        assert np.argwhere(user.bitmap > 0).tolist() == [[2, 3]]
        await user.drag((5, 0), (5, 6))
        assert (user.bitmap[5] == 1).all() and (user.bitmap > 0).sum() == 8
        await user.drag((5, 1), (5, 3))  # from a cell that is on, it erases
        assert user.bitmap[5].tolist() == [1, -1, -1, -1, 1, 1, 1]
        await user.press("u", "u")  # a whole stroke each
        assert (user.bitmap > 0).sum() == 1
        await user.click(0, 0, control=True)
        await user.click(2, 3, button=3)
        assert user.bitmap[0, 0] == 0 and not (user.bitmap > 0).any()
        await user.click_on("3 C")
        await user.click_on("noise  ")
        assert (user.bitmap != LETTERS.bitmaps[2]).sum() == 7


@in_a_loop
async def test_the_keyboard_alone_draws_on_an_empty_board(play):
    async with play("--shape 3x4 --rule hebb") as user:
        await user.press("enter", "up", "left", "x", "shift+right", "shift+down", "down", "z")
        assert user.bitmap.tolist() == [[1, 1, -1, -1], [-1, 1, -1, -1], [-1, 0, -1, -1]]
        await user.press("s")
        assert "unknown cells" in user.words and not user.question
        await user.press("x")
        await user.answer("s", "q")
        assert "1 stored, 1 stable" in user.words
        await user.press("d")
        assert "0 stored" in user.words and user.session.network is None


@in_a_loop
async def test_a_bam_runs_from_either_layer(play):
    network = assoc_cli.train(LETTERS, model="bam", rule="hebb")
    async with play("--model bam") as user:
        assert " X " in user.lines[1] and " Y " in user.lines[1]
        await user.press("n", "n")
        result = network.recall(user.probe)
        await user.run_to_rest()
        assert user.session.state.tolist() == [*result.states[0], *result.y[0]]
        await user.click(0, 0, layer=1)
        await user.click(1, 0, layer=1)
        await user.run_to_rest()
        assert np.array_equal(user.bitmap, LETTERS.bitmaps[1]) and "Reached B" in user.words

        await user.press("4", "s", "enter")  # which takes the next code
        assert np.array_equal(user.session.network.patterns.targets > 0, np.eye(4))
        await user.press("c", "x", "tab", "c", "x", "down", "x")
        await user.answer("s", "z")
        assert user.session.network.patterns.targets[-1].tolist() == [1, 1, -1, -1]


@pytest.mark.parametrize(("size", "cells"), [((80, 24), 8), ((120, 40), 2), ((180, 70), 1)])
@in_a_loop
async def test_a_large_picture_fits_any_window(play, size, cells):
    patterns = assoc_cli.random_patterns(2, (64, 64))
    assoc_cli.write_patterns(patterns, "large.npy")
    async with play("large.npy --model hamming", size) as user:
        await user.press("c")
        await user.click(63, 63)
        assert (user.bitmap > 0).sum() == cells and user.bitmap[63, 63] == 1
        await user.press("2", "n")
        await user.run_to_rest()
        assert np.array_equal(user.bitmap, patterns.bitmaps[1])
        await user.pilot.resize_terminal(40, 10)
        await user.press("n", "x")
        assert "too small" in user.lines[0]


@in_a_loop
async def test_every_key_is_in_the_help_and_none_fails(play):
    async with play() as user:
        for words in ("n noise", "space step", "enter run", "s store", "? keys", "q quit"):
            assert words in user.lines[-1]
        await user.press("?")
        shown = user.screenshot()
        assert all(key.meaning in shown for key in ALL_KEYS)
        await user.press("escape")
        for name in (name for key in ALL_KEYS for name in key.actions if name not in "qsw?tT"):
            await user.press(name)
        assert user.app.is_running


@in_a_loop
async def test_names_stay_text(play):
    Path("odd.json").write_text('{"[b]x[/]": ["#.#", "..#"], "\\u001b[2J": ["##.", "##."]}')
    async with play("odd.json --rule projection") as user:
        await user.press("enter")
        assert "Reached [b]x[/] in" in user.words and "\\x1b[2J" in user.words
        await user.press("x")
        await user.answer("s", "[/]")
        await user.press("q")
        assert "Not saved: [/]." in user.screenshot()


# Saving and quitting


@in_a_loop
async def test_nothing_is_replaced_or_lost_without_asking(play, assoc):
    Path("drawings.yaml").write_text("mine")
    async with play() as user:
        await user.press("x", "q")
        assert "not stored" in user.question
        await user.press("q", "enter", "n")
        await user.answer("s", "A")
        assert "A is stored already" in user.words
        await user.answer("s", "Z")
        drawing = user.bitmap
        await user.press("d", "ctrl+c")  # dropped, it is still the user's work
        assert "Not saved: Z" in user.question
        await user.press("escape", "u", "w", "enter")
        assert user.question == "Replace drawings.yaml?"
        await user.press("n")
        assert Path("drawings.yaml").read_text() == "mine"
        await user.answer("w", "a/b.yaml")
        assert "Cannot write" in user.words and user.session.unsaved == ["Z"]
        await user.press("w", "enter", "y")
        await user.answer("w", "z.npz")
        await user.press("q")
        assert user.app.return_code == 0
    assert np.array_equal(assoc_cli.read_patterns("drawings.yaml")["Z"].bitmaps[0], drawing)
    assert assoc("inspect -w z.npz --format json").json["settings"]["rule"] == "hebb"


def test_a_save_is_on_disk_at_once_and_can_be_repeated(assoc, monkeypatch):
    assoc("train letters --rule hebb")

    def save_twice(app):
        session = app.board.session
        for path in ("a.yaml", "a.yaml", "b.txt"):
            session.save(path)
            assert assoc_cli.read_patterns(path).names == ("A", "B", "C")

    monkeypatch.setattr(command, "_check_terminal", lambda: None)
    monkeypatch.setattr(PlayApp, "run", save_twice)
    assert assoc("play").code == 0


@in_a_loop
async def test_a_slow_training_stops_no_key_and_never_shows_late():
    may_finish = threading.Event()

    def slow(patterns):
        may_finish.wait(120)
        return -patterns.T @ patterns

    app = PlayApp(Session(LETTERS, Recipe(rule=slow)))
    async with app.run_test() as pilot:
        user = User(pilot)
        await pilot.press("n", "enter")
        assert "Training" in user.words and "stable" not in user.words
        assert (user.bitmap != LETTERS.bitmaps[0]).sum() == 7
        await pilot.press("r", "r")
        may_finish.set()
        await user.wait()
        assert "hebb rule" in user.lines[0] and "3 stable" in user.words
        assert user.session.position == 0


@in_a_loop
async def test_keys_that_come_at_once_are_done_in_order(play):
    async with play() as user:
        # Each change abandons the run before it, and the name must not be taken for commands.
        for key in [*"tnnnnTic", "s", *"new", "enter"]:
            user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        async with asyncio.timeout(30):
            while "new" not in user.session.memory.names:
                await asyncio.sleep(0.01)
        await user.wait()
        assert user.session.network.patterns["new"].cells.tolist() == [[-1] * 70]


@in_a_loop
async def test_the_board_goes_on_after_a_run_is_abandoned(play, monkeypatch):
    recall, may_start = assoc_cli.Network.recall, threading.Event()

    def late(*arguments, **keywords):
        may_start.wait(120)
        return recall(*arguments, **keywords)

    async with play() as user:
        monkeypatch.setattr(assoc_cli.Network, "recall", late)
        await user.pilot.press("2", "3", "enter")
        may_start.set()
        await user.wait()
        assert "Reached C in 0 steps" in user.words


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_in_a_real_terminal_q_quits_during_a_training(tmp_path):
    (tmp_path / "slow.py").write_text("import time\ndef rule(patterns):\n    time.sleep(600)\n")
    ours, theirs = os.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "assoc_cli", "play", "--rule", "slow.py:rule"],
        cwd=tmp_path,
        env=os.environ | {"TERM": "xterm", "LC_ALL": "C.UTF-8", "COLUMNS": "80", "LINES": "24"},
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    )
    try:
        seen, deadline = b"", time.monotonic() + 120
        while process.poll() is None and time.monotonic() < deadline:
            if select.select([ours], [], [], 0.1)[0]:
                seen += os.read(ours, 65536)
            if b"Training" in seen:
                seen = b""
                os.write(ours, b"q")
        assert process.poll() == 0, seen
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)


# Opening


def test_outside_a_terminal_it_is_refused(assoc):
    outcome = assoc("play")
    assert outcome.code == 2 and "needs a terminal" in outcome.err


def test_the_examples_in_the_help_open(opened):
    for example in command.run.examples:
        assert isinstance(opened(shlex.join(shlex.split(example)[2:])), PlayApp)


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        ("--shape 65x64", "up to 64x64"),
        ("--shape 99999x99999", "up to 64x64"),
        ("letters -w other.npz", "--weights does not apply"),
        ("--model bam --rule storkey", "is for --model hopfield"),
        ("--ink x", "--ink does not apply"),
    ],
)
def test_what_cannot_be_shown_is_refused(opened, arguments, refusal):
    assert refusal in opened(arguments)


@pytest.mark.parametrize("arguments", ["", "-w weights.npz", "weights.npz"])
@in_a_loop
async def test_a_weight_file_runs_as_it_is_and_keeps_its_options(play, assoc, arguments):
    assoc("train digits --only 1,2 --textbook --units binary")
    saved = assoc_cli.load("weights.npz")
    async with play(arguments) as user:
        assert user.session.network is user.session.origin
        assert "hebb rule; sequential" in user.lines[0] or "hebb rule; async" in user.lines[0]
        await user.press("r", "R")
        assert np.array_equal(user.session.network.weights, saved.weights)
        assert user.session.network.training == saved.training
