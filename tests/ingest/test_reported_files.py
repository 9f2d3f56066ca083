"""Kinds of ordinary files that other programs' users reported. Each scores as its clean twin."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldgauge
from foldgauge_ingest.structures.parsing import read_structure
from foldgauge_ingest.targets.model_sequence import sequence_of_models
from foldgauge_ingest.targets.pairing import pair
from foldgauge_schemas.records import CUT_OFF


@pytest.fixture(scope="module")
def target(pools):
    return pools / "T0951"


@pytest.fixture(scope="module")
def model_file(target):
    return next((target / "models").glob("Zhang-Server_TS1*"))


@pytest.fixture(scope="module")
def lines(model_file):
    return atom_lines(model_file)


def atom_lines(file):
    return [line[:66] for line in file.read_text().splitlines() if line.startswith("ATOM")]


def read(lines):
    (model,) = read_structure("\n".join([*lines, ""]).encode())
    return model


def number(line):
    return int(line[22:26])


def edit(line, start, text):
    return line[:start].ljust(start) + text + line[start + len(text) :]


def test_reported_cases_through_compare_and_run(data, target, model_file, tmp_path):
    out, store = tmp_path / "cases", tmp_path / "store.duckdb"
    script = data.parent / "reported.py"
    subprocess.run([sys.executable, script, model_file, target / "native.pdb", out], check=True)
    foldgauge.run(out, methods=[], store=store)
    scores = foldgauge.sql("SELECT gdt_ts, lddt FROM model_truth", store=store).rows()
    for case in out.glob("*/"):
        files = (next(case.glob(name)) for name in ("model.*", "native.*"))
        scores.append(foldgauge.compare(*files, measures=["gdt_ts", "lddt"]).row(0)[1:])
    assert scores == [pytest.approx((0.9276, 0.7924), abs=1e-4)] * 22


@st.composite
def renumberings(draw):
    """A function from numbers to numbers that keeps their order."""
    start, step = draw(st.integers(-500, 2000)), draw(st.sampled_from([1, 1, 1, 2, 10]))
    jumps = draw(st.lists(st.tuples(st.integers(0, 99), st.integers(1, 1000)), max_size=4))
    closes_gaps = draw(st.booleans())

    def renumber(numbers):
        new = start + step * (np.arange(len(numbers)) if closes_gaps else numbers)
        for percent, size in jumps:
            new[percent * len(new) // 100 :] += size
        return new

    return renumber


@given(renumberings(), renumberings(), st.integers(0, 3), st.booleans(), st.booleans())
def test_no_renumbering_changes_which_residues_are_compared(
    load_pool, for_model, for_native, example, is_mutant, has_fasta
):
    pool = load_pool(["T0951", "T0865", "T1006", "T0759-D1"][example])
    model, native = pool.paired[0].chain, pool.placed.natives[pool.name].chain
    if is_mutant:  # A tag at one end, and a mutation at the other.
        native = replace(native, sequence=f"WWWWW{native.sequence[5:-1]}C")

    def partners(model, native):
        found = pool.placed.sequence if has_fasta else sequence_of_models([model])
        rows = pair(model, found.letters, found.first_residue).positions
        own = pair(native, found.letters, found.first_residue, found.gaps).positions
        return np.argwhere((rows[:, None] == own) & (own >= 0)).tolist()

    renumbered = (
        replace(chain, numbers=renumber(chain.numbers.copy()))
        for chain, renumber in ((model, for_model), (native, for_native))
    )
    assert partners(*renumbered) == partners(model, native) != []


def test_real_entries_compared_with_themselves_lose_no_residue(complexes):
    for native in complexes.glob("*/native.*"):
        for chain in read_structure(native.read_bytes())[0].chains:
            own = sequence_of_models([chain])
            paired = pair(chain, own.letters, own.first_residue, own.gaps)
            assert paired.positions.min() >= 0, (native, chain.name)
            assert paired.holds(1)


def test_peptide_with_an_unknown_residue_equals_itself(lines, tmp_path):
    file = tmp_path / "peptide.pdb"
    peptide = [edit(s, 17, "UNK") if number(s) == 4 else s for s in lines if number(s) < 10]
    file.write_text("\n".join([*peptide, ""]))
    assert foldgauge.compare(file, file, measures=["gdt_ts"])["gdt_ts"].item() == 1


@pytest.mark.parametrize("is_ours", [True, False])
def test_ter_parts_only_another_protein(lines, pools, is_ours):
    other = atom_lines(pools / "T1006" / "native.pdb")
    second = [s for s in lines if number(s) > 150] if is_ours else other
    shift = 101 - number(second[0])
    second = [edit(s, 21, f"{lines[0][21]}{number(s) + shift:4}") for s in second]

    (chain,) = read([*(s for s in lines if number(s) <= 100), "TER", *second]).chains

    positions = pair(chain, read(lines).chains[0].sequence).positions
    assert positions[:100].tolist() == list(range(100))
    assert (positions[100:] >= 150).all() if is_ours else (positions[100:] == CUT_OFF).all()


@pytest.mark.parametrize(
    ("place", "occupancy"), [("0.000", 0), ("0.000", 1), ("9999.000", 1), ("0.000", -1)]
)
def test_placeholders_are_no_residues(lines, place, occupancy):
    absent = f"{place:>8}" * 3 + f"{occupancy:6.2f}"
    model = read([edit(s, 30, absent) if 20 <= number(s) < 25 else s for s in lines])
    assert model.atoms_key() == read([s for s in lines if not 20 <= number(s) < 25]).atoms_key()
    assert "placeholders" in model.note


def test_one_atom_at_the_origin_and_real_atoms_of_no_occupancy_count(lines):
    odd = [edit(lines[0], 30, "   0.000" * 3), *(edit(s, 54, "  0.00") for s in lines[1:50])]
    assert read([*odd, *lines[50:]]).note == ""


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda s: edit(s, 17, f"Z{sum(s[17:20].encode()) % 97:02}"),  # Only the atoms tell.
        lambda s: edit(s, 17, s[17:20] + "H") if s[17:20] in ("LYS", "HIS", "CYS") else s,
        lambda s: edit(s, 20, "AB"),
        lambda s: s[:21] + "a_long_name" + s[22:],
        lambda s: s[:21] + "B1" + s[22:],
        lambda s: s[:6] + f"{int(s[6:11]) + 99_500:5}" + s[11:],
        lambda s: edit(s, 22, f"{number(s) + 9900:<5}"),
        lambda s: edit(s, 72, f"{int(s[6:11]):<8}"),
        lambda s: edit(s, 30, f"{float(s[30:38]):<8.3f}"),
    ],
)
def test_names_and_columns_as_programs_write_them(lines, rewrite):
    (chain,), (clean,) = read(map(rewrite, lines)).chains, read(lines).chains
    assert chain.sequence == clean.sequence
    assert (np.diff(chain.numbers) == 1).all()
    np.testing.assert_array_equal(chain.atoms, clean.atoms)


@pytest.mark.parametrize("atoms", [("N", "CA"), ("CA", "C", "O")])
def test_caps_are_no_residues(lines, atoms):
    last = number(lines[-1])
    cap = [s for s in lines if number(s) == last and s[12:16].strip() in atoms]
    capped = read([*lines, *(edit(s, 17, f"CAP {s[21]}{last + 1:4}") for s in cap)])
    assert capped.atoms_key() == read(lines).atoms_key()


def test_chains_named_only_by_segment(complexes):
    model = read_structure((complexes / "1AK4/models/1AK4_10w.pdb").read_bytes())[0]
    assert [(c.name, len(c.sequence)) for c in model.chains] == [("A", 164), ("B", 137)]


def test_nucleotides_in_any_spelling(complexes):
    rna = [s for s in atom_lines(complexes / "6FPQ/native.pdb") if s[21] == "B"]
    (clean,) = read(rna).chains
    assert (clean.sequence, clean.atoms.shape) == ("uuaaacc", (7, 23, 3))

    def old(line):
        name = {"U": "PSU", "A": "RA5", "C": "CYT"}[line[17:20].strip()]
        return edit(line, 17, name).replace("'", "*").replace("OP1", "O1P").replace("OP2", "O2P")

    free = [s for s in rna if number(s) == number(rna[-1])]
    atp = [edit(edit(s, 17, "ATP B 900 "), 0, "HETATM") for s in free]
    model = read([*map(old, rna), *(edit(s, 30, f"{float(s[30:38]) + 30:8.3f}") for s in atp)])
    np.testing.assert_array_equal(model.chains[0].atoms, clean.atoms)
    assert "ligands are not scored" in model.note
