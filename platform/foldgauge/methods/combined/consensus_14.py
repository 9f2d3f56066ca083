"""The average rank under all 14 methods of the CASP11 MULTICOM pipeline."""

from functools import partial

from foldgauge.methods.base import PoolMethod
from foldgauge.methods.features.cao15 import CITATION, FOURTEEN, rank_consensus

METHOD = PoolMethod(
    name="consensus-14",
    title="Average rank under 14 methods, after the redundancy filter",
    kind="combination",
    origin="re-derived",
    citation=CITATION,
    needs=FOURTEEN,
    score=partial(rank_consensus, members=FOURTEEN),
)
