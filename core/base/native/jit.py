"""The one compile policy. Kernels never allocate: their callers validate and pass the outputs in."""

import pickle
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from ..errors import explain
from ..output import write_bytes
from .cache import cache_root, complain, fingerprint, short_hash
from .deferral import NotCompiled, is_deferring

Function = TypeVar("Function", bound=Callable[..., Any])

# Fusing multiply and add is the only liberty taken; NaN and infinity keep their meaning.
_POLICY = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False, "no_cfunc_wrapper": True}


@cache
def machine() -> str:
    """Names the compiler and the processor that it compiles for."""
    return short_hash(numba.__version__, llvmlite.__version__, cpu_target.target_context.codegen().magic_tuple())


class _KernelCache(NullCache):
    """One file for each kernel and signature. A damaged or full cache costs a compile, never a failure.

    numba's own cache makes long paths, keeps an index that processes race for, and loads its whole compiler first.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__module__, function.__name__
        self._folder = fingerprint(Path(function.__code__.co_filename))

    def _path(self, signature: Any) -> Path:
        return cache_root() / self._folder / f"{short_hash(self._name, *map(str, signature), machine())}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return CompileResult._rebuild(context, *pickle.loads(self._path(signature).read_bytes()))
        except Exception:  # it is missing or damaged, and unpickling damaged bytes can raise anything
            if is_deferring():
                raise NotCompiled(*self._name, signature) from None
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            raise TypeError(f"{self._name} reads a large global array by its address. Pass it as an argument")
        try:
            write_bytes(self._path(signature), [serialize.dumps(compiled._reduce())])
        except OSError as error:
            complain(explain(error))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use. It runs without the GIL."""
    if function.__qualname__ != function.__name__:
        raise TypeError(f"{function.__qualname__} is cached by its name, so it must stand at the top of its module")
    compiled = numba.njit(nogil=True, **_POLICY)(function)
    compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Mark a step that kernels call; it is compiled into each of them."""
    return cast(Function, register_jitable(forceinline=True, no_cpython_wrapper=True, **_POLICY)(function))
