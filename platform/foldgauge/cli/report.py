"""`foldgauge report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import foldgauge
from foldgauge.cli import options
from foldgauge.cli.output import print_frame
from foldgauge.options import Choice


@options.with_shared_options
def report(
    name: Annotated[
        str | None, Argument(help="An analysis; 'list' lists them. Default: leaderboard.")
    ] = None,
    *,
    out: Annotated[
        Path | None, Option(help="Write a page, tables and figures to this folder.")
    ] = None,
    dataset: options.Dataset = None,
    pool: Annotated[str | None, Option(help="all, stage1 or stage2. Default: each.")] = None,
    target_class: Annotated[
        str | None, Option("--class", help="all, tbm (template-based) or fm (free modelling).")
    ] = None,
    yardstick: Annotated[
        str | None, Option(help="The true measure. Default: gdt_ts, or a TM-score for complexes.")
    ] = None,
    methods: options.Methods = None,
    shared: Annotated[
        bool, Option("--shared", help="Compare all methods on what they share, however little.")
    ] = False,
    own: Annotated[
        bool, Option("--own", help="Rank each method on all that it scored, as papers do.")
    ] = False,
    by_domain: Annotated[
        bool, Option("--by-domain", help="Take each domain as a target, as CASP does.")
    ] = False,
    target_type: Annotated[str | None, Option(help="chains or complexes. Default: each.")] = None,
    choice: Choice,
    measure: Annotated[str | None, Option(help="What to rank or test on, such as loss.")] = None,
    method: Annotated[str | None, Option(help="The method to single out.")] = None,
    against: Annotated[str | None, Option(help="The method to test against.")] = None,
    target: Annotated[
        str | None, Option(help="One target or domain. For close-ups, by default the hardest.")
    ] = None,
    model: Annotated[str | None, Option(help="For close-ups. Default: the pick.")] = None,
    unit: Annotated[str | None, Option(help="The native for a model's residues: a domain.")] = None,
    chain: Annotated[str | None, Option(help="The chain of a complex, for its residues.")] = None,
    residue: Annotated[int | None, Option(help="The residue to single out.")] = None,
    rule: Annotated[str | None, Option(help="average-rank, mean-score or mean-z.")] = None,
    store: options.Store = None,
    output_format: options.OutputFormat = options.Format.table,
) -> None:
    """Print one table of the evaluation, or write all its tables and figures."""
    import polars as pl

    from foldgauge.output.report.presenting import readable

    frame = foldgauge.report(
        name,
        out=out,
        dataset=dataset,
        pool=pool,
        target_class=target_class,
        yardstick=yardstick,
        methods=options.split_names(methods),
        shared=shared,
        own=own,
        by_domain=by_domain,
        target_type=target_type,
        **vars(choice),
        measure=measure,
        method=method,
        against=against,
        target=target,
        model=model,
        unit=unit,
        chain=chain,
        residue=residue,
        rule=rule,
        store=store,
    )
    assert isinstance(frame, pl.DataFrame)
    if output_format is options.Format.table:
        if "left_out" in frame.columns:
            frame = frame.drop("files").fill_null("(written)")
        frame = readable(frame, digits=4)
    print_frame(frame, output_format)
