"""CASP16's tables, which have many gaps, against pandas and SciPy."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import foldgauge
from foldgauge_schemas.writing import write_store

GATE, TM = "imported/MULTICOM_GATE", "tmscore_mmalign"


@pytest.fixture(scope="module")
def scores(casp16_tables):
    """A row for each score that has a truth."""
    parts = []
    for file in sorted((casp16_tables / "predicted").iterdir()):
        truth = pd.read_csv(casp16_tables / f"true/{file.stem}_quality_scores.csv")
        truth["model"] = truth["model_name"].str.removesuffix(".pdb")
        rows = pd.read_csv(file).melt("model", var_name="method", value_name="score").dropna()
        parts.append(rows.merge(truth).assign(target=file.stem))
    rows = pd.concat(parts).assign(method=lambda rows: "imported/" + rows["method"])
    return rows.assign(pool_size=rows.groupby("target")["model"].transform("nunique"))


def per_target(scores, yardstick):
    def measures(rows):
        x, y = rows["score"].to_numpy(), rows[yardstick].to_numpy()
        ranks, good = stats.rankdata(x), stats.rankdata(y) > 0.75 * len(y)
        varies = np.ptp(x) > 0
        return {
            "models": len(x),
            "share": len(x) / rows["pool_size"].iloc[0],
            "pearson": np.corrcoef(x, y)[0, 1] if varies else 0,
            "spearman": np.corrcoef(ranks, stats.rankdata(y))[0, 1] if varies else 0,
            "loss": y.max() - y[x == x.max()].mean(),
            "auc": (ranks[good].mean() - (good.sum() + 1) / 2) / (~good).sum(),
        }

    full = scores[scores["method"] != "imported/GromihaLab"]  # It scored five models a target.
    groups = full.groupby(["target", "method"])
    return pd.DataFrame({key: measures(rows) for key, rows in groups if len(rows) > 9}).T


@pytest.fixture(scope="module")
def by_tm(scores):
    return per_target(scores, TM)


def test_each_row_is_on_the_models_that_the_method_scored(casp16, by_tm):
    found = foldgauge.report("per-target", store=casp16).to_pandas().set_index(["target", "method"])
    columns = ["models", "pearson", "spearman", "loss", "auc"]

    np.testing.assert_allclose(found.loc[by_tm.index, columns], by_tm[columns], atol=1e-9)
    assert found.loc[("T1270o", GATE), ["models", "pearson"]].tolist() == pytest.approx(
        [338, 0.400], abs=5e-4
    )


def test_the_leaderboard_is_against_a_tm_score_and_explains_its_ranks(casp16, by_tm):
    means = by_tm.groupby(level=1).mean()
    stored = foldgauge.sql("FROM method_summary", store=casp16)
    for table in stored, foldgauge.report(store=casp16):
        found = table.to_pandas().set_index("method")
        np.testing.assert_allclose(found.loc[means.index, "own_pearson"], means["pearson"])
        assert found.loc[GATE, ["rank", "models"]].tolist() == [
            1,
            by_tm.xs(GATE, level=1)["models"].sum(),
        ]
        assert found.loc[GATE, "pearson"] == pytest.approx(0.673, abs=5e-4)
        ranked = table.drop_nulls("rank")
        out_of_order = ranked["pearson"] > ranked["pearson"].cum_min()
        assert out_of_order.any()
        assert (out_of_order == (ranked["lowered_by_skipping"] > 0)).all()
    assert stored.select("yardstick", "interface_yardstick", "interface_from").unique().rows() == [
        (TM, "dockq_wave", "score")
    ]


def test_own_ranks_every_method_by_its_own_mean(casp16, by_tm):
    found = foldgauge.report(own=True, store=casp16)
    means = by_tm.groupby(level=1).mean()["pearson"]

    assert found["rank"].to_list() == list(range(1, 26))
    assert found["pearson"].is_sorted(descending=True)
    np.testing.assert_allclose(
        found.to_pandas().set_index("method").loc[means.index, "pearson"], means
    )


def test_two_versions_of_a_target_are_tested_as_one(casp16, by_tm):
    other = "imported/ModFOLDdock2"
    table = by_tm["pearson"].unstack()
    differences = (table[GATE] - table[other]).groupby(lambda target: target[:5]).mean()
    found = foldgauge.report("significance", method=GATE, against=other, store=casp16)

    assert found.select("targets", "proteins").row(0) == (37, 35)
    assert found["p"].item() == pytest.approx(stats.wilcoxon(differences).pvalue)


def casp_z(scores, yardstick, rule):
    best = scores.groupby("target")[rule].max()
    rows = per_target(scores, yardstick).query("share >= 0.8").assign(loss=lambda r: -r["loss"])
    rows = rows[rows.index.get_level_values(0).isin(best.index[best >= 0.6])]

    def two_pass(values):
        kept = values[stats.zscore(values) >= -2]
        return ((values - kept.mean()) / kept.std(ddof=0)).clip(lower=0).fillna(0)

    z = rows[["pearson", "spearman", "auc", "loss"]].round(12).groupby(level=0).transform(two_pass)
    return (z @ [0.5, 0.5, 1, 1]).groupby(level=1).sum()


@pytest.mark.filterwarnings("ignore:Precision loss")
@pytest.mark.parametrize(
    ("name", "yardsticks"),
    [("casp", [TM]), ("casp-score", [TM]), ("casp-qscore", ["qs_best", "dockq_wave"])],
)
def test_casps_ranking_follows_its_rules_for_coverage_and_targets(casp16, scores, name, yardsticks):
    expected = sum(casp_z(scores, yardstick, yardsticks[0]) for yardstick in yardsticks)
    found = foldgauge.report(name, store=casp16).drop_nulls("rank")

    assert dict(found.select("method", "z_sum").rows()) == pytest.approx(dict(expected))
    assert found["z_sum"].is_sorted(descending=True)


def test_a_condition_chooses_models_and_targets(casp16, scores):
    condition = "lddt >= 0.5 AND submission = 1 AND target LIKE 'H%'"
    found = foldgauge.report("per-target", where=condition, exclude="H1202", store=casp16)
    kept = scores.query("lddt >= 0.5 and target.str.startswith('H') and target != 'H1202'")
    expected = per_target(kept[kept["model"].str.endswith("_1")], TM).xs(GATE, level=1)

    assert dict(
        found.filter(pl.col("models") > 9, method=GATE).select("target", "pearson").rows()
    ) == (pytest.approx(dict(expected["pearson"])))


def test_score_renews_a_leaderboard_of_the_first_release(own_casp16):
    foldgauge.score(methods=["apollo"], store=own_casp16)
    fresh = foldgauge.sql("FROM method_summary", store=own_casp16)
    with write_store(own_casp16) as writer:
        writer.edit().execute("UPDATE leaderboard_rows SET models = NULL, own_pearson = 0")

    assert foldgauge.score(methods=["apollo"], store=own_casp16).equals(fresh)
