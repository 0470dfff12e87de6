"""Grey and colour memories, as a user meets them. `test_views.py` measures the search itself."""

import io
import json
import math
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rich.console import Console

import assoc_cli as ac
from assoc_cli.report.page import Page
from assoc_cli.report.recall import RecallReport


def photo(seed, rows=24, columns=32, channels=3):
    """A smooth random picture with some grain."""
    rng = np.random.default_rng(seed)
    coarse = Image.fromarray(rng.integers(20, 236, (5, 6, 3), np.uint8))
    smooth = np.asarray(coarse.resize((columns, rows), Image.Resampling.BICUBIC), float)
    picture = (smooth + rng.normal(0, 4, smooth.shape)).clip(0, 255).astype(np.uint8)
    return picture if channels == 3 else picture[..., 0]


def photos(count=5, **size):
    return np.array([photo(seed, **size) for seed in range(count)])


def torn(picture):
    picture = picture.copy()
    picture[len(picture) // 2 :] = 0
    return picture


def save(path, picture):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path)


def opened(path):
    with Image.open(path) as image:
        return np.asarray(image)


def same(one, other):
    return one.dtype == other.dtype and np.array_equal(one, other)


ALBUM = {
    "wide": photo(1, 60, 90),
    "tall": photo(2, 100, 70),
    "grey": photo(3, 50, 64, 1),
    "deep": photo(4, 48, 48, 1).astype(np.uint16) * 256 + 7,
}


@pytest.fixture
def album(assoc):
    for name, picture in ALBUM.items():
        save(f"photos/{name}.png", picture)
    assert assoc("train photos/ --model continuous --format json").json["stored"] == 4
    return assoc


# Getting the photograph back


@pytest.mark.parametrize("rule", ["robust", "softmax"])
def test_mixed_pictures_come_back_pixel_for_pixel(album, rule):
    album(f"train photos --model continuous --rule {rule}")
    assert album("recall --gaussian 0.1 --erase 0.2 -o out --require 1").code == 0
    assert all(same(opened(f"out/{name}.png"), picture) for name, picture in ALBUM.items())


def test_a_torn_jpeg_of_another_size_is_restored(album):
    Image.fromarray(torn(ALBUM["tall"])).resize((50, 71)).save("torn.jpg")
    (row,) = album("recall torn.jpg -o restored.png --format json").json["results"]
    assert (row["match"], row["outcome"], row["state"]) == ("tall", "recalled", None)
    assert same(opened("restored.png"), ALBUM["tall"])
    assert album("recall torn.jpg --expect wide --require 1").code == 1


def test_large_pictures_keep_their_size():
    pictures = [photo(1, 600, 800), photo(2, 700, 500)]
    result = ac.train(pictures, model="continuous").recall([torn(pictures[1])[::2, ::2]])
    assert same(result.restored.pictures[0], pictures[1])


@pytest.mark.parametrize("rule", ["robust", "softmax"])
@pytest.mark.parametrize("scale", [None, 1 / 255, 1.0, 1e-3])
@pytest.mark.parametrize("shape", [(5, -1), (5, 24, -1), (5, 24, 32, 3)])
def test_arrays_come_back_as_they_were_given(rule, scale, shape, tmp_path):
    array = photos().reshape(shape)
    array = array if scale is None else (array - 128.0 * (scale < 1e-2)) * scale
    ac.save(ac.train(array, model="continuous", rule=rule), tmp_path / "w.npz")
    network = ac.load(tmp_path / "w.npz")
    if rule == "robust" or len(shape) > 2:  # a long vector can outweigh a short one
        assert same(np.asarray(network.recall(array[::-1], erase=0.3).restored), array[::-1])
        assert network.recall(array[2]).matches == ["3"]


def test_probes_may_be_flat_or_on_another_scale():
    pictures = photos()
    network = ac.train(pictures, model="continuous")
    for probes in (pictures / 255, pictures + 0.3, pictures.reshape(5, -1), list(pictures)):
        result = network.recall(probes)
        assert result.matches == [*"12345"] and not result.probe_distances.any()
    with pytest.raises(ac.AssocError, match="rows of 24x32"):
        network.recall(np.zeros((3, 100)))


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
@pytest.mark.parametrize("suffix", ["npy", "csv"])
def test_embeddings_of_any_scale(assoc, scale, suffix):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(30, 48)) * scale
    probes = vectors[[7, 3]] + rng.normal(size=(2, 48)) * scale / 2
    for name, array in (("stored", vectors), ("probes", probes)):
        np.save(name, array)
        np.savetxt(f"{name}.csv", array, delimiter=",")
    assert assoc(f"train stored.{suffix} --model continuous").code == 0
    assert assoc(f"recall probes.{suffix} -o out.{suffix} --expect 8,4 --require 1").code == 0
    assert same(np.asarray(ac.read_patterns(f"out.{suffix}", shades=True)), vectors[[7, 3]])


def test_many_long_vectors_survive_zeros_noise_and_wild_values():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(150, 700))
    network, probes = ac.train(vectors, model="continuous"), vectors[:30].copy()
    probes[:10, 300:] = 0
    probes[10:20] += rng.normal(size=(10, 700))
    probes[20:] = np.where(
        rng.random((10, 700)) < 0.4, rng.normal(size=(10, 700)) * 1e4, probes[20:]
    )
    assert network.recall(probes, expect="1:30").rate == 1


def test_colour_arrays_are_read_from_files(assoc):
    np.savez("set.npz", X=photos(6), y=[0, 0, 0, 1, 1, 1])
    np.save("one.npy", torn(photo(4)))
    assert assoc("train set.npz --model continuous --format json").json["classes"] == 2
    (row,) = assoc("recall one.npy -o out.png --format json").json["results"]
    assert row["class"] == "1" and same(opened("out.png"), photo(4))


def test_16_bit_colour_is_read_at_8_bits_and_said(assoc):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    rows = b"".join(b"\0" + row.tobytes() for row in (photo(0).astype(int) * 257).astype(">u2"))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 32, 24, 16, 2, 0, 0, 0))
    body = chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + body)
    assert "read at 8 bits" in assoc("train a.png --model continuous").err
    assoc("recall -o out.png")
    assert same(opened("out.png"), photo(0))


def test_a_set_past_the_limit_is_refused_at_once():
    huge = np.broadcast_to(np.uint8(0), (200, 1500, 2000, 3))
    with pytest.raises(ac.AssocError, match="1 GB"):
        ac.train(huge, model="continuous")


def test_a_pixel_with_one_unknown_channel_cannot_be_stored():
    with pytest.raises(ac.AssocError, match="unknown values"):
        ac.train(np.where([0, 0, 1], np.nan, photos(2)), model="continuous")


def test_transparency_is_read_as_white_and_said(assoc):
    picture = np.dstack([photo(0), np.full((24, 32), 255, np.uint8)])
    picture[:5, :, 3] = 0
    save("a.png", picture)
    assert "transparent" in assoc("train a.png --model continuous").err
    assoc("recall -o out.png")
    assert (opened("out.png")[:5] == 255).all() and same(opened("out.png")[5:], photo(0)[5:])


# The published update


def ramsauer(stored, xi, beta):
    """One update and the energy before it, term by term as the paper has them."""
    terms = [math.exp(beta * sum(a * b for a, b in zip(x, xi, strict=True))) for x in stored]
    longest = max(sum(a * a for a in x) for x in stored)
    energy = -math.log(sum(terms)) / beta + sum(a * a for a in xi) / 2
    energy += math.log(len(stored)) / beta + longest / 2
    weights = np.array(terms) / sum(terms)
    return weights, weights @ stored, energy


@pytest.mark.parametrize("beta", [0.05, 0.4, 3])
def test_softmax_follows_the_paper(beta):
    rng = np.random.default_rng(1)
    stored, xi = rng.normal(size=(6, 9)), rng.normal(size=9)
    network = ac.train(stored, model="continuous", rule="softmax", beta=beta)
    once = network.recall(xi, max_steps=1)
    assert np.asarray(once.restored)[0] == pytest.approx(ramsauer(stored, xi, beta)[1], abs=1e-12)
    result = network.recall(xi)
    trace = result.trace()
    for state, energy in zip(trace.states, trace.energies, strict=True):
        assert state == pytest.approx(xi, abs=1e-9)
        _, xi, expected = ramsauer(stored, xi, beta)
        assert energy == pytest.approx(expected)
    assert (np.diff(trace.energies) < 1e-12).all()
    assert result.energies[0] == pytest.approx(trace.energies[-1])


def test_softmax_takes_pictures_centred_and_of_length_one():
    pictures = photos(3) / 255
    probe = torn(pictures[0])
    rows = np.array([each.ravel() - each.mean() for each in (*pictures, probe)])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    weights, _, _ = ramsauer(rows[:3], rows[3], 2)
    network = ac.train(pictures, model="continuous", rule="softmax", beta=2)
    (blend,) = network.recall(probe, max_steps=1).restored.pictures
    assert blend == pytest.approx(np.tensordot(weights, pictures, 1))


def test_pictures_blend_as_beta_falls(album):
    album("train photos --model continuous --rule softmax --beta 0.01")
    (row,) = album("recall --only wide -o blend.png --format json").json["results"]
    assert (row["outcome"], row["match"]) == ("spurious", None) and "25% " in row["mixture"]
    assert opened("blend.png").std() < 0.75 * ALBUM["wide"].std()
    rows = album("noise-sweep --beta 0.01,50 --gaussian 0 --format json").json["rows"]
    assert [row["rate"] for row in rows] == [0, 1]


# Corruption and scoring


def test_corruption_of_shades():
    grey = ac.Patterns.from_array(np.full((4, 20, 30, 3), 0.5), shades=True)
    speckled = np.asarray(ac.corrupt(grey, flips=100))
    assert ((speckled != 0.5).sum(axis=(1, 2)) == 100).all()
    assert {*map(tuple, speckled.reshape(-1, 3))} == {(0,) * 3, (0.5,) * 3, (1,) * 3}
    assert np.asarray(ac.corrupt(grey, gaussian=0.1)).std() == pytest.approx(0.1, rel=0.05)
    assert np.ptp(ac.corrupt(grey, gaussian=3).pictures) == 1
    assert np.isnan(ac.corrupt(grey, erase=0.25)).mean() == 0.25
    assert np.isnan(ac.corrupt(grey, cover=0.5)).all(axis=(2, 3)).mean() == 0.5
    noisy = np.asarray(ac.corrupt(np.full((4, 20, 30), 128, np.uint8), gaussian=0.1))
    assert noisy.dtype == np.uint8 and noisy.std() == pytest.approx(25.5, rel=0.05)


@pytest.mark.parametrize("rule", ["robust", "softmax"])
def test_a_mask_hides_a_decoy_and_clamp_fills_it_in(album, rule):
    album(f"train photos --model continuous --rule {rule}")
    probe, mask = ALBUM["wide"] // 2, np.full((60, 90), 255, np.uint8)
    probe[20:], mask[20:] = np.asarray(Image.fromarray(ALBUM["tall"]).resize((90, 60)))[20:], 0
    save("probe.png", probe)
    save("mask.png", mask)
    assert album("recall probe.png --expect tall --require 1").code == 0
    assert album("recall probe.png --mask mask.png --clamp -o out.png").code == 0
    expected = np.vstack([probe[:20], ALBUM["wide"][20:]])
    assert same(opened("out.png"), expected)
    result = ac.load("weights.npz").recall(probe, mask=mask == 0, clamp=True)
    assert result.matches == ["wide"] and same(result.restored.pictures[0], expected)


def test_a_stranger_is_rejected_and_a_blank_is_undecided():
    network = ac.train(photos(), model="continuous")
    assert network.recall([torn(photo(1)), photo(99)], reject=0.6).matches == ["2", None]
    assert set(network.recall(erase=1).outcomes) == {"undecided"}


@pytest.mark.parametrize("rule", ["robust", "softmax"])
def test_copies_and_classes(rule):
    pictures = photos(4)[[0, 1, 2, 3, 0]]
    assert ac.train(pictures, model="continuous", rule=rule).recall(noise=0.1).rate == 1
    network = ac.train(pictures, model="continuous", rule=rule, classes=[7, 7, 8, 8, 7])
    assert network.recall(pictures[[2, 0]], gaussian=0.1).classes == [8, 7]


# The experiments


def test_a_sweep_trains_the_weight_file_again_and_claims_no_ceiling(album):
    line = "noise-sweep --gaussian 0,0.3,50 --rule robust,softmax --trials 5"
    rows = album(f"{line} --format json").json["rows"]
    assert [row["rate"] == 1 for row in rows] == [True, True, False] * 2
    assert {row["ceiling"] for row in rows} == {None}
    assert "ceiling" not in album(line).out


def test_capacity():
    found = ac.capacity(photos(6), model="continuous", rule="softmax", beta=[0.01, 100], trials=1)
    assert [each.patterns for each in found.capacity] == [1, 6]
    assert ac.capacity(model="continuous", neurons=40, count=20, gaussian=0.1).rows[0].rate == 1


# Files and reports


def test_inspect_has_the_correlations_and_no_radius():
    found = ac.inspect(ac.train(photos(3), model="continuous"))
    assert found.overlaps == pytest.approx(np.corrcoef(photos(3).reshape(3, -1)), abs=1e-6)
    assert {(each.stable, each.radius) for each in found.patterns} == {(True, None)}


def test_pictures_are_added_to_a_weight_file(album):
    save("new.png", photo(9, 40, 40))
    added = album("train weights.npz photos/wide.png new.png --format json")
    assert added.json["patterns"] == 5 and "has them already: wide" in added.err
    assert album("patterns weights.npz -o all").code == 0
    assert same(opened("all/new.png"), photo(9, 40, 40))
    assert same(opened("all/deep.png"), ALBUM["deep"])


@pytest.mark.parametrize(
    "name", ["shapes", "types", "scale", "weights", "patterns_uint8", "patterns_uint16"]
)
@pytest.mark.parametrize("change", [lambda a: a[1:], np.zeros_like, lambda a: a.astype(str)])
def test_a_damaged_weight_file_is_never_a_crash(album, name, change):
    with np.load("weights.npz") as file:
        arrays = dict(file)
    changed = change(arrays[name])
    np.savez("weights.npz", **arrays | {name: changed})
    is_valid = changed.shape == arrays[name].shape and changed.dtype == arrays[name].dtype
    assert album("recall").code in ((0, 2) if is_valid or name == "types" else (2,))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("attractors", "on or off"),
        ("inspect --samples 5", "on or off"),
        ("recall --update async", "no meaning"),
        ("recall --temperature 1", "no meaning"),
        ("recall --reverse", "BAM"),
        ("recall --cut 0.1", "no links"),
        ("recall --explain", "--explain"),
        ("train weights.npz --explain", "--explain"),
        ("train photos", "--model continuous keeps"),
        ("recall --every 2", "--every"),
        ("recall --numbers", "--numbers"),
        ("recall --only wide -o out.jpg", "JPEG would change"),
        ("recall -o out.npy", "mixed sizes"),
        ("recall --format patterns", "cannot hold"),
        ("recall photos --cutoff 100", "shades are being kept"),
        ("train photos --model continuous --fit", "shades are being kept"),
        ("train photos --model continuous --beta 2", "softmax"),
        ("train weights.npz --model hopfield -o other.npz", "on or off"),
        ("patterns weights.npz --invert", "on or off"),
        ("noise-sweep --y ceiling", "no --y ceiling"),
        ("noise-sweep letters --rule hebb --gaussian 0.1", "is for shades"),
        ("capacity --gaussian 0.1", "is for shades"),
        ("capacity weights.npz --max-error 0.1", "no meaning"),
    ],
)
def test_what_has_no_meaning_is_refused(album, line, words):
    result = album(line)
    assert result.code == 2 and words in result.err


def test_cut_photographs_are_never_taken_for_shades(assoc):
    save("photos/a.png", photo(1))
    with pytest.raises(ac.AssocError, match="shades=True"):
        ac.train(ac.read_patterns("photos"), model="continuous")


def test_the_default_model_says_how_to_keep_shades_but_only_of_photographs(assoc):
    glyph = np.full((96, 96), 255, np.uint8)
    glyph[10:80, 21:37] = glyph[63:80, 21:75] = 0
    save("glyph.png", np.asarray(Image.fromarray(glyph).rotate(9, fillcolor=255).resize((20, 20))))
    save("photo.png", photo(1))
    assert "--model continuous" in assoc("train photo.png --rule hebb").out
    result = assoc("train glyph.png --rule hebb")
    assert result.code == 0 and "continuous" not in result.out + result.err


@pytest.mark.parametrize("kind", ["table", "json", "csv", "markdown", "latex"])
@pytest.mark.parametrize("rule", ["robust", "softmax --beta 5"])
def test_every_format_shows_a_trace(album, kind, rule):
    album(f"train photos --model continuous --rule {rule}")
    result = album(f"recall --cover 0.3 --only grey --trace --format {kind}")
    assert result.code == 0 and "grey" in result.out
    assert kind == "latex" or len(result.out) < 30_000


def test_numbers_are_given_on_request(assoc):
    assoc("train --state '0.5 2 -3' --state '4 1/4 1' --model continuous")
    result = assoc("recall --state '3.9 ? 1.1' --numbers --format json")
    assert json.loads(result.out)["results"][0]["state"] == [4, 0.25, 1]


@pytest.mark.parametrize(
    ("system", "code"), [("truecolor", "48;2;200;30;10"), ("256", "48;5;160"), (None, "##")]
)
def test_a_terminal_shows_the_real_colours(system, code, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    picture = np.full((1, 8, 8, 3), (200, 30, 10), np.uint8)
    result = ac.train(picture - (system == "256"), model="continuous").recall()
    console = Console(file=io.StringIO(), force_terminal=True, color_system=system, width=80)
    RecallReport(result).show(Page(console))
    assert code in console.file.getvalue().replace("*", "#")


@pytest.mark.slow
def test_figures_show_the_real_colours(album):
    picture = np.full((30, 30, 3), (200, 30, 10), np.uint8)
    save("red.png", picture)
    album("train weights.npz red.png")
    for name in ("figure.png", "film.gif"):
        assert album(f"recall --only red --cover 0.2 --plot {name}").code == 0
        with Image.open(name) as image:
            assert (np.asarray(image.convert("RGB")) == picture[0, 0]).all(axis=2).mean() > 0.02
    assert ac.load("weights.npz").patterns._repr_html_().startswith("<img")


def test_one_probe_with_an_axis_of_channels_is_not_read_as_a_stack_of_strips():
    greys = np.random.default_rng(0).integers(256, size=(5, 16, 20), dtype=np.uint8)
    network = ac.train(greys, model="continuous")
    assert network.recall(greys[3, ..., None]).matches == ["4"]
    with pytest.raises(ac.AssocError, match="leave out any alpha"):
        network.recall(np.dstack([greys[3]] * 4))


def test_a_sweep_of_shades_does_not_speak_of_flips():
    pictures = np.random.default_rng(0).random((3, 8, 8))
    sweep = ac.noise_sweep(ac.train(pictures, model="continuous"), noise=[0, 0.5], trials=2)
    assert sweep.plot().axes[0].get_xlabel() == "share of pixels set to black or white"
