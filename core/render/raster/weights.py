"""From runs to pixels: how much each corner of its triangle weighs at a pixel.

This is homogeneous rasterization, after Olano and Greer. Write the corners a, b, c as (x·w, y·w, w). Pixel
p = (x, y, 1) shows the point a + β(b − a) + γ(c − a) = w·p. With n = (b − a) × (c − a), Cramer's rule gives

    1/w = n·p / n·a        β = (c × a)·p / n·p        γ = (a × b)·p / n·p

That holds past the triangle's edges too, where a GPU runs helper lanes, and needs no clipping. Any value f at the
corners is f_a + β(f_b − f_a) + γ(f_c − f_a) there: a quotient of two linear functions of p. So at i pixels right of
a run's first and j below,

    f(i, j) = f₀ + (along·i + down·j) / q(i, j)        q(i, j) = 1 + q_x·i + q_y·j

where along and down are f's slopes at that first pixel, and q is 1/w relative to its value there.

Kernels take a patch in batches of runs, and each in two steps. First, with a run in each lane, they find f₀ and the
slopes in float64 (`weights_at`, `interpolated`). Then, with a pixel in each lane, each pixel picks up its run's
numbers (`pixels_at`, `of_run`), and float32 suffices. Short runs thus waste no lanes in either.
"""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import inline
from ...base.native.simd import WIDE, Vector
from ...base.scratch import per_thread
from .corners import BATCH, Batch, cell, corners, empty_batch, get, locate, table
from .draws import Draws
from .tile import TILE_SIDE
from .triples import Triple, cross, dot, minus

RUN_X, RUN_Y, FIRST_PIXEL = range(3)


class RunBatch(NamedTuple):
    triangles: Batch
    places: Array  # a table of each run's x and y, and of its first pixel's number within the batch
    pixel_runs: Array  # the column of each pixel's run


@per_thread
def run_batch() -> RunBatch:
    return RunBatch(
        empty_batch(), table(3, np.int32), np.empty(simd.padded(BATCH * TILE_SIDE), np.int32)
    )  # runs end with their tile


@inline
def take_runs(draws: Draws, runs: Array, first: int, batch: RunBatch) -> tuple[int, int]:
    """Fill and locate the batch from run `first` on. Return how many runs it has, and how many pixels."""
    count, pixel_count = min(BATCH, len(runs) - first), 0
    for column in range(count):
        run, mark = runs[np.uint64(first + column)], simd.repeat(np.int32(column), WIDE)
        batch.triangles.ids[np.uint64(column)] = run.triangle
        batch.places[cell(RUN_X, column)], batch.places[cell(RUN_Y, column)] = run.x, run.y
        batch.places[cell(FIRST_PIXEL, column)] = pixel_count
        end = pixel_count + run.length
        simd.store(batch.pixel_runs, pixel_count, mark)  # what is too much, the next run overwrites
        while pixel_count + WIDE < end:
            pixel_count += WIDE
            simd.store(batch.pixel_runs, pixel_count, mark)
        pixel_count = end
    simd.store(batch.pixel_runs, pixel_count, simd.repeat(np.int32(count - 1), WIDE))
    locate(draws, batch.triangles, count)
    return count, pixel_count


class Weights(NamedTuple):
    """At the first pixels of LANES runs."""

    second: Triple  # β, with its slopes along the row and down
    third: Triple  # γ
    q_x: Vector
    q_y: Vector
    over_w: Vector
    volume: Vector  # n·a, whose sign tells which side is seen


@inline
def _quotient(plane: Triple, p: Triple, over_total: Vector, q_x: Vector, q_y: Vector) -> Triple:
    """plane·p / n·p, and its slopes by the quotient rule."""
    value = dot(plane, p) * over_total
    return value, plane[0] * over_total - value * q_x, plane[1] * over_total - value * q_y


@inline
def weights_at(batch: RunBatch, column: int, shift_x: float, shift_y: float) -> Weights:
    """The batch's points must be in pixels. The shift moves every sample off its pixel's center."""
    first, second, third = corners(batch.triangles.points, column)
    a, b, c = (first[0], first[1], first[3]), (second[0], second[1], second[3]), (third[0], third[1], third[3])
    x, y = simd.to_float64(get(batch.places, RUN_X, column)), simd.to_float64(get(batch.places, RUN_Y, column))
    p, n = (x + (0.5 + shift_x), y + (0.5 + shift_y), 1.0), cross(minus(b, a), minus(c, a))
    total, volume = dot(n, p), dot(n, a)
    over_total = 1 / total
    q_x, q_y = n[0] * over_total, n[1] * over_total
    beta, gamma = _quotient(cross(c, a), p, over_total, q_x, q_y), _quotient(cross(a, b), p, over_total, q_x, q_y)
    return Weights(beta, gamma, q_x, q_y, total / volume, volume)


@inline
def interpolated(weights: Weights, at_a: Vector, at_b: Vector, at_c: Vector) -> Triple:
    """Return f₀, along and down. Measured from the first corner, a value that does not change has no slope at all."""
    to_b, to_c, beta, gamma = at_b - at_a, at_c - at_a, weights.second, weights.third
    return at_a + to_b * beta[0] + to_c * gamma[0], to_b * beta[1] + to_c * gamma[1], to_b * beta[2] + to_c * gamma[2]


class Pixels(NamedTuple):
    """WIDE pixels. No run is empty, so they lie in no more than WIDE runs."""

    first_run: int
    runs: Vector  # each one's, counted from that
    steps: Vector  # i above


@inline
def of_run(rows: Array, row: int, pixels: Pixels) -> Vector:
    """Give each pixel what a table holds for its run."""
    return simd.permute(simd.load(rows, cell(row, pixels.first_run), WIDE), pixels.runs)


@inline
def pixels_at(batch: RunBatch, first: int) -> Pixels:
    """The batch's pixels from number `first` on."""
    first_run = batch.pixel_runs[np.uint64(first)]
    runs, numbers = simd.load(batch.pixel_runs, first, WIDE) - first_run, simd.lane_numbers(WIDE) + first
    return Pixels(first_run, runs, numbers - of_run(batch.places, FIRST_PIXEL, Pixels(first_run, runs, numbers)))


@inline
def screen_place(batch: RunBatch, pixels: Pixels) -> tuple[Vector, Vector]:
    return of_run(batch.places, RUN_X, pixels) + pixels.steps, of_run(batch.places, RUN_Y, pixels)


@inline
def put_pixels(rows: Array, row: int, first: int, values: Vector) -> None:
    """Write into a patch's padded rows. What spills past a batch's end, the next batch overwrites."""
    simd.store(rows, row * rows.shape[1] + first, values)
