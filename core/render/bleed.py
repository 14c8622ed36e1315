"""How much a level mixes foreign color into a UV island: a bilinear tap, against that tap over the island alone."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.memo import remember
from ..base.native.jit import inline, kernel
from ..scene.texture import Texture
from ..scene.uv_layout import layouts_of
from ..texture.mips.padding import padded
from ..texture.mips.transfer import converted
from ..texture.sampling.rows import U, V
from .islands import FREE, Islands, find_islands
from .shading.surface import Surface

PROBES = 8  # across each of a tap's four texels
VISIBLE = 8 / 255
BLEEDING_SHARE, BLEEDING_POINTS = 0.2, 6  # of an island's outline
OUTLINE_SHARE = 0.05  # of all outlines, before it is an alarm
GRAIN_LEVEL = 2
MASK_SIDE = 512


@inline
def _tap(labels: Array, pixels: Array, x: float, y: float, side: int, island: int, sums: Array) -> None:
    """Fill `sums` with (weight, red, green, blue, squares) for the island's texels, then for the others."""
    sums[:] = 0
    height, width = labels.shape
    left, bottom = np.floor(x / side - 0.5), np.floor(y / side - 0.5)
    right_share, top_share, count = x / side - 0.5 - left, y / side - 0.5 - bottom, min(side, PROBES)
    for row in range(2 * count):
        at_y = min(max(int((bottom + (row + 0.5) / count) * side), 0), height - 1)
        for column in range(2 * count):
            at_x = min(max(int((left + (column + 0.5) / count) * side), 0), width - 1)
            weight = (top_share if row >= count else 1 - top_share) * (
                right_share if column >= count else 1 - right_share
            )
            group = sums[int(labels[at_y, at_x] != island)]
            texel = pixels[at_y * len(pixels) // height, at_x * pixels.shape[1] // width]
            group[0] += weight
            for channel in range(3):
                value = texel[channel if len(texel) > 2 else 0] / 255
                group[1 + channel] += weight * value
                group[4] += weight * value * value


@kernel
def _bleed(labels: Array, pixels: Array, spots: Array, islands: Array, sides: Array, sums: Array, out: Array) -> None:
    for index in range(len(out)):
        x, y, island = spots[index, 0], spots[index, 1], islands[index]
        reach, is_inside = int(sides[index] * 1.5), True
        for probe in range(9):
            row, column = int(y) + (probe // 3 - 1) * reach, int(x) + (probe % 3 - 1) * reach
            is_inside &= labels[min(max(row, 0), len(labels) - 1), min(max(column, 0), labels.shape[1] - 1)] == island
        out[index], grain = 0, 0.0
        for step in range(0 if is_inside or island < 0 else 2):
            _tap(labels, pixels, x, y, sides[index] if step else 1 << GRAIN_LEVEL, island, sums)
            own, foreign = sums[0], sums[1]
            if own[0] > 0 and step == 0:  # a difference within the island's own grain is no foreign color
                mean_square = (own[1] ** 2 + own[2] ** 2 + own[3] ** 2) / own[0] ** 2
                grain = np.sqrt(max(own[4] / own[0] - mean_square, 0) / 3)
            elif own[0] > 0 and foreign[0] > 0:
                gap = 0.0
                for channel in range(1, 4):
                    gap += abs(foreign[channel] / foreign[0] - own[channel] / own[0]) / 3
                out[index] = max(gap - 1.5 * grain, 0) * foreign[0] / (own[0] + foreign[0])


def _shrink(islands: Islands, texture: Texture) -> int:
    """The level that is about as large as the map of islands."""
    return max(0, round(np.log2(texture.width / islands.labels.shape[1])))


def _bytes_of(islands: Islands, texture: Texture) -> Array:
    chain = texture.chain()
    level = chain.levels[min(_shrink(islands, texture), len(chain.levels) - 1)]
    return remember(("bytes", texture), lambda: converted(level, chain.srgb, np.uint8, chain.srgb))


def _bleeding(islands: Islands, pixels: Array, shrink: int, uv: Array, owners: Array, levels: Array) -> Array:
    out, sides = np.empty(len(uv), np.float32), 1 << np.maximum(levels.astype(np.int64) - shrink, 0)
    _bleed(islands.labels, pixels, uv * islands.labels.shape[::-1], owners, sides, np.zeros((2, 5)), out)
    return out * (levels >= shrink)


class Bleed(NamedTuple):
    level: int  # the first that shows it
    island_count: int
    mask: Array  # where the islands lie that bleed at any level read; row 0 at v = 0
    amount: float  # the visible color shifts, summed over the outlines and the levels
    left_by_padding: float = 0.0  # a share of that; above 0 if islands lie too close together


def _bleed_in(islands: Islands, pixels: Array, shrink: int, coarsest: int) -> Bleed | None:
    owners, first, bleeding, amount = islands.border_islands, None, np.zeros(0, np.int32), 0.0
    ids, owner_places, points = np.unique(owners, return_inverse=True, return_counts=True)
    for level in range(coarsest + 1 if len(owners) else 0):
        shifts = _bleeding(islands, pixels, shrink, islands.border, owners, np.full(len(owners), level))
        counts = np.bincount(owner_places, shifts > VISIBLE)
        found = (counts >= BLEEDING_POINTS) & (counts >= BLEEDING_SHARE * points)
        amount += float(shifts[shifts > VISIBLE].sum())
        if counts[found].sum() >= OUTLINE_SHARE * len(owners):
            first, bleeding = level if first is None else first, np.union1d(bleeding, ids[found])
    if first is None:
        return None
    step = -(-max(islands.labels.shape) // MASK_SIDE)
    return Bleed(first, len(bleeding), np.isin(islands.labels[step // 2 :: step, step // 2 :: step], bleeding), amount)


def find_bleed(islands: Islands, texture: Texture, coarsest: int, padding: int) -> Bleed | None:
    """Where there is some, try the cure too: `padding` texels around each island."""
    pixels, shrink = _bytes_of(islands, texture), _shrink(islands, texture)
    found = _bleed_in(islands, pixels, shrink, coarsest)
    if found is None:
        return None
    rows, columns = (
        np.arange(side) * own // side for side, own in zip(islands.labels.shape, pixels.shape, strict=False)
    )
    pixels = padded(pixels[rows][:, columns], islands.labels != FREE, -(-padding >> shrink), ("clamp", "clamp"))
    left = _bleed_in(islands, pixels, shrink, coarsest)
    return found._replace(left_by_padding=left.amount / found.amount) if left else found


def bleed(surface: Surface) -> Array:
    """The overlay: the color shift at each pixel, blended over the two levels that it reads."""
    snapshot, texture = surface.frame.snapshot, surface.use.texture
    if surface.use.coordinates.source != "uv":
        return np.zeros(surface.patch.count, np.float32)
    key = "islands", texture, snapshot.pool.identity, snapshot.parts, snapshot.materials
    islands = remember(
        key, lambda: find_islands(layouts_of(snapshot).get(texture, []), (texture.width, texture.height))
    )
    uv, size = (
        np.nan_to_num(surface.lookups[U : V + 1].T.astype(np.float64), posinf=0, neginf=0) % 1,
        islands.labels.shape[::-1],
    )
    nearby = [(uv * size + step).astype(np.intp).clip(0, np.subtract(size, 1)).T for step in (0, (1, 1), (-1, -1))]
    owners = islands.labels[nearby[0][1], nearby[0][0]]
    for column, row in nearby[1:]:  # a pixel at the very edge may fall on a texel outside
        owners = np.where(owners == -1, islands.labels[row, column], owners)
    finer, blend = np.divmod(surface.footprints.level, 1)
    shifts_at = partial(_bleeding, islands, _bytes_of(islands, texture), _shrink(islands, texture), uv, owners)
    return shifts_at(finer) * (1 - blend) + shifts_at(finer + 1) * blend
