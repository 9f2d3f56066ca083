"""Predictors' confidence, from their real output and from layouts that they document."""

import json
import shutil
import subprocess
import sys
import tracemalloc
import zipfile

import gemmi
import numpy as np
import polars as pl
import pyarrow
import pytest

import foldgauge
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.pools import read_pool
from foldgauge_schemas.errors import InputError, UsageError
from training.targets import read_targets

FIELDS = ("plddts", "ptm", "iptm", "own_score", "chain_pair_iptm", "pae")
METHODS = {"ipsae": "ipSAE", "pdockq": "pDockQ", "pdockq2": "pDockQ2", "lis": "LIS"}


def known(confidence):
    return {name for name in FIELDS if getattr(confidence, name) is not None}


@pytest.mark.parametrize(
    ("folder", "predictor", "lacks"),
    [
        ("predictor_folders/af3_local_binder", "AlphaFold 3", ""),
        ("predictor_folders/afserver_protein_dna_zinc", "AlphaFold Server", ""),
        ("predictor_folders/boltz1_protein_dna_ligand", "Boltz", ""),
        ("predictor_folders/chai1_protein_dna_ligand", "Chai-1", "pae"),
        ("predictor_folders/colabfold_1hsg", "ColabFold", "own_score"),
        ("predictor_folders/protenix_8e3r", "Protenix", "pae"),
        ("predictor_folders/openfold3_monomer", "OpenFold 3", "iptm chain_pair_iptm pae"),
        ("8TUZ/models", "Protenix", "plddts pae"),
        ("1HSG/models", "ColabFold", "own_score"),
    ],
)
def test_real_output_gives_all_that_it_holds(complexes, folder, predictor, lacks):
    found = read_pool([complexes / folder]).confidences
    assert {own.predictor for own in found} == {predictor}
    assert all(known(own) == set(FIELDS) - set(lacks.split()) for own in found)


def test_documented_layouts_hold_three_predictions_each(data, pools, tmp_path):
    script = data.parent / "layouts.py"
    subprocess.run([sys.executable, script, pools / "T0865", tmp_path], check=True)
    folders = list((tmp_path / "predictors").iterdir())
    assert len(folders) == 7
    for folder in folders:
        for target in (read_pool([folder]), *read_targets(folder)):
            assert [own.plddt for own in target.confidences] == [68.5] * 3, folder
            assert not any("unrelaxed_model" in name or ".r0" in name for name in target.names)
    recycles = read_pool(sorted((tmp_path / "predictors/colabfold_recycles").iterdir()))
    assert [name[-3:] for name in recycles.names] == ["000"] * 3


def test_tokens_of_ligands_are_left_out(complexes):
    (archive,) = (complexes / "predictor_folders/afserver_protein_dna_zinc").iterdir()
    with zipfile.ZipFile(archive) as files:
        full, summary = (
            json.loads(files.read(f"{archive.stem}_{part}_0.json"))
            for part in ("full_data", "summary_confidences")
        )
    target = read_pool([archive])
    own, names = target.confidences[0], [slot.name for slot in target.paired[0].chains]
    tokens = np.concatenate([np.flatnonzero(np.array(full["token_chain_ids"]) == n) for n in names])
    places = ["ABCDEF".index(name) for name in names]

    assert places != [0, 1, 2]  # The ions come between the protein and the DNA.
    np.testing.assert_allclose(own.pae, np.array(full["pae"])[np.ix_(tokens, tokens)], atol=1e-5)
    assert own.chain_pair_iptm[0, 2] == pytest.approx(
        summary["chain_pair_iptm"][places[0]][places[2]]
    )


@pytest.mark.parametrize("is_one_token", [True, False])
def test_a_modified_residue_is_one_token_or_one_an_atom(complexes, tmp_path, is_one_token):
    source = complexes / "predictor_folders/boltz_binder/predictions/pdl1_binder"
    structure = gemmi.read_structure(str(source / "pdl1_binder_model_0.cif"))
    structure[0][0][0].name = "SEP"  # N, CA, C, O, CB and OG.
    structure.make_mmcif_document().write_file(str(tmp_path / "x_model_0.cif"))
    tokens = np.arange(209) if is_one_token else np.array([1, *range(6, 214)])
    ramp = np.arange(tokens[-1] + 1) / 10
    np.savez(tmp_path / "pae_x_model_0.npz", pae=np.tile(ramp, (len(ramp), 1)))

    target = read_pool([tmp_path])

    rows = target.paired[0].pairing.positions
    np.testing.assert_allclose(np.asarray(target.confidences[0].pae)[0, rows], tokens / 10, 1e-6)
    np.savez(tmp_path / "pae_x_model_0.npz", pae=np.ones((300, 300)))
    assert "does not fit" in read_pool([tmp_path]).notes[0]


def test_a_model_that_lacks_some_of_its_tokens(complexes):
    target = read_pool([complexes / "8CZF"])
    given = json.loads((complexes / "8CZF/confidence/af2_scores_8CZF.json").read_text())
    index = target.names.index("af2_8CZF")
    rows, tokens = target.paired[index].pairing.positions, np.delete(np.arange(194), [0, 23])
    found = np.asarray(target.confidences[index].pae)[np.ix_(rows, rows)]
    np.testing.assert_allclose(found, np.array(given["pae"])[np.ix_(tokens, tokens)], atol=1e-5)


def test_a_ranking_file_of_many_models(complexes):
    target = read_pool([complexes / "H1072"])
    own = target.confidences[target.names.index("model_1_multimer_20211205_224846")]
    assert (own.predictor, own.ptm, own.own_score) == ("AF2Complex", 0.7987, 0.7994)
    assert 0.8 * own.iptm + 0.2 * own.ptm == pytest.approx(0.7931)


def test_the_store_scores_pae_after_its_files_are_gone(complexes, tmp_path):
    folder, store = tmp_path / "set", tmp_path / "store.duckdb"
    for name in ("7ADT", "8DTU"):
        shutil.copytree(complexes / name, folder / name, ignore=shutil.ignore_patterns("native*"))
    foldgauge.ingest(folder, store=store)
    unchanged = store.read_bytes()
    foldgauge.ingest(folder / "7ADT", store=store)
    assert store.read_bytes() == unchanged
    shutil.rmtree(folder / "7ADT/confidence")
    shutil.copy(folder / "7ADT/models/af2_7ADT.pdb", folder / "7ADT/models/another.pdb")
    foldgauge.ingest(folder, store=store)
    shutil.rmtree(folder)

    foldgauge.score(methods=list(METHODS), workers=1, store=store)

    query = "SELECT model, method, score FROM interface_scores WHERE model != 'another'"
    found = foldgauge.sql(query, store=store)
    script = pl.read_csv(complexes / "reference/ipsae.csv").filter(Type="max")
    expected = {row["model"][:-4]: row for row in script.to_dicts()}
    assert found.height == 16
    for model, method, score in found.rows():
        assert score == pytest.approx(expected[model][METHODS[method]], abs=1e-3), (model, method)


def test_a_pool_holds_no_matrix(complexes, tmp_path):
    source = complexes / "predictor_folders/boltz1_protein_dna_ligand/predictions/prot_dna_ligand"
    for k in range(10):
        shutil.copy(source / "prot_dna_ligand_model_0.cif", tmp_path / f"x_model_{k}.cif")
        shutil.copy(source / "pae_prot_dna_ligand_model_0.npz", tmp_path / f"pae_x_model_{k}.npz")
        with (tmp_path / f"x_model_{k}.cif").open("a") as file:
            file.write(f"# {k}\n")
    tracemalloc.start()
    found = read_pool([tmp_path]).confidences
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 10 * np.asarray(found[0].pae).nbytes / 2


@pytest.mark.parametrize(
    ("path", "header", "is_plddt"),
    [
        ("T1187TS003_1o", "", True),
        ("best.pdb", "PFRMAT TS\nTARGET H1202\n", True),
        ("CASP16/T0206/T0206TS003_1", "", True),
        ("T0206TS003_1", "", False),
        ("T1024TS427_1", "PFRMAT TS\nTARGET T1024\n", False),
        ("casp15/T1104/esmfold.pdb", "", False),
    ],
)
def test_casp_has_asked_for_plddt_since_round_15(complexes, tmp_path, path, header, is_plddt):
    text = (complexes / "T1187o/models/T1187TS003_1o").read_text()
    file = tmp_path / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(header + text[text.index("ATOM") :])
    assert (read_pool([file]).confidences[0].plddt is not None) == is_plddt


def test_b_factors_by_pattern(complexes, tmp_path, cli):
    source = complexes / "7ADT/models/af2_7ADT.pdb"
    for name in ("robetta_1.pdb", "other.pdb", "x_unrelaxed_model_1.pdb"):
        shutil.copy(source, tmp_path / name)

    def meanings(*words):
        found = read_pool([tmp_path], Choices(b_factors=words)).confidences
        return ["plddt" if own.plddt else "error" if own.own_error else None for own in found]

    assert meanings("Robetta*=error") == [None, "error", "plddt"]
    assert meanings("robetta_1=error", "plddt", "x_*.pdb=none") == ["plddt", "error", None]
    with pytest.raises(UsageError, match="rmsd"):
        meanings("robetta*=rmsd")
    said = cli("ingest", ".", "--b-factors", "robetta*=error", "--b-factors", "typo*=plddt").stderr
    assert "typo*=plddt applies to no model" in said
    query = "SELECT model FROM model_confidence WHERE own_error > 0"
    assert foldgauge.sql(query, store=tmp_path / "foldgauge.duckdb").item() == "robetta_1"


PAE = (np.arange(176**2).reshape(176, 176) % 300 / 10).tolist()


@pytest.mark.parametrize(
    ("model", "side_file", "content", "predictor"),
    [
        (
            "unrelaxed_model_1_pred_0",
            "pae_model_1_pred_0.json",
            [{"predicted_aligned_error": PAE}],
            "AlphaFold 2",
        ),
        (
            "AF-P1-F1-model_v2",
            "AF-P1-F1-predicted_aligned_error_v2.json",
            [{"distance": np.ravel(PAE).tolist()}],
            "AlphaFold DB",
        ),
        ("pred.rank_0", "pae.rank_0.npy", PAE, "Chai-1"),
        ("x_sample_0", "x_full_data_sample_0.json", {"token_pair_pae": PAE}, "Protenix"),
        ("x_model", "x_confidences.json.zst", {"pae": PAE, "other": float("nan")}, "AlphaFold 3"),
        (
            "x_seed_1_sample_1_model",
            "x_seed_1_sample_1_confidences.json",
            {"pae": PAE},
            "OpenFold 3",
        ),
        ("x", "x_scores.json", {"pae": 5.2, "plddt": 0.9}, None),
    ],
)
def test_pae_as_each_predictor_saves_it(complexes, tmp_path, model, side_file, content, predictor):
    shutil.copy(complexes / "7ADT/models/af2_7ADT.pdb", tmp_path / f"{model}.pdb")
    if side_file.endswith(".npy"):
        np.save(tmp_path / side_file, content)
    else:
        with pyarrow.output_stream(tmp_path / side_file) as file:
            file.write(json.dumps(content).encode())

    target = read_pool([tmp_path])

    (own,), rows = target.confidences, target.paired[0].pairing.positions
    assert own.predictor == predictor
    if predictor:
        np.testing.assert_allclose(np.asarray(own.pae)[np.ix_(rows, rows)], PAE, atol=1e-5)


def test_a_zstandard_file_that_is_cut_short_is_refused(complexes, tmp_path):
    data = pyarrow.compress(
        (complexes / "7ADT/models/af2_7ADT.pdb").read_bytes() * 3, "zstd", asbytes=True
    )
    (tmp_path / "model.cif.zst").write_bytes(data[:-20])
    with pytest.raises(InputError, match="truncated"):
        read_pool([tmp_path])
