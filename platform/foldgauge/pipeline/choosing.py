"""Which methods a run uses, and in what order."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from foldgauge.methods.applying import chain_by_chain
from foldgauge.methods.base import Method, Model, PoolMethod, SingleMethod, shared
from foldgauge.methods.registry import REPACK, built_in_methods
from foldgauge.methods.weights import weights_of
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.records import Estimate


def choose_methods(
    names: Iterable[str] | None = None,
    *,
    users: Mapping[str, Method] | None = None,
    repack: bool = False,
) -> list[Method]:
    """Return the named methods, or all, each after those that it needs.

    With `repack`, each single-model method also runs on models with repacked side chains.
    """
    known = {**built_in_methods(), **(users or {})}
    repacked = {
        m.name + REPACK: _repacked(m)
        for m in known.values()
        if isinstance(m, SingleMethod) and m.judges != "complexes" and not m.requires
    }
    wanted = list(known if names is None else names)
    known |= repacked
    spelling = {name.lower(): name for name in known}
    chosen: dict[str, Method] = {}

    def add(name: str, waiting: Sequence[str]) -> None:
        if name.lower() not in spelling:
            close = difflib.get_close_matches(name.lower(), spelling, n=1)
            hint = f"Did you mean {close[0]}?" if close else "`foldgauge methods` lists them."
            raise UsageError(f"There is no method {name!r}. {hint}")
        method = known[spelling[name.lower()]]
        if method.name in waiting:
            raise UsageError(f"Method {method.name} needs its own scores.")
        if method.name not in chosen:
            for need in method.needs if isinstance(method, PoolMethod) else ():
                add(need, [*waiting, method.name])
            chosen[method.name] = method

    for name in wanted:
        add(name, [])
    if repack:
        chosen |= {n + REPACK: repacked[n + REPACK] for n in chosen if n + REPACK in repacked}
    asked = {spelling[name.lower()] for name in (users or () if names is None else wanted)}
    return [chain_by_chain(m) if name in asked else m for name, m in chosen.items()]


@shared
def _with_repacked_side_chains(model: Model) -> Model:
    from foldgauge.geometry.side_chains import repack

    return replace(model, structure=repack(model.structure), memo={})


def _score_repacked(method: SingleMethod, model: Model) -> Estimate:
    return method.score(_with_repacked_side_chains(model))


def _repacked(method: SingleMethod) -> SingleMethod:
    return replace(
        method,
        name=method.name + REPACK,
        title=f"{method.title}, after repacking side chains",
        weights=(*method.weights, *weights_of("foldgauge.geometry.side_chains")),
        judges="chains",
        on_complexes=None,
        score=partial(_score_repacked, method),
    )
