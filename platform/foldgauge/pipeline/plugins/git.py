"""What git says of the files that a user's method is made of."""

import subprocess
from collections.abc import Sequence
from pathlib import Path


def git_state(files: Sequence[str]) -> tuple[str | None, bool | None]:
    """Return the commit at the first file, or else here, and whether the tree is clean.

    Both are None outside git. An untracked file counts only if it is one of `files`.
    """
    paths = [Path(file).resolve() for file in files]
    found = _git(paths[0].parent if paths else Path.cwd(), "rev-parse", "--show-toplevel", "HEAD")
    if found is None:
        return None, None
    root, commit = Path(found[0]), found[1]
    inside = [str(path) for path in paths if path.is_relative_to(root)]
    are_tracked = not inside or _git(root, "ls-files", "--error-unmatch", "--", *inside) is not None
    return commit, are_tracked and _git(root, "status", "--porcelain", "--untracked-files=no") == []


def _git(folder: Path, *words: str) -> list[str] | None:
    """Return the lines that git prints; None if it fails or is not installed."""
    command = ["git", "--no-optional-locks", "--literal-pathspecs", *words]
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, errors="replace", check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.splitlines()
