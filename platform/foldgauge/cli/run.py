"""`foldgauge run`, `ingest` and `score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame, print_leaderboard
from foldgauge.pipeline.plugins import DEFAULT_TIMEOUT

InputPath = Annotated[
    Path,
    Argument(help="A CASP round, a folder of target folders, one target's folder, or an archive."),
]


def run(
    path: InputPath,
    dataset: options.Dataset = None,
    methods: options.Methods = None,
    repack: options.Repack = False,
    plugins: options.Plugins = None,
    plugin_timeout: options.Timeout = DEFAULT_TIMEOUT,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    chain: options.Chain = None,
    min_identity: options.MinIdentity = None,
    tag: options.Tag = None,
    note: options.Note = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Ingest, score, and print the leaderboard."""
    leaderboard = foldgauge.run(
        path,
        dataset=dataset,
        methods=options.split_names(methods),
        repack=repack,
        plugins=plugins or (),
        plugin_timeout=plugin_timeout,
        workers=workers,
        scheduler=scheduler,
        chain=chain,
        min_identity=min_identity,
        tag=tag,
        note=note,
        store=store,
    )
    print_leaderboard(leaderboard, output_format)


def ingest(
    path: InputPath,
    dataset: options.Dataset = None,
    chain: options.Chain = None,
    min_identity: options.MinIdentity = None,
    tag: options.Tag = None,
    note: options.Note = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Load models, natives and sequences into the store."""
    targets = foldgauge.ingest(
        path,
        dataset=dataset,
        chain=chain,
        min_identity=min_identity,
        tag=tag,
        note=note,
        store=store,
    )
    print_frame(targets, output_format)


def score(
    dataset: options.Dataset = None,
    methods: options.Methods = None,
    repack: options.Repack = False,
    plugins: options.Plugins = None,
    plugin_timeout: options.Timeout = DEFAULT_TIMEOUT,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    tag: options.Tag = None,
    note: options.Note = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Compute the scores that are missing or stale."""
    leaderboard = foldgauge.score(
        dataset=dataset,
        methods=options.split_names(methods),
        repack=repack,
        plugins=plugins or (),
        plugin_timeout=plugin_timeout,
        workers=workers,
        scheduler=scheduler,
        tag=tag,
        note=note,
        store=store,
    )
    print_leaderboard(leaderboard, output_format)
