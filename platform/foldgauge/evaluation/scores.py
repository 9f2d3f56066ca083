"""One pool of one dataset, read from the store as a matrix of methods by models."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import duckdb
import numpy as np
import polars as pl

from foldgauge_schemas.measures import TRUE_MEASURES
from foldgauge_schemas.store import fetch_frame


def direction(yardstick: str) -> int:
    """Return -1 for a true measure on which lower is better, else 1."""
    if yardstick in TRUE_MEASURES:
        return TRUE_MEASURES[yardstick].direction
    # Of a measure that the user has named on import, the store knows nothing but that name.
    return -1 if any(word in yardstick.lower() for word in ("rms", "clash", "molpr")) else 1


def is_of_interface(yardstick: str) -> bool:
    """Whether a true measure judges the interfaces of a complex, and not the fold."""
    return yardstick in TRUE_MEASURES and TRUE_MEASURES[yardstick].level == "interface"


@dataclass(frozen=True, eq=False)
class PoolScores:
    """What M methods say about n models, in order of target and name.

    Attributes
    ----------
    models : DataFrame
        `target` and `model`.
    scores : ndarray, shape (M, n)
        NaN where a method gave none.
    trained_on : ndarray of bool, shape (M, n)
    truth : ndarray, shape (n,)
        Higher is better, so a distance is negated. NaN where unknown.
    interface_scores : mapping of ndarray
        By method, shape (n,), for those that score interfaces apart from the fold.
    proteins : mapping
        Each target's protein. One that is not listed is a protein of its own.
    """

    methods: list[str]
    models: pl.DataFrame
    scores: np.ndarray
    trained_on: np.ndarray
    truth: np.ndarray
    yardstick: str = ""
    interface_scores: Mapping[str, np.ndarray] = field(default_factory=dict)
    proteins: Mapping[str, str] = field(default_factory=dict)

    def spans(self) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each target and the positions of its models."""
        start = 0
        for length, target in self.models["target"].rle().struct.unnest().iter_rows():
            yield target, np.arange(start, start + length)
            start += length

    def untrained_pairs(self) -> set[tuple[str, str]]:
        """Return each target with each method that was not trained on it."""
        return {
            (target, self.methods[m])
            for target, at in self.spans()
            for m in np.flatnonzero(~self.trained_on[:, at].any(axis=1))
        }

    def select(
        self, methods: Collection[str] | None = None, targets: Collection[str] | None = None
    ) -> Self:
        """Keep some methods and targets; None keeps all."""
        rows = [i for i, name in enumerate(self.methods) if methods is None or name in methods]
        columns = np.arange(self.models.height)
        if targets is not None:
            columns = columns[self.models["target"].is_in(list(targets)).to_numpy()]
        return self.take(rows, columns)

    def take(self, rows: Sequence[int], columns: np.ndarray) -> Self:
        """Keep the methods and the models at these positions."""
        return replace(
            self,
            methods=[self.methods[row] for row in rows],
            models=self.models[columns],
            scores=self.scores[list(rows)].take(columns, axis=1),
            trained_on=self.trained_on[list(rows)].take(columns, axis=1),
            truth=self.truth[columns],
            interface_scores={name: row[columns] for name, row in self.interface_scores.items()},
        )

    def by_domain(self, domains: Mapping[str, str]) -> Self:
        """Return each of `domains` as a target with the models of its whole, which it replaces.

        A domain that is a target already keeps its own models.
        """
        spans = dict(self.spans())
        wholes = set(domains.values())
        found = {domain: spans[whole] for domain, whole in domains.items() if whole in spans}
        found |= {target: at for target, at in spans.items() if target not in wholes}
        names = sorted(found)
        columns = np.concatenate([np.zeros(0, int), *(found[name] for name in names)])
        pool = self.take(range(len(self.methods)), columns)
        targets = pl.Series(np.repeat(names, [len(found[name]) for name in names]), dtype=pl.String)
        return replace(pool, models=pool.models.with_columns(target=targets))

    def against(self, truth: pl.DataFrame, yardstick: str) -> Self:
        """Return the scores that a yardstick judges, with its truth from `load_truth`.

        For a measure of the interface those are the interface scores, of the methods that give any.
        """
        known = self.models.join(truth, on=["target", "model"], how="left", maintain_order="left")
        values = direction(yardstick) * known["value"].to_numpy()
        scores = self.scores
        if is_of_interface(yardstick) and self.interface_scores:
            rows = zip(self.methods, scores, strict=True)
            scores = np.array([self.interface_scores.get(method, row) for method, row in rows])
        return replace(self, scores=scores, truth=values, yardstick=yardstick)


def load_truth(
    connection: duckdb.DuckDBPyConnection,
    dataset: str,
    yardstick: str,
    *,
    one_native_each: bool = False,
) -> pl.DataFrame:
    """Return `target`, `model` and `value`, as the view `target_truth` has them."""
    # With no domains to weigh and no natives to choose from, the view under it is much quicker.
    view = "unit_truth" if one_native_each else "target_truth"
    query = f"SELECT target, model, value FROM {view} WHERE dataset = ? AND measure = ?"
    return fetch_frame(connection, query, dataset, yardstick)


def load_domain_truth(
    connection: duckdb.DuckDBPyConnection, dataset: str, yardstick: str, domains: Mapping[str, str]
) -> pl.DataFrame:
    """Return `load_truth` with each of `domains` as a target, in place of its whole."""
    parts = fetch_frame(
        connection,
        "SELECT unit AS target, model, value FROM unit_truth "
        "WHERE dataset = ? AND measure = ? AND unit <> target",
        dataset,
        yardstick,
    )
    target, wholes = pl.col("target"), load_truth(connection, dataset, yardstick)
    wholes = wholes.filter(~target.is_in(list(domains.values())))
    parts = parts.filter(target.is_in(list(domains))).join(wholes, on="target", how="anti")
    return pl.concat([wholes, parts])


def positions(column: pl.Series, names: Sequence[str] | pl.Series) -> np.ndarray:
    """Return the place of each value in `names`, or -1."""
    places = column.cast(pl.Enum(names), strict=False).to_physical()
    return places.cast(pl.Int64).fill_null(-1).to_numpy()


def _numbered_runs(column: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """Return the sorted names of a column that changes seldom, and each row's place in them."""
    lengths, values = column.rle().struct.unnest()
    names = values.drop_nulls().unique().sort()
    return names, positions(values, names).repeat(lengths.to_numpy())


def load_scores(connection: duckdb.DuckDBPyConnection, dataset: str, pool: str) -> PoolScores:
    """Read a pool: its models that have a file, and any others that a method was asked about."""
    here = "WHERE dataset = $1 AND pool = $2"
    rows = fetch_frame(
        connection,
        "SELECT target, model, method, score, interface_score, trained_on "
        f"FROM predicted_scores {here} UNION ALL "
        "SELECT target, model, NULL, NULL, NULL, false FROM pools JOIN models "
        f"USING (dataset, target, model) {here} AND problem IS NULL",
        dataset,
        pool,
    )
    targets, target_of = _numbered_runs(rows["target"])
    methods, method_of = _numbered_runs(rows["method"])
    names = rows["model"].unique().sort()
    # Whole numbers in the order of the names are much quicker to rank than the names.
    codes = target_of * len(names) + positions(rows["model"], names)
    distinct = pl.Series(codes).unique().sort()
    models = pl.DataFrame(
        {"target": targets[distinct // len(names)], "model": names[distinct % len(names)]}
    )
    cells = method_of, distinct.to_numpy().searchsorted(codes)
    # The rows that name no method land in a spare last row, which has no score.
    scores = np.full((len(methods) + 1, models.height), np.nan)
    trained_on = np.zeros(scores.shape, bool)
    scores[cells], trained_on[cells] = rows["score"].to_numpy(), rows["trained_on"].to_numpy()
    has = np.isfinite(scores)
    scores[~has], interface_scores = np.nan, {}
    if rows["interface_score"].count():
        of_interface = np.full(scores.shape, np.nan)
        of_interface[cells] = rows["interface_score"].to_numpy()
        given = np.isfinite(of_interface)
        of_interface[~given], has = np.nan, has | given
        interface_scores = {
            methods[m]: of_interface[m] for m in given.any(axis=1).nonzero()[0].tolist()
        }
    kept = np.flatnonzero(has.any(axis=1))
    return PoolScores(
        methods.gather(kept).to_list(),
        models,
        scores[kept],
        (trained_on & has)[kept],
        np.full(models.height, np.nan),
        interface_scores=interface_scores,
    )
