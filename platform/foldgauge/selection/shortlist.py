"""From any method's ranking to clusters, the diverse top five and their combined models."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.selection import redundancy
from foldgauge.selection.clustering import cluster_by_similarity, cluster_models
from foldgauge.selection.combination import Combination, combine
from foldgauge.selection.consensus import best_first
from foldgauge.selection.similarity import Likeness
from foldgauge.selection.top_five import diverse_top_five, fragments, models_worth_a_look
from foldgauge_schemas.records import Decision, Structure

DOUBT_STEP = "single-model check"


@dataclass(frozen=True, eq=False)
class Shortlist:
    """What was selected from a pool of N models.

    Attributes
    ----------
    clusters : dict
        The cluster of each model that took part, by its index in the pool.
    chosen : sequence of int
        The top five, in order; fewer in a smaller pool, or if fewer are worth a look.
    reasons, combinations : sequences
        One for each of `chosen`. There are no combinations unless they were asked for.
    """

    clusters: dict[int, int]
    chosen: Sequence[int]
    reasons: Sequence[str]
    combinations: Sequence[Combination]
    decisions: Sequence[Decision]


def make_shortlist(
    names: Sequence[str],
    structures: Sequence[Structure],
    scores: np.ndarray,
    earlier: Sequence[Decision] = (),
    *,
    likeness: Likeness | None = None,
    with_combinations: bool = True,
) -> Shortlist:
    """Select from the models that have a score. The same input always gives the same result.

    `earlier` holds the ranking method's own decisions, if any: models that it dropped as
    redundant take no part, and those that it doubts are passed over. So are exact copies.
    Clusters and the top five go by `likeness`, or without it by Cao15's rule.
    """
    dropped = {decision.model for decision in earlier if decision.step == redundancy.STEP}
    doubts = {d.model: d.reason for d in earlier if d.step == DOUBT_STEP and d.model}
    scored = [model for model in best_first(scores).tolist() if names[model] not in dropped]
    firsts: dict[bytes, int] = {}
    digests = (hashlib.sha256(structures[model].atoms.tobytes()).digest() for model in scored)
    originals = list(map(firsts.setdefault, digests, scored))
    ranking = list(firsts.values())
    members = sorted(ranking, key=names.__getitem__)
    labels = np.zeros(len(names), dtype=int)
    doubts |= fragments([names[m] for m in ranking], [structures[m].present.sum() for m in ranking])
    if likeness is None:
        labels[members], rule = cluster_models([structures[m] for m in members]), "nearest centroid"
        chosen, choices = diverse_top_five(names, ranking, labels, doubts)
    else:
        labels[ranking] = cluster_by_similarity(likeness, ranking)
        rule = f"average linkage down to {likeness.measure} {likeness.alike}"
        chosen, choices = models_worth_a_look(names, ranking, scores, labels, doubts, likeness)
    sizes = np.bincount(labels)
    decisions = [
        Decision("cluster", names[model], str(label), f"{rule}; members: {sizes[label]}")
        for model, label in zip(members, labels[members], strict=True)
    ]
    decisions += [
        Decision("diversity", names[model], "passed over", f"a copy of {names[original]}")
        for model, original in zip(scored, originals, strict=True)
        if model != original
    ]
    decisions += choices

    combinations = []
    if with_combinations:
        better_half = ranking[: -(-len(ranking) // 2)]
        required = np.mean([structures[model].present for model in members], axis=0) > 0.5
        for position, seed in enumerate(chosen, 1):
            candidates = [(names[m], structures[m]) for m in better_half if m != seed]
            combinations.append(combine(structures[seed], candidates, required))
            decisions += _explain(combinations[-1], names[seed], position)
    clusters = {m: int(labels[original]) for m, original in zip(scored, originals, strict=True)}
    reasons = [choice.reason for choice in choices if choice.position]
    return Shortlist(clusters, chosen, reasons, combinations, decisions)


def _explain(combination: Combination, seed: str, position: int) -> list[Decision]:
    templates = [
        Decision(
            "template",
            template.name,
            "accepted",
            f"{template.used.sum()} residues for {seed}; GDT-TS {template.fit.gdt_ts:.3f} to it",
            position,
        )
        for template in combination.templates
    ]
    result = Decision("combination", seed, combination.outcome, combination.reason, position)
    return [*templates, result]
