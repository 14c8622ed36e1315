"""What transparent textures need beyond filtering: color under their holes, and constant coverage."""

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import kernel
from ...base.tasks import parallel, spans
from .transfer import full_scale

STRIP_ROWS = 128
COVERAGE_BINS = 4096
FAINTEST_WEIGHT = 1e-6  # where all is transparent, color is still averaged


def weighted(linear: Array) -> Array:
    linear[..., :-1] *= linear[..., -1:] + np.float32(FAINTEST_WEIGHT)
    return linear


def unweighted(linear: Array) -> Array:
    alpha = linear[..., -1:] + np.float32(FAINTEST_WEIGHT)
    linear[..., :-1] /= np.where(alpha == 0, 1, alpha)  # a sharp filter can ring below zero, color with it
    return linear


@kernel
def _spread(level: Array, coarser: Array, rows: tuple[int, int], repeats: tuple[bool, bool]) -> None:
    height, width, channels = level.shape
    for y in range(rows[0], rows[1]):
        for x in range(width):
            if level[y, x, channels - 1] > 0:
                continue
            nearest, nearest_y, nearest_x = 0.0, 0, 0
            for step in range(9):
                row, column = y + step // 3 - 1, x + step % 3 - 1
                row = (
                    (row + height if row < 0 else row - height * (row == height))
                    if repeats[1]
                    else min(max(row, 0), height - 1)
                )
                column = (
                    (column + width if column < 0 else column - width * (column == width))
                    if repeats[0]
                    else min(max(column, 0), width - 1)
                )
                pull = level[row, column, channels - 1] * (1.0 if step & 1 else 0.7)
                if pull > nearest:
                    nearest, nearest_y, nearest_x = pull, row, column
            parent = coarser[y * len(coarser) // height, x * coarser.shape[1] // width]
            for channel in range(channels - 1):
                level[y, x, channel] = level[nearest_y, nearest_x, channel] if nearest > 0 else parent[channel]


def dilate(levels: list[Array], wraps: tuple[str, str]) -> None:
    """Give fully transparent texels their most solid neighbor's color, or else the next level's, in place."""
    repeats = wraps[0] == "repeat", wraps[1] == "repeat"
    for index in reversed(range(len(levels) - 1)):
        level, coarser = levels[index : index + 2]
        parallel(lambda rows: _spread(level, coarser, (rows.start, rows.stop), repeats), spans(len(level), STRIP_ROWS))  # noqa: B023


def keep_clear_edges(full: Array, levels: list[Array], wraps: tuple[str, str]) -> None:
    """A clamped edge is drawn out over all that lies beyond it, so one that is clear in `full` must stay so."""
    for axis, wrap in (1, wraps[0]), (0, wraps[1]):
        for edge in 0, -1:
            if wrap in ("repeat", "mirror") or np.moveaxis(full, axis, 0)[edge, :, -1].any():
                continue
            for level in levels:
                if level.shape[axis] > 2:  # or nothing would be left between the edges
                    np.moveaxis(level, axis, 0)[edge, :, -1] = 0


def _share_at_least(mask: Array) -> Array:
    """For each of COVERAGE_BINS + 1 even steps from 0 to 1, the share of texels that reach it."""
    counts, scale = np.zeros(COVERAGE_BINS + 1, np.int64), np.float32(COVERAGE_BINS / full_scale(mask.dtype))
    for rows in spans(len(mask), STRIP_ROWS):
        bins = np.clip(np.nan_to_num(mask[rows] * scale), 0, COVERAGE_BINS).astype(np.intp)
        counts += np.bincount(bins.ravel(), minlength=COVERAGE_BINS + 1)
    return np.cumsum(counts[::-1])[::-1] / mask.size


def coverage(mask: Array, cutoff: float) -> float:
    return float(_share_at_least(mask)[int(np.ceil(cutoff * COVERAGE_BINS))])


def _sides(masks: Array, cutoff: float, margin: float) -> tuple[float, float]:
    """The highest stored value that fails the cutoff by `margin`, and the lowest that passes it by that."""
    full = full_scale(masks.dtype)
    below, above = (cutoff - margin) * full, (cutoff + margin) * full
    if masks.dtype.kind != "f":
        below, above = np.floor(below - 0.1), np.ceil(above + 0.1)
    return max(below, 0), min(above, full)


def keep_coverage(masks: Array, cutoff: float, wanted: float) -> Array:
    """Scale (H, W, n) equal mask channels, so that the share which passes the cutoff is `wanted`.

    This is Castaño's method: find the threshold that gives the wanted share, and move it onto the cutoff.
    """
    full, cutoff_bin = full_scale(masks.dtype), int(np.ceil(cutoff * COVERAGE_BINS))
    # Few distinct values leave no good threshold, so break their ties with less than one step of noise.
    noise = np.random.default_rng(0).random((min(len(masks), 64), masks.shape[1], 1), np.float32) - 0.5
    spread = (masks + np.resize(noise, (*masks.shape[:2], 1)) * (masks > 0) * np.float32(full / 255)) / np.float32(full)
    misses = np.abs(_share_at_least(spread[..., 0]) - wanted)[1:]
    if abs(coverage(masks[..., 0], cutoff) - wanted) <= misses.min() + 1e-3:
        return masks
    good_bins = 1 + np.flatnonzero(misses <= misses.min() + 1e-4)
    best_bin = good_bins[np.abs(good_bins - cutoff_bin).argmin()]
    scaled = np.clip(spread * np.float32(cutoff_bin / best_bin), 0, 1) * full
    if masks.dtype.kind == "f":
        return scaled
    below, above = _sides(masks, cutoff, 0)  # rounding must not carry a texel across the cutoff
    rounded = np.rint(scaled)
    passes = spread * COVERAGE_BINS >= best_bin
    return np.where(passes, np.maximum(rounded, above), np.minimum(rounded, below)).astype(masks.dtype)


def clear_of_cutoff(masks: Array, cutoff: float, margin: float) -> Array:
    """Move values to at least `margin` from the cutoff, each on its own side, so that a codec cannot flip them."""
    below, above = np.array(_sides(masks, cutoff, margin), masks.dtype)
    return np.where(masks >= cutoff * full_scale(masks.dtype), np.maximum(masks, above), np.minimum(masks, below))
