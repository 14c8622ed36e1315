"""Writes a Formula with ordinary arithmetic: `1 - image[GREEN]` appends two steps."""

from dataclasses import dataclass
from typing import Any

from .formula import ARITHMETIC, CONSTANT, CURVE, Step, apply

# The second input with which an operation gives its first one back.
NEUTRAL = {"add": 0.0, "subtract": 0.0, "multiply": 1.0, "divide": 1.0, "power": 1.0}


class Steps:
    """The steps so far. Each is listed once, and arithmetic on constants is done at once."""

    def __init__(self) -> None:
        self.listed: list[Step] = []
        self._places: dict[Step, int] = {}

    def term(self, value: "Term | float") -> "Term":
        return value if isinstance(value, Term) else self.add(CONSTANT, detail=float(value))

    def add(self, operation: str, *inputs: "Term | float", detail: Any = None) -> "Term":
        terms = [self.term(each) for each in inputs]
        step = Step(operation, tuple(term.index for term in terms), detail)
        constants = [term.constant for term in terms]
        if (operation in ARITHMETIC or operation == CURVE) and None not in constants:
            return self.term(float(apply(step, constants)))
        # Multiplying by 0 is kept: the image is still part of the material, and the factor may be animated.
        if operation in NEUTRAL and constants[1] == NEUTRAL[operation]:
            return terms[0]
        if step not in self._places:
            self._places[step] = len(self.listed)
            self.listed.append(step)
        return Term(self, self._places[step])


@dataclass(frozen=True)
class Term:
    steps: Steps
    index: int

    @property
    def constant(self) -> float | None:
        step = self.steps.listed[self.index]
        return step.detail if step.operation == CONSTANT else None

    def then(self, operation: str, *others: "Term | float", detail: Any = None) -> "Term":
        return self.steps.add(operation, self, *others, detail=detail)

    def clamped(self, low: "Term | float" = 0.0, high: "Term | float" = 1.0) -> "Term":
        return self.then("maximum", low).then("minimum", high)

    def __add__(self, other: "Term | float") -> "Term":
        return self.then("add", other)

    def __sub__(self, other: "Term | float") -> "Term":
        return self.then("subtract", other)

    def __rsub__(self, other: float) -> "Term":
        return self.steps.add("subtract", other, self)

    def __mul__(self, other: "Term | float") -> "Term":
        if self.constant == 1:
            return self.steps.term(other)
        return self.then("multiply", other)

    def __truediv__(self, other: "Term | float") -> "Term":
        return self.then("divide", other)
