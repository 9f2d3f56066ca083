"""The output folders of AlphaFold 2 and 3, ColabFold, Boltz and Chai, and their own confidence.

A predictor is known by the names of its files. Nothing is unpickled.
"""

import csv
import io
import json
import logging
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from foldgauge_ingest import limits
from foldgauge_ingest.files.sources import Entry
from foldgauge_ingest.targets.catalogue import Item
from foldgauge_schemas.errors import InputError

log = logging.getLogger("foldgauge")
_Key = tuple[PurePosixPath, str, str]


@dataclass(frozen=True)
class _Layout:
    """How a predictor names a model and its confidence files. Their groups join to one ID.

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
        r"(.+)_(?:un)?relaxed(_rank_\d+_.*model_\d.*)",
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
        r"(.+_)model_(\d+)",
        r"(.+_)summary_confidences_(\d+)\.json",
        {**_TM, "own_score": "ranking_score"},
        needs_side_file=True,
    ),
    _Layout(
        "Boltz",
        r"(.+_model_\d+)",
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
_SAMPLE_FOLDER = re.compile(r"seed-\d+_sample-\d+")
_MALFORMED = (ValueError, TypeError, LookupError, OSError, EOFError, RecursionError, csv.Error)


@dataclass(frozen=True)
class Prediction:
    """What a predictor says of one model. Files with the same `key` are copies or stages of it.

    Attributes
    ----------
    figures : mapping
        Any of `ptm`, `iptm`, `own_score` (by which it ranks), `plddt` (0-100, over all chains)
        and `plddts` (the same for each residue).
    """

    predictor: str
    key: _Key
    figures: Mapping[str, np.ndarray] = field(default_factory=dict)


def is_confidence_file(name: str) -> bool:
    """Say whether a file of this name holds a predictor's confidence."""
    return name.endswith((_RANKING_DEBUG, _RANKING_SCORES)) or any(
        re.fullmatch(layout.side_file, name) for layout in _LAYOUTS
    )


class PredictorFiles:
    """Gathers confidence files, and then tells which predictor made a model."""

    def __init__(self) -> None:
        self._figures: dict[_Key, dict[str, np.ndarray]] = defaultdict(dict)
        self._ranked: dict[tuple[PurePosixPath, str], str] = {}

    def add(self, entry: Entry) -> None:
        """Read a confidence file. A damaged one is reported, and costs no model its score."""
        try:
            for key, figures in list(self._parse(PurePosixPath(entry.path), entry.read())):
                self._figures[key].update(figures)
        except (InputError, zipfile.BadZipFile, *_MALFORMED) as error:
            log.warning("%s: its confidence cannot be read, and is left out: %s", entry.path, error)

    def prediction(self, item: Item) -> Prediction | None:
        """Return what is known of a model, or None if its name and folder are no predictor's."""
        folder = PurePosixPath(item.path).parent
        name = self._ranked.get((folder, item.name), item.name)
        is_sample = _SAMPLE_FOLDER.fullmatch(folder.name)
        for layout in _LAYOUTS:
            if match := re.fullmatch(layout.model, name):
                key = folder, layout.predictor, "".join(match.groups(""))
                in_sample = is_sample and layout.predictor == _ALPHAFOLD_3
                if key in self._figures or in_sample or not layout.needs_side_file:
                    exact = self._figures.get((folder, layout.predictor, _RANKING_SCORES), {})
                    return Prediction(layout.predictor, key, self._figures.get(key, {}) | exact)
        return None

    def _parse(self, path: PurePosixPath, data: bytes) -> Iterator[tuple[_Key, dict[str, Any]]]:
        folder = path.parent
        if path.name.endswith(_RANKING_DEBUG):
            ranking = json.loads(data)
            for place, model in enumerate(ranking["order"]):
                self._ranked[folder, f"ranked_{place}"] = f"relaxed_{model}"
                score = _numbers(ranking["plddts" if "plddts" in ranking else "iptm+ptm"][model])
                names = ("own_score", "plddt") if "plddts" in ranking else ("own_score",)
                yield (folder, _ALPHAFOLD_2, str(model)), dict.fromkeys(names, score)
        elif path.name.endswith(_RANKING_SCORES):
            # The summaries round the score to two decimals, which ties most samples.
            for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig"))):
                sample = folder / f"seed-{row['seed']}_sample-{row['sample']}"
                score = _numbers(row["ranking_score"])
                yield (sample, _ALPHAFOLD_3, _RANKING_SCORES), {"own_score": score}
        for layout in _LAYOUTS:
            if match := re.fullmatch(layout.side_file, path.name):
                given = _arrays(data) if path.suffix == ".npz" else dict(json.loads(data))
                figures = {
                    ours: _numbers(given[theirs]) * (layout.plddt_scale if "plddt" in ours else 1)
                    for ours, theirs in layout.figures.items()
                    if given.get(theirs) is not None
                }
                yield (folder, layout.predictor, "".join(match.groups(""))), figures


def _arrays(data: bytes) -> Mapping[str, Any]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.MAX_FILE_BYTES:
            raise InputError(f"it unpacks past the limit of {limits.MAX_FILE_BYTES >> 20} MiB.")
    arrays: Mapping[str, Any] = np.load(io.BytesIO(data), allow_pickle=False)
    return arrays


def _numbers(value: object) -> np.ndarray:
    numbers = np.asarray(value, dtype=np.float64).ravel()
    if not numbers.size or not np.isfinite(numbers).all():
        raise ValueError("a value is not a number")
    return numbers
