"""The redundancy filter: a server that submits one structure five times gets one vote."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from foldgauge.selection.similarity import mutual_gdt_ts
from foldgauge_schemas.records import Decision, Structure

STEP = "redundancy"
SAME_STRUCTURE = 0.95
SERVER_FAMILIES = ("MULTICOM", "RBO", "Pcons", "FALCON")
# Twice what the largest family of servers submits. It keeps the filter linear in any pool.
_MOST_COMPARED = 50
# The rules of the view model_predictors, in its order.
_PREDICTOR_PATTERNS = (
    re.compile(r"[A-Z]+\d+\w*?(?:TS|AL)(\d{3})_\d", re.ASCII),
    re.compile(r"T\d+\w*_s(\d{3})m\d$", re.ASCII),
    re.compile(r"(.+)_(?:TS|AL)\d(?:[-.].*)?$", re.ASCII),
)


def predictor_of(model: str) -> str | None:
    """Return the server's name or the group's number, if the model's name gives one."""
    matches = (pattern.match(model.rpartition("/")[2]) for pattern in _PREDICTOR_PATTERNS)
    return next((match[1] for match in matches if match), None)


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
        predictor = predictor_of(names[model])
        if predictor is None:
            continue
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
