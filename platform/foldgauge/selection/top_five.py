"""Five models that are good and unlike each other, so that they do not all fail together."""

from collections.abc import Mapping, Sequence

import numpy as np

from foldgauge.selection.similarity import Likeness
from foldgauge_schemas.records import Decision

STEP = "top five"
_SIZE, _ALWAYS_KEPT = 5, 2
WORTH_A_LOOK = 0.75
"""The least score of a model that is offered, as a share of the best."""
_MOST_ALTERNATIVES = 200


def fragments(names: Sequence[str], sizes: Sequence[int]) -> dict[str, str]:
    """Doubt each model with under half the residues of the first: it is unlike for that alone."""
    return {
        name: f"a fragment of {size} residues"
        for name, size in zip(names, sizes, strict=True)
        if 2 * size < sizes[0]
    }


def diverse_top_five(
    names: Sequence[str], ranking: Sequence[int], clusters: np.ndarray, doubts: Mapping[str, str]
) -> tuple[list[int], list[Decision]]:
    """Return up to five models of `ranking` by Cao15's rule, and the reason for each choice.

    The first two are kept. A later one is passed over if its cluster is represented or it is
    named in `doubts`, which gives the reason. Those passed over fill any shortfall, in order.
    """
    chosen: dict[int, str] = {}
    passed_over: dict[int, str] = {}
    for place, model in enumerate(ranking, 1):
        if len(chosen) == _SIZE:
            break
        cluster = clusters[model]
        rival = next((other for other in chosen if clusters[other] == cluster), None)
        if place <= _ALWAYS_KEPT:
            chosen[model] = f"ranked {('first', 'second')[place - 1]}, so always kept"
        elif rival is not None:
            passed_over[model] = f"{names[rival]} represents cluster {cluster}"
        elif names[model] in doubts:
            passed_over[model] = doubts[names[model]]
        else:
            chosen[model] = f"the best-ranked choice from cluster {cluster}"
    for model in list(passed_over)[: _SIZE - len(chosen)]:
        chosen[model] = f"{passed_over.pop(model)}, but no other cluster is left to choose from"
    return _with_decisions(names, chosen, passed_over)


def models_worth_a_look(
    names: Sequence[str],
    ranking: Sequence[int],
    scores: np.ndarray,
    clusters: np.ndarray,
    doubts: Mapping[str, str],
    likeness: Likeness,
) -> tuple[list[int], list[Decision]]:
    """Return up to five models of `ranking`, in its order, and the reason for each choice.

    Only those that score nearly as well as the first are offered: the best of each cluster, and
    then others that are not nearly the same as one of those. None is taken to make up the number.
    """
    # An imported score may be negative, and is then counted from the pool's lowest.
    heights = scores - min(0, scores[list(ranking)].min())
    good = [model for model in ranking if heights[model] >= WORTH_A_LOOK * heights[ranking[0]]]
    passed_over = {model: doubts[names[model]] for model in good[1:] if names[model] in doubts}
    leaders: dict[int, int] = {}
    for model in (model for model in good if model not in passed_over):
        leaders.setdefault(clusters[model], model)
    chosen = {m: f"the best of cluster {clusters[m]}" for m in list(leaders.values())[:_SIZE]}
    chosen[ranking[0]] = "ranked first"
    others = [model for model in good if model not in chosen and model not in passed_over]
    for model in others[:_MOST_ALTERNATIVES]:
        if len(chosen) == _SIZE:
            break
        (similarities,) = likeness.between([model], list(chosen))
        nearest = names[list(chosen)[similarities.argmax()]]
        how_near = f"{likeness.measure} {similarities.max():.2f} to {nearest}"
        if similarities.max() >= likeness.same:
            passed_over[model] = f"nearly the same as one that is chosen: {how_near}"
        else:
            chosen[model] = f"another good model of cluster {clusters[model]}; {how_near}"
    if len(chosen) < _SIZE and len(good) < len(ranking):
        passed_over[ranking[len(good)]] = (
            f"it and all below it have under {WORTH_A_LOOK:.0%} of the best score"
        )
    return _with_decisions(names, {m: chosen[m] for m in good if m in chosen}, passed_over)


def _with_decisions(
    names: Sequence[str], chosen: Mapping[int, str], passed_over: Mapping[int, str]
) -> tuple[list[int], list[Decision]]:
    decisions = [Decision("diversity", names[m], "passed over", r) for m, r in passed_over.items()]
    decisions += [
        Decision(STEP, names[model], "chosen", reason, position)
        for position, (model, reason) in enumerate(chosen.items(), 1)
    ]
    return list(chosen), decisions
