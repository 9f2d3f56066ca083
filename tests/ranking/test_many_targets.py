"""Which models make one pool, and the one table of many pools."""

import io
import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import foldgauge
from foldgauge.simulation import simulate_target, write_target
from foldgauge.structure_files import structure_text
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.pools import read_pools
from foldgauge_schemas.errors import UsageError


@pytest.fixture(scope="module")
def proteins():
    return [simulate_target(f"P{k}", length=40 + 5 * k, models=6, seed=k) for k in range(3)]


@pytest.fixture
def put(proteins, tmp_path):
    """Write a protein's models to files that are named by a pattern."""

    def write(pattern, protein, count=1, mutated=False):
        files = [tmp_path / pattern.format(number) for number in range(count)]
        for file, model in zip(files, proteins[protein].structures, strict=False):
            other = "GA"[model.sequence[20] == "G"] if mutated else model.sequence[20]
            letters = model.sequence[:20] + other + model.sequence[21:]
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(structure_text(replace(model, sequence=letters)))
        return files

    return write


def sizes(*paths, **options):
    return {
        p.name: (len(p.names), len(p.rejected)) for p in read_pools(paths, Choices(), **options)
    }


def test_loose_files_are_parted_by_sequence_and_named_by_their_files(put, tmp_path):
    files = put("all/kinase_model_{}.pdb", 0, 4) + put("all/gfp_{}.pdb", 1, 2) + put("all/x.pdb", 2)
    expected = {"gfp": (2, 0), "kinase": (4, 0), "x": (1, 0)}

    assert sizes(tmp_path / "all") == sizes(*files) == expected


def test_one_model_of_each_protein_is_no_stray(put, tmp_path, proteins):
    for protein in range(3):
        put(f"models/p{protein}.pdb", protein)
    records = (f">p{k}\n{protein.target.sequence}\n" for k, protein in enumerate(proteins))
    (tmp_path / "models" / "inputs.fasta").write_text("".join(records))

    assert sizes(tmp_path / "models") == dict.fromkeys(["p0", "p1", "p2"], (1, 0))


def test_a_stray_in_a_pool_is_set_aside_among_many_targets_too(put, tmp_path):
    files = put("all/a/m{}.pdb", 0, 4) + put("all/a/stray.pdb", 2)
    put("all/b/m{}.pdb", 1, 3)

    assert sizes(tmp_path / "all") == {"a": (4, 1), "b": (3, 0)}
    assert sizes(tmp_path / "all" / "a") == sizes(*files) == {"a": (4, 1)}


def test_folders_of_one_protein_are_one_pool_but_a_mutant_is_not(put, tmp_path):
    put("all/rosetta/r{}.pdb", 0, 3)
    put("all/modeller/m{}.pdb", 0, 2)
    assert sizes(tmp_path / "all") == {"all": (5, 0)}

    put("all/mutant/m{}.pdb", 0, 2, mutated=True)
    assert sizes(tmp_path / "all") == {"modeller+rosetta": (5, 0), "mutant": (2, 0)}


def test_among_loose_files_of_many_proteins_a_mutant_is_one_unless_it_has_few(put):
    wild, mutant = put("all/wild_{}.pdb", 0, 4), put("all/mutant_{}.pdb", 0, 3, mutated=True)
    other = put("all/other_{}.pdb", 1, 2)

    assert sizes(*wild, *mutant) == {"all": (7, 0)}
    assert sizes(*wild, *mutant, *other) == {"mutant": (3, 0), "other": (2, 0), "wild": (4, 0)}
    assert sorted(sizes(*wild, *mutant[:2], *other).values()) == [(2, 0), (6, 0)]


def test_loose_nanobodies_of_one_framework_are_told_apart(modern):
    folders = [modern / "nanobodies" / name for name in ("7p6k_G", "7olz_B", "7cz0_E", "7p5v_G")]
    files = [file for folder in folders for file in folder.glob("models/*")]

    pools = read_pools(files, Choices()).files.values()

    assert [len({Path(m.path).parent for m in pool.models.values()}) for pool in pools] == [1] * 4


def test_a_predictors_jobs_in_one_folder_are_a_target_each(put, tmp_path):
    name = "batch/{}_unrelaxed_rank_00{{0}}_alphafold2_ptm_model_{{0}}_seed_000.pdb"
    files = put(name.format("wild"), 0, 3) + put(name.format("L21G"), 0, 3, mutated=True)

    assert sizes(tmp_path / "batch") == sizes(*files) == {"L21G": (3, 0), "wild": (3, 0)}


def test_a_sequence_says_which_target_is_meant(put, proteins, tmp_path):
    put("all/a{}.pdb", 0, 3), put("all/b{}.pdb", 1, 2)
    (tmp_path / "one.fa").write_text(f">x\n{proteins[1].target.sequence}\n")

    assert sizes(tmp_path / "all", sequence=tmp_path / "one.fa") == {"all": (2, 3)}


def test_real_jobs_are_joined_only_where_they_are_of_one_complex(complexes):
    found = sizes(complexes / "predictor_folders")

    assert len(found) == 8
    assert found["af3_local_binder+pdl1_binder"] == (6, 0)


def test_rank_and_run_print_the_same_best_models(cli, proteins, tmp_path):
    folders = [write_target(protein, tmp_path / "all") for protein in proteins]
    for folder in folders:
        (folder / "native.pdb").unlink()

    table = foldgauge.rank(tmp_path / "all", method="apollo")
    printed = cli("rank", "all", "--method", "apollo").stdout.splitlines()
    stored = cli("run", "all", "--methods", "apollo,pcons", "--format", "csv").stdout

    for folder in folders:
        alone = foldgauge.rank(folder, method="apollo")
        assert_frame_equal(table.filter(target=folder.name).drop("target"), alone)
    best = table.filter(rank=1).select("target", "model", "score")
    assert [tuple(line.split()[:2]) for line in printed[1:]] == best.drop("score").rows()
    assert_frame_equal(pl.read_csv(io.StringIO(stored)).select(best.columns), best)


def test_out_has_an_index_and_a_target_that_fails_stops_no_other(put, tmp_path, caplog):
    put("all/<b>/m{}.pdb", 0, 3), put("all/b/m{}.pdb", 1, 3), put("all/lone/m.pdb", 2)
    out = tmp_path / "all" / "out"

    table = foldgauge.rank(tmp_path / "all", method="apollo", out=out)

    assert table["target"].unique().sort().to_list() == ["<b>", "b"]
    assert "target lone: apollo scored no model" in caplog.text
    index, pages = (out / "index.html").read_text(), list(out.glob("*/ranking.html"))
    assert [f'href="{page.parent.name}/ranking.html"' in index for page in pages] == [True] * 2
    assert "&lt;b&gt;</a>" in index
    assert pl.read_csv(out / "best_models.csv")["models"].to_list() == [3, 3]

    (out / "b" / "notes.txt").write_text("mine")
    shutil.rmtree(tmp_path / "all" / "b")
    foldgauge.rank(tmp_path / "all", method="apollo", out=out)
    assert [file.name for file in (out / "b").iterdir()] == ["notes.txt"]
    (out / "index.html").write_text("mine")
    with pytest.raises(UsageError, match="would be lost"):
        foldgauge.rank(tmp_path / "all", method="apollo", out=out)
