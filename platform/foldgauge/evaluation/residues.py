"""Per-residue accuracy. Residues are read a target at a time, so memory follows one pool."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from foldgauge.evaluation.fairness import share
from foldgauge.evaluation.local_measures import DISTANCE_BINS, lddt_measures, local_measures
from foldgauge.evaluation.measures import RESIDUE_MEASURES, known_mean
from foldgauge.evaluation.reader import NotAvailable, StoreReader, each_target, remembered
from foldgauge.evaluation.results import Results
from foldgauge.evaluation.scores import positions
from foldgauge.evaluation.statistics import bootstrap_draws, interval
from foldgauge.evaluation.study import Focus, Study, chosen_measure

_IN_POOL = "FROM predicted_residues WHERE dataset = ? AND pool = ?"
CA_DISTANCE, LOCAL_LDDT = "ca_distance", "local_lddt"
_FLOORS = np.array([-1, 0, 0, 0])[:, None, None]


@dataclass(frozen=True, eq=False)
class _Measured:
    """All M methods of a pool on the N models of one target.

    `values` is (4, M, N), `shares` (M, N) is the part of each model's residues that a method
    scored, and `bins` is (M, 3, DISTANCE_BINS).
    """

    target: str
    values: np.ndarray
    shares: np.ndarray
    bins: np.ndarray
    trained_on: np.ndarray


def _matrix(lists: pl.Series, width: int) -> np.ndarray:
    """Lay lists out as rows. An imported list may be shorter or longer than the target."""
    flat, lengths = lists.explode(empty_as_null=False).to_numpy(), lists.list.len().to_numpy()
    if (lengths == width).all():
        return flat.reshape(-1, width)
    rows = np.full((len(lists), max(width, lengths.max())), np.nan, np.float32)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = flat
    return rows[:, :width]


def residue_truth(study: Study) -> str:
    """Return what residues are judged against: their lDDT if that is the yardstick."""
    return LOCAL_LDDT if study.yardstick == "lddt" else CA_DISTANCE


def true_values(
    source: StoreReader, dataset: str, target: str, truth: str, unit: str | None = None
) -> tuple[list[str], np.ndarray]:
    """Return models and their values (N, L): on `unit`, else the whole target, else each domain."""
    rows = source.query(
        f"SELECT model, unit, {'lddts' if truth == LOCAL_LDDT else 'distances'} AS known "
        "FROM true_residues WHERE dataset = ? AND target = ?",
        dataset,
        target,
    ).sort("model")
    if unit is not None or target in rows["unit"]:
        rows = rows.filter(unit=unit or target)
    if rows.is_empty():
        return [], np.zeros((0, 0), np.float32)
    values = _matrix(rows["known"], int(rows["known"].list.len().to_numpy().max()))
    starts = rows["model"].is_first_distinct().arg_true().to_numpy()
    if len(starts) < len(values):
        values = np.fmin.reduceat(values, starts.astype(int))
    return rows["model"].gather(starts).to_list(), values


def _measure_target(
    source: StoreReader, dataset: str, pool: str, truth: str, target: str
) -> _Measured | None:
    scores = source.scores(dataset, pool)
    models, true = true_values(source, dataset, target, truth)
    if not models:
        return None
    rows = source.query(
        f"SELECT method, model, errors {_IN_POOL} AND target = ?", dataset, pool, target
    )
    method_of = positions(rows["method"], scores.methods)
    model_of = positions(rows["model"], models)
    errors = _matrix(rows["errors"], true.shape[1])
    found = np.full((5, len(scores.methods), len(models)), np.nan)
    bins = np.zeros((len(scores.methods), 3, DISTANCE_BINS))
    for m in np.unique(method_of[method_of >= 0]):
        own = np.flatnonzero((method_of == m) & (model_of >= 0))
        if truth == LOCAL_LDDT:
            found[:, m, model_of[own]] = lddt_measures(errors[own], true, model_of[own])
        else:
            found[:, m, model_of[own]], bins[m] = local_measures(errors[own], true, model_of[own])
    # A residue or model that no method scored tells none of them apart.
    counts = np.nan_to_num(found[0])
    asked = counts.any(axis=0)
    shares = counts[:, asked] / counts[:, asked].max(axis=0, initial=1)
    trained = scores.trained_on[:, (scores.models["target"] == target).to_numpy()].any(axis=1)
    return _Measured(target, found[1:, :, asked], shares, bins, np.asarray(trained))


@remembered
def _measured(source: StoreReader, dataset: str, pool: str, truth: str) -> list[_Measured]:
    targets = source.query(f"SELECT DISTINCT target {_IN_POOL} ORDER BY 1", dataset, pool)["target"]
    return each_target(partial(_measure_target, source, dataset, pool, truth), targets)


def _chosen(study: Study, truth: str) -> tuple[list[_Measured], list[str], list[int]]:
    """Return the study's targets, and the names and rows of its methods with such scores."""
    pool = study.need_scores()
    targets = set(pool.models["target"].unique())
    measured = [
        m for m in _measured(study.source, study.dataset, study.pool, truth) if m.target in targets
    ]
    names = study.source.scores(study.dataset, study.pool).methods
    rows = [
        row
        for row, name in enumerate(names)
        if name in pool.methods and any(target.shares[row].any() for target in measured)
    ]
    if not rows:
        raise NotAvailable(
            "This needs per-residue predictions and natives to set them against. "
            "Run `foldgauge run PATH` on models with their natives."
        )
    return [m for m in measured if m.shares[rows].any()], [names[row] for row in rows], rows


@remembered
def residue_results(study: Study) -> Results:
    """Return each measure's mean over a target's models. Every model counts once, as in Cao14."""
    measured, methods, rows = _chosen(study, residue_truth(study))
    shape = len(measured), len(rows)
    values, worst = np.full((2, len(RESIDUE_MEASURES), *shape), np.nan)
    scored, covers, weights = np.zeros(shape), np.zeros(shape, bool), np.zeros(len(measured))
    trained = np.array([target.trained_on[rows] for target in measured])
    for t, target in enumerate(measured):
        found, shares = target.values[:, rows], target.shares[rows] * ~trained[t, :, None]
        usable = (shares > 0) & (shares >= study.kept_share)
        covers[t], shared = share(usable, study.kept_share, 1)
        counted = np.where(covers[t, :, None], shared, shares > 0)
        values[:, t] = known_mean(np.where(counted, found, np.nan), axis=2)
        # Each pair of residues that is not all there counts as the worst that it could be.
        floored = _FLOORS + shares**2 * np.nan_to_num(found - _FLOORS)
        defined = ~np.isnan(found).all(axis=1, keepdims=True) & ~trained[t, :, None]
        worst[:, t] = known_mean(np.where(defined, floored, np.nan), axis=2)
        scored[t], weights[t] = shares.sum(axis=1), max(shared.sum(), 1)
    compared, shared_targets = share(covers.T, study.kept_share, 1)
    return Results(
        methods=methods,
        targets=[target.target for target in measured],
        sizes=np.array([target.shares.shape[1] for target in measured]),
        weights=weights,
        values=dict(zip(RESIDUE_MEASURES, values, strict=True)),
        worst=dict(zip(RESIDUE_MEASURES, worst, strict=True)),
        scored=scored,
        trained_on=trained,
        covers=covers,
        compared=compared,
        shared_targets=shared_targets,
    )


def residue_leaderboard(study: Study, focus: Focus) -> pl.DataFrame:
    by = chosen_measure(focus, list(RESIDUE_MEASURES))
    return residue_results(study).leaderboard(list(RESIDUE_MEASURES), by, intervals=True)


def residues_per_target(study: Study, focus: Focus) -> pl.DataFrame:
    rows = focus.rows_of(residue_results(study).per_target(), "method", "target")
    return rows.with_columns(pl.col("models").round().cast(int))


def targets_with_distances(study: Study) -> list[str]:
    return [measured.target for measured in _chosen(study, CA_DISTANCE)[0]]


def error_by_distance(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the mean predicted error, and how far off it is, for each Å of true distance."""
    measured, methods, rows = _chosen(study, CA_DISTANCE)
    bins = np.array([m.bins[rows] * ~m.trained_on[rows, None, None] for m in measured])
    counts, predicted, missed = (bins[:, :, part].reshape(len(bins), -1) for part in range(3))
    columns = {
        "method": pl.Series(methods).gather(np.arange(len(methods)).repeat(DISTANCE_BINS)),
        "distance_from": np.tile(np.arange(DISTANCE_BINS), len(methods)),
        "targets": (counts > 0).sum(axis=0),
        "residues": counts.sum(axis=0).astype(int),
    }
    draws = bootstrap_draws(len(bins))
    with np.errstate(invalid="ignore"):
        for name, sums in (("predicted", predicted), ("absolute_error", missed)):
            columns[name] = sums.sum(axis=0) / counts.sum(axis=0)
            columns[f"{name}_low"], columns[f"{name}_high"] = interval(
                (draws @ sums) / (draws @ counts)
            )
    return pl.DataFrame(columns, nan_to_null=True).filter(pl.col("residues") > 0)
