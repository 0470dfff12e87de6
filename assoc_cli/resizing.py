"""Resizing pictures, and choosing one shape at which grey and colour ones are compared."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from .arrays import Floats, Mask, Numbers, Shape, every_nth

# Speckles are salt-and-pepper noise: values of pure black or white, strewn over a picture.
FEWEST_SPECKLES = 0.05  # A smaller share of the values does no harm in an average.
SPECKLE_WEIGHT = 1e-3  # in an average; not 0, or pictures that differ only in them would be equal

PictureShape = tuple[int, int, int]
"""Rows, columns and channels."""


def resized_plane(plane: Numbers, shape: Shape, kernel: Literal["BOX", "BILINEAR"]) -> Floats:
    """Resize one channel as float32, averaging with one of Pillow's kernels."""
    from PIL import Image

    image = Image.fromarray(plane.astype(np.float32, copy=False))
    return np.asarray(image.resize(shape[::-1], Image.Resampling[kernel]))


def common_shape(
    shapes: Sequence[PictureShape], fewest: int, most: int, values: int
) -> PictureShape:
    """Choose one shape for pictures: their median, shrunk if need be.

    It has colour if any picture has. Vectors, which are one row of one channel, keep their length.

    Args:
        fewest, most: the pixels that a shape may be shrunk to, and that it may keep.
        values: between those, it shrinks until all the pictures together have this many values.
    """
    rows, columns, _ = (int(side) for side in np.median(shapes, axis=0))
    channels = max(shape[2] for shape in shapes)
    if rows == channels == 1:
        return rows, columns, channels
    pixels = min(most, max(values / (len(shapes) * channels), fewest))
    scale = min(math.sqrt(pixels / (rows * columns)), 1)
    rows, columns = (max(round(side * scale), min(side, 2)) for side in (rows, columns))
    return rows, columns, channels


def resized(pictures: Sequence[Numbers] | Numbers, shape: PictureShape) -> Numbers:
    """Stretch pictures to one shape, and stack them. Stored pictures and probes both go this way.

    Args:
        pictures: each (rows, columns, channels), as bytes, or as floats from 0 to 1 with NaN for
            unknown.

    Returns:
        The pictures as they are, if all have that shape and one type. Otherwise float32, in which
        a pixel is unknown only if all that it stands for were.
    """
    if all(picture.shape == shape and picture.dtype == pictures[0].dtype for picture in pictures):
        return np.asarray(pictures).reshape(-1, *shape)
    stack = np.empty((len(pictures), *shape), np.float32)
    for place, picture in zip(stack, pictures, strict=True):
        shades = np.divide(picture, 255 if picture.dtype == np.uint8 else 1, dtype=np.float32)
        if shades.shape[:2] != shape[:2]:
            shades = _averaged(shades, *shape[:2])
        place[:] = shades.mean(axis=2, keepdims=True) if shades.shape[2] > shape[2] else shades
    return stack


def _averaged(shades: Floats, rows: int, columns: int) -> Floats:
    """Resize by averaging, leaving out unknown values and speckles."""

    def means(picture: Numbers) -> Floats:
        planes = picture.transpose(2, 0, 1)
        return np.dstack([resized_plane(plane, (rows, columns), "BILINEAR") for plane in planes])

    known, pure = ~np.isnan(shades), (shades <= 0) | (shades >= 1)
    is_speckled = _are_speckles(shades, pure)
    if known.all() and not is_speckled:
        return means(shades)
    weights = np.where(pure & is_speckled, np.float32(SPECKLE_WEIGHT), known)
    with np.errstate(invalid="ignore"):  # 0 / 0 is unknown
        averages = means(np.where(known, shades, 0) * weights) / means(weights)
    if not is_speckled:
        return averages
    # A pixel made only of speckles stays pure black or white, so that the search can ignore it.
    return np.where(means(known & ~pure) == 0, averages.round(), averages)


def _are_speckles(shades: Floats, pure: Mask) -> bool:
    """Tell whether the `pure` black and white values are noise, and no part of the picture.

    Speckles follow a grey pixel about as often as they occur at all, whereas ink and paper lie in
    patches. They also differ from that pixel far more than a grey neighbour does, whereas Gaussian
    noise that was clipped does not.
    """
    some_rows = every_nth(len(shades), 64)
    shades, pure = shades[some_rows], pure[some_rows]
    steps = np.abs(np.diff(shades, axis=1))
    after_shade = ~pure[:, :-1] & ~np.isnan(steps)
    to_pure, to_shade = steps[after_shade & pure[:, 1:]], steps[after_shade & ~pure[:, 1:]]
    if not (len(to_pure) and len(to_shade)):
        return False
    share, overall = len(to_pure) / after_shade.sum(), pure.sum() / np.isfinite(shades).sum()
    return bool(
        share > max(FEWEST_SPECKLES, 0.6 * overall) and to_pure.mean() > 3 * to_shade.mean()
    )
