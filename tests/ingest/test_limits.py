"""Input just past each limit is refused, by a process with little memory and CPU time."""

import gzip
import io
import json
import subprocess
import sys
import tarfile
import zipfile

import pytest

from foldgauge_ingest import limits
from foldgauge_ingest.targets import catalogue
from foldgauge_ingest.targets.pools import read_pool
from foldgauge_schemas.errors import InputError
from training.targets import read_targets

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces both caps")

CAPPED = """
import json, resource, sys, time
from pathlib import Path
from foldgauge_ingest.scores.files import read_score_files
from foldgauge_ingest.scores.records import ReadOptions
from foldgauge_ingest.targets.pools import read_pools
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_schemas.errors import InputError

def cap(kind, room):
    resource.setrlimit(kind, (room, resource.RLIM_INFINITY))

for path in sorted(Path(sys.argv[1]).iterdir()):
    held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    cap(resource.RLIMIT_DATA, held + 2**30)
    cap(resource.RLIMIT_CPU, int(time.process_time()) + 15)
    try:
        if path.suffix == ".csv":
            said = str(read_score_files([path], ReadOptions())[1])
        else:
            warnings = []
            list(read_pools([path], Choices(), report=lambda l: warnings.extend(l.warnings)))
            said = str(warnings)
    except InputError as error:
        said = str(error)
    print(json.dumps([path.name, said]), flush=True)
"""


def atoms(count, chain="A", step=0.01):
    line = "ATOM      1  CA  ALA {:1}{:4}    {:8.3f}   1.000   2.000\n"
    return "".join(line.format(chain, n + 1, n * step) for n in range(count))


def mmcif(chains, residues):
    tags = "label_atom_id label_comp_id auth_asym_id auth_seq_id Cartn_x Cartn_y Cartn_z"
    rows = (f"CA ALA C{c} {n} {n} {c} -1\n" for c in range(chains) for n in range(residues))
    return "data_x\nloop_\n" + "".join([*(f"_atom_site.{tag}\n" for tag in tags.split()), *rows])


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def claiming(size):
    info = tarfile.TarInfo("a.pdb")
    info.size = size
    return info.tobuf(tarfile.GNU_FORMAT)


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)}) if depth else atoms(9)


def crowd():
    return {f"m{k}.pdb": atoms(1) for k in range(limits.MAX_POOL_MODELS + 1)}


def table(methods, models):
    header = "model" + "".join(f",m{k}" for k in range(methods))
    return "".join([header, *(f"\na{k}" + ",1" * methods for k in range(models))])


MIB = 2**20
CASES = {
    "file_bytes.gz": ("256 MiB", lambda: gzip.compress(b" " * MIB) * 4096),
    "file_lines": ("5,000,000 lines", lambda: "\n" * (limits.MAX_FILE_LINES + 1)),
    "archive_bytes.tar": ("64 GiB", lambda: claiming(limits.MAX_ARCHIVE_BYTES + 1)),
    "compression.tar": ("200 times", lambda: claiming(2 * limits.MAX_FILE_BYTES)),
    "depth.zip": ("3 deep", lambda: nested(limits.MAX_ARCHIVE_DEPTH + 1)),
    "chain_residues": ("5,000", lambda: atoms(limits.MAX_CHAIN_RESIDUES + 1)),
    "complex_chains": ("200", lambda: mmcif(limits.MAX_COMPLEX_CHAINS + 1, 10)),
    "complex_residues": ("100,000", lambda: mmcif(101, 1000)),
    "models_of_a_file": ("20,000", lambda: f"{atoms(1)}END\n" * (limits.MAX_POOL_MODELS + 1)),
    "models_of_a_folder": ("20,001 models", crowd),
    "models_of_an_archive.zip": ("20,001 models", lambda: zipped(crowd())),
    "coordinate": ("10,000 Å", lambda: atoms(9).replace("   1.000", "12345.00")),
    "arrays": (
        "256 MiB",
        lambda: {
            "x_model_0.pdb": atoms(9),
            "pae_x_model_0.npz": zipped({"pae.npy": bytes(limits.MAX_FILE_BYTES + 1)}),
        },
    ),
    "cells.csv": ("30,000,000 cells", lambda: table(1000, limits.MAX_TABLE_CELLS // 1000)),
    "columns.csv": ("2,000 columns", lambda: table(limits.MAX_TABLE_COLUMNS, 1)),
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")

    def write(path, content):
        if isinstance(content, dict):
            path.mkdir()
            for name, inner in content.items():
                write(path / name, inner)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    write(folder / "cases", {name: make() for name, (_, make) in CASES.items()})
    command = [sys.executable, "-c", CAPPED, folder / "cases"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return dict(map(json.loads, result.stdout.splitlines()))


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_with_that_limit(answers, case):
    assert CASES[case][0] in answers[case]


def test_an_archive_of_too_many_members(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_MEMBERS", 5)  # A million take too long to pack.
    (tmp_path / "a.zip").write_bytes(zipped({f"m{k}.pdb": atoms(9) for k in range(6)}))
    with pytest.raises(InputError, match="5 members"):
        read_pool([tmp_path])


def test_a_crowded_folder_is_not_read_and_stops_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_POOL_MODELS", 3)
    names = [f"crowded/models/m{k}.pdb" for k in range(4)]
    names += [f"full/{kind}_model_{k}.pdb" for k in range(3) for kind in ("relaxed", "unrelaxed")]
    for k, name in enumerate(names):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(atoms(9, step=3 + k / 100))
    read, real = [], catalogue.read_structure
    monkeypatch.setattr(catalogue, "read_structure", lambda data: read.append(data) or real(data))

    crowded, full = read_targets(tmp_path)

    assert "4 models are past the limit" in crowded.rejected[0].cause
    assert (len(full.names), len(read)) == (3, 6)


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_crowded_tarball_is_refused_after_few_models(tmp_path, monkeypatch, is_nested):
    monkeypatch.setattr(limits, "MAX_POOL_MODELS", 500)
    members = {f"m{k}.pdb": atoms(9, step=3 + k / 1000).encode() for k in range(501)}
    if is_nested:
        members = {"models.zip": zipped(members)}
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    read, real = [], catalogue.read_structure
    monkeypatch.setattr(catalogue, "read_structure", lambda data: read.append(data) or real(data))

    with pytest.raises(InputError, match="501 models"):
        read_pool([tmp_path / "a.tar.gz"])

    assert 0 < len(read) <= 200
