"""Natives of domains, cut from the whole target's by the ranges in CASP's table of domains."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from foldgauge_ingest.targets.loaded_target import LoadedTarget
from foldgauge_ingest.targets.paired import Paired
from foldgauge_schemas.records import CUT_OFF

_STRETCH = re.compile(r"(\d{1,9})[-–](\d{1,9})")
_FEWEST_RESIDUES = 8


def with_domains(loaded: LoadedTarget, ranges: Mapping[str, str]) -> LoadedTarget:
    """Add a native for each domain in `ranges`, such as T0865-D1: "11-72", that has no file."""
    placed, whole = loaded.placed, loaded.placed.natives.get(loaded.name)
    sequence = placed.sequence
    if not isinstance(whole, Paired) or not sequence or sequence.chains:
        return loaded
    positions, cut = whole.pairing.positions, {}
    numbers = positions + sequence.first_residue
    for unit, text in ranges.items():
        inside = np.zeros(len(positions), dtype=bool)
        for first, last in _STRETCH.findall(text):
            inside |= (positions >= 0) & (numbers >= int(first)) & (numbers <= int(last))
        if unit not in placed.natives and inside.sum() >= _FEWEST_RESIDUES:
            kept = replace(whole.pairing, positions=np.where(inside, positions, CUT_OFF))
            cut[unit] = replace(whole, pairing=kept, note="domains cut out by CASP's ranges")
    return replace(loaded, placed=replace(placed, natives={**placed.natives, **cut}))
