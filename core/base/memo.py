"""One bounded cache for everything large that can be made again: pixels, chains and their wide forms."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, TypeVar

from .memory import available_bytes

Value = TypeVar("Value")
SHARE = 0.4  # of the memory that is free at first use; the rest is for the work in hand, and for Blender
SMALLEST_BUDGET, LARGEST_BUDGET = 10**8, 16 * 10**9

_lock = threading.Lock()
_kept: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()  # each with its bytes, the longest unused first
_in_making: dict[Hashable, threading.Lock] = {}
_held_bytes = 0
_chosen_budget = 0


def set_budget(count: int) -> None:
    """Zero sizes the cache by the memory that is free."""
    global _chosen_budget
    _chosen_budget = count


@cache
def _usual_budget() -> int:
    return min(max(int(SHARE * available_bytes()), SMALLEST_BUDGET), LARGEST_BUDGET)


def budget_bytes() -> int:
    return _chosen_budget or _usual_budget()


def _drop(key: Hashable) -> None:
    global _held_bytes
    _held_bytes -= _kept.pop(key)[1]
    _in_making.pop(key, None)


def remember(key: Hashable, make: Callable[[], Value]) -> Value:
    """Return the value kept under `key`, or make it once however many threads ask. It needs `nbytes`."""
    global _held_bytes
    with _lock:
        making = _in_making.setdefault(key, threading.Lock())
    with making:
        with _lock:
            if key in _kept:
                _kept.move_to_end(key)
                kept: Value = _kept[key][0]
                return kept
        value: Any = make()
        with _lock:
            if key in _kept:
                _drop(key)
            _kept[key] = value, value.nbytes
            _held_bytes += value.nbytes
            while _held_bytes > budget_bytes() and len(_kept) > 1:
                _drop(next(iter(_kept)))
        return value


def recall(key: Hashable) -> Any:
    """The value kept under `key`, or None."""
    return _kept.get(key, (None,))[0]


def forget_all() -> None:
    with _lock:
        for key in list(_kept):
            _drop(key)
        _in_making.clear()
