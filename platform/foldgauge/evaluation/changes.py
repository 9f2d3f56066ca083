"""How the methods' figures changed from one run to others, and whether by more than luck."""

import json
from collections.abc import Sequence

import numpy as np
import polars as pl

from foldgauge.evaluation.history import BOARD, Past
from foldgauge.evaluation.measures import FIVE_MEASURES, INTERFACE_FIGURES, MEASURES
from foldgauge.evaluation.scores import direction
from foldgauge.evaluation.statistics import holm, paired_test

_KEYS = [*BOARD, "method"]
_NOISE = 1e-9
_NAMED_TARGETS = 3
_TEST = {
    "paired_targets": pl.Int64,
    **dict.fromkeys(["difference", "difference_low", "difference_high", "p"], pl.Float64),
    **dict.fromkeys(["better", "worse"], pl.Int64),
}


def _sign(measure: str) -> int:
    return MEASURES[INTERFACE_FIGURES.get(measure, measure)].sign


def _rivals(past: Past, before: int, after: int, measure: str) -> dict[str, str]:
    """Pair each variant that only the later run ran with one that the earlier run ran.

    Of several, that is the method with its defaults, or else the best, which is hardest to beat.
    """
    source = past.source
    records = dict(source.query("SELECT run, versions FROM runs").rows())
    first, second = (
        set(json.loads(records.get(run, "{}")).get("methods", ())) for run in (before, after)
    )
    family = dict(source.query("SELECT method, family FROM version_records ORDER BY run").rows())
    means = past.targets(before).group_by("method").agg(pl.col(measure).mean()).drop_nulls()
    worst_first = means.sort(_sign(measure) * pl.col(measure), "method")["method"]
    best = {family[m]: m for m in worst_first if m in first and m in family}
    best |= {name: name for name in best if name in first}
    return {m: best[family[m]] for m in second - first if family.get(m) in best}


def _side_by_side(
    before: pl.DataFrame, after: pl.DataFrame, rivals: dict[str, str], measure: str
) -> pl.DataFrame:
    """Join two runs' rows, and add how each measure changed. Yardsticks are never mixed."""
    pairs = pl.DataFrame(list(rivals.items()), {"method": str, "against": str}, orient="row")
    before = before.rename({"method": "against"}).drop("origin")
    stand_ins = before.join(pairs, on="against")
    themselves = before.with_columns(method="against").join(stand_ins, on=_KEYS, how="anti")
    both = after.with_columns(listed=True).join(
        pl.concat([themselves, stand_ins]),
        on=[*_KEYS, "yardstick", *(["target"] if "target" in after else [])],
        how="full",
        coalesce=True,
        suffix="_before",
        nulls_equal=True,
    )
    wanted = dict.fromkeys([*FIVE_MEASURES, *INTERFACE_FIGURES, measure])
    measures = [name for name in wanted if name in after]
    changes = {f"{m}_change": (pl.col(m) - pl.col(f"{m}_before")).round(12) for m in measures}
    moved = pl.any_horizontal(
        (change.abs() > _NOISE) | (pl.col(m).is_null() != pl.col(f"{m}_before").is_null())
        for m, change in zip(measures, changes.values(), strict=True)
    )
    status = (
        pl.when(pl.col("against").is_null())
        .then(pl.lit("new"))
        .when(pl.col("listed").is_null())
        .then(pl.lit("gone"))
        .when(moved)
        .then(pl.lit("moved"))
        .otherwise(pl.lit("same"))
    )
    return both.with_columns(status=status, **changes)


def _with_origin(rows: pl.DataFrame, past: Past) -> pl.DataFrame:
    origin = pl.col("method").replace_strict(
        past.source.origins(), default=None, return_dtype=pl.String
    )
    return rows.with_columns(origin=origin)


def target_changes(
    past: Past, before: int, later: Sequence[int], measure: str = "pearson"
) -> pl.DataFrame:
    """Return each method and target that is new, gone or moved, the largest moves first."""
    tables = []
    for run in later:
        rivals = _rivals(past, before, run, measure)
        rows = _side_by_side(past.targets(before), past.targets(run), rivals, measure)
        tables.append(rows.with_columns(run=run))
    measures = dict.fromkeys(["pearson", "loss", measure])
    shown = [f"{m}{end}" for m in measures for end in ("_before", "", "_change")]
    return (
        _with_origin(pl.concat(tables), past)
        .filter(pl.col("status") != "same")
        .sort("run", *_KEYS, -pl.col(f"{measure}_change").abs(), "target", nulls_last=True)
        .select(
            *("dataset", "pool", "method", "origin", "target", "status", "models_before", "models"),
            *(*shown, "against", "run"),
        )
    )


def method_changes(
    past: Past, before: int, later: Sequence[int], measure: str = "pearson"
) -> pl.DataFrame:
    """Return how each method's rank and measures changed, with the test of one measure.

    The test pairs the targets that both runs judged. Holm's correction is for the rows that differ.
    """
    rows = pl.concat([_of_one_run(past, before, run, measure) for run in later])
    differs = pl.col("better") + pl.col("worse") > 0
    corrected = holm(rows.select(pl.when(differs).then("p")).to_series().to_numpy())
    shown = ["rank_before", "rank", "targets_before", "targets"]
    shown += [f"{m}{end}" for m in ("pearson", "loss") for end in ("", "_change")]
    return (
        _with_origin(rows, past)
        .with_columns(p_holm=pl.Series(corrected).fill_nan(None).fill_null(rows["p"]))
        .sort(pl.col("status") == "same", *BOARD, "run", "rank", "method", nulls_last=True)
        .select(
            *("dataset", "pool", "method", "origin", "status", *shown),
            pl.col("targets_changed").fill_null(0),
            *("most_on", "run", "version_number", "against", "version_number_before"),
            pl.lit(measure).alias("measure"),
            *(*list(_TEST)[:-2], "p_holm", "better", "worse", "target_type"),
        )
    )


def _of_one_run(past: Past, before: int, after: int, measure: str) -> pl.DataFrame:
    rivals, keys = _rivals(past, before, after, measure), [*_KEYS, "yardstick"]
    targets = _side_by_side(past.targets(before), past.targets(after), rivals, measure)
    change = pl.col(f"{measure}_change")
    how = pl.coalesce(
        pl.format(f"{measure.replace('pearson', 'r')} {{}}", change.round(3)), "status"
    )
    most = (
        targets.filter(pl.col("status") != "same")
        .sort(-change.abs(), "target", nulls_last=True)
        .group_by(keys)
        .agg(
            targets_changed=pl.len(),
            most_on=pl.format("{} ({})", "target", how).head(_NAMED_TARGETS).str.join(", "),
        )
    )
    paired = targets.filter("is_covered", "is_covered_before", change.is_not_null())
    tests = [_tests(past, rows, measure) for rows in paired.partition_by(*BOARD, "yardstick")] or [
        paired.select(keys).with_columns(**{n: pl.lit(None, t) for n, t in _TEST.items()})
    ]
    rows = _side_by_side(past.leaderboard(before), past.leaderboard(after), rivals, measure)
    for more in (most, pl.concat(tests)):
        rows = rows.join(more, on=keys, how="left", nulls_equal=True)
    return rows.with_columns(run=after)


def _tests(past: Past, paired: pl.DataFrame, measure: str) -> pl.DataFrame:
    """Test each method of one leaderboard."""
    methods, targets = (paired[name].unique().sort() for name in ("method", "target"))
    differences = np.full((len(targets), len(methods)), np.nan)
    cells = targets.search_sorted(paired["target"]), methods.search_sorted(paired["method"])
    differences[cells] = paired[f"{measure}_change"]
    found = paired_test(differences, past.source.proteins(paired["dataset"][0], targets))
    gains = _sign(measure) * differences
    if measure == "top_true":
        gains *= direction(paired["yardstick"][0])
    found |= {
        "paired_targets": found["targets"],
        "better": (gains > _NOISE).sum(axis=0),
        "worse": (gains < -_NOISE).sum(axis=0),
    }
    table = pl.DataFrame({name: found[name] for name in _TEST}, _TEST, nan_to_null=True)
    board = paired.select(*BOARD, "yardstick").head(1)
    return board.join(table.with_columns(method=methods), how="cross")
