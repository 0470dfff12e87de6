"""How strongly a damaged probe speaks for a picture, as a log-likelihood ratio.

The probe is cut into tiles. With no picture to go by, the best guess for a tile is one flat colour.
A picture that predicts the tile's n values with errors k times smaller makes them k^n times as
likely, whatever the strength of the noise, and so earns n log k. Paint earns nothing, as a flat
colour predicts it as well as any picture does. A tile may also be written off as hidden, at a fixed
cost, so that what covers it cannot outvote the rest.

Values are levels: 0 to 255 for a picture. Evidence and costs are in nats.
"""

import numpy as np

from ..arrays import Floats, Integers, Mask, Numbers

WHITE, GREY = 255, 128
ROUNDING = 0.5  # the error that even a perfect prediction is taken to have
UNFADED = np.ones(1)

TILE_COST = 5.0  # of writing a tile off
TONE_COST = 8.0  # of fitting a brightness and a contrast
PURE_COST = 20.0  # of setting pure black and white aside
TONE_SHARE = 0.1  # of its evidence, that a picture pays for the greatest change of tone

# A flat colour is chosen with hindsight, so a picture earns more for foretelling one: in each
# channel, this weight times the log of how much nearer it comes than an unrelated picture would.
COLOUR_WEIGHT, UNRELATED_ERROR = 4.0, 40.0


class Tiling:
    """A division into at most 16 tiles: a grid on a picture, or runs along a vector."""

    def __init__(self, rows: int, columns: int, channels: int) -> None:
        self.is_vector = rows == channels == 1
        down, across = (min(max(side // 6, 1), 4) for side in (rows, columns))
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


def evidence(probes: Floats, pictures: Numbers, tiling: Tiling) -> Floats:
    """Score each picture against its own probe, or all against one. NaN is unknown.

    Pure black and white may be damage or may be the picture, so the other values are also scored
    alone. Where the evidence is equal, the nearer picture scores higher.
    """
    y, x = tiling.split(probes, np.nan), tiling.split(pictures, 0).astype(np.float32)
    pure = tiling.is_pure(y)
    fade = 1 - pure.sum(axis=(1, 2, 3)) / np.maximum(np.isfinite(y).sum(axis=(1, 2, 3)), 1)
    everything = shades = _Comparison(y, x)
    if pure.any():
        shades = _Comparison(np.where(pure, np.float32(np.nan), y), x)
    total = everything.best_fit(UNFADED if tiling.is_vector else fade[:, None])
    alone = shades.best_fit(UNFADED) + (0 if tiling.is_vector else shades.colours())
    return total + np.maximum(alone - PURE_COST, 0) - np.log1p(everything.distance.sum(axis=1))


class _Comparison:
    """Sums over each tile of probes `y` and pictures `x`, where `y` is known.

    Attributes:
        n: how many values are known.
        distance, spread: the absolute errors of the picture, and of the best flat colour.
        yy, xy, xx: products about the means of each channel, which are `y_mean` and `x_mean`.
    """

    def __init__(self, y: Floats, x: Floats) -> None:
        known = ~np.isnan(y)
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

    def best_fit(self, fade: Floats) -> Floats:
        """Return the evidence under the kind of damage that explains the probe best.

        The kinds are Gaussian noise, the same with fading, outliers, and a change of tone.

        Args:
            fade: the share of values that are not pure. On average, clipped noise and salt and
                pepper leave that share of a picture's contrast about grey.
        """
        n, size = self.n, self.n.sum(axis=1)
        noisy = gain(n, self.yy, self._squared_errors(UNFADED, 0 * UNFADED))
        faded = gain(n, self.yy, self._squared_errors(fade, GREY * (1 - fade)))
        outliers = gain(n, self.spread, self.distance, power=1) - self._laplace_handicap()
        as_stored = with_hidden_tiles(np.array([noisy, faded, outliers])).sum(axis=2).max(axis=0)

        slope, offset = self._best_tone()
        errors = self._squared_errors(slope, offset)
        toned = np.maximum(
            with_hidden_tiles(gain(n, self.yy, errors)).sum(axis=1),
            gain(size, self.yy.sum(axis=1), errors.sum(axis=1)),  # equally noisy throughout
        )
        # Any two values can be fitted. Of twins that fit alike, the one that changes least wins.
        change = np.minimum((np.abs(offset) / WHITE + np.abs(slope + offset / WHITE - 1))[:, 0], 1)
        kept = np.maximum(size - 2, 0) / np.maximum(size, 1) * (1 - TONE_SHARE * change)
        return np.maximum(as_stored, np.minimum(toned, kept * toned) - TONE_COST)

    def _laplace_handicap(self) -> Floats:
        """Return how much worse Laplace's distribution fits each tile than Gauss's, if it does."""
        n = np.maximum(self.n, 1)
        laplace = 2 * np.e * (self.spread / n + ROUNDING)
        gauss = np.sqrt(2 * np.pi * np.e) * (np.sqrt(self.yy / n) + ROUNDING)
        return self.n * np.maximum(np.log(laplace / gauss), 0)

    def colours(self) -> Floats:
        """Return what the picture earns for foretelling the colour of each tile."""
        error = self.distance / np.maximum(self.n, 1) + ROUNDING
        nearness = np.maximum(np.log(UNRELATED_ERROR / error), 0)
        return COLOUR_WEIGHT * ((self.counts > 0).sum(axis=2) * nearness).sum(axis=1)

    def _best_tone(self) -> tuple[Floats, Floats]:
        """Fit y = slope x + offset by least squares. A negative is not the picture."""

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
        misses = self.y_mean - slope[..., None] * self.x_mean - offset[..., None]
        within = self.yy - 2 * slope * self.xy + slope**2 * self.xx
        return within + (self.counts * misses**2).sum(axis=2)


def gain(n: Numbers | int, flat: Floats, errors: Floats, power: int = 2) -> Floats:
    """Return n log k, from this `power` of the errors of a flat colour and of a picture, summed."""
    least = np.maximum(n, 1) * ROUNDING**power
    return n / power * np.log((flat + least) / (np.maximum(errors, 0) + least))


def with_hidden_tiles(gains: Floats) -> Floats:
    """Write off the tiles that would cost more to explain."""
    return np.maximum(gains, -TILE_COST)
