"""Turns our records into JSON and arrays, and back. Unlike a pickle, the result can name no code but a record's class.

Numbers and text stand for themselves. Everything else is a row in a table, `[kind, contents]`, and is referred to as
`[row]`. A row refers only to earlier ones, and what several records share is written once and stays shared.
"""

from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np

from ...base.arrays import Array

CORE = __name__.removesuffix(".audit.farm.records")
COLLECTIONS: dict[str, Any] = {each.__name__: each for each in (list, tuple, set, frozenset)}
Change = Callable[[Any], Any]  # is shown every value, and may put another in its place


def _field_names(kind: Any) -> Sequence[str]:
    if isinstance(kind, type) and kind.__module__.startswith(f"{CORE}."):
        if is_dataclass(kind):
            return [each.name for each in fields(kind)]
        if issubclass(kind, tuple):
            return kind._fields  # type: ignore[attr-defined]
    raise TypeError(f"{kind} is not one of our records")


class _Table:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.rows: list[Any] = []
        self.arrays: list[Array] = []
        self._written: dict[int, tuple[Any, Any]] = {}  # by id; each is held, so that no other takes that id

    def add(self, value: Any) -> Any:
        if id(value) in self._written:
            return self._written[id(value)][1]
        changed = self.change(value)
        if changed is None or type(changed) in (bool, int, float, str):
            return changed
        self.rows.append(self._row(changed))
        self._written[id(value)] = value, [len(self.rows) - 1]
        return self._written[id(value)][1]

    def _row(self, value: Any) -> tuple[str, Any]:
        kind = type(value)
        if isinstance(value, np.generic):
            return "scalar", (value.dtype.str, value.item())
        if isinstance(value, np.ndarray | bytes):
            self.arrays.append(np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value)
            return kind.__name__, len(self.arrays) - 1
        if isinstance(value, range):
            return "range", (value.start, value.stop, value.step)
        if isinstance(value, dict):
            return "dict", [(self.add(key), self.add(each)) for key, each in value.items()]
        if kind in COLLECTIONS.values():
            return kind.__name__, [self.add(each) for each in value]
        name = f"{kind.__module__.removeprefix(CORE)}.{kind.__name__}"
        return name, {field: self.add(getattr(value, field)) for field in _field_names(kind)}


def as_table(record: Any, change: Change) -> tuple[list[Any], list[Array]]:
    """The record is the last row."""
    table = _Table(change)
    table.add(record)
    return table.rows, table.arrays


def from_table(rows: Sequence[Any], array_at: Callable[[int], Array], change: Change) -> Any:
    made: list[Any] = []

    def value_of(entry: Any) -> Any:
        return made[entry[0]] if isinstance(entry, list) else change(entry)

    def make(kind: str, contents: Any) -> Any:
        if kind == "scalar":
            return np.dtype(contents[0]).type(contents[1])
        if kind in ("ndarray", "bytes"):
            return array_at(contents) if kind == "ndarray" else array_at(contents).tobytes()
        if kind == "range":
            return range(*contents)
        if kind == "dict":
            return {value_of(key): value_of(each) for key, each in contents}
        if kind in COLLECTIONS:
            return COLLECTIONS[kind](map(value_of, contents))
        module, _, name = kind.rpartition(".")
        record = getattr(import_module(f".{module.lstrip('.')}", CORE), name)
        return record(**{field: value_of(contents[field]) for field in _field_names(record)})

    for row in rows:
        made.append(change(make(*row)))
    return made[-1]
