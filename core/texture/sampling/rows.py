"""The layout of a batch of samples: float32 rows, one column a sample, padded to whole vectors."""

from dataclasses import dataclass

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import inline
from ...base.native.simd import LANES, aligned, padded, repeat, store

# Two machine vectors at a time, so that the long chains of arithmetic have something to overlap with.
BLOCK = 2 * LANES

U, V, DU_DX, DV_DX, DU_DY, DV_DY = range(6)
BASIC_ROWS = 6
# The plane of the pixel's triangle, for rays: the relative slope of 1/w, and nearness with its slope.
Q_DX, Q_DY, NEARNESS, NEARNESS_DX, NEARNESS_DY, UV_PER_UNIT = range(6, 12)
PLANE_ROWS = 12


@inline
def end_lookups(rows: Array, count: int) -> None:
    """Clear the last block's spare lanes, lest they ask for more taps than its pixels do."""
    for row in range(len(rows)):
        store(rows, row * rows.shape[1] + count, repeat(np.float32(0), BLOCK))


@dataclass(frozen=True, eq=False)
class Lookups:
    """Where a batch of pixels reads a texture, in UV units. Screen y runs down."""

    rows: Array
    count: int

    @classmethod
    def empty(cls, count: int, row_count: int = BASIC_ROWS) -> "Lookups":
        rows = aligned((row_count, padded(count)), np.float32)
        rows[:, count : count + BLOCK] = 0
        return cls(rows, count)

    def __getitem__(self, row: int | slice) -> Array:
        return self.rows[row, : self.count]

    def copy(self) -> "Lookups":
        return Lookups(self.rows.copy(), self.count)

    def take(self, columns: Array) -> "Lookups":
        taken = Lookups.empty(len(columns), len(self.rows))
        taken.rows[:, : taken.count] = self.rows[:, columns]
        return taken
