import os
import subprocess
import sys

KERNEL = """from foldgauge.geometry.jit import kernel
@kernel
def double(x):
    return 2 * x
print(double(21), sum(double.stats.cache_hits.values()))
"""


def test_kernels_are_kept_with_no_writable_install_or_home(tmp_path):
    (tmp_path / "program.py").write_text(KERNEL)
    # A file in a folder's place stops even root from writing there.
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()
    kept = {k: v for k, v in os.environ.items() if k not in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR")}
    environment = kept | {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    command = [sys.executable, tmp_path / "program.py"]
    said = [subprocess.check_output(command, env=environment, text=True) for _ in range(2)]
    assert said == ["42 0\n", "42 1\n"]
