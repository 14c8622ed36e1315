"""The scenes of the benchmark, built or opened in Blender."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from checkout import ALBEDO, SHIP, TREE
from mipscope.operators.lecture import props
from mipscope.operators.scene.files import open_scene, start_empty

HD, UHD = (1920, 1080), (3840, 2160)


def albedo_material() -> Any:
    return props.image_material(bpy.data.images.load(str(ALBEDO)))


def empty_scene() -> Any:
    start_empty()
    props.add_camera(bpy.context.scene)
    return bpy.context.scene


def floor() -> Any:
    scene = empty_scene()
    props.add_floor(scene, albedo_material())
    return scene


def hills_mesh(triangles: int, width: float = 16) -> Any:
    """A rolling grid in front of the lesson's camera, with the UVs of its floor."""
    side = round((triangles / 2) ** 0.5)
    x, y = np.meshgrid(np.linspace(-width / 2, width / 2, side + 1), np.linspace(-1, width - 1, side + 1))
    positions = np.stack([x, y, 0.12 * np.sin(2 * x) * np.cos(1.5 * y) + 0.012 * y * y], axis=-1).reshape(-1, 3)
    first = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).ravel()
    corners = (first[:, None] + (0, 1, side + 2, side + 1)).ravel().astype(np.int32)
    mesh = bpy.data.meshes.new("Hills")
    mesh.vertices.add(len(positions))
    mesh.loops.add(len(corners))
    mesh.polygons.add(len(first))
    mesh.attributes["position"].data.foreach_set("vector", positions.astype(np.float32).ravel())
    mesh.loops.foreach_set("vertex_index", corners)
    mesh.polygons.foreach_set("loop_start", np.arange(0, len(corners), 4, dtype=np.int32))
    uv = (positions[corners, :2] / props.METERS_PER_TILE).astype(np.float32)
    mesh.uv_layers.new().uv.foreach_set("vector", uv.ravel())
    mesh.update(calc_edges=True)
    return mesh


def add_object(scene: Any, mesh: Any, location: Any = (0, 0, 0)) -> Any:
    added = bpy.data.objects.new(mesh.name, mesh)
    added.location = location
    scene.collection.objects.link(added)
    return added


def hills(triangles: int) -> Any:
    scene = empty_scene()
    add_object(scene, hills_mesh(triangles)).data.materials.append(albedo_material())
    return scene


FRAME_SCENES: dict[str, Callable[[], Any]] = {
    "Floor": floor,
    "Ship": lambda: open_scene(SHIP),
    "Tree": lambda: open_scene(TREE),
    "1M triangles": lambda: hills(1_000_000),
    "10M triangles": lambda: hills(10_000_000),
}
