"""gauge in a pool too large to compare in full. The limit is lowered, so that real pools do."""

import numpy as np
import pytest

import foldgauge
from foldgauge.geometry import pairs
from foldgauge.methods.base import TryAgain
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.simulation import simulate_target, write_target
from foldgauge_schemas.records import Structure


def gauge(target, structures, limit):
    names = [f"m{number:04}" for number in range(len(structures))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairs, "FULL_MATRIX_LIMIT", limit)
        results = score_pool(target, names, structures, ["gauge"], workers=1)
    return np.array([getattr(outcome, "score", np.nan) for outcome in results["gauge"].outcomes])


def shaken(structure, count, size):
    shifts = np.random.default_rng(0).normal(0, size, (count, len(structure.atoms), 1, 3))
    return [Structure(structure.sequence, (structure.atoms + s).astype("f4")) for s in shifts]


def test_a_panel_ranks_as_the_full_matrix_does_in_any_order(known):
    pool = known("T0953s1")
    structures = list({m.structure.atoms.tobytes(): m.structure for m in pool.models}.values())
    full, panel = (gauge(pool.target, structures, limit) for limit in (1000, 100))
    assert np.corrcoef(full, panel)[0, 1] > 0.995
    assert 0 < np.abs(full - panel).max() < 0.02
    assert gauge(pool.target, structures[::-1], 100)[::-1] == pytest.approx(panel, abs=1e-6)


def test_one_good_model_stays_first_in_a_flood_of_poor_near_copies(known):
    pool = known("T0922-D1")
    worst, *poor, _, good = (pool.models[m].structure for m in pool.gdt_ts.argsort())
    structures = [good, *shaken(worst, 200, 0.1), *(s for p in poor for s in shaken(p, 4, 0.1))]
    full, panel = (gauge(pool.target, structures, limit) for limit in (1000, 100))
    assert panel.argmax() == full.argmax() == 0
    assert panel == pytest.approx(full, abs=0.02)


def test_run_and_rank_agree_whichever_other_methods_run(tmp_path, monkeypatch):
    monkeypatch.setattr(pairs, "FULL_MATRIX_LIMIT", 70)
    folder = write_target(simulate_target(length=40, models=100), tmp_path)
    ranked = foldgauge.rank(folder, workers=2)
    query = "SELECT model, score FROM model_scores WHERE method = 'gauge'"
    for methods in ("gauge", "gauge-single"), ("gauge,apollo",):
        store = tmp_path / f"{len(methods)}.duckdb"
        for each in reversed(methods):
            foldgauge.run(folder, methods=each, store=store, workers=1)
        stored = dict(foldgauge.sql(query, store=store).rows())
        assert stored == dict(ranked.select("model", "score").rows())
    assert 1 < ranked["cluster"].max() < 100


def test_a_large_pool_that_gauge_single_cannot_score_gives_the_cause(monkeypatch):
    monkeypatch.setattr(pairs, "FULL_MATRIX_LIMIT", 3)
    pool, offline = simulate_target(length=40, models=6), TryAgain("no network")
    results = score_pool(pool.target, pool.names, pool.structures, ["gauge"], prediction=offline)
    assert set(map(str, results["gauge"].outcomes)) == {"no network"}
