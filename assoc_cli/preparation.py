"""How pictures become cells: resize, cut the shades into on and off, and fit.

A parser only gives numbers, as `Pictures`. One `Preparation` turns those into cells. The patterns
keep it, and so does their weight file, so that every probe is prepared as they were.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from .arrays import Cells, Floats, Mask, Numbers, Shape, as_cells
from .errors import AssocError

Cutoff = float | Literal["mean"]

_DARK, _LIGHT = ("black", "dark"), ("white", "light")
_MID_GREY = 127.5


@dataclass(frozen=True, eq=False)
class Pictures:
    """Pictures of one size as a file holds them, with their shades and colours.

    Attributes:
        values: (count, rows, columns), with a last axis of 3 for colour. Bytes and floats are
            shades, with NaN for unknown. `int8` values are cells already, as a drawing's are.
        is_image: whether they are pixels, of which dark is on. In a table, a high number is on.
        opaque: (count, rows, columns), if an image has transparent pixels.
    """

    values: Numbers
    is_image: bool = False
    opaque: Mask | None = None

    @property
    def shape(self) -> Shape:
        """The rows and columns of each."""
        return self.values.shape[1], self.values.shape[2]

    def __len__(self) -> int:
        return len(self.values)

    def folded(self, shape: Shape) -> Self:
        """Fold each vector into rows, if it has as many values as `shape` has cells."""
        if 1 not in self.shape or math.prod(self.shape) != math.prod(shape):
            return self
        values = self.values.reshape(-1, *shape, *self.values.shape[3:])
        opaque = None if self.opaque is None else self.opaque.reshape(-1, *shape)
        return replace(self, values=values, opaque=opaque)


@dataclass(frozen=True)
class Preparation:
    """What is done to a picture to make a pattern of it.

    Attributes:
        shape: the rows and columns that images are resized to, and that tables are cut into.
        fit: whether to crop each picture to its ink, and scale that into the shape instead.
        cutoff: the shade that divides on from off, or 'mean' for each picture's own mean.
        ink: what is on: 'black' or 'white' among shades, and else the symbols or the number.
    """

    shape: Shape | None = None
    fit: bool = False
    cutoff: Cutoff | None = None
    ink: str | None = None

    def __post_init__(self) -> None:
        ink, cutoff = self.ink, self.cutoff
        if ink is not None and (not ink or "?" in ink or any(map(str.isspace, ink))):
            raise AssocError("`ink=` takes the characters that mean on, without spaces or ?.")
        if self.shape and min(self.shape) < 1:
            raise AssocError("A shape has at least one row and one column, such as 10x7.")
        is_number = isinstance(cutoff, Real) and math.isfinite(cutoff)
        if not is_number and cutoff not in (None, "mean"):
            raise AssocError(f'`cutoff=` takes a number, or `cutoff="mean"`, not {cutoff}.')

    @property
    def settings(self) -> dict[str, Any]:
        """The fields that are set, by name."""
        return {name: v for name, v in vars(self).items() if v is not None and v is not False}

    @property
    def symbols(self) -> str | None:
        """The ink, unless it is a colour."""
        return None if self.ink in _DARK + _LIGHT else self.ink

    @property
    def is_light_on(self) -> bool:
        """Whether an image's light pixels are on, rather than its dark ones."""
        return self.ink in _LIGHT

    def updated(self, other: "Preparation") -> Self:
        """Return this preparation with whatever `other` sets."""
        return replace(self, **other.settings)

    def cells(
        self, pictures: Pictures, frame: Shape, masks: Cells | None, note: Callable[[str], None]
    ) -> Cells:
        """Turn pictures into a (count, rows, columns) array of cells.

        Args:
            frame: the shape to fit them into, under `fit`.
            masks: bitmaps that are on where a picture may have been painted over.
            note: receives a sentence for each thing that was assumed.
        """
        if pictures.is_image:
            opaque = [None] * len(pictures) if pictures.opaque is None else pictures.opaque
            images = zip(pictures.values, opaque, strict=True)
            cells = np.array(
                [self._cut_image(pixels, seen, masks, note) for pixels, seen in images]
            )
        else:
            cells = self._cut_numbers(pictures.values)
        if not self.fit:
            return cells
        return np.array([p if _is_noisy_fit(p, frame) else _fitted(p, frame) for p in cells])

    def _cut_numbers(self, stack: Numbers) -> Cells:
        if stack.dtype == np.int8:
            return stack
        is_known = ~np.isnan(stack)
        cutoff: Any = self.cutoff
        if cutoff == "mean":
            total = stack.sum((1, 2), np.float64, keepdims=True, where=is_known)
            cutoff = total / is_known.sum((1, 2), keepdims=True).clip(1)
        on = stack < cutoff if self.ink in (*_DARK, "0") else stack > cutoff
        return as_cells(on) * is_known

    def _cut_image(
        self, pixels: Numbers, opaque: Mask | None, masks: Cells | None, note: Callable[[str], None]
    ) -> Cells:
        """Resize one image and cut its shades. A transparent pixel is off."""
        shades, is_seen = _lightness(pixels, opaque, self.is_light_on)
        low, high = _extremes(shades, is_seen)
        has_greys = bool(((low < shades) & (shades < high) & is_seen).any())
        cutoff: Any = self.cutoff
        if cutoff is None and has_greys:
            note("the shades were split into on and off halfway from darkest to lightest.")
        elif cutoff not in (None, "mean") and not has_greys and {low, high} <= {0, 255}:
            # Black and white stay apart under a cutoff that was chosen for another scale.
            cutoff = cutoff if self._is_on(0, cutoff) != self._is_on(255, cutoff) else None

        is_unknown: Any = np.isnan(pixels) if pixels.dtype.kind == "f" else np.False_
        shades = shades.astype(np.float32, copy=False)
        if self.shape and self.shape != shades.shape and not self.fit:
            note(f"resized to {self.shape[0]}x{self.shape[1]}.")
            shades, is_seen = _resized(shades, is_seen, self.shape)
            is_unknown = _averaged(is_unknown, self.shape) > 0 if is_unknown.any() else np.False_

        if cutoff in (None, "mean"):
            cutoff, is_doubtful = _own_cutoff(shades, is_seen, masks, is_mean=cutoff == "mean")
            is_unknown = is_unknown | is_doubtful
        on = self._is_on(shades, cutoff) & is_seen
        if self.ink is self.cutoff is None and on.mean() > 0.5 and _share_of_border(on) > 0.9:
            note(
                'the dark background was read as on. Give `ink="white"` for a light drawing, or '
                '`cutoff="mean"` for a dark photograph.'
            )
        return as_cells(on) * ~is_unknown

    def _is_on(self, lightness: Any, cutoff: float) -> Any:
        return lightness > cutoff if self.is_light_on else lightness < cutoff


def _lightness(pixels: Numbers, opaque: Mask | None, is_light_on: bool) -> tuple[Numbers, Mask]:
    """Return each pixel's shade of grey, and whether it is seen: opaque and known."""
    from PIL import Image

    shades = np.asarray(Image.fromarray(pixels).convert("L")) if pixels.ndim == 3 else pixels
    is_seen = np.ones(shades.shape, bool) if opaque is None else opaque
    if shades.dtype.kind == "f":
        shades, is_seen = np.nan_to_num(shades), is_seen & ~np.isnan(shades)
    if opaque is not None:
        low, high = _extremes(shades, is_seen)
        is_cut_out = _share_of_border(opaque) < 0.1
        if high - low < (64 if is_cut_out else 16):
            # One colour on a transparent ground is a drawing whatever the colour, even white.
            return (opaque == is_light_on) * np.uint8(255), np.ones_like(opaque)
    return shades, is_seen


def _resized(shades: Floats, is_seen: Mask, shape: Shape) -> tuple[Floats, Mask]:
    """Average the pixels that are seen into each cell. A cell is seen if half of it is."""
    if is_seen.all():
        return _averaged(shades, shape), np.ones(shape, bool)
    share = _averaged(is_seen, shape)
    return _averaged(shades * is_seen, shape) / share.clip(1e-6), share >= 0.5


def _averaged(values: Numbers, shape: Shape) -> Floats:
    from PIL import Image

    image = Image.fromarray(values.astype(np.float32, copy=False))
    return np.asarray(image.resize(shape[::-1], Image.Resampling.BOX))


def _own_cutoff(
    shades: Floats, is_seen: Mask, masks: Cells | None, *, is_mean: bool
) -> tuple[float, Mask]:
    """Return an image's mean or mid-range shade, and the pixels that are too near it to call.

    Pixels that were painted over do not count. What they hide could have moved the cutoff, by
    their share of the way to either extreme, so the shades within that reach are in doubt.
    """
    is_painted = _painted_over(shades, masks)
    counts = is_seen & ~is_painted
    low, high = _extremes(shades, counts)
    if is_mean and low < high:
        cutoff = shades.mean(dtype=np.float64, where=counts)
    else:
        cutoff = (low + high) / 2 if high - low > 1e-4 * abs(high) else _MID_GREY
    share = is_painted.mean()
    least, most = (cutoff + share * (extreme - cutoff) for extreme in (low, high))
    return cutoff, (least < shades) & (shades < most) & is_seen


def _painted_over(shades: Floats, masks: Cells | None) -> Mask:
    """Return the first mask under which the image is nearly all one shade, or else no pixels."""
    if masks is not None and masks.shape[1:] == shades.shape:
        for masked in filter(np.any, masks[:100] > 0):
            if np.ptp(np.percentile(shades[masked], [5, 95])) <= np.ptp(shades) / 50:
                return masked
    return np.zeros(shades.shape, bool)


def _share_of_border(marks: Mask) -> float:
    return float(np.concatenate([marks[0], marks[-1], marks[:, 0], marks[:, -1]]).mean())


def _extremes(shades: Numbers, is_seen: Mask) -> tuple[float, float]:
    seen = shades[is_seen]
    return (seen.min().item(), seen.max().item()) if seen.size else (0, 0)


def fit_stack(bitmaps: Cells, shape: Shape) -> Cells:
    """Crop each bitmap to its ink, and scale that, centred and in proportion, into `shape`."""
    return np.array([_fitted(bitmap, shape) for bitmap in bitmaps])


def _fitted(bitmap: Cells, shape: Shape) -> Cells:
    from PIL import Image

    result = np.full(shape, -1, np.int8)
    rows, columns = (np.flatnonzero((bitmap >= 0).any(axis)) for axis in (1, 0))
    if not rows.size:
        return result
    ink = bitmap[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    scale = min(shape[0] / ink.shape[0], shape[1] / ink.shape[1])
    height, width = (max(1, round(side * scale)) for side in ink.shape)
    smooth = Image.Resampling.BILINEAR
    on, unknown = (
        np.asarray(Image.fromarray(cells.astype(np.float32)).resize((width, height), smooth))
        for cells in (ink > 0, ink == 0)
    )
    top, left = (shape[0] - height) // 2, (shape[1] - width) // 2
    # A thin pen covers little of any cell, and must not vanish.
    cells = as_cells(on > 0.45 * on.max()) * (unknown <= 0.5)
    result[top : top + height, left : left + width] = cells
    # Shrinking can lose a faint edge, and a fitted picture must not change when fitted again.
    return _fitted(result, shape) if scale < 1 else result


def _is_noisy_fit(bitmap: Cells, shape: Shape) -> bool:
    """Tell whether it looks like a fitted pattern that noise was then added to.

    It has the shape, its ink reaches two opposite edges, and it has unknown cells or lone specks.
    Fitting it again would centre it on the noise.
    """
    if bitmap.shape != shape:
        return False
    marked = np.pad(bitmap >= 0, 1)
    around = np.lib.stride_tricks.sliding_window_view(marked, (3, 3)).sum((2, 3))
    spans = any(side[1].any() and side[-2].any() for side in (marked, marked.T))
    return spans and bool((bitmap == 0).any() or (around[bitmap > 0] == 1).any())
