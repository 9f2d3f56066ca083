"""The digits that built-in methods give for each residue, so that ten bits store a number.

Errors are given to 0.01 Å up to 5 Å and to 0.1 Å beyond, and lDDT to 0.001. A number's code counts
these steps from 1, and 0 stands for NaN. The view `residue_rows` turns codes back into numbers.
"""

from typing import NamedTuple

import numpy as np

from foldgauge.geometry.jit import kernel

_MOST_STEPS = 2**16 - 2


class Precision(NamedTuple):
    """So many steps to a unit. After the first `fine_steps`, each is ten times as long."""

    steps_a_unit: int
    fine_steps: int

    def rounded(self, values: np.ndarray | None) -> np.ndarray | None:
        """Return `values` as float32 on these steps."""
        if values is None:
            return None
        return _round(np.array(values, np.float32).ravel(), *self)[0].reshape(values.shape)

    def codes(self, values: np.ndarray | None) -> np.ndarray | None:
        """Return the codes of a row of values, or None if that would change any."""
        if values is None:
            return None
        _, codes, is_exact = _round(np.array(values, np.float32), *self)
        return codes if is_exact else None


ERRORS, LDDTS = Precision(100, 500), Precision(1000, _MOST_STEPS)


@kernel
def _round(values: np.ndarray, a_unit: int, fine: int) -> tuple[np.ndarray, np.ndarray, bool]:
    rounded, codes, is_exact = values.copy(), np.zeros(len(values), np.uint16), True
    for at, value in enumerate(values):
        if np.isnan(value):
            continue
        steps = np.rint(min(value * a_unit, fine + (value * a_unit - fine) / 10))
        rounded[at] = max(steps, fine + (steps - fine) * 10) / a_unit
        codes[at] = steps + 1
        is_exact &= rounded[at] == value and 0 <= steps <= _MOST_STEPS
    return rounded, codes, is_exact
