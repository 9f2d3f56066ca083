"""What a ranking means, in plain words."""

import numpy as np

from foldgauge.evaluation.local_measures import WRONG_BEYOND
from foldgauge.output.ranking.ranked_pool import RankedPool
from foldgauge.selection.similarity import mutual_gdt_ts

SMALL_POOL, SHORT_CHAIN = 10, 30
POOR_GDT_TS, GOOD_GDT_TS = 0.4, 0.7
POOR_AGREEMENT, SAME_MODEL = 0.3, 0.95
_SHORTEST_REGION, _MOST_REGIONS, _MOST_COMPARED = 3, 8, 100


def cautions(pool: RankedPool) -> list[str]:
    """Return the reasons, if any, not to take the best model at face value."""
    found, count = [], len(pool.names)
    others = pool.structures[1 :: max(1, count // _MOST_COMPARED)]
    likeness = np.array([mutual_gdt_ts(other, pool.structures[0]) for other in others])
    if _predicts_gdt_ts(pool):
        found += _predicted_poverty(pool)
    elif count > 1 and likeness.mean() < POOR_AGREEMENT:
        found.append(
            f"The whole pool looks poor: the other models have a mean GDT-TS of only "
            f"{likeness.mean():.2f} to the best one, so they lend it no support."
        )
    if count == 1:
        found.append(
            "One model is too small a pool to judge by agreement: the score rests on the model "
            "and its sequence alone."
        )
    elif count < SMALL_POOL:
        found.append(
            f"{count} distinct models are too small a pool to judge by agreement. Add models, "
            "ideally from other predictors, before you trust small differences in score."
        )
    if (length := pool.target.modelled.sum()) < SHORT_CHAIN:
        found.append(
            f"A chain of {length} residues is shorter than the proteins that the methods were "
            "made for, and may have no one structure. Its scores say little."
        )
    if count > 1 and likeness.min() > SAME_MODEL:
        found.append(
            "The models are all nearly the same, so it matters little which you take. If one "
            "predictor made them, their agreement is no sign that they are right."
        )
    return found


def _predicts_gdt_ts(pool: RankedPool) -> bool:
    return "score_low" in pool.estimates[0].details


def _predicted_poverty(pool: RankedPool) -> list[str]:
    best, found = pool.estimates[0], []
    if best.score < POOR_GDT_TS:
        return [
            f"The whole pool looks poor: even the best model has a predicted GDT-TS of only "
            f"{best.score:.2f}. Its fold may be wrong. Do not rely on any of these models."
        ]
    if best.details["score_low"] < POOR_GDT_TS:
        found.append(
            "The whole pool may be poor: even the best model's GDT-TS could be as low as "
            f"{best.details['score_low']:.2f}. Seek other evidence before you rely on it."
        )
    poor = sum(estimate.score < POOR_GDT_TS for estimate in pool.estimates)
    if 2 * poor > len(pool.names):
        found.append(
            f"Most of the pool looks poor: {poor} of {len(pool.names)} distinct models have a "
            f"predicted GDT-TS under {POOR_GDT_TS}, so the best has few to bear it out."
        )
    return found


def verdict(pool: RankedPool) -> list[str]:
    """Say which model is best, how good it is and where it is wrong, as far as the method tells."""
    best = pool.estimates[0]
    if _predicts_gdt_ts(pool):
        meaning = (
            "probably close to the true structure"
            if best.score >= GOOD_GDT_TS
            else "probably the right fold in part or whole, with errors"
            if best.score >= POOR_GDT_TS
            else "probably wrong in most parts"
        )
        quality = (
            f"predicted GDT-TS {best.score:.2f} (90% interval {best.details['score_low']:.2f} "
            f"to {best.details['score_high']:.2f}), {meaning}"
        )
    else:
        quality = f"score {best.score:.3f}, which orders the models and is not calibrated"
    said = [f"The best model is {pool.names[0]}: {quality}."]
    if best.errors is not None:
        said.append(unreliable_regions(best.errors, pool.target.first_residue))
    good = sum(estimate.score >= GOOD_GDT_TS for estimate in pool.estimates)
    if _predicts_gdt_ts(pool) and good > 1:
        said.append(
            f"{good} models look close to the truth. Among models this good, small differences in "
            "score mean little; their predictors' own confidence may part them better."
        )
    return said


def unreliable_regions(errors: np.ndarray, first_residue: int) -> str:
    """Name the runs of three residues or more that are predicted to be misplaced."""
    if np.isnan(errors).all():
        return "Its errors could not be estimated."
    edges = np.flatnonzero(np.diff(errors > WRONG_BEYOND, prepend=False, append=False))
    runs = [run for run in edges.reshape(-1, 2) + first_residue if np.ptp(run) >= _SHORTEST_REGION]
    if not runs:
        return f"No one stretch of it stands out as wrong (over {WRONG_BEYOND} Å), but some may be."
    longest = sorted(runs, key=np.ptp, reverse=True)[:_MOST_REGIONS]
    listed = ", ".join(f"{start}-{end - 1}" for start, end in sorted(map(tuple, longest)))
    more = f" and {len(runs) - len(longest)} shorter stretches" if len(runs) > len(longest) else ""
    return f"Residues {listed}{more} are predicted to be more than {WRONG_BEYOND} Å out."
