"""No output replaces an input of its command, or another of its outputs, by any path."""

import os
import sys
from pathlib import Path

import pytest

from assoc_cli import read_patterns

CLASHES = [
    "recall A.png --plot A.png",
    "recall A.png --plot ./folder/../A.png",
    "recall A.png --plot soft.png",
    "recall soft.png --plot A.png",
    "recall A.png --plot hard.png",
    "recall folder --plot folder/B.png",
    "recall folder --plot A.png",
    "recall -w w.png --plot w.png",
    "recall --plot weights.png",
    "inspect --plot weights.png",
    "noise-sweep folder --plot folder/B.png",
    "patterns A.png -o A.png --force",
    "patterns letters --config c.yaml -o c.yaml --force",
    "patterns --config self.yaml",
    "patterns --text A --font font.txt -o font.txt --force",
    "train A.png -o A.png --force",
    "train folder -o folder/B.png --force",
    "train A.png --model bam --targets weights.npz",
    "train --matrix m.txt -o m.txt --force",
]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def files(assoc):
    Path("folder").mkdir()
    assoc("train letters --rule hebb")
    assoc("patterns letters --only A -o A.png")
    assoc("patterns letters --only B -o folder/B.png")
    Path("w.png").write_bytes(Path("weights.npz").read_bytes())
    Path("c.yaml").write_text("patterns: {seed: 1}\n")
    Path("self.yaml").write_text("patterns: {patterns: letters, output: self.yaml, force: yes}\n")
    Path("font.txt").write_text("a font")
    Path("m.txt").write_text("0 1\n1 0\n")
    os.link("A.png", "hard.png")
    try:
        Path("soft.png").symlink_to("A.png")
        Path("weights.png").symlink_to("weights.npz")
        Path("folder/A.png").symlink_to(Path("..", "A.png"))
    except OSError:
        pytest.skip("This user may not make symbolic links.")


@pytest.mark.usefixtures("files")
def test_an_output_never_replaces_an_input(assoc):
    before = contents()
    for line in CLASHES:
        result = assoc(line)
        assert (result.code, result.out) == (2, ""), line
        assert "an input of this command" in result.err, line
        assert contents() == before, line


def test_a_file_on_stdin_is_an_input(assoc, monkeypatch):
    assoc("patterns letters -o a.txt")
    with Path("a.txt").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "same file as stdin" in assoc("patterns - --invert -o a.txt --force").err


def test_a_weight_file_can_be_added_to_in_place(assoc):
    assoc("train digits --rule hebb --only 0 -o b.npz")
    assoc("patterns digits --only 1 -o new.yaml")
    assert assoc("train b.npz new.yaml -o ./b.npz --format json").json["patterns"] == 2


def test_a_new_file_may_go_into_an_input_folder(assoc):
    Path("folder").mkdir()
    assoc("patterns letters -o folder/a.txt")
    assert assoc("patterns folder -o folder/b.txt").code == 0


@pytest.mark.parametrize("outputs", ["-o a.png --plot new/../a.png", "-o new --plot new/A.png"])
def test_two_outputs_never_share_a_name(assoc, outputs):
    Path("new").mkdir()
    result = assoc(f"patterns letters --only A {outputs}")
    assert result.code == 2 and "another output" in result.err
    assert all(read_patterns(path).shape == (10, 7) for path in contents())


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    "line",
    [
        "recall --every 5 -o out.txt --force",
        "recall --every 5 -o new",
        "recall --every 5 -o d --force --plot a.gif",
        "recall -o d --force --plot d/A.png",
        "patterns letters -o d --force --plot d/C.png",
        "patterns d --mix 1,2,3 -o d --force",
    ],
)
def test_a_refusal_leaves_the_disk_as_it_was(assoc, line):
    assoc("train letters --model hamming")
    assoc("patterns digits -o d")
    Path("out.txt").write_text("mine")
    before = everything()
    result = assoc(line)
    assert (result.code, result.out) == (2, "")
    assert "Wrote" not in result.err and "Deleted" not in result.err
    assert everything() == before


def test_force_clears_an_earlier_run_from_a_folder_and_nothing_else(assoc):
    Path("twice.yaml").write_text("- {name: x, bitmap: [1, 0]}\n- {name: x, bitmap: [0, 1]}\n")
    assoc("patterns twice.yaml -o d")
    assert "also holds" in assoc("patterns digits -o d").err
    Path("d/notes.md").write_text("mine")
    Path("d/broken.png").write_text("mine")
    Path("d/1.png").rename("d/renamed.png")
    assoc("patterns digits --only 2 --invert -o d/2.png --force")
    result = assoc("patterns letters -o d --force")
    assert "Deleted 10 PNGs" in result.err and "2.png, broken.png, renamed.png" in result.err
    left = {path.stem for path in Path("d").iterdir()}
    assert left == {"A", "B", "C", "notes", "broken", "renamed", "2"}


@pytest.mark.parametrize("folder", ["new", "d"])
@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_an_interrupt_leaves_the_old_folder_or_the_new(assoc, monkeypatch, folder, call):
    assoc("patterns digits -o d")
    before, calls = everything(), iter(range(100))
    owner = os if call == "fsync" else Path
    real = getattr(owner, call)

    def interrupted(*arguments):
        if next(calls) == 1:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(owner, call, interrupted)
    assert assoc(f"patterns letters -o {folder} --force").code == 130
    if call == "fsync":
        assert everything() == before
    else:
        assert sorted(path.name for path in Path(folder).iterdir()) == ["A.png", "B.png", "C.png"]
