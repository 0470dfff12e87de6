"""Draws docs/photographs.png: real recalls of the photographs that scikit-image ships."""

from importlib import import_module
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

import assoc_cli as assoc

from .photographs import half, speckled

NAMES = "astronaut", "chelsea", "coffee", "rocket"
SIDE, GAP, LEFT, TOP = 168, 10, 100, 34
OUTPUT = Path(__file__).parents[1] / "docs" / "photographs.png"


def main() -> None:
    data, rng = import_module("skimage.data"), np.random.default_rng(0)
    squares = [ImageOps.fit(Image.fromarray(getattr(data, n)()), (SIDE, SIDE)) for n in NAMES]
    network = assoc.train(np.array(squares), model="continuous")
    astronaut, cat, coffee, rocket = np.array(squares)[:, None] / 255
    probes = {
        "half black": half(astronaut, 0),
        "70% salt and pepper": speckled(cat, 0.7, [0, 1], rng),
        "Gaussian noise of 1": rng.normal(coffee, 1).clip(0, 1),
        "80% of pixels black": speckled(rocket, 0.8, [0], rng),
        "shifted, dim, painted": half(0.6 * np.roll(cat, (8, 8), (1, 2)), 0.5, "left"),
    }
    shown = np.rint(255 * np.vstack([*probes.values()])).astype(np.uint8)
    restored = network.recall(shown).restored.pictures

    step = SIDE + GAP
    sheet = Image.new("RGB", (LEFT + len(probes) * step, TOP + 2 * step), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(17)
    for row, (label, pictures) in enumerate({"probe": shown, "restored": restored}.items()):
        draw.text((LEFT - 14, TOP + row * step + SIDE // 2), label, "black", font, "rm")
        for column, picture in enumerate(pictures):
            sheet.paste(Image.fromarray(picture), (LEFT + column * step, TOP + row * step))
    for column, title in enumerate(probes):
        draw.text((LEFT + column * step + SIDE // 2, TOP - 9), title, "black", font, "ms")
    sheet.save(OUTPUT, optimize=True)


if __name__ == "__main__":
    main()
