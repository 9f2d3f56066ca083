import io
import shutil
import tarfile
import time

import pytest

import foldgauge
from foldgauge_ingest import limits
from foldgauge_schemas.errors import FoldgaugeError, UsageError

MODELS = "T0759.stage1.3D.srv.tar.gz"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture
def mirror(tmp_path):
    return tmp_path / "mirror" / "CASP11"


@pytest.fixture
def fetch(server, mirror):
    def run(casp_round="CASP11", **options):
        files = foldgauge.fetch(casp_round, to=mirror.parent, base_url=server.url, **options)
        return {file.rsplit("/")[-1]: status for file, status in files["file", "status"].rows()}

    return run


def replace_models(server):
    folder = server.area / "CASP11" / "server_predictions"
    (folder / MODELS).write_bytes((folder / "T0797.3D.srv.tar.gz").read_bytes())


@pytest.mark.parametrize("has_index", [True, False])
@pytest.mark.parametrize("casp_round", ["CASP10", "CASP11", "CASP12", "CASP13"])
def test_a_round_is_mirrored_whole(server, fetch, mirror, casp_round, has_index):
    server.has_index = has_index
    assert set(fetch(casp_round.lower()).values()) == {"new"}
    assert contents(mirror.parent / casp_round) == contents(server.area / casp_round)


def test_only_what_changed_or_was_damaged_is_fetched_again(server, fetch, mirror):
    fetch()
    replace_models(server)
    (mirror / "sequences" / "casp11.seq.txt").write_text(">T0759\n")
    server.bodies.clear()

    updated = {name for name, status in fetch().items() if status != "unchanged"}

    assert updated == {MODELS, "casp11.seq.txt"}
    assert {name for name, status, _ in server.bodies if name and status == 200} == updated
    assert contents(mirror) == contents(server.area / "CASP11")


def test_a_server_without_head_leaves_current_files_untouched(server, fetch, mirror):
    server.allows_head = False
    fetch()
    before = (mirror / "server_predictions" / MODELS).stat().st_ino
    assert set(fetch().values()) == {"unchanged"}
    assert (mirror / "server_predictions" / MODELS).stat().st_ino == before


@pytest.mark.parametrize("has_index", [True, False])
def test_the_command_fetches_chosen_targets(server, cli, tmp_path, has_index):
    server.has_index = has_index
    cli("fetch", "13", "--to", "m", "--targets", "t0953", "--base-url", server.url)
    names = {path.name for path in (tmp_path / "m/CASP13/server_predictions").iterdir()}
    assert names == {"T0953s1.3D.srv.tar.gz", "T0953s2.stage1.3D.srv.tar.gz"}


@pytest.mark.parametrize("allows_ranges", [True, False])
@pytest.mark.parametrize("fault", ["drop", "hang up", "stall", 429, 500, 503])
def test_passing_faults_are_waited_out(server, fetch, mirror, fault, allows_ranges):
    server.allows_ranges = allows_ranges
    server.faults[MODELS] = [fault] * (1 if fault == "stall" else 3)
    fetch(timeout=0.5 if fault == "stall" else 60)
    assert not server.faults[MODELS]
    assert contents(mirror) == contents(server.area / "CASP11")


def test_a_later_fetch_resumes_and_sends_no_byte_twice(server, fetch, mirror):
    server.faults[MODELS] = ["drop", 500]
    with pytest.raises(FoldgaugeError, match=MODELS):
        fetch(retries=0)
    assert not (mirror / "server_predictions" / MODELS).exists()

    assert fetch()[MODELS] == "new"

    whole = contents(server.area / "CASP11")
    assert contents(mirror) == whole
    sent = sum(size for name, status, size in server.bodies if name == MODELS and status < 300)
    assert sent == len(whole[f"server_predictions/{MODELS}"])


def test_a_file_that_changed_since_it_was_cut_starts_again(server, fetch, mirror):
    server.faults[MODELS] = ["drop", 500]
    with pytest.raises(FoldgaugeError):
        fetch(retries=0)
    replace_models(server)
    fetch()
    assert contents(mirror) == contents(server.area / "CASP11")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (404, "404"),
        (429, "429"),
        (500, "500"),
        (b"<!DOCTYPE html><html>Please log in</html>", "web page"),
        (b"Maintenance", "not an archive"),
        (b"", "only part"),
        ("drop unannounced", "truncated"),
    ],
)
def test_a_lasting_fault_keeps_the_old_copy_and_the_rest(server, fetch, mirror, fault, cause):
    fetch()
    expected = contents(mirror)
    (mirror / "server_predictions" / "T0797.3D.srv.tar.gz").unlink()
    replace_models(server)
    server.faults[MODELS] = [fault] * 5

    with pytest.raises(FoldgaugeError, match=f"{MODELS}: .*{cause}"):
        fetch()

    assert contents(mirror) == expected
    server.faults.clear()
    assert fetch()[MODELS] == "updated"


def test_retry_after_is_honoured(server, fetch):
    server.faults[MODELS], server.fault_headers = [429], {"Retry-After": 1}
    start = time.monotonic()
    fetch()
    assert time.monotonic() - start >= 1


def test_a_server_that_is_down_is_soon_left_alone(server, fetch):
    for name in ("sequences", "casp11.seq.txt", "targets"):
        server.faults[name] = [500] * 9
    with pytest.raises(FoldgaugeError, match="keeps failing"):
        fetch()
    assert len(server.bodies) < 20


def test_links_and_members_never_lead_outside(server, fetch, mirror, tmp_path):
    server.extra_links = ["../../x.tgz", "..%2F..%2Fx.tgz", "/x.tgz", "sub/x.tgz", "//["]
    with tarfile.open(server.area / "CASP11/server_predictions" / MODELS, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../../../escaped"), io.BytesIO())
    fetch()
    assert contents(mirror) == contents(server.area / "CASP11")
    assert not [*tmp_path.rglob("escaped"), *tmp_path.rglob("x.tgz")]


@pytest.mark.parametrize("limit", [100_000, 1_000_000], ids=["packed", "unpacked"])
def test_an_archive_past_the_limit_is_refused(fetch, mirror, monkeypatch, limit):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_BYTES", limit)
    with pytest.raises(FoldgaugeError, match=f"{MODELS}: .*limit"):
        fetch()
    assert not list(mirror.rglob(f"{MODELS}*"))


def test_what_is_not_there_is_an_error(server, fetch):
    with pytest.raises(FoldgaugeError, match="T0800: the server has no models"):
        fetch(targets=["T0800"])
    with pytest.raises(FoldgaugeError, match="Nothing was found"):
        fetch("CASP17")
    with pytest.raises(UsageError, match="not a round"):
        fetch("../CASP11")
    with pytest.raises(UsageError, match="not the name of a CASP target"):
        fetch(targets=["../T0759"])


@pytest.mark.parametrize("has_index", [True, False])
def test_complexes_are_fetched_from_casp15_on(server, fetch, has_index):
    server.has_index = has_index
    source, area = server.area / "CASP12", server.area / "CASP15"
    wanted = {f"predictions/oligo/{target}.tar.gz" for target in ("H1171", "T1109o")}
    for path in (*wanted, "predictions/oligo/T1187o.tar.gz"):
        (area / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / "server_predictions/T0859.stage1.3D.srv.tar.gz", area / path)

    assert set(fetch("CASP15", targets=["H1171", "T1109"])) == {
        path.rpartition("/")[2] for path in wanted
    }
