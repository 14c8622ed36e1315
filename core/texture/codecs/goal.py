"""Some blocks to encode, and how their error is measured, so that it counts as it will be seen.

Nobody sees a texel alone. The sampler blends it with its neighbors, and the eye blurs the result. Errors of opposite
sign side by side then cancel, while an error that a block's texels share stays whole. With e the texels' errors in
one channel, each scaled by the root of its texel's weight,

    error = Σ e(i)² + filtering · Σ closeness(i, j) · e(i) · e(j) = eᵀ Q e

where the second sum stands for the squared error of the blurred block. Q is positive definite, so it has a Cholesky
factor: Q = Lᵀ L with L triangular, and the error is |L e|². Row i of L takes only the texels up to i. So an encoder
can choose them in turn, each making up for those before it: error diffusion, with the coefficients that suit Q.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.simd import LANES
from .blocks import as_blocks, pick_blocks
from .line_fit import TEXELS

BLUR_TEXELS = 1.4  # the deviation of `closeness`: that of a bilinear tap and the eye together, applied twice
LEAST_WEIGHT = 1e-3  # what nobody reads still follows its source, as far as that costs the rest nothing


class Metric(NamedTuple):
    channels: Array  # (WIDE,) float32 weights
    coupling: Array  # (TEXELS, TEXELS) float32: Q
    diffusion: Array  # (TEXELS, TEXELS) float32: L


@lru_cache
def _metric(channels: tuple[float, ...], filtering: float) -> Metric:
    rows, columns = np.divmod(np.arange(TEXELS), 4)
    squared_distances = (rows[:, None] - rows) ** 2 + (columns[:, None] - columns) ** 2
    closeness = np.exp(-squared_distances / (2 * BLUR_TEXELS**2))
    closeness *= TEXELS / closeness.sum()  # so that an error common to all texels counts 1 + filtering times
    coupling = np.eye(TEXELS) + filtering * closeness
    diffusion = np.linalg.cholesky(coupling[::-1, ::-1]).T[::-1, ::-1]  # numpy's own factor is that of L Lᵀ
    weights = np.maximum(channels, LEAST_WEIGHT).repeat(LANES)
    return Metric(*(np.ascontiguousarray(each, np.float32) for each in (weights, coupling, diffusion)))


@dataclass(frozen=True, eq=False)
class Goal:
    rgba: Array  # contiguous uint8 in whole blocks
    texels: Array | None = None  # (H, W, 1) float32 weights
    channels: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    filtering: float = 0.0
    rate: float = 0.0  # the error that may be added to save one bit after zstd

    @property
    def count(self) -> int:
        return self.rgba.size // (4 * TEXELS)

    @property
    def is_plain(self) -> bool:
        """The error is the plain sum of squares, which is quicker to minimize."""
        return self.texels is None and min(self.channels) == 1 and not self.filtering

    @property
    def metric(self) -> Metric:
        return _metric(self.channels, self.filtering)

    @cached_property
    def roots(self) -> Array:
        """(TEXELS, padded blocks) float32: the root of each texel's weight."""
        roots = np.ones((TEXELS, simd.padded(self.count)), np.float32)
        if self.texels is not None:
            weights = as_blocks(self.texels).reshape(self.count, TEXELS).T
            np.sqrt(np.maximum(weights, LEAST_WEIGHT), out=roots[:, : self.count])
        return roots

    def picked(self, chosen: Array) -> "Goal":
        texels = None if self.texels is None else pick_blocks(self.texels, chosen)
        return replace(self, rgba=pick_blocks(self.rgba, chosen), texels=texels)

    def of_channel(self, channel: int) -> "Goal":
        """That channel alone, as red."""
        alone = np.zeros_like(self.rgba)
        alone[..., 0] = self.rgba[..., channel]
        return replace(self, rgba=alone, channels=Goal.channels)

    def errors_of(self, decoded: Array) -> Array:
        """Return (blocks,) float32 for RGBA that has been through a codec."""
        misses = as_blocks(decoded.astype(np.float32) - self.rgba).reshape(self.count, TEXELS, 4)
        if self.is_plain:
            return np.asarray(np.einsum("btc,btc->b", misses, misses))
        seen = self.metric.diffusion @ (misses * self.roots.T[: self.count, :, None])
        return np.asarray(np.einsum("btc,btc->bc", seen, seen) @ self.metric.channels[::LANES])
