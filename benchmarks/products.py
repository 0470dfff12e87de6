"""Recall and whole commands beside the work that nothing can avoid."""

import sys
from functools import partial
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np

import assoc_cli as assoc
from assoc_cli.dynamics.settings import Update
from assoc_cli.weights.annealing import PASSES

from .measure import ASSOC, against, duration, fastest, header, noisy_probes, row, run_process

BARE_APP = """
import numpy, rich.table, typer, yaml
def recall(noise: float = 0): ...
typer.run(recall)
"""

ORDERS = [order for order in get_args(Update) if order != "metropolis"]  # which needs a temperature


def main() -> None:
    header("Job", "Floor", "Floor's time", "assoc", "Ratio", "At most")
    patterns = assoc.random_patterns(100, 1024)
    probes, floor = noisy_probes(patterns, 1000), product_time(1000, 1024)
    for rule in ("hebb", "projection"):
        network = assoc.train(patterns, rule=rule)
        for update in ORDERS:
            seconds, _ = fastest(partial(network.recall, probes, update=update))
            title = f"1,000 probes, N=1024, `{rule}`, `{update}`"
            report(title, "one product", floor, seconds, most_products(update, 8))

    with TemporaryDirectory() as folder:

        def seconds_of(line: str) -> float:
            return run_process(ASSOC + line.split(), cwd=folder)[0]

        seconds_of("train --model bam letters.yaml")
        bare = [sys.executable, "-c", BARE_APP, "--noise", "0.2"]
        pairs = [(run_process(bare)[0], seconds_of("recall --noise 0.2")) for _ in range(21)]
        floor, seconds = np.median(pairs, axis=0)
        report("`assoc recall --noise 0.2`", "a bare app", floor, seconds, 1.4)

        floor = product_time(90_000, 900)
        seconds_of("patterns --random 9 --shape 30x30 -o nine.txt")
        for rule in ("hebb", "projection", "robust"):
            for update in ORDERS:
                seconds = seconds_of(
                    f"noise-sweep nine.txt --rule {rule} --update {update} "
                    "--noise 0.05:0.5:0.05 --trials 1000"
                )
                title = f"`noise-sweep`, 90,000 probes, N=900, `{rule}`, `{update}`"
                report(title, "one product", floor, seconds, most_products(update, 10))


def product_time(probes: int, neurons: int) -> float:
    """One float32 product of the probes with a weight matrix."""
    states, weights = np.ones((probes, neurons), np.float32), np.ones((neurons,) * 2, np.float32)
    return fastest(lambda: states @ weights)[0]


def most_products(update: str, most: float) -> float:
    """Return the limit in products. Graded recall must make one for each of its passes."""
    return PASSES if update == "graded" else most


def report(title: str, floor_name: str, floor: float, seconds: float, most: float) -> None:
    verdict = against(seconds / floor, most, seconds / floor <= most)
    row(title, floor_name, duration(floor), duration(seconds), verdict)
