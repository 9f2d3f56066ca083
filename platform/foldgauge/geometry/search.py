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

from foldgauge.geometry.fit_scores import keep_best_fine_scores, measure
from foldgauge.geometry.jit import inlined, inner_kernel
from foldgauge.geometry.lane_fit import fit_lanes
from foldgauge.geometry.lanes import (
    WIDTH,
    fill,
    interleave,
    lane,
    load,
    lowest_bit,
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
                points[n, axis], points[n, 3 + axis] = moving[i, axis], fixed[i, axis]
            n += 1
    totals = fill(0.0)
    for i in range(n):
        totals += widen(load(points, 6 * i))  # Only the first six lanes are used.
    for axis in range(6):
        centres[axis] = np.float32(lane(totals, axis) / max(n, 1))
    for i in range(n):
        for axis in range(6):
            points[i, axis] -= np.float32(centres[axis])
    for i in range(n, n + WORD):
        for axis in range(6):
            points[i, axis] = _FAR if axis == 3 else 0.0
    return n


@inlined
def _tabulate_moments(n: int, work: Workspace) -> None:
    points, subsets = work.points, work.subset_moments
    for i in range(n):  # A loop of its own, as numbers just written are slow to load as one.
        row = work.own_moments[i]
        for a in range(3):
            row[a], row[3 + a] = points[i, a], points[i, 3 + a]
            for b in range(3):
                row[6 + 3 * a + b] = points[i, 3 + a] * points[i, b]
        row[15] = 1.0
    total = fill(0.0)
    store(work.prefix_moments, 0, total)
    for i in range(n):
        own = load(work.own_moments, i * WIDTH)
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
def _fill_batch(head: int, tail: int, work: Workspace) -> int:
    """Repeat the queue's last entry until it holds a whole batch, and return the new tail."""
    wrap = len(work.iterations) - 1
    last = (tail - 1) & wrap
    for place in range(last + 1, last + 1 + head + WIDTH - tail):
        store(work.queue, place * WIDTH, load(work.queue, last * WIDTH))
        work.iterations[place] = work.iterations[last]
    return max(tail, head + WIDTH)


@inlined
def _shuffle_twice(source: np.ndarray, sink: np.ndarray) -> None:
    """Deal out 256 numbers in two perfect shuffles. Four transpose a 16 x 16 matrix."""
    for at in range(0, len(sink) // 4, WIDTH):
        a, b = interleave(load(source, at), load(source, at + 128))
        c, d = interleave(load(source, at + 64), load(source, at + 192))
        for k, row in enumerate(interleave(a, c) + interleave(b, d)):
            store(sink, 4 * at + k * WIDTH, row)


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
    fit that maximised the sum of S(d; d0) for each of `d0s`. A d0 of 0 gives no sum, and
    `WITHIN_HALF` and `MAXSUB` are skipped unless `fine`.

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
        tail = _fill_batch(head, tail, work)
        iterations = load(work.iterations, head & wrap)
        _shuffle_twice(work.queue[(head & wrap) * WIDTH :], work.shuffled)
        _shuffle_twice(work.shuffled, work.moments)
        fit_lanes(work.moments, work.fits)
        cutoffs = where(iterations > 0.0, fill(np.float32(cutoffs_by_step[1])), cutoffs_by_step[0])
        measure(n, cutoffs, d0s, work)
        if fine:
            keep_best_fine_scores(n, work)
        if head == 0:
            total = 0.0
            for i in range(n):
                total += work.squares[i * WIDTH]
            work.best[RMSD] = np.sqrt(total / n)
        head += WIDTH
        if n > 3:
            select_at_least_three(n, cutoffs, work)
        new = find_new_selections(word_count, iterations, work)
        sum_selections(new, word_count, work)
        while new:
            k, new = lowest_bit(new), new & (new - 1)
            moments = load(work.sums, k * WIDTH)
            store(work.queue, (tail & wrap) * WIDTH, widen(moments))
            work.iterations[tail & wrap] = lane(iterations, k) + 1
            tail += lane(moments, 15) > 0
