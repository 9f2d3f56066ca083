"""Targets with their natives and without a store, for training, benchmarks and tests."""

from pathlib import Path

from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.loaded_target import LoadedTarget, load_files
from foldgauge_ingest.targets.reader import find_files

_NO_CHOICES = Choices()


def read_targets(path: Path, choices: Choices = _NO_CHOICES) -> list[LoadedTarget]:
    """Return the targets under a path, as `run` would store them, in order of dataset and name."""
    found = find_files([path], choices)
    return [
        load_files(name, files, found.chains)
        for (_, name), files in sorted(found.layout.targets.items())
        if files.models or files.natives
    ]
