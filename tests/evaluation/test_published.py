"""Published figures, from the files that their authors used."""

import polars as pl
import pytest
from scipy import stats

import foldgauge
from foldgauge.evaluation.measures import FIVE_MEASURES

P3CMQA = {"pearson": "pearson", "spearman": "spearman", "loss": "loss", "zscore": "top_z"}


@pytest.fixture(scope="module")
def summary(data):
    rows = pl.read_csv(data / "reference/casp12_methods_summary.csv").select(
        "method", *FIVE_MEASURES
    )
    return {method: figures for method, *figures in rows.iter_rows()}


def test_the_casp12_summary_is_reproduced_by_report_and_by_sql(casp12, summary):
    for found in (
        foldgauge.report(store=casp12),
        foldgauge.sql("FROM method_summary", store=casp12),
    ):
        assert found["targets"].to_list() == [63] * 13
        assert found["rank"].to_list() == list(range(1, 14))
        for method, *figures in found.select("method", *FIVE_MEASURES).iter_rows():
            assert figures == pytest.approx(summary[method.removeprefix("imported/")], abs=1e-6)


def test_the_casp12_average_rank_is_reproduced_by_each_consensus_analysis(casp12, summary):
    chosen = {"methods": list(summary)[:8], "store": casp12}
    expected = dict(zip(FIVE_MEASURES, summary["average rank of the first 8"], strict=True))
    built = foldgauge.report("consensus", **chosen).filter(method="average-rank of these 8")
    loss = pytest.approx(expected["loss"], abs=1e-6)

    for measure in ("pearson", "spearman", "kendall", "loss"):
        assert built[measure].item() == pytest.approx(expected[measure], abs=1e-6)
    assert foldgauge.report("ablation", **chosen)["loss"][0] == loss
    subsets = foldgauge.report("subsets", **chosen)
    assert subsets.filter(size="8").select("in_sample_loss", "cross_validated_loss").row(0) == (
        loss,
        loss,
    )
    assert subsets.filter(size="1")["members"].item() == "imported/ProQ2"
    assert subsets["in_sample_loss"][0] == subsets["in_sample_loss"].min()
    assert subsets["in_sample_loss"][0] < subsets["cross_validated_loss"][0]


def test_free_modelling_targets_are_those_whose_domains_all_are(casp12):
    found = {
        kind: set(foldgauge.report("per-target", target_class=kind, store=casp12)["target"])
        for kind in ("fm", "tbm")
    }
    # T0869 is FM and T0861 TBM; T0912 has a domain of each class.
    assert "T0869" in found["fm"] - found["tbm"]
    assert "T0861" in found["tbm"] - found["fm"]
    assert "T0912" not in found["fm"] | found["tbm"]


def p3cmqa_errors(data, store, round_name, **options):
    """Return how far each of our figures is from the authors', with loss in GDT points."""
    foldgauge.import_scores(
        data / f"scores/p3cmqa_{round_name.lower()}.csv", store=store, **options
    )
    expected = pl.read_csv(data / "scores/p3cmqa_expected.csv").filter(dataset=round_name)
    errors = {}
    for theirs, ours in P3CMQA.items():
        means = foldgauge.report(measure=ours, store=store)
        tests = foldgauge.report("significance", measure=ours, store=store)
        for method, mean, p in expected.select(pl.first(), theirs, f"{theirs}_p").iter_rows():
            name = f"imported/{method}"
            found = means.filter(method=name)[ours].item() * (100 if ours == "loss" else 1)
            errors[method, theirs] = abs(found - mean)
            if p is not None:
                pair = tests.filter(method="imported/Proposed", against=name)
                errors[method, f"{theirs}_p"] = abs(pair["p"].item() - p)
    assert len(errors) == 36
    return errors


def test_p3cmqa_on_casp12_is_reproduced(data, tmp_path):
    assert max(p3cmqa_errors(data, tmp_path / "s.duckdb", "CASP12").values()) < 1e-4


def test_p3cmqa_on_casp11_rests_on_its_two_impossible_rows(data, tmp_path):
    kept = p3cmqa_errors(data, tmp_path / "kept.duckdb", "CASP11", keep_impossible=True)
    set_aside = p3cmqa_errors(data, tmp_path / "default.duckdb", "CASP11")

    assert kept.pop(("SBROD", "loss_p")) < 1.2e-4  # The next test shows why.
    assert max(kept.values()) < 1e-4
    assert set_aside["Proposed", "pearson"] > 1e-4
    assert set_aside["Proposed", "loss"] < 1e-9


def test_the_authors_p_value_for_sbrod_rests_on_a_tie_that_rounding_error_broke(data, tmp_path):
    file, store, true = data / "scores/p3cmqa_casp11.csv", tmp_path / "s.duckdb", pl.col("GDT_TS")
    ours, sbrod = (true.max() - true.get(pl.col(name).arg_max()) for name in ("Proposed", "SBROD"))
    differences = pl.read_csv(file).group_by("target").agg(ours - sbrod)["GDT_TS"].to_numpy()
    foldgauge.import_scores(file, store=store)
    found = foldgauge.report("significance-loss", methods=["Proposed", "SBROD"], store=store)
    expected = pl.read_csv(data / "scores/p3cmqa_expected.csv").filter(
        pl.first() == "SBROD", dataset="CASP11"
    )

    assert stats.wilcoxon(differences).pvalue == pytest.approx(expected["loss_p"].item())
    assert stats.wilcoxon(differences.round(2)).pvalue == pytest.approx(found["p"].item())
