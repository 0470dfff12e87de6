"""Images as patterns: dark is on, as on paper."""

import io
import warnings

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from ...errors import AssocError
from ...patterns import Patterns, shape_text
from .reading import Reading

MAX_PIXELS = 50_000_000

_INKS = {"black": False, "dark": False, "white": True, "light": True}


def is_image_suffix(suffix: str) -> bool:
    return Image.registered_extensions().get(suffix) in Image.OPEN


def read_image(data: bytes, reading: Reading) -> Patterns:
    if reading.ink and reading.ink not in _INKS:
        raise reading.error("for an image, --ink is black or white.")
    image = _decoded(data, reading)
    light = _lightness(image)
    if (image.format == "XBM") != _INKS[reading.ink or "black"]:
        # Pillow shows an XBM's ink as white.
        light = ImageOps.invert(light)
    if light.getcolors(2) is None:
        reading.note("its shades were split into on and off halfway from darkest to lightest.")
    if reading.shape and reading.shape != (light.height, light.width):
        reading.limit(reading.shape[0] * reading.shape[1], MAX_PIXELS, "pixels in --shape")
        reading.note(f"resized from {shape_text(light.size[::-1])} to {shape_text(reading.shape)}.")
        light = light.resize(reading.shape[::-1], Image.Resampling.BOX)
    shades = np.asarray(light)
    darkest, lightest = int(shades.min()), int(shades.max())
    on = shades < ((darkest + lightest) / 2 if darkest < lightest else 128)
    border = np.concatenate([on[0], on[-1], on[:, 0], on[:, -1]])
    if not reading.ink and border.mean() > 0.9 and on.mean() > 0.5:
        reading.note("the dark background was read as on. For a light drawing, give --ink white.")
    return Patterns.from_array(on[np.newaxis], names=[reading.stem] if reading.stem else None)


def image_bytes(on: NDArray[np.bool_], suffix: str) -> bytes:
    """A bitmap as black on white, a pixel to a cell."""
    file = io.BytesIO()
    Image.fromarray(~on).save(file, Image.registered_extensions()[suffix])
    return file.getvalue()


def _decoded(data: bytes, reading: Reading) -> Image.Image:
    Image.init()
    # Pillow hands EPS to another program to run.
    formats = [name for name in Image.OPEN if name != "EPS"]
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=formats)
            reading.limit(image.width * image.height, MAX_PIXELS, "pixels")
            if getattr(image, "is_animated", False):
                reading.note("only the first of its frames was read.")
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
    except AssocError:
        raise
    except Image.DecompressionBombError as error:
        raise reading.error(f"over the limit of {MAX_PIXELS:,} pixels. Make it smaller.") from error
    except Exception as error:  # Each of Pillow's decoders has its own ways to fail.
        raise reading.error("not an image, or damaged. Save it again as PNG.") from error
    return image


def _lightness(image: Image.Image) -> Image.Image:
    """The image in 256 greys, on white paper where it is transparent."""
    if image.mode.startswith(("I", "F")):
        # Converting deep greys directly would clip them all to white.
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0).clip(0)
        return Image.fromarray((values / (values.max() or 1) * 255).astype(np.uint8))
    if not image.has_transparency_data:
        return image.getchannel(0) if image.mode == "LAB" else image.convert("L")
    grey, alpha = image.convert("RGBA").convert("LA").split()
    opacity = np.asarray(alpha)
    seen = np.asarray(grey)[opacity > 127]
    if seen.size and opacity.min() < 128 and np.ptp(seen) < 64:
        # One colour on nothing is a drawing whatever the colour, even white.
        return ImageOps.invert(alpha)
    return Image.composite(grey, Image.new("L", image.size, 255), alpha)
