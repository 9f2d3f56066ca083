"""One model, close up: its scores, and its errors residue by residue."""

from typing import Literal

import numpy as np
import polars as pl

from foldgauge.evaluation.reader import NotAvailable, remembered
from foldgauge.evaluation.residues import CA_DISTANCE, true_values
from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.targets import models_of, ranking, target_scores


def chosen_model(study: Study, focus: Focus) -> str:
    """Return the model in focus; by default the lead method's pick."""
    if focus.model is None:
        return str(ranking(study, focus)["model"][0])
    if focus.model not in models_of(study, focus):
        raise NotAvailable(f"{study.target(focus)} has no model {focus.model} in this pool.")
    return focus.model


def model_scores(study: Study, focus: Focus) -> pl.DataFrame:
    return target_scores(study, focus).filter(model=chosen_model(study, focus))


def tracks(study: Study, focus: Focus) -> pl.DataFrame:
    """Return each method's predicted error for each residue of a model, beside the truth."""
    return _tracks(
        study, Focus(target=focus.target, model=chosen_model(study, focus), unit=focus.unit)
    )


def one_residue(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the tracks at the residue in focus; by default where the most error is predicted."""
    rows = tracks(study, focus)
    if focus.residue is None:
        doubts = rows.group_by("residue").agg(pl.col("error").median())
        return rows.filter(residue=doubts.sort(-pl.col("error"), "residue")["residue"][0])
    return focus.rows_of(rows, "residue")


@remembered
def _tracks(study: Study, focus: Focus) -> pl.DataFrame:
    target, model = study.target(focus), chosen_model(study, focus)
    key = study.dataset, study.stored(target), model
    predicted = study.source.query(
        "SELECT target, model, method, residue, error, error_low, error_high FROM residue_scores "
        "WHERE dataset = ? AND target = ? AND model = ? AND pool = ? ORDER BY method, residue",
        *key,
        study.pool,
    ).filter(pl.col("method").is_in(study.scores().methods))
    if predicted.is_empty():
        raise NotAvailable(
            "No method gives per-residue errors for this model. Run `foldgauge run PATH` on its "
            "coordinates, with a method that does, such as gauge or davis."
        )
    true = model_distances(study, target, model, focus.unit)
    how: Literal["inner", "left"] = "inner" if target in study.domains() else "left"
    rows = predicted.join(true, on="residue", how=how, maintain_order="left")
    return rows.with_columns(target=pl.lit(target))


def model_distances(study: Study, target: str, model: str, unit: str | None) -> pl.DataFrame:
    """Return `residue` and `true_distance` wherever a model and a native both have the residue."""
    unit, target = unit or (target if target in study.domains() else None), study.stored(target)
    models, distances = true_values(study.source, study.dataset, target, CA_DISTANCE, unit)
    if unit is not None and not models:
        raise NotAvailable(f"{target} has no native named {unit}.")
    query = "SELECT coalesce(max(first_residue), 1) FROM targets WHERE dataset = ? AND target = ?"
    first = study.source.query(query, study.dataset, target).item()
    row = distances[models.index(model)] if model in models else np.zeros(0, np.float32)
    residues = np.arange(first, first + len(row), dtype=np.int32)
    return pl.DataFrame({"residue": residues, "true_distance": row}).drop_nans()
