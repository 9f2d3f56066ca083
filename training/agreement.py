"""How well the structure features and potentials agree with their references.

``python -m training.agreement`` prints the figures of docs/potentials.md.
"""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from foldgauge.geometry.accessibility import accessible_areas
from foldgauge.geometry.backbone import backbone_from_trace
from foldgauge.geometry.dssp import MISSING, assign_secondary_structure
from foldgauge.geometry.frames import dihedrals, lengths
from foldgauge.geometry.neighbours import find_neighbours
from foldgauge.geometry.side_chains import place_side_chains, repack
from foldgauge.geometry.superposition import superpose
from foldgauge.methods.base import Model
from foldgauge.methods.features.energies import energy_estimate
from foldgauge_ingest.targets.pools import read_pool
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CA, CB, C, N, O
from training.data import (
    SEED,
    TrainingChain,
    data_folder,
    relatives,
    split_by_family,
    unfiltered_chains,
)
from training.decoys import KINDS, make_decoy

ORIGINALS = {
    "dope": "DOPE",
    "rwplus": "RWplus",
    "opus-psp": "OPUS-PSP",
    "rf-cb-srs-od": "RF_CB_SRS_OD",
}


def with_mkdssp() -> dict[str, float]:
    """Compare states and areas with mkdssp's stored output."""
    structures = {chain.name: chain.structure for chain in unfiltered_chains()}
    reference = pl.read_parquet(data_folder() / "reference" / "dssp.parquet")
    letters, areas = "", []
    for entry, chain in reference.select("entry", "chain").iter_rows():
        structure = structures[f"{entry}_{chain}"]
        dssp = assign_secondary_structure(structure)
        letters += dssp.letters.replace(" ", "")
        areas.append(
            accessible_areas(find_neighbours(structure.atoms)).sum(axis=1)[dssp.states != MISSING]
        )
    ours, theirs = np.concatenate(areas), np.concatenate(reference["acc"].to_list())
    same = [a == b for a, b in zip(letters, "".join(reference["dssp8"]), strict=True)]
    return {
        "residues": len(same),
        "same state": float(np.mean(same)),
        "area r": np.corrcoef(ours, theirs)[0, 1],
        "area error": abs(ours - theirs).mean(),
    }


def with_crystals(
    build: Callable[[Structure], Structure], crystals: Sequence[Structure]
) -> dict[str, float]:
    """Compare what `build` makes of each crystal structure with the structure itself."""
    both = [
        np.concatenate([s.atoms for s in group]) for group in (crystals, [*map(build, crystals)])
    ]
    turn = np.subtract(
        *(dihedrals(*atoms[:, [N, CA, CB, CB + 1]].swapaxes(0, 1)) for atoms in both)
    )
    return {
        "chi1 within 40°": (np.cos(turn[~np.isnan(turn)]) > np.cos(np.radians(40))).mean(),
        "N, C and O RMSD": np.sqrt(np.nanmean(lengths(both[0] - both[1])[:, [N, C, O]] ** 2)),
    }


def with_original_potentials() -> dict[str, float]:
    """Correlate our energies with the original programs' on the whole models of T0865."""
    folder = data_folder() / "download_area" / "CASP12" / "server_predictions"
    pool = read_pool([folder / "T0865.stage2.3D.srv.tar.gz"])
    table = pl.read_csv(data_folder() / "scores" / "casp12_methods.csv").filter(target="T0865")
    originals = table.rows_by_key("model", named=True, unique=True)
    models = [
        Model(target=pool.target, name=name, structure=structure)
        for name, structure in zip(pool.names, pool.structures, strict=True)
        if name in originals and structure.present.all()
    ]
    figures: dict[str, float] = {"models": len(models)}
    for name, column in ORIGINALS.items():
        ours = np.array([energy_estimate(model, name).raw_score for model in models], dtype=float)
        figures[name] = np.corrcoef(-ours, [originals[m.name][column] for m in models])[0, 1]
    return figures


def decoy_quality(chains: Sequence[TrainingChain], kind: str) -> np.ndarray:
    """Return the GDT-TS of one decoy of each chain."""
    rng = np.random.default_rng(SEED)
    return np.array(
        [superpose(make_decoy(c, rng, kind).structure.ca, c.structure.ca).gdt_ts for c in chains]
    )


def main() -> None:
    """Print every comparison. Building and decoys are judged on the validation families."""
    chains = split_by_family()[1]
    crystals = [chain.structure for chain in chains]
    related = [chain for chain in chains if relatives(chain)]
    sections = {
        "mkdssp": with_mkdssp(),
        "likeliest rotamers": with_crystals(place_side_chains, crystals),
        "repacked": with_crystals(repack, crystals),
        "from CA alone": with_crystals(lambda s: repack(backbone_from_trace(s)), crystals),
        "original potentials": with_original_potentials(),
    }
    for kind in KINDS:
        cuts = np.percentile(
            decoy_quality(related if kind == "relative" else chains, kind), [5, 50, 95]
        )
        sections[f"GDT-TS of {kind} decoys"] = dict(zip(("5%", "median", "95%"), cuts, strict=True))
    for title, figures in sections.items():
        print(
            f"{title}: " + ", ".join(f"{key} {round(float(v), 4):g}" for key, v in figures.items())
        )


if __name__ == "__main__":
    main()
