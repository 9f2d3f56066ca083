"""`foldgauge compare`."""

from collections.abc import Sequence

import polars as pl

from foldgauge.api.comparing import Comparer
from foldgauge.names import listed
from foldgauge.output.comparison import TABLES
from foldgauge.pipeline.notes import report_notes, report_rejections
from foldgauge_ingest.files.given import source_of, sources_of
from foldgauge_ingest.files.pair_lists import pairs_of
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_schemas.errors import InputError, UsageError
from foldgauge_schemas.records import Rejection


def compare(
    models: object = None,
    native: object = None,
    *,
    pairs: object = None,
    measures: Sequence[str] | None = None,
    residues: bool = False,
    by: str = "model",
    whole_native: bool = False,
    chain: str | None = None,
    min_identity: float | None = None,
) -> pl.DataFrame:
    """Return the true scores of models, of one chain or of a complex, against a native.

    A file that cannot be used gets no row, and a warning with the cause. A complex's `mapping`
    pairs each chain of the native with one of the model, as in ``A:B B:A``.

    Parameters
    ----------
    models
        Files, folders or archives; PDB or mmCIF text; structures of gemmi or Biotite. Give one, a
        list, or a mapping of names to models.
    native
        One structure, in any of those forms.
    pairs
        In place of those two, many models with a native each: a file of two columns, a frame with
        the columns model and native, or a list of (model, native). The table gains `native`.
    measures
        The columns to return, such as gdt_ts, lddt or dockq_wave (0-1) and rmsd (Å). By default
        the usual ones.
    residues
        The same as ``by="residue"``.
    by
        A row for each model, chain, interface or residue. The last three are the native's.
    whole_native
        Judge a complex on all the native's chains, as OpenStructure does. By default a native with
        more chains than were modelled is cut to the copies that fit best.
    chain
        Score only this chain of each model.
    min_identity
        Refuse a model with a lower sequence identity to the native. By default 0.9.

    Examples
    --------
    >>> truth = foldgauge.compare("my_targets/T0759/models", "my_targets/T0759/native.pdb")
    >>> truth.height, round(truth["gdt_ts"].max(), 2)
    (20, 0.41)
    """
    by, choices = kind_of_row(by, residues), Choices(chain, min_identity)
    table, _ = compare_files(models, native, pairs, measures, by, whole_native, choices)
    return table


def kind_of_row(by: str, residues: bool) -> str:
    """Return what the table has a row for."""
    if by not in TABLES:
        raise UsageError(f"There is no table by {by}. Choose from {', '.join(TABLES)}.")
    if residues and by not in ("model", "residue"):
        raise UsageError(f"Give --residues or --by {by}, not both.")
    return "residue" if residues else by


def compare_files(
    models: object,
    native: object,
    pairs: object,
    measures: Sequence[str] | None,
    by: str,
    whole_native: bool,
    choices: Choices,
) -> tuple[pl.DataFrame, list[Rejection]]:
    """As `compare`, but also return the files that got no score."""
    if {models is None, native is None} != {pairs is not None}:
        raise UsageError("Give models and --native, or else --pairs.")
    table = TABLES[by]
    chosen = list(dict.fromkeys(m.lower().replace("-", "_") for m in listed(measures or ())))
    if by == "residue" and set(chosen) <= set(TABLES["model"].measures):
        chosen = []  # Measures of the whole model leave the residues' columns as they are.
    table.check(chosen)
    comparer = Comparer(table, chosen if by == "model" else None, whole_native, choices)
    if pairs is None:
        rows = comparer.pool_rows(sources_of(models), source_of(native, "native"))
    else:
        rows = comparer.pair_rows(pairs_of(pairs))
    rejected = list(dict.fromkeys(comparer.rejected))
    report_notes(comparer.notes)
    report_rejections(rejected)
    if not comparer.scored:
        raise InputError("No model could be scored." if rejected else "No models were found.")
    if not rows:
        where = source_of(native, "native") if pairs is None else "the natives"
        raise InputError(
            "There is no interface to score: the models are single chains, or no two of their "
            f"chains touch in {where}."
        )
    return table.frame(rows, chosen), rejected
