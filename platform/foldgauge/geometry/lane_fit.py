"""Sixteen least-squares rigid fits at once.

A fit needs only the *moments* of its point pairs (x moves onto y), sixteen sums in this order:
x (3), y (3), y_a x_b (9, row by row), and the number of pairs.

References
----------
Markley (1993), J. Astronaut. Sci. 41, 261-280: the rotation in closed form from the largest
root of a quartic. Unlike a quaternion's adjugate, it has no special case at 180 degrees.
"""

import numpy as np

from foldgauge.geometry.jit import inlined
from foldgauge.geometry.lanes import (
    WIDTH,
    Lanes,
    absolute,
    any_lane,
    load,
    narrow,
    sqrt,
    store,
    where,
)

Triple = tuple[Lanes, Lanes, Lanes]
_MAX_NEWTON_STEPS = 40


@inlined
def _dot(a: Triple, b: Triple) -> Lanes:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def _cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def _plus(a: Triple, factor: Lanes, b: Triple) -> Triple:
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inlined
def _times(factor: Lanes, a: Triple) -> Triple:
    return factor * a[0], factor * a[1], factor * a[2]


@inlined
def _triple(moments: np.ndarray, row: int) -> Triple:
    at = row * WIDTH
    return load(moments, at), load(moments, at + WIDTH), load(moments, at + 2 * WIDTH)


@inlined
def _store_row(fits: np.ndarray, row: int, rotation: Triple, shift: Lanes) -> None:
    at = 4 * row * WIDTH
    store(fits, at, narrow(rotation[0]))
    store(fits, at + WIDTH, narrow(rotation[1]))
    store(fits, at + 2 * WIDTH, narrow(rotation[2]))
    store(fits, at + 3 * WIDTH, narrow(shift))


@inlined
def fit_lanes(moments: np.ndarray, fits: np.ndarray) -> None:
    """Turn `moments` (16 sums, 16 lanes; float64) into `fits` (3 x 4 matrix, 16 lanes; float32)."""
    share = 1.0 / load(moments, 15 * WIDTH)
    x_mean = _times(share, _triple(moments, 0))
    y_sum = _triple(moments, 3)
    a = _plus(_triple(moments, 6), 0.0 - y_sum[0], x_mean)
    b = _plus(_triple(moments, 9), 0.0 - y_sum[1], x_mean)
    c = _plus(_triple(moments, 12), 0.0 - y_sum[2], x_mean)

    # Collinear points leave the rotation about their line free; a lopsided nudge settles it.
    nudge = 1e-8 * (absolute(a[0]) + absolute(b[1]) + absolute(c[2])) + 1e-6
    a = (a[0] + nudge, a[1] + 0.3 * nudge, a[2])
    b = (b[0], b[1] + 1.7 * nudge, b[2] + 0.5 * nudge)
    c = (c[0], c[1], c[2] + 2.9 * nudge)

    bc, ca, ab = _cross(b, c), _cross(c, a), _cross(a, b)
    aa, bb, cc = _dot(a, a), _dot(b, b), _dot(c, c)
    norm = aa + bb + cc
    cofactor_norm = _dot(bc, bc) + _dot(ca, ca) + _dot(ab, ab)
    determinant = _dot(a, bc)

    # Newton's method, from an upper bound on the sum of the signed singular values.
    root = sqrt(norm + sqrt(12.0 * cofactor_norm))
    for _ in range(_MAX_NEWTON_STEPS):
        kappa = 0.5 * (root * root - norm)
        zeta = kappa * root - determinant
        step = (kappa * kappa - 2.0 * root * determinant - cofactor_norm) / (2.0 * zeta)
        root = root - step
        if not any_lane(absolute(step) * norm > 3e-4 * zeta):
            break
    kappa = 0.5 * (root * root - norm)
    weight = kappa + norm
    a_b, a_c, b_c = 0.0 - _dot(a, b), 0.0 - _dot(a, c), 0.0 - _dot(b, c)
    first = _plus(_plus(_plus(_times(weight - aa, a), root, bc), a_b, b), a_c, c)
    second = _plus(_plus(_plus(_times(weight - bb, b), root, ca), a_b, a), b_c, c)

    # Two rows fix the third. Built so, the result is a rotation even where the root is poor.
    first = _times(1.0 / sqrt(_dot(first, first)), first)
    second = _plus(second, 0.0 - _dot(first, second), first)
    second = _times(1.0 / sqrt(_dot(second, second)), second)
    sound = absolute(_dot(first, second)) < 1e-6
    first = (where(sound, first[0], 1.0), where(sound, first[1], 0.0), where(sound, first[2], 0.0))
    second = (
        where(sound, second[0], 0.0),
        where(sound, second[1], 1.0),
        where(sound, second[2], 0.0),
    )
    third = _cross(first, second)
    _store_row(fits, 0, first, y_sum[0] * share - _dot(first, x_mean))
    _store_row(fits, 1, second, y_sum[1] * share - _dot(second, x_mean))
    _store_row(fits, 2, third, y_sum[2] * share - _dot(third, x_mean))
