"""Which version of each method is current. The others' rows wait in the tables `earlier_*`."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from foldgauge.fitted import weights_digest
from foldgauge.methods.base import Method, PoolMethod
from foldgauge.methods.recipe import recipe_of, spelt
from foldgauge.store.runs import Run
from foldgauge.store.staleness import digest
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.imported import IMPORTED
from foldgauge_schemas.versions import EARLIER, find_version, versioned_tables

_PARAMETERS = pl.List(pl.Struct({"parameter": pl.String, "value": pl.String}))
_DESCRIPTION = "method, title, kind, origin, citation, version"
_LEAVING = """JOIN version_spans USING (dataset, method)
    WHERE dataset = $1 AND list_contains($2, method) AND until_run IS NULL"""
_COMING = "dataset = $1 AND list_contains($2, method || '@' || version_number)"
USERS_VERSIONS = "FROM version_records WHERE origin = 'user' OR version <> code"
"""The versions of users' own methods, and of the variants that they made of built-in ones."""
# Residues are nearly all of a store's size, so an upgrade of foldgauge keeps only models' scores.
_IS_KEPT_WHOLE = f"(method, version_number) IN (SELECT (method, version_number) {USERS_VERSIONS})"


def use_versions(run: Run, methods: Sequence[Method], datasets: Sequence[str]) -> None:
    """Make `methods` the current versions. The scores that one of them had before come back."""
    numbers = _numbered(run, methods)
    with_models = run.query("SELECT DISTINCT dataset FROM models")["dataset"]
    for dataset in sorted(set(datasets) & set(with_models)):
        _make_current(run, dataset, numbers)


def bring_back(
    run: Run, name: str, datasets: Sequence[str], beside: Collection[str]
) -> dict[str, str]:
    """Make a kept version current without its code, in those of `datasets` that it scored.

    Return its `version` by its method's name. `beside` are the run's other methods.
    """
    version = run.read(find_version, name)
    if version.method.startswith(IMPORTED):
        raise UsageError(f"To go back to {version.name}, import its file again.")
    if version.method in beside:
        raise UsageError(f"Only one version of {version.method} can be current. Name just one.")
    which = "WHERE method = ? AND version_number = ?", version.method, version.number
    scored = run.query(f"SELECT DISTINCT dataset FROM version_spans {which[0]}", *which[1:])
    if not (chosen := sorted(set(scored["dataset"]) & set(datasets))):
        raise UsageError(
            f"{version.name} has no scores of {', '.join(datasets)}. To score with it, save its "
            f"code with `foldgauge methods {version.name} --source` and give that to --plugin."
        )
    record = run.query(f"SELECT {_DESCRIPTION} FROM version_records {which[0]}", *which[1:])
    if sum(_make_current(run, dataset, {version.method: version.number}) for dataset in chosen):
        run.writer.replace("method_records", record, ["method"])
    return {version.method: record["version"].item()}


def _fingerprints(methods: Sequence[Method]) -> dict[str, str]:
    """Return a digest of each method's code and weights, and those of the methods it needs."""
    marks: dict[str, str] = {}
    for method in methods:
        forms = [method, method.on_complexes or method]
        needs = method.needs if isinstance(method, PoolMethod) else ()
        marks[method.name] = digest(
            [form.version for form in forms],
            sorted({weights_digest(name) for form in forms for name in form.weights}),
            [marks.get(need) for need in needs],
        )
    return marks


def _numbered(run: Run, methods: Sequence[Method]) -> dict[str, int]:
    """Return each method's version number, and record the versions that are new."""
    stored = run.query("SELECT method, fingerprint, version_number, git_clean FROM version_records")
    known = {(method, mark): (number, clean) for method, mark, number, clean in stored.rows()}
    last = dict(stored.group_by("method").agg(pl.col("version_number").max()).rows())
    kept = set(run.query("SELECT DISTINCT code FROM code_sources")["code"])
    numbers, records, sources = {}, [], set[tuple[str, str, str]]()
    for method, mark in zip(methods, _fingerprints(methods).values(), strict=True):
        name, recipe = method.name, recipe_of(method)
        origin = recipe.provenance
        numbers[name], was_clean = known.get((name, mark), (last.get(name, 0) + 1, None))
        git = {"git_commit": origin.commit, "git_clean": origin.is_clean}
        if recipe.code not in kept:
            sources |= {(recipe.code, *source) for source in origin.sources.items()}
        if (name, mark) not in known:
            values = [{"parameter": p, "value": spelt(v)} for p, v in recipe.parameters.items()]
            described = {c: getattr(method, c) for c in _DESCRIPTION.split(", ")[1:]}
            key = {"method": name, "version_number": numbers[name], "fingerprint": mark}
            made = {"family": recipe.family, "code": recipe.code, "parameters": values}
            records.append(key | described | made | git | {"run": run.number})
        elif origin.is_clean and not was_clean:  # The same code has since been committed.
            run.writer.edit().execute(
                "UPDATE version_records SET git_commit = ?, git_clean = true "
                "WHERE method = ? AND fingerprint = ?",
                [origin.commit, name, mark],
            )
    if records:
        types = {"parameters": _PARAMETERS}
        rows = pl.from_dicts(records, schema_overrides=types, infer_schema_length=None)
        run.writer.append("version_records", rows)
    columns = ["code", "path", "source"]
    run.writer.append("code_sources", pl.DataFrame(sorted(sources), columns, orient="row"))
    return numbers


def _make_current(run: Run, dataset: str, numbers: Mapping[str, int]) -> int:
    """Return how many methods this changed."""
    spans = run.query("FROM version_spans WHERE dataset = ?", dataset)
    current = spans.filter(pl.col("until_run").is_null()).select("method", "version_number")
    changed = dict(numbers.items() - set(current.rows()))
    if leaving := sorted(changed.keys() & set(spans["method"])):
        coming = [f"{method}@{changed[method]}" for method in leaving]
        for table in versioned_tables():
            _put_aside(run, table, dataset, leaving)
            back = f"FROM {EARLIER}{table} WHERE {_COMING}"
            insert = f"INSERT INTO {table} BY NAME SELECT * EXCLUDE (version_number) {back}"
            ((count,),) = run.writer.edit().execute(insert, [dataset, coming]).fetchall()
            run.writer.edit().execute(f"DELETE {back}", [dataset, coming])
            if count and table == "predicted_scores":
                run.computed["scores brought back"] += count
        run.writer.edit().execute(
            "UPDATE version_spans SET until_run = $3 "
            "WHERE dataset = $1 AND list_contains($2, method) AND until_run IS NULL",
            [dataset, leaving, run.number],
        )
        run.touched.add(dataset)
    rows = [(dataset, method, number, run.number) for method, number in sorted(changed.items())]
    columns = ["dataset", "method", "version_number", "from_run"]
    run.writer.append("version_spans", pl.DataFrame(rows, columns, orient="row"))
    return len(changed)


def _put_aside(run: Run, table: str, dataset: str, methods: Sequence[str]) -> None:
    columns, condition = f"{table}.*", _IS_KEPT_WHOLE
    if table == "predicted_scores":
        # Without its key, a score whose residues were dropped is never taken as up to date.
        columns += f" REPLACE (if({_IS_KEPT_WHOLE}, input_key, '') AS input_key)"
        condition = "true"
    for statement in (
        f"INSERT INTO {EARLIER}{table} BY NAME SELECT {columns}, version_number "
        f"FROM {table} {_LEAVING} AND {condition}",
        f"DELETE FROM {table} WHERE dataset = $1 AND list_contains($2, method)",
    ):
        run.writer.edit().execute(statement, [dataset, methods])


def prune(run: Run, dataset: str | None, names: Sequence[str]) -> Counter[str]:
    """Delete the versions named `METHOD@NUMBER`, wherever they are not current."""
    rows = """dataset = coalesce($1, dataset) AND list_contains($2, method || '@' || version_number)
        AND (dataset, method, version_number) NOT IN (
            SELECT (dataset, method, version_number) FROM version_spans WHERE until_run IS NULL)"""
    removed = Counter[str]()
    for table in (*(EARLIER + table for table in versioned_tables()), "version_spans"):
        deleted = run.writer.edit().execute(f"DELETE FROM {table} WHERE {rows}", [dataset, names])
        removed[table] = deleted.fetchall()[0][0]
    return +removed
