"""CASP's QA format: QMODE 1 and 2 of CASP7-14, the complexes of CASP15-16, and QMODE 3."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

import numpy as np
import polars as pl

from foldgauge_ingest.scores import names
from foldgauge_ingest.scores.columns import Meaning
from foldgauge_ingest.scores.grids import NUMBER
from foldgauge_ingest.scores.records import Content, LocalScale, ReadOptions, repeated, value_rows
from foldgauge_ingest.scores.scales import reading
from foldgauge_ingest.targets.catalogue import MODEL_SUFFIXES
from foldgauge_schemas.casp_names import TARGET, had_stages
from foldgauge_schemas.errors import InputError

KEYWORDS = frozenset(["PFRMAT", "TARGET", "AUTHOR", "METHOD", "REMARK", "MODEL", "QMODE", "END"])
VALUE = re.compile(rf"[Xx]|{NUMBER}")
# A value, or an interface residue with its confidence.
_CONTINUATION = re.compile(rf"{VALUE.pattern}|\w++:{NUMBER}")
_IS_QA = re.compile(
    r'(?im)^[ \t"]*(?:PFRMAT[\s,;]+(\w+)|QMODE\b|(?-i:TARGET)[ \t]+T[0-9X]{4}\S*\s*$)'
)
_OWN_REMARK = re.compile(rf"FOLDGAUGE POOL (\S+)(?: RANGE ({NUMBER}) ({NUMBER}))?")
_GROUP = r"QA\d{3}(?=_\d)"
_STAGE1_MODELS = 20
_TELLING_RESIDUES = 20
_PCONS_D0_SQUARED = 5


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
        continues = _CONTINUATION.fullmatch(tokens[0])
        if mode == "3":
            block.models += tokens
        elif continues and block.models and (mode != "1" or len(tokens) == 1):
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
    models = pl.Series(list(map(plain, bare)), dtype=pl.String)
    target = names.given_target(parts, options) or block.header.get("TARGET", "T0XXX").split()[0]
    targets = repeated(plain(target), len(models))
    if re.fullmatch(r"(?i)T\d*X+", target):
        targets = names.targets_of(models, parts, options)
    stage = plain(own[1]) if own else _stage(block, targets[0] or "", says_stages)
    pool = names.pool_name(options.pool or stage)
    is_further = block.number not in ("", "1") and stage != "stage2" and not own
    if is_further and (says_stages or re.search(_GROUP, parts[-1])):
        method += f"_{block.number}"  # With no stages, MODEL 2 is the group's second try.

    def scores(name: str, cells: Sequence[str]) -> pl.DataFrame:
        text = pl.Series(cells, dtype=pl.String)
        raw = text.cast(pl.Float64, strict=False)
        how = reading(name, Meaning("predicted", name), raw, targets, options, is_share=True)
        if how.divisor != 1:
            notes.append(f"{name}: its scores were divided by {how.divisor:g}.")
        values, causes = how.values_and_causes(raw, options)
        if own and own[2]:
            values = values * (float(own[3]) - float(own[2])) + float(own[2])
        if raw.has_nulls():
            unreadable = raw.is_null() & ~text.is_in(["X", "x"])
            causes = ("not a number: " + text.str.head(40)).zip_with(unreadable, causes)
        pools = repeated(pool, len(raw))
        return value_rows(
            "predicted",
            name,
            target=targets,
            pool=pools,
            model=models,
            value=values,
            raw=raw,
            cause=causes,
        )

    if block.header.get("QMODE") == "3":
        notes.append(
            "QMODE 3 has a ranking only: of five models, the first got 1 and the last 0.2."
        )
        count = len(block.models)
        block.values = [[str((count - place) / count)] for place in range(count)]
    frames = [scores(method, [(values or ["(none)"])[0] for values in block.values])]
    widths = set(map(len, block.values))
    has_interfaces = max(widths) > 1 and any(v and ":" in v[-1] for v in block.values)
    if has_interfaces or (max(widths) == 2 and not own):
        second = [values[1] if len(values) > 1 else "X" for values in block.values]
        frames.append(scores(f"{method}-interface", second))
        if has_interfaces:
            notes.append("Confidences of interface residues, such as A22:0.97, were left out.")
    elif max(widths) > 1:
        errors, causes = _local_errors(block, "angstrom" if own else options.local, notes)
        frames[0] = frames[0].with_columns(errors=errors, cause=pl.coalesce("cause", causes))
    for frame in frames:
        if frame["value"].has_nulls():
            frame = frame.filter(
                pl.any_horizontal(pl.col("value", "errors", "cause").is_not_null())
            )
        if frame.height:
            yield frame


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


def _check_errors_in_angstroms(known: np.ndarray) -> None:
    """Refuse values that look like confidences: as errors, the best residues would be the worst."""
    if len(known) < _TELLING_RESIDUES or not 0 < (highest := known.max()) <= 100:
        return
    like_plddt = (known > 40).mean() > 0.5 and (known < 10).mean() < 0.05 and known.min() < highest
    if highest <= 1 or like_plddt:
        raise InputError(
            f"its per-residue values run from {known.min():g} to {highest:g}, which is unlike "
            "errors in Å. Say what they are with --local angstrom, --local s-score or "
            "--local plddt."
        )


def _local_errors(
    block: _Block, scale: LocalScale | None, notes: list[str]
) -> tuple[pl.Series, pl.Series]:
    """Return each model's errors in Å, and the cause where some or all are set aside."""
    lengths = np.array([max(len(values) - 1, 0) for values in block.values])
    length = max(Counter(lengths[lengths > 0].tolist()).items(), key=lambda item: item[::-1])[0]
    fits = lengths == length
    cells = pl.Series(
        [cell for values in block.values if len(values) == length + 1 for cell in values[1:]]
    )
    given = cells.cast(pl.Float64, strict=False).to_numpy().reshape(-1, length)
    known = given[np.isfinite(given)]
    if scale is None and any(re.search(r"(?i)(error|local).*S-score", r) for r in block.remarks):
        scale = "s-score"
    if scale is None:
        _check_errors_in_angstroms(known)
    if scale == "plddt" and (known > 1).any():
        given = given / 100
    possible = (
        np.isfinite(given) & (given >= 0) & (given <= (1e30 if scale in (None, "angstrom") else 1))
    )
    errors = np.where(possible, given, np.nan)
    if scale == "s-score":
        # Three decimals print anything beyond 100 Å as 0.
        errors = np.sqrt(_PCONS_D0_SQUARED * (1 / np.maximum(errors, 0.0005) - 1))
        notes.append("Local S-scores, 1/(1 + d²/5), were turned into errors in Å.")
    elif scale == "plddt":
        # Baek et al. (2021), as RoseTTAFold and Phenix convert it.
        errors = 1.5 * np.exp(4 * (0.7 - errors))
        notes.append("Local pLDDT was turned into errors in Å, as 1.5 exp(4 (0.7 - pLDDT)).")

    blank = cells.is_in(["X", "x"]).to_numpy().reshape(-1, length)
    impossible = np.zeros(len(lengths), int)
    impossible[fits] = (~possible & ~blank).sum(axis=1)
    causes = [
        f"{count} per-residue values where the other models have {length}"
        if count not in (0, length)
        else f"{bad} impossible per-residue values"
        if bad
        else None
        for count, bad in zip(lengths.tolist(), impossible.tolist(), strict=True)
    ]
    row = np.where(fits, fits.cumsum() - 1, 0)
    kept = pl.Series(row).set(pl.Series(~(fits & possible.any(axis=1)[row])), None)
    lists = pl.Series(errors.astype(np.float32)).arr.to_list().gather(kept)
    return lists, pl.Series(causes, dtype=pl.String)
