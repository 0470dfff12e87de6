"""Finding the stored picture, or real vector, that a damaged probe came from.

Each fixed distance fails on some ordinary damage. So a picture is scored by its evidence: the log
of how much likelier the probe is given that picture than given none (see `evidence.py`). That
needs no rivals and no mask, but is too slow to work out for every picture. A search has four steps:

1. A probe that equals a stored picture is that picture.
2. Two cheap views settle the clear cases: the signs of the edges, which survive paint and changes
   of tone, and a thumbnail, which survives noise.
3. For any other probe, matrix products list a few likely pictures, and a few likely shifts.
4. The one with the most evidence wins.

A view is a reduced form of a picture. Levels are its values on a scale from 0 to 255. A value is
pure if it is exactly black or white, as damage often leaves it. A move is a picture with a shift.

Whatever is worked out for several probes at once is exact, in whole numbers, so that no answer
depends on the batch or on the number of cores.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import NONE, Cells, Floats, Indices, Integers, Mask, Numbers, exact_float, row_blocks
from ..resizing import PictureShape, common_shape, resized
from ..threads import one_core, thread_pool
from .evidence import GREY, WHITE, Tiling, evidence, gain, painted_band, with_hidden_tiles
from .search import Index, first_equals

WORKING_PIXELS = 32 * 32, 64 * 64  # Larger pictures are shrunk to a size between these,
WORKING_VALUES = 50_000 * 32 * 32 * 3  # at which all of them together have about so many values.

VECTOR_PEAK = 2**18  # the level of the largest number among stored vectors
FAINT = 0.01  # of the smallest stored vector: a probe below that has been scaled down
LARGEST, LARGEST_EXACT = 2.0**50, 2**24  # levels that can be squared, and multiplied exactly
BLOCK_VALUES = 2**20  # of pictures, or of a table of scores, that are worked on at once

TILE_BLOCK_VALUES = 2**19  # of one tile of the pictures, that a core turns into floats at once
SEARCHED_AT_ONCE = 256  # rows of edges
FEWEST_RIVALS = 100  # Among fewer pictures, a lead says little.
EDGE_MISSES = 0.08  # the largest share of a probe's edges that a clear winner gets wrong
EDGE_LEAD = 12  # The runner-up gets twice as many wrong, and this many more.
THUMBNAIL_SIDE = 8
THUMBNAIL_LEAD = 8.0  # as the log of a likelihood ratio
THUMBNAIL_FIT = 1.8  # times the squared error that noise alone leaves in a thumbnail
LIGHT_NOISE = 0.22 * WHITE  # Clipping makes stronger noise favour grey pictures.
NOISE_CORRELATION = 0.25  # Errors that are more alike than this in neighbours are not noise.

LONG = 512  # A longer vector has enough edges to go by, and a sample gives its Manhattan distance.

LISTED = 5  # pictures, by each view
LISTED_SHIFTS = 2  # by edges alone
LISTED_BLURRED = 8
LISTED_TONED = 2  # with another gamma
BLUR = 1.2  # pixels
CHANGE_COST = 15.0  # the evidence that a shift, a blur or another gamma must add


class Found(NamedTuple):
    """The stored picture that each probe came from.

    Attributes:
        position: the winner, or NONE if the probe has no known value. Among equals, the first.
        rival: a different picture that fits exactly as well, so that it is a tie; or NONE.
        shift: (B, 2), how many pixels down and to the right the probe shows the winner moved.
    """

    position: Indices
    rival: Indices
    shift: Integers


def working_shape(shapes: Sequence[PictureShape]) -> PictureShape:
    """Choose the small shape at which a `PictureIndex` holds pictures of these shapes."""
    return common_shape(shapes, *WORKING_PIXELS, WORKING_VALUES)


def at_working_size(pictures: Numbers, shape: tuple[int, ...] | None = None) -> Numbers:
    """Shrink a stack of pictures for an index, or of probes to that index's `shape`."""
    rows, columns, channels = shape or working_shape([pictures.shape[1:]] * len(pictures))
    if pictures.shape[1:] == (rows, columns, channels):
        return pictures
    return resized(pictures, (rows, columns, channels))


class PictureIndex:
    """Stored pictures, and the views of them that searches need, each built on first use.

    Args:
        stored: (P, rows, columns, channels), as bytes, or as finite floats from 0 for black to 1
            for white. One row of one channel is a vector, and may have any scale.
    """

    def __init__(self, stored: Numbers) -> None:
        self.stored = stored
        self._tiling = Tiling(*stored.shape[1:])
        self.is_vector = self._tiling.is_vector
        self._middle = 0 if self.is_vector else GREY
        self._block_height = max(1, BLOCK_VALUES // stored[0].size)
        short, long = sorted(stored.shape[1:3])
        self.max_shift = min(max(-(-long // 16), 2), short // 4) if short >= THUMBNAIL_SIDE else 0
        """The largest shift that is looked for, in pixels along each axis."""

    def find(self, probes: Numbers) -> Found:
        """Find the picture behind each probe. Probes are as `stored` is, with NaN for unknown."""
        if probes.shape[1:] != self.stored.shape[1:]:
            raise ValueError(f"probes are {probes.shape[1:]}, not {self.stored.shape[1:]}")
        position, rival = np.full((2, len(probes)), NONE)
        shift = np.zeros((len(probes), 2), int)

        def run(
            step: Callable[[Numbers], Integers], height: int, *views: str
        ) -> Iterator[tuple[Indices, Integers]]:
            """Run a step on the probes that have no winner yet, and yield each block's result."""
            (rows,) = (position == NONE).nonzero()
            blocks = [rows[block] for block in row_blocks(len(rows), height)]
            for view in views if blocks else ():
                getattr(self, view)  # Build it here, or every thread would.
            if len(blocks) == 1:  # The step can then share its own work among the cores.
                with one_core():
                    result = step(probes[rows])
                yield rows, result
                return
            with thread_pool(lambda block: step(probes[block])) as each:
                yield from zip(blocks, each(blocks), strict=True)

        height = min(256, self._block_height)
        for rows, winners in run(self._copies, height, "_by_digest", "_glimpses"):
            position[rows] = winners
        edges = ("_edge_index",) if self.max_shift else ()
        if self.max_shift and len(self._distinct) >= FEWEST_RIVALS:
            for rows, winners in run(self._clear_cases, height, "_thumbnails", *edges):
                position[rows] = winners
        elif self.is_vector and self.stored[0].size > LONG and len(self._distinct) >= FEWEST_RIVALS:
            for rows, winners in run(self._clear_vectors, height, "_edge_index"):
                position[rows] = winners
        height = min(height, 64, max(16, BLOCK_VALUES // len(self.stored)))
        for rows, found in run(self._by_evidence, height, "_tiles", *edges):
            position[rows], rival[rows], shift[rows] = found[:, 0], found[:, 1], found[:, 2:]
        positions = np.append(self._distinct, NONE)
        return Found(positions[position], positions[rival], shift)

    @cached_property
    def originals(self) -> Indices:
        """For each picture, the position of the first that equals it. Only those are ever found."""
        return first_equals(self._digests)

    # Steps 1 and 2. From here on, a position counts distinct pictures only.

    def _copies(self, probes: Numbers) -> Indices:
        """Return the picture that each probe equals, or NONE."""
        kind = self.stored.dtype
        fits: Numbers = np.ones(len(probes), bool)
        white = 1 if self.is_vector else WHITE
        if kind == np.uint8 != probes.dtype:
            levels = probes * np.float32(white)
            probes = np.rint(np.nan_to_num(levels)).clip(0, WHITE)
            fits = np.abs(probes - levels).max(axis=(1, 2, 3)) < 1e-3
        elif probes.dtype == np.uint8 != kind:
            probes = np.divide(probes, white, dtype=kind)
        probes, found = probes.astype(kind, copy=False), np.full(len(probes), NONE)
        # A digest is slow, and a few values show most probes to be no copy.
        for row in np.flatnonzero(fits & [each in self._glimpses for each in _glimpses(probes)]):
            found[row] = self._by_digest.get(_digest(probes[row]), NONE)
        return found

    def _clear_cases(self, probes: Numbers) -> Indices:
        """Return the winner for each probe that a cheap view settles, and NONE for the others."""
        levels = self._levels(probes)
        winners = self._clear_by_edges(levels)
        rest = winners == NONE
        winners[rest] = self._clear_by_thumbnail(levels[rest])
        return winners

    def _clear_vectors(self, probes: Numbers) -> Indices:
        """A vector's edges are the steps from each value to the next."""
        return self._clear_by_edges(self._levels(probes))

    def _clear_by_edges(self, levels: Numbers) -> Indices:
        """Accept a picture that has nearly all of a probe's edges, if no other comes near."""
        signs = _edges(levels).reshape(len(levels), self._edge_index.stored.shape[1])
        leaders, known = self._edge_index.leaders(signs), _count(signs != 0)
        misses = leaders.distance - (signs.shape[1] - known)
        is_clear = (misses < EDGE_MISSES * known) & (leaders.lead > misses + EDGE_LEAD)
        return np.where(is_clear, leaders.first, NONE)

    def _clear_by_thumbnail(self, levels: Numbers) -> Indices:
        """Accept the nearest thumbnail, if it leads and only light noise can be to blame."""
        means, pixels = _block_means(levels)
        small, each = _thumbnails(means), np.arange(len(levels))
        stored, half_norms = self._thumbnails
        table = small @ stored.T
        table -= half_norms
        first = table.argmax(axis=1)
        nearest = table[each, first]
        table[each, first] = -np.inf
        small_variance = np.square(small - stored[first]).mean(axis=1, dtype=float) + 1
        leads = nearest - table.max(axis=1) > THUMBNAIL_LEAD * small_variance

        size, (_, _, columns, channels) = self.stored[0].size, self.stored.shape
        values = levels.astype(np.float32).reshape(-1, size)
        errors = values - self._pictures(first).reshape(-1, size)
        squares = np.vecdot(errors, errors)
        errors -= errors.mean(axis=1, keepdims=True)  # Clipping lightens a dark picture.
        variance, *covariances = (
            np.vecdot(errors[:, lag:], errors[:, : size - lag]) / size
            for lag in (0, channels, columns * channels)
        )
        is_noise = np.abs(covariances).max(axis=0) < NOISE_CORRELATION * variance
        # Noise averages out in a thumbnail, but for the fading that its clipping causes. The
        # difference from a similar picture does not.
        x, y = (rows - rows.mean(axis=1, keepdims=True) for rows in (stored[first], small))
        misfit = (np.vecdot(y, y) - np.vecdot(x, y) ** 2 / (np.vecdot(x, x) + 1)) / len(pixels)
        is_noise &= misfit < THUMBNAIL_FIT * (variance / pixels.mean() + 1)
        # Only the right picture predicts the detail that the probe's own thumbnail leaves out.
        # Both sums leave out the block means, which clipping raises wherever a picture is dark.
        detail = np.vecdot(values, values) - np.vecdot(means**2, pixels)
        unexplained = squares - np.vecdot((means - GREY - stored[first]) ** 2, pixels)
        has_detail = gain(size - len(pixels), detail.clip(0), unexplained) > THUMBNAIL_LEAD
        return np.where(leads & is_noise & has_detail & (variance < LIGHT_NOISE**2), first, NONE)

    # Steps 3 and 4

    def _by_evidence(self, probes: Numbers) -> Integers:
        """Return a row for each probe: its winner, its rival, and the two parts of its shift."""
        levels = self._levels(self._magnified(probes) if self.is_vector else probes)
        levels = levels.astype(np.float32)
        bands = np.zeros((*levels.shape[:3], 1), np.bool_)
        if self.max_shift:
            bands[:] = list(map(painted_band, levels))
        # A painted probe is listed for again without its band, in the same pass over the pictures.
        painted = bands.any(axis=(1, 2, 3))
        unpainted = np.where(bands, np.float32(np.nan), levels)[painted]
        listed = self._list_by_squares(np.vstack([levels, unpainted]))
        whole, again = np.split(listed, [len(levels)])
        lists, moves = [whole, whole.copy()], np.empty((len(probes), 0, 3), int)
        lists[1][painted] = again
        if self.max_shift:
            edges = _edges(levels)
            lists.append(self._edge_index.shortlists(edges.reshape(len(edges), -1), LISTED))
            moves = self._moves_by_edges(edges)
        else:
            lists.append(self._list_by_manhattan(levels))
        return np.array(list(map(self._choose, levels, bands, np.hstack(lists), moves)))

    def _choose(
        self, probe: Floats, band: Mask, listed: Indices, moves: Integers
    ) -> tuple[int, ...]:
        """Return the winner, its rival and its shift, by the evidence for each candidate.

        The candidates are the `listed` pictures, the best of them blurred or with another gamma,
        and the `moves`, which are rows of a picture and a shift.
        """
        if np.isnan(probe).all():
            return NONE, NONE, 0, 0
        listed = np.unique(listed)
        pictures, candidates = self._pictures(listed), np.outer(listed, (1, 0, 0))
        scores = evidence(probe[None], pictures, self._tiling, band)
        if self.max_shift:
            likely = np.argsort(-scores, kind="stable")[:LISTED_BLURRED]
            moves = np.vstack([moves, self._moves_by_shades(probe, listed, pictures)])
            toned = _with_gamma(pictures, probe)
            errors = np.nansum(np.square(toned - probe), axis=(1, 2, 3))
            fitting = np.argsort(errors, kind="stable")[:LISTED_TONED]
            changes = np.vstack([candidates[likely], candidates[fitting], moves])
            # The picture moves and the probe stays, so that every candidate has the same tiles.
            moved = [
                _moved_back(picture.T.astype(np.float32), -shift[::-1], np.nan).T
                for picture, shift in zip(self._pictures(moves[:, 0]), moves[:, 1:], strict=True)
            ]
            xs = np.vstack([_blurred(pictures[likely]), toned[fitting], moved])
            ys, xs = np.where(np.isnan(xs), np.float32(np.nan), probe), np.nan_to_num(xs)
            changed = evidence(ys, xs, self._tiling, band) - CHANGE_COST
            changed[np.isnan(ys).all(axis=(1, 2, 3))] = -np.inf
            scores, candidates = np.append(scores, changed), np.vstack([candidates, changes])
        best = candidates[scores == scores.max()]
        winner, down, right = best[best[:, 0].argmin()]
        return winner, min(set(best[:, 0]) - {winner}, default=NONE), down, right

    def _list_by_squares(self, levels: Floats) -> Indices:
        """List the pictures that lead by each of several least-squares fits to a probe.

        Each probe has two rows in the tables: one for its known values, and one, in the second
        half, for those that are not pure.
        """
        count = len(levels)
        values = self._tiling.split(levels, np.nan).reshape(count, len(self._tiles), -1)
        known = ~np.isnan(values)
        masks = np.vstack([known, known & ~self._tiling.is_pure(values)])
        values = np.nan_to_num(values)
        values /= np.maximum(np.abs(values).max(axis=(1, 2), keepdims=True) / LARGEST_EXACT, 1)
        whole = np.tile(np.rint(values, dtype=float) - self._middle, (2, 1, 1)) * masks
        x, xx, xy, by_tiles = self._products(whole, masks)

        n = np.maximum(masks.sum(axis=(1, 2)), 1)[:, None]
        y = whole.sum(axis=(1, 2))[:, None]
        closeness = 2 * xy - xx
        correlation = (xy - x * y / n) / np.sqrt(np.maximum(xx - x**2 / n, 1))
        # Clipped noise, and salt and pepper, fade a probe by the share of it that they leave pure.
        unfaded = 2 * xy[:count] * (n[:count] / n[count:]) - xx[:count]
        views = *np.split(closeness, 2), *np.split(correlation, 2), unfaded, by_tiles
        return np.hstack([_highest(view, LISTED) for view in views])

    def _products(self, ys: Floats, masks: Mask) -> tuple[Floats, Floats, Floats, Floats]:
        """Sum x, x^2 and x y over each mask, for each picture x.

        The fourth table is a rough form of the evidence, for the first half of the rows.
        """
        dtype = exact_float(
            ys.shape[2] * (VECTOR_PEAK * LARGEST_EXACT if self.is_vector else GREY**2)
        )
        n, yy = masks.sum(axis=2), np.square(ys).sum(axis=2)
        flat = yy - ys.sum(axis=2) ** 2 / np.maximum(n, 1)
        # Many probes share a mask, so each different one is multiplied once.
        kinds, kind = np.unique(first_equals(mask.tobytes() for mask in masks), return_inverse=True)
        weights, ys, half = masks[kinds].astype(dtype), ys.astype(dtype), len(ys) // 2
        x, xx, xy, by_tiles = (
            np.zeros((rows, len(self._distinct)))
            for rows in (len(kinds), len(kinds), len(ys), half)
        )

        def add_up(block: slice) -> None:
            for tile, stored in enumerate(self._tiles):
                xs = stored[block].astype(dtype)
                x[:, block] += weights[:, tile] @ xs.T
                products, squares = ys[:, tile] @ xs.T, weights[:, tile] @ np.square(xs, out=xs).T
                xy[:, block] += products
                xx[:, block] += squares
                size, own, before = (
                    sums[:half, tile, None].astype(dtype) for sums in (n, yy, flat)
                )
                errors = squares[kind[:half]] - 2 * products[:half] + own
                by_tiles[:, block] += with_hidden_tiles(gain(size, before, errors))

        height = max(1, TILE_BLOCK_VALUES // ys.shape[2])
        with thread_pool(add_up) as each:
            list(each(row_blocks(len(self._distinct), height)))
        return x[kind], xx[kind], xy, by_tiles

    def _list_by_manhattan(self, levels: Floats) -> Indices:
        """List the nearest vectors, as one wild value can mislead every least-squares fit."""
        from scipy.spatial.distance import cdist

        size = levels[0].size
        sample = np.linspace(0, size - 1, min(size, LONG)).astype(int)
        rows = np.nan_to_num(levels).reshape(-1, size).take(sample, axis=1)
        distances = self._for_all_pictures(
            lambda block: cdist(block.reshape(-1, size).take(sample, axis=1), rows, "cityblock")
        )
        return _highest(-distances.T, LISTED)

    def _moves_by_edges(self, edges: Cells) -> Integers:
        """List for each probe the pictures and shifts at which most of its edges agree."""
        agreements, firsts = [], []
        # The search on packed bits is quick only for many rows, so a few probes share theirs.
        for some in row_blocks(len(self._shifts), max(1, SEARCHED_AT_ONCE // len(edges))):
            moved = np.array([_moved_back(edges, shift, 0) for shift in self._shifts[some]])
            signs = moved.reshape(-1, edges[0].size)
            leaders = self._edge_index.leaders(signs)
            agreements += [*(-2 * leaders.distance - _count(signs != 0)).reshape(-1, len(edges))]
            firsts += [*leaders.first.reshape(-1, len(edges))]
        best = _highest(np.transpose(agreements), LISTED_SHIFTS)
        return np.dstack([np.take_along_axis(np.transpose(firsts), best, 1), self._shifts[best]])

    def _moves_by_shades(self, probe: Floats, listed: Indices, pictures: Numbers) -> Integers:
        """List those of the `listed` pictures, with shifts, that correlate best with the probe."""
        padded = np.pad(_brightness(probe), self.max_shift, constant_values=np.nan)
        windows = np.lib.stride_tricks.sliding_window_view(padded, probe.shape[:2])
        ys = windows[*(self._shifts + self.max_shift).T].reshape(len(self._shifts), -1)
        known = (~np.isnan(ys)).astype(np.float32)
        n = np.maximum(known.sum(axis=1, keepdims=True), 1)
        ys[known == 0] = 0
        ys -= known * (ys.sum(axis=1, keepdims=True) / n)
        xs = _brightness(pictures).reshape(len(listed), -1).astype(np.float32)
        xs -= xs.mean(axis=1, keepdims=True)
        spread = np.maximum(known @ np.square(xs).T - (known @ xs.T) ** 2 / n, 1)
        correlation = ys @ xs.T / np.sqrt(spread * (np.square(ys).sum(axis=1, keepdims=True) + 1))
        shift, picture = np.divmod(_highest(correlation.reshape(1, -1), LISTED)[0], len(xs))
        return np.column_stack([listed[picture], self._shifts[shift]])

    # The stored pictures, in each form

    def _levels(self, pictures: Numbers) -> Numbers:
        """Put values on a scale where 1 is the finest step that matters. White is 255."""
        if self.is_vector:
            return (pictures * self._vector_scale).clip(-LARGEST, LARGEST).astype(np.float32)
        if pictures.dtype == np.uint8:
            return pictures
        levels = np.multiply(pictures, WHITE, dtype=np.float32)
        return levels.clip(0, WHITE, out=levels)

    def _magnified(self, vectors: Numbers) -> Floats:
        """Scale up probes that are far smaller than any stored vector, and would round to 0."""
        peaks = np.fmax.reduce(np.abs(vectors, dtype=float), axis=2, keepdims=True)
        is_faint = (peaks > 0) & (peaks < FAINT * self._least_peak)
        return np.where(
            is_faint, vectors / np.where(is_faint, peaks, 1) * self._least_peak, vectors
        )

    def _pictures(self, positions: Indices | slice) -> Numbers:
        return self._levels(self.stored[self._distinct[positions]])

    def _for_all_pictures(self, of: Callable[[Numbers], Numbers]) -> Numbers:
        """Apply a function to the levels of all the pictures, a few at a time."""
        blocks = row_blocks(len(self._distinct), self._block_height)
        return np.concatenate([of(self._pictures(block)) for block in blocks])

    @cached_property
    def _distinct(self) -> Indices:
        return np.unique(self.originals)

    @cached_property
    def _digests(self) -> list[bytes]:
        return list(map(_digest, self.stored))

    @cached_property
    def _by_digest(self) -> dict[bytes, int]:
        return {self._digests[original]: at for at, original in enumerate(self._distinct)}

    @cached_property
    def _glimpses(self) -> set[bytes]:
        return set(_glimpses(self.stored))

    @cached_property
    def _vector_scale(self) -> np.float64:
        return np.float64(VECTOR_PEAK) / (float(np.abs(self.stored).max()) or 1)

    @cached_property
    def _least_peak(self) -> float:
        return float(np.abs(self.stored).max(axis=2).min())

    @cached_property
    def _tiles(self) -> Integers:
        """Whole levels about the middle, as (tiles, P, values)."""

        def tiles(levels: Numbers) -> Integers:
            centred = np.rint(levels, dtype=np.float32) - self._middle
            split = self._tiling.split(centred.astype(np.int32 if self.is_vector else np.int8), 0)
            return split.reshape(*split.shape[:2], -1)

        return self._for_all_pictures(tiles).swapaxes(0, 1)

    @cached_property
    def _edge_index(self) -> Index:
        """The signs of the stored edges. An `Index` holds no zeros, so flat counts as falling."""
        signs = self._for_all_pictures(lambda levels: np.sign(2 * _edges(levels) - 1))
        return Index(signs.reshape(len(signs), -1))

    @cached_property
    def _thumbnails(self) -> tuple[Floats, Floats]:
        small = self._for_all_pictures(lambda levels: _thumbnails(_block_means(levels)[0]))
        return small, np.square(small).sum(axis=1) / 2

    @cached_property
    def _shifts(self) -> Integers:
        steps = range(-self.max_shift, self.max_shift + 1)
        return np.array([shift for shift in product(steps, steps) if any(shift)])


def _digest(picture: Numbers) -> bytes:
    return hashlib.sha256((picture + 0).tobytes()).digest()  # Adding 0 turns -0.0 into 0.0.


def _glimpses(pictures: Numbers) -> list[bytes]:
    """Return a few values from all over each picture."""
    rows = pictures.reshape(len(pictures), -1)
    return [row.tobytes() for row in rows[:, :: 1 + rows.shape[1] // 32] + 0]


def _brightness(levels: Numbers) -> Numbers:
    total: Numbers = levels[..., 0].astype(np.int16 if levels.dtype == np.uint8 else np.float32)
    for channel in range(1, levels.shape[-1]):
        total += levels[..., channel]
    return total


def _edges(levels: Numbers) -> Cells:
    """Return (B, 2, rows, columns): whether brightness rises downwards, and to the right.

    It is 0 where the picture is flat or unknown, so that a painted-over patch does not count.
    """
    grey = _brightness(levels)
    signs = np.zeros((len(grey), 2, *grey.shape[1:]), np.int8)
    for out, before, after in (
        (signs[:, 0, :-1], grey[:, :-1], grey[:, 1:]),
        (signs[:, 1, :, :-1], grey[:, :, :-1], grey[:, :, 1:]),
    ):
        np.subtract((after > before).view(np.int8), (after < before).view(np.int8), out=out)
    return signs


def _block_means(levels: Numbers) -> tuple[Floats, Floats]:
    """Average pictures over a grid. Return a row for each, and each block's number of pixels."""
    count, rows, columns, channels = levels.shape
    side = THUMBNAIL_SIDE
    down, across = (
        np.eye(side, dtype=np.float32)[np.arange(n) * side // n] for n in (rows, columns)
    )
    across = np.kron(across, np.eye(channels, dtype=np.float32))
    whole = np.rint(levels, dtype=np.float32).reshape(count, rows, columns * channels)
    pixels = np.outer(down.sum(axis=0), across.sum(axis=0)).ravel()
    return (down.T @ whole @ across).reshape(count, len(pixels)) / pixels, pixels


def _thumbnails(means: Floats) -> Floats:
    """Make block means small and whole, so that their products are exact."""
    return np.nan_to_num(np.rint(means) - GREY)


def _blurred(pictures: Numbers) -> Floats:
    down, across = map(_blurring, pictures.shape[1:3])
    planes = pictures.transpose(0, 3, 1, 2).astype(np.float32, order="C")
    return (down.T @ planes @ across).transpose(0, 2, 3, 1)


def _with_gamma(pictures: Numbers, probe: Floats) -> Floats:
    """Raise each picture to the power that brings its middle shades nearest to the probe's."""
    x, y = pictures / np.float32(WHITE), probe / np.float32(WHITE)
    in_both = (x > 0) & (x < 1) & (y > 0) & (y < 1)
    log_x, log_y = (np.log(np.where(in_both, each, 1)) for each in (x, y))
    weighted = np.where(in_both, y**2, 0) * log_x  # Rounding spoils the log of a dark shade.
    xy, xx = (
        (weighted * logs).sum(axis=(1, 2, 3), keepdims=True) + 1e-9 for logs in (log_y, log_x)
    )
    return WHITE * x ** (xy / xx)


@cache
def _blurring(size: int) -> Floats:
    """Return the matrix that blurs a row of this many pixels."""
    gaps = np.abs(np.subtract.outer(np.arange(size), np.arange(size))) / BLUR
    weights = np.exp(-(gaps**2) / 2) * (gaps < 4)
    return (weights / weights.sum(axis=0)).astype(np.float32)


def _moved_back(planes: Numbers, shift: Integers | tuple[int, int], fill: float) -> Numbers:
    """Undo a shift along the last two axes."""
    moved = np.full_like(planes, fill)
    into = [
        slice(max(-by, 0), n - max(by, 0)) for by, n in zip(shift, planes.shape[-2:], strict=True)
    ]
    source = [slice(part.start + by, part.stop + by) for part, by in zip(into, shift, strict=True)]
    moved[..., into[0], into[1]] = planes[..., source[0], source[1]]
    return moved


def _count(marks: Mask) -> Integers:
    """Count the marks of each probe, several times as fast as a sum does."""
    octets = np.packbits(marks.reshape(len(marks), np.prod(marks.shape[1:])), axis=1)
    return np.bitwise_count(octets).sum(axis=1, dtype=np.int32)


def _highest(scores: Numbers, count: int) -> Indices:
    """Return the positions of each row's highest scores, the first among equals."""
    scores, each = scores.astype(float), np.arange(len(scores))
    best = np.empty((len(scores), min(count, scores.shape[1])), int)
    for place in best.T:
        place[:] = scores.argmax(axis=1)
        scores[each, place] = -np.inf
    return best
