"""The scenes of the benchmark, built or opened in Blender."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from checkout import ALBEDO, SHIP, TREE
from mipscope.core.base.tasks import parallel
from mipscope.operators.lecture import props
from mipscope.operators.scene.files import open_scene, start_empty
from PIL import Image, ImageChops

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


def crowd(count: int) -> Any:
    scene, material, rng = empty_scene(), albedo_material(), np.random.default_rng(0)
    mesh = hills_mesh(32, 0.2)
    mesh.materials.append(material)
    for x, y in rng.uniform((-8, 1), (8, 16), (count, 2)):
        add_object(scene, mesh.copy(), (x, y, 0))
    return scene


def forest(count: int) -> Any:
    """One small mesh on every vertex of a grid."""
    scene = empty_scene()
    ground, plant = add_object(scene, hills_mesh(2 * count)), add_object(scene, hills_mesh(32, 0.04))
    plant.data.materials.append(albedo_material())
    plant.parent, ground.instance_type = ground, "VERTS"
    return scene


def scattered(folder: Path, count: int) -> Any:
    """Small tiles in front of the camera, each with a material and an image of its own. More take more room."""
    scene, rng, reach = empty_scene(), np.random.default_rng(0), count**0.5 / 2
    source, tile = Image.open(ALBEDO).convert("RGB").resize((512, 512)), hills_mesh(2, 0.5)
    for index, (x, y) in enumerate(rng.uniform((-reach, 1), (reach, 1 + 2 * reach), (count, 2))):
        left, top = rng.integers(0, 512 - 64, 2)
        source.crop((left, top, left + 64, top + 64)).save(folder / f"{index}.png", compress_level=1)
        mesh = add_object(scene, tile.copy(), (x, y, 0)).data
        mesh.materials.append(props.image_material(bpy.data.images.load(str(folder / f"{index}.png"))))
    scene.camera.location, scene.camera.rotation_euler = (0, 1 + reach, 5 * reach), (0, 0, 0)
    scene.camera.data.lens, scene.camera.data.clip_end = 50, 20 * reach
    return scene


def painted_hills(folder: Path, triangles: int, textures: int, side: int, frames: int = 1) -> Any:
    """Strips of hills, each with an image of its own, under a camera that flies over them."""
    scene, source = empty_scene(), Image.open(ALBEDO).convert("RGB").resize((side, side))
    mesh = add_object(scene, hills_mesh(triangles)).data

    def save(index: int) -> Path:
        ImageChops.offset(source, 37 * index, 91 * index).save(folder / f"{index}.png", compress_level=1)
        return folder / f"{index}.png"

    for path in parallel(save, range(textures)):
        mesh.materials.append(props.image_material(bpy.data.images.load(str(path))))
    across = round(len(mesh.polygons) ** 0.5)
    strips = (np.arange(len(mesh.polygons)) % across * textures // across).astype(np.int32)
    mesh.polygons.foreach_set("material_index", strips)
    for frame, place in (1, (-3, -2.5, 2.2)), (max(frames, 2), (3, 2, 2.6)):
        scene.camera.location = place
        scene.camera.keyframe_insert("location", frame=frame)
    scene.render.resolution_x, scene.render.resolution_y = HD
    return scene
