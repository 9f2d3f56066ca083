import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from foldgauge.fitted import load_weights
from foldgauge.geometry.backbone import chain_from_torsions
from foldgauge.geometry.frames import dihedrals, local_frames
from foldgauge.geometry.neighbours import find_neighbours
from foldgauge.methods.base import CannotScore, Model
from foldgauge.methods.features.energies import POTENTIALS
from foldgauge.methods.features.potentials.atomic import TYPE_COUNT, atom_types, atomic_energies
from foldgauge.methods.features.potentials.groups import block_contacts
from foldgauge.methods.features.potentials.orientation import STEP, orientations
from foldgauge.methods.registry import built_in_methods
from foldgauge_schemas.records import Structure, Target
from foldgauge_schemas.residues import CA, CB, OXT
from training.agreement import with_original_potentials


def model_of(target, atoms):
    structure = Structure(target.sequence, np.array(atoms, dtype=np.float32))
    return Model(target=target, name="model", structure=structure)


def estimates(target, atoms):
    model = model_of(target, atoms)
    return [built_in_methods()[name].score(model) for name in POTENTIALS]


def scores(target, atoms):
    return np.array([estimate.score for estimate in estimates(target, atoms)])


@pytest.fixture(scope="module")
def pool(load_pool):
    return load_pool("T0861-D1")


def test_the_pair_sum_matches_plain_numpy(load_pool):
    structure = load_pool("T1006").native
    atoms = structure.atoms.copy()
    atoms[:, OXT] = np.nan
    found = find_neighbours(atoms)
    types, distances = atom_types(structure.sequence, found), cdist(found.points, found.points)
    rows = np.zeros((TYPE_COUNT, TYPE_COUNT), dtype=int)
    rows[np.triu_indices(TYPE_COUNT)] = np.arange(TYPE_COUNT * (TYPE_COUNT + 1) // 2)
    rows = np.maximum(rows, rows.T)[types[:, None], types]
    apart = abs(found.residues[:, None] - found.residues)

    def looked_up(name, offset=0):
        table = np.pad(load_weights("atomic_potentials")[name] * STEP, ((0, 0), (0, 3)))
        return table[rows, np.minimum(2 * distances, 31).astype(int) + offset]

    fraction = 2 * distances % 1
    dope = ((1 - fraction) * looked_up("dope") + fraction * looked_up("dope", 1)) * (apart > 1)
    plain = [dope, looked_up("dfire") * (apart > 0), looked_up("rw") * (apart > 0)]
    expected = [np.bincount(found.residues, e.sum(axis=1) / 2, len(atoms)) for e in plain]

    # In single precision, a distance on a bin's edge may fall on its other side.
    np.testing.assert_allclose(atomic_energies(structure.sequence, found), expected, atol=0.3)


def test_blocks_touch_in_the_residues_whose_atoms_do(load_pool):
    structure = load_pool("T1006").native
    found = find_neighbours(structure.atoms)
    side_chain = (found.slots >= CB) & (found.slots < OXT)
    a, b = np.nonzero((cdist(found.points, found.points) < 5) & (side_chain[:, None] | side_chain))
    expected = {
        (i, j) for i, j in zip(found.residues[a], found.residues[b], strict=True) if j > i + 1
    }

    contacts, _ = block_contacts(structure, found)

    assert set(zip(contacts.first, contacts.second, strict=True)) == expected


def test_orientations_match_plain_numpy_and_do_not_depend_on_the_order():
    origins, along, beside = np.random.default_rng(0).normal(size=(3, 200, 3))
    frames, first, second = (
        local_frames(origins, along, beside),
        np.arange(100),
        np.arange(100, 200),
    )
    line = origins[second] - origins[first]
    seen = np.einsum("nij,nj->ni", frames[first], line) / np.linalg.norm(line, axis=1)[:, None]
    twist = dihedrals(along[first], origins[first], origins[second], along[second])

    forth, back, quadrant = orientations(origins, frames, first, second)

    assert (forth == np.digitize(seen, np.sin(np.pi / 8) * np.array([-1, 1])) @ [1, 3, 9]).all()
    assert (quadrant == np.array([3, 2, 0, 1])[np.rint(twist / (np.pi / 2)).astype(int) % 4]).all()
    assert (orientations(origins, frames, second, first) == [back, forth, quadrant]).all()


def test_scores_follow_gdt_ts_on_the_twenty_pools(data, load_pool):
    truth = pl.read_csv(data / "reference" / "truth.csv")
    correlations = {}
    for (name,), rows in truth.group_by("target"):
        gdt_ts = dict(zip(rows["model"].str.strip_suffix(".pdb"), rows["gdt_ts"], strict=True))
        pool = load_pool(name)
        table = [
            [gdt_ts[n], *scores(pool.target, s.atoms)]
            for n, s in zip(pool.names, pool.structures, strict=True)
        ]
        assert not built_in_methods()["dope"].trained_on(pool.target.sequence)
        correlations[name] = np.corrcoef(np.transpose(table))[0, 1:]

    overall = dict(zip(POTENTIALS, np.mean([*correlations.values()], axis=0), strict=True))
    domains = [r for name, r in correlations.items() if "-D" in name and name != "T0759-D1"]
    assert (len(correlations), len(domains)) == (20, 13)
    assert min(overall.values()) > 0.5
    # What the DFIRE2 and RWplus programs reach.
    assert min(overall["dope"], overall["dfire2"]) > 0.53
    assert np.mean(domains, axis=0)[list(POTENTIALS).index("rwplus")] > 0.625


def test_energies_follow_the_original_programs(data):
    figures = with_original_potentials()

    assert figures.pop("models") > 100
    # A little under what docs/potentials.md reports.
    floors = {"dope": 0.82, "rwplus": 0.94, "opus-psp": 0.72, "rf-cb-srs-od": 0.47}
    assert all(figures[name] > floor for name, floor in floors.items()), figures


def test_energies_ignore_rigid_motion_and_sum_over_residues(pool):
    moved = pool.native.atoms @ Rotation.from_rotvec([1, 2, 3]).as_matrix() - 30

    native = model_of(pool.target, pool.native.atoms)
    by_residue = {name: energies(native) for name, energies in POTENTIALS.items()}

    expected = [energies.sum() for energies in by_residue.values()]
    assert [e.raw_score for e in estimates(pool.target, moved)] == pytest.approx(expected, rel=1e-3)
    assert not any(energies[~pool.native.present].any() for energies in by_residue.values())


@pytest.mark.parametrize(
    "dropped",
    [
        np.s_[:60],
        np.s_[40:],
        np.s_[::2],
        np.s_[:, CB:],
        np.s_[:, CB + 1 :],
        np.s_[:, [0, *range(2, 15)]],
    ],
    ids=["end", "fragment", "every other", "backbone", "to CB", "CA only"],
)
def test_fewer_atoms_never_beat_the_best_of_a_pool(pool, dropped):
    fewer = np.array([structure.atoms for structure in pool.structures])
    whole = [scores(pool.target, atoms) for atoms in fewer]
    for atoms in fewer:
        atoms[dropped] = np.nan

    assert (np.max([scores(pool.target, a) for a in fewer], axis=0) < np.max(whole, axis=0)).all()


def test_a_domain_is_scored_as_if_it_were_the_whole_target(load_pool):
    pool = load_pool("T0893-D2")
    rows = np.flatnonzero(pool.target.modelled)
    domain = slice(rows[0], rows[-1] + 1)
    alone = Target("domain", pool.target.sequence[domain], pool.target.modelled[domain])

    assert len(alone.sequence) < len(pool.target.sequence)
    atoms = pool.structures[0].atoms
    assert scores(pool.target, atoms) == pytest.approx(scores(alone, atoms[domain]))


def test_unfolded_and_squeezed_models_score_low_without_ties(pool):
    extended = chain_from_torsions(np.radians([[-120, 130, 180]] * len(pool.target.sequence)))
    extended[~pool.target.modelled] = np.nan
    centres = pool.native.atoms[:, [CA]]
    squeezed = [pool.native.atoms - share * centres for share in (0.35, 0.4)]

    bad = np.array([scores(pool.target, atoms) for atoms in (extended, *squeezed)])

    assert (bad > 0).all()
    assert (bad < scores(pool.target, pool.native.atoms)).all()
    assert (bad[1] != bad[2]).all()


def test_a_collapsed_model_is_refused_with_the_cause(pool):
    with pytest.raises(CannotScore, match="on top of each other"):
        estimates(pool.target, pool.native.atoms * 0)


@pytest.mark.parametrize("sequence", ["G", "XX", "GXP", "WCCKX"])
def test_tiny_chains_and_unknown_residues_are_scored(sequence):
    target = Target("tiny", sequence, np.ones(len(sequence), dtype=bool))

    found = scores(target, chain_from_torsions(np.full((len(sequence), 3), -2.0)))

    assert ((found > 0) & (found < 1)).all()
