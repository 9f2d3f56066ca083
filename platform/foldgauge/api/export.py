"""`foldgauge export`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import polars as pl

from foldgauge.names import listed
from foldgauge.output.export.parquet import write_parquet_files
from foldgauge.output.export.qa import QaFormat, write_qa_files
from foldgauge.output.export.scope import scope_of
from foldgauge.output.export.structures import write_structures
from foldgauge_schemas.errors import FoldgaugeError, UsageError
from foldgauge_schemas.store import StorePath, read_store
from foldgauge_schemas.versions import with_versions


def export(
    kind: Literal["qa", "parquet", "pdb", "cif"],
    *,
    out: str | os.PathLike[str],
    dataset: str | None = None,
    targets: Sequence[str] | None = None,
    pool: str | None = None,
    methods: Sequence[str] | None = None,
    top: int | None = None,
    author: str | None = None,
    qmode: int | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """Write the store's scores under the folder `out`, and return the `path` of each file.

    Parameters
    ----------
    kind
        `qa`: a CASP QA file for each method, target and pool. `parquet`: the views that hold
        scores. `pdb` or `cif`: the models, with predicted error in Å as the B-factor, and
        beside them scripts for PyMOL and ChimeraX. `cif` is ModelCIF, with the scores.
    dataset, targets, pool, methods
        Keep only these. Structures default to one method: gauge, if the store has it.
    top
        Write only this many of each pool's best structures.
    author, qmode
        For `qa`: the AUTHOR, such as a registration code; and 1 for global scores, 2 for residues
        too, or 3 for the best five models. By default, the method's name and all that it gives.
    """
    folder = Path(out).expanduser()
    if top is not None and (top < 1 or kind not in ("pdb", "cif")):
        raise UsageError("--top takes a number of 1 or more, and goes with pdb or cif.")
    qa_format = QaFormat(author, qmode)
    if kind != "qa" and qa_format != QaFormat():
        raise UsageError("--author and --qmode go with qa.")
    with read_store(store) as stored, with_versions(stored, listed(methods or ())) as connection:
        scope = scope_of(
            connection,
            dataset=[dataset] if dataset else None,
            target=targets,
            pool=[pool] if pool else None,
            method=methods,
        )
        if kind == "qa":
            files = write_qa_files(connection, scope, folder, qa_format)
        elif kind == "parquet":
            files = write_parquet_files(connection, scope, folder)
        elif kind in ("pdb", "cif"):
            files = write_structures(connection, scope, folder, kind, top)
        else:
            raise UsageError(f"Export writes qa, parquet, pdb or cif; not '{kind}'.")
        paths = [str(path) for path in files]
    if not paths:
        raise FoldgaugeError("The store has no predicted scores that meet all of the options.")
    return pl.DataFrame({"path": paths})
