"""The docs' commands run, their samples are real, and nothing is left out of them."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import assoc_cli
from assoc_cli.cli.main import MODULES, app
from assoc_cli.registry import RULES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXT = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
SAVED_FILE = r"as\s`([\w./-]+)`:\n\n```\w+\n(.*?)^```"  # "Save this as `name`:", and then its text


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def run_line(assoc, line):
    """In this process if it can be, which is quicker; else through a shell."""
    line = line.split("  #")[0]
    if line.startswith("assoc ") and not set("|>") & set(line):
        result = assoc(line.removeprefix("assoc "))
        assert result.code == 0, f"{line}\n{result.err}"
        return result.out
    script = f'assoc() {{ "{sys.executable}" -m assoc_cli "$@"; }}; set -o pipefail; {line}'
    return subprocess.check_output(["bash", "-c", script], text=True, env=os.environ)


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda page: page.name)
def test_commands_run(assoc, page):
    for name, text in re.findall(SAVED_FILE, page.read_text(encoding="utf-8"), re.M | re.S):
        Path(name).write_text(text, encoding="utf-8")
    lines = "".join(blocks(page, "sh")).splitlines()
    for script in re.findall(r"^python (\w+\.py)$", "\n".join(lines), re.M):
        runpy.run_path(script)
    output = "".join(run_line(assoc, line) for line in lines if line.startswith("assoc"))
    for sample in blocks(page, "output"):
        assert sample in output


@pytest.mark.slow
@pytest.mark.parametrize("command", [each for each in MODULES if each != "play"])  # see test_play
def test_help_ends_with_examples_that_run(assoc, command):
    assoc("train letters.yaml --rule hebb")
    examples = assoc(f"{command} --help").out.split("Examples")[1].split("assoc ")[1:]
    assert examples
    for example in examples:
        run_line(assoc, f"assoc {' '.join(example.split())}")


@pytest.mark.slow
@pytest.mark.usefixtures("assoc")
@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page):
    names = {}
    exec("".join(blocks(page, "python")), names)
    assert names["assoc"] is assoc_cli


def test_everything_is_documented():
    group = typer.main.get_command(app)
    commands = [group.get_command(typer.Context(group), name) for name in MODULES]
    flags = {flag for each in commands for option in each.params for flag in option.opts}
    words = {*flags, *MODULES, *(rule.name for rule in RULES), *assoc_cli.__all__}
    words |= {path.name for path in (ROOT / "configs").iterdir()}
    assert {word for word in words if not re.search(rf"{re.escape(word)}(?![\w-])", TEXT)} == set()
    assert all(getattr(assoc_cli, name) for name in assoc_cli.__all__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
            ]


@pytest.mark.slow
def test_a_rule_and_a_model_are_added_as_the_guide_says(tmp_path):
    guide = ROOT / "docs" / "development.md"
    for folder in ("assoc_cli", "patterns"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name, text in re.findall(SAVED_FILE, guide.read_text(encoding="utf-8"), re.M | re.S):
        (tmp_path / name).write_text(text, encoding="utf-8")
    registry = tmp_path / "assoc_cli" / "registry.py"
    source = registry.read_text(encoding="utf-8")
    for line in (block for block in blocks(guide, "text") if block.count("\n") == 1):
        table = "RULES" if "Rule(" in line else "OPTIONS" if "RuleOption(" in line else "MODELS"
        source = re.sub(rf"^({table} = .\n)", rf"\1{line}", source, flags=re.M)
    registry.write_text(source, encoding="utf-8")

    def assoc(line):
        command = [sys.executable, "-m", "assoc_cli", *line.split(), "--format", "json"]
        return json.loads(subprocess.check_output(command, cwd=tmp_path))

    rows = assoc("noise-sweep digits --rule fading --decay 0,0.9 --noise 0 --trials 1")["rows"]
    assert [row["decay"] for row in rows] == [0, 0.9]
    assert assoc("train letters --model voting --voters 3")["stable"] == 0
    assert assoc("train letters --model voting")["stable"] == 3
    assert assoc("recall --noise 0.1 --trace")["summary"]["rate"] == 1
    assert len(assoc("inspect")["patterns"]) == len(assoc("attractors")["attractors"]) == 3
