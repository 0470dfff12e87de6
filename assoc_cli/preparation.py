"""How pictures become cells: resize, cut the shades into on and off, and fit.

A parser only gives numbers, as `Pictures`. One `Preparation` turns those into cells. The patterns
keep it, and so does their weight file, so that every probe is prepared as they were.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from .arrays import Cells, Floats, Mask, Numbers, Shape, as_cells, overlaps
from .errors import AssocError
from .resizing import resized_plane

Cutoff = float | Literal["mean"]

DARK_BACKGROUND = (
    'the dark background was read as on. Give `ink="white"` for a light drawing, or '
    '`cutoff="mean"` for a dark photograph.'
)

_DARK, _LIGHT = ("black", "dark"), ("white", "light")
_MID_GREY = 127.5
_MOST_COMPARED = 2000
"""How many stored patterns are tried, at most, to find a masked picture's cutoff or crop."""

Box = tuple[int, int, int, int]
"""A crop's top, bottom, left and right, as a slice has them."""


@dataclass(frozen=True, eq=False)
class Pictures:
    """Pictures of one size as a file holds them, with their shades and colours.

    Attributes:
        values: (count, rows, columns), with a last axis of 3 for colour. `uint8`, `uint16` and
            floats are shades, with NaN for unknown. `int8` values are cells, as a drawing's are.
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

    @property
    def has_greys(self) -> bool:
        """Whether there are more than two shades."""
        return self.values.dtype != np.int8 and len(np.unique(self._sample)) > 2

    @property
    def are_photographs(self) -> bool:
        """Whether they are images with many shades, and not just at the edges of strokes."""
        shades = self._sample
        # A tiny glyph is mostly edges.
        if not self.is_image or shades.size < 256 or len(np.unique(shades)) < 32:
            return False
        places = (shades - shades.min()) / np.ptp(shades)
        return bool(((places > 0.1) & (places < 0.9)).mean() > 0.4)

    @cached_property
    def _sample(self) -> Numbers:
        """The known shades on a coarse grid."""
        steps = (slice(None, None, 1 + side // 64) for side in self.values.shape[:3])
        shades = self.values[*steps]
        shades = shades.sum(axis=3, dtype=np.float32) if shades.ndim == 4 else shades
        return shades[shades == shades]

    def folded(self, shape: Shape) -> Self:
        """Fold each vector into rows, if it has as many values as `shape` has cells."""
        if 1 not in self.shape or math.prod(self.shape) != math.prod(shape):
            return self
        values = self.values.reshape(-1, *shape, *self.values.shape[3:])
        opaque = None if self.opaque is None else self.opaque.reshape(-1, *shape)
        return replace(self, values=values, opaque=opaque)

    def tiles(self, shape: Shape) -> Self:
        """Cut each into tiles of `shape`, left to right and then down."""

        def cut(stack: Numbers) -> Numbers:
            colours = stack.shape[3:]
            grid = stack.reshape(-1, shape[0], stack.shape[2] // shape[1], shape[1], *colours)
            return grid.swapaxes(1, 2).reshape(-1, *shape, *colours)

        opaque = None if self.opaque is None else cut(self.opaque)
        return replace(self, values=cut(self.values), opaque=opaque)


@dataclass(frozen=True)
class Preparation:
    """What is done to a picture to make a pattern of it.

    Attributes:
        shape: the rows and columns that images are resized to, and that tables are cut into.
        fit: whether to crop each picture to its ink, and scale that into the shape instead.
        cutoff: the shade that divides on from off, or 'mean' for each picture's own mean.
        ink: what is on: 'black' or 'white' among shades, and else the symbols or the number.
        shades: whether to keep the shades and colours, for a continuous network, and cut nothing.
        tiles: whether an image that is a whole number of tiles of `shape` is cut into them.
    """

    shape: Shape | None = None
    fit: bool = False
    cutoff: Cutoff | None = None
    ink: str | None = None
    shades: bool = False
    tiles: bool = False

    def __post_init__(self) -> None:
        ink, cutoff = self.ink, self.cutoff
        if ink is not None and (not ink or "?" in ink or any(map(str.isspace, ink))):
            raise AssocError("`ink=` takes the characters that mean on, without spaces or ?.")
        if self.shape and min(self.shape) < 1:
            raise AssocError("A shape has at least one row and one column, such as 10x7.")
        is_number = isinstance(cutoff, Real) and math.isfinite(cutoff)
        if not is_number and cutoff not in (None, "mean"):
            raise AssocError(f'`cutoff=` takes a number, or `cutoff="mean"`, not {cutoff}.')
        cutting = {"cutoff": cutoff is not None, "fit": self.fit, "ink": ink != self.symbols}
        for name in filter(cutting.get, cutting) if self.shades else ():
            raise AssocError(f"`{name}=` makes cells of a picture, and its shades are being kept.")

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
        self,
        pictures: Pictures,
        frame: Shape,
        note: Callable[[str], None],
        masks: Sequence[Mask] = (),
        stored: Cells | None = None,
    ) -> Cells:
        """Turn pictures into a (count, rows, columns) array of cells.

        Args:
            frame: the shape to fit them into, under `fit`.
            note: receives a sentence for each thing that was assumed.
            masks: one for each picture, stretched over it. Every cell that it touches is unknown.
            stored: the patterns that they are probes for, a row each. What a mask hides leaves a
                picture's own cutoff and crop in doubt, and these settle it.
        """
        if self.fit and pictures.shape != frame and {mask.shape for mask in masks} == {frame}:
            return self.cells(pictures, frame, note) * ~np.array(masks)  # drawn on the fitted cells
        if not masks:
            cut = self._cut(pictures, (), None, note)
            if self.fit:
                cut = [p if _is_noisy_fit(p, frame) else _fitted(p, frame) for p in cut]
            return np.asarray(cut)
        if stored is not None:
            fits = len(stored) and stored.shape[1] == math.prod(frame)
            stored = stored[:: len(stored) // _MOST_COMPARED + 1] if fits else None
        cut = self._cut(pictures, masks, stored, note)
        masks = [touched(mask, bitmap.shape) for bitmap, mask in zip(cut, masks, strict=True)]
        if not self.fit:
            return np.asarray(cut) * ~np.array(masks)
        whole = self._cut(pictures, (), None, lambda _: None)
        each = zip(cut, whole, masks, strict=True)
        return np.array([_fitted_under(*bitmaps, frame, stored) for bitmaps in each])

    def _cut(
        self,
        pictures: Pictures,
        masks: Sequence[Mask],
        stored: Cells | None,
        note: Callable[[str], None],
    ) -> Cells | list[Cells]:
        """Cut each picture into on and off, by the shades outside its mask."""
        if not pictures.is_image:
            return self._cut_numbers(pictures.values, [touched(m, pictures.shape) for m in masks])
        opaque = () if pictures.opaque is None else pictures.opaque
        images = zip_longest(pictures.values, opaque, masks)
        return [self._cut_image(*image, stored, note) for image in images]

    def _cut_numbers(self, stack: Numbers, masks: Sequence[Mask]) -> Cells:
        if stack.dtype == np.int8:
            return stack
        is_known = ~np.isnan(stack)
        cutoff: Any = self.cutoff
        if cutoff == "mean":
            is_counted = is_known & ~np.array(masks) if masks else is_known
            total = stack.sum((1, 2), np.float64, keepdims=True, where=is_counted)
            cutoff = total / is_counted.sum((1, 2), keepdims=True).clip(1)
        on = stack < cutoff if self.ink in (*_DARK, "0") else stack > cutoff
        return as_cells(on) * is_known

    def _cut_image(
        self,
        pixels: Numbers,
        opaque: Mask | None,
        mask: Mask | None,
        stored: Cells | None,
        note: Callable[[str], None],
    ) -> Cells:
        """Resize and binarise an image, ignoring masked shades. Transparent pixels are off."""
        shades, is_seen = _lightness(pixels, opaque, self.is_light_on)
        is_counted = is_seen if mask is None else is_seen & ~touched(mask, shades.shape)
        cutoff = self._cutoff_for(shades, is_counted, note)
        is_bytes = shades.dtype == np.uint8

        is_unknown = np.isnan(pixels) if pixels.dtype.kind == "f" else np.zeros((1, 1), bool)
        shades = shades.astype(np.float32, copy=False)
        if self.shape and self.shape != shades.shape and not self.fit:
            note(f"resized to {self.shape[0]}x{self.shape[1]}.")
            shades, is_seen = _resized(shades, is_seen, self.shape)
        is_unknown = touched(is_unknown, shades.shape)

        if cutoff in (None, "mean"):
            is_hidden = is_unknown if mask is None else is_unknown | touched(mask, shades.shape)
            cutoff, least, most = _own_cutoff(
                shades, is_seen, is_hidden, cutoff == "mean", is_bytes
            )
            if least < most and not self.fit:  # which averages the edges of strokes anyway
                intact, *_ = _own_cutoff(
                    shades, is_seen, is_unknown, self.cutoff == "mean", is_bytes
                )
                sign = -1 if self.is_light_on else 1  # so that what is below the cutoff is on
                levels = np.where(is_seen, sign * shades, np.inf)
                bounds = sorted((sign * least, sign * most))
                found = _cut_like_stored(levels, is_hidden, bounds, sign * intact, stored)
                if found is not None:
                    return found
                is_unknown = is_unknown | ((least < shades) & (shades < most) & is_seen)
        on = self._is_on(shades, cutoff) & is_seen
        if self.ink is self.cutoff is None and on.mean() > 0.5 and _share_of_border(on) > 0.9:
            note(DARK_BACKGROUND)
        return as_cells(on) * ~is_unknown

    def _cutoff_for(self, shades: Numbers, is_counted: Mask, note: Callable[[str], None]) -> Any:
        """Return the cutoff on this image's scale, or None to cut it halfway."""
        low, high = _extremes(shades, is_counted)
        has_greys = bool(((low < shades) & (shades < high) & is_counted).any())
        cutoff: Any = self.cutoff
        if cutoff is None and has_greys:
            note("the shades were split into on and off halfway from darkest to lightest.")
        if cutoff in (None, "mean"):
            return cutoff
        if shades.dtype == np.uint16 and 1 <= cutoff <= 255 and cutoff * 257 < high:
            note("its shades have 16 bits, and `cutoff=` was taken on the scale from 0 to 255.")
            return cutoff * 257
        # Black and white stay apart under a cutoff that was chosen for another scale.
        is_plain = not has_greys and {low, high} <= {0, 255}
        return None if is_plain and self._is_on(0, cutoff) == self._is_on(255, cutoff) else cutoff

    def _is_on(self, lightness: Any, cutoff: float) -> Any:
        return lightness > cutoff if self.is_light_on else lightness < cutoff


def touched(mask: Mask, shape: Sequence[int]) -> Mask:
    """Resize a mask. A cell is masked if any part of it is."""
    if not mask.any():
        return np.zeros(shape, bool)
    edges = (np.linspace(0, old, new + 1) for old, new in zip(mask.shape, shape, strict=True))
    return mask if mask.shape == shape else _touched_between(mask, *edges)


def _touched_between(mask: Mask, *edges: Floats) -> Mask:
    """Find the masked cells of a grid with these edges, in pixels, down and across."""
    for axis, cuts in enumerate(edges):
        cuts = cuts.round(6).clip(0, mask.shape[axis])
        totals = np.insert(mask.cumsum(axis, np.int32), 0, 0, axis)
        starts, stops = np.floor(cuts[:-1]).astype(int), np.ceil(cuts[1:]).astype(int)
        mask = totals.take(stops, axis) > totals.take(starts, axis)
    return mask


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
        return resized_plane(shades, shape, "BOX"), np.ones(shape, bool)
    share = resized_plane(is_seen, shape, "BOX")
    return resized_plane(shades * is_seen, shape, "BOX") / share.clip(1e-6), share >= 0.5


def _own_cutoff(
    shades: Floats, is_seen: Mask, is_hidden: Mask, is_mean: bool, is_bytes: bool
) -> tuple[float, float, float]:
    """Return an image's mean or mid-range shade, and bounds on it had nothing been masked.

    What is hidden could have moved it, by its share of the way to either extreme.
    """
    is_counted = is_seen & ~is_hidden
    low, high = _extremes(shades, is_counted)
    if is_mean and low < high:
        cutoff = shades.mean(dtype=np.float64, where=is_counted)
    else:
        cutoff = (low + high) / 2 if high - low > 1e-4 * abs(high) else _MID_GREY
    share = is_hidden.mean()
    least, most = (cutoff + share * (extreme - cutoff) for extreme in (low, high))
    if is_bytes and not is_mean:  # Nothing hidden is darker than black or lighter than white.
        least, most = max(least, high / 2), min(most, (low + 255) / 2)
    return cutoff, least, most


def _cut_like_stored(
    levels: Floats, hidden: Mask, bounds: list[float], intact: float, stored: Cells | None
) -> Cells | None:
    """Look for a cutoff at which 99% of a picture's known cells match some stored pattern.

    Levels below the cutoff are on. Every cutoff within `bounds` is tried, and also `intact`, which
    is the cutoff that the picture would get with no mask.
    """
    if stored is None or levels.size != stored.shape[1]:
        return None
    known = np.flatnonzero(~hidden)
    known = known[levels.flat[known].argsort()]
    ranked = levels.flat[known]
    cutoffs = np.append(ranked.clip(bounds[0], bounds[1]), [*bounds, intact])
    on = np.unique(np.searchsorted(ranked, cutoffs))  # how many cells each different cut has on
    # A pattern's ink among the k lowest cells gives its distance from the cut that has those on.
    ink = np.pad(stored[:, known] > 0, ((0, 0), (1, 0))).cumsum(axis=1, dtype=np.int32)
    wrong = (on + ink[:, -1:] - 2 * ink[:, on]).min(axis=0)
    rarer = np.minimum(on, len(known) - on)  # A nearly blank cut proves least.
    best = np.where(wrong <= len(known) / 100, rarer - 10 * wrong, -np.inf).argmax()
    cells = np.zeros(levels.shape, np.int8)
    cells.flat[known] = as_cells(np.arange(len(known)) < on[best])
    return cells if wrong[best] <= len(known) / 100 else None


def _share_of_border(marks: Mask) -> float:
    return float(np.concatenate([marks[0], marks[-1], marks[:, 0], marks[:, -1]]).mean())


def _extremes(shades: Numbers, is_seen: Mask) -> tuple[float, float]:
    seen = shades[is_seen]
    return (seen.min().item(), seen.max().item()) if seen.size else (0, 0)


def fit_stack(bitmaps: Cells, shape: Shape) -> Cells:
    """Crop each bitmap to its ink, and scale that, centred and in proportion, into `shape`."""
    return np.array([_fitted(bitmap, shape) for bitmap in bitmaps])


def _fitted(bitmap: Cells, shape: Shape, hidden: Mask | None = None) -> Cells:
    """Fit one bitmap by all its ink, and make unknown the cells that `hidden` then touches."""
    while True:
        box = _box(bitmap >= 0)
        bitmap, hidden = _scaled(bitmap, box, shape, hidden)
        # Shrinking can lose a faint edge, and a fitted picture must not change when fitted again.
        if box[1] - box[0] <= shape[0] and box[3] - box[2] <= shape[1]:
            return bitmap if hidden is None else bitmap * ~hidden


def _box(marks: Mask) -> Box:
    """Return the smallest box around the marks, or with none, the whole."""
    rows, columns = np.asarray(marks.any(1)), np.asarray(marks.any(0))
    bottom, right = len(rows) - rows[::-1].argmax(), len(columns) - columns[::-1].argmax()
    return int(rows.argmax()), int(bottom), int(columns.argmax()), int(right)


def _scaled(bitmap: Cells, box: Box, shape: Shape, hidden: Mask | None) -> tuple[Cells, Any]:
    """Scale a box of the bitmap into `shape`, centred and in proportion, and its mask with it."""
    ink = bitmap[box[0] : box[1], box[2] : box[3]]
    scale = min(shape[0] / ink.shape[0], shape[1] / ink.shape[1])
    height, width = (max(1, round(side * scale)) for side in ink.shape)

    def shares(marks: Mask) -> Floats:
        if not marks.any():
            return np.zeros((height, width), np.float32)
        return resized_plane(marks, (height, width), "BILINEAR")

    on, unknown = shares(ink > 0), shares(ink == 0)
    top, left = (shape[0] - height) // 2, (shape[1] - width) // 2
    result = np.full(shape, -1, np.int8)
    level = 0.45 * on.max()  # A thin pen covers little of any cell, and must not vanish.
    placed = np.s_[top : top + height, left : left + width]
    result[placed] = as_cells(on > level) * (unknown <= 0.5)
    if hidden is None:
        return result, None
    down = box[0] + (np.arange(shape[0] + 1) - top) * ink.shape[0] / height
    across = box[2] + (np.arange(shape[1] + 1) - left) * ink.shape[1] / width
    is_masked = _touched_between(hidden, down, across)
    # A cell also weighs the pixels around it, and the hidden ones among them may tip it.
    under = hidden[box[0] : box[1], box[2] : box[3]]
    seen = shares((ink > 0) & ~under)
    is_masked[placed] |= (seen <= level) & (level < seen + shares(under))
    return result, is_masked


def _fitted_under(
    cut: Cells, whole: Cells, hidden: Mask, shape: Shape, stored: Cells | None
) -> Cells:
    """Fit a masked bitmap. Its ink may end anywhere under the mask, so its crop is not known.

    Of the crops that it may have had, this takes the one that is most like a stored pattern.

    Args:
        cut, whole: the picture as it is cut by the shades outside the mask, and by all of them.
    """
    visible = np.where(hidden, np.int8(-1), cut)
    found = [_fitted(each, shape, hidden) for each in (visible, whole)]
    as_it_is = cut * ~hidden
    if cut.shape == shape:  # It may have been damaged after it was fitted.
        found.insert(0 if _is_noisy_fit(as_it_is, shape) else 2, as_it_is)
    if stored is None:
        return found[0]
    inks = (stored > 0).astype(np.float32)

    def likeliest(candidates: list[Cells]) -> int:
        """Choose by Dice's overlap of ink in the known cells. Little ink is little evidence."""
        rows = np.reshape(candidates, (len(candidates), -1))
        on, known = (rows > 0).astype(np.float32), (rows != 0).astype(np.float32)
        sums = on.sum(axis=1, keepdims=True) + known @ inks.T + 2
        return int((on @ inks.T / sums).max(axis=1).argmax())

    # Move each side of the crop in turn, on a copy with a few pixels to a cell.
    top, bottom, left, right = _box(visible >= 0)
    step = max(1, (bottom - top) // (4 * shape[0]), (right - left) // (4 * shape[1]))
    small = visible[::step, ::step]
    mask, hidden = hidden, touched(hidden, small.shape)
    box = inner = _box(small >= 0)
    outer = _box((small >= 0) | hidden)
    for side in [side for side in range(4) if inner[side] != outer[side]] * 2:
        edges = np.unique(np.linspace(inner[side], outer[side], 2 * max(shape), dtype=int))
        boxes: list[Any] = [(*box[:side], edge, *box[side + 1 :]) for edge in edges.tolist()]
        tried = [cells * ~own for cells, own in (_scaled(small, b, shape, hidden) for b in boxes)]
        box = boxes[best := likeliest(tried)]
        found.append(tried[best])
    fitted = found[likeliest(found)]
    is_in_doubt = inner != outer or not np.array_equal(as_it_is, whole * ~mask)
    if fitted is as_it_is or not is_in_doubt:
        return fitted
    # A crop that is slightly off moves the edges of strokes, so a difference there proves nothing.
    nearest = stored[overlaps(fitted.reshape(1, -1), stored).argmax()].reshape(shape)
    return fitted * ~(_is_on_an_edge(fitted) & (fitted != nearest))


def _is_on_an_edge(bitmap: Cells) -> Mask:
    """Mark the cells that have an opposite one above, below or beside them."""
    padded = np.pad(bitmap, 1)
    neighbours = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    return np.asarray((np.array(neighbours) * bitmap < 0).any(axis=0))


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
