"""What only a real process shows: imports, pipes, signals, locales and terminals."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from rich.cells import cell_len

pty = pytest.importorskip("pty", reason="These tests need POSIX terminals and signals.")
pytestmark = pytest.mark.slow

ASSOC = [sys.executable, "-m", "assoc_cli"]
ESCAPES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


@pytest.fixture(autouse=True)
def trained(assoc):
    assoc("train letters.yaml --rule hebb")


def imports_of(line):
    command = [sys.executable, "-X", "importtime", *ASSOC[1:], *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {entry.split("|")[-1].strip().split(".")[0] for entry in log.splitlines()}


def start_in_terminal(line, **environment):
    ours, theirs = pty.openpty()
    inherited = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "FORCE_COLOR")}
    env = inherited | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "COLUMNS": "80"} | environment
    process = subprocess.Popen(
        ASSOC + line.split(),
        stdout=theirs,
        stderr=theirs,
        env=env,
        # A shell starts background jobs with SIGINT ignored, and children would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)
    return process, ours


def rest_of(terminal):
    data = b""
    with suppress(OSError):  # how Linux ends a terminal
        while chunk := os.read(terminal, 65536):
            data += chunk
    os.close(terminal)
    return data.decode(errors="replace")


def screen(line, **environment):
    process, terminal = start_in_terminal(f"{line} --quiet", **environment)
    text = rest_of(terminal)
    assert process.wait() == 0, text
    return text


@pytest.mark.parametrize("line", ["-h", "recall -h", "--version"])
def test_help_needs_no_numpy(line):
    assert {"typer"} == imports_of(line) & {"typer", "numpy"}


@pytest.mark.parametrize("line", ["train --model bam letters.yaml", "recall --noise 0.2"])
def test_small_jobs_import_nothing_heavy(line):
    assert not imports_of(line) & {"numba", "scipy", "PIL", "matplotlib", "dask"}


def test_patterns_pipe_into_recall():
    make = subprocess.check_output(
        [*ASSOC, *["patterns", "letters.yaml", "--noise", "0.1", "--format", "patterns"]]
    )
    out = subprocess.check_output(
        [*ASSOC, *["recall", "-", "--require", "1", "--format", "json"]], input=make
    )
    assert json.loads(out)["summary"]["recalled"] == 3


@pytest.mark.parametrize("line", ["recall", "recall --format json", "recall -h"])
def test_a_closed_pipe_is_silent(line):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(ASSOC + line.split(), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_closed_pipe_does_not_hide_a_missed_gate():
    reader, writer = os.pipe()
    os.close(reader)
    command = [*ASSOC, "recall", "--noise", "0.9", "--require", "1"]
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == 1
    os.close(writer)


def with_patch(patch, line):
    """The command that runs `line` after some Python, in which `cli` is the recall command."""
    start = "import assoc_cli.cli.recall as cli, assoc_cli.__main__ as program"
    return [sys.executable, "-c", f"{start}\n{patch}\nprogram.main()", *line.split()]


@pytest.mark.parametrize("fault", ["KeyError", "EOFError"])
def test_a_fault_is_neither_a_missed_gate_nor_an_interrupt(fault):
    command = with_patch(f"def fail(*_): raise {fault}\ncli.open_network = fail", "recall")
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 3
    assert fault in result.stderr and "Please report" in result.stderr
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run(command, stderr=writer).returncode == 3
    os.close(writer)


@pytest.mark.parametrize(("name", "jobs"), [("SIGINT", 1), ("SIGTERM", 3)])
def test_an_interrupt_prints_the_finished_rows(name, jobs):
    process, terminal = start_in_terminal(
        f"noise-sweep --noise 0:0.5:0.0001 --trials 3000 --format csv --jobs {jobs} --plot a.png"
    )
    shown = b""
    while not re.search(rb" [1-9]\d*%", shown):
        shown += os.read(terminal, 4096)
    process.send_signal(getattr(signal, name))
    text = rest_of(terminal)
    assert process.wait() == 130
    assert ",0.0001," in text
    assert "Traceback" not in text
    assert [path.name for path in Path().iterdir()] == ["weights.npz"]


def test_sigterm_during_a_write_leaves_the_old_file_and_no_other():
    before = Path("weights.npz").read_bytes()
    patch = "import os, signal; os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)"
    result = subprocess.run(with_patch(patch, "train digits --rule hebb"), capture_output=True)
    assert (result.returncode, result.stderr) == (130, b"")
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"weights.npz": before}


ENDLESS = """
import signal, assoc_cli
network = assoc_cli.from_matrix([[0, 1], [-1, 0]])
options = {"probes": [[1, 1]] * 300, "update": "async", %s}
network.recall(**options, max_steps=1000)  # compiles the kernel
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.3)
try:
    network.recall(**options, max_steps=10**10).outcomes
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize("options", ["", "'temperature': 1"])
def test_an_interrupt_in_python_stops_the_kernels_threads(options):
    """Python waits for those threads as it exits, and this run would take days."""
    command = [sys.executable, "-c", ENDLESS % options]
    assert subprocess.check_output(command, timeout=120) == b"interrupted\n"


def test_a_notebooks_backend_does_not_stop_a_plot():
    env = os.environ | {"MPLBACKEND": "inline_from_jupyter"}
    subprocess.run([*ASSOC, "recall", "--plot", "a.png"], env=env, capture_output=True, check=True)
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("columns", [80, 160])
@pytest.mark.parametrize("line", ["recall --noise 0.2", "noise-sweep --trials 3 --update sync"])
def test_output_fits_the_terminal(line, columns):
    lines = ESCAPES.sub("", screen(line, COLUMNS=str(columns))).splitlines()
    assert 60 < max(map(cell_len, lines)) <= columns


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("shape", ["32x32", "200x300", "1x500"])
def test_large_bitmaps_are_drawn_to_fit(shape, locale):
    lines = ESCAPES.sub(
        "", screen(f"patterns --random 2 --shape {shape}", LC_ALL=locale)
    ).splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert 10 <= len(lines) < 25


@pytest.mark.parametrize("line", ["recall --noise 0.2", "noise-sweep --trials 3", "recall -h"])
def test_an_ascii_locale_and_no_color(line):
    text = screen(line, LC_ALL="C", NO_COLOR="1")
    assert text.isascii()
    assert "\\u" not in text
    assert not re.search(r"\x1b\[[\d;]*3\d", text)


def test_a_long_code_is_folded_under_its_letter(assoc):
    assoc("train alphabet.yaml --model bam")
    assert ESCAPES.sub("", screen("recall --only A", LINES="40")).count("? ? ? ? ? ? ?") == 3


def test_long_names_are_shortened_and_numbers_are_not(assoc):
    Path("long.json").write_text(json.dumps({"漢" * 50: [1, 0, 1, 0], "x" * 90: [1, 1, 0, 0]}))
    assoc("train long.json --rule hebb")
    lines = ESCAPES.sub("", screen("inspect")).splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert any(re.match(r"漢+\.\. +yes +0\.5 ", line) for line in lines)


def test_a_closed_stdout_is_no_error():
    result = subprocess.run(
        [*ASSOC, "recall"], stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1)
    )
    assert (result.returncode, result.stderr) == (0, b"")
