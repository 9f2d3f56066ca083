"""All that is said of one target: its table, the verdict, and what to beware of."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from foldgauge.output.ranking.findings import in_short
from foldgauge.output.ranking.ranked_pool import RankedPool
from foldgauge_schemas.records import Rejection

_OF_THE_BEST = ("model", "score", "score_low", "score_high", "interface_score", "plddt", "iptm")


@dataclass(frozen=True, eq=False)
class Ranking:
    """A ranked pool, a row for each of its files, and the files that got no score."""

    pool: RankedPool
    table: pl.DataFrame
    cautions: Sequence[str]
    rejected: Sequence[Rejection] = ()

    def best(self) -> pl.DataFrame:
        """Return the target's row in a table of many targets."""
        return self.table[0].select(
            pl.lit(self.pool.target.name).alias("target"),
            *(name for name in _OF_THE_BEST if name in self.table.columns),
            models=pl.lit(self.table.height, pl.Int64),
            verdict=pl.lit(in_short(self.pool), pl.String),
        )


def stacked(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Put the tables of chains and of complexes, which have more columns, under one another."""
    widest = max(tables, key=lambda table: table.width)
    return pl.concat(tables, how="diagonal").select(widest.columns)
