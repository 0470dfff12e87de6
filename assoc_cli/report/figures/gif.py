"""Recalls as an animated GIF of the size of a slide, drawn with Pillow alone."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ...formats.files import atomic_write
from ..bitmaps import ON, PAPER, TURNED_ON, Picture
from ..page import numbers
from ..pixels import OUTLINE, PALETTE, marks, outline, pixels
from ..recall.film import Film, before_and_after, pace
from ..recall.summary import outcome_words

Box = tuple[int, int, int, int]  # left, top, right and bottom

SLIDE = (1280, 720)
PICTURES: Box = (48, 170, 800, 610)
CHART: Box = (940, 190, 1232, 570)
GAP = 28
GREY, CAPTION = (150, 150, 150), (88, 88, 88)
TEXT, LINE, WHITE = (tuple(PALETTE[kind].tolist()) for kind in (ON, TURNED_ON, PAPER))


def animate(path: Path, films: Sequence[Film], headlines: Sequence[str], caption: str) -> None:
    """Write the films one after another, each with a pause at its start and at its end."""
    # One palette for all, with greys for the edges of letters, keeps the file small.
    palette = Image.new("P", (1, 1))
    greys = np.linspace(0, 248, 32).astype(np.uint8).repeat(3)
    palette.putpalette(PALETTE.tobytes() + bytes(OUTLINE) + greys.tobytes())
    frames, seconds = [], []
    for film, headline in zip(films, headlines, strict=True):
        slides = [
            slide.quantize(palette=palette, dither=Image.Dither.NONE)
            if film.result.network.space.is_discrete
            else slide.quantize(palette=slide.quantize())  # dithered, in its own best colours
            for slide in _slides(film, headline, caption)
        ]
        frames += slides
        seconds += pace(len(slides))
    with atomic_write(path) as file:
        durations = [round(1000 * each) for each in seconds]
        frames[0].save(
            file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
        )


def _slides(film: Film, headline: str, caption: str) -> Iterator[Image.Image]:
    result = film.result
    stored, probe, end = before_and_after(result, film.probe)
    *fixed, _ = panels = [each for each in (stored, probe, end) if each]
    *places, moving = _places(len(panels), *pixels(end).shape[:2])
    name = result.probes.names[film.probe]
    if not (headline.isascii() and headline.isprintable()):  # Pillow's own font has no more
        name = f"Probe {film.probe + 1}"
        (outcome,) = outcome_words(result, [film.probe])
        outcome = outcome if outcome.isascii() and outcome.isprintable() else "at its end"
        headline = f"{name}: {outcome}"
    background, pictures = Image.new("RGB", SLIDE, WHITE), film.pictures()
    for picture, place in zip(fixed, places, strict=True):
        _draw_picture(background, picture, place)
    _draw_legend(ImageDraw.Draw(background), pictures)
    ImageDraw.Draw(background).text((PICTURES[0], 88), caption[:120], CAPTION, _font(20))
    points = _draw_axes(ImageDraw.Draw(background), film)
    quantity, values = film.curve()
    for frame, (picture, value) in enumerate(
        zip([*pictures, end], numbers([*values.tolist(), values[-1]]), strict=True)
    ):
        slide = background.copy()
        draw = ImageDraw.Draw(slide)
        words = headline if picture is end else f"{name[:30]}: {film.caption(frame)}"
        draw.text((PICTURES[0], 30), words, TEXT, _font(min(44, 2200 // len(words) + 1)))
        _draw_picture(slide, picture._replace(title="state"), moving)
        draw.text((CHART[0], PICTURES[1] - 10), f"{quantity} {value}", TEXT, _font(30), "ld")
        draw.line(points[: frame + 1], LINE, 5, "curve")
        x, y = points[: frame + 1][-1]
        draw.ellipse((x - 9, y - 9, x + 9, y + 9), LINE)
        yield slide


def _places(count: int, tall: int, wide: int) -> list[Box]:
    """Lay pictures out in a row, or in a column if they come out larger that way."""
    left, top, right, bottom = PICTURES
    across, down = (right - left + GAP) // count, (bottom - top + 2 * GAP) // count
    in_row = min((across - GAP) / wide, (bottom - top) / tall)
    in_column = min((right - left) / wide, (down - 2 * GAP) / tall)
    zoom = max(in_row, in_column)
    zoom = int(zoom) if zoom >= 2 else zoom
    dx, dy = (across, 0) if in_row >= in_column else (0, down)
    width, height = max(int(wide * zoom), 1), max(int(tall * zoom), 1)
    corners = [(left + at * dx, top + at * dy) for at in range(count)]
    return [(x, y, x + width, y + height) for x, y in corners]


def _draw_picture(slide: Image.Image, picture: Picture, place: Box) -> None:
    left, top, right, bottom = place
    image, draw = pixels(picture), ImageDraw.Draw(slide)
    size = (right - left, bottom - top)
    method = Image.Resampling.NEAREST if picture.colours is None else Image.Resampling.BOX
    slide.paste(Image.fromarray(image).resize(size, method), place)
    draw.text((left, top - 10), picture.title, TEXT, _font(30), "ld")
    if box := outline(picture):
        corners = np.array(box) * size[0] / image.shape[1] + (left - 3, top - 3, left + 2, top + 2)
        draw.rectangle(corners.tolist(), outline=OUTLINE, width=4)


def _draw_legend(draw: ImageDraw.ImageDraw, pictures: Sequence[Picture]) -> None:
    filled = [(words, colour, None) for words, colour in marks(pictures).items()]
    is_framed = any(each.neuron is not None for each in pictures)
    framed = [("just updated", None, OUTLINE)] if is_framed else []
    left = PICTURES[0]
    for words, fill, border in [*filled, *framed]:
        draw.rectangle((left, 654, left + 26, 680), fill, border or fill, 4)
        draw.text((left + 38, 667), words, TEXT, _font(24), "lm")
        left += 70 + int(draw.textlength(words, _font(24)))


def _draw_axes(draw: ImageDraw.ImageDraw, film: Film) -> list[tuple[float, float]]:
    """Draw axes that hold the whole run, and return each frame's point on them."""
    left, top, right, bottom = CHART
    times, values = film.times, film.curve().values
    low, high = float(values.min()), float(values.max())
    draw.line([(left, top), (left, bottom), (right, bottom)], GREY, 2)
    xs = left + (right - left) * times / max(times[-1], 1)
    ys = bottom - 16 - (bottom - top - 16) * (values - low) / (high - low or 1)
    for y, label in zip((ys.min(), ys.max()), numbers([high, low]), strict=True):
        draw.text((left - 14, y), label, TEXT, _font(24), "rm")
    for x, label in ((left, "0"), ((left + right) / 2, film.unit), (xs[-1], f"{times[-1]:,}")):
        draw.text((x, bottom + 10), label, TEXT, _font(24), "ma")
    return list(zip(xs.tolist(), ys.tolist(), strict=True))


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
