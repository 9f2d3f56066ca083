"""A column's scale and direction, and which of its values cannot be.

Nothing here looks at the truth: turning a method round because it correlates negatively would
flatter it.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldgauge_ingest.scores.columns import MEASURES, Meaning, squeezed, words
from foldgauge_ingest.scores.records import ReadOptions
from foldgauge_schemas.errors import InputError

_ESTIMATES_A_SHARE = re.compile(r"^p?(gdt|lddt)|plddt|^pred\w*(gdt|lddt)")
_ERROR_WORDS = {"rmsd", "prmsd", "rms", "error", "err", "pae", "loss", "clashscore", "molprobity"}
_POTENTIAL = re.compile(
    r"z?dope(hr|score)?|d?dfire2?|rw(plus)?|goap|opuspsp|rfcbsrsod|korpe?|molpdf|ref(20)?15"
)
# A column is on one scale if at most this share of its values says otherwise.
_STRAY_SHARE = 0.25
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Reading:
    """A column's values are its numbers over `divisor`; those outside `low`-`high` cannot be."""

    divisor: float = 1
    low: float = -np.inf
    high: float = np.inf

    def values_and_causes(
        self, raw: pl.Series, options: ReadOptions
    ) -> tuple[pl.Series, pl.Series]:
        """Return the possible values, and the cause of leaving out each of the others."""
        numbers = raw.to_numpy()
        values = numbers / self.divisor
        low, high = (-np.inf, np.inf) if options.keep_impossible else (self.low, self.high)
        finite = np.isfinite(numbers)
        possible = finite & (numbers >= low - _ROUNDING) & (numbers <= high + _ROUNDING)
        values[~possible] = np.nan
        if abs(self.divisor) == 100:
            # So that 56.91 gives the very number that 0.5691 does, and ties stay ties.
            values = values.round(12)
        causes = pl.Series(dtype=pl.String).clear(len(raw))
        if possible.sum() < raw.count():
            outside = f"outside {self.low:g} to {self.high:g}"
            causes = causes.set(raw.is_not_null() & ~pl.Series(finite), "not a finite number")
            causes = causes.set(pl.Series(finite & ~possible), outside)
        return pl.Series(values, nan_to_null=True), causes


def reading(
    label: str,
    meaning: Meaning,
    raw: pl.Series,
    targets: pl.Series,
    options: ReadOptions,
    *,
    is_share: bool = False,
) -> Reading:
    """Decide how to read one column. `is_share` says that its format puts it on 0-1."""
    names = {squeezed(label), squeezed(meaning.name)}
    scale = next((v for k, v in options.scales.items() if squeezed(k) in names), None)
    if meaning.role == "true" and meaning.name.startswith("rmsd"):
        return Reading(scale or 1, low=0)
    if meaning.role == "true":
        is_share, sign = meaning.name in MEASURES, 1
    else:
        sign = _direction(label, names, raw, options, is_share)
        is_share = sign > 0 and (is_share or bool(_ESTIMATES_A_SHARE.search(squeezed(label))))
    if not is_share:
        return Reading(sign * (scale or 1))
    scale = scale or _scale(label, raw, targets)
    return Reading(scale, 0, scale)


def _scale(label: str, raw: pl.Series, targets: pl.Series) -> float:
    if not (raw.to_numpy() > 1 + _ROUNDING).any():
        return 1
    telling = pl.DataFrame({"target": targets, "raw": raw}).filter(
        pl.col("raw").is_between(0, 100, closed="right")
    )
    above = pl.col("raw") > 1 + _ROUNDING
    share = telling.select(above.mean()).item()
    if not share:
        return 1
    by_target = telling.group_by("target").agg(above.mean(), pl.len()).filter(pl.col("len") > 2)
    if share >= 1 - _STRAY_SHARE and (by_target["raw"] > 0).all():
        return 100
    if share <= _STRAY_SHARE and (by_target["raw"] < 1).all():
        return 1
    raise InputError(
        f"'{label}' could be on 0-1 or on 0-100: {share:.0%} of its values are above 1. Put all "
        f"targets on one scale, or give --scale '{label}=1' or --scale '{label}=100'."
    )


def _direction(
    label: str, names: set[str], raw: pl.Series, options: ReadOptions, is_share: bool
) -> int:
    def among(given: Collection[str]) -> bool:
        return any(squeezed(name) in names for name in given)

    if among(options.lower_is_better):
        return -1
    if among(options.higher_is_better) or is_share:
        return 1
    if _ERROR_WORDS & set(words(label)):
        return -1
    numbers = raw.filter(raw.is_finite()).to_numpy()
    if not len(numbers):
        return 1
    rescaled = np.mean((numbers >= 0) & (numbers <= 1)) >= 1 - _STRAY_SHARE
    says_energy = "energy" in squeezed(label)
    if not rescaled and (says_energy or _POTENTIAL.fullmatch(squeezed(label))):
        return -1
    if says_energy or np.mean(numbers < 0) >= 1 - _STRAY_SHARE:
        raise InputError(
            f"'{label}' may be an energy, on which lower is better. Give --lower-is-better "
            f"'{label}' or --higher-is-better '{label}'."
        )
    return 1
