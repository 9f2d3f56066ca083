"""At a release, keep a small simulated store of its format, for the tests of later ones."""

import gzip
import json
import tempfile
from pathlib import Path

import foldgauge
from foldgauge.simulation import write_dataset
from foldgauge_schemas.scripts import FORMAT_VERSION
from foldgauge_schemas.writing import write_store

NAMES = """SELECT table_name FROM information_schema.tables
    WHERE table_catalog = 'store' ORDER BY table_name"""
PATH_COLUMNS = """SELECT table_name, column_name FROM duckdb_columns() SEMI JOIN duckdb_tables()
    USING (table_oid) WHERE column_name IN ('path', 'source', 'inputs')"""


def main():
    kept = Path(__file__).parent / "formats" / str(FORMAT_VERSION)
    kept.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_dataset(Path(scratch, "simulated"), targets=2, models=6, lengths=(30, 40))
        (folder / "SIM001/models/empty.pdb").touch()
        store, table, compact = (Path(scratch, name) for name in ("store", "theirs.csv", "compact"))
        foldgauge.run(folder, tag="fixture", store=store)
        query = "SELECT target, model, round(score, 2) AS theirs FROM model_scores "
        query += "WHERE method = 'dope'"
        foldgauge.sql(query, store=store).write_csv(table)
        foldgauge.import_scores([table], dataset="simulated", store=store)
        foldgauge.consensus("pair", methods=["apollo", "imported/theirs"], store=store)
        with write_store(store) as writer:
            connection = writer.edit()
            for name, column in connection.execute(PATH_COLUMNS).fetchall():
                connection.execute(
                    f"UPDATE {name} SET {column} = replace({column}, ?, '')", [scratch]
                )
            writer.publish()
            # A copy has no free blocks, which would hold old rows.
            connection = writer.edit()
            connection.commit()
            connection.execute(
                f"ATTACH '{compact}' AS compact (STORAGE_VERSION 'v1.4.0');"
                "COPY FROM DATABASE store TO compact; DETACH compact"
            )
            writer.discard()
        names = foldgauge.sql(NAMES, store=compact)["table_name"]
        query = "SELECT score FROM model_scores WHERE method = 'apollo' ORDER BY target, model"
        expected = {
            "rows": {name: foldgauge.sql(f"FROM {name}", store=compact).height for name in names},
            "apollo": foldgauge.sql(query, store=compact)["score"].to_list(),
        }
        kept.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")
        kept.with_suffix(".duckdb.gz").write_bytes(gzip.compress(compact.read_bytes(), mtime=0))


if __name__ == "__main__":
    main()
