"""`foldgauge rank`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from foldgauge.cli import options
from foldgauge.cli.output import print_frame

Out = Annotated[
    Path | None,
    Option(help="A folder for the table, the top five, combined models and an HTML page."),
]


def rank(
    models: Annotated[list[Path], Argument(help="Files, folders or archives of one protein.")],
    sequence: Annotated[Path | None, Option(help="A FASTA file. Default: from the models.")] = None,
    method: Annotated[str, Option(help="Any that `foldgauge methods` lists.")] = "gauge",
    out: Out = None,
    chain: options.Chain = None,
    b_factors: options.BFactors = None,
    no_confidence: options.NoConfidence = False,
    profile: Annotated[Path | None, Option(help="A PSSM or an alignment of the sequence.")] = None,
    min_identity: options.MinIdentity = None,
    workers: options.Workers = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Rank models with no native: which to trust, and where it is wrong."""
    from foldgauge.api.rank import log_findings, rank_files
    from foldgauge.output.ranking.ranked_pool import for_reading
    from foldgauge_ingest.targets.catalogue import Choices

    ranking = rank_files(
        models,
        Choices(chain, min_identity, b_factors),
        method=method,
        no_confidence=no_confidence,
        out=out,
        workers=workers,
        sequence=sequence,
        profile=profile,
    )
    is_for_reading = output_format is options.Format.table
    print_frame(for_reading(ranking.table) if is_for_reading else ranking.table, output_format)
    log_findings(ranking)
    if ranking.rejected:
        raise Exit(1)
