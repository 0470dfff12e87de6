import json
import shlex
from dataclasses import dataclass

import pytest

from assoc_cli.cli.main import run
from assoc_cli.dynamics import kernel


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def assoc(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)

    def command(line):
        code = run(shlex.split(line))
        return Outcome(code, *capsys.readouterr())

    return command


@pytest.fixture(params=["interpreted", "compiled"])
def either_kernel(request, monkeypatch):
    from assoc_cli.dynamics import compiler

    chosen = kernel.settle if request.param == "interpreted" else compiler.settle
    monkeypatch.setattr("assoc_cli.dynamics.run.choose_kernel", lambda visits: chosen)
