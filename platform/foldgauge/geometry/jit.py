"""How every kernel is compiled: once, kept on disk, and free of the GIL."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _CompilingNotice(event.Listener):  # type: ignore[misc]
    """Says why the first run is slow. A kernel that is loaded from disk raises no such event."""

    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].__module__.startswith("foldgauge."):
            self.said = True
            logging.getLogger("foldgauge").warning("Compiling kernels. This happens only once.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompilingNotice())


def kernel(function: _Function) -> _Function:
    """Compile `function` with strict floating point, so that NaN can mark a gap."""
    return cast(_Function, numba.njit(**_OPTIONS)(function))


def fast_kernel(function: _Function) -> _Function:
    """Compile `function` with sums free to be reordered, and so vectorised. NaN still works."""
    flags = {"reassoc", "contract", "arcp", "nsz"}
    return cast(_Function, numba.njit(fastmath=flags, **_OPTIONS)(function))


def inner_kernel(function: _Function) -> _Function:
    """Compile a kernel that allocates nothing, and so need not count references to arrays."""
    return cast(_Function, numba.njit(_nrt=False, **_OPTIONS)(function))


def inlined(function: _Function) -> _Function:
    """Compile a step of an `inner_kernel` into its caller. Python cannot call it."""
    options = {**_OPTIONS, "cache": False, "no_cpython_wrapper": True, "forceinline": True}
    return cast(_Function, numba.njit(_nrt=False, **options)(function))
