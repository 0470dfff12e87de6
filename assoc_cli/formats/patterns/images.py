"""Image files, decoded into their pixels: grey or colour, and which of them are opaque."""

import io
import math
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from ...arrays import Mask, Numbers
from ...preparation import Pictures
from .source import Block, Source

MAX_PIXELS = 50_000_000

_BITS = 258  # the TIFF tag with the depth of each channel
_PHOTOMETRIC = 262
"""The TIFF tag that is 0 if white is zero. Pillow applies it only up to 8 bits."""

_WITH_FRAMES = ("GIF", "PNG", "TIFF", "WEBP")
"""The formats whose frames are pictures. In others they are layers, or previews."""


def read_image(data: bytes, source: Source) -> list[Block]:
    """Read each frame of an image of any kind that Pillow opens."""
    source.limit(math.prod(source.required or ()), MAX_PIXELS, "pixels in `shape=`")
    source.used |= {"cutoff"} if source.preparation.symbols else {"cutoff", "ink"}
    blocks = []
    problem = "it is damaged, or is no kind of image that Pillow reads"
    with source.parsing(problem, "Save it again as an 8-bit PNG."):
        for frame in _frames(data, source):
            pixels, opaque = _pixels(frame)
            opaque = None if opaque is None or opaque.all() else opaque[None]
            blocks.append(Block(Pictures(pixels[None], True, opaque), None, "image"))
    if source.preparation.shades and _is_cut_to_8_bits(data):
        source.note("its 16-bit colours were read at 8 bits. Only plain greys keep 16.")
    if len(blocks) > 1:
        source.note("each frame was read as a pattern.")
    return blocks


def _is_cut_to_8_bits(data: bytes) -> bool:
    """Tell whether it is a PNG or TIFF of 16 bits in several channels, which Pillow cannot hold."""
    if data.startswith(b"\x89PNG"):
        return data[24] == 16 and data[25] != 0  # the header's depth, and its kind of colour
    if not data.startswith((b"II*", b"MM\0")):
        return False
    image = Image.open(io.BytesIO(data))
    return getattr(image, "tag_v2", {}).get(_BITS, ())[1:2] == (16,)


def _frames(data: bytes, source: Source) -> Iterator[Image.Image]:
    """Yield each frame, upright. The limit on pixels is for all of them together."""
    Image.init()
    # Pillow hands EPS to another program to run.
    formats = ["PNG", *(name for name in Image.OPEN if name != "EPS")]
    try:
        image = Image.open(io.BytesIO(data), formats=formats)
    except Image.DecompressionBombError as error:
        raise source.error(f"over the limit of {MAX_PIXELS:,} pixels. Shrink it.") from error
    size = 0
    for frame in ImageSequence.Iterator(image) if image.format in _WITH_FRAMES else [image]:
        source.limit(size := size + frame.width * frame.height, MAX_PIXELS, "pixels")
        frame.load()
        ImageOps.exif_transpose(frame, in_place=True)
        yield frame


def _pixels(image: Image.Image) -> tuple[Numbers, Mask | None]:
    """Return grey or RGB bytes, or deeper greys as `uint16` or floats, and which are opaque."""
    if image.mode.startswith(("I", "F")):
        shades = np.asarray(image, np.float32)
        opaque = shades != image.info.get("transparency", np.nan)
        shades = np.where(np.isfinite(shades), shades, np.float32("nan"))
        if getattr(image, "tag_v2", {}).get(_PHOTOMETRIC) == 0:
            white = 65535 if image.mode.startswith("I") else np.nan_to_num(shades).max()
            shades = white - shades
        is_16_bit = image.mode.startswith("I") and 0 <= shades.min() <= shades.max() <= 65535
        return shades.astype(np.uint16) if is_16_bit else shades, opaque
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
