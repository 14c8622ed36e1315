"""A chain in the form that the kernels read: linear RGBA, every level ringed by one wrapped texel.

With the ring, a bilinear tap is two loads of two neighbors each, under every wrap mode.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import kernel
from ...base.tasks import parallel, spans
from ..mips.chain import MipChain
from ..mips.transfer import STEPS, as_rgba, decode_table, to_linear

STRIP_TEXELS = 1 << 18


class Texels(NamedTuple):
    data: Array  # flat uint16 or float32
    starts: Array  # (levels,) int32: the first texel of each level, ring included
    width: int
    height: int
    unit: float  # turns a value of `data` into 0..1

    @property
    def nbytes(self) -> int:
        return self.data.nbytes


@cache
def _wide_table(dtype: Any, srgb: bool) -> Array:
    return np.asarray(np.rint(decode_table(dtype, 4, srgb) * STEPS), np.uint16)


@kernel
def _widen(level: Array, channel_count: int, table: Array, first_row: int, ringed: Array) -> None:
    """`level` has flat rows, and `ringed` one uint64 a texel."""
    channels = np.uint64(channel_count)
    green, blue = (np.uint64(1), np.uint64(2)) if channels > 2 else (np.uint64(0), np.uint64(0))
    color, alpha, has_alpha = table[0], table[3], channel_count % 2 == 0
    for y in range(level.shape[0]):
        source, target = level[y], ringed[first_row + y + 1, 1:]
        for x in range(np.uint64(ringed.shape[1] - 2)):
            at = x * channels
            word = np.uint64(color[source[at]]) | np.uint64(color[source[at + green]]) << np.uint64(16)
            opacity = alpha[source[at + channels - np.uint64(1)]] if has_alpha else STEPS
            target[x] = (
                word | np.uint64(color[source[at + blue]]) << np.uint64(32) | np.uint64(opacity) << np.uint64(48)
            )


def widen(chain: MipChain) -> Texels:
    is_float = chain.levels[0].dtype.kind == "f"
    shapes = [(level.shape[0] + 2, level.shape[1] + 2) for level in chain.levels]
    starts = np.cumsum([0] + [rows * columns for rows, columns in shapes])
    data = np.empty((starts[-1], 4), np.float32 if is_float else np.uint16)
    ringed = [data[starts[i] : starts[i + 1]].reshape(*shape, 4) for i, shape in enumerate(shapes)]

    def fill(strip: tuple[int, slice]) -> None:
        index, rows = strip
        stored = chain.levels[index][rows]
        if is_float:
            ringed[index][1:-1, 1:-1][rows] = as_rgba(to_linear(stored, chain.srgb))
        else:
            _widen(
                stored.reshape(len(stored), -1),
                chain.channels,
                _wide_table(stored.dtype, chain.srgb),
                rows.start,
                ringed[index].view(np.uint64).reshape(shapes[index]),
            )

    parallel(
        fill,
        [(i, rows) for i, (height, width) in enumerate(shapes) for rows in spans(height - 2, STRIP_TEXELS // width)],
    )
    for level in ringed:
        level[0], level[-1] = level[-2], level[1]
        level[:, 0], level[:, -1] = level[:, -2], level[:, 1]
    return Texels(data.ravel(), starts[:-1].astype(np.int32), chain.width, chain.height, 1.0 if is_float else 1 / STEPS)
