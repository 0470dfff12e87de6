"""The nearest-pattern search on packed bits, compiled by numba. Importing this loads numba.

A set of patterns is one stream of bits, row after row with no padding, as NumPy packs that fastest.
The inner loops run over a block of probes, so that they vectorise however few the patterns are.
"""

import math
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from ..arrays import Cells, Floats, Indices, Integers, Mask
from ..jit import compiled, inlined

BLOCK = 256  # probes, whose words and counts stay in the nearest cache
GROUP = 4  # patterns that are compared with two words of a probe while those are loaded
POSITION_BITS = 32  # a rank is (distance << 32) + position, so the earlier pattern wins a tie
NO_RANK = 2**62
NO_RANKS, NO_TABLE = np.empty((2, 0), np.int64), np.empty((0, 0), np.float32)

Pair = tuple[Any, Any]


def pack(marks: Mask) -> Integers:
    """Pack booleans into 64-bit words, with padding so that a read may run past the end."""
    octets = np.packbits(marks, bitorder="little")
    return np.concatenate([octets, np.zeros(24 + -len(octets) % 8, np.uint8)]).view("<u8")


def two_nearest(probes: Cells, stored: Integers, count: int) -> tuple[Indices, Integers]:
    """Find each probe's nearest two among `count` packed patterns.

    Returns:
        Their positions and their distances, each as a (2, B) array. An unknown cell differs.
    """
    ranks = np.full((2, len(probes)), NO_RANK, np.int64)
    on, known, size = pack(probes > 0), pack(probes != 0), probes.shape[1]
    _compare(on, known, len(probes), stored, count, size, *_scratch(size), ranks, NO_TABLE)
    return ranks & (2**POSITION_BITS - 1), ranks >> POSITION_BITS


def overlap_table(probes: Cells, stored: Integers, count: int) -> Floats:
    """Return the (B, P) overlaps with `count` packed patterns, of fewer than 2**24 cells."""
    if not probes.all():  # An unknown cell is halfway between on and off.
        as_on, as_off = (np.where(probes, probes, np.int8(cell)) for cell in (1, -1))
        return (overlap_table(as_on, stored, count) + overlap_table(as_off, stored, count)) / 2
    table, size = np.empty((len(probes), count), np.float32), probes.shape[1]
    # The two sides change places, so that the inner loops run along the table's rows.
    on, known = pack(probes > 0), stored | ~stored
    _compare(stored, known, count, on, len(probes), size, *_scratch(size), NO_RANKS, table)
    return table


def _scratch(size: int) -> tuple[Integers, Integers]:
    """Return room for a block's words, and for its counts."""
    return _aligned(2, 2 * -(-size // 128), BLOCK).view(np.uint64), _aligned(GROUP + 1, BLOCK)


def _aligned(*shape: int) -> Integers:
    """Return an array that starts on a 64-byte line, as a vector across two is slow to store."""
    room = np.empty(math.prod(shape) + 8, np.int64)
    return room[-room.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)


def _population_count(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


_count_bits: Any = intrinsic(_population_count)


@inlined
def _word_at(stream: Integers, bit: int) -> Any:
    """Return the 64 bits that start at this one."""
    at, shift = np.uint64(bit >> 6), np.uint64(bit & 63)
    one = np.uint64(1)  # The second shift is made in two parts, as one by 64 is undefined.
    return (stream[at] >> shift) | (stream[at + one] << one << (np.uint64(63) - shift))


@inlined
def _lowest_bits(count: int) -> Any:
    return np.uint64(-1 if count >= 64 else (1 << max(count, 0)) - 1)


@inlined
def _two_words(stream: Integers, bit: int) -> Pair:
    return _word_at(stream, bit), _word_at(stream, bit + 64)


@inlined
def _differences(one: Pair, other: Pair, mask: Pair) -> int:
    return _count_bits((one[0] ^ other[0]) & mask[0]) + _count_bits((one[1] ^ other[1]) & mask[1])


@inlined
def _load(
    on: Integers,
    known: Integers,
    size: int,
    start: int,
    width: int,
    words: Integers,
    blanks: Integers,
) -> None:
    """Lay a block of probes out word by word, and count the unknown cells of each."""
    for probe in range(width):
        blank = size
        for word in range(words.shape[1]):
            bit = (start + probe) * size + 64 * word
            mask = _word_at(known, bit) & _lowest_bits(size - 64 * word)  # the rest is the next row
            words[0, word, probe], words[1, word, probe] = _word_at(on, bit), mask
            blank -= _count_bits(mask)
        blanks[probe] = blank


@inlined
def _count(
    stored: Integers,
    first: int,
    count: int,
    size: int,
    width: int,
    words: Integers,
    counts: Integers,
) -> None:
    """Count a block's distances to a group of patterns, starting from its unknown cells."""
    for member in range(GROUP):
        for probe in range(width):
            counts[member, probe] = counts[GROUP, probe]
    for word in range(0, words.shape[1], 2):
        a = _two_words(stored, first * size + 64 * word)
        b = _two_words(stored, min(first + 1, count - 1) * size + 64 * word)
        c = _two_words(stored, min(first + 2, count - 1) * size + 64 * word)
        d = _two_words(stored, min(first + 3, count - 1) * size + 64 * word)
        for probe in range(width):
            cells = words[0, word, probe], words[0, word + 1, probe]
            mask = words[1, word, probe], words[1, word + 1, probe]
            counts[0, probe] += _differences(cells, a, mask)
            counts[1, probe] += _differences(cells, b, mask)
            counts[2, probe] += _differences(cells, c, mask)
            counts[3, probe] += _differences(cells, d, mask)


@compiled
def _compare(
    on: Integers,
    known: Integers,
    probes: int,
    stored: Integers,
    count: int,
    size: int,
    words: Integers,
    counts: Integers,
    ranks: Integers,
    table: Floats,
) -> None:
    """Fill the (P, B) `table` of overlaps, or if it is empty, each probe's two lowest `ranks`."""
    for start in range(0, probes, BLOCK):
        width = min(BLOCK, probes - start)
        best, next_best = ranks[0, start:], ranks[1, start:]
        _load(on, known, size, start, width, words, counts[GROUP])
        for first in range(0, count, GROUP):
            _count(stored, first, count, size, width, words, counts)
            for member in range(min(GROUP, count - first)):
                if len(table):
                    row = table[first + member, start:]
                    for probe in range(width):
                        row[probe] = np.int32(size - 2 * counts[member, probe])
                    continue
                for probe in range(width):
                    rank = (counts[member, probe] << POSITION_BITS) + first + member
                    next_best[probe] = min(next_best[probe], max(best[probe], rank))
                    best[probe] = min(best[probe], rank)
