"""`foldgauge import-scores`."""

import logging
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from io import IOBase
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from foldgauge.pipeline.runs import tracked_run
from foldgauge.store.imports import summary
from foldgauge.store.imports.importing import import_files
from foldgauge_ingest.scores.columns import squeezed
from foldgauge_ingest.scores.files import ScoreFile, read_score_files, read_score_frame
from foldgauge_ingest.scores.frames import as_frame
from foldgauge_ingest.scores.records import LocalScale, ReadOptions
from foldgauge_schemas.errors import InputError, UsageError
from foldgauge_schemas.imported import IMPORTED
from foldgauge_schemas.records import Rejection
from foldgauge_schemas.store import StorePath

if TYPE_CHECKING:
    import pandas

    Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | pandas.DataFrame

_SHOWN_FILES = 10
log = logging.getLogger("foldgauge")


def import_scores(
    paths: "Source | Iterable[Source]",
    *,
    dataset: str | None = None,
    target: str | None = None,
    method: str | None = None,
    pool: str | None = None,
    columns: Mapping[str, str] | None = None,
    scales: Mapping[str, float] | None = None,
    lower_is_better: Collection[str] = (),
    higher_is_better: Collection[str] = (),
    local: LocalScale | None = None,
    keep_impossible: bool = False,
    tag: str | None = None,
    note: str | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """Load predicted and true scores: CASP QA files, and tables as text, Excel, Parquet or frames.

    Parameters
    ----------
    paths
        Files, folders, archives, and polars or pandas frames. A frame is read as a file called
        `frame` would be.
    dataset
        By default a table with both predictions and truth is named after its file, and other
        files join the dataset that has their models.
    target, method, pool
        For files that do not say. In `target`, {file} and {folder} stand for those names.
    columns
        What a column is: target, model, method, pool, predicted, ignore, or a true measure.
    scales
        What a column is out of, such as 100.
    lower_is_better, higher_is_better
        Methods whose direction is not plain from their name and values.
    local
        What per-residue values are, if not errors in Å.
    keep_impossible
        Use values such as a GDT-TS of -1, to reproduce an analysis that did.

    Returns
    -------
    DataFrame
        For each method, true measure and other table: `dataset`, `role`, `name`, and the
        numbers of `targets`, `values` and values `set_aside`.

    Raises
    ------
    InputError
        If one of `paths` gave nothing. The others are imported first.

    Examples
    --------
    >>> import polars as pl
    >>> scores = {"model": ["a", "b", "c"], "mine": [0.2, 0.4, 0.6], "gdt_ts": [0.3, 0.5, 0.7]}
    >>> _ = foldgauge.import_scores(pl.DataFrame(scores), target="T1", dataset="trial")
    >>> foldgauge.report(dataset="trial")["method", "loss"].row(0)
    ('imported/mine', 0.0)
    """
    arguments, frames = _paths_and_frames(paths)
    options = ReadOptions(
        target,
        method and method.removeprefix(IMPORTED),
        pool,
        {name: role.strip().lower() for name, role in (columns or {}).items()},
        dict(scales or {}),
        _names(lower_is_better),
        _names(higher_is_better),
        local,
        keep_impossible,
    )
    if not all(0 < scale < float("inf") for scale in options.scales.values()):
        raise UsageError("A scale must be above 0, as in --scale GDT_TS=100.")
    files, rejected = read_score_files(arguments, options)
    files += [read_score_frame(frame, options) for frame in frames]
    if not files:
        raise InputError(_listed(rejected) or "There is no file to import.")
    if not rejected:
        _check_names(options, files)
    summary.log_notes(files)

    parameters = {name: v for name, v in (asdict(options) | {"dataset": dataset}).items() if v}
    inputs = [*arguments, *(file.path for file in files if file.argument is None)]
    with tracked_run(
        store, "import-scores", inputs=inputs, parameters=parameters, tag=tag, note=note
    ) as run:
        result = import_files(run, files, rejected, dataset, options)

    if empty := set(arguments).difference(file.argument for file in files):
        causes = _listed(rejected) or f"{min(empty)} has no files."
        raise InputError(f"{causes}\nThe other {len(files)} files were imported.")
    if rejected:
        log.warning("%d files were set aside:\n%s", len(rejected), _listed(rejected))
    return result


def _paths_and_frames(given: object) -> tuple[list[Path], list[pl.DataFrame]]:
    whole = as_frame(given)
    if whole is not None:
        return [], [whole]
    paths, frames = set(), []
    sources = [given] if isinstance(given, str | bytes | Mapping | IOBase) else given
    for source in sources if isinstance(sources, Iterable) else [sources]:
        if isinstance(source, str | os.PathLike):
            paths.add(Path(source).expanduser().absolute())
        elif (frame := as_frame(source)) is not None:
            frames.append(frame)
        else:
            raise UsageError(
                "import_scores takes paths, polars or pandas DataFrames, or a list of these; not "
                f"{type(source).__name__}."
            )
    return sorted(paths), frames


def _names(given: Collection[str]) -> list[str]:
    return [given] if isinstance(given, str) else sorted(given)


def _check_names(options: ReadOptions, files: Sequence[ScoreFile]) -> None:
    """A misspelt name in an option would leave a column read the wrong way."""
    labels = {label for file in files for label in (*file.content.header, *file.content.labels)}
    known = set(map(squeezed, labels))
    named = (*options.columns, *options.scales, *options.lower_is_better, *options.higher_is_better)
    if unknown := [name for name in named if squeezed(name) not in known]:
        raise UsageError(
            f"No column or method is named '{unknown[0]}'. There are: "
            f"{', '.join(sorted(filter(None, labels)))}."
        )
    scores = (file.content.rows for file in files if file.content.kind == "values")
    if options.method and not any((rows["role"] != "true").any() for rows in scores):
        raise UsageError(
            "--method names the predictions, but the files were read as having none. If a column "
            "such as gdt_ts or lddt holds them, add --column NAME=predicted."
        )


def _listed(rejected: Sequence[Rejection]) -> str:
    lines = [f"{file.path}: {file.cause}" for file in rejected[:_SHOWN_FILES]]
    if len(rejected) > _SHOWN_FILES:
        lines.append(f"... and {len(rejected) - _SHOWN_FILES} more.")
    return "\n".join(lines)
