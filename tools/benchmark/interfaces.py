"""Every feature through the API, an operator and the command line, on a small input and on one ten times the usual."""

import io
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import mipscope
import scenes
from large import process, saved
from mipscope.core.base.memo import forget_all
from mipscope.core.base.tasks import drain
from mipscope.core.export.settings import ExportSettings
from mipscope.core.jobs.bake import bake_widths
from mipscope.core.jobs.export import export
from mipscope.core.jobs.view import draw_sides
from mipscope.core.present.catalog import OVERLAYS
from mipscope.core.render.settings import Shading, WidthBake
from mipscope.core.scene.checker import virtual_checker
from mipscope.core.scene.material import Extras
from mipscope.operators.previews import previewed_sides
from mipscope.operators.scene.shots import Shots
from mipscope.operators.scene.sources import SourceFinder
from timing import duration, heading, row

# Triangles, textures, their side, and the view. The usual is taken as 100,000 triangles and two 2K textures at 1080p.
INPUTS = {"small": (2000, 2, 256, (320, 180)), "large": (1_000_000, 20, 2048, (6080, 3420))}


def cold_seconds(work: Callable[[], Any], out: Path) -> float:
    """From cold textures and an empty folder."""
    forget_all()
    shutil.rmtree(out, ignore_errors=True)
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _time_all(folder: Path, triangles: int, textures: int, side: int, size: tuple[int, int]) -> dict[str, list[float]]:
    scene, out, ops = scenes.painted_hills(folder, triangles, textures, side), folder / "out", bpy.ops.mipscope
    scene.render.resolution_x, scene.render.resolution_y = size
    settings, (shot,), blend = (
        scene.mipscope,
        Shots(scene, extras=Extras(virtual_checker("", 8), is_lit=True)),
        saved(folder),
    )
    settings.target, settings.export.quality = "scene", "fast"
    fast = ExportSettings(quality="fast")

    def timed(api: Callable[[], Any], operator: Callable[[], Any], *command: str) -> list[float]:
        return [
            cold_seconds(each, out)
            for each in (lambda: drain(api()), operator, partial(process, *command, blend, "--out", out))
        ]

    times = {}
    for name in OVERLAYS:
        settings.overlay = name
        drawing = partial(draw_sides, shot.snapshot, shot.camera, previewed_sides(scene, shot.snapshot))
        times[name] = timed(drawing, ops.render_image, "render", "--overlay", name, "--quality", "fast")
    times["bake filter-width"] = timed(
        partial(bake_widths, shot, Shading(), WidthBake()), ops.bake_widths, "bake", "filter-width"
    )
    exporting = partial(export, SourceFinder().of_objects(scene.objects, []), fast, out)
    times["export"] = timed(exporting, partial(ops.export, directory=str(out)), "export", "--quality", "fast")
    return times


def print_table(title: str, time_all: Callable[..., dict[str, list[float]]]) -> None:
    mipscope.register()
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        time_all(Path(folder), *INPUTS["small"])  # loads the kernels
        results = [time_all(Path(folder), *each) for each in INPUTS.values()]
    heading(title, "Work", *(f"{way}, {size}" for size in INPUTS for way in ("API", "Operator", "Command")))
    for name in results[0]:
        row(name, *(duration(seconds) for times in results for seconds in times[name]))


def run() -> None:
    print_table("Interfaces", _time_all)
