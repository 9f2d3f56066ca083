"""The pages of a ranking. Each holds everything that it shows, and needs no network."""

import base64
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from foldgauge.evaluation.local_measures import WRONG_BEYOND
from foldgauge.output.ranking.findings import unreliable_regions, verdict
from foldgauge.output.ranking.interfaces import chain_pair_rows, interface_verdict, interfaces_of
from foldgauge.output.ranking.picks import Pick
from foldgauge.output.ranking.ranked_pool import RankedPool
from foldgauge.output.ranking.ranking import Ranking
from foldgauge.output.ranking.terms import HEADINGS, terms_for
from foldgauge.output.report.pages import render
from foldgauge.selection.combination import SEED_KEPT
from foldgauge.structure_files import slots_of
from foldgauge_ingest.confidence.b_factors import RESULT_MARK
from foldgauge_schemas.records import Rejection

_MOST_ROWS = 500
_MOST_PIXELS, _STEPS_AN_ANGSTROM, _NO_PAE = 400, 8, 255


def render_page(ranking: Ranking, picks: Sequence[Pick], error_source: str) -> str:
    """Return one target's page."""
    pool, table = ranking.pool, _shown(ranking.table)
    pairs = [
        _shown(chain_pair_rows(pool, pick.model, pick.pae)) for pick in picks if pool.target.chains
    ]
    return render(
        __package__,
        "ranking.html",
        mark=RESULT_MARK,
        pool=pool,
        verdict=verdict(pool),
        cautions=ranking.cautions,
        error_source=error_source,
        wrong_residue=WRONG_BEYOND,
        picks=picks,
        drawings=[_drawing(pick, pool) for pick in picks],
        chain_pairs=pairs,
        interface_verdicts=[interface_verdict(pool, pick.model) for pick in picks if pairs],
        table=table.head(_MOST_ROWS),
        row_count=table.height,
        rejected=ranking.rejected,
        terms=terms_for([c for each in (table, *pairs) for c in each.columns], bool(pairs)),
    )


def render_index(
    best: pl.DataFrame,
    folders: Mapping[str, str],
    label: str,
    rejected: Sequence[Rejection],
) -> str:
    """Return the page of many targets. `folders` has each one's own folder."""
    table = _shown(
        best.select("target", "verdict", pl.exclude("target", "verdict", "model"), "model")
    )
    return render(
        __package__,
        "index.html",
        mark=RESULT_MARK,
        label=label,
        table=table,
        links=[f"{folders[name]}/ranking.html" for name in best["target"]],
        verdicts=best["verdict"].drop_nulls().value_counts().sort("count", "verdict").rows()[::-1],
        rejected=rejected,
        terms=terms_for(table.columns, "interface_score" in best.columns),
    )


def _shown(table: pl.DataFrame) -> pl.DataFrame:
    """Return the columns that have a heading and a value, under their headings."""
    return table.select(
        c.alias(HEADINGS[c.name]) for c in table if c.name in HEADINGS and c.count()
    )


def _drawing(pick: Pick, pool: RankedPool) -> dict[str, object]:
    """Return what the page's script needs of one model."""
    top, plddts = pick.top, pick.confidence.plddts
    slots = slots_of(top.structure, top.first_residue)
    low, high = (None, None) if top.estimate.error_bounds is None else top.estimate.error_bounds
    curves = {"errors": top.errors, "low": low, "high": high, "plddts": plddts}
    combined = None if pick.combination.outcome == SEED_KEPT else pick.combined
    return {
        "name": top.name,
        "model": top.plain_text(),
        "combined": combined and combined.plain_text(),
        "regions": unreliable_regions(top.errors, slots),
        "chains": [
            {"name": s.name, "start": s.start, "length": s.length, "first": s.first_residue}
            for s in slots
        ],
        "interfaces": [each.rows.tolist() for each in interfaces_of(pool, pick.model)],
        "pae": _pae_map(pick.pae),
        **{name: None if curve is None else _listed(curve) for name, curve in curves.items()},
    }


def _pae_map(matrix: np.ndarray | None) -> dict[str, object] | None:
    """Return the PAE as a byte a pixel. A pixel of a large one is the mean of a square block."""
    if matrix is None:
        return None
    block = -(-len(matrix) // _MOST_PIXELS)
    side = -(-len(matrix) // block)
    padded = np.pad(matrix, (0, side * block - len(matrix)), constant_values=np.nan)
    means = np.ma.masked_invalid(padded.reshape(side, block, side, block)).mean(axis=(1, 3))
    pixels = (means * _STEPS_AN_ANGSTROM).round().clip(0, _NO_PAE - 1).filled(_NO_PAE)
    encoded = base64.b64encode(pixels.astype(np.uint8).tobytes()).decode()
    return {"side": side, "block": block, "steps": _STEPS_AN_ANGSTROM, "pixels": encoded}


def _listed(values: np.ndarray) -> list[float | None]:
    return [None if np.isnan(value) else round(value, 2) for value in values.tolist()]
