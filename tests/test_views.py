"""The search for damaged grey and colour pictures, and for real vectors."""

import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist

from assoc_cli.arrays import NONE
from assoc_cli.nearest.views import PictureIndex, working_shape
from assoc_cli.resizing import resized
from assoc_cli.threads import on_one_core


def as_bytes(shades):
    return np.rint(255 * np.clip(shades, 0, 1)).astype(np.uint8)


def scenes(count, rows=32, columns=32, channels=3, seed=0):
    """Pictures with broad shapes and fine grain, as photographs have."""
    rng = np.random.default_rng(seed)
    shades = rng.uniform(0.35, 0.65, (count, 1, 1, channels))
    for width, strength in ((min(rows, columns) / 8, 0.15), (1, 0.05)):
        noise = rng.normal(size=(count, rows, columns, channels))
        layer = gaussian_filter(noise, (0, width, width, 1))
        shades = shades + strength * layer / layer.std()
    return as_bytes(shades)


def half(x, paint):
    return np.where(np.arange(x.shape[1])[:, None, None] < x.shape[1] // 2, x, paint)


def speckled(x, share, shades, rng):
    pixels = (*x.shape[:3], 1)
    return np.where(rng.random(pixels) < share, rng.choice(shades, pixels), x)


def as_jpeg(x):
    files = [io.BytesIO() for _ in x]
    for picture, file in zip(as_bytes(x), files, strict=True):
        Image.fromarray(picture.squeeze()).save(file, "JPEG", quality=30)
    return np.array([np.atleast_3d(Image.open(file)) for file in files]) / 255


DAMAGES = {
    "half black": lambda x, rng: half(x, 0),
    "half white": lambda x, rng: half(x, 1),
    "half grey": lambda x, rng: half(x, 0.5),
    "half foreign": lambda x, rng: half(x, x[:, ::-1, ::-1]),
    "mostly black": lambda x, rng: speckled(x, 0.8, [0], rng),
    "salt and pepper": lambda x, rng: speckled(x, 0.7, [0, 1], rng),
    "darker": lambda x, rng: 0.3 * x,
    "gamma": lambda x, rng: x**0.4,
    "light noise": lambda x, rng: rng.normal(x, 0.05),
    "heavy noise": lambda x, rng: rng.normal(x, 0.5),
    "half black and noise": lambda x, rng: rng.normal(half(x, 0), 0.2),
    "half black and JPEG": lambda x, rng: as_jpeg(half(x, 0)),
    "blur": lambda x, rng: gaussian_filter(x, (0, 1.5, 1.5, 0)),
    "shift": lambda x, rng: np.roll(x, (x.shape[1] // 16, -(x.shape[2] // 20)), (1, 2)),
}


def damaged(pictures, name):
    return as_bytes(DAMAGES[name](pictures / 255, np.random.default_rng(1)))


@pytest.fixture(scope="module", params=[(150, 32, 32, 3), (3, 37, 50, 1)], ids=["many", "few"])
def index(request):
    return PictureIndex(scenes(*request.param))


@pytest.mark.parametrize("name", DAMAGES)
def test_a_damaged_picture_comes_back(index, name):
    probes = damaged(index.stored[:8], name)
    found = index.find(probes)
    assert found.position.tolist() == list(range(len(probes)))
    assert (found.rival == NONE).all()
    assert found.shift.any() == (name == "shift")


def share_found(stored, probes):
    return (PictureIndex(stored).find(as_bytes(probes)).position == np.arange(len(probes))).mean()


@pytest.mark.parametrize("hidden", [np.s_[:, 12:], np.s_[:, :, :12]], ids=["lower", "left"])
@pytest.mark.parametrize("paint", [0, 1])
def test_the_edge_of_noisy_paint_is_not_taken_for_an_edge_of_the_picture(hidden, paint):
    stored = scenes(600, 25, 25, 1) // 2 + 64
    stored[300:] = as_bytes(scenes(300, 25, 25, 1, seed=1) / 255 * 3 - 1)  # bold rivals
    probes = stored[:30] / 255
    probes[hidden] = paint
    assert share_found(stored, np.random.default_rng(0).normal(probes, 0.2)) >= 0.8


def test_dark_pictures_under_clipped_noise_do_as_well_as_by_manhattan_distance():
    stored = as_bytes((scenes(200) / 255 - 0.3) * 0.35)
    probes = np.random.default_rng(0).normal(stored[:60] / 255, 0.5).clip(0, 1)
    distances = cdist(probes.reshape(60, -1), stored.reshape(200, -1) / 255, "cityblock")
    assert share_found(stored, probes) >= (distances.argmin(axis=1) == np.arange(60)).mean()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["half foreign", "half black and JPEG", "gamma", "light noise"])
def test_pictures_of_8x8_come_back(name):
    stored = as_bytes(scenes(300, 8, 8, 1) / 255 * 2 - 0.5)
    assert share_found(stored, damaged(stored[:30], name) / 255) >= 0.95


def test_a_strong_gamma_is_undone_in_small_drawings():
    stored = as_bytes(scenes(1, 8, 8, 1) / 255 * 4 - 2 + scenes(500, 8, 8, 1, seed=1) / 255 - 0.4)
    assert share_found(stored, (stored[:30] / 255) ** 4) >= 0.95


def test_a_darker_noisy_face_is_not_taken_for_a_darker_face():
    rng = np.random.default_rng(0)
    layout, own = scenes(1, 48, 40, 1) / 255, scenes(300, 48, 40, 1, seed=1) / 255 - 0.5
    stored = as_bytes((layout + 0.25 * own) * rng.uniform(0.8, 1.2, (300, 1, 1, 1)))
    assert share_found(stored, rng.normal(0.85 * stored[:40] / 255, 0.1)) >= 0.95


def test_a_normalised_probe_finds_its_vector_at_any_scale():
    stored = 1e9 * np.random.default_rng(0).normal(size=(50, 1, 64, 1))
    probes = stored / np.linalg.norm(stored, axis=2, keepdims=True)
    assert PictureIndex(stored).find(probes).position.tolist() == list(range(50))


def test_the_shift_is_reported(index):
    shifts = [[down, right] for down in (-2, 0, 1) for right in (-1, 0, 2)]
    found = index.find(np.array([np.roll(index.stored[2], by, (0, 1)) for by in shifts]))
    assert (found.position == 2).all()
    assert found.shift.tolist() == shifts


def test_unknown_pixels_have_no_say(index):
    shades = (index.stored[:3] / 255).astype(np.float32)
    sparse = speckled(shades, 0.97, [np.nan], np.random.default_rng(0))
    probes = np.vstack([half(shades, np.nan), sparse, np.nan * shades[:1]]).astype(np.float32)
    assert index.find(probes).position.tolist() == [0, 1, 2, 0, 1, 2, NONE]


def test_an_answer_depends_on_neither_the_batch_nor_the_cores():
    stored = scenes(120, 16, 16)
    rng = np.random.default_rng(0)
    strangers = scenes(40, 16, 16, seed=5) / 255  # Their answers hang on small differences.
    probes = np.vstack([strangers, rng.normal(stored[:40] / 255, 0.15), half(strangers, np.nan)])
    probes = rng.permutation(probes.clip(0, 1).astype(np.float32))
    index = PictureIndex(stored)
    together = np.column_stack(index.find(probes))
    alone = [np.column_stack(on_one_core(index.find, probe[None])) for probe in probes[::3]]
    assert np.array_equal(together[::3], np.vstack(alone))


def twins(rivals):
    """Variants of one picture, flat and nearly blank pictures, and then some unrelated ones."""
    (scene,) = scenes(1) // 2 + 40
    dotted = np.repeat([scene, 0 * scene, 0 * scene + 255], 8, axis=0)
    dotted[np.arange(24), np.arange(24), 5, 0] ^= 1
    flat = [np.full_like(scene, shade) for shade in (0, 1, 128, 254, 255)]
    tones = [scene, scene + 30, scene // 2, scene[..., ::-1]]
    return np.vstack([tones, flat, dotted, scenes(rivals + 1, seed=3)])


@pytest.mark.parametrize("rivals", [0, 110])
@pytest.mark.parametrize("stored_as", [np.uint8, np.float32])
@pytest.mark.parametrize("given_as", [np.uint8, np.float32])
def test_a_stored_picture_gives_itself_among_twins(rivals, stored_as, given_as):
    pictures = twins(rivals)
    forms = {np.uint8: pictures, np.float32: pictures / np.float32(255)}
    found = PictureIndex(forms[stored_as]).find(forms[given_as])
    assert found.position.tolist() == list(range(len(pictures)))
    assert (found.rival == NONE).all()


@pytest.mark.parametrize("rivals", [0, 110])
@pytest.mark.parametrize(
    "name", ["half black", "salt and pepper", "light noise", "half black and JPEG", "shift"]
)
def test_twins_in_brightness_or_colour_are_told_apart_after_damage(rivals, name):
    stored = np.delete(twins(rivals), slice(9, 17), axis=0)
    assert PictureIndex(stored).find(damaged(stored[:4], name)).position.tolist() == [0, 1, 2, 3]


def test_duplicates_count_as_the_first_of_them():
    stored = scenes(3)[[0, 1, 0, 2, 1]]
    index = PictureIndex(stored)
    assert index.originals.tolist() == [0, 1, 0, 3, 1]
    for probes in (stored, damaged(stored, "half black")):
        found = index.find(probes)
        assert found.position.tolist() == [0, 1, 0, 3, 1]
        assert (found.rival == NONE).all()


@pytest.mark.parametrize("count", [4, 120])
def test_pictures_that_differ_only_where_the_probe_is_unknown_tie(count):
    stored = scenes(count)
    stored[3, :16] = stored[1, :16]
    found = PictureIndex(stored).find(half(stored[2:4] / np.float32(255), np.nan))
    assert found.position.tolist() == [2, 1]
    assert found.rival.tolist() == [NONE, 3]


@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (1, 1, 3), (1, 9, 3), (9, 1, 1), (2, 2, 1), (8, 8, 1), (9, 200, 3)]
)
@pytest.mark.parametrize("count", [1, 2, 110])
def test_any_shape_and_count_works(shape, count):
    stored = np.random.default_rng(0).integers(20, 230, (count, *shape), np.uint8)
    stored.reshape(count, -1)[:, 0] = 10 + 2 * np.arange(count)
    scale = 1 if shape == (1, 1, 1) else 255
    probes = ((stored[:2] + 0.2) / scale).astype(np.float32)
    index = PictureIndex(stored)
    assert index.find(probes).position.tolist() == list(range(len(probes)))
    assert index.find(probes[:0]).shift.shape == (0, 2)


def test_probes_of_another_shape_are_refused():
    with pytest.raises(ValueError, match="32, 31, 3"):
        PictureIndex(scenes(2)).find(scenes(1, 32, 31))


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_vectors_of_any_scale_come_back(scale):
    rng = np.random.default_rng(0)
    stored = rng.normal(size=(200, 1, 100, 1))
    x, left = stored[:5], np.arange(100)[:, None] < 50
    probes = [rng.normal(x, 0.7), 1000 * x, x / 1000, x * left, np.where(left, x, np.nan)]
    probes.append(np.where(rng.random(x.shape) < 0.2, 50, x))
    index = PictureIndex((scale * stored).astype(np.float32))
    found = index.find((scale * np.vstack(probes)).astype(np.float32))
    assert found.position.tolist() == list(range(5)) * len(probes)
    assert not found.shift.any()


def test_under_strong_noise_it_is_about_as_good_as_the_best_distance():
    stored = scenes(100, 20, 20, 1)
    probes = as_bytes(np.random.default_rng(0).normal(stored / 255, 1))
    rates = [
        np.mean(
            cdist(probes.reshape(100, -1), stored.reshape(100, -1), name).argmin(1) == range(100)
        )
        for name in ("cosine", "euclidean", "cityblock")
    ]
    assert 0.3 < max(rates) < 1
    assert np.mean(PictureIndex(stored).find(probes).position == range(100)) > max(rates) - 0.05


def test_a_small_job_does_not_load_numba():
    code = """
import sys, numpy as np
from assoc_cli.nearest.views import PictureIndex
stored = np.random.default_rng(0).integers(0, 256, (200, 32, 32, 3), np.uint8)
assert PictureIndex(stored).find(np.roll(stored[:5], 1, 1)).position.tolist() == [0, 1, 2, 3, 4]
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        ([(32, 32, 3)] * 50_000, (32, 32, 3)),
        ([(500, 500, 3)] * 50_000, (32, 32, 3)),
        ([(1500, 2000, 3)], (55, 74, 3)),
        ([(20, 30, 1), (24, 36, 3), (900, 900, 1)], (24, 36, 3)),
        ([(1, 10_000, 1)] * 2, (1, 10_000, 1)),
        ([(2, 80_000, 1)], (2, 12_800, 1)),
    ],
)
def test_the_working_shape(shapes, expected):
    assert working_shape(shapes) == expected


@pytest.fixture(scope="module")
def large():
    """Pictures of mixed sizes, of which two differ only in one pixel."""
    sizes = (400, 300), (250, 330), (180, 180)
    sources = *scenes(2, 48, 48), scenes(1, 48, 48, 1, seed=1)[0, ..., 0]
    pictures = [
        np.atleast_3d(Image.fromarray(source).resize(size)).copy()
        for source, size in zip(sources, sizes, strict=True)
    ]
    pictures.append(pictures[0].copy())
    pictures[3][100, 100] += 1
    shape = working_shape([picture.shape for picture in pictures])
    return pictures, shape, PictureIndex(resized(pictures, shape))


def test_large_pictures_give_themselves(large):
    pictures, shape, index = large
    assert [index.find(resized([x], shape)).position[0] for x in pictures] == [0, 1, 2, 3]


@pytest.mark.parametrize("name", DAMAGES)
def test_large_pictures_of_mixed_sizes_come_back(large, name):
    pictures, shape, index = large
    probes = resized([damaged(picture[None], name)[0] for picture in pictures[:3]], shape)
    assert (index.find(probes).position % 3).tolist() == [0, 1, 2]


@pytest.mark.parametrize("shades", [[0], [0, 1], [np.nan]])
def test_shrinking_does_not_blend_in_speckles_or_unknown_pixels(large, shades):
    pictures, shape, index = large
    probe = speckled(pictures[0][None] / 255, 0.7, shades, np.random.default_rng(0))
    assert np.abs(resized(probe, shape)[0] - index.stored[0]).mean() < 0.01


def test_shrinking_keeps_the_black_and_white_of_a_drawing_and_what_is_hidden():
    drawing = np.ones((200, 200, 1), np.float32)
    drawing[:, ::10], drawing[:, 1::10], drawing[100:] = 0, 0.5, np.nan
    (small,) = resized([drawing], (20, 20, 1))
    assert np.allclose(small[:10, 1:-1], 0.85, atol=0.01)
    assert np.isnan(small[11:]).all()
