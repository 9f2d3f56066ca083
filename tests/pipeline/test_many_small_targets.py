"""Targets share their queries, which must not mix them up."""

import shutil

import foldgauge
from foldgauge.pipeline import scoring
from foldgauge.simulation import simulate_target, write_target
from foldgauge.store import staleness, target_rows
from tests.pipeline.snapshots import assert_same_scores

METHODS = ["apollo", "dope"]


def test_targets_together_score_as_they_do_one_by_one(tmp_path, monkeypatch):
    data = tmp_path / "data"
    for seed, place in enumerate(["a/T1", "a/it's {0}? $1", "b/T1", "b/T2"]):
        simulated = simulate_target("S", length=30 + seed, models=4, seed=seed)
        shutil.copytree(write_target(simulated, tmp_path / str(seed)), data / place)
    together, alone = tmp_path / "together.duckdb", tmp_path / "alone.duckdb"
    foldgauge.run(data, methods=METHODS, store=together)
    for target in data.glob("a/*"):
        first, second = sorted((target / "models").iterdir())[:2]
        shutil.copy(second, first)
    foldgauge.run(data, methods=METHODS, store=together)

    monkeypatch.setattr(scoring, "_WINDOW_TARGETS", 1)
    monkeypatch.setattr(staleness, "_TARGETS_AT_ONCE", 1)
    monkeypatch.setattr(target_rows, "_FILES_AT_ONCE", 1)
    foldgauge.run(data, methods=METHODS, store=alone)
    assert foldgauge.sql("FROM model_scores", store=together).height == 4 * 4 * len(METHODS)
    assert_same_scores(together, alone)
