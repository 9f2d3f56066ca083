"""Complexes from their files to the store's views."""

import shutil
import tarfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import foldgauge
from foldgauge.store.coordinates import load_natives, load_structures
from foldgauge.structure_files import structure_text
from foldgauge_ingest import limits
from foldgauge_ingest.targets.pools import read_pool
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Structure
from foldgauge_schemas.store import read_store
from training.targets import read_targets


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.duckdb"


def rows(store, query):
    return foldgauge.sql(query, store=store).rows()


def copy_of(complexes, name, tmp_path, models=3):
    folder = tmp_path / "targets" / name
    (folder / "models").mkdir(parents=True)
    for file in sorted((complexes / name / "models").iterdir())[:models]:
        shutil.copy(file, folder / "models")
    for file in [*(complexes / name).glob("native.*"), complexes / name / "sequences.fasta"]:
        shutil.copy(file, folder)
    return folder


def with_slots(model, slots, shift=0):
    """Write the chains at `slots`; any that repeats is moved away."""
    parts, chains, start = [], [], 0
    for place, at in enumerate(slots):
        slot = model.chains[at]
        parts.append(model.atoms[slot.rows] + shift * slots[:place].count(at))
        chains.append(replace(slot, name="KLMNOPQ"[place], start=start))
        start += slot.length
    sequence = "".join(model.sequence[model.chains[at].rows] for at in slots)
    return structure_text(Structure(sequence, np.concatenate(parts), tuple(chains)))


@pytest.mark.parametrize("has_fasta", [True, False])
@pytest.mark.parametrize(
    ("name", "stoichiometry", "length"),
    [
        ("H1072", "A2B2", 340),  # Two models hold all four chains as one.
        ("1AK4", "A1B1", 310),  # Ten tell their chains apart by segment.
        ("8E3R", "A1B1C1", 138),  # DNA, and chain IDs of two letters.
        ("7PNO", "A7B7", 658),
        ("7ADT", "A1B1", 176),  # The native has more chains.
    ],
)
def test_real_pools_need_no_options(complexes, tmp_path, name, stoichiometry, length, has_fasta):
    folder = copy_of(complexes, name, tmp_path, models=30)
    if not has_fasta:
        (folder / "sequences.fasta").unlink()

    (loaded,) = read_targets(folder)

    assert loaded.rejected == []
    assert loaded.placed.sequence.stoichiometry == stoichiometry
    assert len(loaded.target.sequence) == pytest.approx(length, abs=0 if has_fasta else 2)
    assert all(model.present.mean() > 0.95 for model in loaded.structures)
    assert all(
        model.present[slot.rows].any() for model in loaded.structures for slot in model.chains
    )


def test_the_store_gives_back_what_was_read(complexes, store):
    (loaded,) = read_targets(complexes / "6FPQ")
    foldgauge.ingest(complexes / "6FPQ", store=store)

    with read_store(store) as connection:
        models = load_structures(connection, "complexes", "6FPQ")
        (native,) = load_natives(connection, "complexes", "6FPQ").values()

    assert any(map(str.islower, loaded.target.sequence))
    read = [*loaded.structures, loaded.whole_native.structure]
    for stored, own in zip([*models.values(), native.structure], read, strict=True):
        np.testing.assert_array_equal(stored.atoms, own.atoms)
        assert stored.chains == own.chains


@pytest.mark.parametrize("spell", [":".join, lambda chains: chains[0], "\n>x|protein\n".join])
def test_the_fasta_of_a_homodimer_however_it_is_written(complexes, tmp_path, spell):
    folder = copy_of(complexes, "1HSG", tmp_path)
    chains = (folder / "sequences.fasta").read_text().split()[1::2]
    (folder / "sequences.fasta").write_text(f">job\n{spell(chains)}\n>L|smiles\nC1=CC=CC=C1\n")

    (loaded,) = read_targets(folder)

    assert (loaded.target.sequence, loaded.rejected) == ("".join(chains), [])


def test_models_of_other_stoichiometries_share_a_pool_and_pay(complexes, tmp_path, store):
    folder = copy_of(complexes, "1Y8H", tmp_path)
    query = "SELECT model, qs_global, lddt, dockq_wave, mapping FROM model_truth ORDER BY model"
    foldgauge.run(folder, methods=[], store=store)
    before = rows(store, query)
    model = read_pool([folder]).structures[0]
    (folder / "models/z_fewer.pdb").write_text(with_slots(model, [0, 1, 2]))
    (folder / "models/z_more.pdb").write_text(with_slots(model, [0, 1, 2, 3, 0], shift=12))

    foldgauge.run(folder, methods=[], store=store)

    *after, fewer, more = rows(store, query)
    assert after == before
    assert rows(store, "SELECT DISTINCT stoichiometry FROM target_composition") == [("A2B2",)]
    assert all(own < 0.8 * whole for own, whole in zip(fewer[1:4], before[0][1:4], strict=True))
    assert ":-" in fewer[-1]
    assert more[1] < before[0][1] - 0.05


def test_a_model_of_another_complex_is_set_aside(complexes, tmp_path):
    folder = copy_of(complexes, "7SGM", tmp_path)
    shutil.copy(next((complexes / "8TUZ/models").iterdir()), folder / "models/other.cif")

    ((path, cause),) = (vars(file).values() for file in read_pool([folder]).rejected)

    assert path.endswith("other.cif")
    assert "is not in the target" in cause


def test_views_name_chains_as_the_files_do_and_join_through_the_mapping(complexes, tmp_path, store):
    folder = copy_of(complexes, "7LEW", tmp_path, models=1)
    (loaded,) = read_targets(folder)
    (folder / "models/turned.pdb").write_text(with_slots(loaded.structures[0], [1, 0]))

    foldgauge.run(folder, methods=["consensus-qs"], store=store)

    assert [m for (m,) in rows(store, "SELECT mapping FROM model_truth ORDER BY model")] == [
        "A:B B:A",
        "A:K B:L",
    ]
    (first, second) = rows(store, "SELECT chain_a, chain_b, dockq, capri FROM interface_truth")
    assert first == pytest.approx(second, abs=1e-4)
    assert first[::3] == ("A", "acceptable")  # Its ligand RMSD is past 5 Å.
    residues = rows(
        store,
        "SELECT chain, native_chain, count(*), count(*) FILTER (in_interface) > 5 "
        "FROM residue_truth WHERE model = 'turned' GROUP BY ALL ORDER BY ALL",
    )
    native = loaded.whole_native
    shared = [(native.positions[slot.rows] >= 0).sum() for slot in native.structure.chains]
    assert residues == [("K", "A", shared[0], True), ("L", "B", shared[1], True)]


def test_each_model_is_judged_by_the_native_that_suits_it(complexes, tmp_path, store):
    folder = copy_of(complexes, "1HSG", tmp_path, models=5)
    foldgauge.run(folder, methods=[], store=store)
    ((worst, *_),) = rows(store, "SELECT model, dockq_ave FROM model_truth ORDER BY 2 LIMIT 1")
    shutil.copy(next(folder.glob(f"models/{worst}.*")), folder / "native-v2.pdb")

    foldgauge.run(folder, methods=[], store=store)

    truth = foldgauge.sql("FROM target_truth WHERE measure = 'dockq_ave'", store=store)
    assert truth.height == 5
    assert truth.filter(model=worst).select("unit", pl.col("value").round(3)).row(0) == (
        "1HSGv2",
        1,
    )
    assert truth.filter(unit="1HSG")["value"].max() > 0.9
    assert rows(store, "SELECT count(*), sum(is_best_native::INT) FROM model_truth") == [(10, 5)]


def test_whole_native_keeps_the_chains_that_are_cut_by_default(complexes, store):
    judged = []
    for whole in (False, True):
        foldgauge.run(complexes / "7ADT", methods=[], whole_native=whole, store=store)
        judged += rows(store, "SELECT count(DISTINCT (model, chain)) / 2 FROM chain_truth")
    assert judged == [(2,), (4,)]


def test_removing_a_native_leaves_none_of_its_scores(complexes, store):
    foldgauge.run(complexes / "7LEW", methods=[], store=store)
    foldgauge.remove("complexes", target="7LEW", natives=["7LEW"], store=store)
    for table in ("true_parts", "chain_mappings", "unit_chains", "true_residues"):
        assert rows(store, f"FROM {table}") == []


def test_a_casp_round_with_oligomers(complexes, tmp_path, store):
    def pack(path, members):
        (tmp_path / "CASP15" / path).parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(tmp_path / "CASP15" / path, "w:gz") as archive:
            for name, file in members.items():
                archive.add(file, name)

    for target in ("T1187o", "H1202"):
        models = sorted((complexes / target / "models").iterdir())[:2]
        pack(f"predictions/oligo/{target}.tar.gz", {f"{target}/{m.name}": m for m in models})
    dimer, heteromer = (next((complexes / t).glob("native.*")) for t in ("T1187o", "H1202"))
    natives = {"T1187.pdb": dimer, "H1202v1.pdb": heteromer, "H1202v2.pdb": heteromer}
    pack("targets/casp15.targets.oligo.tar.gz", natives)
    chain, *subunits = (
        letters
        for target in ("T1187o", "H1202")
        for letters in dict.fromkeys(
            (complexes / target / "sequences.fasta").read_text().split()[1::2]
        )
    )
    records = [f">H1202 a complex, subunit {n}|\n{s}\n" for n, s in enumerate(subunits, 1)]
    for path, text in {
        "sequences/casp15.seq.txt": "".join([f">T1187 a lectin|\n{chain}\n", *records]),
        "tables/targets.csv": "Target;Type;Res;Oligo.State\nT1187;All;166;A2\nH1202;All;190;A2B4\n",
    }.items():
        (tmp_path / "CASP15" / path).parent.mkdir()
        (tmp_path / "CASP15" / path).write_text(text)

    foldgauge.run(tmp_path / "CASP15", methods=[], store=store)

    assert rows(store, "SELECT target, stoichiometry, sequence_source FROM targets ORDER BY 1") == [
        ("H1202", "A2B4", "fasta"),
        ("T1187o", "A2", "fasta"),
    ]
    judged = "SELECT unit, count(DISTINCT model) FROM interface_truth GROUP BY 1 ORDER BY 1"
    assert rows(store, judged) == [("H1202v1", 2), ("H1202v2", 2), ("T1187o", 2)]


def test_a_complex_past_the_limit_is_refused(complexes, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COMPLEX_CHAINS", 13)
    with pytest.raises(InputError, match=r"14 chains .* past the limit of 13"):
        read_pool([complexes / "7PNO"])
