"""Points spread evenly over the surfaces of a scene's materials, the same ones every time."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..scene.snapshot import Snapshot
from .box_tree import numbered, starts_of
from .clearance import Surfaces

LEAST_PER_MATERIAL = 4


class Spots(NamedTuple):
    points: Array  # (n, 3) in the world
    normals: Array  # (n, 3) of unit length
    materials: Array  # (n,)

    def take(self, chosen: Array) -> "Spots":
        return Spots(*(each[chosen] for each in self))


def textured_materials(snapshot: Snapshot) -> Array:
    return np.array([bool(material.uses) for material in snapshot.materials], bool)


def _drawn(weights: Array, starts: Array, groups: Array, shares: Array) -> tuple[Array, Array]:
    """Lay a group's weights end to end. Return the one so far along, from 0 to 1, and how far along that one."""
    ends = np.concatenate([[0], np.cumsum(weights)])
    first, last = starts[groups], starts[groups + 1]
    goals = ends[first] + shares * (ends[last] - ends[first])
    drawn = np.clip(np.searchsorted(ends, goals, side="right") - 1, first, last - 1)
    return drawn, (goals - ends[drawn]) / np.maximum(weights[drawn], np.finfo(float).tiny)


def spots_on(surfaces: Surfaces, count: int, is_wanted: Array) -> Spots:
    """About `count` spots on the wanted materials. Half go by area, and half in equal numbers to each material."""
    snapshot, layout = surfaces.snapshot, surfaces.layout
    # A piece is the triangles of one slot of one mesh. They stay in Morton order, so even steps spread in space.
    slots = np.maximum(snapshot.pool.slots[surfaces.pool_triangles], 0)
    keys = surfaces.triangle_meshes << 32 | slots
    triangles = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[triangles], prepend=-1))
    a, b, c = layout.corners.transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a).astype(float), axis=1)[triangles]
    piece_counts = np.bincount(surfaces.triangle_meshes[triangles[firsts]], minlength=len(snapshot.pool.meshes))

    # Every piece of every instance, with its material and about its area.
    meshes = layout.instance_trees[1:] - 1
    instances, numbers = numbered(piece_counts[meshes])
    pieces = starts_of(piece_counts)[meshes[instances]] + numbers
    materials = surfaces.materials_of(instances + 1, triangles[firsts[pieces]])
    x, y, z = np.linalg.norm(layout.matrices[1:, :3, :3], axis=2).T
    weights = np.add.reduceat(areas, firsts)[pieces] * (x * y + y * z + z * x)[instances] * is_wanted[materials]
    totals = np.bincount(materials, weights, len(is_wanted))
    if not totals.any():
        return Spots(np.empty((0, 3)), np.empty((0, 3)), np.empty(0, int))

    counts = np.maximum(count / 2 * (totals / totals.sum() + 1 / np.count_nonzero(totals)), LEAST_PER_MATERIAL)
    counts = np.where(totals > 0, counts, 0).astype(int)
    spot_materials, numbers = numbered(counts)
    order = np.argsort(materials, kind="stable")
    material_starts = starts_of(np.bincount(materials, minlength=len(is_wanted)))
    random = np.random.default_rng(0)
    shares = (numbers + random.random(len(numbers))) / counts[spot_materials]
    drawn, shares = _drawn(weights[order], material_starts, spot_materials, shares)
    faces, _ = _drawn(areas, np.append(firsts, len(areas)), pieces[order[drawn]], shares)
    corners, normals = surfaces.placed(instances[order[drawn]] + 1, triangles[faces])
    points = np.einsum("nc,ncx->nx", random.dirichlet(np.ones(3), len(faces)), corners)
    return Spots(points, normals, spot_materials).take(normals.any(axis=1))


def best_of_each(materials: Array, scores: Array) -> Array:
    """Return the place of each material's highest score, the highest of all first."""
    order = np.argsort(-scores, kind="stable")
    _, firsts = np.unique(materials[order], return_index=True)
    return order[np.sort(firsts)]
