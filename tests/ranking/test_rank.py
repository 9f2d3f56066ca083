import csv
import gzip
import io
import logging
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import foldgauge
from foldgauge.output.ranking.findings import cautions, unreliable_regions
from foldgauge.output.ranking.ranked_pool import rank_pool
from foldgauge.simulation import simulate_target, write_target
from foldgauge.structure_files import structure_text
from foldgauge_ingest.targets.pools import read_pool
from foldgauge_schemas.errors import FoldgaugeError, InputError, UsageError
from foldgauge_schemas.records import ChainSlot, Estimate


def rank(models, **options):
    return foldgauge.rank(models, **{"method": "apollo", **options})


def scores(table):
    return dict(table.select("model", "score").rows())


def test_the_command_prints_the_best_first_and_fails_for_a_file_with_no_score(cli, folder):
    (folder / "models" / "broken.pdb").write_text("")

    result = cli("rank", folder, "--method", "apollo", "--format", "csv", status=1)

    table = pl.read_csv(io.StringIO(result.stdout))
    assert table.columns[:3] == ["rank", "model", "score"]
    assert table["rank"].to_list() == list(range(1, 13))
    assert table["score"].is_sorted(descending=True)
    assert "broken.pdb: the file is empty" in result.stderr
    assert [file.name for file in folder.parent.iterdir()] == [folder.name]


def test_a_targets_native_and_extras_are_not_ranked_even_in_an_archive(folder, tmp_path):
    (folder / "extra").mkdir()
    shutil.copy(folder / "native.pdb", folder / "extra" / "crystal.pdb")
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, folder.name)

    assert scores(rank(folder)) == scores(rank(archive)) == scores(rank(folder / "models"))
    assert "native" in scores(rank([folder / "models", folder / "native.pdb"]))


def test_copies_get_their_originals_score_and_sway_no_other(folder):
    plain = scores(rank(folder))
    worst = min(plain, key=plain.get)
    for copy in range(20):
        shutil.copy(folder / "models" / f"{worst}.pdb", folder / "models" / f"z{copy}.pdb")

    table = rank(folder)

    assert scores(table) == plain | {f"z{copy}": plain[worst] for copy in range(20)}
    assert table.filter(same_as=worst)["top_five"].to_list() == [None] * 20


def test_every_awkward_file_is_scored_as_its_clean_twin_or_refused(data, pools, tmp_path, caplog):
    target = pools / "T1006"
    model, *others = sorted((target / "models").iterdir())[:30:5]
    script = [sys.executable, data.parent / "awkward.py", model, target / "native.pdb", tmp_path]
    subprocess.run(script, check=True, capture_output=True)
    cases = list(csv.DictReader(io.StringIO((tmp_path / "cases.csv").read_text())))
    clean = scores(rank([*others, tmp_path / "clean" / "model.pdb"]))
    without = scores(rank(others))

    assert len(cases) == 30
    for case in cases:
        (file,) = (tmp_path / case["case"]).glob("model.*")
        caplog.clear()
        actual = scores(rank([*others, file]))
        if case["expect"] == "refuse":
            assert actual == without, case
            assert f"Set aside {file}: " in caplog.text
        elif case["case"] == "renumbered":  # This model is also cut to the native's residues.
            assert actual == pytest.approx(clean, abs=0.03)
        else:
            assert actual == pytest.approx(clean, abs=1e-6), case


def test_a_method_for_chains_needs_one_to_be_chosen(decoys, caplog):
    complexes = sorted(decoys.glob("modern_mmcif/6x18_R/models/*complex*"))

    with pytest.raises(UsageError, match=r"apollo judges single chains.*--chain"):
        rank(complexes)
    assert rank(complexes, chain="A")["note"].str.starts_with("chain A chosen of 2").sum() == 3
    assert "scored without its partners" in caplog.text


def test_it_says_when_a_pool_is_poor_or_small(folder, tmp_path, caplog):
    poor = write_target(simulate_target("POOR", length=200, models=40, difficulty=1), tmp_path)

    with caplog.at_level(logging.WARNING):
        rank(folder)
        assert not caplog.text
        rank(poor)
        assert "The whole pool looks poor" in caplog.text
        rank(sorted(folder.glob("models/*"))[::4])
        assert "3 distinct models are too small a pool" in caplog.text


@pytest.mark.parametrize(
    ("best", "rest", "expected"),
    [
        (0.35, 0.2, ["The whole pool looks poor"]),
        (0.50, 0.45, ["The whole pool may be poor"]),
        (0.80, 0.2, ["Most of the pool looks poor"]),
        (0.80, 0.6, []),
    ],
)
def test_predicted_gdt_ts_tells_a_poor_pool_from_a_lone_good_model(simulated, best, rest, expected):
    estimates = [
        Estimate(s, details={"score_low": s - 0.15, "score_high": s + 0.15})
        for s in [best] + [rest] * 11
    ]
    models = list(zip(simulated.names, simulated.structures, estimates, strict=True))

    pool = rank_pool(simulated.target, "gauge", models, [], with_combinations=False)

    assert [caution.split(":")[0] for caution in cautions(pool)] == expected


def test_by_default_one_real_model_gets_a_score_with_its_interval(decoys, tmp_path, caplog):
    model = decoys / "af2_esmfold" / "1c9o" / "models" / "alphafold2.pdb"

    (row,) = foldgauge.rank(model, out=tmp_path).to_dicts()

    assert 0.5 < row["score_low"] < row["score"] <= row["score_high"] <= 1
    assert "One model is too small a pool" in caplog.text
    assert pl.read_csv(tmp_path / "residues.csv")["error_high"].count() == 66


def test_one_model_cannot_be_ranked_by_agreement(folder):
    with pytest.raises(FoldgaugeError, match=r"two models or more.*gauge-single"):
        rank(folder / "native.pdb")


@pytest.mark.parametrize("method", ["apollo", "dope"])
def test_out_holds_the_top_five_with_errors_as_b_factors(folder, tmp_path, method):
    table = rank(folder, method=method, out=tmp_path / "out")

    written = pl.read_csv(tmp_path / "out" / "ranking.csv", schema=table.schema)
    assert_frame_equal(written, table)
    residues = pl.read_csv(tmp_path / "out" / "residues.csv")
    five = table.drop_nulls("top_five").select("top_five", "model").rows()
    assert len(five) >= 4
    for place, model in five:
        for kind in ("top", "combined"):
            (paired,) = read_pool([tmp_path / "out" / f"{kind}{place}_{model}.pdb"]).paired
            errors = residues.filter(model=model)["error"]
            assert paired.chain.b_factors == pytest.approx(errors, abs=0.011)


def test_a_second_run_replaces_its_own_results_and_does_not_rank_them(folder):
    models = folder / "models"
    first = rank(models, out=models / "out")
    (models / "out" / "notes.txt").write_text("mine")

    rank(models, method="dope", out=models / "out")

    assert_frame_equal(rank(models), first)
    assert len(list((models / "out").glob("*.pdb"))) == 10
    assert (models / "out" / "notes.txt").read_text() == "mine"


def test_models_too_far_out_for_a_pdb_file_are_written_at_the_origin(simulated, tmp_path):
    files = [tmp_path / "a.cif", tmp_path / "b.cif"]
    for file, model in zip(files, simulated.structures[::5], strict=False):
        file.write_text(structure_text(replace(model, atoms=model.atoms - 2000), file_format="cif"))

    rank(files, out=tmp_path / "out")

    written = read_pool([tmp_path / "out"]).structures
    assert [np.nanmax(np.abs(model.ca)) < 50 for model in written] == [True] * 6


def test_a_users_file_is_never_overwritten(folder, tmp_path):
    (tmp_path / "ranking.csv").write_text("mine")

    with pytest.raises(UsageError, match="would be lost"):
        rank(folder, out=tmp_path)
    assert (tmp_path / "ranking.csv").read_text() == "mine"


def test_a_file_name_stays_text_in_the_page_and_the_table(folder, tmp_path):
    best = rank(folder)["model"][0]
    (folder / "models" / f"{best}.pdb").rename(folder / "models" / "=<img src=x onerror=a()>.pdb")

    rank(folder, out=tmp_path / "out")

    page = (tmp_path / "out" / "ranking.html").read_text()
    assert "<img src=x" not in page
    assert "=&lt;img src=x" in page
    assert "'=<img" in (tmp_path / "out" / "ranking.csv").read_text()
    assert len(list((tmp_path / "out").glob("top1___img_src_x_onerror_a___~*.pdb"))) == 1


def test_unreliable_regions_are_runs_of_three_in_the_targets_numbering():
    errors = np.array([9, 9, 9, 1, 9, 9, 1, np.nan, 5, 5, 5, 5])

    chain, pair = (
        [ChainSlot("A", 0, 0, 12, 101)],
        [ChainSlot("H", 0, 0, 9), ChainSlot("L", 1, 9, 3)],
    )

    assert unreliable_regions(errors, chain).startswith("Residues 101-103, 109-112 are")
    assert unreliable_regions(errors, pair).startswith("Residues H 1-3, L 1-3 are")
    assert unreliable_regions(errors[3:8], chain).startswith("No one stretch")
    assert "could not" in unreliable_regions(errors[7:8], chain)


def test_a_sequence_file_does_not_renumber_the_models(simulated, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    fasta, models = tmp_path / "protein.fa.gz", [tmp_path / f"{name}.pdb" for name in "abc"]
    fasta.write_bytes(gzip.compress(f">p\n{simulated.target.sequence}\n".encode()))
    for file, model, first in zip(models, simulated.structures[::4], (501, 501, 1), strict=True):
        file.write_text(structure_text(model, first_residue=first))

    rank(models[:2], sequence=fasta, out=tmp_path / "out")

    assert pl.read_csv(tmp_path / "out" / "residues.csv")["residue"].min() == 501
    assert "differs from the residue numbers" not in caplog.text
    rank(models, sequence=fasta)
    assert "from 1. That differs from the residue numbers in 2 model(s)" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chain": "Z"}, "No model has a chain Z. They have: A"),
        ({"sequence": "DIYGDE" * 60}, "no such file. --sequence takes a FASTA file"),
        ({"sequence": "gene.fa"}, r"gene\.fa: it is DNA"),
        ({"sequence": "other.fa"}, "FASTA sequence: is that the right one"),
    ],
)
def test_a_wrong_option_is_blamed_and_not_the_models(folder, monkeypatch, options, message):
    monkeypatch.chdir(folder.parent)
    (folder.parent / "gene.fa").write_text(">g\n" + "ATGGCC" * 20)
    (folder.parent / "other.fa").write_text(">p\n" + "MKWHPY" * 20)

    with pytest.raises(InputError, match=message):
        rank(folder, **options)


def test_scripts_and_backups_in_a_folder_are_no_models(folder, caplog):
    plain = scores(rank(folder))
    (folder / "models" / "job.slurm").write_text("#SBATCH -n 1")
    (folder / "models" / "T1_TS1").write_text("")
    shutil.copy(folder / "native.pdb", folder / "models" / "old.pdb~")

    assert scores(rank(folder)) == plain
    assert caplog.text.count("Set aside") == 1
    assert "T1_TS1: the file is empty" in caplog.text


def test_a_fragment_is_not_chosen_for_being_different(simulated, folder):
    model = simulated.structures[0]
    atoms = model.atoms.copy()
    atoms[12:] = np.nan
    (folder / "models" / "piece.pdb").write_text(structure_text(replace(model, atoms=atoms)))

    assert rank(folder).filter(model="piece")["top_five"].to_list() == [None]
