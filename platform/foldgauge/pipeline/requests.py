"""From the options of a run to its methods."""

from dataclasses import replace
from functools import partial

from foldgauge.methods.base import Method
from foldgauge.methods.recipe import recipe_of
from foldgauge.options import Scoring
from foldgauge.pipeline.choosing import choose_methods, find_method
from foldgauge.pipeline.plugins.loading import installed_plugins, load_plugins
from foldgauge.pipeline.variants import read_grid, refuse_unset, sweep
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.versions import names_a_version


def methods_of(scoring: Scoring) -> list[Method]:
    """Return the methods to run. A plug-in runs unless `methods` names variants of it instead."""
    given = load_plugins(scoring.plugins, scoring.plugin_timeout)
    users = installed_plugins(scoring.plugin_timeout) | given
    named = [find_method(n, users) for n in scoring.methods or () if not names_a_version(n)]
    varied = {recipe_of(method).family for method in named}
    plugins = [m for m in given.values() if m.name not in varied]
    plugins += [m for m in named if m.origin == "user"]
    built_in = [m for m in named if m.origin != "user"]
    if scoring.trained_on:
        if not plugins:
            raise UsageError("--trained-on describes your own method. Name it with --plugin.")
        plugins = [_also_trained_on(method, scoring) for method in plugins]

    asked: dict[str, Method] = {}
    for method in sweep(plugins, built_in, read_grid(scoring.params)):
        refuse_unset(method)
        if asked.setdefault(method.name, method).version != method.version:
            raise UsageError(f"Two methods are called {method.name}. Rename one.")
    choose = partial(choose_methods, repack=scoring.repack, no_confidence=scoring.no_confidence)
    if scoring.methods is None:
        swept = {name: method for name, method in users.items() if name not in given} | asked
        return choose(users=swept)
    return choose(asked, users=users | asked)


def _also_trained_on(method: Method, scoring: Scoring) -> Method:
    assert not callable(method.trained_on)
    return replace(method, trained_on=[*(method.trained_on or ()), *(scoring.trained_on or ())])
