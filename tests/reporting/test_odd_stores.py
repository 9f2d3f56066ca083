"""Whatever a store lacks, an analysis gives a table or says what is missing."""

import re

import duckdb
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldgauge.evaluation.reader import NotAvailable, StoreReader
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.catalog import ANALYSES
from foldgauge.output.report.exhibit import Exhibit
from foldgauge.output.report.presenting import readable
from foldgauge_schemas.migrate import migrate

RESIDUES = 6


def odd_store(seed):
    """Few targets, models and methods; ties, gaps, missing truth and targets trained on."""
    rng, rows = np.random.default_rng(seed), {}
    unscored, unknown, trained = rng.choice([0, 0, 0.3, 0.9], 3)
    levels, methods = rng.choice([1, 3, 100]), ["a", "a+repack", "b"][: rng.integers(1, 4)]

    def add(table, **row):
        rows.setdefault(table, []).append(row)

    def distances():
        return np.where(
            rng.random(RESIDUES) < unscored, np.nan, 3.0 * rng.integers(levels, size=RESIDUES)
        ).tolist()

    for method, kind in zip(methods, ("single", "single", "pairwise"), strict=False):
        add("method_records", method=method, title=method, kind=kind, origin="own")
    for target in ["t1", "t2", "t3"][: rng.integers(1, 4)]:
        fitted = {method: bool(rng.random() < trained) for method in methods}
        for model in range(rng.choice([1, 2, 7])):
            key = {"dataset": "d", "target": target, "model": f"g{model % 2}_TS{model // 2 + 1}"}
            if rng.random() >= unknown:
                add(
                    "true_scores",
                    **key,
                    unit=target,
                    measure="gdt_ts",
                    value=rng.integers(levels) / levels,
                )
                add("true_residues", **key, unit=target, distances=distances(), lddts=distances())
            for method, pool in ((m, p) for m in methods for p in ("stage1", "stage2")):
                score = None if rng.random() < unscored else rng.integers(levels) / levels
                add(
                    "predicted_scores",
                    **key,
                    pool=pool,
                    method=method,
                    score=score,
                    trained_on=fitted[method],
                )
                if score is not None:
                    add("predicted_residues", **key, pool=pool, method=method, errors=distances())
    connection = duckdb.connect()
    migrate(connection, 0)
    for table, records in rows.items():
        connection.register("given", pl.DataFrame(records, infer_schema_length=None))
        connection.execute(f"INSERT INTO {table} BY NAME FROM given")
    return connection


@pytest.mark.filterwarnings("error")
@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), shared=st.booleans())
def test_every_analysis_answers_or_explains(seed, shared):
    study = Study(StoreReader(odd_store(seed)), "d", "stage1", "gdt_ts", shared=shared)
    for name in ANALYSES:
        try:
            exhibit = Exhibit(name, study, Focus())
        except NotAvailable as error:
            assert str(error).endswith("."), name
            continue
        if exhibit.chart is not None:
            exhibit.chart.fitted(360)
        texts = [cell for column in readable(exhibit.table) for cell in column]
        texts += [exhibit.finding, exhibit.files()["tex"]().decode(), exhibit.file_name("csv")]
        assert not any(re.search(r"\b(nan|inf|None)\b", text) for text in texts), name
