"""`foldgauge rank`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from foldgauge.cli import options
from foldgauge.cli.output import print_frame
from foldgauge.options import Reading

Out = Annotated[
    Path | None,
    Option(help="A folder for the tables, the models to look at, and an HTML page."),
]


@options.with_shared_options
def rank(
    models: Annotated[
        list[Path], Argument(help="Files, folders or archives, of one protein or complex or many.")
    ],
    *,
    sequence: Annotated[Path | None, Option(help="A FASTA file. Default: from the models.")] = None,
    method: Annotated[str, Option(help="Any that `foldgauge methods` lists.")] = "gauge",
    out: Out = None,
    reading: Reading,
    no_confidence: options.NoConfidence = False,
    profile: Annotated[Path | None, Option(help="A PSSM or an alignment of the sequence.")] = None,
    workers: options.Workers = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Rank models with no native: which to trust, and where it is wrong.

    Of many targets, the table shows the best model of each, and csv and json all the models.
    """
    from foldgauge.api.rank import Ranker
    from foldgauge.output.ranking.ranked_pool import for_reading

    ranked = Ranker(models, reading, method, no_confidence, workers, sequence, profile).rank(out)
    table = ranked.table
    if output_format is options.Format.table:
        table = for_reading(table if ranked.best is None else ranked.best)
    print_frame(table, output_format)
    ranked.log_findings()
    if ranked.rejected:
        raise Exit(1)
