"""The slots of a complex, its models and its natives, into and out of the store."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace

import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge_ingest.targets.paired import Paired, PairedFiles
from foldgauge_schemas.records import ChainSlot

Slots = tuple[ChainSlot, ...]
_COLUMNS = ["slot", "chain", "entity", "start", "length", "first_residue", "is_spare"]
_OF_TARGET = "WHERE dataset = ? AND target = ? ORDER BY slot"


def slot_tables(placed: PairedFiles) -> dict[str, pl.DataFrame]:
    """Return the rows of each table of slots, for one target."""

    def rows(owner: str, slots: Mapping[str, Sequence[ChainSlot]]) -> pl.DataFrame:
        flat = [(n, at, *astuple(slot)) for n, own in slots.items() for at, slot in enumerate(own)]
        return pl.DataFrame(flat, [owner, *_COLUMNS], orient="row")

    models, natives = (
        {name: file.chains for name, file in files.items() if isinstance(file, Paired)}
        for files in (placed.models, placed.natives)
    )
    target = {"": placed.sequence.chains} if placed.sequence else {}
    return {
        "target_chains": rows("owner", target).drop("owner"),
        "model_chains": rows("model", models).select("model", "slot", "chain"),
        "unit_chains": rows("unit", natives).drop("is_spare"),
    }


def target_slots(connection: DuckDBPyConnection, dataset: str, target: str) -> Slots:
    """Return a complex's slots; none for a single chain."""
    query = f"SELECT {', '.join(_COLUMNS[1:])} FROM target_chains {_OF_TARGET}"
    return tuple(ChainSlot(*row) for row in connection.execute(query, [dataset, target]).fetchall())


def model_slots(
    connection: DuckDBPyConnection, dataset: str, target: str, slots: Slots
) -> Mapping[str, Slots]:
    """Return the target's `slots` under the names that each model gives them."""
    found: dict[str, Slots] = defaultdict(tuple)
    query = f"SELECT model, slot, chain FROM model_chains {_OF_TARGET}"
    for model, at, name in connection.execute(query, [dataset, target]).fetchall() if slots else ():
        found[model] += (replace(slots[at], name=name),)
    return found


def native_slots(connection: DuckDBPyConnection, dataset: str, target: str) -> Mapping[str, Slots]:
    """Return each native's own slots."""
    found: dict[str, Slots] = defaultdict(tuple)
    query = f"SELECT unit, {', '.join(_COLUMNS[1:-1])} FROM unit_chains {_OF_TARGET}"
    for unit, *fields in connection.execute(query, [dataset, target]).fetchall():
        found[unit] += (ChainSlot(*fields),)
    return found
