"""What is missing or stale. Each stored score has a key, a hash of all that it depends on."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from duckdb import DuckDBPyConnection

from foldgauge.fitted import weights_digest
from foldgauge.geometry.pair_search import SEARCH_VERSION
from foldgauge.geometry.stereochemistry import WEIGHTS_FILE as STEREOCHEMISTRY
from foldgauge.methods.applying import methods_for, was_trained_on
from foldgauge.methods.base import Method, PoolMethod, SingleMethod
from foldgauge.methods.features import pae
from foldgauge.methods.weights import weights_of
from foldgauge.store.by_target import of_targets, rows_by_target
from foldgauge.store.coordinates import load_targets
from foldgauge.store.pairs import drop_pairs_of_lost_shapes, search_version
from foldgauge.truth import judge as truth
from foldgauge_ingest.targets.target_files import TargetKey
from foldgauge_schemas.imported import IS_IMPORTED
from foldgauge_schemas.records import Target
from foldgauge_schemas.user_objects import literal
from foldgauge_schemas.versions import EARLIER, versioned_tables
from foldgauge_schemas.writing import StoreWriter

READER_VERSION = 6
"""Raise it when files must be read again, or their residues placed anew."""

RETRY = "retry"
"""The key of a failure that may pass, and of what was computed from it. It equals no hash."""

_POOL_PART = 10
"""Only this many characters at the start of a key depend on the other models of the pool."""

_REQUIRED_COLUMNS = {"plddt": "plddt", "plddts": "plddts", "iptm": "iptm", "pae": "pae_key"}
_TARGETS_AT_ONCE = 250
_OF_TARGET = "dataset = $dataset AND target = $target"
_DROP_TRUTH_OF_OTHER_COORDINATES = (
    """DELETE FROM true_scores AS old WHERE {targets} AND NOT imported AND NOT EXISTS (
        FROM models JOIN units USING (dataset, target) WHERE {targets}
            AND models.dataset = old.dataset AND models.target = old.target
            AND models.model = old.model AND units.unit = old.unit
            AND ends_with(old.input_key, units.content_key || models.content_key))""",
    *(
        f"""DELETE FROM {table} WHERE {{targets}} AND (dataset, target, unit, model) NOT IN (
            SELECT (dataset, target, unit, model) FROM true_scores
            WHERE {{targets}} AND NOT imported)"""
        for table in ("true_residues", "true_parts", "chain_mappings")
    ),
)
# The scores of the models that left, and the scores of others that depended on them.
_OF_LOST_MEMBERS = f"""{_OF_TARGET} AND NOT {IS_IMPORTED} AND list_contains($pools, pool) AND (
    list_contains($members, pool || '/' || model)
    OR method NOT IN (SELECT method FROM method_records WHERE kind = 'single'))"""


@dataclass(frozen=True)
class Plan:
    """What one target lacks, and the keys to store it under.

    Attributes
    ----------
    contents, units : mapping
        The content key of each usable model and native.
    pools : mapping
        The models of each pool, in order of name.
    singles, pooled, truths : mapping
        The stale methods of each model and of each pool, and the stale models of each unit.
    keys : mapping
        By (pool, method). A model's score has this key followed by its content key.
    confidences : mapping
        For each method that depends on predictors' confidence, the key of each model's. It ends
        the key of the model's score.
    """

    dataset: str
    target: Target
    contents: Mapping[str, str]
    units: Mapping[str, str]
    pools: Mapping[str, Sequence[str]]
    singles: Mapping[str, Sequence[SingleMethod]]
    pooled: Mapping[str, Sequence[PoolMethod]]
    truths: Mapping[str, Sequence[str]]
    keys: Mapping[tuple[str, str], str]
    chosen: Sequence[Method]
    confidences: Mapping[str, Mapping[str, str]]
    whole_native: bool

    @property
    def key(self) -> TargetKey:
        return self.dataset, self.target.name

    @cached_property
    def trained_on(self) -> set[str]:
        """The methods that were fitted on this protein, or that need one which was."""
        names: set[str] = set()
        for method in self.chosen:
            inherits = isinstance(method, PoolMethod) and names.intersection(method.needs)
            if inherits or was_trained_on(method, self.target):
                names.add(method.name)
        return names

    @cached_property
    def methods(self) -> list[Method]:
        """The methods that have something to compute."""
        stale: list[Sequence[Method]] = [*self.singles.values(), *self.pooled.values()]
        return list({method.name: method for methods in stale for method in methods}.values())

    @property
    def needs_sequence(self) -> bool:
        return any(method.needs_sequence for method in self.methods)

    def truth_key(self, unit: str, model: str) -> str:
        version = f"{truth.VERSION}.{SEARCH_VERSION}.{weights_digest(STEREOCHEMISTRY)[:6]}"
        version += ".whole" if self.whole_native else ""
        return f"{version}.{self.units[unit]}{self.contents[model]}"

    def score_key(self, pool: str, method: str, model: str) -> str:
        confidence = self.confidences.get(method, {}).get(model, "")
        return self.keys[pool, method] + self.contents[model] + confidence

    def may_remember(self, pool: str, method: str, model: str, stored_key: str) -> bool:
        """Whether the method and the model are the same as when a score was stored."""
        return (
            model in self.contents
            and stored_key[_POOL_PART:] == self.score_key(pool, method, model)[_POOL_PART:]
        )

    def inheriting_retries(self, failed: set[tuple[str, str]]) -> set[tuple[str, str]]:
        """Return each (pool, method) that was computed from one with a failure that may pass."""
        inherited: set[tuple[str, str]] = set()
        for pool, methods in self.pooled.items():
            for method in methods:
                if any((pool, need) in failed | inherited for need in method.needs):
                    inherited.add((pool, method.name))
        return inherited


def digest(*parts: object) -> str:
    """Return a short hash of things whose `repr` says all about them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def records_key(domain_ranges: Mapping[str, str]) -> str:
    """Return the key of a target's records, for what they depend on besides its files."""
    return digest(READER_VERSION, pae.VERSION, sorted(domain_ranges.items()))


def pae_key(file_digest: str, structure: str | None, tokens: Sequence[bytes]) -> str:
    """Return the key of a PAE's summary. `tokens` are each chain's places in the matrix."""
    return digest(pae.VERSION, file_digest, structure, tokens)


def prediction_key(target: Target) -> str:
    """Return the key of what is predicted from a target's sequence."""
    from foldgauge.methods.features.sequence import prediction

    weights = map(weights_digest, weights_of(prediction.__name__))
    return digest(prediction.VERSION, target.sequence, target.modelled.tobytes(), *weights)


def plan_datasets(
    connection: DuckDBPyConnection,
    datasets: Sequence[str],
    methods: Sequence[Method],
    whole_native: bool,
) -> list[Plan]:
    """Return a plan for each target of `datasets` that lacks something."""
    targets = connection.execute("SELECT dataset, target FROM targets ORDER BY ALL").fetchall()
    keys = [key for key in targets if key[0] in datasets]
    plans = []
    for start in range(0, len(keys), _TARGETS_AT_ONCE):
        some = keys[start : start + _TARGETS_AT_ONCE]
        stored = _stored_keys(connection, some, methods)
        for key, target in load_targets(connection, some).items():
            rows = {table: found[key] for table, found in stored.items()}
            plan = _plan_target(key[0], target, rows, methods_for(target, methods), whole_native)
            if plan.singles or plan.pooled or plan.truths:
                plans.append(plan)
    return plans


def _stored_keys(
    connection: DuckDBPyConnection, targets: Sequence[TargetKey], methods: Sequence[Method]
) -> dict[str, Mapping[TargetKey, list[Any]]]:
    """Return the rows that a plan is made from, by table and target."""
    rows = partial(rows_by_target, connection, targets)
    names = {literal(form.name) for m in methods for form in (m, m.on_complexes or m)}
    has = ", ".join(f"{column} IS NOT NULL" for column in _REQUIRED_COLUMNS.values())
    return {
        "models": rows("model, content_key", "models", "AND problem IS NULL"),
        "units": rows("unit, content_key", "units", "AND problem IS NULL"),
        "pools": rows("pool, model", "pools", "ORDER BY ALL"),
        "confidences": rows(f"model, content_key, {has}", "confidences"),
        "true_scores": rows("unit, model, input_key", "true_scores", "GROUP BY ALL"),
        "predicted_scores": rows(
            "pool, method, input_key[:20], input_key[21:] = concat(models.content_key), "
            "input_key[21:] = concat(models.content_key, confidences.content_key), list(model)",
            "predicted_scores JOIN models USING (dataset, target, model) "
            "LEFT JOIN confidences USING (dataset, target, model)",
            f"AND method IN ({', '.join(names) or 'NULL'}) GROUP BY ALL",
        ),
    }


def _plan_target(
    dataset: str,
    target: Target,
    rows: Mapping[str, list[Any]],
    methods: Sequence[Method],
    whole_native: bool,
) -> Plan:
    """Compare the keys in the store with those that the target's inputs now give."""
    contents, units = dict(rows["models"]), dict(rows["units"])
    pools = defaultdict(list)
    for pool, model in rows["pools"]:
        if model in contents:
            pools[pool].append(model)
    stated = {model: key for model, key, *_ in rows["confidences"]}
    confidences: dict[str, dict[str, str]] = {}
    for method in methods:
        needs = method.needs if isinstance(method, PoolMethod) else ()
        if method.needs_confidence or confidences.keys() & needs:
            confidences[method.name] = stated

    stored = defaultdict[tuple[str, str, str], set[str]](set)
    scored = defaultdict[str, set[str]](set)
    for pool, name, key, same_model, same_confidence, models in rows["predicted_scores"]:
        scored[name].update(models)
        if same_confidence if name in confidences else same_model:
            stored[pool, name, key].update(models)
    having = {
        required: {model for model, _, *has in rows["confidences"] if has[at]}
        for at, required in enumerate(_REQUIRED_COLUMNS)
    }
    # A model that has lost what a method requires is scored once more, to replace its score.
    able = {m.name: having[m.requires] | scored[m.name] for m in methods if m.requires}

    profile = None if target.profile is None else digest(target.profile.tobytes())
    known = digest(target.sequence, target.modelled.tobytes(), profile)
    predicted = any(method.needs_sequence for method in methods) and prediction_key(target)
    keys: dict[tuple[str, str], str] = {}
    singles: dict[str, dict[str, SingleMethod]] = defaultdict(dict)
    pooled = defaultdict(list)
    for pool, models in pools.items():
        members = digest([(model, contents[model]) for model in models])
        for method in methods:
            inputs: list[object] = [
                method.version,
                known,
                method.needs_sequence and predicted,
                *map(weights_digest, method.weights),
            ]
            key = digest(*inputs)
            if isinstance(method, PoolMethod):
                inputs += [members, *(keys.get((pool, need)) for need in method.needs)]
                inputs += [list(map(stated.get, models))] if method.name in confidences else []
                inputs += [search_version(target)] if method.needs_pairs else []
                key = digest(*inputs)[:_POOL_PART] + key[_POOL_PART:]
            keys[pool, method.name] = key
            stale = set(models) - stored.get((pool, method.name, key), set())
            if isinstance(method, SingleMethod):
                for model in stale & able[method.name] if method.requires else stale:
                    singles[model][method.name] = method
            elif stale:
                pooled[pool].append(method)

    truths: dict[str, list[str]] = {}
    by_model = {model: list(singles[model].values()) for model in sorted(singles)}
    plan = Plan(
        dataset,
        target,
        contents,
        units,
        pools,
        by_model,
        pooled,
        truths,
        keys,
        methods,
        confidences,
        whole_native and bool(target.chains),
    )
    judged = set(rows["true_scores"])
    for unit in units:
        if due := [m for m in sorted(contents) if (unit, m, plan.truth_key(unit, m)) not in judged]:
            truths[unit] = due
    return plan


@contextmanager
def dropping_outdated(writer: StoreWriter, targets: Collection[TargetKey]) -> Iterator[None]:
    """Wrap a change to the models, natives or pools of `targets`.

    Afterwards, all that was computed from coordinates which a target no longer has is deleted.
    """

    def members(keys: Collection[TargetKey]) -> Mapping[TargetKey, list[Any]]:
        table = "pools JOIN models USING (dataset, target, model)"
        columns = "pool, model, content_key"
        return rows_by_target(writer.connection, keys, columns, table, "AND problem IS NULL")

    before = members(targets)
    yield
    for statement in _DROP_TRUTH_OF_OTHER_COORDINATES if before else ():
        writer.edit().execute(statement.format(targets=of_targets(before)))
    after = members(before)
    for (dataset, target), earlier in before.items():
        if gone := set(earlier) - set(after[dataset, target]):
            key = {"dataset": dataset, "target": target}
            names = [f"{pool}/{model}" for pool, model, _ in gone]
            which = {**key, "pools": list({pool for pool, _, _ in gone}), "members": names}
            for table in (start + name for name in versioned_tables() for start in ("", EARLIER)):
                writer.edit().execute(f"DELETE FROM {table} WHERE {_OF_LOST_MEMBERS}", which)
            drop_pairs_of_lost_shapes(writer, (dataset, target))
