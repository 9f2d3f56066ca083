"""Interface scores, interface residues and five picks, as CASP assesses them for complexes."""

import shutil

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.spatial.distance import mahalanobis

import foldgauge
from foldgauge.evaluation.reader import NotAvailable

HEADER = "PFRMAT QA\nTARGET {}\nAUTHOR {}\nMODEL 1\nQMODE {}\n"


@pytest.fixture(scope="module")
def assessed(complexes, tmp_path_factory):
    """Two real pools, and QA files made from their truth.

    `Exact` gives the true TM-score, DockQ-wave and patch QS. `Swapped` has its two scores the wrong
    way round, and noisy residues. `Thin` is `Exact` on half the models.
    """
    folder, rng = tmp_path_factory.mktemp("assessed"), np.random.default_rng(0)
    store = folder / "s.duckdb"
    for target in "1HSG", "8CZF":
        shutil.copytree(complexes / target, folder / "set" / target)
    foldgauge.run(folder / "set", methods=["consensus-qs"], workers=1, store=store)
    truth = foldgauge.sql("FROM model_truth ORDER BY ALL", store=store)
    residues = foldgauge.sql("FROM residue_truth WHERE patch_qs >= 0 ORDER BY ALL", store=store)
    for (target,), rows in truth.group_by("target"):
        for name, models in ("Exact", rows), ("Swapped", rows), ("Thin", rows[::2]):
            lines = [HEADER.format(target, name, 2)]
            for model, *scores in models.select("model", "tm_score", "dockq_wave").iter_rows():
                own = residues.filter(target=target, model=model)
                noise = rng.random(own.height) if name == "Swapped" else own["patch_qs"].to_numpy()
                chances = zip(
                    own["chain"], own["residue"], (own["patch_qs"] + noise) / 2, strict=True
                )
                tokens = (f"{chain}{residue}:{chance:.6f}" for chain, residue, chance in chances)
                scores = scores[::-1] if name == "Swapped" else scores
                lines.append(" ".join([model, *(f"{score:.8f}" for score in scores), *tokens]))
            (folder / f"{name}{target}.qa").write_text("\n".join([*lines, "END\n"]))
    foldgauge.import_scores(sorted(folder.glob("*.qa")), dataset="set", store=store)
    return store


def by_method(table, column):
    return {m.removeprefix("imported/"): value for m, value in table["method", column].iter_rows()}


def test_each_score_is_judged_against_its_own_level(assessed):
    stored = foldgauge.sql("FROM method_summary", store=assessed)
    crossed = foldgauge.sql(
        "SELECT corr(tm_score, dockq_wave) AS r FROM model_truth GROUP BY target", store=assessed
    )["r"].mean()

    assert crossed < 0.9999
    assert stored.select("yardstick", "interface_yardstick").unique().rows() == [
        ("tm_score", "dockq_wave")
    ]
    for table, column in (
        (stored, "pearson"),
        (stored, "interface_pearson"),
        (foldgauge.report("interfaces", store=assessed), "pearson"),
        (foldgauge.report(yardstick="dockq_wave", store=assessed), "pearson"),
    ):
        found = by_method(table, column)
        assert (found["Exact"], found["Swapped"]) == pytest.approx((1, crossed), abs=1e-6)


def test_interface_residues_are_pooled_over_a_targets_models(assessed):
    rows = foldgauge.sql(
        "FROM interface_residue_scores JOIN residue_truth USING (target, model, chain, residue) "
        "WHERE method = 'imported/Swapped'",
        store=assessed,
    )
    found = foldgauge.report("interface-residues", store=assessed)
    for truth in "local_lddt", "patch_qs", "patch_dockq", "in_interface":
        expected = []
        for part in rows.partition_by("target"):
            x, y = part["chance"].to_numpy(), part[truth.removeprefix("local_")].to_numpy()
            good = y if y.dtype == bool else stats.rankdata(y) > 0.75 * len(y)
            area = stats.mannwhitneyu(x[good], x[~good]).statistic / good.sum() / (~good).sum()
            expected.append((np.corrcoef(x, y)[0, 1], stats.spearmanr(x, y).statistic, area))
        row = found.filter(method="imported/Swapped", truth=truth)
        assert row["pearson", "spearman", "auc"].row(0) == pytest.approx(np.mean(expected, axis=0))
        assert row["residues", "models", "coverage"].row(0) == (rows.height, 16, 1)
    assert by_method(found.filter(truth="patch_qs"), "pearson")["Exact"] == pytest.approx(1)


@pytest.mark.parametrize("name", ["casp-score", "casp-qscore", "casp-local"])
def test_casps_rankings_need_80_percent_of_a_target(assessed, name):
    found = foldgauge.report(name, store=assessed)
    parts = found.select("^z_.*$").drop("^z_sum.*$")

    assert parts.width == (3 if name == "casp-local" else 2)
    assert found["z_sum"].to_list() == pytest.approx(parts.sum_horizontal().to_list())
    assert by_method(found, "z_sum")["Exact"] > by_method(found, "z_sum")["Swapped"]
    assert "imported/Thin" not in found["method"]
    assert "imported/Thin" in foldgauge.report(name, own=True, store=assessed)["method"]


def test_five_picks_are_judged_by_their_mahalanobis_penalty(own_casp16, tmp_path):
    names = ["tmscore_mmalign", "lddt", "qs_global", "qs_best", "dockq_wave"]
    truth = foldgauge.sql("FROM target_truth WHERE target LIKE 'H%'", store=own_casp16)
    truth = truth.pivot("measure", index=["target", "model"], values="value").sort("model")
    pool = truth.filter(target="H1202")
    before = foldgauge.report(store=own_casp16)
    picks = {
        "Good": pool.sort("lddt", descending=True)["model"][:5].to_list(),
        "Any": pool["model"][-5:].to_list(),
        "Lost": [*pool["model"][:4], "no_such_model"],
    }
    for name, models in picks.items():
        text = HEADER.format("H1202", name, 3) + " ".join(models) + "\nEND\n"
        (tmp_path / f"{name}.qa").write_text(text)
    foldgauge.import_scores(sorted(tmp_path.glob("*.qa")), dataset="casp16", store=own_casp16)

    scores = truth[names].to_numpy()
    precision = np.linalg.inv(np.cov(scores[(abs(stats.zscore(scores)) <= 3).all(axis=1)].T))
    best, expected = -np.sort(-pool[names].to_numpy(), axis=0)[:5], {}
    for name, models in picks.items():
        picked = pl.DataFrame({"model": models}).join(pool, "model", "left", maintain_order="left")
        errors = ((best - picked[names].fill_null(0).to_numpy()) ** 2).sum(axis=0)
        expected[name] = mahalanobis(errors, 0 * errors, precision)
    found = foldgauge.report("qmode3", methods=list(picks), store=own_casp16)
    everyone = foldgauge.report("qmode3", store=own_casp16)

    assert by_method(found, "raw_penalty") == pytest.approx(expected, abs=1e-8)
    assert found["method", "rank", "penalty"][[0, 2]].rows() == [
        ("imported/Good", 1, 0),
        ("imported/Lost", 3, 1),
    ]
    assert set(everyone["targets"]) == {1}
    assert by_method(everyone, "picks")["MULTICOM_GATE"] == "top scores"
    assert foldgauge.report(store=own_casp16).equals(before)


def test_a_kept_consensus_of_interfaces_is_the_one_that_was_built(assessed, tmp_path):
    store, members = shutil.copy(assessed, tmp_path), ["Swapped", "Thin", "consensus-qs"]
    options = {"yardstick": "dockq_wave", "store": store}
    built = foldgauge.report("consensus-in-field", methods=members, rule="mean-z", **options)
    foldgauge.consensus("mine", members, rule="mean-z", store=store)

    kept = by_method(foldgauge.report(**options), "pearson")["consensus/mine"]
    assert kept == pytest.approx(by_method(built, "pearson")["your consensus"])


@pytest.mark.parametrize("name", ["repacking", "combination"])
def test_no_command_is_advised_that_does_nothing_for_complexes(assessed, name):
    with pytest.raises(NotAvailable, match="only for single chains"):
        foldgauge.report(name, store=assessed)


def test_the_leaderboard_of_real_pools_says_what_it_rests_on(complexes, tmp_path, caplog):
    """gauge was fitted on all four. One has no pLDDT, and one has it only for whole models."""
    store = tmp_path / "s.duckdb"
    for target in "1HSG", "6V3P", "8E3R", "H1202":
        shutil.copytree(complexes / target, tmp_path / "set" / target)
    methods = ["gauge-single", "plddt", "pdockq", "consensus-tm"]
    foldgauge.run(tmp_path / "set", methods=methods, workers=1, store=store)

    assert foldgauge.sql("FROM not_run", store=store).is_empty()
    for name in "casp-local", "residues", "error-by-distance":
        with pytest.raises(NotAvailable, match="was trained on these targets"):
            foldgauge.report(name, store=store)
    pair = {"methods": ["plddt", "consensus-tm"], "own": True, "store": store}
    margin = abs(foldgauge.report("significance", **pair)["difference"].item())
    with caplog.at_level("INFO", "foldgauge"):
        foldgauge.report(**pair)
    assert f"on what both scored, it is {margin:.3f} ahead" in caplog.text
    assert "For CASP's targets: " in caplog.text


def test_runs_see_a_change_in_the_interface_scores_alone(assessed, tmp_path, caplog):
    store = shutil.copy(assessed, tmp_path)
    truth = foldgauge.sql("FROM model_truth WHERE target = '1HSG'", store=store)
    rows = truth.select("model", "tm_score", 1 - pl.col("dockq_wave")).rows()
    lines = "".join(f"{model} {fold:.8f} {interface:.8f}\n" for model, fold, interface in rows)
    (tmp_path / "Exact.qa").write_text(f"{HEADER.format('1HSG', 'Exact', 1)}{lines}END\n")
    foldgauge.import_scores([tmp_path / "Exact.qa"], dataset="set", store=store)

    with caplog.at_level("INFO", "foldgauge"):
        of_fold = foldgauge.runs(2, 3, store=store).filter(status="moved")
    assert by_method(of_fold, "difference") == {"Exact": 0}
    assert "runs 2 3 --measure interface_pearson --store" in caplog.text
    tests = foldgauge.runs(2, 3, measure="interface_pearson", store=store).filter(status="moved")
    # From 1 to -1 on one target of two.
    assert tests["difference", "better", "worse"].row(0) == pytest.approx((-1, 0, 1), abs=1e-6)
    by_loss = foldgauge.runs(2, 3, measure="interface_loss", by_target=True, own=True, store=store)
    assert by_loss["interface_loss_change"].item() == pytest.approx(
        np.ptp(truth["dockq_wave"].to_numpy())
    )


def test_an_interface_has_one_name_in_rank_and_in_reports(assessed):
    table = foldgauge.report("model-interfaces", target="1HSG", store=assessed)
    assert table["chains", "native_chains"].rows() == [("A:B", "A:B")]


def test_findings_tell_two_leaderboards_apart_and_call_a_tie_a_tie(
    assessed, pools, tmp_path, caplog
):
    store = shutil.copy(assessed, tmp_path)
    foldgauge.run(pools / "T0922-D1", dataset="set", methods=["apollo"], workers=1, store=store)
    foldgauge.score(methods=["apollo", "davis"], workers=1, store=store)

    with caplog.at_level("INFO", "foldgauge"):
        foldgauge.runs(2, 3, store=store)
        foldgauge.report("casp", target_type="chains", store=store)
    assert "The leaderboard of chains is new" in caplog.text
    assert "The leaderboard of complexes is as it was" in caplog.text
    assert "apollo and davis (re-derived) tie for the lead on CASP's summed Z" in caplog.text


def test_a_pools_similarities_come_from_its_stored_pairs_alone(assessed, monkeypatch):
    monkeypatch.delattr("foldgauge.evaluation.clusters.load_structures")
    shown = foldgauge.report("similarity", target="8CZF", store=assessed)
    stored = foldgauge.sql("FROM model_similarity WHERE target = '8CZF'", store=assessed)

    both = shown.join(stored, left_on=["model", "other"], right_on=["model", "reference"])
    both = both.filter(pl.col("model") != pl.col("other"))

    models = shown["model"].n_unique()
    assert both.height == models * (models - 1) > 0
    assert both["qs_global"].to_numpy() == pytest.approx(both["qs_global_right"].to_numpy())
