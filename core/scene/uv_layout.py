"""Where a mesh's triangles lie on a texture. A layout is (triangles, 3, 2) float32, in the texture's UV square."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base.arrays import Array
from .material import Material, Use
from .meshes import Mesh
from .snapshot import Snapshot
from .texture import Texture


@dataclass(frozen=True, eq=False)
class Faces:
    """The triangles of one material slot, as one of its images is laid on them."""

    uv: Array  # (corners, 2)
    triangles: Array  # (triangles, 3) corners
    matrix: tuple[float, ...]
    wraps: tuple[str, str]
    is_tile: bool

    @cached_property
    def digest(self) -> str:
        total = hashlib.sha256(repr((self.matrix, self.wraps, self.is_tile)).encode())
        total.update(np.ascontiguousarray(self.uv))
        total.update(self.triangles)
        return total.hexdigest()

    def layout(self, stride: int = 1) -> Array:
        """A stride above 1 gives a sample of the triangles."""
        matrix = np.reshape(self.matrix, (3, 4)).astype(np.float32)
        with np.errstate(all="ignore"):
            uv = self.uv.take(self.triangles[::stride].ravel(), axis=0) @ matrix[:2, :2].T + matrix[:2, 3]
            uv = uv.reshape(-1, 3, 2)
            is_finite = np.isfinite(uv)
            if is_finite.all() and not self.is_tile:
                return uv
            keeps = is_finite.all(axis=(1, 2))
            if self.is_tile:
                is_centered = (np.floor(uv.mean(axis=1)) == 0).all(axis=1)
                reaches_in = ((uv.max(axis=1) > 0) & (uv.min(axis=1) < 1)).all(axis=1)
                keeps &= is_centered | reaches_in
        return uv[keeps]


def _is_on_uvs(use: Use, mesh: Mesh) -> bool:
    coordinates = use.coordinates
    is_plain = coordinates.source == "uv" and not coordinates.box
    return use.is_measurable and is_plain and coordinates.uv_map in mesh.attributes


def mesh_faces(mesh: Mesh, materials: Sequence[Material]) -> Iterator[tuple[Texture, Faces | None]]:
    """`materials` are by slot. A texture that is not simply laid on by a UV map comes with None."""
    slots = mesh.slots.clip(0, len(materials) - 1)
    ends = np.cumsum(np.bincount(slots, minlength=len(materials)))
    for material, own in zip(materials, np.split(np.argsort(slots, kind="stable"), ends[:-1]), strict=True):
        if not material.uses:
            continue
        triangles = mesh.triangles.take(own, axis=0)
        found: dict[object, Faces] = {}  # a material's maps mostly share one
        for use in material.uses if len(triangles) else ():
            if not _is_on_uvs(use, mesh):
                yield use.texture, None
                continue
            coordinates, is_tile = use.coordinates.on_tile(use.texture.tile), bool(use.texture.tile)
            faces = Faces(mesh.attributes[coordinates.uv_map], triangles, coordinates.matrix, use.wraps, is_tile)
            yield use.texture, found.setdefault((coordinates, use.wraps, is_tile), faces)


def layouts_of(snapshot: Snapshot) -> dict[Texture, list[Array]]:
    found: dict[Texture, list[Array]] = {}
    layouts: dict[Faces, Array] = {}
    for mesh, materials in dict.fromkeys((part.mesh, part.materials) for part in snapshot.parts):
        for texture, faces in mesh_faces(snapshot.pool.meshes[mesh], [snapshot.materials[i] for i in materials]):
            if faces is None:
                continue
            if faces not in layouts:
                layouts[faces] = faces.layout()
            found.setdefault(texture, []).append(layouts[faces])
    return found
