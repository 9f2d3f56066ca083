"""The folder that `--out` names: tables, the top five, their combined models, and one page."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import polars as pl

from foldgauge.geometry.superposition import superpose
from foldgauge.output.export.files import whole_file
from foldgauge.output.ranking.page import Pick, render_page
from foldgauge.output.ranking.ranked_pool import RankedPool
from foldgauge.output.tables import to_csv
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.structure_files import structure_text
from foldgauge_ingest.confidence.b_factors import RESULT_MARK
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.records import Estimate, Rejection, Structure

PAGE, RANKING, RESIDUES, DECISIONS = "ranking.html", "ranking.csv", "residues.csv", "decisions.csv"
_MODEL_FILE = re.compile(r"(top|combined)[1-5]_.*\.pdb")
_ERROR_REFERENCES, _FARTHEST_IN_PDB = 20, 900
log = logging.getLogger("foldgauge")


def earlier_results(out: Path) -> list[Path]:
    """Return what an earlier run wrote to `out`. Refuse a folder where a user's file would go."""
    if not out.exists():
        return []
    if not out.is_dir():
        raise UsageError(f"{out} is a file. --out names a folder.")
    tables = [out / name for name in (PAGE, RANKING, RESIDUES, DECISIONS) if (out / name).exists()]
    if tables and not _is_marked(out / PAGE):
        raise UsageError(
            f"{tables[0]} is not foldgauge's, and would be lost. Choose another --out."
        )
    return tables + [f for f in out.iterdir() if _MODEL_FILE.fullmatch(f.name) and _is_marked(f)]


def write_results(
    out: Path,
    pool: RankedPool,
    table: pl.DataFrame,
    *,
    cautions: Sequence[str],
    rejected: Sequence[Rejection] = (),
    plddts: Mapping[str, np.ndarray | None] | None = None,
) -> None:
    """Write the results in place of any that an earlier run left in `out`."""
    picks, error_source = _picks(pool, plddts or {})
    first_residue = pool.target.first_residue
    decisions = pl.DataFrame(map(asdict, pool.decisions), infer_schema_length=None)
    files = {
        PAGE: render_page(pool, table, picks, error_source, cautions, rejected),
        RANKING: to_csv(table),
        RESIDUES: to_csv(pl.concat(_residue_rows(pick, pool) for pick in picks)),
        DECISIONS: to_csv(decisions),
    }
    meaning = f"B-factors are predicted CA errors in angstroms, from {error_source}."
    for pick in picks:
        how = f"Combined ({pick.combination.outcome}): {pick.combination.reason}."
        for kind, structure, remarks in (
            ("top", pick.structure, [meaning]),
            ("combined", pick.combination.structure, [how, f"The seed's {meaning}"]),
        ):
            files[pick.file_name(kind)] = structure_text(
                structure,
                b_factors=pick.errors,
                first_residue=first_residue,
                remarks=[
                    RESULT_MARK,
                    f"Number {pick.position} by {pool.label}: {pick.name}",
                    *remarks,
                ],
            )

    earlier = earlier_results(out)
    for taken in (out / name for name in files if (out / name).exists()):
        if taken not in earlier:
            raise UsageError(
                f"{taken} is not foldgauge's, and would be lost. Choose another --out."
            )
    for name, text in files.items():
        with whole_file(out / name) as draft:
            draft.write_text(text, encoding="utf-8")
    for stale in (file for file in earlier if file.name not in files):
        stale.unlink()
    log.info("Wrote the tables and the models. Open %s in a browser.", out / PAGE)


def _is_marked(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return RESULT_MARK.encode() in stream.read(400)


def _picks(pool: RankedPool, plddts: Mapping[str, np.ndarray | None]) -> tuple[list[Pick], str]:
    """Return the top five, fitted on the first, and the source of their per-residue errors."""
    shortlist = pool.shortlist
    local, source = _local_estimates(pool)
    frame = pool.structures[shortlist.chosen[0]].ca
    if np.nanmax(np.abs(frame)) > _FARTHEST_IN_PDB:
        frame = frame - np.nanmean(frame, axis=0)
    picks = []
    for position, model in enumerate(shortlist.chosen, 1):
        structure, combination = pool.structures[model], shortlist.combinations[position - 1]
        fit = superpose(structure.ca, frame)
        in_place = np.array_equal(structure.ca, frame, equal_nan=True) or np.isnan(fit.rmsd)
        moved, combined = (
            Structure(s.sequence, s.atoms if in_place else fit.move(s.atoms))
            for s in (structure, combination.structure)
        )
        estimate = local.get(model, Estimate(np.nan))
        unknown = np.full(len(structure.sequence), np.nan)
        picks.append(
            Pick(
                position=position,
                name=pool.names[model],
                reason=shortlist.reasons[position - 1],
                score=pool.estimates[model].score,
                structure=moved,
                combination=replace(combination, structure=combined),
                errors=unknown if estimate.errors is None else estimate.errors,
                error_bounds=estimate.error_bounds,
                plddts=plddts.get(pool.names[model]),
            )
        )
    return picks, source


def _local_estimates(pool: RankedPool) -> tuple[dict[int, Estimate], str]:
    """Return per-residue estimates of the top five, from another method if the pool's has none."""
    chosen = pool.shortlist.chosen
    if all(pool.estimates[model].errors is not None for model in chosen):
        return {model: pool.estimates[model] for model in chosen}, pool.label
    best = {*chosen, *range(min(len(pool.names), _ERROR_REFERENCES))}
    models = sorted(best, key=pool.names.__getitem__)
    method = "davis" if len(models) > 1 else "gauge-single"
    names, structures = [pool.names[m] for m in models], [pool.structures[m] for m in models]
    outcomes = score_pool(pool.target, names, structures, [method])[method].outcomes
    source = f"the mean distance to the {len(models)} best models" if len(models) > 1 else method
    return {m: o for m, o in zip(models, outcomes, strict=True) if isinstance(o, Estimate)}, source


def _residue_rows(pick: Pick, pool: RankedPool) -> pl.DataFrame:
    sequence, unknown = pool.target.sequence, np.full(len(pick.errors), np.nan)
    low, high = (unknown, unknown) if pick.error_bounds is None else pick.error_bounds
    values = {"error": pick.errors, "error_low": low, "error_high": high}
    values["plddt"] = unknown if pick.plddts is None else pick.plddts
    rows = pl.DataFrame(
        {
            "top_five": pick.position,
            "model": pick.name,
            "residue": np.arange(len(sequence)) + pool.target.first_residue,
            "amino_acid": list(sequence),
            **{name: column.astype(np.float64).round(2) for name, column in values.items()},
        }
    )
    return rows.filter(pick.structure.present).fill_nan(None)
