"""Reads cameras."""

from typing import Any

import numpy as np

from ...core.base.errors import InputError
from ...core.scene.camera import Camera


def read_camera(camera: Any, depsgraph: Any, size: tuple[int, int]) -> Camera:
    evaluated, render = camera.evaluated_get(depsgraph), depsgraph.scene.render
    if evaluated.type != "CAMERA" or evaluated.data.type not in ("PERSP", "ORTHO"):
        raise InputError(f'"{camera.name}" is not a perspective or orthographic camera. Choose another')
    projection = evaluated.calc_matrix_camera(
        depsgraph, x=size[0], y=size[1], scale_x=render.pixel_aspect_x, scale_y=render.pixel_aspect_y
    )
    to_world = np.array(evaluated.matrix_world, np.float64)
    if not abs(np.linalg.det(to_world)) > 0:
        raise InputError(f'Camera "{camera.name}" is scaled to zero. Reset its scale')
    to_world[:3, :3] /= np.linalg.norm(to_world[:3, :3], axis=0)  # renders ignore a camera's scale
    found = Camera(camera.name, *size, np.linalg.inv(to_world), np.array(projection, np.float64))
    return found.clipped(evaluated.data.clip_start, max(evaluated.data.clip_end, evaluated.data.clip_start * 1.001))


def scene_cameras(scene: Any) -> list[Any]:
    return sorted((each for each in scene.objects if each.type == "CAMERA"), key=lambda each: each.name)


def camera_names(scene: Any, wanted: str) -> list[str]:
    """Resolve a name or "all". An empty name stands for the active camera, and no names for none at all."""
    cameras = scene_cameras(scene)
    names = [each.name for each in cameras]
    if wanted in names:
        return [wanted]
    if wanted == "all":
        return [each.name for each in cameras if each.data.type in ("PERSP", "ORTHO")]
    if not wanted:
        return [""] if scene.camera else names[:1]
    choices = f"Use one of {', '.join(names)}" if names else "It has none, so leave the option out"
    raise InputError(f'Scene "{scene.name}" has no camera "{wanted}". {choices}')
