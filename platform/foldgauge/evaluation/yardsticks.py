"""The same methods against several true measures, side by side."""

from dataclasses import replace

import numpy as np
import polars as pl

from foldgauge.evaluation.judging import ModelResults
from foldgauge.evaluation.measures import MODEL_MEASURES
from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.scores import positions
from foldgauge.evaluation.study import Focus, Study, chosen_measure

_MOST_YARDSTICKS = 6


def by_yardstick(study: Study) -> dict[str, ModelResults]:
    """Return the results against the study's yardstick, then against the dataset's usual others."""
    results = {study.yardstick: study.verdicts()}
    for name in study.yardsticks()[:_MOST_YARDSTICKS]:
        try:
            results[name] = replace(study, yardstick=name).verdicts()
        except NotAvailable:
            continue
    if len(results) < 2:
        raise NotAvailable("These targets have only one true measure.")
    return results


def side_by_side(study: Study, focus: Focus) -> pl.DataFrame:
    """Return a column `MEASURE:YARDSTICK` for each yardstick."""
    measure, results = chosen_measure(focus, list(MODEL_MEASURES)), by_yardstick(study)
    first = results[study.yardstick]
    figures = {
        f"{measure}:{name}": np.append(found.mean(measure), np.nan)[
            positions(pl.Series(first.methods), found.methods)
        ]
        for name, found in results.items()
    }
    return first.table(measure, **figures).with_columns(measure=pl.lit(measure))
