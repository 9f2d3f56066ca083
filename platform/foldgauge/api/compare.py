"""`foldgauge compare`."""

import functools
from collections.abc import Callable, Sequence

import polars as pl

from foldgauge.names import listed
from foldgauge.output.comparison import TABLES, Comparison, Row
from foldgauge.pipeline.notes import report_layout, report_notes, report_rejections
from foldgauge.progress import progress_bar
from foldgauge.truth.judge import judge_of
from foldgauge.truth.result import Truth
from foldgauge_ingest.files.given import source_of, sources_of
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.loaded_target import load_files
from foldgauge_ingest.targets.native_pairing import NativePairing
from foldgauge_ingest.targets.paired import Paired
from foldgauge_ingest.targets.reader import find_files, read_native
from foldgauge_schemas.errors import InputError, UsageError
from foldgauge_schemas.records import Rejection, Structure


def compare(
    models: object,
    native: object,
    *,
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
    table, _ = compare_files(
        models, native, measures, kind_of_row(by, residues), whole_native, chain, min_identity
    )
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
    measures: Sequence[str] | None,
    by: str,
    whole_native: bool,
    chain: str | None,
    min_identity: float | None,
) -> tuple[pl.DataFrame, list[Rejection]]:
    """As `compare`, but also return the files that got no score."""
    table, choices = TABLES[by], Choices(chain, min_identity)
    chosen = list(dict.fromkeys(m.lower().replace("-", "_") for m in listed(measures or ())))
    if by == "residue" and set(chosen) <= set(TABLES["model"].measures):
        chosen = []  # Measures of the whole model leave the residues' columns as they are.
    table.check(chosen)
    experiment = read_native(native := source_of(native, "native"))
    found = find_files(sources_of(models), choices, one_pool=True)
    (((_, target), files),) = found.layout.targets.items()
    files.check_size()
    report_layout(found.layout)
    # Only a FASTA, or other models with more chains, can show that a model lacks some.
    may_lack = "fasta" in files.texts or len({len(f.chains) for f in found.chains.values()}) > 1
    pool = load_files(target, files, found.chains).placed.sequence if may_lack else None
    pairing = NativePairing(experiment, choices, pool)

    @functools.lru_cache(maxsize=8)
    def judge(reference: Paired) -> Callable[[Structure], Truth]:
        wanted = chosen if by == "model" else None
        return judge_of(reference.as_native(), wanted, whole_native=whole_native)

    rows, rejected, notes, scored = list[Row](), found.layout.rejected, {}, 0
    with progress_bar("Comparing", len(files.models)) as advance:
        for name, item in files.models.items():
            advance()
            try:
                if item.structure is None:
                    raise InputError(item.problem)
                model, reference = pairing.pair(found.chains[item.structure])
                truth = judge(reference)(model.as_model())
            except InputError as error:
                rejected.append(Rejection(item.path, str(error)))
                continue
            scored += 1
            notes[item.path, model.note] = notes[str(native), reference.note] = True
            rows += (
                {"model": name} | row for row in table.rows(Comparison(truth, model, reference))
            )
    report_notes(notes)
    report_rejections(rejected)
    if not scored:
        raise InputError("No model could be scored." if rejected else "No models were found.")
    if not rows:
        raise InputError(
            "There is no interface to score: the models are single chains, or no two of their "
            f"chains touch in {native}."
        )
    return table.frame(rows, chosen), rejected
