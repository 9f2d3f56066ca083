"""Scoring sixteen fits of the TM-score search on all residues, and keeping the best."""

import numpy as np

from foldgauge.geometry.jit import inlined
from foldgauge.geometry.lanes import (
    WIDTH,
    Lanes,
    any_lane,
    count_bytes_below,
    fill,
    float_bits,
    lane,
    load,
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
_Four = tuple[Lanes, Lanes, Lanes, Lanes]
_Fits = tuple[_Four, _Four, _Four]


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
def _four_rows(array: np.ndarray, first: int) -> _Four:
    at = first * WIDTH
    return load(array, at), load(array, at + 16), load(array, at + 32), load(array, at + 48)


@inlined
def _gap(row: _Four, point: np.ndarray, axis: int) -> Lanes:
    return row[3] - point[3 + axis] + row[0] * point[0] + row[1] * point[1] + row[2] * point[2]


@inlined
def _fill_four_squares(first: int, fits: _Fits, work: Workspace) -> None:
    for member in range(4):
        point = work.points[np.uint64(first + member)]
        dx, dy, dz = _gap(fits[0], point, 0), _gap(fits[1], point, 1), _gap(fits[2], point, 2)
        store(work.squares, (first + member) * WIDTH, dx * dx + dy * dy + dz * dz)


@inlined
def _exponents(squares: _Four) -> Lanes:
    """Pack the binary exponents of four numbers as signed bytes. That of 1.0 is -1."""
    a, b = float_bits(squares[0]) >> 23, (float_bits(squares[1]) >> 15) & 0xFF00
    c, d = (float_bits(squares[2]) >> 7) & 0xFF0000, (float_bits(squares[3]) << 1) & 0xFF000000
    return (a | b | c | d) ^ 0x80808080


@inlined
def _add_scores(total: Lanes, squares: _Four, scale: np.float32) -> Lanes:
    """Add each S(d; d0) / scale, where scale is d0 squared. One division serves two residues."""
    a, b, c, d = squares[0] + scale, squares[1] + scale, squares[2] + scale, squares[3] + scale
    return total + (a + b) / (a * b) + (c + d) / (c * d)


@inlined
def measure(n: int, cutoffs: Lanes, d0s: tuple[float, float, float], work: Workspace) -> None:
    """Fill `squares` and `words` (a bit a selected residue), and keep the best sums and counts.

    It is all one loop, so that the processor multiplies, divides and counts at the same time.
    The squares are filled four residues ahead of their use, so that nothing waits for them.
    """
    fits = _four_rows(work.fits, 0), _four_rows(work.fits, 4), _four_rows(work.fits, 8)
    scales = np.float32(d0s[0] ** 2), np.float32(d0s[1] ** 2), np.float32(d0s[2] ** 2)
    limit, has_third = cutoffs * cutoffs, d0s[2] > 0
    sum_0 = sum_1 = sum_2 = fill(np.float32(0))
    within_1 = within_2 = within_4 = within_8 = zero = fill(np.uint32(0))
    _fill_four_squares(0, fits, work)
    for start in range(0, n, WORD):
        word = under_1 = under_2 = under_4 = under_8 = zero
        groups = (min(WORD, n - start) + 3) // 4
        for group in range(groups):
            first = start + 4 * group
            _fill_four_squares(first + 4, fits, work)
            squares = _four_rows(work.squares, first)
            word = word >> 4
            for member, square in enumerate(squares):
                word = where(square < limit, word | (1 << (WORD - 4 + member)), word)
            # GDT's squared thresholds are powers of 2, so the exponent decides them all, and
            # one comparison serves four residues.
            exponents = _exponents(squares)
            under_1 = count_bytes_below(under_1, exponents, -1)
            under_2 = count_bytes_below(under_2, exponents, 1)
            under_4 = count_bytes_below(under_4, exponents, 3)
            under_8 = count_bytes_below(under_8, exponents, 5)
            sum_0 = _add_scores(sum_0, squares, scales[0])
            sum_1 = _add_scores(sum_1, squares, scales[1])
            if has_third:
                sum_2 = _add_scores(sum_2, squares, scales[2])
        store(work.words, start // WORD * WIDTH, word >> (WORD - 4 * groups))
        within_1 += _sum_bytes(under_1)
        within_2 += _sum_bytes(under_2)
        within_4 += _sum_bytes(under_4)
        within_8 += _sum_bytes(under_8)
    _keep_best(WITHIN_1, within_1, work)
    _keep_best(WITHIN_2, within_2, work)
    _keep_best(WITHIN_4, within_4, work)
    _keep_best(WITHIN_8, within_8, work)
    for place, total in enumerate((sum_0, sum_1, sum_2)):
        _keep_best_sum(place, total * scales[place], work)


@inlined
def _keep_best_sum(place: int, sums: Lanes, work: Workspace) -> None:
    winner = _keep_best(place, sums, work)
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
