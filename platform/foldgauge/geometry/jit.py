"""How every kernel is compiled: once, kept on disk, and free of the GIL."""

import logging
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _CompilingNotice(event.Listener):  # type: ignore[misc]
    """Says why the first run is slow. A kernel that is loaded from disk raises no such event."""

    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].__module__.startswith("foldgauge."):
            self.said = True
            logging.getLogger("foldgauge").warning("Compiling kernels. Later runs reuse them.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompilingNotice())


def _compiled(function: _Function, **options: object) -> _Function:
    options = _OPTIONS | options
    try:
        return cast(_Function, numba.njit(**options)(function))
    except RuntimeError:  # numba can write neither beside the source nor in the home folder.
        if folder := _private_temporary_folder():
            numba.config.CACHE_DIR = folder
        return cast(_Function, numba.njit(**options | {"cache": bool(folder)})(function))


def _private_temporary_folder() -> str | None:
    """Return a folder for compiled kernels. They are code, so nobody else may write there."""
    with suppress(OSError, AttributeError):  # Windows has no getuid.
        folder = Path(tempfile.gettempdir(), f"foldgauge-kernels-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        if status.st_uid == os.getuid() and status.st_mode & 0o777 == 0o700:
            return str(folder) if os.access(folder, os.W_OK) else None
    return None


def kernel(function: _Function) -> _Function:
    """Compile `function` with strict floating point, so that NaN can mark a gap."""
    return _compiled(function)


def fast_kernel(function: _Function) -> _Function:
    """Compile `function` with sums free to be reordered, and so vectorised. NaN still works."""
    flags = {"reassoc", "contract", "arcp", "nsz"}
    return _compiled(function, fastmath=flags)


def inner_kernel(function: _Function) -> _Function:
    """Compile a kernel that allocates nothing, and so need not count references to arrays."""
    return _compiled(function, _nrt=False)


def inlined(function: _Function) -> _Function:
    """Compile a step of an `inner_kernel` into its caller. Python cannot call it."""
    return _compiled(function, _nrt=False, cache=False, no_cpython_wrapper=True, forceinline=True)


def also_in_kernels(function: _Function) -> _Function:
    """Leave a NumPy formula as it is for Python, and let kernels call it on numbers."""
    return cast(_Function, register_jitable(error_model="numpy")(function))
