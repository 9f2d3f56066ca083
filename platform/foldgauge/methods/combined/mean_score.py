"""A baseline for the MULTICOM pipeline: the mean of its 14 members' scores."""

from functools import partial

from foldgauge.methods.base import PoolMethod
from foldgauge.methods.features.cao15 import CITATION, FOURTEEN, baseline

METHOD = PoolMethod(
    name="mean-score",
    title="Baseline: mean of 14 methods' scores",
    kind="combination",
    origin="re-derived",
    citation=CITATION,
    needs=FOURTEEN,
    needs_pairs=False,
    score=partial(baseline, rule="mean-score"),
)
