"""One bounded cache for everything large that can be made again: pixels, chains and their wide forms."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")
BUDGET_BYTES = 6 * 10**9

_lock = threading.Lock()
_kept: OrderedDict[Hashable, Any] = OrderedDict()
_in_making: dict[Hashable, threading.Lock] = {}


def remember(key: Hashable, make: Callable[[], Value]) -> Value:
    """Return the value kept under `key`, or make it once however many threads ask. It needs `nbytes`."""
    with _lock:
        making = _in_making.setdefault(key, threading.Lock())
    with making:
        with _lock:
            if key in _kept:
                _kept.move_to_end(key)
                kept: Value = _kept[key]
                return kept
        value = make()
        with _lock:
            _kept[key] = value
            held = sum(each.nbytes for each in _kept.values())
            while held > BUDGET_BYTES and len(_kept) > 1:
                oldest, dropped = _kept.popitem(last=False)
                _in_making.pop(oldest, None)
                held -= dropped.nbytes
        return value


def recall(key: Hashable) -> Any:
    """The value kept under `key`, or None."""
    return _kept.get(key)


def forget(key: Hashable) -> None:
    with _lock:
        _kept.pop(key, None)


def forget_all() -> None:
    with _lock:
        _kept.clear()
        _in_making.clear()
