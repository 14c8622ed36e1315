"""Finds a block's entries in the codebooks, 16 entries at a time, by a model that is quick to evaluate.

All tables have about the same shape, so a block decodes to  color + scale · shape,  where the endpoint gives color
and scale, and the selector a shape of 16 numbers from −1 to 1. With `detail` for the block's brightness less its mean,

    error = constant − 2 · scale · (detail · shape) + scale² · spread + 16 · (1 + filtering) · |mean gap|²
    mean gap = color + scale · mean(shape) along gray − the block's mean

where `spread` is the shape's sum of squares about its mean. Only the dot product is long, and no endpoint changes it.

Selectors stand on shelves of 16 similar shapes. A block looks at the shelves whose mean shape is most like its detail,
and always at the first ones, which hold the history and the commonest selectors.
"""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Array
from ....base.native.jit import inline, kernel
from ....base.native.simd import Vector, clamp, first_set, lane, load, minimum, store, where
from ...containers.basis_lz.alphabets import HISTORY_SLOTS
from .palette import LARGE_STEPS, PALETTES, Metric, by_step, channel_code, filled, lowest, single, steps_of, total

WIDTH = 16  # entries on a shelf, and lanes of a vector
SHAPE = np.array([-1, -0.3, 0.3, 1], np.float32)
MEAN, SPREAD, BITS, SHELF_ROWS = 16, 17, 18, 19  # a shelf's rows, after the 16 of the shapes
COMMON_SHELVES = 2
FIRST_SHELVES = HISTORY_SLOTS // WIDTH + COMMON_SHELVES
LANE_NUMBERS = np.arange(WIDTH, dtype=np.float32)
BLUENESS_REACH = 1  # in 5-bit codes: endpoints further from a block's own are not searched
BLUENESS_OFFSET = 31 + BLUENESS_REACH
FAR = single(1e30)
# The line through each channel's four values, by table and color. Clamping moves and shortens it.
LINE_MIDDLES = PALETTES.mean(1)
LINE_SCALES = np.ascontiguousarray((PALETTES * SHAPE[:, None]).sum(1) / (SHAPE**2).sum())
# What clamping takes from the large steps. Where that is more than a tenth, no line is near enough.
IS_BENT = PALETTES[:, 3] - PALETTES[:, 0] < 1.8 * LARGE_STEPS[:, None]

Point = tuple[float, float, float]  # on a metric's axes
Line = tuple[float, float, float, float]  # an endpoint's color on those axes, and its scale


class Shelves(NamedTuple):
    selectors: Array  # (shelves × 16,) int32
    rows: Array  # (shelves, SHELF_ROWS, 16) float32
    labels: Array  # (shelves / 16, 16 texels, 16) float32: the unit mean shapes of the shelves after the first ones


class Endpoints(NamedTuple):
    values: Array  # (N,) int32, in the file's order
    lines: Array  # (4, N in whole vectors) float32
    entry_bits: Array  # each entry's share of the bits that it takes in the codebook
    delta_bits: Array  # (2 N + 16,) float32: of a step of so many entries, twice over so that no load must wrap
    index_of: Array  # int16 for every possible endpoint; negative where the codebook lacks it
    blueness_starts: Array  # the first index with each blue − green, plus BLUENESS_OFFSET; the file sorts by that first


class Shortlist(NamedTuple):
    """The shelves that one block looks at."""

    detail: Array  # (16,) float32
    shelves: Array  # int64
    dots: Array  # (len(shelves), 16) float32: detail · shape
    cubics: Array  # (3, 16) float32: room for best_bent_selector


@inline
def on_axes(metric: Metric, red: float, green: float, blue: float) -> Point:
    axes = metric.axes
    return (
        axes[0, 0] * red + axes[0, 1] * green + axes[0, 2] * blue,
        axes[1, 0] * red + axes[1, 1] * green + axes[1, 2] * blue,
        axes[2, 0] * red + axes[2, 1] * green + axes[2, 2] * blue,
    )


@inline
def line_of(endpoint: int, metric: Metric) -> Line:
    table = endpoint & 7
    red, green, blue = channel_code(endpoint, 0), channel_code(endpoint, 1), channel_code(endpoint, 2)
    color = on_axes(metric, LINE_MIDDLES[table, red], LINE_MIDDLES[table, green], LINE_MIDDLES[table, blue])
    scale = on_axes(metric, LINE_SCALES[table, red], LINE_SCALES[table, green], LINE_SCALES[table, blue])[0]
    return color[0], color[1], color[2], scale


@inline
def is_bent(endpoint: int) -> bool:
    bent = False
    for channel in range(3):
        bent |= IS_BENT[endpoint & 7, channel_code(endpoint, channel)]
    return bent


@inline
def shelve(shelves: Shelves, place: int, selector: int) -> None:
    """Put a selector in a place. The bits belong to the place, and stay."""
    shape = by_step(steps_of(selector), SHAPE[0], SHAPE[1], SHAPE[2], SHAPE[3])
    shelf, column, mean = place // WIDTH, place % WIDTH, total(shape) * single(1 / 16)
    shelves.selectors[place] = selector
    for texel in range(16):
        shelves.rows[shelf, texel, column] = lane(shape, texel)
    shelves.rows[shelf, MEAN, column] = mean
    shelves.rows[shelf, SPREAD, column] = total((shape - mean) * (shape - mean))


@kernel
def describe(shelves: Shelves, endpoints: Endpoints, metric: Metric) -> None:
    """Work out each selector's shape and each endpoint's line."""
    for place in range(len(shelves.selectors)):
        shelve(shelves, place, shelves.selectors[place])
    for index in range(len(endpoints.values)):
        line = line_of(endpoints.values[index], metric)
        for row in range(4):
            endpoints.lines[row, index] = line[row]


@inline
def _dots(detail: Array, rows: Array, first: int) -> Vector:
    """In two sums, which need not wait for each other."""
    even = odd = filled(0)
    for texel in range(0, 16, 2):
        even += load(rows, first + texel * WIDTH, WIDTH) * detail[texel]
        odd += load(rows, first + (texel + 1) * WIDTH, WIDTH) * detail[texel + 1]
    return even + odd


@inline
def _winner(costs: Vector, vectors: Vector) -> tuple[float, int]:
    """From each lane's least cost and the number of the vector that had it, the least of all and its place."""
    least = lowest(costs)
    column = first_set(costs <= least) % WIDTH
    return least, int(lane(vectors, column)) * WIDTH + column


@inline
def draw_up(shortlist: Shortlist, shelves: Shelves) -> None:
    """Each lane finds the label most like the detail among its own, and the best lanes are taken."""
    costs, vectors = filled(FAR), filled(0)
    for vector in range(len(shelves.labels)):
        unlikeness = 0 - _dots(shortlist.detail, shelves.labels, vector * 16 * WIDTH)
        vectors, costs = where(unlikeness < costs, vector, vectors), minimum(unlikeness, costs)
    for entry in range(len(shortlist.shelves)):
        shelf = entry
        if entry >= FIRST_SHELVES:
            place = _winner(costs, vectors)[1]
            costs = where(load(LANE_NUMBERS, 0, WIDTH) != place % WIDTH, costs, FAR)
            shelf = min(FIRST_SHELVES + place, len(shelves.rows) - 1)
        shortlist.shelves[entry] = shelf
        store(shortlist.dots, entry * WIDTH, _dots(shortlist.detail, shelves.rows, shelf * SHELF_ROWS * WIDTH))


@inline
def _row(shelves: Shelves, shelf: int, row: int) -> Vector:
    return load(shelves.rows, (shelf * SHELF_ROWS + row) * WIDTH, WIDTH)


@inline
def best_shape(shortlist: Shortlist, shelves: Shelves, least_scale: float, price: float) -> tuple[float, int]:
    """The cost and the place in the shortlist of the best selector, if any color and scale could be had."""
    costs, vectors = filled(FAR), filled(0)
    for entry in range(len(shortlist.shelves)):
        shelf, dots = shortlist.shelves[entry], load(shortlist.dots, entry * WIDTH, WIDTH)
        spreads = _row(shelves, shelf, SPREAD)
        scales = clamp(dots / spreads, least_scale, 32 * least_scale)
        new = scales * (scales * spreads - dots * 2) + _row(shelves, shelf, BITS) * price
        vectors, costs = where(new < costs, entry, vectors), minimum(new, costs)
    return _winner(costs, vectors)


@inline
def best_selector(
    shortlist: Shortlist, shelves: Shelves, scale: float, gap: float, mean_weight: float, price: float
) -> int:
    """Its place in the shortlist, for an endpoint of this scale that is brighter than the block by `gap`."""
    costs, vectors = filled(FAR), filled(0)
    for entry in range(len(shortlist.shelves)):
        shelf, dots = shortlist.shelves[entry], load(shortlist.dots, entry * WIDTH, WIDTH)
        gaps = _row(shelves, shelf, MEAN) * scale + gap
        new = (_row(shelves, shelf, SPREAD) * scale - dots * 2) * scale + _row(shelves, shelf, BITS) * price
        new += gaps * gaps * mean_weight
        vectors, costs = where(new < costs, entry, vectors), minimum(new, costs)
    return _winner(costs, vectors)[1]


@inline
def best_bent_selector(
    shortlist: Shortlist, shelves: Shelves, errors: tuple[Vector, ...], line: tuple[float, float, float], price: float
) -> int:
    """The same without the model, from each texel's `errors` at the four steps: a cubic in the shape's value passes
    through them all. `line` is the scale, the gap and the extra weight of the mean."""
    scale, gap, mean_weight = line
    inner = SHAPE[2]
    odd_outer, odd_inner = (errors[3] - errors[0]) * 0.5, (errors[2] - errors[1]) * (0.5 / inner)
    cubic = (odd_outer - odd_inner) * (1 / (1 - inner**2))
    store(shortlist.cubics, 0, odd_outer - cubic)
    store(shortlist.cubics, 16, (errors[3] + errors[0] - errors[2] - errors[1]) * (0.5 / (1 - inner**2)))
    store(shortlist.cubics, 32, cubic)
    costs, vectors, factors = filled(FAR), filled(0), shortlist.cubics
    for entry in range(len(shortlist.shelves)):
        shelf = shortlist.shelves[entry]
        gaps = _row(shelves, shelf, MEAN) * scale + gap
        new = gaps * gaps * mean_weight + _row(shelves, shelf, BITS) * price
        for texel in range(16):
            value = _row(shelves, shelf, texel)
            new += value * (factors[0, texel] + value * (factors[1, texel] + value * factors[2, texel]))
        vectors, costs = where(new < costs, entry, vectors), minimum(new, costs)
    return _winner(costs, vectors)[1]


@inline
def best_endpoint(
    endpoints: Endpoints,
    own: int,
    previous: int,
    mean: Point,
    shape: tuple[float, float, float],
    weights: tuple[float, float],
    price: float,
) -> int:
    """Its index, for a selector's (dot, mean, spread), and the weights of the mean gap in brightness and in hue."""
    dot, shape_mean, spread = shape
    count, stride = len(endpoints.values), endpoints.lines.shape[1]
    costs, vectors = filled(FAR), filled(0)
    blueness = channel_code(own, 2) - channel_code(own, 1) + BLUENESS_OFFSET
    start = min(endpoints.blueness_starts[blueness - BLUENESS_REACH], count - 1) // WIDTH * WIDTH
    for first in range(start, max(endpoints.blueness_starts[blueness + BLUENESS_REACH + 1], start + 1), WIDTH):
        scales = load(endpoints.lines, 3 * stride + first, WIDTH)
        gaps = load(endpoints.lines, first, WIDTH) + scales * shape_mean - mean[0]
        hue_a = load(endpoints.lines, stride + first, WIDTH) - mean[1]
        hue_b = load(endpoints.lines, 2 * stride + first, WIDTH) - mean[2]
        bits = load(endpoints.delta_bits, count + first - previous, WIDTH) + load(endpoints.entry_bits, first, WIDTH)
        new = (scales * spread - (dot + dot)) * scales + bits * price
        new += gaps * gaps * weights[0] + (hue_a * hue_a + hue_b * hue_b) * weights[1]
        vectors, costs = where(new < costs, first // WIDTH, vectors), minimum(new, costs)
    return min(_winner(costs, vectors)[1], count - 1)
