"""The residues that each fit of the TM-score search selects for the next."""

import numpy as np

from foldgauge.geometry.jit import inlined
from foldgauge.geometry.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    count_bits,
    fill,
    floor,
    lane_bits,
    load,
    lowest_bit,
    sqrt,
    store,
    where,
)
from foldgauge.geometry.workspace import (
    WORD,
    Workspace,
)

MAX_ITERATIONS = 20


@inlined
def select_at_least_three(n: int, cutoffs: Lanes, work: Workspace) -> None:
    """Where under three residues are selected, widen the cutoff in steps of 0.5 Å."""
    selected = fill(np.uint32(0))
    for start in range(0, n, WORD):
        selected += count_bits(load(work.words, start // WORD * WIDTH))
    if not any_lane(selected < 3):
        return
    first = second = third = fill(np.float32(np.inf))
    for i in range(n):
        square = load(work.squares, i * WIDTH)
        above_first = where(square > first, square, first)
        above_second = where(above_first > second, above_first, second)
        first = where(square < first, square, first)
        second = where(above_first < second, above_first, second)
        third = where(above_second < third, above_second, third)
    wider = cutoffs + 0.5 * (floor(2.0 * (sqrt(third) - cutoffs)) + 1.0)
    limit = where(selected < 3, wider * wider, cutoffs * cutoffs)
    for start in range(0, n, WORD):
        word, bit = fill(np.uint32(0)), fill(np.uint32(1))
        for i in range(start, min(start + WORD, n)):
            word = where(load(work.squares, i * WIDTH) < limit, word | bit, word)
            bit += bit
        store(work.words, start // WORD * WIDTH, word)


@inlined
def find_new_selections(word_count: int, iterations: Lanes, work: Workspace) -> int:
    """Return the lanes whose selection goes on, a bit each.

    Each selection is hashed twice: for a place in `seen`, and for the mark left there. A mark
    that another overwrites costs only repeated work. The salt outdates earlier searches' marks.
    """
    place, mark = fill(np.uint32(0)), fill(work.salt[0])
    for w in range(word_count):
        word = load(work.words, w * WIDTH)
        place, mark = (place ^ word) * 0x9E3779B1, (mark + word) * 0x85EBCA6B
        place, mark = place ^ (place >> 15), mark ^ (mark >> 13)
    store(work.hashes, 0, (place * 0xC2B2AE35) >> 12)
    store(work.hashes, WIDTH, mark)
    seen, new = work.seen, 0
    for k in range(WIDTH):  # Free of branches, which would be mispredicted.
        slot, own = np.uint64(work.hashes[k] & (len(seen) - 1)), work.hashes[WIDTH + k]
        new |= (seen[slot] != own) << k
        seen[slot] = own
    going_on: int = new & lane_bits(iterations < MAX_ITERATIONS)
    return going_on


@inlined
def _subset(table: np.ndarray, word: np.int64, group: int) -> Lanes:
    return load(table, (16 * group + ((word >> (4 * group)) & 15)) * WIDTH)


@inlined
def sum_selections(new: int, word_count: int, work: Workspace) -> None:
    """Put the moments of the `new` lanes' selections in `sums`.

    Unlike chains select few residues, so most of their words are empty and are passed over.
    """
    sums = work.sums
    for k in range(WIDTH):
        store(sums, k * WIDTH, fill(np.float32(0)))
    for first in range(0, word_count, 4):
        left = 0  # A bit for each of 64 entries of `words`: a long loop is mispredicted less.
        for w in range(first, min(first + 4, word_count)):
            left |= (new & lane_bits(load(work.words, w * WIDTH) != 0)) << (w - first) * WIDTH
        while left:
            entry, left = first * WIDTH + lowest_bit(left), left & (left - 1)
            table, k = work.subset_moments[np.uint64(entry // WIDTH)], entry % WIDTH
            word = np.int64(work.words[np.uint64(entry)])
            low, high = load(sums, k * WIDTH), _subset(table, word, 7)
            for group in range(4):
                low += _subset(table, word, group)
            for group in range(4, 7):
                high += _subset(table, word, group)
            store(sums, k * WIDTH, low + high)
