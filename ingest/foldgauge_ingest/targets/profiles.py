"""A user's profile: a PSI-BLAST PSSM, or an alignment as aln, A2M, A3M or aligned FASTA."""

import re
import string

import numpy as np

from foldgauge_schemas.errors import InputError
from foldgauge_schemas.residues import AMINO_ACIDS, UNKNOWN, residue_types

# Robinson and Robinson (1991), as in BLAST; per thousand, in the order of AMINO_ACIDS.
BACKGROUND = (
    np.array([78, 51, 45, 54, 19, 43, 63, 74, 22, 51, 90, 57, 22, 39, 52, 71, 59, 13, 32, 65]) / 1e3
)
_PSEUDOCOUNT = 1.0
_INSERTIONS = str.maketrans("", "", string.ascii_lowercase + ".")
_ANNOTATIONS = ("ss_pred", "ss_conf", "ss_dssp", "sa_dssp")  # HH-suite's rows that are no sequence
_PSSM_ROW = re.compile(r"\s*\d+\s+([A-Za-z*])\s+(-?\d.*)")


def read_profile(text: str, sequence: str) -> np.ndarray:
    """Return the frequency of each amino acid at each position of `sequence`, shape (L, 20).

    The profile's query may be the sequence, hold it, or be one part of it.

    Raises
    ------
    InputError
        If the text is no profile, or is one of another protein.
    """
    lines = [line for line in text.replace("\0", "").lstrip("\ufeff").splitlines() if line.strip()]
    if any(_PSSM_ROW.fullmatch(line) for line in lines[:10]):
        query, frequencies = _read_pssm(lines)
    else:
        query, frequencies = _read_alignment(lines, sequence)

    if (start := query.find(sequence)) >= 0:
        return frequencies[start : start + len(sequence)].astype(np.float32)
    if not _is_query(query, sequence):
        raise InputError(
            f"the profile is of another sequence ({len(query)} residues, {query[:20]}...) than the "
            f"target ({len(sequence)} residues, {sequence[:20]}...). Build it from the target's."
        )
    profile = _frequencies(residue_types(sequence)[None])
    start = max(sequence.find(query), 0)
    profile[start : start + len(query)] = frequencies
    return profile.astype(np.float32)


def _is_query(query: str, sequence: str) -> bool:
    if sequence in query or (len(query) >= 10 and query in sequence):
        return True
    pairs = zip(query, sequence, strict=True)
    return len(query) == len(sequence) and all(a == b or "X" in (a, b) for a, b in pairs)


def _read_pssm(lines: list[str]) -> tuple[str, np.ndarray]:
    headers = (line.upper().split()[:UNKNOWN] for line in lines)
    order = next((h for h in headers if sorted(h) == sorted(AMINO_ACIDS)), list(AMINO_ACIDS))
    query: list[str] = []
    scores = []
    for row in filter(None, map(_PSSM_ROW.fullmatch, lines)):
        # Columns are three characters wide, so a score of -10 touches the one before it.
        numbers = re.findall(r"-?\d+(?:\.\d+)?", row[2])[:UNKNOWN]
        if len(numbers) < UNKNOWN:
            raise InputError(f"row {len(query) + 1} of the PSSM has fewer than 20 scores.")
        query.append(row[1].upper())
        scores.append([float(numbers[order.index(letter)]) for letter in AMINO_ACIDS])
    odds = BACKGROUND * 2 ** (np.clip(scores, -40, 40) / 2)  # The scores are in half bits.
    return "".join(query), odds / odds.sum(axis=1, keepdims=True)


def _read_alignment(lines: list[str], sequence: str) -> tuple[str, np.ndarray]:
    rows = _rows([line.strip() for line in lines if not line.lstrip().startswith(("#", ";"))])
    if not rows:
        raise InputError("the profile is empty.")
    if not all(re.fullmatch(r"[A-Za-z.\-]+", row) for row in rows):
        raise InputError("this is neither a PSSM nor an alignment in aln, A3M or FASTA format.")
    if len(set(map(len, rows))) > 1:
        rows = [row.translate(_INSERTIONS) for row in rows]
    for number, row in enumerate(rows, start=1):
        if len(row) != len(rows[0]) or not row:
            raise InputError(
                f"the sequences are not aligned: number {number} has {len(row)} columns and the "
                f"first has {len(rows[0])}."
            )
    rows = [row.upper().replace(".", "-") for row in rows]
    whole = (row for row in rows if row.replace("-", "") == sequence)
    query = next(whole, rows[0])
    columns = [column for column, letter in enumerate(query) if letter != "-"]
    if not columns:
        raise InputError("the first sequence of the alignment has only gaps.")
    types = np.array([residue_types(row)[columns].astype(np.int8) for row in rows])
    return query.replace("-", ""), _frequencies(types)


def _rows(lines: list[str]) -> list[str]:
    if any(line.startswith(">") for line in lines):
        records = [record.partition("\n") for record in "\n".join(["", *lines]).split("\n>")[1:]]
        lines = [letters for title, _, letters in records if not title.startswith(_ANNOTATIONS)]
    return [row for line in lines if (row := "".join(line.split()).rstrip("*"))]


def _frequencies(types: np.ndarray) -> np.ndarray:
    """Count rows of residue types with the weights of Henikoff and Henikoff (1994)."""
    weights, variety = np.zeros(len(types)), []
    for column in types.T:
        counts = np.bincount(column, minlength=UNKNOWN + 1)[:UNKNOWN]
        variety.append(max(int(np.count_nonzero(counts)), 1))
        weights += np.append(1 / (variety[-1] * np.maximum(counts, 1)), 0)[column]
    # The mean number of different letters in a column stands for the independent sequences.
    weights *= 4 * np.mean(variety) / max(weights.sum(), 1e-9)
    totals = np.array([np.bincount(c, weights, UNKNOWN + 1)[:UNKNOWN] for c in types.T])
    totals += _PSEUDOCOUNT * BACKGROUND
    frequencies: np.ndarray = totals / totals.sum(axis=1, keepdims=True)
    return frequencies
