"""The proteins that a user's method was trained on, on which it is then not judged."""

import functools
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from foldgauge.evaluation.filters import matches
from foldgauge.methods.base import Method
from foldgauge.methods.features.training_record import is_among, sketches
from foldgauge.methods.recipe import recipe_of
from foldgauge.store.runs import Run
from foldgauge.store.staleness import digest
from foldgauge_ingest.targets.sequences import fasta_records
from foldgauge_schemas.casp_names import protein_of
from foldgauge_schemas.errors import UsageError

_SEQUENCE = re.compile(r"[A-Z]{20,}")
_FILE = re.compile(r".*(?:[/\\].*|\.(?:fa|fasta|faa|txt))", re.I)


def with_training_targets(run: Run, methods: Sequence[Method]) -> list[Method]:
    """Turn each list of training targets into the test of a sequence that built-in methods have.

    The list is part of the version, since it decides what the stored scores count for.
    """
    look_up = functools.cache(functools.partial(_look_up, run))

    def resolved(method: Method) -> Method:
        if not method.trained_on or callable(method.trained_on):
            return method
        mark, sequences = look_up(tuple(method.trained_on))
        recipe = recipe_of(method)
        return replace(
            method,
            version=f"{method.version}.{mark}",
            recipe=replace(recipe, code=f"{recipe.code}.{mark}"),
            trained_on=functools.partial(_is_part_of, sequences),
            on_complexes=method.on_complexes and resolved(method.on_complexes),
        )

    return [resolved(method) for method in methods]


def _is_part_of(sequences: Sequence[str], protein: str) -> bool:
    return any(protein in sequence for sequence in sequences)


def _look_up(run: Run, entries: Sequence[str]) -> tuple[str, list[str]]:
    """Return a digest of what was declared, and the sequences in the store that it covers."""
    names, sequences = set[str](), set[str]()
    splits = run.query("SELECT lower(split) AS split, target FROM splits")
    for entry in (line for given in entries for line in _written_out(given)):
        if _SEQUENCE.fullmatch(entry):
            sequences.add(entry)
        else:
            names.update(splits.filter(split=entry.lower())["target"].to_list() or [entry])
    mark = digest(sorted(names), sorted(sequences))[:4]

    stored = run.query("SELECT DISTINCT target, sequence FROM targets WHERE sequence NOT NULL")
    proteins = [protein_of(name.upper()) for name in names]
    named = {s for target, s in stored.rows() if matches(protein_of(target.upper()), proteins)}
    record = sketches(list(sequences | named))
    covered = [s for s in stored["sequence"].unique() if s in named or is_among(record, s)]
    if not covered:
        logging.getLogger("foldgauge").warning(
            "No target here is among the training targets (%.60s), so all are judged.",
            ", ".join(entries),
        )
    return mark, covered


def _written_out(entry: str) -> list[str]:
    """Return the sequences of a FASTA file, the words of another file, or else the entry."""
    if not _FILE.fullmatch(entry):
        return [entry]
    if not (file := Path(entry).expanduser()).is_file():
        raise UsageError(f"There is no file {entry} of training targets.")
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    if text.lstrip().startswith(">"):
        return [re.sub(r"[^A-Z]", "", body.upper()) for _, body in fasta_records(text)]
    return text.replace(",", " ").split()
