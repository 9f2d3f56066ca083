"""Per-residue accuracy. Residues are read a target at a time, so memory follows one pool."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from foldgauge.evaluation.local_measures import DISTANCE_BINS, lddt_measures, local_measures
from foldgauge.evaluation.measures import RESIDUE_MEASURES, known_mean
from foldgauge.evaluation.reader import (
    ALL_TRAINED,
    NotAvailable,
    StoreReader,
    each_target,
    remembered,
)
from foldgauge.evaluation.results import Results
from foldgauge.evaluation.scores import positions
from foldgauge.evaluation.statistics import bootstrap_draws, interval
from foldgauge.evaluation.study import Focus, Study, chosen_measure
from foldgauge.evaluation.trials import Trial
from foldgauge_schemas.casp_names import DOMAIN

_IN_POOL = "FROM residue_rows WHERE dataset = ? AND pool = ?"
CA_DISTANCE, LOCAL_LDDT = "ca_distance", "local_lddt"
_FLOORS = np.array([-1, 0, 0, 0])[:, None, None]


@dataclass(frozen=True, eq=False, kw_only=True)
class _Measured(Trial):
    """Methods on a target's N models: `values` is (4, M, N), `bins` (M, 3, DISTANCE_BINS)."""

    values: np.ndarray
    bins: np.ndarray

    @property
    def measures(self) -> tuple[str, ...]:
        return tuple(RESIDUE_MEASURES)

    def measure(self, methods: np.ndarray, models: np.ndarray) -> np.ndarray:
        return known_mean(self.values[:, methods].compress(models, axis=2), axis=2)

    def worst(self) -> np.ndarray:
        # Each pair of residues that is not all there counts as the worst that it could be.
        floored = _FLOORS + self.shares**2 * np.nan_to_num(self.values - _FLOORS)
        defined = ~np.isnan(self.values).all(axis=1, keepdims=True)
        return known_mean(np.where(defined, floored, np.nan), axis=2)

    def of(self, rows: list[int]) -> "_Measured":
        """Keep some methods, and the models that any of them scored."""
        asked = np.isfinite(self.values[1, rows]).any(axis=0)
        return replace(
            self,
            shares=self.shares[rows][:, asked],
            trained_on=self.trained_on[rows],
            values=self.values[:, rows][:, :, asked],
            bins=self.bins[rows],
        )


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
    """Return models and their values (N, L): on `unit`, else the whole target, else each domain.

    Of several natives of the whole target, each model has the one that suits it best.
    """
    rows = source.query(
        f"SELECT model, unit, {'lddts' if truth == LOCAL_LDDT else 'distances'} AS known "
        "FROM true_residues LEFT JOIN native_choices USING (dataset, target, unit, model) "
        "WHERE dataset = $1 AND target = $2 AND coalesce(unit = $3, is_best, true)",
        dataset,
        target,
        unit,
    ).sort("model")
    wholes = rows.filter((pl.col("unit") == target) | ~pl.col("unit").str.contains(f"{DOMAIN}$"))
    rows = wholes if wholes.height else rows
    if rows.is_empty():
        return [], np.zeros((0, 0), np.float32)
    values = _matrix(rows["known"], int(rows["known"].list.len().to_numpy().max()))
    starts = rows["model"].is_first_distinct().arg_true().to_numpy()
    if len(starts) < len(values):
        values = np.fmin.reduceat(values, starts.astype(int))
    return rows["model"].gather(starts).to_list(), values


def _measure_target(study: Study, truth: str, target: str) -> _Measured | None:
    scores, stored = study.scores().select(targets=[target]), study.stored(target)
    unit = None if stored == target else target
    models, true = true_values(study.source, study.dataset, stored, truth, unit)
    if not models:
        return None
    rows = study.source.query(
        f"SELECT method, model, errors {_IN_POOL} AND target = ?", study.dataset, study.pool, stored
    ).join(scores.models, on="model", how="semi")
    method_of = positions(rows["method"], scores.methods)
    model_of = positions(rows["model"], models)
    if not len(rows):
        return None
    errors = _matrix(rows["errors"], true.shape[1])
    found = np.full((5, len(scores.methods), len(models)), np.nan)
    bins = np.zeros((len(scores.methods), 3, DISTANCE_BINS))
    for m in np.unique(method_of[method_of >= 0]):
        own = np.flatnonzero((method_of == m) & (model_of >= 0))
        if truth == LOCAL_LDDT:
            found[:, m, model_of[own]] = lddt_measures(errors[own], true, model_of[own])
        else:
            found[:, m, model_of[own]], bins[m] = local_measures(errors[own], true, model_of[own])
    counts, trained = np.nan_to_num(found[0]), np.asarray(scores.trained_on.any(axis=1))
    # A residue that no method scored tells none of them apart.
    shares = counts / counts.max(axis=0, initial=1) * ~trained[:, None]
    bins[trained] = 0
    return _Measured(target=target, shares=shares, trained_on=trained, values=found[1:], bins=bins)


@remembered
def _measured(study: Study, truth: str) -> list[_Measured]:
    query = f"SELECT DISTINCT target {_IN_POOL}"
    given = set(study.source.query(query, study.dataset, study.pool)["target"])
    targets = [target for target in study.targets() if study.stored(target) in given]
    return each_target(partial(_measure_target, study, truth), targets)


def _chosen(study: Study, truth: str) -> tuple[list[_Measured], list[str]]:
    """Return the study's targets and methods that have such scores."""
    methods, targets = study.need_scores().methods, set(study.targets())
    # Studies that differ only in these fields share the work.
    field = replace(study, yardstick="", target_class="all", methods=None, shared=False, own=False)
    measured = [m for m in _measured(field, truth) if m.target in targets]
    names = field.scores().methods
    rows = [
        row
        for row, name in enumerate(names)
        if name in methods and any(np.isfinite(m.values[1, row]).any() for m in measured)
    ]
    if not rows:
        raise NotAvailable(
            "This needs per-residue predictions and natives to set them against. "
            "Run `foldgauge run PATH` on models with their natives."
        )
    kept = [m for m in (m.of(rows) for m in measured) if m.shares.size]
    if not any(m.shares.any() for m in kept):
        raise NotAvailable(ALL_TRAINED)
    return kept, [names[row] for row in rows]


@remembered
def residue_results(study: Study) -> Results:
    """Return each measure's mean over a target's models. Every model counts once, as in Cao14."""
    measured, methods = _chosen(study, residue_truth(study))
    proteins = study.proteins(m.target for m in measured)
    return Results(methods, measured, proteins, study.rule, weighed_by_models=True)


def residue_leaderboard(study: Study, focus: Focus) -> pl.DataFrame:
    by = chosen_measure(focus, list(RESIDUE_MEASURES))
    return residue_results(study).leaderboard(list(RESIDUE_MEASURES), by, intervals=True)


def residues_per_target(study: Study, focus: Focus) -> pl.DataFrame:
    return focus.rows_of(residue_results(study).per_target(), "method", "target")


def targets_with_distances(study: Study) -> list[str]:
    return [measured.target for measured in _chosen(study, CA_DISTANCE)[0]]


def error_by_distance(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the mean predicted error, and how far off it is, for each Å of true distance."""
    measured, methods = _chosen(study, CA_DISTANCE)
    bins = np.array([m.bins for m in measured])
    counts, predicted, missed = (bins[:, :, part].reshape(len(bins), -1) for part in range(3))
    columns = {
        "method": pl.Series(methods).gather(np.arange(len(methods)).repeat(DISTANCE_BINS)),
        "distance_from": np.tile(np.arange(DISTANCE_BINS), len(methods)),
        "targets": (counts > 0).sum(axis=0),
        "residues": counts.sum(axis=0).astype(int),
    }
    draws = bootstrap_draws(len(bins), study.proteins(m.target for m in measured))
    with np.errstate(invalid="ignore"):
        for name, sums in (("predicted", predicted), ("absolute_error", missed)):
            columns[name] = sums.sum(axis=0) / counts.sum(axis=0)
            columns[f"{name}_low"], columns[f"{name}_high"] = interval(
                (draws @ sums) / (draws @ counts)
            )
    return pl.DataFrame(columns, nan_to_null=True).filter(pl.col("residues") > 0)
