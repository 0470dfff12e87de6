"""Patterns drawn from a font. A glyph depends on the font and the shape, not on its neighbours."""

import io
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..arrays import Mask, Shape, as_cells
from ..errors import AssocError
from ..patterns import Patterns
from ..preparation import Pictures
from .files import read_bytes
from .patterns.parse import unzipped
from .patterns.source import Block, Source, excerpt

Box = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels, from the pen's place on the baseline."""

DEFAULT_SHAPE = (16, 12)
MAX_SIDE = 2048

_SIZE = 256
"""Scalable glyphs are drawn this large and then averaged down, so that they fill any shape."""

_NO_CHARACTER = "\uffff"
_BDF_CODE = re.compile(rb"^ENCODING +(\d{1,5})\s", re.MULTILINE)
_OTHER_CHARSET = re.compile(
    rb'(?mi)^CHARSET_REGISTRY(?! +"?(?:ISO10646|ISO8859"?\s+CHARSET_ENCODING +"?1\b))'
)


def render_text(
    text: str, *, font: str | Path | None = None, shape: Shape | None = None
) -> Patterns:
    """Draw a pattern for each character, named by it, centred and on a common baseline.

    Args:
        font: a TrueType, OpenType, BDF or PCF file. The default is Pillow's own font.
        shape: rows and columns. The default is 16x12, or a bitmap font's own size.
    """
    characters = unicodedata.normalize("NFC", text)
    if not characters.strip():
        raise AssocError("There is no text to draw. Give some characters, such as ABC.")
    source = Source(str(font) if font else "the default font")
    face = Font(unzipped(read_bytes(font), source) if font else None, source)
    glyphs = face.draw(characters, shape)
    patterns = Patterns.from_array(glyphs, names=list(characters))
    return replace(patterns, source=f"text in {source.where}")


def read_font(data: bytes, source: Source) -> list[Block]:
    """Read a bitmap font as a pattern file: a glyph for each of its printable characters."""
    font = Font(data, source)
    if not (characters := font.characters()):
        raise source.error("it has no glyphs under Unicode numbers. Give a Unicode font.")
    if len(characters) != data.count(b"\nSTARTCHAR"):
        source.note("left out any glyph that is blank, or is no printable Unicode character.")
    glyphs = as_cells(font.draw(characters, None if source.preparation.fit else source.wanted))
    named = zip(glyphs, characters, strict=True)
    return [Block(Pictures(glyph[None]), name, "image") for glyph, name in named]


class Font:
    """A scalable or bitmap font, as FreeType reads it."""

    def __init__(self, data: bytes | None, source: Source) -> None:
        self.source = source
        # FreeType draws one glyph for every character of a BDF font that names another character
        # set. Such a font is opened without that name, and only its ASCII is trusted.
        unnamed, is_other = _OTHER_CHARSET.subn(b"OTHER_REGISTRY", data or b"")
        is_other = is_other and unnamed.startswith(b"STARTFONT")
        data = unnamed if is_other else data
        self.face = self._open(data) if data is not None else ImageFont.load_default(_SIZE)
        self.size = int(getattr(self.face, "size", _SIZE))
        self.is_bitmap = self.size != _SIZE
        codes = map(int, _BDF_CODE.findall(unnamed))
        self.listed = {chr(code) for code in codes if code < 128 or not is_other}

    def characters(self) -> str:
        """List the characters that have ink."""
        candidates = sorted(self.listed) or map(chr, range(0x10000))
        return "".join(c for c in candidates if self._has(c) and self._ink_box(c))

    def draw(self, characters: str, shape: Shape | None) -> Mask:
        """Draw each character at this shape, or else at the font's usual one."""
        if not shape and self.is_bitmap:
            left, top, right, bottom = self._cell
            shape = bottom - top, right - left
        shape = shape or DEFAULT_SHAPE
        self.source.limit(max(shape), MAX_SIDE, "cells on a side")
        self.source.limit(len(characters) * shape[0] * shape[1])
        glyphs = {}
        for character in dict.fromkeys(characters):
            if character != " " and not (self._has(character) and self._ink_box(character)):
                raise self.source.error(
                    f"it has no glyph for {excerpt(character)}. Give a Unicode font that has one "
                    "with `font=`."
                )
            fits_unscaled = self.is_bitmap and self._zoom(shape) > 0
            glyphs[character] = (self._copied if fits_unscaled else self._scaled)(character, shape)
        return np.array([glyphs[character] for character in characters])

    def _open(self, data: bytes) -> ImageFont.FreeTypeFont:
        # Pillow opens a bitmap font only at its own size, and has no way to ask for that.
        for size in (_SIZE, *range(1, _SIZE)):
            with suppress(OSError):
                return ImageFont.truetype(
                    io.BytesIO(data), size, layout_engine=ImageFont.Layout.BASIC
                )
        raise self.source.error("not a font, or damaged. Give a .ttf, .otf, .bdf or .pcf file.")

    def _scaled(self, character: str, shape: Shape) -> Mask:
        """Scale a glyph so that capitals fill the shape. What would stick out is squeezed in."""
        rows, columns = shape
        box = self._ink_box(character) or (0, 0, 0, 0)
        below = rows // 7
        top = self._union("Hbdl")[1]
        frame = max(self._union(c)[2] - self._union(c)[0] for c in "HO")
        # In a wide shape, letters are stretched by no more than a third.
        width = max(frame, box[2] - box[0], -top * columns // (rows - below) * 3 // 4, 1)
        left = (box[0] + box[2] - width) // 2
        top, bottom = min(top, box[1], -1), max(box[3], -top * below // (rows - below))
        bands = [(top, 0, rows - below), (0, bottom, below)] if below else [(top, bottom, rows)]
        cover = np.vstack([
            np.asarray(part.resize((columns, height), Image.Resampling.BOX))
            for start, end, height in bands
            for part in [self._render(character, (left, start, left + width, max(end, start + 1)))]
        ])  # fmt: skip
        # A stroke that straddles two cells covers less than half of each, and must not vanish.
        return cover > 0.4 * cover.max()

    def _copied(self, character: str, shape: Shape) -> Mask:
        """Keep a bitmap glyph's own pixels, enlarged by a whole factor, cropped or padded."""
        zoom = self._zoom(shape)
        height, width = -(-shape[0] // zoom), -(-shape[1] // zoom)
        cell, capitals = self._cell, self._capitals
        box = self._ink_box(character) or capitals
        corner = []
        for axis, room in enumerate((width, height)):
            around = cell if room >= cell[axis + 2] - cell[axis] else capitals
            start = (around[axis] + around[axis + 2] - room + 1) // 2
            # A glyph that would stick out, as g may, is moved in as far as it can be.
            corner.append(min(max(start, box[axis + 2] - room), box[axis]))
        left, top = corner
        pixels = np.asarray(self._render(character, (left, top, left + width, top + height))) > 0
        return pixels.repeat(zoom, 0).repeat(zoom, 1)[: shape[0], : shape[1]]

    def _zoom(self, shape: Shape) -> int:
        """Find the whole factor to enlarge a bitmap font by, or 0 if its capitals do not fit."""
        cell, capitals = (
            min(shape[0] // max(bottom - top, 1), shape[1] // max(right - left, 1))
            for left, top, right, bottom in (self._cell, self._capitals)
        )
        return cell or min(capitals, 1)

    @cached_property
    def _capitals(self) -> Box:
        return self._union("HMW")

    @cached_property
    def _cell(self) -> Box:
        """The box of a bitmap font's line, as wide as its widest letters."""
        assert isinstance(self.face, ImageFont.FreeTypeFont)
        ascent, descent = self.face.getmetrics()
        boxes = [self._box(character) for character in sorted(self.listed)[:256] or "MW@m"]
        left, top, right, bottom = _enclosing(boxes)
        return left, min(top, -ascent), max(right, 1), max(bottom, descent)

    def _has(self, character: str) -> bool:
        if self.listed or not character.isprintable():
            return character in self.listed and character.isprintable()
        # The stand-in for a missing glyph is often the font's own question mark.
        tested = ">" if character == "?" else character
        return self._pixels(tested) != self._missing

    @cached_property
    def _missing(self) -> bytes:
        return self._pixels(_NO_CHARACTER)

    def _pixels(self, character: str) -> bytes:
        return self._render(character, self._box(character)).tobytes()

    def _union(self, characters: str) -> Box:
        """Find the box of these glyphs' ink, or make one up for a font that has none of them."""
        boxes = [box for character in characters if (box := self._ink_box(character))]
        return _enclosing(boxes or [(0, -self.size * 3 // 4, self.size * 3 // 4, 0)])

    def _ink_box(self, character: str) -> Box | None:
        x, y, _, _ = box = self._box(character)
        ink = self._render(character, box).getbbox()
        return (x + ink[0], y + ink[1], x + ink[2], y + ink[3]) if ink else None

    def _box(self, character: str) -> Box:
        with self.source.parsing("the font is damaged", "Give another."):
            left, top, right, bottom = map(int, self.face.getbbox(character, anchor="ls"))
        self.source.limit(max(right - left, bottom - top), MAX_SIDE, "pixels on a glyph's side")
        return left, top, right, bottom

    def _render(self, character: str, box: Box) -> Image.Image:
        canvas = Image.new("L", (box[2] - box[0], box[3] - box[1]))
        with self.source.parsing("the font is damaged", "Give another."):
            ImageDraw.Draw(canvas).text((-box[0], -box[1]), character, 255, self.face, anchor="ls")
        return canvas


def _enclosing(boxes: Iterable[Box]) -> Box:
    left, top, right, bottom = zip(*boxes, strict=True)
    return min(left), min(top), max(right), max(bottom)
