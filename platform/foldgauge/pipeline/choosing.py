"""Which methods a run uses, and in what order."""

import difflib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from foldgauge.methods.applying import chain_by_chain
from foldgauge.methods.base import Method, Model, Pool, PoolMethod, SingleMethod, shared
from foldgauge.methods.recipe import recipe_of
from foldgauge.methods.registry import REPACK, built_in_methods
from foldgauge.methods.weights import weights_of
from foldgauge.pipeline.variants import named_variant
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.records import Confidence, Estimate

_ELSEWHERE = "`foldgauge methods` lists them. One of your own needs --plugin."


def choose_methods(
    names: Iterable[str] | None = None,
    *,
    users: Mapping[str, Method] | None = None,
    repack: bool = False,
    no_confidence: bool = False,
) -> list[Method]:
    """Return the named methods, or all, each after those that it needs.

    With `repack`, each single-model method also runs on models with repacked side chains. With
    `no_confidence`, our own methods are not shown what the predictors say of their models.
    """
    users = users or {}
    chosen: dict[str, Method] = {}

    def add(name: str, waiting: Sequence[str]) -> str:
        method = find_method(name, users)
        if method.name in waiting:
            raise UsageError(f"Method {method.name} needs its own scores.")
        if method.name not in chosen:
            for need in method.needs if isinstance(method, PoolMethod) else ():
                add(need, [*waiting, method.name])
            chosen[method.name] = method
        return method.name

    named = [add(name, []) for name in ([*built_in_methods(), *users] if names is None else names)]
    if no_confidence:
        chosen |= {name: _blind(m) for name, m in chosen.items() if m.origin == "own"}
    if repack:
        chosen |= {m.name: m for m in map(_repacked, chosen.values()) if m}
    asked = users if names is None else set(named)
    return [chain_by_chain(m) if name in asked else m for name, m in chosen.items()]


def find_method(name: str, users: Mapping[str, Method]) -> Method:
    """Return the method, the variant or the `+repack` form that a name means, in any case."""
    known = {key.lower(): method for key, method in {**built_in_methods(), **users}.items()}
    typed = name.lower()
    if typed in known:
        return known[typed]
    if typed.endswith(REPACK):
        found: Method | None = _repacked(find_method(name[: -len(REPACK)], users))
    else:
        found = named_variant(name, lambda stem: find_method(stem, users))
    if found is None:
        close = difflib.get_close_matches(typed.removesuffix(REPACK), known, n=1)
        hint = f"Did you mean {close[0]}?" if close else _ELSEWHERE
        raise UsageError(f"There is no method {name!r}. {hint}")
    return found


def _score_blind(score: Callable[[Any], Any], subject: Model | Pool) -> Any:
    if isinstance(subject, Model):
        return score(replace(subject, confidence=Confidence(), memo={}))
    return score(replace(subject, confidences=[Confidence()] * len(subject.names), memo={}))


def _blind(method: Method) -> Method:
    """Return a method without confidence. It is a version of its own, so its scores are too."""
    score: Any = partial(_score_blind, method.score)
    recipe, mark = recipe_of(method), "-no-confidence"
    return replace(
        method,
        version=method.version + mark,
        recipe=replace(recipe, code=recipe.code + mark),
        needs_confidence=False,
        on_complexes=method.on_complexes and _blind(method.on_complexes),
        score=score,
    )


@shared
def _with_repacked_side_chains(model: Model) -> Model:
    from foldgauge.geometry.side_chains import repack

    return replace(model, structure=repack(model.structure), memo={})


def _score_repacked(method: SingleMethod, model: Model) -> Estimate:
    return method.score(_with_repacked_side_chains(model))


def _repacked(method: Method) -> SingleMethod | None:
    if not isinstance(method, SingleMethod) or method.judges == "complexes" or method.requires:
        return None
    if method.name.endswith(REPACK):
        return None
    recipe = recipe_of(method)
    return replace(
        method,
        name=method.name + REPACK,
        title=f"{method.title}, after repacking side chains",
        weights=(*method.weights, *weights_of("foldgauge.geometry.side_chains")),
        recipe=replace(recipe, family=recipe.family + REPACK, kinds={}),
        judges="chains",
        on_complexes=None,
        score=partial(_score_repacked, method),
    )
