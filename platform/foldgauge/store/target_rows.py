"""Keeping one target's rows in the store true to its files."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from foldgauge.store.coordinates import load_frames
from foldgauge.store.staleness import dropping_outdated
from foldgauge_ingest.targets.paired_files import Paired, PairedFiles, Submission, pair_files
from foldgauge_ingest.targets.pairing import MIN_IDENTITY
from foldgauge_ingest.targets.profiles import read_profile
from foldgauge_ingest.targets.sequences import read_fasta
from foldgauge_schemas.columns import array_column
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import shape_key
from foldgauge_schemas.writing import StoreWriter

_OF_TARGET = "dataset = $dataset AND target = $target"
_PAIRED_COLUMNS = {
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


@dataclass(frozen=True)
class StoredFile:
    """A file of a target: its structure or text, or why it has none, and the user's choices."""

    path: str
    content: str | None
    problem: str | None
    wanted_chain: str | None = None
    min_identity: float = MIN_IDENTITY


@dataclass
class TargetSources:
    """All that a target's rows are derived from. Models are by name, natives by unit."""

    models: dict[str, StoredFile]
    natives: dict[str, StoredFile]
    texts: dict[str, StoredFile]
    pools: set[tuple[str, str]]


def read_sources(writer: StoreWriter, dataset: str, target: str) -> TargetSources:
    """Return what the store has of a target."""
    unread = "CASE WHEN structure IS NULL THEN problem END"

    def rows(columns: str, table: str) -> list[Any]:
        query = f"SELECT {columns} FROM {table} WHERE {_OF_TARGET}"
        return writer.connection.execute(query, {"dataset": dataset, "target": target}).fetchall()

    models, natives, texts = (
        {name: StoredFile(*source) for name, *source in found}
        for found in (
            rows(f"model, path, structure, {unread}, wanted_chain, min_identity", "models"),
            rows(f"unit, path, structure, {unread}", "units"),
            rows("role, path, text, CASE WHEN text IS NULL THEN problem END", "sequence_files"),
        )
    )
    return TargetSources(models, natives, texts, set(rows("pool, model", "pools")))


def write_target(
    writer: StoreWriter, dataset: str, target: str, sources: TargetSources
) -> list[str]:
    """Pair a target's files anew, rewrite its rows, and drop the scores that no longer hold.

    Return the models that now have other coordinates under the same name.
    """
    problems = {role: text.problem for role, text in sources.texts.items()}
    fasta = profile = None
    try:
        if "fasta" in problems and (text := sources.texts["fasta"].content) is not None:
            fasta = read_fasta(text, target)
    except InputError as error:
        problems["fasta"] = str(error)
    assembly = _pair_stored_files(writer, sources, fasta)
    sequence = assembly.sequence
    try:
        if sequence and "profile" in problems and (text := sources.texts["profile"].content):
            profile = read_profile(text, sequence.letters).ravel()
    except InputError as error:
        problems["profile"] = str(error)

    models = _rows("model", sources.models, assembly).with_columns(
        wanted_chain=pl.Series([m.wanted_chain for m in sources.models.values()], dtype=pl.String),
        min_identity=pl.Series([m.min_identity for m in sources.models.values()], dtype=pl.Float64),
        shape_key=pl.Series(
            [_shape(assembly.models.get(n)) for n in sources.models], dtype=pl.Int64
        ),
    )
    tables = {
        "models": models,
        "units": _rows("unit", sources.natives, assembly),
        "pools": pl.DataFrame(sorted(sources.pools), ["pool", "model"], orient="row"),
        "sequence_files": pl.DataFrame(
            [
                (role, file.path, file.content, problems[role])
                for role, file in sources.texts.items()
            ],
            dict.fromkeys(["role", "path", "text", "problem"], pl.String),
            orient="row",
        ),
        "targets": pl.DataFrame(),
    }
    if sequence and (sources.models or sources.natives):
        tables["targets"] = pl.DataFrame(
            {
                "sequence": [sequence.letters],
                "sequence_source": sequence.source,
                "first_residue": sequence.first_residue,
                "modelled": array_column([assembly.modelled()], np.bool_),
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


def _pair_stored_files(
    writer: StoreWriter, sources: TargetSources, fasta: str | None
) -> PairedFiles:
    files = [*sources.models.values(), *sources.natives.values()]
    frames = load_frames(writer.connection, [file.content for file in files if file.content])
    models, natives = (
        {
            name: Submission(frames[file.content], file.wanted_chain, file.min_identity)
            for name, file in group.items()
            if file.content
        }
        for group in (sources.models, sources.natives)
    )
    return pair_files(models, natives, fasta)


def _shape(model: Paired | InputError | None) -> int | None:
    return shape_key(model.as_model().ca) if isinstance(model, Paired) else None


def _rows(name_column: str, files: dict[str, StoredFile], assembly: PairedFiles) -> pl.DataFrame:
    outcomes = assembly.models if name_column == "model" else assembly.natives
    rows, positions = [], []
    for name, file in files.items():
        row: dict[str, object] = {name_column: name, "path": file.path, "structure": file.content}
        paired = outcomes.get(name)
        if isinstance(paired, Paired):
            row |= {
                "chain": paired.chain_index,
                "length": paired.length
                if name_column == "model"
                else int(paired.as_native().structure.present.sum()),
                "pairing": paired.pairing.way,
                "coverage": paired.length / len(paired.sequence),
                "mismatches": paired.pairing.mismatches,
                "note": paired.note or None,
                "content_key": paired.content_key(),
            }
        else:
            row["problem"] = file.problem or str(paired)
        rows.append(row)
        positions.append(paired.pairing.positions if isinstance(paired, Paired) else None)
    frame = pl.from_dicts(rows, schema={name_column: pl.String} | _PAIRED_COLUMNS)
    return frame.with_columns(positions=array_column(positions, np.int32))
