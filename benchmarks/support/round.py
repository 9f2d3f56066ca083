"""A store the size of a CASP round, made by scoring one simulated target and copying its rows.

The copies differ only by noise in their predicted scores, so they serve for timing alone.
"""

import shutil
from pathlib import Path

import foldgauge
from foldgauge.evaluation.inventory import CHAINS
from foldgauge.pipeline.runs import tracked_run
from foldgauge.simulation import simulate_complex, simulate_target, write_target
from foldgauge_schemas.store import fetch_frame

DATASET, FIRST = "simulated", "SIM001"
TARGETS, MODELS, RESIDUES = 100, 250, 290
_SEED = 1804
# The leaderboard's rows are renewed rather than copied.
_TABLES = """
SELECT table_name, list(column_name) FILTER (column_name IN ('target', 'unit'))
FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid)
WHERE database_name = current_database() AND table_name <> 'target_rows'
GROUP BY ALL HAVING bool_or(column_name = 'target')
"""
_CHANGES = (
    "UPDATE predicted_scores SET score = score * (1 - hash(target, model, method) % 999 / 5000) "
    f"WHERE target <> '{FIRST}'",
    # Targets of one sequence would count as one protein, so each copy has an X of its own.
    "UPDATE targets SET sequence = sequence[:target[4:]::INT - 1] || 'X' "
    f"|| sequence[target[4:]::INT + 1:] WHERE target <> '{FIRST}'",
)
_CLASSES = """
INSERT INTO unit_classes BY NAME
SELECT dataset, target, target AS unit, if(target[4:]::INT % 3 = 0, 'FM', 'TBM') AS class
FROM targets
"""


def write_pool(folder: Path, kind: str, models: int = MODELS, residues: int = RESIDUES) -> Path:
    """Write the folder of a simulated chain or dimer, and return it."""
    if kind == CHAINS:
        pool = simulate_target(FIRST, length=residues, models=models, difficulty=0.4, seed=_SEED)
    else:
        pool = simulate_complex(FIRST, length=residues // 2, models=models, seed=_SEED)
    return write_target(pool, folder)


def multiplied(store: Path, targets: int, *, with_classes: bool = False) -> Path:
    """Return a copy of a store of one target, in which there are `targets` like it."""
    copy = Path(shutil.copy(store, store.with_stem(f"{targets}-targets")))
    with tracked_run(copy, "benchmark") as run:
        connection = run.writer.edit()
        for table, columns in fetch_frame(connection, _TABLES).iter_rows():
            renamed = ", ".join(f"replace({name}, $1, $2) AS {name}" for name in columns)
            rows = f"SELECT * REPLACE ({renamed}) FROM {table} WHERE target = $1"
            for number in range(2, targets + 1):
                connection.execute(f"INSERT INTO {table} {rows}", [FIRST, f"SIM{number:03}"])
        for change in (*_CHANGES, *[_CLASSES] * with_classes):
            connection.execute(change)
        run.touched.add(DATASET)
    if foldgauge.sql("SELECT min(targets) FROM method_summary", store=copy).item() != targets:
        raise SystemExit(f"Not every method is judged on all {targets} targets of {copy}.")
    return copy


def write_round(folder: Path) -> Path:
    """Write a store of a round of chains with all methods, and so 10^8 scores of residues."""
    store = folder / "scored.duckdb"
    foldgauge.run(write_pool(folder, CHAINS), dataset=DATASET, store=store)
    return multiplied(store, TARGETS, with_classes=True)
