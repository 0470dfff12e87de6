"""Image files, decoded into their pixels: grey or colour, and which of them are opaque."""

import io
import math

import numpy as np
from PIL import Image, ImageOps

from ...arrays import Mask, Numbers
from ...preparation import Pictures
from .source import Block, Source

MAX_PIXELS = 50_000_000

_PHOTOMETRIC = 262
"""The TIFF tag that is 0 if white is zero. Pillow applies it only up to 8 bits."""


def read_image(data: bytes, source: Source) -> list[Block]:
    """Read an image of any kind that Pillow opens."""
    source.limit(math.prod(source.required or ()), MAX_PIXELS, "pixels in `shape=`")
    source.used |= {"cutoff"} if source.preparation.symbols else {"cutoff", "ink"}
    pixels, opaque = _pixels(_decoded(data, source))
    opaque = None if opaque is None or opaque.all() else opaque[None]
    return [Block(Pictures(pixels[None], is_image=True, opaque=opaque), None, "image")]


def _decoded(data: bytes, source: Source) -> Image.Image:
    Image.init()
    # Pillow hands EPS to another program to run.
    formats = ["PNG", *(name for name in Image.OPEN if name != "EPS")]
    with source.parsing("not an image, or damaged", "Save it again as PNG."):
        try:
            image = Image.open(io.BytesIO(data), formats=formats)
        except Image.DecompressionBombError as error:
            raise source.error(f"over the limit of {MAX_PIXELS:,} pixels. Shrink it.") from error
        source.limit(image.width * image.height, MAX_PIXELS, "pixels")
        if getattr(image, "is_animated", False):
            source.note("only the first frame was read.")
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
    return image


def _pixels(image: Image.Image) -> tuple[Numbers, Mask | None]:
    """Return grey or RGB bytes, or floats for greys of over 8 bits, and where they are opaque."""
    if image.mode.startswith(("I", "F")):
        shades = np.asarray(image, np.float32)
        opaque = shades != image.info.get("transparency", np.nan)
        shades = np.where(np.isfinite(shades), shades, np.float32("nan"))
        if getattr(image, "tag_v2", {}).get(_PHOTOMETRIC) == 0:
            white = 65535 if image.mode.startswith("I") else np.nan_to_num(shades).max()
            shades = white - shades
        return shades, opaque
    if image.mode in ("1", "L", "RGB") and not image.has_transparency_data:
        pixels = np.asarray(image.convert("L") if image.mode == "1" else image)
        return 255 - pixels if image.format == "XBM" else pixels, None  # whose ink Pillow whitens
    if image.mode == "RGB" and max(key := image.info.get("transparency", [0])) > 255:
        # Pillow cuts 16-bit colours to 8 bits, but not the colour that stands for transparent.
        image.info["transparency"] = tuple(part >> 8 for part in key)
    image = image.getchannel(0) if image.mode == "LAB" else image
    rgba = image.convert("RGBA")
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    return np.asarray(rgba.convert(mode)), np.asarray(rgba.getchannel("A")) > 127
