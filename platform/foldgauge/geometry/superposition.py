"""TM-score, GDT, MaxSub and RMSD of one structure against another."""

from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.search import search
from foldgauge.geometry.workspace import (
    MAXSUB,
    RMSD,
    WITHIN_1,
    WITHIN_2,
    WITHIN_4,
    WITHIN_8,
    WITHIN_HALF,
    kept_workspace,
)
from foldgauge_schemas.records import ReadOnlyArrays

COMPLEX_STARTS = 64
"""The seeds of each length from which a whole complex is searched."""


@dataclass(frozen=True, eq=False)
class Superposition(ReadOnlyArrays):
    """The scores of the TMscore program, over the length of the reference.

    Attributes
    ----------
    gdt_ts, gdt_ha, tm_score, maxsub : float
        On 0-1; higher is better. Each is the maximum over all fits tried.
    rmsd : float
        In Å over the shared residues; NaN if there are none.
    distances : ndarray, shape (L,)
        In Å under the fit with the best TM-score; NaN unless both have the residue.
    rotation, translation : ndarray, shapes (3, 3) and (3,)
        That fit.
    """

    gdt_ts: float
    gdt_ha: float
    tm_score: float
    maxsub: float
    rmsd: float
    distances: np.ndarray
    rotation: np.ndarray
    translation: np.ndarray

    def move(self, coordinates: np.ndarray) -> np.ndarray:
        """Carry coordinates of the model, shape (..., 3), onto the reference."""
        moved: np.ndarray = coordinates @ self.rotation.T + self.translation
        return moved


def tm_scales(lengths: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """Return d0 and the search's cutoff, in Å, for references of the given lengths."""
    d0 = np.maximum(0.5, 1.24 * np.cbrt(np.asarray(lengths) - 15.0) - 1.8)
    return d0, np.clip(d0, 4.5, 8.0)


def _checked(model: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Return both traces as the search needs them, and the number of the reference's residues."""
    if model.shape != reference.shape or model.shape[1:] != (3,):
        raise ValueError(
            f"Expected two (L, 3) arrays, got {model.shape} and {reference.shape}. "
            "Lay both out on the target sequence first."
        )
    model, reference = (np.array(ca, dtype=np.float32, order="C") for ca in (model, reference))
    return model, reference, max(1, int(np.isfinite(reference[:, 0]).sum()))


def superpose(
    model: np.ndarray,
    reference: np.ndarray,
    *,
    most_starts: int | None = None,
    nucleic: bool = False,
) -> Superposition:
    """Run the TMscore program's search for `model` on `reference`.

    Parameters
    ----------
    model, reference : ndarray, shape (L, 3)
        CA positions in Å, one row a target residue; NaN where missing.
    most_starts
        Start at most so many seeds of each length; by default all. With few, the time is linear
        in L and the TM-score hardly changes, but GDT is too low: use `threshold_gdt`.
    nucleic
        The rows are C3' atoms of DNA or RNA, for which d0 is US-align's.
    """
    model, reference, length = _checked(model, reference)
    d0, cutoff = map(float, tm_scales(length))
    if nucleic:
        d0 = max(0.3, 0.6 * (length - 0.5) ** 0.5 - 2.5)
    work = kept_workspace(len(model))
    starts = most_starts or len(model) + 1
    search(model, reference, (d0, 0.0, 0.0), (cutoff - 1, cutoff + 1), starts, True, work)
    best = work.best.tolist()
    rotation, translation = work.best_fits[0, :, :3].copy(), work.best_fits[0, :, 3].copy()
    return Superposition(
        *_gdt(best, length),
        tm_score=min(1.0, best[0] / length),
        maxsub=min(1.0, best[MAXSUB] / length),
        rmsd=best[RMSD],
        distances=np.linalg.norm(model @ rotation.T + translation - reference, axis=1),
        rotation=rotation,
        translation=translation,
    )


def threshold_gdt(
    model: np.ndarray, reference: np.ndarray, most_starts: int
) -> tuple[float, float]:
    """Return GDT-TS and GDT-HA from a search for each threshold, as is usual for complexes.

    The TMscore program selects residues within 9 Å when the reference is long, and so misses the
    fits that are best at 1 or 2 Å. The parameters are those of `superpose`.
    """
    model, reference, length = _checked(model, reference)
    work = kept_workspace(len(model))
    best = np.zeros_like(work.best)
    for limit in (0.5, 1.0, 2.0, 4.0, 8.0):
        search(model, reference, (0.0, 0.0, 0.0), (limit, limit), most_starts, limit < 1, work)
        best = np.fmax(best, work.best)
    return _gdt(best.tolist(), length)


def _gdt(best: list[float], length: int) -> tuple[float, float]:
    within_4 = best[WITHIN_1] + best[WITHIN_2] + best[WITHIN_4]
    return (within_4 + best[WITHIN_8]) / (4 * length), (within_4 + best[WITHIN_HALF]) / (4 * length)


def s_score(distances: np.ndarray, d0: float) -> np.ndarray:
    """Return S(d; d0) = 1 / (1 + (d / d0)^2), which is 1 for a perfect residue."""
    scores: np.ndarray = 1 / (1 + (distances / d0) ** 2)
    return scores


def s_score_distance(scores: np.ndarray, d0: float, cap: float = 15.0) -> np.ndarray:
    """Return the distance in Å that has the given S-score, at most `cap`."""
    with np.errstate(divide="ignore"):
        distances: np.ndarray = np.minimum(cap, d0 * np.sqrt(np.maximum(0, 1 / scores - 1)))
    return distances
