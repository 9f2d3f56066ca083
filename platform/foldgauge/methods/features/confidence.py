"""A predictor's confidence in each residue, on one scale whatever it is given as."""

import numpy as np

from foldgauge_schemas.records import Confidence

CONFIDENCE_COLUMNS = 4
HALF_SURE = 4.0
"""The expected error in Å that stands for a pLDDT of 50."""


def sureness(confidence: Confidence, positions: np.ndarray) -> np.ndarray:
    """Return a value like pLDDT, on 0-1, for the residues at `positions`; NaN for none."""
    if confidence.plddts is not None:
        return np.asarray(np.clip(confidence.plddts[positions] / 100, 0, 1))
    if confidence.own_errors is not None:
        return np.asarray(1 / (1 + np.maximum(confidence.own_errors[positions], 0) / HALF_SURE))
    return np.full(len(positions), np.nan)


def confidence_columns(confidence: Confidence, positions: np.ndarray) -> np.ndarray:
    """Return the networks' view of `sureness`, shape (n, 4); all 0 where there is none."""
    sure = sureness(confidence, positions)
    known = np.isfinite(sure)
    doubt = np.log(1.02 - sure) + 2  # The step from 90 to 95 means as much as that from 60 to 77.
    columns = [known, known & (confidence.plddts is None), (sure - 0.8) * 6, doubt]
    return np.nan_to_num(np.stack(columns, axis=1, dtype=np.float32))
