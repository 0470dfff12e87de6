"""Graded recall, against a naive reference that takes one neuron at a time."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import reference

import assoc_cli as assoc
from assoc_cli.dynamics.graded import GradedNeurons
from assoc_cli.weights.links import Factors

f32 = np.float32


def chance(count, size, seed=0):
    return np.random.default_rng(seed).choice(np.int8([-1, 1]), (count, size))


def with_twin(patterns):
    return np.vstack([patterns, patterns[:1] * np.where(np.arange(patterns.shape[1]) == 2, -1, 1)])


X, Y = chance(4, 14), chance(4, 9, seed=1)
BAM = {"model": "bam", "targets": Y}
RECIPES = {
    "robust": {},
    "robust binary": {"units": "binary"},
    "twins": {"patterns": with_twin(X)},
    "hebb": {"rule": "hebb"},
    "hebb binary": {"rule": "hebb", "units": "binary", "threshold": 0.25},
    "projection with a diagonal": {"rule": "projection", "diagonal": 0.5},
    "asymmetric": {"rule": lambda x: x.T @ (x + np.roll(x, 1, axis=0) / 2) * (1 - np.eye(14))},
    "robust bam": BAM,
    "kosko binary": BAM | {"rule": "hebb", "units": "binary"},
    "two matrices": BAM | {"rule": "projection"},
    "one-hot": {"model": "bam"},
}


@cache
def trained(name):
    return assoc.train(**({"patterns": X} | RECIPES[name]))


class Naive(reference.Pairwise):
    """The passes as dynamics/graded.py gives them: sums in integers, and the rest in float32."""

    def __init__(self, network):
        super().__init__(network)
        self.wiring = network.wiring
        self.layers = [range(layer.cells.start, layer.cells.stop) for layer in network.layers]

    def drive(self, shades, i):
        if self.off:
            return f32(self.weights[i] @ shades) - f32(64 * self.thresholds[i])
        return f32(self.weights[i] @ shades) - f32(
            64 * (2 * self.thresholds[i] - sum(self.weights[i]))
        )

    def annealing(self, reverse):
        if self.wiring.annealing is None:
            return GradedNeurons(self.wiring).annealing[reverse]
        return [(float(g) / self.divisor, *rest) for g, *rest in self.wiring.annealing[reverse]]

    def passes(self, start, reverse, clamp, limit):
        """Return the activations, in 64ths, after each pass."""
        probe = [64 * int(cell) for cell in start]
        shades, potentials, frames = np.array(probe, object), [f32(each) for each in probe], []
        for step, row in enumerate(self.annealing(int(reverse))[:limit], 1):
            gain, retention, reaction, weight = map(f32, row)
            earlier = [[0] * len(probe) if len(self.layers) == 1 else probe, probe, *frames][-2]
            layer = self.layers[(step + reverse) % len(self.layers)]
            for i, drive in [(i, self.drive(shades, i)) for i in layer]:
                potentials[i] = potentials[i] * retention + drive * gain
                potentials[i] = potentials[i] + f32(earlier[i]) * reaction + f32(probe[i]) * weight
                shades[i] = round(max(-64, min(64, float(potentials[i]))))
            if self.wiring.winner_take_all and layer.start:
                winner = max(layer, key=potentials.__getitem__)
                shades[layer] = [64 if i == winner else -64 for i in layer]
            given = [i for i, cell in enumerate(probe) if cell]
            for i in given if clamp else ():
                shades[i] = probe[i]
            signs = np.sign(shades)
            for i in given if step == min(limit, 40) else ():
                shades[i] = shades[i] if self.field(signs, i) else probe[i]
            frames.append(shades.copy())
            is_strict = all(self.field(signs, i) * signs[i] > 0 for i in range(len(signs)))
            if step % 4 == 0 and is_strict and min(abs(shades)) >= 32:
                break
        return frames

    def opening(self, start, reverse, tie):
        far = self.layers[not reverse] if len(self.layers) == 2 else ()
        state = [int(cell) for cell in start]
        return [
            reference.wanted(self, state, i, tie) if i in far else state[i]
            for i in range(len(state))
        ]

    def movers(self, state, tie, held=()):
        free = [i for i in range(len(state)) if i not in held]
        return [i for i in free if reference.wanted(self, state, i, tie) != state[i]]


def damaged(network, reverse=False, copies=2):
    cells = np.tile(network.presented(reverse).cells, (copies, 1))
    return cells * np.random.default_rng(2).choice([1, 1, 1, 1, 1, -1, np.nan], cells.shape)


@pytest.mark.parametrize(
    "options", [{}, {"tie": "plus", "max_steps": 5}, {"clamp": True}, {"reverse": True}], ids=str
)
@pytest.mark.parametrize("name", RECIPES)
def test_every_pass_and_flip_matches_the_reference(name, options):
    network = trained(name)
    reverse = options.get("reverse", False) and network.model == "bam"
    tie, clamp, limit = options.get("tie", "keep"), "clamp" in options, options.get("max_steps", 99)
    probes = damaged(network, reverse, copies=1)
    result = network.recall(
        probes, update="graded", **options | {"reverse": reverse, "max_steps": limit}
    )
    naive = Naive(network)
    for row, start in enumerate(result.starts):
        trace, held = result.trace(row), np.flatnonzero(start) if clamp else ()
        opening = naive.opening(start, reverse, tie)
        frames = [64 * np.array(opening)] * (len(naive.layers) - 1)
        if naive.movers(opening, tie, held):
            frames = naive.passes(start, reverse, clamp, limit)
        expected = [64 * start, *frames]
        assert (64 * trace.activations[: len(expected)]).tolist() == np.array(expected).tolist()
        assert np.array_equal(trace.states, np.sign(trace.activations))
        assert np.array_equal(trace.states[-1], result.run.states[row])
        if clamp:
            assert (trace.states[:, held] == start[held]).all()
            assert not (network.descends and naive.movers(trace.states[-1].tolist(), tie, held))
        elif network.descends:
            signs = np.sign(expected[-1])
            history, _ = reference.settle(naive, signs, "steepest", tie, limit - len(frames))
            assert trace.states[len(frames) :].tolist() == history
            assert result.steps[row] == len(frames) + len(history) - 1


@pytest.mark.parametrize("name", RECIPES)
def test_a_probe_ends_the_same_alone_in_a_batch_and_from_a_file(name, tmp_path):
    network = trained(name)
    probes = damaged(network)
    together = network.recall(probes, update="graded").run
    assoc.save(network, tmp_path / "net.npz")
    opened = assoc.load(tmp_path / "net.npz")
    assert opened.training.update == network.training.update
    for row, probe in enumerate(probes):
        alone = opened.recall(probe, update="graded").run
        assert (alone.states == together.states[row]).all() and alone.steps == together.steps[row]


@pytest.mark.parametrize("name", RECIPES)
def test_a_stable_pattern_is_left_alone(name):
    network = trained(name)
    result, stable = network.recall(update="graded"), network.stable
    assert np.array_equal(result.run.states[stable], network.stored[stable])
    assert (result.steps[stable] == len(network.layers) - 1).all()


def test_binary_units_take_the_same_way_as_bipolar_ones():
    probe = damaged(trained("robust"))[1]
    bipolar, binary = (trained(name).recall(probe).trace(0) for name in ("robust", "robust binary"))
    assert np.array_equal(bipolar.activations, binary.activations)
    assert (np.abs(bipolar.activations[1]) % 1).any()


def test_the_scale_of_untrained_weights_does_not_matter():
    scaled, whole = (assoc.train(X, rule="hebb", unscaled=each) for each in (False, True))
    traces = [each.recall(damaged(each)[1], update="graded").trace(0) for each in (scaled, whole)]
    assert np.array_equal(traces[0].activations, traces[1].activations)


@pytest.mark.parametrize(
    ("rule", "count", "size", "on"),
    [
        ("projection", 26, 30, 0.5),
        ("projection", 40, 100, 0.5),
        ("projection", 76, 100, 0.5),
        ("projection", 95, 100, 0.5),
        ("projection", 70, 100, 0.15),
        ("mpf", 60, 60, 0.5),
    ],
)
def test_graded_passes_keep_up_with_single_flips_at_any_load(rule, count, size, on):
    cells = np.where(np.random.default_rng(0).random((count, size)) < on, 1, -1)
    network = assoc.train(cells, rule=rule)
    graded, steepest = (
        assoc.noise_sweep(network, flips=[1, 2, 5], trials=600 // count, update=update).rows
        for update in ("graded", "steepest")
    )
    assert steepest[0].rate > 0.8
    assert all(g.rate >= s.rate - 0.03 for g, s in zip(graded, steepest, strict=True))


def test_graded_passes_far_outdo_single_flips_on_the_projected_alphabet():
    network = assoc.train(assoc.read_patterns("alphabet.yaml"), rule="projection")
    assert assoc.noise_sweep(network, noise=0.2, trials=20, update="graded").rows[0].rate > 0.82


def test_a_pair_is_recalled_from_its_y_side_given_as_part_of_a_state():
    network = trained("robust bam")
    noisy = Y * np.where(np.arange(9) == 0, -1, 1)
    result = network.recall(np.full(X.shape, np.nan), y=noisy)
    assert np.array_equal(result.run.states, network.stored)


def test_the_passes_alone_mend_one_flip():
    result = trained("robust").recall(flips=1)
    assert result.rate == 1
    assert result.steps.max() < 40


def test_factors_give_what_their_matrix_gives_and_an_edited_matrix_wins(tmp_path):
    network, path = assoc.train(chance(3, 420)), tmp_path / "net.npz"
    assoc.save(network, path)
    assert isinstance(assoc.load(path).wiring.forward, Factors)
    arrays = dict(np.load(path))
    np.savez(path, **{name: array for name, array in arrays.items() if name != "left"})
    ways = [each.recall(noise=0.45).trace(0).activations for each in (network, assoc.load(path))]
    assert np.array_equal(*ways)
    np.savez(path, **arrays | {"weights": -arrays["weights"]})
    assert np.array_equal(assoc.load(path).weights, -network.weights)


def test_very_fine_factors_stay_exact():
    network = assoc.train(chance(3, 4200), rule="projection")
    result = network.recall(noise=0.3, update="graded")
    alone = network.recall(result.probes[:1], update="graded")
    assert result.rate == 1
    assert np.array_equal(alone.trace(0).activations, result.trace(0).activations)


def test_a_file_with_a_wild_annealing_is_refused(tmp_path):
    network = trained("robust")
    wild = replace(network.wiring, annealing=network.wiring.annealing * 1e9)
    assoc.save(replace(network, wiring=wild), tmp_path / "net.npz")
    with pytest.raises(assoc.AssocError, match="annealing"):
        assoc.load(tmp_path / "net.npz")


@pytest.mark.parametrize("model", ["hamming", "dense"])
def test_a_network_without_pairwise_weights_refuses_it(model):
    with pytest.raises(assoc.AssocError, match="update="):
        assoc.train(X, model=model).recall(update="graded")


def test_it_has_no_temperature_but_a_network_trained_for_it_can_be_warm():
    with pytest.raises(assoc.AssocError, match="no temperature"):
        trained("robust").recall(update="graded", temperature=0.5)
    assert trained("robust").recall(temperature=0.1, max_steps=2).dynamics.update == "async"
