"""The one list of methods: the `METHOD` of every module in the folders of methods."""

import functools
import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import replace

from foldgauge.methods import combined, pairwise, single
from foldgauge.methods.base import Method
from foldgauge.methods.weights import weights_of

REPACK = "+repack"
"""Ends the name of a single-model method when it scores models with repacked side chains."""


@functools.cache
def built_in_methods() -> Mapping[str, Method]:
    """Return the methods that ship with foldgauge, in order of name."""
    modules = [
        f"{folder.__name__}.{module.name}"
        for folder in (single, pairwise, combined)
        for module in pkgutil.iter_modules(folder.__path__)
    ]
    found: list[Method] = [
        replace(importlib.import_module(module).METHOD, weights=weights_of(module))
        for module in modules
    ]
    return {method.name: method for method in sorted(found, key=lambda method: method.name)}
