"""The output folders of AlphaFold 2 and 3, ColabFold, Boltz and Chai, and their own confidence.

A predictor is known by the names of its files. Nothing is unpickled.
"""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from foldgauge_ingest import limits
from foldgauge_ingest.confidence.statements import Statement
from foldgauge_schemas.errors import InputError


@dataclass(frozen=True)
class _Layout:
    """How a predictor names a model and its confidence files.

    The groups of `model`, joined, give the same text as those of `side_file` for one prediction.
    The group `job` names the job, where several may share a folder.
    `figures` gives the predictor's name for each of ours. `plddt_scale` brings the pLDDT of its
    confidence files to 0-100. Where a model's name could be anyone's, it `needs_side_file`.
    """

    predictor: str
    model: str
    side_file: str
    figures: Mapping[str, str]
    plddt_scale: float = 1
    needs_side_file: bool = False


_ALPHAFOLD_2, _ALPHAFOLD_3 = "AlphaFold 2", "AlphaFold 3"
_TM = {"ptm": "ptm", "iptm": "iptm"}
_LAYOUTS = (
    _Layout(
        "ColabFold",
        r"(?P<job>.+)_(?:un)?relaxed(_rank_\d+_.*model_\d.*)",
        r"(.+)_scores(_rank_\d+_.+)\.json|(.+)_unrelaxed(_rank_\d+_.+)_scores\.json",
        {**_TM, "plddts": "plddt"},
    ),
    _Layout(
        _ALPHAFOLD_2,
        r"(?:un)?relaxed_(model_\d.*)",
        r"confidence_(model_\d(?:_[a-z].*)?)\.json",
        {"plddts": "confidenceScore"},
    ),
    _Layout(
        "Chai-1",
        r"(.*)pred\.(model_idx_\d+)",
        r"(.*)scores\.(model_idx_\d+)\.npz",
        {**_TM, "own_score": "aggregate_score"},
    ),
    _Layout(
        "AlphaFold Server",
        r"(?P<job>.+_)model_(\d+)",
        r"(.+_)summary_confidences_(\d+)\.json",
        {**_TM, "own_score": "ranking_score"},
        needs_side_file=True,
    ),
    _Layout(
        "Boltz",
        r"(?P<job>.+)(_model_\d+)",
        r"confidence_(.+_model_\d+)\.json|plddt_(.+_model_\d+)\.npz",
        {**_TM, "own_score": "confidence_score", "plddt": "complex_plddt", "plddts": "plddt"},
        plddt_scale=100,
        needs_side_file=True,
    ),
    _Layout(
        _ALPHAFOLD_3,
        r"(.*_)?model",
        r"(.*_)?summary_confidences\.json",
        {**_TM, "own_score": "ranking_score"},
        needs_side_file=True,
    ),
)
_RANKING_DEBUG, _RANKING_SCORES = "ranking_debug.json", "ranking_scores.csv"
WORKING_FOLDER = re.compile(r".+_env|templates_\d+|lightning_logs")
_SAMPLE = re.compile(r"seed-\d+_sample-\d+")
_PART_OF_JOB = re.compile(rf"{_SAMPLE.pattern}|seed_\d+")
_ANY_SIDE_FILE = re.compile("|".join(layout.side_file for layout in _LAYOUTS))
_MALFORMED = (ValueError, TypeError, LookupError, OSError, EOFError, RecursionError, csv.Error)


def is_confidence_file(name: str) -> bool:
    """Say whether a file of this name holds a predictor's confidence."""
    return name.endswith((_RANKING_DEBUG, _RANKING_SCORES)) or bool(_ANY_SIDE_FILE.fullmatch(name))


def job_folder(folder: tuple[str, ...]) -> tuple[str, ...]:
    """Return the folder of a job, given that of one of its seeds or samples."""
    samples = (depth for depth, name in enumerate(folder) if _PART_OF_JOB.fullmatch(name))
    depth = max(samples, default=0)
    return folder[:depth] if depth and folder[depth + 1 :] in ((), ("predictions",)) else folder


def read_confidence_file(name: str, data: bytes) -> tuple[Statement, ...]:
    """Return what a confidence file says. Each `prediction` is relative to the file's folder."""
    try:
        return tuple(_statements(name, data))
    except (zipfile.BadZipFile, *_MALFORMED) as error:
        raise InputError(str(error)) from None


def _statements(name: str, data: bytes) -> Iterator[Statement]:
    if name.endswith(_RANKING_DEBUG):
        ranking = json.loads(data)
        for place, model in enumerate(ranking["order"]):
            score = _numbers(ranking["plddts" if "plddts" in ranking else "iptm+ptm"][model])
            names = ("own_score", "plddt") if "plddts" in ranking else ("own_score",)
            figures = dict.fromkeys(names, score)
            yield Statement(
                _ALPHAFOLD_2, str(model), ranked_name=f"ranked_{place}", figures=figures
            )
    elif name.endswith(_RANKING_SCORES):
        # The summaries round the score to two decimals, which ties most samples.
        for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig"))):
            sample = f"seed-{row['seed']}_sample-{row['sample']}/{_RANKING_SCORES}"
            yield Statement(
                _ALPHAFOLD_3, sample, figures={"own_score": _numbers(row["ranking_score"])}
            )
    for layout in _LAYOUTS:
        if match := re.fullmatch(layout.side_file, name):
            given = _arrays(data) if name.endswith(".npz") else dict(json.loads(data))
            figures = {
                ours: _numbers(given[theirs], layout.plddt_scale if "plddt" in ours else 1)
                for ours, theirs in layout.figures.items()
                if given.get(theirs) is not None
            }
            yield Statement(layout.predictor, "".join(match.groups("")), figures=figures)


class PredictorFiles:
    """Gathers what confidence files say, and then tells which predictor made a model."""

    def __init__(self) -> None:
        self._figures: dict[tuple[str | None, PurePosixPath], dict[str, list[float]]] = {}
        self._ranked: dict[PurePosixPath, str] = {}

    def add(self, path: str, statements: Sequence[Statement]) -> None:
        folder = PurePosixPath(path).parent
        for stated in statements:
            key = stated.predictor, folder / (stated.prediction or "")
            self._figures.setdefault(key, {}).update(stated.figures)
            if stated.ranked_name:
                self._ranked[folder / stated.ranked_name] = f"relaxed_{stated.prediction}"

    def about(self, path: str, name: str, own: Statement) -> Statement | None:
        """Add to a model's `own` statement; None if its name and folder are no predictor's."""
        folder = PurePosixPath(path).parent
        name = self._ranked.get(folder / name, name)
        for layout in _LAYOUTS:
            if match := re.fullmatch(layout.model, name):
                prediction = folder / "".join(match.groups(""))
                figures = self._figures.get((layout.predictor, prediction))
                is_sample = layout.predictor == _ALPHAFOLD_3 and _SAMPLE.fullmatch(folder.name)
                if figures is not None or is_sample or not layout.needs_side_file:
                    exact = self._figures.get((layout.predictor, folder / _RANKING_SCORES), {})
                    return replace(
                        own,
                        predictor=layout.predictor,
                        prediction=f"{layout.predictor} {prediction}",
                        job="" if is_sample else (match.groupdict().get("job") or "").rstrip("_"),
                        figures=(figures or {}) | exact,
                    )
        return None


def _arrays(data: bytes) -> Mapping[str, Any]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.MAX_FILE_BYTES:
            raise InputError(f"it unpacks past the limit of {limits.MAX_FILE_BYTES >> 20} MiB.")
    arrays: Mapping[str, Any] = np.load(io.BytesIO(data), allow_pickle=False)
    return arrays


def _numbers(value: object, scale: float = 1) -> list[float]:
    numbers = np.asarray(value, dtype=np.float64).ravel()
    if not numbers.size or not np.isfinite(numbers).all():
        raise ValueError("a value is not a number")
    return list((numbers * scale).tolist())
