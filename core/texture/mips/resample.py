"""Separable resizing of linear float32 images, a strip of rows at a time so that memory stays small.

A new texel is a weighted sum of the old ones around its center, first down the columns and then along the row. The
box filter weighs each by how much of it the new texel covers. The others use the ideal low-pass filter, sinc, faded
out by a window: Lanczos's is a wider sinc, and Kaiser's a Bessel function.

A GPU magnifies with a tent around each texel, which blurs. The texels whose tents add up closest to the old image,
by least squares, come from the tent's dual: tents one texel apart, with weights √3 (√3 − 2)^|k| (Unser et al.,
1993). The fitted filter mixes that with the box, which is right where the level is not magnified.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import kernel
from ...base.tasks import parallel, spans

STRIP_TEXELS = 1 << 17
SINC_RADIUS = 3  # in the larger texels, old or new; as in Lanczos-3
KAISER_BETA = 4.0  # a higher one rings less and blurs more
ROUNDING = 1e-9  # a filter that ends on a texel's edge does not take that texel
FITTED = "fitted"
FITTED_SHARE = 0.6  # measured by lit FLIP: more loses where the level is not magnified
# The dual tent at 0, 1, 2 and 3 texels. It is cut short, and so adjusted to keep its sum of 1 and its variance.
DUAL_TENT = 1.75, -0.445, 0.07, 0.0


@lru_cache(maxsize=256)
def axis_weights(source: int, target: int, filter_name: str, wrap: str) -> tuple[Array, Array]:
    """Return (target, taps) source indices and their weights, which sum to 1 for each target texel."""
    scale = source / target
    is_box = filter_name == "box" or source == target
    reach = max(scale, 1) * (0.5 if is_box else SINC_RADIUS)
    centers = (np.arange(target)[:, None] + 0.5) * scale
    first = np.floor(centers - reach + ROUNDING)
    indices = first + np.arange(int((np.ceil(centers + reach - ROUNDING) - first).max()))
    half = max(scale, 1) / 2
    box = np.maximum(np.minimum(indices + 1, centers + half) - np.maximum(indices, centers - half), 0)
    if is_box:
        weights = box
    elif filter_name == FITTED:
        dual = np.interp(np.abs(indices + 0.5 - centers) / (2 * half), range(len(DUAL_TENT)), DUAL_TENT)
        weights = box + FITTED_SHARE * (dual - box)
    else:
        along = np.clip((indices + 0.5 - centers) / reach, -1, 1)
        window = np.sinc(along) if filter_name == "lanczos" else np.i0(KAISER_BETA * np.sqrt(1 - along**2))
        weights = np.sinc(along * SINC_RADIUS) * window
    if wrap == "repeat":
        indices %= source
    elif wrap == "mirror":
        indices %= 2 * source
        indices = np.minimum(indices, 2 * source - 1 - indices)
    weights /= weights.sum(axis=1, keepdims=True)
    return np.clip(indices, 0, source - 1).astype(np.uint32), weights.astype(np.float32)


@kernel
def _filter_strip(
    source: Array, rows: Array, row_weights: Array, columns: Array, column_weights: Array, line: Array, out: Array
) -> None:
    """`source` is (rows, width * channels); `line` is scratch for one row of it."""
    channels = np.uint32(out.shape[2])
    for y in range(out.shape[0]):
        for index in range(len(line)):
            line[index] = 0
        for tap in range(rows.shape[1]):
            row, weight = rows[y, tap], row_weights[y, tap]
            for index in range(len(line)):
                line[index] += source[row, index] * weight
        for x in range(out.shape[1]):
            for channel in range(channels):
                total = np.float32(0)
                for tap in range(columns.shape[1]):
                    total += line[columns[x, tap] * channels + channel] * column_weights[x, tap]
                out[y, x, channel] = total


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
    rows, row_weights = axis_weights(source.shape[0], height, filter_name, wraps[1])
    columns, column_weights = axis_weights(source.shape[1], width, filter_name, wraps[0])

    def fill(strip: slice) -> None:
        needed, local = np.unique(rows[strip], return_inverse=True)
        linear = decode(source[needed])
        out = np.empty((strip.stop - strip.start, width, linear.shape[2]), np.float32)
        flat = linear.reshape(len(needed), -1)
        local_rows = local.reshape(len(out), -1).astype(np.uint32)
        _filter_strip(flat, local_rows, row_weights[strip], columns, column_weights, np.empty_like(flat[0]), out)
        target[strip] = encode(out)

    source_texels_per_row = source.shape[0] * source.shape[1] // height
    fewest_rows = max(2 * rows.shape[1] // 3, 1)  # in thinner strips, most work would be on rows that others read too
    parallel(fill, spans(height, max(fewest_rows, STRIP_TEXELS // max(1, source_texels_per_row))))
