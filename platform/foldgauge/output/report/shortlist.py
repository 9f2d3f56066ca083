"""The models to look at in a stored pool, chosen as `rank` and `select` choose them."""

import polars as pl

from foldgauge.evaluation.picks import FIVE
from foldgauge.evaluation.study import Focus, Study
from foldgauge.evaluation.targets import both_scores, lead_method
from foldgauge.output.ranking.stored import stored_pool
from foldgauge_schemas.errors import UsageError


def top_five(study: Study, focus: Focus) -> pl.DataFrame:
    """Return one method's five and the reason for each; without coordinates, its first five."""
    ranked = both_scores(study, focus).filter(method=lead_method(study, focus))
    target, method = ranked.select("target", "method").row(0)
    try:
        key = study.dataset, study.stored(target), study.pool, method
        pool = stored_pool(study.source, *key, with_combinations=False)
    except UsageError:
        chosen = ranked[:FIVE].select("model", reason=pl.lit("by score, for want of coordinates"))
    else:
        names = [pool.names[model] for model in pool.shortlist.chosen]
        chosen = pl.DataFrame({"model": names, "reason": pool.shortlist.reasons})
    figures = ("score", "true", "^(interface_score|true:.*)$")
    combined = study.as_judged(study.source.top_five(study.dataset, study.pool))
    combined = combined.drop("position", "reason")
    return (
        chosen.join(ranked, on="model", maintain_order="left")
        .join(combined, on=["target", "method", "model"], how="left", maintain_order="left")
        .with_columns(position=pl.int_range(1, pl.len() + 1))
        .select("target", "method", "position", "model", *figures, "combination", "reason")
    )
