"""Separable resizing of linear float32 images, a strip of rows at a time so that memory stays small.

A new texel is a weighted sum of the old ones around its center, first down the columns and then along the row. The
box filter weighs each by how much of it the new texel covers. The bilinear one does the same for the tent that a GPU
draws around each old texel. The others use the ideal low-pass filter, sinc, faded out by a window: Lanczos's is a
wider sinc, and Kaiser's a Bessel function.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import kernel
from ...base.tasks import parallel, spans

STRIP_TEXELS = 1 << 17
SINC_RADIUS = 3  # in the larger texels, old or new; as in Lanczos-3
KAISER_BETA = 4.0  # a higher one rings less and blurs more
ROUNDING = 1e-9  # a filter that ends on a texel's edge does not take that texel
BILINEAR = "bilinear"
TEXEL = 4  # values that are moved for a texel; with fewer channels, the next texel overwrites the rest


class Taps(NamedTuple):
    """Along one axis. Both are (new texels, taps)."""

    indices: Array  # of old texels
    weights: Array  # which sum to 1 for each new texel

    def of(self, some: slice | Array) -> "Taps":
        return Taps(self.indices[some], self.weights[some])


def wrapped(indices: Array, count: int, wrap: str) -> Array:
    if wrap == "repeat":
        return np.asarray(indices % count)
    if wrap == "mirror":
        indices = indices % (2 * count)
        return np.asarray(np.minimum(indices, 2 * count - 1 - indices))
    return np.asarray(np.clip(indices, 0, count - 1))


def _under_tent(offset: Array) -> Array:
    """The area of a tent of radius 1 that lies to the left of `offset`, less a half."""
    offset = np.clip(offset, -1, 1)
    return np.asarray(offset - offset * np.abs(offset) / 2)


@lru_cache(maxsize=1024)
def axis_taps(source: int, target: int, filter_name: str, wrap: str) -> Taps:
    scale = source / target
    is_box = filter_name == "box" or source == target
    half = max(scale, 1) / 2
    reach = half if is_box else 2 * half * SINC_RADIUS
    if filter_name == BILINEAR:
        reach = (scale + 1) / 2
    centers = (np.arange(target)[:, None] + 0.5) * scale
    first = np.floor(centers - reach + ROUNDING)
    indices = first + np.arange(int((np.ceil(centers + reach - ROUNDING) - first).max()))
    offsets = indices + 0.5 - centers
    if filter_name == BILINEAR:
        weights = _under_tent(offsets + scale / 2) - _under_tent(offsets - scale / 2)
    elif is_box:
        weights = np.maximum(np.minimum(offsets + 0.5, half) - np.maximum(offsets - 0.5, -half), 0)
    else:
        along = np.clip(offsets / reach, -1, 1)
        window = np.sinc(along) if filter_name == "lanczos" else np.i0(KAISER_BETA * np.sqrt(1 - along**2))
        weights = np.sinc(along * SINC_RADIUS) * window
    weights /= weights.sum(axis=1, keepdims=True)
    return Taps(wrapped(indices, source, wrap).astype(np.uint32), weights.astype(np.float32))


@kernel
def _filter_strip(source: Array, channels: int, down: Taps, across: Taps, line: Array, out: Array) -> None:
    """`source` is (rows, width * channels). The scratch `line` and the flat `out` have a TEXEL to spare."""
    width = len(across.indices)
    for y in range(len(down.indices)):
        line[:] = 0
        for tap in range(down.indices.shape[1]):
            row, weight = source[down.indices[y, tap]], down.weights[y, tap]
            for index in range(len(row)):
                line[index] += row[index] * weight
        for x in range(width):
            total = simd.repeat(np.float32(0), TEXEL)
            for tap in range(across.indices.shape[1]):
                total += simd.load(line, across.indices[x, tap] * channels, TEXEL) * across.weights[x, tap]
            simd.store(out, (y * width + x) * channels, total)


def filtered(source: Array, down: Taps, across: Taps, decode: Callable[[Array], Array]) -> Array:
    """Return (rows, columns, channels) float32. The rows that are needed go through `decode` first."""
    needed, local = np.unique(down.indices, return_inverse=True)
    linear = decode(source[needed])
    shape = len(down.indices), len(across.indices), linear.shape[2]
    rows, down = linear.reshape(len(needed), -1), Taps(local.reshape(shape[0], -1).astype(np.uint32), down.weights)
    line, out = np.empty(rows.shape[1] + TEXEL, np.float32), np.empty(np.prod(shape) + TEXEL, np.float32)
    _filter_strip(rows, shape[2], down, across, line, out)
    return out[:-TEXEL].reshape(shape)


def resample(
    source: Array,
    target: Array,
    decode: Callable[[Array], Array],
    encode: Callable[[Array], Array],
    filter_name: str = "box",
    wraps: tuple[str, str] = ("clamp", "clamp"),
) -> None:
    """Fill `target` from `source`. Strips go through `decode` before filtering and `encode` after."""
    height, width = target.shape[:2]
    down = axis_taps(source.shape[0], height, filter_name, wraps[1])
    across = axis_taps(source.shape[1], width, filter_name, wraps[0])

    def fill(strip: slice) -> None:
        target[strip] = encode(filtered(source, down.of(strip), across, decode))

    source_texels_per_row = source.shape[0] * source.shape[1] // height
    fewest_rows = max(2 * down.indices.shape[1] // 3, 1)  # or most work would be on rows that other strips read too
    parallel(fill, spans(height, max(fewest_rows, STRIP_TEXELS // max(1, source_texels_per_row))))


def resized(values: Array, size: tuple[int, int], filter_name: str, wraps: tuple[str, str]) -> Array:
    """For one (H, W) channel of plain numbers. Returns float32."""
    target = np.empty((size[1], size[0], 1), np.float32)
    resample(values[..., None], target, as_float, as_float, filter_name, wraps)
    return target[..., 0]


def summed(maps: Sequence[Array], wraps: tuple[str, str], size: tuple[int, int] | None = None) -> Array:
    """Add (H, W) maps of the same square, at the given size or else at the largest of theirs."""
    size = size or (max(each.shape[1] for each in maps), max(each.shape[0] for each in maps))
    return np.asarray(sum(each if each.shape[::-1] == size else resized(each, size, "box", wraps) for each in maps))


def as_float(rows: Array) -> Array:
    return rows.astype(np.float32, copy=False)
