"""`foldgauge run`, `ingest` and `score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_best_models, print_frame, print_leaderboard
from foldgauge.options import Reading, Scoring

InputPath = Annotated[
    Path,
    Argument(help="A CASP round, a folder of target folders, one target's folder, or an archive."),
]


@options.with_shared_options
def run(
    path: InputPath,
    *,
    dataset: options.Dataset = None,
    scoring: Scoring,
    reading: Reading,
    tag: options.Tag = None,
    note: options.Note = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Ingest, score, and print the leaderboard; without natives, each target's best model."""
    from foldgauge.api.run import best_models, ingest_and_score, leaderboard_of

    record, datasets = ingest_and_score(
        path, scoring, dataset=dataset, reading=reading, tag=tag, note=note, store=store
    )
    leaderboard = leaderboard_of(record, datasets, store)
    if leaderboard.is_empty() and (best := best_models(datasets, store)).height:
        print_best_models(best, output_format)
    else:
        print_leaderboard(leaderboard, output_format)


@options.with_shared_options
def ingest(
    path: InputPath,
    *,
    dataset: options.Dataset = None,
    reading: Reading,
    tag: options.Tag = None,
    note: options.Note = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Load models, natives and sequences into the store."""
    targets = foldgauge.ingest(
        path,
        dataset=dataset,
        **vars(reading),
        tag=tag,
        note=note,
        store=store,
    )
    print_frame(targets, output_format)


@options.with_shared_options
def score(
    *,
    dataset: options.Dataset = None,
    scoring: Scoring,
    tag: options.Tag = None,
    note: options.Note = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Compute the scores that are missing or stale."""
    leaderboard = foldgauge.score(
        dataset=dataset,
        **vars(scoring),
        tag=tag,
        note=note,
        store=store,
    )
    print_leaderboard(leaderboard, output_format)
