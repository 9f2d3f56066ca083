"""CASP's QA format: QMODE 1 and 2 of CASP7-14, the complexes of CASP15-16, and QMODE 3."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

import polars as pl

from foldgauge_ingest.scores import names
from foldgauge_ingest.scores.columns import Meaning
from foldgauge_ingest.scores.grids import NUMBER
from foldgauge_ingest.scores.qa_residues import interface_chances, local_errors
from foldgauge_ingest.scores.records import FIGURES, Content, ReadOptions, repeated, value_rows
from foldgauge_ingest.scores.scales import reading
from foldgauge_ingest.targets.catalogue import MODEL_SUFFIXES
from foldgauge_schemas.casp_names import ACCESSION, TARGET, had_stages
from foldgauge_schemas.errors import InputError

KEYWORDS = frozenset(["PFRMAT", "TARGET", "AUTHOR", "METHOD", "REMARK", "MODEL", "QMODE", "END"])
VALUE = re.compile(rf"[Xx]|{NUMBER}")
# A value, or an interface residue with its confidence.
_CONTINUATION = re.compile(rf"{VALUE.pattern}|[\w.%-]++:(?:{VALUE.pattern})")
_IS_QA = re.compile(
    r'(?im)^[ \t"]*(?:PFRMAT[\s,;]+(\w+)|QMODE\b|(?-i:TARGET)[ \t]+T[0-9X]{4}\S*\s*$)'
)
_OWN_REMARK = re.compile(rf"FOLDGAUGE POOL (\S+)(?: RANGE ({NUMBER}) ({NUMBER}))?")
_GROUP = r"QA\d{3}(?=_\d)"
_OLIGOMER = f"{ACCESSION}o"  # Such models are of T1187o, even under TARGET T1187.
_STAGE1_MODELS = 20


@dataclass
class _Block:
    """One MODEL of a file: its header records, and each model's name and values."""

    header: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    values: list[list[str]] = field(default_factory=list)

    @property
    def number(self) -> str:
        return self.header.get("MODEL", "")


def is_qa_file(text: str) -> bool:
    """Whether `text` has the header of a QA file, or is wrapped QMODE 2 records without one."""
    head = text[:20_000]
    if match := _IS_QA.search(head):
        if match[1] and match[1].upper() != "QA":
            raise InputError(f"it is a CASP {match[1]} file, not a QA file.")
        return True
    first = head.lstrip().partition("\n")[0].split()
    return len(first) > 10 and all(map(VALUE.fullmatch, first[1:]))


def read_qa_file(text: str, parts: Sequence[str], options: ReadOptions) -> Content:
    """Return the scores in a QA file. `parts` are the parts of its path."""
    notes: list[str] = []
    blocks = list(_blocks(text))
    says_stages = {"1", "2"} <= {block.number for block in blocks} or any(
        re.search(r"(?i)stage[ _-]?[12]", part) for part in parts[-2:]
    )
    frames = [rows for block in blocks for rows in _rows(block, parts, options, notes, says_stages)]
    if not frames:
        raise InputError("it is a QA file with no scores.")
    rows = pl.concat(frames)
    return Content("values", rows, notes, labels=[frame["name"][0] for frame in frames])


def _blocks(text: str) -> Iterator[_Block]:
    # A spreadsheet pads lines with its separator; a comma between digits is a decimal comma.
    if "," in text and re.search(r'(?im)^"?(PFRMAT|QMODE)"?,', text) and ";" not in text[:200]:
        text = text.replace(",", " ")
    text = text.replace(";", " ")
    if '"' in text:  # Only quotes round a cell or a line go: a name may end in one.
        text = re.sub(r'(?<!\S)"((?:[^"\n]|"")*)"(?!\S)', lambda m: m[1].replace('""', '"'), text)
    block, started, mode = _Block(), False, None
    for line in text.split("\n"):
        tokens = line.split()
        if not tokens or tokens[0][0] in "#`":
            continue
        keyword = tokens[0].upper()
        if keyword in KEYWORDS:
            if block.models and keyword not in ("REMARK", "METHOD"):
                yield block
                block = _Block(dict(block.header), list(block.remarks))
            if not started or keyword == "PFRMAT":
                block = _Block()
            if keyword == "REMARK":
                block.remarks.append(" ".join(tokens[1:]))
            elif len(tokens) > 1:
                block.header[keyword] = " ".join(tokens[1:])
            started, mode = True, block.header.get("QMODE")
            continue
        if "," in line:
            tokens = re.sub(r"(?<=\d),(?=\d)", ".", line).replace(",", " ").split() or ["X"]
        may_continue = block.models and (mode != "1" or len(tokens) == 1)
        if mode == "3":
            block.models += tokens
        elif may_continue and _CONTINUATION.fullmatch(tokens[0]):
            block.values[-1] += tokens
        elif started or (len(tokens) > 1 and VALUE.fullmatch(tokens[1])):
            block.models.append(tokens[0])
            block.values.append(tokens[1:])
    if block.models:
        yield block


def _rows(
    block: _Block, parts: Sequence[str], options: ReadOptions, notes: list[str], says_stages: bool
) -> Iterator[pl.DataFrame]:
    own = next(filter(None, map(_OWN_REMARK.fullmatch, block.remarks)), None)
    plain: Callable[[str], str] = unquote if own else str
    method = plain(_method(block, parts, options))
    bare = [MODEL_SUFFIXES.sub("", name) if "." in name else name for name in block.models]
    models = pl.Series("model", list(map(plain, bare)) if own else bare, pl.String)
    target = names.given_target(parts, options) or block.header.get("TARGET", "T0XXX").split()[0]
    if options.target is None and all(re.fullmatch(_OLIGOMER, name) for name in bare):
        target += "o" if re.fullmatch(TARGET, target) and target[0] == "T" else ""
    targets = repeated(plain(target), len(models))
    if re.fullmatch(r"(?i)T\d*X+", target):
        targets = names.targets_of(models, parts, options)
    stage = plain(own[1]) if own else _stage(block, targets[0] or "", says_stages)
    pool = names.pool_name(options.pool or stage)
    is_further = block.number not in ("", "1") and stage != "stage2" and not own
    if is_further and (says_stages or re.search(_GROUP, parts[-1])):
        method += f"_{block.number}"  # With no stages, MODEL 2 is the group's second try.

    def scores(cells: Sequence[str]) -> tuple[pl.Series, pl.Series, pl.Series]:
        """Return the values, the numbers as given, and the cause where one is set aside."""
        text = pl.Series("raw", cells, pl.String)
        raw = text.cast(pl.Float64, strict=False)
        how = reading(method, Meaning("predicted", method), raw, targets, options, is_share=True)
        if how.divisor != 1:
            notes.append(f"{method}: its scores were divided by {how.divisor:g}.")
        values, causes = how.values_and_causes(raw, options)
        if raw.has_nulls():
            unreadable = raw.is_null() & ~text.is_in(["X", "x"])
            causes = ("not a number: " + text.str.head(40)).zip_with(unreadable, causes)
        return values, raw, causes

    keys = {"target": targets, "pool": repeated(pool, len(models)), "model": models}
    if block.header.get("QMODE") == "3":
        places = pl.int_range(1, len(models) + 1, eager=True).cast(pl.Float64)
        shares = (len(models) + 1 - places) / len(models)
        yield value_rows("picked", method, **keys, value=shares.round(12), raw=places)
        return
    values, raw, causes = scores([(record or ["(none)"])[0] for record in block.values])
    if own and own[2]:
        values = values * (float(own[3]) - float(own[2])) + float(own[2])
    rows = value_rows("predicted", method, **keys, value=values, raw=raw, cause=causes)
    width = max(map(len, block.values))
    if width == 2 or (width > 2 and any(record and ":" in record[-1] for record in block.values)):
        records = [r if r[1:] and ":" not in r[1] else ["", "X", *r[1:]] for r in block.values]
        values, _, causes = scores([record[1] for record in records])
        chances = interface_chances([record[2:] for record in records], notes)
        cause = pl.coalesce("cause", "QSCORE: " + causes, chances["cause"])
        rows = rows.with_columns(*chances.drop("cause"), interface_value=values, cause=cause)
    elif width > 1:
        scale = "angstrom" if own else options.local
        errors, causes = local_errors(block.values, block.remarks, scale, notes)
        rows = rows.with_columns(errors=errors, cause=pl.coalesce("cause", causes))
    if rows["value"].has_nulls():
        rows = rows.filter(pl.any_horizontal(pl.col(*FIGURES, "cause").is_not_null()))
    if rows.height:
        yield rows


def _method(block: _Block, parts: Sequence[str], options: ReadOptions) -> str:
    authors = [block.header.get("AUTHOR", "")]
    authors += [remark[7:] for remark in block.remarks if remark.startswith("AUTHOR ")]
    # A registration code is the group's password, not its name.
    author = next((a for a in authors if a and not re.fullmatch(r"[\dX]{4}(-[\dX]{4})+", a)), None)
    group = re.search(_GROUP, parts[-1])
    return options.method or author or (group[0] if group else names.file_label(parts))


def _stage(block: _Block, target: str, says_stages: bool) -> str:
    """MODEL 1 is also what rounds without stages, and most programs, write for any pool."""
    if re.match(TARGET, target) and not had_stages(target):
        return ""
    if block.number == "2":
        return "stage2"
    if (
        block.number != "1"
        or len(block.models) > _STAGE1_MODELS
        or block.header.get("QMODE") == "3"
    ):
        return ""
    return "stage1" if says_stages or had_stages(target) else "all"
