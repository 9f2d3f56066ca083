"""Real predictors' complexes: the verdict, and the files that are written of them."""

import re
import shutil
from dataclasses import replace

import gemmi
import modelcif.reader
import numpy as np
import polars as pl
import pytest

import foldgauge
from foldgauge.output.ranking.findings import verdict
from foldgauge.output.ranking.ranked_pool import rank_pool
from foldgauge.structure_files import structure_text
from foldgauge_ingest.targets.pools import read_pool
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.records import Estimate


@pytest.fixture(scope="module")
def zinc_finger(complexes):
    return complexes / "predictor_folders" / "afserver_protein_dna_zinc"


@pytest.fixture(scope="module")
def ranked(zinc_finger, tmp_path_factory):
    out = tmp_path_factory.mktemp("zinc")
    return foldgauge.rank(zinc_finger, out=out), out


def contents(file):
    (model,) = gemmi.read_structure(str(file))
    return {chain.name: chain[0].name if len(chain) == 1 else len(chain) for chain in model}


def test_a_protein_on_dna_keeps_its_chains_and_ions(ranked):
    table, out = ranked
    expected = {"A": 90, "E": 11, "F": 11, "B": "ZN", "C": "ZN", "D": "ZN"}

    assert table["interface_score"].is_between(0.49, 1).sum() == 5
    assert [contents(file) for file in out.glob("top1_*")] == [expected] * 2
    pairs = pl.read_csv(out / "interfaces.csv").filter(top_five=1)
    assert sorted(pairs["chains"]) == ["A:E", "A:F", "E:F"]
    assert "probably wrong" not in pairs["verdict"]  # E and F are a plain double helix.
    assert pairs["pair_pae"].is_between(0.5, 5).sum() == 3


def test_model_cif_reads_back_with_its_scores(ranked):
    table, out = ranked
    with next(out.glob("top1_*.cif")).open() as file:
        (system,) = modelcif.reader.read(file)

    ((model,),) = system.model_groups
    values = pl.DataFrame(
        [(m.name, m.value) for m in model.qa_metrics], ["name", "v"], orient="row"
    )
    for name in ("score", "interface_score"):
        assert values.filter(name=name)["v"].item() == pytest.approx(table[name][0], abs=1e-3)
    errors = pl.read_csv(out / "residues.csv").filter(top_five=1)["error"]
    assert values.filter(name="error")["v"].to_numpy() == pytest.approx(errors, abs=0.006)
    assert values.filter(name="pair_score").height >= 2
    assert {atom.asym_unit for atom in model.get_atoms()} == set(system.asym_units)
    assert [entity.type for entity in system.entities] == ["polymer"] * 3 + ["non-polymer"]


def test_ligands_and_modified_residues_move_with_their_model(complexes, tmp_path):
    first, second = sorted(complexes.glob("predictor_folders/boltz1*/**/*_model_?.cif"))
    turned = gemmi.read_structure(str(second))
    turn = gemmi.Mat33([[0, 1, 0], [-1, 0, 0], [0, 0, 1]])
    turned[0].transform_pos_and_adp(gemmi.Transform(turn, gemmi.Vec3(50, 0, 0)))
    turned[0][0][0].name, turned[0][0][0].het_flag, turned[0][-1][0].name = "MSE", "H", "LIG01"
    turned[0].remove_chain("D")  # So that it is unlike the first, and is offered too.

    foldgauge.rank({"a": first, "b": turned}, method="consensus-tm", out=tmp_path)

    (a,), (b,) = (gemmi.read_structure(str(next(tmp_path.glob(f"top?_{n}.cif")))) for n in "ab")
    assert not list(tmp_path.glob("top?_b.pdb"))
    assert (b[0][0].name, b[-1][0].name) == ("MSE", "LIG01")
    assert a[-1][0][0].pos.dist(b[-1][0][0].pos) < 2


def test_select_and_export_write_ligands_while_the_files_are_there(zinc_finger, tmp_path, caplog):
    job, store = shutil.copytree(zinc_finger, tmp_path / "job"), tmp_path / "store.duckdb"
    foldgauge.run(job, methods=["gauge", "iptm"], store=store)
    (target,) = foldgauge.sql("SELECT DISTINCT target FROM best_models", store=store)["target"]

    chosen = foldgauge.select(target, out=tmp_path / "selected", store=store)
    (file,) = foldgauge.export("cif", out=tmp_path / "exported", top=1, store=store)["path"]

    assert chosen["interface_score"][0] > 0.49
    assert contents(file) == contents(next(tmp_path.glob("selected/top1*.pdb")))
    assert contents(file)["B"] == "ZN"
    (script,) = tmp_path.glob("exported/**/view.pml")
    assert (script.parent / re.search(r"^load (\S+),", script.read_text(), re.M)[1]).samefile(file)
    shutil.rmtree(job)
    (file,) = foldgauge.export("pdb", out=tmp_path / "later", top=1, store=store)["path"]
    assert list(contents(file)) == ["A", "E", "F"]
    assert "written without its ligands" in caplog.text


@pytest.mark.parametrize(
    ("to_antigen", "expected"),
    [
        (0.6, "Probably right, by predicted DockQ: interfaces "),
        (0.3, "it is uncertain whether its chains bind as shown"),
        (0.1, "These chains probably do not bind as shown: no interface that can be believed"),
    ],
)
def test_a_good_antibody_does_not_vouch_for_its_binding(complexes, to_antigen, expected):
    loaded = read_pool([complexes / "7SU1"])
    antigen = int(np.argmin([slot.length for slot in loaded.target.chains]))
    parts = {(a, b): to_antigen if antigen in (a, b) else 0.9 for b in range(3) for a in range(b)}
    ends = {f"{n}_{e}": 0.5 for n in ("score", "interface_score") for e in ("low", "high")}
    estimate = Estimate(0.85, details=ends, interface_score=0.7, parts=parts)
    models = [("m", loaded.structures[0], estimate)]

    said = " ".join(verdict(rank_pool(loaded.target, "gauge", models, [], with_combinations=False)))

    assert expected in said
    assert ("close to the true structure" in said) == (to_antigen == 0.6)


def test_chains_that_lie_apart_do_not_bind(complexes, caplog):
    caplog.set_level("INFO")
    model = read_pool([complexes / "1HSG"]).structures[0]
    atoms = model.atoms.copy()
    atoms[model.chains[1].rows] += 80

    foldgauge.rank(structure_text(replace(model, atoms=atoms)))

    assert "These chains probably do not bind as shown: nothing joins A and B." in caplog.text


def test_a_method_or_option_for_chains_says_so(zinc_finger, caplog):
    foldgauge.rank(zinc_finger, method="dope")
    assert "says nothing of how they bind" in caplog.text
    with pytest.raises(UsageError, match="--range is for single chains"):
        foldgauge.rank(zinc_finger, range="1-50")
    assert "interface_score" not in foldgauge.rank(zinc_finger, method="apollo", chain="A").columns
