"""Draws the overlays that need only derivatives on the GPU, for as long as the view moves."""

from collections.abc import Sequence
from typing import Any

import gpu
from gpu_extras.batch import batch_for_shader

from ...core.present.catalog import overlay_for
from ...core.present.gpu_scene import GpuScene
from ...core.present.paint import light_direction, ramp_table
from ...core.render.settings import Side
from ...core.scene.camera import Camera
from ...core.scene.snapshot import Snapshot
from ...core.texture.sampling.settings import FILTERS
from .shaders import LIVE_OVERLAYS, bind_parameters, float_texture, list_texture, live_shader


class LiveScene:
    """A snapshot's triangles on the GPU. Moving objects costs only their matrices."""

    def __init__(self, gpu_scene: GpuScene) -> None:
        self._batches = [
            (batch_for_shader(live_shader(), "TRIS", {"position": each.positions, "extras": each.extras}), each.copies)
            for each in gpu_scene.batches
        ]
        self._order = gpu_scene.order
        self._textures = {
            "table": list_texture(gpu_scene.table.reshape(-1, 4)),
            "masks": float_texture(gpu_scene.masks),
        }
        self._placed: Snapshot | None = None
        self._offscreen: Any = None

    def draw(self, snapshot: Snapshot, camera: Camera, side: Side, size: Sequence[int]) -> Any:
        """Return a texture of `size` pixels, with the values that `camera`'s own pixels would have."""
        if snapshot is not self._placed:
            rows = snapshot.instance_matrices[self._order, :, :3].transpose(0, 2, 1)
            self._textures["matrices"], self._placed = list_texture(rows.reshape(-1, 4)), snapshot
        if self._offscreen is None or (self._offscreen.width, self._offscreen.height) != tuple(size):
            self._offscreen = gpu.types.GPUOffScreen(*size)
        sampler, shader = side.shading.sampler, live_shader()
        model = sampler.model_parameters
        ramp = overlay_for(side.overlay, side.shading.density_target, snapshot.shown_unit).ramp
        assert ramp is not None
        self._textures["ramp"] = float_texture(ramp_table(ramp)[None] / 255)
        with self._offscreen.bind():
            gpu.state.depth_mask_set(True)
            gpu.state.active_framebuffer_get().clear(color=(0, 0, 0, 0), depth=1)
            gpu.state.depth_test_set("LESS_EQUAL")
            gpu.state.blend_set("NONE")
            shader.bind()
            for name, texture in self._textures.items():
                shader.uniform_sampler(name, texture)
            held = bind_parameters(
                shader,
                (camera.projection @ camera.view).T,
                (list(FILTERS).index(sampler.filter), sampler.max_ratio, sampler.bias, 0),
                (model.ellipse_axes, model.whole_ratio, 0, 0),
                (sampler.min_lod, sampler.max_lod, LIVE_OVERLAYS.index(side.overlay), snapshot.meters_per_unit),
                (*ramp.scale_and_offset, ramp.log, size[0] / camera.width),
                light_direction(camera.to_world),
            )
            for batch, copies in self._batches:
                batch.draw_instanced(shader, instance_count=copies)
            del held
            gpu.state.depth_test_set("NONE")
            gpu.state.depth_mask_set(False)
        return self._offscreen.texture_color
