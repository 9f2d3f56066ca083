"""`compare` on real complexes, against the reference programs' stored values."""

import json

import gemmi
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import foldgauge
from benchmarks.support.references import (
    beside_dockq,
    beside_openstructure,
    compared,
    gaps,
    native_of,
    reference_table,
)
from foldgauge_schemas.errors import InputError, UsageError
from foldgauge_schemas.measures import COMPLEX_MEASURES

# OpenStructure reads this model's four chains as one.
RUN_TOGETHER = "model_5_ptm_20211205_866359"
# Its alignment puts a residue of these natives on the wrong side of a gap.
MISALIGNED = ["7L1D", "7SU1", "8TUZ"]


@pytest.fixture(scope="module")
def both(complexes):
    table = beside_openstructure(complexes)
    assert table.height == 95
    return table.filter(pl.col("model") != RUN_TOGETHER)


@pytest.mark.parametrize("measure", ["qs_global", "qs_best", "ics", "ips", "dockq_wave"])
def test_interface_measures_match_openstructure(both, measure):
    # It prints three decimals.
    off = both.filter(gaps(both, measure) > 0.002)
    assert set(off["target"]) <= set(MISALIGNED)
    assert gaps(both, measure).max() < 0.03


@pytest.mark.parametrize(
    ("measure", "limit", "share"),
    [
        ("lddt", 0.002, 1),
        ("ilddt", 0.002, 1),
        ("ics_trimmed", 0.002, 0.95),
        ("ips_trimmed", 0.002, 0.95),
        ("dockq_ave", 0.002, 0.95),
        # The tables of bonds differ, and so do the searches.
        ("lddt_checked", 0.02, 0.95),
        ("ilddt_checked", 0.02, 0.95),
        ("gdt_ts", 0.01, 1),
        ("rmsd", 0.1, 0.95),
        ("tm_score", 0.005, 0.5),
    ],
)
def test_other_measures_match_their_programs(both, measure, limit, share):
    assert (gaps(both, measure) <= limit).mean() >= share


def test_each_interface_matches_openstructure(complexes):
    theirs = reference_table(complexes, "openstructure_interfaces").filter(
        pl.col("target").is_in(["1Y8H", "6FPQ", "7PNO", "H1171", "T1132o"])
    )
    ours = compared(complexes, theirs, by="interface")
    table = theirs.with_columns(chains=pl.col("native_chains").str.split(":").list.sort()).join(
        ours.with_columns(chains=pl.concat_list("chain_a", "chain_b").list.sort()),
        on=["target", "model", "chains"],
        suffix="_ours",
    )

    assert table.height == theirs.height > 50
    assert table["contacts"].to_list() == table["nnat"].to_list()
    for name in (
        "dockq",
        "fnat",
        "fnonnat",
        "irmsd",
        "lrmsd",
        "qs_global",
        "qs_best",
        "ics",
        "ips",
    ):
        known = table.drop_nulls(name)
        assert known[f"{name}_ours"].to_numpy() == pytest.approx(known[name], abs=0.002), name


def test_each_interface_matches_the_dockq_program(complexes):
    # docs/true-scores.md says why that program differs on these targets.
    differing = ["1AK4", "1Y8H", "7QPJ", "7RK7", "7SU1", "8D5Q", "8E3R", "8TUZ", "H1072", "T1187o"]
    table = beside_dockq(complexes)

    assert table.height > 500
    assert (gaps(table, "dockq") <= 0.01).mean() > 0.9
    assert gaps(table.filter(~pl.col("target").is_in(differing)), "dockq").max() <= 0.01


def test_residues_match_openstructure(complexes):
    lines = (complexes / "reference/openstructure_full.jsonl").read_text().splitlines()
    runs = [run for run in map(json.loads, lines) if run["prog"] == "ost_full"]
    assert len(runs) == 3
    for run in runs:
        folder = complexes / run["target"]
        ours = foldgauge.compare(
            folder / "models" / run["name"], folder / "native.pdb", residues=True
        )
        ours = ours.with_columns(key=pl.format("{}.{}.", "model_chain", "residue"))
        for name in ("patch_qs", "patch_dockq"):
            theirs = zip(run["model_interface_residues"], run[name], strict=True)
            assert dict(ours.select("key", name).drop_nulls().rows()) == pytest.approx(
                {key: value for key, value in theirs if value is not None}, abs=0.002
            )


def rewritten(source, path, chains=None, rng=None):
    """Write some chains of a file; with `rng`, renamed, shuffled and moved as a whole."""
    structure = gemmi.read_structure(str(source), format=gemmi.CoorFormat.Detect)
    structure.merge_chain_parts()
    kept = [chain.clone() for chain in structure[0] if chains is None or chain.name in chains]
    model = gemmi.Model(1)
    for place in rng.permutation(len(kept)) if rng else range(len(kept)):
        model.add_chain(kept[place])
    if rng:
        for chain, name in zip(model, rng.permutation(list("ABCDWXYZ1234abcd")), strict=False):
            chain.name = name
        turn = gemmi.Mat33(Rotation.random(rng=rng).as_matrix().tolist())
        model.transform_pos_and_adp(gemmi.Transform(turn, gemmi.Vec3(*rng.normal(0, 50, 3))))
    written = gemmi.Structure()
    written.add_model(model)
    written.write_minimal_pdb(str(path))
    return path


@pytest.mark.parametrize(
    "model",
    [
        "T1109o/models/T1109TS234_1o",
        "T1187o/models/T1187TS447_1o",
        "T1132o/models/T1132TS180_2o.pdb",
        "7PNO/models/relaxed_model_1_multimer_v3_pred_0.pdb",
        "7ADT/models/af2_7ADT.pdb",
        "6FPQ/models/6FPQ_model2a.pdb",
    ],
)
@settings(max_examples=4)
@given(seed=st.integers(0, 1000))
def test_names_order_and_place_change_no_score(complexes, tmp_path_factory, model, seed):
    path, rng = tmp_path_factory.mktemp("moved") / "moved.pdb", np.random.default_rng(seed)
    first, second = (
        foldgauge.compare(
            file, native_of(complexes, model.split("/")[0]), measures=COMPLEX_MEASURES
        ).row(0)[1:]
        for file in (complexes / model, rewritten(complexes / model, path, rng=rng))
    )
    # Rounding to 0.001 Å can move a contact across its threshold.
    assert second == pytest.approx(first, abs=0.005)


def test_the_command_prints_the_documented_columns(cli, complexes):
    folder = complexes / "H1202"

    def table(*options):
        arguments = folder / "models", "--native", folder / "native.pdb", "--format", "csv"
        return pl.read_csv(cli("compare", *arguments, *options).stdout.encode())

    models, interfaces = table(), table("--by", "interface")
    assert ",".join(models.columns) == (
        "model,lddt,ilddt,qs_global,qs_best,ics,ips,ics_trimmed,ips_trimmed,dockq_ave,dockq_wave,"
        "tm_score,gdt_ts,rmsd,mapping,lddt_checked"
    )
    assert models["mapping"][1] == "A:C B:D C:A D:B"
    means = interfaces.group_by("model", maintain_order=True).agg(pl.col("dockq").mean())
    assert means["dockq"].to_list() == pytest.approx(models["dockq_ave"].to_list(), abs=1e-3)
    assert set(interfaces["capri"]) == {"high", "medium"}


def test_a_chain_of_a_complex_scores_as_it_does_alone(complexes):
    arguments = complexes / "7LEW/models/af3_7LEW.cif", complexes / "7LEW/native.pdb"
    chains = foldgauge.compare(*arguments, by="chain")
    assert chains.height == 2
    for row in chains.iter_rows(named=True):
        alone = foldgauge.compare(*arguments, chain=row["model_chain"], by="chain")
        # Alone, OXT counts, and the other chain has no say in the symmetric names.
        assert alone.row(0, named=True) == pytest.approx(row, abs=0.003)


def test_a_crystal_with_four_copies_is_cut_to_one(complexes):
    arguments = complexes / "7RM4/models", complexes / "7RM4/native.pdb"
    cut, whole = (foldgauge.compare(*arguments, whole_native=flag) for flag in (False, True))

    assert (cut["mapping"].str.count_matches(":") == 5).all()
    assert cut["lddt"].min() > 0.8
    assert whole["lddt"].max() < 0.3


def test_a_model_that_lacks_a_chain_of_the_others_pays_for_it(complexes, tmp_path):
    model, native = complexes / "H1202/models/H1202TS014_1.pdb", complexes / "H1202/native.pdb"
    part = rewritten(model, tmp_path / "part.pdb", chains="AC")
    scores = dict(foldgauge.compare([model, part], native, measures=["tm_score"]).rows())

    assert scores["part"] < 0.55
    assert foldgauge.compare(part, native)["tm_score"][0] > 0.9


def test_a_native_with_one_of_the_chains_scores_that_chain(complexes, tmp_path, caplog):
    native = rewritten(complexes / "7LEW/native.pdb", tmp_path / "native.pdb", chains="A")
    with caplog.at_level("INFO", "foldgauge"):
        scores = foldgauge.compare(complexes / "7LEW/models/af3_7LEW.cif", native)

    assert scores["gdt_ts"][0] > 0.9
    assert "interfaces are not scored" in caplog.text
    with pytest.raises(InputError, match="no interface"):
        foldgauge.compare(complexes / "7LEW/models/af3_7LEW.cif", native, by="interface")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measures": ["maxsub"]}, "no measure maxsub for complexes"),
        ({"measures": ["qs_global"], "chain": "A"}, "no measure qs_global for single chains"),
        ({"measures": ["gdt_ts"], "by": "interface"}, "Choose from dockq"),
        ({"by": "atom"}, "no table by atom"),
        ({"by": "chain", "residues": True}, "not both"),
    ],
)
def test_wrong_options_are_named(complexes, options, message):
    with pytest.raises(UsageError, match=message):
        foldgauge.compare(complexes / "7LEW/models", complexes / "7LEW/native.pdb", **options)
