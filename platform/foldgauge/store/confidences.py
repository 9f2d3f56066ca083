"""Predictors' confidence into and out of the store.

A PAE has L² values and each publish copies the store. So it keeps what the built-in methods take
from the matrix, and the place of its file for any method that wants more.
"""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.methods.features.pae import pae_summary
from foldgauge.store.by_target import PLACE, of_targets
from foldgauge.store.coordinates import load_targets
from foldgauge.store.staleness import digest, pae_key
from foldgauge_ingest.confidence.aligned_errors import AlignedErrors
from foldgauge_ingest.confidence.statements import PaeFile
from foldgauge_ingest.files.sources import file_on_disk
from foldgauge_ingest.targets.loaded_target import LoadedTarget
from foldgauge_ingest.targets.paired import Paired
from foldgauge_ingest.targets.target_files import TargetKey
from foldgauge_schemas.columns import array_column, column_arrays
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import CONFIDENCE_FIGURES, Confidence, Target
from foldgauge_schemas.store import fetch_frame

log = logging.getLogger("foldgauge")
_PLAIN = {"predictor": pl.String} | dict.fromkeys(CONFIDENCE_FIGURES, pl.Float64)
_ARRAYS = ("plddts", "own_errors", "cb_plddts", "chain_pair_iptm", "pae_summary")


def confidence_rows(
    connection: DuckDBPyConnection, targets: Mapping[TargetKey, LoadedTarget]
) -> pl.DataFrame:
    """Return the rows of the table `confidences` for the models of which anything is known."""
    stored = fetch_frame(
        connection, f"FROM confidences WHERE {of_targets(targets)} AND pae_summary IS NOT NULL"
    )
    summaries = defaultdict[TargetKey, dict[str, np.ndarray]](dict)
    for (dataset, name, of_pae), summary in zip(
        stored.select(*PLACE, "pae_key").rows(), column_arrays(stored["pae_summary"]), strict=True
    ):
        summaries[dataset, name][of_pae] = summary
    places, owns, keys = [], [], []
    for target, loaded in targets.items():
        for name, own, key in _summarised(loaded, summaries[target]):
            places.append((*target, name))
            owns.append(own)
            keys.append(key)
    errors = [own.pae if isinstance(own.pae, AlignedErrors) else None for own in owns]
    return pl.DataFrame(
        [
            *pl.DataFrame(places, PLACE | {"model": pl.String}, orient="row"),
            *(pl.Series(c, [getattr(own, c) for own in owns], kind) for c, kind in _PLAIN.items()),
            *(array_column([_flat(getattr(own, c)) for own in owns]).alias(c) for c in _ARRAYS),
            pl.Series("pae_key", keys, pl.String),
            pl.Series(
                "pae_file", [json.dumps(vars(e.file)) if e else None for e in errors], pl.String
            ),
            array_column([e.tokens if e else None for e in errors], np.int32).alias("pae_tokens"),
            pl.Series("content_key", list(map(_content_key, owns, keys)), pl.String),
        ]
    )


def _summarised(
    loaded: LoadedTarget, summaries: Mapping[str, np.ndarray]
) -> Iterator[tuple[str, Confidence, str | None]]:
    """Yield each model's name, its confidence with the PAE's summary, and the key of that."""
    lost = []
    for name, item, model, own in zip(
        loaded.names, loaded.items, loaded.paired, loaded.confidences, strict=True
    ):
        if all(getattr(own, column) is None for column in _PLAIN):
            continue
        pae = own.pae if isinstance(own.pae, AlignedErrors) else None
        key = _pae_key(pae, model, item.structure) if pae else None
        if key and model.chains:
            try:
                summary = summaries[key] if key in summaries else pae_summary(model.as_model(), own)
                own = replace(own, pae_summary=summary)
            except InputError as error:
                own, key = replace(own, pae=None), None
                lost.append(error)
        yield name, own, key
    if lost:
        log.warning("%d model(s) of %s have no PAE now: %s", len(lost), loaded.name, lost[0])


def _flat(values: np.ndarray | None) -> np.ndarray | None:
    return None if values is None else values.ravel()


def _pae_key(errors: AlignedErrors, model: Paired, structure: str | None) -> str:
    """The key outlasts a change in the target's length."""
    in_slots = [errors.tokens[slot.rows] for slot in model.chains] or [errors.tokens]
    return pae_key(errors.file.digest, structure, [own[own >= 0].tobytes() for own in in_slots])


def _content_key(own: Confidence, of_pae: str | None) -> str:
    arrays = [None if (a := getattr(own, column)) is None else a.tobytes() for column in _ARRAYS]
    return digest(*(getattr(own, column) for column in _PLAIN), *arrays, of_pae)


def confidences_by_target(
    connection: DuckDBPyConnection, targets: Mapping[TargetKey, Target]
) -> dict[TargetKey, dict[str, Confidence]]:
    """Return the confidence of each of the targets' models that has any."""
    rows = fetch_frame(connection, f"FROM confidences WHERE {of_targets(targets)}")
    found: dict[TargetKey, dict[str, Confidence]] = {key: {} for key in targets}
    for (dataset, target, model, text), own, tokens, *arrays in zip(
        rows.select(*PLACE, "model", "pae_file").rows(),
        rows.select(list(_PLAIN)).to_dicts(),
        *(column_arrays(rows[column]) for column in ("pae_tokens", *_ARRAYS)),
        strict=True,
    ):
        slots = len(targets[dataset, target].chains)
        shapes = {"chain_pair_iptm": (slots, slots), "pae_summary": (-1, slots, slots)}
        for column, values in zip(_ARRAYS, arrays, strict=True):
            own[column] = values.reshape(shapes.get(column, -1)) if len(values) else None
        if text and file_on_disk((file := PaeFile(**json.loads(text))).path):
            own["pae"] = AlignedErrors(file, tokens)
        found[dataset, target][model] = Confidence(**own)
    return found


def load_confidences(
    connection: DuckDBPyConnection, dataset: str, target: str
) -> dict[str, Confidence]:
    """As `confidences_by_target`, for one."""
    key = dataset, target
    return confidences_by_target(connection, load_targets(connection, [key]))[key]
