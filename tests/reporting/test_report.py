"""Analyses of imported scores, against plain reckonings from the same table."""

import io
import itertools
import re
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import foldgauge
from foldgauge.evaluation.reader import StoreReader
from foldgauge.evaluation.scores import load_truth
from foldgauge.output.report.catalog import ANALYSES
from foldgauge.output.report.credits import CASP_CREDIT, SIMULATED, provenance
from foldgauge.pipeline.runs import tracked_run
from foldgauge.selection.consensus import average_rank
from foldgauge.simulation import simulate_target
from foldgauge_schemas.errors import FoldgaugeError, UsageError
from foldgauge_schemas.store import read_store

METHODS = {"good": 0.05, "fair": 0.15, "poor": 0.4}
ODD_NAME = "=<b>x<i>_&"


def score_table(seed=0, targets=8):
    rng = np.random.default_rng(seed)
    names = [
        (f"T{900 + t:04}", f"{g}_TS{k}")
        for t in range(targets)
        for g in "ABCD"
        for k in range(1, 6)
    ]
    truth = rng.uniform(0.1, 0.9, len(names))
    scores = {name: truth + rng.normal(0, noise, len(names)) for name, noise in METHODS.items()}
    return pl.DataFrame(names, schema=["target", "model"], orient="row").with_columns(
        gdt_ts=truth, lddt=np.sqrt(truth), rmsd=20 * (1 - truth), **scores
    )


def imported(table, folder, **options):
    table.write_csv(folder / "scores.csv")
    foldgauge.import_scores(folder / "scores.csv", store=folder / "s.duckdb", **options)
    return folder / "s.duckdb"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return imported(score_table(), tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def table():
    true = pl.col("gdt_ts")
    return score_table().with_columns(z=((true - true.mean()) / true.std(ddof=0)).over("target"))


def picked(table, method, places=1):
    return table.sort(method, descending=True).group_by("target").head(places).sort("target")


def row(store, name, method, **options):
    return (
        foldgauge.report(name, store=store, **options)
        .filter(method=f"imported/{method}")
        .row(0, named=True)
    )


def test_top_models_and_their_p_values(store, table):
    found, ours, theirs = (
        row(store, "top-models", "poor", against="good"),
        picked(table, "poor"),
        picked(table, "good"),
    )
    assert (found["top_true"], found["top_z"]) == pytest.approx(
        (ours["gdt_ts"].mean(), ours["z"].mean())
    )
    assert found["p"] == pytest.approx(stats.wilcoxon(ours["z"], theirs["z"]).pvalue)
    assert found["top_true_low"] < found["top_true"] < found["top_true_high"]


def test_singling_out_a_method_keeps_its_pairs_turned_its_way(store):
    own = foldgauge.report("significance", method="poor", store=store)
    every = foldgauge.report("significance", store=store).filter(against="imported/poor")
    assert own["method"].to_list() == ["imported/poor"] * 2
    assert own["against", "p_holm"].rows() == every["method", "p_holm"].rows()
    assert own["difference_low"].to_list() == (-every["difference_high"]).to_list()


def test_summed_z_wins_and_ranks_of_methods(store, table):
    summed, first = row(store, "method-z", "poor"), picked(table, "poor")
    five = picked(table, "poor", 5).group_by("target").agg(pl.col("z").max())
    assert summed["z_first"] == pytest.approx(first["z"].clip(0).sum())
    assert summed["z_best_of_five"] == pytest.approx(five["z"].clip(0).sum())

    true = np.array([picked(table, method)["gdt_ts"] for method in (*METHODS, "gdt_ts")])
    wins = row(store, "wins", "fair")
    assert wins["best_of_picks"] == (true[1] == true[:3].max(axis=0)).sum()
    assert wins["best_in_pool"] == (true[1] == true[3]).sum()

    places = picked(table.with_columns(place=(-pl.col("z")).rank().over("target")), "poor")["place"]
    ranks = row(store, "picked-ranks", "poor")
    assert (ranks["top_rank"], ranks["in_top_3"]) == (places.mean(), (places <= 3).sum())


def test_predictors_and_whose_models_were_picked(store, table):
    own = table.filter(pl.col("model").str.starts_with("B"))
    found = foldgauge.report("predictors", store=store).filter(predictor="B").row(0, named=True)
    assert found["z_first"] == pytest.approx(own.filter(model="B_TS1")["z"].clip(0).sum())
    assert found["z_best_of_five"] == pytest.approx(picked(own, "z")["z"].clip(0).sum())

    counts = foldgauge.report("picked-predictors", method="fair", store=store).filter(predictor="B")
    expected = [picked(table, "fair", k)["model"].str.starts_with("B").sum() for k in (1, 5)]
    assert list(counts.select("first", "top_five").row(0)) == expected


def test_ablation_and_contribution(store, table):
    def loss(members):
        pools = [
            (pool["gdt_ts"].to_numpy(), average_rank(pool[list(members)].to_numpy().T))
            for pool in table.partition_by("target")
        ]
        return np.mean([true.max() - true[merged == merged.max()].mean() for true, merged in pools])

    without = foldgauge.report("ablation", store=store).filter(without="imported/good")
    assert without["loss"].item() == pytest.approx(loss(["fair", "poor"]))
    others = [["fair"], ["poor"], ["fair", "poor"]]
    saved = np.mean([loss(members) - loss([*members, "good"]) for members in others])
    assert row(store, "contributions", "good")["loss_saved"] == pytest.approx(saved)


def test_agreement_and_casps_measures(store, table):
    pools = table.partition_by("target")
    found = foldgauge.report("agreement", store=store).filter(
        method="imported/fair", against="imported/poor"
    )
    assert found["pearson"].item() == pytest.approx(
        np.mean([np.corrcoef(p["fair"], p["poor"])[0, 1] for p in pools])
    )

    casp, good = row(store, "casp", "good"), table["gdt_ts"] >= 0.5
    u = stats.mannwhitneyu(table["good"].filter(good), table["good"].filter(~good)).statistic
    assert casp["pooled_auc"] == pytest.approx(u / good.sum() / (~good).sum())
    r = [[np.corrcoef(pool[method], pool["gdt_ts"])[0, 1] for method in METHODS] for pool in pools]
    assert casp["z_pearson"] == pytest.approx(stats.zscore(r, axis=1)[:, 0].clip(0).sum())


def test_any_true_measure_is_a_yardstick_and_a_distance_runs_the_other_way(store, table):
    gdt, rmsd = (
        row(store, "leaderboard", "fair", yardstick=y, measure="top_true")
        for y in ("GDT-TS", "rmsd")
    )
    assert (rmsd["rank"], rmsd["pearson"], rmsd["loss"]) == pytest.approx(
        (gdt["rank"], gdt["pearson"], 20 * gdt["loss"])
    )
    assert rmsd["top_true"] == pytest.approx(picked(table, "fair")["rmsd"].mean())
    assert row(store, "casp", "fair", yardstick="rmsd")["absolute_error"] is None
    lddt = row(store, "leaderboard", "fair", yardstick="lddt")
    assert lddt["pooled_pearson"] == pytest.approx(np.corrcoef(table["fair"], table["lddt"])[0, 1])


def test_stages_and_repacking_pair_their_targets(tmp_path):
    first, second = score_table(1), score_table(2, targets=6)
    second = second.with_columns(pl.col("model") + "b", pl.col("good").alias("poor+repack"))
    imported(first, tmp_path, pool="stage1", dataset="d")
    store = imported(second, tmp_path, pool="stage2", dataset="d")

    def mean_r(table, method):
        return table.group_by("target").agg(pl.corr(method, "gdt_ts"))[method].mean()

    stages = row(store, "stages", "poor")
    assert (stages["targets"], stages["stage1"]) == pytest.approx(
        (6, mean_r(first.head(120), "poor"))
    )
    repacking = row(store, "repacking", "poor")
    assert repacking["difference"] == pytest.approx(mean_r(second, "good") - mean_r(second, "poor"))
    assert repacking["p"] == pytest.approx(2 / 2**6)


def test_no_table_depends_on_the_order_of_the_file(tmp_path):
    tied = score_table().with_columns(pl.col(*METHODS, "gdt_ts").round(1))
    shuffled = tied.sample(fraction=1, shuffle=True, seed=0).select(reversed(tied.columns))
    stores = []
    for name, table in (("a", tied), ("b", shuffled)):
        (tmp_path / name).mkdir()
        stores.append(imported(table, tmp_path / name))
    for name in ("leaderboard", "significance-loss", "method-z", "picked-predictors", "subsets"):
        assert foldgauge.report(name, store=stores[0]).equals(
            foldgauge.report(name, store=stores[1])
        )


def test_out_writes_what_it_can_says_why_not_and_keeps_names_as_text(tmp_path):
    table = score_table(targets=3).rename({"poor": ODD_NAME})
    table = table.with_columns(pl.col("model").str.replace("A_", f"{ODD_NAME}_", literal=True))
    store, out = imported(table, tmp_path, dataset="../up"), tmp_path / "out"
    listing = foldgauge.report(out=out, store=store)

    assert listing["name"].to_list() == list(ANALYSES)
    assert "foldgauge run" in listing.filter(name="residues")["left_out"].item()
    files = list(itertools.chain(*listing["files"].drop_nulls().str.split(", ")))
    assert sorted(files) == sorted(
        f.relative_to(out).as_posix() for f in out.glob("*/**/*") if f.is_file()
    )
    assert not (tmp_path / "up").exists()
    (folder,) = out.glob("*/all/all")
    assert ODD_NAME in "".join(ET.parse(folder / "leaderboard.svg").getroot().itertext())
    assert f"'{ODD_NAME}" in pl.read_csv(folder / "predictors.csv")["predictor"]
    page = (out / "index.html").read_text()
    assert ODD_NAME not in page
    assert "Protein Data Bank" in page
    assert page.count("<img") == len(list(folder.glob("*.svg"))) > 15
    assert "http" not in page.replace("http-equiv", "").split("base64,")[0]


def test_out_takes_a_long_name_and_leaves_nothing_stale(tmp_path):
    table = score_table(targets=2)
    store, out = imported(table, tmp_path, dataset="蛋白" * 30), tmp_path / "out"
    foldgauge.report("predicted-true", target="T0900", out=out, store=store)
    assert len(list(out.glob("*/all/all/predicted-true-T0900.*"))) == 3
    with tracked_run(store, "test") as run:
        run.writer.edit().execute("DELETE FROM true_scores WHERE target = 'T0900'")
    foldgauge.report("predicted-true", target="T0900", out=out, store=store)
    assert not list(out.glob("*/all/all/*")) + list(out.glob("paper/*"))


def test_simulated_data_is_known_by_its_models_not_by_the_datasets_name(tmp_path):
    real = score_table(targets=1)
    made_up = real.with_columns(model=pl.Series(simulate_target(length=30, models=20).names))
    imported(real, tmp_path, dataset="simulated-annealing")
    with read_store(imported(made_up, tmp_path, dataset="trial")) as connection:
        assert provenance(StoreReader(connection), "trial") == SIMULATED
        assert provenance(StoreReader(connection), "simulated-annealing") == CASP_CREDIT


def test_a_trained_on_target_costs_nobody_summed_z(tmp_path):
    store = imported(score_table(), tmp_path, dataset="whole")
    imported(score_table().filter(pl.col("target") != "T0900"), tmp_path, dataset="less")
    with tracked_run(store, "test") as run:
        run.writer.edit().execute(
            "UPDATE predicted_scores SET trained_on = true "
            "WHERE method = 'imported/good' AND target = 'T0900'"
        )
    whole, less = (foldgauge.report("casp", dataset=d, store=store) for d in ("whole", "less"))
    assert whole["z_sum"].to_list() == pytest.approx(less["z_sum"].to_list())


def test_a_subsets_members_carry_their_origin(tmp_path):
    store = imported(score_table(), tmp_path)
    with tracked_run(store, "test") as run:
        run.writer.edit().execute("UPDATE method_records SET origin = 're-derived'")
    members = foldgauge.report("subsets", store=store).filter(size="3")["members"].item()
    assert members == ", ".join(f"imported/{name} (re-derived)" for name in sorted(METHODS))


def test_the_truth_is_that_of_the_view_also_where_only_domains_have_one(tmp_path):
    store = imported(score_table(targets=3), tmp_path, dataset="d")
    with tracked_run(store, "test") as run:
        run.writer.edit().execute("""
            INSERT INTO true_scores SELECT * REPLACE (target || '-D1' AS unit, value / 2 AS value)
            FROM true_scores WHERE target < 'T0902';
            UPDATE true_scores SET unit = 'T0900-D2' WHERE unit = 'T0900'
        """)
    view = "SELECT target, model, value FROM target_truth WHERE measure = 'lddt' ORDER BY ALL"
    with read_store(store) as connection:
        found = load_truth(connection, "d", "lddt").sort("target", "model")
    assert found.height == 60
    assert found.equals(foldgauge.sql(view, store=store))


def test_out_never_overwrites_somebody_elses_page(store, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(UsageError, match="another --out"):
        foldgauge.report(out=tmp_path, store=store)
    assert (tmp_path / "index.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"name": "leaders"}, UsageError, "leaderboard"),
        ({"methods": ["god"]}, UsageError, "imported/good"),
        ({"yardstick": "dockq"}, UsageError, "lddt"),
        ({"name": "ranking", "target": "T1"}, UsageError, "T0900"),
        ({"name": "wins", "model": "m1"}, UsageError, "no use for --model"),
        ({"target_class": "fm"}, FoldgaugeError, "domain table"),
        ({"name": "subsets", "methods": ["good"]}, FoldgaugeError, "two methods"),
    ],
)
def test_a_wrong_request_names_the_remedy(store, options, error, words):
    with pytest.raises(error, match=words):
        foldgauge.report(store=store, **options)


def test_the_command_prints_one_table_and_its_credit_apart(cli, store):
    result = cli("report", "significance", "--store", store, "--format", "csv")
    assert pl.read_csv(io.StringIO(result.stdout)).select("method", "origin").row(0) == (
        "imported/good",
        "imported",
    )
    assert "Prediction Center" in result.stderr


def test_runs_compare_by_number_or_tag_and_keep_earlier_leaderboards(tmp_path):
    before = score_table()
    flipped = pl.when(pl.col("target") == "T0903").then(1 - pl.col("good")).otherwise("good")
    store = imported(before, tmp_path, tag="first")
    first = foldgauge.sql("FROM method_summary", store=store)
    imported(before.with_columns(good=flipped, extra="fair"), tmp_path, tag="second")

    assert foldgauge.runs(store=store)["tag"].to_list() == ["first", "second"]
    assert foldgauge.runs("first", store=store).equals(first)
    changes = foldgauge.runs("first", 2, store=store)
    assert dict(changes.select("method", "status").rows()) == {
        "imported/good": "moved",
        "imported/extra": "new",
        "imported/fair": "same",
        "imported/poor": "same",
    }
    assert changes.filter(status="moved")["most_on"].item().startswith("T0903 (r -1.9")
    moved = foldgauge.runs(1, "second", by_target=True, store=store).filter(status="moved")
    assert moved["target"].to_list() == ["T0903"]
    assert moved["pearson"].item() == pytest.approx(-moved["pearson_before"].item())
    with pytest.raises(UsageError, match="third"):
        foldgauge.runs("third", store=store)


def test_removed_scores_leave_no_current_leaderboard_but_keep_the_earlier_one(tmp_path):
    store = imported(score_table(), tmp_path, dataset="d")
    foldgauge.remove(dataset="d", store=store)
    assert foldgauge.sql("FROM method_summary", store=store).is_empty()
    assert foldgauge.runs(1, store=store).height == 3
    assert set(foldgauge.runs(1, 2, store=store)["status"]) == {"gone"}


def test_the_docs_name_every_analysis():
    page = (Path(__file__).parents[2] / "docs" / "report.md").read_text()
    rows = re.findall(r"(?m)^\|.*", page.partition("## The analyses")[2])
    named = set(re.findall(r"`(\w[\w-]*)[^`]*`", "".join(rows)))
    assert named - {"stage2", "foldgauge"} == set(ANALYSES)
