"""The latency table's rows on starting: whole commands on a small input, and the first overlay after installing."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import build_zip
import numpy as np
from checkout import ROOT, SHIP, command_line, real_blender
from PIL import Image
from timing import best_time, limit_row

sys.path.append(str(ROOT / "tests/support"))
from window import Window, blender, python_of

SHIP_IN_VIEW = f"""
bpy.data.objects.remove(bpy.data.objects["Cube"])
bpy.ops.import_scene.gltf(filepath={str(SHIP)!r})
view.view_distance = 40
"""


def _time_commands(folder: Path) -> None:
    image, out = folder / "wood.png", folder / "out"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).save(image)

    def run(*arguments: object) -> None:
        shutil.rmtree(out, ignore_errors=True)  # or an export would find nothing to do
        command = [*command_line(), *map(str, arguments), "--cache-dir", folder / "cache"]
        subprocess.run(command, check=True, capture_output=True)

    limit_row("`mipscope lesson`, cold cache", best_time(lambda: run("lesson"), 1)[0], 30)
    run("export", image, "--out", folder)
    commands = {
        "`mipscope --help`": ["--help"],
        "`mipscope lesson`": ["lesson"],
        "`mipscope export` of a 64×64 PNG to BC7": ["export", image, "--out", out],
        "`mipscope inspect` of that file": ["inspect", folder / "wood.dds"],
        "`mipscope bake filter-map`": ["bake", "filter-map", "--out", out / "map.dds"],
    }
    for label, arguments in commands.items():
        limit_row(label, best_time(lambda arguments=arguments: run(*arguments), 4)[0], 1)


def _time_first_overlay(folder: Path) -> None:
    profile = folder / "profile"
    archive = build_zip.build("linux-x64", python_of(profile), folder)
    blender(profile, "--offline-mode", "-c", "extension", "install-file", "-r", "user_default", "-e", archive)
    window = Window(profile, folder)
    try:
        window.do(SHIP_IN_VIEW)
        start = time.perf_counter()
        window.ask("settings.show = True\nNone")
        window.wait_for("any(each.geometry.result or each.drawn for each in views())")
        limit_row("First overlay of the ship after installing, drawn by the GPU", time.perf_counter() - start, 10)
        window.wait_for("any(each.drawn for each in views())")
        limit_row("The same, until its exact picture", time.perf_counter() - start, 10)

        start = time.perf_counter()
        window.ask("waiting = module('operators.compiler').COMPILER.wait()\nNone")
        window.wait_for("next(waiting, None) is None")
        limit_row("Then compiling the rest, for the first audit or export", time.perf_counter() - start, 60)
    finally:
        window.close()


def time_start_up() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installation has its byte code
    with tempfile.TemporaryDirectory() as folder:
        _time_commands(Path(folder))
        if real_blender():
            _time_first_overlay(Path(folder))
