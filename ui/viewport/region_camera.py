"""The camera that a 3D View stands for, at the screen's resolution."""

from typing import Any

import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d

from ...core.scene.camera import Camera
from ...operators.scene.cameras import read_camera
from ...operators.settings import camera_size, screen_size
from .blit import Rect


def region_camera(context: Any) -> tuple[Camera, Rect]:
    """Return the camera, and the part of the region that its picture covers."""
    region, view, space, scene = context.region, context.region_data, context.space_data, context.scene
    lens = space.camera if space.use_local_camera else scene.camera
    if view.view_perspective == "CAMERA" and lens and lens.type == "CAMERA" and lens.data.type in ("PERSP", "ORTHO"):
        depsgraph = context.evaluated_depsgraph_get()
        lens = lens.evaluated_get(depsgraph)
        to_world = lens.matrix_world.normalized()
        corners = [
            location_3d_to_region_2d(region, view, to_world @ each) for each in lens.data.view_frame(scene=scene)
        ]
        if None not in corners:
            rect = Rect(*np.min(corners, axis=0).tolist(), *np.max(corners, axis=0).tolist())
            is_own_size = scene.mipscope.target == "viewport"
            size = screen_size(scene, rect.width, rect.height) if is_own_size else camera_size(scene)
            return read_camera(lens, depsgraph, size), rect
    size = screen_size(scene, region.width, region.height)
    camera = Camera("Viewport", *size, np.array(view.view_matrix, np.float64), np.array(view.window_matrix, np.float64))
    if view.view_perspective == "PERSP":
        camera = camera.clipped(space.clip_start, max(space.clip_end, space.clip_start * 1.001))
    return camera, Rect(0, 0, region.width, region.height)
