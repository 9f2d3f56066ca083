"""Folders and numbering as people really have them give the scores of the tidy ones."""

import random
import shutil

import pytest

import foldgauge
from foldgauge_schemas.errors import InputError

TARGETS = ("T0759", "T0922-D1")
TRUTH = "SELECT target, model, round(gdt_ts, 4), round(lddt, 4) FROM model_truth ORDER BY ALL"


def put(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, destination)


def rewritten(source, destination, keep=lambda number: True, first=None):
    """Copy some residues, numbered on from `first` through any gaps if that is given."""
    lines = [s for s in source.read_text().splitlines() if s[:4] == "ATOM" and keep(int(s[22:26]))]
    numbers = {}
    if first is not None:
        lines = [
            f"{s[:22]}{numbers.setdefault(s[22:26], first + len(numbers)):4}{s[26:]}" for s in lines
        ]
    destination.parent.mkdir(parents=True, exist_ok=True)
    destination.write_text("\n".join([*lines, ""]))
    return destination


@pytest.fixture
def run(tmp_path):
    def run(path, query=TRUTH, store="store.duckdb", **options):
        foldgauge.run(path, methods=[], store=tmp_path / store, **options)
        return foldgauge.sql(query, store=tmp_path / store).rows()

    return run


@pytest.mark.parametrize(
    ("models", "native", "fasta"),
    [
        ("models/{t}/{m}", "natives/{t}.pdb", None),
        ("decoys/{t}/{m}", "native/{t}.pdb", "all.fasta"),
        ("{t}/{m}", "{t}/{t}_native.pdb", "sequence.fasta"),
        ("{t}/models/{m}", "{t}/{t}.pdb", None),
    ],
)
def test_other_layouts(pools, tmp_path, run, models, native, fasta):
    tidy, theirs, sequences = tmp_path / "tidy", tmp_path / "theirs", ""
    for t in TARGETS:
        for file in sorted((pools / t / "models").iterdir())[:3]:
            put(file, tidy / t / "models" / file.name)
            put(file, theirs / models.format(t=t, m=file.name))
        put(pools / t / "native.pdb", tidy / t / "native.pdb")
        put(pools / t / "native.pdb", theirs / native.format(t=t))
        sequences += f">{t}\n" + (pools / t / "sequence.fasta").read_text().partition("\n")[2]
    if fasta:
        (theirs / fasta).write_text(sequences)
    assert run(theirs) == run(tidy, store="tidy.duckdb") != []
    sources = run(theirs, "SELECT DISTINCT dataset, sequence_source FROM targets")
    assert sources == [("theirs", "fasta" if fasta else "models")]


def test_round_in_a_folder_of_any_name(data, tmp_path, run):
    ignore = shutil.ignore_patterns("T0797*")
    folder = shutil.copytree(data / "download_area/CASP11", tmp_path / "my round", ignore=ignore)
    assert run(folder, "SELECT dataset, count(*) FROM model_truth GROUP BY 1") == [("my round", 20)]


def test_stage_is_what_its_archive_now_lists(pools, tmp_path, run):
    files = sorted((pools / "T0759/models").iterdir())
    for members in (files[:4], files[2:6]):
        shutil.rmtree(tmp_path / "packing", ignore_errors=True)
        for file in members:
            put(file, tmp_path / "packing/T0759" / file.name)
        shutil.make_archive(tmp_path / "round/T0759.stage2.3D.srv", "gztar", tmp_path / "packing")
        pool = run(tmp_path / "round", "SELECT model || '.pdb' FROM pools ORDER BY 1")
        assert pool == [(file.name,) for file in members]


def test_another_project_of_the_same_names_overwrites_nothing(pools, tmp_path, run):
    for project, target in zip("ab", TARGETS, strict=True):
        for name in ("model.pdb", "native.pdb"):
            put(pools / target / "native.pdb", tmp_path / project / "targets/T" / name)
    query = "SELECT sequence FROM targets"
    assert run(tmp_path / "a/targets", query) == run(tmp_path / "b/targets", query)
    assert "--dataset" in run(tmp_path / "b/targets", "SELECT cause FROM rejected_files")[0][0]
    assert run(tmp_path / "a/targets", query) != run(
        tmp_path / "b/targets", query, dataset="targets"
    )


def test_output_of_rank_and_deleted_bad_files_are_no_models(pools, tmp_path, run):
    folder = shutil.copytree(pools / "T0759-D1/models", tmp_path / "data/T")
    foldgauge.rank(folder, method="apollo", out=folder / "ranked")
    (folder / "bad.pdb").touch()
    query = "SELECT count(*), count(problem) FROM models"
    assert run(folder, query) == [(21, 1)]
    (folder / "bad.pdb").unlink()
    assert run(folder, query) == [(20, 0)]


@pytest.mark.parametrize("fasta", [False, True])
def test_copy_of_the_native_is_perfect_among_fragments(pools, tmp_path, run, fasta):
    native, folder = pools / "T0759/native.pdb", tmp_path / "data/T"
    for name in ("native.pdb", "models/whole.pdb"):
        put(native, folder / name)
    for k, file in enumerate(sorted((pools / "T0759/models").iterdir())[:4]):
        rewritten(file, folder / f"models/{k}.pdb", lambda n: n > 45 or fasta, first=1)
    if fasta:  # Of one domain only.
        letters = "".join((pools / "T0759/sequence.fasta").read_text().split("\n")[1:])
        (folder / "sequence.fasta").write_text(letters[45:])
    assert run(folder)[-1] == ("T", "whole", 1, 1)


def test_models_of_separate_domains_are_one_target_given_its_sequence(pools, tmp_path, run):
    native, folder = pools / "T0759/native.pdb", tmp_path / "data/T"
    put(native, folder / "native.pdb")
    put(pools / "T0759/sequence.fasta", folder / "sequence.fasta")
    rewritten(native, folder / "models/a.pdb", lambda n: n <= 55)
    rewritten(native, folder / "models/b.pdb", lambda n: n > 55, first=1)
    assert sum(row[2] for row in run(folder)) == pytest.approx(1, abs=1e-3)


def test_gaps_on_both_sides_with_numbers_that_hide_them(pools, tmp_path):
    rng, agreed = random.Random(0), 0
    for case in range(30):
        target = pools / rng.choice(["T1006", "T0865", "T0922-D1"])
        files = rng.choice(sorted((target / "models").iterdir())), target / "native.pdb"
        holes = [{n for s in rng.sample(range(1, 75), 2) for n in range(s, s + 6)} for _ in files]
        scores = []
        for firsts in ((None, None), [(1, None), (None, 5), (1, 5)][case % 3]):
            pair = [
                rewritten(file, tmp_path / f"{k}.pdb", lambda n, hole=hole: n not in hole, first)
                for k, (file, hole, first) in enumerate(zip(files, holes, firsts, strict=True))
            ]
            scores.append(foldgauge.compare(*pair, measures="gdt_ts").row(0)[1])
        # Without its number, a residue beside a gap fits either side if both have its letter.
        assert scores[1] == pytest.approx(scores[0], abs=0.03)
        agreed += scores[0] == scores[1]
    assert agreed >= 24


def test_wrong_fasta_is_named(pools, tmp_path):
    with pytest.raises(InputError, match="FASTA"):
        foldgauge.rank(
            pools / "T0759/models", sequence=pools / "T1006/sequence.fasta", method="apollo"
        )


@pytest.mark.parametrize(
    ("place", "unit"),
    [
        ("native/1abc.pdb", "T1"),
        ("native/native.pdb", "T1"),
        ("models/native/native.pdb", "T1"),
        ("natives/T1-D2.pdb", "T1-D2"),
        ("T1-D1.pdb", "T1-D1"),
    ],
)
def test_a_native_that_is_moved_within_its_target(pools, tmp_path, place, unit):
    folder, store = tmp_path / "mine/T1", tmp_path / "store.duckdb"
    shutil.copytree(pools / "T0759-D1", folder)
    foldgauge.ingest(folder, store=store)
    (folder / place).parent.mkdir(exist_ok=True)
    (folder / "native.pdb").rename(folder / place)

    read = foldgauge.ingest(folder.parent, store=store)

    assert read.select("target", "models", "natives").rows() == [("T1", 20, 1)]
    units = foldgauge.sql("SELECT unit, path FROM units", store=store)
    assert units.rows() == [(unit, (folder / place).as_posix())]
