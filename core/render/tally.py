"""Running figures of a quantity over many patches."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array


class Tally(NamedTuple):
    pixels: int = 0
    total: float = 0.0
    low: float = np.inf
    high: float = -np.inf

    @classmethod
    def of(cls, values: Array) -> "Tally":
        """Count the values that are numbers."""
        total = float(values.sum(dtype=np.float64))
        if not np.isfinite(total):
            return cls.of(values[np.isfinite(values)])
        return cls(len(values), total, float(values.min(initial=np.inf)), float(values.max(initial=-np.inf)))

    @classmethod
    def joined(cls, tallies: Iterable["Tally"]) -> "Tally":
        pixels, totals, lows, highs = zip(cls(), *tallies, strict=True)
        return cls(sum(pixels), math.fsum(totals), min(lows), max(highs))

    @property
    def mean(self) -> float:
        return self.total / max(self.pixels, 1)

    def as_json(self) -> dict[str, float | None]:
        figures = {"mean": self.mean, "min": self.low, "max": self.high}
        return {"pixels": self.pixels} | {name: value if self.pixels else None for name, value in figures.items()}
