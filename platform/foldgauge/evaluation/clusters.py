"""The shape of a pool: its similarities, its tree, and Cao14's largest-cluster diagnostic."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldgauge.evaluation.measures import MIN_MODELS_TO_CORRELATE, pearson
from foldgauge.evaluation.reader import NotAvailable, StoreReader, each_target, remembered
from foldgauge.evaluation.scores import direction
from foldgauge.evaluation.statistics import bootstrap_draws, correlation_from_sums, interval
from foldgauge.evaluation.study import Focus, Study
from foldgauge.geometry.complex_pairs import ComplexPairs
from foldgauge.geometry.pairs import PairTable, choose_references, gather_values
from foldgauge.selection.similarity import Likeness, over_the_longer
from foldgauge.store.coordinates import load_structures, load_target
from foldgauge.store.pairs import known_searches
from foldgauge_schemas.records import Target

_NO_PAIRS = (
    "This needs the similarities of three or more models. Run `foldgauge run PATH` "
    "on their coordinates, with a pairwise method such as apollo or consensus-qs."
)


@dataclass(frozen=True, eq=False)
class Tree:
    """N models clustered by average linkage on 1 - `measure`: GDT-TS, or for complexes QS-global.

    `merges` is SciPy's linkage matrix. `largest` marks the largest cluster where the tree is cut so
    that it holds about a third of the pool.
    """

    models: list[str]
    similarity: np.ndarray
    merges: np.ndarray
    largest: np.ndarray
    measure: str


def cluster(models: list[str], similarity: np.ndarray, measure: str = "gdt_ts") -> Tree:
    """Build the tree from a symmetric matrix of similarities."""
    from scipy.cluster.hierarchy import linkage

    n = len(models)
    merges = linkage(1 - similarity[np.triu_indices(n, 1)].clip(0, 1), "average")
    largest_so_far = np.maximum.accumulate(merges[:, 3])
    # A cut cannot part merges of equal height.
    cuts = np.flatnonzero(np.diff(merges[:, 2], append=np.inf) > 0)
    size = largest_so_far[cuts[np.abs(largest_so_far[cuts] - n / 3).argmin()]]
    largest, nodes = np.zeros(n, bool), [n + int((merges[:, 3] == size).argmax())]
    for node in nodes:
        if node < n:
            largest[node] = True
        else:
            nodes += [int(child) for child in merges[node - n, :2]]
    return Tree(models, similarity, merges, largest, measure)


@remembered
def _members(source: StoreReader, dataset: str, pool: str) -> dict[str, pl.DataFrame]:
    models = source.query(
        "SELECT target, model, shape_key, length FROM pools "
        "JOIN models USING (dataset, target, model) "
        "WHERE dataset = ? AND pool = ? AND shape_key IS NOT NULL ORDER BY target, model",
        dataset,
        pool,
    )
    return {own["target"][0]: own for own in models.partition_by("target")}


@remembered
def _tree(source: StoreReader, dataset: str, pool: str, target: str) -> Tree | None:
    """Cluster the models that served as references: all of them, except in a very large pool."""
    models = _members(source, dataset, pool).get(target, pl.DataFrame())
    if models.height < MIN_MODELS_TO_CORRELATE:
        return None
    known = source.read(load_target, dataset, target)
    if (found := _similarities(source, dataset, known, models)) is None:
        return None
    kept, square = found
    np.fill_diagonal(square, 1)
    square = np.nan_to_num(square).clip(0, 1)
    measure = "qs_global" if known.chains else "gdt_ts"
    return cluster(models["model"].gather(kept).to_list(), (square + square.T) / 2, measure)


def _similarities(
    source: StoreReader, dataset: str, target: Target, models: pl.DataFrame
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the reference models among `models`, and how alike each two of them are."""
    keys, names = models["shape_key"].to_numpy(), models["model"].to_list()
    if (scores := source.read(known_searches, dataset, target, packed=False)) is None:
        return None
    # The coordinates and fits take most of the time, and only a narrower range needs them.
    with suppress(ValueError):  # Some pairs are not searched yet.
        kept = choose_references(keys, bool(target.chains))
        values = gather_values(keys, kept, [scores], scores.values.shape[1])
        if target.chains:
            return kept, ComplexPairs(kept, values).qs_global[kept]
        if target.modelled.all():
            table = PairTable(np.empty((len(keys), 0, 3)), kept, values)
            return kept, over_the_longer(table, models["length"].to_numpy())[kept]
    searches = filter(None, [source.read(known_searches, dataset, target)])
    structures = source.read(load_structures, dataset, target.name, names)
    likeness = Likeness(target, [structures[name] for name in names], searches)
    kept = likeness.references(np.arange(len(names)))
    return kept, likeness.between(kept, kept)


def target_tree(study: Study, focus: Focus) -> Tree:
    tree = _tree(study.source, study.dataset, study.pool, study.stored(study.target(focus)))
    if tree is None:
        raise NotAvailable(_NO_PAIRS)
    if study.choice.where is None:
        return tree
    chosen = study.scores().models.filter(target=study.target(focus))["model"]
    kept = np.flatnonzero(np.isin(tree.models, chosen.to_list()))
    if len(kept) < MIN_MODELS_TO_CORRELATE:
        raise NotAvailable(_NO_PAIRS)
    return cluster([tree.models[m] for m in kept], tree.similarity[kept][:, kept], tree.measure)


@remembered
def _largest_clusters(source: StoreReader, dataset: str, pool: str) -> pl.DataFrame:
    def members(target: str) -> pl.DataFrame | None:
        tree = _tree(source, dataset, pool, target)
        if tree is None:
            return None
        return pl.DataFrame({"target": target, "model": tree.models, "largest": tree.largest})

    tables = each_target(members, _members(source, dataset, pool))
    if not tables:
        raise NotAvailable(_NO_PAIRS)
    return pl.concat(tables)


def largest_cluster(study: Study, focus: Focus) -> pl.DataFrame:
    """Return each method's correlation on each target beside the quality of its largest cluster."""
    correlations = study.verdicts().per_target().select("target", "method", "pearson").drop_nulls()
    value, largest = pl.col("value"), pl.col("largest")
    ratio = value.filter(largest).mean() / value.mean()
    quality = (
        study.as_judged(_largest_clusters(study.source, study.dataset, study.pool))
        .join(study.chosen(study.truth()), on=["target", "model"])
        .group_by("target")
        .agg(
            models=pl.len(),
            cluster_size=largest.sum(),
            cluster_mean=value.filter(largest).mean(),
            pool_mean=value.mean(),
            ratio=ratio if direction(study.yardstick) > 0 else 1 / ratio,
        )
    )
    rows = quality.filter(pl.col("ratio").is_finite()).join(correlations, on="target")
    if rows.is_empty():
        raise NotAvailable(_NO_PAIRS)
    return rows.sort("target", "method")


def cluster_dependence(study: Study, focus: Focus) -> pl.DataFrame:
    """Return how closely each method's per-target correlation follows the cluster's quality."""
    rows = []
    for part in largest_cluster(study, focus).partition_by("method"):
        if part.height >= MIN_MODELS_TO_CORRELATE:
            x, y = (part[column].to_numpy(writable=True) for column in ("ratio", "pearson"))
            terms = np.stack([np.ones(len(x)), y, x, y * y, y * x, x * x], axis=1)
            draws = bootstrap_draws(len(x), study.proteins(part["target"]))
            resampled = correlation_from_sums((draws @ terms).T)
            low, high = interval(resampled[:, None])
            rows.append((part["method"][0], len(x), pearson(x, y), low[0], high[0]))
    if not rows:
        raise NotAvailable("This needs three targets with similarities and natives.")
    names = ["method", "targets", "dependence", "dependence_low", "dependence_high"]
    table = pl.DataFrame(rows, schema=names, orient="row").fill_nan(None)
    return table.sort(-pl.col("dependence"), "method")
