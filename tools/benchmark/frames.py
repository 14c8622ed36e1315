"""A frame, from geometry to filtered sRGB pixels, against llvmpipe. Both start with their textures loaded."""

import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
from checkout import SHARED, real_blender
from mipscope.core.base.arrays import Array
from mipscope.core.base.tasks import drain
from mipscope.core.jobs.overlay import draw_overlays
from mipscope.core.render.settings import Shading
from mipscope.core.render.shading.visibility import see
from mipscope.core.scene.snapshot import Shot
from mipscope.core.texture.sampling.settings import Sampler
from mipscope.operators.scene.shots import Shots
from opengl_job import render_with_opengl
from scenes import FRAME_SCENES, HD, UHD
from timing import REPEATS, best_time, race_heading, race_row

SAMPLERS = Sampler(filter="trilinear", max_anisotropy=1), Sampler()


def draw_frame(shot: Shot, sampler: Sampler, overlay: str = "filtered") -> Array:
    shading = Shading(sampler)
    return drain(draw_overlays(drain(see(shot.snapshot, shot.camera, shading)), [overlay], shading))[0].rgba


def agreement(ours: Array, theirs: Array) -> tuple[str, bool]:
    ours_covered, theirs_covered = ours[..., 3] > 0, theirs[..., 3] > 0
    both = ours_covered & theirs_covered
    shared = both.sum() / (ours_covered | theirs_covered).sum()
    gap = np.abs(ours[both, :3].astype(int) - theirs[both, :3]).mean()
    return f"{shared:.1%} of pixels, {gap:.1f}/255", bool(shared > 0.9 and gap < 8)


def _mesa_python(folder: str) -> list[str]:
    """The Python of the newer system that comes with the real Blender, or else our own."""
    if real_blender() != [str(SHARED / "real-blender")]:
        return [sys.executable]
    pip = [sys.executable, "-m", "pip", "install", "-qqq", "--python-version=3.13", "--only-binary=:all:"]
    subprocess.run([*pip, "--target", folder, "moderngl"], check=True)
    return [*real_blender(), "--exec", "env", f"PYTHONPATH={folder}", "python3"]


def run() -> None:
    race_heading("Frames", "llvmpipe")
    with tempfile.TemporaryDirectory() as folder:
        python = _mesa_python(folder)
        for name, build in FRAME_SCENES.items():
            scene = build()
            for size in HD, UHD:
                (shot,) = Shots(scene, size=size)
                repeats = REPEATS if shot.snapshot.triangle_count < 5e6 else 4
                views = [(shot.camera, sampler.max_anisotropy) for sampler in SAMPLERS]
                for sampler, theirs in zip(
                    SAMPLERS, render_with_opengl(shot.snapshot, views, repeats, python), strict=True
                ):
                    seconds, ours = best_time(partial(draw_frame, shot, sampler), repeats)
                    work = f"{name}, {size[1]}p, {sampler.title}"
                    race_row(work, seconds, min(theirs.seconds), 2, *agreement(ours, theirs.rgba))
    print(f"\nThe peer is {theirs.driver}.")
