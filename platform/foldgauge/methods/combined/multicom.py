"""The CASP11 MULTICOM pipeline: two consensus rankings, the choice between them, the top five."""

import numpy as np

from foldgauge.methods.base import Model, Pool, PoolMethod, PoolResult
from foldgauge.methods.features import secondary_structure
from foldgauge.methods.features.cao15 import (
    CITATION,
    JUST_BELOW,
    Filtered,
    filter_pool,
    over_modelled,
    require_members,
    scored_pool,
)
from foldgauge.selection.consensus import best_first
from foldgauge.selection.shortlist import DOUBT_STEP, make_shortlist
from foldgauge.selection.similarity import mutual_gdt_ts
from foldgauge_schemas.records import Decision

RANKINGS = ("consensus-6", "consensus-14")
LEADING_MODELS = ("Zhang-Server_TS1", "MULTICOM-CLUSTER_TS1")


def score(pool: Pool, easy_above: float = 0.3) -> PoolResult:
    require_members(pool, METHOD.needs)
    filtered = filter_pool(pool)
    kept = filtered.pool
    ranking, first, choices = _choose_ranking(filtered, easy_above)
    scores = kept.scores(ranking) * JUST_BELOW
    scores[first] = np.nanmax(kept.scores(ranking))

    by_qprob = best_first(kept.scores("qprob"))
    doubts = [
        Decision(DOUBT_STEP, kept.names[model], "doubted", "in the worst tenth by qprob")
        for model in by_qprob[len(by_qprob) - len(by_qprob) // 10 :]
    ]
    shortlist = make_shortlist(kept.names, kept.structures, scores, doubts)
    decisions = [*filtered.decisions, *choices, *doubts, *shortlist.decisions]
    return scored_pool(filtered.spread(scores), decisions)


def _choose_ranking(filtered: Filtered, easy_above: float) -> tuple[str, int, list[Decision]]:
    """Return the ranking to use, the model to put first, and why. Six methods win a tie."""
    pool = filtered.pool
    tops = [int(np.nanargmax(pool.scores(ranking))) for ranking in RANKINGS]
    if tops[0] == tops[1]:
        reason = f"both rankings put {pool.names[tops[0]]} first"
        return RANKINGS[0], tops[0], [Decision("ranking", None, RANKINGS[0], reason)]

    apollo = filtered.scores("apollo")
    centre, best = int(np.nanargmax(apollo)), over_modelled(pool, np.nanmax(apollo))
    if best > easy_above:
        measure = f"GDT-TS to APOLLO's best, {pool.names[centre]}"
        rivals = tops + [model for model, name in enumerate(pool.names) if name in LEADING_MODELS]
        merits = [mutual_gdt_ts(pool.structures[m], pool.structures[centre]) for m in rivals]
    else:
        measure = "agreement with the predicted secondary structure"
        rivals, merits = tops, [_secondary_structure_agreement(pool, model) for model in tops]
    ranking, winner = RANKINGS[int(np.argmax(merits[:2]))], int(np.argmax(merits))
    reason = (
        f"APOLLO's best score is {best:.3f}, so the top models are compared by {measure}: "
        f"{merits[0]:.3f} for {pool.names[tops[0]]} of {RANKINGS[0]}, "
        f"{merits[1]:.3f} for {pool.names[tops[1]]} of {RANKINGS[1]}"
    )
    decisions = [Decision("ranking", None, ranking, reason)]
    if winner >= len(tops):
        reason = f"a leading server's first model, with {merits[winner]:.3f} {measure}"
        decisions.append(Decision("first place", pool.names[rivals[winner]], "promoted", reason))
    return ranking, rivals[winner], decisions


def _secondary_structure_agreement(pool: Pool, index: int) -> float:
    model = Model(target=pool.target, name=pool.names[index], structure=pool.structures[index])
    observed = secondary_structure(model).three_states[pool.predicted.residues]
    return float((observed == pool.predicted.secondary.argmax(axis=1)).mean())


METHOD = PoolMethod(
    name="multicom",
    title="MULTICOM (CASP11): the better of two average ranks, then five diverse models",
    kind="combination",
    origin="re-derived",
    citation=CITATION,
    needs=(*RANKINGS, "apollo", "qprob"),
    needs_sequence=True,
    score=score,
)
