"""The waits that have no peer: reading scenes, the viewport at rest, and starting up."""

import time
from typing import Any

import bpy
import numpy as np
import scenes
from checkout import SHIP
from frames import draw_frame
from mipscope.core.base.tasks import advance, drain
from mipscope.core.jobs.bake import bake_widths
from mipscope.core.jobs.view import draw_sides
from mipscope.core.present.picture import Drawn
from mipscope.core.render.settings import Shading, Side, WidthBake
from mipscope.core.scene.checker import virtual_checker
from mipscope.core.scene.material import Extras
from mipscope.core.texture.sampling.settings import Sampler
from mipscope.operators.scene.files import open_scene
from mipscope.operators.scene.reader import SceneReader
from mipscope.operators.scene.shots import Shots
from start_up import time_start_up
from timing import best_time, heading, limit_row


def _read_seconds() -> float:
    depsgraph = bpy.context.evaluated_depsgraph_get()
    return best_time(lambda: SceneReader().read(depsgraph), 5)[0]


def _exact_picture(snapshot: Any, camera: Any) -> None:
    """Up to the floats that are handed to the GPU."""
    (drawn,) = drain(draw_sides(snapshot, camera, [Side("mip-level", Shading())]))
    drawn.picture.packed.view(np.int32).astype(np.float32)


def _error_overlay(snapshot: Any, camera: Any) -> None:
    """As the viewport does it: in slices, and with its draft."""

    def show(drawn: list[Drawn]) -> None:
        drawn[0].picture.packed.view(np.int32).astype(np.float32)

    job = draw_sides(snapshot, camera, [Side("error", Shading())], show)
    try:
        while True:
            advance(job)
    except StopIteration as finished:
        show(finished.value)


def _after_a_move(scene: Any) -> float:
    reader, (shot,), times = SceneReader(), Shots(scene, size=scenes.HD), []
    reader.read(bpy.context.evaluated_depsgraph_get())
    for _ in range(5):
        scene.objects[-1].location.z += 0.01
        depsgraph, start = bpy.context.evaluated_depsgraph_get(), time.perf_counter()
        _exact_picture(reader.read(depsgraph), shot.camera)
        times.append(time.perf_counter() - start)
    return min(times)


def run() -> None:
    heading("Latency", "Work", "Mipscope", "Limit")
    scenes.hills(1_000_000)
    limit_row("Reading 1M triangles", _read_seconds(), 0.05)
    scene = scenes.crowd(5000)
    limit_row("Reading 5,000 objects, each with its own mesh", _read_seconds(), 0.3)
    limit_row("Exact 1080p picture after moving one of them", _after_a_move(scene), 0.15)
    scenes.forest(100_000)
    limit_row("Reading 100,000 instances", _read_seconds(), 0.5)
    (shot,) = Shots(open_scene(SHIP), size=scenes.HD)
    limit_row("Exact 1080p picture of the ship", best_time(lambda: _exact_picture(*shot[:2]))[0], 0.05)
    limit_row("Its `error` overlay, in the viewport", best_time(lambda: _error_overlay(*shot[:2]))[0], 0.1)
    (shot,) = Shots(scenes.floor(), size=scenes.HD, extras=Extras(virtual_checker("", 8), is_lit=True))
    trilinear = best_time(lambda: draw_frame(shot, Sampler("trilinear")))[0]
    widths = best_time(lambda: drain(bake_widths(shot, Shading(), WidthBake())))[0]
    limit_row("1080p filter-width map of the floor, against a trilinear frame", widths, trilinear)
    time_start_up()
