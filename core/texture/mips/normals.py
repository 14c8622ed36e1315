"""Normal maps store each axis of a unit vector as (axis + 1) / 2."""

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import kernel
from .transfer import full_scale

SHORT = 0.98  # rounding to 8 bits alone leaves a unit vector longer than this


@kernel
def _normalize(texels: Array, full: float, longest: float) -> None:
    """Give each vector that is shorter than `longest` unit length. `texels` is (n, channels)."""
    rounding = 0.5 if full > 1 else 0.0
    for texel in texels:
        x, y = texel[0] * (2 / full) - 1, texel[1] * (2 / full) - 1
        z = texel[2] * (2 / full) - 1 + 1e-6  # opposite normals average to straight out
        length = np.sqrt(x * x + y * y + z * z + 1e-20)
        if length < longest:
            for channel, axis in enumerate((x, y, z)):
                texel[channel] = (axis / length + 1) * (full / 2) + rounding


def renormalized(linear: Array) -> Array:
    """Give averaged normals their length back, in place."""
    _normalize(linear.reshape(-1, linear.shape[2]), 1.0, np.inf)
    return linear


def renormalized_level(texels: Array, longest: float = np.inf) -> Array:
    """Return a copy in which the normals that are shorter than `longest` have unit length."""
    copy = texels.copy(order="C")
    _normalize(copy.reshape(-1, copy.shape[2]), float(full_scale(copy.dtype)), longest)
    return copy


def lengthened(texels: Array) -> Array:
    """Return a copy in which x and y alone give each normal's direction."""
    return renormalized_level(texels, SHORT)


def rebuilt_z(texels: Array) -> Array:
    """The blue that gives red and green unit length, ready to be cast to the texels' type."""
    full = full_scale(texels.dtype)
    x, y = (texels[..., channel] * np.float32(2 / full) - 1 for channel in (0, 1))
    blue = (np.sqrt(np.maximum(1 - x * x - y * y, 0)) + 1) * np.float32(full / 2)
    return blue if texels.dtype.kind == "f" else blue + 0.5


def with_rebuilt_z(texels: Array) -> Array:
    whole = texels.copy()
    whole[..., 2] = rebuilt_z(texels)
    return whole
