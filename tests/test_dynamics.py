"""Properties of recall, on many small seeded networks, where ties and cycles are common."""

import math
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import reference

import assoc_cli as assoc
from assoc_cli.dynamics.run import streams_for
from assoc_cli.dynamics.settings import Dynamics, Tie, Update
from assoc_cli.registry import RULES

UPDATES, TIES = ("steepest", "async", "sequential", "random", "sync"), get_args(Tie)
ONE_AT_A_TIME = [update for update in UPDATES if update != "sync"]
STOPS = ("fixed", "cycle", "limit")


def pairs(count, size, outputs, seed):
    targets = assoc.random_patterns(count, outputs, seed=seed + 1000)
    return assoc.random_patterns(count, size, seed=seed).paired_with(targets)


def typed(seed, **options):
    weights = np.random.default_rng(seed).integers(-3, 4, (7, 7)) / 10
    return assoc.from_matrix(weights, patterns=assoc.random_patterns(2, 7), **options)


NETWORKS = {
    "hebb": lambda seed: assoc.train(assoc.random_patterns(4, 9, seed=seed), rule="hebb"),
    "diagonal": lambda seed: assoc.train(
        assoc.random_patterns(3, 10, seed=seed), rule="projection", diagonal=0.5, threshold=0.1
    ),
    "binary": lambda seed: assoc.train(
        assoc.random_patterns(2, 8, seed=seed), rule="hebb", units="binary"
    ),
    "real": lambda seed: assoc.train(assoc.random_patterns(9, 11, seed=seed), rule="storkey"),
    "asymmetric": typed,
    "bam": lambda seed: assoc.train(pairs(4, 6, 5, seed), model="bam", rule="hebb"),
    "one-hot bam": lambda seed: assoc.train(
        assoc.random_patterns(4, 9, seed=seed), model="bam", rule=("robust", "hebb")[seed % 2]
    ),
    "two-way bam": lambda seed: assoc.train(pairs(7, 6, 5, seed), model="bam", rule="projection"),
}
WITH_ENERGY = [name for name in NETWORKS if name not in ("asymmetric", "two-way bam")]


def probes_for(network, seed, reverse=False, count=4):
    """Random states, half of them with unknown cells."""
    known = assoc.random_patterns(count, network.presented(reverse).size, seed=seed + 500)
    partial = assoc.corrupt(known, erase=0.4, seed=seed)
    return replace(known, cells=np.vstack([known.cells[::2], partial.cells[1::2]]))


def naive(network, start, dynamics):
    """A run from a whole state. Two layers begin with a pass, and may have a winner to hold."""
    net, state, tie = reference.Pairwise(network), start.tolist(), dynamics.tie or "keep"
    shown, *others = (
        range(*layer.cells.indices(10**6))
        for layer in network.layers[:: -1 if dynamics.reverse else 1]
    )
    held = np.flatnonzero(start).tolist() if dynamics.clamp else []
    opening, stream = [], streams_for(start[None, shown], dynamics.seed)[0]
    for other in others:
        opening = [state]
        competes = network.wiring.winner_take_all and dynamics.update == "steepest"
        competes &= not dynamics.reverse
        state = (competes and reference.strongest_alone(net, state, other)) or [
            reference.wanted(net, state, i, tie) if i in other and i not in held else cell
            for i, cell in enumerate(state)
        ]
        if competes:
            *answering, state = reference.settle(
                net, state, "steepest", tie, 999, held=[*held, *other]
            )[0]
            opening += answering
    history, stop = reference.settle(
        net,
        state,
        dynamics.update,
        tie,
        dynamics.max_steps - len(opening),
        stream,
        [shown, *others] if dynamics.update == "sync" else None,
        dynamics.temperature,
        dynamics.order,
        held,
    )
    return opening + history, stop


def assert_same_run(result, probe, history, stop):
    states = result.trace(probe).states.tolist()
    assert states[-1] == result.run.states[probe].tolist()
    assert len(states) - 1 == result.steps[probe]
    assert STOPS[result.run.stops[probe]] == stop
    if stop == "cycle":  # a cycle that is not of two states may be gone round more than once
        assert states[: len(history)] == history
        assert states[-1] in history
    else:
        assert states == history


def assert_all_naive(result):
    for row, start in enumerate(result.starts):
        assert_same_run(result, row, *naive(result.network, start, result.dynamics))


@pytest.mark.usefixtures("either_kernel")
@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("kind", NETWORKS)
def test_recall_agrees_with_the_naive_reference(kind, update):
    for seed in range(6):
        network = NETWORKS[kind](seed)
        reverse = network.model == "bam" and seed >= 3
        probes = probes_for(network, seed, reverse)
        limit = 12 if update in ("async", "random") else None
        result = network.recall(
            probes, reverse=reverse, update=update, tie=TIES[seed % 3], max_steps=limit, seed=seed
        )
        assert_all_naive(result)


@pytest.mark.usefixtures("either_kernel")
@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("kind", ["hebb", "binary", "asymmetric", "bam", "one-hot bam"])
def test_clamped_cells_never_change(kind, update):
    for seed in range(3):
        network = NETWORKS[kind](seed)
        probes = probes_for(network, seed)
        result = network.recall(probes, update=update, clamp=True, max_steps=12)
        assert (result.states * probes.cells == np.abs(probes.cells)).all()
        assert_all_naive(result)


@pytest.mark.usefixtures("either_kernel")
@pytest.mark.parametrize("kind", ["hebb", "asymmetric", "bam"])
def test_a_given_order_is_followed(kind):
    for seed in range(4):
        network = NETWORKS[kind](seed)
        order = np.random.default_rng(seed).permutation(network.stored.shape[1]) + 1
        result = network.recall(probes_for(network, seed), order=order)
        assert result.dynamics.update == "sequential"
        assert_all_naive(result)


@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("reverse", [False, True])
def test_both_sides_of_a_bam_may_be_presented(update, reverse):
    for seed in range(4):
        network = NETWORKS["bam"](seed)
        x, y = probes_for(network, seed), probes_for(network, seed, reverse=True)
        result = network.recall(x, y=y, update=update, reverse=reverse, clamp=seed == 3)
        assert result.starts.tolist() == np.hstack([x.cells, y.cells]).tolist()
        assert_all_naive(result)


@pytest.mark.usefixtures("either_kernel")
@pytest.mark.parametrize("update", UPDATES[1:])
@pytest.mark.parametrize("kind", ["hebb", "binary", "bam"])
def test_warm_recall_agrees_with_the_naive_reference(kind, update):
    network = NETWORKS[kind](0)
    probes = probes_for(network, 0)
    result = network.recall(probes, update=update, temperature=0.7, max_steps=8)
    for row, start in enumerate(result.starts):
        history, stop = naive(network, start, result.dynamics)
        assert_same_run(result, row, history, stop)
        aim = network.stored[result.references[row]]
        assert result.overlaps[row] == pytest.approx(np.mean(np.array(history[1:]) * aim))


@pytest.mark.usefixtures("either_kernel")
@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize(
    ("options", "function"),
    [
        ({"rule": "polynomial", "degree": 3}, lambda overlap: overlap**3),
        ({"rule": "polynomial", "degree": 4}, lambda overlap: overlap**4),
        ({"beta": math.log(2)}, lambda overlap: 2 ** (overlap + 20)),
    ],
)
def test_dense_recall_agrees_with_the_naive_reference(options, function, update):
    for seed in range(6):
        network = assoc.train(assoc.random_patterns(5, 9, seed=seed), model="dense", **options)
        probes, tie = probes_for(network, seed), TIES[seed % 3]
        result = network.recall(probes, update=update, tie=tie)
        for row, stream in enumerate(streams_for(probes.cells, 0)):
            net = reference.Dense(network, function)
            assert_same_run(
                result, row, *reference.settle(net, probes.cells[row], update, tie, 99, stream)
            )


@pytest.mark.parametrize("update", ONE_AT_A_TIME)
@pytest.mark.parametrize("kind", WITH_ENERGY)
def test_energy_never_rises_and_is_the_textbooks(kind, update):
    for seed in range(6):
        network = NETWORKS[kind](seed)
        net = reference.Pairwise(network)
        result = network.recall(probes_for(network, seed), update=update, tie=TIES[seed % 3])
        for probe in range(len(result)):
            trace = result.trace(probe, every=1)
            assert (np.diff(trace.energies) <= 0).all()
            exact = [float(net.energy(state.tolist())) / net.divisor for state in trace.states]
            assert trace.energies.tolist() == pytest.approx(exact)


def test_sync_updates_can_raise_the_energy():
    """The control for the test above."""
    result = assoc.from_matrix([[0, 1, 2], [1, 0, -3], [2, -3, 0]]).recall(
        assoc.random_patterns(30, 3), update="sync"
    )
    assert "cycle" in result.outcomes
    assert any((np.diff(result.trace(probe).energies) > 0).any() for probe in range(30))


@pytest.fixture(scope="module", params=RULES, ids=lambda rule: f"{rule.model}-{rule.name}")
def trained(request):
    """Every rule in the table, on patterns that all of them can store some of."""
    patterns = assoc.read_patterns("letters.yaml")
    return assoc.train(patterns, model=request.param.model, rule=request.param.name)


def orders(network):
    if network.wiring:
        return get_args(Update)
    return UPDATES if network.resolve(Dynamics()).update else [None]


@pytest.mark.slow
def test_a_stable_pattern_is_recalled_from_its_clean_self(trained):
    assert trained.stable.any()
    for update in orders(trained):
        for reverse in range(len(trained.layers)):
            result = trained.recall(update=update, reverse=bool(reverse))
            assert {result.outcomes[row] for row in np.flatnonzero(trained.stable)} == {"recalled"}


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["hebb", "multiple", "projection", "robust"])
def test_a_pair_is_stable_just_when_both_sides_bring_it_back(rule):
    for seed in range(12):
        network = assoc.train(pairs(4, 8, 6, seed), model="bam", rule=rule)
        if network.is_intraconnected:  # it has no first pass, and fills in the other side gradually
            whole = network.recall(network.patterns.cells, y=network.patterns.targets)
            assert (whole.steps == 0).tolist() == network.stable.tolist()
            continue
        for update in UPDATES:
            results = [network.recall(update=update, reverse=side) for side in (False, True)]
            at_once = [(np.array(r.outcomes) == "recalled") & (r.steps == 1) for r in results]
            assert (at_once[0] & at_once[1]).tolist() == network.stable.tolist()


@pytest.mark.slow
def test_a_probe_does_not_depend_on_its_batch(trained):
    probes = assoc.corrupt(trained.patterns.take([0, 1, 2] * 400), noise=0.4)
    for update in orders(trained):
        together = trained.recall(probes, update=update)
        for row in (0, 599, 1199):
            alone = trained.recall(probes[row : row + 1], update=update)
            assert alone.run.states[0] == pytest.approx(together.run.states[row], abs=1e-9)
            assert alone.steps[0] == together.steps[row]


def test_no_rule_lets_the_energy_rise(trained):
    if not trained.descends or trained.energy(trained.stored) is None:
        assert trained.recall().energies is None
        return
    for noise in (0.2, 0.5, 1):
        update = "steepest" if trained.space.is_discrete else None  # Graded passes are no descent.
        result = trained.recall(noise=noise, update=update)
        assert all((np.diff(result.trace(row).energies) <= 1e-9).all() for row in range(3))


@pytest.mark.parametrize("model", ["hopfield", "bam"])
def test_recall_uses_the_weights_alone(model):
    network = assoc.train(assoc.read_patterns("digits.yaml"), model=model)
    others = assoc.random_patterns(1, (10, 7)).paired_with(np.ones(10))
    forgetful = replace(network, patterns=network.storable(others))
    probes = assoc.corrupt(network.patterns, noise=0.3).cells
    assert (network.recall(probes).states == forgetful.recall(probes).states).all()


@pytest.mark.usefixtures("either_kernel")
@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize(
    "options",
    [
        {"rule": "hebb"},
        {"rule": "hebb", "diagonal": 0.25, "threshold": 0.05, "units": "binary"},
        {"rule": "projection"},
        {"rule": "hebb", "model": "bam"},
        {"rule": "projection", "model": "bam"},
    ],
)
def test_factors_give_the_results_of_their_full_matrix(options, update, monkeypatch):
    monkeypatch.setattr("assoc_cli.rules.projection.FACTORS_ABOVE", 0)
    patterns = pairs(4, 14, 9, 0)
    full = assoc.train(patterns, **options)
    probes = probes_for(full, 0, count=8)
    expected = full.recall(probes, update=update, max_steps=50)
    monkeypatch.setattr("assoc_cli.weights.wiring.FACTORS_ABOVE", 0)
    factored = assoc.train(patterns, **options)
    assert factored.is_large
    result = factored.recall(probes, update=update, max_steps=50)
    assert (result.run.states == expected.run.states).all()
    assert (result.steps == expected.steps).all()


def test_fractions_tie_exactly():
    network = assoc.from_matrix(
        [[0, 0.1, 0.2, -0.3], [0.1, 1, 0, 0], [0.2, 0, 1, 0], [-0.3, 0, 0, 1]]
    )
    for first in (1, -1):
        assert network.recall([[first, 1, 1, 1]]).steps.tolist() == [0]
    assert network.recall([[1, 1, 1, 1]], tie="minus").states.tolist() == [[-1, 1, 1, 1]]


def test_a_long_cycle_is_found_and_a_random_order_meets_the_limit():
    ring = assoc.from_matrix(np.roll(np.eye(7), 1, axis=0))
    start = [[1, -1, -1, -1, -1, -1, -1]]
    assert ring.recall(start, update="sync").outcomes == ["cycle"]
    assert ring.recall(start, update="sync").trace(0).states[1].tolist() == [
        -1,
        1,
        -1,
        -1,
        -1,
        -1,
        -1,
    ]
    chase = assoc.from_matrix([[0, 1], [-1, 0]])
    assert chase.recall([[1, 1]]).outcomes == ["cycle"]
    assert chase.recall([[1, 1]], update="async").outcomes == ["limit"]


def test_a_run_that_arrives_on_its_last_step_has_not_met_the_limit():
    network = assoc.train(assoc.read_patterns("letters.yaml"), rule="projection")
    assert set(network.recall(flips=3, max_steps=3).outcomes) == {"recalled"}
    assert set(network.recall(flips=3, max_steps=2).outcomes) == {"limit"}


def test_cells_that_stay_unknown_are_undecided_and_wrong():
    result = assoc.train(assoc.read_patterns("letters.yaml"), rule="hebb").recall(erase=1)
    assert set(result.outcomes) == {"undecided"}
    assert result.distances.tolist() == [70] * 3


def test_random_orders_are_uniform():
    """Whichever of the four neurons goes first silences the others."""
    lit = assoc.from_matrix(2 * (np.eye(4) - 1), threshold=-1, units="binary")
    for update in ("async", "random"):
        firsts = sum(
            lit.recall([[-1] * 4], update=update, seed=seed).states[0] > 0 for seed in range(800)
        )
        assert firsts.tolist() == pytest.approx([200] * 4, abs=45)
