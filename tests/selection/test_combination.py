import numpy as np
import pytest

from foldgauge.geometry.frames import dihedrals, lengths
from foldgauge.geometry.side_chains import missing_atoms
from foldgauge.geometry.superposition import superpose
from foldgauge.selection import combination
from foldgauge.selection.combination import SEED_KEPT, combine
from foldgauge.selection.shortlist import make_shortlist
from foldgauge.selection.soundness import Faults, count_faults
from foldgauge.selection.templates import find_templates
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CA, CB, C, N
from training.targets import compare_pool


@pytest.fixture(scope="module")
def pool(load_pool):
    return load_pool("T1006")


@pytest.fixture(scope="module")
def shortlist(pool):
    pairs = compare_pool(np.array([model.ca for model in pool.structures]))
    return make_shortlist(pool.names, pool.structures, pairs.mean(pairs.gdt_ts))


@pytest.fixture
def seed_and_candidates(pool, shortlist):
    templates = shortlist.combinations[0].templates
    return pool.structures[shortlist.chosen[0]], [(t.name, t.structure) for t in templates]


def edited(structure, index, value):
    atoms = structure.atoms.copy()
    atoms[index] = value
    return Structure(structure.sequence, atoms)


def test_combined_models_are_full_atom_sound_and_no_worse_than_their_seeds(pool, shortlist):
    gains = []
    for model, combined in zip(shortlist.chosen, shortlist.combinations, strict=True):
        seed, atoms = pool.structures[model], combined.structure.atoms
        assert not missing_atoms(combined.structure).any()
        if combined.outcome == SEED_KEPT:
            continue
        assert not count_faults(combined.structure).exceeds(count_faults(seed))
        assert lengths(atoms[1:, N] - atoms[:-1, C]) == pytest.approx(1.33, abs=0.03)
        assert lengths(atoms[:, N] - atoms[:, CA]) == pytest.approx(1.458, abs=0.08)
        handedness = dihedrals(atoms[:, CA], atoms[:, N], atoms[:, C], atoms[:, CB])
        assert np.nanmin(np.degrees(handedness)) > 15
        before, after = (superpose(s.ca, pool.native.ca).gdt_ts for s in (seed, combined.structure))
        gains.append(after - before)

    assert len(gains) >= 3
    assert np.mean(gains) > 0


def test_a_ca_trace_becomes_a_full_atom_model(seed_and_candidates):
    seed, candidates = seed_and_candidates
    trace = edited(seed, np.s_[:, np.arange(15) != CA], np.nan)

    combined = combine(trace, candidates, seed.present)

    assert combined.outcome == "global", combined.reason
    assert not missing_atoms(combined.structure).any()


def test_a_partial_seed_is_kept(seed_and_candidates):
    seed, candidates = seed_and_candidates

    combined = combine(edited(seed, np.s_[:4], np.nan), candidates, seed.present)

    assert (combined.outcome, combined.reason[:19]) == (SEED_KEPT, "it lacks 4 residues")


@pytest.mark.parametrize("harm", ["drifted", "clashes"])
def test_a_harmed_result_gives_way_to_the_seed(seed_and_candidates, monkeypatch, harm):
    seed, candidates = seed_and_candidates
    swollen = Structure(seed.sequence, seed.atoms * 1.3)
    clashing = edited(seed, np.s_[10, CB], seed.atoms[40, CA] + 0.5)
    monkeypatch.setattr(
        combination, "rebuild_on", lambda *_: swollen if harm == "drifted" else clashing
    )

    combined = combine(seed, candidates, seed.present)

    assert combined.outcome == SEED_KEPT
    assert harm in combined.reason
    np.testing.assert_array_equal(combined.structure.atoms, seed.atoms)


def test_stretches_are_used_only_when_no_whole_model_fits(seed_and_candidates):
    seed, _ = seed_and_candidates
    hinged = ("hinged", edited(seed, np.s_[50:], seed.atoms[50:] + 30))

    mode, (stretch,) = find_templates(seed, [hinged])
    assert (mode, np.flatnonzero(stretch.used).tolist()) == ("local", list(range(50)))

    mode, templates = find_templates(seed, [hinged] + [("same", seed)] * 30)
    assert (mode, [template.name for template in templates]) == ("global", ["same"] * 19)


def test_faults_are_counted_by_kind(pool):
    native = pool.native
    broken = edited(native, np.s_[40:], native.atoms[40:] + 100)
    mirrored = Structure(native.sequence, -native.atoms)

    assert count_faults(native) == Faults(0, 0, 0, 0)
    assert count_faults(broken) == Faults(0, 0, 1, 0)
    assert count_faults(mirrored).mirrored == np.isfinite(native.atoms[:, CB, 0]).sum()
