"""Analyses that need coordinates, on real pools, against the store's own SQL views."""

import re
import shutil
from dataclasses import asdict, replace

import numpy as np
import polars as pl
import pytest
from scipy.cluster import hierarchy

import foldgauge
from foldgauge.evaluation.clusters import cluster
from foldgauge.geometry.superposition import superpose
from foldgauge.output.report.catalog import ANALYSES
from foldgauge.pipeline.runs import tracked_run
from foldgauge.selection.shortlist import make_shortlist
from foldgauge.simulation import simulate_target, write_target
from foldgauge_schemas.records import Structure

TARGETS = ("T0759", "T0759-D1", "T0892-D1", "T0922-D1")
RESIDUES = """
SELECT method, target, model, error, distance FROM residue_scores
JOIN residue_truth USING (dataset, target, model, residue)
"""


@pytest.fixture(scope="module")
def store(pools, tmp_path_factory):
    store = tmp_path_factory.mktemp("pools") / "s.duckdb"
    for target in TARGETS:
        foldgauge.ingest(pools / target, dataset="d", store=store)
    foldgauge.score(methods=["apollo", "pcons", "modfoldclust"], store=store)
    return store


def test_per_residue_measures_match_sql(store):
    expected = foldgauge.sql(
        f"""SELECT method, avg(r) AS residue_pearson, avg(ase) AS ase FROM (
            SELECT method, if(var_pop(error) = 0, 0, corr(error, distance)) AS r,
                100 - 100 * avg(abs(1 / (1 + (error / 5)^2) - 1 / (1 + (distance / 5)^2))) AS ase
            FROM ({RESIDUES}) GROUP BY method, target, model
        ) GROUP BY method ORDER BY method""",
        store=store,
    )
    found = foldgauge.report("residues", store=store).sort("method")
    assert found["method"].to_list() == expected["method"].to_list() != []
    np.testing.assert_allclose(found["residue_pearson", "ase"], expected["residue_pearson", "ase"])


def test_against_lddt_residues_are_judged_by_their_lddt_and_say_so(store, caplog):
    expected = foldgauge.sql(
        """SELECT avg(r), avg(ase) FROM (
            SELECT if(var_pop(s) = 0, 0, corr(s, lddt)) AS r, 100 - 100 * avg(abs(s - lddt)) AS ase
            FROM (SELECT * EXCLUDE (lddt), 1 / (1 + (error / 5)^2) AS s FROM residue_scores)
            JOIN residue_truth USING (dataset, target, model, residue)
            WHERE method = 'pcons' AND lddt IS NOT NULL GROUP BY target, model
        )""",
        store=store,
    )
    with caplog.at_level("INFO", "foldgauge"):
        found = foldgauge.report("residues", yardstick="lddt", store=store).filter(method="pcons")
        foldgauge.report("residues", yardstick="rmsd", store=store)
    assert found["residue_pearson", "ase"].row(0) == pytest.approx(expected.row(0), abs=1e-4)
    assert re.findall(r"against ([\w ]+)\.", caplog.text) == ["local lDDT", "CA distance"]


def test_error_by_distance_matches_sql(store):
    expected = foldgauge.sql(
        f"SELECT count(*), avg(error), avg(abs(error - distance)) FROM ({RESIDUES}) "
        "WHERE method = 'pcons' AND distance >= 3 AND distance < 4",
        store=store,
    )
    found = foldgauge.report("error-by-distance", store=store).filter(
        method="pcons", distance_from=3
    )
    assert found["residues", "predicted", "absolute_error"].row(0) == pytest.approx(expected.row(0))


def test_similarity_and_dendrogram_follow_the_stored_pairs(store):
    pairs = foldgauge.sql(
        "FROM model_similarity WHERE target = 'T0759' ORDER BY model, reference", store=store
    )
    square = pairs["gdt_ts"].to_numpy().reshape(20, 20)
    found = foldgauge.report("similarity", target="T0759", store=store).sort("model", "other")
    np.testing.assert_allclose(found["gdt_ts"], ((square + square.T) / 2).ravel(), atol=1e-6)

    merges = hierarchy.linkage(1 - ((square + square.T) / 2)[np.triu_indices(20, 1)], "average")
    leaves = foldgauge.report("dendrogram", target="T0759", store=store)
    np.testing.assert_allclose(leaves["joins_next_at"].drop_nulls().sort(), merges[:, 2], atol=1e-6)
    ratio = leaves.filter("in_largest_cluster")["true"].mean() / leaves["true"].mean()
    diagnostic = foldgauge.report("largest-cluster", store=store).filter(target="T0759")
    assert diagnostic["ratio"].to_list() == pytest.approx([ratio] * diagnostic.height)


def test_the_largest_cluster_is_the_one_nearest_a_third_of_the_pool():
    group = np.array([0, 1, 2, 0, 3, 1, 0, 4, 5, 0, 6, 7])
    similarity = np.where(group[:, None] == group, 0.9, 0.2)
    assert cluster(list("abcdefghijkl"), similarity).largest.tolist() == (group == 0).tolist()


def test_a_methods_own_five_and_their_combination_are_reported(pools, load_pool, tmp_path):
    store, loaded = tmp_path / "s.duckdb", load_pool("T0759-D1")
    foldgauge.run(pools / "T0759-D1", dataset="d", methods=["apollo"], store=store)
    scores = foldgauge.sql("SELECT score FROM model_scores ORDER BY model", store=store)["score"]
    shortlist = make_shortlist(loaded.names, loaded.structures, scores.to_numpy())
    key = {"dataset": "d", "target": "T0759-D1", "pool": "all", "method": "apollo"}
    with tracked_run(store, "test") as run:
        rows = [key | asdict(decision) for decision in shortlist.decisions]
        run.writer.append("decisions", pl.DataFrame(rows, infer_schema_length=None))
    true = np.array([superpose(model.ca, loaded.native.ca).gdt_ts for model in loaded.structures])

    combined = foldgauge.report("combination", store=store).row(0, named=True)
    after = superpose(shortlist.combinations[0].structure.ca, loaded.native.ca).gdt_ts
    assert combined["outcome"] == "global"
    assert (combined["before"], combined["after"]) == pytest.approx(
        (true[shortlist.chosen[0]], after)
    )
    five = foldgauge.report("top-five", store=store)
    assert five["true"].to_list() == pytest.approx(true[shortlist.chosen])
    best = (true[shortlist.chosen].max() - true.mean()) / true.std()
    assert foldgauge.report("method-z", store=store)["z_best_of_five"].item() == pytest.approx(best)
    selectors, predictors = (foldgauge.report(n, store=store) for n in ("selectors", "predictors"))
    assert selectors["method", "z_best_of_five"].row(0) == ("apollo", pytest.approx(best))
    assert not predictors["predictor"].str.contains("apollo").any()


def test_combination_starts_from_the_stored_truth_when_the_native_is_longer(tmp_path):
    simulated = simulate_target(length=60, models=5, difficulty=0)
    tail = (np.arange(60) >= 45)[:, None, None]
    cut = [Structure(s.sequence, np.where(tail, np.nan, s.atoms)) for s in simulated.structures]
    folder = write_target(replace(simulated, structures=cut), tmp_path)
    (folder / "sequence.fasta").write_text(f">x\n{simulated.target.sequence[:45]}\n")
    store = tmp_path / "s.duckdb"
    foldgauge.run(folder, dataset="d", methods=["apollo"], store=store)
    key = {"dataset": "d", "target": "SIM001", "pool": "all", "method": "apollo", "position": 1}
    kept = {"step": "combination", "model": simulated.names[0], "outcome": "seed kept"}
    with tracked_run(store, "test") as run:
        run.writer.append("decisions", pl.DataFrame([key | kept | {"reason": "test"}]))

    true = foldgauge.sql("FROM model_truth ORDER BY model", store=store)["gdt_ts"][0]
    assert true <= 45 / 60
    assert foldgauge.report("combination", store=store)["before"].item() == pytest.approx(true)


def test_every_figure_that_real_pools_allow_is_drawn(store, tmp_path):
    listing = foldgauge.report(out=tmp_path, store=store)
    left_out = set(listing.drop_nulls("left_out")["name"])
    of_complexes = {"interfaces", "interface-residues", "casp-score", "casp-qscore", "casp-local"}
    of_complexes |= {"model-interfaces", "model-chains"}
    of_other_runs = {
        "kinds",
        "stages",
        "repacking",
        "combination",
        "selectors",
        "sweep",
        "versions",
    }
    assert left_out <= of_complexes | of_other_runs
    figures = [file for file in tmp_path.glob("d/all/all/*.svg") if "role-mark" in file.read_text()]
    drawn = {file.stem.split("-T0")[0] for file in figures}
    assert drawn == {name for name, analysis in ANALYSES.items() if analysis.draw} - left_out


def test_skipped_residues_never_lift_a_rank_and_trained_on_targets_never_count(store, tmp_path):
    copy = shutil.copy(store, tmp_path)
    with tracked_run(copy, "test") as run:
        # The twin of the last method withholds every residue that it gets more than 15 Å wrong.
        run.writer.edit().execute("""
            INSERT INTO predicted_scores SELECT * REPLACE ('twin' AS method) FROM predicted_scores
            WHERE method = 'modfoldclust';
            INSERT INTO method_records (method, title, origin) VALUES ('twin', 'twin', 'own');
            INSERT INTO predicted_residues BY NAME
            SELECT dataset, target, pool, model, 'twin' AS method,
                list_transform(errors, lambda e, i:
                    if(abs(e - distances[i]) BETWEEN 15 AND 999, 'NaN'::FLOAT, e)) AS errors
            FROM residue_rows JOIN true_residues USING (dataset, target, model)
            WHERE method = 'modfoldclust';
            UPDATE predicted_scores SET trained_on = true
            WHERE method = 'pcons' AND target = 'T0759'
        """)
        run.touched.add("d")

    table = foldgauge.report("residues", methods=["modfoldclust", "twin"], shared=True, store=copy)
    assert table["method", "rank"].rows() == [("modfoldclust", 1), ("twin", 2)]
    assert table["coverage"][1] < 1
    assert table["residue_pearson"][1] > table["residue_pearson"][0]
    summary = foldgauge.sql("FROM method_summary", store=copy)
    for table in (summary, foldgauge.report("residues", store=copy)):
        assert table.filter(method="pcons")["targets", "trained_on"].row(0) == (3, 1)
