"""Wide and long tables of predicted and true scores, CASP's result tables among them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from foldgauge_ingest.scores import columns, names
from foldgauge_ingest.scores.columns import Meaning, squeezed
from foldgauge_ingest.scores.grids import Grid, as_numbers, as_text
from foldgauge_ingest.scores.records import Content, ReadOptions, repeated, value_rows
from foldgauge_ingest.scores.scales import reading
from foldgauge_schemas.casp_names import DOMAIN
from foldgauge_schemas.errors import InputError

_SUMMARY_ROW = r"(?i)^(grand )?(totals?|sum|mean|average|median):?$"
_SIZE = re.compile(
    r"l[12]|[lnq]ali(gn(ed)?)?|[qt]len|(align(ed|ment)|aln|chain|native|binder|seq)len(gth)?[12]?|"
    r"len(gth)?[12ab]|(n|num|number|numberof)(atoms|chains|res|models|recycles)|recycles?|"
    r"(model|sample|seed)(idx|index|num|number|rank)|sample|(run|cpu|wall|elapsed)?time(s|sec)?"
)
Labelled = tuple[str, pl.Series]
# The label of a method or measure, that of its column, and its rows.
_Series = tuple[str, str, pl.DataFrame]


def read_score_table(grid: Grid, parts: Sequence[str], options: ReadOptions) -> Content:
    """Return one row for each number of a table. `parts` are the parts of its path."""
    header = grid.header or _implied_header(grid, parts)
    keys, others = _split_keys(list(zip(header, grid.columns, strict=True)), options)
    rows = _key_rows(keys, grid, parts, options)
    # CASP's result tables also have ranks, Z-scores and counts, none of them a prediction.
    spelt = set(map(squeezed, header))
    is_result_table = {"gr", "gdtts"} <= spelt or ("#" in header and bool({"gr", "grcode"} & spelt))

    # As in foldgauge's own tables, interface_score belongs to the method of the column score.
    interface = repeated(None, rows.height, pl.Float64())
    if {"score", "interfacescore"} <= spelt and not columns.settled("interface_score", options):
        index = [squeezed(label) for label, _ in others].index("interfacescore")
        interface = as_numbers(others.pop(index)[1])[0]
        interface = interface.set(~interface.is_finite().fill_null(False), None)
    rows = rows.hstack([interface.alias("interface")])

    numeric, left_out = {}, []
    for label, cells in others:
        numbers, unreadable = as_numbers(cells)
        wanted = columns.settled(label, options) or columns.known_measure(label)
        is_text = numbers.count() < max(unreadable.count(), 1)
        if is_text and wanted and wanted != "ignore" and unreadable.count():
            example = unreadable.drop_nulls()[0]
            raise InputError(f"the column '{label}' holds text, such as {example!r}, not numbers.")
        is_unwanted = not wanted and (is_result_table or _is_bookkeeping(label))
        if is_unwanted or wanted == "ignore" or (is_text and not unreadable.count()):
            left_out.append(label)
        elif is_text:
            left_out.append(f"{label} (text, such as {unreadable.drop_nulls()[0][:40]!r})")
        elif label in numeric:
            raise InputError(f"two columns are named '{label}'. Rename or remove one.")
        else:
            numeric[label] = rows.hstack([numbers.alias("raw"), unreadable.alias("unreadable")])

    series: Iterable[_Series] = [(label, label, cells) for label, cells in numeric.items()]
    if "method" in keys and _is_long(rows, numeric):
        series = _long_series(numeric, left_out, options)
    elif "method" in keys:
        left_out.append("method")
    file_label = names.file_label(parts)
    frames, labels = [], [file_label]
    noted: dict[str, list[str]] = defaultdict(list)
    label_of: dict[Meaning, str] = {}
    for label, column, cells_of in series:
        labels.append(label)
        if (meaning := _meaning(label, file_label, len(numeric) == 1, options)) is None:
            continue
        if label_of.setdefault(meaning, label) != label:
            raise InputError(
                f"'{label_of[meaning]}' and '{label}' would both be {meaning.name}. Give --column "
                f"'{label}=ignore', or --column '{label}=predicted' if it is a prediction."
            )
        if (
            meaning.role == "true"
            and columns.is_generic(label)
            and not columns.settled(label, options)
        ):
            advice = f"give --column '{label}=predicted' if it is a prediction"
            noted[f"Read as the true {meaning.name}, after the file's name ({advice})"].append(
                label
            )
        frames.append(_values(label, column, meaning, cells_of, options, noted))
    noted["Left out, as they hold no scores"] = list(filter(None, left_out))
    notes = [f"{note}: {', '.join(which)}." for note, which in noted.items() if which]
    if not any(frame["value"].count() for frame in frames):
        causes = (f"none of its values can be used: {f['cause'][0]}." for f in frames if f.height)
        cause = next(causes, f"it has no scores. Its columns are: {', '.join(header)}.")
        raise InputError(" ".join([cause, *notes]))
    values = pl.concat(frames, rechunk=False)
    if is_result_table or grid.is_official:
        values = values.with_columns(official=pl.when(role="true").then(True))
    return Content("values", values, notes, grid.header or (), labels)


def _is_bookkeeping(label: str) -> bool:
    return columns.is_bookkeeping(label) or bool(_SIZE.fullmatch(squeezed(label)))


def _implied_header(grid: Grid, parts: Sequence[str]) -> list[str]:
    if len(grid.columns) > 2:
        raise InputError(
            f"its {len(grid.columns)} columns have no header. Add a first row that names them, "
            "such as: target, model, gdt_ts, MyMethod."
        )
    return ["model", names.file_label(parts)]


def _split_keys(
    labelled: list[Labelled], options: ReadOptions
) -> tuple[dict[str, pl.Series], list[Labelled]]:
    """Part the columns that say what a row is about from those that may hold scores."""
    keys: dict[str, Labelled] = {}
    others = []
    chosen = set(options.columns.values())
    for label, cells in labelled:
        key = columns.settled(label, options)
        if key is None and (key := columns.KEY_OF.get(squeezed(label))) in chosen:
            key = None
        if key is None or key not in columns.KEY_OF.values():
            others.append((label, cells))
        elif key in keys:
            raise InputError(
                f"'{keys[key][0]}' and '{label}' could both name the {key}. Choose one with "
                f"--column 'NAME={key}'."
            )
        else:
            keys[key] = (label, cells)
    if "residue" in keys:
        raise InputError(
            f"it has a row for each residue ('{keys['residue'][0]}'). Give per-residue errors as "
            "CASP QA files in QMODE 2, and only global scores as tables."
        )
    if "model" not in keys:
        candidates = (
            index
            for spelling in columns.OTHER_MODEL_COLUMNS
            for index, (label, cells) in enumerate(others)
            if squeezed(label).replace("unnamed0", "") == spelling and as_numbers(cells)[1].count()
        )
        if (index := next(candidates, None)) is None:
            raise InputError(
                f"no column names the models. Its columns are: "
                f"{', '.join(label for label, _ in labelled)}. Choose one with --column NAME=model."
            )
        keys["model"] = others.pop(index)
    return {key: as_text(cells) for key, (_, cells) in keys.items()}, others


def _key_rows(
    keys: dict[str, pl.Series], grid: Grid, parts: Sequence[str], options: ReadOptions
) -> pl.DataFrame:
    rows = pl.DataFrame(keys).with_columns(names.model_names(pl.col("model")))
    if "target" not in keys:
        rows = rows.with_columns(
            target=names.targets_of(rows["model"], parts, options, grid.likely_targets)
        )
    absent = [key for key in ("dataset", "pool", "unit") if key not in keys]
    rows = rows.with_columns(pl.lit(None, pl.String).alias(key) for key in absent)
    stated = rows["pool"].fill_null("").unique()
    pools = {name: names.pool_name(options.pool or name) for name in (*stated, "")}
    target, unit, model = pl.col("target"), pl.col("unit"), pl.col("model")
    domain = unit.str.extract(r"(?i)(?:^|-D|^D)(\d+)$")
    return rows.with_columns(
        target=pl.coalesce(
            target.str.replace(f"{DOMAIN}$", "") + "-D" + domain, target, pl.lit("")
        ),
        pool=pl.col("pool").fill_null("").replace_strict(pools),
        unnamed=pl.when(model.str.contains(_SUMMARY_ROW) | target.str.contains(_SUMMARY_ROW))
        .then(pl.lit("a summary row, not a model"))
        .when(model.is_null() | target.is_null())
        .then(pl.lit("the row lacks a target or a model")),
    ).with_columns(
        model=pl.when(pl.col("unnamed").is_null())
        .then(model)
        .otherwise(pl.format("(row {})", pl.int_range(1, pl.len() + 1)))
    )


def _is_long(rows: pl.DataFrame, labels: Iterable[str]) -> bool:
    """In a wide table, a method column tells how each model was built."""
    models = rows.select("dataset", "target", "pool", "model")
    return any(map(columns.is_generic, labels)) or models.n_unique() < models.height


def _long_series(
    numeric: dict[str, pl.DataFrame], left_out: list[str], options: ReadOptions
) -> Iterator[_Series]:
    """Yield each method's rows of a table with a method column, and the columns of truth."""
    meanings = {label: columns.meaning(label, options) for label in numeric}
    scores = [label for label, found in meanings.items() if found and found.role == "predicted"]
    generic = [label for label in scores if columns.is_generic(label)]
    if len(generic or scores) != 1:
        raise InputError(
            f"it has a method column, so one other must hold the scores, but it has: "
            f"{', '.join(scores) or 'none'}. Name that column score."
        )
    (chosen,) = generic or scores
    for label, rows in numeric.items():
        if label == chosen:
            if rows.filter(pl.col("method").is_null(), pl.col("unnamed").is_null())["raw"].count():
                raise InputError("its method column has blank cells. Name a method in every row.")
            rows = rows.with_columns(pl.col("method").fill_null("(none)"))
            for (method,), own in rows.partition_by("method", as_dict=True).items():
                yield str(method), label, own
        elif label not in scores:
            yield label, label, rows
        else:
            left_out.append(label)


def _meaning(label: str, file_label: str, alone: bool, options: ReadOptions) -> Meaning | None:
    """As `columns.meaning`; a column called `score` is whatever its file is called."""
    meaning = columns.meaning(label, options)
    if meaning is None or meaning.role == "true":
        return meaning
    if options.method or not columns.is_generic(label):
        return Meaning("predicted", options.method or meaning.name)
    directed = map(squeezed, (*options.lower_is_better, *options.higher_is_better))
    says_predicted = "pred" in squeezed(label) or squeezed(label) in directed
    if alone and not columns.settled(label, options) and not says_predicted:
        return columns.meaning(file_label, options)
    return Meaning("predicted", file_label)


def _values(
    label: str,
    column: str,
    meaning: Meaning,
    rows: pl.DataFrame,
    options: ReadOptions,
    noted: dict[str, list[str]],
) -> pl.DataFrame:
    if rows["raw"].has_nulls():
        is_garbled = pl.col("unreadable").is_not_null() & pl.col("unnamed").is_null()
        rows = rows.filter(pl.col("raw").is_not_null() | is_garbled)
    raw = rows["raw"].set(rows["unnamed"].is_not_null(), None)
    shown = meaning.name if columns.is_generic(label) else label
    how = reading(shown, meaning, raw, rows["target"], options, column=column)
    if how.divisor < 0:
        noted["Lower is better, so the score is minus the value"].append(shown)
    elif how.divisor != 1:
        noted[f"Read on 0-{how.divisor:g}"].append(shown)
    values, causes = how.values_and_causes(raw, options)
    if rows["unnamed"].count() or rows["unreadable"].count():
        unreadable = "not a number: " + rows["unreadable"].str.head(40)
        causes = rows["unnamed"].fill_null(unreadable).fill_null(causes)
    further = {"interface_value": rows["interface"]} if squeezed(column) == "score" else {}
    if how.is_assumed:
        further["direction_assumed"] = repeated(True, rows.height, pl.Boolean())
    return value_rows(
        meaning.role,
        meaning.name,
        dataset=rows["dataset"],
        target=rows["target"],
        pool=rows["pool"] if meaning.role == "predicted" else repeated("", rows.height),
        model=rows["model"],
        value=values,
        raw=raw,
        cause=causes,
        **further,
    )
