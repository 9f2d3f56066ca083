"""The redundancy filter: a server that submits one structure five times gets one vote."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from foldgauge.selection.similarity import mutual_gdt_ts
from foldgauge_schemas.casp_names import submission_of
from foldgauge_schemas.records import Decision, Structure

STEP = "redundancy"
SAME_STRUCTURE = 0.95
SERVER_FAMILIES = ("MULTICOM", "RBO", "Pcons", "FALCON")
# Twice what the largest family of servers submits. It keeps the filter linear in any pool.
_MOST_COMPARED = 50


def find_redundant(
    names: Sequence[str], structures: Sequence[Structure], searched: np.ndarray | None = None
) -> tuple[dict[int, int], list[Decision]]:
    """Return the models to drop, each with the kept model that it repeats, and the reasons.

    In order of name, a model is dropped if its GDT-TS to a kept model of its server exceeds 0.95.
    `searched` holds `mutual_gdt_ts` of all pairs, shape (N, N), where that is known.
    """
    kept: dict[str, list[int]] = defaultdict(list)
    twins, decisions = {}, []
    for model in sorted(range(len(names)), key=names.__getitem__):
        if (submission := submission_of(names[model])) is None:
            continue
        predictor = submission.predictor
        server = next(filter(predictor.startswith, SERVER_FAMILIES), predictor)
        for twin in kept[server][-_MOST_COMPARED:]:
            similarity = (
                mutual_gdt_ts(structures[model], structures[twin])
                if searched is None
                else searched[model, twin]
            )
            if similarity > SAME_STRUCTURE:
                twins[model] = twin
                reason = f"GDT-TS {similarity:.3f} to {names[twin]}, of the same server"
                decisions.append(Decision(STEP, names[model], "dropped", reason))
                break
        else:
            kept[server].append(model)
    return twins, decisions
