"""Puts shaded fragments together into the lit picture: the opaque ones, then the others from back to front.

Only fragments of one pixel need an order. So each pixel has a linked list of its clear fragments, the farthest first
(an A-buffer). They mostly arrive from front to back, so that a new one goes at the head.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.native.jit import inline, kernel
from .rig import BACKDROP

NO_OWNER = -1
END = -1  # of a list
FAINTEST = 8  # of 255: a fragment that is clearer than this does not make its pixel a textured one


class Layer(NamedTuple):
    """Where some fragments lie, as `Fragments` has it."""

    places: Array
    nearness: Array | None
    owner: int


class LitPicture(NamedTuple):
    packed: Array  # (H, W) uint32 sRGB; alpha is 0 where there is only the backdrop
    owners: Array  # (H, W) int32: the number of the nearest material with a texture that shows there


_NODE = np.dtype(
    [("color", np.uint32), ("owner", np.int32), ("place", np.int32), ("nearness", np.float32), ("next", np.int32)]
)


@inline
def _blend(color: int, owner: int, at: int, picture: LitPicture) -> None:
    """In sRGB, as a browser's canvas does. The picture is flat."""
    alpha, place = color >> 24, np.uint64(at)
    if alpha == 255:
        picture.packed[place], picture.owners[place] = color, owner
    elif alpha > 0:
        blended = 0xFF000000
        for shift in (0, 8, 16):
            mixed = (color >> shift & 255) * alpha + (picture.packed[place] >> shift & 255) * (255 - alpha)
            blended |= (mixed + 127) // 255 << shift
        picture.packed[place] = blended
        if alpha >= FAINTEST and owner != NO_OWNER:
            picture.owners[place] = owner


@kernel
def _paint(
    colors: Array,
    places: Array,
    nearness: Array,
    owner: int,
    picture: LitPicture,
    heads: Array,
    nodes: Array,
    count: int,
) -> int:
    """Paint the fragments that end their rays, which is all if `nearness` is empty. Put the others in their pixels'
    lists, and return the new count of nodes."""
    for index in range(len(colors)):
        color, place = colors[index], places[index]
        if len(nearness) == 0 or nearness[index] < 0:
            _blend(color, owner, place, picture)
        elif color >> 24:
            before, after = END, int(heads[place])
            while after != END and nodes[after].nearness <= nearness[index]:
                before, after = after, int(nodes[after].next)
            node = nodes[count]
            node.color, node.owner, node.place, node.nearness, node.next = color, owner, place, nearness[index], after
            if before == END:
                heads[place] = count
            else:
                nodes[before].next = count
            count += 1
    return count


@kernel
def _paint_lists(heads: Array, nodes: Array, picture: LitPicture) -> None:
    for first in range(len(nodes)):
        index = first if heads[nodes[first].place] == first else END
        while index != END:
            _blend(nodes[index].color, nodes[index].owner, nodes[index].place, picture)
            index = nodes[index].next


def paint(shape: tuple[int, int], groups: Sequence[Layer], colors: Sequence[Array]) -> LitPicture:
    """`colors` are each group's, as `Fragments.shaded` gives them."""
    picture = LitPicture(np.full(shape, BACKDROP, np.uint32), np.full(shape, NO_OWNER, np.int32))
    flat, count = LitPicture(picture.packed.ravel(), picture.owners.ravel()), 0
    nodes = np.empty(sum(len(group.places) for group in groups if group.nearness is not None), _NODE)
    heads = np.full(picture.packed.size if len(nodes) else 0, END, np.int32)
    for group, own in zip(groups, colors, strict=True):
        nearness = np.empty(0, np.float32) if group.nearness is None else group.nearness
        count = _paint(own, group.places, nearness, group.owner, flat, heads, nodes, count)
    _paint_lists(heads, nodes[:count], flat)
    return picture
