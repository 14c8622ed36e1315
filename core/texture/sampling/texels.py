"""A chain in the form that the kernels read: linear RGBA, every level ringed by one wrapped texel.

With the ring, a bilinear tap is two loads of two neighbors each, under every wrap mode. As on a GPU, sRGB is decoded
before filtering. Integer texels become 16 bits a channel, which keeps the darkest sRGB codes apart.
"""

from collections.abc import Hashable, Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import kernel
from ...base.tasks import parallel, spans
from ..mips.chain import MipChain
from ..mips.transfer import STEPS, as_rgba, decode_table, to_linear

RING = 2  # the texels that the ring adds to a row or a column
STRIP_TEXELS = 1 << 18  # one thread's share at a time
_serials = count()


class Texels(NamedTuple):
    data: Array  # flat uint16 or float32
    starts: Array  # (levels,) int32: the first texel of each level, ring included
    width: int
    height: int
    unit: float  # turns a value of `data` into 0..1
    serial: int  # stands for `data` in cache keys
    first_level: int = 0  # the levels before it are missing, and it is read in their place

    @property
    def nbytes(self) -> int:
        return self.data.nbytes

    @property
    def layout(self) -> Hashable:
        """Equal for textures whose texels lie in the same places, and are of one type."""
        return self.width, self.height, self.first_level, len(self.starts), self.unit


@cache
def _wide_table(dtype: Any, srgb: bool) -> Array:
    """Return (4, codes): each channel's linear 16-bit value by stored code."""
    return np.asarray(np.rint(decode_table(dtype, 4, srgb) * STEPS), np.uint16)


@kernel
def _widen(level: Array, channel_count: int, table: Array, first_row: int, ringed: Array) -> None:
    """`level` has flat rows, and `ringed` one uint64 a texel. Unsigned indices spare numba's test for negative ones."""
    channels = np.uint64(channel_count)
    green = blue = np.uint64(0)  # gray has one value for all three
    if channels > 2:
        green, blue = np.uint64(1), np.uint64(2)
    has_alpha = channel_count % 2 == 0
    color, alpha = table[0], table[3]
    for y in range(level.shape[0]):
        source, target = level[y], ringed[first_row + y + 1, 1:]
        for x in range(np.uint64(ringed.shape[1] - RING)):
            at = x * channels
            word = np.uint64(color[source[at]])
            word |= np.uint64(color[source[at + green]]) << np.uint64(16)
            opacity = alpha[source[at + channels - np.uint64(1)]] if has_alpha else STEPS
            word |= np.uint64(color[source[at + blue]]) << np.uint64(32)
            target[x] = word | (np.uint64(opacity) << np.uint64(48))


def widen(chain: MipChain) -> Texels:
    is_float = chain.levels[0].dtype.kind == "f"
    shapes = [(level.shape[0] + RING, level.shape[1] + RING) for level in chain.levels]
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

    strips = [
        (i, rows) for i, (height, width) in enumerate(shapes) for rows in spans(height - RING, STRIP_TEXELS // width)
    ]
    parallel(fill, strips)
    for level in ringed:  # the ring holds the opposite edge, which only a repeating texture reads
        level[0], level[-1] = level[-2], level[1]
        level[:, 0], level[:, -1] = level[:, -2], level[:, 1]
    return Texels(
        data.ravel(),
        starts[:-1].astype(np.int32),
        chain.width,
        chain.height,
        1.0 if is_float else 1 / STEPS,
        next(_serials),
    )


def widen_from(first: int, levels: Sequence[Array], srgb: bool, size: tuple[int, int]) -> Texels:
    """For a texture of this size whose finest levels nobody reads: `levels` start at level `first`."""
    texels = widen(MipChain(tuple(np.require(level, requirements=["C", "W"]) for level in levels), srgb))
    starts = np.concatenate([np.zeros(first, np.int32), texels.starts])
    return texels._replace(starts=starts, width=size[0], height=size[1], first_level=first)
