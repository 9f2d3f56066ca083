"""The one list of methods: the `METHOD` of every module in the folders of methods."""

import functools
import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import replace

from foldgauge.methods import combined, complexes, pairwise, single
from foldgauge.methods.base import Method
from foldgauge.methods.weights import weights_of

REPACK = "+repack"
"""Ends the name of a single-model method when it scores models with repacked side chains."""


@functools.cache
def built_in_methods() -> Mapping[str, Method]:
    """Return the methods that ship with foldgauge, in order of name.

    A method for complexes that has the name of one for chains becomes that one's `on_complexes`.
    """
    methods: dict[str, Method] = {}
    for folder in (single, pairwise, combined, complexes):
        for found in pkgutil.iter_modules(folder.__path__):
            module = f"{folder.__name__}.{found.name}"
            method = replace(importlib.import_module(module).METHOD, weights=weights_of(module))
            if method.name in methods:
                method = replace(methods[method.name], judges="both", on_complexes=method)
            methods[method.name] = method
    return dict(sorted(methods.items()))
