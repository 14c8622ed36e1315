"""`mipscope demo`: the built-in scene, through `render` and `optimize`."""

import shlex
from argparse import Namespace

from ...core.export.gltf.writing import check_output, write_gltf
from ...core.present.demo_scene import demo_scene
from . import optimize, render
from .console import say
from .parser import build_parser


def run(arguments: Namespace) -> int:
    out = arguments.out
    scene = out / "demo.glb"
    check_output(scene, [], overwrite=False)
    write_gltf(demo_scene(), scene)
    code = 0
    for module, command in (
        (render, ["render", scene, "--overlay", "mip-level,fit", "--out", out / "overlays"]),
        (optimize, ["optimize", scene, "--report", out / "report", "--out", out / "optimized.glb"]),
    ):
        words = [*map(str, command), "--size", "1280x720"]
        say(f"\nmipscope {shlex.join(words)}")
        code = max(code, module.run(build_parser().parse_args(words)))
    return code
