"""From one thread to all. This table needs no Blender, so that it runs on any machine with numba."""

import numpy as np
from mipscope.core import MipChain
from mipscope.core.base.tasks import drain, set_thread_limit, thread_count
from mipscope.core.jobs.overlay import draw_overlays
from mipscope.core.render.settings import Shading
from mipscope.core.render.shading.visibility import see
from mipscope.core.scene.camera import look_at
from mipscope.core.scene.material import Material, Use
from mipscope.core.scene.meshes import Mesh
from mipscope.core.scene.snapshot import Snapshot
from mipscope.core.scene.texture import Texture
from timing import best_time, duration, heading, row


def _ground(side: int, texture: Texture) -> Snapshot:
    cells = np.stack(np.meshgrid(range(side), range(side), [0]), axis=-1).reshape(-1, 1, 3)
    square = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 0, 0), (1, 1, 0), (0, 1, 0)])
    corners = ((cells + square) * 16 / side - (8, 1, 0)).reshape(-1, 3, 3)
    return Snapshot.of_mesh(
        Mesh.of_triangles(corners, {"": corners.reshape(-1, 3)[:, :2] / 4}), Material("", (Use(texture),))
    )


def run() -> None:
    pixels = np.random.default_rng(0).integers(0, 256, (4096, 4096, 3), np.uint8)
    texture = Texture("noise", "noise", "", 2048, 2048, True, True, False, lambda: pixels[:2048, :2048])
    floor, hills = _ground(1, texture), _ground(707, texture)

    def frame(snapshot: Snapshot, size: tuple[int, int], overlay: str) -> None:
        camera = look_at("", size, np.array([0, -1.5, 0.8]), np.array([0, 6, -2.2]), 1.24, 100)
        drain(draw_overlays(drain(see(snapshot, camera, Shading())), [overlay], Shading()))

    works = {
        "Floor, 1080p, 16×": lambda: frame(floor, (1920, 1080), "filtered"),
        "1M triangles, 4K, 16×": lambda: frame(hills, (3840, 2160), "filtered"),
        "Reference, 1080p": lambda: frame(floor, (1920, 1080), "reference"),
        "4K mip chain": lambda: MipChain.build(pixels),
    }
    counts = sorted({min(2**power, thread_count()) for power in range(thread_count().bit_length() + 1)})
    heading("Threads", "Work", *map(str, counts))
    for name, work in works.items():
        times = [set_thread_limit(count) or best_time(work)[0] for count in counts]
        row(name, *(f"{duration(seconds)} ({times[0] / seconds:.1f}×)" for seconds in times))
    set_thread_limit(0)
