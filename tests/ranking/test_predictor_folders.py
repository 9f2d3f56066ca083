"""The folders are laid out as each predictor documents; the models in them are simulated."""

import json
import shutil

import numpy as np
import pytest

import foldgauge
from foldgauge.structure_files import structure_text
from foldgauge_schemas.records import Structure

PLDDTS = [np.linspace(50, 70, 50) + 10 * model for model in range(3)]
MEANS, PTMS = [60, 70, 80], [0.5, 0.6, 0.7]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "job"


@pytest.fixture
def write(simulated, out):
    """Write a model by its number, an .npz or .json from a dict, or plain text."""

    def write_file(name, content, *, unrelaxed=False, b_factors=True):
        file = out / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, int):
            model = simulated.structures[5 * content]
            noise = np.random.default_rng(0).normal(0, 0.1, model.atoms.shape) * unrelaxed
            content = structure_text(
                Structure(model.sequence, model.atoms + noise),
                b_factors=PLDDTS[content] if b_factors else None,
                file_format=file.suffix[1:],
            )
        if file.suffix == ".npz":
            np.savez(file, **content)
        else:
            file.write_text(content if isinstance(content, str) else json.dumps(content))

    return write_file


def ranked(models, **options):
    return foldgauge.rank(models, method="apollo", **options).sort("model")


def test_alphafold_2_has_each_model_three_times_and_it_counts_once(write, out, tmp_path, caplog):
    names = [f"model_{k + 1}_pred_0" for k in range(3)]
    for k, name in enumerate(names):
        write(f"unrelaxed_{name}.pdb", k, unrelaxed=True)
        write(f"relaxed_{name}.pdb", k)
        write(f"relaxed_{name}.cif", k)
        write(f"ranked_{2 - k}.pdb", k)
        write(f"result_{name}.pkl", "never opened")
    write(
        "ranking_debug.json", {"order": names[::-1], "plddts": dict(zip(names, MEANS, strict=True))}
    )
    write("msas/pdb_hits.hhr", "no structure")

    table = ranked(out)

    assert table["model"].to_list() == [f"relaxed_{name}" for name in names]
    assert table["own_score"].to_list() == MEANS
    assert table["plddt"].to_list() == pytest.approx(MEANS, abs=0.01)
    assert "also as ranked_2.pdb" in table["note"][0]
    assert "Set aside" not in caplog.text
    archive = shutil.make_archive(tmp_path / "job", "gztar", out)
    for same in (archive, list(out.glob("ranked_*"))):
        assert (
            sorted(ranked(same).select("own_score", "score").rows())
            == table.select("own_score", "score").rows()
        )


def test_colabfold_templates_are_not_models(write, out, caplog):
    for k in range(3):
        tail = f"rank_00{k + 1}_alphafold2_ptm_model_{k + 1}_seed_000"
        write(f"p_unrelaxed_{tail}.pdb", k, unrelaxed=True)
        write(f"p_scores_{tail}.json", {"plddt": PLDDTS[k].tolist(), "ptm": PTMS[k], "pae": [[0]]})
    write("p_relaxed_rank_001_alphafold2_ptm_model_1_seed_000.pdb", 0)
    write("p_env/templates_101/1abc.cif", 1)
    write("p_env/pdb70_a3m.ffindex", "1abc 0 10")
    write("p.a3m", "#50\t1\n>101\nAAAA")

    table = ranked(out)

    assert table.select("predictor", "ptm").rows() == [("ColabFold", ptm) for ptm in PTMS]
    assert table["plddt"].to_list() == pytest.approx(MEANS)
    assert "Set aside" not in caplog.text


@pytest.mark.parametrize("early", [False, True])
def test_alphafold_3_repeats_its_best_sample(write, out, early):
    for k in range(3):
        stem = f"seed-1_sample-{k}/" + ("" if early else f"p_seed-1_sample-{k}_")
        write(f"{stem}model.cif", k)
        write(
            f"{stem}summary_confidences.json", {"ptm": PTMS[k], "iptm": None, "ranking_score": 0.8}
        )
    write("p_model.cif", 2)
    write("p_summary_confidences.json", {"ptm": PTMS[2], "ranking_score": 0.8})
    write("ranking_scores.csv", "seed,sample,ranking_score\n1,0,0.801\n1,1,0.802\n1,2,0.803\n")

    table = ranked(out)

    assert table["own_score"].to_list() == [0.801, 0.802, 0.803]
    assert table["ptm"].to_list() == PTMS
    assert table["plddt"].to_list() == pytest.approx(MEANS, abs=0.01)
    assert table["note"].to_list() == [None, None, "also as p_model.cif"]


def test_the_server_boltz_and_chai_side_by_side(write, out):
    write("server/fold_p_model_0.cif", 0)
    write("server/fold_p_summary_confidences_0.json", {"ptm": 0.5, "ranking_score": 0.55})
    write("server/templates/fold_p_template_hit_0_chains_a.cif", 1)
    boltz = "boltz_results_p/predictions/p"
    write(f"{boltz}/p_model_0.cif", 1, b_factors=False)
    write(f"{boltz}/confidence_p_model_0.json", {"confidence_score": 0.65, "ptm": 0.6, "iptm": 0})
    write(f"{boltz}/plddt_p_model_0.npz", {"plddt": PLDDTS[1] / 100})
    write("boltz_results_p/lightning_logs/version_0/events.out.tfevents.1", "binary")
    write("chai/pred.model_idx_0.cif", 2)
    write("chai/scores.model_idx_0.npz", {"aggregate_score": [0.14], "ptm": [0.7], "iptm": [0]})

    table = ranked(out)

    assert table.select("predictor", "ptm", "iptm", "own_score").rows() == [
        ("AlphaFold Server", 0.5, None, 0.55),
        ("Boltz", 0.6, None, 0.65),
        ("Chai-1", 0.7, None, 0.14),
    ]
    assert table["plddt"].to_list() == pytest.approx(MEANS, abs=0.01)


@pytest.mark.parametrize("damage", [{"ptm": np.array([{}], dtype=object)}, {"ptm": [np.nan]}, None])
def test_a_damaged_confidence_file_costs_no_score(write, out, caplog, damage):
    for k in range(2):
        write(f"pred.model_idx_{k}.cif", k)
    write("scores.model_idx_0.npz", damage or {})
    if damage is None:
        (out / "scores.model_idx_0.npz").write_text("cut short")

    assert ranked(out)["ptm"].to_list() == [None, None]
    assert "scores.model_idx_0.npz: its confidence cannot be read" in caplog.text


def test_a_cut_json_file_is_named_in_plain_words(write, out, caplog):
    for k in range(2):
        write(f"fold_job_model_{k}.cif", k)
    (out / "fold_job_summary_confidences_0.json").write_text('{"ptm": 0.')

    assert ranked(out).height == 2
    assert "is left out: it is not valid JSON" in caplog.text


def test_b_factors_mean_nothing_until_the_user_says_what_they_are(write, out):
    write("a_model_0.pdb", 0)
    write("b.pdb", 1, b_factors=False)

    assert ranked(out)["plddt"].to_list() == [None, None]
    assert ranked(out, b_factors="plddt")["plddt"].to_list() == [pytest.approx(60, abs=0.01), None]
    assert ranked(out, b_factors="error")["own_error"].to_list() == [
        pytest.approx(60, abs=0.01),
        None,
    ]
    wrong_scale = ranked(out, b_factors="plddt-0-1")
    assert wrong_scale["plddt"].to_list() == [None, None]
    assert "off the stated scale" in wrong_scale["note"][0]


def test_real_files_that_declare_their_plddt(decoys):
    table = ranked(decoys / "modern_mmcif" / "6x18_R", chain="A")

    # Means over chain A of the CA B-factors (AlphaFold DB) or of the table in the file.
    assert table["plddt"].to_list() == pytest.approx([81.64, 82.83, 77.48, 79.62, 79.51], abs=0.01)
