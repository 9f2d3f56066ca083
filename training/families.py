"""The real targets by family: a quarter set aside for testing, and the rest in folds."""

import functools
import tarfile
from dataclasses import dataclass
from pathlib import Path

import gemmi
import numpy as np
import polars as pl

from foldgauge.methods.features.training_record import without_tag
from training.data import CACHE, SEED, data_folder
from training.homology import resemble

CASP = "casp_pools"
FOLDS = 4


@dataclass(frozen=True)
class Source:
    """A target's folder. `kind` is its set, and `fold` is None if its family is set aside."""

    kind: str
    folder: Path
    family: str
    fold: int | None


def unpacked(name: str) -> Path:
    """Return the folder that holds the data's ``<name>.tar.xz``."""
    if not (CACHE / name).exists():
        scratch = CACHE / f"unpacking-{name}"
        with tarfile.open(data_folder() / f"{name}.tar.xz") as archive:
            archive.extractall(scratch, filter="data")
        (scratch / name if (scratch / name).is_dir() else scratch).rename(CACHE / name)
    return CACHE / name


@functools.cache
def modern_table(name: str) -> pl.DataFrame:
    """Return the table of the modern targets, `index`, or that of their `models`."""
    path = unpacked("modern") / f"{name}.tsv"
    return pl.read_csv(path, separator="\t", infer_schema_length=None)


@functools.cache
def sources() -> list[Source]:
    """Return the 20 CASP pools, which are never set aside, and the modern targets."""
    index, pools = modern_table("index"), sorted(unpacked("pools").iterdir())
    families = np.random.default_rng(SEED).permutation(sorted(set(index["family"]))).tolist()
    kept = families[round(len(families) / 4) :]
    # The domains of one CASP target are one family.
    proteins = sorted({_protein(pool) for pool in pools})
    fold_of = {family: k % FOLDS for group in (kept, proteins) for k, family in enumerate(group)}
    folders = [unpacked("modern") / kind / name for kind, name in index["set", "target"].rows()]
    joined = {
        family: _protein(pool)
        for pool in pools
        for folder, family in zip(folders, index["family"], strict=True)
        if resemble(_sequence(pool), _sequence(folder))
    }
    members = [(CASP, pool, _protein(pool)) for pool in pools]
    members += [
        (folder.parent.name, folder, joined.get(family, family))
        for folder, family in zip(folders, index["family"], strict=True)
    ]
    return [Source(kind, path, str(family), fold_of.get(family)) for kind, path, family in members]


def resembles_set_aside(sequence: str) -> bool:
    """Say whether a sequence aligns with that of a target that is set aside."""
    return any(resemble(sequence, _sequence(s.folder)) for s in sources() if s.fold is None)


def _protein(pool: Path) -> str:
    return pool.name.partition("-")[0]


@functools.cache
def _sequence(folder: Path) -> str:
    """Return a target's sequence without a purification tag, which unrelated proteins share."""
    if (fasta := folder / "sequence.fasta").exists():
        letters = gemmi.read_pir_or_fasta(fasta.read_text())[0].seq
    else:
        chain = gemmi.read_structure(str(folder / "native.pdb"))[0][0]
        letters = gemmi.one_letter_code([r.name for r in chain if r.get_ca()]).upper()
    return without_tag(letters)
