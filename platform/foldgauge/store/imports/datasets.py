"""Which dataset a file goes to when the user names none.

A table that has both predictions and truth is an experiment of its own. Any other file is half
of one, and joins the dataset that has its models.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from foldgauge.store.runs import Run
from foldgauge_ingest.scores import names
from foldgauge_ingest.scores.files import ScoreFile
from foldgauge_schemas.casp_names import DOMAIN
from foldgauge_schemas.errors import UsageError

DEFAULT_DATASET = "imported"
KEYS_OF_TABLE = {
    "imported_values": ("target", "pool", "model", "role", "name"),
    "imported_classes": ("target", "unit"),
    "predictor_groups": ("group_number",),
    "listed_targets": ("target",),
    "imported_figures": ("subset", "method", "figure"),
}
log = logging.getLogger("foldgauge")

_BARE = [pl.col("target", "model").str.replace(f"{DOMAIN}$", "").str.to_lowercase().str.normalize()]


def choose_datasets(run: Run, files: Sequence[ScoreFile]) -> tuple[dict[ScoreFile, str], set[str]]:
    """Return each file's dataset, and the datasets among them whose names are guesses."""
    chosen, by_round, known = {}, defaultdict(list), _stored_names(run)
    for file in files:
        if _stands_alone(file):
            chosen[file] = _own_dataset(file, known)
            if len(files) > 1:
                known = pl.concat([known, _names_in([file], chosen[file])])
        else:
            by_round[names.casp_round(file.parts)].append(file)

    guessed = set()
    # Files that name no round go last, so that they can join those that do.
    for casp_round in sorted(by_round, key=lambda name: (name is None, name)):
        batch = by_round[casp_round]
        own, existing = _names_in(batch, ""), set(known["dataset"])
        matches = _best_matches(own, known)
        if own.is_empty() and not casp_round and any(f.content.kind == "groups" for f in batch):
            matches = sorted(existing)
        fallback = casp_round or DEFAULT_DATASET
        fallback = next((name for name in existing if name.lower() == fallback.lower()), fallback)
        if len(matches) > 1 and fallback not in matches:
            raise UsageError(
                f"{batch[0].path} fits the datasets {', '.join(matches)} equally well. Choose "
                "one with --dataset."
            )
        dataset = matches[0] if len(matches) == 1 else fallback
        if dataset not in existing:
            guessed.add(dataset)
        chosen |= dict.fromkeys(batch, dataset)
        known = pl.concat([known, own.with_columns(dataset=pl.lit(dataset))])
    return chosen, guessed


def merge_guessed(run: Run) -> set[str]:
    """Move each guessed dataset into a named one that has its models; return all concerned."""
    connection = run.writer.edit()
    connection.execute("DELETE FROM guessed_datasets WHERE dataset IN (SELECT dataset FROM models)")
    guessed = run.query("FROM guessed_datasets ORDER BY ALL")["dataset"].to_list()
    if not guessed:
        return set()
    known, concerned = _stored_names(run), set()
    for old in guessed:
        own = known.filter(dataset=old)
        matches = _best_matches(own, known.filter(~pl.col("dataset").is_in(guessed)))
        if len(matches) != 1:
            continue
        log.info("The scores imported as %s have joined %s, which has their models.", old, *matches)
        for table, keys in KEYS_OF_TABLE.items():
            # Where both have a row, the named dataset's wins. Classes are copied rather than
            # moved, since other datasets borrow them.
            connection.execute(
                f"INSERT INTO {table} SELECT * REPLACE ($2 AS dataset) FROM {table} "
                f"ANTI JOIN (FROM {table} WHERE dataset = $2) USING ({', '.join(keys)}) "
                "WHERE dataset = $1",
                [old, *matches],
            )
            if table != "imported_classes":
                connection.execute(f"DELETE FROM {table} WHERE dataset = ?", [old])
        concerned |= {old, *matches}
    return concerned


def _stands_alone(file: ScoreFile) -> bool:
    """Whether a file is a whole experiment: it has both predictions and truth.

    A file that holds one target and is named after it is not, as there will be more like it.
    """
    rows = file.content.rows
    if file.content.kind != "values" or (rows["role"] == "true").n_unique() < 2:
        return False
    where = "/".join(file.parts[-2:])
    return rows["target"].n_unique() > 1 or rows["target"][0] not in where


def _own_dataset(file: ScoreFile, known: pl.DataFrame) -> str:
    """Name a dataset after its file, and its folder too if an unrelated one has that name."""
    name = names.stem(file.parts[-1])
    if known.is_empty():
        return name
    own = _names_in([file], name)
    namesake = known.filter(dataset=name)
    if namesake.height and namesake.join(own, on=["target", "model"], how="semi").is_empty():
        name = f"{file.parts[-2]}-{name}"
    if alike := _best_matches(own, known.filter(pl.col("dataset") != name)):
        log.info(
            "%s has true scores of its own, so it is the dataset %s. %s has the same models: to "
            "compare their methods, give --dataset '%s'.",
            file.path,
            name,
            alike[0],
            alike[0],
        )
    return name


def _stored_names(run: Run) -> pl.DataFrame:
    union = (
        "SELECT dataset, target, model FROM models "
        "UNION SELECT dataset, target, model FROM imported_values"
    )
    return run.query(union).with_columns(_BARE)


def _names_in(files: Sequence[ScoreFile], dataset: str) -> pl.DataFrame:
    frames = [f.content.rows["target", "model"] for f in files if f.content.kind == "values"]
    empty = pl.DataFrame(schema={"target": pl.String, "model": pl.String})
    return pl.concat([empty, *frames]).unique().select(pl.lit(dataset).alias("dataset"), *_BARE)


def _best_matches(own: pl.DataFrame, known: pl.DataFrame) -> list[str]:
    """Return the datasets that share the most models with `own`.

    A dataset counts only if they share models on over half the targets of the smaller of the two.
    """
    sizes = known.group_by("dataset").agg(size=pl.col("target").n_unique())
    shared = (
        known.unique()
        .join(own, on=["target", "model"], how="semi")
        .group_by("dataset")
        .agg(models=pl.len(), targets=pl.col("target").n_unique())
        .join(sizes, on="dataset")
        .filter(2 * pl.col("targets") > pl.min_horizontal("size", own["target"].n_unique()))
    )
    return sorted(shared.filter(pl.col("models") == pl.col("models").max())["dataset"])
