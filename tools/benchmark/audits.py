"""What the audit saves on real assets and how long it takes, and the lit overlay."""

import json
import tempfile
from pathlib import Path

import scenes
from checkout import HELMET, SHIP, TREE
from large import process
from mipscope.core.base.tasks import drain
from mipscope.core.base.words import byte_count
from mipscope.core.jobs.view import draw_sides
from mipscope.core.render.settings import Shading, Side
from mipscope.core.scene.material import LIT
from mipscope.operators.scene.shots import Shots
from timing import best_time, duration, heading, limit_row, row

AUDITS = [
    ("Ship", SHIP, 12, "1280x720"),
    ("Ship", SHIP, 12, "1920x1080"),
    ("Ship", SHIP, 30, "1920x1080"),
    ("Helmet", HELMET, 0.7, "1920x1080"),
    ("Helmet", HELMET, 2, "1920x1080"),
    ("Tree", TREE, 1500, "1920x1080"),
]


def run() -> None:
    heading("Audits, whole processes", "Asset", "Distance", "Screen", "Now", "Advised", "FLIP", "Time")
    for name, path, meters, size in AUDITS:
        with tempfile.TemporaryDirectory() as folder:
            seconds, _ = process("audit", path, "--distance", meters, "--size", size, "--out", folder)
            report = json.loads(Path(folder, "report.json").read_text("utf-8"))
        flip = f"{report['look']['flip']:.3f}" + ("" if report["look"]["passes"] else ", over a limit")
        sizes = map(byte_count, (report["bytes"], report["recommended_bytes"]))
        row(name, f"{meters:g} m", size.replace("x", "×"), *sizes, flip, duration(seconds))
    heading("The lit overlay at 1080p", "Scene", "Mipscope", "Limit")
    for name in "Floor", "Ship", "Tree":
        (shot,) = Shots(scenes.FRAME_SCENES[name](), size=scenes.HD, extras=LIT)
        seconds, _ = best_time(lambda: drain(draw_sides(*shot[:2], [Side("lit", Shading())])))  # noqa: B023
        limit_row(name, seconds, 0.1)
