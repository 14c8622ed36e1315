"""Triangle meshes, and the pool that lays them end to end for the kernels."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base.arrays import Array
from ..base.native.jit import kernel
from .material import GENERATED, is_uv_map


@dataclass(frozen=True, eq=False)
class Mesh:
    positions: Array  # (vertices, 3) float32
    corner_vertices: Array  # (corners,) int32
    triangles: Array  # (triangles, 3) uint32 corners
    slots: Array  # (triangles,) int32 material slot
    attributes: Mapping[
        str, Array
    ]  # float32: (corners, 2) UVs, (corners, 4) normals and colors, (vertices, 3) GENERATED

    @classmethod
    def of_triangles(cls, corners: Array, attributes: Mapping[str, Array] | None = None) -> "Mesh":
        """From (triangles, 3, 3) positions that share no vertex."""
        numbers = np.arange(corners.size // 3, dtype=np.int32)
        triangles, slots = numbers.view(np.uint32).reshape(-1, 3), np.zeros(len(corners), np.int32)
        return cls(corners.reshape(-1, 3).astype(np.float32), numbers, triangles, slots, attributes or {})

    @property
    def arrays(self) -> list[Array]:
        return [self.positions, self.corner_vertices, self.triangles, self.slots, *self.attributes.values()]

    def equals(self, other: "Mesh") -> bool:
        if self is other:
            return True
        same_names = list(self.attributes) == list(other.attributes)
        return same_names and all(map(np.array_equal, self.arrays, other.arrays))


def _joined(arrays: Sequence[Array], shape: tuple[int, ...], dtype: type) -> tuple[Array, Array]:
    """Return the arrays end to end, and where each starts."""
    starts = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
    if len(arrays) == 1:
        return np.ascontiguousarray(arrays[0], dtype), starts
    return np.concatenate([np.empty((0, *shape), dtype), *arrays], dtype=dtype), starts


@kernel
def _bound(positions: Array, starts: Array, bounds: Array, broken: Array) -> None:
    for mesh in range(len(bounds)):
        for vertex in range(starts[mesh], starts[mesh + 1]):
            for axis in range(3):
                value = positions[vertex, axis]
                if not abs(value) < np.inf:
                    broken[mesh] = True
                    continue
                if value < bounds[mesh, 0, axis]:
                    bounds[mesh, 0, axis] = value
                if value > bounds[mesh, 1, axis]:
                    bounds[mesh, 1, axis] = value


class MeshPool:
    def __init__(self, meshes: Sequence[Mesh]) -> None:
        self.meshes = tuple(meshes)
        self.identity = object()  # stands for the pool in cache keys, without keeping its arrays alive
        self.positions, self.vertex_starts = _joined([mesh.positions for mesh in meshes], (3,), np.float32)
        self.corner_vertices, self.corner_starts = _joined([mesh.corner_vertices for mesh in meshes], (), np.int32)
        self.triangles, self.triangle_starts = _joined([mesh.triangles for mesh in meshes], (3,), np.uint32)
        self.slots = _joined([mesh.slots for mesh in meshes], (), np.int32)[0]
        self.bounds = np.tile(np.array([[np.inf], [-np.inf]], np.float32), (len(meshes), 1, 3))
        self.has_broken_vertices = np.zeros(len(meshes), bool)
        _bound(self.positions, self.vertex_starts, self.bounds, self.has_broken_vertices)
        self.bounds[~np.isfinite(self.bounds)] = 0
        self._attributes: dict[str | None, tuple[Array, Array]] = {None: (self.positions, self.vertex_starts)}

    @cached_property
    def digest(self) -> str:
        total = hashlib.sha256()
        for mesh in self.meshes:
            for array in *mesh.arrays[:4], *(mesh.attributes[name] for name in sorted(mesh.attributes)):
                total.update(np.ascontiguousarray(array))
        return total.hexdigest()

    def holds(self, meshes: Sequence[Mesh]) -> bool:
        """True if pooling these would give this pool again, as on frames where no mesh deforms."""
        return len(meshes) == len(self.meshes) and all(map(Mesh.equals, meshes, self.meshes))

    def attribute(self, name: str | None) -> tuple[Array, Array]:
        """Return an attribute's values, or the positions for None, and each mesh's start: -1 if it lacks them."""
        if name is not None and name not in self._attributes:
            shape = (3 if name == GENERATED else 2 if is_uv_map(name) else 4,)
            nothing = np.empty((0, *shape), np.float32)
            values, starts = _joined([mesh.attributes.get(name, nothing) for mesh in self.meshes], shape, np.float32)
            self._attributes[name] = values, np.where(np.diff(starts) > 0, starts[:-1], -1)
        return self._attributes[name]
