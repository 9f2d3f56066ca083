"""One target's files and records, as rows of the store."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from foldgauge.store.by_target import PLACE, of_targets, rows_by_target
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

_FILES_AT_ONCE = 250
_UNITS_WITH_FILES = "(FROM units WHERE cut_to IS NULL)"
# A table of domains that was imported without --dataset serves every dataset, after its own.
_DOMAIN_RANGES = """
SELECT target, unit, min((dataset <> $1, ranges))[2] FROM imported_classes
WHERE (dataset = $1 OR dataset IN (FROM guessed_datasets)) AND unit <> target AND ranges NOT NULL
GROUP BY ALL
"""
_FILE_COLUMNS = {
    **PLACE,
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
_TARGET_COLUMNS = {
    **PLACE,
    **dict.fromkeys(["sequence", "sequence_source", "stoichiometry"], pl.String),
    "first_residue": pl.Int64,
}


def read_sources(writer: StoreWriter, keys: Collection[TargetKey]) -> dict[TargetKey, TargetFiles]:
    """Return the files that the store has of each target."""

    def item(path: str, **fields: Any) -> Item:
        return Item(path, tuple(path.split("/")), **fields)

    rows = partial(rows_by_target, writer.connection, keys)
    # A file that was read has a problem only with this target, which is worked out anew.
    file = "path, structure, CASE WHEN structure IS NULL THEN problem END"
    wanted = "wanted_chain, min_identity, b_factors, wanted_range"
    pools, natives = rows("pool, model", "pools"), rows(f"unit, {file}", _UNITS_WITH_FILES)
    models = rows(f"model, {file}, statements, also_as, {wanted}", "models")
    texts = rows("role, path, text, CASE WHEN text IS NULL THEN problem END", "sequence_files")
    sources = {key: TargetFiles(pools=set(pools[key])) for key in keys}
    for key, files in sources.items():
        for name, path, structure, problem, statements, also_as, *choices in models[key]:
            files.models[name] = item(
                path,
                structure=structure,
                problem=problem,
                statements=parse_statements(statements),
                also_as=tuple(also_as or ()),
                choices=Choices(*choices),
            )
        for unit, path, structure, problem in natives[key]:
            files.natives[unit] = item(path, structure=structure, problem=problem)
        for role, path, text, problem in texts[key]:
            files.texts[role] = item(path, text=text, problem=problem)
    return sources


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


def write_targets(
    writer: StoreWriter, targets: Mapping[TargetKey, TargetFiles]
) -> list[tuple[str, str, str]]:
    """Make targets' records anew, rewrite their rows, and drop the scores that no longer hold.

    Return the (dataset, target, model) that now have other coordinates under the same name.
    """
    of_dataset = {name: domain_ranges(writer, name) for name in {name for name, _ in targets}}
    replaced = []
    for batch in _batches(targets):
        ranges = {(dataset, target): of_dataset[dataset][target] for dataset, target in batch}
        replaced += _swap_rows(writer, batch, _tables(writer, batch, ranges))
    return replaced


def _structure_files(files: TargetFiles) -> list[Item]:
    return [*files.models.values(), *files.natives.values()]


def _batches(targets: Mapping[TargetKey, TargetFiles]) -> Iterator[dict[TargetKey, TargetFiles]]:
    """Small targets share their queries. A large one comes alone, to save memory."""
    batch: dict[TargetKey, TargetFiles] = {}
    size = 0
    for key, files in targets.items():
        count = len(_structure_files(files))
        if batch and size + count > _FILES_AT_ONCE:
            yield batch
            batch, size = {}, 0
        batch[key] = files
        size += count
    if batch:
        yield batch


def _tables(
    writer: StoreWriter,
    targets: Mapping[TargetKey, TargetFiles],
    ranges: Mapping[TargetKey, Mapping[str, str]],
) -> dict[str, pl.DataFrame]:
    items = (item for files in targets.values() for item in _structure_files(files))
    chains = load_chains(writer.connection, [item.structure for item in items if item.structure])
    loaded = {
        key: with_domains(load_files(key[1], files, chains), ranges[key])
        for key, files in targets.items()
    }

    def text_table(rows: list[Any], *columns: str) -> pl.DataFrame:
        return pl.DataFrame(rows, PLACE | dict.fromkeys(columns, pl.String), orient="row")

    models = {key: _model_rows(own) for key, own in loaded.items()}
    units = {key: _unit_rows(own, ranges[key]) for key, own in loaded.items()}
    pools = [(*key, *row) for key, files in targets.items() for row in sorted(files.pools)]
    texts = [
        (*key, role, item.path, item.text, loaded[key].text_problems.get(role))
        for key, files in targets.items()
        for role, item in files.texts.items()
    ]
    return {
        "models": _with_positions(models, _MODEL_COLUMNS),
        "units": _with_positions(units, {"unit": pl.String, "cut_to": pl.String}),
        "target_keys": text_table([(*k, records_key(ranges[k])) for k in targets], "records_key"),
        "confidences": confidence_rows(writer.connection, loaded),
        "pools": text_table(pools, "pool", "model"),
        "sequence_files": text_table(texts, "role", "path", "text", "problem"),
        "targets": _target_rows(
            {k: own for k, own in loaded.items() if _structure_files(targets[k])}
        ),
        **slot_tables({key: own.placed for key, own in loaded.items()}),
    }


def _swap_rows(
    writer: StoreWriter, keys: Collection[TargetKey], tables: dict[str, pl.DataFrame]
) -> list[tuple[str, str, str]]:
    stored = rows_by_target(writer.connection, keys, "model, structure, shape_key", "models")
    earlier = {(*key, name): rest for key, rows in stored.items() for name, *rest in rows}
    with dropping_outdated(writer, keys):
        for table, rows in tables.items():
            writer.edit().execute(f"DELETE FROM {table} WHERE {of_targets(keys)}")
            writer.append(table, rows)
    models = tables["models"].select(*PLACE, "model", "structure", "shape_key")
    return [
        (dataset, target, name)
        for dataset, target, name, structure, shape in models.rows()
        if (old := earlier.get((dataset, target, name)))
        and None not in (shape, old[1])
        and structure != old[0]
        and shape != old[1]
    ]


def _target_rows(loaded: Mapping[TargetKey, LoadedTarget]) -> pl.DataFrame:
    rows, modelled, profiles = [], [], []
    for key, own in loaded.items():
        if seq := own.placed.sequence:
            rows.append((*key, seq.letters, seq.source, seq.stoichiometry, seq.first_residue))
            modelled.append(own.target.modelled)
            profiles.append(None if own.profile is None else own.profile.ravel())
    return pl.DataFrame(rows, _TARGET_COLUMNS, orient="row").with_columns(
        has_range=True, modelled=array_column(modelled, np.bool_), profile=array_column(profiles)
    )


def _model_rows(loaded: LoadedTarget) -> list[dict[str, Any]]:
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
    return rows


def _unit_rows(loaded: LoadedTarget, ranges: Mapping[str, str]) -> list[dict[str, Any]]:
    rows, files = [], loaded.files.natives
    for unit, native in loaded.placed.natives.items():
        item, cut_to = (files[unit], None) if unit in files else (files[loaded.name], ranges[unit])
        rows.append(_file_row(item, native) | {"unit": unit, "cut_to": cut_to})
        if isinstance(native, Paired):
            rows[-1]["length"] = int(native.as_native().structure.present.sum())
    return rows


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


def _with_positions(
    by_target: Mapping[TargetKey, list[dict[str, Any]]], own_columns: dict[str, Any]
) -> pl.DataFrame:
    rows: list[dict[str, Any]] = [
        row | {"dataset": d, "target": t} for (d, t), own in by_target.items() for row in own
    ]
    positions = array_column([row.pop("positions", None) for row in rows], np.int32)
    return pl.from_dicts(rows, schema=own_columns | _FILE_COLUMNS).with_columns(positions=positions)
