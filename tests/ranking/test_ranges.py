"""The range that is judged: what the verdict says of it, and what is compared within it."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import foldgauge
from foldgauge.structure_files import structure_text
from foldgauge_schemas.errors import UsageError


def cut_to_the_first_half(simulated, folder, keep_whole=()):
    for name, model in zip(simulated.names, simulated.structures, strict=True):
        atoms = model.atoms.copy()
        atoms[50 if name in keep_whole else 25 :] = np.nan
        (folder / "models" / f"{name}.pdb").write_text(structure_text(replace(model, atoms=atoms)))


def test_the_verdict_names_what_the_models_lack(simulated, folder, caplog):
    caplog.set_level("INFO")
    cut_to_the_first_half(simulated, folder)

    foldgauge.rank(folder, method="apollo")

    assert "Residues 26-50 are missing from every model. The verdict is on 25 of" in caplog.text


def test_a_domain_model_is_wholly_like_itself(simulated, folder, tmp_path):
    cut_to_the_first_half(simulated, folder, keep_whole=simulated.names[:1])
    foldgauge.run(folder, methods=["apollo"], store=(store := tmp_path / "store.duckdb"))

    pairs = foldgauge.sql("FROM model_similarity ORDER BY model, reference", store=store)
    own = pairs.filter(pl.col("model") == pl.col("reference"))
    assert own["gdt_ts"].to_list() == [1] * 12
    assert own["gdt_ts_of_target"].median() == 0.5
    square = pairs["gdt_ts"].to_numpy().reshape(12, 12)
    drawn = foldgauge.report("similarity", target=folder.name, store=store).sort("model", "other")
    np.testing.assert_allclose(drawn["gdt_ts"], ((square + square.T) / 2).ravel(), atol=1e-6)


def test_a_given_range_is_judged_alike_by_rank_and_run_and_is_kept(pools, tmp_path, caplog):
    caplog.set_level("INFO")
    target, store = pools / "T0922-D1", tmp_path / "store.duckdb"

    def stored(**options):
        foldgauge.run(target, methods=["gauge"], store=store, **options)
        query = "SELECT score FROM model_scores WHERE method = 'gauge' ORDER BY model"
        return foldgauge.sql(query, store=store)["score"].to_list()

    ranked = foldgauge.rank(target, range="30-70").sort("model")["score"].to_list()

    assert "are outside the range that is judged. The verdict is on 41 of" in caplog.text
    assert stored(range="30-70") == stored() == pytest.approx(ranked, abs=1e-6)
    assert stored(range="auto") != pytest.approx(ranked, abs=0.01)


@pytest.mark.parametrize(
    ("given", "message"),
    [("5", "takes residue numbers"), ("9-3", "takes"), ("1-51", "has 1-50"), ("1-4", "under 8")],
)
def test_a_wrong_range_is_refused(folder, given, message):
    with pytest.raises(UsageError, match=message):
        foldgauge.rank(folder, method="apollo", range=given)
