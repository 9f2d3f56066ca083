"""A store the size of a CASP round. Its targets share one simulated pool; its scores are noise
around a made-up truth, so they serve for timing only."""

from pathlib import Path

import numpy as np
import polars as pl

import foldgauge
from foldgauge.methods.registry import built_in_methods
from foldgauge.pipeline.runs import tracked_run
from foldgauge.simulation import simulate_target, write_target
from foldgauge_schemas.store import fetch_frame
from foldgauge_schemas.writing import StoreWriter

DATASET = "simulated"
_FIRST = "SIM001"
_COPIED = ("targets", "units", "models", "pools", "pair_searches")


def _lists(values: np.ndarray) -> pl.Series:
    return pl.Series(values.astype(np.float32)).arr.to_list()


def _score(writer: StoreWriter, models: pl.DataFrame, length: int, local: int, seed: int) -> None:
    rng, n = np.random.default_rng(seed), models.height
    methods = pl.DataFrame({"method": sorted(built_in_methods())})
    truth = rng.beta(rng.uniform(1, 5), 3, n)
    true = models.with_columns(unit="target")
    for measure, value in (("gdt_ts", truth), ("lddt", truth**0.8 * rng.uniform(0.9, 1, n))):
        writer.append("true_scores", true.with_columns(measure=pl.lit(measure), value=value))
    distances = rng.gamma(2, 4 * (1 - truth[:, None]), (n, length))
    writer.append(
        "true_residues",
        true.with_columns(distances=_lists(distances), lddts=_lists(1 / (1 + distances))),
    )

    rows = methods.join(models, how="cross", maintain_order="left_right").with_columns(
        pool=pl.lit("all")
    )
    noise = np.linspace(0.05, 0.25, methods.height)[:, None] * rng.normal(size=(methods.height, n))
    scores = 0.5 + 0.5 * np.tanh(2 * (truth + noise) - 1)
    writer.append("predicted_scores", rows.with_columns(score=scores.ravel(), input_key=pl.lit("")))
    errors = np.tile(distances, (local, 1)) * rng.lognormal(0, 0.6, (local * n, length))
    writer.append("predicted_residues", rows.head(local * n).with_columns(errors=_lists(errors)))
    five = rows.filter(method="multicom").head(5).with_row_index("position", 1)
    words = {"step": "top five", "outcome": "chosen", "reason": "made up"}
    writer.append("decisions", five.with_columns(**{k: pl.lit(v) for k, v in words.items()}))


def write_round(
    folder: Path, *, targets: int = 100, models: int = 250, length: int = 200, local: int = 14
) -> Path:
    """Write a store in which each method scored every model, and `local` of them every residue."""
    store = folder / "round.duckdb"
    pool = write_target(simulate_target(_FIRST, length=length, models=models), folder)
    foldgauge.run(pool, dataset=DATASET, methods=["apollo"], store=store)
    with tracked_run(store, "benchmark") as run:
        connection = run.writer.edit()
        names = fetch_frame(connection, "SELECT dataset, model FROM models ORDER BY model")
        for table in ("true_scores", "true_residues", "predicted_scores", "predicted_residues"):
            connection.execute(f"DELETE FROM {table}")
        for number in range(1, targets + 1):
            target = f"SIM{number:03}"
            for table in _COPIED if target != _FIRST else ():
                copy = f"SELECT * REPLACE (? AS target) FROM {table} WHERE target = ?"
                connection.execute(f"INSERT INTO {table} {copy}", [target, _FIRST])
            _score(run.writer, names.with_columns(target=pl.lit(target)), length, local, number)
            kind = {"unit": target, "class": "FM" if number % 3 == 0 else "TBM"}
            run.writer.append(
                "unit_classes", pl.DataFrame([{"dataset": DATASET, "target": target} | kind])
            )
        records = [
            {"method": name, "title": method.title, "kind": method.kind, "origin": method.origin}
            for name, method in built_in_methods().items()
        ]
        run.writer.replace("method_records", pl.DataFrame(records), ["method"])
        run.touched.add(DATASET)
    return store
