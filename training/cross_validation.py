"""The program as it would ship had one fold of families never been trained on."""

import shutil
from pathlib import Path

from foldgauge_schemas.errors import InputError
from training.data import CACHE, WEIGHTS


def fold_folder(fold: int) -> Path:
    """Return where ``python -m training gauge`` leaves the weights fitted without a fold."""
    return CACHE / "folds" / str(fold)


def package_without(fold: int, folder: Path) -> Path:
    """Copy the package into `folder` with those weights. Put the result first on Python's path."""
    if not fold_folder(fold).is_dir():
        raise InputError("There are no weights to cross-validate. Run: python -m training gauge")
    package = shutil.copytree(WEIGHTS.parent, folder / "foldgauge", dirs_exist_ok=True)
    shutil.copytree(fold_folder(fold), package / WEIGHTS.name, dirs_exist_ok=True)
    return folder
