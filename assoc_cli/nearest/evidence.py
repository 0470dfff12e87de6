"""The evidence that a damaged probe came from a picture, as a log-likelihood ratio.

The probe is cut into tiles. With no picture to go by, the best guess for a tile is one flat colour.
A picture that predicts the tile's n values with errors k times smaller makes them k^n times as
likely, whatever the strength of the noise, and so earns n log k. A painted-over tile earns nothing,
as a flat colour predicts it as well as any picture does. A tile may also be written off as hidden,
at a fixed cost, so that what covers it cannot outvote the rest. A black or white band along one
side is scored apart from the rest, so that its edge is no evidence, and it can be written off as a
whole.

Values are levels: 0 to 255 for a picture. A value is pure if it is exactly black or white. Tone is
brightness and contrast. Evidence and costs are in nats.
"""

import math
from itertools import product

import numpy as np

from ..arrays import Floats, Integers, Mask, Numbers

WHITE, GREY = 255, 128
ROUNDING = 0.5  # the error that even a perfect prediction is taken to have

TILE_COST = 5.0  # of writing a tile off
TONE_COST = 8.0  # of fitting a brightness and a contrast
PURE_COST = 20.0  # of setting pure black and white aside
TONE_SHARE = 0.1  # of its evidence, that a picture pays for the greatest change of tone

# A flat colour is chosen with hindsight, so a picture earns more for predicting one: in each
# channel, this weight times the log of how much nearer it comes than an unrelated picture would.
COLOUR_WEIGHT, UNRELATED_ERROR = 4.0, 40.0

BAND_SHARES = 0.2, 0.8  # of the picture, that a painted band covers
BAND_DEPTH = 0.13 * WHITE  # its greatest mean distance from black or white, as under noise of 0.3
BAND_CONTRAST = 4.0  # with the rest, in standard errors

_Z = np.linspace(-6, 6, 481)  # A table of the normal distribution saves importing SciPy.
_SHARE_BELOW = np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in _Z])


class Tiling:
    """A division into at most 16 tiles: a grid on a picture, or runs along a vector."""

    def __init__(self, rows: int, columns: int, channels: int) -> None:
        self.is_vector = rows == channels == 1
        down, across = (min(max(side // 6, 2 if side >= 8 else 1), 4) for side in (rows, columns))
        if self.is_vector:
            across = min(max(columns // 32, 1), 16)
        height, width = -(-rows // down), -(-columns // across)
        places = np.arange(rows * columns * channels).reshape(rows, columns, channels)
        margins = (0, down * height - rows), (0, across * width - columns), (0, 0)
        grid = np.pad(places, margins, constant_values=-1).reshape(down, height, across, width, -1)
        self._places = grid.transpose(0, 2, 4, 1, 3).reshape(down * across, channels, -1)
        self._overhang = np.nonzero(self._places < 0)

    def split(self, pictures: Numbers, fill: float) -> Numbers:
        """Return (B, tiles, channels, pixels), with `fill` where a tile overhangs the picture."""
        tiles = pictures.reshape(len(pictures), -1).take(self._places, axis=1)
        tile, channel, pixel = self._overhang
        tiles[:, tile, channel, pixel] = fill
        return tiles

    def is_pure(self, levels: Numbers) -> Mask:
        """Mark the values that damage often leaves: black and white, or a vector's zeros."""
        return levels == 0 if self.is_vector else (levels < 0.5) | (levels > WHITE - 0.5)


def painted_band(probe: Floats) -> Mask:
    """Mark the rows or columns at one side of a probe that look painted black or white, if any."""
    band, best = np.zeros((*probe.shape[:2], 1), np.bool_), 0.0
    known = ~np.isnan(probe)
    if not known.any():
        return band
    for depth in (np.where(known, probe, 0), np.where(known, WHITE - probe, 0)):
        roots = np.sqrt(depth)  # which set paint further apart from a dark picture
        least = BAND_CONTRAST * float(roots[known].std())
        for axis, way in product((0, 1), (1, -1)):
            n, depths, sums = (
                each.sum(axis=(1 - axis, 2))[::way].cumsum() for each in (known, depth, roots)
            )
            share = n / n[-1]
            contrast = (share * sums[-1] - sums) / np.sqrt(np.maximum(n * (1 - share), 1))
            is_likely = (BAND_SHARES[0] < share) & (share < BAND_SHARES[1])
            contrast *= is_likely & (depths < BAND_DEPTH * n)
            if contrast.max() > max(best, least):
                band[:], best = False, contrast.max()
                band.swapaxes(0, axis)[::way][: contrast.argmax() + 1] = True
    return band


def evidence(probes: Floats, pictures: Numbers, tiling: Tiling, band: Mask) -> Floats:
    """Score each picture against its own probe, or all against one. NaN is unknown.

    Pure black and white may be damage or may be the picture, so the other values are also scored
    alone. Where the evidence is equal, the nearer picture scores higher.

    Args:
        band: the pixels that may be paint, as `painted_band` marks them.
    """
    x, unknown = tiling.split(pictures, 0).astype(np.float32), np.float32(np.nan)
    y = tiling.split(np.where(band, unknown, probes), np.nan)
    pure = tiling.is_pure(y)
    everything = _Comparison(y, x)
    shades = _Comparison(np.where(pure, unknown, y), x) if pure.any() else everything
    total = everything.best_fit(may_be_clipped=not tiling.is_vector)
    alone = shades.best_fit() + (0 if tiling.is_vector else shades.colours())
    distance = everything.distance.sum(axis=1)
    if band.any():
        paint = _Comparison(tiling.split(np.where(band, probes, unknown), np.nan), x)
        total += paint.best_fit(may_be_clipped=True)
        distance += paint.distance.sum(axis=1)
    return total + np.maximum(alone - PURE_COST, 0) - np.log1p(distance)


class _Comparison:
    """Sums over each tile of probes `y` and pictures `x`, where `y` is known.

    Attributes:
        n: how many values are known.
        distance, spread: the absolute errors of the picture, and of the best flat colour.
        yy, xy, xx: products about the means of each channel, which are `y_mean` and `x_mean`.
    """

    def __init__(self, y: Floats, x: Floats) -> None:
        self._y, known = y, ~np.isnan(y)
        self.counts: Integers = known.sum(axis=3)
        self.n = self.counts.sum(axis=2)
        middle = np.maximum(self.counts - 1, 0)[..., None] // 2
        median = np.take_along_axis(np.sort(y, axis=3), middle, axis=3)
        self.spread = np.where(known, np.abs(y - median), 0).sum(axis=(2, 3), dtype=float)

        weights, divisor = known.astype(np.float32), np.maximum(self.counts, 1).astype(np.float32)
        y, x = np.where(known, y, 0), x * weights
        self.distance = np.vecdot(np.abs(y - x), weights).sum(axis=2, dtype=float)
        y_mean, x_mean = (np.vecdot(values, weights) / divisor for values in (y, x))
        y -= y_mean[..., None] * weights
        x -= x_mean[..., None] * weights
        self.y_mean, self.x_mean = y_mean.astype(float), x_mean.astype(float)
        self.yy, self.xy, self.xx = (
            np.vecdot(a, b).sum(axis=2, dtype=float) for a, b in ((y, y), (x, y), (x, x))
        )

    def best_fit(self, *, may_be_clipped: bool = False) -> Floats:
        """Return the evidence under the kind of damage that explains the probe best.

        The kinds are Gaussian noise, the same clipped at black and white, outliers, and a change
        of tone.
        """
        n, size = self.n, self.n.sum(axis=1)
        noisy = [self._squared_errors(np.ones(1), np.zeros(1))]
        noisy += self._errors_after_clipping() if may_be_clipped else []
        outliers = gain(n, self.spread, self.distance, power=1) - self._laplace_handicap()
        gains = np.array([*(gain(n, self.yy, errors) for errors in noisy), outliers])
        as_stored = with_hidden_tiles(gains).sum(axis=2).max(axis=0)

        slope, offset = self._best_tone()
        errors = self._squared_errors(slope, offset)
        toned = np.maximum(
            with_hidden_tiles(gain(n, self.yy, errors)).sum(axis=1),
            gain(size, self.yy.sum(axis=1), errors.sum(axis=1)),  # equally noisy throughout
        )
        # Any two values can be fitted. Among pictures that fit alike, the least change wins.
        change = np.minimum((np.abs(offset) / WHITE + np.abs(slope + offset / WHITE - 1))[:, 0], 1)
        kept = np.maximum(size - 2, 0) / np.maximum(size, 1) * (1 - TONE_SHARE * change)
        return np.maximum(as_stored, np.minimum(toned, kept * toned) - TONE_COST)

    def _errors_after_clipping(self) -> list[Floats]:
        """Return the squared errors of the picture as heavy noise leaves it on average, two ways.

        Salt and pepper fades it towards grey, by the share of values that it makes pure. Clipped
        Gaussian noise does much the same, but lifts a dark tile less than that would.
        """
        blacks, whites = (self._y < 0.5).sum(axis=3), (self._y > WHITE - 0.5).sum(axis=3)
        if not (blacks.any() or whites.any()):
            return []
        size, counts = np.maximum(self.n.sum(axis=1), 1), np.maximum(self.counts, 1)
        fade = (1 - (blacks + whites).sum(axis=(1, 2)) / size)[:, None]

        # The pure shares say how much of the noise's variance is left, and so how strong it was.
        ends = (np.interp(each / counts, _SHARE_BELOW, _Z) for each in (blacks, counts - whites))
        left = ((counts - 1) * _clipped_normal(*ends)[1]).sum(axis=(1, 2))
        noise = (np.sqrt(self.yy.sum(axis=1) / np.maximum(left, 1)) + ROUNDING)[:, None, None]
        lift, _, unclipped = _clipped_normal(-self.x_mean / noise, (WHITE - self.x_mean) / noise)
        return [
            self._squared_errors(fade, GREY * (1 - fade)),
            self._errors_about(self.x_mean + noise * lift, unclipped.mean(axis=2)),
        ]

    def _laplace_handicap(self) -> Floats:
        """Return how much worse Laplace's distribution fits each tile than Gauss's, if it does."""
        n = np.maximum(self.n, 1)
        laplace = 2 * np.e * (self.spread / n + ROUNDING)
        gauss = np.sqrt(2 * np.pi * np.e) * (np.sqrt(self.yy / n) + ROUNDING)
        return self.n * np.maximum(np.log(laplace / gauss), 0)

    def colours(self) -> Floats:
        """Return what the picture earns for predicting the colour of each tile."""
        error = self.distance / np.maximum(self.n, 1) + ROUNDING
        nearness = np.maximum(np.log(UNRELATED_ERROR / error), 0)
        return COLOUR_WEIGHT * ((self.counts > 0).sum(axis=2) * nearness).sum(axis=1)

    def _best_tone(self) -> tuple[Floats, Floats]:
        """Fit y = slope x + offset by least squares. The slope is kept from going below 0."""

        def total(per_channel: Floats) -> Floats:
            return (self.counts * per_channel).sum(axis=(1, 2))[:, None]

        size = np.maximum(self.n.sum(axis=1, keepdims=True), 1)
        y_centre, x_centre = total(self.y_mean) / size, total(self.x_mean) / size
        y, x = self.y_mean - y_centre[..., None], self.x_mean - x_centre[..., None]
        xy = self.xy.sum(axis=1, keepdims=True) + total(x * y)
        xx = self.xx.sum(axis=1, keepdims=True) + total(x * x)
        slope = np.maximum(xy, 0) / np.maximum(xx, ROUNDING**2)
        return slope, y_centre - slope * x_centre

    def _squared_errors(self, slope: Floats, offset: Floats) -> Floats:
        return self._errors_about(slope[..., None] * self.x_mean + offset[..., None], slope)

    def _errors_about(self, means: Floats, slope: Floats) -> Floats:
        """Return the squared errors of a picture whose tiles have these means and contrasts."""
        within = self.yy - 2 * slope * self.xy + slope**2 * self.xx
        return within + (self.counts * (self.y_mean - means) ** 2).sum(axis=2)


def _clipped_normal(low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the mean and variance of a clipped standard normal value, and the share unclipped."""
    below, above = np.interp(low, _Z, _SHARE_BELOW), np.interp(-high, _Z, _SHARE_BELOW)
    at_low, at_high = (np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) for z in (low, high))
    from_low, from_high = low * below + at_low, high * above - at_high
    mean, between = from_low + from_high, 1 - below - above
    return mean, low * from_low + high * from_high + between - mean**2, between


def gain(n: Numbers | int, flat: Floats, errors: Floats, power: int = 2) -> Floats:
    """Return n log k, from this `power` of the errors of a flat colour and of a picture, summed."""
    least = np.maximum(n, 1) * ROUNDING**power
    return n / power * np.log((flat + least) / (np.maximum(errors, 0) + least))


def with_hidden_tiles(gains: Floats) -> Floats:
    """Write off the tiles that would cost more to explain."""
    return np.maximum(gains, -TILE_COST)
