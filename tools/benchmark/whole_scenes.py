"""`audit` and `optimize` through the API, an operator and the command line, on the inputs of `interfaces.py`."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import scenes
from interfaces import cold_seconds, print_table
from large import process, saved
from mipscope.core.audit.settings import AuditSettings
from mipscope.core.base.tasks import drain
from mipscope.core.export.gltf.asset import Asset
from mipscope.core.export.presets import PRESETS
from mipscope.core.export.settings import ExportSettings
from mipscope.core.jobs.audit import audit
from mipscope.core.jobs.optimize import optimize
from mipscope.core.render.settings import Shading
from mipscope.core.texture.sampling.settings import Sampler
from mipscope.operators.scene.files import open_scene
from mipscope.operators.scene.gltf_export import export_scene
from mipscope.operators.scene.shots import Shots
from mipscope.operators.scene.subject import scene_subjects


def _arguments(scene: Any, size: tuple[int, int], preset: str, textures: str = "") -> tuple[Any, ...]:
    """Those of the jobs, as the command line would give them."""
    settings, shading = AuditSettings(preset), Shading(Sampler(max_anisotropy=PRESETS[preset].max_anisotropy))
    subjects = drain(scene_subjects("", Shots(scene, size=size), settings, []))
    return subjects, settings, ExportSettings(quality="fast", textures=textures), shading, size


def _time_both(folder: Path, triangles: int, textures: int, side: int, size: tuple[int, int]) -> dict[str, list[float]]:
    scene, out = scenes.painted_hills(folder, triangles, textures, side), folder / "out"
    scene.render.resolution_x, scene.render.resolution_y = size
    settings, glb = scene.mipscope, out / "small.glb"
    settings.audit.screen, settings.audit.views, settings.export.quality = "scene", "camera", "fast"
    options = saved(folder), "--quality", "fast", "--size", "{}x{}".format(*size), "--out"

    def timed(*ways: Callable[[], Any]) -> list[float]:
        return [cold_seconds(each, out) for each in ways]

    auditing = partial(drain, audit(*_arguments(scene, size, "desktop")))
    audits = timed(auditing, bpy.ops.mipscope.audit, partial(process, "audit", *options, out))
    others = timed(partial(bpy.ops.mipscope.optimize, filepath=str(glb)), partial(process, "optimize", *options, glb))
    export_scene(folder / "exported.glb", with_cameras=True)
    asset, copy = Asset(folder / "exported.glb"), Path(tempfile.mkdtemp(dir=folder))
    job = optimize(asset, *_arguments(open_scene(asset.write_copy(copy)), size, "gltf", "basis"), glb)
    return {"audit": audits, "optimize": timed(partial(drain, job)) + others}


def run() -> None:
    print_table("Whole scenes", _time_both)
