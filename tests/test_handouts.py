"""Every report as Markdown and as LaTeX."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ODD_NAMES = (
    '{"\\\\input{x} $_^~%": ["#.#", "..#"], "[é] & <#>|": ["##.", "##."], "- Ж字": ["...", ".##"]}'
)
WORKED = "recall --state 0010 --order 1,4,3,2"
COMMANDS = (
    "patterns",
    "patterns odd.json",
    "recall --flips 1 --explain --trace",
    "recall --random 5",
    "inspect --matrix",
    "attractors",
    "noise-sweep --noise 0,0.2 --trials 2",
    "capacity --rule hebb --neurons 20 --count 2 --trials 2",
)


def test_the_working_states_the_patterns_and_sets_w_as_a_matrix(assoc):
    assoc("train --textbook --units binary --state 1110")
    text = assoc(f"{WORKED} --format markdown").out
    assert "x(1) = (1, 1, 1, 0)" in text and "### Sweep 1" in text
    assert "-1 & -1 & -1 & 0\n\\end{pmatrix}\n$$" in text
    assert "W = \\begin{pmatrix}\n0 & 1 & 1 & -1" in assoc(f"{WORKED} --format latex").out
    trace = assoc("recall --state 0010 --trace --format markdown").out
    assert "| step | flipped | energy | distance | nearest | m(1) |" in trace
    assert "| 1 | 2 | -3 | 0 | 1 | 1.00 |" in trace and "Weights" not in trace


@pytest.mark.parametrize("model", ["hopfield --rule hebb", "dense"])
def test_a_batch_of_pictures_gets_its_table(assoc, model):
    assoc(f"train letters.yaml --model {model}")
    text = assoc("recall --flips 3 --format markdown").out
    assert re.findall(r"^\| (\w) \| recalled \|", text, re.M) == [*"ABC"]
    assert "█" in text and "Start" not in text


def test_latex_draws_a_bitmap_cell_for_cell(assoc):
    Path("a.txt").write_text("##.\n.#.\n")
    rows = re.findall(r"\\hbox\{\\textcolor.*", assoc("patterns a.txt --format latex").out)
    bars = [re.findall(r"\{(\d+),\d+,\d+\}\{\\rule\{(\d+)pt\}\{(\d+)pt", row) for row in rows]
    drawn = [
        "".join(
            ("#" if int(red) < 128 else ".") * (int(wide) // int(tall)) for red, wide, tall in row
        )
        for row in bars
    ]
    assert drawn == ["##.", ".#."]


def test_names_stay_text_in_markdown(assoc):
    Path("odd.json").write_text('{"<b>*a*|": ["#.#", "..#"], "````": ["##.", "##."]}')
    assoc("train odd.json --rule hebb")
    text = assoc("recall --explain --format markdown").out
    prose = re.sub(r"^(`{5,})text\n.*?^\1$", "", text, flags=re.M | re.S)
    assert r"| \<b\>\*a\*\| |" in prose and "<b>" not in prose


@pytest.mark.parametrize("line", COMMANDS[2:])
def test_every_command_writes_its_table(assoc, line):
    assoc("train --rule hebb --state 111000 --state 110011")
    assert re.search(r"^\|(:--\||--:\|)+$", assoc(f"{line} --format markdown").out, re.M)
    assert "\\begin{tabular}" in assoc(f"{line} --format latex").out


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("model", ["hopfield --rule projection", "bam --textbook", "hamming"])
def test_latex_compiles_whatever_the_names(assoc, model):
    Path("odd.json").write_text(ODD_NAMES, "utf-8")
    for line in (f"train odd.json --model {model} --explain", *COMMANDS):
        outcome = assoc(f"{line} --format latex")
        assert outcome.code == 0, outcome.err
        Path("a.tex").write_text(outcome.out, "utf-8")
        command = ["pdflatex", "-halt-on-error", "-draftmode", "a.tex"]
        run = subprocess.run(command, capture_output=True, input=b"")
        assert run.returncode == 0, run.stdout.decode(errors="replace")
