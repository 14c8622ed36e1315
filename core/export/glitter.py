"""Bumps too small for a level to hold should widen the highlight. Averaged away, they leave a surface that glitters.

The more the unit normals under a texel differ, the shorter their mean, r. A von Mises-Fisher lobe with that mean has
the sharpness κ = (3r − r³) / (1 − r²), and its slopes vary by 1/κ along each axis. Variances add, and a microfacet
lobe's α² is twice its own, so α′² = α² + 2/κ, where α is roughness squared (Neubelt and Pettineo, 2013).
"""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.memo import remember
from ..scene.formula import IMAGE, NORMAL_STRENGTH, UNKNOWN, VERTEX_COLOR, Formula
from ..scene.material import Material, Use
from ..scene.slots import BLUE
from ..scene.texture import Texture
from ..texture.mips.resample import resample
from ..texture.mips.sizes import Size
from ..texture.mips.transfer import from_linear, to_linear
from .usage import usage_of

PROBES = np.linspace(0, 1, 5)


class Bumps(NamedTuple):
    """The normal map that lies on a roughness map, and how their material reads the two."""

    normals: Texture
    strength: float
    channels: tuple[int, ...]  # of the roughness map
    roughness_at: tuple[float, float]  # where those channels are 0, and 1


def _roughness_at(formula: Formula, node: int) -> tuple[float, float] | None:
    """None unless roughness is a sloping line in this image, and depends on nothing else."""
    results = formula.shaded("roughness")
    nodes = {each for each, _ in formula.details_behind(results, IMAGE)}
    if nodes != {node} or formula.details_behind(results, UNKNOWN) or formula.details_behind(results, VERTEX_COLOR):
        return None
    (values,) = formula.evaluate(results, lambda _: PROBES)
    low, high = float(values[0]), float(values[-1])
    is_line = np.allclose(values, low + (high - low) * PROBES, atol=1e-3)
    return (low, high) if is_line and low != high else None


def bumps_of(material: Material, use: Use) -> Bumps | None:
    if "roughness" not in use.slots:
        return None
    formula, slots = material.formula, usage_of(material, use).slots
    channels = tuple(channel for channel, fed in enumerate(slots) if "roughness" in fed)
    if not channels or any(slots[channel] != {"roughness"} for channel in channels) or not use.is_measurable:
        return None
    maps = [each for each in material.uses if "normal" in each.slots and each.texture.tile == use.texture.tile]
    if len(maps) != 1 or not maps[0].is_measurable or not usage_of(material, maps[0]).is_normal:
        return None
    roughness_at = _roughness_at(formula, use.node)
    if roughness_at is None or (maps[0].coordinates, maps[0].wraps) != (use.coordinates, use.wraps):
        return None
    strengths = formula.evaluate(formula.shaded(NORMAL_STRENGTH), lambda _: 1.0)
    return Bumps(maps[0].texture, float(strengths[0]) if strengths else 1.0, channels, roughness_at)


def _unit_normals(texels: Array, strength: float) -> Array:
    """From x and y alone, since blue may hold something else."""
    slopes = to_linear(texels, srgb=False)[..., [0, min(1, texels.shape[2] - 1)]] * 2 - 1
    z = np.sqrt(np.maximum(1 - np.sum(slopes**2, axis=2, keepdims=True), 0))
    normals = np.concatenate([slopes * strength, 1 + (z - 1) * min(strength, 1)], axis=2)
    return np.asarray(normals / np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-6), np.float32)


def _mean_normals(bumps: Bumps, size: Size) -> Array:
    """Return (H, W, 3) float32. Small levels are made from larger ones, so the map is read only once."""

    def make() -> Array:
        means, doubled = np.empty((size[1], size[0], 3), np.float32), (2 * size[0], 2 * size[1])
        if doubled[0] < bumps.normals.width and doubled[1] < bumps.normals.height:
            resample(_mean_normals(bumps, doubled), means, np.asarray, np.asarray)
        else:
            texels = bumps.normals.chain().levels[0]
            resample(texels, means, lambda rows: _unit_normals(rows, bumps.strength), np.asarray)
        return means

    return remember(("mean normals", bumps.normals, bumps.strength, size), make)


def roughen(level: Array, bumps: Bumps) -> None:
    """Add what the normal map loses at this level's size, in place."""
    height, width, count = level.shape
    channels = list(bumps.channels)
    if count <= BLUE:  # one gray value stands for three channels, and the others may feed something else
        channels = list({count - 1 if channel > BLUE else 0 for channel in channels})
    if width >= bumps.normals.width and height >= bumps.normals.height:
        return
    length = np.linalg.norm(_mean_normals(bumps, (width, height)), axis=2, keepdims=True).clip(1e-3, 1)
    variance = (1 - length**2) / (3 * length - length**3)
    low, high = bumps.roughness_at
    roughness = low + (high - low) * to_linear(level[..., channels], srgb=False)
    widened = np.minimum(roughness**4 + 2 * variance, 1) ** 0.25
    level[..., channels] = from_linear(((widened - low) / (high - low)).clip(0, 1), level.dtype, srgb=False)
