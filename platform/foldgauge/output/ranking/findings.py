"""What a ranking means, in plain words."""

import numpy as np

from foldgauge.evaluation.local_measures import WRONG_BEYOND
from foldgauge.methods.complexes.gauge_single import DISBELIEVED
from foldgauge.output.ranking.interfaces import (
    UNCERTAIN,
    bound_groups,
    interface_verdict,
    interfaces_of,
)
from foldgauge.output.ranking.ranked_pool import RankedPool
from foldgauge.structure_files import slots_of
from foldgauge_schemas.records import ChainSlot, Estimate

SMALL_POOL, SHORT_CHAIN = 10, 30
POOR_SCORE, GOOD_SCORE = 0.4, 0.7
POOR_AGREEMENT, POOR_AGREEMENT_ON_BINDING = 0.3, 0.15
_CLEARLY_BETTER = 0.1
_SHORTEST_REGION, _MOST_REGIONS, _MOST_COMPARED = 3, 8, 100


def cautions(pool: RankedPool) -> list[str]:
    """Return the reasons, if any, not to take the best model at face value."""
    found, count, likeness = [], len(pool.names), pool.likeness
    to_best = likeness.between(range(1, count, max(1, count // _MOST_COMPARED)) or [0], [0])
    if pool.is_calibrated:
        found += _predicted_poverty(pool)
    elif to_best.mean() < (POOR_AGREEMENT_ON_BINDING if pool.target.chains else POOR_AGREEMENT):
        finding = (
            "The models disagree on the binding"
            if pool.target.chains
            else "The whole pool looks poor"
        )
        found.append(
            f"{finding}: the other models have a mean {likeness.measure} of only "
            f"{to_best.mean():.2f} to the best one, so they lend it no support."
        )
    if count == 1:
        found.append(
            "One model is too small a pool to judge by agreement: the score rests on that model "
            "alone."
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
    if count > 1 and to_best.min() > likeness.same:
        found.append(
            "The models are all nearly the same, so it matters little which you take. If one "
            "predictor made them, their agreement is no sign that they are right."
        )
    if odd := [
        n for n, e in zip(pool.names, pool.estimates, strict=True) if DISBELIEVED in e.details
    ]:
        found.append(
            f"The confidence of {len(odd)} model(s), such as {odd[0]}, is higher than any "
            "predictor states, and was ignored."
        )
    return found


def _predicted_poverty(pool: RankedPool) -> list[str]:
    best, measure, found = pool.estimates[0], pool.measure, []
    if best.score < POOR_SCORE:
        return [
            f"The whole pool looks poor: even the best model has a predicted {measure} of only "
            f"{best.score:.2f}. Its fold may be wrong. Do not rely on any of these models."
        ]
    if best.details["score_low"] < POOR_SCORE:
        found.append(
            f"The whole pool may be poor: even the best model's {measure} could be as low as "
            f"{best.details['score_low']:.2f}. Seek other evidence before you rely on it."
        )
    poor = sum(estimate.score < POOR_SCORE for estimate in pool.estimates)
    if 2 * poor > len(pool.names):
        found.append(
            f"Most of the pool looks poor: {poor} of {len(pool.names)} distinct models have a "
            f"predicted {measure} under {POOR_SCORE}, so the best has few to bear it out."
        )
    return found


def in_short(pool: RankedPool) -> str | None:
    """Say in a few words how good the best model is; None if the method cannot tell."""
    if not pool.is_calibrated:
        return None
    score = pool.estimates[0].score
    if pool.target.chains:
        interfaces = interfaces_of(pool, 0)
        if len(bound_groups(pool, 0, interfaces)) > 1:
            return "its chains probably do not bind as shown"
        if len(bound_groups(pool, 0, [i for i in interfaces if i.belief != UNCERTAIN])) > 1:
            return "it is uncertain whether its chains bind as shown"
    quality = (
        "probably close to the true structure"
        if score >= GOOD_SCORE
        else "probably the right fold in part or whole, with errors"
        if score >= POOR_SCORE
        else "probably wrong in most parts"
    )
    is_part = _stretches(~pool.target.modelled, _own_slots(pool))
    return f"{quality}, in the part that was judged" if is_part else quality


def verdict(pool: RankedPool) -> list[str]:
    """Say which model is best, how good it is and where it is wrong, as far as the method tells."""
    best = pool.estimates[0]
    if pool.is_calibrated:
        quality = f"predicted {pool.measure} {_with_interval(best, 'score')}"
        if pool.target.chains:
            quality += f" and DockQ {_with_interval(best, 'interface_score')}"
        quality += f"; {in_short(pool)}"
    else:
        quality = f"score {best.score:.3f}, which orders the models and is not calibrated"
    said = [f"The best model is {pool.names[0]}: {quality}.", *_what_is_missing(pool)]
    if pool.target.chains:
        said += [*interface_verdict(pool, 0), *_better_interfaces(pool)]
    if best.errors is not None:
        said.append(unreliable_regions(best.errors, _own_slots(pool)))
    good = sum(estimate.score >= GOOD_SCORE for estimate in pool.estimates)
    if pool.is_calibrated and good > 1 and not pool.target.chains:
        said.append(
            f"{good} models look close to the truth. Among models this good, small differences in "
            "score mean little."
        )
    return said


def _with_interval(estimate: Estimate, name: str) -> str:
    low, high = (estimate.details[f"{name}_{end}"] for end in ("low", "high"))
    return f"{getattr(estimate, name):.2f} (90% interval {low:.2f} to {high:.2f})"


def _better_interfaces(pool: RankedPool) -> list[str]:
    scores = np.array([estimate.interface_score or 0 for estimate in pool.estimates])
    if scores.max() < scores[0] + _CLEARLY_BETTER:
        return []
    return [
        f"For the interfaces alone, {pool.names[int(scores.argmax())]} looks better: its interface "
        f"score is {scores.max():.2f}."
    ]


def _own_slots(pool: RankedPool) -> tuple[ChainSlot, ...]:
    """Return the target's chains, as the best model names them."""
    return tuple(
        s for s in slots_of(pool.structures[0], pool.target.first_residue) if not s.is_spare
    )


def _what_is_missing(pool: RankedPool) -> list[str]:
    """Name what the score does not speak of, and what the best model lacks."""
    judged, slots, said = pool.target.modelled, _own_slots(pool), []
    length = sum(slot.length for slot in slots)
    if left_out := _stretches(~judged, slots):
        share = np.mean([structure.present[~judged].mean() for structure in pool.structures])
        cause = (
            "are missing from every model"
            if share == 0
            else "are missing from most models, and are not judged"
            if share < 0.5
            else "are outside the range that is judged"
        )
        said.append(
            f"Residues {left_out} {cause}. The verdict is on {judged.sum()} of the sequence's "
            f"{length} residues, and says nothing of the rest."
        )
    if lacking := _stretches(judged & ~pool.structures[0].present, slots):
        said.append(f"Residues {lacking} are judged, but missing from this model.")
    return said


def unreliable_regions(errors: np.ndarray, slots: tuple[ChainSlot, ...]) -> str:
    """Name the runs of three residues or more that are predicted to be misplaced."""
    if np.isnan(errors).all():
        return "Its errors could not be estimated."
    if listed := _stretches(errors > WRONG_BEYOND, slots):
        return f"Residues {listed} are predicted to be more than {WRONG_BEYOND} Å out."
    return f"No one stretch of it stands out as wrong (over {WRONG_BEYOND} Å), but some may be."


def _stretches(marked: np.ndarray, slots: tuple[ChainSlot, ...]) -> str:
    """List the longest runs of three marked residues or more, as in "5-9" or "A 5-9, B 2-30"."""
    runs = {}
    for slot in slots:
        edges = np.flatnonzero(np.diff(marked[slot.rows], prepend=False, append=False))
        chain = f"{slot.name} " if len(slots) > 1 else ""
        for start, end in (edges.reshape(-1, 2) + slot.first_residue).tolist():
            if end - start >= _SHORTEST_REGION:
                runs[f"{chain}{start}-{end - 1}"] = end - start
    longest = sorted(runs, key=runs.__getitem__, reverse=True)[:_MOST_REGIONS]
    more = f" and {len(runs) - len(longest)} shorter stretches" if len(runs) > len(longest) else ""
    return ", ".join(run for run in runs if run in longest) + more
