"""`foldgauge compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from foldgauge.cli import options
from foldgauge.cli.output import print_frame


def compare(
    models: Annotated[list[Path], Argument(help="Files, folders or archives.")],
    native: Annotated[Path, Option(help="The experimental structure.")],
    measures: Annotated[
        str | None, Option(help="Some of gdt_ts,gdt_ha,tm_score,maxsub,rmsd,lddt.")
    ] = None,
    residues: Annotated[
        bool, Option("--residues", help="Print each residue's distance and lDDT instead.")
    ] = False,
    chain: options.Chain = None,
    min_identity: options.MinIdentity = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Score models against a native. No store is used."""
    from foldgauge.api.compare import compare_files

    chosen = options.split_names(measures)
    table, rejected = compare_files(models, native, chosen, residues, chain, min_identity)
    print_frame(table, output_format)
    raise Exit(1 if rejected else 0)
