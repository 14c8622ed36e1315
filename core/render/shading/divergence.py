"""What goes wrong when a shader samples inside a branch that only some lanes of a quad take.

The shader here branches on diagonal stripes of the texture. A lane in the other branch has not computed
the coordinates, so its neighbors take their difference against whatever its register held: we use zero.
"""

import numpy as np

from ...base.arrays import Array
from ...texture.sampling.rows import DU_DX, DU_DY, Lookups, U
from ..raster.runs import Patch

STRIPES_PER_TEXTURE = 4


def _takes_branch(uv: Array) -> Array:
    return np.asarray(np.floor(uv.sum(axis=0) * STRIPES_PER_TEXTURE) % 2 == 0)


def diverged(lookups: Lookups, planes: Lookups, patch: Patch) -> Lookups:
    broken = lookups.copy()
    uv = lookups[U : U + 2]
    for first_row, position in zip((DU_DX, DU_DY), patch.pixels(), strict=True):
        axis = slice(first_row, first_row + 2)
        toward_partner = 1 - 2 * (position & 1)
        is_split = _takes_branch(uv + planes[axis] * toward_partner) != _takes_branch(uv)
        broken[axis][:] = np.where(is_split, -(uv % 1) * toward_partner, lookups[axis])
    return broken
