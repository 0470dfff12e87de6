import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import reference

import assoc_cli as assoc
from assoc_cli.formats.weights import FORMAT_VERSION
from assoc_cli.preparation import Preparation
from assoc_cli.registry import RULES

LETTERS = assoc.read_patterns("letters.yaml")
RELEASED = Path(__file__).parent / "weight_files"
RELEASED_VERSIONS = [1, 2, 3]


@pytest.fixture
def path(tmp_path):
    assoc.save(assoc.train(LETTERS, rule="hebb"), tmp_path / "w.npz")
    return tmp_path / "w.npz"


def rewrite(path, meta=(), **arrays):
    with np.load(path) as old:
        contents = dict(old)
    contents["meta"] = json.dumps(json.loads(contents["meta"].item()) | dict(meta))
    np.savez(path, **{k: v for k, v in (contents | arrays).items() if v is not None})


def assert_reopens(network, path):
    assoc.save(network, path)
    first, again = path.read_bytes(), assoc.load(path)
    assoc.save(again, path)
    assert path.read_bytes() == first
    assert again.patterns.labels == network.patterns.labels
    probes = assoc.random_patterns(5, network.patterns.shape)
    before, after = (each.recall(probes) for each in (network, again))
    assert (before.run.states == after.run.states).all()
    assert np.array_equal(before.energies, after.energies)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: f"{rule.model}-{rule.name}")
def test_every_rule_reopens_and_writes_the_same_bytes(rule, path):
    assert_reopens(assoc.train(LETTERS, model=rule.model, rule=rule.name), path)
    first = path.read_bytes()
    assoc.save(assoc.train(LETTERS, model=rule.model, rule=rule.name), path)
    assert path.read_bytes() == first
    with np.load(path, allow_pickle=False) as plain:
        assert {"patterns", "names", "meta"} <= set(plain)
        if rule.model == "continuous":  # whose weights are its pictures, and are not kept twice
            assert (plain["patterns"][..., 0] == assoc.load(path).patterns.pictures).all()
            return
        assert "thresholds" in plain
        assert (plain["weights"] == assoc.load(path).weights).all()


@pytest.mark.slow
@pytest.mark.parametrize("units", ["bipolar", "binary"])
@pytest.mark.parametrize("rule", ["hebb", "projection"])
@pytest.mark.parametrize("model", ["hopfield", "bam"])
def test_factors_reopen(model, rule, units, path):
    patterns = assoc.random_patterns(3, 4100).paired_with(assoc.random_patterns(3, 4100, seed=1))
    assert_reopens(assoc.train(patterns, model=model, rule=rule, units=units), path)
    assert path.stat().st_size < 10**6


@pytest.mark.parametrize("rule", ["robust", "hebb", "projection"])
@pytest.mark.parametrize("model", ["hopfield", "bam"])
def test_a_few_large_pictures_make_a_small_file(model, rule, path):
    patterns = assoc.random_patterns(2, 1100).paired_with(assoc.random_patterns(2, 1100, seed=1))
    network = assoc.train(patterns, model=model, rule=rule)
    assert_reopens(network, path)
    assert path.stat().st_size < 200_000
    assert np.array_equal(assoc.load(path).weights, network.weights)


def test_typed_and_damaged_networks_reopen(path):
    assert_reopens(assoc.from_matrix([[0, 1 / 3], [-0.2, 1]], threshold=[0.5, 0]), path)
    assert_reopens(assoc.from_matrix(np.random.default_rng(0).normal(size=(5, 3))), path)
    bam = assoc.train(LETTERS, model="bam", rule="hebb")
    assert_reopens(assoc.damage(bam, weight_noise=1, asymmetric=True), path)


@pytest.mark.parametrize("version", RELEASED_VERSIONS)
def test_every_released_format_still_opens(version):
    network = assoc.load(RELEASED / f"version-{version}.npz")
    assert (network.model, network.training.rule) == ("bam", "hebb")
    assert network.patterns.labels == ("first", None)
    assert network.patterns.shape == (2, 3)
    assert network.weights[:2].tolist() == [[2, 0, 0, -2], [0, -2, 2, 0]]
    assert network.thresholds.tolist() == [0.5] * 10
    assert network.recall([[-1, 1, 1, -1, -1, -1]], update="sync").y.tolist() == [[1, -1, 1, -1]]


@pytest.mark.parametrize("version", RELEASED_VERSIONS)
def test_files_recall_as_their_release_did(version):
    text = (RELEASED / f"version-{version}-recalls.json").read_text(encoding="utf-8")
    recorded = json.loads(text)
    probes = reference.bits(*recorded["probes"])
    for name, runs in recorded["states_and_steps"].items():
        network = assoc.load(RELEASED / name)
        for update, ends in runs.items():
            result = network.recall(probes, update=None if update == "default" else update)
            states, steps = zip(*(end.split(":") for end in ends.split()), strict=True)
            assert ["".join(".?#"[cell + 1] for cell in row) for row in result.states] == [*states]
            assert result.steps.tolist() == list(map(int, steps)), name


@pytest.mark.parametrize("file", sorted(RELEASED.glob("*.npz")), ids=lambda file: file.stem)
def test_a_released_file_loses_nothing_when_it_is_saved_again(file, tmp_path):
    assoc.save(assoc.load(file), tmp_path / "again.npz")
    with np.load(file) as old, np.load(tmp_path / "again.npz") as new:
        assert all(np.array_equal(old[name], new[name]) for name in old if name != "meta")
        before, after = (json.loads(each["meta"].item()) for each in (old, new))
    assert after == after | before | {"format_version": FORMAT_VERSION}


def test_released_factors_give_hebbs_matrix():
    network = assoc.load(RELEASED / "version-3-factors.npz")
    stored = np.asarray(network.patterns)
    assert np.array_equal(network.weights, (stored.T @ stored - 2 * np.eye(1100)) / 1100)


def test_released_pictures_and_vectors_come_back():
    ramp = np.arange(256, dtype=np.uint8)
    pictures = [ramp[:144].reshape(6, 8, 3), ramp[::-1][:35].reshape(5, 7)]
    restored = assoc.load(RELEASED / "version-3-pictures.npz").recall().restored.pictures
    assert [each.ravel().tolist() for each in restored] == [p.ravel().tolist() for p in pictures]
    vectors = assoc.load(RELEASED / "version-3-vectors.npz")
    assert vectors.weights.tolist() == [[0.5, -2, 3], [4, 0.25, -1]]
    assert vectors.training.options == {"beta": 0.5}


def test_factors_multiply_to_the_weights_which_win_if_edited(path):
    path.write_bytes((RELEASED / "version-2-span.npz").read_bytes())
    with np.load(path) as file:
        product = file["left"] @ file["right"].T + np.diag(file["diagonal"])
        weights, divisor = file["weights"], json.loads(file["meta"].item())["divisor"]
    assert (product / divisor == weights).all()
    rewrite(path, weights=-weights)
    assert (assoc.load(path).weights == -weights).all()


def test_what_a_network_remembers(path):
    patterns = replace(LETTERS.with_classes("aab"), preparation=Preparation((10, 7), True, 0.4))
    assoc.save(assoc.train(patterns, model="bam", rule="hebb", update="sync", tie="plus"), path)
    network = assoc.load(path)
    dynamics = network.recall().dynamics
    assert (dynamics.update, dynamics.tie, network.wiring.winner_take_all) == ("sync", "plus", True)
    assert network.recall(update="async").dynamics.update == "async"
    assert (network.patterns.classes, network.patterns.preparation) == (
        ("a", "a", "b"),
        patterns.preparation,
    )
    rewrite(path, {"winner_take_all": False})
    assert not assoc.load(path).wiring.winner_take_all


def test_edited_weights_are_used_as_they_stand(path):
    weights = np.random.default_rng(0).normal(size=(70, 70))
    rewrite(path, weights=weights)
    network = assoc.load(path)
    assert network.weights == pytest.approx(weights, abs=1e-6)
    assert not network.descends


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"meta": {"format_version": 99}}, "newer assoc"),
        ({"meta": {"model": "boltzmann"}}, "Unknown `model="),
        ({"meta": {"shape": [7, 7]}}, "patterns array is 3x70"),
        ({"meta": {"divisor": 0}}, "divisor"),
        ({"meta": {"update": "sideways"}}, "sideways"),
        ({"meta": {"options": 4}}, "damaged"),
        ({"meta": {"options": {"threshold": "high"}}}, "option threshold"),
        ({"meta": {"options": {"diagonal": [0, 1]}}}, "option diagonal"),
        ({"meta": {"options": {"units": "ternary"}}}, "option units"),
        ({"meta": {"reading": {"ink": [1]}}}, "reading"),
        ({"weights": None}, "no weights array"),
        ({"weights": np.zeros((70, 69))}, "weights array is 70x69"),
        ({"weights": np.full((70, 70), np.nan)}, "NaN"),
        ({"patterns": np.zeros((3, 70), np.int8)}, "other than"),
        ({"names": np.array(["A", "B", {}], object)}, "names array holds pickled objects"),
    ],
)
def test_a_bad_file_is_refused_with_its_fault(path, change, words):
    rewrite(path, **change)
    with pytest.raises(assoc.AssocError, match=words):
        assoc.load(path)


@pytest.mark.parametrize(
    ("meta", "words"),
    [
        ({"options": {}}, "lack beta"),
        ({"options": {"beta": None}}, "beta"),
        ({"update": "graded"}, "graded"),
    ],
)
def test_settings_that_the_model_cannot_run_are_refused_on_opening(path, meta, words):
    assoc.save(assoc.train(LETTERS, model="dense"), path)
    rewrite(path, meta)
    with pytest.raises(assoc.AssocError, match=f"damaged.*{words}"):
        assoc.load(path)


def test_a_false_header_allocates_nothing(path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "|i1", "fortran_order": False, "shape": (10**12, 70)}
    )
    rewrite(path, patterns=None)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("patterns.npy", header.getvalue())
    with pytest.raises(assoc.AssocError, match="not as long as its header says"):
        assoc.load(path)


def test_random_damage_gives_the_same_network_or_our_error(path):
    assoc.save(network := assoc.train(LETTERS, model="bam", rule="hebb"), path)
    good, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for trial in range(300):
        data = bytearray(good)
        data[rng.integers(len(data))] ^= 1 << rng.integers(8)
        path.write_bytes(data if trial % 10 else data[: rng.integers(len(data))])
        try:
            assert (assoc.load(path).weights == network.weights).all()
        except assoc.AssocError:
            refused += 1
    assert refused > 200


def test_an_interrupted_save_leaves_the_old_file(path, monkeypatch):
    def interrupted(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    old = path.read_bytes()
    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        assoc.save(assoc.train(LETTERS, rule="projection"), path)
    assert path.read_bytes() == old
    assert list(path.parent.iterdir()) == [path]


def test_another_kind_of_file_is_replaced_only_by_force(path):
    np.savez(path, weights=np.ones(3))
    theirs, network = path.read_bytes(), assoc.train(LETTERS, rule="hebb")
    with pytest.raises(assoc.AssocError, match="force=True"):
        assoc.save(network, path)
    assert path.read_bytes() == theirs
    assoc.save(network, path, force=True)
    assert assoc.load(path).stable.all()
