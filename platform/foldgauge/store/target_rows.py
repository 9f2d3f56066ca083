"""One target's files and records, as rows of the store."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import polars as pl

from foldgauge.store.chain_slots import slot_tables
from foldgauge.store.confidences import confidence_rows
from foldgauge.store.coordinates import load_chains
from foldgauge.store.staleness import dropping_outdated, records_key
from foldgauge_ingest.confidence.statements import parse_statements, statements_text
from foldgauge_ingest.targets.catalogue import Choices, Item
from foldgauge_ingest.targets.domains import with_domains
from foldgauge_ingest.targets.loaded_target import LoadedTarget, load_files
from foldgauge_ingest.targets.paired import Paired
from foldgauge_ingest.targets.target_files import TargetFiles, TargetKey
from foldgauge_schemas.columns import array_column
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import shape_key
from foldgauge_schemas.writing import StoreWriter

_OF_TARGET = "dataset = $dataset AND target = $target"
_UNITS_WITH_FILES = "(FROM units WHERE cut_to IS NULL)"
# A table of domains that was imported without --dataset serves every dataset, after its own.
_DOMAIN_RANGES = """
SELECT target, unit, min((dataset <> $1, ranges))[2] FROM imported_classes
WHERE (dataset = $1 OR dataset IN (FROM guessed_datasets)) AND unit <> target AND ranges NOT NULL
GROUP BY ALL
"""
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
    **dict.fromkeys(
        ["model", "wanted_chain", "b_factors", "wanted_range", "statements"], pl.String
    ),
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
        f"model, {file}, statements, also_as, wanted_chain, min_identity, b_factors, wanted_range",
        "models",
    ):
        files.models[name] = item(
            path,
            structure=structure,
            problem=problem,
            statements=parse_statements(statements),
            also_as=tuple(also_as or ()),
            choices=Choices(*choices),
        )
    for unit, path, structure, problem in rows(f"unit, {file}", _UNITS_WITH_FILES):
        files.natives[unit] = item(path, structure=structure, problem=problem)
    for role, path, text, problem in rows(
        "role, path, text, CASE WHEN text IS NULL THEN problem END", "sequence_files"
    ):
        files.texts[role] = item(path, text=text, problem=problem)
    return files


def domain_ranges(writer: StoreWriter, dataset: str) -> Mapping[str, Mapping[str, str]]:
    """Return the residues of each target's domains, as CASP's table of domains gives them."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for target, unit, ranges in writer.connection.execute(_DOMAIN_RANGES, [dataset]).fetchall():
        found[target][unit] = ranges
    return found


def current_targets(writer: StoreWriter, datasets: Iterable[str]) -> set[TargetKey]:
    """Return the targets whose records would be the same if made again from the same files."""
    ranges = {dataset: domain_ranges(writer, dataset) for dataset in datasets}
    return {
        (dataset, target)
        for dataset, target, key in writer.connection.execute("FROM target_keys").fetchall()
        if dataset in ranges and key == records_key(ranges[dataset][target])
    }


def write_target(writer: StoreWriter, dataset: str, target: str, files: TargetFiles) -> list[str]:
    """Make a target's records anew, rewrite its rows, and drop the scores that no longer hold.

    Return the models that now have other coordinates under the same name.
    """
    items = [*files.models.values(), *files.natives.values()]
    chains = load_chains(writer.connection, [item.structure for item in items if item.structure])
    ranges = domain_ranges(writer, dataset)[target]
    loaded = with_domains(load_files(target, files, chains), ranges)
    tables = {
        "models": _model_rows(loaded),
        "units": _unit_rows(loaded, ranges),
        "target_keys": pl.DataFrame({"records_key": [records_key(ranges)]}),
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
                "has_range": True,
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
            "wanted_range": item.choices.range,
            "statements": statements_text(item.statements),
            "also_as": list(item.also_as) or None,
        }
        if isinstance(model, Paired):
            row |= {"note": notes[name], "shape_key": shape_key(model.as_model().ca)}
        rows.append(row)
    return _with_positions(rows, _MODEL_COLUMNS)


def _unit_rows(loaded: LoadedTarget, ranges: Mapping[str, str]) -> pl.DataFrame:
    rows, files = [], loaded.files.natives
    for unit, native in loaded.placed.natives.items():
        item, cut_to = (files[unit], None) if unit in files else (files[loaded.name], ranges[unit])
        rows.append(_file_row(item, native) | {"unit": unit, "cut_to": cut_to})
        if isinstance(native, Paired):
            rows[-1]["length"] = int(native.as_native().structure.present.sum())
    return _with_positions(rows, {"unit": pl.String, "cut_to": pl.String})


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
