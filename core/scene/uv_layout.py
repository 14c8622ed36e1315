"""Where a mesh's triangles lie on a texture. A layout is (triangles, 3, 2) float32, in the texture's UV square."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..base.arrays import Array
from .material import Coordinates, Material, Use
from .meshes import Mesh
from .snapshot import Snapshot
from .texture import Texture


def _is_on_uvs(use: Use, mesh: Mesh) -> bool:
    coordinates = use.coordinates
    is_plain = coordinates.source == "uv" and not coordinates.box
    return use.is_measurable and is_plain and coordinates.uv_map in mesh.attributes


def _layout(mesh: Mesh, corners: Array, coordinates: Coordinates, is_tile: bool) -> Array:
    matrix = np.reshape(coordinates.matrix, (3, 4)).astype(np.float32)
    with np.errstate(all="ignore"):
        uv = mesh.attributes[coordinates.uv_map][corners] @ matrix[:2, :2].T + matrix[:2, 3]
        keeps = np.isfinite(uv).all(axis=(1, 2))
        if is_tile:
            keeps &= (np.floor(uv.mean(axis=1)) == 0).all(axis=1)
    return uv[keeps]


def mesh_layouts(mesh: Mesh, materials: Sequence[Material], stride: int = 1) -> Iterator[tuple[Texture, Array]]:
    """`materials` are by slot. A stride above 1 gives a sample of the triangles."""
    slots = mesh.slots[::stride].clip(0, len(materials) - 1)
    for slot, material in enumerate(materials):
        uses = [use for use in material.uses if _is_on_uvs(use, mesh)]
        if not uses:
            continue
        corners = mesh.triangles[::stride][slots == slot]
        layouts: dict[Coordinates, Array] = {}  # a material's maps mostly share one
        for use in uses if len(corners) else ():
            coordinates = use.coordinates.on_tile(use.texture.tile)
            if coordinates not in layouts:
                layouts[coordinates] = _layout(mesh, corners, coordinates, bool(use.texture.tile))
            yield use.texture, layouts[coordinates]


def layouts_of(snapshot: Snapshot) -> dict[Texture, list[Array]]:
    found: dict[Texture, list[Array]] = {}
    for mesh, materials in dict.fromkeys((part.mesh, part.materials) for part in snapshot.parts):
        for texture, layout in mesh_layouts(snapshot.pool.meshes[mesh], [snapshot.materials[i] for i in materials]):
            found.setdefault(texture, []).append(layout)
    return found
