"""One published state of the store, and what has been worked out from it."""

import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

import duckdb
import numpy as np
import polars as pl

from foldgauge.evaluation.inventory import Inventory, load_inventory
from foldgauge.evaluation.scores import PoolScores, load_domain_truth, load_scores, load_truth
from foldgauge_schemas.errors import FoldgaugeError
from foldgauge_schemas.store import StorePath, fetch_frame, read_store
from foldgauge_schemas.versions import names_a_version, with_versions

_ORDER = "ORDER BY contains(method, '/'), method"


class NotAvailable(FoldgaugeError):
    """What the store's data does not allow. One sentence gives the cause, the next the remedy."""


ALL_TRAINED = "Each method that has such values was trained on these targets, so none is judged."


class _HasSource(Protocol):
    @property
    def source(self) -> "StoreReader": ...


_Owner = TypeVar("_Owner", bound=_HasSource)
_Value = TypeVar("_Value")
_Arguments = ParamSpec("_Arguments")


def remembered(
    compute: Callable[Concatenate[_Owner, _Arguments], _Value],
) -> Callable[Concatenate[_Owner, _Arguments], _Value]:
    """Keep the latest results with their source, so that they go when the store changes."""

    @functools.wraps(compute)
    def recall(owner: _Owner, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Value:
        caches = owner.source.caches
        if compute not in caches:
            caches[compute] = functools.lru_cache(maxsize=16)(compute)
        value: _Value = caches[compute](owner, *args, **kwargs)
        return value

    return recall


def each_target(work: Callable[[str], _Value | None], targets: Iterable[str]) -> list[_Value]:
    """Return the results that are not None. One target is worked on while the next is read."""
    with ThreadPoolExecutor(2) as threads:
        return [result for result in threads.map(work, targets) if result is not None]


class StoreReader:
    """Reads from one connection, which threads take in turn. `path` is the store, if named."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, path: StorePath = None) -> None:
        self.path = path
        self._connection, self._lock = connection, threading.Lock()
        self.caches: dict[object, Any] = {}

    @property
    def source(self) -> "StoreReader":
        return self

    def read(
        self,
        reader: Callable[Concatenate[duckdb.DuckDBPyConnection, _Arguments], _Value],
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> _Value:
        """Call a function that takes a connection first."""
        with self._lock:
            return reader(self._connection, *args, **kwargs)

    def query(self, sql: str, *parameters: object) -> pl.DataFrame:
        return self.read(fetch_frame, sql, *parameters)

    def showing(self, names: Iterable[str | None]) -> "StoreReader":
        """Return a reader in which those of `names` that are versions, as `mine@2`, are methods."""
        versions = frozenset(name for name in names if name and names_a_version(name))
        return self._showing(versions) if versions else self

    @remembered
    def _showing(self, names: frozenset[str]) -> "StoreReader":
        return StoreReader(self.read(with_versions, names), self.path)

    @remembered
    def pools(self) -> dict[str, list[str]]:
        """Return each dataset's pools. One that has only true scores has the pool `all`."""
        scored = self.query(
            "SELECT dataset, pool FROM predicted_scores UNION SELECT dataset, pool FROM pools "
            "UNION SELECT DISTINCT dataset, NULL FROM true_scores ORDER BY ALL"
        )
        by_dataset = scored.group_by("dataset", maintain_order=True).agg(
            pl.col("pool").drop_nulls()
        )
        return {dataset: pools or ["all"] for dataset, pools in by_dataset.iter_rows()}

    @remembered
    def oldest_dataset(self) -> str:
        """Return the dataset that was there first, which no later import displaces."""
        judged = self.query("SELECT dataset FROM evaluations ORDER BY run, dataset")["dataset"]
        return str(next(name for name in (*judged, *self.pools()) if name in self.pools()))

    @remembered
    def methods(self) -> pl.DataFrame:
        """Return the view `methods`, built-in ones first."""
        return self.query(f"FROM methods {_ORDER}")

    @remembered
    def origins(self) -> dict[str, str]:
        """Return each method's origin, in the order of `methods`."""
        return dict(self.query(f"SELECT method, origin FROM method_records {_ORDER}").iter_rows())

    @remembered
    def inventory(self, dataset: str) -> Inventory:
        return self.read(load_inventory, dataset)

    def yardsticks(self, dataset: str) -> list[str]:
        return self.inventory(dataset).yardsticks()

    def proteins(self, dataset: str, targets: Iterable[str]) -> np.ndarray:
        """Return the protein of each target, for tests, intervals and cross-validation."""
        return self.inventory(dataset).proteins(targets)

    def scores(self, dataset: str, pool: str, by_domain: bool = False) -> PoolScores:
        return self._scores(dataset, pool, by_domain)

    @remembered
    def _scores(self, dataset: str, pool: str, by_domain: bool) -> PoolScores:
        if by_domain:
            return self.scores(dataset, pool).by_domain(self.inventory(dataset).domains)
        return self.read(load_scores, dataset, pool)

    @remembered
    def truth(self, dataset: str, yardstick: str, by_domain: bool = False) -> pl.DataFrame:
        if by_domain:
            return self.read(load_domain_truth, dataset, yardstick, self.inventory(dataset).domains)
        units = self.inventory(dataset).true_units
        one_each = units["unit"].equals(units["target"])
        return self.read(load_truth, dataset, yardstick, one_native_each=one_each)

    @remembered
    def pickers(self, dataset: str) -> set[str]:
        """Return the imported methods whose only scores are the order of their five picks."""
        own = "WHERE dataset = ?"
        if self.query(f"FROM model_picks {own} LIMIT 1", dataset).is_empty():
            return set()
        query = f"SELECT method FROM predicted_scores {own} AND contains(details, '\"place\":')"
        return set(self.query(query, dataset)["method"])

    @remembered
    def classes(self, dataset: str) -> pl.DataFrame:
        return self.query("SELECT target, class FROM target_classes WHERE dataset = ?", dataset)

    @remembered
    def predictors(self, dataset: str) -> pl.DataFrame:
        """Return who built each model. CASP's anonymous names differ from target to target."""
        return self.query(
            "SELECT target, model, predictor, submission FROM model_predictors "
            r"WHERE dataset = ? AND NOT regexp_full_match(predictor, 'server\d+')",
            dataset,
        )

    @remembered
    def top_five(self, dataset: str, pool: str) -> pl.DataFrame:
        return self.query(
            "SELECT * EXCLUDE (dataset, pool) FROM top_five WHERE dataset = ? AND pool = ? "
            "ORDER BY target, method, position",
            dataset,
            pool,
        )


@contextmanager
def open_reader(store: StorePath = None, *, for_long: bool = False) -> Iterator[StoreReader]:
    """Open the store as last published. `for_long` is as in `read_store`."""
    with read_store(store, for_long=for_long) as connection:
        yield StoreReader(connection, store)
