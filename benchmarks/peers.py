"""The Python API beside other libraries, on the same work, with the answers compared."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

import assoc_cli as assoc

from .measure import against, duration, fastest, header, noisy_probes, row

LARGE, SMALL = (1024, 100, 1000), (70, 5, 10_000)


class Job(NamedTuple):
    title: str
    peer: str
    target: float
    theirs: Callable[[], Any]
    ours: Callable[[], Any]
    agreement: float = 1  # the share of numbers that must be equal
    scale: float = 1  # of their weights over ours


def main() -> None:
    header("Job", "Peer", "Peer's time", "assoc", "Faster by", "Target", "Equal values")
    for job in jobs():
        (their_time, theirs), (our_time, ours) = fastest(job.theirs), fastest(job.ours)
        values = ours.weights * job.scale if isinstance(ours, assoc.Network) else ours
        equal = np.isclose(theirs, values, rtol=0, atol=1e-6).mean()
        ratio = their_time / our_time
        verdict = against(ratio, job.target, ratio >= job.target)
        row(job.title, job.peer, duration(their_time), duration(our_time), verdict, f"{equal:.2%}")
        if equal < job.agreement:
            raise SystemExit(f"assoc and {job.peer} disagree")


def jobs() -> Iterator[Job]:
    yield from (random_order(LARGE, 100), random_order(SMALL, 250))
    yield from (steepest(LARGE), steepest(SMALL), synchronous(LARGE), bam())
    yield from (train_hebb(False), train_hebb(True), train_projection(), train_storkey())


def hebb_recall(size: tuple[int, int, int]) -> tuple[assoc.Network, Any, str]:
    neurons, count, probes = size
    network = assoc.train(assoc.random_patterns(count, neurons), rule="hebb")
    title = f"N={neurons}, P={count}, {probes:,} probes"
    return network, noisy_probes(network.patterns, probes), title


def random_order(size: tuple[int, int, int], target: float) -> Job:
    network, probes, title = hebb_recall(size)
    peer = import_module("hopfieldkit").HopfieldNetwork(size[0]).fit(network.stored)
    return Job(
        f"`async`, {title}",
        "hopfieldkit",
        target,
        lambda: [peer.recall(probe, seed=seed) for seed, probe in enumerate(probes)],
        lambda: network.recall(probes, update="async", tie="plus").states,
        agreement=0.995,  # the two draw different orders
    )


def steepest(size: tuple[int, int, int]) -> Job:
    network, probes, title = hebb_recall(size)
    couplings = -np.triu(np.rint(network.weights * size[0]))
    model = import_module("dimod").BinaryQuadraticModel(np.zeros(size[0]), couplings, 0, "SPIN")
    solver, labels = import_module("dwave.samplers").SteepestDescentSolver(), range(size[0])

    def theirs() -> Any:
        samples = solver.sample(model, initial_states=(probes, labels))
        return samples.record.sample[:, np.argsort(list(samples.variables))]

    return Job(
        f"`steepest`, {title}", "dwave-samplers", 25, theirs, lambda: network.recall(probes).states
    )


def synchronous(size: tuple[int, int, int]) -> Job:
    network, probes, title = hebb_recall(size)
    peer = import_module("hopfieldnetwork").HopfieldNetwork(N=size[0])
    peer.train_pattern(network.stored.T.astype(float))

    def settle(probe: Any) -> Any:
        peer.set_initial_neurons_state(probe)
        peer.update_neurons(0, "sync", run_max=True)
        return peer.S

    return Job(
        f"`sync`, {title}",
        "hopfieldnetwork",
        10,
        lambda: [settle(probe) for probe in probes],
        lambda: network.recall(probes, update="sync", tie="plus").states,
        agreement=0.9999,  # they may stop on different sides of a 2-cycle
    )


def bam() -> Job:
    pairs = assoc.random_patterns(40, 1024).paired_with(assoc.random_patterns(40, 512, seed=1))
    network, probes = assoc.train(pairs, model="bam", rule="hebb"), noisy_probes(pairs, 1000)
    peer = import_module("bamnet").BAM()
    peer.train(pairs.cells, pairs.targets)

    def theirs() -> Any:
        x, before = probes, -probes
        while not np.array_equal(x, before):
            before, y = x, peer.recall_Y(x)
            x = peer.recall_X(y)
        return np.hstack([x, y])

    return Job(
        "BAM 1024x512, P=40, 1,000 probes",
        "bamnet in a loop",
        2.5,
        theirs,
        lambda: network.recall(probes, update="sync").run.states,
        agreement=0.9999,  # bamnet sets a tied neuron to 0
    )


def train_hebb(with_matrix: bool) -> Job:
    cells, peer = assoc.random_patterns(400, 4096).cells, import_module("dhnn").DHNN()
    floats = cells.astype(float)

    def theirs() -> Any:
        peer.train(floats)
        return peer.weight

    def ours() -> Any:
        # Training keeps the factors, and the matrix is built when something first needs it.
        network: Any = assoc.train(cells, rule="hebb")
        return network.wiring.forward.matrix if with_matrix else network

    title = "The same, and build its matrix" if with_matrix else "Train `hebb`, N=4096, P=400"
    return Job(title, "dhnn", 3, theirs, ours, scale=4096)


def train_projection() -> Job:
    cells = assoc.random_patterns(200, 1024).cells
    floats = cells.astype(float)
    return Job(
        "Train `projection`, N=1024, P=200",
        "`pinv(X) @ X`",
        2.5,
        lambda: np.linalg.pinv(floats) @ floats,
        lambda: assoc.train(cells, rule="projection", diagonal=1),
    )


def train_storkey() -> Job:
    cells = assoc.random_patterns(200, 1024).cells

    def theirs() -> Any:
        weights = np.zeros((1024, 1024))
        for x in cells.astype(float):
            cross = np.outer(x, weights @ x)
            weights += (np.outer(x, x) - cross - cross.T + 2 * weights) / 1024
            np.fill_diagonal(weights, 0)
        return weights

    return Job(
        "Train `storkey`, N=1024, P=200",
        "NumPy outer products",
        10,
        theirs,
        lambda: assoc.train(cells, rule="storkey"),
    )
