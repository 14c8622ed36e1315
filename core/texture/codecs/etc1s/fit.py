"""The best endpoint and selector for each block by itself, as if codebooks had no limit and bits no price."""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import inline, kernel
from ....base.native.simd import Vector, absolute, any_lane, load, minimum, repeat, where
from ...containers.basis_lz.blocks import CHANNEL_SHIFTS
from .palette import (
    LARGE_STEPS,
    SMALL_STEPS,
    TEXELS,
    Colors,
    Metric,
    block_error,
    colors_of,
    lowest,
    means_of,
    selector_of,
    single,
    step_errors,
    total,
    wide,
)
from .planes import Plane
from .solving import SUMS_SHAPE, add_sums, best_for_sums

BLOCK_BYTES = 3 * TEXELS
CODE_STEP = 255 / 31
NUDGE = single(CODE_STEP / 3)  # moving a color along gray by thirds of a code rounds it to each of the nearest hues
SMALL_ERROR = 100  # of a block, from which clamping has little to take
OFF_CENTER = 0.45  # of a table's small and large step together: about halfway between them


Fit = tuple[float, int, Vector]  # error, endpoint, steps


class Choices(NamedTuple):
    """For each block."""

    endpoints: Array  # int32
    selectors: Array  # int32, with the bits of the unsigned number
    errors: Array  # float32, before the block's weight

    @staticmethod
    def empty(count: int) -> "Choices":
        return Choices(np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count, np.float32))


@inline
def _rounded(means: tuple[float, float, float], shift: float, table: int) -> int:
    endpoint = table
    for channel in range(3):
        code = int((means[channel] + shift) * single(1 / CODE_STEP) + single(0.5))
        endpoint |= min(max(code, 0), 31) << CHANNEL_SHIFTS[channel]
    return endpoint


@inline
def _nearest_steps(colors: Colors, endpoint: int, metric: Metric) -> Vector:
    steps, least = repeat(np.int32(0), TEXELS), step_errors(colors, endpoint, 0, metric)
    for step in range(1, 4):
        errors = step_errors(colors, endpoint, step, metric)
        steps, least = where(errors < least, step, steps), minimum(errors, least)
    return steps


@inline
def _mean_step(offsets: Vector, table: int) -> float:
    """The mean of the steps nearest to these offsets in brightness."""
    small, large = SMALL_STEPS[table], LARGE_STEPS[table]
    sizes = where(absolute(offsets) * 2 > small + large, large, small)
    return total(where(offsets < 0, 0 - sizes, sizes)) * single(1 / TEXELS)


@inline
def _tried(endpoint: int, colors: Colors, metric: Metric) -> Fit:
    steps = _nearest_steps(colors, endpoint, metric)
    return block_error(colors, endpoint, steps, metric), endpoint, steps


@inline
def _better(first: Fit, second: Fit) -> Fit:
    return second if second[0] < first[0] else first


@inline
def _bytes(plane: Plane, block: int) -> Vector:
    return load(plane.texels, BLOCK_BYTES * block, BLOCK_BYTES)


@kernel
def _fit(plane: Plane, first: int, stop: int, sums: Array, fits: Choices) -> None:
    """Try the three tables nearest to the block's range of brightness, each with a color below, amid and above the
    texels. The color is placed so that the block's mean comes out right, and the best is then rounded in other ways.

    A channel near 0 or 255 is clamped, which can hold it still while the others move. That works best with only the
    two steps that point out of range, so such a block also has its endpoint solved for those.
    """
    metric = plane.metric
    shares = metric.weights[0], metric.weights[1], metric.weights[2]
    for block in range(first, stop):
        if block > first and not any_lane(_bytes(plane, block) != _bytes(plane, block - 1)):
            fits.endpoints[block], fits.selectors[block] = fits.endpoints[block - 1], fits.selectors[block - 1]
            fits.errors[block] = fits.errors[block - 1]
            continue
        colors = colors_of(plane.texels, block)
        means = means_of(colors)
        offsets = (colors[0] - means[0]) * shares[0] + (colors[1] - means[1]) * shares[1]
        offsets = (offsets + (colors[2] - means[2]) * shares[2]) / (shares[0] + shares[1] + shares[2])
        darkest, brightest = lowest(offsets), -lowest(0 - offsets)
        middle, nearest = (darkest + brightest) * single(0.5), 1
        while nearest < 6 and LARGE_STEPS[nearest] < brightest - middle:
            nearest += 1
        best, best_shift = (single(np.inf), wide(0), repeat(np.int32(0), TEXELS)), single(0)
        for table in range(nearest - 1, nearest + 2):
            for side in range(-1, 2):
                center = middle * single(0.5) + single(side * OFF_CENTER * (SMALL_STEPS[table] + LARGE_STEPS[table]))
                shift = -_mean_step(offsets - center, table)
                tried = _tried(_rounded(means, shift, table), colors, metric)
                if tried[0] < best[0]:
                    best, best_shift = tried, shift
        for shift in best_shift - NUDGE, best_shift + NUDGE:
            best = _better(best, _tried(_rounded(means, shift, best[1] & 7), colors, metric))

        room_below, room_above = min(means), 255 - max(means)
        if min(room_below, room_above) < LARGE_STEPS[best[1] & 7] and best[0] > SMALL_ERROR:
            outward = repeat(np.int32(0 if room_below < room_above else 2), TEXELS)
            for attempt in range(2):
                steps = where(offsets < 0, outward, outward + 1) if attempt == 0 else best[2]
                sums[:] = 0
                add_sums(sums, colors, steps, single(1), metric)
                tried = _tried(best_for_sums(sums, nearest - 1, min(nearest + 4, 8), metric), colors, metric)
                if tried[0] >= best[0]:
                    break
                best = tried
        fits.errors[block], fits.endpoints[block], fits.selectors[block] = best[0], best[1], selector_of(best[2])


def fit_blocks(plane: Plane, blocks: slice, fits: Choices) -> None:
    _fit(plane, blocks.start, blocks.stop, np.empty(SUMS_SHAPE, np.float32), fits)
