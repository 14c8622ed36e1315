"""A picture as the square tiles in which FLIP works."""

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import kernel
from ...base.tasks import Job, fan_out, spans
from .flip import TILE, compare, perceive
from .painting import NO_OWNER, LitPicture

BATCH_TILES = 64


def tile_counts(shape: tuple[int, ...]) -> tuple[int, int]:
    """Down and across."""
    return -(-shape[0] // TILE), -(-shape[1] // TILE)


def corners_of(tiles: Array, shape: tuple[int, ...]) -> Array:
    """Return (n, 2) top and left pixels of tiles, which are numbered in reading order."""
    return np.stack(np.divmod(tiles, tile_counts(shape)[1]), axis=1) * TILE


@kernel
def _cut(first: Array, second: Array, corners: Array, out: Array) -> None:
    for tile in range(len(corners)):
        top, left = corners[tile]
        for y in range(min(TILE, first.shape[0] - top)):
            ours, theirs = first[top + y, left : left + TILE], second[top + y, left : left + TILE]
            for x in range(len(ours)):
                out[tile, y, x] = theirs[x] if ours[x] == NO_OWNER else ours[x]


def tile_owners(before: LitPicture, after: LitPicture, corners: Array) -> Array:
    """Return (tiles, TILE, TILE): whose each pixel is. One that only the second picture shows counts too."""
    owners = np.full((len(corners), TILE, TILE), NO_OWNER, np.int32)
    _cut(before.owners, after.owners, corners, owners)
    return owners


@kernel
def _mark_owned(owners: Array, is_owned: Array) -> None:
    for y in range(len(owners)):
        for column in range(is_owned.shape[1]):
            largest = NO_OWNER
            for owner in owners[y, column * TILE : (column + 1) * TILE]:
                largest = max(largest, owner)
            is_owned[y // TILE, column] |= largest != NO_OWNER


def textured_tiles(*pictures: LitPicture) -> Array:
    is_owned = np.zeros(tile_counts(pictures[0].owners.shape), bool)
    for picture in pictures:
        _mark_owned(picture.owners, is_owned)
    return np.flatnonzero(is_owned)


def tile_errors(before: LitPicture, after: LitPicture, corners: Array) -> Job[Array]:
    """Return FLIP as (tiles, TILE, TILE)."""
    errors = np.empty((len(corners), TILE, TILE), np.float32)

    def fill(some: slice) -> None:
        errors[some] = compare(perceive(before.packed, corners[some]), perceive(after.packed, corners[some]))

    yield from fan_out("Comparing", fill, spans(len(corners), BATCH_TILES))
    return errors


def look_errors(before: LitPicture, after: LitPicture) -> Job[Array]:
    """Return FLIP as (H, W) float32, NaN where neither picture shows a texture."""
    (height, width), tiles = before.packed.shape, textured_tiles(before, after)
    corners, (down, across) = corners_of(tiles, (height, width)), tile_counts((height, width))
    errors = yield from tile_errors(before, after, corners)
    errors[tile_owners(before, after, corners) == NO_OWNER] = np.nan
    whole = np.full((down, TILE, across, TILE), np.nan, np.float32)
    whole[tiles // across, :, tiles % across] = errors
    return np.ascontiguousarray(whole.reshape(down * TILE, across * TILE)[:height, :width])
