"""One model, close up: its scores, and its errors residue by residue."""

import numpy as np
import polars as pl

from foldgauge.evaluation.reader import NotAvailable, remembered
from foldgauge.evaluation.residues import true_distances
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


@remembered
def tracks(study: Study, focus: Focus) -> pl.DataFrame:
    """Return each method's predicted error for each residue of a model, beside the truth."""
    target, model = study.target(focus), chosen_model(study, focus)
    key = study.dataset, target, model
    predicted = study.source.query(
        "SELECT target, model, method, residue, error, error_low, error_high FROM residue_scores "
        "WHERE dataset = ? AND target = ? AND model = ? AND pool = ? ORDER BY method, residue",
        *key,
        study.pool,
    ).filter(pl.col("method").is_in(study.scores().methods))
    if predicted.is_empty():
        raise NotAvailable(
            "No chosen method gives per-residue errors for this model. Run `foldgauge run PATH` on "
            "its coordinates."
        )
    if focus.residue is not None:
        predicted = predicted.filter(residue=focus.residue)
    true = model_distances(study, target, model)
    return predicted.join(true, on="residue", how="left", maintain_order="left")


def model_distances(study: Study, target: str, model: str) -> pl.DataFrame:
    """Return `residue` and `true_distance` wherever a model and a native both have the residue."""
    models, distances = true_distances(study.source, study.dataset, target)
    query = "SELECT coalesce(max(first_residue), 1) FROM targets WHERE dataset = ? AND target = ?"
    first = study.source.query(query, study.dataset, target).item()
    row = distances[models.index(model)] if model in models else np.zeros(0, np.float32)
    residues = np.arange(first, first + len(row), dtype=np.int32)
    return pl.DataFrame({"residue": residues, "true_distance": row}).drop_nans()
