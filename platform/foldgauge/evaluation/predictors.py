"""The groups that built the models: how good they are, and whose models are picked."""

import numpy as np
import polars as pl

from foldgauge.evaluation.measures import floored_z, z_scores
from foldgauge.evaluation.picks import FIVE, chosen_five, places_taken
from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.scores import direction, positions
from foldgauge.evaluation.statistics import mean_with_interval
from foldgauge.evaluation.study import Focus, Study

PLACES = ("first", "second", "third", "fourth", "fifth")
_UNNAMED = (
    "The models' names do not say who built them. Names such as Zhang-Server_TS1 and "
    "T0759TS277_1 do."
)


def _true_z(study: Study) -> pl.DataFrame:
    """Return each model's true score and Z-score; the pool `all` is every model with a truth."""
    truth = study.chosen(study.truth())
    if study.pool != "all":
        truth = truth.join(study.scores().models, on=["target", "model"])
    else:  # Stage 1 repeats some models under other names.
        again = study.source.query("FROM anonymous_models WHERE dataset = ?", study.dataset)
        truth = truth.join(study.as_judged(again), on=["target", "model"], how="anti")
    if truth.is_empty():
        raise NotAvailable(
            "There are no true scores. Add natives and `foldgauge run PATH` again, or load them "
            "with `foldgauge import-scores FILE`."
        )
    truth = truth.sort("target", "model").with_columns(pl.col("value") * direction(study.yardstick))
    z = [z_scores(pool["value"].to_numpy()) for pool in truth.partition_by("target")]
    return truth.with_columns(z=np.concatenate(z).clip(0))


def _builders(study: Study) -> pl.DataFrame:
    return study.as_judged(study.source.predictors(study.dataset))


def built_models(study: Study) -> pl.DataFrame:
    """Return the true score and Z-score of each model whose predictor is known."""
    built = _true_z(study).join(_builders(study), on=["target", "model"])
    if built.is_empty():
        raise NotAvailable(_UNNAMED)
    return built


def _summed_z(study: Study, submitted: pl.DataFrame, targets: list[str]) -> pl.DataFrame:
    """Return each predictor's sums over `targets`. A negative Z and a skipped target both add 0."""
    is_first = pl.col("submission") == 1
    best = (
        submitted.filter(pl.col("submission") <= FIVE, pl.col("target").is_in(targets))
        .group_by("target", "predictor")
        .agg(
            first=pl.col("z").filter(is_first).max(),
            five=pl.col("z").max(),
            value=pl.col("value").filter(is_first).max(),
        )
    )
    names, row = np.unique(best["predictor"].to_numpy().astype(str), return_inverse=True)
    cells = np.full((3, len(targets), len(names)), np.nan)
    figures = best.select("first", "five", "value").to_numpy().T
    cells[:, positions(best["target"], targets), row] = figures
    columns = {"predictor": names, "targets": np.bincount(row)}
    sums = {
        "z_first": cells[0],
        "z_best_of_five": cells[1],
        "two_pass_z_first": floored_z(cells[2]),
    }
    for name, values in sums.items():
        columns |= mean_with_interval(
            name, np.nan_to_num(values), len(targets), proteins=study.proteins(targets)
        )
    return pl.DataFrame(columns, nan_to_null=True)


def predictor_z(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the predictors' summed Z-scores, best first."""
    built = built_models(study)
    table = _summed_z(study, built, sorted(set(built["target"])))
    first, five = (
        pl.col(name).round(9).rank("min", descending=True) for name in ("z_first", "z_best_of_five")
    )
    return table.select(first.alias("rank"), pl.all(), rank_of_five=five).sort("rank", "predictor")


def selector_z(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the summed Z of methods that choose five models, as Cao15 does for MULTICOM."""
    targets, judged = sorted(set(built_models(study)["target"])), study.scores().untrained_pairs()
    selected = pl.DataFrame(
        [
            (target, model, method, place)
            for (target, method), models in chosen_five(study).items()
            if (target, method) in judged and target in targets
            for place, model in enumerate(models, 1)
        ],
        schema={"target": str, "model": str, "predictor": str, "submission": pl.Int32},
        orient="row",
    ).join(_true_z(study), on=["target", "model"])
    if selected.is_empty():
        study.need_chains("multicom, the method that selects five models,")
        raise NotAvailable(
            "No method has selected five models of a target with a native. Run "
            "`foldgauge score --methods multicom`."
        )
    table = _summed_z(study, selected, targets).rename({"predictor": "method"}).drop("^two_pass.*$")
    field = predictor_z(study, focus)["z_first"].round(9)
    ranks = [1 + (field > z).sum() for z in table["z_first"].round(9)]
    return table.with_columns(would_rank=pl.Series(ranks)).sort("would_rank", "method")


def picked_predictors(study: Study, focus: Focus) -> pl.DataFrame:
    """Count how often a method put each predictor's models in each of its first five places."""
    pool = study.need_scores()
    built = pool.models.join(
        _builders(study),
        on=["target", "model"],
        how="left",
        maintain_order="left",
    )
    if built["predictor"].is_null().all():
        raise NotAvailable(_UNNAMED)
    if focus.method is not None and focus.method not in pool.methods:
        raise NotAvailable(f"{focus.method} is not among the chosen methods.")
    tables = []
    for method in [focus.method] if focus.method else pool.methods:
        places = pl.DataFrame(places_taken(study, method), schema=PLACES, orient="col")
        tables.append(
            built.hstack(places)
            .drop_nulls("predictor")
            .group_by("predictor")
            .agg(pl.col("target").n_unique().alias("targets"), pl.col(PLACES).sum())
            .select(pl.lit(method).alias("method"), pl.all(), top_five=pl.sum_horizontal(PLACES))
        )
    table = pl.concat(tables).filter(pl.col("top_five") > 0)
    return table.sort("method", -pl.col("top_five").round(9), "predictor")
