"""The one list of methods: the `METHOD` of every module in the folders of methods."""

import functools
import importlib
import pkgutil
from collections.abc import Mapping

from foldgauge.methods import combined, pairwise, single
from foldgauge.methods.base import Method


@functools.cache
def built_in_methods() -> Mapping[str, Method]:
    """Return the methods that ship with foldgauge, in order of name."""
    found: list[Method] = [
        importlib.import_module(f"{folder.__name__}.{module.name}").METHOD
        for folder in (single, pairwise, combined)
        for module in pkgutil.iter_modules(folder.__path__)
    ]
    return {method.name: method for method in sorted(found, key=lambda method: method.name)}
