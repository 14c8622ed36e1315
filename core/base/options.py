"""Describes a setting once, so that the API, the command line and Blender's panels all agree on it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from .errors import InputError

Choices = Mapping[str, tuple[str, str]]  # value: (label, description)


@dataclass(frozen=True)
class Option:
    default: Any
    label: str
    description: str
    choices: Choices | None = None
    low: float = 0
    high: float = 0

    def check(self, name: str, value: Any) -> None:
        if self.choices is not None:
            valid = isinstance(value, str) and value in self.choices
            wanted = f"one of {', '.join(self.choices)}"
        elif isinstance(self.default, bool):
            valid, wanted = isinstance(value, bool), "true or false"
        elif isinstance(self.default, str):
            valid, wanted = isinstance(value, str), "text"
        else:
            whole = isinstance(self.default, int)
            number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
            valid = number and self.low <= value <= self.high
            wanted = f"a {'whole ' if whole else ''}number from {self.low:g} to {self.high:g}"
        if not valid:
            raise InputError(f"{name} cannot be {value!r}. Use {wanted}")


def option(
    default: Any, label: str, description: str, choices: Choices | None = None, low: float = 0, high: float = 0
) -> Any:
    return field(default=default, metadata={"option": Option(default, label, description, choices, low, high)})


@dataclass(frozen=True)
class Settings:
    """A frozen record whose `option` fields are checked when it is made."""

    def __post_init__(self) -> None:
        for name, described in self.options():
            described.check(name, getattr(self, name))

    @classmethod
    def options(cls) -> Iterator[tuple[str, Option]]:
        return ((each.name, each.metadata["option"]) for each in fields(cls) if "option" in each.metadata)
