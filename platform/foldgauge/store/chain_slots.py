"""The slots of a complex, its models and its natives, into and out of the store."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, replace

import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.store.by_target import PLACE, rows_by_target
from foldgauge_ingest.targets.paired import Paired, PairedFiles
from foldgauge_ingest.targets.target_files import TargetKey
from foldgauge_schemas.records import ChainSlot, Target

Slots = tuple[ChainSlot, ...]
SlotsByName = Mapping[tuple[TargetKey, str], Slots]
_COLUMNS = ["slot", "chain", "entity", "start", "length", "first_residue", "is_spare"]
_IN_ORDER = "ORDER BY slot"


def slot_tables(placed: Mapping[TargetKey, PairedFiles]) -> dict[str, pl.DataFrame]:
    """Return the rows of each table of slots."""

    def rows(
        owner: str, slots: Iterable[tuple[TargetKey, str, Sequence[ChainSlot]]]
    ) -> pl.DataFrame:
        flat = [
            (*key, name, at, *astuple(slot))
            for key, name, own in slots
            for at, slot in enumerate(own)
        ]
        return pl.DataFrame(flat, [*PLACE, owner, *_COLUMNS], orient="row")

    models, natives = (
        [
            (key, name, file.chains)
            for key, own in placed.items()
            for name, file in getattr(own, role).items()
            if isinstance(file, Paired)
        ]
        for role in ("models", "natives")
    )
    targets = [(key, "", own.sequence.chains) for key, own in placed.items() if own.sequence]
    return {
        "target_chains": rows("owner", targets).drop("owner"),
        "model_chains": rows("model", models).select(*PLACE, "model", "slot", "chain"),
        "unit_chains": rows("unit", natives).drop("is_spare"),
    }


def target_slots(
    connection: DuckDBPyConnection, keys: Iterable[TargetKey]
) -> dict[TargetKey, Slots]:
    """Return the slots of each complex."""
    found = rows_by_target(connection, keys, ", ".join(_COLUMNS[1:]), "target_chains", _IN_ORDER)
    return {key: tuple(ChainSlot(*row) for row in rows) for key, rows in found.items()}


def model_slots(connection: DuckDBPyConnection, targets: Mapping[TargetKey, Target]) -> SlotsByName:
    """Return the targets' slots under the names that each model gives them."""
    found = defaultdict[tuple[TargetKey, str], Slots](tuple)
    complexes = [key for key, target in targets.items() if target.chains]
    stored = rows_by_target(connection, complexes, "model, slot, chain", "model_chains", _IN_ORDER)
    for key, rows in stored.items():
        for model, at, name in rows:
            found[key, model] += (replace(targets[key].chains[at], name=name),)
    return found


def native_slots(connection: DuckDBPyConnection, keys: Iterable[TargetKey]) -> SlotsByName:
    """Return each native's own slots."""
    found = defaultdict[tuple[TargetKey, str], Slots](tuple)
    columns = ", ".join(["unit", *_COLUMNS[1:-1]])
    for key, rows in rows_by_target(connection, keys, columns, "unit_chains", _IN_ORDER).items():
        for unit, *fields in rows:
            found[key, unit] += (ChainSlot(*fields),)
    return found
