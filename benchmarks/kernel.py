"""The pair kernel beside the TMscore program, and lDDT beside biotite's."""

import statistics
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, cpu_seconds, sample_pairs, tmscore_seconds
from foldgauge.geometry.lddt import LddtReference
from foldgauge.geometry.pair_search import search_pairs
from foldgauge_schemas.records import Structure, shape_key
from foldgauge_schemas.residues import ATOM_NAMES, residue_types
from training.families import unpacked
from training.targets import read_targets

POOLS = {72: "T0953s1", 166: "T0644", 276: "T0951", 462: "T0873-D1"}
PAIRS = 100


def measure() -> Iterator[Row]:
    rows = [_pair_row(length, target) for length, target in POOLS.items()]
    yield from rows
    ours = statistics.geometric_mean(row.ours for row in rows)
    theirs = statistics.geometric_mean(row.theirs or 0 for row in rows)
    yield Row("one pair, geometric mean", ours, "ms", "TMscore", theirs)
    yield from _lddt_rows()


def _pair_row(length: int, target: str) -> Row:
    """Time the very pairs that the program gets."""
    folder = unpacked("pools") / target
    (pool,) = read_targets(folder)
    trace_of = {item.parts[-1]: s.ca for item, s in zip(pool.items, pool.structures, strict=True)}
    by_key = dict(sorted({shape_key(ca): ca for ca in trace_of.values()}.items()))
    pairs = sample_pairs(folder / "models", PAIRS)
    wanted = np.array([[shape_key(trace_of[file.name]) for file in pair] for pair in pairs])
    keys, ca = np.array(list(by_key)), np.array(list(by_key.values()))
    # A pair drawn twice, in either order, is searched once, so only distinct pairs are counted.
    searched = len(np.unique(np.sort(wanted, axis=1), axis=0))
    ours = cpu_seconds(lambda: search_pairs(keys, ca, wanted), repeats=10) / searched
    theirs = tmscore_seconds(folder / "models", PAIRS)
    return Row(f"one pair, {length} residues", 1e3 * ours, "ms", "TMscore", 1e3 * theirs)


def _lddt_rows() -> Iterator[Row]:
    import biotite.structure

    (pool,) = read_targets(unpacked("pools") / "T0644")
    native, model = pool.native, pool.structures[0]
    assert native is not None
    both = np.isfinite(native.atoms[:, :, 0] + model.atoms[:, :, 0])
    residues, slots = np.nonzero(both)

    def atom_array(structure: Structure) -> biotite.structure.AtomArray:
        atoms = biotite.structure.AtomArray(len(residues))
        atoms.coord, atoms.res_id = structure.atoms[both], residues
        atoms.atom_name = np.array(ATOM_NAMES)[residue_types(native.sequence)[residues], slots]
        return atoms

    reference, subject = atom_array(native), atom_array(model)
    theirs = 1e3 * cpu_seconds(lambda: biotite.structure.lddt(reference, subject))
    prepared = LddtReference(native)
    ours = 1e3 * cpu_seconds(lambda: prepared.score(model))
    yield Row("lDDT of a model in a pool", ours, "ms", "biotite", theirs)
    ours = 1e3 * cpu_seconds(lambda: LddtReference(native).score(model))
    yield Row("lDDT of one model, native prepared anew", ours, "ms", "biotite", theirs)
