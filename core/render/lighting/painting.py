"""Puts shaded fragments together into the lit picture: the opaque ones, then the others from back to front."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import kernel
from .rig import BACKDROP

NO_OWNER = -1
FAINTEST = 8  # of 255: a fragment that is clearer than this does not make its pixel a textured one


class Layer(NamedTuple):
    """Where some fragments lie, as `Fragments` has it."""

    places: Array
    nearness: Array | None
    owner: int


class LitPicture(NamedTuple):
    packed: Array  # (H, W) uint32 sRGB; alpha is 0 where there is only the backdrop
    owners: Array  # (H, W) int32: the number of the nearest material with a texture that shows there


@kernel
def _paint(colors: Array, places: Array, owners: Array, order: Array, packed: Array, owned: Array) -> None:
    """Blend in sRGB, as a browser's canvas does. `owners` has one entry, or one a fragment; `order` may be empty."""
    for step in range(len(order) if len(order) else len(colors)):
        index = np.uint64(order[step] if len(order) else step)
        color, place = colors[index], np.uint64(places[index])
        alpha, owner = color >> 24, owners[index if len(owners) > 1 else np.uint64(0)]
        if alpha == 255:
            packed[place], owned[place] = color, owner
        elif alpha > 0:
            blended = 0xFF000000
            for shift in (0, 8, 16):
                mixed = (color >> shift & 255) * alpha + (packed[place] >> shift & 255) * (255 - alpha)
                blended |= (mixed + 127) // 255 << shift
            packed[place] = blended
            if alpha >= FAINTEST and owner != NO_OWNER:
                owned[place] = owner


def paint(shape: tuple[int, int], groups: Sequence[Layer], colors: Sequence[Array]) -> LitPicture:
    """`colors` are each group's, as `Fragments.shaded` gives them."""
    picture = LitPicture(np.full(shape, BACKDROP, np.uint32), np.full(shape, NO_OWNER, np.int32))
    flat = picture.packed.ravel(), picture.owners.ravel()
    layers = []
    for group, own in zip(groups, colors, strict=True):
        if group.nearness is None:
            _paint(own, group.places, np.array([group.owner], np.int32), np.empty(0, np.intp), *flat)
        else:
            shows = np.flatnonzero(own >> 24)
            owners = np.full(len(shows), group.owner, np.int32)
            layers.append((own[shows], group.places[shows], owners, group.nearness[shows]))
    if layers:
        *joined, nearness = map(np.concatenate, zip(*layers, strict=True))
        solid, clear = np.flatnonzero(nearness < 0), np.flatnonzero(nearness >= 0)
        _paint(
            joined[0],
            joined[1],
            joined[2],
            np.concatenate([solid, clear[np.argsort(nearness[clear], kind="stable")]]),
            *flat,
        )
    return picture
