"""The targets and models that names, a split or a condition in SQL keep."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import polars as pl

from foldgauge.evaluation.reader import StoreReader, remembered
from foldgauge.evaluation.scores import direction
from foldgauge.options import Choice
from foldgauge_schemas.errors import StoreError, UsageError
from foldgauge_schemas.measures import TRUE_MEASURES
from foldgauge_schemas.query import confined_query

_KEYS = ["target", "model"]
_MAX_SECONDS = 60


@remembered
def splits(source: StoreReader) -> pl.DataFrame:
    """Return the view `splits`."""
    return source.query("SELECT split, dataset, target FROM splits ORDER BY ALL")


def matches(target: str, patterns: Sequence[str]) -> bool:
    """Whether a name fits one of some patterns, such as T08*, in any letter case."""
    name = target.casefold()
    return any(name == p.casefold() or fnmatchcase(name, p.casefold()) for p in patterns)


def named_targets(
    source: StoreReader, dataset: str, choice: Choice, by_domain: bool = False
) -> list[str]:
    """Return the targets that a choice keeps, apart from its condition.

    With `by_domain` the domains are among them. What is said of a target holds for its domains.
    """
    inventory = source.inventory(dataset)
    whole_of = {target: target for target in inventory.targets["target"]}
    whole_of |= inventory.domains if by_domain else {}
    members = set(splits(source).filter(split=choice.split or "", dataset=dataset)["target"])

    def is_kept(*names: str) -> bool:
        return (
            (choice.targets is None or any(matches(name, choice.targets) for name in names))
            and not any(matches(name, choice.exclude or ()) for name in names)
            and (choice.split is None or not members.isdisjoint(names))
        )

    return [target for target, whole in whole_of.items() if is_kept(target, whole)]


@remembered
def candidates(source: StoreReader, dataset: str, pool: str, by_domain: bool) -> pl.DataFrame:
    """Return a row a model, with all that a condition can ask of it."""
    inventory = source.inventory(dataset)
    stored = (m for d in source.pools() for m in source.inventory(d).true_units["measure"])
    measures = sorted({*TRUE_MEASURES, *stored})
    truths = [source.truth(dataset, name, by_domain) for name in inventory.yardsticks()]
    rows = source.scores(dataset, pool, by_domain).models
    if pool == "all":  # The predictors are judged on every model that has a truth.
        rows = pl.concat([rows, *(truth.select(_KEYS) for truth in truths)]).unique()
    for name, truth in zip(inventory.yardsticks(), truths, strict=True):
        rows = rows.join(truth.rename({"value": name}), on=_KEYS, how="left")
    rows = rows.with_columns(pl.lit(None, pl.Float64).alias(m) for m in measures if m not in rows)
    whole = pl.col("target").replace(inventory.domains) if by_domain else pl.col("target")
    listed = source.query(
        "SELECT unit AS target, max(length) AS listed_length, max(stoichiometry) AS listed FROM ("
        "  SELECT dataset, target AS unit, length, stoichiometry FROM listed_targets"
        "  UNION ALL SELECT dataset, unit, length, NULL FROM unit_classes WHERE unit <> target"
        "  UNION ALL SELECT dataset, unit, length, NULL FROM units WHERE unit <> target"
        ") WHERE dataset = ? GROUP BY ALL",
        dataset,
    )
    own_length = pl.when(pl.col("target") == pl.col("whole")).then("length")
    return (
        rows.with_columns(whole=whole)
        .join(inventory.targets, left_on="whole", right_on="target", how="left")
        .join(source.predictors(dataset).rename({"target": "whole"}), ["whole", "model"], "left")
        .join(source.classes(dataset), on="target", how="left")
        .join(listed, on="target", how="left")
        .with_columns(
            *(_best(name).over("target").alias(f"best_{name}") for name in measures),
            dataset=pl.lit(dataset),
            pool=pl.lit(pool),
            pool_size=pl.len().over("target"),
            length=pl.coalesce(own_length, "listed_length"),
            stoichiometry=pl.coalesce("stoichiometry", "listed"),
        )
        .drop("whole", "listed_length", "listed")
    )


def _best(measure: str) -> pl.Expr:
    values = pl.col(measure)
    return values.max() if direction(measure) > 0 else values.min()


@remembered
def models_where(
    source: StoreReader, dataset: str, pool: str, condition: str, by_domain: bool = False
) -> pl.DataFrame:
    """Return the `target` and `model` of the models that meet a condition in SQL."""
    frames = {"candidates": candidates(source, dataset, pool, by_domain)}
    query = f"SELECT target, model FROM candidates WHERE (\n{condition}\n)"
    try:
        kept = source.read(confined_query, query, max_seconds=_MAX_SECONDS, frames=frames)
    except StoreError as error:
        cause = str(error).removeprefix("The query failed: ").partition("\n")[0]
        raise UsageError(
            f"--where {condition!r} cannot be used: {cause} Give one condition in SQL on target, "
            "protein, class, length, stoichiometry, pool_size, model, predictor, submission, a "
            "true measure such as gdt_ts, or its best in the pool, such as best_gdt_ts."
        ) from None
    return kept.cast(pl.String)
