"""What a dataset holds: its chains and complexes, their domains, proteins and true measures."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import duckdb
import numpy as np
import polars as pl

from foldgauge.evaluation.scores import direction, is_of_interface
from foldgauge_schemas.casp_names import COMPLEX, DOMAIN
from foldgauge_schemas.measures import TRUE_MEASURES
from foldgauge_schemas.store import fetch_frame

CHAINS, COMPLEXES = TARGET_TYPES = "chains", "complexes"
TM_SCORES = ("tm_score", "tmscore_mmalign", "tmscore_usalign", "tmscore_usalign_aligned")
_PREFERRED = {
    CHAINS: ("gdt_ts", *TM_SCORES, "lddt", "gdt_ha"),
    COMPLEXES: (*TM_SCORES, "gdt_ts", "lddt", "gdt_ha"),
}
_PREFERRED_FOR_INTERFACES = ("dockq_wave", "dockq_ave", "dockq", "qs_best", "qs_global", "qs")


@dataclass(frozen=True, eq=False)
class Inventory:
    """The targets of one dataset.

    Attributes
    ----------
    targets : DataFrame
        `target`, `protein`, `target_type`, `length` and `stoichiometry`.
    true_units : DataFrame
        Each `target`, `unit` and `measure` that has a true score.
    """

    targets: pl.DataFrame
    true_units: pl.DataFrame

    @property
    def types(self) -> list[str]:
        """Those of `TARGET_TYPES` that it has."""
        return [name for name in TARGET_TYPES if name in self.targets["target_type"]] or [CHAINS]

    def of_type(self, target_type: str) -> list[str]:
        return self.targets.filter(target_type=target_type)["target"].to_list()

    @property
    def domains(self) -> dict[str, str]:
        """Each domain that has true scores, and the target that it is part of."""
        units = self.true_units.select("unit", "target").unique().sort("unit").iter_rows()
        return {u: target for u, target in units if u != target and re.search(f"{DOMAIN}$", u)}

    def proteins(self, targets: Iterable[str]) -> np.ndarray:
        """Return the protein of each target or domain."""
        known = dict(self.targets.select("target", "protein").iter_rows())
        known = {unit: known[target] for unit, target in self.domains.items()} | known
        return np.array([known.get(target, target) for target in targets], str)

    def yardsticks(self, target_type: str | None = None) -> list[str]:
        """Return the true measures of one type of target, or of any. The default is first."""
        units = self.true_units
        if target_type is not None:
            units = units.filter(pl.col("target").is_in(self.of_type(target_type)))
        preferred = (*_PREFERRED[target_type or self.types[0]], *_PREFERRED_FOR_INTERFACES)
        found = set(units["measure"])
        others = sorted(found - set(preferred), key=lambda name: (direction(name) < 0, name))
        return [name for name in preferred if name in found] + others


def load_inventory(connection: duckdb.DuckDBPyConnection, dataset: str) -> Inventory:
    """Read a dataset's targets.

    One with coordinates is a complex if its models are. One that is known only from imported
    scores is a complex if it has a true measure of the interface, or CASP's name for a complex.
    """
    true_units = fetch_frame(
        connection,
        "SELECT DISTINCT target, unit, measure FROM true_scores "
        "WHERE dataset = ? AND value IS NOT NULL",
        dataset,
    )
    targets = fetch_frame(
        connection,
        "SELECT target, protein, len(sequence) AS length, "
        "if(sequence IS NULL, NULL, stoichiometry) AS stoichiometry "
        "FROM target_proteins LEFT JOIN targets USING (dataset, target) "
        "WHERE dataset = ? ORDER BY target",
        dataset,
    )
    of_interface = pl.col("measure").is_in(list(filter(is_of_interface, TRUE_MEASURES)))
    target = pl.col("target")
    is_complex = (
        pl.when(pl.col("length").is_not_null())
        .then(pl.col("stoichiometry") != "A1")
        .otherwise(
            target.is_in(true_units.filter(of_interface)["target"].implode())
            | target.str.contains(COMPLEX)
        )
    )
    target_type = pl.when(is_complex).then(pl.lit(COMPLEXES)).otherwise(pl.lit(CHAINS))
    return Inventory(targets.with_columns(target_type=target_type), true_units)
