"""`foldgauge export`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import foldgauge
from foldgauge.cli import options


def export(
    kind: Annotated[
        Literal["qa", "parquet", "pdb", "cif"],
        Argument(case_sensitive=False, help="qa, parquet, pdb or cif."),
    ],
    out: Annotated[Path, Option(help="The folder to write to.")],
    dataset: options.Dataset = None,
    targets: Annotated[str | None, Option(help="Target names, separated by commas.")] = None,
    pool: Annotated[str | None, Option(help="all, stage1 or stage2. Default: each.")] = None,
    methods: options.Methods = None,
    top: Annotated[int | None, Option(min=1, help="Only each pool's best structures.")] = None,
    author: Annotated[
        str | None, Option(help="The AUTHOR of QA files, such as your CASP registration code.")
    ] = None,
    qmode: Annotated[
        int | None,
        Option(min=1, max=3, help="1: global scores; 2: residues too; 3: the best five models."),
    ] = None,
    store: options.Store = None,
) -> None:
    """Write CASP QA files, Parquet, or PDB or mmCIF with predicted error as the B-factor."""
    files = foldgauge.export(
        kind,
        out=out,
        dataset=dataset,
        targets=options.split_names(targets),
        pool=pool,
        methods=options.split_names(methods),
        top=top,
        author=author,
        qmode=qmode,
        store=store,
    )
    logging.getLogger("foldgauge").info("Wrote %d files under %s", files.height, out)
