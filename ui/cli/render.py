"""`mipscope render`."""

from argparse import Namespace

from ...core.overlays.catalog import check_overlays
from ...operators.render_views import render_views
from ...operators.scene.files import open_scene
from ...operators.scene.shots import Shots
from .arguments import shading_from
from .console import DONE, run_job, say


def run(arguments: Namespace) -> int:
    check_overlays(arguments.overlay)
    shading = shading_from(arguments)
    shots = Shots(open_scene(arguments.scene), arguments.camera, arguments.frames, arguments.size)
    say(*run_job(render_views(shots, arguments.overlay, shading, arguments.out, arguments.raw)))
    say(f"Wrote {', '.join(arguments.overlay)} for {len(shots)} view{'s' * (len(shots) > 1)} to {arguments.out}")
    return DONE
