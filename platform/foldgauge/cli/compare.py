"""`foldgauge compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from foldgauge.cli import options
from foldgauge.cli.output import print_frame


def compare(
    models: Annotated[list[Path] | None, Argument(help="Files, folders or archives.")] = None,
    native: Annotated[Path | None, Option(help="The experimental structure.")] = None,
    pairs: Annotated[
        Path | None, Option(help="In place of both, a file with a model and a native on each line.")
    ] = None,
    measures: Annotated[
        str | None, Option(help="The columns to print, such as gdt_ts,lddt or dockq_wave,mapping.")
    ] = None,
    residues: Annotated[
        bool, Option("--residues", help="Print each residue's distance and lDDT instead.")
    ] = False,
    by: Annotated[str, Option(help="A row for each model, chain, interface or residue.")] = "model",
    whole_native: Annotated[
        bool,
        Option(
            "--whole-native",
            help="Judge a complex on all the native's chains, not on the copies that fit best.",
        ),
    ] = False,
    chain: options.Chain = None,
    min_identity: options.MinIdentity = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Score models of a chain or a complex against a native. No store is used."""
    from foldgauge.api.compare import compare_files, kind_of_row
    from foldgauge_ingest.targets.catalogue import Choices

    chosen = options.split_names(measures)
    by, choices = kind_of_row(by, residues), Choices(chain, min_identity)
    table, rejected = compare_files(
        models or None, native, pairs, chosen, by, whole_native, choices
    )
    print_frame(table, output_format)
    raise Exit(1 if rejected else 0)
