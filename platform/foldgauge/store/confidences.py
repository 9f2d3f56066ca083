"""Predictors' confidence into and out of the store.

A PAE has L² values and each publish copies the store. So it keeps what the built-in methods take
from the matrix, and the place of its file for any method that wants more.
"""

import json
import logging
from dataclasses import replace

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.methods.features.pae import pae_summary
from foldgauge.store.coordinates import load_target
from foldgauge.store.staleness import digest, pae_key
from foldgauge_ingest.confidence.aligned_errors import AlignedErrors
from foldgauge_ingest.confidence.statements import PaeFile
from foldgauge_ingest.files.sources import file_on_disk
from foldgauge_ingest.targets.loaded_target import LoadedTarget
from foldgauge_ingest.targets.paired import Paired
from foldgauge_schemas.columns import array_column, column_arrays
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import CONFIDENCE_FIGURES, Confidence
from foldgauge_schemas.store import fetch_frame

log = logging.getLogger("foldgauge")
_PLAIN = {"predictor": pl.String} | dict.fromkeys(CONFIDENCE_FIGURES, pl.Float64)
_ARRAYS = ("plddts", "own_errors", "cb_plddts", "chain_pair_iptm", "pae_summary")
_OF_TARGET = "FROM confidences WHERE dataset = ? AND target = ?"


def confidence_rows(
    connection: DuckDBPyConnection, dataset: str, loaded: LoadedTarget
) -> pl.DataFrame:
    """Return the rows of the table `confidences` for the models of which anything is known."""
    query = f"SELECT pae_key, pae_summary {_OF_TARGET} AND pae_summary IS NOT NULL"
    stored = fetch_frame(connection, query, dataset, loaded.name)
    summaries = dict(zip(stored["pae_key"], column_arrays(stored["pae_summary"]), strict=True))
    known, keys, lost = {}, [], []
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
        known[name] = own
        keys.append(key)
    if lost:
        log.warning("%d model(s) of %s have no PAE now: %s", len(lost), loaded.name, lost[0])

    owns = list(known.values())
    errors = [own.pae if isinstance(own.pae, AlignedErrors) else None for own in owns]
    return pl.DataFrame(
        [
            pl.Series("model", list(known), pl.String),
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


def _flat(values: np.ndarray | None) -> np.ndarray | None:
    return None if values is None else values.ravel()


def _pae_key(errors: AlignedErrors, model: Paired, structure: str | None) -> str:
    """The key outlasts a change in the target's length."""
    in_slots = [errors.tokens[slot.rows] for slot in model.chains] or [errors.tokens]
    return pae_key(errors.file.digest, structure, [own[own >= 0].tobytes() for own in in_slots])


def _content_key(own: Confidence, of_pae: str | None) -> str:
    arrays = [None if (a := getattr(own, column)) is None else a.tobytes() for column in _ARRAYS]
    return digest(*(getattr(own, column) for column in _PLAIN), *arrays, of_pae)


def load_confidences(
    connection: DuckDBPyConnection, dataset: str, target: str
) -> dict[str, Confidence]:
    """Return the confidence of each of a target's models that has any."""
    rows = fetch_frame(connection, _OF_TARGET, dataset, target)
    slots = len(load_target(connection, dataset, target).chains) if rows.height else 0
    shapes = {"chain_pair_iptm": (slots, slots), "pae_summary": (-1, slots, slots)}
    fields = rows.select(list(_PLAIN)).to_dicts()
    for column in _ARRAYS:
        for own, values in zip(fields, column_arrays(rows[column]), strict=True):
            own[column] = values.reshape(shapes.get(column, -1)) if len(values) else None
    tokens = column_arrays(rows["pae_tokens"])
    for own, text, own_tokens in zip(fields, rows["pae_file"], tokens, strict=True):
        if text and file_on_disk((file := PaeFile(**json.loads(text))).path):
            own["pae"] = AlignedErrors(file, own_tokens)
    return {name: Confidence(**own) for name, own in zip(rows["model"], fields, strict=True)}
