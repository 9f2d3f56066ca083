import shutil

import pytest

import foldgauge

PROTEINS = "SELECT list(target ORDER BY target) FROM target_proteins GROUP BY protein ORDER BY 1"


@pytest.mark.parametrize(
    "proteins",
    [
        [["H0206", "H1206"], ["T0206", "T1206", "T1206o", "T2206"], ["T1207"]],
        [["T0208s1", "T1208s1"], ["T1208s2"], ["T1249v1", "T1249v2"]],
        [["T0205"], ["T0206"], ["T0207"], ["T1206", "T2206"]],
        [["T0759", "T0759-D1"], ["T1759"], ["mine"]],
    ],
)
def test_names_tell_proteins_where_there_are_only_scores(load, query, proteins):
    rows = "".join(f"{target},a,0.5\n" for targets in proteins for target in targets)
    load({"scores.csv": "target,model,Mine\n" + rows})
    assert [targets for (targets,) in query(PROTEINS)] == proteins


def test_sequences_tell_proteins_whatever_the_names(pools, load, query, store, tmp_path):
    for name, source in {"T0206": "T1006", "T1206": "T0865", "again": "T0865"}.items():
        (folder := tmp_path / "set" / name).mkdir(parents=True)
        shutil.copy(pools / source / "sequence.fasta", folder)
        shutil.copy(min((pools / source / "models").iterdir()), folder / "a.pdb")
    foldgauge.ingest(tmp_path / "set", store=store)
    assert query(PROTEINS) == [(["T0206"],), (["T1206", "again"],)]


@pytest.mark.parametrize(
    ("target", "name", "number", "expected"),
    [
        ("T0865", "T0865QA044_1", 1, ("stage1", "imported/ProQ2")),
        ("T0865", "T0865QA044_2", 2, ("stage2", "imported/ProQ2")),
        ("T0515", "T0515QA044_1", 1, ("all", "imported/ProQ2")),
        ("T0515", "T0515QA044_2", 2, ("all", "imported/ProQ2_2")),
        ("T1206", "mine.qa", 1, ("all", "imported/mine")),
        ("H1106", "mine.qa", 2, ("all", "imported/mine")),
        ("1abc", "mine.qa", 1, ("all", "imported/mine")),
    ],
)
def test_only_rounds_with_stages_get_them(load, query, target, name, number, expected):
    text = f"PFRMAT QA\nTARGET {target}\nMODEL {number}\nQMODE 1\na 0.5\nb 0.25\nEND\n"
    load({name: text, "groups.txt": "044 ProQ2\n045 Other\n"}, dataset="round")
    assert query("SELECT DISTINCT pool, method FROM model_scores") == [expected]
