"""The experimental chains that everything is trained on, and their split by family."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from foldgauge.fitted import load_weights
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import ATOM_NAMES, CA, LETTERS, RESIDUE_NAMES, SLOTS
from training.homology import resembling_test_targets

SEED = 2014
VALIDATION_SHARE = 0.1
ROOT = Path(__file__).parents[1]
WEIGHTS = ROOT / "platform" / "foldgauge" / "weights"
CACHE = ROOT / "build" / "training"


@dataclass(frozen=True, eq=False)
class TrainingChain:
    """One experimental chain. Its sequence holds only the residues that were seen.

    Attributes
    ----------
    name : str
        PDB entry and chain, such as ``1a04_A``.
    breaks : int
        Places where rows that follow each other are not bonded.
    representative : bool
        Whether it is in the set of at most 40% identity.
    b_factors : ndarray, shape (L,)
        Of the CA atoms, in Å².
    """

    name: str
    family: int
    resolution: float
    breaks: int
    representative: bool
    structure: Structure
    b_factors: np.ndarray


def data_folder() -> Path:
    """Return the folder of test and training data."""
    folder = Path(os.environ.get("FOLDGAUGE_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "training").is_dir():
        raise InputError(f"{folder} has no training/ folder. Set FOLDGAUGE_TEST_DATA.")
    return folder


@functools.cache
def unfiltered_chains() -> tuple[TrainingChain, ...]:
    """Return every chain of the data folder, those that must not be trained on included."""
    slots = pl.DataFrame(
        [
            (residue, atom, letter, slot)
            for residue, letter, names in zip(RESIDUE_NAMES, LETTERS, ATOM_NAMES, strict=True)
            for slot, atom in enumerate(names)
            if atom
        ],
        schema=["resname", "atom", "letter", "slot"],
        orient="row",
    )
    table = (
        pl.scan_parquet(data_folder() / "training" / "chains.parquet")
        .join(slots.lazy(), on=["resname", "atom"], maintain_order="left")
        .with_columns(row=pl.struct("entry", "chain", "resnum", "icode").rle_id())
        .collect()
    )
    rows = table["row"].to_numpy()
    atoms = np.full((rows[-1] + 1, SLOTS, 3), np.nan, dtype=np.float32)
    atoms[rows, table["slot"].to_numpy()] = table.select("x", "y", "z").to_numpy() / 1000
    residues = (
        table.filter(pl.col("slot") == CA)
        .group_by("entry", "chain", maintain_order=True)
        .agg("row", "b_x10", letters=pl.col("letter").str.join())
        .join(_index(), on=["entry", "chain"], maintain_order="left")
    )
    return tuple(
        TrainingChain(
            name=chain["name"],
            family=chain["family"],
            resolution=chain["resolution"],
            breaks=chain["breaks"],
            representative=chain["nr_level"] <= 40,
            structure=Structure(chain["letters"], atoms[chain["row"]]),
            b_factors=np.array(chain["b_x10"], dtype=np.float32) / 10,
        )
        for chain in residues.iter_rows(named=True)
    )


@functools.cache
def usable_chains() -> tuple[TrainingChain, ...]:
    """Return the soluble chains whose family resembles no CASP target and no test protein."""
    index = _index()
    overlap = pl.read_csv(data_folder() / "training" / "casp_overlap.tsv", separator="\t")
    sequences = dict(index.select("name", "sequence").iter_rows())
    seen = resembling_test_targets(sequences, data_folder(), CACHE)
    seen |= set(overlap.filter(pl.col("set") == "chains")["id"])
    kept = index.filter(~pl.col("name").is_in(seen).any().over("family"), ~pl.col("membrane_entry"))
    names = set(kept["name"])
    return tuple(chain for chain in unfiltered_chains() if chain.name in names)


def training_chains() -> list[TrainingChain]:
    """Return the usable chains of at most 40% identity: the ones to train on."""
    return [chain for chain in usable_chains() if chain.representative]


def relatives(chain: TrainingChain) -> list[TrainingChain]:
    """Return the other usable chains of this chain's family."""
    return [c for c in usable_chains() if c.family == chain.family and c.name != chain.name]


def split_by_family() -> tuple[list[TrainingChain], list[TrainingChain]]:
    """Return `training_chains` as (training, validation), with no family in both."""
    chains = training_chains()
    families = np.random.default_rng(SEED).permutation(sorted({c.family for c in chains}))
    held_out = set(families[: round(VALIDATION_SHARE * len(families))].tolist())
    return (
        [chain for chain in chains if chain.family not in held_out],
        [chain for chain in chains if chain.family in held_out],
    )


def save_weights(name: str, arrays: Mapping[str, np.ndarray], folder: Path = WEIGHTS) -> None:
    """Write a file of weights, which this process then loads anew."""
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{name}.partial"
    with partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
    partial.replace(folder / f"{name}.npz")
    load_weights.cache_clear()


@functools.cache
def _index() -> pl.DataFrame:
    path = data_folder() / "training" / "chains_index.tsv"
    index = pl.read_csv(path, separator="\t", infer_schema_length=None)
    return index.with_columns(name=pl.concat_str("entry", "chain", separator="_"))
