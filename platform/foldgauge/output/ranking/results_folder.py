"""The folder that `--out` names: tables, the top five, their combined models, and one page.

With many targets, each has such a folder under an index page.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl

from foldgauge.output.export.files import OutputFolder, safe_name, whole_file
from foldgauge.output.export.scripts import CHIMERAX, PYMOL, viewer_scripts
from foldgauge.output.ranking.interfaces import chain_pair_rows
from foldgauge.output.ranking.page import render_index, render_page
from foldgauge.output.ranking.picks import Pick, picks_of
from foldgauge.output.ranking.ranking import Ranking
from foldgauge.output.tables import to_csv
from foldgauge.structure_files import slots_of
from foldgauge_ingest.confidence.b_factors import RESULT_MARK
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.records import Rejection

PAGE, INDEX = "ranking.html", "index.html"
RANKING, RESIDUES, DECISIONS = "ranking.csv", "residues.csv", "decisions.csv"
INTERFACES, BEST_MODELS = "interfaces.csv", "best_models.csv"
# A table has no room for a mark, so it is ours if the page that goes with it is.
_TABLES = {PAGE: (RANKING, RESIDUES, DECISIONS, INTERFACES), INDEX: (RANKING, BEST_MODELS)}
_MARKED_FILE = re.compile(
    r"(top|combined)[1-5]_.*\.(pdb|cif)|" + "|".join(map(re.escape, (PAGE, INDEX, PYMOL, CHIMERAX)))
)
_LINKED_PAGE = re.compile(rf'href="([\w+~-][\w.+~-]*)/{PAGE}"')


def check_folder(out: Path, *, of_many: bool = False) -> None:
    """Refuse, before any work is done, a folder where a user's file would be replaced."""
    of_one = [PAGE, RANKING, RESIDUES, DECISIONS, PYMOL, CHIMERAX]
    _check_free(out, [INDEX, *_TABLES[INDEX]] if of_many else of_one)


def write_results(out: Path, ranking: Ranking) -> None:
    """Write the results in place of any that an earlier run left in `out`."""
    pool = ranking.pool
    picks, error_source = picks_of(pool)
    files = {
        PAGE: render_page(ranking, picks, error_source),
        RANKING: to_csv(ranking.table),
        RESIDUES: to_csv(pl.concat(map(_residue_rows, picks))),
        DECISIONS: to_csv(pl.DataFrame(map(asdict, pool.decisions), infer_schema_length=None)),
        **viewer_scripts([pick.file_name("top") for pick in picks], are_superposed=True),
    }
    if pool.target.chains:
        files[INTERFACES] = to_csv(
            pl.concat(
                chain_pair_rows(pool, pick.model, pick.pae).select(
                    pl.lit(pick.position).alias("top_five"),
                    pl.lit(pick.top.name).alias("model"),
                    "*",
                )
                for pick in picks
            )
        )
    for pick in picks:
        files |= _model_files(pick, pool.label, error_source)
    _replace_results(out, files)


class TargetFolders:
    """Writes each target's results into a folder of its own, and then the index."""

    def __init__(self, out: Path) -> None:
        check_folder(out, of_many=True)
        self._out, self._places = out, OutputFolder(out)
        self._written: dict[str, str] = {}

    def add(self, ranking: Ranking) -> None:
        name = ranking.pool.target.name
        is_taken = name.lower() in (INDEX, *_TABLES[INDEX])
        folder = self._places.place(Path(safe_name(name + " " * is_taken)))
        write_results(folder, ranking)
        self._written[name] = folder.name

    def finish(
        self, table: pl.DataFrame, best: pl.DataFrame, label: str, rejected: Sequence[Rejection]
    ) -> None:
        page = render_index(best, self._written, label, rejected)
        files = {INDEX: page, RANKING: to_csv(table), BEST_MODELS: to_csv(best)}
        _replace_results(self._out, files, list(self._written.values()))


def _model_files(pick: Pick, label: str, error_source: str) -> Iterator[tuple[str, str]]:
    head = [RESULT_MARK, f"Number {pick.position} by {label}: {pick.top.name}"]
    meaning = f"B-factors are predicted CA errors in angstroms, from {error_source}."
    for ending in dict.fromkeys([pick.top.plainest_format, "cif"]):
        yield pick.file_name("top", ending), pick.top.text(ending, [*head, meaning])
    if pick.combined:
        how = f"Combined ({pick.combination.outcome}): {pick.combination.reason}."
        remarks = [*head, how, f"The seed's {meaning}"]
        yield pick.file_name("combined"), pick.combined.plain_text(remarks)


def _earlier_results(out: Path) -> list[Path]:
    marked = [f for f in out.glob("*") if _MARKED_FILE.fullmatch(f.name) and _is_marked(f)]
    tables = {out / name for file in marked for name in _TABLES.get(file.name, ())}
    return [*(table for table in tables if table.is_file()), *marked]


def _check_free(out: Path, names: Sequence[str]) -> None:
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file. --out names a folder.")
    earlier = _earlier_results(out)
    for taken in (out / name for name in names):
        if taken.exists() and taken not in earlier:
            raise UsageError(
                f"{taken} is not foldgauge's, and would be lost. Choose another --out."
            )


def _replace_results(out: Path, files: Mapping[str, str], folders: Sequence[str] = ()) -> None:
    """Write `files`, and remove the earlier results but for those in `folders`."""
    _check_free(out, list(files))
    earlier = _earlier_results(out)
    index = (out / INDEX).read_text(encoding="utf-8") if out / INDEX in earlier else ""
    for name, text in files.items():
        with whole_file(out / name) as draft:
            draft.write_text(text, encoding="utf-8")
    for stale in (file for file in earlier if file.name not in files):
        stale.unlink()
    for folder in (out / name for name in set(_LINKED_PAGE.findall(index)) - set(folders)):
        for stale in _earlier_results(folder):
            stale.unlink()
        with suppress(OSError):  # The user has files in it.
            folder.rmdir()


def _is_marked(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return RESULT_MARK.encode() in stream.read(400)


def _residue_rows(pick: Pick) -> pl.DataFrame:
    structure, estimate = pick.top.structure, pick.top.estimate
    slots, unknown = slots_of(structure, pick.top.first_residue), np.nan * pick.top.errors
    low, high = (None, None) if estimate.error_bounds is None else estimate.error_bounds
    values = {"error": estimate.errors, "error_low": low, "error_high": high}
    values["plddt"] = pick.confidence.plddts
    if structure.chains:
        values["interface_chance"] = estimate.interface_chances
    chains = [slot.name for slot in slots for _ in range(slot.length)]
    rows = pl.DataFrame(
        {
            "top_five": pick.position,
            "model": pick.top.name,
            **({"chain": chains} if structure.chains else {}),
            "residue": np.concatenate([np.arange(s.length) + s.first_residue for s in slots]),
            "amino_acid": list(structure.sequence),
            **{n: (unknown if v is None else v).astype(float).round(2) for n, v in values.items()},
        }
    )
    return rows.filter(structure.present).fill_nan(None)
