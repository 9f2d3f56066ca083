"""Confidence files as tables of numbers: JSON, .npz and .npy. Nothing is unpickled."""

import csv
import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from foldgauge_ingest import limits
from foldgauge_schemas.errors import InputError

MISSING = -1.0
"""Stands for a pair of chains with no ipTM. NaN would make a statement differ from itself."""
_MALFORMED = (ValueError, TypeError, LookupError, OSError, EOFError, RuntimeError, MemoryError)


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Turn whatever a malformed confidence file raises into InputError."""
    try:
        yield
    except (*_MALFORMED, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(str(error)) from None


def read_document(data: bytes) -> Mapping[str, Any]:
    """Return a file's values by name. They are unpacked only when they are asked for."""
    if data.startswith(b"\x93NUMPY"):
        return {"pae": np.load(io.BytesIO(data), allow_pickle=False)}
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_FILE_BYTES:
                raise InputError(f"it unpacks past the limit of {limits.MAX_FILE_BYTES >> 20} MiB.")
        arrays: Mapping[str, Any] = np.load(io.BytesIO(data), allow_pickle=False)
        return arrays
    import simdjson

    if b"N" in data or b"I" in data:  # Python writes these, though they are not JSON.
        data = data.replace(b"-Infinity", b"null").replace(b"Infinity", b"null")
        data = data.replace(b"NaN", b"null")
    try:
        document: Any = simdjson.Parser().parse(data)
    except ValueError:  # simdjson's own words call it fatal, though the model is still scored.
        raise InputError("it is not valid JSON, and may have been cut short.") from None
    if isinstance(document, simdjson.Array) and len(document):  # As AlphaFold 2 wraps its PAE.
        document = document[0]
    return document if isinstance(document, simdjson.Object) else {}


def numbers(value: Any) -> np.ndarray:
    """Return a number, or nested lists of them, as a flat array. All must be finite."""
    if hasattr(value, "as_buffer"):
        value = np.frombuffer(value.as_buffer(of_type="d"))
    flat = np.asarray(value, dtype=np.float64).ravel()
    if not flat.size or not np.isfinite(flat).all():
        raise ValueError("a value is not a number")
    return flat


def square(flat: np.ndarray) -> np.ndarray:
    """Return the matrix whose rows are laid end to end in `flat`."""
    side = math.isqrt(flat.size)
    if side * side != flat.size:
        raise ValueError("a table of pairs is not square")
    return flat.reshape(side, side)


def chain_pairs(value: Any) -> tuple[list[float], list[str]]:
    """Return a table of pairs of chains, flat, with the chains' names if it gives them.

    It is nested lists, nested objects with the chains' places as keys, or has keys like "(A, B)".
    """
    names: list[str] = []
    if hasattr(value, "as_dict"):
        given = value.as_dict()
        if all(map(str.isdigit, given)):
            value = [
                [given[a].get(b) for b in sorted(given, key=int)] for a in sorted(given, key=int)
            ]
        else:
            pairs = {tuple(re.findall(r"\w+", key)): iptm for key, iptm in given.items()}
            names = sorted({name for pair in pairs for name in pair})[: limits.MAX_COMPLEX_CHAINS]
            value = [[pairs.get((a, b), pairs.get((b, a))) for b in names] for a in names]
    table = np.array(value.as_list() if hasattr(value, "as_list") else value, dtype=np.float64)
    return np.nan_to_num(square(table.ravel()), nan=MISSING).ravel().tolist(), names
