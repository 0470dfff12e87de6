"""--scheduler, on real schedulers and workers that listen on 127.0.0.1 alone."""

import logging
import os
import re
import runpy
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest
from distributed import Client

import assoc_cli
from assoc_cli.experiments.cluster import check_versions
from assoc_cli.experiments.workers import workers

pytestmark = pytest.mark.slow

LOCAL = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
RANDOM = "noise-sweep --random 9 --rule hebb --noise 0.1,0.3 --trials 4 --format json"


class Cluster:
    """A scheduler, and the workers that a test adds to it."""

    def __init__(self, stack, folder):
        self.stack, self.folder, self.workers = stack, folder, []
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self.start(
            f"scheduler --port {port} {LOCAL}",
            DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT="3s",  # how long it calls a dead worker
        )

    def start(self, line, **variables):
        command = [sys.executable, "-m", "dask", *line.split()]
        env = os.environ | variables
        process = subprocess.Popen(command, cwd=self.folder, env=env, stderr=subprocess.DEVNULL)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def add_workers(self, count):
        line = f"worker {self.address} --nthreads 1 --no-nanny {LOCAL}"
        self.workers += [self.start(line) for _ in range(count)]
        with Client(self.address, timeout=60) as client:
            client.wait_for_workers(len(self.workers), timeout=60)


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path)


def squares(address, mishap):
    """Square 60 numbers slowly, with a mishap after the third."""
    results = []
    with workers(lambda number: time.sleep(0.02) or number**2, None, address) as run:
        for result in run(range(60)):
            results.append(result)
            if len(results) == 3:
                mishap()
    return results


def test_a_cluster_gives_the_local_results(assoc, cluster, tmp_path, monkeypatch):
    cluster.add_workers(1)
    page = (Path(__file__).parents[1] / "docs" / "scaling.md").read_text(encoding="utf-8")
    line = re.search(r"^assoc (.*) --scheduler", page, re.M)[1]
    for each in (line, "noise-sweep digits.yaml --rule hebb --trials 20 --format json", RANDOM):
        remote = assoc(f"{each} --scheduler {cluster.address}")
        assert remote.json["rows"]
        assert remote.out == assoc(each).out

    rules = tmp_path / "mine" / "my_rules.py"  # where the worker cannot import it
    rules.parent.mkdir()
    rules.write_text("def outer(x): return x.T @ x\ndef rule(x): return outer(x)\n")
    monkeypatch.syspath_prepend(rules.parent)
    as_in_a_notebook = runpy.run_path(rules, run_name="__main__")["rule"]
    capacity = partial(assoc_cli.capacity, neurons=30, load=0.1)
    for rule in (import_module("my_rules").rule, as_in_a_notebook, lambda x: x.T @ x):
        assert capacity(rule=rule, scheduler=cluster.address).rows == capacity(rule=rule).rows
    (rules.parent / "helper.py").write_text("def outer(x): return x.T @ x\n")
    (rules.parent / "shell.py").write_text(
        "import helper\ndef good(x): return helper.outer(x)\ndef bad(x): return helper.outer(1)\n"
    )
    line, there = "capacity --neurons 30 --load 0.1 --format json", f"--scheduler {cluster.address}"
    local = assoc(f"{line} --rule mine/shell.py:good").json
    assert assoc(f"{line} --rule mine/shell.py:good {there}").json == local
    assert "helper.py, line 1" in assoc(f"{line} --rule mine/shell.py:bad {there}").err
    with pytest.raises(FileNotFoundError):  # the rule's own fault, and not the cluster's
        capacity(rule=lambda x: Path("missing").read_text(), scheduler=cluster.address)


def test_a_run_outlives_any_worker_but_the_last(cluster, monkeypatch):
    monkeypatch.setattr("assoc_cli.experiments.cluster.NEXT_WORKER_SECONDS", 1)
    cluster.add_workers(2)
    assert squares(cluster.address, cluster.workers[0].kill) == [n**2 for n in range(60)]
    with pytest.raises(assoc_cli.AssocError, match="has lost its last worker"):
        squares(cluster.address, cluster.workers[1].kill)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL", "SIGSTOP"])
def test_a_lost_scheduler_ends_the_run(cluster, monkeypatch, name):
    if not hasattr(signal, name):
        pytest.skip(f"This system has no {name}.")
    monkeypatch.setattr("assoc_cli.experiments.cluster.ANSWER_SECONDS", 3)
    cluster.add_workers(1)
    with pytest.raises(assoc_cli.AssocError, match=r"scheduler at .* stopped answering"):
        squares(cluster.address, lambda: cluster.scheduler.send_signal(getattr(signal, name)))


def test_a_worker_on_another_version_is_refused(assoc, cluster):
    cluster.folder /= "older"  # Dask asks the module or its metadata, depending on its release.
    (cluster.folder / "assoc_cli-0.0.1.dist-info").mkdir(parents=True)
    (cluster.folder / "assoc_cli-0.0.1.dist-info" / "METADATA").write_text("Version: 0.0.1\n")
    (cluster.folder / "assoc_cli.py").write_text("__version__ = '0.0.1'\n")
    cluster.add_workers(1)
    result = assoc(f"capacity --scheduler {cluster.address}")
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert re.search("The worker at tcp://127.0.0.1:.* has assoc 0.0.1", result.err)


def test_a_scheduler_that_rejects_our_dasks_first_question(assoc, monkeypatch):
    def connect(*_, **__):
        raise TypeError("Scheduler.identity() got an unexpected keyword argument 'n_workers'")

    monkeypatch.setattr("assoc_cli.experiments.cluster.Client", connect)
    result = assoc("capacity --scheduler tcp://127.0.0.1:1")
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert "Install the same versions" in result.err


def test_pythons_must_agree_up_to_the_minor_version():
    def member(python, assoc="1", dask="1"):
        return {"host": {"python": python}, "packages": {"distributed": dask, "assoc_cli": assoc}}

    ours = {"client": member("3.11.7.final.0"), "scheduler": member("3.11.9.final.0")}
    check_versions(ours | {"workers": {"w": member("3.11.0.final.0")}})
    with pytest.raises(assoc_cli.AssocError, match=r"worker at w has Python 3\.15, .* 3\.11"):
        check_versions(ours | {"workers": {"w": member("3.15.1.final.0")}})
    with pytest.raises(assoc_cli.AssocError, match="worker at w has Dask 2"):
        check_versions(ours | {"workers": {"w": member("3.11.7.final.0", dask="2")}})
    with pytest.raises(assoc_cli.AssocError, match="has no assoc"):
        check_versions(ours | {"workers": {"w": member("3.11.7.final.0", None)}})


def test_an_unreachable_scheduler(assoc, monkeypatch):
    monkeypatch.setattr("assoc_cli.experiments.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held but not listening, so that nobody answers
        result = assoc(f"capacity --scheduler tcp://127.0.0.1:{ours.getsockname()[1]}")
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert "Cannot reach a Dask scheduler" in result.err
    assert logging.getLogger("distributed").isEnabledFor(logging.ERROR)
