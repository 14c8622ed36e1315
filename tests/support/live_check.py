"""Draws with the viewport's shaders under `gpu.init()`, beside the core. Prints the disagreements as JSON.

Its argument is the backend: OPENGL or VULKAN.
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tools"))
import checkout

checkout.load_package()
import bpy
import gpu
import numpy as np
from mipscope.operators.host import prepare

prepare()
import building
from mipscope.core.base.tasks import drain
from mipscope.core.present.gpu_scene import gpu_scene_of
from mipscope.core.render.settings import Shading, Side
from mipscope.core.render.shading.choice import wanted_node
from mipscope.core.texture.sampling.settings import Sampler
from mipscope.operators.scene.files import start_empty
from mipscope.ui.viewport.blit import Rect, draw_line, draw_picture, upload
from mipscope.ui.viewport.live import LiveScene
from mipscope.ui.viewport.shaders import LIVE_OVERLAYS

SIDE = 256


def build():
    start_empty()
    ground = building.Nodes(building.blank_image(512))
    building.quad(ground.at(ground.add("NewGeometry").outputs["Position"]), 30)
    culled = building.Nodes(building.blank_image(2048))
    culled.material.use_backface_culling = True
    first = building.quad(culled, at=(-1, 0, 0.6))
    for x, scale in (0.2, (-0.7, 0.3, 1)), (1.2, (1, 1, -1)):
        twin = first.copy()
        twin.location.x, twin.scale = x, scale
        bpy.context.scene.collection.objects.link(twin)
    building.quad(None, 0.5, (0, -1.2, 0.3))
    building.camera((0, -3, 1.5), (1.15, 0, 0.1), (SIDE, SIDE), type="PERSP", lens=30)


def pixels(texture):
    return np.array(texture.read().to_list())[::-1].astype(int)


def main():
    build()
    snapshot, camera, _ = building.shot()
    live, found = LiveScene(drain(gpu_scene_of(snapshot, [wanted_node(each, "") for each in snapshot.materials]))), {}
    samplers = (
        Sampler(),
        Sampler("trilinear", bias=1),
        Sampler(model="textbook", max_anisotropy=4),
        Sampler("nearest-mip"),
        Sampler("ewa", model="textbook"),
    )
    for name in LIVE_OVERLAYS:
        for sampler in samplers:
            ours = building.picture(name, Shading(sampler)).rgba
            gaps = np.abs(pixels(live.draw(snapshot, camera, Side(name, Shading(sampler)), (SIDE, SIDE))) - ours).max(
                axis=2
            )
            found[f"{name}, {sampler}"] = (gaps > 10)[ours[..., 3] > 0].mean()
    screen = gpu.types.GPUOffScreen(SIDE, SIDE, format="RGBA32F")
    with screen.bind():
        gpu.state.active_framebuffer_get().clear(color=(0, 0, 0, 0))
        draw_picture(upload(ours), Rect(0, 0, SIDE, SIDE))
        shown = np.array(screen.texture_color.read().to_list())[::-1]
        draw_line([(0, 0), (1, 1)], (1, 1, 1), 2)
    found["picture"] = (np.abs(building.srgb_encoded(shown[..., :3]) * 255 - ours[..., :3]) > 0.5).mean()
    print(json.dumps(found))


bpy.context.preferences.system.gpu_backend = sys.argv[1]
gpu.init()
assert gpu.platform.backend_type_get() == sys.argv[1]
main()
