"""Trees of bounding boxes (Lauterbach et al. 2009, "Fast BVH Construction on GPUs").

Items are sorted along a Morton curve, which keeps neighbors together, and each few in a row make a leaf.
A tree with n leaves is a heap of 2n boxes: box 1 is the root, box i holds boxes 2i and 2i + 1, and the
leaves are boxes n to 2n - 1. Several trees lie end to end in one array.
"""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.native.jit import kernel

ROOT, LEAF_ITEMS, MORTON_BITS = 1, 4, 10


class BoxTrees(NamedTuple):
    boxes: Array  # (boxes, 2, 3) float64: the lowest corner and the highest
    box_starts: Array  # (trees + 1,) int64
    item_starts: Array  # (trees + 1,) int64


def morton_order(centers: Array, trees: Array, bounds: Array) -> Array:
    """Sort (n, 3) points by their tree, and along the curve through that tree's (2, 3) bounds."""
    sides = np.ptp(bounds, axis=1).max(axis=1)
    cells_per_unit = (2**MORTON_BITS - 1) / np.where(sides > 0, sides, 1)
    cells = ((centers - bounds[trees, 0]) * cells_per_unit[trees, None]).astype(np.int32)
    numbers = np.arange(2**MORTON_BITS)
    spread = np.sum([(numbers >> bit & 1) << 3 * bit for bit in range(MORTON_BITS)], axis=0)  # abc becomes a00b00c
    x, y, z = np.take(spread, cells.T, mode="clip")
    return np.argsort(trees.astype(np.int64) << 3 * MORTON_BITS | x << 2 | y << 1 | z, kind="stable")


@kernel
def _fit_branches(boxes: Array, box_starts: Array) -> None:
    for tree in range(len(box_starts) - 1):
        heap = boxes[box_starts[tree] : box_starts[tree + 1]]
        for box in range(len(heap) // 2 - 1, 0, -1):
            for axis in range(3):
                heap[box, 0, axis] = min(heap[2 * box, 0, axis], heap[2 * box + 1, 0, axis])
                heap[box, 1, axis] = max(heap[2 * box, 1, axis], heap[2 * box + 1, 1, axis])


def starts_of(counts: Array) -> Array:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def numbered(counts: Array) -> tuple[Array, Array]:
    """For groups of these sizes, return each member's group and its number within it."""
    groups = np.repeat(np.arange(len(counts)), counts)
    return groups, np.arange(len(groups)) - starts_of(counts)[groups]


def box_trees(lows: Array, highs: Array, item_counts: Array) -> BoxTrees:
    """Build a tree over each run of items, which are boxes in Morton order."""
    leaf_counts = (item_counts + LEAF_ITEMS - 1) // LEAF_ITEMS
    box_starts, item_starts = starts_of(2 * leaf_counts), starts_of(item_counts)
    trees, leaves = numbered(leaf_counts)
    first_items = item_starts[trees] + LEAF_ITEMS * leaves
    leaf_boxes = box_starts[trees] + leaf_counts[trees] + leaves
    boxes = np.zeros((box_starts[-1], 2, 3))
    boxes[leaf_boxes, 0] = np.minimum.reduceat(lows, first_items)
    boxes[leaf_boxes, 1] = np.maximum.reduceat(highs, first_items)
    _fit_branches(boxes, box_starts)
    return BoxTrees(boxes, box_starts, item_starts)
