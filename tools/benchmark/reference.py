"""The 256-ray reference against Cycles: emission only, 256 samples, box filter."""

import time
from functools import partial

import numpy as np
from cycles_render import adopt_camera, base_color, interior, render_with_cycles
from frames import draw_frame
from mipscope.core.texture.mips.transfer import linear_to_srgb
from mipscope.core.texture.sampling.settings import Sampler
from mipscope.operators.scene.shots import Shots
from scenes import FRAME_SCENES
from timing import best_time, race_heading, race_row

SIZE = 960, 540  # Cycles takes minutes for each 1080p frame; both grow with the pixels


def run() -> None:
    race_heading("Reference, 960×540", "Cycles")
    for name, build in FRAME_SCENES.items():
        scene = build()
        (shot,) = Shots(scene, size=SIZE)
        seconds, ours = best_time(partial(draw_frame, shot, Sampler(), "reference"), 3)
        adopt_camera(scene, shot.camera)
        start = time.perf_counter()
        theirs = render_with_cycles(base_color, 256)
        their_seconds = time.perf_counter() - start
        inside = interior(ours[..., 3]) & (ours[..., 3] > 0) & (theirs[..., 3] > 0.999)
        gap = np.abs(ours[inside, :3] - linear_to_srgb(theirs[inside, :3]) * 255).mean()
        race_row(name, seconds, their_seconds, 30, f"{gap:.1f}/255", gap < 12)
