"""The log in which a kernel notes its taps: row 0 holds their number, the others (u, v, level, weight)."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import inline

MAX_TAPS = 16384
NO_TAPS = np.zeros((0, 4), np.float64)


class Tap(NamedTuple):
    """One read of a level, in UV units: bilinear around this point, or one texel for nearest and EWA."""

    u: float
    v: float
    level: int
    weight: float


def new_log() -> Array:
    return np.zeros((MAX_TAPS + 1, 4), np.float64)


@inline
def noted_count(log: Array) -> int:
    return int(log[0, 0]) if len(log) else 0


@inline
def scale_weights(log: Array, skipped: int, factor: float) -> None:
    """Scale the weights of all taps but the first `skipped`."""
    for row in range(skipped + 1, noted_count(log) + 1):
        log[row, 3] *= factor


@inline
def note_tap(log: Array, u: float, v: float, level: int, weight: float) -> None:
    row = int(log[0, 0]) + 1
    if weight > 0 and row < len(log):
        log[0, 0] = row
        log[row, 0], log[row, 1], log[row, 2], log[row, 3] = u, v, level, weight


def read_log(log: Array) -> list[Tap]:
    """Taps on one spot of one level count as one."""
    weights: dict[tuple[float, float, int], float] = {}
    for u, v, level, weight in log[1 : int(log[0, 0]) + 1].tolist():
        weights[u, v, int(level)] = weights.get((u, v, int(level)), 0) + weight
    return [Tap(*spot, weight) for spot, weight in weights.items()]
