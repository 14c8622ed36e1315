"""Lets a caller that must not stall, such as a window, have its kernels compiled by another process."""

import importlib
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_is_deferring = False


class NotCompiled(Exception):
    """A kernel was called that is not in the cache. Once `compile_request` has run, the work can start again."""

    def __init__(self, module: str, name: str, signature: Any) -> None:
        super().__init__(f"{module}.{name}{signature}")
        self.request = pickle.dumps((module, name, signature))


def compile_request(request: bytes) -> None:
    module, name, signature = pickle.loads(request)
    getattr(importlib.import_module(module), name).compile(signature)


def is_deferring() -> bool:
    return _is_deferring


@contextmanager
def deferring_compiles() -> Iterator[None]:
    """Within this block, on all threads, a kernel raises NotCompiled instead of compiling."""
    global _is_deferring
    before, _is_deferring = _is_deferring, True
    try:
        yield
    finally:
        _is_deferring = before
