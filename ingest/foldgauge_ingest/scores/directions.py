"""Whether higher or lower is better in a column of predictions.

Nothing here looks at the truth: turning a method round because it correlates negatively would
flatter it. Where the direction is only assumed, the store asks if the truth contradicts it.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl

from foldgauge_ingest.scores.columns import squeezed, words
from foldgauge_ingest.scores.records import ReadOptions
from foldgauge_schemas.errors import InputError

_STATISTIC = "avg|ave|mean|median|min|max|sum|total|num|n"
_PLACE = "inter|intra|interface|interaction|complex|chain|pair|global|binder|ca|bb|sc|if|[igpl]"
_QUALIFIERS = f"(?:{_STATISTIC}|{_PLACE}|pred|predicted)*"


def _names(alternatives: str) -> re.Pattern[str]:
    """Match a word that is one of these, alone or run together as in avgPAE and ipde."""
    return re.compile(f"{_QUALIFIERS}(?:{alternatives}){_QUALIFIERS}")


_LOWER = _names(
    r"p[ad]es?|rms[def]?|d?rmsd|err|errors?|loss|deviation|uncertainty|penalty|"
    r"clash(?:es|score)?|molprobity|mpscore|outliers?|violations?|perplexity|ppl|nll|evalue|"
    r"dd?g|kd|ic50|sap|unsat(?:hbonds|s)?|frustration"
)
_LOWER_IN_FULL = re.compile(
    r"zdope(score)?|normali[sz]eddopescore|(dd?g|deltag)(separated|cross|bind(ing)?)?|"
    r"fractiondisordered|(total|reweighted|i)sc|haddock(score)?|fa(rep|dun)"
)
_HIGHER = _names(
    r"lddts?|(?:actif)?tm(?:score)?|gdt(?:ts|ha)?|ipsae|m?p?dockq2?|lis|qs|confidence|ranking|"
    r"aggregate|accuracy|quality|similarity|ga341|qmean\w*|proq\w*|voromqa|pcons|modfold\w*"
)
_POTENTIAL = re.compile(
    r"(dope(hr)?|d?dfire2?|rw(plus)?|goap|opuspsp|rfcbsrsod|korpe?|molpdf|ref(20)?15|"
    r"soap(protein|loop|pp|peptide)?(od)?|foldx|zrank2?|prosa|rosetta(total)?)(score)?"
)
_NEGATIONS = {"neg", "negative", "negated", "minus", "inv", "inverse", "no", "free"}
_MOST = 0.75


class Direction(NamedTuple):
    """`sign` is -1 if lower is better. It `is_assumed` if nothing says so for sure."""

    sign: int
    is_assumed: bool = False


def direction(
    label: str, names: Collection[str], raw: pl.Series, options: ReadOptions, is_share: bool
) -> Direction:
    """Return the direction of the column `label`, which options may call by any of `names`."""
    for sign, given in ((-1, options.lower_is_better), (1, options.higher_is_better)):
        if any(squeezed(name) in names for name in given):
            return Direction(sign)
    if is_share:
        return Direction(1)
    camel_case = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{3})(?=[a-z]{2})", " ", label)
    whole = squeezed(label)
    found = {*words(label), *words(camel_case)}
    if _LOWER.fullmatch(whole) or _LOWER_IN_FULL.fullmatch(whole):
        return Direction(-1)
    says_lower = any(map(_LOWER.fullmatch, found))
    if says_lower and found & _NEGATIONS:
        return Direction(1, is_assumed=True)
    if says_lower:  # As in pae_score, an error may have been made into a score.
        return Direction(-1, is_assumed=True)

    numbers = raw.filter(raw.is_finite()).to_numpy()
    if not len(numbers):
        return Direction(1)
    is_rescaled = np.mean((numbers >= 0) & (numbers <= 1)) >= _MOST
    says_energy = "energy" in whole
    if not is_rescaled and (says_energy or _POTENTIAL.fullmatch(whole)):
        return Direction(-1, is_assumed=bool(found & _NEGATIONS))
    is_negative = np.mean(numbers < 0) >= _MOST
    if is_negative and whole == "totalscore":  # Rosetta's energy.
        return Direction(-1, is_assumed=True)
    if says_energy or is_negative:
        raise InputError(
            f"'{label}' may be an energy, on which lower is better. Give --lower-is-better "
            f"'{label}' or --higher-is-better '{label}'."
        )
    return Direction(1, is_assumed=not any(map(_HIGHER.fullmatch, found)))
