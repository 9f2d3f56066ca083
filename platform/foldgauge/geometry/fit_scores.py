"""Scoring sixteen fits of the TM-score search on all residues, and keeping the best."""

import numpy as np

from foldgauge.geometry.jit import inlined
from foldgauge.geometry.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    count_bytes_below,
    fill,
    lane,
    load,
    shift_in,
    store,
    where,
)
from foldgauge.geometry.workspace import (
    MAXSUB,
    WITHIN_1,
    WITHIN_2,
    WITHIN_4,
    WITHIN_8,
    WITHIN_HALF,
    WORD,
    Workspace,
)

MAXSUB_D0 = 3.5
_TOP_BYTE_OF_2 = 0x40  # In float32. It rises by one for each factor of 4.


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
def measure(n: int, cutoffs: Lanes, work: Workspace) -> None:
    """Fill `squares` and `words` (a bit a selected residue), and keep the best GDT counts."""
    points, squares, fits = work.points, work.squares, work.fits
    xx, xy, xz, x0 = load(fits, 0), load(fits, 16), load(fits, 32), load(fits, 48)
    yx, yy, yz, y0 = load(fits, 64), load(fits, 80), load(fits, 96), load(fits, 112)
    zx, zy, zz, z0 = load(fits, 128), load(fits, 144), load(fits, 160), load(fits, 176)
    limit = cutoffs * cutoffs
    within_1 = within_2 = within_4 = within_8 = zero = fill(np.uint32(0))
    for start in range(0, n, WORD):
        word = under_1 = under_2 = under_4 = under_8 = zero
        for group in range((min(start + WORD, n) - 1) // 4, start // 4 - 1, -1):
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
        store(work.words, start // WORD * WIDTH, word)
        within_1 += _sum_bytes(under_1)
        within_2 += _sum_bytes(under_2)
        within_4 += _sum_bytes(under_4)
        within_8 += _sum_bytes(under_8)
    _keep_best(WITHIN_1, within_1, work)
    _keep_best(WITHIN_2, within_2, work)
    _keep_best(WITHIN_4, within_4, work)
    _keep_best(WITHIN_8, within_8, work)


@inlined
def keep_best_sum(n: int, place: int, d0: float, work: Workspace) -> None:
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
def keep_best_fine_scores(n: int, work: Workspace) -> None:
    within_half = maxsub = fill(np.float32(0))
    for i in range(n):
        square = load(work.squares, i * WIDTH)
        within_half = where(square <= 0.25, within_half + 1.0, within_half)
        maxsub += where(square < MAXSUB_D0**2, MAXSUB_D0**2 / (square + MAXSUB_D0**2), 0.0)
    _keep_best(WITHIN_HALF, within_half, work)
    _keep_best(MAXSUB, maxsub, work)
