"""The whole search of the TMscore program (version 20190822), sixteen fits at a time.

Every seed of the program is tried. The speed comes from elsewhere:

- All seeds share one queue, so each vector lane holds a different fit and none is idle.
- Seeds that reach the same selection of residues go on as one. The queue is breadth first, so
  that one has the most iterations left, and the program's cap of 20 cuts off nothing new.
- A seed's moments come from prefix sums, and a selection's from a table for each four residues.

References
----------
Zhang and Skolnick (2004), Proteins 57, 702-710.
"""

from typing import NamedTuple

import numpy as np

from foldgauge.geometry.jit import inlined, inner_kernel
from foldgauge.geometry.lane_fit import fit_lanes
from foldgauge.geometry.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    count_bits,
    count_bytes_below,
    fill,
    floor,
    interleave,
    lane,
    load,
    shift_in,
    sqrt,
    store,
    where,
    widen,
)

MAX_ITERATIONS = 20
MAXSUB_D0 = 3.5
_WORD = 32
_TOP_BYTE_OF_2 = 0x40  # In float32. It rises by one for each factor of 4.
_FAR = 1e5  # Padding lies so far off that it scores nothing.

# The places in `Workspace.best`. The first three are sums of S(d; d0), for the three given d0.
WITHIN_1, WITHIN_2, WITHIN_4, WITHIN_8, WITHIN_HALF, MAXSUB, RMSD = range(3, 10)


class Workspace(NamedTuple):
    """The memory of one thread's searches. `best` and `best_fits` hold the last one's result."""

    best: np.ndarray
    best_fits: np.ndarray
    centres: np.ndarray
    points: np.ndarray
    row: np.ndarray
    prefix_moments: np.ndarray
    subset_moments: np.ndarray
    queue: np.ndarray
    iterations: np.ndarray
    moments: np.ndarray
    fits: np.ndarray
    squares: np.ndarray
    words: np.ndarray
    hashes: np.ndarray
    seen: np.ndarray
    salt: np.ndarray
    new_lanes: np.ndarray
    sums: np.ndarray


def _aligned(count: int, dtype: type[np.generic]) -> np.ndarray:
    raw = np.zeros(count * np.dtype(dtype).itemsize + 64, dtype=np.uint8)
    skip = -raw.ctypes.data % 64
    return raw[skip : skip + len(raw) - 64].view(dtype)


def workspace(length: int) -> Workspace:
    """Allocate for chains of up to `length` residues."""
    padded = length + _WORD
    # A fit queues at most one more, so the queue never outgrows the seeds: under 6 a residue.
    queue = 1 << (6 * padded).bit_length()
    return Workspace(
        best=np.zeros(10),
        best_fits=np.zeros((3, 3, 4)),
        centres=np.zeros(6),
        points=_aligned(6 * padded, np.float32),
        row=_aligned(WIDTH, np.float32),
        prefix_moments=_aligned(WIDTH * padded, np.float64),
        subset_moments=_aligned(4 * WIDTH * padded, np.float32),
        queue=_aligned(WIDTH * queue, np.float64),
        iterations=_aligned(queue, np.float32),
        moments=_aligned(2 * WIDTH * WIDTH, np.float64),
        fits=_aligned(12 * WIDTH, np.float32),
        squares=_aligned(WIDTH * padded, np.float32),
        words=_aligned(WIDTH * (padded // _WORD), np.uint32),
        hashes=_aligned(2 * WIDTH, np.uint32),
        seen=_aligned(16 * queue, np.uint32),
        salt=_aligned(1, np.uint32),
        new_lanes=_aligned(WIDTH, np.int64),
        sums=_aligned(WIDTH * WIDTH, np.float32),
    )


@inlined
def _gather_shared(moving: np.ndarray, fixed: np.ndarray, work: Workspace) -> int:
    """Centre the residues that both have in `points`, and return their number."""
    points, centres = work.points, work.centres
    n = 0
    for i in range(len(moving)):
        if not np.isnan(moving[i, 0] + fixed[i, 0]):
            for axis in range(3):
                points[6 * n + axis] = moving[i, axis]
                points[6 * n + 3 + axis] = fixed[i, axis]
            n += 1
    for axis in range(6):
        total = 0.0
        for i in range(n):
            total += points[6 * i + axis]
        centre = np.float32(total / max(n, 1))
        centres[axis] = centre
        for i in range(n):
            points[6 * i + axis] -= centre
        for i in range(n, n + _WORD):
            points[6 * i + axis] = _FAR if axis == 3 else 0.0
    return n


@inlined
def _tabulate_moments(n: int, work: Workspace) -> None:
    points, subsets, row = work.points, work.subset_moments, work.row
    total = fill(0.0)
    store(work.prefix_moments, 0, total)
    row[15] = 1.0
    for i in range(n):
        for a in range(3):
            row[a], row[3 + a] = points[6 * i + a], points[6 * i + 3 + a]
            for b in range(3):
                row[6 + 3 * a + b] = points[6 * i + 3 + a] * points[6 * i + b]
        own = load(row, 0)
        total += widen(own)
        store(work.prefix_moments, (i + 1) * WIDTH, total)
        table, bit = 16 * (i >> 2), 1 << (i & 3)
        for subset in range(table, table + bit):
            store(subsets, (subset + bit) * WIDTH, load(subsets, subset * WIDTH) + own)


@inlined
def _queue_seeds(n: int, work: Workspace) -> int:
    count = 0
    for halvings in range(6):
        length = n >> halvings
        last = halvings == 5 or length <= 4
        if last:
            length = min(4, n)
        for start in range(n - length + 1):
            end = load(work.prefix_moments, (start + length) * WIDTH)
            store(work.queue, count * WIDTH, end - load(work.prefix_moments, start * WIDTH))
            work.iterations[count] = 0
            count += 1
        if last:
            break
    return count


@inlined
def _take_batch(head: int, taken: int, work: Workspace) -> Lanes:
    """Move queued moments into lanes, and return each one's iteration. Spare lanes repeat."""
    moments, wrap = work.moments, len(work.iterations) - 1
    for k in range(WIDTH):
        place = (head + min(k, taken - 1)) & wrap
        store(moments, k * WIDTH, load(work.queue, place * WIDTH))
        work.row[k] = work.iterations[place]
    # Four perfect shuffles transpose a 16 x 16 matrix.
    for shuffle in range(4):
        source, sink = 16 * (shuffle & 1), 16 - 16 * (shuffle & 1)
        for k in range(8):
            low, high = interleave(
                load(moments, (source + k) * WIDTH), load(moments, (source + k + 8) * WIDTH)
            )
            store(moments, (sink + 2 * k) * WIDTH, low)
            store(moments, (sink + 2 * k + 1) * WIDTH, high)
    return load(work.row, 0)


@inlined
def _keep_best(place: int, values: Lanes, work: Workspace) -> int:
    """Raise `best[place]` to the highest lane, and return that lane or -1."""
    winner = -1
    if any_lane(values > work.best[place]):
        for k in range(WIDTH):
            if lane(values, k) > work.best[place]:
                work.best[place], winner = lane(values, k), k
    return winner


@inlined
def _sum_bytes(counters: Lanes) -> Lanes:
    return (counters * 0x01010101) >> 24


@inlined
def _measure(n: int, cutoffs: Lanes, work: Workspace) -> None:
    """Fill `squares` and `words` (a bit a selected residue), and keep the best GDT counts."""
    points, squares, fits = work.points, work.squares, work.fits
    xx, xy, xz, x0 = load(fits, 0), load(fits, 16), load(fits, 32), load(fits, 48)
    yx, yy, yz, y0 = load(fits, 64), load(fits, 80), load(fits, 96), load(fits, 112)
    zx, zy, zz, z0 = load(fits, 128), load(fits, 144), load(fits, 160), load(fits, 176)
    limit = cutoffs * cutoffs
    within_1 = within_2 = within_4 = within_8 = zero = fill(np.uint32(0))
    for start in range(0, n, _WORD):
        word = under_1 = under_2 = under_4 = under_8 = zero
        for group in range((min(start + _WORD, n) - 1) // 4, start // 4 - 1, -1):
            # GDT's squared thresholds are powers of 4, so the top byte of twice the square
            # decides them all, and one comparison serves four residues.
            top_bytes = zero
            for member in range(4):
                i = 4 * group + 3 - member
                at = np.uint64(6 * i)
                x, y, z = points[at], points[at + np.uint64(1)], points[at + np.uint64(2)]
                dx = x0 - points[at + np.uint64(3)] + xx * x + xy * y + xz * z
                dy = y0 - points[at + np.uint64(4)] + yx * x + yy * y + yz * z
                dz = z0 - points[at + np.uint64(5)] + zx * x + zy * y + zz * z
                square = dx * dx + dy * dy + dz * dz
                store(squares, i * WIDTH, square)
                top_bytes = shift_in(top_bytes, square + square, 8)
                word = shift_in(word, square - limit, 1)
            under_1 = count_bytes_below(under_1, top_bytes, _TOP_BYTE_OF_2)
            under_2 = count_bytes_below(under_2, top_bytes, _TOP_BYTE_OF_2 + 1)
            under_4 = count_bytes_below(under_4, top_bytes, _TOP_BYTE_OF_2 + 2)
            under_8 = count_bytes_below(under_8, top_bytes, _TOP_BYTE_OF_2 + 3)
        store(work.words, start // _WORD * WIDTH, word)
        within_1 += _sum_bytes(under_1)
        within_2 += _sum_bytes(under_2)
        within_4 += _sum_bytes(under_4)
        within_8 += _sum_bytes(under_8)
    _keep_best(WITHIN_1, within_1, work)
    _keep_best(WITHIN_2, within_2, work)
    _keep_best(WITHIN_4, within_4, work)
    _keep_best(WITHIN_8, within_8, work)


@inlined
def _keep_best_sum(n: int, place: int, d0: float, work: Workspace) -> None:
    squares, scale = work.squares, np.float32(d0 * d0)
    total = fill(np.float32(0))
    for i in range(0, n, 2):
        a, b = load(squares, i * WIDTH) + scale, load(squares, (i + 1) * WIDTH) + scale
        total += (a + b) / (a * b)  # One division for two residues.
    winner = _keep_best(place, total * scale, work)
    if winner >= 0:
        for row in range(3):
            shift = work.fits[(4 * row + 3) * WIDTH + winner] + work.centres[3 + row]
            for column in range(3):
                entry = work.fits[(4 * row + column) * WIDTH + winner]
                work.best_fits[place, row, column] = entry
                shift -= entry * work.centres[column]
            work.best_fits[place, row, 3] = shift


@inlined
def _keep_best_fine_scores(n: int, work: Workspace) -> None:
    within_half = maxsub = fill(np.float32(0))
    for i in range(n):
        square = load(work.squares, i * WIDTH)
        within_half = where(square <= 0.25, within_half + 1.0, within_half)
        maxsub += where(square < MAXSUB_D0**2, MAXSUB_D0**2 / (square + MAXSUB_D0**2), 0.0)
    _keep_best(WITHIN_HALF, within_half, work)
    _keep_best(MAXSUB, maxsub, work)


@inlined
def _select_at_least_three(n: int, cutoffs: Lanes, work: Workspace) -> None:
    """Where under three residues are selected, widen the cutoff in steps of 0.5 Å."""
    selected = fill(np.uint32(0))
    for start in range(0, n, _WORD):
        selected += count_bits(load(work.words, start // _WORD * WIDTH))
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
    for start in range(0, n, _WORD):
        word, bit = fill(np.uint32(0)), fill(np.uint32(1))
        for i in range(start, min(start + _WORD, n)):
            word = where(load(work.squares, i * WIDTH) < limit, word | bit, word)
            bit += bit
        store(work.words, start // _WORD * WIDTH, word)


@inlined
def _find_new_selections(taken: int, word_count: int, iterations: Lanes, work: Workspace) -> int:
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
def _sum_selections(count: int, word_count: int, work: Workspace) -> None:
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


@inner_kernel
def search(
    moving: np.ndarray,
    fixed: np.ndarray,
    d0s: tuple[float, float, float],
    d0_search: float,
    fine: bool,
    work: Workspace,
) -> None:
    """Search the fits of `moving` on `fixed`, both (L, 3) float32 with NaN for gaps.

    Leaves in `work.best` the maximum of each score over all fits, and in `work.best_fits` the
    fit that maximised the sum of S(d; d0) for each of `d0s`. A d0 of 0 is skipped, and so are
    `WITHIN_HALF` and `MAXSUB` unless `fine`.
    """
    n = _gather_shared(moving, fixed, work)
    for place in range(len(work.best)):
        work.best[place] = 0.0
    if n == 0:
        work.best[RMSD] = np.nan
        for place in range(3):
            for row in range(3):
                for column in range(4):
                    work.best_fits[place, row, column] = row == column
        return
    _tabulate_moments(n, work)
    wrap, word_count = len(work.iterations) - 1, (n + _WORD - 1) // _WORD
    work.salt[0] = work.salt[0] * 1664525 + 1013904223
    head, tail = 0, _queue_seeds(n, work)
    while head < tail:
        taken = min(WIDTH, tail - head)
        iterations = _take_batch(head, taken, work)
        fit_lanes(work.moments, work.fits)
        cutoffs = where(iterations > 0.0, fill(np.float32(d0_search + 1)), d0_search - 1)
        _measure(n, cutoffs, work)
        for place in range(3):
            if d0s[place] > 0:
                _keep_best_sum(n, place, d0s[place], work)
        if fine:
            _keep_best_fine_scores(n, work)
        if head == 0:
            total = 0.0
            for i in range(n):
                total += work.squares[i * WIDTH]
            work.best[RMSD] = np.sqrt(total / n)
        head += taken
        if n > 3:
            _select_at_least_three(n, cutoffs, work)
        count = _find_new_selections(taken, word_count, iterations, work)
        _sum_selections(count, word_count, work)
        for new in range(count):
            moments = load(work.sums, new * WIDTH)
            store(work.queue, (tail & wrap) * WIDTH, widen(moments))
            work.iterations[tail & wrap] = lane(iterations, work.new_lanes[new]) + 1
            tail += lane(moments, 15) > 0
