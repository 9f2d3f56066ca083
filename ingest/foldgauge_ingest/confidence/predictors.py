"""Reading predictors' confidence files, and finding the models that they speak of."""

import csv
import functools
import hashlib
import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from foldgauge_ingest.confidence import documents
from foldgauge_ingest.confidence.known_predictors import ALPHAFOLD_3, PREDICTORS, Predictor
from foldgauge_ingest.confidence.statements import PaeFile, Statement
from foldgauge_ingest.files.sources import without_compression

WORKING_FOLDER = re.compile(r".+_env|templates_\d+|lightning_logs")
CONFIDENCE_FOLDER = "confidence"
"""Beside `models/`, it holds those models' confidence files."""

_TWINS = ("models", CONFIDENCE_FOLDER)
_RANKING_SCORES = "ranking_scores.csv"
_SAMPLE = re.compile(r"seed-\d+_sample-\d+")
_PART_OF_JOB = re.compile(rf"{_SAMPLE.pattern}|seed_\d+")
_ANY_FILE = re.compile(
    "|".join(filter(None, (f for p in PREDICTORS for f in (p.side_file, p.ranking_file))))
)
_MODELS = [(predictor, re.compile(predictor.model)) for predictor in PREDICTORS]
_ONE_NUMBER = ("ptm", "iptm", "own_score", "plddt")


def is_confidence_file(name: str) -> bool:
    """Say whether a file of this name holds a predictor's confidence."""
    name = without_compression(name)
    is_data = name.endswith((".json", ".npz", ".npy"))
    return name.endswith(_RANKING_SCORES) or (is_data and bool(_ANY_FILE.fullmatch(name)))


def job_folder(folder: tuple[str, ...]) -> tuple[str, ...]:
    """Return the folder of a job, given that of one of its seeds or samples."""
    samples = (depth for depth, name in enumerate(folder) if _PART_OF_JOB.fullmatch(name))
    depth = max(samples, default=0)
    return folder[:depth] if depth and folder[depth + 1 :] in ((), ("predictions",)) else folder


def _words(*texts: str | None) -> str:
    return "_".join(re.findall(r"[^_.]+", "_".join(filter(None, texts))))


@functools.lru_cache(4096)  # Targets' models mostly have the same names.
def possible_predictors(name: str) -> Sequence[tuple[Predictor, Statement]]:
    """Return each predictor that may have given a model this name, with what the name says."""
    found = []
    for predictor, pattern in _MODELS:
        if match := pattern.fullmatch(name):
            job, unfinished = map(match.groupdict().get, ("job", "unfinished"))
            key = _words(*match.groups()).removesuffix(f"_{_words(unfinished)}")
            stated = Statement(predictor.name, key, job or "", is_unfinished=bool(unfinished))
            found.append((predictor, stated))
    return tuple(found)


def read_confidence_file(name: str, data: bytes) -> tuple[Statement, ...]:
    """Return what a confidence file says. Each `prediction` is relative to the file's folder."""
    with documents.refusing_damage():
        return tuple(_statements(without_compression(name), data))


def _statements(name: str, data: bytes) -> Iterator[Statement]:
    if name.endswith(_RANKING_SCORES):
        # The summaries round the score to two decimals, which ties most samples.
        for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig"))):
            sample = f"seed-{row['seed']}_sample-{row['sample']}/{_RANKING_SCORES}"
            score = documents.numbers(row["ranking_score"]).tolist()
            yield Statement(ALPHAFOLD_3, sample, figures={"own_score": score})
        return
    document, seen = documents.read_document(data), set()
    for predictor in PREDICTORS:
        if predictor.ranking_file and re.fullmatch(predictor.ranking_file, name):
            yield from _ranking(predictor, document, names_places="ranking_debug" in name)
        elif predictor.side_file and (match := re.fullmatch(predictor.side_file, name)):
            about, keys = (
                (predictor.name, _words(*match.groups())),
                _found_keys(predictor, document),
            )
            if keys and about not in seen:
                seen.add(about)
                stated = _figures(predictor, document, keys, data)
                yield replace(stated, predictor=about[0], prediction=about[1])


def _found_keys(predictor: Predictor, document: Mapping[str, Any]) -> dict[str, str]:
    """Return the key of each figure that a document has."""
    present = set(document.keys())
    if predictor.telltale not in (None, *present):
        return {}
    return {
        ours: key
        for ours, theirs in predictor.keys.items()
        for key in reversed([theirs] if isinstance(theirs, str) else theirs)
        if key in present
    }


def _figures(
    predictor: Predictor, document: Mapping[str, Any], keys: Mapping[str, str], data: bytes
) -> Statement:
    figures, pair_names, pae = {}, list[str](), None
    for ours, key in keys.items():
        if (value := document[key]) is None:
            continue
        if ours == "pair_iptm":
            figures[ours], pair_names = documents.chain_pairs(value)
        elif ours == "pae":
            size = len(documents.square(documents.numbers(value)))
            labels = (document.get(name, ()) for name in ("token_chain_ids", "token_res_ids"))
            tokens = " ".join(f"{chain}:{number}" for chain, number in zip(*labels, strict=False))
            pae = PaeFile("", hashlib.sha256(data).hexdigest()[:32], key, size, tokens)
        else:
            scale = predictor.plddt_scale if "plddt" in ours else 1
            figures[ours] = (documents.numbers(value) * scale).tolist()
    return Statement(figures=figures, pair_names=pair_names, pae=pae)


def _ranking(
    predictor: Predictor, document: Mapping[str, Any], *, names_places: bool
) -> Iterator[Statement]:
    keys = _found_keys(predictor, document)
    columns = {ours: dict(document[keys[ours]]) for ours in _ONE_NUMBER if ours in keys}
    blends = dict(document.get("iptm+ptm", {}))
    for place, model in enumerate(document["order"]):
        figures = {
            ours: documents.numbers(column[model]).tolist()
            for ours, column in columns.items()
            if model in column
        }
        if model in blends and "ptm" in figures:  # The blend is 0.8 ipTM + 0.2 pTM.
            figures.setdefault("iptm", [(blends[model] - 0.2 * figures["ptm"][0]) / 0.8])
        ranked_name = f"ranked_{place}" if names_places else None
        yield Statement(predictor.name, _words(model), ranked_name=ranked_name, figures=figures)


class PredictorFiles:
    """Gathers what confidence files say, and then tells which predictor made a model."""

    def __init__(self) -> None:
        self._stated: dict[tuple[str | None, str], Statement] = {}
        self._ranked: dict[str, str] = {}

    def add(self, path: str, statements: Sequence[Statement]) -> None:
        folder = _home(path)
        for stated in statements:
            key = stated.predictor, f"{folder}/{stated.prediction}"
            known = self._stated.get(key, Statement())
            self._stated[key] = Statement(
                figures={**known.figures, **stated.figures},
                pair_names=stated.pair_names or known.pair_names,
                pae=replace(stated.pae, path=path) if stated.pae else known.pae,
            )
            if stated.ranked_name:
                self._ranked[f"{folder}/{stated.ranked_name}"] = f"relaxed_{stated.prediction}"

    def about(self, path: str, name: str, own: Statement) -> Statement | None:
        """Add to a model's `own` statement; None if its name and folder are no predictor's."""
        folder = _home(path)
        name = self._ranked.get(f"{folder}/{name}", name)
        for predictor, named in possible_predictors(name):
            prediction = f"{folder}/{named.prediction}"
            stated = self._stated.get((predictor.name, prediction))
            is_sample = name.endswith("model") and predictor.name == ALPHAFOLD_3
            is_sample = is_sample and bool(_SAMPLE.fullmatch(folder.rpartition("/")[2]))
            if stated or is_sample or not predictor.needs_side_file:
                stated = stated or Statement()
                exact = self._stated.get((predictor.name, f"{folder}/{_RANKING_SCORES}"), stated)
                return replace(
                    own,
                    predictor=predictor.name,
                    prediction=f"{predictor.name} {prediction}",
                    job=named.job,
                    is_unfinished=named.is_unfinished,
                    figures={**stated.figures, **exact.figures},
                    pair_names=stated.pair_names,
                    pae=stated.pae,
                )
        return None


def _home(path: str) -> str:
    """Return a file's folder, spelt so that `models/` and `confidence/` beside it are one place."""
    folders = os.path.abspath(path).split(os.sep)[:-1]  # noqa: PTH100, PTH206 - Path is slower.
    return "/".join("models" if name.lower() in _TWINS else name for name in folders)
