"""What the names of files, targets and models say."""

import re
from collections.abc import Sequence

import polars as pl

from foldgauge_ingest.scores.records import ReadOptions, repeated
from foldgauge_ingest.targets.catalogue import MODEL_SUFFIXES
from foldgauge_schemas.casp_names import DOMAIN, TARGET, TARGET_OF_ACCESSION
from foldgauge_schemas.errors import InputError

_TARGET_IN_NAME = re.compile(rf"(?<![A-Za-z\d]){TARGET}o?(?:{DOMAIN})?(?![a-z\d])")
_EXTENSIONS = re.compile(
    r"(\.(csv|tsv|tab|txt|dat|out|qa|parquet|pq|xls[xmb]?|ods|log|sc|html?|t?gz))+$", re.I
)
_ROUND = re.compile(r"(?<![a-z])casp[_ -]?(\d{1,2})(?!\d)", re.I)


def stem(file_name: str) -> str:
    """Return a file's name less its extensions."""
    return _EXTENSIONS.sub("", file_name) or file_name


def casp_round(parts: Sequence[str]) -> str | None:
    """Return the round, such as CASP14, that the last part of a path to name one names."""
    found = (match for part in reversed(parts) if (match := _ROUND.search(part)))
    return next((f"CASP{int(match[1])}" for match in found), None)


def without_target(file_name: str) -> str:
    """Return what is the same in the names of one method's files for different targets."""
    return _TARGET_IN_NAME.sub("", file_name)


def file_label(parts: Sequence[str]) -> str:
    """Return what a file's name says besides its target and round; else what its folder's does."""
    labels = (_ROUND.sub("", without_target(stem(part))).strip("._- ") for part in reversed(parts))
    return next(filter(None, labels), "scores")


def target_in_path(parts: Sequence[str]) -> str | None:
    """Return the CASP target that a file, or else its folder, is named after."""
    found = (match for part in reversed(parts[-2:]) if (match := _TARGET_IN_NAME.search(part)))
    return next((match[0] for match in found), None)


def given_target(parts: Sequence[str], options: ReadOptions) -> str | None:
    """Return the target from the options, with {file} and {folder} filled in."""
    if options.target is None:
        return None
    folder = parts[-2] if len(parts) > 1 else ""
    return options.target.replace("{file}", stem(parts[-1])).replace("{folder}", folder)


def targets_of(
    models: pl.Series, parts: Sequence[str], options: ReadOptions, likely: pl.Series | None = None
) -> pl.Series:
    """Return each model's target, for a file that does not state it. `likely` comes last."""
    target = given_target(parts, options)
    if target is None:
        coded = models.str.replace(TARGET_OF_ACCESSION, "$1$2$3").set(
            ~models.str.contains(TARGET_OF_ACCESSION), None
        )
        distinct = coded.drop_nulls().unique()
        target = target_in_path(parts) or (distinct[0] if len(distinct) == 1 else None)
        if distinct.str.strip_suffix("o").n_unique() > 1 or (len(distinct) and not target):
            return coded
    if target is None and likely is not None and not likely.has_nulls():
        return likely
    if target is None:
        raise InputError(
            "nothing says which target the models are of. Add a column named target, or give "
            "--column NAME=target, --target NAME, or --target '{file}' to use the file's name."
        )
    return repeated(target, len(models))


def model_names(names: pl.Expr) -> pl.Expr:
    """Return names as models have them in the store."""
    with_chains = MODEL_SUFFIXES.pattern.removesuffix("$") + r"(:[\w,]{0,6})*$"  # As in m.pdb:A.
    return names.str.replace(f"(?i){with_chains}", "")


def pool_name(given: str) -> str:
    """Return 'stage1' for 'Stage 1' or '1', and so on."""
    return re.sub(r"^(?:stage)?[ _-]?([12])(?:\.0)?$", r"stage\1", given.lower())
