"""Rounds as the Prediction Center lays them out, from `fetch` to the leaderboard."""

import io
import tarfile

import pytest

import foldgauge
from foldgauge_schemas.errors import UsageError

GROUPS_PAGE = """<html><table><tr><td>Menu</td><td><table><tr><td>Target</td><td>Model</td></table>
<table id=table_results><tr><th>Group Name</th><th>Group #</th><th>Type</th>
<th colspan=2>Submitted predictions</th></tr>{}</table></td></tr></table></html>"""
GROUP_ROW = "<tr><td>{}</td><td>{}</td><td>Server</td><td><table><tr><td>TS</table></td></tr>"
SERVERS = {"Ann": "101", "Bob": "102", "Bob-sister": "103", "Cy": "104"}


def put(path, content):
    """Write a text, or an archive in which a member given as a name is a hard link."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
        return
    with tarfile.open(path, "w:gz") as archive:
        for name, data in content.items():
            info = tarfile.TarInfo(name)
            if isinstance(data, str):
                info.type, info.linkname, data = tarfile.LNKTYPE, data, b""
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))


def qa_file(target, number, scores):
    records = "".join(f"{model} {score}\n" for model, score in scores.items())
    return f"PFRMAT QA\nTARGET {target}\nMODEL {number}\nQMODE 1\n{records}END\n".encode()


@pytest.fixture
def files(pools):
    return [path.read_bytes() for path in sorted((pools / "T0865" / "models").iterdir())[:40:5]]


@pytest.fixture
def query(tmp_path):
    return lambda text: foldgauge.sql(text, store=tmp_path / "store.duckdb").rows()


@pytest.fixture
def take(server, tmp_path):
    def run(casp_round, *include, command=foldgauge.ingest, **options):
        foldgauge.fetch(casp_round, to=tmp_path / "casp", include=include, base_url=server.url)
        command(tmp_path / "casp" / casp_round, store=tmp_path / "store.duckdb", **options)

    return run


@pytest.fixture
def casp12(server, pools, files):
    """Bob-sister hands in Bob's models, and the human group 050 one of Ann's."""
    server.area = server.root / "other" / "download_area"
    server.url = server.url.replace("/download_area", "/other/download_area")
    area = server.area / "CASP12"
    names = [f"{name}_TS{rank}" for name in SERVERS for rank in (1, 2)]
    models = dict(zip(names, [*files[:4], *files[2:6]], strict=True))
    code = {name: f"T0865TS{SERVERS[name[:-4]]}_{name[-1]}" for name in names}
    stage1 = ["Cy_TS2", "Bob-sister_TS1", "Ann_TS1", "Bob_TS1"]
    stage2 = {"Ann_TS1": files[0] + b"\n", "Bob_TS2": files[3], "Cy_TS1": files[6]}
    archives = {
        "server_predictions/T0865.3D.srv": models,
        "server_predictions/T0865.stage1.3D.srv": {
            f"server{i:02}_TS1": models[name] for i, name in enumerate(stage1, 1)
        },
        "server_predictions/T0865.stage2.3D.srv": stage2,
        "predictions/T0865": {code[name]: data for name, data in models.items()}
        | {"T0865TS050_1": files[0], "T0865TS050_2": files[7]},
        "predictions/CASP12_QA_T08x": {
            f"T0865QA044_{n}": qa_file("T0865", n, {code[m]: i / 10 for i, m in enumerate(pool, 1)})
            for n, pool in enumerate((stage1, stage2), 1)
        },
    }
    for name, members in archives.items():
        put(area / f"{name}.tar.gz", {f"T0865/{k}": data for k, data in members.items()})
    put(area / "sequences/casp12.seq.txt", (pools / "T0865" / "sequence.fasta").read_text())
    native = (pools / "T0865" / "native.pdb").read_bytes()
    put(area / "targets/casp12.targets_T0.releaseDec022016.tgz", {"T0865.pdb": native})
    rows = "".join(GROUP_ROW.format(*row) for row in (SERVERS | {"ProQ2": "044"}).items())
    put(server.area.parent / "casp12/docs.cgi", GROUPS_PAGE.format(rows))
    return area


STAGE_SCORES = [
    ("stage1", "server01_TS1", 0.1),
    ("stage1", "server02_TS1", 0.2),
    ("stage1", "server03_TS1", 0.3),
    ("stage1", "server04_TS1", 0.4),
    ("stage2", "Ann_TS1", 0.1),
    ("stage2", "Bob_TS2", 0.2),
    ("stage2", "stage2/Cy_TS1", 0.3),
]
IMPORTED = "SELECT pool, model, score FROM model_scores WHERE method = '{}' ORDER BY ALL"


def test_a_round_s_archives_are_joined(casp12, take, query):
    take("CASP12", "qa", "all-groups", command=foldgauge.run, methods=["apollo"], workers=1)

    assert query(IMPORTED.format("imported/ProQ2")) == STAGE_SCORES
    assert query("SELECT pool, method, coverage FROM method_summary ORDER BY ALL") == [
        ("all", "apollo", 1),
        *[
            (pool, name, 1)
            for pool in ("stage1", "stage2")
            for name in ("apollo", "imported/ProQ2")
        ],
    ]
    assert query("FROM unmatched_models") == query("FROM rejected_files") == []
    assert query(
        "SELECT count(*), list(model ORDER BY model)[-2:] FROM pools WHERE pool = 'all'"
    ) == [(10, ["T0865TS050_1", "T0865TS050_2"])]
    assert query(
        "SELECT predictor, submission FROM model_predictors WHERE model ^@ 'server' ORDER BY model"
    ) == [("Cy", 2), ("Bob-sister", 1), ("Ann", 1), ("Bob", 1)]


def test_without_the_page_of_groups_content_tells_the_servers(casp12, take, query, caplog):
    (casp12.parents[1] / "casp12/docs.cgi").unlink()
    take("CASP12", "qa")
    assert "No table of groups was found" in caplog.text
    assert len(query("FROM unmatched_models")) == 6

    take("CASP12", "qa", "all-groups")

    assert query("SELECT count(*) FROM pools WHERE pool = 'all'") == [(10,)]
    assert [row[:2] for row in query(IMPORTED.format("imported/QA044"))] == [
        row[:2] for row in STAGE_SCORES
    ]


def test_stage_1_has_the_imported_truth_and_no_stray_score(casp12, take, query, tmp_path):
    take("CASP12")
    put(tmp_path / "true.csv", "model,gdc_sc\nT0865TS104_2,0.5\n")
    put(tmp_path / "mine.qa", qa_file("T0865", 1, {"Cy_TS2": 0.1, "Cy_TS1": 0.2}).decode())
    given = [tmp_path / "true.csv", tmp_path / "mine.qa"]
    foldgauge.import_scores(given, dataset="CASP12", store=tmp_path / "store.duckdb")

    assert query("SELECT model FROM unit_truth ORDER BY 1") == [("Cy_TS2",), ("server01_TS1",)]
    assert query("SELECT model FROM unmatched_models") == [("Cy_TS1",)]


@pytest.mark.parametrize("has_index", [True, False])
def test_casp16_has_phases_links_and_results(server, pools, files, take, query, caplog, has_index):
    server.has_index = has_index
    area, phases = server.area / "CASP16", ["T0206", "T1206", "T2206"]
    sequence = (pools / "T0865" / "sequence.fasta").read_text().split("\n", 1)[1]
    put(area / "sequences/casp16.T1.seq.txt", f">T1206 a protein\n{sequence}")
    for target in phases:
        members = {f"{target}/{target}TS10{i}_1": data for i, data in enumerate(files[:3])}
        put(area / f"predictions/regular/{target}.tar.gz", members)
    natives = {"T0206-D1.pdb": (pools / "T0865" / "native.pdb").read_bytes()}
    natives |= {"T1206-D1.pdb": "T0206-D1.pdb", "T2206-D1.pdb": "T1206-D1.pdb"}
    put(area / "targets/casp16.targets_monomer_trimmed2domains.tgz", natives)
    table = "# Model GR# GDT_TS RANK\n1 T1206TS100_1-D1 100 55.5 1\n2 T2206TS101_1-D1 101s 44 1\n"
    put(area / "results/tables/CASP16_prot_domains.scores.csv", table)

    take("CASP16", "results", "qa")

    assert "No QA files were found" in caplog.text
    assert "No result tables" not in caplog.text
    assert query("SELECT unit FROM units WHERE problem IS NULL ORDER BY 1") == [
        (f"{target}-D1",) for target in phases
    ]
    assert query("SELECT DISTINCT sequence_source FROM targets") == [("fasta",)]
    assert query("SELECT count(*), min(protein), max(protein) FROM target_proteins") == [
        (3, "T1206", "T1206")
    ]
    assert query("SELECT target, value FROM unit_truth ORDER BY 1") == [
        ("T1206", 0.555),
        ("T2206", 0.44),
    ]


def test_a_whole_native_is_cut_by_the_table_of_domains(casp12, take, query, pools, tmp_path):
    head = "Target,Domains,Residues in domain,Classification\n"
    table, store = tmp_path / "casp/CASP12/tables/domains.csv", tmp_path / "store.duckdb"
    put(table, f'{head}T0865,"T0865-D1: 11-30,50-72",43,TBM\nT0865,T0865-D2: 31-49,19,FM\n')
    take("CASP12", command=foldgauge.run, methods=["apollo"], workers=1)
    atoms = (pools / "T0865/native.pdb").read_text().splitlines(keepends=True)
    kept = [a for a in atoms if a.startswith("ATOM") and not 30 < int(a[22:26]) < 50]
    put(tmp_path / "cut.pdb", "".join(a for a in kept if 11 <= int(a[22:26]) <= 72))
    model = min((pools / "T0865/models").iterdir())
    by_hand = foldgauge.compare(model, native=tmp_path / "cut.pdb").select("gdt_ts", "lddt").row(0)

    (ours,) = query(
        "SELECT gdt_ts, lddt FROM model_truth WHERE unit = 'T0865-D1' AND model = 'Ann_TS1'"
    )
    assert ours == pytest.approx(by_hand, abs=1e-6)
    assert foldgauge.report(target="T0865-D2", pool="all", store=store)["method"][0] == "apollo"
    assert query("SELECT DISTINCT unit FROM target_truth") == [("T0865",)]

    put(table, f"{head}T0865,T0865-D2: 31-60,30,FM\n")
    take("CASP12")
    assert query("SELECT length FROM units WHERE unit = 'T0865-D2'") == [(30,)]
    with pytest.raises(UsageError, match="cut from the native of T0865"):
        foldgauge.remove("CASP12", target="T0865", natives=["T0865-D2"], store=store)
    foldgauge.remove("CASP12", target="T0865", natives=["T0865"], store=store)
    assert query("FROM units") == query("FROM model_truth") == []


def test_imported_files_are_not_called_passed_over(casp12, take, caplog):
    caplog.set_level("INFO", "foldgauge")
    take("CASP12", "qa")
    assert "Imported 2 table(s) and QA file(s)" in caplog.text
    assert "Passed over" not in caplog.text


@pytest.mark.parametrize(("more", "wins"), [(("# GR#", "1 101"), True), (("", ""), False)])
def test_only_an_official_gdt_wins_over_ours(casp12, take, query, tmp_path, more, wins):
    take("CASP12", command=foldgauge.run, methods=[])
    put(tmp_path / "T0865.txt", "{} Model GDT_TS\n{} T0865TS101_1 12.5\n".format(*more))
    foldgauge.import_scores(
        tmp_path / "T0865.txt", dataset="CASP12", store=tmp_path / "store.duckdb"
    )

    ((value, computed, official),) = query(
        "SELECT value, computed, official FROM unit_truth WHERE imported > 0 AND model = 'Ann_TS1'"
    )
    assert computed > 0.2
    assert (value, official) == (0.125 if wins else computed, wins)
