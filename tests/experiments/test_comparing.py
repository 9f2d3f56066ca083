import numpy as np
import polars as pl
import pytest
from scipy import stats

import foldgauge
from foldgauge.evaluation.reader import open_reader
from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.versions import progress
from foldgauge.options import Choice
from foldgauge_schemas.errors import UsageError


def per_target(method, measure="pearson"):
    rows = foldgauge.report("per-target", methods=[method]).sort("target")
    return rows[measure].to_numpy()


def test_runs_are_tested_against_the_first_on_the_chosen_targets(lab):
    for cutoff in (10, 6, 14):
        lab.score(params={"cutoff": cutoff}, tag=f"at{cutoff}")
    lab.edit("neighbours.mean()", "neighbours.max()")
    lab.score(params={"cutoff": 10}, tag="edited")

    changes = foldgauge.runs("at10", "at6", "at14", "edited").filter(status="moved")
    assert changes["method"].to_list() == [f"compact[cutoff={c}]" for c in (6, 14, 10)]
    assert set(changes["against"]) == {"compact[cutoff=10]"}
    before = per_target("compact[cutoff=10]@1")
    for row in changes.iter_rows(named=True):
        differences = per_target(f"{row['method']}@{row['version_number']}") - before
        assert row["difference"] == pytest.approx(differences.mean())
        assert row["difference_low"] < row["difference"] < row["difference_high"]
        assert row["p"] == pytest.approx(stats.wilcoxon(differences).pvalue)
        assert (row["better"], row["worse"]) == ((differences > 0).sum(), (differences < 0).sum())
    assert changes["p_holm"].min() == pytest.approx(min(3 * changes["p"].min(), 1))

    losses = per_target("compact[cutoff=6]", "loss") - per_target("compact[cutoff=10]@1", "loss")
    some = foldgauge.runs("at10", "at6", measure="loss", exclude="S0,S1").row(0, named=True)
    assert (some["paired_targets"], some["better"]) == (4, (losses[2:] < 0).sum())
    assert some["difference"] == pytest.approx(losses[2:].mean())
    assert some["pearson"] == pytest.approx(per_target("compact[cutoff=6]")[2:].mean())
    behind = foldgauge.runs("at10", "at6", by_target=True, targets="S2")
    assert behind["loss_change"].to_list() == pytest.approx([losses[2]])
    board = foldgauge.runs("at10", targets="S2")
    assert board["rank"].to_list() == [1, 2]
    assert board["pearson"].is_sorted(descending=True)

    steps = foldgauge.report("versions")
    assert steps["difference"].to_list() == [None, pytest.approx(changes["difference"][-1])]
    assert steps["tag"].to_list() == ["at10", "edited"]


def test_the_best_value_is_cross_validated(lab, caplog, tmp_path):
    lab.score(params="cutoff=30")
    lab.edit("    ca =", "    assert cutoff != 7 or model.target.name == 'S0'\n    ca =")
    with caplog.at_level("INFO", "foldgauge"):
        lab.score(params="cutoff=12,5,6,7,8,20")
    assert "Cross-validated" in caplog.text
    table = foldgauge.report("sweep", method="compact")
    assert table["cutoff"].to_list() == [5, 6, 7, 8, 12, 20]  # 30 was of other code.
    assert table["targets"].to_list() == [6, 6, 0, 6, 6, 6]

    for measure, sign in (("pearson", 1), ("loss", -1)):
        table = foldgauge.report("sweep", measure=measure).filter(pl.col("targets") > 0)
        values = sign * np.array([per_target(method, measure) for method in table["method"]])
        held_out = []
        for target in range(6):
            others = np.delete(values, target, axis=1).mean(axis=1)
            held_out.append(values[np.isclose(others, others.max()), target].mean())
        best = table.filter("is_best").row(0, named=True)
        assert sign * best[measure] == pytest.approx(values.mean(axis=1).max())
        assert sign * best["cross_validated"] == pytest.approx(np.mean(held_out))

    chart = foldgauge.report("sweep", chart=True)
    chart.save("sweep.svg")
    assert "cross-validated" in (tmp_path / "sweep.svg").read_text()
    with pytest.raises(UsageError, match="no chart"):
        foldgauge.report("yardsticks", chart=True)


def test_versions_can_be_shown_after_a_condition_has_confined_the_reader(lab):
    lab.score()
    lab.edit("cutoff=10", "cutoff=6")
    lab.score()
    with open_reader() as source:
        study = Study(source, "data", "all", "gdt_ts", choice=Choice(where="target < 'S4'"))
        assert len(study.targets()) == 4
        assert progress(study, Focus())["targets"].to_list() == [4, 4]
