"""A column's scale, and which of its values cannot be."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldgauge_ingest.scores.columns import Meaning, squeezed
from foldgauge_ingest.scores.directions import direction
from foldgauge_ingest.scores.records import ReadOptions, repeated
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.measures import TRUE_MEASURES

_ESTIMATES_A_SHARE = re.compile(r"^p?(gdt|lddt)|plddt|^pred\w*(gdt|lddt)")
# A column is on one scale if at most this share of its values says otherwise.
_STRAY_SHARE = 0.25
_ROUNDING = 1e-6
# A regression may predict a share that is this far outside 0-1.
_OVERSHOOT = 0.25
# What scripts write where a method failed.
_PLACEHOLDERS = {-1.0, *(sign * (10.0**digits - 1) for sign in (-1, 1) for digits in range(1, 10))}
_TELLING_VALUES = 5


@dataclass(frozen=True)
class Reading:
    """A column's values are its numbers over `divisor`.

    Numbers more than `slack` outside `low`-`high` cannot be, and `placeholders` are no scores.
    `is_assumed` says that the sign of `divisor` is a guess.
    """

    divisor: float = 1
    low: float = -np.inf
    high: float = np.inf
    slack: float = _ROUNDING
    placeholders: Sequence[float] = ()
    is_assumed: bool = False

    def values_and_causes(
        self, raw: pl.Series, options: ReadOptions
    ) -> tuple[pl.Series, pl.Series]:
        """Return the possible values, and the cause of leaving out each of the others."""
        numbers = raw.to_numpy()
        values = numbers / self.divisor
        low, high = (-np.inf, np.inf) if options.keep_impossible else (self.low, self.high)
        finite = np.isfinite(numbers)
        inside = finite & (numbers >= low - self.slack) & (numbers <= high + self.slack)
        possible = inside & ~np.isin(numbers, self.placeholders) if self.placeholders else inside
        values[~possible] = np.nan
        if abs(self.divisor) == 100:
            # So that 56.91 gives the very number that 0.5691 does, and ties stay ties.
            values = values.round(12)
        causes = repeated(None, len(raw))
        if possible.sum() < raw.count():
            outside = f"outside {self.low:g} to {self.high:g}"
            causes = causes.set(raw.is_not_null() & ~pl.Series(finite), "not a finite number")
            causes = causes.set(pl.Series(finite & ~inside), outside)
            causes = causes.set(pl.Series(inside & ~possible), "a placeholder for a missing score")
        return pl.Series("value", values, nan_to_null=True), causes


def reading(
    label: str,
    meaning: Meaning,
    raw: pl.Series,
    targets: pl.Series,
    options: ReadOptions,
    *,
    column: str | None = None,
    is_share: bool = False,
) -> Reading:
    """Decide how to read one method or measure.

    Options may name it by its `column` too. `is_share` says that its format puts it on 0-1.
    """
    names = {squeezed(label), squeezed(meaning.name), squeezed(column or label)}
    scale = next((v for k, v in options.scales.items() if squeezed(k) in names), None)
    measure = TRUE_MEASURES.get(meaning.name) if meaning.role == "true" else None
    if measure and not measure.unit:
        scale = scale or _scale(label, raw, targets, _ROUNDING)
        return Reading(scale, 0, scale)

    placeholders = [] if options.keep_impossible else _placeholders(raw.to_numpy())
    if meaning.role == "true":
        low = 0 if measure or meaning.name.startswith("rmsd") else -np.inf
        return Reading(scale or 1, low, placeholders=placeholders)
    if placeholders:
        raw = raw.set(raw.is_in(placeholders), None)
    sign, is_assumed = direction(label, names, raw, options, is_share)
    if sign < 0 or not (is_share or _ESTIMATES_A_SHARE.search(squeezed(label))):
        return Reading(sign * (scale or 1), placeholders=placeholders, is_assumed=is_assumed)
    scale = scale or _scale(label, raw, targets, _OVERSHOOT)
    if scale * _OVERSHOOT >= 1 and not options.keep_impossible:
        placeholders.append(-1)
    return Reading(scale, 0, scale, scale * _OVERSHOOT, placeholders)


def _placeholders(numbers: np.ndarray) -> list[float]:
    """Return the numbers such as -1 and 9999 that lie far from all the others in a column."""
    suspects = sorted(_PLACEHOLDERS.intersection(numbers[numbers == numbers.round()].tolist()))
    if not suspects:
        return []
    others = np.setdiff1d(numbers[np.isfinite(numbers)], suspects)
    if len(others) < _TELLING_VALUES:
        return []
    low, high, margin = others[0], others[-1], np.ptp(others) / 2
    # Among fractions that are never negative, exactly -1 is no chance.
    floor = 0 if low >= 0 and (others % 1).any() else low - margin
    return [x for x in suspects if not floor <= x <= high + margin]


def _scale(label: str, raw: pl.Series, targets: pl.Series, slack: float) -> float:
    if not (raw.to_numpy() > 1 + slack).any():
        return 1
    telling = pl.DataFrame({"target": targets, "raw": raw}).filter(
        pl.col("raw").is_between(0, 100, closed="right")
    )
    above = pl.col("raw") > 1 + slack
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
