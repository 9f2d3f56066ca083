"""What a new import does to the values of earlier ones."""

import logging
from collections.abc import Collection, Sequence

import polars as pl

from foldgauge.store.imports.datasets import KEYS_OF_TABLE
from foldgauge.store.runs import Run
from foldgauge_ingest.scores import columns, names
from foldgauge_ingest.scores.files import ScoreFile
from foldgauge_ingest.scores.records import ReadOptions
from foldgauge_schemas.errors import UsageError

VALUE_KEYS = ["dataset", *KEYS_OF_TABLE["imported_values"]]
_SERIES = ["dataset", "path", "role", "name"]
# Two tables of one truth may be rounded, to as few as two decimals.
ROUNDING = 0.0051
log = logging.getLogger("foldgauge")


def refuse_overwriting(
    run: Run,
    offered: pl.DataFrame,
    files: Sequence[ScoreFile],
    options: ReadOptions,
) -> None:
    """Stop a file from changing another's values under a name that may be a coincidence.

    Predicted GDT-TS in a column called gdt_ts would replace the truth, and one method's
    scores.csv another's.
    """
    stated = [columns.known_measure(role) or role for role in options.columns.values()]
    after_files = [] if options.method else [names.file_label(file.parts) for file in files]
    headers = {label for file in files for label in file.content.header}
    name = pl.col("name")
    unsure = offered.filter(
        pl.when(role="true")
        .then(~name.is_in(stated))
        .otherwise(name.is_in(list(set(after_files) - headers)))
    )
    stored = run.query(
        f"SELECT {', '.join(VALUE_KEYS)}, value, path FROM imported_values "
        "WHERE dataset IN ? AND name IN ? AND cause IS NULL AND value IS NOT NULL",
        unsure["dataset"].unique().to_list(),
        unsure["name"].unique().to_list(),
    )
    if stored.is_empty():
        return
    folded = pl.col("target", "model").str.to_lowercase()
    clashes = (
        unsure.with_columns(folded)
        .join(stored.with_columns(folded), on=VALUE_KEYS, suffix="_old")
        .filter(
            pl.col("path") != pl.col("path_old"),
            ((pl.col("value") - pl.col("value_old")).abs() > ROUNDING).fill_null(True),
        )
    )
    if clashes.is_empty():
        return
    path, old_path, role, which = (
        clashes.select("path", "path_old", "role", "name").sort(pl.all()).row(0)
    )
    count = clashes.filter(path=path, role=role, name=which).height
    raise UsageError(
        f"{path} would change {count:,} true {which} values of {old_path}. If they are "
        f"predictions, give --column NAME=predicted; to replace the truth, --column NAME={which}; "
        "to keep both, another --dataset."
        if role == "true"
        else f"{path} would change {count:,} scores of {old_path}, as the method of both is named "
        f"after the file. Give --method NAME to keep both, or --method '{which}' to replace them."
    )


def corrected_names(files: Sequence[ScoreFile], options: ReadOptions) -> set[str]:
    """Return the names under which the columns in --column may have been imported by mistake.

    Importing a file again with --column withdraws what it gave under those names. They are
    returned as `columns.squeezed` spells them.
    """
    found = {columns.known_measure(label) or label for label in options.columns}
    if any(map(columns.is_generic, options.columns)) and not options.method:
        found |= {names.file_label(file.parts) for file in files}
    return set(map(columns.squeezed, found))


def settle_leftovers(
    stored: pl.DataFrame, offered: pl.DataFrame, replaced: pl.DataFrame, corrected: Collection[str]
) -> pl.DataFrame:
    """Return the stored rows that a file gave before and no longer gives, and say what changes.

    A file with none of the same models is another batch under the same name, and withdraws
    nothing. Nor does a file whose method has a new name, as versions are compared that way.
    """
    absent = stored.join(offered, on=VALUE_KEYS, how="anti")
    revised = stored.join(offered, on=[*VALUE_KEYS, "path"], how="semi")
    gone = absent.join(revised, on=_SERIES, how="semi")
    new_picks = offered.filter(role="picked")  # Five picks replace five, from whichever file.
    outpicked = absent.join(new_picks, on=[key for key in VALUE_KEYS if key != "model"], how="semi")
    gone = pl.concat([gone, outpicked]).unique()
    if corrected:
        settled = [name for name in absent["name"].unique() if columns.squeezed(name) in corrected]
        misread = absent.filter(pl.col("name").is_in(settled) | (pl.col("role") == "true")).join(
            offered, on=["dataset", "path", "target"], how="semi"
        )
        gone = pl.concat([gone, misread]).unique()
    _log(replaced, "values imported earlier were replaced")
    _log(gone, "values imported earlier were dropped, as their file no longer gives them")
    _log(
        absent.join(gone, on=VALUE_KEYS, how="anti").join(replaced, on=_SERIES, how="semi"),
        "older values, which the new files lack, remain beside the new",
        " To start afresh, `foldgauge remove` the method first.",
    )
    return gone


def _log(rows: pl.DataFrame, what: str, remedy: str = "") -> None:
    if rows.height:
        which, paths = (rows[column].unique().sort() for column in ("name", "path"))
        more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        source = f"{', '.join(which)}, from {paths[0]}{more}"
        log.warning("%s %s (%s).%s", f"{rows.height:,}", what, source, remedy)
