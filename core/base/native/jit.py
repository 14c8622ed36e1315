"""The one compile policy. Kernels never allocate: their callers validate and pass the outputs in."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from .cache import cache_root, fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

# Fusing multiply and add is the only liberty taken; NaN and infinity keep their meaning.
_POLICY = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False, "no_cfunc_wrapper": True}


class _ForgivingCache(FunctionCache):
    """A damaged or full cache costs a compile, never a failure."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, data)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use. It runs without the GIL."""
    compiled = numba.njit(nogil=True, **_POLICY)(function)
    module = Path(function.__code__.co_filename)
    # The setting belongs to the whole process, which other add-ons share.
    theirs = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_root() / f"{module.stem}-{fingerprint(module)}")
    try:
        compiled._cache = _ForgivingCache(function)
    finally:
        numba.config.CACHE_DIR = theirs
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Mark a step that kernels call; it is compiled into each of them."""
    return cast(Function, register_jitable(forceinline=True, no_cpython_wrapper=True, **_POLICY)(function))
