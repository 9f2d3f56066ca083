"""`foldgauge compare`."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from foldgauge.names import listed
from foldgauge.pipeline.notes import report_layout, report_notes, report_rejections
from foldgauge.progress import progress_bar
from foldgauge.truth.judge import judge_of
from foldgauge.truth.result import Truth
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.native_pairing import NativePairing
from foldgauge_ingest.targets.paired import Paired
from foldgauge_ingest.targets.reader import find_files, read_native
from foldgauge_schemas.errors import InputError, UsageError
from foldgauge_schemas.measures import MONOMER_MEASURES as MEASURES
from foldgauge_schemas.records import Rejection, Structure

_Path = str | os.PathLike[str]


def compare(
    models: _Path | Sequence[_Path],
    native: _Path,
    *,
    measures: Sequence[str] | None = None,
    residues: bool = False,
    chain: str | None = None,
    min_identity: float | None = None,
) -> pl.DataFrame:
    """Return the true scores of models against a native, a row a model.

    A file that cannot be used gets no row, and a warning with the cause.

    Parameters
    ----------
    models
        Files, folders or archives.
    measures
        Some of gdt_ts, gdt_ha, tm_score, maxsub, lddt (0-1) and rmsd (Å). By default all.
    residues
        Return instead the distance in Å and the lDDT of each residue, by the native's numbers.
    chain
        The chain to take from models that have several.
    min_identity
        Refuse a model with a lower sequence identity to the native. By default 0.9.
    """
    paths = [models] if isinstance(models, str | os.PathLike) else models
    table, _ = compare_files(paths, native, measures, residues, chain, min_identity)
    return table


def compare_files(
    models: Sequence[_Path],
    native: _Path,
    measures: Sequence[str] | None,
    residues: bool,
    chain: str | None,
    min_identity: float | None,
) -> tuple[pl.DataFrame, list[Rejection]]:
    """As `compare`, but also return the files that got no score."""
    chosen = list(dict.fromkeys(m.lower().replace("-", "_") for m in listed(measures or MEASURES)))
    if unknown := set(chosen) - set(MEASURES):
        raise UsageError(f"There is no measure {min(unknown)}. Choose from {', '.join(MEASURES)}.")
    pairing = NativePairing(read_native(Path(native)), Choices(chain, min_identity))
    found = find_files(list(map(Path, models)), Choices(chain, min_identity), one_pool=True)
    (files,) = found.layout.targets.values()
    files.check_size()
    report_layout(found.layout)
    items = files.models
    judges: dict[tuple[int | None, bytes], Callable[[Structure], Truth]] = {}
    rows, rejected, notes = list[tuple[object, ...]](), found.layout.rejected, {}
    with progress_bar("Comparing", len(items)) as advance:
        for name, item in items.items():
            advance()
            try:
                if item.structure is None:
                    raise InputError(item.problem)
                model, reference = pairing.pair(found.chains[item.structure])
            except InputError as error:
                rejected.append(Rejection(item.path, str(error)))
                continue
            notes[item.path, model.note] = notes[str(native), reference.note] = True
            key = reference.chain_index, reference.pairing.positions.tobytes()
            if key not in judges:
                judges = {key: judge_of(reference.as_native(), chosen)}
            truth = judges[key](model.as_model())
            rows += (
                _residue_rows(name, truth, reference)
                if residues
                else [(name, *(truth.measures[measure] for measure in chosen))]
            )
    report_notes(notes)
    report_rejections(rejected)
    if not rows:
        raise InputError("No model could be scored." if rejected else "No models were found.")
    columns = (
        ["model", "residue", "insertion_code", "distance", "lddt"]
        if residues
        else ["model", *chosen]
    )
    return pl.DataFrame(rows, columns, orient="row").fill_nan(None), rejected


def _residue_rows(name: str, truth: Truth, native: Paired) -> Iterator[tuple[object, ...]]:
    chain = native.chain
    for number, code, at in zip(
        chain.numbers.tolist(), chain.insertion_codes, native.pairing.positions, strict=True
    ):
        if at >= 0 and np.isfinite(truth.distances[at]):
            yield name, number, code.strip(), float(truth.distances[at]), float(truth.lddts[at])
