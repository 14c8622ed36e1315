"""A scene at one moment: instances of parts, each part a mesh with its materials."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from .camera import Camera
from .material import Material, Use
from .meshes import Mesh, MeshPool
from .texture import Texture

# The columns of Snapshot.part_table.
MESH, VERTEX_START, CORNER_START, TRIANGLE_START, TRIANGLE_COUNT, SLOT_START, SLOT_COUNT = range(7)


OUTLINED_INSTANCES, OUTLINE_POINTS = 2000, 200_000


class Part(NamedTuple):
    name: str  # the object's
    mesh: int
    materials: tuple[int, ...]  # by slot; at least one


@dataclass(frozen=True, eq=False)
class Snapshot:
    pool: MeshPool
    parts: tuple[Part, ...]
    materials: tuple[Material, ...]
    instance_parts: Array  # (instances,) int32
    instance_matrices: Array  # (instances, 4, 4) float64, object to world, transposed: a row is an axis
    problems: tuple[str, ...] = ()
    meters_per_unit: float = 1.0
    shown_unit: tuple[str, float] = ("m", 1.0)  # the scene's unit of length, and its meters

    @classmethod
    def of_mesh(cls, mesh: Mesh, material: Material) -> "Snapshot":
        return cls(
            MeshPool([mesh]), (Part(material.name, 0, (0,)),), (material,), np.zeros(1, np.int32), np.eye(4)[None]
        )

    def with_uses(self, change: Callable[[Use], Use]) -> "Snapshot":
        return replace(self, materials=tuple(material.with_uses(change) for material in self.materials))

    def with_textures(self, swaps: Mapping[Texture, Texture]) -> "Snapshot":
        if not swaps:
            return self
        return self.with_uses(lambda use: replace(use, texture=swaps.get(use.texture, use.texture)))

    def equals(self, other: "Snapshot") -> bool:
        return all(
            np.array_equal(ours, theirs) if isinstance(ours, np.ndarray) else ours == theirs
            for ours, theirs in ((getattr(self, each.name), getattr(other, each.name)) for each in fields(self))
        )

    @cached_property
    def digest(self) -> str:
        """Equal for snapshots of a scene that has not changed."""
        facts = repr((self.pool.digest, self.parts, self.materials, self.meters_per_unit)).encode(errors="replace")
        return hashlib.sha256(facts + self.instance_parts.tobytes() + self.instance_matrices.tobytes()).hexdigest()

    def all_problems(self) -> list[str]:
        """Everything that is left unmeasured, and why."""
        faults = (f'Image "{use.texture.title}": {use.texture.fault}' for _, use in self.uses() if use.texture.fault)
        obstacles = (
            f'Texture "{use.texture.name}" in "{material.name}": {use.obstacle}'
            for material in self.materials
            for use in material.uses + material.checkers
            if use.obstacle
        )
        return list(dict.fromkeys([*faults, *obstacles, *self.problems]))

    @cached_property
    def slot_materials(self) -> Array:
        return np.array([index for part in self.parts for index in part.materials], np.int32)

    @cached_property
    def part_table(self) -> Array:
        pool = self.pool
        meshes = np.array([part.mesh for part in self.parts], np.int64)
        slot_counts = np.array([len(part.materials) for part in self.parts], np.int64)
        starts = (pool.vertex_starts, pool.corner_starts, pool.triangle_starts, np.diff(pool.triangle_starts))
        columns = meshes, *(each[meshes] for each in starts), np.cumsum(slot_counts) - slot_counts, slot_counts
        return np.stack(columns, axis=1)

    @property
    def triangle_count(self) -> int:
        return int(self.part_table[self.instance_parts, TRIANGLE_COUNT].sum())

    @cached_property
    def instance_bounds(self) -> Array:
        """(instances, 2, 3) boxes in world space."""
        boxes = self.pool.bounds[self.part_table[self.instance_parts, MESH]]
        axes, origins = self.instance_matrices[:, :3, :3], self.instance_matrices[:, 3, :3]
        centers = np.einsum("ni,nij->nj", boxes.mean(axis=1), axes) + origins
        reaches = np.einsum("ni,nij->nj", (boxes[:, 1] - boxes[:, 0]) / 2, np.abs(axes))
        return np.stack([centers - reaches, centers + reaches], axis=1)

    def outline_points(self) -> Array:
        """Return (n, 3) points in world space that span the scene: its vertices, or boxes if instances abound."""
        if len(self.instance_parts) > OUTLINED_INSTANCES:
            points = self.instance_bounds.reshape(-1, 3)
        else:
            meshes = (self.pool.meshes[self.parts[part].mesh] for part in self.instance_parts)
            stride = self.triangle_count // OUTLINE_POINTS + 1
            placed = (
                m.positions[::stride] @ to[:3, :3] + to[3, :3]
                for m, to in zip(meshes, self.instance_matrices, strict=True)
            )
            points = np.concatenate([np.empty((0, 3)), *placed])
        points = points[np.isfinite(points).all(axis=1)]
        return points if len(points) else np.zeros((1, 3))

    def uses(self) -> Iterator[tuple[Material, Use]]:
        return ((material, use) for material in self.materials for use in material.uses)

    @property
    def textures(self) -> list[Texture]:
        return list(dict.fromkeys(use.texture for _, use in self.uses()))


class Shot(NamedTuple):
    """One camera on one frame."""

    snapshot: Snapshot
    camera: Camera
    frame: int
