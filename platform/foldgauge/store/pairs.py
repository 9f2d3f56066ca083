"""The pairs of models that were compared, into and out of the store, a block in each row."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.geometry import fits
from foldgauge.geometry.complex_pairs import COMPLEX_COLUMNS, COMPLEX_SEARCH_VERSION
from foldgauge.geometry.pair_search import COLUMNS, S_SUM, SEARCH_VERSION, Searches
from foldgauge.store.by_target import PLACE, of_targets
from foldgauge.store.packing import pack, unpack
from foldgauge_ingest.targets.target_files import TargetKey
from foldgauge_schemas.columns import array_column, column_arrays
from foldgauge_schemas.records import Target
from foldgauge_schemas.store import fetch_frame
from foldgauge_schemas.writing import StoreWriter

_CHAIN_COLUMNS = ("gdt_residues", "tm_score", "rmsd")
"""The first of a chain's `Searches.values`. No view reads the rest, so they are packed."""
_SCORES = sorted({*_CHAIN_COLUMNS, *COMPLEX_COLUMNS})
_Block = tuple[TargetKey, str, Searches]
"""Pairs, after their target and the version of their search."""


def search_version(target: Target) -> str:
    """Return the version of what compares this target's models."""
    return COMPLEX_SEARCH_VERSION if target.chains else SEARCH_VERSION


def searches_by_target(
    connection: DuckDBPyConnection, targets: Mapping[TargetKey, Target], *, packed: bool = True
) -> dict[TargetKey, Searches]:
    """Return the pairs that this version of the search has done, for the targets that have any.

    Without their `packed` values, which take most of the time, they have only the first three.
    """
    found = defaultdict(list)
    for key, version, block in _read(connection, targets, with_packed=packed):
        if version == search_version(targets[key]):
            found[key].append(block)
    return {
        key: Searches(np.vstack([b.pairs for b in blocks]), np.vstack([b.values for b in blocks]))
        for key, blocks in found.items()
    }


def known_searches(
    connection: DuckDBPyConnection, dataset: str, target: Target, *, packed: bool = True
) -> Searches | None:
    """Return a target's pairs, to be shown. Those that format 1 stored come without their fits."""
    key = dataset, target.name
    if found := searches_by_target(connection, {key: target}, packed=packed):
        return found[key]
    columns = ", ".join(["shape", "reference", *_CHAIN_COLUMNS, "s_sum"])
    rows = fetch_frame(connection, f"SELECT {columns} FROM pair_searches WHERE {of_targets([key])}")
    if target.chains or rows.is_empty():
        return None
    values = np.full((rows.height, COLUMNS), np.nan, np.float32)
    values[:, : S_SUM + 1] = rows[:, 2:].to_numpy()
    return Searches(rows[:, :2].to_numpy(), values if packed else values[:, :S_SUM])


def save_searches(
    writer: StoreWriter,
    targets: Mapping[TargetKey, Target],
    searches: Mapping[TargetKey, Sequence[Searches]],
) -> None:
    """Keep new pairs, and delete their targets' that another version of the search made."""
    versions = {key: search_version(targets[key]) for key, new in searches.items() if new}
    for version in set(versions.values()):
        these = of_targets(key for key in versions if versions[key] == version)
        writer.edit().execute(
            f"DELETE FROM pair_searches WHERE {these};"
            f"DELETE FROM pair_blocks WHERE {these} AND search_version <> ?",
            [version],
        )
    _write(writer, [(key, versions[key], block) for key in versions for block in searches[key]])


def drop_pairs_of_lost_shapes(writer: StoreWriter, key: TargetKey) -> None:
    """Delete the pairs of CA traces that a target's models no longer have."""
    query = f"SELECT shape_key FROM models WHERE {of_targets([key])} AND problem IS NULL"
    shapes, remains = [shape for (shape,) in writer.connection.execute(query).fetchall()], []
    lost = "NOT list_has_all(?::BIGINT[], {})"
    for _, version, block in _read(writer.connection, [key], lost.format("shapes"), shapes):
        if (stay := np.isin(block.pairs, shapes).all(axis=1)).any():
            remains.append((key, version, Searches(block.pairs[stay], block.values[stay])))
    for table, own in (("pair_blocks", "shapes"), ("pair_searches", "[shape, reference]")):
        statement = f"DELETE FROM {table} WHERE {of_targets([key])} AND {lost.format(own)}"
        writer.edit().execute(statement, [shapes])
    _write(writer, remains)


def _write(writer: StoreWriter, blocks: Sequence[_Block]) -> None:
    if not blocks:
        return
    shapes, places, scores, packed = [], [], [], list[bytes | None]()
    for _, _, block in blocks:
        distinct, place = np.unique(block.pairs, return_inverse=True)
        shapes.append(distinct)
        places.append(place)
        of_chain = block.values.shape[1] == COLUMNS
        names = _CHAIN_COLUMNS if of_chain else COMPLEX_COLUMNS
        scores.append(dict(zip(names, block.values.T, strict=False)))
        packed.append(_packed(place, block.values) if of_chain else None)
    heads = [(*key, version) for key, version, _ in blocks]
    rows = pl.DataFrame(heads, [*PLACE, "search_version"], orient="row").with_columns(
        shapes=array_column(shapes, np.int64),
        moving=array_column([place[:, 0] + 1 for place in places], np.int32),
        fixed=array_column([place[:, 1] + 1 for place in places], np.int32),
        packed=pl.Series(packed, dtype=pl.Binary),
        **{name: array_column([own.get(name) for own in scores]) for name in _SCORES},
    )
    writer.append("pair_blocks", rows)


def _read(
    connection: DuckDBPyConnection,
    keys: Iterable[TargetKey],
    condition: str = "true",
    *parameters: object,
    with_packed: bool = True,
) -> Iterator[_Block]:
    columns = "*" if with_packed else "* REPLACE (NULL::BLOB AS packed)"
    query = f"SELECT {columns} FROM pair_blocks WHERE {of_targets(keys)} AND {condition}"
    rows = fetch_frame(connection, query, *parameters)
    lists = {name: column_arrays(rows[name]) for name in ("shapes", "moving", "fixed", *_SCORES)}
    heads = rows.select(*PLACE, "search_version", "packed").iter_rows()
    for row, (dataset, target, version, packed) in enumerate(heads):
        places = np.column_stack([lists["moving"][row], lists["fixed"][row]]) - 1
        names = _CHAIN_COLUMNS if len(lists["gdt_residues"][row]) else COMPLEX_COLUMNS
        values = [lists[name][row] for name in names]
        values += _unpacked(places, packed) if packed else []
        block = Searches(lists["shapes"][row][places], np.column_stack(values))
        yield (dataset, target), version, block


# What is packed is the bits of the S-score's sum and the two fits, each less what was to be
# expected: the S-score's fit is near the TM-score's, and a pair's reverse mostly just undoes it.
_TM, _S = slice(1, 1 + fits.FIT_WIDTH), slice(1 + fits.FIT_WIDTH, None)


def _packed(places: np.ndarray, values: np.ndarray) -> bytes:
    numbers = values[:, S_SUM:].T.astype(np.int64)
    numbers[0] = values[:, S_SUM].view(np.int32)
    own, reverses, theirs = _by_direction(places)
    surprises = numbers[:, reverses] - _reversed(numbers[:, theirs])
    numbers[_S] -= numbers[_TM]
    return pack(np.append(numbers[:, own], surprises))


def _unpacked(places: np.ndarray, packed: bytes) -> list[np.ndarray]:
    numbers = np.empty((COLUMNS - S_SUM, len(places)), np.int64)
    own, reverses, theirs = _by_direction(places)
    first, surprises = np.split(unpack(packed, numbers.size), [len(numbers) * len(own)])
    numbers[:, own] = first.reshape(len(numbers), -1)
    numbers[_S] += numbers[_TM]
    numbers[:, reverses] = surprises.reshape(len(numbers), -1) + _reversed(numbers[:, theirs])
    return [numbers[0].astype(np.int32).view(np.float32), *numbers[1:].astype(np.float32)]


def _by_direction(places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows that stand alone, those that reverse another row, and those others."""
    row_of = np.full((places.max() + 1,) * 2, -1)
    row_of[places[:, 0], places[:, 1]] = np.arange(len(places))
    other = row_of[places[:, 1], places[:, 0]]
    is_reverse = (places[:, 0] > places[:, 1]) & (other >= 0)
    return np.flatnonzero(~is_reverse), np.flatnonzero(is_reverse), other[is_reverse]


def _reversed(numbers: np.ndarray) -> np.ndarray:
    return np.array([numbers[0], *fits.inverse(numbers[_TM]), *fits.inverse(numbers[_S])], np.int64)
