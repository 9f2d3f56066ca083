"""A rigid fit as six whole numbers, the form in which pools use it and the store keeps it.

The first three are the rotation's modified Rodrigues parameters (its axis times the tangent of a
quarter of its angle), and the rest are the shift. Rounding moves a residue 30 Å from its model's
centre by about 0.002 Å.
"""

import math
from typing import Any

import numpy as np

from foldgauge.geometry.jit import also_in_kernels

FIT_WIDTH = 6
_TURN_STEP, SHIFT_STEP = 2.0**-15, 2.0**-9

Three = tuple[Any, Any, Any]
"""Numbers, or arrays of one shape."""


@also_in_kernels
def rotation(turn: Any) -> tuple[Three, Three, Three]:
    """Return the rows of the matrix of a fit, or of its first three numbers."""
    a, b, c = turn[0] * _TURN_STEP, turn[1] * _TURN_STEP, turn[2] * _TURN_STEP
    scale = 2 / (1 + a * a + b * b + c * c)
    w, x, y, z = scale - 1, scale * a, scale * b, scale * c
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )


@also_in_kernels
def _dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@also_in_kernels
def inverse(fit: Any) -> tuple[Any, ...]:
    """Return the fit that undoes `fit`."""
    turn, shift = (-fit[0], -fit[1], -fit[2]), (-fit[3], -fit[4], -fit[5])
    x, y, z = rotation(turn)
    back = np.rint(_dot(x, shift)), np.rint(_dot(y, shift)), np.rint(_dot(z, shift))
    return (*turn, *back)


@also_in_kernels
def rounded_fit(matrix: np.ndarray, centre: np.ndarray) -> tuple[Any, ...]:
    """Round a (3, 4) rotation and shift, so that the error is least at the moving `centre`."""
    turn = _turn(matrix)
    x, y, z = rotation(turn)
    shift = _shift(matrix[0], x, centre), _shift(matrix[1], y, centre), _shift(matrix[2], z, centre)
    return (*turn, *shift)


@also_in_kernels
def _shift(exact: np.ndarray, rounded: Three, centre: np.ndarray) -> Any:
    return np.rint((exact[3] + _dot(exact, centre) - _dot(rounded, centre)) / SHIFT_STEP)


@also_in_kernels
def _turn(m: np.ndarray) -> Three:
    xx, yy, zz = m[0, 0], m[1, 1], m[2, 2]
    wx, wy, wz = m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]
    xy, xz, yz = m[0, 1] + m[1, 0], m[0, 2] + m[2, 0], m[1, 2] + m[2, 1]
    # Each is a multiple of the quaternion. The longest is the one that loses no digits.
    multiples = (
        (1 + xx + yy + zz, wx, wy, wz),
        (wx, 1 + xx - yy - zz, xy, xz),
        (wy, xy, 1 + yy - xx - zz, yz),
        (wz, xz, yz, 1 + zz - xx - yy),
    )
    longest = 0
    for row in range(1, 4):
        if multiples[row][row] > multiples[longest][longest]:
            longest = row
    w, x, y, z = multiples[longest]
    step = (w + math.copysign(math.sqrt(w * w + x * x + y * y + z * z), w)) * _TURN_STEP
    return np.rint(x / step), np.rint(y / step), np.rint(z / step)
