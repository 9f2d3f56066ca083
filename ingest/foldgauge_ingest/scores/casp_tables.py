"""CASP's tables of groups, targets and domains, LGA's summaries, and papers' own summaries."""

import re
from collections.abc import Sequence

import polars as pl

from foldgauge_ingest.files.html_pages import Page
from foldgauge_ingest.scores.columns import KEY_OF, squeezed
from foldgauge_ingest.scores.grids import Grid, as_numbers, as_text
from foldgauge_ingest.scores.records import Content
from foldgauge_schemas.casp_names import DOMAIN
from foldgauge_schemas.errors import InputError

_GROUP_LINE = re.compile(r"\s*([0-9]{1,3})s?[ \t,;]+([^\t,;]*[A-Za-z][^\t,;]*?)[\s,;]*")
_GROUP_NUMBERS = ("groupcode", "groupnumber", "groupid", "groupno", "group", "gr", "code", "number")
_GROUP_NAMES = ("groupname", "name")
_CLASSES = ("classification", "class", "category", "difficulty")
_LENGTHS = ("res", "residues", "length")
_FIGURES = ("pearson", "spearman", "kendall", "loss")
HEADER_NAMES = frozenset({*KEY_OF, *_GROUP_NUMBERS[:6], *_GROUP_NAMES, *_CLASSES, *_FIGURES})
_TITLE_ROWS = 20
_LGA_LINE = re.compile(r"^(\S+?)(?:\.lga)?:SUMMARY\(GDT\)(?:[ \t]+\S+){5}[ \t]+(\S+)", re.M)


def read_group_list(text: str) -> Content | None:
    """Read lines of a group's number and its name, if that is what `text` is."""
    pairs = []
    for line in re.finditer(r"\S.*", text):
        match = _GROUP_LINE.fullmatch(line[0]) if len(line[0]) < 100 else None
        if match is None or re.search(r"\s[-\d.]*\.\d+$|^[\d.]+[eE][-+]?\d+$", match[2]):
            return None
        pairs.append((match[1], match[2]))
    rows = pl.DataFrame(pairs, schema=["number", "name"], orient="row")
    return _groups(rows["number"], rows["name"]) if pairs else None


def lga_summary_grid(text: str) -> Grid | None:
    """Return the GDT-TS of each model in a summary by the LGA program, if `text` is one."""
    found = _LGA_LINE.findall(text) if ":SUMMARY(GDT)" in text else []
    cells = [pl.Series(column) for column in zip(*found, strict=True)]
    return Grid(["model", "gdt_ts"], cells, is_official=True) if found else None


def page_grid(text: str) -> Grid:
    """Return the table in one of the Prediction Center's pages."""
    found = [
        (row, [other for other in table[start + 1 :] if len(set(other)) > 1 and other != row])
        for table in Page(text).tables
        for start, row in enumerate(table[:_TITLE_ROWS])
        if len(HEADER_NAMES & set(map(squeezed, row))) > 1
    ]
    if not found:
        raise InputError("it is a web page with no table of groups, domains or scores.")
    # A page's menus and filters are tables too, with few rows.
    header, body = max(found, key=lambda table: len(table[1]))
    if "groupname" in map(squeezed, header):  # Its rows vary in what follows the name and number.
        body = [(row + [""] * len(header))[: len(header)] for row in body]
    body = [row for row in body if len(row) == len(header)]
    return Grid(
        header, [pl.Series([row[i] for row in body], dtype=pl.String) for i in range(len(header))]
    )


def read_casp_table(grid: Grid) -> Content | None:
    """Read a table that is not about models, if `grid` is one."""
    header = [squeezed(label) for label in grid.header or ()]
    keys = [KEY_OF.get(name) for name in header]
    if "model" in keys or not header:
        return None

    def column(*spellings: str) -> pl.Series | None:
        found = (grid.columns[header.index(name)] for name in spellings if name in header)
        return next(map(as_text, found), None)

    def table(**spellings: Sequence[str]) -> pl.DataFrame:
        targets = as_text(grid.columns[keys.index("target")])
        found = {name: column(*names) for name, names in spellings.items()}
        return (
            pl.DataFrame({"target": targets.str.extract(r"^([^\s*]+)")})
            .with_columns(pl.lit(cells, pl.String).alias(name) for name, cells in found.items())
            .with_columns(pl.col("length").str.extract(r"^(\d+)").cast(pl.Int32, strict=False))
        )

    others = set(header) - set(_GROUP_NAMES) - {""}
    numbers, group_names = column(*_GROUP_NUMBERS), column(*_GROUP_NAMES)
    is_about_groups = "groupname" in header or len(others) == 1
    if numbers is not None and group_names is not None and is_about_groups:
        return _groups(numbers, group_names)
    if "target" in keys and column(*_CLASSES) is not None and not _has_scores(grid):
        domains, lengths = ("domains", "domain", "unit"), ("residuesindomain", "length")
        return _classes(table(domain=domains, length=lengths, kind=_CLASSES, pdb_code=["pdb"]))
    if "target" in keys and column(*_LENGTHS) is not None and not _has_scores(grid):
        rows = table(
            type=["type"],
            length=_LENGTHS,
            stoichiometry=["oligostate", "stoichiometry"],
            cancelled=["cancellationdate"],
            description=["description"],
        ).with_columns(
            pl.col("cancelled").str.contains(r"\d").fill_null(False),
            pl.col("description").str.replace_all(r"<[^>]*>", "").str.strip_chars(),
        )
        return Content("targets", rows.drop_nulls("target"))
    if "target" not in keys and set(_FIGURES) & set(header):
        return _figures(grid, keys.index("method") if "method" in keys else 0, column("dataset"))
    return None


def _has_scores(grid: Grid) -> bool:
    return any((as_numbers(cells)[0] % 1 > 0).any() for cells in grid.columns)


def _groups(numbers: pl.Series, names: pl.Series) -> Content:
    number = numbers.str.extract(r"^(?:TS|QA)?(\d{1,4})s?$").cast(pl.Int32, strict=False)
    return Content("groups", pl.DataFrame({"group_number": number, "name": names}).drop_nulls())


def _classes(rows: pl.DataFrame) -> Content:
    """A row with no domain gives the class of the whole target."""
    domain = pl.col("domain")
    unit = pl.coalesce(domain.str.extract(rf"^([^\s:]+{DOMAIN})"), "target")
    return Content(
        "classes",
        rows.select(
            target=unit.str.replace(f"{DOMAIN}$", ""),
            unit=unit,
            ranges=domain.str.extract(r":\s*(.+)").str.replace_all(" ", ""),
            length="length",
            pdb_code=pl.col("pdb_code").str.extract(r"\b(\d\w{3})\b"),
            **{"class": pl.col("kind").str.normalize("NFKC").str.strip_chars(".* ")},
        ).drop_nulls("unit"),
    )


def _figures(grid: Grid, method_column: int, subsets: pl.Series | None) -> Content:
    keys = pl.DataFrame({"method": as_text(grid.columns[method_column])})
    keys = keys.with_columns(subset=pl.lit(subsets, pl.String).fill_null(""))
    frames = [
        keys.with_columns(figure=pl.lit(label.lower()), value=as_numbers(cells)[0])
        for label, cells in zip(grid.header or (), grid.columns, strict=True)
    ]
    return Content("figures", pl.concat(frames).drop_nulls())
