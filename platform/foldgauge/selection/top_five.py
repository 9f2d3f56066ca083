"""Five models that are good and unlike each other, so that they do not all fail together."""

from collections.abc import Mapping, Sequence

import numpy as np

from foldgauge_schemas.records import Decision

STEP = "top five"
_SIZE, _ALWAYS_KEPT = 5, 2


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
    """Return up to five models of `ranking`, and the reason for each choice.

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

    decisions = [Decision("diversity", names[m], "passed over", r) for m, r in passed_over.items()]
    decisions += [
        Decision(STEP, names[model], "chosen", reason, position)
        for position, (model, reason) in enumerate(chosen.items(), 1)
    ]
    return list(chosen), decisions
