"""The average rank under the six methods that did best together on CASP10."""

from functools import partial

from foldgauge.methods.base import PoolMethod
from foldgauge.methods.features.cao15 import CITATION, SIX, rank_consensus

METHOD = PoolMethod(
    name="consensus-6",
    title="Average rank under six methods, after the redundancy filter",
    kind="combination",
    origin="re-derived",
    citation=CITATION,
    needs=SIX,
    score=partial(rank_consensus, members=SIX),
)
