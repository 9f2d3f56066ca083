"""The one list of methods: every module of this package that defines `METHOD`."""

import functools
import importlib
import pkgutil
from collections.abc import Mapping

from foldgauge import methods
from foldgauge.methods.base import Method


@functools.cache
def built_in_methods() -> Mapping[str, Method]:
    """Return the methods that ship with foldgauge, by name."""
    modules = (
        importlib.import_module(f"{methods.__name__}.{module.name}")
        for module in pkgutil.iter_modules(methods.__path__)
    )
    return {module.METHOD.name: module.METHOD for module in modules if hasattr(module, "METHOD")}
