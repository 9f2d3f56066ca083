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
    lane,
    load,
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
def find_new_selections(taken: int, word_count: int, iterations: Lanes, work: Workspace) -> int:
    """List in `new_lanes` the lanes whose selection goes on, and return their number.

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
    seen, count = work.seen, 0
    for k in range(taken):  # Free of branches, which would be mispredicted.
        slot, own = np.uint64(work.hashes[k] & (len(seen) - 1)), work.hashes[WIDTH + k]
        work.new_lanes[np.uint64(count)] = k
        count += (seen[slot] != own) & (lane(iterations, k) < MAX_ITERATIONS)
        seen[slot] = own
    return count


@inlined
def _subset(subsets: np.ndarray, w: int, word: np.int64, group: int) -> Lanes:
    return load(subsets, (16 * (8 * w + group) + ((word >> (4 * group)) & 15)) * WIDTH)


@inlined
def sum_selections(count: int, word_count: int, work: Workspace) -> None:
    """Put the moments of each new selection in `sums`, a word at a time to reuse its table."""
    subsets, sums = work.subset_moments, work.sums
    for new in range(count):
        store(sums, new * WIDTH, fill(np.float32(0)))
    for w in range(word_count):
        for new in range(count):
            word = np.int64(work.words[np.uint64(w * WIDTH + work.new_lanes[new])])
            low, high = load(sums, new * WIDTH), _subset(subsets, w, word, 7)
            for group in range(4):
                low += _subset(subsets, w, word, group)
            for group in range(4, 7):
                high += _subset(subsets, w, word, group)
            store(sums, new * WIDTH, low + high)
