"""--scheduler, on a real scheduler and two workers that listen on 127.0.0.1 alone."""

import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client

import assoc_cli

LOCAL = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def cluster(tmp_path):
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(line):
            command = [sys.executable, "-m", "dask", *line.split()]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        start(f"scheduler --port {port} {LOCAL}")
        workers = [start(f"worker {address} --nthreads 1 --no-nanny {LOCAL}") for _ in range(2)]
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, workers


def test_a_cluster_gives_the_local_results_though_a_worker_dies(assoc, cluster):
    address, workers = cluster
    page = (Path(__file__).parents[1] / "docs" / "commands.md").read_text(encoding="utf-8")
    line = re.search(r"^assoc (.*) --scheduler", page, re.M)[1] + " --noise 0.1 --update async"
    remote = assoc(f"{line} --scheduler {address}")
    assert remote.json["rows"]
    assert remote.out == assoc(line).out

    def stop_a_worker(done, total):
        if done == 3:
            assert total > 50
            workers[0].kill()

    network = assoc_cli.train(assoc_cli.read_patterns("digits"), rule="projection")
    options = {"trials": 8000, "update": "async"}
    survived = assoc_cli.noise_sweep(network, scheduler=address, progress=stop_a_worker, **options)
    assert workers[0].wait(10) != 0
    assert survived == assoc_cli.noise_sweep(network, **options)


def test_an_unreachable_scheduler(assoc, monkeypatch):
    monkeypatch.setattr("assoc_cli.experiments.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held but not listening, so that nobody answers
        result = assoc(f"capacity --scheduler tcp://127.0.0.1:{ours.getsockname()[1]}")
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert "Cannot reach a Dask scheduler" in result.err
