"""One page to look at a ranking. It holds everything that it shows, and needs no network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldgauge.evaluation.local_measures import WRONG_BEYOND
from foldgauge.output.export.files import safe_name
from foldgauge.output.ranking.findings import unreliable_regions, verdict
from foldgauge.output.ranking.ranked_pool import RankedPool
from foldgauge.output.ranking.terms import terms_for
from foldgauge.output.report.pages import render
from foldgauge.selection.combination import SEED_KEPT, Combination
from foldgauge.structure_files import structure_text
from foldgauge_ingest.confidence.b_factors import RESULT_MARK
from foldgauge_schemas.records import Rejection, Structure

_MOST_ROWS = 500
_HEADINGS = {
    "rank": "Rank",
    "model": "Model",
    "score": "Score",
    "score_low": "90% from",
    "score_high": "to",
    "lddt": "Predicted lDDT",
    "cluster": "Cluster",
    "top_five": "Top five",
    "coverage": "Coverage",
    "predictor": "Predictor",
    "plddt": "Its pLDDT",
    "ptm": "Its pTM",
    "iptm": "Its ipTM",
    "own_score": "Its ranking score",
    "own_error": "Its error, Å",
    "same_as": "Same as",
    "note": "Note",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Pick:
    """One of the top five. The arrays run over the target's residues."""

    position: int
    name: str
    reason: str
    score: float
    structure: Structure
    combination: Combination
    errors: np.ndarray
    error_bounds: np.ndarray | None
    plddts: np.ndarray | None

    def file_name(self, kind: str) -> str:
        """Return the name of its `top` or `combined` file."""
        return f"{kind}{self.position}_{safe_name(self.name)}.pdb"


def render_page(
    pool: RankedPool,
    table: pl.DataFrame,
    picks: Sequence[Pick],
    error_source: str,
    cautions: Sequence[str],
    rejected: Sequence[Rejection],
) -> str:
    """Return the page's HTML."""
    shown = [name for name in _HEADINGS if name in table.columns and table[name].count()]
    return render(
        "foldgauge.output.ranking",
        "ranking.html",
        mark=RESULT_MARK,
        pool=pool,
        verdict=verdict(pool),
        cautions=cautions,
        error_source=error_source,
        wrong_residue=WRONG_BEYOND,
        picks=picks,
        drawings=[_drawing(pick, pool.target.first_residue) for pick in picks],
        columns=[(_HEADINGS[name], table[name].dtype.is_numeric()) for name in shown],
        rows=table.select(shown).head(_MOST_ROWS).rows(),
        row_count=table.height,
        rejected=rejected,
        terms=terms_for(_HEADINGS[name] for name in shown),
    )


def _drawing(pick: Pick, first_residue: int) -> dict[str, object]:
    """Return what the page's script needs of one model."""
    combination = pick.combination
    low, high = (None, None) if pick.error_bounds is None else pick.error_bounds
    curves = {"errors": pick.errors, "low": low, "high": high, "plddts": pick.plddts}
    model, combined = (
        structure_text(structure, b_factors=pick.errors, first_residue=first_residue)
        for structure in (pick.structure, combination.structure)
    )
    return {
        "model": model,
        "combined": None if combination.outcome == SEED_KEPT else combined,
        "regions": unreliable_regions(pick.errors, first_residue),
        **{name: None if curve is None else _listed(curve) for name, curve in curves.items()},
    }


def _listed(values: np.ndarray) -> list[float | None]:
    return [None if np.isnan(value) else round(value, 2) for value in values.tolist()]
