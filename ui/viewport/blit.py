"""Draws pictures and lines over a region, in its pixels from the bottom left."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...core.base.arrays import Array
from .shaders import bind_parameters, float_texture, picture_shader

ALMOST_FARTHEST = 1 - 2**-22  # a few steps of a 24-bit depth buffer before its end


class Rect(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def overlap(self, other: "Rect") -> float:
        shared = Rect(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))
        return max(shared.width, 0) * max(shared.height, 0)


class Style(NamedTuple):
    opacity: float = 1.0
    clip: tuple[float, float] = (0.0, 2.0)  # the stretch of its width that is drawn
    has_grid: bool = False
    dims_after: tuple[int, int] | None = None


def upload(rgba: Array) -> Any:
    """Opaque RGBA8 read as int32 lies within 2²⁴ of zero, so one float32 holds it exactly."""
    return float_texture(np.ascontiguousarray(rgba).view(np.int32)[..., 0])


@cache
def _square() -> Any:
    return batch_for_shader(picture_shader(), "TRI_STRIP", {"corner": [(0, 0), (1, 0), (0, 1), (1, 1)]})


def draw_picture(texture: Any, rect: Rect, style: Style = Style(), is_packed: bool = True) -> None:
    shader, (_, _, width, height) = picture_shader(), gpu.state.viewport_get()
    gpu.state.blend_set("ALPHA_PREMULT")
    gpu.state.depth_test_set("NONE")
    shader.bind()
    shader.uniform_sampler("picture", texture)
    flags = style.opacity, is_packed, style.has_grid, style.dims_after is not None
    corners = np.divide(rect, (width, height) * 2) * 2 - 1
    held = bind_parameters(shader, corners, style.clip, (0, 0), flags, style.dims_after or (0, 0), (0, 0))
    _square().draw(shader)
    del held
    gpu.state.blend_set("NONE")


def fill(rect: Rect, color: Sequence[float], opacity: float = 1.0, only_on_solids: bool = False) -> None:
    """The color is sRGB, up to 255. Solids are whatever Blender has put into the depth buffer."""
    shader, (_, _, width, height) = gpu.shader.from_builtin("UNIFORM_COLOR"), gpu.state.viewport_get()
    left, bottom, right, top = np.divide(rect, (width, height) * 2) * 2 - 1
    corners = [(x, y, ALMOST_FARTHEST) for y in (bottom, top) for x in (left, right)]
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_mask_set(False)
    gpu.state.depth_test_set("GREATER" if only_on_solids else "NONE")
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(Matrix.Identity(4))
        shader.bind()
        shader.uniform_float("color", (*np.divide(color, 255), opacity))
        batch_for_shader(shader, "TRI_STRIP", {"pos": corners}).draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def draw_line(points: Sequence[tuple[float, float]], color: Sequence[float], width: float) -> None:
    """Draw with a dark rim, so that it shows on any picture."""
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    batch = batch_for_shader(shader, "LINE_STRIP", {"pos": [(x, y, 0) for x, y in points]})
    gpu.state.blend_set("ALPHA")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    for rgba, thickness in ((0, 0, 0, 0.8), width + 2), ((*color, 1), width):
        shader.uniform_float("color", rgba)
        shader.uniform_float("lineWidth", thickness)
        batch.draw(shader)
    gpu.state.blend_set("NONE")


def draw_frame(rect: Rect, color: Sequence[float], width: float) -> None:
    left, bottom, right, top = rect
    draw_line([(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)], color, width)
