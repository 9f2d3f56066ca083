"""True scores as rows of the store."""

import json
import math
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from foldgauge.geometry.dockq import capri_class
from foldgauge.store.runs import Run
from foldgauge.store.staleness import Plan
from foldgauge.truth.result import Truth
from foldgauge_schemas.columns import array_column

_KEY = ["dataset", "target", "unit", "model"]
_NAMES = dict.fromkeys(_KEY, pl.String)
_SCORES = _NAMES | {"input_key": pl.String, "measure": pl.String, "value": pl.Float64}
_MAPPINGS = _NAMES | dict.fromkeys(["native_slot", "model_slot"], pl.Int32)
_PARTS = _NAMES | dict.fromkeys(["slot_a", "slot_b", "contacts"], pl.Int32)
_PARTS |= {"measures": pl.String, "capri": pl.String}
_LISTS = ("distances", "lddts", "patch_qs", "patch_dockq")


def save_truths(run: Run, found: Sequence[tuple[Plan, str, str, Truth]]) -> None:
    """Write true scores, each of which comes after its plan, unit and model."""
    if not found:
        return
    scores, mappings, parts = list[object](), list[object](), list[object]()
    keys, truths = list[object](), list[Truth]()
    for plan, unit, model, truth in found:
        key, input_key = (*plan.key, unit, model), plan.truth_key(unit, model)
        keys.append(key)
        truths.append(truth)
        scores += [(*key, input_key, *measure) for measure in truth.measures.items()]
        mappings += [(*key, *slots) for slots in truth.mapping.items()]
        parts += [
            (*key, *part, truth.contacts.get(part), _as_json(measures), _capri(measures))
            for part, measures in truth.parts.items()
        ]
    rows = pl.DataFrame(scores, _SCORES, orient="row").fill_nan(None).with_columns(imported=False)
    run.writer.replace("true_scores", rows, [*_KEY, "imported"])
    judged = pl.DataFrame(keys, _NAMES, orient="row")
    residues = judged.with_columns(
        **{name: array_column([getattr(t, name) for t in truths]) for name in _LISTS},
        in_interface=array_column([truth.in_interface for truth in truths], np.bool_),
    )
    run.writer.replace("true_residues", residues, _KEY)
    run.writer.replace("chain_mappings", pl.DataFrame(mappings, _MAPPINGS, orient="row"), _KEY)
    run.writer.replace("true_parts", pl.DataFrame(parts, _PARTS, orient="row"), _KEY)
    run.computed["true scores"] += len(truths)


def _as_json(measures: Mapping[str, float]) -> str:
    return json.dumps({name: value for name, value in measures.items() if math.isfinite(value)})


def _capri(measures: Mapping[str, float]) -> str | None:
    if "dockq" not in measures:
        return None
    return capri_class(measures["fnat"], measures["irmsd"], measures["lrmsd"])
