import contextlib
import csv
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldgauge
from foldgauge_ingest import limits
from foldgauge_ingest.structures.parsing import read_structure
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.residues import CA, RESIDUE_NAMES

CAUSES = {
    "empty": "empty",
    "html": "HTML",
    "lfs_pointer": "LFS",
    "truncated_gzip": "truncated",
    "nan": "coordinates",
    "stars": "coordinates",
    "merged_copies": "2 chains",
    "other_protein": "identity",
}


def atom(number, name="CA", residue="ALA", x=None, chain="A", alt=" ", occupancy=1, kind="ATOM"):
    x = 3.8 * number if x is None else x
    return (
        f"{kind:6}{1:5}  {name:3}{alt}{residue:>3} {chain}{number:4}    "
        f"{x:8.3f}{0:8.3f}{0:8.3f}{occupancy:6.2f}{20:6.2f}\n"
    )


def chains_of(*lines):
    (frame,) = read_structure("".join(lines).encode())
    return frame.chains


@pytest.fixture(scope="module", params=["T1006", "T0865"])
def awkward(request, data, pools, tmp_path_factory):
    out, target = tmp_path_factory.mktemp("cases"), pools / request.param
    model = sorted((target / "models").glob("Zhang-Server_TS1*"))[0]
    script = data.parent / "awkward.py"
    subprocess.run([sys.executable, script, model, target / "native.pdb", out], check=True)
    with (out / "cases.csv").open() as file:
        cases = {row["case"]: row["expect"] for row in csv.DictReader(file)}
    assert len(cases) == 30
    return out, cases


def test_awkward_files_through_compare(awkward, caplog):
    out, cases = awkward

    def compare(case):
        model, native = (next((out / case).glob(name)) for name in ("model.*", "native.*"))
        return foldgauge.compare(model, native, measures=["gdt_ts", "tm_score"]).row(0)[1:]

    for case, expect in cases.items():
        if expect == "same":
            assert compare(case) == pytest.approx(compare("clean"), abs=5e-5), case
            continue
        caplog.clear()
        with pytest.raises(InputError):
            compare(case)
        assert f"{case}/model." in caplog.text
        assert CAUSES[case] in caplog.text.split("/model.")[-1]


def test_awkward_files_through_run(awkward, tmp_path):
    out, cases = awkward
    store = tmp_path / "store.duckdb"
    foldgauge.run(out, methods=[], store=store)
    truth = foldgauge.sql("SELECT target, gdt_ts, tm_score FROM model_truth", store=store)
    assert set(truth["target"]) == {case for case in cases if cases[case] == "same"}
    assert truth.select(pl.col("gdt_ts", "tm_score").round(4)).n_unique() == 1
    rejected = foldgauge.sql("SELECT target, path, cause FROM rejected_files", store=store)
    assert sorted(rejected["target"]) == sorted(CAUSES)
    for case, path, cause in rejected.rows():
        # With no FASTA the models give the sequence, so a native that differs is the one set aside.
        assert "/model." in path or "other_protein/model." in cause
        assert CAUSES[case] in cause


def test_each_model_of_a_submission_counts():
    text = "".join(f"MODEL {k}\n{atom(1, x=k)}{atom(2)}TER\nEND\n" for k in range(1, 6))
    assert [f.chains[0].atoms[0, CA, 0] for f in read_structure(text.encode())] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(("first", "second", "kept"), [(0.4, 0.6, 5), (0.5, 0.5, 3), (0.7, 0.3, 3)])
def test_conformer_with_highest_occupancy_wins(first, second, kept):
    (chain,) = chains_of(
        atom(1, x=3, alt="A", occupancy=first), atom(1, x=5, alt="B", occupancy=second)
    )
    assert chain.atoms[0, CA, 0] == kept


def test_conformers_at_one_place_are_a_tie():
    (chain,) = chains_of(
        atom(1, x=3, alt="A", occupancy=0.3), atom(1, x=3.125, alt="B", occupancy=0.7)
    )
    assert chain.atoms[0, CA, 0] == 3


def test_copies_with_different_ends_are_parted_in_file_order():
    first = [atom(n, chain=" ") for n in range(3, 9)]
    second = [atom(n, x=100 + n, chain=" ") for n in range(1, 7)]
    a, b = chains_of(*first, *second)
    assert a.numbers.tolist() == [3, 4, 5, 6, 7, 8]
    assert b.atoms[:, CA, 0].tolist() == [101, 102, 103, 104, 105, 106]


def test_ter_inside_a_chain_does_not_part_it():
    (chain,) = chains_of(atom(1), atom(2), "TER\nPARENT 1abc\n", atom(9), atom(10))
    assert chain.numbers.tolist() == [1, 2, 9, 10]


@pytest.mark.parametrize("ligand", ["GLU", "SAM"])
def test_free_amino_acids_are_not_residues(ligand):
    free = [
        atom(500, name, ligand, x=90 + i, kind="HETATM") for i, name in enumerate(["N", "CA", "C"])
    ]
    assert chains_of(atom(1), atom(2), *free)[0].sequence == "AA"


def test_carriage_returns_alone_end_lines():
    assert chains_of(atom(1).replace("\n", "\r"), atom(2).replace("\n", "\r"))[0].sequence == "AA"


def test_constant_b_factors_are_absent():
    assert np.isnan(chains_of(atom(1), atom(2))[0].b_factors).all()


def test_mmcif_needs_only_names_numbers_and_coordinates():
    tags = [
        "label_atom_id",
        "label_comp_id",
        "auth_asym_id",
        "auth_seq_id",
        "Cartn_x",
        "Cartn_y",
        "Cartn_z",
    ]
    header = "data_x\nloop_\n" + "".join(f"_atom_site.{tag}\n" for tag in tags)
    assert chains_of(header, "CA GLY A 1 0 0 0\nCA TRP A 2 3.8 0 0\n")[0].sequence == "GW"
    with pytest.raises(InputError, match="coordinates"):
        chains_of(header, "CA GLY A 1 0 0 0\nCA TRP A 2 ? 0 0\n")


def test_line_cut_short_is_refused_with_its_number():
    with pytest.raises(InputError, match="line 2"):
        chains_of(atom(1), atom(2)[:50])


def test_chain_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit"):
        chains_of(*(atom(n, x=n) for n in range(limits.MAX_CHAIN_RESIDUES + 1)))


@given(
    st.lists(st.tuples(st.integers(0, 400), st.binary(max_size=3), st.integers(0, 3)), max_size=6)
)
def test_damage_gives_finite_atoms_or_a_clear_error(edits):
    data = "".join(atom(n, name) for n in range(1, 4) for name in ("N", "CA")).encode()
    for at, inserted, removed in edits:
        data = data[:at] + inserted + data[at + removed :]
    with contextlib.suppress(InputError):
        for chain in (chain for frame in read_structure(data) for chain in frame.chains):
            assert np.isfinite(chain.atoms[:, CA]).all()
            assert len(chain.sequence) == len(chain.numbers) == len(chain.insertion_codes)


def test_four_letter_residue_names():
    lines = [atom(n, chain=" ") for n in range(1, 8)]
    lines[0], lines[3] = lines[0].replace("ALA ", "NASP"), lines[3].replace("ALA ", "HISE")
    assert [chain.sequence for chain in chains_of(*lines)] == ["DAAHAAA"]


def test_residues_written_out_of_order_are_sorted():
    assert chains_of(*map(atom, [4, 5, 6, 1, 2, 3]))[0].numbers.tolist() == [1, 2, 3, 4, 5, 6]


def test_copy_numbered_on_under_one_id_is_another_chain():
    def copy(first, x):
        return [atom(first + i, residue=r, x=x + 3.8 * i) for i, r in enumerate(RESIDUE_NAMES[:20])]

    assert len(chains_of(*copy(1, 0), *copy(221, 500))) == 2
    assert len(chains_of(*copy(1, 0), *copy(21, 76))) == 1  # A tandem repeat is unbroken.


def test_long_chain_names_are_kept():
    tags = ["label_atom_id", "label_comp_id", "label_asym_id", "auth_seq_id"]
    tags += ["Cartn_x", "Cartn_y", "Cartn_z"]
    header = "data_x\nloop_\n" + "".join(f"_atom_site.{tag}\n" for tag in tags)
    chains = chains_of(header, "CA GLY receptor_one 1 0 0 0\nCA TRP receptor_two 1 9 0 0\n")
    assert [(c.name, c.sequence) for c in chains] == [("receptor_one", "G"), ("receptor_two", "W")]


@pytest.mark.parametrize(("tail", "cause"), [("\0" * 99, "NUL"), (atom(3)[:58], "truncated")])
def test_interrupted_copy_is_refused(tail, cause):
    with pytest.raises(InputError, match=cause):
        chains_of(atom(1), atom(2), tail)
