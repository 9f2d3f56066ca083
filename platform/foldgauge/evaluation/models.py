"""One model, close up: its scores, and its errors residue by residue."""

from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from foldgauge.evaluation.inventory import COMPLEXES
from foldgauge.evaluation.reader import NotAvailable, remembered
from foldgauge.evaluation.residues import CA_DISTANCE, true_values
from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.targets import both_scores, models_of, of_folds, ranking


def chosen_model(study: Study, focus: Focus) -> str:
    """Return the model in focus; by default the lead method's pick."""
    if focus.model is None:
        return str(ranking(of_folds(study), focus)["model"][0])
    if focus.model not in models_of(study, focus):
        raise NotAvailable(f"{study.target(focus)} has no model {focus.model} in this pool.")
    return focus.model


def model_scores(study: Study, focus: Focus) -> pl.DataFrame:
    return both_scores(study, focus).filter(model=chosen_model(study, focus))


def tracks(study: Study, focus: Focus) -> pl.DataFrame:
    """Return each method's predicted error for each residue of one chain, beside the truth."""
    rows = all_tracks(study, focus)
    if study.judged_type != COMPLEXES:
        return rows.drop("chain")
    return replace(focus, chain=focus.chain or rows["chain"][0]).rows_of(rows, "chain")


def all_tracks(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the tracks of all a model's chains."""
    model = chosen_model(study, focus)
    return _tracks(study, Focus(target=focus.target, model=model, unit=focus.unit))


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
        "SELECT target, model, method, chain, residue, error, error_low, error_high "
        "FROM residue_scores WHERE dataset = ? AND target = ? AND model = ? AND pool = ? "
        "ORDER BY method, chain, residue",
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
    rows = predicted.join(true, on=["chain", "residue"], how=how, maintain_order="left")
    return rows.with_columns(target=pl.lit(target))


def model_distances(study: Study, target: str, model: str, unit: str | None) -> pl.DataFrame:
    """Return `chain`, `residue` and `true_distance` where both model and native have a residue."""
    unit, target = unit or (target if target in study.domains() else None), study.stored(target)
    models, distances = true_values(study.source, study.dataset, target, CA_DISTANCE, unit)
    if unit is not None and not models:
        raise NotAvailable(f"{target} has no native named {unit}.")
    row = distances[models.index(model)] if model in models else np.zeros(0, np.float32)
    true = pl.DataFrame({"row": np.arange(len(row)), "true_distance": row}).drop_nans()
    return (
        residue_rows(study, target, model).join(true, on="row", maintain_order="left").drop("row")
    )


def residue_rows(study: Study, stored_target: str, model: str) -> pl.DataFrame:
    """Return the `chain` and `residue` that each `row` of a target is in a model."""
    return study.source.query(
        """
        SELECT unnest(range(first - 1, last)) AS row, chain,
            (row - first + 1 + first_residue)::INTEGER AS residue
        FROM (
            SELECT chain, first, last, first_residue FROM chain_rows
            WHERE dataset = $1 AND target = $2 AND model = $3
            UNION ALL SELECT 'A', 1, len(sequence), first_residue FROM targets
            WHERE dataset = $1 AND target = $2 AND stoichiometry = 'A1'
        )
        """,
        study.dataset,
        stored_target,
        model,
    )
