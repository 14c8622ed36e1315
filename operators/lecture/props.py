"""Builds the lesson's floor and the other props."""

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.scene import lesson_floor as lesson
from ...core.scene.lesson_floor import DARK, EYE, FLOOR_CORNERS, LIGHT, SQUARE_SIDE, TEXTURE_SIDE

SIZE, METERS_PER_TILE = lesson.SIZE, lesson.METERS_PER_TILE
WALL_DISTANCE, WALL_TILES = 1.0, 1.5
MOVE_METERS = 2.0
SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
RIDES_ALONG = "mipscope_rides_along"  # marks a wall, which a moving camera takes with it
POSTER_SIZE = 24, 32


def checker_image() -> Any:
    image = bpy.data.images.new(lesson.TEXTURE_NAME, TEXTURE_SIDE, TEXTURE_SIDE, float_buffer=True, is_data=True)
    image.pixels.foreach_set(lesson.checker_pixels().ravel())
    return image


def poster_image() -> Any:
    """A gradient above, which any block format holds, and patches of unrelated colors below, which strain them."""
    width, height = POSTER_SIZE
    image = bpy.data.images.new("Lesson Poster", width, height)
    pixels = np.ones((height, width, 4), np.float32)
    along = (np.arange(height)[:, None] + np.arange(width) / 2)[..., None] / height
    pixels[..., :3] = (1.5, 0.7, -0.3) + along * (-0.95, -0.35, 0.9)
    paints = np.array([(0.9, 0.15, 0.1), (0.1, 0.7, 0.2), (0.15, 0.3, 0.9), (0.95, 0.85, 0.2), (0.95, 0.95, 0.95)])
    rows, columns = np.indices((height // 2, width)) // 3
    pixels[: height // 2, :, :3] = paints[(2 * rows + columns) % len(paints)]
    image.pixels.foreach_set(pixels.ravel())
    return image


def textured_material(name: str, node_type: str) -> tuple[Any, Any]:
    """Return a new material, and the texture node that gives its base color."""
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    tree = material.node_tree
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    texture = tree.nodes.new(node_type)
    texture.location = shader.location.x - 340, shader.location.y
    tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
    return material, texture


def image_material(image: Any) -> Any:
    material, texture = textured_material(image.name, "ShaderNodeTexImage")
    texture.image = image
    return material


def kept_material(image: Any) -> Any:
    image.pack()  # or its pixels would not survive saving
    return image_material(image)


def checker_material(squares: float = TEXTURE_SIDE / SQUARE_SIDE, uv_map: str = "") -> Any:
    """A Checker Texture on the UVs; by default with the lesson's squares."""
    material, checker = textured_material("Checker", "ShaderNodeTexChecker")
    coordinates = material.node_tree.nodes.new("ShaderNodeUVMap")
    coordinates.uv_map = uv_map
    coordinates.location = checker.location.x - 200, checker.location.y
    material.node_tree.links.new(coordinates.outputs["UV"], checker.inputs["Vector"])
    checker.inputs["Scale"].default_value = squares
    checker.inputs["Color1"].default_value, checker.inputs["Color2"].default_value = (*[DARK] * 3, 1), (*[LIGHT] * 3, 1)
    return material


def add_quad(scene: Any, name: str, corners: Sequence[Sequence[float]], uvs: Any, material: Any) -> Any:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(corners, [], [range(4)])
    mesh.uv_layers.new().data.foreach_set("uv", np.ravel(uvs))
    mesh.materials.append(material)
    quad = bpy.data.objects.new(name, mesh)
    scene.collection.objects.link(quad)
    return quad


def add_floor(scene: Any, material: Any, tile: tuple[float, float] = lesson.TILE) -> Any:
    return add_quad(scene, "Floor", FLOOR_CORNERS, np.array(FLOOR_CORNERS)[:, :2] / tile, material)


def add_camera(scene: Any) -> Any:
    lens = bpy.data.cameras.new("Lesson Camera")
    lens.lens, lens.sensor_width = lesson.LENS_MM, lesson.SENSOR_WIDTH_MM
    lens.clip_start, lens.clip_end = lesson.NEAR, lesson.FAR
    camera = scene.camera = bpy.data.objects.new(lens.name, lens)
    camera.location, camera.rotation_euler = EYE, (math.pi / 2 - math.atan(lesson.SLOPE), 0, 0)
    scene.collection.objects.link(camera)
    return camera


def empty_lesson_scene(name: str) -> Any:
    scene = bpy.data.scenes.new(name)
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.view_settings.view_transform = "Standard"
    return scene


def build_lesson_scene(material: Any = None) -> Any:
    """Return a new scene with the floor and its camera."""
    scene = empty_lesson_scene("Lesson")
    add_floor(scene, material or image_material(checker_image()))
    add_camera(scene)
    return scene


def _carry(camera: Any, wall: Any, camera_matrix: Any) -> None:
    """Make the wall the camera's child, where it stands."""
    wall.parent, wall.matrix_parent_inverse = camera, camera_matrix.inverted_safe()
    wall[RIDES_ALONG] = True


def add_poster(scene: Any, material: Any) -> Any:
    """Fill the lesson camera's view with two copies of the poster, at two pixels to a texel."""
    corners = sorted(scene.camera.data.view_frame(scene=scene), key=lambda each: math.atan2(each.y, each.x))
    repeats = np.divide(SIZE, POSTER_SIZE) / 2
    poster = add_quad(scene, "Poster", corners, SQUARE * repeats, material)
    poster.matrix_world = scene.camera.matrix_world
    return poster


def add_wall(scene: Any, material: Any) -> Any:
    """Add a square that faces the camera squarely, in the upper right of its view, and moves with it."""
    frame = scene.camera.data.view_frame(scene=scene)
    right, top, depth = max(corner.x for corner in frame), max(corner.y for corner in frame), frame[0].z
    scale = 1 if scene.camera.data.type == "ORTHO" else WALL_DISTANCE / abs(depth)
    side = min(right, top) * scale
    corner = np.array([right, top]) * scale * 0.9 - side
    corners = [(*(corner + each * side), -WALL_DISTANCE) for each in SQUARE]
    wall = add_quad(scene, "Wall", corners, SQUARE * WALL_TILES, material)
    wall.matrix_world = scene.camera.matrix_world.normalized()
    _carry(scene.camera, wall, scene.camera.matrix_world)
    return wall


def add_moving_camera(scene: Any) -> Any:
    """Add a copy of the camera that creeps forward, level with the ground, and back, over the scene's frames."""
    start, still = scene.camera.matrix_world.copy(), scene.camera
    camera = scene.camera = bpy.data.objects.new("Moving Camera", still.data)
    scene.collection.objects.link(camera)
    camera.matrix_world = start
    for wall in (each for each in still.children if RIDES_ALONG in each):
        wall.matrix_basis = wall.matrix_world.copy()
        _carry(camera, wall, start)
    ahead = np.array([*start.col[1].xy - start.col[2].xy, 0])
    ahead *= MOVE_METERS / max(float(np.linalg.norm(ahead)), 1e-9)
    for frame, share in (scene.frame_start, 0), ((scene.frame_start + scene.frame_end) / 2, 1), (scene.frame_end, 0):
        camera.location = np.array(start.translation) + ahead * share
        camera.keyframe_insert("location", frame=frame)
    return camera
