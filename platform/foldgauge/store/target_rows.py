"""One target's files and records, as rows of the store."""

from pathlib import PurePosixPath
from typing import Any

import numpy as np
import polars as pl

from foldgauge.store.chain_slots import slot_tables
from foldgauge.store.confidences import confidence_rows
from foldgauge.store.coordinates import load_chains
from foldgauge.store.staleness import dropping_outdated
from foldgauge_ingest.confidence.statements import parse_statements, statements_text
from foldgauge_ingest.targets.catalogue import Choices, Item
from foldgauge_ingest.targets.loaded_target import LoadedTarget, load_files
from foldgauge_ingest.targets.paired import Paired
from foldgauge_ingest.targets.target_files import TargetFiles
from foldgauge_schemas.columns import array_column
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import shape_key
from foldgauge_schemas.writing import StoreWriter

_OF_TARGET = "dataset = $dataset AND target = $target"
_FILE_COLUMNS = {
    "path": pl.String,
    "structure": pl.String,
    "chain": pl.Int32,
    "length": pl.Int32,
    "pairing": pl.String,
    "coverage": pl.Float64,
    "mismatches": pl.Int32,
    "note": pl.String,
    "problem": pl.String,
    "content_key": pl.String,
}
_MODEL_COLUMNS = {
    **dict.fromkeys(["model", "wanted_chain", "b_factors", "statements"], pl.String),
    "min_identity": pl.Float64,
    "also_as": pl.List(pl.String),
    "shape_key": pl.Int64,
}


def read_sources(writer: StoreWriter, dataset: str, target: str) -> TargetFiles:
    """Return the files that the store has of a target."""

    def rows(columns: str, table: str) -> list[Any]:
        query = f"SELECT {columns} FROM {table} WHERE {_OF_TARGET}"
        return writer.connection.execute(query, {"dataset": dataset, "target": target}).fetchall()

    def item(path: str, **fields: Any) -> Item:
        return Item(path, PurePosixPath(path).parts, **fields)

    # A file that was read has a problem only with this target, which is worked out anew.
    file = "path, structure, CASE WHEN structure IS NULL THEN problem END"
    files = TargetFiles(pools=set(rows("pool, model", "pools")))
    for name, path, structure, problem, statements, also_as, *choices in rows(
        f"model, {file}, statements, also_as, wanted_chain, min_identity, b_factors", "models"
    ):
        files.models[name] = item(
            path,
            structure=structure,
            problem=problem,
            statements=parse_statements(statements),
            also_as=tuple(also_as or ()),
            choices=Choices(*choices),
        )
    for unit, path, structure, problem in rows(f"unit, {file}", "units"):
        files.natives[unit] = item(path, structure=structure, problem=problem)
    for role, path, text, problem in rows(
        "role, path, text, CASE WHEN text IS NULL THEN problem END", "sequence_files"
    ):
        files.texts[role] = item(path, text=text, problem=problem)
    return files


def write_target(writer: StoreWriter, dataset: str, target: str, files: TargetFiles) -> list[str]:
    """Make a target's records anew, rewrite its rows, and drop the scores that no longer hold.

    Return the models that now have other coordinates under the same name.
    """
    items = [*files.models.values(), *files.natives.values()]
    chains = load_chains(writer.connection, [item.structure for item in items if item.structure])
    loaded = load_files(target, files, chains)
    tables = {
        "models": _model_rows(loaded),
        "units": _unit_rows(loaded),
        "confidences": confidence_rows(writer.connection, dataset, loaded),
        "pools": pl.DataFrame(sorted(files.pools), ["pool", "model"], orient="row"),
        "sequence_files": pl.DataFrame(
            [
                (role, item.path, item.text, loaded.text_problems.get(role))
                for role, item in files.texts.items()
            ],
            dict.fromkeys(["role", "path", "text", "problem"], pl.String),
            orient="row",
        ),
        "targets": pl.DataFrame(),
        **slot_tables(loaded.placed),
    }
    if items and (sequence := loaded.placed.sequence):
        profile = None if loaded.profile is None else loaded.profile.ravel()
        tables["targets"] = pl.DataFrame(
            {
                "sequence": [sequence.letters],
                "sequence_source": sequence.source,
                "first_residue": sequence.first_residue,
                "stoichiometry": sequence.stoichiometry,
                "modelled": array_column([loaded.target.modelled], np.bool_),
                "profile": array_column([profile]),
            }
        )
    return _swap_rows(writer, {"dataset": dataset, "target": target}, tables)


def _swap_rows(
    writer: StoreWriter, key: dict[str, object], tables: dict[str, pl.DataFrame]
) -> list[str]:
    query = f"SELECT model, structure, shape_key FROM models WHERE {_OF_TARGET}"
    earlier = {name: rest for name, *rest in writer.connection.execute(query, key).fetchall()}
    with dropping_outdated(writer, key):
        for table, rows in tables.items():
            writer.edit().execute(f"DELETE FROM {table} WHERE {_OF_TARGET}", key)
            if rows.height:
                writer.append(table, rows.with_columns(**{k: pl.lit(v) for k, v in key.items()}))
    return [
        name
        for name, structure, shape in tables["models"]
        .select("model", "structure", "shape_key")
        .rows()
        if name in earlier
        and None not in (shape, earlier[name][1])
        and structure != earlier[name][0]
        and shape != earlier[name][1]
    ]


def _model_rows(loaded: LoadedTarget) -> pl.DataFrame:
    notes, rows = dict(zip(loaded.names, loaded.notes, strict=True)), []
    for name, item in loaded.files.models.items():
        model = loaded.placed.models[name]
        row = _file_row(item, model) | {
            "model": name,
            "wanted_chain": item.choices.chain,
            "min_identity": item.choices.min_identity,
            "b_factors": item.choices.b_factor_word,
            "statements": statements_text(item.statements),
            "also_as": list(item.also_as) or None,
        }
        if isinstance(model, Paired):
            row |= {"note": notes[name], "shape_key": shape_key(model.as_model().ca)}
        rows.append(row)
    return _with_positions(rows, _MODEL_COLUMNS)


def _unit_rows(loaded: LoadedTarget) -> pl.DataFrame:
    rows = []
    for unit, item in loaded.files.natives.items():
        native = loaded.placed.natives[unit]
        rows.append(_file_row(item, native) | {"unit": unit})
        if isinstance(native, Paired):
            rows[-1]["length"] = int(native.as_native().structure.present.sum())
    return _with_positions(rows, {"unit": pl.String})


def _file_row(item: Item, placed: Paired | InputError) -> dict[str, Any]:
    row = {"path": item.path, "structure": item.structure}
    if not isinstance(placed, Paired):
        return row | {"problem": str(placed)}
    return {
        **row,
        "chain": placed.chain_index,
        "positions": placed.pairing.positions,
        "length": placed.length,
        "pairing": placed.pairing.way,
        "coverage": placed.coverage,
        "mismatches": placed.pairing.mismatches,
        "note": placed.note or None,
        "content_key": placed.content_key(),
    }


def _with_positions(rows: list[dict[str, Any]], own_columns: dict[str, Any]) -> pl.DataFrame:
    positions = array_column([row.pop("positions", None) for row in rows], np.int32)
    return pl.from_dicts(rows, schema=own_columns | _FILE_COLUMNS).with_columns(positions=positions)
