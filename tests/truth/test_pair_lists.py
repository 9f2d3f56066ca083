import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import foldgauge
from foldgauge.simulation import simulate_complex, simulate_target, write_target
from foldgauge_ingest.files.pair_lists import pairs_of
from foldgauge_schemas.errors import InputError, UsageError


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two proteins whose models have the same names."""
    folder = tmp_path_factory.mktemp("pairs")
    for seed, name in enumerate("AB"):
        target = write_target(simulate_target(name, length=40, models=2, seed=seed), folder)
        for number, model in enumerate(sorted((target / "models").iterdir())):
            shutil.copy(model, target / f"m{number}.pdb")
    return folder


@pytest.mark.parametrize(
    "text",
    [
        "A/m0.pdb A/native.pdb\nB/m0.pdb \t B/native.pdb",
        "\ufeffModel,Native\r\nA/m0.pdb, A/native.pdb\r\n,\r\nB/m0.pdb,B/native.pdb,\r\n",
        "sep=;\nreference;target;model_id;model_path\n"
        "A/native.pdb;A;1;A/m0.pdb\nB/native.pdb;B;;B/m0.pdb\n",
        '"","model","native"\r"1","A/m0.pdb","A/native.pdb"\r"2","B/m0.pdb","B/native.pdb"\r',
        "# Each model and its native\n\nA/m0.pdb  A/native.pdb\n#x.pdb y.pdb\n"
        "B/m0.pdb B/native.pdb\nA/m0.pdb A/native.pdb\n",
        "# native\tmodel\nA/native.pdb\t\tA/m0.pdb\nB/native.pdb\tB/m0.pdb\t\n",
        "model,native\nA\\m0.pdb,A\\native.pdb\nmodel,native\nB\\m0.pdb,B\\native.pdb\n",
    ],
)
def test_a_list_is_read_however_it_was_saved(folder, text):
    (folder / "list.txt").write_bytes(text.encode())
    assert [(pair.model, pair.native) for pair in pairs_of(folder / "list.txt")] == [
        (folder / name / "m0.pdb", folder / name / "native.pdb") for name in "AB"
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no pairs"),
        (b"a.pdb b.pdb\nc.pdb\n", "line 2"),
        (b"my model.pdb native.pdb\n", "line 1"),
        ("a.pdb\tb.pdb".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_bad_list_is_refused_with_the_cause(tmp_path, data, cause):
    (tmp_path / "list.txt").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        pairs_of(tmp_path / "list.txt")


def test_a_path_that_may_mean_two_files_is_refused(folder, monkeypatch):
    (folder / "A/list.txt").write_text("m0.pdb native.pdb")
    monkeypatch.chdir(folder / "B")
    with pytest.raises(InputError, match="both beside"):
        pairs_of(folder / "A/list.txt")


def test_each_pair_scores_as_it_does_alone_in_the_given_order(folder):
    pairs = [(folder / t / f"m{n}.pdb", folder / t / "native.pdb") for n in (1, 0) for t in "BA"]
    table = foldgauge.compare(pairs=pairs)
    alone = pl.concat(foldgauge.compare(*pair) for pair in pairs)
    assert table.select("model", "native").rows() == [tuple(map(str, pair)) for pair in pairs]
    assert_frame_equal(table.drop("model", "native"), alone.drop("model"))
    assert_frame_equal(foldgauge.compare(pairs=table.select("native", "model")), table)
    with pytest.raises(UsageError, match="or else --pairs"):
        foldgauge.compare(pairs[0][0], pairs=pairs)


def test_chains_and_complexes_share_a_table(folder, tmp_path):
    ring = write_target(simulate_complex("R", group="C2", length=40, models=2), tmp_path)
    pairs = [(target / "models", next(target.glob("native.*"))) for target in (folder / "A", ring)]
    table = foldgauge.compare(pairs=pairs)
    assert table["model"].n_unique() == table["lddt"].count() == 4
    assert table["mapping"].is_null().to_list() == [True, True, False, False]
    assert table["maxsub"].head(2).count() == 2


def test_the_command_scores_the_good_pairs_and_fails_for_the_bad(cli, folder):
    lines = ["A/m0.pdb lost.pdb", "gone.pdb A/native.pdb", "A/m0.pdb B/native.pdb"]
    (folder / "some.txt").write_text("\n".join([*lines, "B/m1.pdb B/native.pdb"]))
    result = cli("compare", "--pairs", folder / "some.txt", "--format", "csv", status=1)
    assert [line.split(",")[:2] for line in result.stdout.splitlines()] == [
        ["model", "native"],
        ["B/m1.pdb", "B/native.pdb"],
    ]
    assert all(name in result.stderr for name in ("lost.pdb", "gone.pdb", "A/m0.pdb"))
