"""tanh neurons and Metropolis updates, against the naive reference and the mean-field law."""

import numpy as np
import pytest
import reference

import assoc_cli as assoc
from assoc_cli.advice import after_recall
from assoc_cli.dynamics.run import streams_for

SWEEPS = ("async", "sequential", "random", "sync")


def few(count, size, **options):
    return assoc.train(assoc.random_patterns(count, size), **{"rule": "hebb"} | options)


@pytest.mark.usefixtures("either_kernel")
@pytest.mark.parametrize("update", SWEEPS)
@pytest.mark.parametrize("options", [{"threshold": 0.1}, {"diagonal": 1}, {"model": "bam"}])
def test_tanh_neurons_agree_with_the_naive_reference(options, update):
    network = few(3, 11, **options)
    probes = np.random.default_rng(0).uniform(-1, 1, (4, 11))
    result = network.recall(probes, gain=1.7, update=update, max_steps=30)
    size, net = network.stored.shape[1], reference.Pairwise(network)
    layers = [range(11, size), range(11)] if size > 11 else None
    for row, stream in enumerate(streams_for(np.sign(probes), 0)):
        start = np.r_[probes[row], np.zeros(size - 11)]
        history = reference.tanh_steps(net, start, 1.7, update, result.steps[row], stream, layers)
        assert result.trace(row).activations == pytest.approx(history, abs=1e-9)
        assert result.activations[row] == pytest.approx(history[-1], abs=1e-9)
        for update_line in result.explain(row):
            excess = update_line.field - update_line.threshold
            assert update_line.new == pytest.approx(np.tanh(1.7 * excess))


@pytest.mark.parametrize("update", SWEEPS)
@pytest.mark.parametrize(("gain", "overlap"), [(2, 0.9575), (1.25, 0.7104)])
def test_one_pattern_settles_on_the_mean_field_overlap(gain, overlap, update):
    result = few(1, 20, diagonal=1).recall(noise=0.1, gain=gain, update=update)
    assert result.outcomes == ["recalled"]
    assert result.overlaps[0] == pytest.approx(overlap, abs=1e-4)


def test_below_the_critical_gain_nothing_is_recalled():
    result = few(1, 20, diagonal=1).recall(gain=0.9)
    assert (result.outcomes, result.rate) == (["undecided"], 0)


@pytest.mark.parametrize(("gain", "outcome"), [(3, "cycle"), (0.95, "undecided")])
def test_a_swing_is_a_cycle_only_if_it_lasts(gain, outcome):
    network = assoc.from_matrix([[0, -1], [-1, 0]])
    assert network.recall([1, 1], gain=gain, update="sync").outcomes == [outcome]


def test_a_high_gain_gives_the_two_state_network():
    network = few(3, 31)
    hard, soft = (network.recall(noise=0.2, update="sequential", gain=g) for g in (None, 1e6))
    assert np.array_equal(hard.states, soft.states)


def test_clamped_fractions_stay_and_a_y_side_leads_to_its_x():
    result = few(1, 4).recall([0.5, 0, 0, -0.25], gain=2, clamp=True)
    assert result.activations[0, [0, 3]].tolist() == [0.5, -0.25]
    bam = few(2, 12, model="bam", targets=assoc.random_patterns(2, 12, seed=1))
    assert bam.recall(y=bam.patterns.targets * 0.5, gain=4).matches == ["1", "2"]


@pytest.mark.parametrize(
    "how", [{"gain": 2}, {"temperature": 0.5}, {"temperature": 0.5, "update": "metropolis"}]
)
def test_binary_units_behave_as_their_bipolar_twin(how):
    bipolar, binary = (
        few(3, 16, rule="projection", units=units).recall(noise=0.1, max_steps=20, **how)
        for units in ("bipolar", "binary")
    )
    assert np.array_equal(bipolar.states, binary.states)
    assert bipolar.overlaps == pytest.approx(binary.overlaps)
    chances = [[each.probability or 0 for each in run.explain(0)] for run in (bipolar, binary)]
    assert chances[0] == pytest.approx(chances[1])


@pytest.mark.usefixtures("either_kernel")
@pytest.mark.parametrize("options", [{}, {"diagonal": 1, "threshold": 0.1}, {"units": "binary"}])
def test_metropolis_agrees_with_the_naive_reference(options):
    network = few(3, 9, **options)
    result = network.recall(noise=0.2, erase=0.2, update="metropolis", temperature=0.8, max_steps=6)
    net = reference.Pairwise(network)
    for row, stream in enumerate(streams_for(result.starts, 0)):
        start = result.starts[row]
        history, _ = reference.settle(net, start, "metropolis", "keep", 6, stream, temperature=0.8)
        assert result.trace(row).states.tolist() == history


@pytest.mark.slow
@pytest.mark.parametrize(("temperature", "overlap"), [(0.5, 0.9575), (0.8, 0.7104)])
def test_metropolis_has_the_mean_field_overlap(temperature, overlap):
    result = few(1, 1000).recall(update="metropolis", temperature=temperature)
    assert result.overlaps[0] == pytest.approx(overlap, abs=0.01)


def test_metropolis_with_no_heat_is_the_random_order():
    network = few(3, 20)
    cold, random = (network.recall(noise=0.3, update=order) for order in ("metropolis", "random"))
    assert np.array_equal(cold.states, random.states)


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"temperature": 1}, "two-state"),
        ({"tie": "plus"}, "two-state"),
        ({"update": "steepest"}, "has no `gain=`"),
        ({"probes": [2.0, 0.5, 0, 0]}, "from -1 to 1"),
    ],
)
def test_what_has_no_meaning_with_a_gain_is_refused(how, words):
    with pytest.raises(assoc.AssocError, match=words):
        few(1, 4).recall(gain=2, **how)


def test_fractions_are_typed_as_decimals_or_ratios(assoc):
    assoc('train --state "1 1 -1 -1" --rule hebb --diagonal 1')
    line = 'recall --state "0.5 ? -1/4 0" --update sync --trace --format json'
    (result,) = assoc(f"{line} --gain 2").json["results"]
    first, second, *_ = (frame["activations"] for frame in result["trace"])
    assert first == [0.5, 0, -0.25, 0]
    assert second == pytest.approx(np.tanh(2 * 0.75 / 4) * np.array([1, 1, -1, -1]))
    assert "--gain" in assoc(line).err


@pytest.mark.parametrize("asked", [{"gain": 0.5}, {"order": range(1, 37)}])
def test_a_hint_to_change_the_order_names_the_option_that_would_refuse_it(asked):
    network = assoc.train(assoc.random_patterns(14, 36))
    result, (option,) = network.recall(noise=0.25, **asked), asked
    hint = after_recall(result, from_files=False)[-1]
    assert hint.startswith(f'Without `{option}=`, `update="graded"` loses at most half')
    assert 1 - network.recall(noise=0.25, update="graded").rate <= (1 - result.rate) / 2
