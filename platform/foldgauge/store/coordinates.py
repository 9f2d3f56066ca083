"""Coordinates into and out of the store, which works on after the source files are gone."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.store.by_target import of_targets, rows_by_target
from foldgauge.store.chain_slots import model_slots, native_slots, target_slots
from foldgauge.store.packed_chains import (
    filled_slots,
    pack_atoms,
    pack_residues,
    unpack_atoms,
    unpack_residues,
)
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.target_files import TargetKey
from foldgauge_schemas.columns import array_column, column_arrays
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.records import Chain, Native, Structure, Target, join_chains, lay_out
from foldgauge_schemas.residues import AMINO_ACIDS
from foldgauge_schemas.store import fetch_frame
from foldgauge_schemas.writing import StoreWriter

_LISTS = ("numbers", "atom_slots", "xyz", "b_factors", "ends")


def coordinate_rows(files: Mapping[str, FileChains]) -> pl.DataFrame:
    """Return the rows of the table `coordinates` for structures given by hash."""
    keys = [(key, i, file.note) for key, file in files.items() for i in range(len(file.chains))]
    chains = [chain for file in files.values() for chain in file.chains]
    filled = [np.isfinite(chain.atoms[:, :, 0]) for chain in chains]
    residues = list(map(pack_residues, (chain.numbers for chain in chains), filled))
    xyz = [chain.atoms[slots] for chain, slots in zip(chains, filled, strict=True)]
    packed = list(map(pack_atoms, xyz, filled))
    plain = [np.empty(0) if p else own.ravel() for own, p in zip(xyz, packed, strict=True)]
    return pl.DataFrame(keys, schema=["structure", "chain", "note"], orient="row").with_columns(
        name=pl.Series([chain.name for chain in chains]),
        sequence=pl.Series([chain.sequence for chain in chains]),
        insertion_codes=pl.Series([chain.insertion_codes for chain in chains]),
        numbers=pl.lit([], pl.List(pl.Int32)),
        atom_slots=pl.lit([], pl.List(pl.UInt16)),
        packed_residues=pl.Series(residues, dtype=pl.Binary),
        xyz=array_column(plain),
        packed_xyz=pl.Series(packed, dtype=pl.Binary),
        b_factors=array_column([chain.b_factors for chain in chains]),
        ends=array_column([np.array(c.ends) if c.ends else None for c in chains], np.int32),
    )


def save_chains(writer: StoreWriter, files: Mapping[str, FileChains]) -> list[str]:
    """Store structures by hash. Return those that an older reader had parsed otherwise."""
    stored = load_chains(writer.connection, list(files))
    revised = [key for key, old in stored.items() if _as_stored(old) != _as_stored(files[key])]
    writer.delete("coordinates", pl.DataFrame({"structure": revised}))
    if new := {key: file for key, file in files.items() if key not in stored or key in revised}:
        writer.append("coordinates", coordinate_rows(new))
    return revised


def _as_stored(file: FileChains) -> list[object]:
    """Return all that the store keeps of a structure, in a form that can be compared."""
    arrays = (values for c in file.chains for values in (c.numbers, c.atoms, c.b_factors))
    return [
        file.note,
        *((c.name, c.sequence, c.insertion_codes, c.ends) for c in file.chains),
        *(np.nan_to_num(values.astype(np.float32), nan=np.inf).tobytes() for values in arrays),
    ]


def load_chains(connection: DuckDBPyConnection, structures: Sequence[str]) -> dict[str, FileChains]:
    """Return the stored structures with the given hashes."""
    # Found first by a narrow column, so that only their stretch of the coordinates is unpacked.
    places = fetch_frame(
        connection,
        "SELECT rowid AS place FROM coordinates WHERE structure IN "
        "(SELECT unnest(string_split(?, ' '))) ORDER BY place",
        " ".join(structures),
    )["place"].to_numpy()
    chains: dict[str, dict[int, Chain]] = {}
    notes, wanted = {}, set(structures)
    for stretch in (
        np.split(places, np.flatnonzero(np.diff(places) > 256) + 1) if len(places) else []
    ):
        query = "FROM coordinates WHERE rowid BETWEEN ? AND ?"
        rows = fetch_frame(connection, query, int(stretch[0]), int(stretch[-1]))
        plain = rows.select(pl.exclude(_LISTS)).iter_rows(named=True)
        for row, *lists in zip(plain, *(column_arrays(rows[name]) for name in _LISTS), strict=True):
            if (key := row["structure"]) in wanted:
                notes[key] = row["note"]
                chains.setdefault(key, {})[row["chain"]] = _chain(row, *lists)
    return {
        key: FileChains(tuple(found[index] for index in sorted(found)), notes[key])
        for key, found in chains.items()
    }


def _chain(row: Mapping[str, Any], *lists: np.ndarray) -> Chain:
    (numbers, bits, xyz, b_factors, ends), sequence = lists, row["sequence"]
    if row["packed_residues"]:
        numbers, bits = unpack_residues(row["packed_residues"], len(sequence))
    filled = filled_slots(bits, sequence)
    atoms = np.full((*filled.shape, 3), np.nan, dtype=np.float32)
    packed = row["packed_xyz"]
    atoms[filled] = unpack_atoms(packed, filled) if packed else xyz.reshape(-1, 3)
    codes = row["insertion_codes"]
    return Chain(row["name"], sequence, numbers, codes, atoms, b_factors, tuple(ends.tolist()))


def load_targets(
    connection: DuckDBPyConnection, keys: Collection[TargetKey]
) -> dict[TargetKey, Target]:
    """Return what QA methods may know of stored targets."""
    columns = "sequence, modelled, profile, first_residue, stoichiometry"
    rows = rows_by_target(connection, keys, columns, "targets", "AND sequence IS NOT NULL")
    slots = target_slots(connection, [key for key in rows if rows[key][0][-1] != "A1"])
    targets = {}
    for key in keys:
        if key not in rows:
            raise UsageError(
                f"The store has no coordinates for target {key[1]} of dataset {key[0]}."
            )
        ((sequence, modelled, profile, first_residue, _),) = rows[key]
        frequencies = profile and np.array(profile, np.float32).reshape(-1, len(AMINO_ACIDS))
        modelled = np.array(modelled, dtype=bool)
        targets[key] = Target(
            key[1], sequence, modelled, frequencies, first_residue, slots.get(key, ())
        )
    return targets


def load_target(connection: DuckDBPyConnection, dataset: str, target: str) -> Target:
    """As `load_targets`, for one."""
    return load_targets(connection, [(dataset, target)])[dataset, target]


def _usable(
    connection: DuckDBPyConnection, table: str, name: str, keys: Iterable[TargetKey]
) -> pl.DataFrame:
    return fetch_frame(
        connection,
        f"SELECT dataset, target, {name}, structure, chain, positions FROM {table} "
        f"WHERE {of_targets(keys)} AND problem IS NULL ORDER BY {name}",
    )


def _paired_chains(
    connection: DuckDBPyConnection, rows: pl.DataFrame
) -> Iterator[tuple[TargetKey, str, Chain, np.ndarray]]:
    """Yield the target, name, chain and positions of rows of `_usable`."""
    files = load_chains(connection, rows["structure"].to_list())
    for (dataset, target, name, structure, index), positions in zip(
        rows.drop("positions").rows(), column_arrays(rows["positions"]), strict=True
    ):
        chains = files[structure].chains
        chain = join_chains(chains) if index is None else chains[index]
        yield (dataset, target), name, chain, positions


def structures_by_target(
    connection: DuckDBPyConnection,
    targets: Mapping[TargetKey, Target],
    names: Mapping[TargetKey, Collection[str]] | None = None,
) -> dict[TargetKey, dict[str, Structure]]:
    """Return each target's usable models, or those of them in `names`, in order of name."""
    slots, rows = model_slots(connection, targets), _usable(connection, "models", "model", targets)
    if names is not None:
        places = rows.select("dataset", "target", "model").rows()
        rows = rows.filter(pl.Series([m in names[d, t] for d, t, m in places], dtype=pl.Boolean))
    found: dict[TargetKey, dict[str, Structure]] = {key: {} for key in targets}
    for key, name, chain, positions in _paired_chains(connection, rows):
        found[key][name] = lay_out(chain, positions, targets[key].sequence, slots[key, name])
    return found


def load_structures(
    connection: DuckDBPyConnection, dataset: str, target: str, names: Sequence[str] | None = None
) -> dict[str, Structure]:
    """As `structures_by_target`, for one."""
    key = dataset, target
    wanted = None if names is None else {key: set(names)}
    return structures_by_target(connection, load_targets(connection, [key]), wanted)[key]


def natives_by_target(
    connection: DuckDBPyConnection, keys: Collection[TargetKey]
) -> dict[TargetKey, dict[str, Native]]:
    """Return each target's usable natives by unit, the whole target's first."""
    slots, rows = native_slots(connection, keys), _usable(connection, "units", "unit", keys)
    found: dict[TargetKey, dict[str, Native]] = {key: {} for key in keys}
    for key, unit, chain, positions in _paired_chains(connection, rows):
        found[key][unit] = Native.of(chain, positions, slots[key, unit])
    return found


def load_natives(connection: DuckDBPyConnection, dataset: str, target: str) -> dict[str, Native]:
    """As `natives_by_target`, for one."""
    return natives_by_target(connection, [(dataset, target)])[dataset, target]
