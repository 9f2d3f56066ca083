"""What a QA file says of residues: errors in one chain, or chances of lying in an interface.

A record is the values after a model's name.
"""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np
import polars as pl

from foldgauge_ingest.scores.records import LocalScale
from foldgauge_schemas.errors import InputError

_TELLING_RESIDUES = 20
_PCONS_D0_SQUARED = 5
# A22:0.97. A chain's name that is neither letters nor one digit ends in a point: A1.22:0.97.
_CHANCE = r"^(?:(?<dotted>[^:]*)\.|(?<chain>[A-Za-z]+|[0-9]))(?<residue>-?[0-9]+):(?<chance>.+)$"


def interface_chances(tokens: Sequence[Sequence[str]], notes: list[str]) -> pl.DataFrame:
    """Return each model's tokens as the lists of `VALUES`, with the `cause` of dropping any."""
    models = pl.DataFrame({"token": tokens}, {"token": pl.List(pl.String)}).with_row_index()
    cells = (
        models.explode("token")
        .filter(~pl.col("token").str.contains(":[Xx]$"))
        .select("index", pl.col("token").str.extract_groups(_CHANCE).struct.unnest())
        .cast({"residue": pl.Int32, "chance": pl.Float64}, strict=False)
    )
    dotted = cells["dotted"].drop_nulls().unique()
    names = pl.col("dotted").replace({name: unquote(name) for name in dotted})
    cells = cells.with_columns(chain=pl.coalesce("chain", names))
    if 2 * (cells["chance"] > 1).sum() > (cells["chance"] > 0).sum():
        cells = cells.with_columns(pl.col("chance") / 100)
        notes.append("The chances of interface residues were divided by 100.")
    is_good = (
        pl.col("chance").is_between(0, 1)
        & pl.col("residue").is_not_null()
        & pl.struct("index", "chain", "residue").is_unique()
    ).fill_null(False)
    good = (
        cells.filter(is_good)
        .group_by("index")
        .agg(
            interface_chains="chain",
            interface_residues="residue",
            interface_chances=pl.col("chance").cast(pl.Float32),
        )
    )
    bad = (
        cells.filter(~is_good)
        .group_by("index")
        .agg(cause=pl.format("{} impossible or repeated interface residues", pl.len()))
    )
    joined = models.select("index").join(good, "index", "left").join(bad, "index", "left")
    return joined.sort("index").drop("index")


def _check_errors_in_angstroms(known: np.ndarray) -> None:
    """Refuse values that look like confidences: as errors, the best residues would be the worst."""
    if len(known) < _TELLING_RESIDUES or not 0 < (highest := known.max()) <= 100:
        return
    like_plddt = (known > 40).mean() > 0.5 and (known < 10).mean() < 0.05 and known.min() < highest
    if highest <= 1 or like_plddt:
        raise InputError(
            f"its per-residue values run from {known.min():g} to {highest:g}, which is unlike "
            "errors in Å. Say what they are with --local angstrom, --local s-score or "
            "--local plddt."
        )


def local_errors(
    records: Sequence[Sequence[str]],
    remarks: Sequence[str],
    scale: LocalScale | None,
    notes: list[str],
) -> tuple[pl.Series, pl.Series]:
    """Return each model's errors in Å, and the cause where some or all are set aside."""
    lengths = np.array([max(len(values) - 1, 0) for values in records])
    length = max(Counter(lengths[lengths > 0].tolist()).items(), key=lambda item: item[::-1])[0]
    fits = lengths == length
    cells = pl.Series(
        [cell for values in records if len(values) == length + 1 for cell in values[1:]]
    )
    given = cells.cast(pl.Float64, strict=False).to_numpy().reshape(-1, length)
    known = given[np.isfinite(given)]
    if scale is None and any(re.search(r"(?i)(error|local).*S-score", r) for r in remarks):
        scale = "s-score"
    if scale is None:
        _check_errors_in_angstroms(known)
    if scale == "plddt" and (known > 1).any():
        given = given / 100
    possible = (
        np.isfinite(given) & (given >= 0) & (given <= (1e30 if scale in (None, "angstrom") else 1))
    )
    errors = np.where(possible, given, np.nan)
    if scale == "s-score":
        # Three decimals print anything beyond 100 Å as 0.
        errors = np.sqrt(_PCONS_D0_SQUARED * (1 / np.maximum(errors, 0.0005) - 1))
        notes.append("Local S-scores, 1/(1 + d²/5), were turned into errors in Å.")
    elif scale == "plddt":
        # Baek et al. (2021), as RoseTTAFold and Phenix convert it.
        errors = 1.5 * np.exp(4 * (0.7 - errors))
        notes.append("Local pLDDT was turned into errors in Å, as 1.5 exp(4 (0.7 - pLDDT)).")

    blank = cells.is_in(["X", "x"]).to_numpy().reshape(-1, length)
    impossible = np.zeros(len(lengths), int)
    impossible[fits] = (~possible & ~blank).sum(axis=1)
    causes = [
        f"{count} per-residue values where the other models have {length}"
        if count not in (0, length)
        else f"{bad} impossible per-residue values"
        if bad
        else None
        for count, bad in zip(lengths.tolist(), impossible.tolist(), strict=True)
    ]
    row = np.where(fits, fits.cumsum() - 1, 0)
    kept = pl.Series(row).set(pl.Series(~(fits & possible.any(axis=1)[row])), None)
    lists = pl.Series(errors.astype(np.float32)).arr.to_list().gather(kept)
    return lists, pl.Series(causes, dtype=pl.String)
