"""`--rule FILE.py:FUNCTION`: only a flag runs the file, and its errors are the user's."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

import assoc_cli

HEBB = """
import numpy as np

def mine(X):
    return (X.T @ X - len(X) * np.eye(X.shape[1])) / X.shape[1]

def kosko(X, Y):
    return X.T @ Y

if __name__ == "__main__":
    raise RuntimeError("The script's own part ran.")
"""
TELLTALE = "open('ran', 'w').close()\n" + HEBB


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


def weights(assoc, line):
    assert assoc(f"train letters {line} --format json").json
    return assoc_cli.load("weights.npz").weights


def test_a_file_gives_the_weights_that_the_built_in_rule_does(assoc):
    write("mine.py", HEBB + "print('loading')\n")
    assert weights(assoc, "--rule mine.py:mine") == pytest.approx(weights(assoc, "--rule hebb"))
    own = weights(assoc, "--model bam --rule mine.py:kosko")
    assert own == pytest.approx(weights(assoc, "--model bam --rule hebb"))
    Path("mine.py").unlink()
    assert assoc("recall --require 1").code == 0


@pytest.mark.parametrize(
    "line",
    ["noise-sweep letters --noise 0.3 --trials 5", "capacity --neurons 32 --count 6 --trials 2"],
)
def test_it_stands_in_an_experiments_list(assoc, line):
    write("mine.py", HEBB)
    theirs, ours = assoc(f"{line} --rule hebb,mine.py:mine --format json").json["rows"]
    assert (theirs["rule"], ours["rule"]) == ("hebb", "mine")
    assert theirs["rate"] == ours["rate"]


def test_a_path_may_hold_a_drive_letter(assoc, tmp_path):
    path = tmp_path / "mine.py" if sys.platform == "win32" else Path("C:/mine.py")
    write(path, HEBB)
    assert assoc(f"train letters --rule '{path}:mine' --require 1").code == 0


def test_each_file_imports_its_own_neighbour(assoc):
    for folder, sign in (("ann", 1), ("bob", -1)):
        write(f"{folder}/helper.py", f"SIGN = {sign}\n")
        rule = f"import helper\ndef {folder}(X):\n    return helper.SIGN * X.T @ X\n"
        write(f"{folder}/rule.py", rule)
    line = "noise-sweep letters --noise 0 --trials 1 --rule ann/rule.py:ann,bob/rule.py:bob"
    assert [row["rate"] for row in assoc(f"{line} --format json").json["rows"]] == [1, 0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("def f(X):\n    return X.T @\n", "mine.py, line 2: SyntaxError"),
        ("\nimport no_such_library\n", "mine.py, line 2: ModuleNotFoundError"),
        ("import numpy\ndef f(X):\n    return numpy.linalg.inv(X)\n", "mine.py, line 3: LinAlg"),
        ("from beside import f\n", "beside.py, line 2: ZeroDivisionError"),
        ("import sys\ndef f(X):\n    sys.exit(1)\n", "mine.py, line 3: SystemExit"),
        ("def f(X):\n    raise EOFError\n", "mine.py, line 2: EOFError."),
        ("def ff(X): ...\n", "no function f. Did you mean ff?"),
        ("def f(X): ...\n", "what the f rule returned"),
        ("def f(X, rho): ...\n", "rho"),
    ],
)
@pytest.mark.parametrize("line", ["train letters", "capacity --neurons 8 --count 2"])
def test_an_error_in_the_file_is_bad_input(assoc, line, text, words):
    write("mine.py", text)
    write("beside.py", "def f(X):\n    return 1 / 0\n")
    result = assoc(f"{line} --rule mine.py:f")
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert words in result.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--rule mine.py", "mine.py:hebb"),
        ("--rule other.py:mine", "other.py"),
        ("--rule mine.py:mine -o mine.py --force", "an input of this command"),
    ],
)
def test_a_mistaken_flag_is_explained(assoc, options, words):
    write("mine.py", HEBB)
    assert words in assoc(f"train letters {options}").err
    assert Path("mine.py").read_text() == HEBB


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("train", "mine.py:mine"),
        ("capacity", "[hebb, 'mine.py:mine']"),
        ("noise-sweep", "x,m.PY:f"),
    ],
)
def test_a_config_never_runs_code(assoc, command, rule):
    write("mine.py", TELLTALE)
    write("c.yaml", f"{command}:\n  rule: {rule}\n")
    assert (
        "c.yaml, line 2: a config never runs code"
        in assoc(f"{command} letters --config c.yaml").err
    )
    assert not Path("ran").exists()


@pytest.mark.parametrize("custom", [True, False])
def test_a_weight_file_never_runs_code(assoc, custom):
    write("mine.py", TELLTALE)
    assoc("train letters --rule hebb")
    arrays = dict(np.load("weights.npz"))
    meta = json.loads(arrays["meta"].item()) | {"rule": "mine.py:mine", "custom": custom}
    np.savez("weights.npz", **arrays | {"meta": np.array(json.dumps(meta))})
    for line in ("train weights.npz digits", "capacity weights.npz"):
        assert assoc(line).code == 2
    assert not Path("ran").exists()
