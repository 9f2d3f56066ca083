"""A baseline for the MULTICOM pipeline: the mean of its 14 members' Z-scores."""

from functools import partial

from foldgauge.methods.base import PoolMethod
from foldgauge.methods.features.cao15 import CITATION, FOURTEEN, baseline

METHOD = PoolMethod(
    name="mean-z",
    title="Baseline: mean of 14 methods' Z-scores",
    kind="combination",
    origin="re-derived",
    citation=CITATION,
    needs=FOURTEEN,
    needs_pairs=False,
    score=partial(baseline, rule="mean-z"),
)
