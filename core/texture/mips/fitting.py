"""Fits a level, by least squares, to the larger levels that it stands in for, in the places where those are read.

A GPU draws a tent around each texel, so what it shows of the new level x is P x, and of a source level r it is T.
Both are taken on a grid twice as fine as x, where each point has a weight w: how many pixels read it. We want the least

    Σ w · (P x − T)²,  summed over the source levels too, each with weights of its own,

which solves (Pᵀ w P) x = Pᵀ w T. A tent overlaps only its eight neighbors, so a row of that matrix has 3×3 entries,
and a few Gauss-Seidel sweeps solve it. The result is sharper than a box where it will be magnified, equals the box
where it will not, and gives a texel that two faces share to the one that is seen.

A texel's influence falls fourfold with each step, so strips are solved apart, each with a margin.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native import simd
from ...base.native.jit import kernel
from ...base.tasks import parallel, spans
from .resample import BILINEAR, TEXEL, as_float, axis_taps, filtered, wrapped
from .transfer import from_linear, to_linear

MARGIN, SWEEPS = 4, 4
STRIP_TEXELS, FEWEST_ROWS = 1 << 15, 48
ANCHOR = 0.01  # the weight that holds a texel to its first guess, where nothing else does
# A tent's height at the four fine points under it, and those of the tents before and after it.
TENTS = np.array([[0.75, 0.25, 0, 0], [0.25, 0.75, 0.75, 0.25], [0, 0, 0.25, 0.75]], np.float32)
OWN = 1
OVERLAPS = TENTS * TENTS[OWN]


class Term(NamedTuple):
    """A source level, and where it is read."""

    level: Array
    weights: Array  # (H, W) float32 of any size, about 1 where it is commonly read
    filter: str = BILINEAR  # "box" if it stands for finer levels too, whose tents are too small to blur


@kernel
def _add_pulls(wanted: Array, weights: Array, pulls: Array) -> None:
    """Add Pᵀ w T to (H, W, TEXEL) `pulls`, for all but the outermost texels."""
    channels, fine_width = wanted.shape[2], weights.shape[1]
    for y in range(1, pulls.shape[0] - 1):
        for x in range(1, pulls.shape[1] - 1):
            at = (y * pulls.shape[1] + x) * TEXEL
            total = simd.load(pulls, at, TEXEL)
            for down in range(4):
                for across in range(4):
                    row, column = np.uint64(2 * y - 1 + down), np.uint64(2 * x - 1 + across)
                    share = weights[row, column] * (TENTS[OWN, down] * TENTS[OWN, across])
                    total += simd.load(wanted, (row * fine_width + column) * channels, TEXEL) * share
            simd.store(pulls, at, total)


@kernel
def _overlaps(weights: Array, matrix: Array) -> None:
    """Fill (H, W, 3, 3) with Pᵀ w P: how much each texel's tent overlaps those around it."""
    fine_width = weights.shape[1]
    for y in range(1, matrix.shape[0] - 1):
        for x in range(1, matrix.shape[1] - 1):
            for down in range(3):
                columns = simd.repeat(np.float32(0), 4)
                for row in range(4):
                    columns += simd.load(weights, (2 * y - 1 + row) * fine_width + 2 * x - 1, 4) * OVERLAPS[down, row]
                for across in range(3):
                    total = np.float32(0)
                    for column in range(4):
                        total += simd.lane(columns, column) * OVERLAPS[across, column]
                    matrix[y, x, down, across] = total


@kernel
def _sweep(matrix: Array, pulls: Array, anchor: float, texels: Array) -> None:
    """Give each texel the value that is best while the others keep theirs; every other one first, then the rest."""
    width = texels.shape[1]
    for y in range(1, texels.shape[0] - 1):
        for first in 1, 2:
            for x in range(first, width - 1, 2):
                at = (y * width + x) * TEXEL
                rest = simd.load(pulls, at, TEXEL)
                for down in range(3):
                    for across in range(3):
                        if down != OWN or across != OWN:
                            neighbor = simd.load(texels, at + ((down - OWN) * width + across - OWN) * TEXEL, TEXEL)
                            rest -= neighbor * matrix[y, x, down, across]
                simd.store(texels, at, simd.clamp(rest / (matrix[y, x, OWN, OWN] + anchor), 0, 1))


def _with_margin(span: slice, count: int, wrap: str, fineness: int = 1) -> Array:
    """Past a clamped edge, a tent sees what it would in a mirror."""
    indices = np.arange((span.start - MARGIN) * fineness, (span.stop + MARGIN) * fineness)
    return wrapped(indices, count * fineness, "repeat" if wrap == "repeat" else "mirror")


def fitted(guess: Array, terms: Sequence[Term], coverage: Array | None, srgb: bool, wraps: tuple[str, str]) -> Array:
    """Return a level like `guess`. `coverage` is (H, W) of any size, and multiplies every term's weights."""
    height, width, channels = guess.shape
    result = np.empty_like(guess)

    def fill(rows: slice) -> None:
        fine_rows = _with_margin(rows, height, wraps[1], 2)
        fine_columns = _with_margin(slice(0, width), width, wraps[0], 2)

        def on_fine_grid(image: Array, filter_name: str, decode: Callable[[Array], Array]) -> Array:
            down = axis_taps(image.shape[0], 2 * height, filter_name, wraps[1]).of(fine_rows)
            across = axis_taps(image.shape[1], 2 * width, filter_name, wraps[0]).of(fine_columns)
            return filtered(image, down, across, decode)

        def weights_of(image: Array) -> Array:
            if image.size == 1:
                return np.full((len(fine_rows), len(fine_columns)), image.item(), np.float32)
            return on_fine_grid(image[..., None], "box", as_float)[..., 0]

        own = guess[_with_margin(rows, height, wraps[1])].take(_with_margin(slice(0, width), width, wraps[0]), axis=1)
        texels = np.zeros((*own.shape[:2], TEXEL), np.float32)
        texels[..., :channels] = to_linear(own, srgb)
        pulls, all_weights = texels * np.float32(ANCHOR), np.zeros((len(fine_rows), len(fine_columns)), np.float32)
        covered = 1 if coverage is None else weights_of(coverage)
        for term in terms:
            weights = weights_of(term.weights) * covered
            _add_pulls(on_fine_grid(term.level, term.filter, lambda rows: to_linear(rows, srgb)), weights, pulls)
            all_weights += weights
        matrix = np.empty((*own.shape[:2], 3, 3), np.float32)
        _overlaps(all_weights, matrix)
        for _ in range(SWEEPS):
            _sweep(matrix, pulls, ANCHOR, texels)
        result[rows] = from_linear(texels[MARGIN:-MARGIN, MARGIN:-MARGIN, :channels], guess.dtype, srgb)

    parallel(fill, spans(height, max(FEWEST_ROWS, STRIP_TEXELS // width)))
    return result
