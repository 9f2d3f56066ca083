"""The tables that particular programs print: MODELLER, US-align, TM-align and CASP's own."""

import re
from dataclasses import replace

import polars as pl

from foldgauge_ingest.scores import names
from foldgauge_ingest.scores.columns import known_measure, settled, squeezed
from foldgauge_ingest.scores.grids import Grid, as_text
from foldgauge_ingest.scores.records import ReadOptions
from foldgauge_schemas.errors import InputError

_MODELLER = re.compile(r"(?m)^ *(Filename +molpdf.*)\n *-+ *\n((?: *\S+(?: +\S+)+ *(?:\n|\Z))+)")
_TARGET_LINE = re.compile(r"(?m)^[ \t]*Target:[ \t]*(\S+).*\n")
ALIGNER_COLUMNS = ["pdbchain1", "pdbchain2", "tm1", "tm2"]
_NATIVE = r"(?i)^(native|ref(erence)?|true|exp(erimental)?)$"


def modeller_grid(text: str) -> Grid | None:
    """Return the summaries of models in MODELLER's log, or pasted from it, if `text` has any."""
    summaries = _MODELLER.findall(text) if "molpdf" in text else []
    frames = []
    for heading, body in summaries:
        # A long heading, such as Normalized DOPE score, has only one blank before it.
        header = re.findall(r"Filename|molpdf|\S.*? score|\S+", heading)
        lines = (line.strip() for line in body.splitlines() if re.search(r"\d\.\d+ *$", line))
        rows = [line.rsplit(maxsplit=len(header) - 1) for line in lines if " : " not in line]
        if any(len(row) != len(header) for row in rows):
            raise InputError(f"a row of MODELLER's summary does not fit {', '.join(header)}.")
        frames.append(pl.DataFrame(rows, dict.fromkeys(header, pl.String), orient="row"))
    if not frames:
        return None
    table = pl.concat(frames, how="diagonal")
    sequences = table["Filename"].str.extract(r"^(.+)\.[A-Z]+\d{8}")
    return Grid(table.columns, table.get_columns(), likely_targets=sequences)


def joined_blocks(text: str) -> str:
    """Make one table of blocks that each begin `Target: NAME`, as CASP's on complexes do."""
    if not _TARGET_LINE.match(text[:1000].lstrip()):
        return text
    _, *pieces = _TARGET_LINE.split(text)
    header = pieces[1].strip().partition("\n")[0].split()
    if "model" not in map(squeezed, header) or len(header) < 3:
        return text
    rows = (
        f"{target} {line}"
        for target, block in zip(pieces[::2], pieces[1::2], strict=True)
        for line in block.split("\n")
        if line.strip() and line.split() != header
    )
    return "\n".join([" ".join(["target", *header]), *rows])


def as_aligner_table(grid: Grid, options: ReadOptions) -> tuple[Grid, ReadOptions]:
    """Say what the columns are, if `grid` is from US-align or TM-align with `-outfmt 2`.

    The native is the structure that varies less, and the TM-score over its length is the true
    one. The RMSD covers only the residues that were aligned, so it is not `rmsd`.
    """
    spelt = list(map(squeezed, grid.header or ()))
    if not grid.header or not set(ALIGNER_COLUMNS) <= set(spelt):
        return grid, options
    first = [spelt.index(name) for name in ALIGNER_COLUMNS]
    order = first + [i for i, name in enumerate(spelt) if name and i not in first]
    header, columns = [grid.header[i] for i in order], [grid.columns[i] for i in order]
    files = [
        as_text(cells).str.replace_all(r"^/|(:[\w,]{0,6})+$", "").to_frame("name")
        for cells in columns[:2]
    ]
    pair = [frame.select(names.model_names(pl.col("name"))).to_series() for frame in files]
    stems = [paths.str.extract(r"([^/\\]*)$") for paths in pair]
    if len(set(pair[0]) & set(pair[1])) > 1:
        raise InputError("it compares models with each other, and not with a native.")
    variety = [(not stems[i].str.contains(_NATIVE).all(), pair[i].n_unique()) for i in (0, 1)]
    native = 0 if variety[0] < variety[1] else 1
    if "model" in (chosen := [settled(label, options) for label in header[:2]]):
        native = 1 - chosen.index("model")
    folders = pair[native].str.extract(r"([^/\\]+)[/\\][^/\\]*$")
    own_names = stems[native].str.replace(r"(?i)[-_.]native$", "")
    pair[native] = folders.zip_with(stems[native].str.contains(_NATIVE), own_names)

    roles = dict.fromkeys(header, "ignore")
    roles |= {header[1 - native]: "model", header[2 + native]: "tm_score"}
    roles |= {label: "rmsd_aligned" for label in header if squeezed(label) == "rmsd"}
    if pair[native].n_unique() > 1 and options.target is None:
        roles[header[native]] = "target"
    taken = {known_measure(role) or role for role in options.columns.values()} - {"ignore"}
    roles = {label: "ignore" if role in taken else role for label, role in roles.items()}
    roles = {label: settled(label, options) or role for label, role in roles.items()}
    return (
        Grid(header, [*pair, *columns[2:]], likely_targets=pair[native]),
        replace(options, columns=roles),
    )
