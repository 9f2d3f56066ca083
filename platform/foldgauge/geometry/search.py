"""The whole search of the TMscore program (version 20190822), sixteen fits at a time.

For a chain, every seed of the program is tried. The speed comes from elsewhere:

- All seeds share one queue, so each vector lane holds a different fit and none is idle.
- Seeds that reach the same selection of residues go on as one. The queue is breadth first, so
  that one has the most iterations left, and the program's cap of 20 cuts off nothing new.
- A seed's moments come from prefix sums, and a selection's from a table for each four residues.

References
----------
Zhang and Skolnick (2004), Proteins 57, 702-710.
"""

import numpy as np

from foldgauge.geometry.fit_scores import keep_best_fine_scores, keep_best_sum, measure
from foldgauge.geometry.jit import inlined, inner_kernel
from foldgauge.geometry.lane_fit import fit_lanes
from foldgauge.geometry.lanes import (
    WIDTH,
    Lanes,
    fill,
    interleave,
    lane,
    load,
    store,
    where,
    widen,
)
from foldgauge.geometry.selections import find_new_selections, select_at_least_three, sum_selections
from foldgauge.geometry.workspace import (
    RMSD,
    WORD,
    Workspace,
)

_FAR = 1e5  # Padding lies so far off that it scores nothing.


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
        for i in range(n, n + WORD):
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
def _queue_seeds(n: int, most_starts: int, work: Workspace) -> int:
    count = 0
    for halvings in range(6):
        length = n >> halvings
        last = halvings == 5 or length <= 4
        if last:
            length = min(4, n)
        stride = (n - length) // most_starts + 1
        for start in range((n - length) % stride // 2, n - length + 1, stride):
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


@inner_kernel
def search(
    moving: np.ndarray,
    fixed: np.ndarray,
    d0s: tuple[float, float, float],
    cutoffs_by_step: tuple[float, float],
    most_starts: int,
    fine: bool,
    work: Workspace,
) -> None:
    """Search the fits of `moving` on `fixed`, both (L, 3) float32 with NaN for gaps.

    Leaves in `work.best` the maximum of each score over all fits, and in `work.best_fits` the
    fit that maximised the sum of S(d; d0) for each of `d0s`. A d0 of 0 is skipped, and so are
    `WITHIN_HALF` and `MAXSUB` unless `fine`.

    A seed's fit selects the residues within the first of `cutoffs_by_step`, and each later fit
    those within the second. Seeds of one length start at up to `most_starts` even places.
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
    wrap, word_count = len(work.iterations) - 1, (n + WORD - 1) // WORD
    work.salt[0] = work.salt[0] * 1664525 + 1013904223
    head, tail = 0, _queue_seeds(n, most_starts, work)
    while head < tail:
        taken = min(WIDTH, tail - head)
        iterations = _take_batch(head, taken, work)
        fit_lanes(work.moments, work.fits)
        cutoffs = where(iterations > 0.0, fill(np.float32(cutoffs_by_step[1])), cutoffs_by_step[0])
        measure(n, cutoffs, work)
        for place in range(3):
            if d0s[place] > 0:
                keep_best_sum(n, place, d0s[place], work)
        if fine:
            keep_best_fine_scores(n, work)
        if head == 0:
            total = 0.0
            for i in range(n):
                total += work.squares[i * WIDTH]
            work.best[RMSD] = np.sqrt(total / n)
        head += taken
        if n > 3:
            select_at_least_three(n, cutoffs, work)
        count = find_new_selections(taken, word_count, iterations, work)
        sum_selections(count, word_count, work)
        for new in range(count):
            moments = load(work.sums, new * WIDTH)
            store(work.queue, (tail & wrap) * WIDTH, widen(moments))
            work.iterations[tail & wrap] = lane(iterations, work.new_lanes[new]) + 1
            tail += lane(moments, 15) > 0
