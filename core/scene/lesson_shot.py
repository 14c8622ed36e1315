"""The lesson's floor as Blender's would be read, for commands that do not start Blender."""

import math

import numpy as np

from .camera import look_at
from .lesson_floor import (
    EYE,
    FAR,
    FLOOR_CORNERS,
    LENS_MM,
    NEAR,
    SENSOR_WIDTH_MM,
    SIZE,
    SLOPE,
    TEXTURE_NAME,
    TEXTURE_SIDE,
    TILE,
    checker_pixels,
)
from .material import Material, Use
from .meshes import Mesh
from .snapshot import Shot, Snapshot
from .texture import Texture


def lesson_shot() -> Shot:
    corners = np.array(FLOOR_CORNERS)[[0, 1, 2, 0, 2, 3]]
    floor = Mesh.of_triangles(corners.reshape(2, 3, 3), {"": (corners[:, :2] / TILE).astype(np.float32)})
    texture = Texture(
        TEXTURE_NAME,
        TEXTURE_NAME,
        "",
        TEXTURE_SIDE,
        TEXTURE_SIDE,
        srgb=False,
        is_color=False,
        has_alpha=False,
        read=checker_pixels,
    )
    sensor_height_mm = SENSOR_WIDTH_MM * SIZE[1] / SIZE[0]
    vertical_fov = 2 * math.atan(sensor_height_mm / 2 / LENS_MM)
    camera = look_at("Lesson Camera", SIZE, np.array(EYE), np.add(EYE, (0, 1, -SLOPE)), vertical_fov, FAR)
    return Shot(Snapshot.of_mesh(floor, Material(TEXTURE_NAME, (Use(texture),))), camera.clipped(NEAR, FAR), 1)
