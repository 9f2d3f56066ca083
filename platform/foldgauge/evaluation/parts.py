"""One model of a complex, interface by interface and chain by chain."""

import polars as pl

from foldgauge.evaluation.inventory import COMPLEXES
from foldgauge.evaluation.models import chosen_model
from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.study import Focus, Study

_OF_MODEL = "WHERE dataset = $1 AND target = $2 AND model = $3"
_ON_NATIVE = (
    "LEFT JOIN native_choices USING (dataset, target, unit, model) "
    f"{_OF_MODEL} AND coalesce(unit = $4, is_best, true)"
)
_PAIR = "array_to_string(list_sort([{0}chain_a, {0}chain_b]), ':')"


def interfaces(study: Study, focus: Focus) -> pl.DataFrame:
    """Return each interface that the model or its native has: its truth, and a column a method.

    `chains` is null where the model lacks a chain of the native's interface.
    """
    predicted = f"SELECT {_PAIR.format('')} AS chains, method, score FROM interface_scores"
    has_both = "model_chain_a IS NOT NULL AND model_chain_b IS NOT NULL"
    true = (
        f"SELECT if({has_both}, {_PAIR.format('model_')}, NULL) AS chains, "
        f"{_PAIR.format('')} AS native_chains, contacts, dockq, capri, fnat, irmsd "
        "FROM interface_truth"
    )
    table = _beside_truth(study, focus, "chains", predicted, true)
    if table["native_chains"].count():
        # An interface that the native lacks is wrong, not unknown.
        is_extra = pl.col("native_chains").is_null()
        table = table.with_columns(dockq=pl.when(is_extra).then(0.0).otherwise("dockq"))
    return table.sort(-pl.col("contacts"), "chains", "native_chains", nulls_last=True)


def chains(study: Study, focus: Focus) -> pl.DataFrame:
    """Return each chain by itself: its truth, and a column a method."""
    predicted = "SELECT chain, method, score FROM chain_scores"
    true = "SELECT model_chain AS chain, chain AS native_chain, tm_score, lddt FROM chain_truth"
    table = _beside_truth(study, focus, "chain", predicted, true)
    return table.sort("chain", "native_chain", nulls_last=True)


def _beside_truth(study: Study, focus: Focus, part: str, predicted: str, true: str) -> pl.DataFrame:
    if study.judged_type != COMPLEXES:
        raise NotAvailable("These targets are single chains.")
    target, model = study.target(focus), chosen_model(study, focus)
    key = study.dataset, study.stored(target), model
    scores = study.source.query(f"{predicted} {_OF_MODEL} AND pool = $4", *key, study.pool)
    table = study.source.query(f"{true} {_ON_NATIVE}", *key, focus.unit)
    for method in study.scores().methods:
        if (own := scores.filter(method=method)).height:
            own = own.select(part, pl.col("score").alias(study.label(method)))
            table = table.join(own, on=part, how="full", coalesce=True)
    if table.is_empty():
        raise NotAvailable(
            f"No method scores the parts of {model}, and it has no native. Run "
            "`foldgauge run PATH` on its coordinates, with a method that does, such as gauge."
        )
    return table.select(pl.lit(target).alias("target"), pl.lit(model).alias("model"), pl.all())
