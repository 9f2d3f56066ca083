"""Which training chains resemble the proteins that accuracy is reported on."""

import functools
import hashlib
import tarfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

import gemmi
import numpy as np

from foldgauge.geometry.jit import kernel
from foldgauge_schemas.residues import LETTERS, residue_types

TEST_ARCHIVES = ("pools.tar.xz", "decoys.tar.xz")
GAP_OPEN, GAP_EXTEND = 12, 1
# With BLOSUM62 and these gap costs, chance gives this score once in about 30 searches of the
# training set (Karlin and Altschul, 1990).
HOMOLOGY_SCORE = 70


def resembling_test_targets(sequences: Mapping[str, str], data: Path, cache: Path) -> set[str]:
    """Return the names of the `sequences` that align with a protein of the test archives."""
    archives = [data / name for name in TEST_ARCHIVES]
    inputs = (sequences, [path.stat().st_size for path in archives], HOMOLOGY_SCORE)
    kept = cache / f"homologues-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}.txt"
    if not kept.exists():
        targets = {sequence for path in archives for sequence in archive_sequences(path)}
        names = [
            name
            for name, sequence in sequences.items()
            if any(resemble(sequence, target) for target in targets)
        ]
        cache.mkdir(parents=True, exist_ok=True)
        kept.write_text("\n".join(names))
    return set(kept.read_text().split())


def resemble(first: str, second: str) -> bool:
    """Say whether two sequences align better than by chance."""
    profile = np.ascontiguousarray(blosum62()[:, residue_types(second)])
    return _local_score(residue_types(first), profile) >= HOMOLOGY_SCORE


def archive_sequences(archive: Path) -> set[str]:
    """Return the sequences of an archive's FASTA files and natives."""
    sequences = set()
    with tarfile.open(archive, "r|xz") as tar:
        for member in tar:
            path = PurePosixPath(member.name)
            wanted = path.suffix == ".fasta" or path.name == "native.pdb"
            if not wanted or (file := tar.extractfile(member)) is None:
                continue
            text = file.read().decode()
            if path.suffix == ".fasta":
                sequences |= {entry.seq for entry in gemmi.read_pir_or_fasta(text)}
                continue
            for chain in gemmi.read_pdb_string(text)[0]:
                names = [r.name for r in chain.first_conformer() if r.get_ca()]
                sequences.add(gemmi.one_letter_code(names).upper())
    return sequences - {""}


@functools.cache
def blosum62() -> np.ndarray:
    """Return the substitution scores, in the order of `LETTERS`."""
    from biotite.sequence.align import SubstitutionMatrix

    scores = SubstitutionMatrix.dict_from_db("BLOSUM62")
    return np.array([[scores[a, b] for b in LETTERS] for a in LETTERS], dtype=np.int64)


@kernel
def _local_score(types: np.ndarray, profile: np.ndarray) -> int:
    """Smith and Waterman's best local score, with affine gaps."""
    above = np.zeros(profile.shape[1], np.int64)
    gap_above = np.zeros(profile.shape[1], np.int64)
    best = 0
    for residue in types:
        diagonal = gap_left = 0
        for j in range(profile.shape[1]):
            gap_above[j] = max(gap_above[j] - GAP_EXTEND, above[j] - GAP_OPEN)
            score = max(0, diagonal + profile[residue, j], gap_above[j])
            diagonal = above[j]
            above[j] = max(score, gap_left)
            gap_left = max(gap_left - GAP_EXTEND, score - GAP_OPEN)
            best = max(best, score)
    return best
