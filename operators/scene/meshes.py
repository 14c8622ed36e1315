"""Copies an evaluated mesh in bulk. `foreach_get` is only fast in each property's exact type."""

from typing import Any

import numpy as np

from ...core.base.arrays import Array
from ...core.scene.material import COLORS, GENERATED, NORMALS
from ...core.scene.meshes import Mesh

NO_TRIANGLES = Mesh(
    np.empty((0, 3), np.float32), np.empty(0, np.int32), np.empty((0, 3), np.uint32), np.empty(0, np.int32), {}
)


def bulk(collection: Any, name: str, width: int, dtype: type) -> Array:
    values: Array = np.empty(len(collection) * width, dtype)
    collection.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def read_mesh(instance: Any, wanted: frozenset[str], has_slots: bool) -> Mesh:
    """Read an evaluated object's mesh, with the wanted attributes: "" is the UV map that renders use."""
    if not instance.data.is_editmode:
        return _copy(instance.data, instance, wanted, has_slots)
    try:
        return _copy(instance.to_mesh(), instance, wanted, has_slots)
    finally:
        instance.to_mesh_clear()


def _copy(mesh: Any, instance: Any, wanted: frozenset[str], has_slots: bool) -> Mesh:
    triangles = bulk(mesh.loop_triangles, "loops", 3, np.uint32)
    if not len(triangles):
        return NO_TRIANGLES
    stored = mesh.attributes
    positions = bulk(stored["position"].data, "vector", 3, np.float32)
    corner_vertices = bulk(stored[".corner_vert"].data, "value", 1, np.int32)
    by_face = stored.get("material_index") if has_slots else None
    if by_face is None or (by_face.domain, by_face.data_type) != ("FACE", "INT"):
        slots = np.zeros(len(triangles), np.int32)
    else:
        slots = bulk(by_face.data, "value", 1, np.int32)[bulk(mesh.loop_triangle_polygons, "value", 1, np.int32)]
    attributes = {}
    for name in wanted:
        values: Array | None
        if name == GENERATED:
            values = _generated(mesh, instance, positions)
        elif name == NORMALS:
            values = np.pad(bulk(mesh.corner_normals, "vector", 3, np.float32), ((0, 0), (0, 1)))
        elif name.startswith(COLORS):
            values = _colors(mesh, name.removeprefix(COLORS), corner_vertices)
        else:
            values = _uv_map(mesh, name, corner_vertices)
        if values is not None:
            attributes[name] = values
    return Mesh(positions, corner_vertices, triangles, slots, attributes)


def _uv_map(mesh: Any, name: str, corner_vertices: Array) -> Array | None:
    """Geometry Nodes may leave a UV map as a 3D vector, or on the vertices."""
    for layer in () if name else mesh.uv_layers:
        name = layer.name if layer.active_render or not name else name
    attribute = mesh.attributes.get(name)
    width = {"FLOAT2": 2, "FLOAT_VECTOR": 3}.get(attribute.data_type) if attribute else None
    if not width or attribute.domain not in ("CORNER", "POINT"):
        return None
    values = bulk(attribute.data, "vector", width, np.float32)[:, :2]
    return values if attribute.domain == "CORNER" else values[corner_vertices]


def _colors(mesh: Any, name: str, corner_vertices: Array) -> Array | None:
    attribute = mesh.color_attributes.get(name or mesh.color_attributes.default_color_name)
    if attribute is None:
        return None
    values = bulk(attribute.data, "color", 4, np.float32)
    return values if attribute.domain == "CORNER" else values[corner_vertices]


def _generated(mesh: Any, instance: Any, positions: Array) -> Array:
    """Undeformed positions, from 0 to 1 across the texture space."""
    original = instance.original
    is_own = original.type == "MESH" and not instance.is_from_instancer
    space = (original.data.texture_mesh or original.data) if is_own else mesh
    if is_own and (original.modifiers or original.data.shape_keys):
        positions = bulk(mesh.vertices, "undeformed_co", 3, np.float32)
    size = np.array(space.texspace_size, np.float32)
    return np.asarray(
        (positions - np.array(space.texspace_location, np.float32)) / (2 * np.where(size, size, 1)) + 0.5, np.float32
    )


def face_uvs(mesh: Any, uv_map: str) -> tuple[Array, Array]:
    """Return the middle of each face's UVs, NaN without such a map, and each face's material slot."""
    starts, counts, slots = (
        bulk(mesh.polygons, name, 1, np.int32) for name in ("loop_start", "loop_total", "material_index")
    )
    uv = _uv_map(mesh, uv_map, bulk(mesh.loops, "vertex_index", 1, np.int32))
    if uv is None or not len(starts):
        return np.full((len(starts), 2), np.nan), slots
    return np.add.reduceat(uv, starts) / counts[:, None], slots
