"""Orders shapes so that those on one shelf are alike, by halving every group along its longest axis again and again."""

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import kernel
from ....base.native.simd import load
from .palette import TEXELS, filled, single, total
from .search import WIDTH

POWER_ITERATIONS = 3
FIELD_BITS = 16  # a sort key is a shape's group, then its place along the axis, then its index
INDEX_MASK = (1 << FIELD_BITS) - 1
PLACE_SCALE = 1 << FIELD_BITS - 3  # shapes have unit length, so places run from −2 to 2


@kernel
def _rank_along_axes(shapes: Array, bounds: Array, keys: Array) -> None:
    """Find each group's principal axis by power iteration, and rewrite its keys to sort along that."""
    for group in range(len(bounds) - 1):
        members, mean = keys[bounds[group] : bounds[group + 1]], filled(0)
        for key in members:
            mean += load(shapes, (key & INDEX_MASK) * TEXELS, TEXELS)
        mean /= len(members)
        axis = load(shapes, (members[0] & INDEX_MASK) * TEXELS, TEXELS) - mean
        for _ in range(POWER_ITERATIONS):
            pulled = filled(0)
            for key in members:
                offset = load(shapes, (key & INDEX_MASK) * TEXELS, TEXELS) - mean
                pulled += offset * total(offset * axis)
            axis = pulled / max(np.sqrt(total(pulled * pulled)), single(1e-6))
        for member in range(len(members)):
            index = members[member] & INDEX_MASK
            place = int((total((load(shapes, index * TEXELS, TEXELS) - mean) * axis) + 4) * PLACE_SCALE)
            members[member] = (group << FIELD_BITS | place) << FIELD_BITS | index


def similar_together(shapes: Array) -> Array:
    """`shapes` is (whole shelves, 16) float32. Returns their indices."""
    keys, bounds = np.arange(len(shapes), dtype=np.int64), np.array([0, len(shapes)], np.int64)
    while (sizes := np.diff(bounds)).max() > WIDTH:
        _rank_along_axes(shapes, bounds, keys)
        keys.sort()
        bounds = np.union1d(bounds, bounds[:-1] + sizes // (2 * WIDTH) * WIDTH)
    return keys & INDEX_MASK
