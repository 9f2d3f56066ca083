import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldgauge_ingest import limits
from foldgauge_ingest.files.sources import walk
from foldgauge_schemas.errors import InputError


def tar(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def contents(path):
    found = {}
    for entry in walk(path):
        try:
            found[entry.parts[1:]] = entry.read()
        except InputError as error:
            found[entry.parts[1:]] = str(error)
    return found


@given(
    st.lists(st.sampled_from([tar, zipped]), max_size=3),
    st.sampled_from([bytes, gzip.compress, bz2.compress, lzma.compress]),
    st.binary(max_size=2000).map(lambda data: b"ATOM" + data),
)
def test_packaging_is_found_by_content(tmp_path_factory, packers, compress, data):
    packed = compress(data)
    for pack in packers:
        packed = compress(pack({"x": packed}))
    file = tmp_path_factory.mktemp("packed") / "no_extension"
    file.write_bytes(packed)
    assert contents(file) == {("x",) * len(packers): data}


def test_nesting_past_the_limit_is_refused(tmp_path):
    data = b"ATOM"
    for _ in range(limits.MAX_ARCHIVE_DEPTH + 1):
        data = tar({"x": data})
    (tmp_path / "deep").write_bytes(data)
    assert "nested" in contents(tmp_path / "deep")["x", "x", "x"]


def test_archive_that_claims_too_much_is_refused_unread(tmp_path):
    info = tarfile.TarInfo("huge.pdb")
    info.size = limits.MAX_ARCHIVE_BYTES + 1
    (tmp_path / "bomb.tgz").write_bytes(gzip.compress(info.tobuf()))
    assert "past the limit" in contents(tmp_path / "bomb.tgz")[()]


def test_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2**20)
    (tmp_path / "big.gz").write_bytes(gzip.compress(b" " * 2**22))
    assert "past the limit" in contents(tmp_path / "big.gz")[()]


@pytest.mark.parametrize("damage", [lambda d: d[:-60], lambda d: d[:-8] + bytes(8)])
def test_damaged_archive_is_reported(tmp_path, damage):
    (tmp_path / "a.tgz").write_bytes(damage(gzip.compress(tar({"a": b"1" * 999, "b": b"2" * 999}))))
    assert "damaged" in contents(tmp_path / "a.tgz")[()]


def test_member_names_stay_inside_the_archive(tmp_path):
    (tmp_path / "a.tar").write_bytes(tar({"../../up": b"1", "/etc/root": b"2", "._junk": b"3"}))
    assert contents(tmp_path / "a.tar") == {("up",): b"1", ("etc", "root"): b"2"}
    assert [file.name for file in tmp_path.iterdir()] == ["a.tar"]


def test_links_in_a_circle_end(tmp_path):
    for here, there in ("ab", "ba"):
        (tmp_path / here).mkdir()
        (tmp_path / here / "file").write_bytes(b"1")
        (tmp_path / here / "link").symlink_to(tmp_path / there)
    (tmp_path / "broken").symlink_to(tmp_path / "nowhere")
    found = contents(tmp_path)
    assert "cannot be read" in found.pop(("broken",))
    assert set(found.values()) == {b"1"}
    assert len(found) <= 4
