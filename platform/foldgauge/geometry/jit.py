"""How every kernel is compiled: once, kept on disk, and free of the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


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
