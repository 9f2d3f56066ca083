"""`foldgauge import-scores`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame
from foldgauge_schemas.errors import UsageError

_COLUMN_HELP = (
    "NAME=ROLE, where the role is target, model, method, pool, predicted, ignore, or a true "
    "measure such as gdt_ts."
)


def import_scores(
    files: Annotated[list[Path], Argument(help="QA files, tables, folders or archives.")],
    dataset: options.Dataset = None,
    target: Annotated[
        str | None, Option(help="For files that name none. {file} and {folder} are filled in.")
    ] = None,
    method: Annotated[str | None, Option(help="A name for the one method in the files.")] = None,
    pool: Annotated[str | None, Option(help="all, stage1 or stage2.")] = None,
    column: Annotated[list[str] | None, Option(help=_COLUMN_HELP)] = None,
    scale: Annotated[list[str] | None, Option(help="NAME=1 or NAME=100.")] = None,
    lower_is_better: Annotated[str | None, Option(help="Columns, separated by commas.")] = None,
    higher_is_better: Annotated[str | None, Option(help="Columns, separated by commas.")] = None,
    local: Annotated[
        Literal["angstrom", "s-score", "plddt"] | None,
        Option(help="What the per-residue values of QA files are."),
    ] = None,
    keep_impossible: Annotated[
        bool, Option("--keep-impossible", help="Use values such as a GDT-TS of -1.")
    ] = False,
    tag: options.Tag = None,
    note: options.Note = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Load other people's predictions and true scores. No coordinates are needed."""
    try:
        scales = {name: float(value) for name, value in _pairs("--scale", scale).items()}
    except ValueError:
        raise UsageError("--scale takes a number, as in --scale GDT_TS=100.") from None
    summary = foldgauge.import_scores(
        files,
        dataset=dataset,
        target=target,
        method=method,
        pool=pool,
        columns=_pairs("--column", column),
        scales=scales,
        lower_is_better=options.split_names(lower_is_better) or (),
        higher_is_better=options.split_names(higher_is_better) or (),
        local=local,
        keep_impossible=keep_impossible,
        tag=tag,
        note=note,
        store=store,
    )
    print_frame(summary, output_format)


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    parts = [text.rpartition("=") for text in given or ()]
    if not all(equals and value for _, equals, value in parts):
        raise UsageError(f"{option} takes NAME=VALUE.")
    return {name: value for name, _, value in parts}
