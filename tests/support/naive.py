"""A slow, plain sampler written from the specifications, to hold the kernels to."""

import math

import numpy as np


def texel(level, x, y, sampler):
    index = []
    for i, size, wrap in (y, level.shape[0], sampler.wrap_v), (x, level.shape[1], sampler.wrap_u):
        if wrap == "border" and not 0 <= i < size:
            return np.zeros(level.shape[2])
        if wrap == "mirror":
            m = i % (2 * size) - size
            i = size - 1 - (m if m >= 0 else -1 - m)
        index.append(i % size if wrap == "repeat" else min(max(i, 0), size - 1))
    return level[tuple(index)].astype(float)


def nearest(level, u, v, sampler):
    return texel(level, math.floor(u * level.shape[1]), math.floor(v * level.shape[0]), sampler)


def bilinear(level, u, v, sampler):
    (x, a), (y, b) = divmod(u * level.shape[1] - 0.5, 1), divmod(v * level.shape[0] - 0.5, 1)
    corners = ((i, j, (a if i else 1 - a) * (b if j else 1 - b)) for i in (0, 1) for j in (0, 1))
    return sum(weight * texel(level, int(x) + i, int(y) + j, sampler) for i, j, weight in corners)


def textbook(levels, uv, ddx, ddy, sampler):
    """Return color and λ, as EXT_texture_filter_anisotropic has them."""
    size = levels[0].shape[1::-1]
    short, long = sorted([ddx, ddy], key=lambda step: np.hypot(*step * size))
    taps = 1
    if sampler.filter == "anisotropic":
        taps = min(math.ceil(np.hypot(*long * size) / np.hypot(*short * size)), sampler.max_anisotropy)
    lod = math.log2(np.hypot(*long * size) / taps) + sampler.bias
    if sampler.filter in ("nearest", "bilinear"):
        return (nearest if sampler.filter == "nearest" else bilinear)(levels[0], *uv, sampler), lod
    level = min(max(lod, sampler.min_lod), sampler.max_lod, len(levels) - 1)
    level = math.ceil(level + 0.5) - 1 if sampler.filter == "nearest-mip" else level
    spots = [uv + long * (i / (taps + 1) - 0.5) for i in range(1, taps + 1)]
    shares = [(k, 1 - abs(level - k)) for k in range(len(levels)) if abs(level - k) < 1]
    return sum(share * bilinear(levels[k], *spot, sampler) for k, share in shares for spot in spots) / taps, lod


def ewa(level, uv, ddx, ddy, sampler):
    """One level, by the implicit ellipse."""
    size = level.shape[1::-1]
    (ux, vx), (uy, vy) = ddx * size, ddy * size
    a, b, c = vx**2 + vy**2 + 1, -2 * (ux * vx + uy * vy), ux**2 + uy**2 + 1
    a, b, c = np.array([a, b, c]) / (a * c - b * b / 4)
    x, y = uv * size - 0.5
    total = weights = 0
    for j in range(int(y) - 12, int(y) + 13):
        for i in range(int(x) - 12, int(x) + 13):
            r2 = a * (i - x) ** 2 + b * (i - x) * (j - y) + c * (j - y) ** 2
            weight = max(math.exp(-2 * r2) - math.exp(-2), 0)
            total, weights = total + weight * texel(level, i, j, sampler), weights + weight
    return total / weights


def srgb_decoded(encoded):
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def srgb_encoded(linear):
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * np.abs(linear) ** (1 / 2.4) - 0.055)
